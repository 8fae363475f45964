//! Takes one lock: at once, again, or after a wait.

use super::attempt::{IfBusy, LockAttempt};
use super::contention::{Contender, Progress};
use super::local_holds::{Local, LocalHolds};
use crate::backend::operation::Operation;
use crate::backend::{FastLocks, Feature, Grant, Mode};
use crate::error::{Error, Result};
use crate::locker::host::Host;
use crate::locker::object::Locker;
use crate::locker::thread::ThreadState;
use crate::locker::thread::monitor::Subject;
use crate::locker::thread::registry::{HoldId, Tenure, check_name};
use crate::locker::wait::{Awaiter, Deadline};
use crate::sys::clock::{self, FOR_EVER, Nanos};
use std::cell::Cell;

pub struct Acquirer<'a, H> {
    locker: &'a Locker,
    thread: &'a ThreadState,
    host: &'a H,
    /// The latest lock was not free at once.
    has_waited: Cell<bool>,
}

impl<'a, H: Host> Acquirer<'a, H> {
    #[inline(always)]
    pub fn new(locker: &'a Locker, host: &'a H) -> Self {
        let thread = locker.thread.notice_fork();
        thread.enter_request(host);
        Self { locker, thread, host, has_waited: Cell::new(false) }
    }

    #[inline(always)]
    pub fn lock(&self, name: &[u8], mode: Mode, timeout: Option<Nanos>) -> Result<()> {
        if mode == Mode::Exclusive && try_fast_path(self.locker, self.host, name) {
            return Ok(());
        }
        self.acquire_watched(name, mode, timeout.unwrap_or(self.locker.timeout), IfBusy::Fail).map(drop)
    }

    #[inline(always)]
    pub fn try_lock(&self, name: &[u8], mode: Mode) -> Result<bool> {
        Ok((mode == Mode::Exclusive && try_fast_path(self.locker, self.host, name))
            || self.acquire_watched(name, mode, 0, IfBusy::ReturnNothing)?)
    }

    /// `lock`, for one of several names. Also tells whether it had to wait.
    pub fn lock_exclusive(&self, name: &[u8], timeout: Nanos) -> Result<(HoldId, bool)> {
        let id = self.lock_unwatched(name, Mode::Exclusive, timeout)?;
        Ok((id, self.has_waited.take()))
    }

    /// `lock`, without `watch`.
    pub fn lock_unwatched(&self, name: &[u8], mode: Mode, timeout: Nanos) -> Result<HoldId> {
        Ok(self.acquire(name, mode, timeout, IfBusy::Fail)?.expect("a busy lock is an error"))
    }

    /// An exclusive `try_lock` that may wait.
    pub fn lock_within(&self, name: &[u8], time: Nanos) -> Result<Option<HoldId>> {
        Ok(self.acquire(name, Mode::Exclusive, time, IfBusy::ReturnNothing)?.inspect(|&id| self.watch(id)))
    }

    /// Takes a lock of a local back end if nothing at all is in the way.
    pub fn lock_if_free(&self, name: &[u8]) -> Result<Option<HoldId>> {
        self.acquire_if_free(name, Mode::Exclusive, 0, |_| Ok(None))
    }

    #[inline(never)]
    fn acquire_watched(&self, name: &[u8], mode: Mode, timeout: Nanos, if_busy: IfBusy) -> Result<bool> {
        let is_long = self.locker.namespace.prefix.len() + name.len() > FastLocks::LONGEST_IDENTITY;
        if is_long && mode == Mode::Exclusive && try_fast::<true>(self.locker, self.host, name) {
            return Ok(true);
        }
        Ok(self.acquire(name, mode, timeout, if_busy)?.map(|id| self.watch(id)).is_some())
    }

    fn acquire(&self, name: &[u8], mode: Mode, timeout: Nanos, if_busy: IfBusy) -> Result<Option<HoldId>> {
        let kind = self.locker.kind();
        match mode {
            Mode::Exclusive => {}
            Mode::READ => kind.require(Feature::Shared, "shared locks")?,
            Mode::Shared(_) => kind.require(Feature::Limit, "shared locks with a limit")?,
        }
        self.acquire_if_free(name, mode, timeout, |first| self.acquire_contended(name, mode, timeout, first, if_busy))
    }

