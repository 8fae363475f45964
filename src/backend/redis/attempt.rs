//! One call's try for one lock: what it asks a node, and what the answer means. `single` and `redlock` decide whom to
//! ask when, and when the lock is won.

use super::client::{Client, LEAST_IO_TIME};
use super::keys::{self, Side};
use super::release;
use super::scripts::{Script, millis};
use super::transport::{Answer, Failure, Mailbox, Purpose, Request, Session, eviction, parse};
use crate::backend::lease::{Acquisition, Lease};
use crate::backend::traits::Claim;
use crate::backend::{Grant, Mode};
use crate::error::Result;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use redis::Cmd;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

/// How often a caller that waits out a grace period asks whether it is over.
pub const GRACE_POLL: Nanos = 50 * MILLI;
/// How often a thread that only takes locks for a moment reads the server's eviction policy.
const MAINTENANCE: Nanos = 10 * SECOND;

/// Dropping it undoes whatever it has got, unless it has won.
pub struct Attempt {
    pub client: Arc<Client>,
    pub lease: Arc<Lease>,
    pub claim: Claim,
    /// When the wait ends.
    pub deadline: Nanos,
    /// For how long a single try waits out grace periods.
    grace_deadline: OnceLock<Nanos>,
    mailbox: OnceLock<Arc<Mailbox>>,
    announced: AtomicBool,
    won: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// Take the lock if it is free, by the cheapest command.
    Take,
    /// Take it in our turn, or else take a place in the queue.
    Poll,
    /// As `Poll`, but give the lock to an earlier waiter if we have it.
    Yield,
}

pub enum Vote {
    Granted {
        session: Arc<Session>,
        epoch: u64,
    },
    /// `Question::Take` didn't get the lock; a poll tells why.
    Refused,
    Busy(Queued),
    /// The node grants nothing for now, and for at most until this time.
    Grace(Nanos),
}

/// What a node said when it found the lock busy.
pub struct Queued {
    pub next_poll: Nanos,
    /// When the holder's lease ends, unless it is renewed.
    pub holder_end: Nanos,
    session: Arc<Session>,
    epoch: u64,
    sequence: u64,
    /// When the poll was sent, and the server's time in milliseconds when it ran. `None` if a grant can't be trusted.
    clocks: Option<(Nanos, u64)>,
}

impl Attempt {
    pub fn new(client: &Arc<Client>, lease: Arc<Lease>, claim: &Claim) -> Self {
        Self {
            client: Arc::clone(client),
            lease,
            claim: *claim,
            deadline: clock::now().saturating_add(claim.timeout),
            grace_deadline: OnceLock::new(),
            mailbox: OnceLock::new(),
            announced: AtomicBool::new(false),
            won: AtomicBool::new(false),
        }
    }

    /// Joining the queue takes a free lock too, and spares a busy one a round trip.
    pub fn first_question(&self) -> Question {
        let contended = self.client.likely_contended(self.lease.key().identity, self.claim.at);
        if contended || self.claim.mode != Mode::Exclusive { Question::Poll } else { Question::Take }
    }

    pub fn mailbox(&self) -> &Mailbox {
        self.mailbox.get_or_init(|| self.client.inbox().open(self.lease.serial))
    }

    pub async fn ask(&self, node: usize, question: Question) -> std::result::Result<Vote, Failure> {
        let deadline = io_deadline(&self.claim, self.deadline);
        let write = |request: &Request| self.write(request, node, question);
        // If the last request failed or was late, this one may only find what that one got.
        let follows_doubt = self.lease.state().parts[node].acquisition != Acquisition::Settled;
        let answer = self.client.nodes[node].call(self.lease.key(), Purpose::Grant, deadline, write).await;
        let answer = match answer {
            Err(failure) if self.won.load(SeqCst) => return Err(failure),
            Err(Failure::Grace(until)) => return Ok(Vote::Grace(until)),
            Err(Failure::NewEpoch) => {
                return Box::pin(self.withdraw(node, self.client.nodes[node].dsn.grace != Some(0))).await;
            }
            answer => answer?,
        };
        // The first copy may still arrive, and give away a vote that we have counted.
        if answer.resent && question == Question::Yield {
            return Err(Failure::Down("the connection was lost in the middle of a vote".into()));
        }
        eviction::maintain(&answer.session, self.lease.key().identity, answer.received, MAINTENANCE);
        let late = answered_late(&self.client, node, &answer, self.claim.ttl);
        if (answer.recovering || follows_doubt) && !answer.is_queued() && answer.number() > 0 {
            return if self.won.load(SeqCst) { Ok(Vote::Refused) } else { Box::pin(self.withdraw(node, true)).await };
        }
        self.read(node, answer, late)
    }

