//! One DSN, as a lock sees it: a call gets an answer or a failure in time, from the server that has the key.

use super::call::{Answer, EpochAfter, Purpose, Request, is_queued};
use super::failure::Failure;
use super::greeting::Greeting;
use super::router::Router;
use super::server::Server;
use super::session::{Epoch, LONGEST_DEFAULT_GRACE, Session, read_epoch};
use super::{Environment, parse};
use crate::backend::redis::keys::{self, Side};
use crate::backend::redis::scripts::Script;
use crate::backend::traits::Key;
use crate::dsn::{self, Address, Route};
use crate::error::Error;
use crate::net::Endpoint;
use crate::sys::clock::{self, FOR_EVER, Nanos, SECOND};
use redis::{Cmd, Value};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Enough for a new connection, a script's source, a redirection and a slot that is being moved.
const MOST_TRIES: usize = 6;

pub struct Node {
    pub dsn: Arc<dsn::Redis>,
    environment: Arc<Environment>,
    routing: Routing,
}

enum Routing {
    Direct(Arc<Server>),
    Discovered(Arc<Router>),
}

/// How one call has gone so far.
#[derive(Default)]
struct Tries {
    server: Option<Arc<Server>>,
    /// The next try goes to `server`, whichever the router names.
    redirected: bool,
    /// The next try follows an `ASK`.
    asking: bool,
    side_keys_refused: bool,
    /// A server of a pool lacked the script, which the others may have.
    with_source: bool,
    resent: bool,
}

impl Node {
    pub fn new(environment: &Arc<Environment>, dsn: &dsn::Redis) -> Self {
        let dsn = Arc::new(dsn.clone());
        let direct = |endpoint| Routing::Direct(Server::new(environment, &dsn, endpoint, &dsn.login, dsn.db));
        let routing = match &dsn.route {
            Route::Tcp(address) => direct(Endpoint::Tcp(address.clone())),
            Route::Unix(path) => direct(Endpoint::Unix(path.clone())),
            Route::Sentinel { .. } | Route::Cluster(_) => Routing::Discovered(Router::new(environment, &dsn)),
        };
        Self { dsn, environment: Arc::clone(environment), routing }
    }

    pub fn explain(&self, failure: &Failure) -> Box<Error> {
        failure.explain(&self.dsn)
    }

    /// For how long a call that has no timeout of its own waits for a grace period to end.
    pub fn grace_timeout(&self) -> Nanos {
        self.dsn.grace.unwrap_or(0).max(LONGEST_DEFAULT_GRACE) + SECOND
    }

    pub fn can_fail_over(&self) -> bool {
        matches!(self.routing, Routing::Discovered(_))
    }

    fn known_server(&self, identity: &[u8]) -> Option<Arc<Server>> {
        match &self.routing {
            Routing::Direct(server) => Some(Arc::clone(server)),
            Routing::Discovered(router) => router.known_master(keys::slot(identity)),
        }
    }

    /// The session that a call about this lock would use, if it is open already.
    pub fn known_session(&self, identity: &[u8]) -> Option<Arc<Session>> {
        self.known_server(identity)?.open_session()
    }

    pub fn sessions(&self) -> Vec<Arc<Session>> {
        match &self.routing {
            Routing::Direct(server) => server.open_session().into_iter().collect(),
            Routing::Discovered(router) => router.servers().iter().filter_map(|server| server.open_session()).collect(),
        }
    }

    /// Starts to replace the connection for this lock if it has been silent for that long, and returns whether it has.
    pub fn reconnect_if_silent_for(&self, identity: &[u8], time: Nanos) -> bool {
        self.known_server(identity).is_some_and(|server| server.replace_if_silent_for(time))
    }

