//! Follows whether a server may evict keys. If it may, each hold also gets a record in a hash that has no expiry, from
//! which the scripts put an evicted lock back.

use super::failure::Failure;
use super::greeting::Info;
use super::session::{Epoch, Session};
use crate::backend::redis::keys;
use crate::backend::redis::scripts::Script;
use crate::sys::clock::{self, Nanos};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// What one session knows of its server's eviction policy.
pub struct Policy {
    /// Once set, it stays set.
    may_evict: AtomicBool,
    read_at: AtomicU64,
    /// For a cluster. Elsewhere the records share a key with the epoch, so their eviction begins a new epoch.
    refuses_allkeys: bool,
}

impl Policy {
    pub fn new(refuses_allkeys: bool) -> Self {
        Self { may_evict: AtomicBool::new(false), read_at: AtomicU64::new(clock::now()), refuses_allkeys }
    }

    pub fn may_evict(&self) -> bool {
        self.may_evict.load(SeqCst)
    }

    pub fn note(&self, may_evict: bool) {
        self.may_evict.fetch_or(may_evict, SeqCst);
    }

    /// Fails for a policy that we refuse. A server may evict even if it has no limit yet, or won't tell its policy.
    pub fn read(&self, memory: &Info) -> Result<(), Failure> {
        let policy: String = memory.get("maxmemory_policy").unwrap_or_default();
        let limited = memory.get::<u64>("maxmemory") != Some(0);
        if limited && self.refuses_allkeys && policy.starts_with("allkeys") {
            return Err(Failure::Unusable(format!(
                "a cluster with maxmemory-policy {policy} can evict a held lock without a trace. Choose a volatile-* \
                 policy or noeviction, or accept the risk with the DSN option grace=0"
            )));
        }
        self.note(policy != "noeviction");
        Ok(())
    }
}

/// The hash that has the record of this lock's holds, if the server needs records.
pub(super) fn records_key(session: &Session, epoch: Epoch, identity: &[u8]) -> Option<Vec<u8>> {
    let own_slot = || keys::global(&session.scope, b"records", Some(keys::slot(identity)));
    epoch.records.then(|| if session.clustered { own_slot() } else { session.state_key.clone() })
}

/// At most once in `interval`, and in the background: reads the policy, which can change at any time, and sweeps some
/// of the records near this lock's.
pub fn maintain(session: &Arc<Session>, identity: &[u8], now: Nanos, interval: Nanos) {
    if now < session.eviction.read_at.load(SeqCst) + interval {
        return;
    }
    session.eviction.read_at.store(now, SeqCst);
    sweep(session, identity);
    if session.allows_info() || session.is_pool() {
        session.environment.reactor.spawn(follow_policy(Arc::clone(session), identity.to_vec()));
    }
}

fn sweep(session: &Session, identity: &[u8]) {
    let Some(records) = records_key(session, session.epoch(), identity) else { return };
    let route = session.is_pool().then_some(identity);
    let mut sweep = Script::Sweep.command(true);
    sweep.arg(1 + usize::from(route.is_some())).arg(route).arg(records).arg(crate::sys::random() as u32);
    session.connection.send([&sweep]);
}

/// Begins an epoch with records if the server may now evict, and closes the connection if we now refuse its policy.
async fn follow_policy(session: Arc<Session>, identity: Vec<u8>) {
    if let Some(pool) = &session.pool {
        session.eviction.note(Box::pin(pool.evicts(&identity)).await.unwrap_or(false));
    } else {
        let memory = session.connection.request(redis::cmd("INFO").arg("memory"), session.dsn.timeout).await;
        if memory.is_ok() && session.eviction.read(&Info::of(&memory)).is_err() {
            return session.connection.close("its eviction policy has changed");
        }
    }
    if session.eviction.may_evict() && !session.epoch().records {
        let _ = session.refresh(clock::now()).await;
    }
}
