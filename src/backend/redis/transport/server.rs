//! One address, and the connection to it.
//!
//! A connection that has gone silent is kept until a new one has answered. If the server has only stalled, it will run
//! our commands in their order when it resumes; and one that takes no new clients still renews our leases.

use super::Environment;
use super::connection::Connection;
use super::failure::Failure;
use super::greeting::{Greeting, Kind, Profile};
use super::pool;
use super::session::Session;
use crate::dsn::{self, Login};
use crate::net::{Endpoint, SingleFlight, Stream};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use crate::sys::locked;
use redis::Cmd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The least time from a failure to connect to the next try.
const RECONNECT_PAUSE: Nanos = 20 * MILLI;
/// Several times the pause after which a holder that was refused asks again.
const RECOVERY: Nanos = 100 * MILLI;

pub struct Server {
    pub endpoint: Endpoint,
    pub environment: Arc<Environment>,
    pub dsn: Arc<dsn::Redis>,
    login: Login,
    db: i64,
    connection: Mutex<Option<Arc<Connection>>>,
    connecting: SingleFlight<Result<Arc<Connection>, Failure>>,
    next_try_at: AtomicU64,
    /// When it took a write again after refusing all writes; `FOR_EVER` until it does.
    recovered_at: AtomicU64,
    session: Mutex<Option<Arc<Session>>>,
    greeting: SingleFlight<Result<Arc<Session>, Failure>>,
}

impl Server {
    pub fn new(
        environment: &Arc<Environment>,
        dsn: &Arc<dsn::Redis>,
        endpoint: Endpoint,
        login: &Login,
        db: i64,
    ) -> Arc<Self> {
        Arc::new(Self {
            endpoint,
            environment: Arc::clone(environment),
            dsn: Arc::clone(dsn),
            login: login.clone(),
            db,
            connection: Mutex::default(),
            connecting: SingleFlight::default(),
            next_try_at: AtomicU64::new(0),
            recovered_at: AtomicU64::new(0),
            session: Mutex::default(),
            greeting: SingleFlight::default(),
        })
    }

    fn open_connection(&self) -> Option<Arc<Connection>> {
        locked(&self.connection).clone().filter(|connection| connection.is_open())
    }

    pub fn open_session(&self) -> Option<Arc<Session>> {
        locked(&self.session).clone().filter(|session| session.connection.is_open())
    }

    pub async fn connection(self: &Arc<Self>) -> Result<Arc<Connection>, Failure> {
        match self.open_connection() {
            Some(open) => Ok(open),
            None => self.connecting.join(&self.environment.reactor, 0, || Arc::clone(self).replace()).outcome().await,
        }
    }

    pub async fn new_session(self: &Arc<Self>, greeting: Greeting) -> Result<Arc<Session>, Failure> {
        let server = Arc::clone(self);
        let greet = async move {
            // A flight may have ended since the caller looked.
            if let Some(open) = server.open_session() {
                return Ok(open);
            }
            let begin = async {
                let (connection, profile) = server.greet(&greeting).await?;
                Session::begin(&server, connection, greeting, profile).await
            };
            let session = begin.await.inspect_err(|failure| server.after(failure))?;
            *locked(&server.session) = Some(Arc::clone(&session));
            server.environment.inbox.attention.raise();
            Ok(session)
        };
        self.greeting.join(&self.environment.reactor, 0, || greet).outcome().await
    }

    /// A proxy that hangs up on commands that it doesn't know differs from one whose server is down: it answers `PING`.
    async fn greet(self: &Arc<Self>, greeting: &Greeting) -> Result<(Arc<Connection>, Profile), Failure> {
        let timeout = self.dsn.timeout;
        for has_hung_up in [false, true] {
            let connection = self.connection().await?;
            if has_hung_up {
                self.expect_answer(&connection, &redis::cmd("PING")).await.map_err(|failure| self.hang_up(failure))?;
            }
            match greeting.send(&connection, timeout).await {
                Err(Failure::Closed(_)) if greeting.address.is_empty() => {}
                profile => return Ok((connection, profile?)),
            }
        }
        Ok((self.connection().await?, Profile { kind: Kind::Pool, ..Profile::default() }))
    }

    /// Adds the likely reasons to a new connection's end.
    fn hang_up(&self, failure: Failure) -> Failure {
        let Failure::Closed(cause) = failure else { return failure };
        let hints = [
            (self.dsn.tls.is_none(), " If it expects TLS, use rediss://."),
            (
                self.db != 0 || self.login.user.is_some(),
                " If it is twemproxy, leave the database and user out of the DSN.",
            ),
        ];
        let hints: String = hints.iter().filter_map(|&(fits, hint)| fits.then_some(hint)).collect();
        Failure::Closed(format!("{}.{hints} If it is a proxy, its server may be down", cause.trim_end_matches('.')))
    }

