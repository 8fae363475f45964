//! Several servers behind one address: twemproxy, Envoy, Redis Enterprise and serverless caches.
//!
//! The proxy doesn't say which servers it has, and our connection outlives their restarts. So we send probe.lua to a fixed
//! list of keys, the probes, and each server answers with a stamp. All the stamps together stand for the pool as a `run_id`
//! stands for one server: they change if any server forgets, or a probe goes to another server.

use super::signature::Signature;
use crate::backend::redis::keys::{self, SLOTS};
use crate::backend::redis::scripts::Script;
use crate::backend::redis::wire::{Connection, Failure, parse};
use crate::sys::clock::Nanos;
use futures_util::future::{join, join_all, try_join_all};
use std::collections::BTreeSet;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

/// With this many probes, a server that has its fair share of the keys is all but sure to get one.
const LEAST_PROBES: usize = 64;
const PROBES_PER_SERVER: usize = 16;
/// Where keys must share a slot, the probes are this many slots apart. A server has a range of slots that is longer.
const SLOTS_PER_PROBE: usize = SLOTS as usize / LEAST_PROBES;
/// When a server joins, keys may move among the others too. This many probes are all but sure to show that.
const LEAST_WITNESSES: usize = 6;
/// `is_unchanged` asks one in this many of those probes.
const SLOTTED_STRIDE: usize = 8;
const MOST_TRIES: usize = 5;

pub struct Pool {
    pub connection: Arc<Connection>,
    pub scope: Vec<u8>,
    pub is_slotted: bool,
    pub timeout: Nanos,
}

/// Where the probes went at one time.
pub struct Layout {
    /// By probe; `None` if its server was down.
    stamps: Vec<Option<Stamp>>,
    /// The first probe of each server, and the first that found its server down.
    firsts: Vec<usize>,
    /// Never the same again, once the pool has changed.
    pub fingerprint: u64,
}

/// A server's id, which is also its signature, and how often the layout has changed under it.
type Stamp = (u64, u64);

/// What probe.lua says: a stamp, and the epoch that the server keeps.
type Probed = Result<(Stamp, String), Failure>;

impl Layout {
    /// The probe whose server keeps the epoch: the first that is up.
    pub fn keeper(&self) -> usize {
        self.stamps.iter().position(Option::is_some).expect("a survey fails if no server is up")
    }
}

impl Pool {
    /// A key that only leads to a server, and that server's state. The first is scrambled, because some proxies hash weakly.
    pub fn keys_of(&self, probe: usize) -> [Vec<u8>; 2] {
        if self.is_slotted {
            let state = keys::state(&self.scope, Some((probe * SLOTS_PER_PROBE) as u16));
            return [state.clone(), state];
        }
        let name = format!("{:016x}", xxh3_64(&(probe as u64).to_le_bytes()));
        [keys::global(&self.scope, name.as_bytes(), None), keys::state(&self.scope, None)]
    }

    /// A key for each server, including those that are down. A slotted endpoint shows all its keys to one `SCAN`.
    pub async fn keys_for_scan(&self) -> Result<Vec<Option<Vec<u8>>>, Failure> {
        if self.is_slotted {
            return Ok(vec![None]);
        }
        Ok(self.survey().await?.firsts.iter().map(|&probe| self.keys_of(probe).into_iter().next()).collect())
    }

    /// Finds the servers, and tells each the layout. One that knew another layout changes its stamp, so the fingerprint
    /// doesn't come back when the proxy returns to an earlier layout.
    pub async fn survey(&self) -> Result<Layout, Failure> {
        for _ in 0..MOST_TRIES {
            let ids = self.find_servers().await?;
            let mut seen = BTreeSet::new();
            let firsts: Vec<_> = (0..ids.len()).filter(|&probe| seen.insert(ids[probe])).collect();
            let signed = firsts.iter().filter_map(|&probe| Some(self.sign(probe, ids[probe]?)));
            if try_join_all(signed.collect::<Vec<_>>()).await?.contains(&false) {
                continue;
            }
            let layout = [("layout", digest(ids.iter().map(|id| id.unwrap_or(0))))];
            let told = self.ask_all(0..ids.len(), &layout).await?;
            let stamps: Vec<_> = told.iter().map(stamp_of).collect();
            if stamps.iter().zip(&ids).all(|(stamp, id)| stamp.map(|(id, _)| id) == *id) {
                let fingerprint = digest(stamps.iter().flat_map(|stamp| <[u64; 2]>::from(stamp.unwrap_or_default())));
                return Ok(Layout { stamps, firsts, fingerprint });
            }
        }
        Err(Failure::Down(
            "it is a proxy that keeps sending one key to different servers. In twemproxy, set distribution to ketama \
             or modula"
                .into(),
        ))
    }

    /// The id of each probe's server, if that is up.
    async fn find_servers(&self) -> Result<Vec<Option<u64>>, Failure> {
        let (mut found, mut wanted) = (Vec::new(), LEAST_PROBES);
        while found.len() < wanted && found.len() < SLOTS.into() {
            found.extend(self.ask_all(found.len()..wanted, &[]).await?);
            if !self.is_slotted {
                wanted = PROBES_PER_SERVER * found.iter().filter_map(stamp_of).collect::<BTreeSet<_>>().len();
            }
        }
        match &found[0] {
            Err(failure) if found.iter().all(Result::is_err) => Err(failure.clone()),
            _ => Ok(found.iter().map(|probed| Some(stamp_of(probed)?.0)).collect()),
        }
    }

