//! Keeps a connection on one session of a primary server, and runs queries there.
//!
//! A pooler such as PgBouncer may give each transaction to another session, and a session to many clients in turn. It
//! shows by its pid, which at login is not the session's. Behind one, the connection is **pinned** to a session by an
//! open transaction for as long as it has locks. Those locks belong to the transaction: if the client dies, some poolers
//! only roll back, and then lend the session to the next client.
//!
//! That transaction has two savepoints. Rolling back to `no_locks` frees all its locks, and rolling back to `last_locks`
//! undoes a query that failed.

use super::key::{AdvisoryKey, Function, Scope};
use super::login::{PgLogin, Welcome};
use super::protocol::{Messages, PgFault, PgResponse, PgRow, ServerError, code, garbled, number};
use crate::backend::sql::dialect::IDLE_LIMIT;
use crate::backend::sql::failure::SqlFailure;
use crate::dsn;
use crate::net::Reactor;
use crate::sys::clock::{self, MILLI, Nanos};
use futures_util::future::{Either, select};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

/// Earlier servers lack `client_connection_check_interval`.
const OLDEST_VERSION: u32 = 14;
/// How often the server looks whether a client that waits has died. Until then, that client's other locks stand.
const CLIENT_CHECK_INTERVAL: Nanos = 100 * MILLI;
/// A cancellation is lost if it overtakes the statement. It is sent again after this time, which doubles.
const FIRST_CANCEL_PAUSE: Nanos = 20 * MILLI;

/// The extensions that make a server one of several writable nodes, and the names of those products.
const CLUSTERS: [(&str, &str); 5] = [
    ("bdr", "EDB Postgres Distributed (BDR)"),
    ("citus", "Citus"),
    ("multimaster", "Postgres Pro Multimaster"),
    ("pgactive", "pgactive"),
    ("spock", "pgEdge (Spock)"),
];

pub struct ServerSession {
    server: dsn::SqlDsn,
    reactor: Arc<Reactor>,
    messages: Messages,
    welcome: Welcome,
    /// Of the session that has our locks.
    pid: i32,
    is_pooled: bool,
    /// Whether the server's system lets it notice a client that dies while it waits. Windows doesn't.
    checks_client: bool,
    /// It begins each query.
    label: String,
}

/// Why a session can't begin. PgBouncer has one code for all its errors.
fn refusal(fault: PgFault) -> SqlFailure {
    const LOGIN: &str = "Check the DSN's user, password and database, and pg_hba.conf";
    let PgFault::Server(error) = &fault else { return fault.into_closed() };
    let says = |words: &[&str]| words.iter().any(|word| error.message.contains(word));
    let mend = match &error.code[..] {
        "28000" | "08P01" if says(&["no encryption", "SSL required"]) => {
            "Remove sslmode=disable from the DSN if it is there, and check pg_hba.conf"
        }
        "28000" | "28P01" | "3D000" | "42501" => LOGIN,
        "08P01" if says(&["authentication failed", "no such", "login rejected"]) => LOGIN,
        _ if says(&["statement pooling"]) => {
            "No lock is safe there. Set pool_mode to transaction or session, or connect to PostgreSQL itself"
        }
        _ => return fault.into_closed(),
    };
    SqlFailure::Refused(format!("{}. {mend}", error.cause()))
}

impl ServerSession {
    /// Behind a pooler it starts out pinned.
    pub async fn open(server: &dsn::SqlDsn, reactor: &Arc<Reactor>) -> Result<Self, SqlFailure> {
        let mut messages = Messages::connect(server, reactor).await.map_err(refusal)?;
        let welcome = PgLogin { server, reactor, messages: &mut messages }.run().await.map_err(refusal)?;
        if welcome.major_version < OLDEST_VERSION {
            return Err(SqlFailure::Refused(format!(
                "version {} doesn't notice a client that dies while it waits. Use PostgreSQL {OLDEST_VERSION} or later",
                welcome.major_version
            )));
        }
        let mut session = Self {
            server: server.clone(),
            reactor: Arc::clone(reactor),
            messages,
            welcome,
            pid: 0,
            is_pooled: false,
            checks_client: true,
            label: String::new(),
        };
        let set_up = reactor.within(clock::now() + 2 * server.timeout, session.set_up()).await;
        set_up.ok_or(SqlFailure::Silent)?.map_err(refusal)?;
        Ok(session)
    }

