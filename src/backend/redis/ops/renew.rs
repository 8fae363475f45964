//! One request that keeps holds on one node: it renews them, or puts them back if the node has forgotten them.

use crate::backend::redis::client::Client;
use crate::backend::redis::lease::{Confirmation, Duty, Lease, LeaseEvent, Standing};
use crate::backend::redis::node::{Answer, Node, Purpose, Request};
use crate::backend::redis::scripts::{Script, millis};
use crate::backend::redis::wire::Failure;
use crate::backend::traits::Incident;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use futures_util::future::join;
use redis::Cmd;
use std::sync::Arc;

/// What renew.lua does with a hold, as it describes.
pub const AT_LEAST: &str = "at-least";
pub const EXACTLY: &str = "exactly";

/// A call to renew.lua for one hold.
pub fn write(request: &Request, identity: &[u8], value: &[u8], ttl: Nanos, how: &str) -> Cmd {
    request.script(Script::Renew, &[identity], &[]).arg(value).arg(millis(ttl)).arg(how).take()
}

/// What renew.lua takes in order to put a hold back.
pub fn put_back(lease: &Lease, rank: u64) -> String {
    format!("{} {rank}", lease.mode.code())
}

#[derive(Default)]
pub struct Renewal {
    /// Some hold was overdue, or had to be put back.
    pub met_danger: bool,
    /// Holds that the node may have been given back after their release.
    pub strays: Vec<Arc<Lease>>,
}

/// Does the duty of each lease that `is_wanted`. All must be for one script.
pub async fn renew(
    client: &Client,
    node: usize,
    leases: &[Arc<Lease>],
    is_wanted: fn(&Standing) -> bool,
) -> Result<Renewal, Failure> {
    let mut asked: Vec<Option<(Duty, u32)>> = Vec::new();
    let write = |request: &Request| {
        let identities: Vec<_> = leases.iter().map(|lease| lease.key().identity).collect();
        let (mut command, now) = (request.script(Script::Renew, &identities, &[]), clock::now());
        asked.clear();
        for lease in leases {
            let mut standing = lease.standing();
            let duty = standing.duty(node, request.epoch, now).filter(|_| is_wanted(&standing));
            let duty = duty.and_then(|duty| allowed(duty, request));
            let ttl = duty.map_or(0, |_| millis(standing.time_to_ask_for(now)));
            command.arg(&lease.value).arg(ttl);
            match duty {
                None | Some(Duty::Renew) => command.arg(AT_LEAST),
                Some(Duty::Reclaim { rank }) => command.arg(put_back(lease, rank)),
                Some(Duty::Join) => command.arg(put_back(lease, 0)),
                Some(Duty::Lapse) => command.arg("lapse"),
            };
            duty.inspect(|&duty| standing.step(LeaseEvent::Renewing { node, duty }, now));
            asked.push(duty.map(|duty| (duty, standing.version())));
        }
        command
    };
    let answer = match client.nodes[node].call(leases[0].key(), Purpose::Keep, FOR_EVER, write).await {
        Err(failure) if failure.is("TRYAGAIN") && matches!(asked[..], [Some((Duty::Renew, _))]) => {
            Box::pin(renew_apart(&client.nodes[node], &leases[0])).await?.ok_or(failure)?
        }
        answer => answer?,
    };
    let mut renewal = Renewal::default();
    for ((lease, asked), left) in leases.iter().zip(asked).zip(answer.numbers()) {
        let Some((duty, version)) = asked else { continue };
        renewal.met_danger |= left < 0 && duty != Duty::Join;
        if lease.standing().version() == version {
            read(client, node, lease, duty, left, &answer);
        } else if left < 0 && duty != Duty::Renew && !lease.standing().is_in_use() {
            renewal.strays.push(Arc::clone(lease));
        }
    }
    answer.session.keep_up(leases[0].key().identity, answer.received);
    Ok(renewal)
}

/// While a slot is being moved, a lock's key and its record may be on different masters. The record decides.
async fn renew_apart(node: &Node, lease: &Lease) -> Result<Option<Answer>, Failure> {
    let (identity, ttl) = (lease.key().identity, millis(lease.standing().time_to_ask_for(clock::now())));
    let renew = |is_record: bool| {
        node.call(lease.key(), Purpose::Keep, FOR_EVER, move |request| {
            let key = if is_record { request.records_key() } else { identity.to_vec() };
            request.script_on(Script::RenewApart, &key).arg(identity).arg(&lease.value).arg(ttl).take()
        })
    };
    let (record, _) = join(renew(true), renew(false)).await;
    Ok(Some(record?).filter(|answer| answer.number() > 0))
}

fn allowed(duty: Duty, request: &Request) -> Option<Duty> {
    match duty {
        // It would have to trust a grace period that it doesn't keep itself.
        Duty::Reclaim { .. } if request.session.server.dsn.grace == Some(0) => Some(Duty::Renew),
        Duty::Join if !request.is_admitted => None,
        duty => Some(duty),
    }
}

fn read(client: &Client, node: usize, lease: &Lease, duty: Duty, left: i64, answer: &Answer) {
    let mut standing = lease.standing();
    let valid_for = client.validity(left.unsigned_abs().saturating_mul(MILLI).min(standing.ttl()));
    let was_put_back = matches!(duty, Duty::Reclaim { .. }).then_some(left < 0);
    let event = match (duty, left) {
        (Duty::Lapse, _) | (Duty::Join, 0) => return,
        (_, 0) => LeaseEvent::Missing { node, epoch: answer.epoch.id },
        _ => LeaseEvent::Confirmed { node, by: Confirmation { was_put_back, ..answer.confirmation(valid_for) } },
    };
    standing.step(event, answer.received);
    if was_put_back == Some(true) && standing.loss().is_ok() {
        client.count(lease, Incident::Reclaimed);
    }
}
