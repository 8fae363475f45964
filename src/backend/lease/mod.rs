//! Holds that a server ends unless they are renewed, as their holder keeps track of them. Nothing here does I/O.

mod state;
mod table;

pub use state::{Acquisition, Part, State};
pub use table::LeaseTable;

use super::Mode;
use super::traits::Key;
use crate::sys::locked;
use std::sync::{Mutex, MutexGuard};

/// One hold, from the first request for it until its release is confirmed.
pub struct Lease {
    pub serial: u64,
    pub mode: Mode,
    /// What stands for this hold on the servers.
    pub value: Vec<u8>,
    identity: Vec<u8>,
    prefix_len: usize,
    state: Mutex<State>,
}

impl Lease {
    pub fn new(key: Key, mode: Mode, (serial, value): (u64, Vec<u8>), state: State) -> Self {
        Self { serial, mode, value, identity: key.identity.to_vec(), prefix_len: key.prefix_len, state: state.into() }
    }

    pub fn key(&self) -> Key<'_> {
        Key { identity: &self.identity, prefix_len: self.prefix_len }
    }

    /// Messages from a server lock this too, so don't use a connection while it is locked.
    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }
}
