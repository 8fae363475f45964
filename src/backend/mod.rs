//! Where locks live. A back end stores holds and queues; the rules about them are in `locker`.

#[cfg(any(feature = "redis", feature = "sql"))]
mod call;
mod flock;
mod kind;
#[cfg(feature = "redis")]
mod lease;
mod legacy;
pub mod operation;
#[cfg(feature = "redis")]
mod redis;
mod shm;
#[cfg(feature = "sql")]
mod sql;
pub mod traits;

pub use kind::{Feature, Kind, open};
pub use shm::FORMAT as TABLE_FORMAT;

use crate::error::{Result, Who};
use crate::sys::clock::Nanos;
pub use crate::sys::shared_file::TableOptions;
use std::cell::Cell;

/// In side keys and hashed names, and therefore in no identity.
pub const MARKER: &str = "__slock__";

/// A lock's identity. The locker keeps it between holds.
#[derive(Debug, Default)]
pub struct Key {
    pub identity: Vec<u8>,
    pub prefix_len: usize,
    /// The back end's own note about this identity; it starts as zeros.
    pub memo: Cell<[u64; 2]>,
}

impl Key {
    pub fn prefix(&self) -> &[u8] {
        &self.identity[..self.prefix_len]
    }

    #[inline]
    pub fn name(&self) -> &[u8] {
        &self.identity[self.prefix_len..]
    }

    /// The identity if it is at most `longest` harmless bytes, else `None`.
    fn plain(&self, longest: usize) -> Option<&str> {
        let harmless = |c: &u8| c.is_ascii_alphanumeric() || b"._:@+=,-".contains(c);
        let plain = self.identity.len() <= longest && self.identity.iter().all(harmless);
        str::from_utf8(&self.identity).ok().filter(|_| plain)
    }

    /// 57 harmless bytes that stand for an identity that isn't plain.
    fn hashed(&self) -> String {
        format!("{MARKER}{}", &blake3::hash(&self.identity).to_hex()[..48])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Exclusive,
    /// Admitted while fewer than this many hold the name.
    Shared(u32),
}

impl Mode {
    pub const READ: Self = Self::Shared(u32::MAX);

    pub fn is_shared(self) -> bool {
        self != Self::Exclusive
    }

    /// Zero for a writer, else the limit: the form that back ends store.
    fn code(self) -> u32 {
        match self {
            Self::Exclusive => 0,
            Self::Shared(limit) => limit,
        }
    }

    fn from_code(code: u32) -> Self {
        if code == 0 { Self::Exclusive } else { Self::Shared(code) }
    }

    /// Whether a waiter in this mode keeps later readers out. Plain readers don't need to.
    pub fn bars_readers(self) -> bool {
        self != Self::READ
    }
}

/// What a caller asks for.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub mode: Mode,
    pub ttl: Nanos,
    pub renew: bool,
    /// The fiber or coroutine; zero outside any.
    pub task: u64,
    /// The coarse clock.
    pub at: Nanos,
    /// How long the caller can wait for the network, if that is less than usual.
    pub patience: Nanos,
}

/// A back end's handle on one hold. As two whole words, it travels in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grant {
    id: u64,
    /// A number of the back end's, above two flags.
    place_and_flags: u64,
}

impl Grant {
    const RECOVERED: u64 = 1;
    const WAITED: u64 = 2;

    #[inline]
    fn new(id: u64, place: usize, recovered: bool) -> Self {
        Self { id, place_and_flags: (place as u64) << 2 | if recovered { Self::RECOVERED } else { 0 } }
    }

    /// A remote back end marks a grant like this if it found the lock busy first.
    fn after_wait(self) -> Self {
        Self { place_and_flags: self.place_and_flags | Self::WAITED, ..self }
    }

    #[inline]
    fn place(self) -> usize {
        (self.place_and_flags >> 2) as usize
    }

    /// The last holder never released: it died, or let its lease run out.
    #[inline]
    pub fn recovered(self) -> bool {
        self.place_and_flags & Self::RECOVERED != 0
    }

    pub fn waited(self) -> bool {
        self.place_and_flags & Self::WAITED != 0
    }
}

/// A back end's handle on one wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// A wait follows, so "busy" may be wrong.
    Quick,
    Full,
}