    /// Whether the server has the signature for its id. If not, it gets a new id.
    async fn sign(&self, probe: usize, id: u64) -> Result<bool, Failure> {
        let keys = self.keys_of(probe);
        let is_signed = self.signature(&keys[0]).is(&id.to_string()).await.map_err(Failure::through_proxy)?;
        if !is_signed {
            let new = self.signature(&keys[0]).make().await.map_err(Failure::through_proxy)?;
            self.ask(&keys, &[("id", new.parse().unwrap_or_default()), ("replaces", id)]).await??;
        }
        Ok(is_signed)
    }

    fn signature<'a>(&'a self, key: &'a [u8]) -> Signature<'a> {
        Signature { connection: &self.connection, key, timeout: self.timeout }
    }

    /// Whether no server has forgotten anything since the survey, and no key has moved to another. Where keys must share a
    /// slot, each probe counts as a server. That is too many to ask each time, so it asks a few at random.
    pub async fn is_unchanged(&self, layout: &Layout) -> Result<bool, Failure> {
        let witnesses = if self.is_slotted {
            let first = crate::sys::random() as usize % SLOTTED_STRIDE;
            (first..LEAST_PROBES).step_by(SLOTTED_STRIDE).chain([layout.keeper()]).collect()
        } else {
            (0..LEAST_WITNESSES).chain(layout.firsts.iter().copied()).collect()
        };
        Ok(self.epoch_by(witnesses, layout).await?.is_some())
    }

    /// The pool's epoch, if this lock's server has forgotten nothing since the survey, and no key has moved to another.
    pub async fn check(&self, layout: &Layout, identity: &[u8]) -> Result<Option<String>, Failure> {
        if self.is_slotted {
            let before = usize::from(keys::slot(identity)) / SLOTS_PER_PROBE;
            return self.epoch_by([layout.keeper(), before, (before + 1) % LEAST_PROBES].into(), layout).await;
        }
        let more = if layout.firsts.len() > 1 { LEAST_WITNESSES } else { 0 };
        let witnesses = (0..more).chain(layout.firsts.iter().copied()).collect();
        let own_keys = [identity.to_vec(), keys::state(&self.scope, None)];
        let (own, epoch) = join(self.ask(&own_keys, &[]), self.epoch_by(witnesses, layout)).await;
        let ((own, _), epoch) = (own??, epoch?);
        if epoch.is_none() || layout.stamps.contains(&Some(own)) {
            return Ok(epoch);
        } else if self.survey().await?.fingerprint != layout.fingerprint {
            return Ok(None);
        }
        Err(Failure::Down(
            "it is a proxy, and this lock's server gets so few of its keys that it can't be watched. Raise that \
             server's weight, or accept the risk with the DSN option grace=0"
                .into(),
        ))
    }

    /// The pool's epoch, if these probes find their servers as they were. The keeper must be among them.
    async fn epoch_by(&self, witnesses: BTreeSet<usize>, layout: &Layout) -> Result<Option<String>, Failure> {
        let epochs =
            try_join_all(witnesses.iter().map(|&probe| self.witness(layout, probe)).collect::<Vec<_>>()).await?;
        let keeper = witnesses.range(..layout.keeper()).count();
        Ok(epochs.into_iter().collect::<Option<Vec<_>>>().map(|mut epochs| epochs.swap_remove(keeper)))
    }

    /// The epoch that the probe's server keeps, which may be empty; `None` if that server is not as it was.
    async fn witness(&self, layout: &Layout, probe: usize) -> Result<Option<String>, Failure> {
        let (keys, expected) = (self.keys_of(probe), layout.stamps[probe]);
        let is_signed = async {
            match expected.filter(|_| layout.firsts.contains(&probe)) {
                Some((id, _)) => self.signature(&keys[0]).is(&id.to_string()).await.unwrap_or(false),
                None => true,
            }
        };
        let (probed, is_signed) = join(self.ask(&keys, &[]), is_signed).await;
        let probed = probed?;
        Ok((is_signed && stamp_of(&probed) == expected).then(|| probed.map(|(_, epoch)| epoch).unwrap_or_default()))
    }

    async fn ask_all(&self, probes: std::ops::Range<usize>, named: &[(&str, u64)]) -> Result<Vec<Probed>, Failure> {
        let keys: Vec<_> = probes.map(|probe| self.keys_of(probe)).collect();
        join_all(keys.iter().map(|keys| self.ask(keys, named)).collect::<Vec<_>>()).await.into_iter().collect()
    }

    /// Runs probe.lua. The inner error is that of a server that the proxy has twice failed to reach.
    async fn ask(&self, keys: &[Vec<u8>; 2], named: &[(&str, u64)]) -> Result<Probed, Failure> {
        let (mut with_source, mut has_failed) = (false, false);
        loop {
            let mut command = Script::Probe.command(with_source);
            command.arg(2).arg(keys).arg("id").arg(crate::sys::random() as u64).arg(named);
            match self.connection.request(&command, self.timeout).await.map_err(Failure::through_proxy) {
                Ok(reply) => return parse(reply.value).map(|(id, changes, epoch)| Ok(((id, changes), epoch))),
                Err(failure) if failure.is("NOSCRIPT") && !with_source => with_source = true,
                Err(Failure::Upstream(_)) if !has_failed => has_failed = true,
                Err(failure @ Failure::Upstream(_)) => return Ok(Err(failure)),
                Err(failure) if failure.is("LOADING") || failure.is("BUSY") => return Ok(Err(failure)),
                Err(failure) => return Err(failure),
            }
        }
    }
}

fn stamp_of(probed: &Probed) -> Option<Stamp> {
    probed.as_ref().ok().map(|&(stamp, _)| stamp)
}

/// Every version must compute the same.
fn digest(numbers: impl Iterator<Item = u64>) -> u64 {
    xxh3_64(&numbers.flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}
