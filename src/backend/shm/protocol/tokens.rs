//! What a holder can pass to others: a fence, and the secret of a detached hold.

use super::leases::Leases;
use super::name::Name;
use super::names::Names;
use super::readers::Readers;
use super::table::{Hold, Machine, Request, Table};
use super::word::{Kind, PARKED, Word};
use crate::backend::Mode;
use crate::backend::shm::file::layout::{NOBODY, header};
use crate::sys::cell::Cell;
use crate::sys::clock::{MILLI, Nanos};

pub struct Tokens<'a, M>(pub &'a Table<M>);

impl<M: Machine> Tokens<'_, M> {
    /// The number is drawn before the hold is checked, so a later holder draws a larger one.
    pub fn fence(&self, hold: Hold, clock: u64) -> Option<u64> {
        let last = self.0.header(header::FENCE);
        last.raise(clock.saturating_sub(1));
        let fence = last.add(1).wrapping_add(1);
        Leases(self.0).remaining(hold).map(|_| fence)
    }

    /// Gives the hold a lease and no owner. It keeps its version, and so its stamp.
    pub fn detach(&self, hold: Hold, ttl: Nanos) -> Option<u128> {
        self.0.header(header::DETACHED_UNTIL).raise(self.0.machine.now() + ttl + MILLI);
        Leases(self.0).attach(hold, ttl, Word::disowned).map(|word| self.secret(hold.index, word))
    }

    /// Adoption raises the version, so a secret works once.
    fn secret(&self, index: usize, word: Word) -> u128 {
        let parts = [self.0.machine.id(), index as u64, word.version()].map(u64::to_le_bytes);
        let digest = blake3::hash(parts.as_flattened());
        u128::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest has 32 bytes"))
    }

    pub fn adopt(&self, name: &Name, secret: u128, request: Request) -> Option<(Hold, Mode)> {
        let (table, leases) = (self.0, Leases(self.0));
        loop {
            let (lock, word) = Names(table).find(name)?;
            let fits = |&(index, word): &(usize, Word)| word.who() == NOBODY && self.secret(index, word) == secret;
            let (index, word) = Readers(table).holds_on(lock, word).into_iter().find(fits)?;
            leases.time_left(index, word)?;
            let mut hold =
                Hold { index, word: word.next(word.kind(), table.me).with(word.0 & PARKED), recovered: false };
            if table.cas(index, word, hold.word) {
                Table::<M>::describe_hold(table.entry(index), hold.word, request);
                if !request.claim.renew {
                    // Not `Leases::start`: a liveness check may revoke that, and an adopter can't start again.
                    hold.word = leases.attach(hold, request.claim.ttl, |word| word)?;
                }
                return Some((hold, if word.kind() == Kind::Reader { Mode::READ } else { Mode::Exclusive }));
            }
        }
    }
}
