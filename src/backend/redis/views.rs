//! Reading who holds and who waits.

use super::call::{Call, Effect};
use super::connection::parse;
use super::keys::{self, TOKEN_LEN};
use super::quorum::Quorum;
use crate::backend::{Holder, MARKER, Mode, View, Waiter};
use crate::error::{Result, Who};
use crate::sys::clock::{FOR_EVER, Nanos};
use futures_util::future::{join_all, try_join_all};
use std::collections::{BTreeMap, BTreeSet};

/// Whether it is shared; each holder's value and lease; each waiter's record, place and microseconds waited.
type NodeView = (bool, Vec<(Vec<u8>, i64)>, Vec<(Vec<u8>, u64, i64)>);

/// `op` is `view` or `holders`. The holders are those whom a quorum knows. The flag says whether any is ours.
pub async fn view(quorum: &Quorum, op: &str, identity: &[u8], patience: Nanos) -> Result<(View, bool)> {
    let replies = quorum.hear(Call::script(op, identity, b"", b"", Effect::None), patience).await?;
    let mut view = View { identity: identity.to_vec(), ..View::default() };
    let mut holds = BTreeMap::<_, (Vec<u8>, Vec<f64>)>::new();
    let mut waits = BTreeMap::new();
    let silent = quorum.nodes.len() - replies.len();
    for reply in replies {
        let (shared, node_holds, node_waits): NodeView = parse(reply.value).unwrap_or_default();
        view.shared |= shared;
        for (value, lease) in node_holds {
            let left = if lease < 0 { f64::INFINITY } else { lease as f64 / 1e3 };
            holds.entry(value[..value.len().min(TOKEN_LEN)].to_vec()).or_insert((value, Vec::new())).1.push(left);
        }
        waits.extend(
            node_waits.iter().filter_map(waiter).map(|waiter| ((waiter.since, waiter.party, waiter.ticket.0), waiter)),
        );
    }
    holds.retain(|_, (_, leases)| leases.len() + silent >= quorum.needed());
    let ours = holds.keys().any(|token| !token.is_empty());
    for (value, mut leases) in holds.into_values() {
        leases.sort_by(|a, b| b.total_cmp(a));
        leases.truncate(quorum.needed());
        let (who, party) = keys::read_value(&value);
        view.holders.push(Holder { who: Who { remaining: leases.pop(), ..who }, party: party.map(|(party, _)| party) });
    }
    view.waiters = waits.into_values().collect();
    Ok((view, ours))
}

fn waiter((record, place, waited): &(Vec<u8>, u64, i64)) -> Option<Waiter> {
    let [limit, _, _, _, blocking, value] = record.splitn(6, |&c| c == b' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (who, party) = keys::read_value(value);
    let (party, ticket) = party?;
    let mode = Mode::from_code(str::from_utf8(limit).ok()?.parse().ok()?);
    let who = Who { age: Some(*waited.max(&0) as f64 / 1e6), ..who };
    Some(Waiter { who, party, ticket, mode, since: *place, blocking: blocking == b"1" })
}

pub async fn list(quorum: &Quorum, prefix: &[u8]) -> Result<Vec<View>> {
    let pattern = keys::starting_with(prefix);
    let scans = join_all(quorum.nodes.iter().map(|node| node.scan(&pattern))).await;
    if scans.iter().flatten().count() < quorum.needed() {
        return Err(quorum.failure(scans.into_iter().filter_map(Result::err).map(|error| Some(Err(error))).collect()));
    }
    let is_lock = |key: &Vec<u8>| memchr::memmem::find(key, MARKER.as_bytes()).is_none();
    let identities: Vec<_> =
        scans.into_iter().flatten().flatten().filter(is_lock).collect::<BTreeSet<_>>().into_iter().collect();
    let mut views = Vec::new();
    for batch in identities.chunks(256) {
        let found = try_join_all(batch.iter().map(|identity| view(quorum, "view", identity, FOR_EVER))).await?;
        views.extend(found.into_iter().filter_map(|(view, ours)| ours.then_some(view)));
    }
    Ok(views)
}
