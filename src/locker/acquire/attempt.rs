//! What one call asks for on one lock.

use crate::backend::traits::{Claim, Key};
use crate::stats::StatsRow;

pub struct LockAttempt {
    pub identity: Vec<u8>,
    pub prefix_len: usize,
    pub claim: Claim,
    pub row: StatsRow,
    /// A lingering hold was released for it, so its own hold must linger in turn.
    pub replaces_lingering: bool,
}

impl LockAttempt {
    pub fn key(&self) -> Key<'_> {
        Key { identity: &self.identity, prefix_len: self.prefix_len }
    }
}

/// What a busy lock means to the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfBusy {
    ReturnNothing,
    Fail,
}
