//! The slots of shared holds.
//!
//! Each reader has an entry of its own, its slot, at one of the indexes that follow from the lock's. It fills the slot
//! first, and then commits by swapping the lock's word. Whoever counts the readers also commits by swapping the word
//! that it read before counting. So a count that missed a new reader is never acted on.

use super::leases::EntryLeases;
use super::table::{Liveness, Machine, Table, TracedClaim};
use super::word::{LEASED, ORPHANED, Word, WordKind};
use crate::backend::shm::file::layout::entry;
use crate::sys::cell::Cell;

/// Odd, so that a lock's slots run through every entry; large, so that many readers don't fill one name's buckets.
const STRIDE: usize = 40_503;

pub struct Readers<'a, M>(pub &'a Table<M>);

impl<M: Machine> Readers<'_, M> {
    /// The index of a lock's slot with that number.
    pub fn slot(&self, lock: usize, number: u16) -> usize {
        self.0.wrap(lock + (usize::from(number) + 1) * STRIDE)
    }

    pub fn most_slots(&self) -> u16 {
        (self.0.machine.layout().entry_count - 1).try_into().unwrap_or(u16::MAX)
    }

    /// The readers of a lock whose word is `shared`, including any that has yet to commit.
    fn of(&self, lock: usize, shared: Word) -> impl Iterator<Item = (usize, Word)> {
        (0..shared.who().min(self.most_slots())).filter_map(move |number| {
            let index = self.slot(lock, number);
            let word = self.0.word(index);
            let ours = word.kind() == WordKind::Reader && self.0.entry(index)[entry::LOCK].get() == lock as u64;
            ours.then_some((index, word))
        })
    }

    /// The entries and words of all who hold a lock whose word is `word`, in either mode.
    pub fn holds_on(&self, lock: usize, word: Word) -> Vec<(usize, Word)> {
        match word.kind() {
            WordKind::Held => vec![(lock, word)],
            WordKind::Shared => self.of(lock, word).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether at least `count` readers hold the lock. On the way, it removes those whose holds are forfeit.
    pub fn at_least(&self, count: usize, lock: usize, shared: Word, liveness: Liveness) -> bool {
        let valid = self.of(lock, shared).filter(|&(index, word)| {
            if !EntryLeases(self.0).is_forfeit(index, word, liveness) {
                return true;
            }
            if !self.0.cas(index, word, word.next(WordKind::Empty, 0)) {
                // It may have been detached or adopted meanwhile.
                return self.0.word(index).kind() == WordKind::Reader;
            }
            self.0.cas(lock, shared, shared.with(ORPHANED));
            false
        });
        valid.take(count).count() == count
    }

    /// Turns an entry from `start_writing` into a slot of the lock. `None` if a rival cancelled it.
    pub fn fill(&self, index: usize, writing: Word, lock: usize, request: TracedClaim) -> Option<Word> {
        let mut reader = writing.next(WordKind::Reader, self.0.me);
        self.0.tag(index).set(0);
        self.0.entry(index)[entry::LOCK].set(lock as u64);
        Table::<M>::describe_hold(self.0.entry(index), reader, request);
        if let Some(lease) = request.claim.lease_without_renewal() {
            reader = reader.with(LEASED);
            self.0.entry(index)[entry::LEASE].set(EntryLeases(self.0).encode(reader, lease));
        }
        if !self.0.cas(index, writing, reader) {
            self.0.abort_writing(index);
            return None;
        }
        Some(reader)
    }
}
