//! One wait for a busy lock: spin, then queue, and check on the holder now and then.

use super::client::{SleepingTask, TableClient};
use super::linux::Linux;
use super::protocol::{
    Acquire, HashedName, Liveness, Machine, OwnedHashedName, QueuePlace, TICK, Table, TracedClaim, TryOutcome, Views,
    WaitQueue,
};
use crate::backend::operation::{Pending, Step, Wait};
use crate::backend::traits::Claim;
use crate::backend::{Grant, Party, Ticket};
use crate::error::Result;
use crate::sys;
use crate::sys::clock::{self, MILLI, Nanos};
use std::cell::RefCell;
use std::rc::Rc;
use std::task::Waker;

/// Rounds of spinning, each twice as long as the last, before a waiter parks.
const SPINS: u32 = 7;

/// It has a pin, which a grant takes over.
pub struct LockWait {
    client: Rc<RefCell<TableClient>>,
    name: OwnedHashedName,
    claim: Claim,
    /// `None` before the first step.
    times: Option<Times>,
    /// `None` also while all records are in use.
    waiter: Option<QueuePlace>,
    /// Its key in `TableClient::sleepers`.
    sleeper: Option<usize>,
    granted: bool,
}

#[derive(Clone, Copy)]
struct Times {
    began: Nanos,
    /// When it last asked the kernel whether the holder lives.
    checked: Nanos,
    /// When it last made sure that the table has not been deleted.
    saw_table: Nanos,
}

impl LockWait {
    pub fn new(client: Rc<RefCell<TableClient>>, name: OwnedHashedName, claim: Claim) -> Self {
        Self { client, name, claim, times: None, waiter: None, sleeper: None, granted: false }
    }

    /// Looks at the lock once, and then sleeps for at most `block`.
    fn step(&mut self, client: &TableClient, block: Nanos) -> Result<Step<Option<Grant>>> {
        let table = client.table().ok_or_else(|| client.damaged())?;
        let name = self.name.name();
        if self.times.is_some() {
            self.claim.at = clock::coarse();
        }
        let request = client.request(&self.claim);
        if self.times.is_none()
            && block > 0
            && let Some(grant) = client.conclude(spin(table, &name, request))?
        {
            return Ok(Step::Done(Ok(Some(grant))));
        }
        let now = table.machine.now();
        // The first check comes early, for a holder that died long ago.
        let times =
            self.times.get_or_insert(Times { began: now, checked: now.saturating_sub(TICK - MILLI), saw_table: now });
        let left = times.began.saturating_add(self.claim.timeout).saturating_sub(now);
        let liveness = if left == 0 || now >= times.checked + TICK { Liveness::Check } else { Liveness::Assume };
        if liveness == Liveness::Check {
            times.checked = now;
        }
        // Nobody may be left to release a lock in a deleted table, and our wait would keep its successor from serving.
        if now >= times.saw_table + sys::watchdog::INTERVAL {
            times.saw_table = now;
            if client.attachment().has_one_pin() {
                client.require_current()?;
            }
        }
        if self.waiter.is_none() {
            self.waiter = WaitQueue(table).enqueue(name.tag, &self.claim, times.began);
            match client.attachment().watch() {
                // Our pin leaves the watchdog nothing to do.
                Some(watch) => watch.pause(),
                None if WaitQueue(table).is_crowded() => client.attachment().step_aside(),
                None => {}
            }
        }
        let (acquire, block) = (Acquire(table), block.min(left));
        let outcome = match &mut self.waiter {
            Some(waiter) => {
                if liveness == Liveness::Check {
                    acquire.compact(&name, request, waiter);
                }
                acquire.wait(&name, request, waiter, liveness, block, times.checked)
            }
            None => {
                sys::nap(block.min(MILLI));
                acquire.try_lock(&name, request, liveness)
            }
        };
        if matches!(outcome, TryOutcome::Acquired(_)) {
            self.waiter = None;
        }
        Ok(match client.conclude(outcome)? {
            None if left > 0 => Step::Pending(left),
            None => Step::Done(Ok(None)),
            Some(grant) => Step::Done(Ok(Some(client.confirm(grant)?))),
        })
    }

    /// Has this thread's releases wake the task, and returns when it should look for other processes' releases.
    fn poll_interval(&mut self, client: &mut TableClient, waker: &Waker) -> Nanos {
        let (Some(waiter), Some(table), Some(times)) = (&self.waiter, client.table(), self.times) else { return MILLI };
        // The front of the queue polls most often, and all slow down as the wait gets long.
        let waited = table.machine.now().saturating_sub(times.began);
        let interval =
            (waited / 16).clamp(MILLI, 8 * MILLI) + 2 * MILLI * WaitQueue(table).watchers_ahead(waiter) as u64;
        let sleeper = SleepingTask {
            record: waiter.record,
            wake_ups: WaitQueue(table).wake_ups(waiter.record),
            waker: waker.clone(),
        };
        self.sleeper = Some(client.sleepers.insert(sleeper));
        interval
    }

    /// Leaves the queue. It may be called again.
    fn leave_queue(&mut self, client: &TableClient) {
        if let (Some(waiter), Some(table)) = (self.waiter.take(), client.table()) {
            Acquire(table).cancel_wait(&self.name.name(), &waiter);
        }
        if let Some(watch) = client.attachment().watch().filter(|_| self.times.is_some()) {
            watch.resume();
        }
        client.wake_sleepers();
    }
}

/// Most holds are short, and end sooner than a sleep could begin.
fn spin(table: &Table<Linux>, name: &HashedName, request: TracedClaim) -> TryOutcome {
    for round in 0..SPINS {
        for _ in 0..2 << round {
            std::hint::spin_loop();
        }
        if Acquire(table).has_parked_waiter(name) {
            break;
        }
        match Acquire(table).try_lock(name, request, Liveness::Assume) {
            TryOutcome::Busy => {}
            outcome => return outcome,
        }
    }
    TryOutcome::Busy
}

impl Pending<Option<Grant>> for LockWait {
    fn advance(&mut self, wait: Wait<'_>) -> Step<Option<Grant>> {
        let client = Rc::clone(&self.client);
        let client = &mut *client.borrow_mut();
        if let Some(sleeper) = self.sleeper.take() {
            client.sleepers.remove(sleeper);
        }
        let block = if let Wait::Block(time) = wait { time } else { 0 };
        match (self.step(client, block).unwrap_or_else(|error| Step::Done(Err(error))), wait) {
            (Step::Pending(left), Wait::Notify(waker)) => Step::Pending(self.poll_interval(client, waker).min(left)),
            (Step::Pending(left), Wait::Block(_)) => Step::Pending(left),
            (Step::Done(result), _) => {
                self.granted = matches!(result, Ok(Some(_)));
                self.leave_queue(client);
                Step::Done(result)
            }
        }
    }

    fn waiter(&self) -> Option<(Party, Ticket)> {
        let party = Views::<Linux>::party(self.client.borrow().attachment().table.me, self.claim.task);
        Some((party, Ticket(self.waiter.as_ref()?.record.into())))
    }
}

impl Drop for LockWait {
    fn drop(&mut self) {
        if self.granted {
            return;
        }
        let client = Rc::clone(&self.client);
        let client = &mut *client.borrow_mut();
        if let Some(sleeper) = self.sleeper.take() {
            client.sleepers.remove(sleeper);
        }
        self.leave_queue(client);
        client.unpin();
    }
}
