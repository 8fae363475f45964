//! Tries for many locks in one round trip.

use super::attempt::{answered_late, io_deadline};
use super::client::{Answers, Client, Enough};
use super::release;
use super::scripts::{Script, millis};
use super::transport::{Failure, Purpose, Request, parse};
use crate::backend::Grant;
use crate::backend::lease::{Acquisition, Lease};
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

pub fn try_acquire_all(
    client: &Arc<Client>,
    leases: Vec<Arc<Lease>>,
    claim: &Claim,
) -> impl Future<Output = Result<Vec<Option<Grant>>>> + use<> {
    let deadline = io_deadline(claim, clock::now().saturating_add(claim.timeout));
    run(Batch { client: Arc::clone(client), leases, ttl: claim.ttl, deadline }, *claim)
}

async fn run(mut batch: Batch, claim: Claim) -> Result<Vec<Option<Grant>>> {
    let client = Arc::clone(&batch.client);
    let won = |lease: &Arc<Lease>| lease.state().valid_until() > clock::now();
    let decided = |answers: &Answers<()>| match client.quorum_answered(answers) {
        Enough::Linger if batch.leases.iter().all(won) => Enough::Yes,
        enough => enough,
    };
    client.require_quorum(client.ask_all(|node| batch.ask(node), decided).await)?;
    let mut grants = Vec::with_capacity(batch.leases.len());
    batch.leases.retain(|lease| {
        let held = client.hold(lease, claim.renew, claim.max_hold).is_ok();
        grants.push(held.then(|| Grant::new(lease.serial, 0, false)));
        !held
    });
    Ok(grants)
}

impl Batch {
    async fn ask(&self, node: usize) -> std::result::Result<(), Failure> {
        let Some((first, others)) = self.leases.split_first() else { return Ok(()) };
        let session = || self.client.nodes[node].known_session(first.key().identity);
        let mut rest = &self.leases[..];
        if session().is_none() {
            // Only a session knows whether one script may have keys of several slots.
            self.take(node, std::slice::from_ref(first)).await?;
            rest = others;
        }
        let size = if session().is_some_and(|session| !session.is_sharded()) { rest.len().max(1) } else { 1 };
        join_all(rest.chunks(size).map(|leases| self.take(node, leases))).await.into_iter().collect()
    }

    async fn take(&self, node: usize, leases: &[Arc<Lease>]) -> std::result::Result<(), Failure> {
        let write = |request: &Request| {
            let (identities, now) = (leases.iter().map(|lease| lease.key().identity), clock::now());
            let mut command = request.script(Script::AcquireAll, &identities.collect::<Vec<_>>());
            command.arg(millis(self.ttl));
            for lease in leases {
                let part = &mut lease.state().parts[node];
                (part.touched, part.acquisition) = (true, Acquisition::SentAt(now));
                command.arg(&lease.value);
            }
            command
        };
        let answer = match self.client.nodes[node].call(leases[0].key(), Purpose::Grant, self.deadline, write).await {
            // The names count as busy. Taking them one at a time then waits out the grace period.
            Err(Failure::Grace(_) | Failure::NewEpoch) => return Ok(()),
            answer => answer?,
        };
        if answer.recovering {
            leases.iter().for_each(|lease| lease.state().parts[node].acquisition = Acquisition::Suspect);
            return Ok(());
        }
        if answered_late(&self.client, node, &answer, self.ttl) {
            return Err(Failure::Late);
        }
        let void = !answer.session.grants_in(answer.epoch.id);
        for (lease, granted) in leases.iter().zip(parse::<Vec<bool>>(answer.value)?) {
            let mut state = lease.state();
            // The first copy of a request that was sent twice may have taken the lock.
            (state.parts[node].touched, state.parts[node].acquisition) =
                (granted || answer.resent, Acquisition::Settled);
            if granted && !void {
                state.confirm(node, answer.epoch.id, answer.sent, self.client.validity(self.ttl));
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
