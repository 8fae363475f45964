//! Gets a request to the server that has its key, and checks that the answer counts.

use super::request::{Answer, Purpose, Request, numbers};
use super::session::{Environment, Session};
use crate::backend::redis::keys::{self, Side};
use crate::backend::redis::route::Router;
use crate::backend::redis::scripts::Script;
use crate::backend::redis::timing::{GRACE, MOVING_TIME, TRUST, WATCH_POLL};
use crate::backend::redis::wire::{Failure, Listener, Server, parse};
use crate::backend::traits::Key;
use crate::dsn::{self, Address};
use crate::error::Error;
use crate::net::{Endpoint, SingleFlight};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use crate::sys::locked;
use redis::Cmd;
use std::sync::{Arc, Mutex};

/// Enough for a new connection, a script's source, a redirection and a slot that is moved quickly.
const MOST_TRIES: usize = 8;
/// The pause before a request is repeated whose slot is being moved.
const PAUSE: Nanos = 15 * MILLI;

pub struct Node {
    pub dsn: Arc<dsn::Redis>,
    environment: Arc<Environment>,
    router: Arc<Router>,
    masters: Mutex<Vec<Arc<Master>>>,
}

/// A server that we have sent locks to.
struct Master {
    server: Arc<Server>,
    session: Mutex<Option<Arc<Session>>>,
    greeting: SingleFlight<Result<Arc<Session>, Failure>>,
}

impl Master {
    fn open_session(&self) -> Option<Arc<Session>> {
        locked(&self.session).clone().filter(|session| session.connection.is_open())
    }
}

/// How one call has gone so far.
#[derive(Default)]
struct Tries {
    count: usize,
    server: Option<Arc<Server>>,
    /// The next try goes to `server`, whichever the router names.
    is_redirected: bool,
    /// The next try follows an `ASK`.
    is_asking: bool,
    avoids_leading_tags: bool,
    /// A server lacked the script.
    with_source: bool,
    /// It doesn't wait out a grace period.
    is_impatient: bool,
    has_run: bool,
    was_resent: bool,
    sent: Nanos,
}

impl Node {
    pub fn new(environment: &Arc<Environment>, dsn: &dsn::Redis) -> Self {
        let (dsn, listener): (_, Arc<dyn Listener>) = (Arc::new(dsn.clone()), environment.clone());
        let router = Router::new(&environment.reactor, &listener, &dsn);
        Self { dsn, environment: Arc::clone(environment), router, masters: Mutex::default() }
    }

    pub fn explain(&self, failure: &Failure) -> Box<Error> {
        failure.explain(&self.dsn)
    }

    /// For how long a call that has no timeout of its own waits for a grace period to end.
    pub fn grace_timeout(&self) -> Nanos {
        self.dsn.grace.unwrap_or(0).max(GRACE) + MOVING_TIME
    }

    pub fn known_server(&self, identity: &[u8]) -> Option<Arc<Server>> {
        self.router.known_master(identity)
    }

    pub fn session_with(&self, server: &Arc<Server>) -> Option<Arc<Session>> {
        self.master(server).open_session()
    }

    pub fn sessions(&self) -> Vec<Arc<Session>> {
        locked(&self.masters).iter().filter_map(|master| master.open_session()).collect()
    }

    fn master(&self, server: &Arc<Server>) -> Arc<Master> {
        let mut masters = locked(&self.masters);
        let at = masters.iter().position(|master| Arc::ptr_eq(&master.server, server)).unwrap_or(masters.len());
        if at == masters.len() {
            let (session, greeting) = Default::default();
            masters.push(Arc::new(Master { server: Arc::clone(server), session, greeting }));
        }
        Arc::clone(&masters[at])
    }

    /// For a holder, whose request may be stuck: looks for a new master, and starts to replace a connection that
    /// has been silent for that long. Returns whether it has.
    pub fn look_past(&self, server: Option<&Arc<Server>>, silence: Nanos) -> bool {
        self.router.look_again(TRUST / 2);
        server.is_some_and(|server| server.replace_if_silent_for(silence))
    }

