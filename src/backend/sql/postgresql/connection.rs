//! Runs commands as calls of the advisory lock functions, and keeps the record of what the session holds.
//!
//! The server counts how often a session has taken a lock, but doesn't tell. So the session takes each key only once,
//! for all its readers. Then `pg_locks` shows whether a statement that failed had taken the lock first.

use super::inspect;
use super::key::{AdvisoryKey, Function};
use super::label::Heading;
use super::protocol::{PgFault, PgResponse, ServerError, code, garbled, number};
use super::server_session::{ServerSession, unless_fatal};
use crate::backend::sql::dialect::{
    IDLE_LIMIT, SqlAnswer, SqlCommand, SqlConnection, SqlName, SqlReply, SqlRequest, SqlValue, Verb,
};
use crate::backend::sql::failure::SqlFailure;
use crate::sys::clock::{MILLI, Nanos, SECOND};
use crate::sys::locked;
use futures_util::future::{BoxFuture, FutureExt};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

const MICROSECONDS_NOW: &str = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint";
/// Planning them takes time that grows with the square of their number.
const STEPS_PER_QUERY: usize = 250;

pub struct PostgreSqlConnection {
    session: ServerSession,
    heading: Arc<Mutex<Heading>>,
    held: BTreeMap<AdvisoryKey, HeldKey>,
    /// The keys that a pooler's other clients have left locked on the pinned session, if that has been asked.
    /// The server would grant them to us as well.
    left_behind: Option<BTreeSet<AdvisoryKey>>,
    /// The transaction behind a pooler still has keys that have been taken out of `held`.
    has_released_keys: bool,
}

struct HeldKey {
    name: SqlName,
    shared: bool,
    /// Their `SqlRequest::id`s.
    holders: SmallVec<[u64; 1]>,
}

/// How a command is run, given what the session holds.
#[derive(Clone, Copy, PartialEq)]
enum PgStep {
    Lock,
    Unlock,
    Fence,
    /// The server has nothing to do but show that the session lives. The answer is then this.
    Confirm(bool),
    /// It needs a round trip of its own.
    Alone,
}

type PgPlan<'a> = SmallVec<[(&'a SqlCommand, AdvisoryKey, PgStep); 1]>;

impl PostgreSqlConnection {
    pub fn new(session: ServerSession, heading: Arc<Mutex<Heading>>) -> Self {
        Self { session, heading, held: BTreeMap::new(), left_behind: None, has_released_keys: false }
    }

