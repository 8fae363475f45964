//! One Redis as the lock sees it: a call gets an answer or an error in time, and connections mend themselves.

use super::call::{self, Call, Effect};
use super::connection::{BLOCK, Connection, find_master, parse};
use crate::backend::keeper::locked;
use crate::dsn::{self, Route};
use crate::error::{Error, Result, fail};
use crate::sys::clock::{self, Nanos, SECOND, seconds};
use futures_util::future::join;
use redis::{Cmd, ErrorKind, RedisError, RedisResult, ServerErrorKind, Value};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::timeout;

/// How long we go on with a master before asking the Sentinels again. A deposed master may not know it yet.
const TRUST_MASTER: Nanos = SECOND;

pub struct Node {
    pub dsn: dsn::Redis,
    main: Line,
    /// For blocking commands.
    bell: Line,
    /// The last connection that went silent. Its server may yet wake up and run what it was sent.
    silent: Mutex<Option<Arc<Connection>>>,
    /// It was slow or failed last time, so a quorum of others need not wait for it.
    pub lagging: AtomicBool,
    master_trusted_until: AtomicU64,
    had_replica: AtomicBool,
}

pub struct Reply {
    pub value: Value,
    /// An earlier send of the same call got no answer, and this same server may have run it.
    pub repeated: bool,
}

/// A connection that is opened when first needed.
#[derive(Default)]
struct Line {
    open: Mutex<Option<Arc<Connection>>>,
    opening: tokio::sync::Mutex<()>,
}

impl Line {
    fn current(&self) -> Option<Arc<Connection>> {
        locked(&self.open).clone()
    }

    async fn get(&self, dsn: &dsn::Redis) -> RedisResult<Arc<Connection>> {
        // Calls that came earlier go first, so that a release never overtakes its acquire.
        let _turn = self.opening.lock().await;
        if let Some(open) = self.current() {
            return Ok(open);
        }
        let opened = Arc::new(Box::pin(Connection::open(dsn)).await?);
        Ok(Arc::clone(locked(&self.open).insert(opened)))
    }

    fn close(&self, connection: &Arc<Connection>) -> Option<Arc<Connection>> {
        locked(&self.open).take_if(|open| Arc::ptr_eq(open, connection))
    }
}

/// Whether a new connection might do better.
fn needs_reconnect(error: &RedisError) -> bool {
    error.is_io_error()
        || error.is_unrecoverable_error()
        || error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly)
}

fn trouble(what: &'static str) -> RedisError {
    (ErrorKind::Server(ServerErrorKind::TryAgain), what).into()
}

impl Node {
    pub fn new(dsn: &dsn::Redis) -> Self {
        Self {
            dsn: dsn.clone(),
            main: Line::default(),
            bell: Line::default(),
            silent: Mutex::default(),
            lagging: AtomicBool::default(),
            master_trusted_until: AtomicU64::default(),
            had_replica: AtomicBool::default(),
        }
    }

    pub fn connected(&self) -> bool {
        locked(&self.main.open).is_some()
    }

    pub fn replicated(&self) -> bool {
        matches!(self.dsn.route, Route::Sentinel { .. } | Route::Cluster(_))
    }

    pub async fn call(&self, call: &Call, patience: Nanos) -> Result<Reply> {
        if call.effect == Effect::Undoes
            && let Some(silent) = locked(&self.silent).clone()
        {
            let undo = call.command.clone();
            tokio::spawn(timeout(Duration::from_nanos(self.dsn.timeout), async move { silent.run(&undo).await }));
        }
        let mut used = None;
        let reply = self.within(patience, self.call_twice(call, &mut used)).await;
        if let Some(connection) = used.and_then(|used| self.main.close(&used)) {
            *locked(&self.silent) = Some(connection);
        }
        self.lagging.store(reply.is_err(), Relaxed);
        reply
    }

