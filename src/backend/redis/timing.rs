//! The times on which safety rests. No setting changes them, so every client can rely on every other.

use crate::sys::clock::{MILLI, Nanos, SECOND};

/// A running holder reaches each of its servers this often.
pub const HEARTBEAT: Nanos = 200 * MILLI;

/// For how long a server must be seen to take writes before a holder's silence means that it is gone. It is over two
/// heartbeats. Newcomers wait this long for a holder that is overdue, and after a flush.
pub const QUIET: Nanos = 450 * MILLI;

/// The most that the gap between two answers adds to such a wait. A longer gap may have been a stall.
pub const LONGEST_STEP: Nanos = 100 * MILLI;

/// How often those who wait like that ask.
pub const WATCH_POLL: Nanos = 50 * MILLI;

/// For how long a master's answers count after its route was confirmed. It is confirmed again after half of that.
pub const TRUST: Nanos = SECOND;

/// What `QUIET` is on a server that has only just become the master: holders must first find that their old one is not.
pub const MOVING_TIME: Nanos = TRUST + 500 * MILLI;

/// For how long a server that has just become the master grants nothing, so that holders can come back. With a poll on
/// top it is still under 5 seconds.
pub const GRACE: Nanos = 4800 * MILLI;

/// Even a caller whose time is nearly up allows this much for a network step.
pub const LEAST_IO_TIME: Nanos = 250 * MILLI;

/// When enough servers have answered a question, the others get this long.
pub const LINGER: Nanos = 50 * MILLI;
