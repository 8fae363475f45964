//! Waits for a busy lock: in this process's queue and then at the back end, while watching for a full queue and a cycle.

use super::attempt::LockAttempt;
use super::deadlock::Detector;
use crate::backend::operation::Operation;
use crate::backend::traits::{Claim, Detail};
use crate::backend::{Feature, Grant, Party, Ticket};
use crate::error::{Error, Result};
use crate::locker::host::Host;
use crate::locker::object::Locker;
use crate::locker::settings::ANY_NUMBER;
use crate::locker::thread::ThreadState;
use crate::locker::thread::running::Started;
use crate::locker::wait::{Awaiter, Deadline};
use crate::sys::clock::{self, MILLI, Nanos, SECOND};
use std::task::Waker;

/// The pause before a back end that was down is asked again.
pub const RETRY: Nanos = 20 * MILLI;
/// How long a wait lasts before it first looks for a cycle. A look at a server costs more.
const FIRST_LOCAL_LOOK: Nanos = 5 * MILLI;
const FIRST_REMOTE_LOOK: Nanos = 30 * MILLI;
/// How long it lasts before it counts the waiters ahead of it, if they are limited.
const FIRST_COUNT: Nanos = MILLI / 2;
/// It counts again, ever more rarely, because a caller that began earlier may join the queue later and go ahead of it.
const SECOND_COUNT: Nanos = 50 * MILLI;

/// How a wait went, beside its outcome.
#[derive(Default)]
pub struct Progress {
    /// It found the lock busy, or the back end down.
    pub contended: bool,
    /// It left this process's queue for the back end's.
    pub has_asked: bool,
}

pub struct Contender<'a> {
    locker: &'a Locker,
    thread: &'a ThreadState,
}

impl<'a> Contender<'a> {
    pub fn new(locker: &'a Locker) -> Self {
        Self { locker, thread: locker.thread }
    }

    pub fn start(&self, attempt: &LockAttempt) -> Operation<Option<Grant>> {
        self.locker.handle().backend().acquire(attempt.key(), &attempt.claim)
    }

    /// Waits for this task's turn, and then for the back end. `None` if the lock stayed busy.
    pub fn wait(
        &self,
        awaiter: &mut Awaiter<impl Host>,
        attempt: &mut LockAttempt,
        mut first: Option<Operation<Option<Grant>>>,
        deadline: Deadline,
        progress: &mut Progress,
    ) -> Result<Option<Grant>> {
        let may_wait = attempt.claim.timeout > 0;
        let _waiting = may_wait.then(|| self.thread.monitor.waiting(attempt.row));
        self.refresh(&mut attempt.claim, awaiter);
        let queues = may_wait && first.is_none() && self.queues_in_process(awaiter, &attempt.claim);
        let join = |waker| self.thread.queues.join(self.locker.handle(), &attempt.identity, attempt.claim.mode, waker);
        let position = awaiter.waker().filter(|_| queues).map(join);
        let is_unqueued = may_wait && !queues && awaiter.waker().is_some() && self.locker.kind().is_remote();
        let _listed = is_unqueued.then(|| {
            self.thread.unqueued.join(self.locker.handle(), &attempt.identity, attempt.claim.mode, Waker::noop())
        });
        while awaiter.waker().is_some() && position.as_ref().is_some_and(|position| !position.is_at_front()) {
            progress.contended = true;
            match deadline.left() {
                0 => return Ok(None),
                left => awaiter.sleep(left)?,
            }
        }
        progress.has_asked = true;
        let mut is_outage_logged = false;
        loop {
            let operation = first.take().unwrap_or_else(|| {
                self.refresh(&mut attempt.claim, awaiter);
                attempt.claim.timeout = if may_wait { deadline.left().max(1) } else { 0 };
                self.start(attempt)
            });
            match self.supervise(awaiter, attempt, operation, deadline) {
                Err(error) if matches!(*error, Error::Down(_)) && !deadline.has_passed() => {
                    progress.contended = true;
                    awaiter.sleep_until(deadline.min(Deadline::after(RETRY)))?;
                    // Busy is not down: a wait that ends without an answer isn't a timeout.
                    if deadline.has_passed() {
                        return Err(error);
                    }
                    // One line tells of the outage while the wait goes on, and another if the call fails.
                    let lock = (self.locker.kind(), attempt.key().name());
                    if std::mem::replace(&mut is_outage_logged, true) {
                        self.thread.monitor.count_backend_error(lock, &error);
                    } else {
                        awaiter.report(lock, &error);
                    }
                }
                outcome => return outcome,
            }
        }
    }

