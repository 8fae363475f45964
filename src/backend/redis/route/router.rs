//! Keeps track of which server has a key, whatever kind of DSN names it.

use super::servers::Servers;
use super::topology::{Topology, distinct};
use super::{cluster, sentinel};
use crate::backend::redis::keys;
use crate::backend::redis::wire::{Connection, Failure, Listener, Server};
use crate::dsn::{self, Address, Route};
use crate::net::{Endpoint, Flight, Reactor, SingleFlight};
use crate::sys::clock::{self, MILLI, Nanos};
use crate::sys::locked;
use redis::Value;
use std::sync::{Arc, Mutex};

/// `WAIT` holds up all else on the connection.
const REPLICA_TIMEOUT_MS: u64 = 100;

pub struct Router {
    servers: Servers,
    /// The server of a DSN that names only one.
    only: Option<Arc<Server>>,
    known: Mutex<Option<Arc<Survey>>>,
    surveying: SingleFlight<Result<Arc<Survey>, Failure>>,
}

pub struct Survey {
    topology: Topology,
    began: Nanos,
}

impl Router {
    pub fn new(reactor: &Arc<Reactor>, listener: &Arc<dyn Listener>, dsn: &Arc<dsn::Redis>) -> Arc<Self> {
        let servers = Servers::new(reactor, listener, dsn);
        let only = match &dsn.route {
            Route::Tcp(address) => Some(servers.at(Endpoint::Tcp(address.clone()))),
            Route::Unix(path) => Some(servers.at(Endpoint::Unix(path.clone()))),
            Route::Sentinel { .. } | Route::Cluster(_) => None,
        };
        Arc::new(Self { servers, only, known: Mutex::default(), surveying: SingleFlight::default() })
    }

    /// Whether Sentinels or a cluster name the masters.
    pub fn discovers(&self) -> bool {
        self.only.is_none()
    }

    pub fn server(&self, address: &Address) -> Arc<Server> {
        self.servers.at(Endpoint::Tcp(address.clone()))
    }

    fn known(&self) -> Option<Arc<Survey>> {
        locked(&self.known).clone()
    }

    pub fn known_master(&self, key: &[u8]) -> Option<Arc<Server>> {
        self.only.clone().or_else(|| Some(self.server(&self.known()?.topology.shard(keys::slot(key))?.master)))
    }

    /// Doesn't wait for a new survey if it has an earlier one. `confirm` makes up for that.
    pub async fn master(self: &Arc<Self>, key: &[u8]) -> Result<Arc<Server>, Failure> {
        if let Some(known) = self.known_master(key) {
            return Ok(known);
        }
        self.survey(0).outcome().await?;
        self.known_master(key).ok_or_else(|| Failure::Down("no master serves this lock's slot".into()))
    }

    pub async fn masters(self: &Arc<Self>) -> Result<Vec<Arc<Server>>, Failure> {
        if let Some(only) = &self.only {
            return Ok(vec![Arc::clone(only)]);
        }
        Ok(self.survey(0).outcome().await?.topology.masters().into_iter().map(|master| self.server(master)).collect())
    }

    /// On a cluster, the slot in which this master keeps its epoch.
    pub fn epoch_slot(&self, server: &Server) -> Result<Option<u16>, Failure> {
        let (Route::Cluster(_), Endpoint::Tcp(address)) = (&self.servers.dsn.route, &server.endpoint) else {
            return Ok(None);
        };
        let slot = self.known().and_then(|known| known.topology.epoch_slot(address));
        slot.map(Some).ok_or_else(|| Failure::Down("a master has no slot of its own yet".into()))
    }

    /// Starts a survey, unless one has begun within that time.
    pub fn look_again(self: &Arc<Self>, within: Nanos) {
        let since = clock::now().saturating_sub(within);
        if self.discovers() && self.known().is_none_or(|known| known.began < since) {
            self.survey(since);
        }
    }

    /// Joins or starts a survey that began at `since` or later.
    pub fn survey(self: &Arc<Self>, since: Nanos) -> Flight<Result<Arc<Survey>, Failure>> {
        self.surveying.join(&self.servers.reactor, since, || Arc::clone(self).run_survey())
    }

    /// Asks as few as will usually do. If they don't agree, it asks all whom they or the DSN know.
    async fn run_survey(self: Arc<Self>) -> Result<Arc<Survey>, Failure> {
        let (began, known) = (clock::now(), self.known());
        let (seeds, first) = match (&self.servers.dsn.route, &known) {
            (Route::Cluster(seeds), Some(known)) => (&seeds[..], cluster::fewest_witnesses(&known.topology)),
            (Route::Cluster(seeds) | Route::Sentinel { sentinels: seeds, .. }, _) => (&seeds[..], seeds.clone()),
            (Route::Tcp(_) | Route::Unix(_), _) => (&[][..], Vec::new()),
        };
        let mut topology = self.ask(&first).await;
        if !topology.as_ref().is_ok_and(Topology::is_agreed) {
            let heard_of = topology.iter().chain(known.iter().map(|known| &known.topology));
            let all = distinct(seeds.iter().chain(heard_of.flat_map(|topology| &topology.witnesses)));
            if all.iter().any(|witness| !first.contains(witness)) {
                topology = self.ask(&all).await.or(topology);
            }
        }
        let survey = Arc::new(Survey { topology: topology?, began });
        let mut known = locked(&self.known);
        known.take_if(|known| known.began <= began);
        Ok(Arc::clone(known.get_or_insert(survey)))
    }

    async fn ask(&self, witnesses: &[Address]) -> Result<Topology, Failure> {
        match &self.servers.dsn.route {
            Route::Sentinel { master, login, .. } => sentinel::survey(&self.servers, witnesses, master, login).await,
            _ => cluster::survey(&self.servers, witnesses).await,
        }
    }

    /// Makes sure that the server was a master at `since` or later, and returns when. Where too few say so, its replicas
    /// decide: if all still follow it, none has been promoted. `scratch_key` is a key that it may write.
    pub(super) async fn confirm(
        self: &Arc<Self>,
        (server, connection): (&Server, &Connection),
        scratch_key: &[u8],
        since: Nanos,
    ) -> Result<Nanos, Failure> {
        if self.known().is_none_or(|known| known.began < since) {
            let _ = self.survey(since).outcome().await;
        }
        let (Some(survey), Endpoint::Tcp(address)) = (self.known(), &server.endpoint) else {
            return Err(Failure::Down("its master is unknown".into()));
        };
        let Some(shard) = survey.topology.shards_of(address).max_by_key(|shard| shard.is_agreed) else {
            return Err(Failure::Closed("the master has changed".into()));
        };
        if shard.is_agreed && survey.began >= since {
            return Ok(survey.began);
        }
        let (began, timeout) = (clock::now(), server.dsn.timeout);
        let replicas = match server.dsn.route {
            Route::Cluster(_) => cluster::count_replicas(connection, timeout).await?,
            _ => shard.replicas,
        };
        if replicas == 0 {
            return Ok(began);
        }
        // `WAIT` is about the connection's last write, which must therefore be a new one.
        let written = connection.request(redis::cmd("SET").arg(scratch_key).arg(1).arg("PX").arg(1000), timeout);
        let wait = redis::cmd("WAIT").arg(replicas).arg(REPLICA_TIMEOUT_MS).take();
        let following = connection.request(&wait, timeout + REPLICA_TIMEOUT_MS * MILLI);
        match written.await.and(following.await)?.value {
            Value::Int(following) if following >= replicas as i64 => Ok(began),
            _ => Err(Failure::Unconfirmed("neither its peers nor its replicas confirm it")),
        }
    }
}
