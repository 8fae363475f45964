//! Follows one server's epoch: a stretch of time in which it has forgotten no lock. epoch.lua decides when one begins and
//! when it opens, and docs/architecture.md gives the argument.

use crate::backend::redis::keys;
use crate::backend::redis::lease::Epoch;
use crate::backend::redis::route::{Layout, Pool, Signature, Trust};
use crate::backend::redis::scripts::{Script, millis};
use crate::backend::redis::timing::GRACE;
use crate::backend::redis::wire::{Connection, Failure, Profile, Reach, Reply, parse};
use crate::dsn;
use crate::sys::clock::{self, MICRO, MILLI, Nanos};
use crate::sys::locked;
use redis::{Cmd, Value};
use std::sync::{Arc, Mutex};

/// What a client tells the server along with its question.
#[derive(Clone, Copy)]
pub enum News {
    None,
    /// It has more holds to renew or reclaim than one request can take, so its silence about the rest means nothing.
    Behind,
    /// It has holds in this epoch, and so is behind in any other.
    Holding {
        epoch: u64,
    },
    /// It has forced a holder that could not be told.
    Forced,
}

/// What epoch.lua answered.
#[derive(Clone, Default)]
pub struct EpochReading {
    pub epoch: Epoch,
    /// How often any client has said `News::Behind`, and how often `News::Forced`.
    pub behind: u64,
    pub forced: u64,
    pub asked_at: Nanos,
    /// Of the reply.
    sequence: u64,
    layout: Option<Arc<Layout>>,
}

pub struct Epochs {
    pub state_key: Vec<u8>,
    pub pool: Option<Pool>,
    connection: Arc<Connection>,
    trust: Arc<Trust>,
    dsn: Arc<dsn::Redis>,
    scope: Vec<u8>,
    run_id: Option<String>,
    promotion: Option<String>,
    signature: Option<String>,
    /// The server has been the master at our address since this time at least.
    master_since: Option<Nanos>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    reading: EpochReading,
    has_seen_open: bool,
}

/// The epoch as the server stores it.
pub fn epoch_text(epoch: Epoch) -> String {
    let mut text = itoa::Buffer::new().format(epoch.id).to_owned();
    text.extend((!epoch.is_open).then_some('?'));
    text
}

fn require_stored(epoch: Epoch, stored: Option<String>) -> Result<(), Failure> {
    if stored == Some(epoch_text(epoch)) { Ok(()) } else { Err(Failure::refusal("NEWEPOCH", "")) }
}

/// Reads what `Epochs::begin` needs to spare a new connection a round trip.
pub fn first_question(state_key: &[u8]) -> Cmd {
    let fields = ["epoch", "began", "run_id", "promoted", "signature"].map(|name| format!("__slock__:{name}"));
    redis::cmd("HMGET").arg(state_key).arg(&fields).take()
}

impl Epochs {
    pub fn new(
        connection: &Arc<Connection>,
        trust: &Arc<Trust>,
        dsn: &Arc<dsn::Redis>,
        profile: &Profile,
        state_key: Vec<u8>,
    ) -> Self {
        let (scope, is_slotted) = (profile.scope.clone(), profile.is_slotted);
        let pool =
            || Pool { connection: Arc::clone(connection), scope: scope.clone(), is_slotted, timeout: dsn.timeout };
        let served = profile.time_served().filter(|_| !trust.may_have_moved());
        Self {
            state_key,
            pool: (profile.reach == Reach::Pool).then(pool),
            connection: Arc::clone(connection),
            trust: Arc::clone(trust),
            dsn: Arc::clone(dsn),
            scope,
            run_id: profile.run_id(),
            promotion: profile.promotion(),
            signature: None,
            master_since: served.map(|served| clock::now().saturating_sub(served)),
            known: Mutex::default(),
        }
    }

    /// Learns the epoch, and begins a new one if this is not the server that it belongs to. `stored` is the answer to
    /// `first_question`.
    pub async fn begin(&mut self, profile: &Profile, stored: Option<Value>) -> Result<(), Failure> {
        if self.pool.is_some() {
            return self.read(News::None).await.map(drop);
        }
        let stored = match stored {
            Some(stored) => stored,
            None => self.connection.request(&first_question(&self.state_key), self.dsn.timeout).await?.value,
        };
        let [epoch, began, run_id, promoted, signature] = parse::<[Option<String>; 5]>(stored)?;
        let is_same_server =
            self.run_id.is_some() && run_id == self.run_id && promoted.filter(|id| !id.is_empty()) == self.promotion;
        let age = || {
            Some(
                (profile.server.get::<u64>("server_time_usec")? * MICRO)
                    .saturating_sub(began?.parse::<u64>().ok()? * MILLI),
            )
        };
        if let Some((epoch, age)) = epoch.filter(|_| is_same_server).zip(age()) {
            self.signature = signature;
            return self
                .learn(&epoch, age, EpochReading { asked_at: self.connection.opened_at, ..EpochReading::default() })
                .map(drop);
        }
        let (server, stored) = (
            Signature { connection: &self.connection, key: &self.state_key, timeout: self.dsn.timeout },
            signature.unwrap_or_default(),
        );
        let is_signed = !stored.is_empty() && server.is(&stored).await?;
        self.signature = Some(if is_signed { stored.clone() } else { server.make().await? });
        self.run_script(News::None, (!is_signed).then_some(&stored)).await.map(drop)
    }

    pub fn known(&self) -> EpochReading {
        locked(&self.known).reading.clone()
    }

    pub fn current(&self) -> Epoch {
        locked(&self.known).reading.epoch
    }