    /// Sends the command that `write` makes to the server that has `key`. Each network step gets the DSN's timeout, and
    /// the whole call ends by `deadline`. `write` is called just before each sending.
    pub fn call(
        &self,
        key: Key<'_>,
        purpose: Purpose,
        deadline: Nanos,
        write: impl Fn(&Request) -> Cmd,
    ) -> impl Future<Output = Result<Answer, Failure>> {
        self.call_with(Tries::default(), key, purpose, deadline, write)
    }

    async fn call_with(
        &self,
        mut tries: Tries,
        key: Key<'_>,
        purpose: Purpose,
        deadline: Nanos,
        write: impl Fn(&Request) -> Cmd,
    ) -> Result<Answer, Failure> {
        let call = async {
            for _ in 1..MOST_TRIES {
                match self.try_once(key, purpose, &mut tries, &write).await {
                    Err(failure) if Box::pin(self.prepare_retry(key, &failure, &mut tries)).await => {}
                    outcome => return outcome,
                }
            }
            Err(Failure::Down("it keeps sending the request elsewhere".into()))
        };
        let began = clock::now();
        let outcome = self.environment.reactor.within(deadline, call).await;
        outcome.unwrap_or_else(|| {
            self.reconnect_if_silent_for(key.identity, 0);
            Err(Failure::Timeout(deadline.saturating_sub(began)))
        })
    }

    async fn try_once(
        &self,
        key: Key<'_>,
        purpose: Purpose,
        tries: &mut Tries,
        write: &impl Fn(&Request) -> Cmd,
    ) -> Result<Answer, Failure> {
        let server = match tries.server.take().filter(|_| tries.redirected) {
            Some(server) => server,
            None => self.master(key.identity).await?,
        };
        let server = &*tries.server.insert(server);
        let mut session = server.open_session();
        if purpose == Purpose::Grant
            && session.as_ref().is_some_and(|open| open.connection.is_silent_for(self.dsn.timeout))
        {
            // Each request for a lock would have to be followed by one to undo it, and all would pile up.
            Box::pin(server.until_responsive()).await?;
            session = server.open_session();
        }
        let session = match session {
            Some(open) => open,
            None => Box::pin(self.new_session(server, key.prefix())).await?,
        };
        let epoch = if purpose == Purpose::Grant { granting_epoch(server, &session).await? } else { session.epoch() };
        let Tries { side_keys_refused, with_source, .. } = *tries;
        let command =
            write(&Request { session: &session, epoch, identity: key.identity, side_keys_refused, with_source });
        let (connection, sent) = (&session.connection, clock::now());
        let awaited = if tries.asking {
            let [_, awaited] = connection.send([&redis::cmd("ASKING"), &command]);
            awaited
        } else {
            let [awaited] = connection.send([&command]);
            awaited
        };
        let checks_epoch = matches!(purpose, Purpose::Grant | Purpose::Reclaim);
        let epoch_read = (checks_epoch && !session.is_pool()).then(|| connection.send([&session.get_epoch]));
        let forwarding = session.forwarding.as_ref().filter(|_| purpose != Purpose::Other);
        let address_check = forwarding.and_then(|forwarding| forwarding.check(&self.environment.reactor, server));
        let reply = session.reply(awaited).await?;
        let stored = if let Some([awaited]) = epoch_read {
            let stored = session.reply(awaited).await.map_err(|failure| {
                session.after_epoch_failure(&failure);
                // The command has run, so it must not simply be sent where this failure points.
                if matches!(failure, Failure::Refused { .. }) { Failure::NewEpoch } else { failure }
            })?;
            Some(stored.value)
        } else if checks_epoch && self.dsn.grace != Some(0) && reply.value != Value::Nil && !is_queued(&reply.value) {
            // A pool keeps no order between its servers, so it is checked only now that the command has run.
            Some(Box::pin(session.check_pool(epoch.id, key.identity)).await?)
        } else {
            None
        };
        if let Some(address_check) = address_check.filter(|_| purpose == Purpose::Grant) {
            address_check.outcome().await;
            if !connection.is_open() {
                return Err(Failure::Closed("its address may lead to another server now".into()));
            }
        }
        let mut epoch_after = EpochAfter::Open;
        if let Some(stored) = stored.as_ref().map(read_epoch) {
            let is_same = stored.is_some_and(|(id, _)| id == epoch.id);
            if !stored.is_some_and(|(_, open)| open) {
                epoch_after = if is_same { EpochAfter::StillClosed } else { EpochAfter::Ended };
            }
            if purpose == Purpose::Grant && !is_same {
                Box::pin(session.refresh(sent)).await?;
                return Err(Failure::NewEpoch);
            }
        }
        if let (Routing::Discovered(router), false) = (&self.routing, purpose == Purpose::Other) {
            Box::pin(router.confirm(server, connection, keys::slot(key.identity), sent, tries.redirected)).await?;
        }
        let (value, received, sequence) = (reply.value, reply.at, reply.sequence);
        if purpose == Purpose::Grant {
            server.note_write(received);
        }
        let recovering = purpose == Purpose::Grant && received < server.recovers_at();
        Ok(Answer { value, session, epoch, epoch_after, recovering, sent, received, sequence, resent: tries.resent })
    }

