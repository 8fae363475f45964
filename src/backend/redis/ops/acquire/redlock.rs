//! Taking a lock on a majority of independent nodes.
//!
//! Each node keeps a queue and hands the lock over as one Redis does. A waiter's place is the time on its own clock, so
//! all nodes order waiters alike. One that has only a minority yields it to any earlier waiter, so a split vote ends
//! with the earliest waiter as the winner.

use super::attempt::{Attempt, Outcome, Queued, Vote};
use super::watch::OverdueWatch;
use crate::backend::redis::timing::LINGER;
use crate::backend::redis::wire::Failure;
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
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
#[derive(Default)]
struct Voter {
    /// Its last answer. A grant is forgotten before the node is asked again.
    vote: Option<std::result::Result<Vote, Failure>>,
    /// When to ask it; `None` while a question is out.
    next: Option<Nanos>,
    watch: OverdueWatch,
}

impl Voter {
    fn has_granted(&self) -> bool {
        matches!(self.vote, Some(Ok(Vote::Granted)))
    }

    fn queued(&self) -> Option<&Queued> {
        if let Some(Ok(Vote::Queued(queued))) = &self.vote { Some(queued) } else { None }
    }
}

struct Election<'a> {
    attempt: &'a Attempt,
    voters: SmallVec<[Voter; 5]>,
    /// How long to keep a minority before offering to yield it. One release reaches the nodes at different times.
    yield_after: Nanos,
    holder_end: Option<Nanos>,
    /// When to stop waiting for answers that can't change the outcome.
    linger_until: Option<Nanos>,
}

pub async fn acquire(attempt: Attempt) -> Result<Outcome> {
    let attempt = Arc::new(attempt);
    let voters = attempt.client.nodes.iter().map(|_| Voter { next: Some(0), ..Voter::default() }).collect();
    let mut election =
        Election { attempt: &attempt, voters, yield_after: 4 * MILLI, holder_end: None, linger_until: None };
    let mut questions = FuturesUnordered::new();
    loop {
        election.read_mail();
        let now = clock::now();
        if let Some(outcome) = election.outcome(now) {
            if matches!(outcome, Ok(Outcome::Won(_))) && !questions.is_empty() {
                // The other answers tell which nodes have the hold too.
                attempt.client.reactor().spawn(questions.count().map(drop));
            }
            return outcome;
        }
        for (node, yields, mut watch) in election.due(now) {
            let attempt = Arc::clone(&attempt);
            questions.push(async move { (node, yields, attempt.ask(node, yields, &mut watch).await, watch) });
        }
        let mut mail = attempt.lease.mail_arrived.wait();
        let answer_or_mail = poll_fn(|context| match questions.poll_next_unpin(context) {
            Poll::Ready(Some(answer)) => Poll::Ready(Some(answer)),
            _ => mail.poll_unpin(context).map(|()| None),
        });
        let event = attempt.client.reactor().within(election.next_event(now), answer_or_mail).await;
        match event.flatten() {
            Some((_, _, Ok(Vote::Void), _)) => return Ok(Outcome::Void),
            // A request that gives a vote away may still arrive, so this token must not be used again.
            Some((node, true, Err(failure), _)) => return Err(attempt.client.nodes[node].explain(&failure)),
            Some((node, yields, vote, watch)) => election.record(node, yields, vote, watch),
            None => {}
        }
    }
}

