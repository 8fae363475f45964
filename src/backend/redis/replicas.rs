//! Narrows the window in which a failover can forget a lock. Only a fence closes it.
//!
//! A grant counts once a replica has it, if there is one. A master that Sentinel has deposed may go on accepting writes
//! for seconds, so one that is short of a replica must also be vouched for by the Sentinels, after every grant.

use super::call::{self, Call, Effect};
use super::connection::{Connection, open_sentinel, parse};
use crate::backend::keeper::locked;
use crate::dsn::{self, Address, Route};
use crate::sys::clock::{self, SECOND};
use futures_util::StreamExt;
use futures_util::future::join;
use futures_util::stream::FuturesUnordered;
use redis::aio::MultiplexedConnection;
use redis::{ErrorKind, RedisError, RedisResult, ServerErrorKind, Value};
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tokio::time::{Instant, timeout, timeout_at};

/// How long, after the first Sentinel, the others have to answer.
const GRACE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Replicas {
    sentinels: Mutex<HashMap<usize, MultiplexedConnection>>,
    /// How many replicas the Sentinels know of.
    known: AtomicUsize,
    ask_again_at: AtomicU64,
}

/// What one Sentinel says.
struct Opinion {
    master: Address,
    epoch: u64,
    replicas: usize,
    /// It is failing over, and has not promoted a replica yet.
    deposing: bool,
}

fn trouble(kind: ServerErrorKind, what: &'static str) -> RedisError {
    (ErrorKind::Server(kind), what).into()
}

impl Replicas {
    pub async fn exchange(&self, dsn: &dsn::Redis, connection: &Connection, call: &Call) -> RedisResult<Value> {
        let command = &call.command;
        if clock::now() >= self.ask_again_at.load(Relaxed) {
            self.check_master(dsn, connection, false).await?;
        }
        if !matches!(call.effect, Effect::Acquires | Effect::Confirms) {
            return connection.run(command).await;
        }
        let key = call::routing_key(command);
        let (reply, role) = join(connection.run(command), connection.beside(key, &redis::cmd("ROLE"))).await;
        let reply = reply?;
        if call::code(&reply) == 0 {
            return Ok(reply);
        }
        // Where ROLE is refused, we can't tell a slow replica from none.
        let connected = match role.and_then(parse::<(String, i64, Vec<Value>)>) {
            Ok((_, _, replicas)) => Some(replicas.len()),
            Err(error) if error.code().is_some() => None,
            Err(error) => return Err(error),
        };
        if connected != Some(0) {
            let limit = if connected.is_some() { call::millis(dsn.timeout / 2) } else { 1 };
            let confirmed = connection.beside(key, redis::cmd("WAIT").arg(1).arg(limit)).await;
            if connected.is_some() && call::code(&confirmed?) == 0 {
                return Err(trouble(
                    ServerErrorKind::TryAgain,
                    "no replica confirmed the lock, so a failover could forget it",
                ));
            }
        }
        if connected.unwrap_or(0) < self.known.load(Relaxed) {
            self.check_master(dsn, connection, true).await?;
        }
        Ok(reply)
    }

    /// Fails as a write to a replica does if the Sentinels name another master. Their silence counts only if `strict`.
    async fn check_master(&self, dsn: &dsn::Redis, connection: &Connection, strict: bool) -> RedisResult<()> {
        let (Some(ours), Route::Sentinel { sentinels, .. }) = (&connection.master, &dsn.route) else { return Ok(()) };
        self.ask_again_at.store(clock::now() + SECOND, Relaxed);
        let limit = Duration::from_nanos(dsn.timeout / if strict { 2 } else { 10 });
        let opinions = timeout(limit, self.opinions(dsn)).await.ok().and_then(Result::ok).unwrap_or_default();
        if opinions.last().is_some_and(|latest| latest.master != *ours) {
            return Err(trouble(ServerErrorKind::ReadOnly, "the master has changed"));
        }
        if strict
            && (2 * opinions.len() < sentinels.len()
                || opinions.iter().any(|opinion| opinion.deposing && opinion.master == *ours))
        {
            return Err(trouble(
                ServerErrorKind::TryAgain,
                "the master has lost a replica, and the Sentinels don't vouch for it",
            ));
        }
        Ok(())
    }

    pub async fn find_master(&self, dsn: &dsn::Redis) -> RedisResult<Option<Address>> {
        Ok(self.opinions(dsn).await?.pop().map(|latest| latest.master))
    }

    /// Asks all Sentinels at once. They disagree for a while after a failover; the last opinion is the latest.
    async fn opinions(&self, dsn: &dsn::Redis) -> RedisResult<Vec<Opinion>> {
        let Route::Sentinel { sentinels, master, .. } = &dsn.route else { return Ok(Vec::new()) };
        let mut pending: FuturesUnordered<_> = (0..sentinels.len()).map(|at| self.opinion(dsn, at, master)).collect();
        let (mut opinions, mut failure, mut end) = (Vec::new(), None, None);
        while let Some(answer) = match end {
            Some(end) => timeout_at(end, pending.next()).await.ok().flatten(),
            None => pending.next().await,
        } {
            match answer {
                Ok(opinion) => opinions.push(opinion),
                Err(error) => failure = Some(error),
            }
            end = end.or((!opinions.is_empty()).then(|| Instant::now() + GRACE));
        }
        opinions.sort_by_key(|opinion| opinion.epoch);
        opinions.last().inspect(|latest| self.known.store(latest.replicas, Relaxed));
        failure.filter(|_| opinions.is_empty()).map_or(Ok(opinions), Err)
    }

    async fn opinion(&self, dsn: &dsn::Redis, sentinel: usize, name: &str) -> RedisResult<Opinion> {
        // A connection is put back only once it has answered.
        let kept = locked(&self.sentinels).remove(&sentinel);
        let ask = async |mut wire: MultiplexedConnection| {
            let mut questions = redis::pipe();
            questions.cmd("SENTINEL").arg("get-master-addr-by-name").arg(name).cmd("SENTINEL").arg("master").arg(name);
            let answers: ((String, u16), HashMap<String, String>) = questions.query_async(&mut wire).await?;
            locked(&self.sentinels).insert(sentinel, wire);
            RedisResult::Ok(answers)
        };
        let answered = match kept {
            Some(wire) => ask(wire).await.ok(),
            None => None,
        };
        let ((host, port), about) = match answered {
            Some(answers) => answers,
            None => ask(open_sentinel(dsn, sentinel).await?).await?,
        };
        let field = |name: &str| about.get(name).map_or("", String::as_str);
        Ok(Opinion {
            deposing: field("flags").contains("failover_in_progress")
                && (field("ip"), field("port")) == (&host, &port.to_string()),
            master: Address { host, port },
            epoch: field("config-epoch").parse().unwrap_or(0),
            replicas: field("num-slaves").parse().unwrap_or(0),
        })
    }
}
