//! What we know about a server over one connection: what it allows, and its epoch.
//!
//! An epoch is a stretch of time in which the server has forgotten no lock. epoch.lua keeps it in a key without an
//! expiry, and docs/architecture.md gives the argument.

use super::connection::{Connection, Reply, Sent};
use super::eviction::Policy;
use super::failure::Failure;
use super::forwarding::Forwarding;
use super::greeting::{Greeting, Kind, Profile};
use super::pool::{self, Check, Layout, Pool};
use super::server::Server;
use super::signature::Signature;
use super::{Environment, parse};
use crate::backend::redis::keys;
use crate::backend::redis::scripts::{Script, millis};
use crate::dsn;
use crate::net::SingleFlight;
use crate::sys::clock::{self, MILLI, Nanos, SECOND};
use crate::sys::locked;
use redis::{Cmd, Value};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

pub const LONGEST_DEFAULT_GRACE: Nanos = 5 * SECOND;
/// Long enough to outlast a stall.
const SUBSCRIPTION_TIMEOUT: Nanos = 3600 * SECOND;

pub struct Session {
    pub connection: Arc<Connection>,
    /// Whether all keys of one command must be in one slot, which also holds for some single endpoints.
    pub clustered: bool,
    pub scope: Vec<u8>,
    /// Reads the epoch, for `read_epoch`.
    pub(super) get_epoch: Cmd,
    pub(super) forwarding: Option<Arc<Forwarding>>,
    pub(super) pool: Option<Pool>,
    pub(super) eviction: Policy,
    pub(super) environment: Arc<Environment>,
    pub(super) dsn: Arc<dsn::Redis>,
    pub(super) state_key: Vec<u8>,
    pushes: AtomicBool,
    run_id: String,
    signature: Signature,
    address: String,
    /// It has been a serving master since this time at least.
    serving_since: Nanos,
    /// A bit for each script whose source it has been sent.
    scripts_sent: AtomicU32,
    known: Mutex<Known>,
    refreshing: SingleFlight<Result<Epoch, Failure>>,
    /// The last epoch in which we answered the roll call.
    answered: AtomicU64,
}

