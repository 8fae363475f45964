//! The background task that renews leases, notices a server that has forgotten them, and answers its roll call.
//!
//! It only decides what is due. Each request is a task of its own, so a server that is slow delays no other.

use super::client::Client;
use super::reclaim;
use super::scripts::{Script, millis};
use super::transport::{Answer, Failure, Purpose, Request, eviction, parse};
use crate::backend::lease::Lease;
use crate::backend::traits::{Incident, Notice};
use crate::sys::clock::{self, FOR_EVER, MICRO, MILLI, Nanos, SECOND};
use crate::text::quoted;
use foldhash::{HashMap, HashSet};
use futures_util::future::join_all;
use redis::Cmd;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// A holder hears from each of its servers this often, which is well within the shortest grace period.
const HEARTBEAT: Nanos = 250 * MILLI;
/// How soon a holder asks again after a server has refused to take its lock back. Newcomers stand back for longer.
const REFUSED: Nanos = 10 * MILLI;
/// The most leases in one script, and the most that are renewed at every heartbeat.
const BATCH: usize = 256;

/// The time from one renewal to the next.
pub fn period(ttl: Nanos) -> Nanos {
    HEARTBEAT.min(ttl / 3)
}

/// What renew.lua does with a hold whose lease is longer than the one asked for.
#[derive(Clone, Copy)]
pub enum Renewal {
    Exactly,
    /// It keeps the longer one. With a lease of zero, the script only asks.
    AtLeast,
}

/// A call to renew.lua, with a value and a lease for each identity.
pub fn write<'a>(
    request: &Request,
    how: Renewal,
    identities: &[&[u8]],
    holds: impl IntoIterator<Item = (&'a [u8], Nanos)>,
) -> Cmd {
    let mut command = request.script(Script::Renew, identities);
    command.arg(match how {
        Renewal::Exactly => "exactly",
        Renewal::AtLeast => "at-least",
    });
    for (value, ttl) in holds {
        command.arg(value).arg(millis(ttl));
    }
    command
}

pub async fn run(client: Arc<Client>) {
    loop {
        client.renewal_at.store(FOR_EVER, SeqCst);
        let (leases, now) = (client.leases().all(), clock::now());
        let next = (0..client.nodes.len()).map(|node| Round::new(&client, node, &leases, now).run()).min();
        client.renewal_at.fetch_min(next.unwrap_or(FOR_EVER), SeqCst);
        // With very many leases, looking at them must not take up all the time.
        let rest_until = now + leases.len() as Nanos * MICRO;
        drop(leases);
        client.reactor().within(client.renewal_at.load(SeqCst), client.inbox().attention.wait()).await;
        client.reactor().sleep_until(rest_until).await;
    }
}

/// One look at all leases on one node.
struct Round<'a> {
    client: &'a Arc<Client>,
    node: usize,
    leases: &'a [Arc<Lease>],
    now: Nanos,
    /// The connections on which a hold has yet to be reclaimed.
    reclaiming: HashSet<u64>,
    /// The connections that have a lease for their heartbeat; `None` stands for all that are closed.
    beating: HashSet<Option<u64>>,
    batches: HashMap<u64, Vec<Arc<Lease>>>,
}

impl<'a> Round<'a> {
    fn new(client: &'a Arc<Client>, node: usize, leases: &'a [Arc<Lease>], now: Nanos) -> Self {
        Self {
            client,
            node,
            leases,
            now,
            reclaiming: HashSet::default(),
            beating: HashSet::default(),
            batches: HashMap::default(),
        }
    }

    /// Returns when the next is due.
    fn run(mut self) -> Nanos {
        let next = self.leases.iter().map(|lease| self.tend(lease)).min().unwrap_or(FOR_EVER);
        for batch in std::mem::take(&mut self.batches).into_values() {
            batch.chunks(BATCH).for_each(|batch| self.spawn_renewal(batch.to_vec()));
        }
        for session in self.client.nodes[self.node].sessions() {
            let epoch = session.epoch();
            if !session.follow_announcement() && !epoch.open && !self.reclaiming.contains(&session.connection.id) {
                session.answer_roll_call(epoch.id);
            }
        }
        next
    }

