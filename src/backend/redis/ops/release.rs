//! Ending holds, and undoing attempts that did not win.

use super::renew::renew;
use crate::backend::call::Outcomes;
use crate::backend::redis::client::{Answers, Client, replies};
use crate::backend::redis::keys::{self, Side};
use crate::backend::redis::lease::{GONE, Lease, LeaseEvent, Standing};
use crate::backend::redis::node::{Answer, Purpose, Request};
use crate::backend::redis::scripts::Script;
use crate::backend::redis::timing::{HEARTBEAT, LEAST_IO_TIME};
use crate::backend::redis::wire::Failure;
use crate::backend::traits::Key;
use crate::error::fail;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use futures_util::future::join_all;
use redis::{Cmd, Value};
use smallvec::{SmallVec, smallvec};
use std::slice;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// The first and the longest pause before a request that ends something is sent again.
const PAUSES: (Nanos, Nanos) = (25 * MILLI, 500 * MILLI);
/// A receipt takes over the expiry of the hold that it is for, unless that could be further away than this.
const LONGEST_RECEIPT: Nanos = 10 * SECOND;

/// What release.lua answers about all holds at once.
const RELEASED: i64 = 1;
const RECEIPT_FOUND: i64 = 2;

/// For each lease: whether one node had the hold until its release.
type Verdicts = SmallVec<[Result<bool, Failure>; 1]>;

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
pub fn release(client: &Arc<Client>, leases: Arc<[Arc<Lease>]>) -> impl Future<Output = Outcomes> + use<> {
    let (releasing, now) = (Releasing::new(client), clock::now());
    let end = |lease: &Arc<Lease>| {
        let mut standing = lease.standing();
        standing.step(LeaseEvent::ReleaseBegan, now);
        standing.left(now).unwrap_or(0)
    };
    // Waiting past the lease gains nothing.
    let left = leases.iter().map(end).max().unwrap_or(0);
    let deadline = if left < client.nodes[0].dsn.timeout { now + left.max(LEAST_IO_TIME) } else { FOR_EVER };
    async move {
        let client = &releasing.0;
        let answers = if client.nodes.len() == 1 {
            smallvec![Some(Ok(release_on(client, &leases, 0, deadline).await))]
        } else {
            Box::pin(release_on_all(client, &leases, deadline)).await
        };
        let conclude = |(at, lease): (usize, &Arc<Lease>)| {
            client.leases().remove(lease.serial);
            lease.standing().loss()?;
            let answers = column(&answers, at);
            let stood = client.tally(&answers, |&stood| stood).ok_or_else(|| client.failure_of(&answers))?;
            if stood { Ok(()) } else { Err(fail!(Ended, "{GONE}")) }
        };
        leases.iter().enumerate().map(conclude).collect()
    }
}

/// What each node said about one of the leases.
fn column(answers: &Answers<Verdicts>, at: usize) -> Answers<bool> {
    answers.iter().map(|answer| Some(answer.as_ref()?.as_ref().ok()?[at].clone())).collect()
}

async fn release_on_all(client: &Arc<Client>, leases: &Arc<[Arc<Lease>]>, deadline: Nanos) -> Answers<Verdicts> {
    let request = |node| {
        let (client, leases) = (Arc::clone(client), Arc::clone(leases));
        async move { Ok(release_on(&client, &leases, node, deadline).await) }
    };
    let decided = |answers: &_| {
        let decided = |at| client.tally(&column(answers, at), |&stood| stood).is_some();
        (replies(answers).count() >= client.quorum() && (0..leases.len()).all(decided)).into()
    };
    client.tell_all(request, decided).await
}

async fn release_on(client: &Arc<Client>, leases: &[Arc<Lease>], node: usize, deadline: Nanos) -> Verdicts {
    let is_one_script = || {
        let sessions = client.nodes[node].sessions();
        let is_queued = |lease: &Arc<Lease>| lease.standing().place(node).is_some();
        !sessions.is_empty() && !sessions.iter().any(|session| session.is_sharded()) && !leases.iter().any(is_queued)
    };
    if leases.len() == 1 || is_one_script() {
        return release_together(client, leases, node, deadline).await;
    }
    let releases = leases.chunks(1).map(|lease| release_together(client, lease, node, deadline));
    Box::pin(join_all(releases.collect::<Vec<_>>())).await.into_iter().flatten().collect()
}

async fn release_together(client: &Arc<Client>, leases: &[Arc<Lease>], node: usize, deadline: Nanos) -> Verdicts {
    if !leases.iter().any(|lease| lease.standing().was_asked(node)) {
        return smallvec![Ok(false); leases.len()];
    }
    let answer = match send(client, leases, node, deadline).await {
        Ok(answer) => answer,
        Err(failure) => return leases.iter().map(|lease| Err(give_up(client, lease, node, failure.clone()))).collect(),
    };
    let mut verdicts = Verdicts::new();
    for (lease, was_there) in leases.iter().zip(were_there(&answer)) {
        if was_there {
            lease.step(LeaseEvent::Confirmed { node, by: answer.confirmation(0) });
        }
        verdicts.push(Ok(was_there && lease.standing().is_counted(node)));
    }
    if were_there(&answer).take(leases.len()).all(|was_there| was_there) {
        return verdicts;
    }
    let look_again = async |lease: &Arc<Lease>, verdict: &mut Result<bool, Failure>| {
        let stood = client.reactor().within(deadline, reclaim_and_release(client, lease, node)).await;
        *verdict = stood
            .unwrap_or(Err(Failure::Timeout(LEAST_IO_TIME)))
            .map_err(|failure| give_up(client, lease, node, failure));
    };
    let mut looks = Vec::new();
    for ((lease, verdict), was_there) in leases.iter().zip(&mut verdicts).zip(were_there(&answer)) {
        looks.extend((!was_there).then(|| look_again(lease, verdict)));
    }
    Box::pin(join_all(looks)).await;
    verdicts
}

