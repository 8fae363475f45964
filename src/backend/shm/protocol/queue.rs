//! Waiters. Each has a record with the name's tag, the time it began, a heartbeat and a futex.
//!
//! Nothing links the records, so there is nothing to mend when a waiter dies or stops: its heartbeat grows old, and
//! the others pass it over. A waiter publishes its record before it reads the lock's word, and a releaser swaps the
//! word before it reads the records, so no wake-up is lost.

use super::holds::{Outcome, Taker};
use super::names::tag_of;
use super::{Machine, Probe, Table};
use crate::backend::{Claim, Key, Mode};
use crate::sys::cell::Cell;
use crate::sys::clock::{MILLI, Nanos};
use crate::table::layout::{header, waiter};

/// How often a waiter beats, and probes for a holder's death, which wakes nobody.
pub const TICK: Nanos = 15 * MILLI;
/// A waiter whose last beat is older than this loses its turn, but not its place.
const SILENCE: Nanos = 3 * TICK;

const OWNER_MASK: u64 = 0xffff;

/// A waiter's own handle on its record.
#[derive(Debug)]
pub struct Place {
    pub record: u16,
    pub since: Nanos,
    tag: u64,
}

/// Someone's record, as read at one time.
#[derive(Clone, Copy)]
pub struct Queued {
    pub record: u16,
    pub owner: u16,
    pub since: Nanos,
    pub mode: Mode,
}

impl<M: Machine> Table<M> {
    fn all_wants(&self) -> &[M::Cell] {
        &self.machine.cells()[self.machine.layout().wants.clone()]
    }

    fn used_wants(&self) -> impl Iterator<Item = (u16, u64)> {
        (0..).zip(self.all_wants().iter().take(self.header(header::WAITERS_USED).get() as usize).map(Cell::get))
    }

    pub(super) fn waiter(&self, record: u16) -> &[M::Cell; waiter::CELLS] {
        self.record(self.machine.layout().waiters.start, record.into())
    }

    /// `None` if every record is in use; the waiter must then poll.
    pub fn enqueue(&self, key: &Key, claim: &Claim, blocking: bool, since: Nanos) -> Option<Place> {
        let tag = tag_of(&key.identity);
        let wants = tag & !OWNER_MASK | u64::from(self.me);
        let record = self.all_wants().iter().position(|cell| cell.get() == 0 && cell.cas(0, wants))? as u16;
        self.header(header::WAITERS_USED).raise(u64::from(record) + 1);
        let cells = self.waiter(record);
        cells[waiter::SINCE].set(since);
        cells[waiter::LIMIT].set(claim.mode.code().into());
        cells[waiter::TASK].set(claim.task << 1 | u64::from(blocking));
        Some(Place { record, since, tag })
    }

    /// Tries for the lock, and if it is busy sleeps for at most `timeout`. A grant ends the wait.
    pub fn wait(&self, key: &Key, taker: &Taker, place: &Place, probe: Probe, timeout: Nanos) -> Outcome {
        let cells = self.waiter(place.record);
        let rung = cells[waiter::BELL].get();
        cells[waiter::BEAT].set(self.machine.now());
        self.machine.fence();
        let outcome = self.acquire(key, taker, Some(place), probe);
        match outcome {
            Outcome::Taken(_) => {
                self.vacate(place.record);
                if taker.claim.mode.is_shared() {
                    self.machine.fence();
                    self.wake_next_reader(place.tag);
                }
            }
            Outcome::Busy if timeout > 0 => self.machine.sleep(&cells[waiter::BELL], rung, timeout),
            _ => {}
        }
        outcome
    }

    /// Gives up. An offer or a wake-up that was meant for this waiter goes to the next.
    pub fn leave(&self, key: &Key, place: &Place) {
        self.vacate(place.record);
        self.machine.fence();
        if let Some((index, _)) = self.find(key) {
            self.settle(index, Probe::No);
        }
        self.wake_oldest(place.tag, Probe::No);
    }

    pub(super) fn vacate(&self, record: u16) {
        self.waiter(record)[waiter::BEAT].set(0);
        self.all_wants()[usize::from(record)].set(0);
    }

    /// Tells those who look for cycles which entry this waiter waits for.
    pub(super) fn point_at(&self, place: &Place, index: usize) {
        self.waiter(place.record)[waiter::ENTRY].set(index as u64);
    }

    fn read(&self, record: u16, wants: u64, now: Nanos) -> Option<Queued> {
        let cells = self.waiter(record);
        let beat = cells[waiter::BEAT].get();
        (beat != 0 && now.abs_diff(beat) < SILENCE).then(|| Queued {
            record,
            owner: wants as u16,
            since: cells[waiter::SINCE].get(),
            mode: Mode::from_code(cells[waiter::LIMIT].get() as u32),
        })
    }

    /// The waiters for a tag that still beat.
    pub(super) fn queue(&self, tag: u64) -> impl Iterator<Item = Queued> {
        let now = self.machine.now();
        self.used_wants()
            .filter(move |&(_, wants)| is_for(wants, tag))
            .filter_map(move |(record, wants)| self.read(record, wants, now))
    }

    pub(super) fn records_of(&self, owner: u16) -> impl Iterator<Item = u16> {
        self.used_wants().filter(move |&(_, wants)| wants != 0 && wants as u16 == owner).map(|(record, _)| record)
    }

    pub(super) fn waiting(&self, record: u16, tag: u64, probe: Probe) -> bool {
        let wants = self.all_wants().get(usize::from(record)).map_or(0, Cell::get);
        is_for(wants, tag)
            && self.read(record, wants, self.machine.now()).is_some_and(|found| !self.dead(found.owner, probe))
    }

    pub(super) fn oldest(&self, tag: u64, probe: Probe) -> Option<Queued> {
        let nobody = Queued { record: 0, owner: 0, since: Nanos::MAX, mode: Mode::Exclusive };
        let older = |oldest: Queued, next: Queued| next.since < oldest.since && !self.dead(next.owner, probe);
        let oldest = self.queue(tag).fold(nobody, |oldest, next| if older(oldest, next) { next } else { oldest });
        (oldest.since != nobody.since).then_some(oldest)
    }

    /// The record of the oldest waiter, if it began by `time`.
    #[inline(never)]
    pub(super) fn waiting_since(&self, tag: u64, time: Nanos, probe: Probe) -> Option<u16> {
        self.oldest(tag, probe).filter(|oldest| oldest.since <= time).map(|oldest| oldest.record)
    }

    /// Whether a reader must stay behind an earlier waiter.
    pub(super) fn barred(&self, tag: u64, place: Option<&Place>, probe: Probe) -> bool {
        let ours = place.map_or((Nanos::MAX, 0), |place| (place.since, place.record));
        self.queue(tag).any(|other| {
            (other.since, other.record) < ours && other.mode.bars_readers() && !self.dead(other.owner, probe)
        })
    }

    pub(super) fn wake_oldest(&self, tag: u64, probe: Probe) {
        if let Some(oldest) = self.oldest(tag, probe) {
            self.ring_bell(oldest.record);
        }
    }

    pub(super) fn ring_bell(&self, record: u16) {
        let bell = &self.waiter(record)[waiter::BELL];
        bell.add(1);
        self.machine.wake(bell);
    }
}

fn is_for(wants: u64, tag: u64) -> bool {
    wants != 0 && (wants ^ tag) & !OWNER_MASK == 0
}