    /// A local lock is mostly free, and then it doesn't matter whether the task could yield. In all other
    /// cases `otherwise` goes on, and is given the back end's answer if it was asked.
    #[inline(always)]
    fn acquire_if_free(
        &self,
        name: &[u8],
        mode: Mode,
        timeout: Nanos,
        otherwise: impl FnOnce(Option<Operation<Option<Grant>>>) -> Result<Option<HoldId>>,
    ) -> Result<Option<HoldId>> {
        let (namespace, kind) = (&self.locker.namespace, self.locker.kind());
        if kind.is_remote() {
            return otherwise(None);
        }
        check_name(namespace, name)?;
        let claim = self.locker.claim(self.host, mode, timeout);
        if !claim.holds_others {
            self.thread.registry.prefer(namespace);
        }
        let row = self.thread.monitor.row(kind, name, claim.at);
        let mut registry = self.thread.registry.borrow_mut();
        let draft = registry.draft(namespace, name);
        if claim.holds_others && registry.is_held(&draft) {
            drop(registry);
            return otherwise(None);
        }
        let hold = registry.drafted(&draft);
        let operation = namespace.handle.backend().acquire(hold.key(), &claim);
        let Operation::Done(Ok(Some(grant))) = operation else {
            drop(registry);
            return otherwise(Some(operation));
        };
        hold.begin(&claim, grant, row);
        let id = registry.commit(draft, self.locker.id);
        drop(registry);
        self.thread.announce(namespace);
        if self.thread.monitor.count_acquire(row, claim.at, grant, None) {
            self.thread.monitor.log_acquire(self.host, (kind, name), claim.at, mode.is_shared(), None);
        }
        Ok(Some(id))
    }

    /// Has the object's `onLost` called if the hold is lost. Call it once the caller is given the hold.
    pub fn watch(&self, id: HoldId) {
        if self.locker.watches_losses {
            if let Some(hold) = self.thread.registry.borrow_mut().get_mut(id) {
                hold.watched = true;
            }
            self.thread.loss_timer.ensure_set(self.host);
        }
    }

    pub fn attempt(&self, name: &[u8], mode: Mode, timeout: Nanos) -> Result<LockAttempt> {
        let claim = self.locker.claim(self.host, mode, timeout);
        let identity = self.locker.identity(name)?;
        let row = self.thread.monitor.row(self.locker.kind(), name, claim.at);
        self.thread.announce(&self.locker.namespace);
        Ok(LockAttempt {
            identity,
            prefix_len: self.locker.namespace.prefix.len(),
            claim,
            row,
            replaces_lingering: false,
        })
    }

    fn subject<'k>(&'k self, attempt: &'k LockAttempt) -> Subject<'k> {
        Subject { namespace: &self.locker.namespace, identity: &attempt.identity, row: attempt.row }
    }

    /// `waited` is `None` if the lock was free.
    pub fn record(&self, attempt: &LockAttempt, grant: Grant, waited: Option<Nanos>) -> HoldId {
        let name = attempt.key().name();
        let mut registry = self.thread.registry.borrow_mut();
        let draft = registry.draft(&self.locker.namespace, name);
        let hold = registry.drafted(&draft);
        hold.begin(&attempt.claim, grant, attempt.row);
        if attempt.replaces_lingering {
            hold.tenure = Tenure::Borrowed { was_shared: hold.shared };
        }
        let id = registry.commit(draft, self.locker.id);
        drop(registry);
        if self.thread.monitor.count_acquire(attempt.row, attempt.claim.at, grant, waited) {
            let shared = attempt.claim.mode.is_shared();
            self.thread.monitor.log_acquire(self.host, (self.locker.kind(), name), attempt.claim.at, shared, waited);
        }
        id
    }

