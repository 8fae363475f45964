//! Holds that end at a set time, detached holds, and fences.
//!
//! The lease cell has the hold's stamp and its end in milliseconds. Both the holder that extends a lease and the
//! process that revokes it swap that cell, so only one of them succeeds. A holder that was stopped and lost its hold
//! can't overwrite its successor's lease: it reads the cell, checks its word, and only then swaps.

use super::holds::{Hold, Taker};
use super::word::{Kind, LEASED, WAKE, Word};
use super::{Machine, Probe, Table};
use crate::backend::Key;
use crate::sys::cell::Cell;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos};
use crate::table::layout::{NOBODY, entry, header};

const REVOKED: u64 = 0;

impl<M: Machine> Table<M> {
    pub(super) fn lease_cell(&self, word: Word, ttl: Nanos) -> u64 {
        word.stamp() | (self.machine.now() + ttl).div_ceil(MILLI)
    }

    /// The time left at an end that was read from a lease cell.
    fn left(&self, end: u64) -> Option<Nanos> {
        (end * MILLI).checked_sub(self.machine.now()).filter(|&left| left > 0)
    }

    /// Writes the lease if the hold stands and `allowed` likes the end that it has so far.
    fn write_lease(&self, index: usize, word: Word, ttl: Nanos, allowed: impl Fn(Option<u64>) -> bool) -> bool {
        let cell = &self.entry(index)[entry::LEASE];
        loop {
            let old = cell.get();
            if !self.word(index).is(word) || !allowed(word.unstamp(old)) {
                return false;
            }
            if cell.cas(old, self.lease_cell(word, ttl)) {
                return true;
            }
        }
    }

    /// Completes a hold whose word has just been swapped in. If that fails, the hold is gone.
    pub(super) fn start_lease(&self, index: usize, word: Word, ttl: Nanos) -> bool {
        let started = self.write_lease(index, word, ttl, |end| end != Some(REVOKED));
        if !started {
            self.end(index, word, 0, Probe::No);
        }
        started
    }

    /// Makes a lease final if it has run out. A probe also revokes one that its holder has yet to write, since that
    /// holder may be stopped; it finds out, and starts again.
    pub(super) fn revoke_lease(&self, index: usize, word: Word, probe: Probe) -> bool {
        let cell = &self.entry(index)[entry::LEASE];
        let old = cell.get();
        let due = word.unstamp(old).map_or(probe == Probe::Yes, |end| self.left(end).is_none());
        due && self.word(index).is(word) && cell.cas(old, word.stamp() | REVOKED)
    }

    pub(super) fn lease_left(&self, index: usize, word: Word) -> Option<Nanos> {
        if !word.has(LEASED) {
            return Some(FOR_EVER);
        }
        // The end was rounded up, and nobody should be promised more than they asked for.
        self.left(word.unstamp(self.entry(index)[entry::LEASE].get())?).map(|left| left.saturating_sub(MILLI).max(1))
    }

    /// `None` if the hold is lost.
    pub fn remaining(&self, hold: Hold) -> Option<Nanos> {
        self.lease_left(hold.index, Word(hold.word)).filter(|_| self.word(hold.index).is(Word(hold.word)))
    }

    pub fn extend(&self, hold: Hold, ttl: Nanos) -> bool {
        let word = Word(hold.word);
        if word.has(LEASED) {
            self.write_lease(hold.index, word, ttl, |end| end.and_then(|end| self.left(end)).is_some())
        } else {
            self.remaining(hold).is_some()
        }
    }

    /// The number is drawn before the hold is checked, so a later holder draws a larger one.
    pub fn fence(&self, hold: Hold, clock: u64) -> Option<u64> {
        let last = self.header(header::FENCE);
        last.raise(clock.saturating_sub(1));
        let fence = last.add(1).wrapping_add(1);
        self.remaining(hold).map(|_| fence)
    }

    /// Gives a standing hold a lease, and only then flags it as leased, together with `change`.
    fn lease_out(&self, hold: Hold, ttl: Nanos, change: impl Fn(Word) -> Word) -> Option<Word> {
        let Hold { index, word, .. } = hold;
        let ours = Word(word);
        let written =
            if ours.has(LEASED) { self.extend(hold, ttl) } else { self.write_lease(index, ours, ttl, |_| true) };
        loop {
            let word = self.word(index);
            if !written || !word.is(ours) {
                return None;
            }
            if self.swap(index, word, change(word).with(LEASED)) {
                return Some(change(word).with(LEASED));
            }
        }
    }

    /// Gives the hold a lease and no owner. It keeps its version, and so its stamp.
    pub fn detach(&self, hold: Hold, ttl: Nanos) -> Option<u128> {
        self.header(header::DETACHED_UNTIL).raise(self.machine.now() + ttl + MILLI);
        self.lease_out(hold, ttl, Word::disowned).map(|word| self.secret(hold.index, word))
    }

    /// Adoption raises the version, so a secret works once.
    fn secret(&self, index: usize, word: Word) -> u128 {
        let parts = [self.machine.id(), index as u64, word.version()].map(u64::to_le_bytes);
        let digest = blake3::hash(parts.as_flattened());
        u128::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest has 32 bytes"))
    }

    /// Returns the hold, and whether it is shared.
    pub fn adopt(&self, key: &Key, secret: u128, taker: &Taker) -> Option<(Hold, bool)> {
        loop {
            let (lock, word) = self.find(key)?;
            let fits = |&(index, word): &(usize, Word)| word.who() == NOBODY && self.secret(index, word) == secret;
            let (index, word) = self.holds_on(lock, word).into_iter().find(fits)?;
            self.lease_left(index, word)?;
            let ours = word.next(word.kind(), self.me).with(word.0 & WAKE);
            if self.swap(index, word, ours) {
                Self::sign(self.entry(index), ours, taker);
                // Not `start_lease`: a probe may revoke that, and an adopter can't start again.
                let hold = Hold { index, word: ours.0, recovered: false };
                let ours = if taker.claim.renew { ours } else { self.lease_out(hold, taker.claim.ttl, |word| word)? };
                return Some((Hold { word: ours.0, ..hold }, word.kind() == Kind::Seat));
            }
        }
    }
}
