//! What a back end must do. It stores holds and queues; the rules about them are in `locker`.
//!
//! A method that acts on a hold fails with `Error::Ended` if the hold is lost.

use super::operation::Operation;
use super::{Caller, FastLocks, Grant, Mode, View};
use crate::backend::TableOptions;
use crate::sys::clock::{FOR_EVER, Nanos};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// One thread's way to one back end. It never calls PHP, and opens things only when first used.
pub trait Backend {
    /// Takes the lock, waiting for at most `claim.timeout`. `None` means that it stayed busy. A back end that can't
    /// answer fails at once with `Error::Down`; trying again is the caller's job.
    fn acquire(&mut self, key: Key, claim: &Claim) -> Operation<Option<Grant>>;

    /// Forgets the hold whatever the outcome. `Error::Down` means that it will end with its lease at the latest.
    fn release(&mut self, key: Key, grant: Grant) -> Operation<()>;

    /// The lease that is left, or `FOR_EVER` if the hold has none.
    fn remaining(&mut self, key: Key, grant: Grant) -> Operation<Nanos>;

    /// `remaining` as far as it is known without asking a server. The only error is `Error::Ended`.
    fn known_remaining(&mut self, key: Key, grant: Grant) -> crate::error::Result<Nanos> {
        match self.remaining(key, grant) {
            Operation::Done(left) => left,
            Operation::Pending(_) => unreachable!("a back end that has to ask has its own"),
        }
    }

    fn inspect(&mut self, key: Key, detail: Detail) -> Operation<View>;

    /// The locks that an owner waits for. Only kinds that detect cycles are asked.
    fn awaited(&mut self, _owner: u128) -> Operation<Vec<View>> {
        Ok(Vec::new()).into()
    }

    /// A number above all that earlier holds of the name were given. Only kinds that have fences are asked.
    fn fence(&mut self, _key: Key, _grant: Grant) -> Operation<u64> {
        unreachable!("the back end's kind has no fences")
    }

    /// Our locks whose identities start with `prefix`. Only kinds that can list them are asked.
    fn list(&mut self, _prefix: &[u8]) -> Operation<Vec<View>> {
        unreachable!("the back end's kind can't list its locks")
    }

    /// For `slock doctor`: how each server that would have this lock is set up.
    fn facts(&mut self, _key: Key) -> Operation<Vec<Facts>> {
        Ok(Vec::new()).into()
    }

    /// `Some` exactly where the kind has leases.
    fn leases(&mut self) -> Option<&mut dyn Leases> {
        None
    }

    /// `Some` where many names in one round trip are cheaper than one after another.
    fn batches(&mut self) -> Option<&mut dyn Batches> {
        None
    }

    /// `Some` where a free lock can be taken without a system call.
    fn fast_locks(&self) -> Option<FastLocks> {
        None
    }

    /// What happened while no caller was waiting to be told. Only remote kinds are asked.
    fn take_notices(&mut self) -> Vec<Notice> {
        Vec::new()
    }

    /// Called when the request has no holds or waits left. It must not wait for the network.
    fn end_request(&mut self) {}

    /// Called before the back end is dropped. Waits a moment for releases that are still on their way.
    fn finish(&mut self) {}
}

/// Names and values that describe one server. One that it doesn't tell is left out.
pub type Facts = Vec<(&'static str, String)>;

/// What only back ends with a record of each hold can do.
pub trait Leases {
    fn extend(&mut self, key: Key, grant: Grant, ttl: Nanos) -> Operation<()>;

    /// Swaps the grant, in one atomic step, for one in the claim's mode, which must be the other one. The lease stays.
    /// `None`, with the grant as it was, if there are other readers. Only kinds that can promote are asked.
    fn change_mode(&mut self, key: Key, grant: Grant, claim: &Claim) -> Operation<Option<Grant>>;

    /// Swaps the grant for a secret, which is a new one unless it is `chosen`. After a failure the grant must still be
    /// released.
    fn detach(&mut self, key: Key, grant: Grant, chosen: Option<u128>, ttl: Nanos) -> Operation<u128>;

    /// Swaps the secret for a grant, once, and tells the hold's mode.
    fn adopt(&mut self, key: Key, secret: u128, claim: &Claim) -> Operation<Option<(Grant, Mode)>>;

    /// Acts, in one atomic step, on the detached hold that has this secret. Returns the lease that the hold has
    /// afterwards, or `None` if there is no such hold.
    fn on_detached(&mut self, key: Key, secret: u128, action: DetachedAction) -> Operation<Option<Nanos>>;

    /// Ends every hold on the name. False if there was none.
    fn force(&mut self, key: Key) -> Operation<bool>;
}

#[derive(Clone, Copy)]
pub enum DetachedAction {
    Ask,
    /// Restarts the lease at this length.
    Extend(Nanos),
    Release,
}

/// The caller passes at most `BATCH` names at once.
pub trait Batches {
    /// Tries each of these distinct names once, exclusively, and never queues; `claim.timeout` only limits how long
    /// the back end may take to answer. `None` for a name that was busy. After an error, none is held.
    fn try_acquire_all(&mut self, keys: &[Key], claim: &Claim) -> Operation<Vec<Option<Grant>>>;

    /// `Backend::release` for each hold.
    fn release_all(&mut self, holds: &[(Key, Grant)]) -> Operation<Vec<crate::error::Result<()>>>;
}

pub const BATCH: usize = 1000;

/// A lock's identity: a prefix followed by a name.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    pub identity: &'a [u8],
    pub prefix_len: usize,
}

