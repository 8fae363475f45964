//! Taking a lock on one Redis: ask, and if it is busy, wait until a release hands it over.

use super::attempt::{Attempt, Question, Queued, Vote};
use crate::backend::Grant;
use crate::error::Result;
use crate::sys::clock;

const NODE: usize = 0;

pub async fn acquire(attempt: Attempt) -> Result<Option<Grant>> {
    let (node, reactor) = (&attempt.client.nodes[NODE], attempt.client.reactor());
    let (mut question, mut holder_end) = (attempt.first_question(), None);
    loop {
        match attempt.ask(NODE, question).await.map_err(|failure| node.explain(&failure))? {
            Vote::Granted { session, epoch } if session.grants_in(epoch) => return attempt.win(holder_end).map(Some),
            Vote::Granted { .. } | Vote::Refused => {}
            Vote::Grace(until) => {
                reactor.sleep_until(attempt.after_grace(NODE, until).map_err(|failure| node.explain(&failure))?).await;
            }
            Vote::Busy(mut queued) => {
                holder_end = Some(queued.holder_end);
                if handed_over(&attempt, &mut queued).await {
                    return attempt.win(holder_end).map(Some);
                }
                if queued.next_poll > 0 && clock::now() >= attempt.deadline {
                    return Ok(None);
                }
            }
        }
        question = Question::Poll;
    }
}

/// Waits until it is time to poll or to give up. Expiry and other libraries' releases wake nobody, and a waiter that
/// stops polling loses its place.
async fn handed_over(attempt: &Attempt, queued: &mut Queued) -> bool {
    if attempt.claim.timeout == 0 {
        return false;
    }
    attempt.announce();
    loop {
        if attempt.read_mail(NODE, queued).is_some() {
            return true;
        }
        let until = queued.next_poll.min(attempt.deadline);
        if attempt.client.reactor().within(until, attempt.mailbox().arrived.wait()).await.is_none() {
            return false;
        }
    }
}
