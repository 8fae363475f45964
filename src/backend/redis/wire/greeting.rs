//! The first round trip on a new connection, which finds out what kind of server this is and what it allows.

use super::connection::{Connection, Reply};
use super::failure::{Failure, parse};
use crate::backend::redis::keys;
use crate::sys::clock::{Nanos, SECOND};
use futures_util::future::join_all;
use redis::{Cmd, Value};
use std::net::SocketAddr;
use std::str::FromStr;

/// A server loads its saved data at least this fast, in bytes a second. It serves no holder until it has.
const LOADING_SPEED: u64 = 10 << 20;

/// What the server said.
#[derive(Default)]
pub struct Profile {
    pub reach: Reach,
    pub resp3: bool,
    /// All keys of one script must be in one slot.
    pub is_slotted: bool,
    /// What our own keys start with: nothing, unless an ACL limits us to a prefix.
    pub scope: Vec<u8>,
    pub server: Info,
    pub memory: Info,
    pub replication: Info,
}

/// What lies between us and the data.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Reach {
    Straight,
    /// Something passes whole connections on, as haproxy does, and may pass the next to another server.
    Forwarded,
    /// Something passes each command to one of several servers, as twemproxy, Envoy and serverless caches do.
    #[default]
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

impl Profile {
    /// Also returns the reply to `question`, which shares the round trip. `is_named` means that Sentinels or a cluster
    /// have named this address, so that it is one server.
    pub async fn read(
        connection: &Connection,
        prefix: &[u8],
        is_named: bool,
        question: &Cmd,
        timeout: Nanos,
    ) -> Result<(Self, Option<Value>), Failure> {
        let info = |section| redis::cmd("INFO").arg(section).take();
        let two_slots = |scope| [0, 1].map(|slot| keys::global(scope, b"", Some(slot)));
        let questions = [
            &hello(),
            &info("server"),
            &info("memory"),
            &info("replication"),
            &redis::cmd("EXISTS").arg(&two_slots(b"")).take(),
            // Redis Enterprise allows `EXISTS` across slots, but no script.
            &redis::cmd("EVAL").arg("return 1").arg(2).arg(&two_slots(prefix)).take(),
            &redis::cmd("CLIENT").arg("INFO").take(),
            &redis::cmd("CLIENT").arg("ID").take(),
            question,
        ];
        let answers = join_all(connection.send(questions).map(|sent| connection.reply(sent, timeout))).await;
        let [hello, server, memory, replication, unscoped, _, client, id, answer] = &answers[..] else {
            unreachable!()
        };
        // Any of them may be refused, but a server that lets us in refuses none for a reason that passes.
        let is_fatal = |failure: &&Failure| {
            !matches!(failure, Failure::Refused { .. })
                || ["NOAUTH", "LOADING", "BUSY", "MASTERDOWN"].iter().any(|code| failure.is(code))
        };
        let failures = || answers.iter().filter_map(|answer| answer.as_ref().err());
        if let Some(fatal) = failures().find(is_fatal) {
            // A server that is full says so, and then hangs up.
            return Err(failures().find(|failure| failure.is_too_many_clients()).unwrap_or(fatal).clone());
        }
        require_master(if hello.is_ok() { hello } else { replication })?;
        let is_denied = |answer: &Result<Reply, Failure>| answer.as_ref().is_err_and(|failure| failure.is("NOPERM"));
        let is_slotted = failures().any(|failure| failure.is("CROSSSLOT"));
        // A proxy that spreads commands over several servers has no connection of ours on any of them.
        let is_one_server = !is_slotted && (hello.is_ok() || id.is_ok() || is_denied(id));
        let reach = match () {
            () if is_named => Reach::Straight,
            () if !is_one_server => Reach::Pool,
            () if leads_straight_to_server(connection, &Info::of(client)) => Reach::Straight,
            () => Reach::Forwarded,
        };
        let scope = if is_denied(unscoped) { prefix.to_vec() } else { Vec::new() };
        let [server, memory, replication] = [server, memory, replication].map(Info::of);
        let profile = Self { reach, resp3: hello.is_ok(), is_slotted, scope, server, memory, replication };
        Ok((profile, answer.as_ref().ok().map(|reply| reply.value.clone())))
    }

