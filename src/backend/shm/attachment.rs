//! One thread's attachment to one table, and its `Presence` there.
//!
//! Each hold, wait and other operation *pins* the attachment, and no hold is granted unless it is present. At first the
//! thread enters and leaves with its first and last pin, which costs system calls. Once it has a watchdog it stays
//! present, and the watchdog leaves for it if the table is deleted while nothing is pinned:
//!
//! - the thread raises `pins` and then reads `trusted`;
//! - the watchdog clears `trusted`, for good, and then reads `pins`.
//!
//! With a barrier between each one's two steps, at least one of them sees what the other wrote.

use super::file::{Presence, TableFile};
use super::linux::Linux;
use super::protocol::{HeldEntry, Owners, Release, Table, Word};
use crate::backend::Caller;
use crate::error::Result;
use crate::sys;
use crate::sys::watchdog::{PeriodicCheck, Watch};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire as Acquiring, Relaxed, Release as Releasing, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, compiler_fence, fence};

pub struct Attachment {
    pub table: Table<Linux>,
    shared: Arc<AttachmentState>,
    watch: Option<Watch>,
    /// Whether this thread has entered and not left. The watchdog may have left for it.
    present: Cell<bool>,
    /// The file has only just been opened, and needs no second check.
    fresh: Cell<bool>,
    pid: u32,
    host: Vec<u8>,
}

/// What the watchdog sees.
struct AttachmentState {
    /// Only the attachment's thread writes it.
    pins: AtomicUsize,
    /// The thread is present even without a pin.
    trusted: AtomicBool,
    file: TableFile,
    presence: Presence,
}

pub enum Pin {
    Pinned,
    /// The path leads to another table by now, or to none. Drop the attachment.
    Outdated,
    /// Another table of the path is still in use.
    Blocked,
    /// The table was written over while we have holds in it.
    Damaged,
}

impl PeriodicCheck for AttachmentState {
    fn check(&self) {
        if !self.trusted.load(Relaxed) || !self.file.is_current() {
            self.trusted.store(false, Relaxed);
            fence(SeqCst);
            if self.pins.load(Acquiring) == 0 {
                self.presence.leave();
            }
        }
    }
}

impl Attachment {
    /// `None` if the table has no room for another owner.
    pub fn new(file: &TableFile) -> Result<Option<Self>> {
        let Some(table) = Linux::join(file)? else { return Ok(None) };
        let presence = Presence::new(file)?;
        let shared = Arc::new(AttachmentState { pins: 0.into(), trusted: false.into(), file: file.clone(), presence });
        Ok(Some(Self {
            table,
            shared,
            watch: None,
            present: false.into(),
            fresh: true.into(),
            pid: std::process::id(),
            host: sys::host_name(),
        }))
    }

    pub fn describe_owner(&self, caller: &Caller) {
        Owners(&self.table).describe(self.pid, &self.host, caller);
    }

    pub fn is_intact(&self) -> bool {
        self.table.machine.file.is_intact()
    }

    /// Returns the number of pins before.
    #[inline]
    fn add_pin(&self) -> usize {
        let before = self.shared.pins.load(Relaxed);
        self.shared.pins.store(before + 1, Relaxed);
        before
    }

    /// A thread that has pins stays with its table, even a deleted one: its presence keeps any other from serving.
    pub fn pin(&self) -> Result<Pin> {
        let pin = match self.add_pin() {
            0 if self.watch.is_some() => {
                fence(SeqCst);
                Ok(if self.shared.trusted.load(Relaxed) && self.is_intact() { Pin::Pinned } else { Pin::Outdated })
            }
            0 if !self.fresh.take() && !self.shared.file.is_current() => Ok(Pin::Outdated),
            _ if !self.is_intact() => Ok(Pin::Damaged),
            _ => self.enter().map(|alone| if alone { Pin::Pinned } else { Pin::Blocked }),
        };
        if !matches!(pin, Ok(Pin::Pinned)) {
            self.shared.pins.store(self.shared.pins.load(Relaxed) - 1, Releasing);
        }
        pin
    }

