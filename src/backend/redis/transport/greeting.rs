//! The first round trip on a new connection, which finds out what kind of server this is and what it allows.

use super::connection::{Connection, Reply};
use super::failure::Failure;
use super::parse;
use crate::backend::redis::keys;
use crate::sys::clock::{Nanos, SECOND};
use futures_util::future::join_all;
use redis::Value;
use std::net::SocketAddr;
use std::str::FromStr;

/// A server loads its saved data at least this fast, in bytes a second. It serves no holder until it has.
const LOADING_SPEED: u64 = 10 << 20;

/// What a new session needs to be told.
pub struct Greeting {
    /// Our keys go under it if an ACL forbids others.
    pub prefix: Vec<u8>,
    /// The address under which Sentinels or a cluster name this master; else empty.
    pub address: String,
    /// On a cluster, the slot that has this master's epoch.
    pub slot: Option<u16>,
}

/// What the server said.
#[derive(Default)]
pub struct Profile {
    pub kind: Kind,
    pub resp3: bool,
    pub clustered: bool,
    pub scope: Vec<u8>,
    pub run_id: String,
    /// It has been a serving master for this long at least.
    pub age: Nanos,
    pub memory: Info,
    /// The fields `epoch`, `run_id`, `address`, `evicts` and `grace` of its state key, if it has them.
    pub stored: Option<(Value, String, String, bool, bool)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Direct,
    /// Something in between passes whole connections on, as haproxy does, and may pass the next to another server.
    Forwarded,
    /// A proxy passes each command to one of its servers, as twemproxy does.
    Pool,
}

/// The text of `INFO`; empty if it was refused.
#[derive(Default)]
pub struct Info(String);

impl Info {
    pub fn of(reply: &Result<Reply, Failure>) -> Self {
        Self(reply.as_ref().ok().and_then(|reply| parse(reply.value.clone()).ok()).unwrap_or_default())
    }

    pub fn get<T: FromStr>(&self, field: &str) -> Option<T> {
        self.0.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?.parse().ok()
    }
}

impl Greeting {
    pub fn state_key(&self, scope: &[u8], clustered: bool) -> Vec<u8> {
        keys::global(scope, b"state", clustered.then(|| self.slot.unwrap_or(0)))
    }

    pub(super) async fn send(&self, connection: &Connection, timeout: Nanos) -> Result<Profile, Failure> {
        let info = |section| redis::cmd("INFO").arg(section).take();
        let two_slots = |scope| redis::cmd("EXISTS").arg(&[0, 1].map(|at| keys::global(scope, b"", Some(at)))).take();
        let fields = ["__slock__epoch", "__slock__run_id", "__slock__address", "__slock__evicts", "__slock__grace"];
        let likely_state_key = self.state_key(b"", self.slot.is_some());
        let questions = [
            &redis::cmd("HELLO").arg(3).take(),
            &info("server"),
            &info("memory"),
            &info("replication"),
            &two_slots(b""),
            &two_slots(&self.prefix),
            &redis::cmd("CLIENT").arg("INFO").take(),
            &redis::cmd("HMGET").arg(&likely_state_key).arg(&fields).take(),
        ];
        let answers = join_all(connection.send(questions).map(|sent| connection.reply(sent, timeout))).await;
        let [hello, server, memory, replication, unscoped, _, client, stored] = &answers[..] else { unreachable!() };
        // Any of them may be refused, but a server that lets us in refuses none for a reason that passes.
        let fatal = |failure: &&Failure| {
            !matches!(failure, Failure::Refused { .. })
                || ["NOAUTH", "LOADING", "BUSY"].iter().any(|code| failure.is(code))
        };
        let failures = || answers.iter().filter_map(|answer| answer.as_ref().err());
        if let Some(fatal) = failures().find(fatal) {
            // A server that is full says so, and then hangs up.
            let is_full = |failure: &&Failure| failure.is_too_many_clients();
            return Err(failures().find(is_full).unwrap_or(fatal).clone());
        }
        let is_denied = |answer: &Result<Reply, Failure>| answer.as_ref().is_err_and(|failure| failure.is("NOPERM"));
        let is_unknown = |answer: &Result<Reply, Failure>| answer.is_err() && !is_denied(answer);
        let clustered = self.slot.is_some() || failures().any(|failure| failure.is("CROSSSLOT"));
        let kind = if !self.address.is_empty() {
            Kind::Direct
        } else if is_unknown(hello) && is_unknown(server) && !clustered {
            Kind::Pool
        } else if leads_straight_to_server(connection, &Info::of(client)) {
            Kind::Direct
        } else {
            Kind::Forwarded
        };
        let scope = if is_denied(unscoped) { self.prefix.clone() } else { Vec::new() };
        let stored = stored.as_ref().ok().filter(|_| self.state_key(&scope, clustered) == likely_state_key);
        let [server, memory, replication] = [server, memory, replication].map(Info::of);
        Ok(Profile {
            kind,
            resp3: hello.is_ok(),
            clustered,
            scope,
            run_id: server.get("run_id").unwrap_or_default(),
            // A proxy may only now have turned to a server that has long been running.
            age: time_served(&server, &memory, &replication, clustered).filter(|_| kind == Kind::Direct).unwrap_or(0),
            memory,
            stored: stored.and_then(|reply| parse(reply.value.clone()).ok()),
        })
    }
}

/// Whether the server says that it was reached at the address to which we connected. Before Redis 6.2 it doesn't say.
fn leads_straight_to_server(connection: &Connection, client: &Info) -> bool {
    let reached_at = client.0.split(' ').find_map(|field| field.strip_prefix("laddr="));
    reached_at.is_some_and(|address| address.parse::<SocketAddr>().ok() == connection.peer())
}

/// `None` for a server that was once a replica, since it doesn't tell when it was promoted.
fn time_served(server: &Info, memory: &Info, replication: &Info, clustered: bool) -> Option<Nanos> {
    replication.get::<i64>("second_repl_offset").filter(|&offset| offset < 0)?;
    // The uptime may be up to a second too high, and a cluster's node refuses all commands for its first two.
    let not_serving = if clustered { 3 } else { 1 } + memory.get::<u64>("used_memory")? / LOADING_SPEED;
    Some(server.get::<u64>("uptime_in_seconds")?.saturating_sub(not_serving).saturating_mul(SECOND))
}
