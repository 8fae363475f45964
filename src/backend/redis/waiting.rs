//! Getting a lock: one try, or a wait that blocks on each node's bell and polls slowly besides.

use super::ballot::{Count, request_id};
use super::call::{Call, Effect, millis};
use super::quorum::{Enough, replies};
use super::target::Target;
use super::{Connected, keys};
use crate::backend::{Claim, Effort, Grant, Key, Mode};
use crate::error::{Result, fail};
use crate::sys::clock::{self, MICRO, MILLI, Nanos, SECOND};
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::timeout;

/// Expiry and other libraries ring no bell, and a waiter that stops polling loses its place. Far back in the queue,
/// the script asks for a slower poll.
pub const POLL: Nanos = 100 * MILLI;
/// The poll where blocking commands don't work.
const FAST_POLL: Nanos = 10 * MILLI;
/// Signals and time limits get their turn this often.
const SLICE: Nanos = 40 * MILLI;
/// Time for an undo. If the back end has just failed, the caller is late already.
pub const HURRY: Nanos = 50 * MILLI;

/// A key's memo has the time of our last release, if others were waiting then. For this long, they likely still are.
const STILL_QUEUED: Nanos = 20 * MILLI;

pub struct Wait {
    /// `None` for a single try.
    blocking: Option<bool>,
    /// Changes after a failure, because an undo for the old one may still be on its way.
    pub serial: u64,
    /// What the last poll left on the nodes, and when it was sent.
    pub polled: Option<(Target, Nanos)>,
    /// A plain `SET` may have got something without settling the matter, so the script must follow with its token.
    unsure: bool,
    round: u64,
    place: u64,
    next_poll: Nanos,
    /// When the holder's lease was last seen to end.
    holder_end: Option<Nanos>,
    bells: Vec<Bell>,
    /// The set and member by which others can find this wait.
    pub announced: Option<(Vec<u8>, Vec<u8>)>,
}

enum Bell {
    Idle,
    Listening(JoinHandle<Result<Option<Vec<u8>>>>),
    Rung(Vec<u8>),
    BrokenUntil(Nanos),
}

impl Wait {
    pub fn new(serial: u64, blocking: Option<bool>) -> Self {
        Self {
            blocking,
            serial,
            polled: None,
            unsure: false,
            round: 0,
            place: 0,
            next_poll: 0,
            holder_end: None,
            bells: Vec::new(),
            announced: None,
        }
    }

    fn request(&self, op: &str, target: &Target, claim: &Claim) -> Call {
        let effect = if op == "acquire" { Effect::Acquires } else { Effect::None };
        let stay = self.blocking.map_or("", |blocking| if blocking { "1" } else { "0" });
        let call = target
            .call(op, effect)
            .arg(claim.mode.code())
            .arg(millis(claim.ttl))
            .arg(self.place)
            .arg(self.round)
            .arg(stay);
        if target.memory.is_empty() { call } else { call.arg(request_id()) }
    }

    fn note_refusal(&mut self, count: &Count, target: Target, sent: Nanos) {
        let holder_lease = count.ballots.iter().filter_map(|ballot| ballot.holder_lease).min();
        let poll = count.ballots.iter().map(|ballot| ballot.poll).filter(|&poll| poll > 0).min().unwrap_or(POLL);
        self.holder_end = holder_lease.map(|lease| sent.saturating_add(lease));
        // Only those at the front need be there when the lease ends.
        self.next_poll =
            sent + holder_lease.filter(|_| poll <= POLL).map_or(poll, |lease| lease.saturating_add(MILLI).min(poll));
        self.place = count.ballots.iter().map(|ballot| ballot.place).max().unwrap_or(self.place);
        self.round += 1;
        self.polled = Some((target, sent));
    }

    fn rung(&self) -> impl Iterator<Item = &[u8]> {
        self.bells.iter().filter_map(|bell| if let Bell::Rung(message) = bell { Some(&message[..]) } else { None })
    }

    /// How long after the last poll the lock was handed to us, if it was. A grant of an earlier round may be gone.
    fn handed_over(&self) -> Option<Nanos> {
        let mut fields =
            str::from_utf8(self.rung().next()?).ok()?.strip_prefix("granted ")?.split(' ').map(str::parse::<u64>);
        let (round, since_poll) = (fields.next()?.ok()?, fields.next()?.ok()?);
        (round + 1 == self.round).then_some(since_poll.saturating_sub(1) * MILLI)
    }