    /// Whether a task waits behind this process's other tasks before it asks the back end.
    fn queues_in_process(&self, awaiter: &Awaiter<impl Host>, claim: &Claim) -> bool {
        // Only the back end's queue shows a cycle, and how many wait ahead.
        let must_show = claim.holds_others || self.locker.max_waiters != ANY_NUMBER;
        // Polling a local back end costs no more than polling our queue, and the back end can skip a fiber that nobody
        // resumes.
        let polls_locally = awaiter.polls() && !self.locker.kind().is_remote();
        !must_show && !polls_locally
    }

    /// Holds may have come and gone while PHP code ran.
    fn refresh(&self, claim: &mut Claim, awaiter: &Awaiter<impl Host>) {
        claim.blocking = awaiter.waker().is_none();
        let registry = self.thread.registry.borrow();
        claim.holds_others = if claim.blocking { !registry.is_empty() } else { registry.task_holds_any(claim.task) };
        claim.at = clock::coarse();
    }

    /// Finishes an acquire, unless too many wait ahead of it, or it proves to be on a cycle.
    fn supervise(
        &self,
        awaiter: &mut Awaiter<impl Host>,
        attempt: &LockAttempt,
        operation: Operation<Option<Grant>>,
        deadline: Deadline,
    ) -> Result<Option<Grant>> {
        let kind = self.locker.kind();
        let running = match self.thread.operations.track(operation) {
            Started::Running(running) => running,
            Started::Done(outcome) => return outcome,
        };
        let is_limited = self.locker.max_waiters != ANY_NUMBER && attempt.claim.timeout > 0;
        // Whoever waits last on a cycle holds something, or nobody could be waiting for it.
        let may_be_on_cycle = kind.can(Feature::Cycles) && attempt.claim.holds_others;
        let (mut count_in, mut look_in) =
            (FIRST_COUNT, if kind.is_remote() { FIRST_REMOTE_LOOK } else { FIRST_LOCAL_LOOK });
        let mut count_at = if is_limited { Deadline::after(count_in) } else { Deadline::NEVER };
        let mut look_at = if may_be_on_cycle { Deadline::after(look_in) } else { Deadline::NEVER };
        loop {
            if let Some(outcome) = awaiter.drive(&running, count_at.min(look_at)) {
                return outcome;
            }
            let wait = running.waiter();
            if count_at.has_passed() {
                let is_counted = wait.map_or(Ok(false), |wait| self.check_queue_length(awaiter, attempt, wait))?;
                count_in = if is_counted {
                    count_in.saturating_mul(4).max(SECOND_COUNT)
                } else {
                    (count_in + count_in / 4).min(RETRY)
                };
                count_at = Deadline::after(count_in);
            }
            if look_at.has_passed() {
                if let Some(wait) = wait.filter(|_| !deadline.has_passed()) {
                    Detector::new(self.locker.handle(), awaiter, deadline).check(attempt.key(), wait)?;
                }
                look_in = (look_in + look_in / 2).min(SECOND);
                look_at = Deadline::after(look_in);
            }
        }
    }

    /// Fails if `max_waiters` wait ahead of this one. It joins the queue first and counts afterwards, so that callers who
    /// come together agree on who stays. False if the queue doesn't show it just now.
    fn check_queue_length(
        &self,
        awaiter: &mut Awaiter<impl Host>,
        attempt: &LockAttempt,
        wait: (Party, Ticket),
    ) -> Result<bool> {
        let operation = self.locker.handle().backend().inspect(attempt.key(), Detail::HoldersAndWaiters);
        let view = awaiter.finish(operation)?;
        let ahead = view.waiters.iter().position(|other| (other.party, other.ticket) == wait);
        if ahead.is_none_or(|ahead| ahead < self.locker.max_waiters as usize) {
            return Ok(ahead.is_some());
        }
        let (name, holder) = (attempt.key().name().to_vec(), view.holders.into_iter().next());
        Err(Box::new(Error::Timeout { name, holder: holder.map(|holder| holder.who), is_queue_full: true }))
    }

    /// The error for a lock that stayed busy, with its holder.
    pub fn timeout(&self, awaiter: &mut Awaiter<impl Host>, attempt: &LockAttempt, progress: &Progress) -> Box<Error> {
        let operation = self.locker.handle().backend().inspect(attempt.key(), Detail::Holders);
        let holder = match awaiter.finish(operation) {
            Ok(view) => view.holders.into_iter().next().map(|holder| holder.who),
            Err(error) if error.is_interruption() => return error,
            // This task never had its turn to ask, so it hasn't heard that the lock is busy.
            Err(error) if !progress.has_asked => return error,
            Err(_) => None,
        };
        Box::new(Error::Timeout { name: attempt.key().name().to_vec(), holder, is_queue_full: false })
    }
}
