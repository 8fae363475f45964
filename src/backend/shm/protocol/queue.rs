//! Waiters. Each has a record with the name's tag, the time it began, a heartbeat and a futex.
//!
//! Nothing links the records, so there is nothing to mend when a waiter dies or stops: its heartbeat grows old, and
//! the others pass it over. A waiter publishes its record before it reads the lock's word, and a releaser swaps the
//! word before it reads the records, so no wake-up is lost.
//!
//! A holder's death wakes nobody, so waiters check on a timer. In a crowd only the oldest few for each name do, the
//! *watchers*. The others lie dormant until a waiter that leaves promotes them. They also wake at random times, so
//! that somebody looks even if all watchers die or stop together.

use super::heartbeat::{Heartbeat, LONGEST_DORMANCY, TICK};
use super::table::{Liveness, Machine, Table};
use crate::backend::Mode;
use crate::backend::shm::file::layout::{header, waiter};
use crate::backend::traits::Claim;
use crate::sys::cell::Cell;
use crate::sys::clock::{MILLI, Nanos};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How many waiters for a name check on its holder. Tests must reach every state with two or three waiters.
const WATCHERS: usize = if cfg!(test) { 1 } else { 3 };
/// The tick of all watchers but the first.
const SLOW_TICK: Nanos = 25 * MILLI;
/// A watcher counts those ahead of it only this often, because that reads every record of a crowd.
const RECOUNT: Nanos = 250 * MILLI;
/// On average, one of a name's dormant waiters wakes this often.
const DORMANT_TICK: Nanos = 6 * MILLI;
/// Each dead waiter's record costs two system calls, so one `shrink` clears only this many.
const MOST_REAPED: usize = 256;

/// In a waiter's key, the owner replaces these bits of the tag.
const OWNER_MASK: u64 = 0xffff;
/// Set in every `waiter::MODE`. SLock 0.3.0 would never wake a dormant waiter that lacks it to watch the holder.
const COOPERATIVE: u64 = 1 << 32;

pub struct WaitQueue<'a, M>(pub &'a Table<M>);

/// A waiter's own handle on its record.
#[derive(Debug)]
pub struct QueuePlace {
    pub record: u16,
    pub since: Nanos,
    tag: u64,
    /// While it is a watcher: how many were ahead of it, and when it counts again.
    watching: std::cell::Cell<(usize, Nanos)>,
}

/// Someone's record, as read at one time.
#[derive(Clone, Copy)]
pub(super) struct QueuedWaiter {
    pub record: u16,
    pub owner: u16,
    pub since: Nanos,
    heartbeat: Heartbeat,
    mode_cell: u64,
}

impl QueuePlace {
    fn rank(&self) -> (Nanos, u16) {
        (self.since, self.record)
    }
}

impl QueuedWaiter {
    fn rank(&self) -> (Nanos, u16) {
        (self.since, self.record)
    }

    pub fn mode(&self) -> Mode {
        Mode::from_code(self.mode_cell as u32)
    }
}

