//! Waits for the names, runs a transaction under the database's lock, and lets go after the commit.

use super::connection::AppConnection;
use super::database::DatabaseTransaction;
use crate::backend::{Feature, Mode};
use crate::error::{Result, fail};
use crate::locker::acquire::many::{MultiAcquirer, NameList};
use crate::locker::acquire::one::Acquirer;
use crate::locker::ending::release::Releaser;
use crate::locker::host::Host;
use crate::locker::object::Locker;
use crate::locker::thread::registry::HoldIds;
use crate::locker::wait::{Awaiter, Deadline};
use crate::sys::clock::{self, MILLI, Nanos, SECOND};
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

/// How many callers may be at the database for one name. While one works, one waits there, and one is on its way.
const ADMITTED: u32 = 3;
/// Signal handlers and the time limit can't run during a statement, so no statement waits longer than this.
const LONGEST_STATEMENT: Nanos = SECOND;
/// The first and the longest pause between two statements that wait.
const PAUSES: (Nanos, Nanos) = (MILLI, 50 * MILLI);

thread_local! {
    /// The transactions that have yet to end. They hold PHP's values, which must not be dropped after the request.
    static UNFINISHED: ManuallyDrop<RefCell<Vec<Rc<DatabaseTransaction>>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// Ends the transactions of tasks that a fatal error left suspended, and releases the database's locks that could
/// not be released before. A persistent connection would keep them.
pub fn end_unfinished_transactions() {
    for transaction in UNFINISHED.with(|unfinished| unfinished.take()) {
        transaction.end_with_request();
    }
}

/// For those that began later still, as in a session's handler, and failed to end. PHP has freed their values by now, so
/// they can't be dropped, and the next request must not find them.
pub fn forget_unfinished_transactions() {
    UNFINISHED.with(|unfinished| unfinished.take()).into_iter().for_each(std::mem::forget);
}

pub struct Transactor<'a, H> {
    locker: &'a Locker,
    host: &'a H,
    timeout: Nanos,
    began: Nanos,
    deadline: Deadline,
}

impl<'a, H: Host> Transactor<'a, H> {
    pub fn new(locker: &'a Locker, host: &'a H, timeout: Option<Nanos>) -> Self {
        let timeout = timeout.unwrap_or(locker.timeout);
        Self { locker, host, timeout, began: clock::now(), deadline: Deadline::after(timeout) }
    }

    pub fn run<T>(
        &self,
        names: &mut NameList,
        db: Rc<dyn AppConnection>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(&first) = names.first() else { return Err(fail!(Invalid, "transaction() needs at least one name.")) };
        let transaction = Rc::new(DatabaseTransaction::new(db, self.locker.prefix(), names)?);
        let holds = self.wait_for_turn(names, &transaction)?;
        UNFINISHED.with(|unfinished| unfinished.borrow_mut().push(Rc::clone(&transaction)));
        let outcome = transaction.begin().and_then(|()| self.lock_database(first, &transaction)).and_then(|()| {
            let value = work()?;
            transaction.commit().map(|()| value)
        });
        // A signal handler that throws may cut the first attempt short.
        let has_ended = (0..2).any(|_| transaction.end());
        // Of those that failed to end, only the latest is kept, so that broken connections don't pile up in a worker.
        let is_done =
            |other: &mut Rc<_>| if has_ended { Rc::ptr_eq(other, &transaction) } else { Rc::strong_count(other) == 1 };
        drop(UNFINISHED.with(|unfinished| unfinished.borrow_mut().extract_if(.., is_done).collect::<Vec<_>>()));
        let released = Releaser::new(self.locker.thread, self.host).release_logging_losses(&holds);
        outcome.and_then(|value| released.map(|()| value))
    }

    /// Nobody watches these holds for `onLost`, which could throw after the commit.
    fn wait_for_turn(&self, names: &mut NameList, transaction: &DatabaseTransaction) -> Result<HoldIds> {
        let acquirer = Acquirer::new(self.locker, self.host);
        match names[..] {
            [name] if transaction.wakes_waiters() && self.may_share() => {
                Ok(HoldIds::from_elem(acquirer.lock_unwatched(name, Mode::Shared(ADMITTED), self.timeout)?, 1))
            }
            _ => MultiAcquirer::new(self.locker, self.host, Some(self.timeout)).lock_all_unwatched(names),
        }
    }

    /// A wait at the database blocks the thread, and no search for a deadlock sees it. So it is only for a caller on whom
    /// nothing else depends. A reentrant object must be able to `lock` the name again.
    fn may_share(&self) -> bool {
        let is_alone = self.host.task() == 0 && self.locker.thread.registry.is_empty();
        is_alone && !self.locker.reentrant && self.locker.kind().can(Feature::Limit)
    }

    fn lock_database(&self, name: &[u8], transaction: &DatabaseTransaction) -> Result<()> {
        let mut awaiter = Awaiter::new(self.locker.thread, self.host);
        let mut pause = PAUSES.0;
        loop {
            // A task that can yield only tries, so that the event loop keeps turning.
            let time = if awaiter.waker().is_some() { 0 } else { self.deadline.left().min(LONGEST_STATEMENT) };
            if transaction.lock(time)? {
                return Ok(());
            }
            if self.deadline.has_passed() {
                return Err(Acquirer::new(self.locker, self.host).timed_out(name, clock::now() - self.began));
            }
            awaiter.sleep(pause.min(self.deadline.left()))?;
            pause = (2 * pause).min(PAUSES.1);
        }
    }
}