    /// Begins to connect and greet for a call about this lock. What it has begun goes on if it is dropped.
    pub async fn open_session(&self, key: Key<'_>) -> Result<Arc<Session>, Failure> {
        self.new_session(&self.master(key.identity).await?, key.prefix()).await
    }

    async fn master(&self, identity: &[u8]) -> Result<Arc<Server>, Failure> {
        match &self.routing {
            Routing::Direct(server) => Ok(Arc::clone(server)),
            Routing::Discovered(router) => Box::pin(router.master(keys::slot(identity))).await,
        }
    }

    async fn new_session(&self, server: &Arc<Server>, prefix: &[u8]) -> Result<Arc<Session>, Failure> {
        let mut greeting = Greeting { prefix: prefix.to_vec(), address: String::new(), slot: None };
        if let (Routing::Discovered(router), Endpoint::Tcp(address)) = (&self.routing, &server.endpoint) {
            greeting.address = address.to_string();
            if matches!(self.dsn.route, Route::Cluster(_)) {
                let slot = router.known().and_then(|known| known.topology.epoch_slot(address));
                greeting.slot = Some(slot.ok_or_else(|| Failure::Down("a master has no slot of its own yet".into()))?);
            }
        }
        server.new_session(greeting).await.map_err(|failure| match failure {
            // It is the epoch's slot that is elsewhere, not the lock's.
            _ if self.can_fail_over() && (failure.is("MOVED") || failure.is("ASK")) => {
                Failure::Closed("its slots have changed".into())
            }
            _ => failure,
        })
    }

    /// Whether another try is worth making.
    async fn prepare_retry(&self, key: Key<'_>, failure: &Failure, tries: &mut Tries) -> bool {
        let Some(server) = &tries.server else { return false };
        server.after(failure);
        if failure.is("NOSCRIPT") {
            let Some(session) = server.open_session() else { return false };
            session.forget_scripts();
            tries.with_source = session.is_pool();
            return true;
        }
        if failure.is("NOPERM") && !keys::side(key.identity, Side::Queue).starts_with(key.identity) {
            return !std::mem::replace(&mut tries.side_keys_refused, true);
        }
        let reconnects = matches!(failure, Failure::Closed(_) | Failure::Upstream(_)) || failure.is("READONLY");
        if let Routing::Discovered(router) = &self.routing {
            if (failure.is("TRYAGAIN") || failure.is("ASK")) && !std::mem::replace(&mut tries.side_keys_refused, true) {
                return true;
            }
            if let Some(address) = redirection(failure, &server.endpoint) {
                (tries.redirected, tries.asking) = (true, failure.is("ASK"));
                tries.server = Some(router.server(&address));
                if !tries.asking {
                    router.survey(0);
                }
                return true;
            }
            if reconnects && !tries.resent {
                (tries.redirected, tries.asking) = (false, false);
                let _ = router.survey(0).outcome().await;
            }
        }
        reconnects && !std::mem::replace(&mut tries.resent, true)
    }

