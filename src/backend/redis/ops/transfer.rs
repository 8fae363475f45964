//! Detaching, adopting, promoting and demoting. Each gives the hold another value, and its old one back if it fails.
//!
//! So a request that arrives late finds nothing to change, and what a snapshot brings back is recognized as out of date.

use super::hold;
use super::release::{self, Releasing};
use super::renew::{self, EXACTLY};
use crate::backend::redis::client::{Client, Enough, replies};
use crate::backend::redis::keys::{self, Side};
use crate::backend::redis::lease::{Lease, LeaseEvent, OwnedKey};
use crate::backend::redis::node::{Answer, Purpose, Request};
use crate::backend::redis::scripts::{Script, millis};
use crate::backend::redis::value::TOKEN_LEN;
use crate::backend::traits::Claim;
use crate::backend::{Grant, Mode};
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use redis::Cmd;
use std::sync::Arc;

/// Adopters that race can split RedLock's nodes between them. Each then gives its nodes back and tries again.
const ADOPT_TRIES: usize = 8;
/// For how long we try to undo a move at least. Until then the hold is under a value that nobody knows.
const LEAST_UNDO_TIME: Nanos = 60 * SECOND;
/// How move.lua says that a hold is a reader's.
const READER: i64 = 2;

/// A call to move.lua. Its arguments about the lease may follow.
fn write(request: &Request, identity: &[u8], (from, to): (&[u8], &[u8]), mode: Option<Mode>) -> Cmd {
    let queue = mode.map(|_| keys::side(identity, Side::Queue));
    let mut command = request.script(Script::Move, &[identity], queue.as_deref().as_slice());
    command.arg(("from", from)).arg(("to", to));
    command.arg(mode.map(|mode| ("mode", if mode.is_shared() { "reader" } else { "writer" })));
    command
}

/// A move that may have happened. Unless it is `done`, dropping it moves the hold back, in the background.
struct Move {
    client: Arc<Client>,
    /// The caller's lease, which the hold leaves or, for an adopter, comes to.
    lease: Arc<Lease>,
    /// The values before and after.
    values: (Vec<u8>, Vec<u8>),
    /// What the hold had before, where the move changes it.
    old_mode: Option<Mode>,
    old_end: Option<Nanos>,
    is_done: bool,
}

impl Move {
    fn new(client: &Arc<Client>, lease: &Arc<Lease>, from: &[u8], to: &[u8]) -> Self {
        let (client, lease, values) = (Arc::clone(client), Arc::clone(lease), (from.to_vec(), to.to_vec()));
        Self { client, lease, values, old_mode: None, old_end: None, is_done: false }
    }
}

impl Drop for Move {
    fn drop(&mut self) {
        // A holder whose request is known not to have run has its lease back already.
        if self.is_done || self.lease.standing().is_held() {
            return;
        }
        let (client, lease, (old, new)) =
            (Arc::clone(&self.client), Arc::clone(&self.lease), std::mem::take(&mut self.values));
        let (releasing, old_mode, old_end) = (Releasing::new(&client), self.old_mode, self.old_end);
        self.client.reactor().spawn(async move {
            let write = |request: &Request| {
                let rest = old_end.map(|end| ("ttl", millis(end.saturating_sub(clock::now()).max(1))));
                write(request, lease.key().identity, (&new, &old), old_mode).arg(rest).take()
            };
            let until = clock::now() + lease.standing().ttl().max(LEAST_UNDO_TIME);
            let undo_on = async |node: usize| {
                let undo = || client.nodes[node].call(lease.key(), Purpose::Keep, FOR_EVER, write);
                release::persist(&client, node, lease.key(), until, undo).await;
                // The holder may have released it meanwhile, and found nothing under its value.
                if old == lease.value && client.leases().get(lease.serial).is_none() {
                    release::keep_trying(&client, &lease, node);
                }
            };
            let mut undoing: FuturesUnordered<_> = (0..client.nodes.len()).map(undo_on).collect();
            undoing.by_ref().take(client.quorum()).count().await;
            lease.step(LeaseEvent::MoveFailed);
            client.environment.attention.raise();
            drop(releasing);
            undoing.count().await;
        });
    }
}

