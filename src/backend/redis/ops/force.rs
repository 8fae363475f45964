//! Ending someone else's holds.

use super::release;

use crate::backend::redis::client::Client;
use crate::backend::redis::keys::{self, Side};
use crate::backend::redis::lease::OwnedKey;
use crate::backend::redis::node::{News, Purpose, Request};
use crate::backend::redis::scripts::Script;
use crate::backend::redis::timing::QUIET;
use crate::backend::redis::wire::Failure;
use crate::backend::traits::Key;
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER};
use std::sync::Arc;

/// What force.lua answers if a holder has yet to find out.
const NOT_TOLD: i64 = 2;

/// `stand_in` is a value of ours, which keeps the lock until a holder that could not be told has had time to ask.
pub async fn force(client: Arc<Client>, key: OwnedKey, mut stand_in: Vec<u8>) -> Result<bool> {
    client.leases().give_token(&mut stand_in);
    let request = |node| {
        let (client, key, stand_in) = (Arc::clone(&client), key.clone(), stand_in.clone());
        async move { force_on(&client, node, key.get(), &stand_in).await }
    };
    let answers = client.tell_all(request, |answers| client.quorum_answered(answers)).await;
    Ok(client.require_quorum(answers)?.contains(&true))
}

async fn force_on(client: &Client, node: usize, key: Key<'_>, stand_in: &[u8]) -> std::result::Result<bool, Failure> {
    let (node, queue) = (&client.nodes[node], keys::side(key.identity, Side::Queue));
    let write = |request: &Request| request.script(Script::Force, &[key.identity], &[&queue]).arg(stand_in).take();
    let mut has_forced = false;
    loop {
        let answer = node.call(key, Purpose::Decide, FOR_EVER, write).await?;
        has_forced |= answer.number() > 0;
        if answer.number() != NOT_TOLD {
            return Ok(has_forced);
        }
        // A holder of many names doesn't ask about each at every heartbeat, unless it hears this.
        answer.session.tell(News::Forced).await?;
        client.reactor().sleep_until(clock::now() + QUIET).await;
        // If the server has forgotten meanwhile, the holder may have reclaimed its lock.
        if node.session(key).await?.refresh(clock::now()).await?.epoch.id == answer.epoch.id {
            let end = |request: &Request| {
                release::write(request, &client.receipt_name, &[key.identity], "void", None).arg(stand_in).take()
            };
            if node.call(key, Purpose::Decide, FOR_EVER, end).await?.epoch.id == answer.epoch.id {
                return Ok(true);
            }
        }
    }
}