impl<'a, M: Machine> WaitQueue<'a, M> {
    fn keys(&self) -> &'a [M::Cell] {
        &self.0.machine.cells()[self.0.machine.layout().waiter_keys.clone()]
    }

    /// How many records need looking at.
    pub(super) fn used(&self) -> usize {
        (self.0.header(header::WAITERS_USED).get() as usize).min(self.keys().len())
    }

    pub fn is_crowded(&self) -> bool {
        self.used() > self.0.machine.crowd()
    }

    pub(super) fn record(&self, record: u16) -> &'a [M::Cell; waiter::CELLS] {
        self.0.record(self.0.machine.layout().waiters.start, record.into())
    }

    /// `None` if every record is in use; the waiter must then poll.
    pub fn enqueue(&self, tag: u64, claim: &Claim, since: Nanos) -> Option<QueuePlace> {
        let key = tag & !OWNER_MASK | u64::from(self.0.me);
        let record = self.keys().iter().position(|cell| cell.get() == 0 && cell.cas(0, key))? as u16;
        let cells = self.record(record);
        cells[waiter::SINCE].set(since);
        cells[waiter::MODE].set(u64::from(claim.mode.code()) | COOPERATIVE);
        cells[waiter::TASK].set(claim.task << 1 | u64::from(claim.blocking));
        // Either `shrink` sees the key, or `publish` sees what `shrink` did.
        self.0.machine.barrier();
        Some(QueuePlace { record, since, tag, watching: Default::default() })
    }

    /// Shows the waiter to releasers; call it before each look at the lock. Returns the value to park on.
    pub(super) fn publish(&self, waiter: &QueuePlace) -> u64 {
        let wake_ups = self.wake_ups(waiter.record);
        self.0.header(header::WAITERS_USED).raise(u64::from(waiter.record) + 1);
        self.beat(waiter.record, Heartbeat::running(self.0.machine.now()));
        self.0.machine.barrier();
        wake_ups
    }

    pub fn wake_ups(&self, record: u16) -> u64 {
        self.record(record)[waiter::FUTEX].get()
    }

    /// A store would do, but loom doesn't order one with another thread's compare-and-swap of the same cell.
    fn beat(&self, record: u16, heartbeat: Heartbeat) {
        self.record(record)[waiter::HEARTBEAT].swap(heartbeat.0);
    }

    /// Tells those who look for cycles which entry this waiter waits for.
    pub(super) fn set_entry(&self, waiter: &QueuePlace, index: usize) {
        self.record(waiter.record)[waiter::ENTRY].set(index as u64);
    }

    /// Sleeps until an unpark, a signal, the timeout, or the waiter's next check on the holder.
    pub(super) fn park(&self, waiter: &QueuePlace, wake_ups: u64, timeout: Nanos, last_check: Nanos) {
        let now = self.0.machine.now();
        let ahead = self.recent_watchers_ahead(waiter, now);
        let dormancy = self.try_lie_dormant(waiter, ahead, now, timeout);
        let time = dormancy.unwrap_or_else(|| {
            self.beat(waiter.record, Heartbeat::parked(now));
            (last_check + if ahead == 0 { TICK } else { SLOW_TICK }).saturating_sub(now).min(timeout)
        });
        self.0.machine.futex_wait(&self.record(waiter.record)[waiter::FUTEX], wake_ups, time);
        self.beat(waiter.record, Heartbeat::running(self.0.machine.now()));
    }

    /// An old answer is always below `WATCHERS`, so at worst it keeps a waiter awake that could lie dormant.
    fn recent_watchers_ahead(&self, waiter: &QueuePlace, now: Nanos) -> usize {
        let (ahead, recount_at) = waiter.watching.get();
        if now < recount_at {
            return ahead;
        }
        let ahead = self.watchers_ahead(waiter);
        if ahead < WATCHERS && self.is_crowded() {
            waiter.watching.set((ahead, now + RECOUNT));
        }
        ahead
    }

    /// Returns for how long.
    fn try_lie_dormant(&self, waiter: &QueuePlace, watchers_ahead: usize, now: Nanos, timeout: Nanos) -> Option<Nanos> {
        let used = self.used();
        if watchers_ahead < WATCHERS || used <= self.0.machine.crowd() {
            return None;
        }
        let same_name = self.keys()[..used].iter().filter(|key| is_for(key.get(), waiter.tag)).count().max(1);
        let longest = (2 * DORMANT_TICK * same_name as u64).min(LONGEST_DORMANCY);
        let time = (xxh3_64_with_seed(&now.to_le_bytes(), waiter.record.into()) % longest).min(timeout);
        self.beat(waiter.record, Heartbeat::dormant(now + time));
        // A watcher that leaves meanwhile either sees that we are dormant, or is missing from the second count.
        self.0.machine.barrier();
        (self.watchers_ahead(waiter) == WATCHERS).then_some(time)
    }

    /// How many older waiters check on the holder, up to `WATCHERS`.
    pub fn watchers_ahead(&self, waiter: &QueuePlace) -> usize {
        self.waiters(waiter.tag)
            .filter(|other| other.rank() < waiter.rank() && !other.heartbeat.is_dormant())
            .take(WATCHERS)
            .count()
    }

    /// Wakes a waiter. False if that showed it to be dead or stopped; it is then silent until it runs again.
    pub(super) fn unpark(&self, record: u16, liveness: Liveness) -> bool {
        let cells = self.record(record);
        let heartbeat = Heartbeat(cells[waiter::HEARTBEAT].get());
        cells[waiter::FUTEX].add(1);
        let woken = self.0.machine.futex_wake(&cells[waiter::FUTEX]);
        if heartbeat == Heartbeat::SILENT {
            return true;
        }
        let now = self.0.machine.now();
        if woken {
            // It may wait for a CPU, and a second wake-up must not mistake that for death.
            cells[waiter::HEARTBEAT].cas(heartbeat.0, Heartbeat::running(now).0);
            return true;
        }
        // A watcher may only have been preempted beside its futex call, so a plain release leaves it its turn.
        let missing = heartbeat.is_dormant() || (liveness == Liveness::Check && heartbeat.has_parked(now));
        !(missing && cells[waiter::HEARTBEAT].cas(heartbeat.0, Heartbeat::SILENT.0))
    }

    /// Unparks the oldest waiter that can run, unless `wanted` rejects its mode.
    pub(super) fn unpark_one(&self, tag: u64, liveness: Liveness, wanted: impl Fn(Mode) -> bool) {
        while let Some(oldest) = self.oldest(tag, liveness) {
            if !wanted(oldest.mode()) || self.unpark(oldest.record, liveness) {
                return;
            }
        }
    }

    /// Removes the record, and sees to it that the name still has its watchers.
    pub(super) fn dequeue(&self, waiter: &QueuePlace) {
        self.vacate(waiter.record);
        self.0.machine.barrier();
        while !self.promote_watchers(waiter.tag) {}
        self.shrink();
    }

    /// Wakes those of the oldest waiters that are dormant. False if one of them can't run, so another is needed.
    fn promote_watchers(&self, tag: u64) -> bool {
        let mut oldest: [Option<QueuedWaiter>; WATCHERS] = [None; WATCHERS];
        for next in self.waiters(tag) {
            let precedes = |other: &Option<QueuedWaiter>| other.is_none_or(|other| next.rank() < other.rank());
            if precedes(&oldest[WATCHERS - 1]) {
                let position = oldest.iter().position(precedes).unwrap_or_default();
                oldest[position..].rotate_right(1);
                oldest[position] = Some(next);
            }
        }
        oldest
            .iter()
            .flatten()
            .all(|watcher| !watcher.heartbeat.is_dormant() || self.unpark(watcher.record, Liveness::Assume))
    }

    pub(super) fn vacate(&self, record: u16) {
        self.beat(record, Heartbeat::SILENT);
        self.keys()[usize::from(record)].set(0);
    }

    /// Lowers `WAITERS_USED` past vacant records and those of dead waiters, so that a stampede slows nothing afterwards.
    fn shrink(&self) {
        let (mark, keys) = (self.0.header(header::WAITERS_USED), self.keys());
        let (before, mut reaped) = (mark.get(), 0);
        let used = (before as usize).min(keys.len());
        if used <= self.0.machine.crowd() {
            return;
        }
        let mut stays = |record: usize| {
            keys[record].get() != 0 && {
                reaped += 1;
                reaped > MOST_REAPED || !self.reap(record as u16)
            }
        };
        let lowered = (0..used).rev().find(|&record| stays(record)).map_or(0, |record| record + 1);
        if lowered == used || !mark.cas(before, lowered as u64) {
            return;
        }
        // A waiter that came meanwhile has been hidden from releasers, and may have missed its wake-up.
        self.0.machine.barrier();
        for record in (lowered..used).filter(|&record| keys[record].get() != 0) {
            mark.raise(record as u64 + 1);
            self.unpark(record as u16, Liveness::Assume);
        }
    }

    /// Vacates the record if its waiter is dead. Returns whether it is vacant now.
    fn reap(&self, record: u16) -> bool {
        let cell = &self.keys()[usize::from(record)];
        let key = cell.get();
        if key != 0 && key as u16 != self.0.me && self.read(record, key, self.0.machine.now()).is_none() {
            self.0.machine.while_dead(key as u16, || {
                if cell.get() == key {
                    self.vacate(record);
                }
            });
        }
        cell.get() == 0
    }

    /// Whether this waiter is all that keeps `WAITERS_USED` high, and could move to a much lower record.
    pub(super) fn is_straggler(&self, waiter: &QueuePlace) -> bool {
        let (record, crowd) = (usize::from(waiter.record), self.0.machine.crowd());
        record >= crowd && record + 1 == self.used() && self.keys()[..crowd].iter().any(|key| key.get() == 0)
    }

    #[inline]
    fn read(&self, record: u16, key: u64, now: Nanos) -> Option<QueuedWaiter> {
        let cells = self.record(record);
        let heartbeat = Heartbeat(cells[waiter::HEARTBEAT].get());
        heartbeat.is_fresh(now).then(|| QueuedWaiter {
            record,
            owner: key as u16,
            since: cells[waiter::SINCE].get(),
            heartbeat,
            mode_cell: cells[waiter::MODE].get(),
        })
    }

    /// The waiters for a tag that aren't silent, in no order.
    pub(super) fn waiters(&self, tag: u64) -> impl Iterator<Item = QueuedWaiter> {
        let now = self.0.machine.now();
        self.keys()[..self.used()].iter().enumerate().filter_map(move |(record, key)| {
            let key = key.get();
            if is_for(key, tag) { self.read(record as u16, key, now) } else { None }
        })
    }

    /// An owner's records among the first `count`.
    pub(super) fn records_of(&self, owner: u16, count: usize) -> impl Iterator<Item = u16> {
        let keys = self.keys().iter().take(count).map(Cell::get).enumerate();
        keys.filter(move |&(_, key)| key != 0 && key as u16 == owner).map(|(record, _)| record as u16)
    }

    pub(super) fn is_waiting(&self, record: u16, tag: u64, liveness: Liveness) -> bool {
        let key = self.keys().get(usize::from(record)).map_or(0, Cell::get);
        is_for(key, tag)
            && self.read(record, key, self.0.machine.now()).is_some_and(|found| self.is_alive(&found, liveness))
    }

    /// Silences a dead waiter, so that nobody has to ask the kernel about it again.
    fn is_alive(&self, waiter: &QueuedWaiter, liveness: Liveness) -> bool {
        let dead = self.0.is_dead(waiter.owner, liveness);
        if dead {
            self.record(waiter.record)[waiter::HEARTBEAT].cas(waiter.heartbeat.0, Heartbeat::SILENT.0);
        }
        !dead
    }

    pub(super) fn oldest(&self, tag: u64, liveness: Liveness) -> Option<QueuedWaiter> {
        loop {
            let oldest = self.waiters(tag).min_by_key(QueuedWaiter::rank)?;
            if self.is_alive(&oldest, liveness) {
                return Some(oldest);
            }
        }
    }

    /// Whether a reader must stay behind an earlier waiter.
    pub(super) fn bars_reader(&self, tag: u64, reader: Option<&QueuePlace>, liveness: Liveness) -> bool {
        let ours = reader.map_or((Nanos::MAX, 0), QueuePlace::rank);
        self.waiters(tag)
            .any(|other| other.rank() < ours && other.mode().bars_readers() && self.is_alive(&other, liveness))
    }
}

#[inline]
fn is_for(key: u64, tag: u64) -> bool {
    key != 0 && (key ^ tag) & !OWNER_MASK == 0
}
