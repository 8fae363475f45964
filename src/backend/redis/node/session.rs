//! What we know about a server over one connection.

use super::epochs::{self, EpochReading, Epochs, News};
use super::roll::Roll;
use crate::backend::redis::keys;
use crate::backend::redis::lease::{Epoch, LeaseTable};
use crate::backend::redis::route::{Router, Trust};
use crate::backend::redis::scripts::Script;
use crate::backend::redis::timing::{GRACE, LONGEST_STEP};
use crate::backend::redis::wire::{Connection, Failure, Info, Listener, Profile, Reach, Server, parse};
use crate::net::{Reactor, Signal, SingleFlight};
use crate::sys::clock::{self, Nanos, SECOND};
use futures_util::future::join_all;
use redis::Cmd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};

/// Long enough to outlast a stall.
const SUBSCRIPTION_TIMEOUT: Nanos = 3600 * SECOND;
/// How often a client that takes locks sweeps some records.
const UPKEEP: Nanos = 10 * SECOND;
const SLOTS_PER_SWEEP: usize = 32;
/// A sweep that finds this many records of holds that are over is followed by another.
const WORTH_SWEEPING_ON: u64 = 4;

/// What the nodes of one back end share.
pub struct Environment {
    pub reactor: Arc<Reactor>,
    pub owner: u128,
    pub leases: LeaseTable,
    /// Asks the renewer to look at the leases and sessions now.
    pub attention: Signal,
}

impl Listener for Environment {
    fn on_message(&self, connection: u64, sequence: u64, message: &[u8]) {
        self.leases.deliver(connection, sequence, message);
    }

    fn on_close(&self) {
        self.attention.raise();
    }
}

pub struct Session {
    pub connection: Arc<Connection>,
    pub server: Arc<Server>,
    pub trust: Arc<Trust>,
    pub roll: Roll,
    pub scope: Vec<u8>,
    pub(super) epochs: Epochs,
    pub(super) is_slotted: bool,
    environment: Arc<Environment>,
    pushes: AtomicBool,
    /// A bit for each script whose source it has been sent.
    scripts_sent: AtomicU32,
    refreshing: SingleFlight<Result<EpochReading, Failure>>,
    upkeep_at: AtomicU64,
}

impl Session {
    /// Our keys go under `prefix` if an ACL forbids others.
    pub(super) async fn begin(
        environment: &Arc<Environment>,
        router: &Arc<Router>,
        server: &Arc<Server>,
        prefix: &[u8],
    ) -> Result<Arc<Self>, Failure> {
        let slot = router.epoch_slot(server)?;
        let question = epochs::first_question(&keys::state(b"", slot));
        let (connection, mut profile, stored) = server.greet(prefix, router.discovers(), &question).await?;
        profile.is_slotted |= slot.is_some();
        refuse_lossy_eviction(server, profile.is_slotted, &profile.memory)?;
        let trust = Trust::new(router, server, &connection, &profile, slot);
        let mut epochs = Epochs::new(&connection, &trust, &server.dsn, &profile, keys::state(&profile.scope, slot));
        epochs.begin(&profile, stored).await?;
        let Profile { reach, resp3, is_slotted, scope, .. } = profile;
        let can_subscribe = resp3 && reach != Reach::Pool;
        let session = Arc::new(Self {
            roll: Roll::new(can_subscribe.then(|| Arc::clone(&connection)), keys::roll_channel(&scope, server.dsn.db)),
            connection,
            server: Arc::clone(server),
            trust,
            scope,
            epochs,
            is_slotted,
            environment: Arc::clone(environment),
            pushes: AtomicBool::new(can_subscribe),
            scripts_sent: AtomicU32::new(0),
            refreshing: SingleFlight::default(),
            // Processes that live for only a moment must sweep too, now and then.
            upkeep_at: AtomicU64::new(
                (clock::now() + crate::sys::random() as u64 % UPKEEP).saturating_sub(UPKEEP / 10),
            ),
        });
        if can_subscribe {
            session.subscribe();
        }
        Ok(session)
    }

    /// Doesn't wait for the reply, since whatever relies on the subscription is sent after it.
    fn subscribe(self: &Arc<Self>) {
        let [sent] = self.connection.send([redis::cmd("SUBSCRIBE").arg(keys::owner_channel(self.environment.owner))]);
        let session = Arc::clone(self);
        self.environment.reactor.spawn(async move {
            session.pushes.store(session.connection.reply(sent, SUBSCRIPTION_TIMEOUT).await.is_ok(), SeqCst);
        });
    }

    /// Whether it can push messages to us. A refusal is known by the time that the first request has its answer.
    pub fn pushes(&self) -> bool {
        self.pushes.load(SeqCst)
    }

    /// Whether the epoch is kept apart from the records. A script must then keep to one lock, and has no gate.
    pub fn is_sharded(&self) -> bool {
        self.is_slotted || self.epochs.pool.is_some()
    }

    /// Whether a proxy passes each command to one of several servers.
    pub fn is_pool(&self) -> bool {
        self.epochs.pool.is_some()
    }

    pub fn epoch(&self) -> Epoch {
        self.epochs.current()
    }

    /// Whether we may be granted locks: the epoch is open, or our DSN accepts a shorter grace period.
    pub fn admits(&self, epoch: Epoch) -> bool {
        epoch.is_open
            || self.server.dsn.grace.is_some_and(|grace| grace < GRACE && epoch.began_at + grace <= clock::now())
    }