pub async fn detach(client: Arc<Client>, lease: Arc<Lease>, detached: Vec<u8>, ttl: Nanos) -> Result<()> {
    hold::settle(&client, &lease).await?;
    let (identity, now) = (lease.key().identity, clock::now());
    let (own_ttl, left) = {
        let mut standing = lease.standing();
        (standing.ttl(), standing.left(now)?)
    };
    lease.step(LeaseEvent::Shortening { ttl: own_ttl, valid_until: now + client.validity(ttl.max(SECOND)) });
    lease.step(LeaseEvent::MoveBegan);
    let mut moving = Move::new(&client, &lease, &lease.value, &detached);
    moving.old_end = Some(now + left);
    let write =
        |request: &Request| write(request, identity, (&lease.value, &detached), None).arg(("ttl", millis(ttl))).take();
    let moved = hold::ask(&client, &lease, Purpose::Keep, write).await?;
    // Nobody reclaims a detached hold. So it goes to every node that has the old value or is free, in case one of its
    // quorum loses it.
    let spread = async |node: usize| {
        let join = |request: &Request| renew::write(request, identity, &detached, ttl, &renew::put_back(&lease, 0));
        if moved.iter().all(|&(confirmed, _)| confirmed != node) {
            let node = &client.nodes[node];
            node.call(lease.key(), Purpose::Keep, FOR_EVER, write).await?;
            node.call(lease.key(), Purpose::Decide, FOR_EVER, join).await?;
        }
        Ok(())
    };
    client.ask_all(&spread, |_| Enough::Linger).await;
    client.leases().remove(lease.serial);
    moving.is_done = true;
    Ok(())
}

/// `own` is the adopter's value.
pub async fn adopt(
    client: Arc<Client>,
    key: OwnedKey,
    (detached, own): (Vec<u8>, Vec<u8>),
    claim: Claim,
) -> Result<Option<(Grant, Mode)>> {
    let (identity, tries) = (key.get().identity, if client.nodes.len() == 1 { 1 } else { ADOPT_TRIES });
    for tried in 1..=tries {
        // Each try has a token of its own, so that the undoing of one can't undo the next.
        let lease = Candidate::new(&client, client.leases().add(key.get(), Mode::Exclusive, own.clone(), claim.ttl));
        let mut moving = Move::new(&client, &lease.lease, &detached, &lease.lease.value);
        let write = |request: &Request| {
            write(request, identity, (&detached[..TOKEN_LEN], &lease.lease.value), None).arg(("is_grant", 1)).take()
        };
        let (ask, is_found) = (
            |node: usize| client.nodes[node].call(key.get(), Purpose::Decide, FOR_EVER, write),
            |answer: &Answer| answer.number() > 0,
        );
        let answers = client.ask_all(ask, |answers| client.linger_once_decided(answers, is_found)).await;
        let found = replies(&answers).filter(|answer| is_found(answer)).max_by_key(|answer| answer.number());
        moving.old_end = found.map(|answer| answer.sent + answer.number() as Nanos * MILLI);
        moving.is_done = answers.iter().all(|answer| matches!(answer, Some(Err(failure)) if failure.is("TRYAGAIN")));
        let has_quorum = client.tally(&answers, is_found).ok_or_else(|| client.failure_of(&answers))?;
        let Some(found) = found else {
            moving.is_done = true;
            break;
        };
        let mode = if found.numbers().nth(1) == Some(READER) { Mode::READ } else { Mode::Exclusive };
        let ours = client.leases().with_mode(&lease.lease, mode);
        (0..client.nodes.len()).for_each(|node| ours.step(LeaseEvent::Asked { node, place: None }));
        if has_quorum && start_lease(&client, &ours).await? {
            let grant = client.hold(&ours, claim.renew, clock::now().saturating_add(claim.max_hold))?;
            moving.is_done = true;
            return Ok(Some((lease.keep(grant), mode)));
        } else if tried == tries {
            // On the last try, a token on only a minority of the nodes was left by the adopter that won.
            moving.is_done = true;
            release::undo(&client, &ours);
        } else {
            drop(moving);
            client.reactor().sleep_until(clock::now() + MILLI + crate::sys::random() as u64 % (4 * MILLI)).await;
        }
    }
    Ok(None)
}