    /// It begins with a transaction, because a pooler may send a lone `SELECT` to a standby.
    async fn set_up(&mut self) -> Result<(), PgFault> {
        let extensions = CLUSTERS.map(|(extension, _)| extension).join(",");
        let clusters = format!("SELECT extname FROM pg_extension WHERE extname = ANY('{{{extensions}}}');");
        let installed = match self.pin(&clusters).await {
            Err(fault) if fault.has_code(&[code::INVALID_VALUE]) => {
                self.checks_client = false;
                self.exchange("ROLLBACK").await?.into_rows()?;
                self.pin(&clusters).await?
            }
            installed => installed?,
        };
        let is_installed = |extension: &str| installed.iter().flatten().any(|name| name == extension.as_bytes());
        let cluster = CLUSTERS.iter().find(|(extension, _)| is_installed(extension));
        if let Some((_, cluster)) = cluster.filter(|_| !self.server.single_node) {
            return Err(SqlFailure::locks_per_node(cluster).into());
        }
        self.is_pooled = self.pid != self.welcome.pid;
        if !self.is_pooled {
            let sql =
                format!("COMMIT; SET default_transaction_isolation = 'read committed'; {}", self.settings("SESSION"));
            self.exchange(&sql).await?.into_rows()?;
        }
        Ok(())
    }

