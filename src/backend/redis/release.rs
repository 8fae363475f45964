//! Ending holds, and undoing attempts that did not win.

use super::client::{Answers, Client, LEAST_IO_TIME, replies};
use super::keys::{self, Side};
use super::reclaim;
use super::scripts::Script;
use super::transport::{Answer, Failure, Purpose, Request};
use crate::backend::Mode;
use crate::backend::lease::{Acquisition, Lease, State};
use crate::backend::traits::Key;
use crate::error::{Result, fail};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use futures_util::future::join_all;
use redis::Cmd;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// The first and the longest pause before a request that ends something is sent again.
const PAUSES: (Nanos, Nanos) = (25 * MILLI, 500 * MILLI);
/// An acquire that has had no answer for this long may have gone to a server that has stalled.
const STALL: Nanos = 100 * MILLI;

/// A receipt takes over the expiry of the hold that it is for, unless that could be further away than this.
const LONGEST_RECEIPT: Nanos = 10 * SECOND;

/// What release.lua and release_all.lua answer, unless the caller held nothing.
const RELEASED: i64 = 1;
const RELEASED_WITH_WAITERS: i64 = 2;
const RECEIPT_FOUND: i64 = 3;

/// For each lease: whether one node had the hold until its release.
type Released = SmallVec<[std::result::Result<bool, Failure>; 1]>;

/// Keeps `Backend::finish` waiting while it lives.
pub struct Releasing(Arc<Client>);

impl Releasing {
    pub fn new(client: &Arc<Client>) -> Self {
        client.releasing.fetch_add(1, SeqCst);
        Self(Arc::clone(client))
    }
}

impl Drop for Releasing {
    fn drop(&mut self) {
        self.0.releasing.fetch_sub(1, SeqCst);
        self.0.released.raise();
    }
}

/// Stops their renewal at once. The future must be run to its end.
pub fn release(
    client: &Arc<Client>,
    leases: Arc<[Arc<Lease>]>,
) -> impl Future<Output = SmallVec<[Result<()>; 1]>> + use<> {
    let (releasing, now) = (Releasing::new(client), clock::now());
    let end = |lease: &Arc<Lease>| {
        let mut state = lease.state();
        (state.ending, state.version) = (true, state.version + 1);
        state.left(now)
    };
    let stood: SmallVec<[_; 1]> = leases.iter().map(end).collect();
    // Waiting past the lease gains nothing.
    let left = stood.iter().flatten().copied().max().unwrap_or(0);
    let deadline = if left < client.nodes[0].dsn.timeout { now + left.max(LEAST_IO_TIME) } else { FOR_EVER };
    async move {
        let client = &releasing.0;
        let answers = if client.nodes.len() == 1 {
            smallvec![Some(Ok(release_on(client, &leases, 0, deadline).await))]
        } else {
            Box::pin(release_on_all(client, &leases, deadline)).await
        };
        let conclude = |(at, (lease, stood)): (usize, (&Arc<Lease>, Result<Nanos>))| {
            client.leases().remove(lease.serial);
            stood?;
            let answers = column(&answers, at);
            // A force, or a gap on a majority, may have come to light meanwhile.
            lease.state().loss()?;
            match client.tally(&answers, |&released| released) {
                Some(true) => Ok(()),
                Some(false) => Err(fail!(Ended, "{}", reclaim::GONE)),
                None => Err(client.failure_of(&answers)),
            }
        };
        leases.iter().zip(stood).enumerate().map(conclude).collect()
    }
}

/// What each node said about one of the leases.
fn column(answers: &Answers<Released>, at: usize) -> Answers<bool> {
    answers.iter().map(|answer| Some(answer.as_ref()?.as_ref().ok()?[at].clone())).collect()
}

async fn release_on_all(client: &Arc<Client>, leases: &Arc<[Arc<Lease>]>, deadline: Nanos) -> Answers<Released> {
    let request = |node| {
        let (client, leases) = (Arc::clone(client), Arc::clone(leases));
        async move { Ok(release_on(&client, &leases, node, deadline).await) }
    };
    let decided = |answers: &_| {
        let decided = |at| client.tally(&column(answers, at), |&released| released).is_some();
        (replies(answers).count() >= client.quorum() && (0..leases.len()).all(decided)).into()
    };
    client.tell_all(request, decided).await
}

async fn release_on(client: &Arc<Client>, leases: &[Arc<Lease>], node: usize, deadline: Nanos) -> Released {
    if let [lease] = leases {
        return smallvec![release_one(client, lease, node, deadline).await];
    }
    Box::pin(release_many(client, leases, node, deadline)).await
}

