//! Detaching a hold and adopting it. Both give the hold another value, and give it back its old one if they fail.

use super::client::{Client, Enough, replies};
use super::detached::call_after_grace;
use super::release::{self, Releasing};
use super::renewal::Renewal;
use super::scripts::{Script, millis};
use super::transport::{Answer, Purpose, Request};
use super::value::TOKEN_LEN;
use super::{hold, reclaim};
use crate::backend::lease::{Lease, State};
use crate::backend::traits::{Claim, Key};
use crate::backend::{Grant, Mode};
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use redis::Cmd;
use std::sync::Arc;

/// Adopters that race can split RedLock's nodes between them. Each then gives its nodes back and tries again.
pub const ADOPT_TRIES: usize = 8;
/// For how long we try to undo a move at least. Until then the hold is under a value that nobody knows.
const LEAST_UNDO_TIME: Nanos = 60 * SECOND;

/// A lease of zero keeps the one that the hold has.
fn write_move(request: &Request, key: Key, from: &[u8], to: &[u8], ttl: Nanos) -> Cmd {
    request.script(Script::Move, &[key.identity]).arg(from).arg(to).arg(millis(ttl)).take()
}

/// A move between a lease's value and a detached one, which is undone when this is dropped unless it is `done`.
struct Move {
    client: Arc<Client>,
    lease: Arc<Lease>,
    detached: Vec<u8>,
    detaching: bool,
    /// When the detached lease would have ended, once an adopter may have replaced it with its own.
    detached_until: Option<Nanos>,
    done: bool,
}

impl Drop for Move {
    fn drop(&mut self) {
        if self.done {
            return;
        }
        let (detaching, detached, until) = (self.detaching, self.detached.clone(), self.detached_until);
        undo(&self.client, &self.lease, detaching, move |request, lease, ttl| match detaching {
            true => write_move(request, lease.key(), &detached, &lease.value, ttl),
            false => {
                let rest = until.map_or(0, |until| until.saturating_sub(clock::now()).max(1));
                write_move(request, lease.key(), &lease.value, &detached, rest)
            }
        });
    }
}

/// Sends `write` to each node in the background, until it is answered. It is given the lease to ask for. `restores`
/// means that it gives the hold back the lease's value.
pub fn undo(
    client: &Arc<Client>,
    lease: &Arc<Lease>,
    restores: bool,
    write: impl Fn(&Request, &Lease, Nanos) -> Cmd + Clone + Send + Sync + 'static,
) {
    let ttl = {
        let mut state = lease.state();
        state.ending = false;
        state.time_to_ask_for()
    };
    for node in 0..client.nodes.len() {
        let (releasing, lease, write) = (Releasing::new(client), Arc::clone(lease), write.clone());
        let client = Arc::clone(client);
        Arc::clone(&client).reactor().spawn(async move {
            let write = |request: &Request| write(request, &lease, ttl);
            let undo = || client.nodes[node].call(lease.key(), Purpose::Other, FOR_EVER, write);
            release::persist(&client, node, lease.key(), clock::now() + ttl.max(LEAST_UNDO_TIME), undo).await;
            // The holder may have released it meanwhile, and found nothing under its value.
            if restores && client.leases().get(lease.serial).is_none() {
                release::keep_trying(&client, &lease, node);
            }
            drop(releasing);
        });
    }
}

pub async fn detach(client: Arc<Client>, lease: Arc<Lease>, detached: Vec<u8>, ttl: Nanos) -> Result<()> {
    {
        let (mut state, now) = (lease.state(), clock::now());
        state.left(now)?;
        let own_ttl = state.ttl;
        state.shorten(own_ttl, now + client.validity(ttl.max(SECOND)));
        state.ending = true;
    }
    let mut moving = Move { client, lease, detached, detaching: true, detached_until: None, done: false };
    let Move { client, lease, detached, .. } = &moving;
    let moved =
        hold::ask(client, lease, |request| write_move(request, lease.key(), &lease.value, detached, ttl)).await?;
    // Nobody reclaims a detached hold. So it is put on every node that is free, in case one of its quorum loses it.
    let spread = async |node: usize| {
        let write = |request: &Request| reclaim::write(request, lease, detached, ttl);
        let missing = moved.iter().all(|&(confirmed, _)| confirmed != node);
        if missing {
            client.nodes[node].call(lease.key(), Purpose::Other, FOR_EVER, write).await.map(drop)
        } else {
            Ok(())
        }
    };
    client.ask_all(&spread, |_| Enough::Linger).await;
    client.leases().remove(lease.serial);
    moving.done = true;
    Ok(())
}

