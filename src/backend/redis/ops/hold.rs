//! Questions about a hold and changes to it, which a quorum must confirm.

use super::renew::{self, EXACTLY};
use crate::backend::redis::client::{Client, period};
use crate::backend::redis::keys::{self, Side};
use crate::backend::redis::lease::{GONE, Lease, LeaseEvent};
use crate::backend::redis::node::{Answer, Purpose, Request};
use crate::backend::redis::scripts::Script;
use crate::backend::redis::wire::Failure;
use crate::error::{Result, fail};
use crate::sys::clock::{self, MILLI, Nanos};
use redis::Cmd;
use std::slice;
use std::sync::Arc;

/// Runs a script that answers 0 without the hold. Returns the answers of a quorum that has it, by node, with the
/// largest number first.
pub async fn ask(
    client: &Client,
    lease: &Arc<Lease>,
    purpose: Purpose,
    write: impl Fn(&Request) -> Cmd + Sync,
) -> Result<Vec<(usize, Answer)>> {
    lease.standing().left(clock::now())?;
    let ask_node = async |node: usize| {
        let deadline = clock::now() + client.nodes[node].grace_timeout();
        while lease.standing().loss().is_ok() {
            if lease.standing().is_counted(node) {
                let answer = client.nodes[node].call_unless_closed(lease.key(), purpose, &write).await;
                // The command has not run, so a move that it was for needs no undoing.
                if client.nodes.len() == 1 && answer.as_ref().is_err_and(|failure| failure.is("TRYAGAIN")) {
                    lease.step(LeaseEvent::MoveFailed);
                }
                match answer? {
                    Some(answer) if answer.number() != 0 => {
                        lease.step(LeaseEvent::Confirmed { node, by: answer.confirmation(0) });
                        return Ok(lease.standing().is_counted(node).then_some((node, answer)));
                    }
                    _ if clock::now() > deadline => return Err(Failure::Grace),
                    _ => {}
                }
            }
            if !is_kept_on(client, lease, node).await? {
                break;
            }
        }
        Ok(None)
    };
    let answers = client.ask_all(&ask_node, |answers| client.tally(answers, Option::is_some).is_some().into()).await;
    lease.standing().left(clock::now())?;
    if !client.tally(&answers, Option::is_some).ok_or_else(|| client.failure_of(&answers))? {
        return Err(fail!(Ended, "{GONE}"));
    }
    let mut confirmed: Vec<_> = answers.into_iter().flatten().flatten().flatten().collect();
    confirmed.sort_by_key(|(_, answer)| -answer.number().abs());
    Ok(confirmed)
}

/// Waits until a move that failed has been undone, so that the hold is under its own value again.
pub async fn settle(client: &Client, lease: &Lease) -> Result<()> {
    let deadline = clock::now() + client.nodes[0].dsn.timeout;
    while lease.standing().is_moving() {
        if clock::now() >= deadline {
            return Err(client.nodes[0].explain(&Failure::Timeout(client.nodes[0].dsn.timeout)));
        }
        client.reactor().sleep_until(clock::now() + MILLI).await;
    }
    Ok(())
}

/// It asks by renewing the hold.
pub async fn remaining(client: Arc<Client>, lease: Arc<Lease>) -> Result<Nanos> {
    settle(&client, &lease).await?;
    lease.standing().left(clock::now())?;
    let answers = client
        .ask_all(
            |node| is_kept_on(&client, &lease, node),
            |answers| client.tally(answers, |&is_kept| is_kept).is_some().into(),
        )
        .await;
    let left = lease.standing().left(clock::now())?;
    if client.tally(&answers, |&is_kept| is_kept) == Some(true) { Ok(left) } else { Err(client.failure_of(&answers)) }
}

/// A node that has forgotten the hold gets it back, and one that RedLock won without may count afterwards.
async fn is_kept_on(client: &Client, lease: &Arc<Lease>, node: usize) -> std::result::Result<bool, Failure> {
    renew::renew(client, node, slice::from_ref(lease), |_| true).await?;
    Ok(lease.standing().is_counted(node))
}

pub async fn extend(client: Arc<Client>, lease: Arc<Lease>, ttl: Nanos) -> Result<()> {
    settle(&client, &lease).await?;
    let began = clock::now();
    let valid_until = began + client.validity(ttl);
    lease.standing().left(began)?;
    lease.step(LeaseEvent::Shortening { ttl, valid_until });
    client.renew_by(began + period(ttl));
    let write = |request: &Request| renew::write(request, lease.key().identity, &lease.value, ttl, EXACTLY);
    let confirmed = ask(&client, &lease, Purpose::Keep, write).await?;
    lease.step(LeaseEvent::Extended { ttl, valid_until });
    for (node, answer) in confirmed {
        lease.step(LeaseEvent::Confirmed { node, by: answer.confirmation(client.validity(ttl)) });
    }
    Ok(())
}

/// Each node has its own counter. So the largest is written back to a quorum, which shares a node with every later one.
pub async fn fence(client: Arc<Client>, lease: Arc<Lease>) -> Result<u64> {
    settle(&client, &lease).await?;
    let identity = lease.key().identity;
    let draw = async |floor: i64| {
        let last = keys::side(identity, Side::Fence);
        let write = |request: &Request| {
            request.script(Script::Fence, &[identity], &[&last]).arg(&lease.value).arg(floor).take()
        };
        Result::Ok(ask(&client, &lease, Purpose::Keep, write).await?[0].1.number())
    };
    let fence = draw(0).await?;
    if client.nodes.len() > 1 {
        draw(fence).await?;
    }
    Ok(fence as u64)
}
