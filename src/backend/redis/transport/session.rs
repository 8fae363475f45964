//! What we know about a server over one connection: what it allows, and its epoch.
//!
//! An epoch is a stretch of time in which the server has forgotten no lock. epoch.lua keeps it in a key without an
//! expiry, and docs/architecture.md gives the argument.

use super::connection::{Connection, Reply};
use super::failure::Failure;
use super::{Environment, parse};
use crate::backend::redis::keys;
use crate::backend::redis::scripts::{Script, millis};
use crate::dsn;
use crate::net::{SingleFlight, locked};
use crate::sys::clock::{self, MILLI, Nanos, SECOND};
use futures_util::future::join_all;
use redis::{Cmd, InfoDict, Value};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

pub const LONGEST_DEFAULT_GRACE: Nanos = 5 * SECOND;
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

pub struct Session {
    pub connection: Arc<Connection>,
    /// Whether it can push messages to us.
    pub pushes: bool,
    /// Whether all keys of one command must be in one slot, which also holds for some single endpoints.
    pub clustered: bool,
    pub scope: Vec<u8>,
    /// Reads the epoch, for `read_epoch`.
    pub(super) get_epoch: Cmd,
    environment: Arc<Environment>,
    dsn: Arc<dsn::Redis>,
    state_key: Vec<u8>,
    run_id: String,
    address: String,
    /// It has been a serving master since this time at least.
    serving_since: Nanos,
    evicts: AtomicBool,
    policy_read_at: AtomicU64,
    /// A bit for each script whose source it has been sent.
    scripts_sent: AtomicU32,
    /// With the sequence number of the reply that told it.
    epoch: Mutex<(u64, Epoch)>,
    refreshing: SingleFlight<Result<Epoch, Failure>>,
    /// The last epoch in which we answered the roll call.
    answered: AtomicU64,
}

#[derive(Clone, Copy, Default)]
pub struct Epoch {
    pub id: u64,
    /// The grace period is over.
    pub open: bool,
    pub opens_by: Nanos,
    /// It doesn't open before this time, in milliseconds on the server's clock.
    pub closed_until: u64,
    /// The server may evict keys, so each hold needs a record.
    pub records: bool,
    /// Without a grace period, nobody reclaims.
    pub had_grace: bool,
}

/// The id of an epoch as the server stores it, and whether it is open.
pub fn read_epoch(stored: &Value) -> Option<(u64, bool)> {
    let Value::BulkString(text) = stored else { return None };
    let text = str::from_utf8(text).ok()?;
    Some((text.trim_end_matches('?').parse().ok()?, !text.ends_with('?')))
}

impl Session {
    pub(super) async fn begin(
        environment: &Arc<Environment>,
        dsn: &Arc<dsn::Redis>,
        connection: Arc<Connection>,
        Greeting { prefix, address, slot }: Greeting,
    ) -> Result<Arc<Self>, Failure> {
        let info = |section| redis::cmd("INFO").arg(section).take();
        let two_slots = |scope| redis::cmd("EXISTS").arg(&[0, 1].map(|at| keys::global(scope, b"", Some(at)))).take();
        let questions = [
            &redis::cmd("HELLO").arg(3).take(),
            &info("server"),
            &info("memory"),
            &info("replication"),
            &two_slots(b""),
            &two_slots(&prefix),
        ];
        let answers = join_all(connection.send(questions).map(|sent| connection.reply(sent, dsn.timeout))).await;
        // Any of them may be refused, but a server that lets us in refuses none for a reason that passes.
        let fatal = |failure: &&Failure| {
            !matches!(failure, Failure::Refused { .. })
                || ["NOAUTH", "LOADING", "BUSY"].iter().any(|code| failure.is(code))
        };
        let failures = || answers.iter().filter_map(|answer| answer.as_ref().err());
        if let Some(fatal) = failures().find(fatal) {
            // A server that is full says so, and then hangs up.
            return Err(answers[0].as_ref().err().filter(|_| !connection.is_open()).unwrap_or(fatal).clone());
        }
        let [server, memory, replication] = [1, 2, 3].map(|at| read_info(&answers[at]));
        let clustered = slot.is_some() || failures().any(|failure| failure.is("CROSSSLOT"));
        let scope = if answers[4].as_ref().is_err_and(|failure| failure.is("NOPERM")) { prefix } else { Vec::new() };
        let state_key = keys::global(&scope, b"state", clustered.then(|| slot.unwrap_or(0)));
        let mut session = Self {
            pushes: false,
            clustered,
            get_epoch: redis::cmd("HGET").arg(&state_key).arg("__slock__epoch").take(),
            environment: Arc::clone(environment),
            dsn: Arc::clone(dsn),
            run_id: server.get("run_id").unwrap_or_default(),
            address,
            serving_since: clock::now().saturating_sub(time_served(&server, &memory, &replication).unwrap_or(0)),
            evicts: AtomicBool::new(false),
            policy_read_at: AtomicU64::new(clock::now()),
            scripts_sent: AtomicU32::new(0),
            epoch: Mutex::default(),
            refreshing: SingleFlight::default(),
            answered: AtomicU64::new(0),
            connection,
            scope,
            state_key,
        };
        session.note_policy(&memory)?;
        let subscribe = |channel: &[u8]| redis::cmd("SUBSCRIBE").arg(channel).take();
        let channels =
            [&subscribe(keys::owner_channel(environment.owner).as_bytes()), &subscribe(&session.roll_call())];
        let subscribed = answers[0].is_ok().then(|| session.connection.send(channels));
        session.run_epoch_script(true).await?;
        if let Some([own, _]) = subscribed {
            session.pushes = session.connection.reply(own, dsn.timeout).await.is_ok();
        }
        Ok(Arc::new(session))
    }

