//! Holds that we failed to release, and acquires whose outcome we never heard. They are released when Redis answers
//! again, so that they don't keep the lock for the rest of their lease, and so that we don't find it busy ourselves.

use super::quorum::Quorum;
use super::target::Target;
use crate::backend::keeper::locked;
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use futures_util::future::join_all;
use std::collections::HashMap;
use std::sync::Mutex;

const PATIENCE: Nanos = 250 * MILLI;

/// By identity, each with the time when it ends anyway.
#[derive(Default)]
pub struct Orphans(Mutex<HashMap<Vec<u8>, Vec<Orphan>>>);

type Orphan = (Target, Nanos);

impl Orphans {
    pub fn add(&self, target: Target, ttl: Nanos) {
        locked(&self.0).entry(target.identity.clone()).or_default().push((target, clock::now() + ttl));
    }

    pub fn is_empty(&self) -> bool {
        locked(&self.0).is_empty()
    }

    pub fn release(&self, quorum: &Quorum, identity: &[u8], patience: Nanos) -> Result<()> {
        let orphans = locked(&self.0).get(identity).cloned();
        orphans.map_or(Ok(()), |orphans| self.release_these(quorum, &orphans, patience))
    }

    /// Returns when to try again.
    pub fn release_all(&self, quorum: &Quorum) -> Nanos {
        let orphans: Vec<_> = locked(&self.0).values().flatten().cloned().collect();
        self.release_these(quorum, &orphans, PATIENCE).map_or_else(|_| clock::now() + PATIENCE, |()| FOR_EVER)
    }

    fn release_these(&self, quorum: &Quorum, orphans: &[Orphan], patience: Nanos) -> Result<()> {
        let release = async |(target, until): &Orphan| {
            let released =
                if *until > clock::now() { quorum.poll(target.release(), patience).await.map(drop) } else { Ok(()) };
            let mut all = locked(&self.0);
            if let Some(same_name) = all.get_mut(&target.identity).filter(|_| released.is_ok()) {
                same_name.retain(|(other, _)| other.value != target.value);
                same_name.is_empty().then(|| all.remove(&target.identity));
            }
            released
        };
        quorum.run(join_all(orphans.iter().map(release))).into_iter().collect()
    }
}
