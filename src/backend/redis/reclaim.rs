//! Taking a hold back on a node that has forgotten it, or that may let it expire because it doesn't answer.

use super::client::Client;
use super::keys::{self, Side};
use super::release;
use super::scripts::{Script, millis};
use super::transport::{Answer, EpochAfter, Failure, Purpose, Request};
use crate::backend::lease::Lease;
use crate::backend::traits::Incident;
use crate::sys::clock::{self, FOR_EVER, Nanos};
use redis::Cmd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const GONE: &str = "Redis no longer had it: it was forced, or its key was deleted or replaced.";
const FORGOTTEN: &str = "Redis forgot it, and it could not be taken back within the grace period.";
const EXPIRED: &str = "It expired while Redis did not answer.";

/// What reclaim.lua answers. Any other answer means that the hold must stay lost.
const HELD_BY_ANOTHER: i64 = 0;
const STILL_THERE: i64 = 1;
const PUT_BACK: i64 = 2;
const PUT_BACK_IN_TIME: i64 = 3;

/// Follows an answer that the node doesn't have the hold. Returns whether it has it again, and nobody else had it in
/// between. `version` is the lease's when the question was asked.
pub async fn after_miss(
    client: &Arc<Client>,
    lease: &Arc<Lease>,
    node: usize,
    version: u32,
    miss: &Answer,
) -> Result<bool, Failure> {
    let epoch = miss.session.refresh(miss.sent).await?;
    let reclaimed_meanwhile = {
        let mut state = lease.state();
        let part = state.parts[node];
        if part.is_absent() || state.version != version {
            return Ok(false);
        }
        let reclaimed_meanwhile = part.confirmed_at > miss.sent;
        if !reclaimed_meanwhile && !state.guarded && part.epoch == Some(epoch.id) {
            state.give_up(node, GONE);
        } else if !reclaimed_meanwhile && !epoch.had_grace && part.epoch != Some(epoch.id) {
            state.give_up(node, FORGOTTEN);
        }
        if state.parts[node].gone {
            return Ok(false);
        }
        reclaimed_meanwhile
    };
    Ok(reclaimed_meanwhile || reclaim(client, lease, node, version).await?)
}

/// A call to reclaim.lua that takes only a lock that is free.
pub fn write(request: &Request, lease: &Lease, value: &[u8], ttl: Nanos) -> Cmd {
    let identity = lease.key().identity;
    let mut command = request.script(Script::Reclaim, &[identity, &keys::side(identity, Side::Notes)]);
    command.arg(value).arg(lease.mode.code()).arg(millis(ttl));
    command
}

/// Returns whether the node has the hold, and nobody else had it there in between.
pub async fn reclaim(client: &Arc<Client>, lease: &Arc<Lease>, node: usize, version: u32) -> Result<bool, Failure> {
    let ttl = lease.state().time_to_ask_for();
    // Nobody can have been granted the lock since we last had it, unless the grace period ends before this runs.
    let rightful = AtomicBool::new(false);
    let write = |request: &Request| {
        let (mut state, now) = (lease.state(), clock::now());
        state.parts[node].touched = true;
        let part = state.parts[node];
        let new_epoch = part.epoch.is_some_and(|known| known != request.epoch.id) && !request.epoch.open;
        // A holder that was away for longer than a grace period may have missed a whole epoch.
        let next_epoch = new_epoch && now < part.current_at + client.nodes[node].grace_timeout();
        rightful.store(next_epoch && state.left(now).is_ok(), Relaxed);
        let mut command = write(request, lease, &lease.value, ttl);
        if rightful.load(Relaxed) {
            command.arg(state.since).arg(request.epoch.closed_until);
        }
        command
    };
    let answer = client.nodes[node].call(lease.key(), Purpose::Reclaim, FOR_EVER, write).await?;
    let mut state = lease.state();
    let part = state.parts[node];
    let cause = if part.epoch == Some(answer.epoch.id) { EXPIRED } else { FORGOTTEN };
    let is_in_time = answer.number() == PUT_BACK_IN_TIME;
    let outcome = if is_in_time { PUT_BACK } else { answer.number() };
    let in_grace = match answer.epoch_after {
        EpochAfter::StillClosed => true,
        // The server has forgotten again, as one that evicts may do at once. Only its clock can tell.
        EpochAfter::Ended => is_in_time,
        EpochAfter::Open => false,
    };
    // If the request was sent twice, the first copy may have put the hold back.
    let was_there = outcome == STILL_THERE && !answer.resent;
    let unbroken = was_there || (outcome > 0 && rightful.load(Relaxed) && in_grace);
    if !unbroken && !part.is_absent() {
        state.guarded = true;
        state.interrupt(node, cause);
    }
    if unbroken && !part.is_absent() && outcome == PUT_BACK {
        client.count(lease, Incident::Reclaimed);
    }
    match outcome {
        // The release may have run before this request, and so must be sent again.
        PUT_BACK if state.ending && state.version != version => {
            drop(state);
            release::keep_trying(client, lease, node);
        }
        STILL_THERE | PUT_BACK if state.version != version => {}
        STILL_THERE | PUT_BACK => {
            let _ = state.left(clock::now());
            if part.is_absent() {
                state.parts[node].joined_at = answer.received;
            }
            state.confirm(node, answer.epoch.id, answer.sent, client.validity(ttl));
        }
        HELD_BY_ANOTHER if part.is_absent() => state.parts[node].confirmed_at = part.asked_at,
        // Whoever is in the way is probably about to give back a grant that is void, so the first tries come quickly.
        HELD_BY_ANOTHER => {
            let recently_held = answer.sent < part.confirmed_at + state.ttl + client.nodes[node].grace_timeout();
            (state.parts[node].epoch, state.parts[node].refused) = (Some(answer.epoch.id), recently_held);
        }
        _ => state.give_up(node, cause),
    }
    // The roll call may be waiting for this.
    client.inbox().attention.raise();
    Ok(unbroken)
}