    /// The epoch as the server has it at `since` or later. Each reading moves a closed one towards its opening.
    pub async fn refresh(self: &Arc<Self>, since: Nanos) -> Result<EpochReading, Failure> {
        let known = self.epochs.known();
        if known.asked_at > since {
            return Ok(known);
        }
        let (session, news) = (Arc::clone(self), self.roll.epoch().map_or(News::None, |epoch| News::Holding { epoch }));
        self.refreshing
            .join(&self.environment.reactor, since, || async move { session.tell(news).await })
            .outcome()
            .await
    }

    pub async fn tell(&self, news: News) -> Result<EpochReading, Failure> {
        let earlier = self.epoch().id;
        let reading = self.epochs.read(news).await.inspect_err(|failure| self.server.after(failure))?;
        if reading.epoch.id != earlier {
            self.environment.attention.raise();
        }
        Ok(reading)
    }

    /// What a client that uses the server does for everyone, in the background and only now and then.
    pub fn keep_up(self: &Arc<Self>, identity: &[u8], now: Nanos) {
        let epoch = self.epoch();
        let (reactor, session) = (&self.environment.reactor, || Arc::clone(self));
        // If nobody has to wait for the epoch, nobody else opens it.
        if !epoch.is_open && epoch.began_at + GRACE <= now && self.epochs.known().asked_at + LONGEST_STEP <= now {
            let session = session();
            reactor.spawn(async move { drop(session.refresh(now - LONGEST_STEP).await) });
        }
        if self.upkeep_at.load(SeqCst) <= now {
            self.upkeep_at.store(now + UPKEEP, SeqCst);
            reactor.spawn(session().sweep(identity.to_vec()));
            if self.is_slotted {
                reactor.spawn(session().follow_eviction_policy());
            }
        }
    }

    /// Sweeps the records beside this lock's, and those of some other slots. It goes on for as long as it finds much.
    async fn sweep(self: Arc<Self>, identity: Vec<u8>) {
        let sweep = |key: &[u8], records: &[u8], with_source| {
            let mut sweep = Script::Sweep.command(with_source);
            self.connection
                .request(sweep.arg(2).arg(key).arg(records).arg(crate::sys::random() as u32), self.server.dsn.timeout)
        };
        loop {
            let mut sweeps = vec![sweep(&identity, &self.records_key(&identity), true)];
            // They are likely to be on the same master.
            for _ in 0..if self.is_slotted { SLOTS_PER_SWEEP } else { 0 } {
                let slot = keys::slot(&identity) ^ (crate::sys::random() as u16 % 2048);
                let records = keys::global(&self.scope, b"records", Some(slot));
                sweeps.push(sweep(&records, &records, false));
            }
            let replies = join_all(sweeps).await.into_iter().flatten();
            if replies.filter_map(|reply| parse::<u64>(reply.value).ok()).sum::<u64>() < WORTH_SWEEPING_ON {
                return;
            }
        }
    }

    async fn follow_eviction_policy(self: Arc<Self>) {
        let memory = self.connection.request(redis::cmd("INFO").arg("memory"), self.server.dsn.timeout).await;
        if refuse_lossy_eviction(&self.server, self.is_slotted, &Info::of(&memory)).is_err() {
            self.connection.close("its eviction policy has changed");
        }
    }

    /// The hash that has the records of this lock's holds.
    pub(super) fn records_key(&self, identity: &[u8]) -> Vec<u8> {
        if self.is_slotted { self.key_beside(identity, b"records") } else { self.epochs.state_key.clone() }
    }

    /// A key that belongs to no one lock, but that one script can use together with this one.
    pub(super) fn key_beside(&self, identity: &[u8], name: &[u8]) -> Vec<u8> {
        keys::global(&self.scope, name, self.is_slotted.then(|| keys::slot(identity)))
    }

    /// The start of a call to a script. The first has the script's source, so that a release that nobody waits for
    /// doesn't depend on a second try. Some proxies refuse `SCRIPT LOAD`.
    pub(super) fn eval(&self, script: Script) -> Cmd {
        let bit = 1 << script as u32;
        let is_first = self.scripts_sent.fetch_or(bit, SeqCst) & bit == 0;
        // Only one of a pool's servers has been sent it.
        script.command(is_first || (self.epochs.pool.is_some() && matches!(script, Script::Release)))
    }

    pub(super) fn forget_scripts(&self) {
        self.scripts_sent.store(0, SeqCst);
    }
}

/// Elsewhere the records share a key with the epoch, so their eviction begins a new epoch.
fn refuse_lossy_eviction(server: &Server, is_slotted: bool, memory: &Info) -> Result<(), Failure> {
    let policy: String = memory.get("maxmemory_policy").unwrap_or_default();
    let may_evict_records = policy.starts_with("allkeys") && memory.get::<u64>("maxmemory") != Some(0);
    if is_slotted && may_evict_records && server.dsn.grace != Some(0) {
        return Err(Failure::Unusable(format!(
            "a cluster with maxmemory-policy {policy} can evict a held lock without a trace. Choose a volatile-* policy \
             or noeviction, or accept the risk with the DSN option grace=0"
        )));
    }
    Ok(())
}
