//! Reading who holds and who waits. Nothing here writes to the table.

use super::leases::EntryLeases;
use super::name::HashedName;
use super::names::Names;
use super::owners::Owners;
use super::queue::WaitQueue;
use super::readers::Readers;
use super::table::{Liveness, Machine, TASK_BITS, Table};
use super::word::{Word, WordKind};
use crate::backend::shm::file::layout::{NOBODY, entry, waiter};
use crate::backend::traits::Detail;
use crate::backend::{Holder, Party, Ticket, View, Waiter};
use crate::error::Who;
use crate::sys::cell::{Cell, read_bytes};
use crate::sys::clock::{self, seconds};

pub struct Views<'a, M>(pub &'a Table<M>);

impl<M: Machine> Views<'_, M> {
    pub fn inspect(&self, name: &HashedName, detail: Detail) -> View {
        let found = Names(self.0).find(name).map(|(index, word)| self.view(index, word, detail));
        View { identity: name.identity.to_vec(), ..found.unwrap_or_default() }
    }

    pub fn list(&self, prefix: &[u8]) -> Vec<View> {
        let is_held = |&index: &usize| matches!(self.0.word(index).kind(), WordKind::Held | WordKind::Shared);
        let held = (0..self.0.machine.layout().entry_count).filter(is_held);
        held.filter_map(|index| self.named_view(index, prefix)).filter(|view| !view.holders.is_empty()).collect()
    }

    pub fn awaited(&self, owner: u16) -> Vec<View> {
        let queue = WaitQueue(self.0);
        let entry = |record| self.0.wrap(queue.record(record)[waiter::ENTRY].get() as usize);
        let mut locks: Vec<_> = queue.records_of(owner, queue.used()).map(entry).collect();
        locks.sort_unstable();
        locks.dedup();
        locks.into_iter().filter_map(|index| self.named_view(index, b"")).collect()
    }

    /// How views name a task of an owner.
    pub fn party(owner: u16, task: u64) -> Party {
        Party { owner: owner.into(), task: task % (1 << TASK_BITS) }
    }

    fn named_view(&self, index: usize, prefix: &[u8]) -> Option<View> {
        let (word, names) = (self.0.word(index), Names(self.0));
        let identity = word.is_named().then(|| names.read_name(index, prefix))?;
        let view = identity.starts_with(prefix).then(|| self.view(index, word, Detail::HoldersAndWaiters))?;
        names.is_still_bound(index, word).then_some(View { identity, ..view })
    }

    fn view(&self, lock: usize, word: Word, detail: Detail) -> View {
        let holds = Readers(self.0).holds_on(lock, word);
        View {
            identity: Vec::new(),
            shared: word.kind() == WordKind::Shared,
            holders: holds.into_iter().filter_map(|(index, word)| self.holder(index, word)).collect(),
            waiters: if detail == Detail::Holders { Vec::new() } else { self.waiters(lock) },
        }
    }

    fn waiters(&self, lock: usize) -> Vec<Waiter> {
        let (queue, now) = (WaitQueue(self.0), self.0.machine.now());
        let mut waiters: Vec<_> = queue
            .waiters(self.0.tag(lock).get())
            .map(|queued| {
                let task = queue.record(queued.record)[waiter::TASK].get();
                Waiter {
                    who: Who {
                        age: Some(seconds(now.saturating_sub(queued.since))),
                        ..Owners(self.0).who(queued.owner)
                    },
                    party: Self::party(queued.owner, task >> 1),
                    ticket: Ticket(queued.record.into()),
                    mode: queued.mode(),
                    since: queued.since,
                    blocking: task & 1 == 1,
                }
            })
            .collect();
        waiters.sort_by_key(|waiter| waiter.since);
        waiters
    }

    fn holder(&self, index: usize, word: Word) -> Option<Holder> {
        let (entry, owned) = (self.0.entry(index), word.who() != NOBODY);
        let remaining = EntryLeases(self.0).time_left(index, word)?;
        if owned && self.0.is_dead(word.who(), Liveness::Check) {
            return None;
        }
        // `None` until the holder has described its hold.
        let described = word.unstamp(entry[entry::TASK].get());
        let trace = described.map(|cell| read_bytes(&entry[entry::TRACE], (cell >> TASK_BITS) as usize));
        let who = Who {
            trace: trace.filter(|trace| !trace.is_empty()),
            age: Some(described.map_or(0.0, |_| seconds(clock::coarse().saturating_sub(entry[entry::SINCE].get())))),
            remaining: Some(seconds(remaining)),
            ..Owners(self.0).who(word.who())
        };
        Some(Holder { who, party: described.filter(|_| owned).map(|cell| Self::party(word.who(), cell)) })
    }
}