    /// Makes a pinned attachment present, if it isn't. False if another table of the path is in use, or may have been.
    pub fn enter(&self) -> Result<bool> {
        let AttachmentState { file, presence, .. } = &*self.shared;
        if !self.present.get() && presence.try_enter().map_err(|error| file.unusable(&error))? {
            // A successor's detached holds have no presence, so a table that was deleted while we were away is lost.
            if !file.is_at_path() {
                presence.leave();
                return Ok(false);
            }
            Owners(&self.table).set_active();
            self.present.set(true);
        }
        Ok(self.present.get())
    }

    /// Leaves, if the caller's wait has the only pin. The wait must `enter` again before it reports a hold. The kernel
    /// walks all of a folder's locks in each call, so thousands of present waiters would slow each other.
    pub fn step_aside(&self) {
        if self.watch.is_none() && self.has_one_pin() && self.present.take() {
            self.shared.presence.leave();
        }
    }

    #[inline(always)]
    pub fn unpin(&self) {
        let pins = self.shared.pins.load(Relaxed) - 1;
        self.shared.pins.store(pins, Releasing);
        if pins == 0 && !self.shared.trusted.load(Relaxed) {
            self.leave();
        }
    }

    #[cold]
    fn leave(&self) {
        if self.is_intact() {
            Owners(&self.table).set_idle();
        }
        if self.present.take() {
            self.shared.presence.leave();
        }
    }

    /// Pins the attachment and runs `lock`, with no system call. If `lock` succeeds, it must have made a compare-and-swap.
    /// `None` says nothing about the lock.
    #[inline(always)]
    pub fn try_lock_fast(&self, lock: impl FnOnce() -> Option<HeldEntry>) -> Option<HeldEntry> {
        self.add_pin();
        compiler_fence(SeqCst);
        let Some(hold) = lock() else {
            self.unpin();
            return None;
        };
        barrier_after_cas();
        // A table that was cut short meanwhile reads as private zeros, where any lock is free.
        if self.is_trusted() && self.table.machine.file.has_tags() {
            return Some(hold);
        }
        self.undo_fast(hold.index, hold.word);
        None
    }

    #[cold]
    fn undo_fast(&self, index: usize, word: Word) {
        Release(&self.table).release(HeldEntry { index, word, recovered: false });
        self.unpin();
    }

    /// Whether we are present even without a pin, so that `try_lock_fast` can succeed.
    #[inline]
    pub fn is_trusted(&self) -> bool {
        self.shared.trusted.load(Relaxed)
    }

    pub fn has_one_pin(&self) -> bool {
        self.shared.pins.load(Relaxed) == 1
    }

    /// Does at once what the watchdog would do within its interval. False if the table is no longer the path's.
    pub fn recheck(&self) -> bool {
        let current = self.shared.file.is_at_path();
        if !current {
            self.shared.trusted.store(false, Relaxed);
        }
        current
    }

    pub fn watch(&self) -> Option<&Watch> {
        self.watch.as_ref()
    }

    /// Stays present from now on, if a watchdog can be had. It must come right after `pin`.
    pub fn start_watch(&mut self) {
        self.shared.trusted.store(true, Relaxed);
        self.watch = Watch::start(Arc::clone(&self.shared) as _);
        if self.watch.is_none() {
            self.shared.trusted.store(false, Relaxed);
        }
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        if self.shared.pins.load(Relaxed) == 0 && self.is_intact() {
            Owners(&self.table).set_unused();
        }
    }
}

/// A full barrier after a successful compare-and-swap. On x86 that instruction is one already.
#[inline]
fn barrier_after_cas() {
    if cfg!(target_arch = "x86_64") { compiler_fence(SeqCst) } else { fence(SeqCst) }
}
