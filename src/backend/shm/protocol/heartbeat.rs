//! A waiter's sign of life.

use crate::sys::clock::{MILLI, Nanos, SECOND};

/// How often the first waiter for a name checks on the holder, whose death wakes nobody.
pub const TICK: Nanos = 15 * MILLI;
/// A waiter that is this late loses its turn, but not its place.
const SILENCE: Nanos = 3 * TICK;
/// A waiter that said this long ago that it would park has reached the futex, unless it can't run.
const TIME_TO_PARK: Nanos = 2 * MILLI;
pub const LONGEST_DORMANCY: Nanos = 60 * SECOND;

const ON_FUTEX: u64 = 1;
const DORMANT: u64 = 1 << 63;

/// | State | The waiter | The cell |
/// |---|---|---|
/// | running | runs, polls, or has been unparked | an even time, when that was last known |
/// | parked | is on its futex for about a tick | an odd time, when it parked |
/// | dormant | is on its futex for long, while others watch the holder | the top bit, and when it will wake |
/// | silent | is dead or stopped | a time long ago |
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Heartbeat(pub u64);

impl Heartbeat {
    pub const SILENT: Self = Self(0);

    pub fn running(now: Nanos) -> Self {
        Self(now & !ON_FUTEX)
    }

    pub fn parked(now: Nanos) -> Self {
        Self(now | ON_FUTEX)
    }

    pub fn dormant(until: Nanos) -> Self {
        Self(until | DORMANT)
    }

    #[inline]
    pub fn is_dormant(self) -> bool {
        self.0 & DORMANT != 0
    }

    /// Whether the waiter still counts as one.
    #[inline]
    pub fn is_fresh(self, now: Nanos) -> bool {
        let time = self.0 & !DORMANT;
        let ahead = if self.is_dormant() { LONGEST_DORMANCY + SILENCE } else { SILENCE };
        self != Self::SILENT && now < time + SILENCE && time < now + ahead
    }

    /// Whether the waiter parked so long ago that it must be on its futex, if it can run at all.
    pub fn has_parked(self, now: Nanos) -> bool {
        self.0 & ON_FUTEX != 0 && !self.is_dormant() && now > self.0 + TIME_TO_PARK
    }
}