/// The request on whose behalf locks are taken.
#[derive(Clone, Default)]
pub struct Caller {
    pub script: Vec<u8>,
    pub trace: Vec<u8>,
}

/// One task of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Party {
    pub owner: u128,
    pub task: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Holder {
    pub who: Who,
    /// `None` for a detached or foreign hold.
    pub party: Option<Party>,
}

#[derive(Clone, Debug)]
pub struct Waiter {
    pub who: Who,
    pub party: Party,
    pub ticket: Ticket,
    pub mode: Mode,
    /// Orders waits the same way for everyone who looks.
    pub since: u64,
    /// The owner's other tasks can't run meanwhile.
    pub blocking: bool,
}

/// One lock as it is now.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub identity: Vec<u8>,
    pub shared: bool,
    pub holders: Vec<Holder>,
    /// Oldest first.
    pub waiters: Vec<Waiter>,
}

/// One thread's way to one back end. It never calls PHP, and opens things only when first used.
pub trait Backend {
    /// Takes the lock if that needs no wait.
    fn attempt(&mut self, key: &Key, claim: &Claim, effort: Effort) -> Result<Option<Grant>>;

    /// Starts a wait, which ends with a grant from `wait` or with `leave`.
    fn enqueue(&mut self, _key: &Key, _claim: &Claim, _blocking: bool) -> Ticket {
        Ticket(0)
    }

    /// Waits for at most `block`. It returns early and often, so that the caller can look at signals.
    fn wait(&mut self, key: &Key, claim: &Claim, ticket: Ticket, block: Nanos) -> Result<Option<Grant>>;

    fn leave(&mut self, _key: &Key, _ticket: Ticket) {}

    /// The longest that a waiter may go without calling `wait`.
    fn tick(&self) -> Nanos;

    /// Ends the hold, even on an error. False if it had been lost.
    fn release(&mut self, key: &Key, grant: Grant) -> Result<bool>;

    /// As `release`, but without waiting for a back end that has just failed.
    fn abandon(&mut self, key: &Key, grant: Grant) -> Result<bool> {
        self.release(key, grant)
    }

    /// The lease that is left, `FOR_EVER` without one, or `None` if the hold is lost.
    fn remaining(&mut self, key: &Key, grant: Grant) -> Result<Option<Nanos>>;

    fn view(&mut self, key: &Key, patience: Nanos) -> Result<View>;

    /// Part of `view`, for back ends where a long queue is dear to read.
    fn holders(&mut self, key: &Key, patience: Nanos) -> Result<Vec<Holder>> {
        Ok(self.view(key, patience)?.holders)
    }

    /// Makes a wait visible to `awaited`, and returns the owner and ticket under which views show it.
    fn announce(&mut self, _key: &Key, _ticket: Ticket) -> Option<(u128, Ticket)> {
        None
    }

    /// The locks that an owner waits for.
    fn awaited(&mut self, _owner: u128, _patience: Nanos) -> Result<Vec<View>> {
        Ok(Vec::new())
    }

    /// `Some` exactly where the kind has `Feature::Leases`.
    fn leases(&mut self) -> Option<&mut dyn Leases> {
        None
    }

    /// Called before a request's first use, and when its trace id changes.
    fn introduce(&mut self, _caller: &Caller, _options: &TableOptions) {}

    /// Called when the request has no holds or waits left.
    fn end_request(&mut self) {}
}

/// What only back ends with a record of each hold can do. `false` and `None` mean that the hold is lost.
pub trait Leases {
    fn extend(&mut self, key: &Key, grant: Grant, ttl: Nanos) -> Result<bool>;

    /// A number above all that earlier holds of the name were given.
    fn fence(&mut self, key: &Key, grant: Grant) -> Result<Option<u64>>;

    /// Swaps the grant for a secret, unless it fails or the hold is lost.
    fn detach(&mut self, key: &Key, grant: Grant, ttl: Nanos) -> Result<Option<u128>>;

    /// Swaps the secret for a grant, once. The flag says whether the hold is shared.
    fn adopt(&mut self, key: &Key, secret: u128, claim: &Claim) -> Result<Option<(Grant, bool)>>;

    /// Our locks whose identities start with `prefix`.
    fn list(&mut self, prefix: &[u8]) -> Result<Vec<View>>;

    fn force(&mut self, key: &Key) -> Result<bool>;
}
