//! Where locks live. A back end stores holds and queues; the rules about them are in `locker`.

#[cfg(any(feature = "redis", feature = "sql"))]
mod call;
mod flock;
mod kind;
pub mod operation;
#[cfg(feature = "redis")]
mod redis;
mod shm;
#[cfg(feature = "sql")]
mod sql;
pub mod traits;

pub use kind::{Feature, Kind, open};
pub use shm::{FORMAT as TABLE_FORMAT, FastLocks, LongIdentity};

use crate::error::Who;
pub use crate::sys::shared_file::TableOptions;

/// In side keys and hashed names, and therefore in no identity.
pub const MARKER: &str = "__slock__";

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

/// A back end's handle on one hold. As two whole words, it travels in registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
