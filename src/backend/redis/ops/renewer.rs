//! The background task that keeps a thread's holds.
//!
//! It only decides what is due. Each server has its own round of requests, so one that is slow delays no other.

use super::beacon::{self, FEW};
use super::release;
use super::renew::renew;
use crate::backend::redis::client::{Client, period};
use crate::backend::redis::lease::{Lease, LeaseEvent, Standing};
use crate::backend::redis::node::{News, Session};
use crate::backend::redis::timing::{HEARTBEAT, WATCH_POLL};
use crate::backend::redis::wire::{Failure, Server};
use crate::backend::traits::{Incident, Notice};
use crate::net::{Endpoint, SingleFlight};
use crate::sys::clock::{self, FOR_EVER, MICRO, MILLI, Nanos};
use crate::sys::locked;
use crate::text::quoted;
use futures_util::future::join_all;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

/// The most leases in one script.
const BATCH: usize = 256;
/// The most leases that are under way at once, so that other requests get their turn.
const WINDOW: usize = 4 * BATCH;

/// The rounds on one server.
#[derive(Default)]
struct Rounds {
    running: usize,
    began_at: Nanos,
    has_failed: bool,
    /// The server's count of holders that were forced and not told, when all leases were last looked at.
    forced: u64,
}

/// The leases that one server should have.
struct Group {
    server: Option<Arc<Server>>,
    leases: Vec<Arc<Lease>>,
}

pub async fn run(client: Arc<Client>) {
    let mut rounds: BTreeMap<(usize, Option<Endpoint>), Arc<Mutex<Rounds>>> = BTreeMap::new();
    let beacon = SingleFlight::default();
    loop {
        client.renewal_at.store(FOR_EVER, SeqCst);
        if client.leases().len() > FEW {
            beacon.join(client.reactor(), 0, || beacon::run(Arc::clone(&client)));
        }
        let (mut leases, now) = (client.leases().all(), clock::now());
        leases.retain(|lease| lease.standing().is_kept());
        for node in 0..client.nodes.len() {
            let groups = group(&client, node, &leases, now);
            update_rolls(&client, node, &groups);
            for (endpoint, group) in groups {
                let next = tend(&client, node, group, rounds.entry((node, endpoint)).or_default(), now);
                client.renewal_at.fetch_min(next, SeqCst);
            }
        }
        // With very many leases, looking at them must not take up all the time.
        let rest_until =
            if leases.len() > FEW { now + (4 * (clock::now() - now)).max(leases.len() as Nanos * MICRO) } else { 0 };
        drop(leases);
        client.reactor().within(client.renewal_at.load(SeqCst), client.environment.attention.wait()).await;
        client.reactor().sleep_until(rest_until).await;
    }
}

fn group(client: &Client, node: usize, leases: &[Arc<Lease>], now: Nanos) -> BTreeMap<Option<Endpoint>, Group> {
    let mut groups: Vec<Group> = Vec::new();
    for lease in leases.iter().filter(|lease| lease.standing().has_duty(node, now)) {
        let server = client.nodes[node].known_server(lease.key().identity);
        match groups.iter_mut().find(|group| group.server.as_ref().map(Arc::as_ptr) == server.as_ref().map(Arc::as_ptr))
        {
            Some(group) => group.leases.push(Arc::clone(lease)),
            None => groups.push(Group { server, leases: vec![Arc::clone(lease)] }),
        }
    }
    groups.into_iter().map(|group| (group.server.as_ref().map(|server| server.endpoint.clone()), group)).collect()
}

fn update_rolls(client: &Client, node: usize, groups: &BTreeMap<Option<Endpoint>, Group>) {
    for session in client.nodes[node].sessions() {
        let leases = groups.get(&Some(session.server.endpoint.clone())).map_or(&[][..], |group| &group.leases);
        let current = session.epoch().id;
        let older = || leases.iter().find_map(|lease| lease.standing().older_epoch(node, current));
        // A hold that was won since the leases were listed, or that is being moved, needs the entry too.
        session.roll.update(|| older().or_else(|| client.leases().any(Standing::is_in_use).then_some(current)));
        if leases.is_empty() && client.leases().len() > 0 {
            client.renewal_at.fetch_min(clock::now() + HEARTBEAT, SeqCst);
        }
    }
}

/// Starts a round if one is due. Returns when the group next needs looking at.
fn tend(
    client: &Arc<Client>,
    node: usize,
    Group { server, leases }: Group,
    rounds: &Arc<Mutex<Rounds>>,
    now: Nanos,
) -> Nanos {
    let session = server.as_ref().and_then(|server| client.nodes[node].session_with(server));
    let (epoch, mut state) = (session.as_ref().map(|session| session.epoch().id), locked(rounds));
    let (mut due, mut shortest) = (FOR_EVER, FOR_EVER);
    for lease in &leases {
        let standing = lease.standing();
        let is_outdated = standing.older_epoch(node, epoch.unwrap_or(0)).is_some();
        // Renewing a little early puts leases that began at different times into one round.
        let renewal = standing.renewed_at(node).max(state.began_at) + period(standing.ttl()) / 8 * 7;
        due = due.min(if is_outdated { 0 } else { renewal.min(standing.end()) });
        shortest = shortest.min(standing.ttl());
    }
    // Another round is not sent at once for what the last one is at, or has failed at.
    due = match (state.has_failed, state.running) {
        (true, 0) => state.began_at + WATCH_POLL.min(period(shortest) / 2),
        (false, 0) => due.max(state.began_at + MILLI),
        _ => state.began_at + period(shortest),
    };
    if state.running > 0 || state.has_failed {
        // The lease may be too short to wait for the request's timeout.
        client.nodes[node].look_past(server.as_ref(), (shortest / 4).min(2 * HEARTBEAT));
    }
    // A round may have its answer, and wait for its route to be confirmed. The server must hear from us meanwhile.
    let is_answered = || session.as_ref().is_some_and(|session| !session.connection.is_silent_for(2 * HEARTBEAT));
    if due > now {
        return due;
    } else if state.running == 0 || (leases.len() <= FEW && is_answered()) {
        (state.running, state.began_at) = (state.running + 1, now);
        let round = Round { client: Arc::clone(client), node, rounds: Arc::clone(rounds), has_failed: false };
        client.reactor().spawn(round.run(leases));
    }
    now + period(shortest).max(MILLI)
}

