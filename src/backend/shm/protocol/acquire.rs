//! Taking a lock: at once, after a wait, or away from its holders.

use super::leases::EntryLeases;
use super::name::HashedName;
use super::names::{Bind, Names};
use super::queue::{QueuePlace, WaitQueue};
use super::readers::Readers;
use super::release::{Release, TURN};
use super::table::{HeldEntry, Liveness, Machine, Table, TracedClaim};
use super::word::{LEASED, ORPHANED, PARKED, Word, WordKind};
use crate::backend::Mode;
use crate::backend::shm::file::layout::entry;
use crate::sys::cell::Cell;
use crate::sys::clock::Nanos;

pub struct Acquire<'a, M>(pub &'a Table<M>);

#[derive(Debug)]
pub enum TryOutcome {
    Acquired(HeldEntry),
    Busy,
    Full,
}

impl<M: Machine> Acquire<'_, M> {
    /// The entry that probably has the name, for `try_lock_known`. Without one, `try_lock_new` is worth a try.
    #[inline(always)]
    pub fn guess(&self, name: &HashedName) -> Option<usize> {
        Names(self.0).guess(name)
    }

    /// Takes a free name exclusively and without a lease, by a compare-and-swap. `None` says nothing about the lock.
    #[inline(always)]
    pub fn try_lock_known(&self, index: usize, name: &HashedName, request: TracedClaim) -> Option<HeldEntry> {
        let entry = self.0.entry(index);
        let word = Names::<M>::word_if_bound(entry, name).filter(|word| word.kind() == WordKind::Free)?;
        let held = word.next(WordKind::Held, self.0.me);
        if !entry[entry::WORD].cas(word.0, held.0) {
            return None;
        }
        Table::<M>::describe_hold(entry, held, request);
        Some(HeldEntry { index, word: held, recovered: word.has(ORPHANED) })
    }

    /// The same for a name that has no entry: one commit binds it and takes its lock.
    #[inline(always)]
    pub fn try_lock_new(&self, name: &HashedName, request: TracedClaim) -> Option<HeldEntry> {
        let (table, names) = (self.0, Names(self.0));
        if names.has_spilled(name) && names.find(name).is_some() {
            return None;
        }
        let Bind::Bound(index, word) = names.bind(name, WordKind::Held, table.me) else { return None };
        Table::<M>::describe_hold(table.entry(index), word, request);
        Some(HeldEntry { index, word, recovered: false })
    }

    /// Takes the lock unless it is busy.
    pub fn try_lock(&self, name: &HashedName, request: TracedClaim, liveness: Liveness) -> TryOutcome {
        self.lock(name, request, None, liveness)
    }

    /// If the lock is busy, a waiter may park: it is unparked when that may have changed.
    fn lock(
        &self,
        name: &HashedName,
        request: TracedClaim,
        waiter: Option<&QueuePlace>,
        liveness: Liveness,
    ) -> TryOutcome {
        let (table, names) = (self.0, Names(self.0));
        loop {
            let found = names.find(name).map(|(index, word)| Bind::Bound(index, word));
            let (index, word) = match found.unwrap_or_else(|| names.bind(name, WordKind::Free, 0)) {
                Bind::Bound(index, word) => (index, word),
                Bind::Raced => continue,
                Bind::Full => return TryOutcome::Full,
            };
            let handed_to_us =
                word.kind() == WordKind::HandedOff && waiter.is_some_and(|ours| ours.record == word.who());
            if word.kind() == WordKind::Free && waiter.is_some_and(|ours| self.defers(name, index, ours, liveness)) {
                return TryOutcome::Busy;
            }
            let open = handed_to_us || word.kind() == WordKind::Free;
            // A waiter may have been unparked in place of others, so its release must unpark them.
            let flags = if waiter.is_some() { PARKED } else { 0 };
            let outcome = match request.claim.mode {
                Mode::Exclusive if open => self.lock_exclusive(index, word, request, flags),
                Mode::Shared(limit) if open || self.admits_reader(index, word, limit, waiter, liveness) => {
                    self.lock_shared(index, word, request, flags)
                }
                _ => self.confirm_busy(index, word, waiter, liveness),
            };
            if let Some(outcome) = outcome {
                if handed_to_us {
                    table.entry(index)[entry::BARGING_UNTIL].set(table.machine.now() + TURN);
                }
                return outcome;
            }
        }
    }

    /// Whether a waiter leaves a free lock to an older one whose turn has come, and has unparked that one. Only
    /// newcomers may barge: a waiter that happens to be awake must not jump the queue.
    fn defers(&self, name: &HashedName, index: usize, waiter: &QueuePlace, liveness: Liveness) -> bool {
        let queue = WaitQueue(self.0);
        while let Some(oldest) = queue.oldest(name.tag, liveness) {
            if oldest.record == waiter.record || oldest.since.saturating_add(TURN) > self.0.machine.now() {
                break;
            }
            if queue.unpark(oldest.record, liveness) {
                queue.set_entry(waiter, index);
                return true;
            }
        }
        false
    }

    /// Swaps `word` for an exclusive hold. `None` if the entry changed meanwhile.
    fn lock_exclusive(&self, index: usize, word: Word, request: TracedClaim, flags: u64) -> Option<TryOutcome> {
        let (table, lease) = (self.0, request.claim.lease_without_renewal());
        let held = word.next(WordKind::Held, table.me).with(if lease.is_none() { flags } else { flags | LEASED });
        if !table.cas(index, word, held) {
            return None;
        }
        Table::<M>::describe_hold(table.entry(index), held, request);
        if lease.is_some_and(|lease| !EntryLeases(table).start(index, held, lease)) {
            Release(table).end(index, held, 0, Liveness::Assume);
            return None;
        }
        Some(TryOutcome::Acquired(HeldEntry { index, word: held, recovered: word.has(ORPHANED) }))
    }

    /// Whether the lock has readers, and one more may join them.
    fn admits_reader(
        &self,
        lock: usize,
        word: Word,
        limit: u32,
        waiter: Option<&QueuePlace>,
        liveness: Liveness,
    ) -> bool {
        let is_barred = || word.has(PARKED) && WaitQueue(self.0).bars_reader(self.0.tag(lock).get(), waiter, liveness);
        let has_limit = |liveness| Readers(self.0).at_least(limit as usize, lock, word, liveness);
        let is_full = || u32::from(word.who()) >= limit && has_limit(Liveness::Assume) && has_limit(liveness);
        word.kind() == WordKind::Shared && !is_barred() && !is_full()
    }

    /// Takes a slot, and swaps `word` for one that covers it. `None` if either entry changed meanwhile.
    pub(super) fn lock_shared(&self, lock: usize, word: Word, request: TracedClaim, flags: u64) -> Option<TryOutcome> {
        let (table, readers) = (self.0, Readers(self.0));
        let take = |number: u16| Some((number, table.start_writing(table.entry(readers.slot(lock, number)))?));
        let recover = |&number: &u16| Release(table).recover(readers.slot(lock, number), Liveness::Check);
        let numbers = || 0..readers.most_slots();
        let Some((number, writing)) = numbers().find_map(take).or_else(|| numbers().inspect(recover).find_map(take))
        else {
            return Some(TryOutcome::Full);
        };
        let index = readers.slot(lock, number);
        let reader = readers.fill(index, writing, lock, request)?;
        let slots = if word.kind() == WordKind::Shared { word.who().max(number + 1) } else { number + 1 };
        if !table.cas(lock, word, word.next(WordKind::Shared, slots).with(flags | word.0 & PARKED)) {
            Release(table).end(index, reader, 0, Liveness::Assume);
            return None;
        }
        Some(TryOutcome::Acquired(HeldEntry { index, word: reader, recovered: word.has(ORPHANED) }))
    }

    /// Makes sure that a lock that looks busy is, and that its release will unpark a waiter. `None` if it changed.
    fn confirm_busy(
        &self,
        index: usize,
        word: Word,
        waiter: Option<&QueuePlace>,
        liveness: Liveness,
    ) -> Option<TryOutcome> {
        let table = self.0;
        Release(table).recover(index, liveness);
        if let Some(waiter) = waiter {
            WaitQueue(table).set_entry(waiter, index);
            if !word.has(PARKED) {
                table.cas(index, word, word.with(PARKED));
                // A reader that leaves meanwhile either sees the flag, or is not counted on the next look.
                table.machine.barrier();
                return None;
            }
        }
        // Readers come and go without the lock ever being free, and must not keep a writer in this loop for ever.
        let now = table.word(index);
        let alike =
            now.kind() == word.kind() && now.kind() != WordKind::HandedOff && now.has(PARKED) == word.has(PARKED);
        (now.is(word) || alike).then_some(TryOutcome::Busy)
    }

    /// Whether a waiter is parked. Spinning for the lock would then be unfair, and mostly in vain.
    pub fn has_parked_waiter(&self, name: &HashedName) -> bool {
        Names(self.0).find(name).is_some_and(|(_, word)| word.has(PARKED))
    }

    /// One step of a wait: tries for the lock, and if it is busy parks for at most `timeout`. `last_check` is when the
    /// waiter last checked that the holder lives. `TryOutcome::Acquired` ends the wait.
    pub fn wait(
        &self,
        name: &HashedName,
        request: TracedClaim,
        waiter: &QueuePlace,
        liveness: Liveness,
        timeout: Nanos,
        last_check: Nanos,
    ) -> TryOutcome {
        let queue = WaitQueue(self.0);
        let wake_ups = queue.publish(waiter);
        let outcome = self.lock(name, request, Some(waiter), liveness);
        match outcome {
            TryOutcome::Acquired(_) => {
                queue.dequeue(waiter);
                // Readers at the head of the queue go in one after another, each unparked by the one before.
                if request.claim.mode.is_shared() {
                    queue.unpark_one(name.tag, Liveness::Assume, Mode::is_shared);
                }
            }
            TryOutcome::Busy if timeout > 0 => queue.park(waiter, wake_ups, timeout, last_check),
            _ => {}
        }
        outcome
    }

    /// Ends a wait without the lock. A hand-off or a wake-up that was meant for this waiter goes to the next.
    pub fn cancel_wait(&self, name: &HashedName, waiter: &QueuePlace) {
        WaitQueue(self.0).dequeue(waiter);
        if let Some((index, _)) = Names(self.0).find(name) {
            Release(self.0).recover(index, Liveness::Assume);
        }
        WaitQueue(self.0).unpark_one(name.tag, Liveness::Assume, |_| true);
    }

    /// Moves a waiter that a stampede left in a high record to a low one. It keeps its place in the queue.
    pub fn compact(&self, name: &HashedName, request: TracedClaim, waiter: &mut QueuePlace) {
        let queue = WaitQueue(self.0);
        if queue.is_straggler(waiter)
            && let Some(moved) = queue.enqueue(name.tag, request.claim, waiter.since)
        {
            queue.publish(&moved);
            self.cancel_wait(name, &std::mem::replace(waiter, moved));
        }
    }

    /// Ends every hold on the name, or else on the long name that is listed as it. False if there was none.
    pub fn force(&self, name: &HashedName) -> bool {
        self.end_holds(name) || Names(self.0).expand(name.identity).is_some_and(|long| self.end_holds(&long.name()))
    }

    fn end_holds(&self, name: &HashedName) -> bool {
        /// A hold that is adopted or changes its mode meanwhile gets another word, and is found by the next look. But on
        /// a busy name every look may find a hold that its holder releases first.
        const MOST_LOOKS: usize = 8;
        let (table, mut forced) = (self.0, false);
        for _ in 0..MOST_LOOKS {
            let Some((lock, word)) = Names(table).find(name) else { break };
            let holds = Readers(table).holds_on(lock, word);
            // The readers that were just found may be another name's.
            if !Names(table).is_still_bound(lock, word) {
                break;
            }
            let mut missed_one = !table.word(lock).is(word);
            for (index, word) in holds {
                let forfeit = EntryLeases(table).is_forfeit(index, word, Liveness::Check);
                let ended = Release(table).end(index, word, 0, Liveness::Check);
                (forced, missed_one) = (forced || (ended && !forfeit), missed_one || !ended);
            }
            if !missed_one {
                break;
            }
        }
        forced
    }
}
