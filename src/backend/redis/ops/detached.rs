//! Acting on a detached hold without taking it over. It uses the holders' scripts, with a token in place of a value.

use super::release;
use super::renew::{self, AT_LEAST, EXACTLY};
use crate::backend::redis::client::{Client, replies};
use crate::backend::redis::lease::OwnedKey;
use crate::backend::redis::node::{Purpose, Request};
use crate::backend::redis::value;
use crate::backend::redis::wire::Failure;
use crate::backend::traits::{DetachedAction, Key};
use crate::error::Result;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos};
use std::sync::Arc;

pub async fn act(client: Arc<Client>, key: OwnedKey, secret: u128, action: DetachedAction) -> Result<Option<Nanos>> {
    let request = |node| {
        let (client, key) = (Arc::clone(&client), key.clone());
        async move { act_on(&client, node, key.get(), value::detached_token(secret).as_bytes(), action).await }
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
    key: Key<'_>,
    token: &[u8],
    action: DetachedAction,
) -> std::result::Result<Option<Nanos>, Failure> {
    let (how, ttl) = match action {
        DetachedAction::Ask => (AT_LEAST, 0),
        DetachedAction::Extend(ttl) => (EXACTLY, ttl),
        DetachedAction::Release => {
            // An earlier call with the same token must not vouch for this one.
            let receipt_name = format!("released:{:032x}", crate::sys::random());
            let write = |request: &Request| {
                release::write(request, receipt_name.as_bytes(), &[key.identity], "long", None).arg(token).take()
            };
            let answer = client.nodes[node].call(key, Purpose::End, FOR_EVER, write).await?;
            return Ok(release::were_there(&answer).next().unwrap_or(false).then_some(0));
        }
    };
    // It waits out a grace period, because a snapshot may show a hold as detached that has been adopted.
    let write = |request: &Request| renew::write(request, key.identity, token, ttl, how);
    let left = client.nodes[node].call(key, Purpose::Decide, FOR_EVER, write).await?.number().unsigned_abs();
    Ok((left > 0).then(|| left * MILLI))
}