    /// Opens a transaction, learns its session's pid, and returns the rows of `more`. It refuses a standby, which has
    /// advisory locks of its own. A primary can't become a standby without ending its sessions.
    ///
    /// At this isolation level the transaction keeps no snapshot, and so doesn't hold up VACUUM.
    async fn pin(&mut self, more: &str) -> Result<Vec<PgRow>, PgFault> {
        // Rolling back to a savepoint undoes only the settings after it.
        let sql = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; {} SAVEPOINT no_locks; {more} \
             SELECT pg_backend_pid(), pg_is_in_recovery(); SAVEPOINT last_locks",
            self.settings("LOCAL")
        );
        let mut rows = self.exchange(&sql).await?.into_rows()?;
        let [pid, is_standby] = &rows.pop().unwrap_or_default()[..] else { return Err(garbled()) };
        self.pid = number(pid).ok_or_else(garbled)?;
        match (&is_standby[..], self.messages.status) {
            (b"f", b'T') => Ok(rows),
            (b"f", _) => Err(SqlFailure::SessionNotKept.into()),
            _ => Err(SqlFailure::ReadOnly.into()),
        }
    }

    fn settings(&self, scope: &str) -> String {
        let settings = [
            ("statement_timeout", 0),
            ("lock_timeout", 0),
            ("idle_session_timeout", IDLE_LIMIT),
            ("idle_in_transaction_session_timeout", IDLE_LIMIT),
        ];
        let check = self.checks_client.then_some(("client_connection_check_interval", CLIENT_CHECK_INTERVAL));
        let newer = (self.welcome.major_version >= 17).then_some(("transaction_timeout", 0));
        settings
            .into_iter()
            .chain(check)
            .chain(newer)
            .map(|(name, time)| format!("SET {scope} {name} = {};", time / MILLI))
            .collect()
    }

    pub fn is_pooled(&self) -> bool {
        self.is_pooled
    }

    pub fn scope(&self) -> Scope {
        if self.is_pooled { Scope::Transaction } else { Scope::Session }
    }

    /// Behind a pooler, pins the connection unless it is pinned. No lock may be asked for until this has succeeded.
    pub async fn begin(&mut self) -> Result<(), PgFault> {
        if self.is_pooled && self.messages.status == b'I' {
            self.pin("").await?;
        }
        Ok(())
    }

    /// Ends the transaction and its locks, if there is one. A pooler then takes the session back.
    pub async fn commit(&mut self) -> Result<(), PgFault> {
        if self.messages.status != b'I' {
            self.exchange("COMMIT").await?.into_rows()?;
        }
        Ok(())
    }

    /// Frees the transaction's locks but for these keys, each with whether it is shared. A transaction can't unlock one
    /// key, so the session holds these for it while it drops all. The server runs that to its end even if we die.
    pub async fn keep_only(&mut self, keys: &[(AdvisoryKey, bool)]) -> Result<(), PgFault> {
        let on_all = |function| {
            let calls: Vec<_> = keys.iter().map(|(key, shared)| key.call(function, *shared)).collect();
            self.select(&format!("true = ALL(ARRAY[{}])", calls.join(",")))
        };
        let sql = format!(
            "{} ROLLBACK TO no_locks; {} {} SAVEPOINT last_locks",
            on_all(Function::TryLock(Scope::Session)),
            on_all(Function::TryLock(Scope::Transaction)),
            on_all(Function::Unlock)
        );
        let rows = self.exchange(&sql).await?.into_rows()?;
        if rows == [[b"t"]; 3] { Ok(()) } else { Err(SqlFailure::SessionNotKept.into()) }
    }

    /// It goes to the server with every later query.
    pub fn set_label(&mut self, label: String) {
        self.label = label;
    }

    /// A statement with one row. If a pooler runs it on another session than ours, it has no row and no effect.
    pub fn select(&self, expression: &str) -> String {
        if self.is_pooled {
            format!("SELECT {expression} WHERE pg_backend_pid() = {};", self.pid)
        } else {
            format!("SELECT {expression};")
        }
    }

    /// For statements that take no lock.
    pub async fn query(&mut self, sql: &str) -> Result<Vec<PgRow>, PgFault> {
        self.run(sql).await?.into_rows()
    }

    /// As `query`, but an error that the session survives comes with the rows before it.
    pub async fn run(&mut self, sql: &str) -> Result<PgResponse, PgFault> {
        let response = self.exchange(sql).await?;
        self.recover(response).await
    }

    /// As `run`, for statements that take locks. The query is cancelled once `is_unwanted`.
    pub async fn acquire(&mut self, sql: &str, is_unwanted: &(dyn Fn() -> bool + Sync)) -> Result<PgResponse, PgFault> {
        self.send_query(&[sql, if self.is_pooled { "RELEASE last_locks; SAVEPOINT last_locks" } else { "" }].concat())?;
        let response = {
            let unwanted = poll_fn(|_| if is_unwanted() { Poll::Ready(()) } else { Poll::Pending });
            match select(pin!(self.messages.response()), unwanted).await {
                Either::Left((response, _)) => response,
                Either::Right(((), mut response)) => {
                    let mut pause = FIRST_CANCEL_PAUSE;
                    loop {
                        let cancel = cancel(&self.server, &self.reactor, &self.welcome);
                        // If it fails, the wait still ends in its own time.
                        let _ = self.reactor.within(clock::now() + self.server.timeout, cancel).await;
                        if let Some(response) = self.reactor.within(clock::now() + pause, &mut response).await {
                            break response;
                        }
                        pause *= 2;
                    }
                }
            }
        };
        self.recover(response?).await
    }

    async fn exchange(&mut self, sql: &str) -> Result<PgResponse, PgFault> {
        self.send_query(sql)?;
        self.messages.response().await
    }

    /// Pgpool-II may send a lone statement to a standby, even in a transaction, and can't be told from a server. It
    /// always sends several to the primary, so a lone one gets a second that does nothing.
    fn send_query(&mut self, sql: &str) -> Result<(), PgFault> {
        let sql = sql.trim_end_matches(';');
        let second = if sql.contains(';') { "" } else { "; UNLISTEN slock" };
        Ok(self.messages.send(|output| frontend::query(&[&self.label, sql, second].concat(), output))?)
    }

    /// Makes the transaction usable again after an error. That undoes the whole query, so its rows don't count.
    async fn recover(&mut self, mut response: PgResponse) -> Result<PgResponse, PgFault> {
        match (self.is_pooled, self.messages.status) {
            (true, b'E') => {
                response.rows.clear();
                self.exchange("ROLLBACK TO last_locks").await?.into_rows().map_err(PgFault::into_closed)?;
            }
            (true, b'I') => return Err(SqlFailure::SessionNotKept.into()),
            _ => {}
        }
        Ok(response)
    }

    pub fn poll_closed(&mut self, context: &Context) -> Poll<SqlFailure> {
        loop {
            match ready!(self.messages.poll_receive(context)) {
                Ok(Message::ParameterStatus(_)) => {}
                unasked => return Poll::Ready(unasked.err().unwrap_or_else(garbled).into_closed()),
            }
        }
    }
}

/// Gives back an error that the session survives, and fails with any other fault.
pub fn unless_fatal(fault: PgFault) -> Result<ServerError, SqlFailure> {
    match fault {
        PgFault::Server(error) if !error.is_fatal => Ok(error),
        fatal => Err(fatal.into_closed()),
    }
}

/// Returns once the server has hung up, which it does after it has signalled the session. So the cancellation can't
/// strike a later statement.
async fn cancel(server: &dsn::SqlDsn, reactor: &Arc<Reactor>, welcome: &Welcome) -> Result<(), PgFault> {
    let mut messages = Messages::connect(server, reactor).await?;
    messages.send(|output| frontend::cancel_request(welcome.pid, welcome.secret, output));
    messages.receive().await.map(drop)
}

impl Drop for ServerSession {
    /// Spares the server's log a line about a lost connection.
    fn drop(&mut self) {
        self.messages.send(frontend::terminate);
    }
}
