//! Acting on a detached hold without taking it over. It uses the holders' scripts, with a token in place of a value.

use super::attempt::GRACE_POLL;
use super::client::{Client, replies};
use super::hold::write_renewal;
use super::renewal::Renewal;
use super::transport::{Answer, Failure, Purpose, Request};
use super::{release, value};
use crate::backend::traits::{DetachedAction, Key};
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use redis::Cmd;
use std::sync::Arc;

/// The detached hold that a caller means.
pub struct Hold {
    identity: Vec<u8>,
    prefix_len: usize,
    token: String,
}

impl Hold {
    pub fn new(key: Key, secret: u128) -> Arc<Self> {
        let token = value::detached_token(secret);
        Arc::new(Self { identity: key.identity.to_vec(), prefix_len: key.prefix_len, token })
    }
}

pub async fn act(client: Arc<Client>, hold: Arc<Hold>, action: DetachedAction) -> Result<Option<Nanos>> {
    let request = |node| {
        let (client, hold) = (Arc::clone(&client), Arc::clone(&hold));
        async move { act_on(&client, node, &hold, action).await }
    };
    // Nobody renews or reclaims this hold, so a slow node learns of the change only from its request.
    let answers = client.tell_all(request, |answers| client.linger_once_decided(answers, Option::is_some)).await;
    client.tally(&answers, Option::is_some).ok_or_else(|| client.failure_of(&answers))?;
    let mut leases: Vec<Nanos> = replies(&answers).flatten().copied().collect();
    leases.sort_unstable_by(|a, b| b.cmp(a));
    Ok(leases.get(client.quorum() - 1).map(|&lease| client.validity(lease)))
}

/// The lease that the node has for the hold afterwards, if it had the hold.
async fn act_on(
    client: &Client,
    node: usize,
    hold: &Hold,
    action: DetachedAction,
) -> std::result::Result<Option<Nanos>, Failure> {
    let (key, token) = (Key { identity: &hold.identity, prefix_len: hold.prefix_len }, hold.token.as_bytes());
    let (how, ttl) = match action {
        DetachedAction::Ask => (Renewal::AtLeast, 0),
        DetachedAction::Extend(ttl) => (Renewal::Exactly, ttl),
        DetachedAction::Release => {
            let write = |request: &Request| {
                let kind = if request.epoch.records { "long" } else { "unsure" };
                release::write(&request.with_records(), client, key, token).arg(kind).take()
            };
            let answer = client.nodes[node].call(key, Purpose::Other, FOR_EVER, write).await?;
            return Ok(release::is_released(&answer).then_some(0));
        }
    };
    let left = call_after_grace(client, node, key, write_renewal(key, token, how, ttl)).await?.number();
    Ok((left > 0).then(|| left as u64 * MILLI))
}

/// Waits out a grace period, because a replica that was behind may show a hold as detached that has been adopted.
pub async fn call_after_grace(
    client: &Client,
    node: usize,
    key: Key<'_>,
    write: impl Fn(&Request) -> Cmd + Sync,
) -> std::result::Result<Answer, Failure> {
    let deadline = clock::now() + client.nodes[node].grace_timeout();
    loop {
        match client.nodes[node].call(key, Purpose::Grant, FOR_EVER, &write).await {
            Err(Failure::Grace(until)) if clock::now() < deadline => {
                client.reactor().sleep_until(until.min(clock::now() + GRACE_POLL)).await;
            }
            outcome => return outcome,
        }
    }
}
