//! Keeps a thread attached to the table that its path leads to.

use super::attachment::{Attachment, Pin};
use super::file::TableFile;
use super::linux::Linux;
use super::protocol::{
    Acquire, HashedName, HeldEntry, Release, Table, Tokens, TracedClaim, TryOutcome, WaitQueue, Word,
};
use crate::backend::traits::{Claim, Context};
use crate::backend::{Grant, TableOptions};
use crate::error::{Error, Result, fail};
use crate::sys::clock::{self, MILLI, Nanos};
use crate::sys::watchdog;
use crate::text::printable;
use slab::Slab;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::task::Waker;

/// A script that uses the table less often than this is better off without a watchdog's thread.
const PINS_BEFORE_WATCH: u32 = 32;
/// Idle processes have left a deleted table after this long.
const TIME_TO_LEAVE: Nanos = 2 * watchdog::INTERVAL;

pub struct TableClient {
    attachment: Option<Attachment>,
    /// The `Context::revision` that `trace` and our owner record show.
    revision: u64,
    trace: Vec<u8>,
    context: Rc<Context>,
    /// The waits of this thread's tasks, which its own releases can wake at once.
    pub sleepers: Slab<SleepingTask>,
    pins_before_watch: u32,
    /// Since when another table of the path has kept us out.
    blocked_since: Option<Nanos>,
    /// Until this time the table counts as having no owner number left, without another search.
    crowded_until: Nanos,
    path: PathBuf,
    open_file: OpenFile,
}

pub type OpenFile = fn(&Path, &TableOptions) -> Result<TableFile>;

pub struct SleepingTask {
    pub record: u16,
    pub wake_ups: u64,
    pub waker: Waker,
}

impl TableClient {
    pub fn new(path: &Path, open_file: OpenFile, context: Rc<Context>) -> Self {
        Self {
            attachment: None,
            revision: 0,
            trace: Vec::new(),
            context,
            sleepers: Slab::new(),
            pins_before_watch: PINS_BEFORE_WATCH,
            blocked_since: None,
            crowded_until: 0,
            path: path.to_owned(),
            open_file,
        }
    }

    /// Only while something of ours pins it.
    #[inline]
    pub fn attachment(&self) -> &Attachment {
        self.attachment.as_ref().expect("a pinned attachment is never dropped")
    }

    /// The pinned table, unless it has been written over.
    pub fn table(&self) -> Option<&Table<Linux>> {
        Some(self.attachment()).filter(|attachment| attachment.is_intact()).map(|attachment| &attachment.table)
    }

    #[inline]
    pub fn request<'a>(&'a self, claim: &'a Claim) -> TracedClaim<'a> {
        TracedClaim { claim, trace: &self.trace }
    }

    /// A process that serves one request after another deserves a watchdog.
    pub fn end_request(&mut self) {
        if self.attachment.is_some() {
            self.pins_before_watch = 0;
        }
    }

    /// Takes a free or new name with no system call. `None` says nothing about the lock. A grant has a pin. `claim` must
    /// be exclusive and need no lease; it is worked out while the name's cells are on their way from memory.
    #[inline(always)]
    pub fn try_lock_fast(&self, name: HashedName, claim: impl FnOnce() -> Claim) -> Option<Grant> {
        let is_described = self.revision == self.context.revision.get();
        let attachment = self.attachment.as_ref().filter(|attachment| is_described && attachment.is_trusted())?;
        let acquire = Acquire(&attachment.table);
        let (guess, claim) = (acquire.guess(&name), claim());
        attachment
            .try_lock_fast(
                #[inline(always)]
                || match guess {
                    Some(index) => acquire.try_lock_known(index, &name, self.request(&claim)),
                    None => acquire.try_lock_new(&name, self.request(&claim)),
                },
            )
            .map(grant)
    }

    /// Makes sure that our table is the one that everyone else uses, until `unpin`.
    pub fn pin(&mut self) -> Result<()> {
        for _ in 0..2 {
            if self.attachment.is_none() {
                self.attach()?;
            }
            match self.attachment().pin()? {
                Pin::Pinned => {
                    self.after_pin();
                    return Ok(());
                }
                Pin::Outdated => self.attachment = None,
                Pin::Blocked => return Err(self.blocked()),
                Pin::Damaged => return Err(self.damaged()),
            }
        }
        Err(fail!(Down, "The lock table {} keeps being deleted or replaced; stop whatever does that.", self.shown()))
    }

    fn after_pin(&mut self) {
        self.blocked_since = None;
        if self.revision != self.context.revision.get() {
            self.describe_owner();
        }
        if let Some(attachment) = self.attachment.as_mut().filter(|attachment| attachment.watch().is_none()) {
            self.pins_before_watch = self.pins_before_watch.checked_sub(1).unwrap_or_else(|| {
                attachment.start_watch();
                PINS_BEFORE_WATCH
            });
        }
    }

    #[inline]
    pub fn unpin(&self) {
        self.attachment().unpin();
    }

    #[cold]
    fn attach(&mut self) -> Result<()> {
        let file = (self.open_file)(&self.path, &self.context.files.borrow())?;
        let began = clock::now();
        if began >= self.crowded_until {
            self.attachment = Attachment::new(&file)?;
            // Trying every number of a large table takes long, and must not leave its owners without a CPU.
            let took = clock::now() - began;
            self.crowded_until = if self.attachment.is_none() && took > 50 * MILLI { began + 4 * took } else { 0 };
        }
        if self.attachment.is_none() {
            return Err(fail!(
                Down,
                "The lock table {} is full: it has room for {} processes. Raise slock.shm_size, and delete the table \
                 while no lock is held.",
                self.shown(),
                file.layout.owner_count()
            ));
        }
        self.describe_owner();
        Ok(())
    }