impl<'a> Key<'a> {
    pub fn prefix(self) -> &'a [u8] {
        &self.identity[..self.prefix_len]
    }

    #[inline]
    pub fn name(self) -> &'a [u8] {
        &self.identity[self.prefix_len..]
    }

    /// The identity if it is at most `longest` harmless bytes, else `None`.
    pub fn plain(self, longest: usize) -> Option<&'a str> {
        let harmless = |c: &u8| c.is_ascii_alphanumeric() || b"._:@+=,-".contains(c);
        let plain = self.identity.len() <= longest && self.identity.iter().all(harmless);
        str::from_utf8(self.identity).ok().filter(|_| plain)
    }

    /// 57 harmless bytes that stand for an identity that isn't plain.
    pub fn hashed(self) -> String {
        format!("{}{}", super::MARKER, &blake3::hash(self.identity).to_hex()[..48])
    }
}

/// What a caller asks for.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub mode: Mode,
    /// Zero for none. A claim that has a weight compares its limit with the sum of the holders' weights instead of
    /// their number. Only Redis is given one.
    pub weight: u16,
    pub ttl: Nanos,
    pub renew: bool,
    /// The hold ends this long after its grant, renewed or not. It is never less than `ttl`.
    pub max_hold: Nanos,
    /// How long to wait for a busy lock. Zero tries once, thoroughly: a dead holder's lock is not busy.
    pub timeout: Nanos,
    /// The fiber or coroutine; zero outside any.
    pub task: u64,
    /// The thread's other tasks can't run while this one waits.
    pub blocking: bool,
    /// The caller holds other locks, so its wait could be part of a cycle and must show in `Backend::awaited`.
    pub holds_others: bool,
    /// The coarse clock.
    pub at: Nanos,
}

impl Claim {
    /// The lease on a back end that sees a holder die, and so needs no renewal. `None` if the hold needs no lease.
    #[inline]
    pub fn lease_without_renewal(&self) -> Option<Nanos> {
        Some(if self.renew { self.max_hold } else { self.ttl }).filter(|&lease| lease != FOR_EVER)
    }

    /// A try for an exclusive hold without a lease, by a thread that holds nothing.
    #[inline]
    pub fn usual(task: u64, at: Nanos) -> Self {
        Self {
            mode: Mode::Exclusive,
            weight: 0,
            ttl: 0,
            renew: true,
            max_hold: FOR_EVER,
            timeout: 0,
            task,
            blocking: true,
            holds_others: false,
            at,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// For an exception's details or a first look for a cycle: no queue is read, and a slow server gets little time.
    Holders,
    HoldersAndWaiters,
}

/// Something for PHP's error log.
pub enum Notice {
    /// A release that nobody waited for failed with this error.
    Release {
        name: Vec<u8>,
        error: Box<crate::error::Error>,
    },
    Warning(String),
}

/// What a background thread meets while it keeps a hold.
#[derive(Clone, Copy)]
pub enum Incident {
    FailedRenewal,
    Reclaimed,
}

/// Counts incidents at once, from any thread. A `Notice` has to wait for PHP, which may be hung.
pub trait Observer: Send + Sync {
    fn count(&self, kind: super::Kind, name: &[u8], incident: Incident);
}

/// What a thread's back ends share with its locker, which keeps it up to date.
#[derive(Default)]
pub struct Context {
    pub caller: RefCell<Caller>,
    /// Rises whenever `caller` changes.
    pub revision: Cell<u64>,
    /// For the back ends that make files.
    pub files: RefCell<TableOptions>,
    pub observer: RefCell<Option<Arc<dyn Observer>>>,
}
