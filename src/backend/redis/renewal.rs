//! The record of this thread's leases, and the chore that renews them.

use super::ballot::request_id;
use super::call::{Call, code, millis};
use super::node::Reply;
use super::orphans::Orphans;
use super::quorum::{Enough, Quorum};
use super::target::Target;
use crate::backend::keeper::locked;
use crate::dsn;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use futures_util::{StreamExt, stream};
use redis::Value;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

const BATCH: usize = 256;

/// By grant.
pub type Leases = Arc<Mutex<HashMap<u64, Lease, foldhash::fast::RandomState>>>;

pub struct Lease {
    /// A new one after `extend`, which tells a renewal that was under way that it is out of date.
    pub target: Arc<Target>,
    pub ttl: Nanos,
    /// Counted from before the request that got it. Once this has passed, the hold is lost for good.
    pub valid_until: Nanos,
    /// `FOR_EVER` if it isn't renewed.
    pub renew_at: Nanos,
}

impl Lease {
    pub fn left(&self) -> Option<Nanos> {
        self.valid_until.checked_sub(clock::now()).filter(|&left| left > 0)
    }
}

/// A lease that is to be renewed.
struct Due {
    id: u64,
    ttl: Nanos,
    target: Arc<Target>,
}

pub fn chore(
    leases: Leases,
    orphans: Arc<Orphans>,
    dsns: Vec<dsn::Redis>,
    red_lock: bool,
) -> impl FnMut() -> Nanos + Send {
    let mut quorum = None;
    move || {
        let now = clock::now();
        // Renewing a little early puts leases that began at different times into one batch.
        let mut due: Vec<_> = locked(&leases)
            .iter()
            .filter(|(_, lease)| lease.valid_until > now && lease.renew_at <= now + lease.ttl / 6)
            .map(|(&id, lease)| Due { id, ttl: lease.ttl, target: Arc::clone(&lease.target) })
            .collect();
        due.sort_unstable_by(|a, b| (a.ttl, &a.target.memory, a.id).cmp(&(b.ttl, &b.target.memory, b.id)));
        let mut next = FOR_EVER;
        if !due.is_empty() || !orphans.is_empty() {
            quorum = quorum.take().or_else(|| Quorum::new(&dsns, red_lock).ok());
            let Some(quorum) = &quorum else { return now + 100 * MILLI };
            // A script on a cluster can't span slots, and a frozen master must not hold up the others' turn.
            let (per_script, at_once) = if quorum.nodes[0].clustered() { (1, 32 * BATCH) } else { (BATCH, 4) };
            let alike = due.chunk_by(|a, b| (a.ttl, &a.target.memory) == (b.ttl, &b.target.memory));
            let batches = stream::iter(alike.flat_map(|alike| alike.chunks(per_script)));
            quorum.run(batches.for_each_concurrent(at_once, |batch| renew(quorum, &leases, batch)));
            next = orphans.release_all(quorum);
        }
        let now = clock::now();
        locked(&leases)
            .values()
            .filter(|lease| lease.valid_until > now)
            .map(|lease| lease.renew_at)
            .fold(next, Nanos::min)
    }
}

async fn renew(quorum: &Quorum, leases: &Leases, batch: &[Due]) {
    let stands = |due: &Due, lease: &Lease| Arc::ptr_eq(&lease.target, &due.target) && lease.left().is_some();
    let batch: Vec<_> =
        batch.iter().filter(|due| locked(leases).get(&due.id).is_some_and(|lease| stands(due, lease))).collect();
    let Some(&Due { ttl, target, .. }) = batch.first() else { return };
    let (ttl, sent) = (*ttl, clock::now());
    let call = Call::renew_all(&batch.iter().map(|due| &due.target.identity[..]).collect::<Vec<_>>(), &target.memory)
        .arg(millis(ttl))
        .arg(request_id());
    let call = batch.iter().fold(call, |call, due| call.arg(&due.target.value));
    let verdict = |answers: &_, at: usize| {
        quorum.tally(answers, |reply: &Reply| matches!(&reply.value, Value::Array(each) if each.get(at + 1).is_some_and(|one| code(one) > 0)))
    };
    let enough =
        |answers: &_| if (0..batch.len()).all(|at| verdict(answers, at).is_some()) { Enough::Yes } else { Enough::No };
    let answers = quorum.ask(call, (ttl / 3).max(20 * MILLI), enough).await;
    let mut leases = locked(leases);
    for (at, due) in batch.iter().enumerate() {
        let Some(lease) = leases.get_mut(&due.id).filter(|lease| stands(due, lease)) else { continue };
        match verdict(&answers, at) {
            Some(true) => (lease.valid_until, lease.renew_at) = (sent + quorum.validity(ttl), sent + ttl / 3),
            Some(false) => lease.valid_until = 0,
            None => lease.renew_at = clock::now() + (ttl / 20).clamp(MILLI, 100 * MILLI),
        }
    }
}