/// Gives an adopted hold its adopter's lease. This is a step of its own, so that the move alone can be undone.
async fn start_lease(client: &Client, lease: &Lease) -> Result<bool> {
    let ttl = lease.standing().ttl();
    let write = |request: &Request| {
        request.session.roll.join(request.epoch.id);
        renew::write(request, lease.key().identity, &lease.value, ttl, EXACTLY)
    };
    let ask = async |node: usize| {
        let answer = client.nodes[node].call(lease.key(), Purpose::Decide, FOR_EVER, write).await?;
        if answer.number() != 0 {
            lease.step(LeaseEvent::Confirmed { node, by: answer.confirmation(client.validity(ttl)) });
        }
        Ok(answer.number() != 0)
    };
    let answers = client.ask_all(&ask, |answers| client.linger_once_decided(answers, |&is_found| is_found)).await;
    client.tally(&answers, |&is_found| is_found).ok_or_else(|| client.failure_of(&answers))
}

/// A lease that leaves the table when this is dropped, unless it has become a hold.
struct Candidate<'a> {
    client: &'a Client,
    lease: Arc<Lease>,
    is_kept: bool,
}

impl<'a> Candidate<'a> {
    fn new(client: &'a Client, lease: Arc<Lease>) -> Self {
        Self { client, lease, is_kept: false }
    }

    fn keep(mut self, grant: Grant) -> Grant {
        self.is_kept = true;
        grant
    }
}

impl Drop for Candidate<'_> {
    fn drop(&mut self) {
        if !self.is_kept {
            self.client.leases().remove(self.lease.serial);
        }
    }
}

/// Swaps `old` for a hold with this mode and value, on one Redis. `None` if there are other readers.
pub async fn change_mode(client: Arc<Client>, old: Arc<Lease>, mode: Mode, value: Vec<u8>) -> Result<Option<Grant>> {
    const NODE: usize = 0;
    hold::settle(&client, &old).await?;
    let (ttl, is_renewed, limit) = {
        let standing = old.standing();
        (standing.ttl(), standing.is_renewed(), standing.limit())
    };
    let new = Candidate::new(&client, client.leases().add(old.key(), mode, value, ttl));
    let mut moving = Move::new(&client, &old, &old.value, &new.lease.value);
    moving.old_mode = Some(old.mode);
    let is_promotion = !mode.is_shared();
    // A renewal would find the old value gone, so the script renews instead.
    let write = |request: &Request| {
        old.step(LeaseEvent::MoveBegan);
        let mut command = write(request, old.key().identity, (&old.value, &new.lease.value), Some(mode));
        command.arg(("least", millis(old.standing().time_to_ask_for(clock::now()))));
        command.arg(is_promotion.then_some(("is_grant", 1))).take()
    };
    // In a closed epoch, other readers may have yet to come back. A demotion needs only its own hold.
    let purpose = if is_promotion { Purpose::Decide } else { Purpose::Keep };
    let (_, answer) = hold::ask(&client, &old, purpose, write).await?.remove(0);
    let left = (answer.number().unsigned_abs() * MILLI).min(ttl).min(old.standing().end().saturating_sub(answer.sent));
    let by = answer.confirmation(client.validity(left));
    if answer.number() < 0 {
        old.step(LeaseEvent::Confirmed { node: NODE, by });
        // The first copy of a request that was sent twice may still arrive.
        if !answer.was_resent {
            old.step(LeaseEvent::MoveFailed);
        }
        return Ok(None);
    }
    new.lease.step(LeaseEvent::Confirmed { node: NODE, by });
    let grant = client.hold(&new.lease, is_renewed, limit)?;
    client.leases().remove(old.serial);
    moving.is_done = true;
    Ok(Some(new.keep(grant)))
}
