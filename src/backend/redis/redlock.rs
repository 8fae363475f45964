//! Taking a lock on a majority of independent nodes.
//!
//! Each node keeps a queue and hands the lock over as one Redis does. A waiter's place is the time on its own clock, so
//! all nodes order waiters alike. One that has only a minority yields it to any earlier waiter, so a split vote ends
//! with the earliest waiter as the winner.

use super::attempt::{Attempt, Question, Vote};
use super::transport::{Failure, LINGER};
use crate::backend::Grant;
use crate::backend::lease::Part;
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER, MICRO, MILLI, Nanos};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use smallvec::SmallVec;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;

/// How soon a node that failed is asked again, and the longest between two offers to yield.
const RETRY: Nanos = 100 * MILLI;

/// Where one node stands.
struct Voter {
    /// Its last answer. A grant is forgotten before the node is asked again.
    vote: Option<std::result::Result<Vote, Failure>>,
    /// When to ask it, and what; `None` while a question is out.
    next: Option<(Nanos, Question)>,
}

struct Election<'a> {
    attempt: &'a Attempt,
    voters: SmallVec<[Voter; 5]>,
    place: u64,
    /// How long to keep a minority before offering to yield it. One release reaches the nodes at different times.
    yield_after: Nanos,
    holder_end: Option<Nanos>,
    /// When to stop waiting for answers that can't change the outcome.
    linger_until: Option<Nanos>,
}

pub async fn acquire(attempt: Attempt) -> Result<Option<Grant>> {
    let attempt = Arc::new(attempt);
    let first = Some((0, attempt.first_question()));
    let mut election = Election {
        attempt: &attempt,
        voters: attempt.client.nodes.iter().map(|_| Voter { vote: None, next: first }).collect(),
        place: clock::wall() / MICRO,
        yield_after: 4 * MILLI,
        holder_end: None,
        linger_until: None,
    };
    let mut questions = FuturesUnordered::new();
    loop {
        election.read_mail();
        let now = clock::now();
        if let Some(outcome) = election.outcome(now) {
            if matches!(outcome, Ok(Some(_))) && !questions.is_empty() {
                // The other answers tell which nodes have the hold too.
                attempt.client.reactor().spawn(questions.count().map(drop));
            }
            return outcome;
        }
        for (node, question) in election.due(now) {
            let attempt = Arc::clone(&attempt);
            questions.push(async move { (node, question, attempt.ask(node, question).await) });
        }
        // The mailbox exists only once a node has put us in its queue.
        let mut mail = election.holder_end.map(|_| attempt.mailbox().arrived.wait());
        let answer_or_mail = poll_fn(|context| match questions.poll_next_unpin(context) {
            Poll::Ready(Some(answer)) => Poll::Ready(Some(answer)),
            _ => mail.as_mut().map_or(Poll::Pending, |mail| mail.poll_unpin(context).map(|()| None)),
        });
        let event = attempt.client.reactor().within(election.next_event(now), answer_or_mail).await;
        if let Some((node, question, vote)) = event.flatten() {
            election.record(node, question, vote)?;
        }
    }
}