/// `candidates` has a lease with a value of its own for each try.
pub async fn adopt(
    client: Arc<Client>,
    candidates: Vec<Lease>,
    detached: Vec<u8>,
    claim: Claim,
) -> Result<Option<(Grant, Mode)>> {
    let tries = candidates.len();
    for (tried, lease) in candidates.into_iter().enumerate() {
        let (client, lease) = (Arc::clone(&client), Arc::new(lease));
        let mut moving =
            Move { client, lease, detached: detached.clone(), detaching: false, detached_until: None, done: false };
        let (client, lease) = (&moving.client, &moving.lease);
        let yes = |answer: &Answer| answer.number() > 0;
        let decided = |answers: &_| client.linger_once_decided(answers, yes);
        let write = |request: &Request| write_move(request, lease.key(), &detached[..TOKEN_LEN], &lease.value, 0);
        let answers = client.ask_all(|node| call_after_grace(client, node, lease.key(), write), decided).await;
        let found = replies(&answers).map(Answer::number).max().unwrap_or(0);
        // move.lua answers with twice the lease in milliseconds, plus 1 for a reader.
        let (left, mode) = (found as Nanos / 2 * MILLI, if found % 2 == 1 { Mode::READ } else { Mode::Exclusive });
        moving.detached_until = (found > 0).then(|| clock::now() + left);
        let mut state = State::new(claim.ttl, client.nodes.len());
        state.parts.iter_mut().for_each(|part| part.touched = true);
        let ours = Arc::new(Lease::new(lease.key(), mode, (lease.serial, lease.value.clone()), state));
        match client.tally(&answers, yes).ok_or_else(|| client.failure_of(&answers))? {
            true if start_lease(client, &ours).await? => {
                client.leases().insert(&ours);
                client.hold(&ours, claim.renew, claim.max_hold).inspect_err(|_| client.leases().remove(ours.serial))?;
                moving.done = true;
                return Ok(Some((Grant::new(ours.serial, 0, false), mode)));
            }
            // On the last try, a token on only a minority of the nodes was left by the adopter that won.
            false if found > 0 && tried + 1 == tries => release::undo(client, &ours),
            _ if found > 0 => {
                let client = Arc::clone(client);
                drop(moving);
                client.reactor().sleep_until(clock::now() + MILLI + crate::sys::random() as u64 % (4 * MILLI)).await;
                continue;
            }
            _ => {}
        }
        moving.done = true;
        break;
    }
    Ok(None)
}

/// Gives an adopted hold its adopter's lease. This is a step of its own, so that the move alone can be undone.
async fn start_lease(client: &Client, lease: &Lease) -> Result<bool> {
    let ttl = lease.state().ttl;
    let write = hold::write_renewal(lease.key(), &lease.value, Renewal::Exactly, ttl);
    let yes = |answer: &Answer| answer.number() > 0;
    let ask = |node: usize| client.nodes[node].call(lease.key(), Purpose::Renew, FOR_EVER, &write);
    let answers = client.ask_all(ask, |answers| client.tally(answers, yes).is_some().into()).await;
    for (node, answer) in answers.iter().enumerate() {
        if let Some(Ok(answer)) = answer.as_ref().filter(|answer| answer.as_ref().is_ok_and(yes)) {
            lease.state().confirm(node, answer.epoch.id, answer.sent, client.validity(ttl));
        }
    }
    client.tally(&answers, yes).ok_or_else(|| client.failure_of(&answers))
}
