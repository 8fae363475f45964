//! What a holder can pass to others: a fence, and the secret of a detached hold.

use super::leases::EntryLeases;
use super::name::HashedName;
use super::names::Names;
use super::readers::Readers;
use super::release::Release;
use super::table::{HeldEntry, Machine, Table, TracedClaim};
use super::word::{PARKED, Word, WordKind};
use crate::backend::Mode;
use crate::backend::shm::file::layout::{NOBODY, entry, header};
use crate::backend::traits::DetachedAction;
use crate::sys::cell::Cell;
use crate::sys::clock::{MILLI, Nanos};

pub struct Tokens<'a, M>(pub &'a Table<M>);

impl<M: Machine> Tokens<'_, M> {
    /// The number is drawn before the hold is checked, so a later holder draws a larger one.
    pub fn fence(&self, hold: HeldEntry, clock: u64) -> Option<u64> {
        let last = self.0.header(header::FENCE);
        last.raise(clock.saturating_sub(1));
        let fence = last.add(1).wrapping_add(1);
        EntryLeases(self.0).remaining(hold).map(|_| fence)
    }

    /// How many entries detached holds may fill. The rest are kept for running processes.
    pub fn most_detached(&self) -> u64 {
        self.0.machine.layout().entry_count as u64 / 4 * 3
    }

    /// Counts one more detached hold, unless there are too many. Their ends aren't counted, since most just expire.
    /// Instead the whole table is read whenever the estimate reaches the limit.
    pub fn make_room_to_detach(&self) -> bool {
        let estimate = self.0.header(header::DETACHED_ESTIMATE);
        if estimate.add(1) < self.most_detached() {
            return true;
        }
        let entries = 0..self.0.machine.layout().entry_count;
        let count = entries.filter(|&index| self.detached_lease(index, self.0.word(index)).is_some()).count() as u64;
        estimate.set(count + 1);
        count < self.most_detached()
    }

    /// Gives the hold a lease and no owner. It keeps its version, and so its stamp.
    pub fn detach(&self, hold: HeldEntry, chosen: Option<u128>, ttl: Nanos) -> Option<u128> {
        self.keep_table_for(ttl);
        if let Some(secret) = chosen {
            self.write_chosen(hold, secret)?;
        }
        let word = EntryLeases(self.0).attach(hold, ttl, Word::disowned)?;
        Some(chosen.unwrap_or_else(|| self.issued_secret(hold.index, word)))
    }

    fn keep_table_for(&self, ttl: Nanos) {
        self.0.header(header::DETACHED_UNTIL).raise(self.0.machine.now() + ttl + MILLI);
    }

    /// `None` if the hold is lost. As with a lease, the cell is read before the word is checked, so that a holder that
    /// was stopped here can't overwrite its successor's.
    fn write_chosen(&self, HeldEntry { index, word, .. }: HeldEntry, secret: u128) -> Option<()> {
        let entry = self.0.entry(index);
        loop {
            let old = entry[entry::CHOSEN_SECRET].get();
            self.0.word(index).is(word).then_some(())?;
            if entry[entry::CHOSEN_SECRET].cas(old, self.digest_of_chosen(index, word, secret)) {
                Table::<M>::shorten_trace(entry, word, (entry::CHOSEN_SECRET - entry::TRACE.start) * 8);
                return Some(());
            }
        }
    }

    /// Adoption raises the version, so a secret works once.
    fn issued_secret(&self, index: usize, word: Word) -> u128 {
        let parts = [self.0.machine.id(), index as u64, word.version()].map(u64::to_le_bytes);
        let digest = blake3::hash(parts.as_flattened());
        u128::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest has 32 bytes"))
    }

    /// It differs for each hold, so what an earlier hold left in the cell fits no later one.
    fn digest_of_chosen(&self, index: usize, word: Word, secret: u128) -> u64 {
        let digest = blake3::hash([self.issued_secret(index, word), secret].map(u128::to_le_bytes).as_flattened());
        u64::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest has 32 bytes"))
    }

    /// `None` unless the word is that of a detached hold whose lease still runs.
    fn detached_lease(&self, index: usize, word: Word) -> Option<Nanos> {
        let is_detached = matches!(word.kind(), WordKind::Held | WordKind::Reader) && word.who() == NOBODY;
        is_detached.then(|| EntryLeases(self.0).time_left(index, word))?
    }

    /// The detached hold on the name that has this secret.
    fn find(&self, name: &HashedName, secret: u128) -> Option<HeldEntry> {
        let (lock, word) = Names(self.0).find(name)?;
        let fits = |&(index, word): &(usize, Word)| {
            self.detached_lease(index, word).is_some()
                && (self.issued_secret(index, word) == secret
                    || self.0.entry(index)[entry::CHOSEN_SECRET].get() == self.digest_of_chosen(index, word, secret))
        };
        let (index, word) = Readers(self.0).holds_on(lock, word).into_iter().find(fits)?;
        Some(HeldEntry { index, word, recovered: false })
    }

    /// Returns the lease that the hold has afterwards. The steps are those of a holder, who is known by the same word.
    pub fn act(&self, name: &HashedName, secret: u128, action: DetachedAction) -> Option<Nanos> {
        let (hold, leases) = (self.find(name, secret)?, EntryLeases(self.0));
        match action {
            DetachedAction::Ask => leases.remaining(hold),
            DetachedAction::Extend(ttl) => {
                self.keep_table_for(ttl);
                leases.extend(hold, ttl).then_some(ttl)
            }
            DetachedAction::Release => Release(self.0).release(hold).then_some(0),
        }
    }

    pub fn adopt(&self, name: &HashedName, secret: u128, request: TracedClaim) -> Option<(HeldEntry, Mode)> {
        let (table, leases) = (self.0, EntryLeases(self.0));
        loop {
            let HeldEntry { index, word, .. } = self.find(name, secret)?;
            let mut hold =
                HeldEntry { index, word: word.next(word.kind(), table.me).with(word.0 & PARKED), recovered: false };
            if table.cas(index, word, hold.word) {
                Table::<M>::describe_hold(table.entry(index), hold.word, request);
                if let Some(lease) = request.claim.lease_without_renewal() {
                    // Not `EntryLeases::start`: a liveness check may revoke that, and an adopter can't start again.
                    hold.word = leases.attach(hold, lease, |word| word)?;
                }
                return Some((hold, if word.kind() == WordKind::Reader { Mode::READ } else { Mode::Exclusive }));
            }
        }
    }
}
