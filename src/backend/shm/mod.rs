//! Locks in a shared-memory table.
//!
//! `file` is the table's file and `protocol` the algorithm on its cells; `linux` joins the two. `attachment` and `client`
//! keep a thread on the table that everyone else uses. `wait` and `retry` are the operations that take time.

mod attachment;
mod client;
#[cfg(test)]
mod crash_tests;
mod fast_locks;
mod file;
mod linux;
mod long_names;
mod protocol;
mod retry;
mod wait;

pub use fast_locks::FastLocks;
pub use file::layout::FORMAT;
pub use long_names::LongIdentity;

use super::operation::Operation;
use super::traits::{self, Backend, Claim, Context, DetachedAction, Detail, Key};
use super::{Grant, Mode, View};
use crate::error::Result;
use crate::sys::clock::{self, MICRO, Nanos};
use client::TableClient;
use file::TableFile;
use linux::Linux;
use long_names::LongNames;
use protocol::{Acquire, EntryLeases, HashedName, Liveness, Modes, OwnedHashedName, Table, Tokens, Views};
use retry::Retry;
use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use wait::LockWait;

pub fn open(path: &Path, context: Rc<Context>) -> Box<dyn Backend> {
    Box::new(Shm::new(TableClient::new(path, TableFile::open, context)))
}

pub fn open_private(_: &(), context: Rc<Context>) -> Box<dyn Backend> {
    Box::new(Shm::new(TableClient::new(Path::new("memory://"), TableFile::open_private, context)))
}

struct Shm {
    client: Rc<RefCell<TableClient>>,
    long_names: Rc<RefCell<LongNames>>,
}

impl Shm {
    fn new(client: TableClient) -> Self {
        Self { client: Rc::new(RefCell::new(client)), long_names: Rc::default() }
    }

    fn owned_name(&self, key: Key) -> OwnedHashedName {
        LongNames::with_name(&self.long_names, key, |name| name.into())
    }

    /// An operation that leaves no hold.
    fn with_table<T>(&self, work: impl Fn(&Table<Linux>) -> T + 'static) -> Operation<T> {
        Retry::start(&self.client, move |client| {
            let answer = work(&client.attachment().table);
            client.wake_sleepers();
            client.unpin();
            Ok(answer)
        })
    }

    #[inline(never)]
    fn acquire_slow(&self, name: HashedName, claim: &Claim) -> Operation<Option<Grant>> {
        let shared = &self.client;
        let mut client = shared.borrow_mut();
        if let Err(error) = client.pin() {
            if claim.timeout > 0 || !client.may_be_unblocked_soon() {
                return Err(error).into();
            }
            drop(client);
            let (name, claim) = (OwnedHashedName::from(name), *claim);
            return Retry::start(shared, move |client| {
                try_lock(client, &name.name(), &Claim { at: clock::coarse(), ..claim })
            });
        }
        match try_lock(&client, &name, claim) {
            Ok(None) if claim.timeout > 0 => {
                Operation::Pending(Box::new(LockWait::new(Rc::clone(shared), name.into(), *claim)))
            }
            done => done.into(),
        }
    }
}

/// Gives up the caller's pin, unless a grant or a wait needs it.
fn try_lock(client: &TableClient, name: &HashedName, claim: &Claim) -> Result<Option<Grant>> {
    // A wait checks on the holder later, so that a lock that is merely busy costs no system call.
    let liveness = if claim.timeout > 0 { Liveness::Assume } else { Liveness::Check };
    let result = client.conclude(Acquire(&client.attachment().table).try_lock(name, client.request(claim), liveness));
    if !result.as_ref().is_ok_and(|grant| grant.is_some() || claim.timeout > 0) {
        client.unpin();
    }
    result
}

