//! The record of this thread's leases, and the chore that renews them.

use super::call::{Call, Effect, millis};
use super::quorum::Quorum;
use crate::backend::keeper::locked;
use crate::dsn;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use futures_util::future::join_all;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

const BATCH: usize = 256;

/// By grant.
pub type Leases = Arc<Mutex<HashMap<u64, Lease, foldhash::fast::RandomState>>>;

/// What names one hold to the nodes.
pub struct Target {
    pub identity: Vec<u8>,
    pub value: Vec<u8>,
    /// Empty except on RedLock.
    pub memory: Vec<u8>,
}

pub struct Lease {
    /// A new one after `extend`, which tells a renewal that was under way that it is out of date.
    pub target: Arc<Target>,
    pub ttl: Nanos,
    /// Counted from before the request that got it. Once this has passed, the hold is lost for good.
    pub valid_until: Nanos,
    /// `FOR_EVER` if it isn't renewed.
    pub renew_at: Nanos,
}

impl Target {
    pub fn call(&self, op: &str, effect: Effect) -> Call {
        Call::script(op, &self.identity, &self.value, &self.memory, effect)
    }

    /// `renew` or `extend`.
    pub fn prolong(&self, op: &str, ttl: Nanos) -> Call {
        self.call(op, Effect::Grants).arg(millis(ttl)).arg(founder())
    }
}

/// Names one request, in case it is the first that a RedLock node remembers.
pub fn founder() -> u64 {
    clock::wall()
}

impl Lease {
    pub fn left(&self) -> Option<Nanos> {
        self.valid_until.checked_sub(clock::now()).filter(|&left| left > 0)
    }
}

pub fn chore(leases: Leases, dsns: Vec<dsn::Redis>, red_lock: bool) -> impl FnMut() -> Nanos + Send {
    let mut quorum = None;
    move || {
        let now = clock::now();
        // Renewing a little early puts leases that began at different times into one batch.
        let mut due: Vec<_> = locked(&leases)
            .iter()
            .filter(|(_, lease)| lease.valid_until > now && lease.renew_at <= now + lease.ttl / 6)
            .map(|(&id, lease)| (lease.valid_until, id, lease.ttl, Arc::clone(&lease.target)))
            .collect();
        due.sort_unstable_by_key(|&(valid_until, ..)| valid_until);
        if !due.is_empty() {
            quorum = quorum.take().or_else(|| Quorum::new(&dsns, red_lock).ok());
            let Some(quorum) = &quorum else { return now + 100 * MILLI };
            for batch in due.chunks(BATCH) {
                quorum
                    .run(join_all(batch.iter().map(|(_, id, ttl, target)| renew(quorum, &leases, *id, *ttl, target))));
            }
        }
        let now = clock::now();
        locked(&leases)
            .values()
            .filter(|lease| lease.valid_until > now)
            .map(|lease| lease.renew_at)
            .min()
            .unwrap_or(FOR_EVER)
    }
}

async fn renew(quorum: &Quorum, leases: &Leases, id: u64, ttl: Nanos, target: &Arc<Target>) {
    let wanted = |lease: &Lease| Arc::ptr_eq(&lease.target, target) && lease.left().is_some();
    if !locked(leases).get(&id).is_some_and(wanted) {
        return;
    }
    let sent = clock::now();
    let renewed = quorum.poll(target.prolong("renew", ttl), (ttl / 3).max(20 * MILLI)).await;
    if let Some(lease) = locked(leases).get_mut(&id).filter(|lease| wanted(lease)) {
        match renewed {
            Ok(Some(_)) => (lease.valid_until, lease.renew_at) = (sent + quorum.validity(ttl), sent + ttl / 3),
            Ok(None) => lease.valid_until = 0,
            Err(_) => lease.renew_at = clock::now() + (ttl / 20).clamp(MILLI, 100 * MILLI),
        }
    }
}