    pub fn epoch(&self) -> Epoch {
        locked(&self.epoch).1
    }

    /// Whether this is still the server's epoch, as far as we have heard.
    pub fn is_in(&self, epoch: u64) -> bool {
        self.epoch().id == epoch && self.connection.is_open() && !self.connection.epoch_changed.load(SeqCst)
    }

    /// Whether locks may be granted in this epoch, as far as we have heard.
    pub fn grants_in(&self, epoch: u64) -> bool {
        (self.epoch().open || self.dsn.grace == Some(0)) && self.is_in(epoch)
    }

    /// The epoch as the server has it at `since` or later. If the server has lost it, this begins a new one.
    pub async fn refresh(self: &Arc<Self>, since: Nanos) -> Result<Epoch, Failure> {
        let session = Arc::clone(self);
        let refresh = async move { session.run_epoch_script(false).await };
        self.refreshing.join(&self.environment.reactor, since, || refresh).outcome().await
    }

    /// Reads the epoch in the background if the server has announced a new one. Returns whether it had.
    pub fn follow_announcement(self: &Arc<Self>) -> bool {
        let announced = self.connection.epoch_changed.load(SeqCst);
        if announced {
            let session = Arc::clone(self);
            self.environment.reactor.spawn(async move {
                if session.refresh(clock::now()).await.is_ok() {
                    session.environment.inbox.attention.raise();
                }
            });
        }
        announced
    }

    async fn run_epoch_script(&self, first: bool) -> Result<Epoch, Failure> {
        let command = |with_source: bool| {
            // Sentinels and clusters need longer, because a holder must find the new master first.
            let least = if self.address.is_empty() { SECOND } else { 2 * SECOND };
            let lease = self.environment.latest_ttl.load(SeqCst).clamp(least, LONGEST_DEFAULT_GRACE);
            let mut command = eval(Script::Epoch, with_source);
            command
                .arg(1)
                .arg(&self.state_key)
                .arg(crate::sys::random() as u64 | 1)
                .arg(&self.run_id)
                .arg(&self.address);
            command.arg(first && with_source).arg((clock::now() - self.serving_since) / MILLI);
            command.arg(millis(self.dsn.grace.unwrap_or(lease))).arg(self.evicts.load(SeqCst)).arg(self.roll_call());
            command
                .arg(with_source && self.environment.inbox.leases.all().iter().any(|lease| lease.state().has_begun()));
            command
        };
        let announced = self.connection.epoch_changed.swap(false, SeqCst);
        let reply = match self.connection.request(&command(false), self.dsn.timeout).await {
            Err(failure) if failure.is("NOSCRIPT") => self.connection.request(&command(true), self.dsn.timeout).await,
            reply => reply,
        };
        let Reply { value, at, sequence } = reply.inspect_err(|failure| {
            self.connection.epoch_changed.fetch_or(announced, SeqCst);
            self.after_epoch_failure(failure);
        })?;
        let (stored, left, closed_until, records, had_grace): (Value, u64, u64, bool, bool) = parse(value)?;
        let (id, open) = read_epoch(&stored).ok_or_else(|| Failure::Down("its epoch makes no sense".into()))?;
        let known = &mut *locked(&self.epoch);
        if known.0 < sequence {
            if known.1.id != id {
                self.environment.inbox.attention.raise();
            }
            *known = (sequence, Epoch { id, open, opens_by: at + left * MILLI, closed_until, records, had_grace });
        }
        Ok(known.1)
    }

    /// If the epoch's slot has gone to another master, the next session picks another slot.
    pub(super) fn after_epoch_failure(&self, failure: &Failure) {
        if failure.is("MOVED") {
            self.connection.close("its slots have changed");
        }
    }