    fn read(&self, node: usize, answer: Answer, late: bool) -> std::result::Result<Vote, Failure> {
        let mut state = self.lease.state();
        let part = &mut state.parts[node];
        part.acquisition = if late { Acquisition::Suspect } else { Acquisition::Settled };
        match answer.number() {
            _ if answer.is_queued() => {
                let (place, poll, lease, time): (u64, u64, i64, u64) = parse(answer.value)?;
                part.place = Some(place);
                let holder_end = u64::try_from(lease).map_or(FOR_EVER, |lease| answer.sent + (lease + 1) * MILLI);
                // Only those at the front of the queue need be there when the lease ends.
                let next_poll = (answer.sent + poll * MILLI).min(if poll <= 100 { holder_end } else { FOR_EVER });
                let (epoch, clocks) = (answer.epoch.id, (!late && !answer.recovering).then_some((answer.sent, time)));
                let Answer { session, sequence, .. } = answer;
                Ok(Vote::Busy(Queued { next_poll, holder_end, session, epoch, sequence, clocks }))
            }
            1.. if late => Err(Failure::Late),
            1.. => {
                part.place = None;
                state.confirm(node, answer.epoch.id, answer.sent, self.client.validity(self.claim.ttl));
                Ok(Vote::Granted { epoch: answer.epoch.id, session: answer.session })
            }
            0 => {
                self.client.note_contended(self.lease.key().identity);
                Ok(Vote::Refused)
            }
            pause => Ok(Vote::Grace(answer.received + pause.unsigned_abs() * MILLI)),
        }
    }

    fn write(&self, request: &Request, node: usize, question: Question) -> Cmd {
        let (identity, value, ttl) = (self.lease.key().identity, &self.lease.value, millis(self.claim.ttl));
        if self.won.load(SeqCst) {
            // RedLock has won without this node, and a request for the lock could now arrive after the release.
            return redis::cmd("PING");
        }
        let place = {
            let part = &mut self.lease.state().parts[node];
            (part.touched, part.valid_until, part.epoch) = (true, 0, None);
            if part.acquisition == Acquisition::Settled {
                part.acquisition = Acquisition::SentAt(clock::now());
            }
            if question == Question::Take { None } else { part.place.replace(part.place.unwrap_or(0)) }
        };
        if question == Question::Take && request.epoch.records {
            return request.script(Script::AcquireAll, &[identity]).arg(ttl).arg(value).take();
        } else if question == Question::Take {
            let mut set = Cmd::with_capacity(6, identity.len() + value.len() + 32);
            set.arg("SET").arg(identity).arg(value).arg("NX").arg("PX").arg(ttl);
            return set;
        }
        let stays = self.claim.timeout > 0;
        if stays {
            self.mailbox();
        }
        let flags = [
            (b'-', true),
            (b'q', stays),
            (b'y', question == Question::Yield),
            (b'b', self.claim.blocking),
            (b'p', request.session.pushes()),
        ];
        let flags: Vec<u8> = flags.into_iter().filter_map(|(flag, set)| set.then_some(flag)).collect();
        let mut poll = request.script(Script::Acquire, &[identity, &keys::side(identity, Side::Queue)]);
        poll.arg(value).arg(self.claim.mode.code()).arg(ttl);
        match place {
            Some(place) => poll.arg(place).arg(flags),
            None => poll.arg("").arg(flags),
        };
        poll
    }

    /// Gives back what a node granted just after it forgot its locks or let them expire. We keep our place in the order of arrival.
    async fn withdraw(&self, node: usize, leave_placeholder: bool) -> std::result::Result<Vote, Failure> {
        self.lease.state().parts[node].acquisition =
            if leave_placeholder { Acquisition::Suspect } else { Acquisition::Settled };
        if release::send(&self.client, &self.lease, node, io_deadline(&self.claim, self.deadline)).await?.resent {
            return Err(Failure::NewEpoch);
        }
        self.lease.state().parts[node].acquisition = Acquisition::Settled;
        Ok(Vote::Grace(clock::now()))
    }

