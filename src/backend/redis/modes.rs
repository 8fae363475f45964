//! Promoting and demoting a hold on one Redis.
//!
//! The hold gets a new value with its new mode. So a request that arrives late finds nothing to change, and what a
//! snapshot or a replica brings back is recognized as out of date.

use super::attempt::{GRACE_POLL, answered_late};
use super::client::Client;
use super::keys::{self, Side};
use super::scripts::{Script, millis};
use super::transport::{Failure, Purpose, Request};
use super::{reclaim, renewal, transfer};
use crate::backend::Grant;
use crate::backend::lease::Lease;
use crate::error::{Result, fail};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use redis::Cmd;
use std::sync::Arc;

pub const TRIES: usize = 4;
const NODE: usize = 0;
/// After a stall, readers whose leases expired are given this long to take their holds back.
const AFTER_STALL: Nanos = 500 * MILLI;

/// A `ttl` of zero renews nothing.
fn write(request: &Request, from: &Lease, to: &Lease, ttl: Nanos) -> Cmd {
    let identity = from.key().identity;
    let queue = keys::side(identity, Side::Queue);
    let mut command = request.script(Script::ChangeMode, &[identity, &queue, &keys::side(identity, Side::Absent)]);
    command.arg(&from.value).arg(&to.value).arg(to.mode.code()).arg(millis(ttl));
    command
}

enum Outcome {
    Changed,
    OtherReaders,
    /// The server's answer doesn't count; try again after this long.
    Again(Nanos),
}

/// One try. Unless it has replaced the old lease, dropping it has that lease renewed again, and undoes a change that
/// the server may have made.
struct Change<'a> {
    client: &'a Arc<Client>,
    old: &'a Arc<Lease>,
    new: Arc<Lease>,
    replaced: bool,
}

impl Drop for Change<'_> {
    fn drop(&mut self) {
        if self.replaced {
            return;
        }
        self.client.leases().remove(self.new.serial);
        self.old.state().ending = false;
        if self.new.state().parts[NODE].touched {
            let new = Arc::clone(&self.new);
            transfer::undo(self.client, self.old, true, move |request, old, _| write(request, &new, old, 0));
        }
    }
}

impl Change<'_> {
    async fn run(mut self) -> Result<Outcome> {
        let (client, old, new) = (self.client, self.old, Arc::clone(&self.new));
        let node = &client.nodes[NODE];
        old.state().left(clock::now())?;
        let (ttl, renew, limit) = {
            let state = old.state();
            (state.ttl.min(state.limit.saturating_sub(clock::now())).max(1), state.is_renewed(), state.limit)
        };
        // It is in the table before it is asked for, so that it hears of a force that follows at once.
        client.leases().insert(&new);
        let write = |request: &Request| {
            new.state().parts[NODE].touched = true;
            // A renewal would find the old value gone. The script renews instead.
            let mut state = old.state();
            (state.ending, state.version) = (true, state.version + 1);
            write(request, old, &new, if renew { ttl } else { 0 })
        };
        // A promotion is a grant, and counts only in an open epoch: in a closed one, other readers may have yet to come
        // back. A demotion needs only its hold, and couldn't be undone once it has let readers in.
        let purpose = if new.mode.is_shared() { Purpose::Renew } else { Purpose::Grant };
        let deadline = clock::now() + node.grace_timeout();
        let answer = loop {
            let answer = node.call(old.key(), purpose, FOR_EVER, write).await;
            let was_sent = new.state().parts[NODE].touched;
            match answer {
                Err(Failure::Grace(until)) if !was_sent && clock::now() < deadline => {
                    client.reactor().sleep_until(until.min(clock::now() + GRACE_POLL)).await;
                }
                Err(Failure::Grace(_) | Failure::NewEpoch) if was_sent => return Ok(Outcome::Again(GRACE_POLL)),
                answer => break answer.map_err(|failure| node.explain(&failure))?,
            }
        };
        let left = answer.number();
        // The first copy of a request that was sent twice may still arrive.
        new.state().parts[NODE].touched = left > 0 || answer.resent;
        if left == 0 {
            let version = old.state().version;
            let is_back = reclaim::after_miss(client, old, NODE, version, &answer).await;
            if is_back.map_err(|failure| node.explain(&failure))? {
                return Ok(Outcome::Again(0));
            }
            old.state().loss()?;
            return Err(fail!(Ended, "{}", reclaim::GONE));
        }
        old.state().left(answer.received)?;
        if left < 0 {
            renewal::confirm(client, old, NODE, &answer, left.unsigned_abs());
            return Ok(Outcome::OtherReaders);
        }
        if !new.mode.is_shared() && (answer.recovering || answered_late(client, NODE, &answer, ttl)) {
            return Ok(Outcome::Again(AFTER_STALL));
        }
        new.state().ttl = ttl;
        new.state().confirm(NODE, answer.epoch.id, answer.sent, client.validity((left as Nanos * MILLI).min(ttl)));
        client.hold(&new, renew, FOR_EVER)?;
        new.state().limit = limit;
        client.leases().remove(old.serial);
        self.replaced = true;
        Ok(Outcome::Changed)
    }
}

/// Swaps `old` for one of the candidates. `None` if there are other readers. Each try has a value of its own, so that
/// the undoing of one can't undo the next.
pub async fn change(client: Arc<Client>, old: Arc<Lease>, candidates: Vec<Lease>) -> Result<Option<Grant>> {
    for new in candidates {
        let grant = Grant::new(new.serial, 0, false);
        match (Change { client: &client, old: &old, new: Arc::new(new), replaced: false }).run().await? {
            Outcome::Changed => return Ok(Some(grant)),
            Outcome::OtherReaders => return Ok(None),
            Outcome::Again(pause) => client.reactor().sleep_until(clock::now() + pause).await,
        }
    }
    Err(client.nodes[NODE].explain(&Failure::Late))
}
