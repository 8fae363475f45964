//! Takes several locks, all or none.
//!
//! Two such calls can't deadlock: each waits for a name only while it holds none that sorts after that name.

use super::attempt::LockAttempt;
use super::contention::RETRY;
use super::local_holds::LocalHolds;
use super::one::Acquirer;
use crate::backend::traits::BATCH;
use crate::backend::{Feature, Mode};
use crate::error::{Error, Result};
use crate::locker::ending::release::Releaser;
use crate::locker::ending::verify::Verifier;
use crate::locker::host::Host;
use crate::locker::object::Locker;
use crate::locker::thread::registry::{HoldId, HoldIds, check_name};
use crate::locker::wait::{Awaiter, Deadline};
use crate::sys::clock::{self, MILLI, Nanos};
use crate::text::quoted;

pub const MOST_NAMES: usize = 100_000;
/// Of all names together, each with its prefix. They are copied a few times, outside PHP's `memory_limit`.
pub const MOST_NAME_BYTES: usize = 16 << 20;
/// Free names are still taken this long after the deadline, so that a short timeout isn't spent on round trips alone.
const OVERTIME: Nanos = 100 * MILLI;
/// After a busy name, the next batch has this many. Batches double from there.
const SMALL_BATCH: usize = 8;

/// A few names need no allocation.
pub type NameList<'a> = smallvec::SmallVec<[&'a [u8]; 8]>;

pub struct MultiAcquirer<'a, H> {
    locker: &'a Locker,
    host: &'a H,
    acquirer: Acquirer<'a, H>,
    timeout: Nanos,
    began: Nanos,
    deadline: Deadline,
    /// One for each of the first names.
    taken: HoldIds,
    /// It waited for a name while some of `taken` were held.
    has_waited: bool,
}

impl<'a, H: Host> MultiAcquirer<'a, H> {
    pub fn new(locker: &'a Locker, host: &'a H, timeout: Option<Nanos>) -> Self {
        let timeout = timeout.unwrap_or(locker.timeout);
        Self {
            locker,
            host,
            acquirer: Acquirer::new(locker, host),
            timeout,
            began: clock::now(),
            deadline: Deadline::after(timeout),
            taken: HoldIds::new(),
            has_waited: false,
        }
    }

    /// Leaves each name in `names` once.
    pub fn lock_all(mut self, names: &mut NameList) -> Result<()> {
        self.acquire_or_roll_back(names)?;
        self.taken.iter().for_each(|&id| self.acquirer.watch(id));
        Ok(())
    }

    /// `lock_all`, without `Acquirer::watch`.
    pub fn lock_all_unwatched(mut self, names: &mut NameList) -> Result<HoldIds> {
        self.acquire_or_roll_back(names).map(|()| self.taken)
    }

    fn acquire_or_roll_back(&mut self, names: &mut NameList) -> Result<()> {
        self.acquire(names).or_else(|error| self.roll_back().and(Err(error)))
    }

    fn acquire(&mut self, names: &mut NameList) -> Result<()> {
        // Tries can't deadlock, so a few names that are all free and distinct need no sorting.
        if !self.locker.kind().is_remote() && names.len() <= BATCH {
            for name in names.iter() {
                let Some(id) = self.acquirer.lock_if_free(name)? else { break };
                self.taken.push(id);
            }
            if self.taken.len() == names.len() && self.find_ended(self.began)?.is_none() {
                return Ok(());
            }
            self.roll_back()?;
        }
        for name in names.iter() {
            check_name(&self.locker.namespace, name)?;
        }
        names.sort_unstable();
        names.dedup();
        loop {
            let round_began = clock::now();
            self.has_waited = false;
            self.take_in_order(names)?;
            let ended = match self.find_ended(round_began) {
                Ok(None) => return Ok(()),
                Ok(Some(index)) => index,
                Err(error) if matches!(*error, Error::Down(_)) && self.deadline.left() > RETRY => {
                    self.roll_back()?;
                    continue;
                }
                Err(error) => return Err(error),
            };
            // Another round would take as long, unless a wait took the time or PHP code took the hold.
            if !self.has_waited && self.locker.thread.registry.borrow().get(self.taken[ended]).is_some() {
                return Err(outlasted_lease(names[ended], names.len()));
            }
            if self.deadline.has_passed() {
                return Err(self.timed_out(names[ended]));
            }
            self.roll_back()?;
        }
    }