    /// What a message from the node makes of its last vote: a grant, or a poll that is due at once.
    pub fn read_mail(&self, node: usize, queued: &mut Queued) -> Option<Vote> {
        let mail = self.mailbox.get()?.take(queued.session.connection.id, queued.sequence)?;
        queued.next_poll = 0;
        let ((sent, polled_at), granted_at) = queued.clocks.zip(mail.granted_at)?;
        // The lease began no earlier than this, since the poll ran after it was sent.
        let began = sent + granted_at.saturating_sub(polled_at + 1) * MILLI;
        // A poll collects a grant whose master must be confirmed, or that is due for renewal already.
        if self.client.nodes[node].can_fail_over()
            || !(began..began + self.claim.ttl / 3).contains(&clock::now())
            || !queued.session.grants_in(queued.epoch)
        {
            return None;
        }
        let mut state = self.lease.state();
        state.parts[node].place = None;
        state.confirm(node, queued.epoch, began, self.client.validity(self.claim.ttl));
        Some(Vote::Granted { session: Arc::clone(&queued.session), epoch: queued.epoch })
    }

    /// When to ask again about a grace period that ends by `until`. A single try waits too, because the lock isn't busy.
    pub fn after_grace(&self, node: usize, until: Nanos) -> std::result::Result<Nanos, Failure> {
        let now = clock::now();
        let deadline = match self.claim.timeout {
            0 => *self.grace_deadline.get_or_init(|| now + self.client.nodes[node].grace_timeout()),
            _ => self.deadline,
        };
        if now < deadline { Ok(until.min(now + GRACE_POLL).min(deadline)) } else { Err(Failure::Grace(until)) }
    }

    /// Shows this wait to those who look for a cycle, for the next few seconds.
    pub fn announce(&self) {
        if self.claim.holds_others {
            self.announced.store(true, SeqCst);
            self.change_waits(|request, waits, wait| request.script_on(Script::Announce, waits).arg(wait).take());
        }
    }

    fn change_waits(&self, write: fn(&Request, &[u8], &[u8]) -> Cmd) {
        let (client, lease) = (Arc::clone(&self.client), Arc::clone(&self.lease));
        self.client.reactor().spawn(async move {
            let wait = [&lease.serial.to_le_bytes(), lease.key().identity].concat();
            let write = |request: &Request, waits: &[u8]| write(request, waits, &wait);
            let _ = super::inspect::call_on_waits(&client, client.environment.owner, write).await;
        });
    }

    /// Makes the grants a hold. `holder_end` is from the last answer that found the lock busy, if any did.
    pub fn win(&self, holder_end: Option<Nanos>) -> Result<Grant> {
        self.client.hold(&self.lease, self.claim.renew, self.claim.max_hold)?;
        self.won.store(true, SeqCst);
        let grant = Grant::new(self.lease.serial, 0, holder_end.is_some_and(|end| end <= clock::now() + MILLI));
        Ok(if holder_end.is_some() { grant.after_wait() } else { grant })
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        if self.mailbox.get().is_some() {
            self.client.inbox().close(self.lease.serial);
        }
        if self.announced.load(SeqCst) {
            self.change_waits(|_, waits, wait| redis::cmd("SREM").arg(waits).arg(wait).take());
        }
        if !self.won.load(SeqCst) {
            release::undo(&self.client, &self.lease);
        }
    }
}

/// By when a request that is sent now must be answered. A single try allows the DSN's timeout for each step.
pub fn io_deadline(claim: &Claim, deadline: Nanos) -> Nanos {
    if claim.timeout == 0 { FOR_EVER } else { deadline.max(clock::now() + LEAST_IO_TIME) }
}

/// Whether the server may have stalled for long enough to let a running holder's lease expire. That holder's request to
/// take the lock back is then about to run, so a grant must not be used.
pub fn answered_late(client: &Client, node: usize, answer: &Answer, ttl: Nanos) -> bool {
    answer.received.saturating_sub(answer.sent) > (ttl / 2).max(LEAST_IO_TIME).min(client.nodes[node].dsn.timeout)
}
