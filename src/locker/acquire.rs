//! Takes one lock: at once, again, or after a wait.

use super::deadlock::Detector;
use super::host::Host;
use super::monitor::Subject;
use super::object::Locker;
use super::queue::Queues;
use super::registry::{Hold, HoldId, HoldIds, Tenure, check_name, is_plainly_valid};
use super::release::Releaser;
use super::running::Started;
use super::session::Session;
use super::settings::ANY_NUMBER;
use super::verify::Verifier;
use super::wait::{Deadline, Waiter};
use crate::backend::operation::Operation;
use crate::backend::traits::{Claim, Detail, Key};
use crate::backend::{Feature, Grant, Mode, Party, Ticket};
use crate::error::{Error, Result};
use crate::stats::Row;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use std::cell::Cell;
use std::rc::Rc;
use std::task::Waker;

/// The pause before a back end that was down is asked again.
pub const RETRY: Nanos = 20 * MILLI;
/// How often a task looks whether a borrowed hold is back.
const BORROWER_POLL: Nanos = 2 * MILLI;
/// How long a wait lasts before it first looks for a cycle. A look at a server costs more.
const FIRST_LOCAL_LOOK: Nanos = 5 * MILLI;
const FIRST_REMOTE_LOOK: Nanos = 30 * MILLI;
/// How long it lasts before it counts the waiters ahead of it, if they are limited.
const FIRST_COUNT: Nanos = MILLI / 2;

/// One call's wish for one lock.
pub struct Attempt {
    pub identity: Vec<u8>,
    pub claim: Claim,
    pub row: Row,
    /// A lingering hold was released for it, so its own hold must linger in turn.
    replaces_lingering: bool,
}

/// How a wait went, beside its outcome.
#[derive(Default)]
struct Progress {
    /// It found the lock busy, or the back end down.
    contended: bool,
    /// It left this process's queue for the back end's.
    has_asked: bool,
}

/// What a busy lock means to the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IfBusy {
    ReturnNothing,
    Fail,
}

