//! One Redis as the lock sees it: a call gets an answer or an error in time, and connections mend themselves.

use super::call::{Call, Effect, Token};
use super::connection::{BLOCK, Connection, parse};
use super::errors::{explain, needs_reconnect};
use super::replicas::Replicas;
use crate::backend::keeper::locked;
use crate::dsn::{self, Route};
use crate::error::{Error, Result, fail};
use crate::sys::clock::{FOR_EVER, Nanos, seconds};
use redis::{RedisResult, Value};
use std::collections::HashSet;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;
use tokio::time::timeout;

pub struct Node {
    pub dsn: dsn::Redis,
    main: Line,
    /// For blocking commands.
    bell: Line,
    /// The last connection that went silent, and the acquires that its server may yet wake up and run.
    silent: Mutex<Option<(Arc<Connection>, HashSet<Token>)>>,
    /// It was slow or failed last time, so a quorum of others need not wait for it.
    pub lagging: AtomicBool,
    reopening: AtomicBool,
    replicas: Replicas,
}

pub struct Reply {
    pub value: Value,
    /// It took a second connection.
    pub resent: bool,
    /// This same server may have run another copy of the call.
    pub repeated: bool,
}

/// A connection that is opened when first needed.
#[derive(Default)]
struct Line {
    open: Mutex<Option<Arc<Connection>>>,
    opening: tokio::sync::Mutex<()>,
}

impl Line {
    fn close(&self, connection: &Arc<Connection>) {
        locked(&self.open).take_if(|open| Arc::ptr_eq(open, connection));
    }
}

impl Node {
    pub fn new(dsn: &dsn::Redis) -> Self {
        Self {
            dsn: dsn.clone(),
            main: Line::default(),
            bell: Line::default(),
            silent: Mutex::default(),
            lagging: AtomicBool::default(),
            reopening: AtomicBool::default(),
            replicas: Replicas::default(),
        }
    }

    pub fn connected(&self) -> bool {
        locked(&self.main.open).is_some()
    }

    pub fn clustered(&self) -> bool {
        matches!(self.dsn.route, Route::Cluster(_))
    }

    pub fn replicated(&self) -> bool {
        matches!(self.dsn.route, Route::Sentinel { .. } | Route::Cluster(_))
    }

    async fn open(&self) -> RedisResult<Arc<Connection>> {
        let master = self.replicas.find_master(&self.dsn).await?;
        Ok(Arc::new(Connection::open(&self.dsn, master).await?))
    }

    async fn connection(&self, line: &Line) -> RedisResult<Arc<Connection>> {
        // Calls that came earlier go first, so that a release never overtakes its acquire.
        let _turn = line.opening.lock().await;
        if let Some(open) = locked(&line.open).clone() {
            return Ok(open);
        }
        let opened = self.open().await?;
        Ok(Arc::clone(locked(&line.open).insert(opened)))
    }

    fn drop_failed(self: &Arc<Self>, connection: &Arc<Connection>) {
        if !self.clustered() {
            self.main.close(connection);
            // The master may have changed.
            locked(&self.bell.open).take_if(|_| self.replicated());
        } else if !self.reopening.swap(true, Relaxed) {
            // Its slots may have a new master. The old connection serves the other masters until that is known.
            let node = Arc::clone(self);
            tokio::spawn(async move {
                if let Ok(opened) = node.within(FOR_EVER, node.open()).await {
                    *locked(&node.main.open) = Some(opened);
                }
                node.reopening.store(false, Relaxed);
            });
        }
    }

    pub async fn call(self: &Arc<Self>, call: &Call, patience: Nanos) -> Result<Reply> {
        let chased = call.effect == Effect::Undoes && self.chase(call);
        let mut used = None;
        let reply = self.within(patience, pin!(self.call_twice(call, &mut used))).await;
        if let Some(connection) = used {
            self.drop_failed(&connection);
            if call.effect == Effect::Acquires {
                let mut silent = locked(&self.silent);
                silent.take_if(|(earlier, _)| !Arc::ptr_eq(earlier, &connection));
                silent.get_or_insert((connection, HashSet::new())).1.insert(call.token);
            }
        }
        self.lagging.store(reply.is_err(), Relaxed);
        reply.map(|reply| Reply { repeated: reply.repeated || chased, ..reply })
    }