    async fn run(
        &mut self,
        commands: &[SqlCommand],
        has_queue: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<SqlAnswer>, PgFault> {
        self.session.begin().await?;
        self.look_for_left_behind(commands).await?;
        if commands.is_empty() {
            self.ping().await?;
        }
        let mut answers = Vec::with_capacity(commands.len());
        while let rest @ [command, ..] = &commands[answers.len()..] {
            if let Some(answer) = self.foregone_answer(command, answers.last()) {
                answers.push(answer);
            } else if self.run_together(rest, &mut answers).await? == 0 {
                let outcome = self.run_alone(command, has_queue).await;
                answers.push(answer(outcome)?);
            }
        }
        self.free_released_keys().await?;
        Ok(answers)
    }

    /// An error that the session survives shows that it lives, as a row does.
    async fn ping(&mut self) -> Result<(), PgFault> {
        let response = self.session.run(&self.session.select("true")).await?;
        if response.rows.is_empty() && response.error.is_none() {
            return Err(SqlFailure::SessionNotKept.into());
        }
        Ok(())
    }

    /// Behind a pooler, this is where releases take effect.
    async fn free_released_keys(&mut self) -> Result<(), PgFault> {
        let has_released_keys = std::mem::take(&mut self.has_released_keys);
        if self.held.is_empty() {
            self.left_behind = None;
            self.session.commit().await?;
        } else if has_released_keys {
            let kept: Vec<_> = self.held.iter().map(|(key, held)| (*key, held.shared)).collect();
            self.session.keep_only(&kept).await?;
        }
        Ok(())
    }

    /// Asks once for each session that a pooler lends us, before we take a first lock on it.
    async fn look_for_left_behind(&mut self, commands: &[SqlCommand]) -> Result<(), PgFault> {
        let takes = |command: &SqlCommand| matches!(command.verb, Verb::Try | Verb::Wait(_));
        if self.session.is_pooled() && self.left_behind.is_none() && commands.iter().any(takes) {
            self.left_behind = Some(inspect::own_keys(&mut self.session).await?);
        }
        Ok(())
    }

    /// The answer to an acquire that must not be sent.
    fn foregone_answer(
        &self,
        SqlCommand { verb, request }: &SqlCommand,
        previous: Option<&SqlAnswer>,
    ) -> Option<SqlAnswer> {
        let is_left_behind =
            || self.left_behind.as_ref().is_some_and(|keys| keys.contains(&AdvisoryKey::of(&request.name)));
        match (verb, previous) {
            // More tries would only fill the server's log.
            (Verb::Try, Some(refused @ Err(SqlFailure::Refused(_)))) => Some(refused.clone()),
            (Verb::Try, _) if is_left_behind() => Some(Ok(SqlValue::No)),
            // A waiter polls after this failure.
            (Verb::Wait(_), _) if is_left_behind() => {
                Some(Err(SqlFailure::Interrupted("another client has left the lock on this session".to_owned())))
            }
            _ => None,
        }
    }

    fn step(&self, SqlCommand { verb, request }: &SqlCommand, key: AdvisoryKey) -> PgStep {
        let held = self.held.get(&key);
        let own = held.filter(|held| held.holders.contains(&request.id));
        match (verb, held, own) {
            (Verb::Try, None, _) => PgStep::Lock,
            (Verb::Try, Some(held), _) if held.shared && request.shared && !request.holds_others => PgStep::Alone,
            (Verb::Try | Verb::Wait(_), Some(held), _) => PgStep::Confirm(held.shared && request.shared),
            (Verb::Release, _, Some(own)) if own.holders.len() == 1 && !self.session.is_pooled() => PgStep::Unlock,
            (Verb::Fence, _, Some(_)) => PgStep::Fence,
            (Verb::Release | Verb::Check | Verb::Fence, ..) => PgStep::Confirm(own.is_some()),
            (Verb::Wait(_) | Verb::Inspect | Verb::List, ..) => PgStep::Alone,
        }
    }

    /// The first commands that can share a query: up to one that must run alone, or depends on an earlier one's outcome.
    /// Locks share a query only with each other, so that a full lock table fails no release.
    fn plan<'a>(&self, commands: &'a [SqlCommand]) -> PgPlan<'a> {
        let mut plan = PgPlan::new();
        for command in commands.iter().take(STEPS_PER_QUERY) {
            let key = AdvisoryKey::of(&command.request.name);
            let step = self.step(command, key);
            let conflicts = |&(_, earlier_key, earlier): &(_, AdvisoryKey, PgStep)| {
                earlier_key == key || (earlier == PgStep::Lock) != (step == PgStep::Lock)
            };
            if step == PgStep::Alone || self.foregone_answer(command, None).is_some() || plan.iter().any(conflicts) {
                break;
            }
            plan.push((command, key, step));
        }
        plan
    }

    /// The statement for a step that needs one.
    fn statement(&self, request: &SqlRequest, key: AdvisoryKey, step: PgStep) -> Option<String> {
        Some(self.session.select(&match step {
            PgStep::Lock => key.call(Function::TryLock(self.session.scope()), request.shared),
            PgStep::Unlock => key.call(Function::Unlock, request.shared),
            PgStep::Fence => MICROSECONDS_NOW.to_owned(),
            PgStep::Confirm(_) | PgStep::Alone => return None,
        }))
    }

    /// Runs the first commands in one round trip, and returns how many it has answered.
    async fn run_together(&mut self, commands: &[SqlCommand], answers: &mut Vec<SqlAnswer>) -> Result<usize, PgFault> {
        let (plan, before) = (self.plan(commands), answers.len());
        let Some(&(_, _, first)) = plan.first() else { return Ok(0) };
        if plan.iter().any(|(command, ..)| command.verb == Verb::Try) {
            self.label(plan.iter().map(|&(command, key, _)| (key, &command.request.name)));
        }
        let sql: String =
            plan.iter().filter_map(|&(command, key, step)| self.statement(&command.request, key, step)).collect();
        let PgResponse { rows, mut error } = match first {
            PgStep::Lock => self.session.acquire(&sql, &|| false).await?,
            _ if sql.is_empty() => self.ping().await.map(|()| PgResponse::default())?,
            _ => self.session.run(&sql).await?,
        };
        let mut values = rows.iter().flatten();
        for &(command, key, step) in &plan {
            let value = match step {
                PgStep::Confirm(yes) => Some(yes.into()),
                PgStep::Fence => {
                    values.next().map(|time| number(time).map(SqlValue::Fence).ok_or_else(garbled)).transpose()?
                }
                _ => values.next().map(|yes| (yes == b"t").into()),
            };
            let is_last = value.is_none();
            let outcome = match value {
                Some(value) => Ok(value),
                None => self.after_error(step, key, error.take().ok_or(SqlFailure::SessionNotKept)?).await,
            };
            self.record(command, key, &outcome);
            answers.push(answer(outcome)?);
            if is_last {
                break;
            }
        }
        Ok(answers.len() - before)
    }

    /// The outcome of the step at which a query failed.
    async fn after_error(&mut self, step: PgStep, key: AdvisoryKey, error: ServerError) -> Result<SqlValue, PgFault> {
        if step == PgStep::Lock && error.code == code::CANCELLED && self.holds(key).await? {
            return Ok(SqlValue::Yes);
        }
        Err(PgFault::Server(error))
    }

    async fn run_alone(
        &mut self,
        command: &SqlCommand,
        has_queue: &(dyn Fn() -> bool + Sync),
    ) -> Result<SqlValue, PgFault> {
        let (request, key) = (&command.request, AdvisoryKey::of(&command.request.name));
        let outcome = match command.verb {
            Verb::Wait(_) if has_queue() => Ok(SqlValue::No),
            Verb::Wait(time) => self.wait(request, key, time, has_queue).await.map(SqlValue::from),
            // Readers that overlap on one session would keep a writer out for ever.
            Verb::Try => inspect::is_awaited(&mut self.session, key).await.map(|awaited| (!awaited).into()),
            Verb::List => inspect::list(&mut self.session, &request.name).await.map(SqlValue::Locks),
            _ => inspect::one(&mut self.session, key).await.map(SqlValue::Locks),
        };
        self.record(command, key, &outcome);
        outcome
    }

    async fn wait(
        &mut self,
        request: &SqlRequest,
        key: AdvisoryKey,
        time: Nanos,
        has_queue: &(dyn Fn() -> bool + Sync),
    ) -> Result<bool, PgFault> {
        self.label([(key, &request.name)].into_iter());
        let lock = self.session.select(&key.call(Function::Lock(self.session.scope()), request.shared));
        let sql = format!("SET LOCAL lock_timeout = {}; {lock}", time.div_ceil(MILLI).max(1));
        match self.session.acquire(&sql, has_queue).await?.into_rows() {
            Err(fault) if fault.has_code(&[code::LOCK_TIMEOUT, code::CANCELLED]) => self.holds(key).await,
            Ok(rows) if rows.is_empty() => Err(SqlFailure::SessionNotKept.into()),
            outcome => outcome.map(|_| true),
        }
    }

    /// The lock may have been granted just before its statement was cancelled. A session that can't find out must end.
    async fn holds(&mut self, key: AdvisoryKey) -> Result<bool, PgFault> {
        Ok(inspect::own_keys(&mut self.session).await.map_err(PgFault::into_closed)?.contains(&key))
    }

    /// Labels the session with these names and those that it holds.
    fn label<'a>(&mut self, wanted: impl Iterator<Item = (AdvisoryKey, &'a SqlName)>) {
        let wanted = wanted.filter(|(key, _)| key.is_hashed() && !self.held.contains_key(key));
        let held = self.held.iter().take_while(|(key, _)| key.is_hashed()).map(|(_, held)| &held.name[..]);
        let label = locked(&self.heading).label(wanted.map(|(_, name)| &name[..]).chain(held));
        self.session.set_label(label);
    }

    fn record(
        &mut self,
        SqlCommand { verb, request }: &SqlCommand,
        key: AdvisoryKey,
        outcome: &Result<SqlValue, PgFault>,
    ) {
        match (verb, outcome) {
            (Verb::Try | Verb::Wait(_), Ok(SqlValue::Yes)) => {
                let first =
                    || HeldKey { name: Arc::clone(&request.name), shared: request.shared, holders: SmallVec::new() };
                self.held.entry(key).or_insert_with(first).holders.push(request.id);
            }
            (Verb::Release, Ok(_)) => {
                let Some(held) = self.held.get_mut(&key) else { return };
                held.holders.retain(|id| *id != request.id);
                if held.holders.is_empty() {
                    self.held.remove(&key);
                    self.has_released_keys = self.session.is_pooled();
                }
            }
            _ => {}
        }
    }
}

