//! One address, and the connection to it.
//!
//! A connection that has gone silent is kept until a new one has answered. If the server has only stalled, it will run
//! our commands in their order when it resumes; and one that takes no new clients still renews our leases.

use super::connection::{Connection, Listener};
use super::failure::Failure;
use super::greeting::Profile;
use crate::dsn::{self, Login};
use crate::net::{Endpoint, Reactor, SingleFlight, Stream};
use crate::sys::clock::{self, MILLI, Nanos};
use crate::sys::locked;
use redis::{Cmd, Value};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The least time from a failure to connect to the next try.
const RECONNECT_PAUSE: Nanos = 20 * MILLI;

pub struct Server {
    pub endpoint: Endpoint,
    pub reactor: Arc<Reactor>,
    pub dsn: Arc<dsn::Redis>,
    listener: Arc<dyn Listener>,
    login: Login,
    db: i64,
    connection: Mutex<Option<Arc<Connection>>>,
    connecting: SingleFlight<Result<Arc<Connection>, Failure>>,
    next_try_at: AtomicU64,
}

impl Server {
    pub fn new(
        reactor: &Arc<Reactor>,
        listener: &Arc<dyn Listener>,
        dsn: &Arc<dsn::Redis>,
        endpoint: Endpoint,
        (login, db): (&Login, i64),
    ) -> Arc<Self> {
        Arc::new(Self {
            endpoint,
            reactor: Arc::clone(reactor),
            dsn: Arc::clone(dsn),
            listener: Arc::clone(listener),
            login: login.clone(),
            db,
            connection: Mutex::default(),
            connecting: SingleFlight::default(),
            next_try_at: AtomicU64::new(0),
        })
    }

    fn open_connection(&self) -> Option<Arc<Connection>> {
        locked(&self.connection).clone().filter(|connection| connection.is_open())
    }

    pub async fn connection(self: &Arc<Self>) -> Result<Arc<Connection>, Failure> {
        match self.open_connection() {
            Some(open) => Ok(open),
            None => self.connecting.join(&self.reactor, 0, || Arc::clone(self).replace()).outcome().await,
        }
    }

    /// `Profile::read` on the connection. A proxy that hangs up on commands that it doesn't know differs from one whose
    /// server is down: it answers `PING`.
    pub async fn greet(
        self: &Arc<Self>,
        prefix: &[u8],
        is_named: bool,
        question: &Cmd,
    ) -> Result<(Arc<Connection>, Profile, Option<Value>), Failure> {
        for has_hung_up in [false, true] {
            let connection = self.connection().await?;
            if has_hung_up {
                self.ping(&connection).await.map_err(|failure| self.hang_up(failure))?;
            }
            match Profile::read(&connection, prefix, is_named, question, self.dsn.timeout).await {
                // If we closed it ourselves, the server did not hang up.
                Err(Failure::Closed(_)) if !is_named && self.open_connection().is_none() => {}
                greeting => return greeting.map(|(profile, answer)| (connection, profile, answer)),
            }
        }
        Ok((self.connection().await?, Profile::default(), None))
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
        if let Failure::Timeout(_) = failure {
            self.replace_if_silent_for(0);
        } else if let Some(connection) = self.open_connection().filter(|_| failure.is_replica()) {
            // The address may lead to a new master by now.
            self.next_try_at.store(connection.opened_at + RECONNECT_PAUSE, Relaxed);
            connection.close("it has become a replica");
        }
    }

    /// Returns whether the connection has been silent for that long.
    pub fn replace_if_silent_for(self: &Arc<Self>, time: Nanos) -> bool {
        let is_silent = self.open_connection().is_some_and(|connection| connection.is_silent_for(time));
        if is_silent {
            self.connecting.join(&self.reactor, 0, || Arc::clone(self).replace());
        }
        is_silent
    }

    /// Waits, for one timeout at most, until a connection that has been silent for a whole one answers or is replaced.
    pub async fn until_responsive(self: &Arc<Self>) -> Result<(), Failure> {
        let (timeout, began) = (self.dsn.timeout, clock::now());
        while self.replace_if_silent_for(timeout) {
            if clock::now() >= began + timeout {
                return Err(Failure::Timeout(timeout));
            }
            self.reactor.sleep_until(clock::now() + RECONNECT_PAUSE).await;
        }
        Ok(())
    }

    async fn replace(self: Arc<Self>) -> Result<Arc<Connection>, Failure> {
        let old = self.open_connection().map(|old| (old.silent_since(), old));
        if let Some((None, working)) = old {
            return Ok(working);
        }
        self.reactor.sleep_until(self.next_try_at.load(Relaxed)).await;
        let new = if old.is_some() { self.connect_and_ping().await } else { self.connect().await };
        let new = new.inspect_err(|_| self.next_try_at.store(clock::now() + RECONNECT_PAUSE, Relaxed))?;
        let mut current = locked(&self.connection);
        match old {
            Some((silent_since, old)) if old.is_open() && old.silent_since() != silent_since => return Ok(old),
            Some((_, old)) => old.close("the connection went silent"),
            None => {}
        }
        Ok(Arc::clone(current.insert(new)))
    }

    /// A new connection, after a new look-up of the host's name, on which the server has answered.
    pub async fn connect_and_ping(&self) -> Result<Arc<Connection>, Failure> {
        let connection = self.connect().await?;
        self.ping(&connection).await.map(|()| connection)
    }

    async fn connect(&self) -> Result<Arc<Connection>, Failure> {
        let stream = Stream::connect(&self.reactor, &self.endpoint, self.dsn.tls.as_ref(), self.dsn.timeout).await?;
        let connection = Connection::new(&self.reactor, &self.listener, stream);
        let Login { user, password } = &self.login;
        let commands = [
            password.as_ref().map(|password| redis::cmd("AUTH").arg(user).arg(password).take()),
            (self.db != 0).then(|| redis::cmd("SELECT").arg(self.db).take()),
        ];
        let sent: Vec<_> = commands.iter().flatten().flat_map(|command| connection.send([command])).collect();
        for sent in sent {
            connection.reply(sent, self.dsn.timeout).await.map_err(|failure| self.hang_up(failure))?;
        }
        Ok(connection)
    }

    async fn ping(&self, connection: &Connection) -> Result<(), Failure> {
        match connection.request(&redis::cmd("PING"), self.dsn.timeout).await {
            Err(failure) if !failure.is("NOPERM") => Err(failure),
            _ => Ok(()),
        }
    }
}
