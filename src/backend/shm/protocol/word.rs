//! An entry's first cell. A compare-and-swap of it is the one step that commits any change to the entry.

use crate::backend::shm::file::layout::NOBODY;

/// | Kind | The entry | `who` |
/// |---|---|---|
/// | `Empty` | is unused | |
/// | `Writing` | is being filled in; only its writer may touch it | the writer |
/// | `Cancelled` | as `Writing`, but a rival for the name forbids it to commit | the writer |
/// | `Free` | has a name that nobody holds; anyone may reuse it | |
/// | `Held` | has a name and its exclusive holder | the holder, or `NOBODY` if detached |
/// | `HandedOff` | has a name that only one waiter may take | the waiter's record |
/// | `Shared` | has a name whose holders have `Reader` entries, their slots | how many slots to look at |
/// | `Reader` | is one reader's hold on a `Shared` entry | the reader, or `NOBODY` if detached |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    Empty,
    Writing,
    Cancelled,
    Reader,
    Free,
    Held,
    HandedOff,
    Shared,
}

/// From the lowest bit: the kind (3), three flags, `who` (16), and a version (42) that rises with every change
/// except to the flags and `disowned`. So a swap that succeeds proves that nothing happened to the entry since the word
/// was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u64);

/// A waiter may be parked, so whoever ends this state must look at the queue.
pub const PARKED: u64 = 1 << 3;
/// The hold ends at the time in the lease cell.
pub const LEASED: u64 = 1 << 4;
/// The last holder never released. Only statistics care.
pub const ORPHANED: u64 = 1 << 5;

const FLAGS: u64 = PARKED | LEASED | ORPHANED;
const WHO_SHIFT: u32 = 6;
const VERSION_SHIFT: u32 = 22;

impl Word {
    #[inline]
    pub fn kind(self) -> WordKind {
        match self.0 & 7 {
            0 => WordKind::Empty,
            1 => WordKind::Writing,
            2 => WordKind::Cancelled,
            3 => WordKind::Reader,
            4 => WordKind::Free,
            5 => WordKind::Held,
            6 => WordKind::HandedOff,
            _ => WordKind::Shared,
        }
    }

    #[inline]
    pub fn is_named(self) -> bool {
        matches!(self.kind(), WordKind::Free | WordKind::Held | WordKind::HandedOff | WordKind::Shared)
    }

    pub fn is_reusable(self) -> bool {
        matches!(self.kind(), WordKind::Empty | WordKind::Free)
    }

    /// Whether `who` is an owner.
    pub fn is_owned(self) -> bool {
        matches!(self.kind(), WordKind::Held | WordKind::Reader | WordKind::Writing | WordKind::Cancelled)
    }

    #[inline]
    pub fn who(self) -> u16 {
        (self.0 >> WHO_SHIFT) as u16
    }

    #[inline]
    pub fn version(self) -> u64 {
        self.0 >> VERSION_SHIFT
    }

    /// Marks a cell as written for this hold, in the cell's top 24 bits.
    #[inline]
    pub fn stamp(self) -> u64 {
        self.version() << 40
    }

    /// The bits of a cell below its stamp, if it was written for this hold.
    pub fn unstamp(self, cell: u64) -> Option<u64> {
        ((cell ^ self.stamp()) >> 40 == 0).then_some(cell ^ self.stamp())
    }

    /// The next state, with no flags.
    #[inline]
    pub fn next(self, kind: WordKind, who: u16) -> Self {
        Self((self.version() + 1) << VERSION_SHIFT | u64::from(who) << WHO_SHIFT | kind as u64)
    }

    /// The same hold with `NOBODY` as its owner.
    pub fn disowned(self) -> Self {
        self.with(u64::from(NOBODY) << WHO_SHIFT)
    }

    #[inline]
    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    #[inline]
    pub fn with(self, flags: u64) -> Self {
        Self(self.0 | flags)
    }

    /// Whether both are the same state, whatever their flags.
    #[inline]
    pub fn is(self, other: Self) -> bool {
        (self.0 ^ other.0) & !FLAGS == 0
    }
}