/// What this thread's own holds on a lock mean for a new attempt.
#[derive(Clone, Copy)]
enum Local {
    Unheld,
    /// The attempt counts on an existing hold.
    Held(HoldId),
    /// No wait could end. Only a reader may still fit in beside the holders.
    Blocked {
        may_fit: bool,
    },
}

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
        Ok(Attempt { identity, claim, row, replaces_lingering: false })
    }

    pub(super) fn is_held_here(&self, attempt: &Attempt) -> bool {
        attempt.claim.holds_others
            && self.session.registry.borrow().on(self.locker.handle(), &attempt.identity).next().is_some()
    }

    pub(super) fn key<'k>(&self, attempt: &'k Attempt) -> Key<'k> {
        self.locker.namespace.key(&attempt.identity)
    }

    fn subject<'k>(&'k self, attempt: &'k Attempt) -> Subject<'k> {
        Subject { namespace: &self.locker.namespace, identity: &attempt.identity, row: attempt.row }
    }

    fn start(&self, attempt: &Attempt) -> Operation<Option<Grant>> {
        self.locker.handle().backend().acquire(self.key(attempt), &attempt.claim)
    }

    /// `waited` is `None` if the lock was free.
    pub(super) fn record(&self, attempt: &Attempt, grant: Grant, waited: Option<Nanos>) -> HoldId {
        let name = self.key(attempt).name();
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
        let mut waiter = Waiter::new(self.session, self.host);
        let mut progress = Progress { contended: first.is_some(), has_asked: false };
        attempt.claim.blocking = waiter.waker().is_none();
        // That try told the back end that the thread would block.
        let first = first.filter(|first| attempt.claim.blocking || matches!(first, Operation::Done(_)));
        let local = if progress.contended {
            Local::Unheld
        } else {
            self.check_local_holds(&mut waiter, &mut attempt, deadline, if_busy)?
        };
        let outcome = match local {
            Local::Held(id) => return Ok(Some(id)),
            Local::Blocked { may_fit: false } => Ok(None),
            Local::Blocked { may_fit: true } => {
                attempt.claim.timeout = 0;
                waiter.finish(self.start(&attempt))
            }
            Local::Unheld => self.wait(&mut waiter, &mut attempt, first, deadline, &mut progress),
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
                Err(self.give_up(&attempt, waited, self.timeout(&mut waiter, &attempt, &progress)))
            }
            (Ok(None), _) => Err(self.give_up(&attempt, waited, Box::new(Error::Deadlock { cycle: Vec::new() }))),
            (Err(error), _) => Err(self.give_up(&attempt, waited, error)),
        };
        self.session.monitor.drain_notices(self.host, self.locker.handle());
        outcome
    }

    fn check_local_holds(
        &self,
        waiter: &mut Waiter<H>,
        attempt: &mut Attempt,
        deadline: Deadline,
        if_busy: IfBusy,
    ) -> Result<Local> {
        let Claim { task, mode, timeout, .. } = attempt.claim;
        let verifier = Verifier::new(self.session, self.host);
        if let Some(id) = self.borrow_in_turn(waiter, attempt, deadline)? {
            return Ok(Local::Held(id));
        }
        if let Some(id) = self.own_hold(attempt) {
            let ended = verifier.end_of(id)?;
            let mut registry = self.session.registry.borrow_mut();
            let reentered =
                registry.get_mut(id).filter(|hold| self.locker.reentrant && hold.shared == mode.is_shared());
            match (ended, reentered) {
                (None, Some(hold)) => {
                    hold.depth += 1;
                    return Ok(Local::Held(id));
                }
                (None, None) => return Ok(Local::Blocked { may_fit: false }),
                // The outer section relies on the hold, and a new one would hide its loss.
                (Some(cause), Some(_)) => {
                    drop(registry);
                    return Err(verifier.lost(id, self.key(attempt).name(), &cause));
                }
                (Some(_), None) => {
                    drop(registry);
                    Releaser::new(self.session, self.host).discard(id)?;
                }
            }
        }
        if if_busy == IfBusy::Fail {
            // Outside any task, only a first sleep shows whether the holder gets to run.
            if task == 0 && timeout > 0 && waiter.waker().is_some() && self.is_held_here(attempt) {
                waiter.sleep(0)?;
            }
            let blocking = waiter.waker().is_none();
            // A holder can't release while it waits itself, or while the thread is blocked.
            for id in self.holds_on(attempt, |hold| blocking || hold.task == task) {
                if verifier.end_of(id)?.is_none() {
                    return Ok(Local::Blocked { may_fit: mode.is_shared() });
                }
            }
            // The server would hand the lock to the earlier waiter, which can't run while the thread is blocked.
            if blocking && timeout > 0 && self.is_awaited_at_server(attempt) {
                return Ok(Local::Blocked { may_fit: mode.is_shared() });
            }
        }
        Ok(Local::Unheld)
    }

    fn is_awaited_at_server(&self, attempt: &Attempt) -> bool {
        let has_rival = |queues: &Queues| queues.has_rival(self.locker.handle(), &attempt.identity, attempt.claim.mode);
        self.locker.kind().is_remote() && (has_rival(&self.session.queues) || has_rival(&self.session.unqueued))
    }

    /// Borrows a lingering hold, if there is one. While another task has it, the wait is here, since the back end
    /// never sees that hold end.
    fn borrow_in_turn(
        &self,
        waiter: &mut Waiter<H>,
        attempt: &mut Attempt,
        deadline: Deadline,
    ) -> Result<Option<HoldId>> {
        let Claim { task, mode, timeout, .. } = attempt.claim;
        if self.host.has_died() {
            let mut ids = self.holds_on(attempt, |hold| hold.tenure == Tenure::Ordinary);
            ids.retain(|id| self.session.registry.borrow().predates_error(*id));
            Releaser::new(self.session, self.host).linger(&ids);
        }
        let is_in_the_way = |hold: &Hold| match hold.tenure {
            Tenure::Borrowed { was_shared } => hold.task != task && !(was_shared && mode == Mode::READ),
            _ => false,
        };
        loop {
            while let Some(id) = self.holds_on(attempt, |hold| hold.tenure == Tenure::Lingering).pop() {
                if self.borrow(id, attempt)? {
                    return Ok(Some(id));
                }
                attempt.replaces_lingering = true;
            }
            let may_wait = timeout > 0 && waiter.waker().is_some() && !deadline.has_passed();
            if !may_wait || self.holds_on(attempt, is_in_the_way).is_empty() {
                return Ok(None);
            }
            waiter.sleep(deadline.left().min(BORROWER_POLL))?;
        }
    }

    fn holds_on(&self, attempt: &Attempt, wanted: impl Fn(&Hold) -> bool) -> HoldIds {
        let registry = self.session.registry.borrow();
        registry
            .on(self.locker.handle(), &attempt.identity)
            .filter(|(_, hold)| wanted(hold))
            .map(|(id, _)| id)
            .collect()
    }

    /// The hold that this object and task have on the lock.
    pub(super) fn own_hold(&self, attempt: &Attempt) -> Option<HoldId> {
        let ids = self.holds_on(attempt, |hold| hold.task == attempt.claim.task);
        ids.into_iter().find(|&id| self.session.registry.borrow().object_of(id) == Some(self.locker.id))
    }

    /// Takes over a lingering hold, so that no other process gets in between. One that gives less than the attempt
    /// asks for is released instead.
    fn borrow(&self, id: HoldId, attempt: &Attempt) -> Result<bool> {
        let is_valid = Verifier::new(self.session, self.host).end_of(id)?.is_none();
        let (claim, mut registry) = (&attempt.claim, self.session.registry.borrow_mut());
        let Some(hold) = registry.get(id).filter(|hold| hold.tenure == Tenure::Lingering) else { return Ok(false) };
        // A shared hold doesn't show that the holders are few enough for a limit.
        let lasts_alike = hold.renewed && claim.renew && hold.max_hold == claim.max_hold;
        let suffices = is_valid && lasts_alike && (!hold.shared || claim.mode == Mode::READ);
        if suffices && let Some(hold) = registry.transfer(id, self.locker.id, claim.task) {
            hold.tenure = Tenure::Borrowed { was_shared: hold.shared };
            (hold.depth, hold.shared, hold.namespace) = (1, claim.mode.is_shared(), Rc::clone(&self.locker.namespace));
            return Ok(true);
        }
        drop(registry);
        Releaser::new(self.session, self.host).discard(id).map(|()| false)
    }

    /// Waits for this task's turn, and then for the back end. `None` if the lock stayed busy.
    fn wait(
        &self,
        waiter: &mut Waiter<H>,
        attempt: &mut Attempt,
        mut first: Option<Operation<Option<Grant>>>,
        deadline: Deadline,
        progress: &mut Progress,
    ) -> Result<Option<Grant>> {
        let may_wait = attempt.claim.timeout > 0;
        let _waiting = may_wait.then(|| self.session.monitor.waiting(attempt.row));
        self.refresh(&mut attempt.claim, waiter);
        // A task goes straight to the back end if its wait must show there: to find a cycle, or to be counted.
        let must_show = attempt.claim.holds_others || self.locker.max_waiters != ANY_NUMBER;
        let may_queue = may_wait && first.is_none() && !must_show;
        // A task that polls anyway might as well poll a local back end, which passes over a fiber that nobody resumes.
        let queues = may_queue && (self.locker.kind().is_remote() || !waiter.polls());
        let join = |waker| self.session.queues.join(self.locker.handle(), &attempt.identity, attempt.claim.mode, waker);
        let position = waiter.waker().filter(|_| queues).map(join);
        let is_unqueued = may_wait && !queues && waiter.waker().is_some() && self.locker.kind().is_remote();
        let _listed = is_unqueued.then(|| {
            self.session.unqueued.join(self.locker.handle(), &attempt.identity, attempt.claim.mode, Waker::noop())
        });
        while waiter.waker().is_some() && position.as_ref().is_some_and(|position| !position.is_at_front()) {
            progress.contended = true;
            match deadline.left() {
                0 => return Ok(None),
                left => waiter.sleep(left)?,
            }
        }
        progress.has_asked = true;
        loop {
            let operation = first.take().unwrap_or_else(|| {
                self.refresh(&mut attempt.claim, waiter);
                attempt.claim.timeout = if may_wait { deadline.left().max(1) } else { 0 };
                self.start(attempt)
            });
            match self.supervise(waiter, attempt, operation, deadline) {
                Err(error) if matches!(*error, Error::Down(_)) && !deadline.has_passed() => {
                    progress.contended = true;
                    waiter.sleep_until(deadline.min(Deadline::after(RETRY)))?;
                    // Busy is not down: a wait that ends without an answer isn't a timeout.
                    if deadline.has_passed() {
                        return Err(error);
                    }
                    self.session.monitor.count_error(attempt.row, &error);
                }
                outcome => return outcome,
            }
        }
    }

    /// Holds may have come and gone while PHP code ran.
    fn refresh(&self, claim: &mut Claim, waiter: &Waiter<H>) {
        claim.blocking = waiter.waker().is_none();
        let registry = self.session.registry.borrow();
        claim.holds_others = if claim.blocking { !registry.is_empty() } else { registry.task_holds_any(claim.task) };
        claim.at = clock::coarse();
    }

    /// Finishes an acquire, unless too many wait ahead of it, or it proves to be on a cycle.
    fn supervise(
        &self,
        waiter: &mut Waiter<H>,
        attempt: &Attempt,
        operation: Operation<Option<Grant>>,
        deadline: Deadline,
    ) -> Result<Option<Grant>> {
        let kind = self.locker.kind();
        let running = match self.session.operations.track(operation) {
            Started::Running(running) => running,
            Started::Done(outcome) => return outcome,
        };
        let (mut is_admitted, mut interval) =
            (self.locker.max_waiters == ANY_NUMBER || attempt.claim.timeout == 0, FIRST_COUNT);
        while !is_admitted {
            if let Some(outcome) = waiter.drive(&running, Deadline::after(interval)) {
                return outcome;
            }
            if let Some(wait) = running.waiter() {
                is_admitted = self.check_queue_length(waiter, attempt, wait)?;
            }
            interval = (interval + interval / 4).min(RETRY);
        }
        // Whoever waits last on a cycle holds something, or nobody could be waiting for it.
        if !kind.can(Feature::Cycles) || !attempt.claim.holds_others {
            return waiter.finish_started(Started::Running(running));
        }
        let mut interval = if kind.is_remote() { FIRST_REMOTE_LOOK } else { FIRST_LOCAL_LOOK };
        loop {
            if let Some(outcome) = waiter.drive(&running, Deadline::after(interval)) {
                return outcome;
            }
            if let Some(wait) = running.waiter().filter(|_| !deadline.has_passed()) {
                Detector::new(self.locker.handle(), waiter, deadline).check(self.key(attempt), wait)?;
            }
            interval = (interval + interval / 2).min(SECOND);
        }
    }

    /// Fails if `max_waiters` wait ahead of this one. It joins the queue first and counts afterwards, so that callers who
    /// come together agree on who stays. False if the queue doesn't show it just now.
    fn check_queue_length(&self, waiter: &mut Waiter<H>, attempt: &Attempt, wait: (Party, Ticket)) -> Result<bool> {
        let operation = self.locker.handle().backend().inspect(self.key(attempt), Detail::HoldersAndWaiters);
        let view = waiter.finish(operation)?;
        let ahead = view.waiters.iter().position(|other| (other.party, other.ticket) == wait);
        if ahead.is_none_or(|ahead| ahead < self.locker.max_waiters as usize) {
            return Ok(ahead.is_some());
        }
        let (name, holder) = (self.key(attempt).name().to_vec(), view.holders.into_iter().next());
        Err(Box::new(Error::Timeout { name, holder: holder.map(|holder| holder.who), is_queue_full: true }))
    }

    /// The error for a lock that stayed busy, with its holder.
    fn timeout(&self, waiter: &mut Waiter<H>, attempt: &Attempt, progress: &Progress) -> Box<Error> {
        let operation = self.locker.handle().backend().inspect(self.key(attempt), Detail::Holders);
        let holder = match waiter.finish(operation) {
            Ok(view) => view.holders.into_iter().next().map(|holder| holder.who),
            Err(error) if error.is_interruption() => return error,
            // This task never had its turn to ask, so it hasn't heard that the lock is busy.
            Err(error) if !progress.has_asked => return error,
            Err(_) => None,
        };
        Box::new(Error::Timeout { name: self.key(attempt).name().to_vec(), holder, is_queue_full: false })
    }

    pub(super) fn give_up(&self, attempt: &Attempt, waited: Nanos, mut error: Box<Error>) -> Box<Error> {
        if let Error::Deadlock { cycle } = &mut *error
            && cycle.is_empty()
        {
            cycle.push(self.key(attempt).name().to_vec());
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
    let Locker { id, namespace, renew, max_hold, watches_losses, session, .. } = locker;
    if !renew || *max_hold != FOR_EVER || *watches_losses || !is_plainly_valid(namespace, name) {
        return false;
    }
    let Some(hold) = session.registry.try_lock_fast(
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
