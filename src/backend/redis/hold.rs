//! Questions about a hold and changes to it, which a quorum must confirm.

use super::client::{Client, replies};
use super::keys::{self, Side};
use super::reclaim;
use super::renewal::{self, Renewal};
use super::scripts::Script;
use super::transport::{Answer, Failure, Purpose, Request};
use crate::backend::lease::Lease;
use crate::backend::traits::Key;
use crate::error::{Result, fail};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use redis::Cmd;
use std::sync::Arc;

/// Runs a script that answers 0 without the hold. Returns the answers of a quorum that has it, by node, with the
/// largest number first.
pub async fn ask(
    client: &Arc<Client>,
    lease: &Arc<Lease>,
    write: impl Fn(&Request) -> Cmd + Sync,
) -> Result<Vec<(usize, Answer)>> {
    lease.state().left(clock::now())?;
    let ask_node = async |node: usize| {
        let (part, version) = {
            let state = lease.state();
            (state.parts[node], state.version)
        };
        if !part.touched || part.gone {
            return Ok(None);
        }
        let call = || client.nodes[node].call(lease.key(), Purpose::Renew, FOR_EVER, &write);
        let mut answer = call().await?;
        let deadline = answer.received + client.nodes[node].dsn.timeout;
        while answer.number() == 0 && reclaim::after_miss(client, lease, node, version, &answer).await? {
            if answer.received > deadline {
                return Err(Failure::NewEpoch);
            }
            answer = call().await?;
        }
        Ok(Some((node, answer)).filter(|(_, answer)| answer.number() > 0))
    };
    let answers = client.ask_all(&ask_node, |answers| client.tally(answers, Option::is_some).is_some().into()).await;
    lease.state().left(clock::now())?;
    match client.tally(&answers, Option::is_some) {
        Some(true) => {}
        Some(false) => return Err(fail!(Ended, "{}", reclaim::GONE)),
        None => return Err(client.failure_of(&answers)),
    }
    let mut confirmed = Vec::with_capacity(replies(&answers).count());
    confirmed.extend(answers.into_iter().flatten().flatten().flatten());
    confirmed.sort_by_key(|(_, answer)| -answer.number());
    Ok(confirmed)
}

/// A call to renew.lua for one hold.
pub fn write_renewal<'a>(
    key: Key<'a>,
    value: &'a [u8],
    how: Renewal,
    ttl: Nanos,
) -> impl Fn(&Request) -> Cmd + Sync + 'a {
    move |request| renewal::write(request, how, &[key.identity], [(value, ttl)])
}

pub async fn remaining(client: Arc<Client>, lease: Arc<Lease>) -> Result<Nanos> {
    let confirmed = ask(&client, &lease, write_renewal(lease.key(), &lease.value, Renewal::AtLeast, 0)).await?;
    let theirs = (confirmed[client.quorum() - 1].1.number() as u64).saturating_mul(MILLI);
    Ok(lease.state().left(clock::now())?.min(theirs))
}

pub async fn extend(client: Arc<Client>, lease: Arc<Lease>, ttl: Nanos) -> Result<()> {
    let began = clock::now();
    lease.state().left(began)?;
    lease.state().shorten(ttl, began + client.validity(ttl));
    client.renew_by(began + renewal::period(ttl));
    let confirmed = ask(&client, &lease, write_renewal(lease.key(), &lease.value, Renewal::Exactly, ttl)).await?;
    let mut state = lease.state();
    (state.ttl, state.version) = (ttl, state.version + 1);
    if !state.is_renewed() {
        state.ends_at = began + client.validity(ttl);
    }
    for (node, answer) in confirmed {
        state.confirm(node, answer.epoch.id, answer.sent, client.validity(ttl));
    }
    Ok(())
}

/// Each node has its own counter. So the largest is written back to a quorum, which shares a node with every later one.
pub async fn fence(client: Arc<Client>, lease: Arc<Lease>) -> Result<u64> {
    let identity = lease.key().identity;
    let draw = async |floor: i64| {
        let write = |request: &Request| {
            let keys = [identity, &keys::side(identity, Side::Fence)];
            request.script(Script::Fence, &keys).arg(&lease.value).arg(floor).take()
        };
        Result::Ok(ask(&client, &lease, write).await?[0].1.number())
    };
    let fence = draw(0).await?;
    if client.nodes.len() > 1 {
        draw(fence).await?;
    }
    Ok(fence as u64)
}
