//! Taking a lock, ending a hold, and clearing up after holders who can't.

use super::queue::Place;
use super::word::{Kind, LEASED, ORPHANED, WAKE, Word};
use super::{Entry, Machine, Probe, Table};
use crate::backend::{Claim, Key, Mode};
use crate::sys::cell::{Cell, write_bytes};
use crate::sys::clock::{MICRO, Nanos};
use crate::table::layout::{NOBODY, entry};

/// A waiter who has waited this long is handed the lock, and then has it to compete for as long again. In between,
/// running processes may barge, which spares the lock a context switch per hold.
const TURN: Nanos = 500 * MICRO;

pub const TASK_BITS: u32 = 33;

/// An entry, and the word that makes it ours.
#[derive(Clone, Copy, Debug)]
pub struct Hold {
    pub index: usize,
    pub word: u64,
    pub recovered: bool,
}

/// Someone who wants a lock.
pub struct Taker<'a> {
    pub claim: &'a Claim,
    pub trace: &'a [u8],
}

#[derive(Debug)]
pub enum Outcome {
    Taken(Hold),
    Busy,
    Full,
}

/// What one look at an entry came to.
pub(super) enum Step {
    Done(Outcome),
    /// The entry changed meanwhile.
    Again,
}

impl<M: Machine> Table<M> {
    /// The usual case of `acquire`: an exclusive hold without a lease, on a name that this key has found before.
    #[inline(always)]
    pub fn acquire_known(&self, key: &Key, taker: &Taker) -> Option<Hold> {
        let (index, entry, word) = self.recall_entry(key)?;
        let usual = word.kind() == Kind::Free && taker.claim.mode == Mode::Exclusive && taker.claim.renew;
        if usual { self.take(index, entry, word, taker, 0) } else { None }
    }

    /// Takes the lock unless it is busy. If it is, a waiter may sleep: its bell rings when that may have changed.
    pub fn acquire(&self, key: &Key, taker: &Taker, place: Option<&Place>, probe: Probe) -> Outcome {
        loop {
            let Some((index, word)) = self.find_or_bind(key) else { return Outcome::Full };
            let offered = word.kind() == Kind::Offered && place.is_some_and(|place| place.record == word.who());
            let open = offered || word.kind() == Kind::Free;
            // A waiter may have been woken in place of others, so it answers for waking them.
            let flags = if place.is_some() { WAKE } else { 0 };
            let step = match taker.claim.mode {
                Mode::Exclusive if open => self
                    .take(index, self.entry(index), word, taker, flags)
                    .map_or(Step::Again, |hold| Step::Done(Outcome::Taken(hold))),
                Mode::Shared(_)
                    if open || (word.kind() == Kind::Shared && self.admits(index, word, taker, place, probe)) =>
                {
                    self.sit(index, word, taker, flags)
                }
                _ => self.stand_by(index, word, place, probe),
            };
            if let Step::Done(outcome) = step {
                if offered {
                    self.entry(index)[entry::TURN_END].set(self.machine.now() + TURN);
                }
                return outcome;
            }
        }
    }

    /// Swaps `word` for an exclusive hold.
    #[inline(always)]
    fn take(&self, index: usize, entry: &Entry<M>, word: Word, taker: &Taker, flags: u64) -> Option<Hold> {
        let Claim { renew, ttl, .. } = *taker.claim;
        let ours = word.next(Kind::Held, self.me).with(if renew { flags } else { flags | LEASED });
        if !entry[entry::WORD].cas(word.0, ours.0) {
            return None;
        }
        Self::sign(entry, ours, taker);
        (renew || self.start_lease(index, ours, ttl)).then_some(Hold {
            index,
            word: ours.0,
            recovered: word.has(ORPHANED),
        })
    }

    /// Notes who holds since when. Exclusion never depends on these cells.
    #[inline(always)]
    pub(super) fn sign(entry: &Entry<M>, ours: Word, taker: &Taker) {
        let trace_len = if taker.trace.is_empty() { 0 } else { write_bytes(&entry[entry::TRACE], taker.trace) as u64 };
        entry[entry::SINCE].set(taker.claim.at);
        entry[entry::TASK].set(ours.stamp() | trace_len << TASK_BITS | (taker.claim.task % (1 << TASK_BITS)));
    }

    /// The lock looks busy: makes sure of that, and has a waiter woken when it changes.
    fn stand_by(&self, index: usize, word: Word, place: Option<&Place>, probe: Probe) -> Step {
        self.settle(index, probe);
        if let Some(place) = place {
            self.point_at(place, index);
            if !word.has(WAKE) {
                self.swap(index, word, word.with(WAKE));
                // A reader who leaves meanwhile either sees the flag, or is not counted on the next look.
                self.machine.fence();
                return Step::Again;
            }
        }
        // Readers come and go without the lock ever being free, and must not keep a writer here for ever.
        let now = self.word(index);
        let same = now.is(word)
            || (now.kind() == word.kind() && now.kind() != Kind::Offered && now.has(WAKE) == word.has(WAKE));
        if same { Step::Done(Outcome::Busy) } else { Step::Again }
    }

