//! Taking locks. An `attempt` is one token's questions and what the answers mean; `single` and `redlock` decide whom to
//! ask when, and when the lock is won.

mod attempt;
mod batch;
mod redlock;
mod single;
mod watch;

pub use batch::try_all;

use super::release;
use crate::backend::call::Call;
use crate::backend::operation::{Operation, Pending, Step, Wait};
use crate::backend::redis::client::{Algorithm, Client};
use crate::backend::redis::lease::Lease;
use crate::backend::redis::timing::LEAST_IO_TIME;
use crate::backend::traits::Claim;
use crate::backend::{Grant, Party, Ticket};
use crate::error::Result;
use crate::net::Driver;
use crate::sys::clock;
use attempt::{Attempt, Outcome, Pursuit};
use std::rc::Rc;
use std::slice;
use std::sync::Arc;

pub fn start(driver: &Rc<Driver>, client: &Arc<Client>, lease: Arc<Lease>, claim: &Claim) -> Operation<Option<Grant>> {
    let (party, progress) = (Party { owner: client.environment.owner, task: claim.task }, Pursuit::new(claim));
    let call = Call::new(driver, acquire(Attempt::new(client, lease, claim, &progress)));
    Operation::Pending(Box::new(Acquiring { call, party, progress }))
}

/// What a token got in one epoch may be void in the next, so each epoch has an attempt of its own.
async fn acquire(mut attempt: Attempt) -> Result<Option<Grant>> {
    loop {
        let (client, lease, claim) = (Arc::clone(&attempt.client), Arc::clone(&attempt.lease), attempt.claim);
        let progress = Arc::clone(&attempt.progress);
        let outcome = match client.algorithm {
            Algorithm::Single => single::acquire(attempt).await,
            Algorithm::RedLock => Box::pin(redlock::acquire(attempt)).await,
        };
        match outcome? {
            Outcome::Won(grant) => return Ok(Some(grant)),
            Outcome::Busy => return Ok(None),
            Outcome::Void => {}
        }
        // Otherwise the next token might find the lock busy with this one.
        let undo = |node| release::send(&client, slice::from_ref(&lease), node, clock::now() + LEAST_IO_TIME);
        Box::pin(client.ask_all(undo, |answers| client.quorum_answered(answers))).await;
        let lease = client.leases().add(lease.key(), claim.mode, lease.value.clone(), claim.ttl);
        attempt = Attempt::new(&client, lease, &claim, &progress);
    }
}

/// An acquire under way, which also tells which entry of the lock's queue is its own.
struct Acquiring {
    call: Call<Option<Grant>>,
    party: Party,
    progress: Arc<Pursuit>,
}

impl Pending<Option<Grant>> for Acquiring {
    fn advance(&mut self, wait: Wait<'_>) -> Step<Option<Grant>> {
        self.call.advance(wait)
    }

    fn waiter(&self) -> Option<(Party, Ticket)> {
        self.progress.ticket().map(|ticket| (self.party, ticket))
    }
}