    fn describe_owner(&mut self) {
        let caller = self.context.caller.borrow();
        self.attachment().describe_owner(&caller);
        self.trace.clone_from(&caller.trace);
        self.revision = self.context.revision.get();
    }

    /// Whether the last `pin` may have failed only because idle processes have yet to leave a deleted table.
    pub fn may_be_unblocked_soon(&self) -> bool {
        self.blocked_since.is_some_and(|since| clock::now() < since + TIME_TO_LEAVE)
    }

    /// Confirms a grant that came after `Attachment::step_aside`, or else releases it and keeps the wait's pin.
    pub fn confirm(&self, grant: Grant) -> Result<Grant> {
        let attachment = self.attachment();
        let entered = attachment.enter().and_then(|alone| if alone { Ok(grant) } else { Err(self.superseded()) });
        entered.inspect_err(|_| _ = Release(&attachment.table).release(hold(grant)))
    }

    pub fn require_current(&self) -> Result<()> {
        if self.attachment().recheck() { Ok(()) } else { Err(self.superseded()) }
    }

    pub fn make_room_to_detach(&self) -> Result<()> {
        let tokens = Tokens(&self.attachment().table);
        if tokens.make_room_to_detach() {
            return Ok(());
        }
        Err(fail!(
            Unusable,
            "The lock table {} has {} detached holds, and keeps the rest of its room for running processes. Release \
             some of them, keep them on Redis, or raise slock.shm_size and delete the table while no lock is held.",
            self.shown(),
            tokens.most_detached()
        ))
    }

    /// `release` for a hold without a lease that nobody waits for. False says nothing about the hold.
    #[inline(always)]
    pub fn try_release_fast(&self, grant: Grant) -> bool {
        let table = &self.attachment().table;
        let released = table.machine.file.has_tags() && Release(table).try_release_fast(hold(grant));
        if released {
            self.unpin();
        }
        released
    }

    /// Ends a hold, and its pin.
    pub fn release(&self, grant: Grant) -> Result<()> {
        if self.try_release_fast(grant) {
            return Ok(());
        }
        let released = self.table().is_some_and(|table| Release(table).release(hold(grant)));
        self.wake_sleepers();
        self.unpin();
        if released { Ok(()) } else { Err(self.lost()) }
    }

    /// Wakes the tasks whose records have been unparked.
    pub fn wake_sleepers(&self) {
        if self.sleepers.is_empty() {
            return;
        }
        let queue = WaitQueue(&self.attachment().table);
        for (_, sleeper) in
            self.sleepers.iter().filter(|(_, sleeper)| queue.wake_ups(sleeper.record) != sleeper.wake_ups)
        {
            sleeper.waker.wake_by_ref();
        }
    }

    /// Acts on a hold. `work` answers `None` if the hold is lost.
    pub fn with_hold<T>(&self, grant: Grant, work: impl FnOnce(&Table<Linux>, HeldEntry) -> Option<T>) -> Result<T> {
        self.table().and_then(|table| work(table, hold(grant))).ok_or_else(|| self.lost())
    }

    /// `None` if the lock is busy.
    pub fn conclude(&self, outcome: TryOutcome) -> Result<Option<Grant>> {
        match outcome {
            // A table that was cut short meanwhile reads as private zeros, where any lock is free.
            _ if self.table().is_none() => Err(self.damaged()),
            TryOutcome::Acquired(hold) => Ok(Some(grant(hold))),
            TryOutcome::Busy => Ok(None),
            TryOutcome::Full => Err(fail!(
                Unusable,
                "The lock table {} is full. Hold fewer locks at once, or raise slock.shm_size and delete the table \
                 while no lock is held.",
                self.shown()
            )),
        }
    }

    #[cold]
    fn lost(&self) -> Box<Error> {
        if self.table().is_some() {
            return Error::ended();
        }
        fail!(Ended, "The lock table {} was truncated or written over.", self.shown())
    }

    fn blocked(&mut self) -> Box<Error> {
        self.blocked_since.get_or_insert_with(clock::now);
        self.superseded()
    }

    fn superseded(&self) -> Box<Error> {
        fail!(
            Down,
            "The lock table {} was deleted or replaced, and a process still uses the old one. Locking resumes once \
             the locks in it are released, and no process that has used it is stopped. If systemd deleted it, set RemoveIPC=no in logind.conf.",
            self.shown()
        )
    }

    pub fn damaged(&self) -> Box<Error> {
        fail!(
            Down,
            "The lock table {} was truncated or written over, and its locks are lost. Locking resumes once their \
             holders have released them.",
            self.shown()
        )
    }

    fn shown(&self) -> String {
        printable(self.path.as_os_str().as_encoded_bytes())
    }
}

#[inline]
pub fn grant(hold: HeldEntry) -> Grant {
    Grant::new(hold.word.0, hold.index, hold.recovered)
}

#[inline]
fn hold(grant: Grant) -> HeldEntry {
    HeldEntry { index: grant.place(), word: Word(grant.id), recovered: false }
}