    /// Asks the server. If it has lost its epoch, this begins a new one.
    pub async fn read(&self, news: News) -> Result<EpochReading, Failure> {
        self.run_script(news, None).await
    }

    async fn run_script(&self, news: News, foreign_signature: Option<&str>) -> Result<EpochReading, Failure> {
        // A grace period must not pass on a server that is not the master yet.
        self.trust.require_agreement().await?;
        let asked_at = clock::now();
        let layout = match &self.pool {
            Some(pool) => Some(self.layout(pool).await?),
            None => None,
        };
        let run = |with_source| {
            self.connection
                .request(&self.write(with_source, news, layout.as_deref(), foreign_signature), self.dsn.timeout)
        };
        let reply = match run(false).await {
            Err(failure) if failure.is("NOSCRIPT") => run(true).await,
            reply => reply,
        };
        let Reply { value, sequence, .. } = reply.map_err(|failure| self.after(failure))?;
        let (epoch, age, behind, forced): (String, u64, u64, u64) = parse(value)?;
        self.learn(
            &epoch,
            age * MILLI,
            EpochReading { epoch: Epoch::default(), behind, forced, asked_at, sequence, layout },
        )
    }

    /// A survey is costly, so a few probes first tell whether the last one still holds.
    async fn layout(&self, pool: &Pool) -> Result<Arc<Layout>, Failure> {
        if let Some(known) = self.known().layout
            && pool.is_unchanged(&known).await?
        {
            return Ok(known);
        }
        Ok(Arc::new(Box::pin(pool.survey()).await?))
    }

    fn write(&self, with_source: bool, news: News, layout: Option<&Layout>, foreign_signature: Option<&str>) -> Cmd {
        let mut command = Script::Epoch.command(with_source);
        match self.pool.as_ref().zip(layout) {
            Some((pool, layout)) => command.arg(2).arg(&pool.keys_of(layout.keeper())),
            None => command.arg(1).arg(&self.state_key),
        };
        let flag = |is_set: bool| is_set.then(|| "1".to_owned());
        let has_seen_open = locked(&self.known).has_seen_open;
        let optional = [
            ("is_greeting", flag(self.current().id == 0)),
            ("run_id", self.run_id.clone()),
            ("promoted", self.promotion.clone()),
            ("signature", self.signature.clone()),
            ("foreign", foreign_signature.map(str::to_owned)),
            ("pool", layout.map(|layout| layout.fingerprint.to_string())),
            // A connection to a pool outlives its servers.
            ("seen_open", flag(layout.is_none() && has_seen_open)),
            ("behind", flag(matches!(news, News::Behind))),
            ("holding", if let News::Holding { epoch } = news { Some(epoch.to_string()) } else { None }),
            ("forced", flag(matches!(news, News::Forced))),
        ];
        for (name, value) in optional {
            command.arg(value.map(|value| (name, value)));
        }
        command.arg(("new", crate::sys::random() as u64 | 1));
        command.arg(("master_for", self.master_since.map_or(0, |since| (clock::now() - since) / MILLI)));
        command.arg(("extra_grace", millis(self.dsn.grace.unwrap_or(0).saturating_sub(GRACE))));
        command.arg(("roll", keys::roll_channel(&self.scope, self.dsn.db)));
        command.arg(("older_clients", keys::older_clients_channel(&self.scope, self.dsn.db)));
        command
    }

    /// Returns what we know afterwards, which may come from a later reply.
    fn learn(&self, epoch: &str, age: Nanos, reading: EpochReading) -> Result<EpochReading, Failure> {
        let id = epoch.trim_end_matches('?').parse().map_err(|_| Failure::Down("its epoch makes no sense".into()))?;
        let (known, now) = (&mut *locked(&self.known), clock::now());
        if known.reading.sequence <= reading.sequence {
            let seen_at = if known.reading.epoch.id == id { known.reading.epoch.seen_at } else { now };
            let epoch = Epoch { id, is_open: !epoch.ends_with('?'), seen_at, began_at: now.saturating_sub(age) };
            known.has_seen_open |= epoch.is_open;
            known.reading = EpochReading { epoch, ..reading };
        }
        Ok(known.reading.clone())
    }

    /// Where the epoch is kept apart from a lock's record, this stands in for the gate, once the script has run. On a
    /// cluster, `stored` is the epoch that was read behind the script.
    pub async fn check(
        &self,
        epoch: Epoch,
        identity: &[u8],
        stored: Option<Result<Reply, Failure>>,
    ) -> Result<(), Failure> {
        let stored: Option<String> = match (stored, &self.pool, self.known().layout) {
            (Some(reply), ..) => parse(reply.map_err(|failure| self.after(failure))?.value)?,
            (None, Some(pool), Some(layout)) => {
                let stored = Box::pin(pool.check(&layout, identity)).await?;
                if stored.is_none() {
                    // The next reading surveys the pool again.
                    locked(&self.known).reading.layout.take_if(|known| Arc::ptr_eq(known, &layout));
                }
                stored
            }
            _ => None,
        };
        require_stored(epoch, stored)
    }

    /// Fails as the gate does, unless the last reading gave this epoch.
    pub fn require(&self, epoch: Epoch) -> Result<(), Failure> {
        require_stored(epoch, Some(epoch_text(self.current())))
    }

    /// If the epoch's slot has gone to another master, the next session picks another slot. If the server has changed its
    /// role, the next session greets it again.
    fn after(&self, failure: Failure) -> Failure {
        if failure.is("NEWSERVER") || (self.pool.is_none() && (failure.is("MOVED") || failure.is("ASK"))) {
            return self.connection.give_up("its role or its slots have changed");
        }
        if self.pool.is_some() { failure.through_proxy() } else { failure }
    }
}