impl Backend for Shm {
    fn acquire(&mut self, key: Key, claim: &Claim) -> Operation<Option<Grant>> {
        let is_usual = claim.mode == Mode::Exclusive && claim.lease_without_renewal().is_none();
        LongNames::with_name(&self.long_names, key, |name| {
            let grant = is_usual.then(|| self.client.borrow().try_lock_fast(name, || *claim)).flatten();
            if grant.is_some() { Ok(grant).into() } else { self.acquire_slow(name, claim) }
        })
    }

    fn release(&mut self, _: Key, grant: Grant) -> Operation<()> {
        self.client.borrow().release(grant).into()
    }

    fn remaining(&mut self, _: Key, grant: Grant) -> Operation<Nanos> {
        self.client.borrow().with_hold(grant, |table, hold| EntryLeases(table).remaining(hold)).into()
    }

    fn inspect(&mut self, key: Key, detail: Detail) -> Operation<View> {
        let name = self.owned_name(key);
        self.with_table(move |table| Views(table).inspect(&name.name(), detail))
    }

    fn awaited(&mut self, owner: u128) -> Operation<Vec<View>> {
        self.with_table(move |table| Views(table).awaited(owner as u16))
    }

    fn fence(&mut self, _: Key, grant: Grant) -> Operation<u64> {
        self.client.borrow().with_hold(grant, |table, hold| Tokens(table).fence(hold, clock::wall() / MICRO)).into()
    }

    fn list(&mut self, prefix: &[u8]) -> Operation<Vec<View>> {
        let prefix = prefix.to_vec();
        self.with_table(move |table| Views(table).list(&prefix))
    }

    fn leases(&mut self) -> Option<&mut dyn traits::Leases> {
        Some(self)
    }

    fn fast_locks(&self) -> Option<FastLocks> {
        Some(FastLocks { client: Rc::clone(&self.client), long_names: Rc::clone(&self.long_names) })
    }

    fn end_request(&mut self) {
        self.client.borrow_mut().end_request();
    }
}

impl traits::Leases for Shm {
    fn extend(&mut self, _: Key, grant: Grant, ttl: Nanos) -> Operation<()> {
        self.client.borrow().with_hold(grant, |table, hold| EntryLeases(table).extend(hold, ttl).then_some(())).into()
    }

    fn change_mode(&mut self, _: Key, grant: Grant, claim: &Claim) -> Operation<Option<Grant>> {
        let client = self.client.borrow();
        let outcome = client.with_hold(grant, |table, hold| Modes(table).change(hold, client.request(claim)));
        client.wake_sleepers();
        outcome.and_then(|outcome| client.conclude(outcome)).into()
    }

    fn detach(&mut self, _: Key, grant: Grant, chosen: Option<u128>, ttl: Nanos) -> Operation<u128> {
        let client = self.client.borrow();
        // A detached hold has no presence, so in a deleted table it would keep nobody out.
        let standing = client.with_hold(grant, |_, _| Some(())).and_then(|()| client.require_current());
        let detach = |()| client.with_hold(grant, |table, hold| Tokens(table).detach(hold, chosen, ttl));
        standing.and_then(|()| client.make_room_to_detach()).and_then(detach).inspect(|_| client.unpin()).into()
    }

    fn adopt(&mut self, key: Key, secret: u128, claim: &Claim) -> Operation<Option<(Grant, Mode)>> {
        let (name, claim) = (self.owned_name(key), *claim);
        Retry::start(&self.client, move |client| {
            let adopted = Tokens(&client.attachment().table).adopt(&name.name(), secret, client.request(&claim));
            if adopted.is_none() {
                client.unpin();
            }
            Ok(adopted.map(|(hold, mode)| (client::grant(hold), mode)))
        })
    }

    fn on_detached(&mut self, key: Key, secret: u128, action: DetachedAction) -> Operation<Option<Nanos>> {
        let name = self.owned_name(key);
        self.with_table(move |table| Tokens(table).act(&name.name(), secret, action))
    }

    fn force(&mut self, key: Key) -> Operation<bool> {
        let name = self.owned_name(key);
        self.with_table(move |table| Acquire(table).force(&name.name()))
    }
}
