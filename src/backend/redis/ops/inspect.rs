//! Reading who holds and who waits.

use crate::backend::redis::client::Client;
use crate::backend::redis::keys::{self, Side};
use crate::backend::redis::node::{Answer, Purpose, Request};
use crate::backend::redis::scripts::Script;
use crate::backend::redis::timing::LEAST_IO_TIME;
use crate::backend::redis::value::{self, TOKEN_LEN};
use crate::backend::redis::wire::{Failure, parse};
use crate::backend::traits::{Detail, Key};
use crate::backend::{Holder, MARKER, Mode, View, Waiter};
use crate::error::{Result, Who};
use crate::sys::clock::{self, FOR_EVER};
use futures_util::future::try_join_all;
use redis::Cmd;
use std::collections::{BTreeMap, BTreeSet};

/// Whether it is shared; each holder's value and lease; each waiter's entry, place and microseconds waited.
type NodeView = (bool, Vec<(Vec<u8>, i64)>, Vec<(Vec<u8>, u64, i64)>);

/// The holders are those whom a quorum knows. The flag says whether any of them is ours.
pub async fn view(client: &Client, key: Key<'_>, detail: Detail) -> Result<(View, bool)> {
    let (deadline, wanted) = match detail {
        Detail::Holders => (clock::now() + LEAST_IO_TIME, "holders"),
        Detail::HoldersAndWaiters => (FOR_EVER, "waiters"),
    };
    let queue = keys::side(key.identity, Side::Queue);
    let write = |request: &Request| request.script(Script::Inspect, &[key.identity], &[&queue]).arg(wanted).take();
    let ask = async |node: usize| {
        parse::<NodeView>(client.nodes[node].call(key, Purpose::Look, deadline, write).await?.value)
    };
    let views = client.require_quorum(client.ask_all(&ask, |answers| client.quorum_answered(answers)).await)?;
    let silent = client.nodes.len() - views.len();
    let mut view = View { identity: key.identity.to_vec(), ..View::default() };
    let (mut holds, mut waits) = (BTreeMap::<_, (Vec<u8>, Vec<f64>)>::new(), BTreeMap::new());
    for (shared, node_holds, node_waits) in views {
        view.shared |= shared;
        for (value, lease) in node_holds {
            let left = if lease < 0 { f64::INFINITY } else { lease as f64 / 1e3 };
            holds.entry(value[..value.len().min(TOKEN_LEN)].to_vec()).or_insert((value, Vec::new())).1.push(left);
        }
        let waiters = node_waits.iter().filter_map(waiter);
        waits.extend(waiters.map(|waiter| ((waiter.since, waiter.party, waiter.ticket), waiter)));
    }
    holds.retain(|_, (_, leases)| leases.len() + silent >= client.quorum());
    let ours = holds.keys().any(|token| !token.is_empty());
    for (value, mut leases) in holds.into_values() {
        leases.sort_by(|a, b| b.total_cmp(a));
        leases.truncate(client.quorum());
        let (who, party) = value::read(&value);
        // On RedLock a holder may still be in the queues of a minority.
        waits.retain(|&(_, waiting, ticket), _| party != Some((waiting, ticket)));
        view.holders.push(Holder { who: Who { remaining: leases.pop(), ..who }, party: party.map(|(party, _)| party) });
    }
    view.waiters = waits.into_values().collect();
    Ok((view, ours))
}

/// Reads an entry as queue.lua describes it.
fn waiter((entry, place, waited): &(Vec<u8>, u64, i64)) -> Option<Waiter> {
    let [_, limit, _, flags, value] = entry.splitn(5, |&c| c == b' ').collect::<Vec<_>>()[..] else { return None };
    let (who, party) = value::read(value);
    let (party, ticket) = party?;
    let mode = Mode::from_code(str::from_utf8(limit).ok()?.parse().ok()?);
    let who = Who { age: Some(*waited.max(&0) as f64 / 1e6), ..who };
    Some(Waiter { who, party, ticket, mode, since: *place, blocking: flags.contains(&b'b') })
}

async fn views(client: &Client, identities: BTreeSet<Vec<u8>>, prefix_len: usize) -> Result<Vec<(View, bool)>> {
    let (identities, mut views) = (Vec::from_iter(identities), Vec::new());
    for batch in identities.chunks(256) {
        let read = |identity| view(client, Key { identity, prefix_len }, Detail::HoldersAndWaiters);
        views.extend(try_join_all(batch.iter().map(Vec::as_slice).map(read).collect::<Vec<_>>()).await?);
    }
    Ok(views)
}

pub async fn list(client: &Client, prefix: &[u8]) -> Result<Vec<View>> {
    // Every node's keys count, however long its scan takes.
    let answers = client.ask_all(|node| client.nodes[node].scan(prefix), |_| false.into()).await;
    let mut identities: BTreeSet<_> = client.require_quorum(answers)?.into_iter().flatten().collect();
    identities.retain(|key| memchr::memmem::find(key, MARKER.as_bytes()).is_none());
    let views = views(client, identities, prefix.len()).await?;
    Ok(views.into_iter().filter_map(|(view, ours)| ours.then_some(view)).collect())
}

/// Sends a command about the set of an owner's waits.
pub async fn call_on_waits(
    client: &Client,
    owner: u128,
    write: impl Fn(&Request, &[u8]) -> Cmd,
) -> std::result::Result<Answer, Failure> {
    let node = &client.nodes[0];
    let scope = node.sessions().first().map(|session| session.scope.clone()).unwrap_or_default();
    let waits = keys::waits(&scope, owner);
    let key = Key { identity: &waits, prefix_len: scope.len() };
    node.call(key, Purpose::Look, clock::now() + LEAST_IO_TIME, |request| write(request, &waits)).await
}

pub async fn awaited(client: &Client, owner: u128) -> Result<Vec<View>> {
    let write = |_: &Request, waits: &[u8]| redis::cmd("SMEMBERS").arg(waits).take();
    let answer = call_on_waits(client, owner, write).await;
    let waits: Vec<Vec<u8>> =
        answer.and_then(|answer| parse(answer.value)).map_err(|failure| client.nodes[0].explain(&failure))?;
    let identities = waits.iter().filter_map(|wait| Some(wait.get(size_of::<u64>()..)?.to_vec())).collect();
    Ok(views(client, identities, 0).await?.into_iter().map(|(view, _)| view).collect())
}