    /// The keys that start with `prefix`, on every master.
    pub async fn scan(&self, prefix: &[u8]) -> Result<Vec<Vec<u8>>, Failure> {
        let key = Key { identity: prefix, prefix_len: prefix.len() };
        // Behind a proxy, one address has several masters, and a probe leads to each.
        let masters: Vec<(Arc<Server>, Option<Vec<u8>>)> = match &self.routing {
            Routing::Direct(server) => match self.new_session(server, prefix).await?.probes().await? {
                Some(probes) => probes.into_iter().map(|probe| (Arc::clone(server), Some(probe))).collect(),
                None => vec![(Arc::clone(server), None)],
            },
            Routing::Discovered(router) => {
                let survey = router.survey(0).outcome().await?;
                let masters: BTreeSet<_> = survey.topology.0.iter().map(|shard| &shard.master).collect();
                masters.into_iter().map(|master| (router.server(master), None)).collect()
            }
        };
        let (pattern, mut found) = (keys::starting_with(prefix), Vec::new());
        for (master, probe) in masters {
            let mut cursor = Some(0);
            while let Some(from) = cursor {
                let tries = Tries { server: Some(Arc::clone(&master)), redirected: true, ..Tries::default() };
                let scan = |request: &Request| {
                    let scan = probe.as_ref().map(|probe| request.script_on(Script::Scan, probe));
                    let mut scan = scan.unwrap_or_else(|| redis::cmd("SCAN"));
                    scan.arg(from).arg("MATCH").arg(&pattern).arg("COUNT").arg(2000).take()
                };
                let answer = self.call_with(tries, key, Purpose::Other, FOR_EVER, scan).await?;
                let (next, keys): (u64, Vec<Vec<u8>>) = parse(answer.value)?;
                found.extend(keys);
                cursor = Some(next).filter(|&next| next != 0);
            }
        }
        Ok(found)
    }
}

/// The epoch in which a lock may be asked for now. Fails with `Failure::Grace` if the caller must wait.
async fn granting_epoch(server: &Server, session: &Arc<Session>) -> Result<Epoch, Failure> {
    if !session.is_pool() {
        // A grant just after the server has refused writes is void, and giving it back closes the name for everyone.
        // So we wait instead, counting from when the epoch's script shows that the server takes writes again.
        if server.may_refuse_writes() {
            Box::pin(session.refresh(clock::now())).await?;
            server.note_write(clock::now());
        }
        if clock::now() < server.recovers_at() {
            return Err(Failure::Grace(server.recovers_at()));
        }
    }
    let mut epoch = session.epoch();
    if session.grants_in(epoch.id) {
        return Ok(epoch);
    }
    // A pool has no roll call that could end its grace period early, and its epoch is costly to read.
    if !session.is_pool() || epoch.opens_by <= clock::now() {
        epoch = Box::pin(session.refresh(0)).await?;
    }
    if session.grants_in(epoch.id) { Ok(epoch) } else { Err(Failure::Grace(epoch.opens_by)) }
}

/// Where a `MOVED` or `ASK` reply points. Without a host, it means the host that sent it.
fn redirection(failure: &Failure, from: &Endpoint) -> Option<Address> {
    let (Failure::Refused { code, text }, Endpoint::Tcp(from)) = (failure, from) else { return None };
    let (host, port) = text.split(' ').nth(1).filter(|_| code == "MOVED" || code == "ASK")?.rsplit_once(':')?;
    Some(Address { host: if host.is_empty() { &from.host } else { host }.to_owned(), port: port.parse().ok()? })
}
