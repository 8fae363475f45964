//! Locks that belong to a session on an SQL server. They end with its connection.
//!
//! `client` takes locks, in the order that `turns` gives the thread's own callers, on a `session` that `pool` chooses.
//! A `dialect` turns commands into one server's SQL, and sends it down a `wire`.

mod client;
mod dialect;
mod failure;
mod hold;
mod mysql;
mod pool;
mod postgresql;
mod session;
mod turns;
mod wake;
mod wire;

use super::call::{Call, Outcomes, Released, no_thread};
use super::operation::Operation;
use super::traits::{Backend, Batches, Claim, Context, Detail, Facts, Key, Notice};
use super::{Grant, View};
use crate::dsn;
use crate::error::{Result, fail};
use crate::net::Driver;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use crate::sys::locked;
use client::SqlClient;
use dialect::{Dialect, SqlAnswer, SqlValue, Verb};
use failure::SqlFailure;
use hold::SqlHold;
use pool::SessionPool;
use session::{SessionHealth, SqlSession};
use slab::Slab;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::task::Poll;

/// For a look that only adds details to an exception.
const GLANCE: Nanos = 250 * MILLI;

pub fn open_mysql(server: &dsn::SqlDsn, context: Rc<Context>) -> Box<dyn Backend> {
    SqlBackend::open(Arc::new(mysql::MySql::new(server)), context)
}

pub fn open_postgresql(server: &dsn::SqlDsn, context: Rc<Context>) -> Box<dyn Backend> {
    SqlBackend::open(Arc::new(postgresql::PostgreSql::new(server)), context)
}

struct SqlBackend {
    dialect: Arc<dyn Dialect>,
    context: Rc<Context>,
    /// The revision of the context that the dialect has been told of.
    introduced: Option<u64>,
    started: Option<(Arc<Core>, Rc<Driver>)>,
}

/// What the back end shares with its pending operations.
struct Core {
    /// By grant.
    holds: Mutex<Slab<SqlHold>>,
    client: SqlClient,
    notices: Mutex<Vec<Notice>>,
}

impl SqlBackend {
    fn open(dialect: Arc<dyn Dialect>, context: Rc<Context>) -> Box<dyn Backend> {
        Box::new(Self { dialect, context, introduced: None, started: None })
    }

    fn start<T: Send + 'static, F>(&mut self, work: impl FnOnce(Arc<Core>) -> F) -> Operation<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let revision = self.context.revision.get();
        if self.introduced.replace(revision) != Some(revision) {
            self.dialect.introduce(&self.context.caller.borrow());
        }
        match self.started() {
            Ok((core, driver)) => Call::new(&driver, work(core)).start(),
            Err(error) => Operation::Done(Err(error)),
        }
    }

    /// The releases are submitted at once, and answered later.
    fn release_holds<T: Released>(&self, holds: &[(Key, Grant)]) -> Operation<T> {
        let (core, driver) = self.started.as_ref().expect("a hold was granted");
        let names: Vec<_> = holds.iter().map(|(key, _)| key.name().to_vec()).collect();
        let take = |grant: &Grant| locked(&core.holds).remove(grant.id as usize);
        let answers: Vec<_> = holds.iter().map(|(_, grant)| take(grant).release()).collect();
        let (dialect, core) = (Arc::clone(&self.dialect), Arc::clone(core));
        let work = async move {
            let mut outcomes = Outcomes::new();
            for answer in answers {
                outcomes.push(verdict(answer.await, &*dialect).map(drop));
            }
            outcomes
        };
        let notify =
            move |at: usize, error| locked(&core.notices).push(Notice::Release { name: names[at].clone(), error });
        Call::release(driver, work, notify).start()
    }

    /// The first use starts the background thread.
    fn started(&mut self) -> Result<(Arc<Core>, Rc<Driver>)> {
        if let Some(started) = &self.started {
            return Ok(started.clone());
        }
        let mut driver = Driver::start().map_err(no_thread)?;
        let client = SqlClient::new(SessionPool::new(Arc::clone(&self.dialect), Arc::clone(driver.reactor())));
        let core = Arc::new(Core { holds: Mutex::default(), client, notices: Mutex::default() });
        let watched = Arc::clone(&core);
        driver.has_backlog = Box::new(move || watched.client.pool.any(SqlSession::has_queue));
        Ok(self.started.insert((core, Rc::new(driver))).clone())
    }
}

impl Core {
    fn dialect(&self) -> &dyn Dialect {
        &*self.client.pool.dialect
    }

    fn grant(&self, hold: SqlHold) -> Grant {
        Grant::new(locked(&self.holds).insert(hold) as u64, 0, false)
    }

    /// Gives the work until the deadline, whatever the DSN allows for each step.
    async fn by<T>(
        &self,
        deadline: Nanos,
        work: impl Future<Output = std::result::Result<T, SqlFailure>>,
    ) -> Result<T> {
        let outcome = self.client.pool.reactor.within(deadline, work).await.unwrap_or(Err(SqlFailure::Silent));
        outcome.map_err(|failure| failure.into_error(self.dialect()))
    }
}