    /// The session for a call about this lock. What it has begun goes on if it is dropped.
    pub async fn session(&self, key: Key<'_>) -> Result<Arc<Session>, Failure> {
        self.session_on(&self.router.master(key.identity).await?, key.prefix()).await
    }

    async fn session_on(&self, server: &Arc<Server>, prefix: &[u8]) -> Result<Arc<Session>, Failure> {
        let master = self.master(server);
        if let Some(open) = master.open_session() {
            return Ok(open);
        }
        let (environment, router, prefix) = (Arc::clone(&self.environment), Arc::clone(&self.router), prefix.to_vec());
        let greeted = Arc::clone(&master);
        let greet = Box::pin(async move {
            // A flight may have ended since the caller looked.
            if let Some(open) = greeted.open_session() {
                return Ok(open);
            }
            let session = Session::begin(&environment, &router, &greeted.server, &prefix).await;
            *locked(&greeted.session) = Some(session.clone().inspect_err(|failure| greeted.server.after(failure))?);
            environment.attention.raise();
            session
        });
        master.greeting.join(&self.environment.reactor, 0, || greet).outcome().await
    }

    /// Sends the command that `write` makes to the server that has `key`. Each network step gets the DSN's timeout, and
    /// the whole call ends by `deadline`. `write` is called just before each sending.
    pub fn call(
        &self,
        key: Key<'_>,
        purpose: Purpose,
        deadline: Nanos,
        write: impl FnMut(&Request) -> Cmd,
    ) -> impl Future<Output = Result<Answer, Failure>> {
        self.call_with(Tries::default(), key, purpose, deadline, write)
    }

    /// For a holder, which must go on renewing while it waits for an epoch to open. `None` after one step of that wait.
    pub async fn call_unless_closed(
        &self,
        key: Key<'_>,
        purpose: Purpose,
        write: impl FnMut(&Request) -> Cmd,
    ) -> Result<Option<Answer>, Failure> {
        match self.call_with(Tries { is_impatient: true, ..Tries::default() }, key, purpose, FOR_EVER, write).await {
            Err(Failure::Grace) => Ok(None),
            answer => answer.map(Some),
        }
    }

    async fn call_with(
        &self,
        mut tries: Tries,
        key: Key<'_>,
        purpose: Purpose,
        deadline: Nanos,
        mut write: impl FnMut(&Request) -> Cmd,
    ) -> Result<Answer, Failure> {
        let began = clock::now();
        let call = async {
            loop {
                match self.try_once(key, purpose, &mut tries, &mut write).await {
                    Err(failure) => Box::pin(self.prepare_retry(key, failure, &mut tries, began)).await?,
                    answer => return answer,
                }
            }
        };
        let outcome = self.environment.reactor.within(deadline, call).await;
        outcome.unwrap_or_else(|| {
            self.look_past(self.known_server(key.identity).as_ref(), 0);
            Err(Failure::Timeout(deadline.saturating_sub(began)))
        })
    }

