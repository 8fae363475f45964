//! Runs commands as calls of the advisory lock functions, and keeps the record of what the session holds.
//!
//! The server counts how often a session has taken a lock, but doesn't tell. So the session takes each key only once,
//! for all its readers. Then `pg_locks` shows whether a statement that failed had taken the lock first.

use super::inspect;
use super::key::{AdvisoryKey, Function};
use super::label::Heading;
use super::protocol::{Call, PgFault, code};
use super::server_session::{ServerSession, unless_fatal};
use crate::backend::sql::dialect::{
    IDLE_LIMIT, SqlAnswer, SqlCommand, SqlConnection, SqlName, SqlReply, SqlRequest, Value, Verb,
};
use crate::backend::sql::failure::SqlFailure;
use crate::sys::clock::{MILLI, Nanos, SECOND};
use crate::sys::locked;
use futures_util::future::{BoxFuture, FutureExt};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

/// The server's clock counts microseconds from the year 2000.
const MICROS_BEFORE_2000: i64 = 946_684_800_000_000;
/// The end of each transaction walks all of the session's locks, so this many commands share one transaction.
const MANY_COMMANDS: usize = 100;

pub struct PostgreSqlConnection {
    session: ServerSession,
    heading: Arc<Mutex<Heading>>,
    held: BTreeMap<AdvisoryKey, HeldKey>,
    /// The keys that a pooler's other clients have left locked on the pinned session, if that has been asked.
    /// The server would grant them to us as well.
    left_behind: Option<BTreeSet<AdvisoryKey>>,
}

struct HeldKey {
    name: SqlName,
    shared: bool,
    /// Their `SqlRequest::id`s.
    holders: SmallVec<[u64; 1]>,
}

/// How a command is run, given what the session holds.
#[derive(Clone, Copy)]
enum Step {
    Lock,
    Unlock,
    Fence,
    /// The server has nothing to do but show that the session lives. The answer is then this.
    Confirm(bool),
    /// It needs a query, and so a round trip of its own.
    Query,
}

impl PostgreSqlConnection {
    pub fn new(session: ServerSession, heading: Arc<Mutex<Heading>>) -> Self {
        Self { session, heading, held: BTreeMap::new(), left_behind: None }
    }

    async fn run(
        &mut self,
        commands: &[SqlCommand],
        has_queue: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<SqlAnswer>, PgFault> {
        if self.session.is_pooled() || commands.len() >= MANY_COMMANDS {
            self.session.begin().await?;
        }
        self.look_for_left_behind(commands).await?;
        if commands.is_empty() {
            self.session.call_all([Call::BACKEND_PID].into_iter()).await?;
        }
        let mut answers = Vec::with_capacity(commands.len());
        while let rest @ [command, ..] = &commands[answers.len()..] {
            if let Some(answer) = self.foregone_answer(command, answers.last()) {
                answers.push(answer);
            } else if self.run_calls(rest, &mut answers).await? == 0 {
                let outcome = self.run_query(command, has_queue).await;
                answers.push(answer(outcome)?);
            }
        }
        if self.held.is_empty() || !self.session.is_pooled() {
            self.left_behind = None;
            self.session.commit().await?;
        }
        Ok(answers)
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
            (Verb::Try, _) if is_left_behind() => Some(Ok(Value::No)),
            // A waiter polls after this failure.
            (Verb::Wait(_), _) if is_left_behind() => {
                Some(Err(SqlFailure::Interrupted("another client has left the lock on this session".to_owned())))
            }
            _ => None,
        }
    }

    fn step(&self, SqlCommand { verb, request }: &SqlCommand, key: AdvisoryKey) -> Step {
        let held = self.held.get(&key);
        let own = held.filter(|held| held.holders.contains(&request.id));
        match (verb, held, own) {
            (Verb::Try, None, _) => Step::Lock,
            (Verb::Try, Some(held), _) if held.shared && request.shared && !request.holds_others => Step::Query,
            (Verb::Try | Verb::Wait(_), Some(held), _) => Step::Confirm(held.shared && request.shared),
            (Verb::Release, _, Some(own)) if own.holders.len() == 1 => Step::Unlock,
            (Verb::Fence, _, Some(_)) => Step::Fence,
            (Verb::Release | Verb::Check | Verb::Fence, ..) => Step::Confirm(own.is_some()),
            (Verb::Wait(_) | Verb::Inspect | Verb::List, ..) => Step::Query,
        }
    }