    /// Mends the connection, if this failure suggests that another would do better.
    pub fn after(self: &Arc<Self>, failure: &Failure) {
        if failure.is_outage() {
            self.recovered_at.store(FOR_EVER, Relaxed);
        }
        if let Failure::Timeout(_) = failure {
            self.replace_if_silent_for(0);
        } else if let Some(connection) = self.open_connection().filter(|_| failure.is("READONLY")) {
            // The host name may lead to a new master by now.
            connection.close("it has become a replica");
        }
    }

    /// Whether it has refused all writes, and has not been seen to take one since.
    pub fn may_refuse_writes(&self) -> bool {
        self.recovered_at.load(Relaxed) == FOR_EVER
    }

    pub fn note_write(&self, answered_at: Nanos) {
        self.recovered_at.fetch_min(answered_at, Relaxed);
    }

    /// While it refused writes, a running holder's lease may have expired. That holder has until then to take its lock back.
    pub fn recovers_at(&self) -> Nanos {
        self.recovered_at.load(Relaxed).saturating_add(RECOVERY)
    }

    /// Returns whether the connection has been silent for that long.
    pub fn replace_if_silent_for(self: &Arc<Self>, time: Nanos) -> bool {
        let silent = self.open_connection().is_some_and(|connection| connection.is_silent_for(time));
        if silent {
            self.connecting.join(&self.environment.reactor, 0, || Arc::clone(self).replace());
        }
        silent
    }

    /// Waits, for one timeout at most, until a connection that has been silent for a whole one answers or is replaced.
    pub async fn until_responsive(self: &Arc<Self>) -> Result<(), Failure> {
        let (timeout, began) = (self.dsn.timeout, clock::now());
        while self.replace_if_silent_for(timeout) {
            if clock::now() >= began + timeout {
                return Err(Failure::Timeout(timeout));
            }
            self.environment.reactor.sleep_until(clock::now() + RECONNECT_PAUSE).await;
        }
        Ok(())
    }

    async fn replace(self: Arc<Self>) -> Result<Arc<Connection>, Failure> {
        let old = self.open_connection().map(|old| (old.silent_since(), old));
        if let Some((None, working)) = old {
            return Ok(working);
        }
        self.environment.reactor.sleep_until(self.next_try_at.load(Relaxed)).await;
        let ping = old.as_ref().map(|_| match self.open_session().filter(|session| session.is_pool()) {
            Some(session) => pool::ping_all(&session.scope),
            None => redis::cmd("PING"),
        });
        let new = self.connect(ping.as_ref()).await;
        let new = new.inspect_err(|_| self.next_try_at.store(clock::now() + RECONNECT_PAUSE, Relaxed))?;
        match old {
            Some((silent_since, old)) if old.is_open() && old.silent_since() != silent_since => return Ok(old),
            Some((_, old)) => old.close("the connection went silent"),
            None => {}
        }
        Ok(Arc::clone(locked(&self.connection).insert(new)))
    }

    /// A connection that is logged in, and has answered `ping` if there is one.
    pub async fn connect(&self, ping: Option<&Cmd>) -> Result<Arc<Connection>, Failure> {
        let (Environment { reactor, inbox, .. }, timeout) = (&*self.environment, self.dsn.timeout);
        let stream = Stream::connect(reactor, &self.endpoint, self.dsn.tls.as_ref(), timeout).await?;
        let connection = Connection::new(reactor, inbox, stream);
        let Login { user, password } = &self.login;
        let commands = [
            password.as_ref().map(|password| redis::cmd("AUTH").arg(user).arg(password).take()),
            (self.db != 0).then(|| redis::cmd("SELECT").arg(self.db).take()),
        ];
        let sent: Vec<_> = commands.iter().flatten().flat_map(|command| connection.send([command])).collect();
        for sent in sent {
            connection.reply(sent, timeout).await.map_err(|failure| self.hang_up(failure))?;
        }
        if let Some(ping) = ping {
            self.expect_answer(&connection, ping).await?;
        }
        Ok(connection)
    }

    async fn expect_answer(&self, connection: &Connection, ping: &Cmd) -> Result<(), Failure> {
        match connection.request(ping, self.dsn.timeout).await {
            Err(failure) if !failure.is("NOPERM") => Err(failure),
            _ => Ok(()),
        }
    }
}