    async fn within<T>(&self, patience: Nanos, step: impl Future<Output = RedisResult<T>>) -> Result<T> {
        let limit = patience.min(self.dsn.timeout);
        match timeout(Duration::from_nanos(limit), step).await {
            Ok(outcome) => outcome.map_err(|error| self.failure(&error)),
            Err(_) => Err(self.no_answer(limit)),
        }
    }

    pub fn no_answer(&self, limit: Nanos) -> Box<Error> {
        let mend = "Check that it runs and can be reached, or raise the DSN option timeout";
        fail!(Down, "{} did not answer within {:.3} s. {mend}.", self.dsn, seconds(limit.min(self.dsn.timeout)))
    }

    /// Leaves the connection in `used` while it is waiting for an answer there.
    async fn call_twice(&self, call: &Call, used: &mut Option<Arc<Connection>>) -> RedisResult<Reply> {
        let first = Arc::clone(used.insert(self.main.get(&self.dsn).await?));
        // A connection that is known to be closed fails at once, with nothing sent.
        let mut exchange = std::pin::pin!(self.exchange(&first, call, &call.command));
        let (sent, outcome) = match futures_util::poll!(&mut exchange) {
            std::task::Poll::Ready(outcome) => (false, outcome),
            std::task::Poll::Pending => (true, exchange.await),
        };
        *used = None;
        if !outcome.as_ref().is_err_and(needs_reconnect) {
            return outcome.map(|value| Reply { value, repeated: false });
        }
        self.main.close(&first);
        let second = Arc::clone(used.insert(self.main.get(&self.dsn).await?));
        let outcome = self.exchange(&second, call, call.repeat.as_ref().unwrap_or(&call.command)).await;
        *used = None;
        let value = outcome.inspect_err(|error| drop(needs_reconnect(error).then(|| self.main.close(&second))))?;
        Ok(Reply { value, repeated: sent && first.run_id.is_some() && first.run_id == second.run_id })
    }

    async fn exchange(&self, connection: &Connection, call: &Call, command: &Cmd) -> RedisResult<Value> {
        if self.replicated() {
            Box::pin(self.exchange_replicated(connection, call, command)).await
        } else {
            connection.run(command).await
        }
    }

    /// A failover forgets what no replica has, so a grant counts only once one has it, if there is one.
    async fn exchange_replicated(&self, connection: &Connection, call: &Call, command: &Cmd) -> RedisResult<Value> {
        if clock::now() >= self.master_trusted_until.load(Relaxed) {
            self.check_master(connection).await?;
        }
        if call.effect != Effect::Grants {
            return connection.run(command).await;
        }
        let key = call::routing_key(command);
        let (reply, role) = join(connection.run(command), connection.beside(key, &redis::cmd("ROLE"))).await;
        let reply = reply?;
        // Where ROLE is refused, we can't tell a slow replica from none.
        let has_replica = match role.and_then(parse::<(String, i64, Vec<Value>)>) {
            Ok((_, _, replicas)) => Some(!replicas.is_empty()),
            Err(error) if error.code().is_some() => None,
            Err(error) => return Err(error),
        };
        if has_replica == Some(false) && self.had_replica.load(Relaxed) {
            // The replica may be gone because it is the master now.
            self.check_master(connection).await?;
        }
        self.had_replica.store(has_replica == Some(true), Relaxed);
        if call::code(&reply) > 0 && has_replica != Some(false) {
            let limit = if has_replica.is_some() { call::millis(self.dsn.timeout / 2) } else { 1 };
            let confirmed = connection.beside(key, redis::cmd("WAIT").arg(1).arg(limit)).await;
            if has_replica.is_some() && call::code(&confirmed?) == 0 {
                return Err(trouble("no replica confirmed the lock, so a failover could forget it"));
            }
        }
        Ok(reply)
    }