    /// Runs the first commands in one round trip, up to one that needs no call or depends on an earlier one's outcome.
    /// Returns how many it has answered.
    async fn run_calls(&mut self, commands: &[SqlCommand], answers: &mut Vec<SqlAnswer>) -> Result<usize, PgFault> {
        let mut plan = SmallVec::<[(&SqlCommand, AdvisoryKey, Step); 1]>::new();
        for command in commands {
            let key = AdvisoryKey::of(&command.request.name);
            match self.step(command, key) {
                Step::Query => break,
                _ if self.foregone_answer(command, None).is_some() => break,
                _ if plan.iter().any(|&(_, earlier, _)| earlier == key) => break,
                step => plan.push((command, key, step)),
            }
        }
        if plan.is_empty() {
            return Ok(0);
        }
        if plan.iter().any(|(command, ..)| command.verb == Verb::Try) {
            self.label(plan.iter().map(|&(command, key, _)| (key, &command.request.name)));
        }
        let calls = plan.iter().map(|&(command, key, step)| match step {
            Step::Lock => key.call(Function::TryLock, command.request.shared),
            Step::Unlock => key.call(Function::Unlock, command.request.shared),
            Step::Fence => Call::CLOCK_TIMESTAMP,
            Step::Confirm(_) | Step::Query => Call::BACKEND_PID,
        });
        let (responses, before) = (self.session.call_all(calls).await?, answers.len());
        for (&(command, key, step), response) in plan.iter().zip(responses) {
            let outcome = match (step, response) {
                (_, Err(fault)) if fault.has_code(&[code::NOT_RUN]) && answers.len() > before => break,
                (Step::Lock, Err(fault)) if fault.has_code(&[code::CANCELLED]) && self.holds(key).await? => {
                    Ok(Value::Yes)
                }
                (_, Err(fault)) => Err(fault),
                (Step::Fence, Ok(time)) => Ok(Value::Fence(time.saturating_add(MICROS_BEFORE_2000) as u64)),
                (Step::Confirm(yes), Ok(pid)) => Ok((yes && pid == self.session.pid()).into()),
                (_, Ok(yes)) => Ok((yes == 1).into()),
            };
            self.record(command, key, &outcome);
            answers.push(answer(outcome)?);
        }
        Ok(answers.len() - before)
    }

    async fn run_query(
        &mut self,
        command: &SqlCommand,
        has_queue: &(dyn Fn() -> bool + Sync),
    ) -> Result<Value, PgFault> {
        let (request, key) = (&command.request, AdvisoryKey::of(&command.request.name));
        let outcome = match command.verb {
            Verb::Wait(_) if has_queue() => Ok(Value::No),
            Verb::Wait(time) => self.wait(request, key, time, has_queue).await.map(Value::from),
            // Readers that overlap on one session would keep a writer out for ever.
            Verb::Try => inspect::is_awaited(&mut self.session, key).await.map(|awaited| (!awaited).into()),
            Verb::List => inspect::list(&mut self.session, &request.name).await.map(Value::Locks),
            _ => inspect::one(&mut self.session, key).await.map(Value::Locks),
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
        let sql = format!("SET LOCAL lock_timeout = {}; {}", time.div_ceil(MILLI).max(1), key.wait(request.shared));
        match self.session.query_until(&sql, has_queue).await {
            Err(fault) if fault.has_code(&[code::LOCK_TIMEOUT, code::CANCELLED]) => self.holds(key).await,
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
        outcome: &Result<Value, PgFault>,
    ) {
        match (verb, outcome) {
            (Verb::Try | Verb::Wait(_), Ok(Value::Yes)) => {
                let first =
                    || HeldKey { name: Arc::clone(&request.name), shared: request.shared, holders: SmallVec::new() };
                self.held.entry(key).or_insert_with(first).holders.push(request.id);
            }
            (Verb::Release, Ok(_)) => {
                let Some(held) = self.held.get_mut(&key) else { return };
                held.holders.retain(|id| *id != request.id);
                if held.holders.is_empty() {
                    self.held.remove(&key);
                }
            }
            _ => {}
        }
    }
}

/// Fails if the session has ended.
fn answer(outcome: Result<Value, PgFault>) -> Result<SqlAnswer, SqlFailure> {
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
