//! Makes sure that a host name or a TCP proxy still leads to the server that our connection has.
//!
//! Only a new connection shows that. It leaves a marker on the server that it reaches, and the old connection looks for it.
//! A recent marker serves for all clients, so they open about two such connections a second between them.

use crate::backend::redis::wire::{Connection, Failure, Info, Server};
use crate::net::Endpoint;
use crate::sys::clock::{self, MILLI, Nanos};
use redis::Value;
use std::net::IpAddr;

/// A marker's age is this, less the time that it has left.
const MARKER_MS: u64 = 10_000;

/// Whether a look-up could give another host tomorrow.
pub fn is_host_name(endpoint: &Endpoint) -> bool {
    matches!(endpoint, Endpoint::Tcp(address) if address.host != "localhost" && address.host.parse::<IpAddr>().is_err())
}

/// The name of the marker of the clients that use this address.
pub fn marker_name(endpoint: &Endpoint) -> Vec<u8> {
    match endpoint {
        Endpoint::Tcp(address) => format!("reached:{address}").into(),
        Endpoint::Unix(path) => format!("reached:{}", path.display()).into(),
    }
}

/// Makes sure that a new connection has reached this connection's server at `since` or later, and returns when.
pub async fn confirm(server: &Server, connection: &Connection, marker: &[u8], since: Nanos) -> Result<Nanos, Failure> {
    let (began, timeout) = (clock::now(), server.dsn.timeout);
    if let Some(marked_at) = marked_at(connection, marker, timeout).await?.filter(|&time| time >= since) {
        return Ok(marked_at);
    }
    // The server must answer first. Otherwise one that has stalled would take the marker long after it was deposed.
    let is_same_server = match server.connect_and_ping().await {
        Err(failure) if failure.is_too_many_clients() => is_turning_us_away(server, connection).await?,
        Err(_) => return Err(Failure::Unconfirmed("no new connection gets through to its address")),
        Ok(new) => {
            let sent = clock::now();
            let marked = new.request(redis::cmd("SET").arg(marker).arg(1).arg("PX").arg(MARKER_MS), timeout).await;
            if marked.as_ref().is_err_and(|failure| failure.is("OOM")) {
                return have_one_run_id(connection, &new, timeout).await.map(|()| began);
            }
            marked.map_err(|_| Failure::Unconfirmed("its address leads to a server that takes no writes"))?;
            // `marked_at` errs towards the past by the time that its request took, which the margin makes up for.
            let asked = clock::now();
            let marked_at = marked_at(connection, marker, timeout).await?;
            marked_at.is_some_and(|time| time + (clock::now() - asked) + 2 * MILLI >= sent)
        }
    };
    if is_same_server { Ok(began) } else { Err(moved(connection)) }
}

fn moved(connection: &Connection) -> Failure {
    connection.give_up("its address leads to another server now")
}

/// A server whose memory is full takes no marker, but must still renew its leases.
async fn have_one_run_id(old: &Connection, new: &Connection, timeout: Nanos) -> Result<(), Failure> {
    match (info::<String>(old, "server", "run_id", timeout).await, info(new, "server", "run_id", timeout).await) {
        (Some(ours), Some::<String>(theirs)) if ours == theirs => Ok(()),
        (Some(_), Some(_)) => Err(moved(old)),
        _ => Err(Failure::Unconfirmed("its address leads to a server that is out of memory")),
    }
}

/// Some server takes no more clients. It is ours if ours counts the next connection among those that it has turned away.
async fn is_turning_us_away(server: &Server, connection: &Connection) -> Result<bool, Failure> {
    let rejected = || info::<u64>(connection, "stats", "rejected_connections", server.dsn.timeout);
    match (rejected().await, server.connect_and_ping().await, rejected().await) {
        (Some(before), Err(failure), Some(after)) if failure.is_too_many_clients() => Ok(after > before),
        _ => Err(Failure::Unconfirmed("its address takes no more connections")),
    }
}

async fn info<T: std::str::FromStr>(connection: &Connection, section: &str, field: &str, timeout: Nanos) -> Option<T> {
    Info::of(&connection.request(redis::cmd("INFO").arg(section), timeout).await).get(field)
}

/// The marker was set at this time or a little later. One from the future, after a step of the clock, tells nothing.
async fn marked_at(connection: &Connection, marker: &[u8], timeout: Nanos) -> Result<Option<Nanos>, Failure> {
    let sent = clock::now();
    Ok(match connection.request(redis::cmd("PTTL").arg(marker), timeout).await?.value {
        Value::Int(left @ 0..) => MARKER_MS.checked_sub(left as u64).map(|age| sent.saturating_sub(age * MILLI)),
        _ => None,
    })
}