/// Fails if the session has ended.
fn answer(outcome: Result<SqlValue, PgFault>) -> Result<SqlAnswer, SqlFailure> {
    let error = match outcome.map_err(unless_fatal) {
        Ok(value) => return Ok(Ok(value)),
        Err(error) => error?,
    };
    let refused = |mend| SqlFailure::Refused(format!("{}. {mend}", error.cause()));
    Ok(Err(match &error.code[..] {
        code::DEADLOCK => SqlFailure::Deadlock,
        code::CANCELLED | code::LOCK_TIMEOUT => SqlFailure::Interrupted(error.cause()),
        code::OUT_OF_MEMORY => refused("Its lock table is full: hold fewer locks, or raise max_locks_per_transaction"),
        _ => refused("The user must be allowed the advisory lock functions, pg_locks and pg_stat_activity"),
    }))
}

impl SqlConnection for PostgreSqlConnection {
    fn execute<'a>(
        &'a mut self,
        commands: &'a [SqlCommand],
        has_queue: &'a (dyn Fn() -> bool + Sync),
    ) -> BoxFuture<'a, Result<SqlReply, SqlFailure>> {
        async {
            let answers = self.run(commands, has_queue).await.map_err(PgFault::into_closed)?;
            Ok(SqlReply { answers, read_only: false })
        }
        .boxed()
    }

    fn count_connections(&mut self) -> BoxFuture<'_, Result<(u64, u64), SqlFailure>> {
        const QUERY: &str = "SELECT current_setting('max_connections')::int \
            - current_setting('superuser_reserved_connections')::int, sum(numbackends) FROM pg_stat_database;";
        async {
            let rows = self.session.query(QUERY).await.map_err(PgFault::into_closed)?;
            self.session.commit().await.map_err(PgFault::into_closed)?;
            let count = |at: usize| number(rows.first()?.get(at)?);
            count(0).zip(count(1)).ok_or_else(|| garbled().into_closed())
        }
        .boxed()
    }

    fn is_pooled(&self) -> bool {
        self.session.is_pooled()
    }

    fn poll_closed(&mut self, context: &mut Context) -> Poll<SqlFailure> {
        self.session.poll_closed(context)
    }

    /// A pooler doesn't tell its limit on idle transactions.
    fn idle_limit(&self) -> Nanos {
        if self.session.is_pooled() { SECOND } else { IDLE_LIMIT }
    }
}