    fn take_in_order(&mut self, names: &[&[u8]]) -> Result<()> {
        let is_batched = self.locker.handle().backend().batches().is_some();
        let is_remote = self.locker.kind().is_remote();
        let mut awaiter = Awaiter::new(self.locker.thread, self.host);
        let mut batch_size = BATCH;
        while let rest @ [next, ..] = &names[self.taken.len()..] {
            if !self.taken.is_empty() && (is_remote || self.taken.len().is_multiple_of(BATCH)) {
                awaiter.interrupt()?;
                if self.timeout > 0 && self.deadline.extended(OVERTIME).has_passed() {
                    return Err(self.timed_out(next));
                }
            }
            if is_batched && rest.len() > 1 {
                let (batch, before) = (&rest[..batch_size.min(rest.len())], self.taken.len());
                if self.take_batch(&mut awaiter, batch)? {
                    batch_size = (2 * batch_size).min(BATCH);
                    continue;
                }
                batch_size = SMALL_BATCH.max(self.taken.len() - before);
            } else if !is_remote && let Some(id) = self.acquirer.lock_if_free(next)? {
                self.taken.push(id);
                continue;
            }
            self.take_one(names[self.taken.len()])?;
        }
        Ok(())
    }

    fn take_one(&mut self, name: &[u8]) -> Result<()> {
        let (id, has_waited) = self.acquirer.lock_exclusive(name, self.time_left())?;
        self.has_waited |= has_waited && !self.taken.is_empty();
        self.taken.push(id);
        Ok(())
    }

    /// Takes names up to the first that needs more than a try. True if there was no such name.
    fn take_batch(&mut self, awaiter: &mut Awaiter<H>, names: &[&[u8]]) -> Result<bool> {
        let (handle, timeout) = (self.locker.handle(), self.time_left());
        let mut attempts = Vec::with_capacity(names.len());
        for name in names {
            let attempt = self.acquirer.attempt(name, Mode::Exclusive, timeout)?;
            if LocalHolds::new(self.locker, self.host).is_held_here(&attempt) {
                break;
            }
            attempts.push(attempt);
        }
        let Some(first) = attempts.first() else { return Ok(false) };
        let mut claim = first.claim;
        claim.blocking = awaiter.waker().is_none();
        let keys: Vec<_> = attempts.iter().map(LockAttempt::key).collect();
        let operation = handle.backend().batches().expect("the back end has batches").try_acquire_all(&keys, &claim);
        let grants = match awaiter.finish(operation).inspect_err(|error| awaiter.report((handle.kind, names[0]), error))
        {
            // The next name's own wait tries again.
            Err(error) if matches!(*error, Error::Down(_)) && !self.deadline.has_passed() => return Ok(false),
            grants => grants?,
        };
        let in_order = grants.iter().take_while(|grant| grant.is_some()).count();
        let out_of_order: Vec<_> =
            keys.iter().zip(&grants).skip(in_order).filter_map(|(&key, &grant)| Some((key, grant?))).collect();
        Releaser::new(self.locker.thread, self.host).decline(handle, &out_of_order);
        for (attempt, grant) in attempts.iter().zip(grants.into_iter().map_while(|grant| grant)) {
            self.taken.push(self.acquirer.record(attempt, grant, None));
        }
        self.locker.thread.monitor.drain_notices(self.host, handle);
        Ok(in_order == names.len())
    }

    /// Zero would mean a try that may take as long as the back end allows.
    fn time_left(&self) -> Nanos {
        self.deadline.left().max(self.timeout.min(1))
    }

    /// While later names were taken, earlier ones may have expired, been forced, or stayed with a parent that forked.
    fn find_ended(&self, round_began: Nanos) -> Result<Option<usize>> {
        let may_expire = self.locker.kind().can(Feature::Leases) && clock::now() - round_began > self.locker.ttl / 2;
        if self.has_waited || may_expire {
            return Verifier::new(self.locker.thread, self.host).find_ended(&self.taken);
        }
        let registry = self.locker.thread.registry.borrow();
        Ok(self.taken.iter().position(|&id: &HoldId| registry.get(id).is_none()))
    }

    fn timed_out(&self, name: &[u8]) -> Box<Error> {
        self.acquirer.timed_out(name, clock::now() - self.began)
    }

    fn roll_back(&mut self) -> Result<()> {
        Releaser::new(self.locker.thread, self.host).roll_back(&std::mem::take(&mut self.taken))
    }
}

fn outlasted_lease(name: &[u8], count: usize) -> Box<Error> {
    let message = format!(
        "The lock {} ended before lockAll() had taken all {count} names, so it took none. Raise the ttl, or lock fewer \
         names at once.",
        quoted(name)
    );
    Box::new(Error::Lost { name: name.to_vec(), message })
}
