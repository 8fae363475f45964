//! One token's try for one lock: what it asks a node, and what the answer means.

use super::watch::OverdueWatch;
use crate::backend::redis::client::{Algorithm, Client};
use crate::backend::redis::keys::{self, Side};
use crate::backend::redis::lease::{Confirmation, Epoch, Lease, LeaseEvent};
use crate::backend::redis::node::{Answer, Purpose, Request, Session};
use crate::backend::redis::ops::{inspect, release};
use crate::backend::redis::scripts::{Script, millis};
use crate::backend::redis::timing::{GRACE, LEAST_IO_TIME, MOVING_TIME, WATCH_POLL};
use crate::backend::redis::wire::Failure;
use crate::backend::traits::Claim;
use crate::backend::{Grant, Ticket};
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER, MICRO, MILLI, Nanos};
use redis::Cmd;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// What acquire.lua says if only holders that are overdue are in the caller's way.
const ONLY_OVERDUE: i64 = 2;

/// What the attempts of one call share.
pub struct Pursuit {
    began: Nanos,
    /// On RedLock, the caller's place in every queue. It is the time by its own clock when it first had to wait.
    place: AtomicU64,
    /// The token that waits in the queue; zero if none does.
    waiting: AtomicU64,
    timeout: Nanos,
}

impl Pursuit {
    pub fn new(claim: &Claim) -> Arc<Self> {
        Arc::new(Self {
            began: clock::now(),
            place: AtomicU64::new(0),
            waiting: AtomicU64::new(0),
            timeout: claim.timeout,
        })
    }

    pub fn ticket(&self) -> Option<Ticket> {
        Some(self.waiting.load(SeqCst)).filter(|&serial| serial != 0).map(Ticket)
    }
}

/// Dropping it undoes whatever it has got, unless it has won.
pub struct Attempt {
    pub client: Arc<Client>,
    pub lease: Arc<Lease>,
    pub claim: Claim,
    pub progress: Arc<Pursuit>,
    /// When the wait for a busy lock ends.
    pub deadline: Nanos,
    /// By node, the epoch in which this token may have got something there; zero if it wasn't asked.
    epochs: SmallVec<[AtomicU64; 1]>,
    has_announced: AtomicBool,
    has_won: AtomicBool,
}

pub enum Outcome {
    Won(Grant),
    Busy,
    /// A node has begun a new epoch.
    Void,
}

pub enum Vote {
    Granted,
    Queued(Queued),
    Void,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Obstacle {
    Holder,
    OverdueHolder,
    ClosedEpoch,
}

/// What a node said when it didn't grant the lock.
pub struct Queued {
    pub next_poll: Nanos,
    /// Until when the caller goes on asking.
    pub patience: Nanos,
    /// When the holder's lease ends, unless it is renewed; `None` in a closed epoch.
    pub holder_end: Option<Nanos>,
    obstacle: Obstacle,
    session: Arc<Session>,
    epoch: Epoch,
    sequence: u64,
    /// When the poll was sent, and the server's time in milliseconds when it ran.
    clocks: (Nanos, u64),
}

impl Queued {
    pub fn is_busy(&self) -> bool {
        self.obstacle == Obstacle::Holder
    }

    pub fn is_watching(&self) -> bool {
        self.obstacle == Obstacle::OverdueHolder
    }
}

impl Attempt {
    pub fn new(client: &Arc<Client>, lease: Arc<Lease>, claim: &Claim, progress: &Arc<Pursuit>) -> Self {
        Self {
            client: Arc::clone(client),
            lease,
            claim: *claim,
            progress: Arc::clone(progress),
            deadline: progress.began.saturating_add(progress.timeout),
            epochs: client.nodes.iter().map(|_| AtomicU64::new(0)).collect(),
            has_announced: AtomicBool::new(false),
            has_won: AtomicBool::new(false),
        }
    }

    /// Takes the lock in our turn, or else a place in the queue. If we have it on this node and `yields`, it goes to an
    /// earlier waiter.
    pub async fn ask(&self, node: usize, yields: bool, watch: &mut OverdueWatch) -> std::result::Result<Vote, Failure> {
        let (mut is_admitted, mut expects_pushes) = (true, false);
        let deadline = io_deadline(&self.claim, self.deadline);
        let is_first = self.epochs[node].load(SeqCst) == 0;
        let write = |request: &Request| {
            if (is_first && !request.is_repeat) || self.epochs[node].load(SeqCst) == 0 {
                self.epochs[node].store(request.epoch.id, SeqCst);
                if request.is_admitted {
                    request.session.roll.join(request.epoch.id);
                }
            }
            (is_admitted, expects_pushes) = (request.is_admitted, request.session.pushes());
            self.write(request, node, yields, watch)
        };
        let answer = self.client.nodes[node].call(self.lease.key(), Purpose::Acquire, deadline, write).await;
        let answer = answer.inspect_err(|_| *watch = OverdueWatch::default())?;
        answer.session.keep_up(self.lease.key().identity, answer.received);
        // The first copy may still arrive, and give away a vote that we have counted.
        if answer.was_resent && yields {
            return Err(Failure::Down("the connection was lost in the middle of a vote".into()));
        } else if self.epochs[node].load(SeqCst) != answer.epoch.id {
            let is_too_long = answer.received > self.progress.began + self.patience_for_grace(node).max(LEAST_IO_TIME);
            return if is_too_long && !is_admitted { Err(Failure::Grace) } else { Ok(Vote::Void) };
        } else if answer.number() > 0 {
            self.count_grant(node, &answer.session, answer.confirmation(self.client.validity(self.claim.ttl)));
            return Ok(Vote::Granted);
        }
        let mut queued = Box::pin(self.read_refusal(node, answer, is_admitted, watch)).await?;
        if expects_pushes && !queued.session.pushes() && self.claim.timeout > 0 {
            // Its entry would be taken for a dead waiter's.
            queued.next_poll = 0;
        }
        Ok(Vote::Queued(queued))
    }