    /// Sends what is due for one lease, and returns when it next needs looking at.
    fn tend(&mut self, lease: &Arc<Lease>) -> Nanos {
        let (node, now, identity) = (&self.client.nodes[self.node], self.now, lease.key().identity);
        let session = node.known_session(identity);
        let (epoch, connection) = session.as_ref().map(|session| (session.epoch(), session.connection.id)).unzip();
        let mut state = lease.state();
        let part = state.parts[self.node];
        if part.gone || !state.is_kept(now) {
            return FOR_EVER;
        }
        let outdated = epoch.zip(part.epoch).is_some_and(|(epoch, known)| epoch.id != known);
        if outdated {
            self.reclaiming.extend(connection);
        }
        if let Some((session, _)) = session.as_ref().zip(part.epoch).filter(|(session, known)| session.is_in(*known)) {
            // News of another epoch may be stuck on a connection that is silent.
            let heard_at = session.connection.silent_since().unwrap_or(now);
            state.parts[self.node].current_at = part.current_at.max(heard_at);
        }
        if state.ending {
            // It is looked at again: a detach that fails needs renewals again, and a release lets us answer the roll call.
            return now + period(state.ttl);
        }
        let renews = state.is_renewed();
        let is_first = self.beating.insert(connection);
        let all_beat = self.leases.len() <= BATCH;
        let interval = if part.is_unconfirmed() || outdated {
            (period(state.ttl) / 2)
                .min(if part.refused { REFUSED } else { FOR_EVER })
                .max(self.leases.len() as Nanos * 20 * MICRO)
        } else if is_first || all_beat {
            period(state.ttl)
        } else if renews {
            state.ttl / 3
        } else {
            FOR_EVER
        };
        let due = part.asked_at.saturating_add(interval);
        // A new epoch is answered at once.
        let epoch_is_new = outdated && !part.is_unconfirmed();
        // Renewing a little early puts leases that began at different times into one batch.
        if due - interval / 4 > now && !epoch_is_new {
            return due;
        }
        let in_danger = renews && part.is_unconfirmed() && state.valid_until() < now + state.ttl / 3;
        state.guarded |= in_danger;
        // A node that merely answered late has the hold, and a renewal finds that out for many leases at once.
        let joins = part.is_absent() && part.asked_at != 0;
        let must_reclaim =
            joins || in_danger || state.loss().is_err() || (outdated && epoch.is_some_and(|epoch| !epoch.open));
        let (ttl, version) = (state.ttl, state.version);
        let next = now + interval.min(period(ttl) / 2).max(MILLI);
        // A second copy would only lengthen the backlog. One lease for each server does ask again, which finds a new master.
        if !is_first
            && part.outstanding.is_some_and(|(used, reclaims)| used == connection && (reclaims || !must_reclaim))
        {
            return next;
        }
        let sent = &mut state.parts[self.node];
        (sent.asked_at, sent.refused, sent.outstanding) = (now, false, Some((connection, must_reclaim)));
        drop(state);
        if part.is_unconfirmed() {
            // The lease may be too short to wait for the request's timeout.
            node.reconnect_if_silent_for(identity, ttl / 4);
        }
        if let Some(session) = &session {
            eviction::maintain(session, identity, now, SECOND);
            // Without pushes, only a lease's miss tells of a new epoch, and the server may have kept the one that beats.
            if is_first && !all_beat && !session.pushes() && node.dsn.grace != Some(0) {
                session.refresh_in_background();
            }
        }
        match session {
            _ if must_reclaim => self.spawn_reclaim(lease, version, part.confirmed_at),
            Some(session) if !session.is_sharded() => {
                self.batches.entry(session.connection.id).or_default().push(Arc::clone(lease))
            }
            _ => self.spawn_renewal(vec![Arc::clone(lease)]),
        }
        next
    }

