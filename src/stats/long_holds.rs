//! Logs a long hold while it lasts. The watchdog's thread does that, because PHP's may be hung.

use super::log::Log;
use crate::backend::Kind;
use crate::sys::clock::{self, Nanos, seconds};
use crate::sys::locked;
use crate::sys::watchdog::{PeriodicCheck, Watch};
use serde_json::json;
use smallvec::SmallVec;
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, Mutex};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The thread has other checks to make.
const MOST_LINES_PER_CHECK: usize = 1000;

/// A forked child must not use its parent's.
pub struct LongHolds {
    shared: Arc<Mutex<WatchedHolds>>,
    _watch: Option<Watch>,
}

struct WatchedHolds {
    log: Log,
    /// The holds that have yet to be logged, by their start on the coarse clock and a hash of their lock.
    holds: BTreeMap<(Nanos, u64), Watched>,
}

struct Watched {
    kind: Kind,
    name: SmallVec<[u8; 48]>,
    trace: SmallVec<[u8; 48]>,
    /// Readers of one lock can begin in the same tick.
    count: usize,
}

impl LongHolds {
    pub fn start(log: Log) -> Self {
        let shared = Arc::new(Mutex::new(WatchedHolds { log, holds: BTreeMap::new() }));
        Self { _watch: Watch::start(Arc::clone(&shared) as _), shared }
    }

    pub fn configure(&self, log: &Log) {
        let mut shared = locked(&self.shared);
        shared.log.clone_from(log);
        if !log.watches_holds() {
            shared.holds.clear();
        }
    }

    pub fn add(&self, (kind, name): (Kind, &[u8]), since: Nanos, trace: &[u8]) {
        let new = || Watched { kind, name: SmallVec::from_slice(name), trace: SmallVec::from_slice(trace), count: 0 };
        locked(&self.shared).holds.entry(key(kind, name, since)).or_insert_with(new).count += 1;
    }

    pub fn remove(&self, (kind, name): (Kind, &[u8]), since: Nanos) {
        if let Entry::Occupied(mut entry) = locked(&self.shared).holds.entry(key(kind, name, since)) {
            entry.get_mut().count -= 1;
            if entry.get().count == 0 {
                entry.remove();
            }
        }
    }
}

fn key(kind: Kind, name: &[u8], since: Nanos) -> (Nanos, u64) {
    (since, xxh3_64_with_seed(name, kind as u64))
}

impl WatchedHolds {
    /// Takes out the oldest hold if it is long, and tells its length so far.
    fn take_long(&mut self) -> Option<(Watched, Nanos, Log)> {
        let oldest = self.holds.first_entry()?;
        let held = clock::coarse().saturating_sub(oldest.key().0);
        (held >= self.log.long_hold).then(|| (oldest.remove(), held, self.log.clone()))
    }
}

impl PeriodicCheck for Mutex<WatchedHolds> {
    fn check(&self) {
        for (hold, held, log) in std::iter::from_fn(|| locked(self).take_long()).take(MOST_LINES_PER_CHECK) {
            // The line at the release will meet the same error, and PHP's thread can report it.
            let _ = log.write("still_held", hold.kind, &hold.name, &hold.trace, json!({ "held": seconds(held) }));
        }
    }
}