    /// Whether waiting a moment, without a place in the queue, is still worth it and fair.
    pub fn worth_spinning(&self, key: &Key) -> bool {
        self.recall(key).is_none_or(|(_, word)| !word.has(WAKE))
    }

    /// False if the hold had been lost.
    #[inline(always)]
    pub fn release(&self, hold: Hold) -> bool {
        let ours = Word(hold.word);
        let usual = ours.kind() == Kind::Held && !ours.has(WAKE | LEASED);
        (usual && self.swap(hold.index, ours, ours.next(Kind::Free, 0))) || self.release_slowly(hold)
    }

    #[inline(never)]
    fn release_slowly(&self, hold: Hold) -> bool {
        let in_time = self.remaining(hold).is_some();
        self.end(hold.index, Word(hold.word), 0, Probe::No) && in_time
    }

    /// Ends the state `of`, whose flags may change meanwhile. False if someone else did.
    pub(super) fn end(&self, index: usize, of: Word, flags: u64, probe: Probe) -> bool {
        loop {
            let word = self.word(index);
            if !word.is(of) {
                return false;
            }
            let ended = match word.kind() {
                Kind::Seat => self.unseat(index, word, flags, probe),
                Kind::Writing | Kind::Cancelled => self.swap(index, word, word.next(Kind::Empty, 0)),
                _ => self.pass_on(index, word, flags, probe),
            };
            if ended {
                return true;
            }
        }
    }

    /// Offers the lock to the oldest waiter if its turn has come; else frees the lock and wakes that waiter.
    fn pass_on(&self, index: usize, word: Word, flags: u64, probe: Probe) -> bool {
        let flags = flags | word.0 & ORPHANED;
        let free = word.next(Kind::Free, 0).with(flags);
        if !word.has(WAKE) {
            return self.swap(index, word, free);
        }
        let (tag, now) = (self.tag(index).get(), self.machine.now());
        let turn_over = !(now + 1..=now + TURN).contains(&self.entry(index)[entry::TURN_END].get());
        let heir = if turn_over { self.waiting_since(tag, now.saturating_sub(TURN), probe) } else { None };
        let next = heir.map_or(free, |heir| word.next(Kind::Offered, heir).with(flags | WAKE));
        if !self.swap(index, word, next) {
            return false;
        }
        // Read the queue only now: a waiter that came or went meanwhile either shows in it or sees the new word.
        self.machine.fence();
        match heir {
            Some(heir) if self.waiting(heir, tag, Probe::No) => self.ring_bell(heir),
            Some(_) => _ = self.end(index, next, 0, probe),
            None => self.wake_oldest(tag, probe),
        }
        true
    }

    /// Ends whatever state of the entry nobody is left to end.
    pub(super) fn settle(&self, index: usize, probe: Probe) {
        let word = self.word(index);
        match word.kind() {
            Kind::Empty | Kind::Free => {}
            Kind::Shared => self.close_if_deserted(index, probe),
            Kind::Offered if self.waiting(word.who(), self.tag(index).get(), probe) => {}
            Kind::Offered => _ = self.end(index, word, 0, probe),
            Kind::Held | Kind::Seat | Kind::Writing | Kind::Cancelled => {
                if self.over(index, word, probe) {
                    self.end(index, word, ORPHANED, probe);
                }
            }
        }
    }

    /// Whether the entry may be taken from its owner. Once true, it stays true.
    pub(super) fn over(&self, index: usize, word: Word, probe: Probe) -> bool {
        let holding = matches!(word.kind(), Kind::Held | Kind::Seat);
        let detached = holding && word.who() == NOBODY && word.has(LEASED);
        (holding && word.has(LEASED) && self.revoke_lease(index, word, probe))
            || (!detached && self.dead(word.who(), probe))
    }

    /// Ends every hold on the name. False if there was none.
    pub fn force(&self, key: &Key) -> bool {
        let mut forced = false;
        let Some((lock, word)) = self.find(key) else { return false };
        let holds = self.holds_on(lock, word);
        // The seats may be another name's by now.
        for (index, word) in holds.into_iter().filter(|_| self.recall(key).is_some()).collect::<Vec<_>>() {
            let over = self.over(index, word, Probe::Yes);
            forced |= self.end(index, word, 0, Probe::Yes) && !over;
        }
        forced
    }

    /// The entries and words of all who hold a lock whose word is `word`.
    pub(super) fn holds_on(&self, lock: usize, word: Word) -> Vec<(usize, Word)> {
        match word.kind() {
            Kind::Held => vec![(lock, word)],
            Kind::Shared => self.seats(lock, word).collect(),
            _ => Vec::new(),
        }
    }
}
