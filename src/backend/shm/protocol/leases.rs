//! Holds that end at a set time.
//!
//! The lease cell has the hold's stamp and its end in milliseconds. Both the holder that extends a lease and the
//! process that revokes it swap that cell, so only one of them succeeds. A holder that was stopped and lost its hold
//! can't overwrite its successor's lease: it reads the cell, checks its word, and only then swaps.

use super::table::{HeldEntry, Liveness, Machine, Table};
use super::word::{LEASED, Word, WordKind};
use crate::backend::shm::file::layout::{NOBODY, entry};
use crate::sys::cell::Cell;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos};

const REVOKED: u64 = 0;

pub struct EntryLeases<'a, M>(pub &'a Table<M>);

impl<M: Machine> EntryLeases<'_, M> {
    /// The lease cell's value for a lease that begins now.
    pub(super) fn encode(&self, word: Word, ttl: Nanos) -> u64 {
        word.stamp() | (self.0.machine.now() + ttl).div_ceil(MILLI)
    }

    fn time_until(&self, end_millis: u64) -> Option<Nanos> {
        (end_millis * MILLI).checked_sub(self.0.machine.now()).filter(|&left| left > 0)
    }

    /// Writes the lease if the hold is valid and `allowed` accepts the end that it has so far.
    fn write(&self, index: usize, word: Word, ttl: Nanos, allowed: impl Fn(Option<u64>) -> bool) -> bool {
        let cell = &self.0.entry(index)[entry::LEASE];
        loop {
            let old = cell.get();
            if !self.0.word(index).is(word) || !allowed(word.unstamp(old)) {
                return false;
            }
            if cell.cas(old, self.encode(word, ttl)) {
                return true;
            }
        }
    }

    /// Writes the first lease of a hold that has just been swapped in. False if the hold is lost already.
    pub(super) fn start(&self, index: usize, word: Word, ttl: Nanos) -> bool {
        self.write(index, word, ttl, |end| end != Some(REVOKED))
    }

    /// Gives a valid hold a lease, and only then flags it as leased, in one swap with `change`.
    pub(super) fn attach(&self, hold: HeldEntry, ttl: Nanos, change: impl Fn(Word) -> Word) -> Option<Word> {
        let HeldEntry { index, word: ours, .. } = hold;
        let written = if ours.has(LEASED) { self.extend(hold, ttl) } else { self.write(index, ours, ttl, |_| true) };
        loop {
            let word = self.0.word(index);
            if !written || !word.is(ours) {
                return None;
            }
            let leased = change(word).with(LEASED);
            if self.0.cas(index, word, leased) {
                return Some(leased);
            }
        }
    }

    /// Makes a lease final if it has run out. A liveness check also revokes one that its holder has yet to write, since
    /// that holder may be stopped; it finds out, and starts again.
    fn revoke(&self, index: usize, word: Word, liveness: Liveness) -> bool {
        let cell = &self.0.entry(index)[entry::LEASE];
        let old = cell.get();
        let due = word.unstamp(old).map_or(liveness == Liveness::Check, |end| self.time_until(end).is_none());
        due && self.0.word(index).is(word) && cell.cas(old, word.stamp() | REVOKED)
    }

    /// Whether an entry may be taken from its owner, because its lease is over or the owner is dead.
    pub(super) fn is_forfeit(&self, index: usize, word: Word, liveness: Liveness) -> bool {
        let leased = matches!(word.kind(), WordKind::Held | WordKind::Reader) && word.has(LEASED);
        let detached = leased && word.who() == NOBODY;
        (leased && self.revoke(index, word, liveness)) || (!detached && self.0.is_dead(word.who(), liveness))
    }

    pub(super) fn time_left(&self, index: usize, word: Word) -> Option<Nanos> {
        if !word.has(LEASED) {
            return Some(FOR_EVER);
        }
        let left = self.time_until(word.unstamp(self.0.entry(index)[entry::LEASE].get())?)?;
        // The end was rounded up, and nobody should be promised more than they asked for.
        Some(left.saturating_sub(MILLI).max(1))
    }

    /// `None` if the hold is lost.
    pub fn remaining(&self, hold: HeldEntry) -> Option<Nanos> {
        self.time_left(hold.index, hold.word).filter(|_| self.0.word(hold.index).is(hold.word))
    }

    /// False if the hold is lost.
    pub fn extend(&self, hold: HeldEntry, ttl: Nanos) -> bool {
        if hold.word.has(LEASED) {
            self.write(hold.index, hold.word, ttl, |end| end.and_then(|end| self.time_until(end)).is_some())
        } else {
            self.remaining(hold).is_some()
        }
    }
}
