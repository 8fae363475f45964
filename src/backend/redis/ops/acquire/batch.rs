//! Tries for many locks in one round trip.

use super::attempt::io_deadline;
use crate::backend::Grant;
use crate::backend::redis::client::{Answers, Client, Enough};
use crate::backend::redis::lease::{Lease, LeaseEvent};
use crate::backend::redis::node::{Purpose, Request};
use crate::backend::redis::ops::release;
use crate::backend::redis::scripts::{Script, millis};
use crate::backend::redis::wire::Failure;
use crate::backend::traits::Claim;
use crate::error::Result;
use crate::sys::clock::{self, Nanos};
use futures_util::future::join_all;
use std::sync::Arc;

/// Dropping it undoes whatever has been granted to the leases that are still in it.
struct Batch {
    client: Arc<Client>,
    leases: Vec<Arc<Lease>>,
    ttl: Nanos,
    deadline: Nanos,
}

pub fn try_all(
    client: &Arc<Client>,
    leases: Vec<Arc<Lease>>,
    claim: &Claim,
) -> impl Future<Output = Result<Vec<Option<Grant>>>> + use<> {
    let deadline = io_deadline(claim, clock::now().saturating_add(claim.timeout));
    run(Batch { client: Arc::clone(client), leases, ttl: claim.ttl, deadline }, *claim)
}

async fn run(mut batch: Batch, claim: Claim) -> Result<Vec<Option<Grant>>> {
    let client = Arc::clone(&batch.client);
    let is_won = |lease: &Arc<Lease>| lease.standing().valid_until() > clock::now();
    let decided = |answers: &Answers<()>| match client.quorum_answered(answers) {
        Enough::Linger if batch.leases.iter().all(is_won) => Enough::Yes,
        enough => enough,
    };
    client.require_quorum(client.ask_all(|node| batch.ask(node), decided).await)?;
    let (mut grants, limit) = (Vec::with_capacity(batch.leases.len()), clock::now().saturating_add(claim.max_hold));
    batch.leases.retain(|lease| {
        let grant = client.hold(lease, claim.renew, limit).ok();
        grants.push(grant);
        grant.is_none()
    });
    Ok(grants)
}

impl Batch {
    async fn ask(&self, node: usize) -> std::result::Result<(), Failure> {
        let Some(first) = self.leases.first() else { return Ok(()) };
        // Only a session knows whether one script may have several locks.
        let session = self.client.reactor().within(self.deadline, self.client.nodes[node].session(first.key())).await;
        let is_sharded = session.unwrap_or(Err(Failure::Timeout(self.client.nodes[node].dsn.timeout)))?.is_sharded();
        let scripts = self.leases.chunks(if is_sharded { 1 } else { self.leases.len() });
        join_all(scripts.map(|leases| self.take(node, leases)).collect::<Vec<_>>()).await.into_iter().collect()
    }

    /// In a closed epoch the names count as busy. Taking them one at a time then waits for it to open.
    async fn take(&self, node: usize, leases: &[Arc<Lease>]) -> std::result::Result<(), Failure> {
        let mut tries = 0;
        let write = |request: &Request| {
            if !request.is_admitted {
                return redis::cmd("PING");
            }
            tries += 1;
            request.session.roll.join(request.epoch.id);
            let identities: Vec<_> = leases.iter().map(|lease| lease.key().identity).collect();
            let mut command = request.script(Script::AcquireAll, &identities, &[]);
            command.arg(millis(self.ttl));
            for lease in leases {
                lease.step(LeaseEvent::Asked { node, place: None });
                command.arg(&lease.value);
            }
            command
        };
        let answer = self.client.nodes[node].call(leases[0].key(), Purpose::Acquire, self.deadline, write).await?;
        for (lease, granted) in leases.iter().zip(answer.numbers()) {
            if granted == 1 {
                lease.step(LeaseEvent::Confirmed { node, by: answer.confirmation(self.client.validity(self.ttl)) });
            } else if tries == 1 && !answer.was_resent && matches!(answer.value, redis::Value::Array(_)) {
                lease.step(LeaseEvent::Refused { node });
            }
        }
        Ok(())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.leases.iter().for_each(|lease| release::undo(&self.client, lease));
    }
}
