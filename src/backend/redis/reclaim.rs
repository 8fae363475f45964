//! Taking a hold back on a node that has forgotten it, or that may let it expire because it doesn't answer.

use super::client::Client;
use super::keys::{self, Side};
use super::release;
use super::scripts::{Script, millis};
use super::transport::{Answer, Failure, Purpose, Request};
use crate::backend::lease::Lease;
use crate::sys::clock::{self, FOR_EVER, Nanos};
use redis::Cmd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const GONE: &str = "Redis no longer had it: it was forced, or its key was deleted or replaced.";
const FORGOTTEN: &str = "Redis forgot it, and it could not be taken back within the grace period.";
const EXPIRED: &str = "It expired while Redis did not answer.";
/// Whoever is in the way may be about to give back a grant that is void, so we try this many times.
const MOST_REFUSALS: u8 = 12;

/// Follows an answer that the node doesn't have the hold. Returns whether it has it again, and nobody else had it in
/// between.
pub async fn after_miss(client: &Arc<Client>, lease: &Arc<Lease>, node: usize, miss: &Answer) -> Result<bool, Failure> {
    let epoch = miss.session.refresh(miss.sent).await?;
    let reclaimed_meanwhile = {
        let mut state = lease.state();
        let part = state.parts[node];
        let reclaimed_meanwhile = part.confirmed_at > miss.sent;
        if !reclaimed_meanwhile && !state.guarded && part.epoch.is_none_or(|known| known == epoch.id) {
            state.give_up(node, GONE);
        } else if !reclaimed_meanwhile && !epoch.had_grace && part.epoch != Some(epoch.id) {
            state.give_up(node, FORGOTTEN);
        }
        if state.parts[node].gone {
            return Ok(false);
        }
        reclaimed_meanwhile
    };
    Ok(reclaimed_meanwhile || reclaim(client, lease, node).await?)
}

/// The arguments are those of reclaim.lua.
pub fn write(request: &Request, lease: &Lease, value: &[u8], ttl: Nanos, since: Option<u64>) -> Cmd {
    let identity = lease.key().identity;
    let mut command = request.script(Script::Reclaim, &[identity, &keys::side(identity, Side::Notes)]);
    command.arg(value).arg(lease.mode.code()).arg(millis(ttl)).arg(since);
    command
}

/// Returns whether the node has the hold, and nobody else had it there in between.
pub async fn reclaim(client: &Arc<Client>, lease: &Arc<Lease>, node: usize) -> Result<bool, Failure> {
    let rightful = AtomicBool::new(false);
    let (ttl, version): (Nanos, _) = {
        let state = lease.state();
        (state.ttl.min(state.ends_at.saturating_sub(clock::now())).max(1), state.version)
    };
    let write = |request: &Request| {
        let mut state = lease.state();
        let new_epoch = state.parts[node].epoch.is_some_and(|known| known != request.epoch.id);
        rightful.store(new_epoch && !request.epoch.open && state.left(clock::now()).is_ok(), Relaxed);
        write(request, lease, &lease.value, ttl, rightful.load(Relaxed).then_some(state.since))
    };
    let answer = client.nodes[node].call(lease.key(), Purpose::Reclaim, FOR_EVER, write).await?;
    let mut state = lease.state();
    let cause = if state.parts[node].epoch == Some(answer.epoch.id) { EXPIRED } else { FORGOTTEN };
    let in_grace = rightful.load(Relaxed) && answer.in_grace;
    // A first copy of the request may have put the hold back.
    let unbroken = answer.number() > 0 && (in_grace || (answer.number() == 1 && !answer.resent));
    if state.version != version {
        // The holder has changed or ended the lease meanwhile.
        if state.ending && answer.number() == 2 {
            drop(state);
            release::keep_trying(client, lease, node);
            return Ok(false);
        }
        if state.ending || unbroken {
            return Ok(unbroken);
        }
    }
    if !unbroken {
        state.guarded = true;
        state.interrupt(node, cause);
    }
    match answer.number() {
        1.. => {
            let _ = state.left(clock::now());
            let valid_for = client.validity(ttl.min(state.ttl));
            state.confirm(node, answer.epoch.id, answer.sent, valid_for);
        }
        0 if state.parts[node].refusals < MOST_REFUSALS => state.parts[node].refusals += 1,
        _ => state.give_up(node, cause),
    }
    // The roll call may be waiting for this.
    client.inbox().attention.raise();
    Ok(unbroken)
}
