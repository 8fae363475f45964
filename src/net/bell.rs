//! Wakes one thread out of `poll`.

use crate::sys::fork::Private;
use rustix::event::{EventfdFlags, eventfd};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::Wake;

/// Ringing costs a system call only while the thread is asleep.
pub struct Bell {
    event: Private<OwnedFd>,
    rung: AtomicBool,
    asleep: AtomicBool,
}

impl Bell {
    pub fn new() -> io::Result<Self> {
        let event = Private::open(|| eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK))?;
        Ok(Self { event, rung: AtomicBool::new(false), asleep: AtomicBool::new(false) })
    }

    pub fn ring(&self) {
        self.rung.store(true, SeqCst);
        if self.asleep.swap(false, SeqCst) {
            let _ = rustix::io::write(&*self.event, &1u64.to_ne_bytes());
        }
    }

    /// Forgets earlier rings. Call it before looking for work, so that no ring is missed.
    pub fn reset(&self) {
        self.rung.store(false, SeqCst);
    }

    /// Runs `sleep`, which must watch `fd`, unless the bell has rung since `reset`.
    pub fn unless_rung<T>(&self, sleep: impl FnOnce() -> T) -> Option<T> {
        self.asleep.store(true, SeqCst);
        let slept = (!self.rung.load(SeqCst)).then(sleep);
        self.asleep.store(false, SeqCst);
        slept
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.event.as_fd()
    }

    /// Call it when `fd` is readable.
    pub fn drain(&self) {
        let _ = rustix::io::read(&*self.event, &mut [0; 8]);
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.ring();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.ring();
    }
}
