//! Takes one lock: at once, again, or after a wait.

use super::attempt::{Attempt, IfBusy};
use super::contention::{Contender, Progress};
use super::host::Host;
use super::local_holds::{Local, LocalHolds};
use super::monitor::Subject;
use super::object::Locker;
use super::registry::{HoldId, Tenure, check_name};
use super::session::Session;
use super::wait::{Deadline, Waiter};
use crate::backend::operation::Operation;
use crate::backend::{FastLocks, Feature, Grant, Mode};
use crate::error::{Error, Result};
use crate::sys::clock::{self, FOR_EVER, Nanos};
use std::cell::Cell;

pub struct Acquirer<'a, H> {
    locker: &'a Locker,
    session: &'a Session,
    host: &'a H,
    /// The latest lock was not free at once.
    has_waited: Cell<bool>,
}

impl<'a, H: Host> Acquirer<'a, H> {
    #[inline(always)]
    pub fn new(locker: &'a Locker, host: &'a H) -> Self {
        let session = locker.session.notice_fork();
        session.enter_request(host);
        Self { locker, session, host, has_waited: Cell::new(false) }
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
    pub(super) fn lock_exclusive(&self, name: &[u8], timeout: Nanos) -> Result<(HoldId, bool)> {
        let id = self.acquire(name, Mode::Exclusive, timeout, IfBusy::Fail)?.expect("a busy lock is an error");
        Ok((id, self.has_waited.take()))
    }

    /// Takes a lock of a local back end if nothing at all is in the way.
    pub(super) fn lock_if_free(&self, name: &[u8]) -> Result<Option<HoldId>> {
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
            self.session.registry.prefer(namespace);
        }
        let row = self.session.monitor.row(kind, name, claim.at);
        let mut registry = self.session.registry.borrow_mut();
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
        if self.session.monitor.count_acquire(row, claim.at, grant, None) {
            self.session.monitor.log_acquire(self.host, (kind, name), claim.at, mode.is_shared(), None);
        }
        Ok(Some(id))
    }

    /// Has the object's `onLost` called if the hold is lost. Call it once the caller is given the hold.
    pub(super) fn watch(&self, id: HoldId) {
        if self.locker.watches_losses {
            if let Some(hold) = self.session.registry.borrow_mut().get_mut(id) {
                hold.watched = true;
            }
            self.session.loss_timer.ensure_set(self.host);
        }
    }

    pub(super) fn attempt(&self, name: &[u8], mode: Mode, timeout: Nanos) -> Result<Attempt> {
        let claim = self.locker.claim(self.host, mode, timeout);
        let identity = self.locker.identity(name)?;
        let row = self.session.monitor.row(self.locker.kind(), name, claim.at);
        Ok(Attempt { identity, prefix_len: self.locker.namespace.prefix.len(), claim, row, replaces_lingering: false })
    }

    fn subject<'k>(&'k self, attempt: &'k Attempt) -> Subject<'k> {
        Subject { namespace: &self.locker.namespace, identity: &attempt.identity, row: attempt.row }
    }

    /// `waited` is `None` if the lock was free.
    pub(super) fn record(&self, attempt: &Attempt, grant: Grant, waited: Option<Nanos>) -> HoldId {
        let name = attempt.key().name();
        let mut registry = self.session.registry.borrow_mut();
        let draft = registry.draft(&self.locker.namespace, name);
        let hold = registry.drafted(&draft);
        hold.begin(&attempt.claim, grant, attempt.row);
        if attempt.replaces_lingering {
            hold.tenure = Tenure::Borrowed { was_shared: hold.shared };
        }
        let id = registry.commit(draft, self.locker.id);
        drop(registry);
        if self.session.monitor.count_acquire(attempt.row, attempt.claim.at, grant, waited) {
            let shared = attempt.claim.mode.is_shared();
            self.session.monitor.log_acquire(self.host, (self.locker.kind(), name), attempt.claim.at, shared, waited);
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
        let (mut waiter, contender) = (Waiter::new(self.session, self.host), Contender::new(self.locker));
        let mut progress = Progress { contended: first.is_some(), has_asked: false };
        attempt.claim.blocking = waiter.waker().is_none();
        // That try told the back end that the thread would block.
        let first = first.filter(|first| attempt.claim.blocking || matches!(first, Operation::Done(_)));
        let local = if progress.contended {
            Local::Unheld
        } else {
            LocalHolds::new(self.locker, self.host).check(&mut waiter, &mut attempt, deadline, if_busy)?
        };
        let outcome = match local {
            Local::Held(id) => return Ok(Some(id)),
            Local::Blocked { may_fit: false } => Ok(None),
            Local::Blocked { may_fit: true } => {
                attempt.claim.timeout = 0;
                waiter.finish(contender.start(&attempt))
            }
            Local::Unheld => contender.wait(&mut waiter, &mut attempt, first, deadline, &mut progress),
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
                Err(self.give_up(&attempt, waited, contender.timeout(&mut waiter, &attempt, &progress)))
            }
            (Ok(None), _) => Err(self.give_up(&attempt, waited, Box::new(Error::Deadlock { cycle: Vec::new() }))),
            (Err(error), _) => Err(self.give_up(&attempt, waited, error)),
        };
        self.session.monitor.drain_notices(self.host, self.locker.handle());
        outcome
    }

    pub(super) fn give_up(&self, attempt: &Attempt, waited: Nanos, mut error: Box<Error>) -> Box<Error> {
        if let Error::Deadlock { cycle } = &mut *error
            && cycle.is_empty()
        {
            cycle.push(attempt.key().name().to_vec());
        }
        self.session.monitor.failed_wait(self.host, self.subject(attempt), waited, &error);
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
    let Locker { id, namespace, renew, max_hold, watches_losses, session, .. } = locker;
    if !renew || *max_hold != FOR_EVER || *watches_losses {
        return false;
    }
    let Some(hold) = session.registry.try_lock_fast::<LONG>(
        (*id, namespace),
        name,
        host.task(),
        #[inline(always)]
        |at| session.monitor.row(locker.kind(), name, at),
    ) else {
        return false;
    };
    if session.monitor.count_acquire(hold.row, hold.since, hold.grant, None) {
        session.monitor.log_acquire(host, (locker.kind(), name), hold.since, false, None);
    }
    true
}