    fn roll_call(&self) -> Vec<u8> {
        keys::roll_call_channel(&self.scope, self.dsn.db)
    }

    /// Tells the server that we have nothing left to reclaim in this epoch.
    pub fn answer_roll_call(&self, epoch: u64) {
        let earlier = self.answered.swap(epoch, SeqCst);
        if self.pushes && earlier != epoch {
            let channel = |epoch: u64| [self.roll_call(), format!(":{epoch}").into()].concat();
            self.connection.send([redis::cmd("UNSUBSCRIBE").arg(channel(earlier))]);
            self.connection.send([redis::cmd("SUBSCRIBE").arg(channel(epoch))]);
        }
    }

    /// The hash that has the record of this lock's holds, if the server needs records.
    pub(super) fn records_key(&self, epoch: Epoch, identity: &[u8]) -> Option<Vec<u8>> {
        let own_slot = || keys::global(&self.scope, b"records", Some(keys::slot(identity)));
        epoch.records.then(|| if self.clustered { own_slot() } else { self.state_key.clone() })
    }

    /// A server may evict even if it has no limit yet, or won't tell its policy.
    fn note_policy(&self, memory: &InfoDict) -> Result<(), Failure> {
        let policy: String = memory.get("maxmemory_policy").unwrap_or_default();
        let limited = memory.get::<u64>("maxmemory") != Some(0);
        // Elsewhere the records share a key with the epoch, so the loss of one shows as the loss of the other.
        if limited && self.clustered && policy.starts_with("allkeys") && self.dsn.grace != Some(0) {
            return Err(Failure::Unusable(format!(
                "a cluster with maxmemory-policy {policy} can evict a held lock without a trace. Choose a volatile-* \
                 policy or noeviction, or accept the risk with the DSN option grace=0"
            )));
        }
        self.evicts.fetch_or(policy != "noeviction", SeqCst);
        Ok(())
    }

    /// At most once in `interval`, and in the background: reads the eviction policy, which can change at any time, and
    /// sweeps some of the records near this lock's.
    pub fn maintain(self: &Arc<Self>, identity: &[u8], now: Nanos, interval: Nanos) {
        if now < self.policy_read_at.load(SeqCst) + interval {
            return;
        }
        self.policy_read_at.store(now, SeqCst);
        if let Some(records) = self.records_key(self.epoch(), identity) {
            self.connection.send([eval(Script::Sweep, true).arg(1).arg(records).arg(crate::sys::random() as u32)]);
        }
        if self.run_id.is_empty() {
            return;
        }
        let session = Arc::clone(self);
        self.environment.reactor.spawn(async move {
            let memory = session.connection.request(redis::cmd("INFO").arg("memory"), session.dsn.timeout).await;
            if memory.is_ok() && session.note_policy(&read_info(&memory)).is_err() {
                session.connection.close("its eviction policy has changed");
            } else if session.evicts.load(SeqCst) && !session.epoch().records {
                let _ = session.refresh(clock::now()).await;
            }
        });
    }

    /// The start of a call to a script. The first has the script's source, so that a release that nobody waits for
    /// doesn't depend on a second try. Some proxies refuse `SCRIPT LOAD`.
    pub(super) fn eval(&self, script: Script) -> Cmd {
        let bit = 1 << script as u32;
        eval(script, self.scripts_sent.fetch_or(bit, SeqCst) & bit == 0)
    }

    pub(super) fn forget_scripts(&self) {
        self.scripts_sent.store(0, SeqCst);
    }
}

fn eval(script: Script, with_source: bool) -> Cmd {
    let (source, mut command) = (script.source(), Cmd::with_capacity(12, 400));
    let (name, script) = if with_source { ("EVAL", &source.text) } else { ("EVALSHA", &source.sha1) };
    command.arg(name).arg(script);
    command
}

/// Empty if it was refused.
fn read_info(reply: &Result<Reply, Failure>) -> InfoDict {
    reply.as_ref().ok().and_then(|reply| parse(reply.value.clone()).ok()).unwrap_or_else(|| InfoDict::new(""))
}

/// `None` for a server that was once a replica, since it doesn't tell when it was promoted.
fn time_served(server: &InfoDict, memory: &InfoDict, replication: &InfoDict) -> Option<Nanos> {
    replication.get::<i64>("second_repl_offset").filter(|&offset| offset < 0)?;
    // The uptime may be up to a second too high.
    let not_serving = 1 + memory.get::<u64>("used_memory")? / LOADING_SPEED;
    Some(server.get::<u64>("uptime_in_seconds")?.saturating_sub(not_serving).saturating_mul(SECOND))
}
