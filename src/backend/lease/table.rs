//! The leases that a thread holds on one back end.

use super::Lease;
use crate::sys::locked;
use foldhash::HashMap;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct LeaseTable(Mutex<HashMap<u64, Arc<Lease>>>);

impl LeaseTable {
    pub fn insert(&self, lease: &Arc<Lease>) {
        locked(&self.0).insert(lease.serial, Arc::clone(lease));
    }

    pub fn get(&self, serial: u64) -> Option<Arc<Lease>> {
        locked(&self.0).get(&serial).cloned()
    }

    pub fn remove(&self, serial: u64) {
        locked(&self.0).remove(&serial);
    }

    /// It also gives back the room that a large `lockAll` has left.
    pub fn all(&self) -> Vec<Arc<Lease>> {
        let mut leases = locked(&self.0);
        let room = 2 * leases.len() + 64;
        leases.shrink_to(room);
        leases.values().cloned().collect()
    }
}
