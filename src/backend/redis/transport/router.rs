//! Finds the master for a key behind Sentinels or in a cluster, and makes sure that it still is the master.
//!
//! A deposed master can go on accepting writes for seconds. So its word counts only if others named it a moment ago.
//! That moment is far shorter than the grace period with which a new master begins.

use super::connection::Connection;
use super::failure::Failure;
use super::server::Server;
use super::topology::Topology;
use super::{Environment, LINGER};
use crate::dsn::{self, Address, Route};
use crate::net::{Endpoint, Flight, SingleFlight};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use crate::sys::locked;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use redis::Value;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// For how long after it was named a master is trusted.
const TRUST: Nanos = 500 * MILLI;
const WITNESSES: usize = 3;
/// `WAIT` holds up all else on the connection.
const REPLICA_TIMEOUT_MS: u64 = 100;

pub struct Router {
    environment: Arc<Environment>,
    dsn: Arc<dsn::Redis>,
    servers: Mutex<BTreeMap<Address, Arc<Server>>>,
    known: Mutex<Option<Arc<Survey>>>,
    surveying: SingleFlight<Result<Arc<Survey>, Failure>>,
}

pub struct Survey {
    pub topology: Topology,
    began: Nanos,
    all_answered: bool,
}

impl Router {
    pub fn new(environment: &Arc<Environment>, dsn: &Arc<dsn::Redis>) -> Arc<Self> {
        Arc::new(Self {
            environment: Arc::clone(environment),
            dsn: Arc::clone(dsn),
            servers: Mutex::default(),
            known: Mutex::default(),
            surveying: SingleFlight::default(),
        })
    }

    pub fn server(&self, address: &Address) -> Arc<Server> {
        let mut servers = locked(&self.servers);
        if let Some(server) = servers.get(address) {
            return Arc::clone(server);
        }
        let (login, db) = match &self.dsn.route {
            Route::Sentinel { sentinels, login, .. } if sentinels.contains(address) => (login, 0),
            _ => (&self.dsn.login, self.dsn.db),
        };
        let server = Server::new(&self.environment, &self.dsn, Endpoint::Tcp(address.clone()), login, db);
        Arc::clone(servers.entry(address.clone()).or_insert(server))
    }

    pub fn servers(&self) -> Vec<Arc<Server>> {
        locked(&self.servers).values().cloned().collect()
    }

    pub fn known(&self) -> Option<Arc<Survey>> {
        locked(&self.known).clone()
    }

    pub fn known_master(&self, slot: u16) -> Option<Arc<Server>> {
        Some(self.server(&self.known()?.topology.shard(slot)?.master))
    }

    /// Doesn't wait for a new survey if it has an earlier one. `confirm` makes up for that.
    pub async fn master(self: &Arc<Self>, slot: u16) -> Result<Arc<Server>, Failure> {
        let since = clock::now().saturating_sub(TRUST / 2);
        if self.known().is_none_or(|known| known.began < since) {
            self.survey(since);
        }
        if self.known_master(slot).is_none() {
            self.survey(0).outcome().await?;
        }
        self.known_master(slot).ok_or_else(|| Failure::Down("no master serves this lock's slot".into()))
    }

    /// Joins or starts a survey that began at `since` or later.
    pub fn survey(self: &Arc<Self>, since: Nanos) -> Flight<Result<Arc<Survey>, Failure>> {
        self.surveying.join(&self.environment.reactor, since, || Arc::clone(self).run_survey())
    }