    /// `first` is a try that didn't get the lock at once.
    #[inline(never)]
    fn acquire_contended(
        &self,
        name: &[u8],
        mode: Mode,
        timeout: Nanos,
        first: Option<Operation<Option<Grant>>>,
        if_busy: IfBusy,
    ) -> Result<Option<HoldId>> {
        let mut attempt = self.attempt(name, mode, timeout)?;
        let (began, deadline) = (clock::now(), Deadline::since(attempt.claim.at, attempt.claim.timeout));
        let (mut awaiter, contender) = (Awaiter::new(self.thread, self.host), Contender::new(self.locker));
        let mut progress = Progress { contended: first.is_some(), has_asked: false };
        attempt.claim.blocking = awaiter.waker().is_none();
        // That try told the back end that the thread would block.
        let first = first.filter(|first| attempt.claim.blocking || matches!(first, Operation::Done(_)));
        let local = if progress.contended {
            Local::Unheld
        } else {
            LocalHolds::new(self.locker, self.host).check(&mut awaiter, &mut attempt, deadline, if_busy)?
        };
        let outcome = match local {
            Local::Held(id) => return Ok(Some(id)),
            Local::Blocked { may_fit: false } => Ok(None),
            Local::Blocked { may_fit: true } => {
                attempt.claim.timeout = 0;
                awaiter.finish(contender.start(&attempt))
            }
            Local::Unheld => contender.wait(&mut awaiter, &mut attempt, first, deadline, &mut progress),
        };
        let waited = clock::now() - began;
        let outcome = match (outcome, local) {
            (Ok(Some(grant)), _) => {
                attempt.claim.at = clock::coarse();
                self.has_waited.set(progress.contended || grant.waited());
                Ok(Some(self.record(&attempt, grant, self.has_waited.get().then_some(waited))))
            }
            (Ok(None), _) if if_busy == IfBusy::ReturnNothing => Ok(None),
            (Ok(None), Local::Unheld) => {
                Err(self.give_up(&attempt, waited, contender.timeout(&mut awaiter, &attempt, &progress)))
            }
            (Ok(None), _) => Err(self.give_up(&attempt, waited, Box::new(Error::Deadlock { cycle: Vec::new() }))),
            (Err(error), _) => Err(self.give_up(&attempt, waited, error)),
        };
        self.thread.monitor.drain_notices(self.host, self.locker.handle());
        outcome
    }

    /// The error for a call whose time ran out between its waits for the back end, so that no holder is known.
    pub fn timed_out(&self, name: &[u8], waited: Nanos) -> Box<Error> {
        let error = Box::new(Error::Timeout { name: name.to_vec(), holder: None, is_queue_full: false });
        match self.attempt(name, Mode::Exclusive, 0) {
            Ok(attempt) => self.give_up(&attempt, waited, error),
            Err(bad_name) => bad_name,
        }
    }

    pub fn give_up(&self, attempt: &LockAttempt, waited: Nanos, mut error: Box<Error>) -> Box<Error> {
        if let Error::Deadlock { cycle } = &mut *error
            && cycle.is_empty()
        {
            cycle.push(attempt.key().name().to_vec());
        }
        self.thread.monitor.failed_wait(self.host, self.subject(attempt), waited, &error);
        error
    }
}

/// False says nothing about the lock. As a function of its own it has all the registers to itself, and the section puts
/// it beside the methods that call it.
#[inline(never)]
#[allow(unsafe_code, reason = "any code may lie in a text section")]
#[unsafe(link_section = ".text.slock_hot")]
fn try_fast_path(locker: &Locker, host: &impl Host, name: &[u8]) -> bool {
    try_fast::<false>(locker, host, name)
}

#[inline(always)]
fn try_fast<const LONG: bool>(locker: &Locker, host: &impl Host, name: &[u8]) -> bool {
    let Locker { id, namespace, renew, max_hold, watches_losses, thread, .. } = locker;
    if !renew || *max_hold != FOR_EVER || *watches_losses {
        return false;
    }
    let Some(hold) = thread.registry.try_lock_fast::<LONG>(
        (*id, namespace),
        name,
        host.task(),
        #[inline(always)]
        |at| thread.monitor.row(locker.kind(), name, at),
    ) else {
        return false;
    };
    if thread.monitor.count_acquire(hold.row, hold.since, hold.grant, None) {
        thread.monitor.log_acquire(host, (locker.kind(), name), hold.since, false, None);
    }
    true
}