impl Election<'_> {
    fn count(&self, counts: impl Fn(&Voter) -> bool) -> usize {
        self.voters.iter().filter(|voter| counts(voter)).count()
    }

    /// The nodes to ask now, and whether to offer them their grants back.
    fn due(&mut self, now: Nanos) -> SmallVec<[(usize, bool, OverdueWatch); 5]> {
        let mut due = SmallVec::new();
        // While the vote is split, we may be at the head of queues that last told us to poll slowly.
        let is_split =
            self.voters.iter().any(|voter| voter.has_granted() && voter.next.is_some_and(|time| time <= now));
        for (node, voter) in self.voters.iter_mut().enumerate() {
            let hurries = is_split && voter.queued().is_some();
            if voter.next.take_if(|time| *time <= now || hurries).is_some() {
                let yields = voter.vote.take_if(|vote| matches!(vote, Ok(Vote::Granted))).is_some();
                due.push((node, yields, std::mem::take(&mut voter.watch)));
            }
        }
        due
    }

    fn record(&mut self, node: usize, yielded: bool, vote: std::result::Result<Vote, Failure>, watch: OverdueWatch) {
        let (attempt, now) = (self.attempt, clock::now());
        let next = match &vote {
            Ok(Vote::Queued(queued)) => {
                self.holder_end = queued.holder_end.or(self.holder_end);
                if now < queued.patience { queued.next_poll.min(queued.patience) } else { FOR_EVER }
            }
            _ if now >= attempt.deadline => FOR_EVER,
            Ok(_) => {
                self.yield_after = (self.yield_after << u8::from(yielded)).min(RETRY);
                now + self.yield_after
            }
            Err(_) => now + RETRY,
        };
        self.voters[node] = Voter { vote: Some(vote), next: Some(next), watch };
    }

    fn read_mail(&mut self) {
        for (node, voter) in self.voters.iter_mut().enumerate() {
            let (Some(Ok(Vote::Queued(queued))), Some(next)) = (&mut voter.vote, &mut voter.next) else { continue };
            if self.attempt.read_mail(node, queued) {
                (*next, voter.vote) = (clock::now() + self.yield_after, Some(Ok(Vote::Granted)));
            } else if queued.next_poll == 0 {
                *next = 0;
            }
        }
    }

    fn outcome(&mut self, now: Nanos) -> Option<Result<Outcome>> {
        let (attempt, client) = (self.attempt, &self.attempt.client);
        if self.count(Voter::has_granted) >= client.quorum() {
            // The first lock waits a moment for nodes that are still connecting, and have not been sent anything yet.
            let is_unasked =
                |node: usize| self.voters[node].vote.is_none() && !attempt.lease.standing().was_asked(node);
            if !client.has_won.load(Relaxed) && (0..self.voters.len()).any(is_unasked) && !self.has_lingered(now) {
                return None;
            }
            client.has_won.store(true, Relaxed);
            return Some(attempt.win(self.holder_end));
        }
        let (busy, minority) =
            (self.count(|voter| voter.queued().is_some_and(Queued::is_busy)), client.nodes.len() - client.quorum());
        let answered = busy + self.count(Voter::has_granted);
        let failed = self.count(|voter| matches!(voter.vote, Some(Err(_))));
        let undecided = self.count(|voter| {
            voter.next.is_none()
                || (voter.next != Some(FOR_EVER) && voter.queued().is_some_and(|queued| !queued.is_busy()))
        });
        let is_over = now >= attempt.deadline;
        if is_over
            && busy > 0
            && answered >= client.quorum()
            && (undecided == 0 || busy > minority || self.waits_only_for_grace())
        {
            return (undecided == 0 || self.has_lingered(now)).then_some(Ok(Outcome::Busy));
        }
        if failed <= minority && !(is_over && undecided == 0 && self.voters.iter().all(|voter| voter.vote.is_some())) {
            return None;
        }
        let failures = self.voters.iter().enumerate().filter_map(|(node, voter)| match &voter.vote {
            Some(Err(failure)) => Some((node, failure)),
            Some(Ok(Vote::Queued(queued))) if !queued.is_busy() => Some((node, &Failure::Grace)),
            _ => None,
        });
        Some(Err(client.no_quorum(failures)))
    }

    /// A node in its grace period may be the one that has forgotten the holder, so it isn't waited for.
    fn waits_only_for_grace(&self) -> bool {
        self.voters.iter().all(|voter| voter.vote.is_some() && !voter.queued().is_some_and(Queued::is_watching))
    }

    fn has_lingered(&mut self, now: Nanos) -> bool {
        now >= *self.linger_until.get_or_insert(now + LINGER)
    }

    fn next_event(&self, now: Nanos) -> Nanos {
        let questions = self.voters.iter().filter_map(|voter| voter.next);
        let limits = [Some(self.attempt.deadline), self.linger_until].into_iter().flatten().filter(|&time| time > now);
        questions.chain(limits).min().unwrap_or(FOR_EVER)
    }
}
