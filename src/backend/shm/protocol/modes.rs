//! Promoting and demoting a hold. One swap of the lock's word commits either, so the lock is never free in between.

use super::acquire::{Acquire, TryOutcome};
use super::leases::EntryLeases;
use super::queue::WaitQueue;
use super::readers::Readers;
use super::release::Release;
use super::table::{HeldEntry, Liveness, Machine, Table, TracedClaim};
use super::word::{PARKED, WordKind};
use crate::backend::Mode;
use crate::backend::shm::file::layout::entry;
use crate::backend::traits::Claim;
use crate::sys::cell::Cell;
use crate::sys::clock::FOR_EVER;

pub struct Modes<'a, M>(pub &'a Table<M>);

impl<M: Machine> Modes<'_, M> {
    /// Swaps the hold for one in the request's mode, with the same lease. `None` if it is lost. It stays as it was
    /// unless the outcome is `Acquired`.
    pub fn change(&self, hold: HeldEntry, request: TracedClaim) -> Option<TryOutcome> {
        if request.claim.mode.is_shared() { self.demote(hold, request) } else { self.promote(hold, request) }
    }

    fn promote(&self, reader: HeldEntry, request: TracedClaim) -> Option<TryOutcome> {
        let table = self.0;
        let lock = table.wrap(table.entry(reader.index)[entry::LOCK].get() as usize);
        loop {
            let shared = table.word(lock);
            let has_others = Readers(table).at_least(2, lock, shared, Liveness::Check);
            // Checked after the count, so that the one reader that was counted is this one.
            let left = EntryLeases(table).remaining(reader).filter(|_| shared.kind() == WordKind::Shared)?;
            if has_others {
                return Some(TryOutcome::Busy);
            }
            let word = shared.next(WordKind::Held, table.me).with(shared.0 & PARKED);
            if !table.cas(lock, shared, word) {
                continue;
            }
            Table::<M>::describe_hold(table.entry(lock), word, request);
            let mut writer = HeldEntry { index: lock, word, recovered: false };
            if !Release(table).end(reader.index, reader.word, 0, Liveness::Assume) {
                // It was forced just before the swap, and whoever forced it must not find it holding on.
                Release(table).end(lock, word, 0, Liveness::Assume);
                return None;
            }
            if left != FOR_EVER {
                // Not `EntryLeases::start`: a liveness check may revoke that, and the reader can't start again.
                writer.word = EntryLeases(table).attach(writer, left, |word| word)?;
            }
            return Some(TryOutcome::Acquired(writer));
        }
    }

    fn demote(&self, writer: HeldEntry, request: TracedClaim) -> Option<TryOutcome> {
        let table = self.0;
        loop {
            let word = table.word(writer.index);
            let left = EntryLeases(table).remaining(writer).filter(|_| word.is(writer.word))?;
            let claim = Claim { renew: true, max_hold: left, ..*request.claim };
            let Some(outcome) =
                Acquire(table).lock_shared(writer.index, word, TracedClaim { claim: &claim, ..request }, 0)
            else {
                continue;
            };
            if word.has(PARKED) {
                // A reader that is about to park either shows in the queue, or sees the new word.
                table.machine.barrier();
                WaitQueue(table).unpark_one(table.tag(writer.index).get(), Liveness::Assume, Mode::is_shared);
            }
            return Some(outcome);
        }
    }
}
