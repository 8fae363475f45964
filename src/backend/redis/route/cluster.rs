//! Asks a cluster's nodes for its masters. A deposed master still names itself, so a master is agreed only if a majority
//! of the other masters names it.

use super::servers::Servers;
use super::topology::{Shard, Topology, distinct};
use crate::backend::redis::keys::SLOTS;
use crate::backend::redis::wire::{Connection, Failure, Server, parse};
use crate::dsn::Address;
use crate::sys::clock::Nanos;
use redis::Value;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Who was asked, and what it said.
type NodeOpinion = (Address, Topology);

pub async fn survey(servers: &Servers, witnesses: &[Address]) -> Result<Topology, Failure> {
    let (ask, enough) =
        (|node, at: &Address| ask(node, at.clone()), |opinions: &[NodeOpinion]| count(opinions).is_agreed());
    Ok(count(&servers.ask(witnesses, &servers.dsn.login, ask, enough).await?))
}

/// Enough masters to agree on each of them, if all answer.
pub fn fewest_witnesses(known: &Topology) -> Vec<Address> {
    let masters = known.masters().len();
    known.witnesses.iter().take(masters.min(masters.saturating_sub(1) / 2 + 2)).cloned().collect()
}

async fn ask(node: Arc<Server>, at: Address) -> Result<NodeOpinion, Failure> {
    let reply = node.connection().await?.request(redis::cmd("CLUSTER").arg("SLOTS"), node.dsn.timeout).await?;
    let address = |member: &Value| {
        let [named, Value::Int(port), ..] = member.as_sequence()? else { return None };
        // A node that doesn't know its own address leaves it out.
        let named = parse::<String>(named.clone()).ok().filter(|named| !named.is_empty());
        Some(Address { host: named.unwrap_or_else(|| at.host.clone()), port: u16::try_from(*port).ok()? })
    };
    let mut witnesses = Vec::new();
    let shard = |range: &Value| {
        let [Value::Int(first), Value::Int(last), master, replicas @ ..] = range.as_sequence()? else { return None };
        witnesses.extend(replicas.iter().filter_map(address));
        let slots = u16::try_from(*first).ok()?..=u16::try_from(*last).ok().filter(|&last| last < SLOTS)?;
        Some(Shard { slots, master: address(master)?, replicas: replicas.len(), is_agreed: false })
    };
    let mut shards: Vec<_> = reply.value.as_sequence().unwrap_or_default().iter().filter_map(shard).collect();
    shards.sort_by_key(|shard| *shard.slots.start());
    Ok((at, Topology { shards, witnesses }))
}

/// Each slot goes to the master that most nodes name.
fn count(opinions: &[NodeOpinion]) -> Topology {
    let ranges = opinions.iter().flat_map(|(_, opinion)| &opinion.shards).map(|shard| &shard.slots);
    let cuts: BTreeSet<u16> = ranges.flat_map(|slots| [*slots.start(), *slots.end() + 1]).collect();
    let names = |opinion: &Topology, slot, master: &Address| opinion.shard(slot).is_some_and(|it| it.master == *master);
    let winner = |(&first, &end): (&u16, &u16)| {
        let votes = |shard: &Shard| opinions.iter().filter(|(_, opinion)| names(opinion, first, &shard.master)).count();
        let shards = opinions.iter().filter_map(|(_, opinion)| opinion.shard(first));
        Some(Shard { slots: first..=end - 1, ..shards.max_by_key(|shard| (votes(shard), shard.replicas))?.clone() })
    };
    let mut shards: Vec<_> = cuts.iter().zip(cuts.iter().skip(1)).filter_map(winner).collect();
    let masters = distinct(shards.iter().map(|shard| &shard.master));
    for shard in &mut shards {
        let is_for_it = |(witness, opinion): &&NodeOpinion| {
            *witness != shard.master && masters.contains(witness) && names(opinion, *shard.slots.start(), &shard.master)
        };
        shard.is_agreed = 2 * opinions.iter().filter(is_for_it).count() > masters.len() - 1;
    }
    let replicas = opinions.iter().flat_map(|(_, opinion)| &opinion.witnesses);
    Topology { witnesses: distinct(masters.iter().chain(replicas)), shards }
}

/// How many replicas this node has. Unlike `CLUSTER SLOTS`, this counts those that it takes for dead.
pub async fn count_replicas(connection: &Connection, timeout: Nanos) -> Result<usize, Failure> {
    let nodes: String = parse(connection.request(redis::cmd("CLUSTER").arg("NODES"), timeout).await?.value)?;
    let field = |line: &'_ str, at| line.split(' ').nth(at).unwrap_or_default().to_owned();
    let own_id = nodes.lines().find(|line| field(line, 2).contains("myself")).map(|line| field(line, 0));
    Ok(nodes.lines().filter(|line| Some(field(line, 3)) == own_id).count())
}
