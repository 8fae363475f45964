//! Taking a lock on one Redis: ask, and if it is busy, wait until a release hands it over.

use super::attempt::{Attempt, Outcome, Queued, Vote};
use super::watch::OverdueWatch;
use crate::backend::redis::wire::Failure;
use crate::error::Result;
use crate::sys::clock;

const NODE: usize = 0;

pub async fn acquire(attempt: Attempt) -> Result<Outcome> {
    let (node, mut watch, mut holder_end) = (&attempt.client.nodes[NODE], OverdueWatch::default(), None);
    loop {
        let mut queued = match attempt.ask(NODE, false, &mut watch).await.map_err(|failure| node.explain(&failure))? {
            Vote::Granted => return attempt.win(holder_end),
            Vote::Void => return Ok(Outcome::Void),
            Vote::Queued(queued) => queued,
        };
        holder_end = queued.holder_end.or(holder_end);
        if is_handed_over(&attempt, &mut queued).await {
            return attempt.win(holder_end);
        } else if queued.next_poll > 0 && clock::now() >= queued.patience {
            let is_closed = queued.holder_end.is_none();
            return if is_closed { Err(node.explain(&Failure::Grace)) } else { Ok(Outcome::Busy) };
        }
    }
}

/// Waits until it is time to poll or to give up. Expiry and other libraries' releases wake nobody, and a waiter that
/// stops polling loses its place.
async fn is_handed_over(attempt: &Attempt, queued: &mut Queued) -> bool {
    if attempt.claim.timeout > 0 {
        attempt.announce();
    }
    while !attempt.read_mail(NODE, queued) {
        let until = queued.next_poll.min(queued.patience);
        if until <= clock::now()
            || attempt.client.reactor().within(until, attempt.lease.mail_arrived.wait()).await.is_none()
        {
            return false;
        }
    }
    true
}
