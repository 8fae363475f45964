//! Keeps a connection on one session of a primary server, and runs calls and queries there.
//!
//! A pooler such as PgBouncer may give each transaction to another session, and a session to many clients in turn. It
//! shows by its pid, which at login is not the session's. Behind one, the connection is **pinned** to a session by an
//! open transaction for as long as it has locks. If the client dies then, the pooler ends that session.

use super::login::{PgLogin, Welcome};
use super::protocol::{Call, Incoming, Messages, PgFault, PgRow, Response, ServerError, garbled};
use crate::backend::sql::dialect::IDLE_LIMIT;
use crate::backend::sql::failure::SqlFailure;
use crate::dsn;
use crate::net::Reactor;
use crate::sys::clock::{self, MILLI, Nanos};
use futures_util::future::{Either, select};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use smallvec::SmallVec;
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

pub type Responses = SmallVec<[Result<i64, PgFault>; 1]>;

pub struct ServerSession {
    server: dsn::SqlDsn,
    reactor: Arc<Reactor>,
    messages: Messages,
    welcome: Welcome,
    /// Of the session that has our locks.
    pid: i64,
    is_pooled: bool,
    /// It begins each query.
    label: String,
    label_is_sent: bool,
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
        "08P01" if says(&["statement pooling"]) => {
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
            label: String::new(),
            label_is_sent: true,
        };
        let set_up = reactor.within(clock::now() + 2 * server.timeout, session.set_up()).await;
        set_up.ok_or(SqlFailure::Silent)?.map_err(refusal)?;
        Ok(session)
    }

    async fn set_up(&mut self) -> Result<(), PgFault> {
        self.ask_identity();
        self.read_identity().await?;
        self.is_pooled = self.pid != i64::from(self.welcome.pid);
        if self.is_pooled {
            return self.begin().await;
        }
        self.send_query(&format!(
            "SET default_transaction_isolation = 'read committed'; {}",
            self.settings("SESSION")
        ))?;
        self.messages.response().await.map(drop)
    }

    fn ask_identity(&mut self) {
        self.messages.send_call(Call::BACKEND_PID);
        self.messages.send_call(Call::IS_IN_RECOVERY);
    }

    /// Learns the session's pid, and refuses a standby, which has advisory locks of its own. A primary can't become a
    /// standby without ending its sessions.
    async fn read_identity(&mut self) -> Result<(), PgFault> {
        self.pid = self.messages.response().await?.number;
        if self.messages.response().await?.number == 0 { Ok(()) } else { Err(SqlFailure::ReadOnly.into()) }
    }

    fn settings(&self, scope: &str) -> String {
        let settings = [
            ("statement_timeout", 0),
            ("lock_timeout", 0),
            ("idle_session_timeout", IDLE_LIMIT),
            ("idle_in_transaction_session_timeout", IDLE_LIMIT),
            ("client_connection_check_interval", CLIENT_CHECK_INTERVAL),
        ];
        let newer = (self.welcome.major_version >= 17).then_some(("transaction_timeout", 0));
        settings
            .into_iter()
            .chain(newer)
            .map(|(name, time)| format!("SET {scope} {name} = {};", time / MILLI))
            .collect()
    }

    pub fn is_pooled(&self) -> bool {
        self.is_pooled
    }

    pub fn pid(&self) -> i64 {
        self.pid
    }

    /// Opens a transaction, if there is none. Behind a pooler, no lock may be asked for until this has succeeded, or it
    /// could stay in the pool.
    ///
    /// At this isolation level the transaction keeps no snapshot, and so doesn't hold up VACUUM. An error aborts it
    /// only back to the savepoint, which keeps the settings.
    pub async fn begin(&mut self) -> Result<(), PgFault> {
        if self.messages.status != b'I' {
            return Ok(());
        }
        self.send_query(&format!("BEGIN ISOLATION LEVEL READ COMMITTED; {} SAVEPOINT slock", self.settings("LOCAL")))?;
        self.ask_identity();
        self.messages.response().await?;
        self.read_identity().await?;
        if self.messages.status == b'T' { Ok(()) } else { Err(garbled()) }
    }

    /// Ends the transaction, if there is one. A pooler then takes the session back, so it must have no locks.
    pub async fn commit(&mut self) -> Result<(), PgFault> {
        if self.messages.status != b'I' {
            self.send_query("COMMIT")?;
            self.messages.response().await?;
        }
        Ok(())
    }

    /// The server gets it with the next calls or query.
    pub fn set_label(&mut self, label: String) {
        self.label_is_sent &= label == self.label;
        self.label = label;
    }

    /// Makes all calls in one round trip. After a failed one, the rest may have no response or fail with
    /// `code::NOT_RUN`.
    pub async fn call_all(&mut self, calls: impl ExactSizeIterator<Item = Call>) -> Result<Responses, PgFault> {
        let (count, sends_label) = (calls.len(), !std::mem::replace(&mut self.label_is_sent, true));
        if sends_label {
            // Unlike a query, this is answered together with the first call.
            self.messages.send(|output| frontend::parse("", &self.label, [], output))?;
        }
        for call in calls {
            self.messages.send_call(call);
        }
        let mut responses = Responses::new();
        if sends_label && let Err(fault) = self.messages.receive().await {
            // The server now skips all messages up to a Sync.
            responses.push(Err(PgFault::Server(unless_fatal(fault)?)));
            self.messages.send(frontend::sync);
            self.messages.response().await?;
            self.label_is_sent = false;
        } else {
            for _ in 0..count {
                responses.push(match self.messages.response().await {
                    Ok(response) => Ok(response.number),
                    Err(fault) => Err(PgFault::Server(unless_fatal(fault)?)),
                });
            }
        }
        self.recover().await?;
        Ok(responses)
    }

    pub async fn query(&mut self, sql: &str) -> Result<Vec<PgRow>, PgFault> {
        self.send_query(sql)?;
        let response = self.messages.response().await;
        self.conclude(response).await
    }

    /// As `query`, but cancels the statement once `is_unwanted`.
    pub async fn query_until(
        &mut self,
        sql: &str,
        is_unwanted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<PgRow>, PgFault> {
        self.send_query(sql)?;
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
        self.conclude(response).await
    }

    fn send_query(&mut self, sql: &str) -> Result<(), PgFault> {
        self.label_is_sent = true;
        Ok(self.messages.send(|output| frontend::query(&[&self.label, sql].concat(), output))?)
    }

    async fn conclude(&mut self, response: Result<Response, PgFault>) -> Result<Vec<PgRow>, PgFault> {
        let fault = match response {
            Ok(response) => return Ok(response.rows),
            Err(fault) => PgFault::Server(unless_fatal(fault)?),
        };
        self.recover().await?;
        Err(fault)
    }

    /// Makes the transaction usable again after an error. Our locks belong to the session, and stay.
    async fn recover(&mut self) -> Result<(), PgFault> {
        if self.messages.status == b'E' {
            self.send_query("ROLLBACK TO slock")?;
            self.messages.response().await.map_err(PgFault::into_closed)?;
        }
        Ok(())
    }

    pub fn poll_closed(&mut self, context: &Context) -> Poll<SqlFailure> {
        loop {
            match ready!(self.messages.poll_receive(context)) {
                Ok(Incoming::Message(Message::ParameterStatus(_))) => {}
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
