//! The servers behind a proxy such as twemproxy, which sends each command to the server that has its first key.
//!
//! The proxy doesn't say which servers it has, and our connection outlives their restarts. So we send shard.lua to a
//! fixed list of keys, the probes, and each server answers with a stamp. All the stamps together stand for the pool as a
//! `run_id` stands for one server: if any changes, or a probe goes to another server, a new epoch begins.

use super::connection::{Connection, Reply};
use super::failure::Failure;
use super::parse;
use crate::backend::redis::keys;
use crate::backend::redis::scripts::Script;
use crate::sys::clock::Nanos;
use futures_util::future::join_all;
use redis::{Cmd, Value};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::xxh3_64;

/// With this many probes, a server that has its fair share of the keys is all but sure to get one.
const LEAST_PROBES: usize = 64;
const PROBES_PER_SERVER: usize = 16;
/// When a server joins, keys may move among the others too. This many probes are all but sure to show that.
const LEAST_WITNESSES: usize = 6;
const MOST_TRIES: usize = 4;

pub struct Pool {
    pub connection: Arc<Connection>,
    pub scope: Vec<u8>,
    pub state_key: Vec<u8>,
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
    /// Whether any server may evict keys.
    pub evicts: bool,
}

/// A server's id, and how often the layout has changed under it.
type Stamp = (u64, u64);

/// What shard.lua says.
struct Probe {
    stamp: Stamp,
    epoch: Value,
    evicts: bool,
}

/// As shard.lua describes it.
#[derive(Clone, Copy)]
enum Depth {
    Stamp,
    Restart,
    Policy,
}

pub enum Check {
    /// The pool is as it was, and this is its stored epoch.
    Unchanged(Value),
    Changed,
    /// The lock's server is none of those that the probes found.
    UnknownServer,
}

impl Layout {
    /// A probe for each server, including those that are down.
    pub fn servers(&self) -> &[usize] {
        &self.firsts
    }

    /// The probe whose server keeps the epoch: the first that is up.
    pub fn epoch_probe(&self) -> usize {
        self.stamps.iter().position(Option::is_some).expect("a survey fails if no server is up")
    }
}

/// A key that is never stored, and only leads to a server. It is scrambled, because some proxies hash weakly.
pub fn probe(scope: &[u8], number: usize) -> Vec<u8> {
    keys::global(scope, format!("{:016x}", xxh3_64(&(number as u64).to_le_bytes())).as_bytes(), None)
}

/// A command that is answered only when all servers have answered or failed. The proxy answers `PING` by itself.
pub fn ping_all(scope: &[u8]) -> Cmd {
    redis::cmd("MGET").arg((0..LEAST_PROBES).map(|number| probe(scope, number)).collect::<Vec<_>>()).take()
}