#[derive(Default)]
struct Known {
    /// Of the reply that told the epoch.
    sequence: u64,
    epoch: Epoch,
    /// The pool's layout in that epoch.
    layout: Option<Arc<Layout>>,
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
        server: &Server,
        connection: Arc<Connection>,
        greeting: Greeting,
        Profile { kind, resp3, clustered, scope, run_id, age, memory, stored }: Profile,
    ) -> Result<Arc<Self>, Failure> {
        let (Server { environment, dsn, .. }, state_key) = (server, greeting.state_key(&scope, clustered));
        let signature = if run_id.is_empty() && kind != Kind::Pool {
            Box::pin(Signature::read(&connection, &state_key, dsn.timeout)).await?
        } else {
            Signature::default()
        };
        let session = Arc::new(Self {
            clustered,
            get_epoch: redis::cmd("HGET").arg(&state_key).arg("__slock__epoch").take(),
            forwarding: (kind == Kind::Forwarded && dsn.grace != Some(0))
                .then(|| Forwarding::new(server, &connection, &scope)),
            pool: (kind == Kind::Pool).then(|| Pool {
                connection: Arc::clone(&connection),
                scope: scope.clone(),
                state_key: state_key.clone(),
                timeout: dsn.timeout,
            }),
            eviction: Policy::new(clustered && dsn.grace != Some(0)),
            pushes: AtomicBool::new(false),
            environment: Arc::clone(environment),
            dsn: Arc::clone(dsn),
            run_id,
            signature,
            address: greeting.address,
            serving_since: clock::now().saturating_sub(age),
            scripts_sent: AtomicU32::new(0),
            known: Mutex::default(),
            refreshing: SingleFlight::default(),
            answered: AtomicU64::new(0),
            connection,
            scope,
            state_key,
        });
        if !session.is_pool() {
            session.eviction.read(&memory)?;
        }
        if resp3 {
            session.subscribe();
        }
        match stored.and_then(|stored| session.open_epoch(stored)) {
            Some(epoch) => locked(&session.known).epoch = epoch,
            None => _ = session.run_epoch_script(true).await?,
        }
        Ok(session)
    }

    /// Doesn't wait for the replies, since whatever relies on the subscriptions is sent after them.
    fn subscribe(self: &Arc<Self>) {
        let subscribe = |channel: &[u8]| redis::cmd("SUBSCRIBE").arg(channel).take();
        let own_channel = keys::owner_channel(self.environment.owner);
        let [own, _] = self.connection.send([&subscribe(own_channel.as_bytes()), &subscribe(&self.roll_call())]);
        let session = Arc::clone(self);
        self.environment.reactor.spawn(async move {
            session.pushes.store(session.connection.reply(own, SUBSCRIPTION_TIMEOUT).await.is_ok(), SeqCst);
            session.environment.inbox.attention.raise();
        });
    }

    /// The stored epoch, if it is open and epoch.lua would leave it as it is. That spares a new connection a round trip.
    fn open_epoch(
        &self,
        (epoch, run_id, address, records, had_grace): (Value, String, String, bool, bool),
    ) -> Option<Epoch> {
        let (id, open) = read_epoch(&epoch)?;
        let same_server =
            !run_id.is_empty() && run_id == self.run_id && (self.address.is_empty() || address == self.address);
        (open && same_server && (records || !self.eviction.may_evict())).then_some(Epoch {
            id,
            open,
            records,
            had_grace,
            ..Epoch::default()
        })
    }

    /// Whether it can push messages to us.
    pub fn pushes(&self) -> bool {
        self.pushes.load(SeqCst)
    }

    pub(super) fn is_pool(&self) -> bool {
        self.pool.is_some()
    }

    /// Whether the server has answered `INFO` itself. A pool's servers answer it only inside a script.
    pub(super) fn allows_info(&self) -> bool {
        !self.run_id.is_empty()
    }

    /// Whether two locks may be on different servers, so that a script must keep to one.
    pub fn is_sharded(&self) -> bool {
        self.clustered || self.is_pool()
    }

    pub fn epoch(&self) -> Epoch {
        locked(&self.known).epoch
    }

    pub(super) async fn reply(&self, sent: Sent) -> Result<Reply, Failure> {
        let reply = self.connection.reply(sent, self.dsn.timeout).await;
        reply.map_err(|failure| if self.is_pool() { failure.through_proxy() } else { failure })
    }

    /// Reads a pool's epoch, for `read_epoch`. It is nil if this lock's server may have forgotten anything in `epoch`.
    pub(super) async fn check_pool(self: &Arc<Self>, epoch: u64, identity: &[u8]) -> Result<Value, Failure> {
        let layout = {
            let known = locked(&self.known);
            known.layout.clone().filter(|_| known.epoch.id == epoch)
        };
        let Some((pool, layout)) = self.pool.as_ref().zip(layout) else { return Ok(Value::Nil) };
        match pool.check(&layout, identity).await? {
            Check::Unchanged(stored) => Ok(stored),
            Check::UnknownServer if self.refresh(clock::now()).await?.id == epoch => Err(Failure::Down(
                "it is a proxy, and this lock's server gets so few of its keys that it can't be watched. Raise that \
                 server's weight, or accept the risk with the DSN option grace=0"
                    .into(),
            )),
            Check::UnknownServer | Check::Changed => Ok(Value::Nil),
        }
    }

    /// Behind a proxy, a key that leads to each of its servers.
    pub(super) async fn probes(&self) -> Result<Option<Vec<Vec<u8>>>, Failure> {
        let Some(pool) = &self.pool else { return Ok(None) };
        Ok(Some(pool.survey().await?.servers().iter().map(|&number| pool::probe(&self.scope, number)).collect()))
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
            self.refresh_in_background();
        }
        announced
    }

    pub fn refresh_in_background(self: &Arc<Self>) {
        let session = Arc::clone(self);
        self.environment.reactor.spawn(async move {
            if session.refresh(clock::now()).await.is_ok() {
                session.environment.inbox.attention.raise();
            }
        });
    }

    async fn run_epoch_script(&self, first: bool) -> Result<Epoch, Failure> {
        let layout = match &self.pool {
            Some(pool) => Some(Arc::new(Box::pin(pool.survey()).await?)),
            None => None,
        };
        self.eviction.note(layout.as_ref().is_some_and(|layout| layout.evicts));
        let run = |with_source: bool| {
            let [sent] = self.connection.send([&self.write_epoch_script(layout.as_deref(), first, with_source)]);
            self.reply(sent)
        };
        let announced = self.connection.epoch_changed.swap(false, SeqCst);
        let reply = match run(false).await {
            Err(failure) if failure.is("NOSCRIPT") => run(true).await,
            reply => reply,
        };
        let Reply { value, at, sequence } = reply.inspect_err(|failure| {
            self.connection.epoch_changed.fetch_or(announced, SeqCst);
            self.after_epoch_failure(failure);
        })?;
        let (stored, left, closed_until, records, had_grace): (Value, u64, u64, bool, bool) = parse(value)?;
        let (id, open) = read_epoch(&stored).ok_or_else(|| Failure::Down("its epoch makes no sense".into()))?;
        let known = &mut *locked(&self.known);
        if known.sequence < sequence {
            if known.epoch.id != id {
                self.environment.inbox.attention.raise();
            }
            let epoch = Epoch { id, open, opens_by: at + left * MILLI, closed_until, records, had_grace };
            *known = Known { sequence, epoch, layout };
        }
        Ok(known.epoch)
    }

    fn write_epoch_script(&self, layout: Option<&Layout>, first: bool, with_source: bool) -> Cmd {
        // Behind Sentinels, a cluster or a proxy, a holder must find the new master first.
        let is_direct = self.address.is_empty() && self.forwarding.is_none() && !self.is_pool();
        let least = if is_direct { SECOND } else { 2 * SECOND };
        let lease = self.environment.latest_ttl.load(SeqCst).clamp(least, LONGEST_DEFAULT_GRACE);
        let probe = layout.map(|layout| pool::probe(&self.scope, layout.epoch_probe()));
        // A pool's fingerprint covers its servers' restarts, and its age says nothing about theirs.
        let (unseen, age) = match layout {
            Some(_) => (false, 0),
            None => (first && with_source, clock::now() - self.serving_since),
        };
        let holding = with_source && self.environment.inbox.leases.all().iter().any(|lease| lease.state().has_begun());
        let mut command = Script::Epoch.command(with_source);
        command.arg(1 + usize::from(probe.is_some())).arg(probe).arg(&self.state_key);
        command.arg(crate::sys::random() as u64 | 1).arg(&self.run_id).arg(&self.address).arg(unseen).arg(age / MILLI);
        command.arg(millis(self.dsn.grace.unwrap_or(lease))).arg(self.eviction.may_evict()).arg(self.roll_call());
        command.arg(holding).arg(layout.map(|layout| layout.fingerprint.to_string()).unwrap_or_default());
        command.arg(&self.signature.own).arg(&self.signature.foreign);
        command
    }

    /// If the epoch's slot has gone to another master, the next session picks another slot. If the server has become a
    /// replica, the next connection may reach the new master.
    pub(super) fn after_epoch_failure(&self, failure: &Failure) {
        if failure.is("MOVED") {
            self.connection.close("its slots have changed");
        } else if failure.is("READONLY") {
            self.connection.close("it has become a replica");
        }
    }

    fn roll_call(&self) -> Vec<u8> {
        keys::roll_call_channel(&self.scope, self.dsn.db)
    }

    /// Tells the server that we have nothing left to reclaim in this epoch.
    pub fn answer_roll_call(&self, epoch: u64) {
        if !self.pushes() {
            return;
        }
        let earlier = self.answered.swap(epoch, SeqCst);
        if earlier != epoch {
            let channel = |epoch: u64| [self.roll_call(), format!(":{epoch}").into()].concat();
            self.connection.send([redis::cmd("UNSUBSCRIBE").arg(channel(earlier))]);
            self.connection.send([redis::cmd("SUBSCRIBE").arg(channel(epoch))]);
        }
    }

    /// The start of a call to a script. The first has the script's source, so that a release that nobody waits for
    /// doesn't depend on a second try. Some proxies refuse `SCRIPT LOAD`.
    pub(super) fn eval(&self, script: Script) -> Cmd {
        let bit = 1 << script as u32;
        script.command(self.scripts_sent.fetch_or(bit, SeqCst) & bit == 0)
    }

    pub(super) fn forget_scripts(&self) {
        self.scripts_sent.store(0, SeqCst);
    }
}
