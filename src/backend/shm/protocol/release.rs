//! Ending holds, also for owners who can't.

use super::leases::EntryLeases;
use super::queue::WaitQueue;
use super::readers::Readers;
use super::table::{HeldEntry, Liveness, Machine, Table};
use super::word::{LEASED, ORPHANED, PARKED, Word, WordKind};
use crate::backend::Mode;
use crate::backend::shm::file::layout::entry;
use crate::sys::cell::Cell;
use crate::sys::clock::{MICRO, Nanos};

/// A waiter that has waited this long is handed the lock. Then running processes may barge for as long again, which
/// spares the lock a context switch for each hold.
pub const TURN: Nanos = 500 * MICRO;

pub struct Release<'a, M>(pub &'a Table<M>);

enum Unlock {
    Done,
    /// The word had changed.
    Raced,
    /// The lock was handed to a waiter that can't take it, and has this word now.
    Declined(Word),
}

impl<M: Machine> Release<'_, M> {
    /// The usual case of `release`: an exclusive hold with no lease and no waiter. False says nothing about the hold.
    #[inline]
    pub fn try_release_fast(&self, HeldEntry { index, word, .. }: HeldEntry) -> bool {
        word.kind() == WordKind::Held
            && !word.has(PARKED | LEASED)
            && self.0.cas(index, word, word.next(WordKind::Free, 0))
    }

    /// False if the hold had been lost.
    pub fn release(&self, HeldEntry { index, word, .. }: HeldEntry) -> bool {
        let in_time = EntryLeases(self.0).time_left(index, word).is_some();
        self.end(index, word, 0, Liveness::Assume) && in_time
    }

    /// Ends an entry's `state`, whose flags may change meanwhile, and adds `flags` to the next. False if someone else
    /// ended it.
    pub(super) fn end(&self, index: usize, mut state: Word, flags: u64, liveness: Liveness) -> bool {
        let mut ended = false;
        loop {
            let word = self.0.word(index);
            if !word.is(state) {
                return ended;
            }
            let done = match word.kind() {
                WordKind::Reader => self.unlock_shared(index, word, flags, liveness),
                WordKind::Writing | WordKind::Cancelled => self.0.cas(index, word, word.next(WordKind::Empty, 0)),
                _ => match self.unlock_fair(index, word, flags, liveness) {
                    Unlock::Done => true,
                    Unlock::Raced => false,
                    Unlock::Declined(handed_off) => {
                        (state, ended) = (handed_off, true);
                        false
                    }
                },
            };
            if done {
                return true;
            }
        }
    }

    /// Hands the lock to the oldest waiter if its turn has come. Otherwise it frees the lock, and unparks that waiter.
    fn unlock_fair(&self, index: usize, word: Word, flags: u64, liveness: Liveness) -> Unlock {
        let (table, queue, flags) = (self.0, WaitQueue(self.0), flags | word.0 & ORPHANED);
        let free = word.next(WordKind::Free, 0).with(flags);
        if !word.has(PARKED) {
            return if table.cas(index, word, free) { Unlock::Done } else { Unlock::Raced };
        }
        let tag = table.tag(index).get();
        let successor = self.successor(index, tag, liveness);
        let next = successor.map_or(free, |record| word.next(WordKind::HandedOff, record).with(flags | PARKED));
        if !table.cas(index, word, next) {
            return Unlock::Raced;
        }
        // Read the queue again: a waiter that came or went meanwhile either shows in it, or sees the new word.
        table.machine.barrier();
        match successor {
            Some(record) if queue.is_waiting(record, tag, Liveness::Assume) && queue.unpark(record, liveness) => {}
            Some(_) => return Unlock::Declined(next),
            None => queue.unpark_one(tag, liveness, |_| true),
        }
        Unlock::Done
    }

    /// The record of the waiter whose turn has come.
    // Inlined, the `Option`'s unset half makes Valgrind report a jump on an undefined value.
    #[inline(never)]
    fn successor(&self, index: usize, tag: u64, liveness: Liveness) -> Option<u16> {
        let now = self.0.machine.now();
        if (now + 1..=now + TURN).contains(&self.0.entry(index)[entry::BARGING_UNTIL].get()) {
            return None;
        }
        let oldest = WaitQueue(self.0).oldest(tag, liveness)?;
        (oldest.since <= now.saturating_sub(TURN)).then_some(oldest.record)
    }

    fn unlock_shared(&self, index: usize, reader: Word, flags: u64, liveness: Liveness) -> bool {
        let table = self.0;
        let lock = table.wrap(table.entry(index)[entry::LOCK].get() as usize);
        if !table.cas(index, reader, reader.next(WordKind::Empty, 0)) {
            return false;
        }
        // Of two readers that leave together, one sees that both are gone.
        table.machine.barrier();
        let word = table.word(lock);
        if word.kind() == WordKind::Shared {
            if flags != 0 {
                table.cas(lock, word, word.with(flags));
            }
            self.unlock_if_no_readers(lock, liveness);
            if word.has(PARKED) {
                WaitQueue(table).unpark_one(table.tag(lock).get(), Liveness::Assume, Mode::is_shared);
            }
        }
        true
    }

    fn unlock_if_no_readers(&self, lock: usize, liveness: Liveness) {
        let word = self.0.word(lock);
        if word.kind() == WordKind::Shared && !Readers(self.0).at_least(1, lock, word, liveness) {
            // If this fails, a new reader came, and will look again when it leaves.
            self.end(lock, word, 0, liveness);
        }
    }

    /// Ends the entry's state if nobody is left to end it.
    pub(super) fn recover(&self, index: usize, liveness: Liveness) {
        let (word, queue) = (self.0.word(index), WaitQueue(self.0));
        match word.kind() {
            WordKind::Empty | WordKind::Free => {}
            WordKind::Shared => self.unlock_if_no_readers(index, liveness),
            WordKind::HandedOff => {
                // A second wake-up shows whether the waiter was stopped just as it parked.
                let will_take = queue.is_waiting(word.who(), self.0.tag(index).get(), liveness)
                    && (liveness == Liveness::Assume || queue.unpark(word.who(), liveness));
                if !will_take {
                    self.end(index, word, 0, liveness);
                }
            }
            WordKind::Held | WordKind::Reader | WordKind::Writing | WordKind::Cancelled => {
                if EntryLeases(self.0).is_forfeit(index, word, liveness) {
                    self.end(index, word, ORPHANED, liveness);
                }
            }
        }
    }
}
