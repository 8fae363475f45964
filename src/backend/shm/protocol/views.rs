//! Reading who holds and who waits. Nothing here writes to the table.

use super::holds::TASK_BITS;
use super::word::{Kind, Word};
use super::{Machine, Probe, Table};
use crate::backend::{Holder, Key, Party, Ticket, View, Waiter};
use crate::error::Who;
use crate::sys::cell::{Cell, read_bytes};
use crate::sys::clock::{self, seconds};
use crate::table::layout::{NOBODY, entry, waiter};

impl<M: Machine> Table<M> {
    pub fn view(&self, key: &Key) -> View {
        let found = self.find(key).map(|(index, word)| self.view_at(index, word));
        View { identity: key.identity.clone(), ..found.unwrap_or_default() }
    }

    pub fn holders(&self, key: &Key) -> Vec<Holder> {
        self.find(key).map(|(lock, word)| self.holders_at(lock, word)).unwrap_or_default()
    }

    fn holders_at(&self, lock: usize, word: Word) -> Vec<Holder> {
        self.holds_on(lock, word).into_iter().filter_map(|(index, word)| self.holder(index, word)).collect()
    }

    pub fn list(&self, prefix: &[u8]) -> Vec<View> {
        let views = (0..self.machine.layout().entry_count).filter_map(|index| {
            let held = matches!(self.word(index).kind(), Kind::Held | Kind::Shared);
            held.then(|| self.named_view(index, prefix))?
        });
        views.filter(|view| !view.holders.is_empty()).collect()
    }

    pub fn awaited(&self, owner: u16) -> Vec<View> {
        let mut locks: Vec<_> =
            self.records_of(owner).map(|record| self.waiter(record)[waiter::ENTRY].get() as usize).collect();
        locks.sort_unstable();
        locks.dedup();
        locks.into_iter().filter_map(|index| self.named_view(self.wrap(index), b"")).collect()
    }

    fn named_view(&self, index: usize, prefix: &[u8]) -> Option<View> {
        let word = self.word(index);
        let born = self.entry(index)[entry::BORN].get();
        let (mut identity, whole) = word.named().then(|| self.read_name(index))?;
        if !whole {
            if prefix.starts_with(&identity) {
                identity = prefix.to_vec();
            }
            identity.extend(format!("…{:016x}", self.tag(index).get()).bytes());
        }
        let view = identity.starts_with(prefix).then(|| self.view_at(index, word))?;
        let now = self.word(index);
        let rebound = !now.named()
            || self.entry(index)[entry::BORN].get() != born
            || born >> super::names::LEN_BITS > word.version();
        (!rebound).then_some(View { identity, ..view })
    }

    fn view_at(&self, lock: usize, word: Word) -> View {
        let holders = self.holders_at(lock, word);
        let now = self.machine.now();
        let mut waiters: Vec<_> = self
            .queue(self.tag(lock).get())
            .map(|queued| {
                let task = self.waiter(queued.record)[waiter::TASK].get();
                Waiter {
                    who: Who { age: Some(seconds(now.saturating_sub(queued.since))), ..self.who(queued.owner) },
                    party: Party { owner: queued.owner.into(), task: (task >> 1) % (1 << TASK_BITS) },
                    ticket: Ticket(queued.record.into()),
                    mode: queued.mode,
                    since: queued.since,
                    blocking: task & 1 == 1,
                }
            })
            .collect();
        waiters.sort_by_key(|waiter| waiter.since);
        View { identity: Vec::new(), shared: word.kind() == Kind::Shared, holders, waiters }
    }

    fn holder(&self, index: usize, word: Word) -> Option<Holder> {
        let entry = self.entry(index);
        let owned = word.who() != NOBODY;
        let remaining = self.lease_left(index, word).filter(|_| !owned || !self.dead(word.who(), Probe::Yes))?;
        let signed = word.unstamp(entry[entry::TASK].get());
        let trace = signed.map(|signed| read_bytes(&entry[entry::TRACE], (signed >> TASK_BITS) as usize));
        let who = Who {
            trace: trace.filter(|trace| !trace.is_empty()),
            age: Some(signed.map_or(0.0, |_| seconds(clock::coarse().saturating_sub(entry[entry::SINCE].get())))),
            remaining: Some(seconds(remaining)),
            ..self.who(word.who())
        };
        let party =
            signed.filter(|_| owned).map(|signed| Party { owner: word.who().into(), task: signed % (1 << TASK_BITS) });
        Some(Holder { who, party })
    }
}