    async fn try_once(
        &self,
        key: Key<'_>,
        purpose: Purpose,
        tries: &mut Tries,
        write: &mut impl FnMut(&Request) -> Cmd,
    ) -> Result<Answer, Failure> {
        let server = match tries.server.take().filter(|_| tries.is_redirected) {
            Some(server) => server,
            None => self.router.master(key.identity).await?,
        };
        let server = &*tries.server.insert(server);
        let mut session = self.session_on(server, key.prefix()).await?;
        if purpose == Purpose::Acquire && session.connection.is_silent_for(self.dsn.timeout) {
            // Each request for a lock would have to be followed by one to undo it, and all would pile up.
            Box::pin(server.until_responsive()).await?;
            session = self.session_on(server, key.prefix()).await?;
        }
        let (epoch, Tries { avoids_leading_tags, with_source, .. }) = (session.epoch(), &*tries);
        let is_admitted = session.admits(epoch);
        if purpose == Purpose::Decide && !is_admitted {
            return Err(Failure::Grace);
        }
        let (identity, avoids_leading_tags, with_source) = (key.identity, *avoids_leading_tags, *with_source);
        let command = write(&Request {
            session: &session,
            epoch,
            is_admitted,
            is_repeat: tries.has_run || tries.was_resent,
            identity,
            avoids_leading_tags,
            with_source,
        });
        let (connection, timeout) = (&session.connection, self.dsn.timeout);
        tries.sent = clock::now();
        let awaited = if tries.is_asking {
            let [_, awaited] = connection.send([&redis::cmd("ASKING"), &command]);
            awaited
        } else {
            let [awaited] = connection.send([&command]);
            awaited
        };
        let (is_pool, is_gated) = (session.epochs.pool.is_some(), !matches!(purpose, Purpose::Look | Purpose::End));
        // A cluster's master runs a connection's commands in their order, so its epoch can be read in the same round trip.
        let read_epoch =
            || connection.request(redis::cmd("HGET").arg(&session.epochs.state_key).arg("__slock__:epoch"), timeout);
        let stored_epoch = (is_gated && session.is_slotted && !is_pool).then(read_epoch);
        if purpose != Purpose::Look {
            session.trust.renew(tries.sent);
        }
        let reply = connection.reply(awaited, timeout).await;
        let reply = reply.map_err(|failure| if is_pool { failure.through_proxy() } else { failure })?;
        tries.has_run = true;
        if let Some(stored) = stored_epoch {
            Box::pin(session.epochs.check(epoch, identity, Some(stored.await))).await?;
        } else if is_gated && is_pool && self.relies_on_epoch(purpose, epoch.is_open, &reply.value) {
            if purpose == Purpose::Keep && !session.is_slotted {
                // Many renewals can share one reading.
                Box::pin(session.refresh(reply.at)).await?;
                session.epochs.require(epoch)?;
            } else {
                Box::pin(session.epochs.check(epoch, identity, None)).await?;
            }
        }
        if purpose != Purpose::Look && !session.trust.holds_at(reply.at) {
            Box::pin(session.trust.require(reply.at)).await?;
        }
        let (sent, was_resent) = (tries.sent, tries.was_resent);
        Ok(Answer {
            value: reply.value,
            session: Arc::clone(&session),
            epoch,
            sent,
            received: reply.at,
            sequence: reply.sequence,
            was_resent,
        })
    }

    /// A pool's epoch is costly to check. A lock that is busy, or a hold that is found, is so in any epoch.
    fn relies_on_epoch(&self, purpose: Purpose, is_open: bool, reply: &redis::Value) -> bool {
        match purpose {
            Purpose::Keep => !is_open || numbers(reply).any(|number| number <= 0),
            _ if self.dsn.grace == Some(0) => false,
            Purpose::Acquire => numbers(reply).any(|number| number == 1),
            _ => true,
        }
    }

    /// Gives the failure back if no other try is worth making.
    async fn prepare_retry(
        &self,
        key: Key<'_>,
        failure: Failure,
        tries: &mut Tries,
        began: Nanos,
    ) -> Result<(), Failure> {
        let (Some(server), now) = (tries.server.clone(), clock::now()) else { return Err(failure) };
        let (session, reactor) = (self.session_with(&server), &self.environment.reactor);
        server.after(&failure);
        tries.count += 1;
        let patience = match failure {
            Failure::Grace => self.grace_timeout(),
            _ if failure.is("NEWEPOCH") => self.dsn.timeout,
            _ => 0,
        };
        if tries.count >= MOST_TRIES && now >= began + patience {
            // `TRYAGAIN` promises that the command has not run.
            let is_unsure = tries.was_resent && failure.is("TRYAGAIN");
            return Err(if is_unsure { Failure::Down("it is moving this lock's slot".into()) } else { failure });
        }
        if matches!(failure, Failure::Grace) || failure.is("NEWEPOCH") {
            let Some(session) = session else { return Ok(()) };
            let epoch = match session.refresh(now).await {
                Ok(reading) => reading.epoch,
                Err(failure) => return self.reroute(failure, &server, tries).await,
            };
            if matches!(failure, Failure::Grace) && !session.admits(epoch) {
                reactor.sleep_until(now + WATCH_POLL).await;
                return if tries.is_impatient { Err(failure) } else { Ok(()) };
            } else if tries.count >= MOST_TRIES {
                reactor.sleep_until(now + MILLI).await;
            }
        } else if failure.is("NOSCRIPT") {
            session.inspect(|session| session.forget_scripts());
            tries.with_source = true;
        } else if failure.is("NOPERM") && !keys::side(key.identity, Side::Queue).starts_with(key.identity) {
            return if std::mem::replace(&mut tries.avoids_leading_tags, true) { Err(failure) } else { Ok(()) };
        } else if failure.is("TRYAGAIN") {
            (tries.is_redirected, tries.is_asking) = (false, false);
            reactor.sleep_until(now + PAUSE).await;
        } else {
            return self.reroute(failure, &server, tries).await;
        }
        Ok(())
    }

