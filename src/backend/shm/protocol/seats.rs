//! Shared holds.
//!
//! Each reader has an entry of its own, a seat, at one of the places that follow from the lock's index. It takes the
//! seat first and then commits by swapping the lock's word. Whoever counts the seats also commits by swapping the word
//! that it read before counting. So a count that missed a new reader is never acted on.

use super::holds::{Hold, Outcome, Step, Taker};
use super::queue::Place;
use super::word::{Kind, LEASED, ORPHANED, WAKE, Word};
use super::{Machine, Probe, Table};
use crate::backend::Mode;
use crate::sys::cell::Cell;
use crate::table::layout::entry;

/// Odd, so that the places run through every entry; large, so that many readers don't fill one name's buckets.
const STRIDE: usize = 40_503;

impl<M: Machine> Table<M> {
    fn place(&self, lock: usize, number: u16) -> usize {
        self.wrap(lock + (usize::from(number) + 1) * STRIDE)
    }

    fn most_places(&self) -> u16 {
        (self.machine.layout().entry_count - 1).try_into().unwrap_or(u16::MAX)
    }

    /// The seats of a lock whose word is `shared`, including any whose reader has yet to commit.
    pub(super) fn seats(&self, lock: usize, shared: Word) -> impl Iterator<Item = (usize, Word)> {
        (0..shared.who().min(self.most_places())).filter_map(move |number| {
            let index = self.place(lock, number);
            let word = self.word(index);
            (word.kind() == Kind::Seat && self.entry(index)[entry::LOCK].get() == lock as u64).then_some((index, word))
        })
    }

    /// Whether at least `count` readers hold the lock. It removes those on the way whose holds are over.
    fn seated(&self, lock: usize, shared: Word, count: usize, probe: Probe) -> bool {
        let standing = self.seats(lock, shared).filter(|&(index, word)| {
            if !self.over(index, word, probe) {
                return true;
            }
            if !self.swap(index, word, word.next(Kind::Empty, 0)) {
                // It may have been detached or adopted meanwhile.
                return self.word(index).kind() == Kind::Seat;
            }
            self.swap(lock, shared, shared.with(ORPHANED));
            false
        });
        standing.take(count).count() == count
    }

    /// Whether a reader may join those who hold the lock.
    pub(super) fn admits(&self, lock: usize, shared: Word, taker: &Taker, place: Option<&Place>, probe: Probe) -> bool {
        let limit = taker.claim.mode.code() as usize;
        let barred = shared.has(WAKE) && self.barred(self.tag(lock).get(), place, probe);
        let crowded = || {
            usize::from(shared.who()) >= limit
                && self.seated(lock, shared, limit, Probe::No)
                && self.seated(lock, shared, limit, probe)
        };
        !barred && !crowded()
    }

    /// Takes a seat, and swaps `word` for one that covers it.
    pub(super) fn sit(&self, lock: usize, word: Word, taker: &Taker, flags: u64) -> Step {
        let take = |number: u16| Some((number, self.start_writing(self.place(lock, number))?));
        let places = || 0..self.most_places();
        let reclaim = |&number: &u16| self.settle(self.place(lock, number), Probe::Yes);
        let Some((number, writing)) = places().find_map(take).or_else(|| places().inspect(reclaim).find_map(take))
        else {
            return Step::Done(Outcome::Full);
        };
        let index = self.place(lock, number);
        let mut seat = writing.next(Kind::Seat, self.me);
        self.tag(index).set(0);
        self.entry(index)[entry::LOCK].set(lock as u64);
        Self::sign(self.entry(index), seat, taker);
        if !taker.claim.renew {
            seat = seat.with(LEASED);
            self.entry(index)[entry::LEASE].set(self.lease_cell(seat, taker.claim.ttl));
        }
        if !self.swap(index, writing, seat) {
            self.give_up(index);
            return Step::Again;
        }
        let span = if word.kind() == Kind::Shared { word.who().max(number + 1) } else { number + 1 };
        if !self.swap(lock, word, word.next(Kind::Shared, span).with(flags | word.0 & WAKE)) {
            self.end(index, seat, 0, Probe::No);
            return Step::Again;
        }
        Step::Done(Outcome::Taken(Hold { index, word: seat.0, recovered: word.has(ORPHANED) }))
    }

    pub(super) fn unseat(&self, index: usize, seat: Word, flags: u64, probe: Probe) -> bool {
        let lock = self.wrap(self.entry(index)[entry::LOCK].get() as usize);
        if !self.swap(index, seat, seat.next(Kind::Empty, 0)) {
            return false;
        }
        // Of two readers who leave together, one sees that both are gone.
        self.machine.fence();
        let word = self.word(lock);
        if word.kind() == Kind::Shared {
            if flags != 0 {
                self.swap(lock, word, word.with(flags));
            }
            self.close_if_deserted(lock, probe);
            if word.has(WAKE) {
                self.wake_next_reader(self.tag(lock).get());
            }
        }
        true
    }

    /// Passes the lock on if no reader is left.
    pub(super) fn close_if_deserted(&self, lock: usize, probe: Probe) {
        let word = self.word(lock);
        if word.kind() == Kind::Shared && !self.seated(lock, word, 1, probe) {
            // If this fails, a new reader came, and will look again when it leaves.
            self.end(lock, word, 0, probe);
        }
    }

    /// Readers at the head of the queue go in one after another, each woken by the one before or by one who left.
    pub(super) fn wake_next_reader(&self, tag: u64) {
        if let Some(next) = self.oldest(tag, Probe::No).filter(|next| next.mode != Mode::Exclusive) {
            self.ring_bell(next.record);
        }
    }
}
