//! The numbers by which objects and holds are known.

use smallvec::SmallVec;
use std::num::NonZeroU32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(u64);

impl ObjectId {
    /// Owns the holds that no object may release: lingering ones, and those that are being detached.
    pub const REQUEST: Self = Self(0);

    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// PHP code that runs during a wait may end any hold, so an id can outlive its hold. It never names another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HoldId {
    pub(super) slot: HoldSlot,
    pub(super) serial: u64,
}

pub type HoldIds = SmallVec<[HoldId; 8]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HoldSlot(NonZeroU32);

impl HoldSlot {
    pub(super) fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub(super) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}