    async fn reroute(&self, failure: Failure, from: &Server, tries: &mut Tries) -> Result<(), Failure> {
        if let Some(address) = redirection(&failure, &from.endpoint).filter(|_| self.router.discovers()) {
            (tries.is_redirected, tries.is_asking) = (true, failure.is("ASK"));
            tries.server = Some(self.router.server(&address));
            if !tries.is_asking {
                let _ = self.router.survey(tries.sent).outcome().await;
            }
            return Ok(());
        }
        let may_have_moved = matches!(failure, Failure::Closed(_) | Failure::Upstream(_)) || failure.is_replica();
        if !may_have_moved || std::mem::replace(&mut tries.was_resent, true) {
            self.router.look_again(TRUST / 2);
            return Err(failure);
        }
        if self.router.discovers() {
            (tries.is_redirected, tries.is_asking) = (false, false);
            let _ = self.router.survey(0).outcome().await;
        }
        Ok(())
    }

    /// The keys that start with `prefix`, on every master.
    pub async fn scan(&self, prefix: &[u8]) -> Result<Vec<Vec<u8>>, Failure> {
        let (key, pattern, mut found) =
            (Key { identity: prefix, prefix_len: prefix.len() }, keys::starting_with(prefix), Vec::new());
        for master in self.router.masters().await? {
            // Behind a proxy, one address has several masters, and a probe leads to each.
            let probes = match &self.session_on(&master, prefix).await?.epochs.pool {
                Some(pool) => pool.keys_for_scan().await?,
                None => vec![None],
            };
            for probe in probes {
                let mut cursor = Some(0);
                while let Some(from) = cursor {
                    let tries = Tries { server: Some(Arc::clone(&master)), is_redirected: true, ..Tries::default() };
                    let scan = |request: &Request| {
                        let scan = probe.as_ref().map(|probe| request.script_on(Script::Scan, probe));
                        let mut scan = scan.unwrap_or_else(|| redis::cmd("SCAN"));
                        scan.arg(from).arg("MATCH").arg(&pattern).arg("COUNT").arg(2000).take()
                    };
                    let answer = self.call_with(tries, key, Purpose::Look, FOR_EVER, scan).await?;
                    let (next, keys): (u64, Vec<Vec<u8>>) = parse(answer.value)?;
                    found.extend(keys);
                    cursor = Some(next).filter(|&next| next != 0);
                }
            }
        }
        Ok(found)
    }
}

/// Where a `MOVED` or `ASK` reply points. Without a host, it means the host that sent it.
fn redirection(failure: &Failure, from: &Endpoint) -> Option<Address> {
    let (Failure::Refused { code, text }, Endpoint::Tcp(from)) = (failure, from) else { return None };
    let (host, port) = text.split(' ').nth(1).filter(|_| code == "MOVED" || code == "ASK")?.rsplit_once(':')?;
    Some(Address { host: if host.is_empty() { &from.host } else { host }.to_owned(), port: port.parse().ok()? })
}