impl Pool {
    /// Finds the servers, and tells each the layout. One that knew another layout changes its stamp, so the fingerprint
    /// doesn't come back when the proxy returns to an earlier layout.
    pub async fn survey(&self) -> Result<Layout, Failure> {
        for _ in 0..MOST_TRIES {
            let ids = self.find_servers().await?;
            let mut seen = BTreeSet::new();
            let firsts: Vec<_> = (0..ids.len()).filter(|&number| seen.insert(ids[number])).collect();
            let count = if firsts.len() == 1 { 1 } else { ids.len() };
            let depth = |number| if firsts.contains(&number) { Depth::Policy } else { Depth::Stamp };
            let questions: Vec<_> = (0..count).map(|number| (probe(&self.scope, number), depth(number))).collect();
            let shards = self.ask(&questions, Some(digest(ids.iter().map(|id| id.unwrap_or(0))))).await?;
            let stamps: Vec<_> = shards.iter().map(stamp_of).collect();
            if stamps.iter().zip(&ids).all(|(stamp, id)| stamp.map(|(id, _)| id) == *id) {
                let fingerprint = digest(stamps.iter().flat_map(|stamp| <[u64; 2]>::from(stamp.unwrap_or_default())));
                let evicts = firsts.iter().any(|&number| shards[number].as_ref().is_ok_and(|shard| shard.evicts));
                return Ok(Layout { stamps, firsts, fingerprint, evicts });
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
        let (mut shards, mut wanted) = (Vec::new(), LEAST_PROBES);
        while shards.len() < wanted && shards.len() < keys::SLOTS.into() {
            let probes = (shards.len()..wanted).map(|number| (probe(&self.scope, number), Depth::Stamp));
            shards.extend(self.ask(&probes.collect::<Vec<_>>(), None).await?);
            wanted =
                PROBES_PER_SERVER * shards.iter().flatten().map(|shard| shard.stamp.0).collect::<BTreeSet<_>>().len();
        }
        match &shards[0] {
            Err(failure) if shards.iter().all(Result::is_err) => Err(failure.clone()),
            _ => Ok(shards.iter().map(|shard| Some(stamp_of(shard)?.0)).collect()),
        }
    }

    /// Whether this lock's server has forgotten nothing since the survey, and no key has moved to another server.
    pub async fn check(&self, layout: &Layout, identity: &[u8]) -> Result<Check, Failure> {
        let mut witnesses = BTreeSet::new();
        if layout.firsts.len() > 1 {
            witnesses.extend((0..LEAST_WITNESSES).chain(layout.firsts.iter().copied()));
        }
        let probes = witnesses.iter().map(|&number| (probe(&self.scope, number), Depth::Stamp));
        let mut shards =
            self.ask(&probes.chain([(identity.to_vec(), Depth::Restart)]).collect::<Vec<_>>(), None).await?;
        let own = shards.pop().expect("the lock's server was asked")?;
        if witnesses.iter().zip(&shards).any(|(&number, shard)| stamp_of(shard) != layout.stamps[number]) {
            return Ok(Check::Changed);
        }
        if !layout.stamps.contains(&Some(own.stamp)) {
            return Ok(Check::UnknownServer);
        }
        let keeps_epoch = |shard: &Probe| Some(shard.stamp) == layout.stamps[layout.epoch_probe()];
        let keeper = shards.into_iter().flatten().chain([own]).find(keeps_epoch);
        Ok(keeper.map_or(Check::Changed, |shard| Check::Unchanged(shard.epoch)))
    }

    /// Whether this lock's server may evict keys.
    pub async fn evicts(&self, identity: &[u8]) -> Result<bool, Failure> {
        Ok(self.ask(&[(identity.to_vec(), Depth::Policy)], None).await?.remove(0)?.evicts)
    }

    /// Runs shard.lua on the server of each key. The inner error is that of a server that has failed twice.
    async fn ask(
        &self,
        questions: &[(Vec<u8>, Depth)],
        layout: Option<u64>,
    ) -> Result<Vec<Result<Probe, Failure>>, Failure> {
        let layout = layout.map(|layout| layout.to_string()).unwrap_or_default();
        let next_id = AtomicU64::new(crate::sys::random() as u64);
        let send = |at: usize, unseen: bool| {
            let ((key, depth), mut command) = (&questions[at], Script::Shard.command(unseen));
            let new_id = next_id.fetch_add(1, Relaxed);
            command.arg(2).arg(key).arg(&self.state_key).arg(new_id).arg(*depth as u8).arg(unseen).arg(&layout);
            let [sent] = self.connection.send([&command]);
            self.connection.reply(sent, self.timeout)
        };
        let (mut replies, mut has_failed) = (Vec::new(), false);
        for _ in 0..MOST_TRIES {
            replies = join_all((0..questions.len()).map(|at| send(at, false))).await;
            let failures = || replies.iter().enumerate().filter_map(|(at, reply)| Some((at, reply.as_ref().err()?)));
            if let Some((_, failure)) = failures().find(|(_, failure)| !matches!(failure, Failure::Refused { .. })) {
                return Err(failure.clone());
            }
            let loads = failures().filter(|(_, failure)| failure.is("NOSCRIPT")).map(|(at, _)| send(at, true));
            let loaded = join_all(loads.collect::<Vec<_>>()).await;
            if let Some(Err(failure)) = loaded.first().filter(|_| loaded.len() == questions.len()) {
                return Err(failure.clone().through_proxy());
            }
            if loaded.is_empty() && (failures().next().is_none() || std::mem::replace(&mut has_failed, true)) {
                break;
            }
        }
        Ok(replies.into_iter().map(read).collect())
    }
}

fn read(reply: Result<Reply, Failure>) -> Result<Probe, Failure> {
    let (id, changes, epoch, policy): (u64, u64, Value, String) = parse(reply.map_err(Failure::through_proxy)?.value)?;
    Ok(Probe { stamp: (id, changes), epoch, evicts: policy != "noeviction" })
}

fn stamp_of(shard: &Result<Probe, Failure>) -> Option<Stamp> {
    shard.as_ref().ok().map(|shard| shard.stamp)
}

/// Every version must compute the same.
fn digest(numbers: impl Iterator<Item = u64>) -> u64 {
    xxh3_64(&numbers.flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}