async fn release_many(client: &Arc<Client>, leases: &[Arc<Lease>], node: usize, deadline: Nanos) -> Released {
    let plain = |lease: &Arc<Lease>| lease.mode == Mode::Exclusive && lease.state().parts[node].place.is_none();
    let session = client.nodes[node].known_session(leases[0].key().identity);
    if session.is_some_and(|session| !session.is_sharded()) && leases.iter().all(plain) {
        let write = |request: &Request| {
            let identities = || leases.iter().map(|lease| lease.key().identity);
            let queues: Vec<_> = identities().map(|identity| keys::side(identity, Side::Queue)).collect();
            let receipt = request.global_key(&client.receipt_name);
            let keys: Vec<_> = identities().chain(queues.iter().chain([&receipt]).map(Vec::as_slice)).collect();
            let mut command = request.script(Script::ReleaseAll, &keys);
            leases.iter().for_each(|lease| _ = command.arg(&lease.value));
            command
        };
        match client.nodes[node].call(leases[0].key(), Purpose::Other, deadline, write).await {
            Ok(answer) if is_released(&answer) => return smallvec![Ok(true); leases.len()],
            Ok(_) | Err(Failure::Refused { .. }) => {}
            Err(failure) => {
                leases.iter().for_each(|lease| keep_trying(client, lease, node));
                return smallvec![Err(failure); leases.len()];
            }
        }
    }
    join_all(leases.iter().map(|lease| release_one(client, lease, node, deadline))).await.into()
}

async fn release_one(
    client: &Arc<Client>,
    lease: &Arc<Lease>,
    node: usize,
    deadline: Nanos,
) -> std::result::Result<bool, Failure> {
    if !lease.state().parts[node].touched {
        return Ok(false);
    }
    let released = async {
        let answer = send(client, lease, node, deadline).await?;
        if answer.number() == RELEASED_WITH_WAITERS {
            client.note_contended(lease.key().identity);
        }
        if is_released(&answer) {
            return Ok(true);
        }
        // The node may have forgotten the hold, and still be in its grace period.
        let version = lease.state().version;
        let stood = Box::pin(reclaim::after_miss(client, lease, node, version, &answer)).await?;
        if lease.state().parts[node].gone {
            return Ok(false);
        }
        // The hold stood until after its work was done, even if the node has forgotten it again by now.
        Box::pin(send(client, lease, node, deadline)).await.map(|_| stood)
    };
    released.await.inspect_err(|_| keep_trying(client, lease, node))
}

/// Ends the hold on one node, and the wait for it if there may be one.
pub async fn send(
    client: &Client,
    lease: &Lease,
    node: usize,
    deadline: Nanos,
) -> std::result::Result<Answer, Failure> {
    let (kind, place) = {
        let state = lease.state();
        (kind(&state, node), state.parts[node].place)
    };
    // The usual release leaves out its default, because each argument costs the server time.
    let kind = Some(kind).filter(|&kind| kind != "short" || place.is_some());
    let write = |request: &Request| write(request, client, lease.key(), &lease.value).arg(kind).arg(place).take();
    client.nodes[node].call(lease.key(), Purpose::Other, deadline, write).await
}

/// The release script, up to its argument `kind`.
pub fn write(request: &Request, client: &Client, Key { identity, .. }: Key, value: &[u8]) -> Cmd {
    let keys = [identity, &keys::side(identity, Side::Queue), &request.global_key(&client.receipt_name)];
    request.script(Script::Release, &keys).arg(value).take()
}

/// As release.lua describes it.
fn kind(state: &State, node: usize) -> &'static str {
    match state.parts[node].acquisition {
        _ if state.has_begun() && state.ttl <= LONGEST_RECEIPT => "short",
        _ if state.has_begun() => "long",
        Acquisition::Suspect => "stalled",
        Acquisition::SentAt(sent) if sent + STALL <= clock::now() => "stalled",
        _ => "void",
    }
}

/// A receipt proves nothing unless the request was sent twice.
pub fn is_released(answer: &Answer) -> bool {
    matches!(answer.number(), RELEASED | RELEASED_WITH_WAITERS) || (answer.number() == RECEIPT_FOUND && answer.resent)
}

/// Ends, in the background, whatever an attempt may have got.
pub fn undo(client: &Arc<Client>, lease: &Arc<Lease>) {
    client.leases().remove(lease.serial);
    for node in (0..client.nodes.len()).filter(|&node| lease.state().parts[node].touched) {
        keep_trying(client, lease, node);
    }
}

/// Sends the release until the node answers, or the lease would have ended anyway.
pub fn keep_trying(client: &Arc<Client>, lease: &Arc<Lease>, node: usize) {
    let (lease, until) = (Arc::clone(lease), clock::now() + lease.state().ttl);
    let releasing = Releasing::new(client);
    client.reactor().spawn(async move {
        let client = Arc::clone(&releasing.0);
        // One node of several that stays down is no reason to keep a process from ending.
        let _releasing = Some(releasing).filter(|_| client.nodes.len() == 1);
        persist(&client, node, lease.key(), until, || send(&client, &lease, node, FOR_EVER)).await;
    });
}

/// Repeats a request until it is answered, the time is up, or it is refused for good.
pub async fn persist<F: Future<Output = std::result::Result<Answer, Failure>>>(
    client: &Client,
    node: usize,
    key: Key<'_>,
    until: Nanos,
    request: impl Fn() -> F,
) {
    let mut pause = PAUSES.0;
    while let Err(failure) = request().await {
        if failure.is("NOPERM") || clock::now() >= until {
            return;
        }
        // A connection that is only silent still has the request, so another copy would just pile up.
        loop {
            client.reactor().sleep_until(clock::now() + pause).await;
            pause = (2 * pause).min(PAUSES.1);
            if !client.nodes[node].reconnect_if_silent_for(key.identity, client.nodes[node].dsn.timeout)
                || clock::now() >= until
            {
                break;
            }
        }
    }
}