impl Election<'_> {
    fn count(&self, counts: impl Fn(&Vote) -> bool) -> usize {
        self.voters.iter().filter(|voter| matches!(&voter.vote, Some(Ok(vote)) if counts(vote))).count()
    }

    fn due(&mut self, now: Nanos) -> SmallVec<[(usize, Question); 5]> {
        let mut due = SmallVec::new();
        // While the vote is split, we may be at the head of queues that last told us to poll slowly.
        let split = self.voters.iter().any(|voter| matches!(voter.next, Some((time, Question::Yield)) if time <= now));
        for (node, voter) in self.voters.iter_mut().enumerate() {
            let hurry = split && matches!(voter.vote, Some(Ok(Vote::Busy(_))));
            let Some((_, question)) = voter.next.take_if(|(time, _)| *time <= now || hurry) else { continue };
            voter.vote.take_if(|vote| matches!(vote, Ok(Vote::Granted { .. })));
            if question != Question::Take {
                self.attempt.lease.state().parts[node].place = Some(self.place);
            }
            due.push((node, question));
        }
        due
    }

    fn record(&mut self, node: usize, question: Question, vote: std::result::Result<Vote, Failure>) -> Result<()> {
        let (attempt, now) = (self.attempt, clock::now());
        let waits = attempt.claim.timeout > 0;
        let next = match &vote {
            Ok(Vote::Granted { .. }) => {
                if question == Question::Yield {
                    self.yield_after = (2 * self.yield_after).min(RETRY);
                }
                (if waits { now + self.yield_after } else { FOR_EVER }, Question::Yield)
            }
            Ok(Vote::Refused) => (now, Question::Poll),
            Ok(Vote::Busy(queued)) => {
                self.holder_end = Some(queued.holder_end);
                (if waits { queued.next_poll } else { FOR_EVER }, Question::Poll)
            }
            Ok(Vote::Grace(until)) => (attempt.after_grace(node, *until).unwrap_or(FOR_EVER), Question::Poll),
            // A request that gives a vote away may still arrive, so this token must not be used again.
            Err(failure) if question == Question::Yield || matches!(failure, Failure::NewEpoch) => {
                return Err(attempt.client.nodes[node].explain(failure));
            }
            // After a grant that came too late, a poll would find the lock ours.
            Err(Failure::Late) => (FOR_EVER, question),
            Err(_) => (if waits { now + RETRY } else { FOR_EVER }, Question::Poll),
        };
        self.voters[node] = Voter { vote: Some(vote), next: Some(next) };
        Ok(())
    }

    fn read_mail(&mut self) {
        for (node, voter) in self.voters.iter_mut().enumerate() {
            let (Some(Ok(Vote::Busy(queued))), Some(next)) = (&mut voter.vote, &mut voter.next) else { continue };
            match self.attempt.read_mail(node, queued) {
                Some(granted) => {
                    (*next, voter.vote) = ((clock::now() + self.yield_after, Question::Yield), Some(Ok(granted)))
                }
                None if queued.next_poll == 0 => next.0 = 0,
                None => {}
            }
        }
    }

    fn outcome(&mut self, now: Nanos) -> Option<Result<Option<Grant>>> {
        let (attempt, client) = (self.attempt, &self.attempt.client);
        let grants = self.count(|vote| matches!(vote, Vote::Granted { session, epoch } if session.grants_in(*epoch)));
        if grants >= client.quorum() {
            // The first lock waits a moment for nodes that are still connecting, and have not been sent anything yet.
            let unasked = |(voter, part): (&Voter, &Part)| voter.vote.is_none() && !part.touched;
            let connecting = self.voters.iter().zip(&attempt.lease.state().parts).any(unasked);
            if connecting && !client.has_won.load(Relaxed) && !self.has_lingered(now) {
                return None;
            }
            client.has_won.store(true, Relaxed);
            return Some(attempt.win(self.holder_end).map(Some));
        }
        let busy = self.count(|vote| matches!(vote, Vote::Busy(_)));
        let answered = self.count(|vote| matches!(vote, Vote::Busy(_) | Vote::Granted { .. }));
        let failed = self.voters.iter().filter(|voter| matches!(voter.vote, Some(Err(_)))).count();
        let asking = |voter: &&Voter| match (&voter.vote, voter.next) {
            (_, None) => true,
            (Some(Ok(Vote::Busy(_) | Vote::Granted { .. }) | Err(_)), _) => false,
            (_, Some((time, _))) => time != FOR_EVER,
        };
        let open = self.voters.iter().filter(asking).count();
        let over = now >= attempt.deadline;
        if over && busy > 0 && answered >= client.quorum() {
            // A node in its grace period may be the one that has forgotten the holder, so it isn't waited for.
            return (open == 0 || self.has_lingered(now)).then_some(Ok(None));
        }
        if failed <= client.nodes.len() - client.quorum() && !(over && open == 0) {
            return None;
        }
        let grace = Failure::Grace(now);
        let failures = self.voters.iter().enumerate().filter_map(|(node, voter)| match &voter.vote {
            Some(Err(failure)) => Some((node, failure)),
            Some(Ok(Vote::Grace(_))) => Some((node, &grace)),
            _ => None,
        });
        Some(Err(client.no_quorum(failures)))
    }

    fn has_lingered(&mut self, now: Nanos) -> bool {
        now >= *self.linger_until.get_or_insert(now + LINGER)
    }

    fn next_event(&self, now: Nanos) -> Nanos {
        let questions = self.voters.iter().filter_map(|voter| Some(voter.next?.0));
        let limits = [Some(self.attempt.deadline), self.linger_until].into_iter().flatten().filter(|&time| time > now);
        questions.chain(limits).min().unwrap_or(FOR_EVER)
    }
}