    fn write(&self, request: &Request, node: usize, yields: bool, watch: &OverdueWatch) -> Cmd {
        let identity = self.lease.key().identity;
        // If RedLock has won without this node, a request for the lock could now arrive after the release.
        if self.has_won.load(SeqCst) || self.epochs[node].load(SeqCst) != request.epoch.id {
            return redis::cmd("PING");
        }
        let place = match self.client.algorithm {
            Algorithm::Single => self.lease.standing().place(node),
            Algorithm::RedLock => Some(self.own_place()),
        };
        self.lease.step(LeaseEvent::Asked { node, place: place.or(Some(0)) });
        let flags = [
            (b'-', true),
            (b'q', self.claim.timeout > 0),
            (b'y', yields),
            (b'c', !request.is_admitted),
            (b'b', self.claim.blocking),
            (b'p', request.session.pushes()),
        ];
        let mut flags: SmallVec<[u8; 8]> =
            flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).collect();
        if request.is_admitted && !request.epoch.is_open {
            flags.extend(format!("e{}", request.epoch.id).bytes());
        }
        let mut command = request.script(Script::Acquire, &[identity], &[&keys::side(identity, Side::Queue)]);
        command.arg(&self.lease.value).arg(millis(self.claim.ttl)).arg(&flags[..]);
        command.arg(self.claim.mode.is_shared().then(|| ("limit", self.claim.mode.code())));
        command.arg(place.map(|place| ("place", place)));
        command.arg(watch.verdict(request.session.connection.id).map(|since| ("reap", since)));
        command
    }

    fn own_place(&self) -> u64 {
        let _ = self.progress.place.compare_exchange(0, clock::wall() / MICRO, SeqCst, SeqCst);
        self.progress.place.load(SeqCst)
    }

    async fn read_refusal(
        &self,
        node: usize,
        answer: Answer,
        is_admitted: bool,
        watch: &mut OverdueWatch,
    ) -> std::result::Result<Queued, Failure> {
        let [_, place, poll, lease, time, overdue] = answer.numbers().collect::<Vec<_>>()[..] else {
            return Err(Failure::Down("its reply makes no sense".into()));
        };
        let (poll, time) = (poll as u64 * MILLI, time as u64);
        // A single try leaves nothing in the queue, and so needs no undoing.
        let has_left_nothing = self.claim.timeout == 0 && !answer.was_resent && is_admitted;
        self.lease.step(if has_left_nothing {
            LeaseEvent::Refused { node }
        } else {
            LeaseEvent::Asked { node, place: Some(place as u64) }
        });
        watch.observe(&answer, (is_admitted && overdue > 0).then_some(time)).await?;
        let holder_end = match u64::try_from(lease) {
            _ if overdue > 0 => answer.sent,
            Ok(lease) => answer.sent + (lease + 1) * MILLI,
            Err(_) => FOR_EVER,
        };
        let (obstacle, next_poll, patience) = if !is_admitted {
            self.wait_for_epoch(node, &answer).await?
        } else if overdue == ONLY_OVERDUE {
            // A dead holder's lock is not busy, so the watch is finished whatever the timeout. No caller with a short one
            // would ever get the lock otherwise.
            let patience = self.deadline.max(self.progress.began + self.client.nodes[node].grace_timeout());
            (Obstacle::OverdueHolder, answer.received + watch.left().unwrap_or(0).min(WATCH_POLL), patience)
        } else {
            // Only those at the front of the queue need be there when the lease ends.
            let event = watch.left().map_or(holder_end, |left| answer.received + left.min(WATCH_POLL));
            let next_poll = (answer.sent + poll).min(if poll <= 100 * MILLI { event } else { FOR_EVER });
            (Obstacle::Holder, next_poll, self.deadline)
        };
        // For the same reason, such a caller isn't turned away because others wait too.
        let is_counted = patience <= self.deadline && obstacle != Obstacle::OverdueHolder && !self.is_opening(&answer);
        self.progress.waiting.store(if is_counted { self.lease.serial } else { 0 }, SeqCst);
        let Answer { session, epoch, sequence, sent, .. } = answer;
        let holder_end = is_admitted.then_some(holder_end);
        Ok(Queued { next_poll, patience, holder_end, obstacle, session, epoch, sequence, clocks: (sent, time) })
    }