struct Round {
    client: Arc<Client>,
    node: usize,
    rounds: Arc<Mutex<Rounds>>,
    has_failed: bool,
}

impl Round {
    async fn run(mut self, leases: Vec<Arc<Lease>>) {
        if let Err(failure) = self.renew_what_is_due(leases.clone()).await {
            self.report(&leases, &failure);
        }
        let mut rounds = locked(&self.rounds);
        (rounds.running, rounds.has_failed) = (rounds.running - 1, self.has_failed);
        self.client.environment.attention.raise();
    }

    /// The leases that end first are renewed at every heartbeat. If they are in no danger, then neither are the others,
    /// which are renewed three times in a lease.
    async fn renew_what_is_due(&mut self, mut leases: Vec<Arc<Lease>>) -> Result<(), Failure> {
        let session = self.client.nodes[self.node].session(leases[0].key()).await?;
        let (node, epoch) = (self.node, session.epoch().id);
        leases.sort_by_cached_key(|lease| {
            let standing = lease.standing();
            (standing.is_unreachable_in(epoch), standing.valid_until())
        });
        let (first, others) = leases.split_at(leases.len().min(FEW));
        if others.is_empty() {
            return self.renew(&session, first).await.map(drop);
        }
        let (reading, now) = (session.refresh(clock::now().saturating_sub(HEARTBEAT)).await?, clock::now());
        let heard = || LeaseEvent::Heard { node, epoch: reading.epoch.id, at: reading.asked_at };
        leases.iter().for_each(|lease| lease.step(heard()));
        let is_any_forced = locked(&self.rounds).forced != reading.forced;
        let is_outdated = |lease: &Arc<Lease>| lease.standing().older_epoch(node, reading.epoch.id).is_some();
        let mut is_behind = leases.iter().any(is_outdated);
        is_behind |= self.renew(&session, first).await?;
        let is_due = |lease: &Arc<Lease>| {
            let standing = lease.standing();
            is_any_forced || (standing.renewed_at(node) + standing.ttl() / 3).min(standing.end()) <= now
        };
        let (due, not_due): (Vec<_>, Vec<_>) = others.iter().cloned().partition(is_due);
        for (at, window) in due.chunks(WINDOW).chain(not_due.chunks(WINDOW)).enumerate() {
            if is_behind {
                session.tell(News::Behind).await?;
            } else if at >= due.len().div_ceil(WINDOW) {
                break;
            }
            is_behind |= self.renew(&session, window).await?;
        }
        locked(&self.rounds).forced = reading.forced;
        Ok(())
    }

    /// Returns whether any was in danger. It fails only if the server does, because one lock must not hold up the others.
    async fn renew(&mut self, session: &Session, leases: &[Arc<Lease>]) -> Result<bool, Failure> {
        let batches = || leases.chunks(if session.is_sharded() { 1 } else { BATCH });
        let renewals = batches().map(|batch| renew(&self.client, self.node, batch, Standing::is_kept));
        let (renewals, mut met_danger) = (join_all(renewals.collect::<Vec<_>>()).await, false);
        let mut outcome = Ok(());
        for (batch, renewal) in batches().zip(renewals) {
            match renewal {
                Ok(renewal) => {
                    met_danger |= renewal.met_danger;
                    renewal.strays.iter().for_each(|stray| release::keep_trying(&self.client, stray, self.node));
                }
                Err(failure @ Failure::Upstream(_)) => {
                    batch.iter().for_each(|lease| lease.step(LeaseEvent::Unreachable { epoch: session.epoch().id }));
                    self.report(batch, &failure);
                }
                Err(failure) if failure.is("TRYAGAIN") || failure.is("NOPERM") => self.report(batch, &failure),
                Err(failure) => outcome = Err(failure),
            }
        }
        outcome.map(|()| met_danger)
    }

    /// Keeps the cause for the exception, and logs it once a lease has gone without renewal for a third of its length.
    fn report(&mut self, leases: &[Arc<Lease>], failure: &Failure) {
        self.has_failed = true;
        let (error, now) = (self.client.nodes[self.node].explain(failure), clock::now());
        let is_route_in_doubt = failure.doubts_route();
        let mut late = Vec::new();
        for lease in leases {
            let mut standing = lease.standing();
            standing.step(LeaseEvent::Failed { node: self.node, cause: error.cause(), is_route_in_doubt }, now);
            if standing.is_kept() && standing.is_renewed() {
                self.client.count(lease, Incident::FailedRenewal);
                if standing.valid_until() < now + standing.ttl() / 3 * 2 && !lease.has_warned.swap(true, SeqCst) {
                    late.push(lease);
                }
            }
        }
        if let Some(first) = late.first() {
            let others = if late.len() > 1 { format!(" and {} more", late.len() - 1) } else { String::new() };
            let name = quoted(first.key().name());
            self.client
                .notify(Notice::Warning(format!("The lock {name}{others} could not be renewed. {}", error.cause())));
        }
    }
}