    async fn run_survey(self: Arc<Self>) -> Result<Arc<Survey>, Failure> {
        let (began, known, timeout) = (clock::now(), self.known(), self.dsn.timeout);
        let witnesses = match (&self.dsn.route, &known) {
            (Route::Sentinel { sentinels, .. }, _) => sentinels.iter().collect(),
            (Route::Cluster(seeds), None) => seeds.iter().collect(),
            (Route::Cluster(seeds), Some(known)) => {
                let mut nodes = known.topology.nodes();
                let others: Vec<_> = seeds.iter().filter(|seed| !nodes.contains(seed)).collect();
                if known.all_answered && !nodes.is_empty() {
                    nodes.truncate(WITNESSES)
                } else {
                    nodes.extend(others)
                }
                nodes
            }
            (Route::Tcp(_) | Route::Unix(_), _) => Vec::new(),
        };
        let ask = async |address: &Address| {
            let witness = self.server(address);
            let answer = match &self.dsn.route {
                Route::Sentinel { master, .. } => Topology::ask_sentinel(Arc::clone(&witness), master, timeout).await,
                _ => Topology::ask_cluster_node(Arc::clone(&witness), &address.host, timeout).await,
            };
            answer.inspect_err(|failure| witness.after(failure))
        };
        let mut asked = FuturesUnordered::new();
        for &address in &witnesses {
            self.server(address).replace_if_silent_for(timeout);
            asked.push(ask(address));
        }
        let (mut answers, mut failure, mut deadline) = (Vec::new(), None, FOR_EVER);
        while let Some(Some(answer)) = self.environment.reactor.within(deadline, asked.next()).await {
            match answer {
                Ok(answer) => answers.push(answer),
                Err(error) => failure = Some(error),
            }
            if !answers.is_empty() {
                deadline = deadline.min(clock::now() + LINGER);
            }
        }
        let topology = match (&self.dsn.route, failure) {
            (_, Some(failure)) if answers.is_empty() => {
                // Next time, ask every node.
                let emptied =
                    |known: &Survey| Survey { topology: known.topology.clone(), all_answered: false, ..*known };
                locked(&self.known).iter_mut().for_each(|known| *known = Arc::new(emptied(known)));
                return Err(failure);
            }
            (Route::Sentinel { .. }, _) => Topology::of_sentinels(&answers, witnesses.len()),
            _ => Topology::of_cluster_nodes(&answers),
        };
        let survey = Arc::new(Survey { topology, began, all_answered: answers.len() == witnesses.len() });
        let mut known = locked(&self.known);
        known.take_if(|known| known.began <= began);
        Ok(Arc::clone(known.get_or_insert(survey)))
    }

    /// Makes sure that the server was the slot's master when it was sent a command at `sent`. Where too few say so, its
    /// replicas decide: if all still follow it, none has been promoted.
    pub async fn confirm(
        self: &Arc<Self>,
        server: &Server,
        connection: &Connection,
        slot: u16,
        sent: Nanos,
        redirected: bool,
    ) -> Result<(), Failure> {
        let since = sent.saturating_sub(self.dsn.grace.map_or(TRUST, |grace| TRUST.min(grace / 4)));
        if self.known().is_none_or(|known| known.began < since) {
            let _ = self.survey(since).outcome().await;
        }
        let Some(survey) = self.known() else { return Err(Failure::Down("its master is unknown".into())) };
        let is_it = |address: &Address| matches!(&server.endpoint, Endpoint::Tcp(ours) if ours == address);
        match survey.topology.shard(slot).filter(|shard| is_it(&shard.master)) {
            Some(shard) if shard.agreed && survey.began >= since => return Ok(()),
            None if !redirected => return Err(Failure::Closed("the master has changed".into())),
            _ => {}
        }
        let replicas = survey.topology.0.iter().find(|shard| is_it(&shard.master)).map_or(0, |shard| shard.replicas);
        if replicas == 0 {
            return Ok(());
        }
        let wait = redis::cmd("WAIT").arg(replicas).arg(REPLICA_TIMEOUT_MS).take();
        match connection.request(&wait, self.dsn.timeout + REPLICA_TIMEOUT_MS * MILLI).await?.value {
            Value::Int(following) if following >= replicas as i64 => Ok(()),
            _ => Err(Failure::Down("neither its peers nor its replicas confirm that the master still is one".into())),
        }
    }
}