    /// Sends an undo down the silent connection too, if its acquire went that way.
    fn chase(&self, undo: &Call) -> bool {
        let mut silent = locked(&self.silent);
        let Some(connection) =
            silent.as_mut().and_then(|(connection, tokens)| tokens.remove(&undo.token).then(|| Arc::clone(connection)))
        else {
            return false;
        };
        silent.take_if(|(_, tokens)| tokens.is_empty());
        let undo = undo.command.clone();
        tokio::spawn(timeout(Duration::from_nanos(self.dsn.timeout), async move { connection.run(&undo).await }));
        true
    }

    async fn within<T>(&self, patience: Nanos, step: impl Future<Output = RedisResult<T>>) -> Result<T> {
        let limit = patience.min(self.dsn.timeout);
        match timeout(Duration::from_nanos(limit), step).await {
            Ok(outcome) => outcome.map_err(|error| explain(&self.dsn, self.replicated(), &error)),
            Err(_) => Err(self.no_answer(limit)),
        }
    }

    pub fn no_answer(&self, limit: Nanos) -> Box<Error> {
        let mend = "Check that it runs and can be reached, or raise the DSN option timeout";
        fail!(Down, "{} did not answer within {:.3} s. {mend}.", self.dsn, seconds(limit.min(self.dsn.timeout)))
    }

    /// Leaves the connection in `used` while it is waiting for an answer there.
    async fn call_twice(self: &Arc<Self>, call: &Call, used: &mut Option<Arc<Connection>>) -> RedisResult<Reply> {
        let ready = self.main.opening.try_lock().ok().and_then(|_turn| locked(&self.main.open).clone());
        let first = Arc::clone(used.insert(match ready {
            Some(open) => open,
            None => Box::pin(self.connection(&self.main)).await?,
        }));
        // A connection that is known to be closed fails at once, with nothing sent.
        let mut exchange = pin!(self.exchange(&first, call));
        let (sent, outcome) = match futures_util::poll!(&mut exchange) {
            Poll::Ready(outcome) => (false, outcome),
            Poll::Pending => (true, exchange.await),
        };
        *used = None;
        if !outcome.as_ref().is_err_and(needs_reconnect) {
            return outcome.map(|value| Reply { value, resent: false, repeated: false });
        }
        self.drop_failed(&first);
        let second = Arc::clone(used.insert(Box::pin(self.connection(&self.main)).await?));
        let outcome = Box::pin(self.exchange(&second, call)).await;
        *used = None;
        let value = outcome.inspect_err(|error| _ = needs_reconnect(error).then(|| self.drop_failed(&second)))?;
        Ok(Reply { value, resent: true, repeated: sent && first.run_id.is_some() && first.run_id == second.run_id })
    }

    async fn exchange(&self, connection: &Connection, call: &Call) -> RedisResult<Value> {
        match &call.pipeline {
            Some(pipeline) => Box::pin(connection.run_all(pipeline)).await,
            None if self.replicated() => Box::pin(self.replicas.exchange(&self.dsn, connection, call)).await,
            None => connection.run(&call.command).await,
        }
    }

    /// Blocks for a while on a list. `Err` if that doesn't work here, or not now.
    pub async fn pop(&self, list: &[u8]) -> Result<Option<Vec<u8>>> {
        let connection = self.within(FOR_EVER, self.connection(&self.bell)).await?;
        let mut command = redis::cmd("BLPOP");
        let popped = timeout(3 * BLOCK, connection.run(command.arg(list).arg(BLOCK.as_secs()))).await;
        let popped = popped.unwrap_or_else(|_| Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into()));
        let popped = popped.and_then(parse::<Option<(Vec<u8>, Vec<u8>)>>).map_err(|error| {
            needs_reconnect(&error).then(|| self.bell.close(&connection));
            explain(&self.dsn, self.replicated(), &error)
        });
        Ok(popped?.map(|(_, message)| message))
    }

    pub async fn scan(self: &Arc<Self>, pattern: &[u8]) -> Result<Vec<Vec<u8>>> {
        // Any call mends a connection that has gone stale.
        self.call(&Call::plain(redis::cmd("EXISTS").arg(pattern)), FOR_EVER)
            .await
            .err()
            .filter(|error| matches!(**error, Error::Down(_)))
            .map_or(Ok(()), Err)?;
        let connection = self.within(FOR_EVER, self.connection(&self.main)).await?;
        let mut keys = Vec::new();
        for slot in self.within(FOR_EVER, connection.masters()).await? {
            let mut cursor = Some(0);
            while let Some(from) = cursor {
                let (next, found) = self.within(FOR_EVER, connection.scan(slot, from, pattern)).await?;
                keys.extend(found);
                cursor = Some(next).filter(|&next| next != 0);
            }
        }
        Ok(keys)
    }
}