/// What the answer to a release, a check or a fence says about the hold.
fn verdict(answer: SqlAnswer, server: &dyn Dialect) -> Result<SqlValue> {
    match answer {
        Ok(SqlValue::No) => Err(fail!(Ended, "the session on {server} no longer has it")),
        answer => answer.map_err(|failure| failure.into_hold_error(server)),
    }
}

impl Backend for SqlBackend {
    fn acquire(&mut self, key: Key, &claim: &Claim) -> Operation<Option<Grant>> {
        let (name, began) = (self.dialect.lock_name(key), clock::now());
        self.start(move |core| async move {
            let acquired = core.by(FOR_EVER, core.client.acquire(name, claim, began)).await?;
            Ok(acquired.map(|acquired| {
                let grant = core.grant(acquired.hold);
                if acquired.waited { grant.after_wait() } else { grant }
            }))
        })
    }

    fn release(&mut self, key: Key, grant: Grant) -> Operation<()> {
        self.release_holds(&[(key, grant)])
    }

    fn remaining(&mut self, _: Key, grant: Grant) -> Operation<Nanos> {
        self.start(|core| {
            let answer = locked(&core.holds)[grant.id as usize].ask(Verb::Check);
            async move { verdict(answer.await, core.dialect()).map(|_| FOR_EVER) }
        })
    }

    fn known_remaining(&mut self, _: Key, grant: Grant) -> Result<Nanos> {
        let (core, driver) = self.started()?;
        driver.watch_sockets();
        let failure = match locked(&core.holds)[grant.id as usize].health() {
            SessionHealth::Ended(failure) => failure,
            SessionHealth::Demoted => SqlFailure::ReadOnly,
            _ => return Ok(FOR_EVER),
        };
        Err(fail!(Ended, "{}", failure.into_hold_error(core.dialect()).cause()))
    }

    fn inspect(&mut self, key: Key, detail: Detail) -> Operation<View> {
        let (name, identity) = (self.dialect.lock_name(key), key.identity.to_vec());
        let deadline = if detail == Detail::Holders { clock::now() + GLANCE } else { FOR_EVER };
        self.start(move |core| async move {
            let mut locks = core.by(deadline, core.client.look_up(Verb::Inspect, name)).await?;
            Ok(View { identity, ..locks.pop().unwrap_or_default() })
        })
    }

    fn fence(&mut self, _: Key, grant: Grant) -> Operation<u64> {
        self.start(|core| {
            let answer = locked(&core.holds)[grant.id as usize].ask(Verb::Fence);
            async move {
                let SqlValue::Fence(fence) = verdict(answer.await, core.dialect())? else {
                    unreachable!("it is a fence or no")
                };
                Ok(fence)
            }
        })
    }

    fn list(&mut self, prefix: &[u8]) -> Operation<Vec<View>> {
        let prefix = prefix.into();
        self.start(|core| async move { core.by(FOR_EVER, core.client.look_up(Verb::List, prefix)).await })
    }

    /// On a connection of its own, so that no session with locks is disturbed.
    fn facts(&mut self, _: Key) -> Operation<Vec<Facts>> {
        self.start(|core| async move {
            let ask = async {
                let mut connection = core.dialect().connect(&core.client.pool.reactor).await?;
                let (limit, used) = connection.count_connections().await?;
                Ok(vec![vec![
                    ("server", core.dialect().to_string()),
                    ("pooled", u8::from(connection.is_pooled()).to_string()),
                    ("maxclients", limit.to_string()),
                    ("connected_clients", used.saturating_sub(1).to_string()),
                ]])
            };
            core.by(clock::now() + 5 * core.dialect().timeout(), ask).await
        })
    }

    fn batches(&mut self) -> Option<&mut dyn Batches> {
        Some(self)
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.started.as_ref().map(|(core, _)| std::mem::take(&mut *locked(&core.notices))).unwrap_or_default()
    }

    fn finish(&mut self) {
        let Some((core, driver)) = &self.started else { return };
        let (pool, end) = (&core.client.pool, clock::now() + self.dialect.timeout().min(SECOND));
        // `block_on` polls again after each answer, so this needs no waker.
        let mut answered =
            poll_fn(|_| if pool.any(SqlSession::has_commands) { Poll::Pending } else { Poll::Ready(()) });
        while driver.block_on(Pin::new(&mut answered), MILLI).is_pending() && clock::now() < end {}
    }
}

impl Batches for SqlBackend {
    fn try_acquire_all(&mut self, keys: &[Key], &claim: &Claim) -> Operation<Vec<Option<Grant>>> {
        let (names, began) = (keys.iter().map(|&key| self.dialect.lock_name(key)).collect(), clock::now());
        self.start(move |core| async move {
            let holds = core.by(FOR_EVER, core.client.try_acquire_all(names, claim, began)).await?;
            Ok(holds.into_iter().map(|hold| hold.map(|hold| core.grant(hold))).collect())
        })
    }

    fn release_all(&mut self, holds: &[(Key, Grant)]) -> Operation<Vec<Result<()>>> {
        self.release_holds(holds)
    }
}