    fn spawn_reclaim(&self, lease: &Arc<Lease>, version: u32, confirmed_at: Nanos) {
        let (client, lease, node) = (Arc::clone(self.client), Arc::clone(lease), self.node);
        self.client.reactor().spawn(async move {
            // Another request may have taken the hold back since this one was decided on.
            let current = {
                let state = lease.state();
                state.version == version && state.parts[node].confirmed_at == confirmed_at
            };
            let outcome = if current { reclaim::reclaim(&client, &lease, node, version).await } else { Ok(false) };
            lease.state().parts[node].outstanding = None;
            if let Err(failure) = outcome {
                if failure.is_outage() {
                    lease.state().parts[node].refused = true;
                    client.inbox().attention.raise();
                }
                report(&client, node, &[lease], &failure);
            }
        });
    }

    fn spawn_renewal(&self, batch: Vec<Arc<Lease>>) {
        let (client, node) = (Arc::clone(self.client), self.node);
        self.client.reactor().spawn(async move {
            let outcome = renew(&client, node, &batch).await;
            for lease in &batch {
                lease.state().parts[node].outstanding.take_if(|(_, reclaims)| !*reclaims);
            }
            if let Err(failure) = outcome {
                report(&client, node, &batch, &failure);
            }
        });
    }
}

async fn renew(client: &Arc<Client>, node: usize, batch: &[Arc<Lease>]) -> Result<(), Failure> {
    // A fixed lease is only asked about.
    let terms = |lease: &Arc<Lease>| {
        let state = lease.state();
        (if state.is_renewed() { state.time_to_ask_for() } else { 0 }, state.version)
    };
    let terms: Vec<_> = batch.iter().map(terms).collect();
    let write = |request: &Request| {
        let identities: Vec<_> = batch.iter().map(|lease| lease.key().identity).collect();
        let holds = batch.iter().zip(&terms).map(|(lease, &(ttl, _))| (&lease.value[..], ttl));
        write(request, Renewal::AtLeast, &identities, holds)
    };
    let answer = client.nodes[node].call(batch[0].key(), Purpose::Renew, FOR_EVER, write).await?;
    let mut missing = Vec::new();
    for ((lease, (_, version)), left) in batch.iter().zip(terms).zip(parse::<Vec<u64>>(answer.value.clone())?) {
        let current = {
            let state = lease.state();
            state.version == version && !state.ending
        };
        match left {
            _ if !current => {}
            0 => missing.push(reclaim::after_miss(client, lease, node, version, &answer)),
            left => confirm(client, lease, node, &answer, left),
        }
    }
    join_all(missing).await.into_iter().try_for_each(|outcome| outcome.map(drop))
}

/// Notes that the node had the hold, with this many milliseconds left.
pub fn confirm(client: &Client, lease: &Lease, node: usize, answer: &Answer, left: u64) {
    let mut state = lease.state();
    // An answer that comes after the lease has run out must not hide that.
    let _ = state.left(answer.received);
    if state.parts[node].epoch != Some(answer.epoch.id) {
        client.inbox().attention.raise();
    }
    let valid_for = client.validity(left.saturating_mul(MILLI).min(state.ttl));
    state.confirm(node, answer.epoch.id, answer.sent, valid_for);
    state.trouble = None;
}

/// Keeps the cause for the exception, and logs it once a lease has gone without renewal for a third of its length.
fn report(client: &Client, node: usize, leases: &[Arc<Lease>], failure: &Failure) {
    let (error, now) = (client.nodes[node].explain(failure), clock::now());
    let mut overdue = Vec::new();
    for lease in leases {
        let mut state = lease.state();
        state.trouble = Some(error.cause().to_owned());
        let renews = state.is_renewed() && !state.ending;
        if renews {
            client.count(lease, Incident::FailedRenewal);
        }
        let is_overdue = renews && state.valid_until() < now + state.ttl / 3 * 2;
        if is_overdue && !std::mem::replace(&mut state.warned, true) {
            overdue.push(lease);
        }
    }
    if let Some(first) = overdue.first() {
        let others = if overdue.len() > 1 { format!(" and {} more", overdue.len() - 1) } else { String::new() };
        let name = quoted(first.key().name());
        client.notify(Notice::Warning(format!("The lock {name}{others} could not be renewed. {}", error.cause())));
    }
}