    /// Fails as a write to a replica does if the Sentinels name another master. Their silence changes nothing.
    async fn check_master(&self, connection: &Connection) -> RedisResult<()> {
        let Some(master) = &connection.master else { return Ok(()) };
        self.master_trusted_until.store(clock::now() + TRUST_MASTER, Relaxed);
        match timeout(Duration::from_nanos(self.dsn.timeout / 10), find_master(&self.dsn)).await {
            Ok(Ok(named)) if named != *master => {
                *locked(&self.bell.open) = None;
                Err((ErrorKind::Server(ServerErrorKind::ReadOnly), "the master has changed").into())
            }
            _ => Ok(()),
        }
    }

    /// Blocks for a while on a list. `Err` if that doesn't work here, or not now.
    pub async fn pop(&self, list: &[u8]) -> Result<Option<Vec<u8>>> {
        let connection = self.within(self.dsn.timeout, self.bell.get(&self.dsn)).await?;
        let mut command = redis::cmd("BLPOP");
        let popped = timeout(3 * BLOCK, connection.run(command.arg(list).arg(BLOCK.as_secs()))).await;
        let popped = popped.unwrap_or_else(|_| Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into()));
        let popped = popped.and_then(parse::<Option<(Vec<u8>, Vec<u8>)>>).map_err(|error| {
            drop(needs_reconnect(&error).then(|| self.bell.close(&connection)));
            self.failure(&error)
        });
        Ok(popped?.map(|(_, message)| message))
    }

    pub async fn scan(&self, pattern: &[u8]) -> Result<Vec<Vec<u8>>> {
        let limit = self.dsn.timeout;
        self.call(&Call::plain(redis::cmd("EXISTS").arg(pattern)), limit)
            .await
            .err()
            .filter(|error| matches!(**error, Error::Down(_)))
            .map_or(Ok(()), Err)?;
        let connection = self.within(limit, self.main.get(&self.dsn)).await?;
        let mut keys = Vec::new();
        for slot in self.within(limit, connection.masters()).await? {
            let mut cursor = 0;
            loop {
                let (next, found) = self.within(limit, connection.scan(slot, cursor, pattern)).await?;
                keys.extend(found);
                cursor = next;
                if cursor == 0 {
                    break;
                }
            }
        }
        Ok(keys)
    }

    fn failure(&self, error: &RedisError) -> Box<Error> {
        let (dsn, text) = (&self.dsn, error.to_string());
        // Redis repeats the arguments of a command that it doesn't know, which may be a password or a token.
        let cause = text.split(", with args").next().unwrap_or_default().trim_end_matches(['.', ' ']);
        match (error.kind(), error.code()) {
            (ErrorKind::AuthenticationFailed, _) | (_, Some("NOAUTH" | "WRONGPASS")) => {
                fail!(Unusable, "{dsn} refuses the login: authentication failed. Check the DSN's user and password.")
            }
            (_, Some("NOPERM")) => {
                fail!(Unusable, "{dsn} refuses: {cause}. Let this ACL user run scripts on keys under the prefix.")
            }
            (ErrorKind::InvalidClientConfig, _) => fail!(Unusable, "{dsn} can't be used: {cause}. Correct the DSN."),
            (_, Some("MOVED")) if !self.replicated() => {
                fail!(Unusable, "{dsn} is a cluster node. Use redis+cluster://.")
            }
            (_, Some("OOM")) => fail!(Down, "{dsn} is out of memory: {cause}. Raise its maxmemory."),
            (_, Some("READONLY")) => {
                fail!(Down, "{dsn} is a READONLY replica. Name the master, or use redis+sentinel://.")
            }
            _ if cause.contains("invalid peer certificate") => {
                fail!(
                    Unusable,
                    "{dsn} isn't trusted: {cause}. Check the host name, and name its authority in the DSN option ca."
                )
            }
            _ => fail!(Down, "{dsn} can't answer: {cause}. Check that it runs and can be reached."),
        }
    }
}