    /// What `INFO` says of a pool is about one of its servers, or about none.
    pub fn run_id(&self) -> Option<String> {
        self.server.get("run_id").filter(|_| self.reach != Reach::Pool)
    }

    /// Changes each time that the server is promoted from a replica.
    pub fn promotion(&self) -> Option<String> {
        self.run_id().and(promotion(&self.replication))
    }

    /// For how long it has been a serving master at least. One that was once a replica doesn't tell.
    pub fn time_served(&self) -> Option<Nanos> {
        self.replication.get::<i64>("second_repl_offset").filter(|&offset| offset < 0)?;
        // The uptime may be up to a second too high, and a cluster's node refuses all commands for its first two.
        let not_serving = if self.is_slotted { 3 } else { 1 } + self.memory.get::<u64>("used_memory")? / LOADING_SPEED;
        Some(self.server.get::<u64>("uptime_in_seconds")?.saturating_sub(not_serving).saturating_mul(SECOND))
    }
}

fn hello() -> Cmd {
    redis::cmd("HELLO").arg(3).take()
}

/// What the greeting said of a server's role, and how to ask again.
pub struct Role {
    resp3: bool,
    /// `None` without `INFO`.
    promotion: Option<Option<String>>,
}

impl Role {
    pub fn of(profile: &Profile) -> Self {
        Self { resp3: profile.resp3, promotion: profile.run_id().map(|_| profile.promotion()) }
    }

    /// Fails if the server is a replica, or has been one since the greeting. Some replicas take writes.
    pub async fn confirm(&self, connection: &Connection, timeout: Nanos) -> Result<(), Failure> {
        // Unlike `INFO` and `ROLE`, `HELLO` is allowed to every user.
        let needs_hello = self.resp3 && self.promotion.is_none();
        let question = if needs_hello { hello() } else { redis::cmd("INFO").arg("replication").take() };
        let reply = match connection.request(&question, timeout).await {
            Err(failure) if !matches!(failure, Failure::Refused { .. }) => return Err(failure),
            reply => reply,
        };
        require_master(&reply)?;
        if reply.is_ok() && self.promotion.as_ref().is_some_and(|known| *known != promotion(&Info::of(&reply))) {
            return Err(connection.give_up("it has been a replica meanwhile"));
        }
        Ok(())
    }
}

fn promotion(replication: &Info) -> Option<String> {
    replication.get("master_replid2").filter(|id: &String| id.bytes().any(|c| c != b'0'))
}

/// Takes the reply to `HELLO` or to `INFO replication`.
fn require_master(reply: &Result<Reply, Failure>) -> Result<(), Failure> {
    let text = |value: &Value| parse::<String>(value.clone()).unwrap_or_default();
    let role = match reply.as_ref().ok().and_then(|reply| reply.value.as_map_iter()) {
        Some(mut fields) => fields.find(|(name, _)| text(name) == "role").map(|(_, role)| text(role)),
        None => Info::of(reply).get("role"),
    };
    match role.as_deref() {
        Some("replica" | "slave") => Err(Failure::refusal("READONLY", "it is a replica")),
        _ => Ok(()),
    }
}

/// Whether the server says that it was reached at the address to which we connected. Before Redis 6.2 it doesn't say.
fn leads_straight_to_server(connection: &Connection, client: &Info) -> bool {
    let reached_at = client.0.split(' ').find_map(|field| field.strip_prefix("laddr="));
    reached_at.is_some_and(|address| address.parse::<SocketAddr>().ok() == connection.peer)
}
