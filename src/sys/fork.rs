//! Keeps a forked child from sharing its parent's locks.
//!
//! The child closes every `Private` descriptor before `fork` returns, and `epoch` changes. Whoever owns a `Private`
//! value must notice the new epoch and forget that value without dropping it.

use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::mem;
use std::ops::{Deref, DerefMut};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static EPOCH: AtomicU64 = AtomicU64::new(0);
static PRIVATE: Mutex<BTreeSet<RawFd>> = Mutex::new(BTreeSet::new());

/// Differs from the parent's in every child forked after `watch`.
#[inline]
pub fn epoch() -> u64 {
    EPOCH.load(Relaxed)
}

pub fn watch() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        // SAFETY: the handlers are plain functions of a library that is never unmapped.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    });
}

extern "C" fn before() {
    mem::forget(PRIVATE.lock());
}

extern "C" fn in_parent() {
    // SAFETY: `before` locked it on this thread and forgot the guard.
    unsafe { PRIVATE.force_unlock() };
}

extern "C" fn in_child() {
    EPOCH.fetch_add(1, Relaxed);
    // SAFETY: `before` locked the set, and this is the child's only thread. The mutex is all cells, so it may be written
    // over; unlocking it could hand it to a thread that isn't here. The descriptors' owners never use or drop them after
    // the epoch has changed.
    unsafe {
        for fd in (&raw const PRIVATE).cast_mut().replace(Mutex::default()).into_inner() {
            libc::close(fd);
        }
    }
}

/// A file or connection that children of this process don't keep open. It must also be close-on-exec.
pub struct Private<T: AsRawFd> {
    inner: T,
    fd: RawFd,
}

impl<T: AsRawFd> Private<T> {
    pub fn new(inner: T) -> Self {
        let fd = inner.as_raw_fd();
        PRIVATE.lock().insert(fd);
        Self { inner, fd }
    }
}

impl<T: AsRawFd> Drop for Private<T> {
    fn drop(&mut self) {
        // Before `inner` closes, so that a child never closes a number that has been given to another file.
        PRIVATE.lock().remove(&self.fd);
    }
}

impl<T: AsRawFd> Deref for Private<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T: AsRawFd> DerefMut for Private<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}