    /// Resolves when `count` bells have rung.
    fn rings(&mut self, count: usize) -> impl Future<Output = ()> {
        poll_fn(move |context| {
            let mut changed = false;
            for bell in &mut self.bells {
                if let Bell::Listening(task) = bell
                    && let Poll::Ready(heard) = Pin::new(task).poll(context)
                {
                    *bell = match heard {
                        Ok(Ok(Some(message))) if message != b"done" => Bell::Rung(message),
                        Ok(Ok(_)) => Bell::Idle,
                        _ => Bell::BrokenUntil(clock::now() + SECOND),
                    };
                    changed |= !matches!(bell, Bell::Rung(_));
                }
            }
            if changed || self.rung().count() >= count { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}

impl Connected {
    pub fn attempt(&mut self, key: &Key, claim: &Claim, effort: Effort) -> Result<Option<Grant>> {
        if effort == Effort::Quick && claim.at < key.memo.get()[0] + STILL_QUEUED {
            // Joining the queue takes a free lock too, and spares a busy one a round trip.
            return Ok(None);
        }
        let mut wait = Wait::new(self.signer.next_serial(), None);
        if claim.mode == Mode::Exclusive && self.may_set_plainly(key) {
            let grant = self.vote(key, claim, &mut wait, true)?;
            if grant.is_some() || (effort == Effort::Quick && !wait.unsure) {
                return Ok(grant);
            }
        }
        self.vote(key, claim, &mut wait, false)
    }

    /// Whether a plain `SET` will do, which costs a server far less than the script.
    fn may_set_plainly(&self, key: &Key) -> bool {
        let nodes = &self.quorum.nodes;
        if self.quorum.red_lock {
            // It would jump the queue, so it is for names that had none at our last release.
            key.memo.get()[0] == 0 && clock::now() < self.plain_until && !nodes.iter().any(|node| node.replicated())
        } else {
            // A release with waiters hands the lock over, so there is no queue to jump. But the cluster client may send
            // a command twice without saying so, and only the script knows its own token.
            !nodes[0].clustered()
        }
    }

    /// Asks every node for the lock once. Short of a quorum it gives back what it got.
    fn vote(&mut self, key: &Key, claim: &Claim, wait: &mut Wait, plain_set: bool) -> Result<Option<Grant>> {
        self.orphans.release(&self.quorum, &key.identity, claim.patience)?;
        let target = self.target(key, self.signer.value(wait.serial, claim.task), claim.mode.is_shared());
        if self.quorum.red_lock && wait.place == 0 {
            // Our clock, so that all nodes agree on who is first, and split votes end.
            wait.place = clock::wall() / MICRO;
        }
        let call = if plain_set { target.set(claim.ttl) } else { wait.request("acquire", &target, claim) };
        let (quorum, sent) = (&self.quorum, clock::now());
        let answers = quorum.run(quorum.ask(call, claim.patience, |answers| Count::enough(quorum, answers, claim.ttl)));
        let count = Count::of(quorum, &answers, claim.ttl);
        self.plain_until = sent.saturating_add(count.covered_for(claim.ttl)).saturating_sub(HURRY);
        let split =
            quorum.red_lock && !count.won() && !count.all_refused() && replies(&answers).count() >= quorum.needed();
        wait.unsure = count.void() || (!count.won() && replies(&answers).any(|reply| reply.resent)) || split;
        if plain_set && wait.unsure {
            return Ok(None);
        }
        match count
            .verdict(quorum, answers)
            .and_then(|won| if won { self.in_time(sent, claim).map(|()| true) } else { Ok(false) })
        {
            Ok(true) => {
                let recovered = wait.holder_end.is_some_and(|end| end <= clock::now());
                Ok(Some(self.hold(target, claim, sent, recovered)))
            }
            Ok(false) => {
                if !count.all_refused() {
                    let undo =
                        if wait.blocking.is_some() { wait.request("yield", &target, claim) } else { target.release() };
                    quorum.run(quorum.ask(undo, claim.patience, |_| Enough::Barely));
                }
                wait.note_refusal(&count, target, sent);
                Ok(None)
            }
            Err(error) => {
                self.undo(target, claim.ttl);
                let fresh = Wait::new(self.signer.next_serial(), wait.blocking);
                *wait = Wait { place: wait.place, announced: wait.announced.take(), ..fresh };
                Err(error)
            }
        }
    }

    fn in_time(&self, sent: Nanos, claim: &Claim) -> Result<()> {
        if sent + self.quorum.validity(claim.ttl) > clock::now() {
            return Ok(());
        }
        Err(fail!(Down, "The lease ran out before Redis had granted it. Raise the ttl."))
    }

    pub fn wait(&mut self, key: &Key, claim: &Claim, wait: &mut Wait, block: Nanos) -> Result<Option<Grant>> {
        if block > 0 && wait.polled.is_some() {
            let deaf = self.listen(key, wait, block);
            // A grant that a replica must confirm, or that is due for renewal already, is collected by a poll instead.
            if let Some((after, (target, sent))) = wait.handed_over().zip(wait.polled.as_ref())
                && !self.quorum.nodes[0].replicated()
                && clock::now() < sent + after + claim.ttl / 3
            {
                return Ok(Some(self.hold(target.clone(), claim, sent + after, false)));
            }
            if !deaf && wait.rung().next().is_none() && clock::now() < wait.next_poll {
                return Ok(None);
            }
            wait.bells.iter_mut().filter(|bell| matches!(bell, Bell::Rung(_))).for_each(|bell| *bell = Bell::Idle);
        }
        self.vote(key, claim, wait, false)
    }

    /// Blocks until a bell rings or it is time to poll. True if too few nodes can ring.
    fn listen(&self, key: &Key, wait: &mut Wait, block: Nanos) -> bool {
        let (quorum, now) = (&self.quorum, clock::now());
        let list = wait.polled.as_ref().map(|(target, _)| keys::bell(&key.identity, &target.value)).unwrap_or_default();
        wait.bells.resize_with(quorum.nodes.len(), || Bell::Idle);
        quorum.run(async {
            for (bell, node) in wait.bells.iter_mut().zip(&quorum.nodes) {
                if matches!(*bell, Bell::Idle) || matches!(*bell, Bell::BrokenUntil(time) if time <= now) {
                    let (node, list) = (Arc::clone(node), list.clone());
                    *bell = Bell::Listening(tokio::spawn(async move { node.pop(&list).await }));
                }
            }
            let deaf = wait.bells.iter().all(|bell| matches!(bell, Bell::BrokenUntil(_)));
            let limit = block.min(if deaf { FAST_POLL } else { SLICE }).min(wait.next_poll.saturating_sub(now));
            let _ = timeout(Duration::from_nanos(limit), wait.rings(1)).await;
            if (1..quorum.needed()).contains(&wait.rung().count()) {
                // The release is still on its way to the other nodes.
                let _ = timeout(Duration::from_nanos(MILLI), wait.rings(quorum.needed())).await;
            }
            deaf
        })
    }
}
