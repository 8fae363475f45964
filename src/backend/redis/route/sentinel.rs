//! Asks Sentinels for their master. It is agreed if a majority of all of them names it, however few the DSN lists.

use super::servers::Servers;
use super::topology::{Shard, Topology, distinct};
use crate::backend::redis::keys::SLOTS;
use crate::backend::redis::wire::{Failure, Server, parse};
use crate::dsn::{Address, Login};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// What one Sentinel says.
struct SentinelOpinion {
    /// Tells it from the others, whatever address it was reached at.
    id: String,
    master: Address,
    /// Rises with each failover.
    version: u64,
    /// It has begun to promote a replica, and will name that once it is done.
    is_deposing: bool,
    replicas: usize,
    others: Vec<Address>,
}

pub async fn survey(servers: &Servers, witnesses: &[Address], name: &str, login: &Login) -> Result<Topology, Failure> {
    let enough = |opinions: &[SentinelOpinion]| count(opinions).is_agreed();
    Ok(count(&servers.ask(witnesses, login, |sentinel, _| ask(sentinel, name), enough).await?))
}

async fn ask(sentinel: Arc<Server>, name: &str) -> Result<SentinelOpinion, Failure> {
    let (connection, timeout) = (sentinel.connection().await?, sentinel.dsn.timeout);
    let question = |about| connection.request(redis::cmd("SENTINEL").arg(about).arg(name), timeout);
    let (details, address, others) = (question("master"), question("get-master-addr-by-name"), question("sentinels"));
    let id = connection.request(redis::cmd("SENTINEL").arg("myid"), timeout);
    let details: HashMap<String, String> = parse(details.await?.value)?;
    let (host, port): (String, u16) = parse(address.await?.value)?;
    let others: Vec<HashMap<String, String>> = parse(others.await?.value)?;
    let address_of = |other: &HashMap<String, String>| {
        Some(Address { host: other.get("ip")?.clone(), port: other.get("port")?.parse().ok()? })
    };
    let field = |name: &str| details.get(name).map_or("", String::as_str);
    let master = Address { host, port };
    Ok(SentinelOpinion {
        // Before Redis 6.2 a Sentinel doesn't tell its id.
        id: id.await.and_then(|id| parse(id.value)).unwrap_or_else(|_| format!("{:?}", connection.peer)),
        version: field("config-epoch").parse().unwrap_or(0),
        is_deposing: field("flags").contains("failover_in_progress") && address_of(&details).as_ref() == Some(&master),
        replicas: field("num-slaves").parse().unwrap_or(0),
        others: others.iter().filter_map(address_of).collect(),
        master,
    })
}

/// Sentinels disagree for a while after a failover, and the one with the highest version is right.
fn count(opinions: &[SentinelOpinion]) -> Topology {
    let Some(latest) = opinions.iter().max_by_key(|opinion| opinion.version) else { return Topology::default() };
    let naming = || opinions.iter().filter(|opinion| opinion.master == latest.master);
    let votes = naming().map(|opinion| &opinion.id).collect::<BTreeSet<_>>().len();
    let all = 1 + opinions.iter().map(|opinion| opinion.others.len()).max().unwrap_or(0);
    let shard = Shard {
        slots: 0..=SLOTS - 1,
        master: latest.master.clone(),
        replicas: latest.replicas,
        is_agreed: 2 * votes > all && !naming().any(|opinion| opinion.is_deposing),
    };
    Topology { shards: vec![shard], witnesses: distinct(opinions.iter().flat_map(|opinion| &opinion.others)) }
}