    /// A single try waits too, because the lock isn't busy.
    async fn wait_for_epoch(
        &self,
        node: usize,
        answer: &Answer,
    ) -> std::result::Result<(Obstacle, Nanos, Nanos), Failure> {
        let epoch = answer.session.refresh(answer.received.saturating_sub(WATCH_POLL / 2)).await?.epoch;
        let next_poll = if answer.session.admits(epoch) { 0 } else { answer.received + WATCH_POLL };
        let mut patience = self.progress.began.saturating_add(self.patience_for_grace(node));
        if self.is_opening(answer) {
            patience = patience.max(self.progress.began + 2 * MOVING_TIME);
        }
        Ok((Obstacle::ClosedEpoch, next_poll, patience))
    }

    fn patience_for_grace(&self, node: usize) -> Nanos {
        if self.claim.timeout == 0 { self.client.nodes[node].grace_timeout() } else { self.claim.timeout }
    }

    /// Whether the grace period was over before this call began, and the epoch lacks only a caller that watches it open.
    fn is_opening(&self, answer: &Answer) -> bool {
        let grace = answer.session.server.dsn.grace.unwrap_or(0).max(GRACE);
        !answer.session.admits(answer.epoch) && answer.epoch.began_at + grace <= self.progress.began
    }

    fn count_grant(&self, node: usize, session: &Session, by: Confirmation) {
        session.roll.join(by.epoch.id);
        self.lease.step(LeaseEvent::Confirmed { node, by });
    }

    /// Whether a message from the node has granted the lock. Any other message makes a poll due at once.
    pub fn read_mail(&self, node: usize, queued: &mut Queued) -> bool {
        let Some(mail) = self.lease.take_mail(queued.session.connection.id, queued.sequence) else { return false };
        let (Queued { session, epoch, clocks: (sent, polled_at), .. }, now) = (&*queued, clock::now());
        // The lease began no earlier than this, since the poll ran after it was sent.
        let began = mail.granted_at.map(|granted_at| sent + granted_at.saturating_sub(polled_at + 1) * MILLI);
        // A poll collects a grant whose master must be confirmed, or that is due for renewal already.
        let is_fresh = |began: &Nanos| (*began..began + (self.claim.ttl / 3).min(LEAST_IO_TIME)).contains(&now);
        let counts =
            queued.obstacle != Obstacle::ClosedEpoch && session.trust.holds_at(now) && session.epoch().id == epoch.id;
        let Some(sent) = began.filter(is_fresh).filter(|_| counts) else {
            queued.next_poll = 0;
            return false;
        };
        let valid_for = self.client.validity(self.claim.ttl);
        self.count_grant(node, session, Confirmation { epoch: *epoch, sent, valid_for, was_put_back: None });
        true
    }

    /// Shows this wait to those who look for a cycle, for the next few seconds.
    pub fn announce(&self) {
        if self.claim.holds_others {
            self.has_announced.store(true, SeqCst);
            self.change_waits(|request, waits, wait| request.script_on(Script::Announce, waits).arg(wait).take());
        }
    }

    fn change_waits(&self, write: fn(&Request, &[u8], &[u8]) -> Cmd) {
        let (client, lease) = (Arc::clone(&self.client), Arc::clone(&self.lease));
        self.client.reactor().spawn(async move {
            let wait = [&lease.serial.to_le_bytes(), lease.key().identity].concat();
            let write = |request: &Request, waits: &[u8]| write(request, waits, &wait);
            let _ = inspect::call_on_waits(&client, client.environment.owner, write).await;
        });
    }

    /// Makes the grants a hold. `holder_end` is from the last answer that found the lock busy, if any did.
    pub fn win(&self, holder_end: Option<Nanos>) -> Result<Outcome> {
        let now = clock::now();
        self.client.hold(&self.lease, self.claim.renew, now.saturating_add(self.claim.max_hold))?;
        self.has_won.store(true, SeqCst);
        let grant = Grant::new(self.lease.serial, 0, holder_end.is_some_and(|end| end <= now + MILLI));
        Ok(Outcome::Won(if holder_end.is_some() { grant.after_wait() } else { grant }))
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        if self.has_announced.load(SeqCst) {
            self.change_waits(|_, waits, wait| redis::cmd("SREM").arg(waits).arg(wait).take());
        }
        if !self.has_won.load(SeqCst) {
            release::undo(&self.client, &self.lease);
        }
    }
}

/// By when a request that is sent now must be answered. A single try allows the DSN's timeout for each step.
pub fn io_deadline(claim: &Claim, deadline: Nanos) -> Nanos {
    if claim.timeout == 0 { FOR_EVER } else { deadline.max(clock::now() + LEAST_IO_TIME) }
}