/// The node may have forgotten the hold, and still be in its grace period.
async fn reclaim_and_release(client: &Client, lease: &Arc<Lease>, node: usize) -> Result<bool, Failure> {
    let leases = slice::from_ref(lease);
    if lease.standing().is_counted(node) && lease.standing().loss().is_ok() {
        renew(client, node, leases, |_| true).await?;
        // The hold stood until after its work was done, even if the node has forgotten it again by now.
        send(client, leases, node, FOR_EVER).await?;
    }
    Ok(lease.standing().is_counted(node))
}

/// Leaves the release to the background.
fn give_up(client: &Arc<Client>, lease: &Arc<Lease>, node: usize, failure: Failure) -> Failure {
    let cause = client.nodes[node].explain(&failure);
    lease.step(LeaseEvent::Failed { node, cause: cause.cause(), is_route_in_doubt: failure.doubts_route() });
    keep_trying(client, lease, node);
    failure
}

/// For each hold, whether the release found it. A receipt proves nothing unless the request was sent twice.
pub fn were_there(answer: &Answer) -> impl Iterator<Item = bool> {
    let is_list = matches!(answer.value, Value::Array(_));
    let all = answer.number() == RELEASED || (answer.number() == RECEIPT_FOUND && answer.was_resent);
    answer.numbers().take_while(move |_| is_list).map(|found| found == 1).chain(std::iter::repeat(all && !is_list))
}

/// Ends the holds on one node, and the wait for a single one if there may be one.
pub async fn send(client: &Client, leases: &[Arc<Lease>], node: usize, deadline: Nanos) -> Result<Answer, Failure> {
    let (kind, place) = match &*leases[0].standing() {
        standing if !standing.was_won() => ("void", standing.place(node)),
        standing if standing.ttl() <= LONGEST_RECEIPT => ("short", standing.place(node)),
        standing => ("long", standing.place(node)),
    };
    let write = |request: &Request| {
        let identities: SmallVec<[_; 1]> = leases.iter().map(|lease| lease.key().identity).collect();
        let mut command = write(request, &client.receipt_name, &identities, kind, place);
        leases.iter().for_each(|lease| _ = command.arg(&lease.value));
        command
    };

    let leaving = |request: &Request| {
        if !client.leases().any(Standing::is_in_use) {
            request.session.roll.leave(clock::now());
        }
        write(request)
    };
    client.nodes[node].call(leases[0].key(), Purpose::End, deadline, leaving).await
}

/// A call to release.lua, up to the values.
pub fn write(request: &Request, receipt_name: &[u8], identities: &[&[u8]], kind: &str, place: Option<u64>) -> Cmd {
    let queues = identities.iter().map(|identity| keys::side(identity, Side::Queue));
    let others: SmallVec<[_; 2]> = queues.chain([request.key_beside(receipt_name)]).collect();
    let others: SmallVec<[_; 2]> = others.iter().map(Vec::as_slice).collect();
    let mut command = request.script(Script::Release, identities, &others);
    command.arg(kind).arg(place.map(|place| place.to_string()).unwrap_or_default());
    command
}

/// Ends, in the background, whatever an attempt may have got.
pub fn undo(client: &Arc<Client>, lease: &Arc<Lease>) {
    client.leases().remove(lease.serial);
    for node in (0..client.nodes.len()).filter(|&node| lease.standing().was_asked(node)) {
        keep_trying(client, lease, node);
    }
    // It may be on a roll of holders.
    client.renew_by(clock::now() + HEARTBEAT);
}

/// Sends the release until the node answers, or the lease would have ended anyway.
pub fn keep_trying(client: &Arc<Client>, lease: &Arc<Lease>, node: usize) {
    let (lease, until) = (Arc::clone(lease), clock::now() + lease.standing().ttl());
    let releasing = Releasing::new(client);
    client.reactor().spawn(async move {
        let client = Arc::clone(&releasing.0);
        // One node of several that stays down is no reason to keep a process from ending.
        let _releasing = Some(releasing).filter(|_| client.nodes.len() == 1);
        persist(&client, node, lease.key(), until, || send(&client, slice::from_ref(&lease), node, FOR_EVER)).await;
    });
}

/// Repeats a request until it is answered, the time is up, or it is refused for good.
pub async fn persist<F: Future<Output = Result<Answer, Failure>>>(
    client: &Client,
    node: usize,
    key: Key<'_>,
    until: Nanos,
    request: impl Fn() -> F,
) {
    let (node, mut pause) = (&client.nodes[node], PAUSES.0);
    while let Err(failure) = request().await {
        if failure.is("NOPERM") || clock::now() >= until {
            return;
        }
        // A connection that is only silent still has the request, so another copy would just pile up.
        loop {
            client.reactor().sleep_until(clock::now() + pause).await;
            pause = (2 * pause).min(PAUSES.1);
            if !node.look_past(node.known_server(key.identity).as_ref(), node.dsn.timeout) || clock::now() >= until {
                break;
            }
        }
    }
}
