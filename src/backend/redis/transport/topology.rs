//! Which master serves which slots, by the word of Sentinels or of cluster nodes.

use super::failure::Failure;
use super::parse;
use super::server::Server;
use crate::backend::redis::keys::SLOTS;
use crate::dsn::Address;
use crate::sys::clock::Nanos;
use redis::Value;
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Masters, in the order of their slots. Behind Sentinels, one master has all slots.
#[derive(Clone, Default)]
pub struct Topology(pub Vec<Shard>);

#[derive(Clone)]
pub struct Shard {
    pub slots: RangeInclusive<u16>,
    pub master: Address,
    pub replicas: usize,
    /// On a cluster, where the replicas are.
    pub replica_addresses: Vec<Address>,
    /// Rises with each failover that Sentinels make.
    pub version: u64,
    /// Enough of those asked name this master that no other can have been promoted.
    pub agreed: bool,
}

impl Topology {
    pub fn shard(&self, slot: u16) -> Option<&Shard> {
        self.0
            .get(self.0.partition_point(|shard| *shard.slots.end() < slot))
            .filter(|shard| shard.slots.contains(&slot))
    }

    /// All nodes of a cluster, masters first.
    pub fn nodes(&self) -> Vec<&Address> {
        let (masters, mut seen) = (self.0.iter().map(|shard| &shard.master), BTreeSet::new());
        let replicas = self.0.iter().flat_map(|shard| &shard.replica_addresses);
        masters.chain(replicas).filter(|&address| seen.insert(address)).collect()
    }

    /// The slot in which a master keeps its epoch. Slots are moved in their order, so this one is picked by a hash, and
    /// seldom changes during resharding.
    pub fn epoch_slot(&self, master: &Address) -> Option<u16> {
        let slots = self.0.iter().filter(|shard| shard.master == *master).flat_map(|shard| shard.slots.clone());
        slots.min_by_key(|&slot| (u32::from(slot) + 1).wrapping_mul(0x9e37_79b9))
    }

    pub async fn ask_sentinel(sentinel: Arc<Server>, master: &str, timeout: Nanos) -> Result<Self, Failure> {
        let connection = sentinel.connection().await?;
        let question = |about| redis::cmd("SENTINEL").arg(about).arg(master).take();
        let [details, address] = connection.send([&question("master"), &question("get-master-addr-by-name")]);
        let details: HashMap<String, String> = parse(connection.reply(details, timeout).await?.value)?;
        let (host, port): (String, u16) = parse(connection.reply(address, timeout).await?.value)?;
        let field = |name: &str| details.get(name).map_or("", String::as_str);
        // A Sentinel names the old master until it has heard that the replica is promoted.
        let deposing = field("flags").contains("failover_in_progress")
            && (field("ip"), field("port")) == (&host, &port.to_string());
        Ok(Self(vec![Shard {
            slots: 0..=SLOTS - 1,
            master: Address { host, port },
            replicas: field("num-slaves").parse().unwrap_or(0),
            replica_addresses: Vec::new(),
            version: field("config-epoch").parse().unwrap_or(0),
            agreed: !deposing,
        }]))
    }

    /// Sentinels disagree for a while after a failover, and the one with the highest version is right.
    pub fn of_sentinels(answers: &[Self], sentinels: usize) -> Self {
        let shards = || answers.iter().flat_map(|answer| &answer.0);
        let latest = shards().max_by_key(|shard| shard.version).map(|latest| {
            let deposed = shards().any(|shard| !shard.agreed && shard.master == latest.master);
            Shard { agreed: !deposed && 2 * answers.len() >= sentinels, ..latest.clone() }
        });
        Self(latest.into_iter().collect())
    }

    pub async fn ask_cluster_node(node: Arc<Server>, host: &str, timeout: Nanos) -> Result<Self, Failure> {
        let reply = node.connection().await?.request(redis::cmd("CLUSTER").arg("SLOTS"), timeout).await?;
        let address = |member: &Value| {
            let [named, Value::Int(port), ..] = member.as_sequence()? else { return None };
            // A node that doesn't know its own address leaves it out.
            let named = parse::<String>(named.clone()).ok().filter(|named| !named.is_empty());
            Some(Address { host: named.unwrap_or_else(|| host.to_owned()), port: u16::try_from(*port).ok()? })
        };
        let shard = |range: &Value| {
            let [Value::Int(first), Value::Int(last), master, replicas @ ..] = range.as_sequence()? else {
                return None;
            };
            Some(Shard {
                slots: u16::try_from(*first).ok()?..=u16::try_from(*last).ok().filter(|&last| last < SLOTS)?,
                master: address(master)?,
                replicas: replicas.len(),
                replica_addresses: replicas.iter().filter_map(address).collect(),
                version: 0,
                agreed: false,
            })
        };
        let mut shards: Vec<_> = reply.value.as_sequence().unwrap_or_default().iter().filter_map(shard).collect();
        shards.sort_by_key(|shard| *shard.slots.start());
        Ok(Self(shards))
    }

    /// A deposed master still names itself, so each slot goes to the master that most nodes name.
    pub fn of_cluster_nodes(answers: &[Self]) -> Self {
        let ranges = answers.iter().flat_map(|answer| &answer.0).map(|shard| &shard.slots);
        let cuts: BTreeSet<u16> = ranges.flat_map(|slots| [*slots.start(), *slots.end() + 1]).collect();
        let witnesses = answers.iter().map(|answer| answer.nodes().len()).max().unwrap_or(0).min(2);
        let vote = |(&first, &end): (&u16, &u16)| {
            let opinions = || answers.iter().filter_map(|answer| answer.shard(first));
            let votes = |shard: &Shard| opinions().filter(|other| other.master == shard.master).count();
            let winner = opinions().max_by_key(|shard| (votes(shard), shard.replicas))?;
            let agreed = votes(winner) >= witnesses && 2 * votes(winner) > answers.len();
            Some(Shard { slots: first..=end - 1, agreed, ..winner.clone() })
        };
        Self(cuts.iter().zip(cuts.iter().skip(1)).filter_map(vote).collect())
    }
}
