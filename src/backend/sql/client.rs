//! Takes and inspects locks through a pool of sessions.

use super::dialect::{SqlName, SqlRequest, Verb};
use super::failure::SqlFailure;
use super::hold::{SqlAttempt, SqlHold};
use super::pool::{SHORT_SLICE, SessionPool};
use super::session::{SessionHealth, SqlSession};
use super::turns::{Turn, Turns};
use crate::backend::View;
use crate::backend::traits::Claim;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use std::ops::RangeInclusive;
use std::pin::pin;
use std::sync::Arc;

/// A waiter that can't be in the server's queue polls less often the longer it has waited.
const POLL: RangeInclusive<Nanos> = MILLI..=40 * MILLI;
/// Even a caller whose time is up waits this long for the server's next answer.
const OVERTIME: Nanos = 250 * MILLI;
/// A batch allows this much more for each name, since the server slows down as a session holds more locks.
const OVERTIME_PER_NAME: Nanos = MILLI;
/// The most by which a server that keeps answering, but slowly, can make a caller late.
const MOST_OVERTIME: Nanos = SECOND;

type SqlResult<T> = Result<T, SqlFailure>;

pub struct SqlClient {
    pub pool: SessionPool,
    turns: Arc<Turns>,
}

pub struct Acquired {
    pub hold: SqlHold,
    pub waited: bool,
}

impl SqlClient {
    pub fn new(pool: SessionPool) -> Self {
        Self { pool, turns: Arc::default() }
    }

    pub async fn acquire(&self, name: SqlName, claim: Claim, began: Nanos) -> SqlResult<Option<Acquired>> {
        let (turn, deadline) = (self.turns.join(name, &claim), began.saturating_add(claim.timeout));
        let queued = !turn.is_next();
        if queued && self.pool.reactor.within(deadline, turn.reached()).await.is_none() {
            return Ok(None);
        }
        let first_try = async {
            turn.reached().await;
            self.try_once(&turn).await
        };
        if let Some(hold) = self.in_time(&claim, began, OVERTIME, first_try).await? {
            return Ok(Some(Acquired { hold, waited: queued }));
        }
        let wait = self.wait(&turn, claim.blocking, began, deadline);
        let hold = self.pool.reactor.within(deadline.saturating_add(OVERTIME), wait).await.unwrap_or(Ok(None))?;
        Ok(hold.map(|hold| Acquired { hold, waited: true }))
    }

    pub async fn try_acquire_all(
        &self,
        names: Vec<SqlName>,
        claim: Claim,
        began: Nanos,
    ) -> SqlResult<Vec<Option<SqlHold>>> {
        let overtime = OVERTIME + names.len() as Nanos * OVERTIME_PER_NAME;
        self.in_time(&claim, began, overtime, self.try_each(names, &claim)).await
    }

    /// Fails once the claim's time is up and the server has been silent for `overtime`. So a wait ends on time, yet
    /// even the shortest can connect to a distant server, which takes many round trips. A single try has no time of
    /// its own, and allows the DSN's timeout for each step.
    async fn in_time<T>(
        &self,
        claim: &Claim,
        began: Nanos,
        overtime: Nanos,
        work: impl Future<Output = SqlResult<T>>,
    ) -> SqlResult<T> {
        let deadline = if claim.timeout == 0 { FOR_EVER } else { began.saturating_add(claim.timeout) };
        let (reactor, asked_at, mut work) = (&self.pool.reactor, clock::now(), pin!(work));
        let give_up_at =
            || (asked_at.max(reactor.active_at()) + overtime).clamp(deadline, deadline.saturating_add(MOST_OVERTIME));
        loop {
            match reactor.within(give_up_at(), &mut work).await {
                Some(outcome) => return outcome,
                None if give_up_at() <= clock::now() => return Err(SqlFailure::Silent),
                None => {}
            }
        }
    }

    async fn try_each(&self, names: Vec<SqlName>, claim: &Claim) -> SqlResult<Vec<Option<SqlHold>>> {
        let join = |name| Some(self.turns.join(name, claim)).filter(|turn| turn.is_next());
        let turns: Vec<_> = names.into_iter().map(join).collect();
        for turn in turns.iter().flatten() {
            turn.reached().await;
        }
        self.on_sound_session(|session| {
            let start = |turn: &Option<_>| turn.as_ref().map(|turn| SqlAttempt::start(session, Verb::Try, turn));
            let attempts: Vec<_> = turns.iter().map(start).collect();
            async move {
                let mut holds = Vec::with_capacity(attempts.len());
                for attempt in attempts {
                    holds.push(match attempt {
                        Some(attempt) => attempt.outcome().await?,
                        None => None,
                    });
                }
                Ok(holds)
            }
        })
        .await
    }

    /// For `Verb::Inspect` and `Verb::List`.
    pub async fn look_up(&self, verb: Verb, name: SqlName) -> SqlResult<Vec<View>> {
        let request = SqlRequest { name, ..SqlRequest::default() };
        Ok(self.on_sound_session(|session| session.ask(verb, &request)).await?.into_locks())
    }

    async fn try_once(&self, turn: &Arc<Turn>) -> SqlResult<Option<SqlHold>> {
        self.on_sound_session(|session| SqlAttempt::start(session, Verb::Try, turn).outcome()).await
    }

    /// Does the work again on a new session if an old one turns out to be closed, or to lead to a demoted server.
    async fn on_sound_session<T, F: Future<Output = SqlResult<T>>>(
        &self,
        work: impl Fn(&Arc<SqlSession>) -> F,
    ) -> SqlResult<T> {
        loop {
            let session = self.pool.for_command();
            let old = !matches!(session.health(), SessionHealth::Connecting);
            match work(&session).await {
                Err(failure) if old && failure.ends_session() => {}
                outcome => return outcome,
            }
        }
    }

    async fn wait(
        &self,
        turn: &Arc<Turn>,
        blocking: bool,
        began: Nanos,
        deadline: Nanos,
    ) -> SqlResult<Option<SqlHold>> {
        let mut cycle_seen_at = None;
        while let left @ 1.. = deadline.saturating_sub(clock::now()) {
            if let Some((session, slice)) = self.pool.for_wait(blocking) {
                match SqlAttempt::start(&session, Verb::Wait(slice.min(left)), turn).outcome().await {
                    Ok(None) if blocking || !self.pool.others_poll() => continue,
                    Ok(None) => {}
                    Err(SqlFailure::Deadlock) if !self.is_real_cycle(&mut cycle_seen_at) => {}
                    outcome @ (Ok(Some(_)) | Err(SqlFailure::Deadlock)) => return outcome,
                    // If the server has really failed, the poll that follows says so.
                    Err(_) => self.pool.suspend_spare(),
                }
            }
            let now = clock::now();
            let pause = ((now - began) / 4).clamp(*POLL.start(), *POLL.end());
            self.pool.reactor.sleep_until(deadline.min(now + pause)).await;
            if let Some(hold) = self.try_once(turn).await? {
                return Ok(Some(hold));
            }
        }
        Ok(None)
    }

    /// Where waits can't be cancelled, one that its process has given up stays in the server's queue for the rest of its
    /// slice. So a cycle counts only if the server still sees it after that time.
    fn is_real_cycle(&self, first_seen_at: &mut Option<Nanos>) -> bool {
        let now = clock::now();
        first_seen_at.take_if(|at| now - *at > SECOND);
        self.pool.dialect.cancels_waits() || now - *first_seen_at.get_or_insert(now) >= 2 * SHORT_SLICE
    }
}
