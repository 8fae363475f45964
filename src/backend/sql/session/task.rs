//! The task that sends a session's statements and pings. It owns the connection, and drops it when the session ends.

use super::state::{SessionHealth, SqlSession, closed_by_us};
use crate::backend::sql::dialect::{Dialect, IDLE_LIMIT, SqlCommand, SqlConnection, Verb};
use crate::backend::sql::failure::SqlFailure;
use crate::net::Reactor;
use crate::sys::clock::{self, Nanos, SECOND};
use futures_util::future::{Either, FutureExt, select};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

/// A session with holds is silent for no longer, so that it learns soon of a demotion.
const PING_INTERVAL: Nanos = SECOND;
/// The server would end an idle session soon after this, and log that.
const NEARLY_IDLE_LIMIT: Nanos = IDLE_LIMIT - 2 * PING_INTERVAL;

/// Starts a session, which takes commands while it connects.
pub fn open(dialect: &Arc<dyn Dialect>, reactor: &Arc<Reactor>) -> Arc<SqlSession> {
    let session = Arc::new(SqlSession::default());
    let task =
        SessionTask { session: Arc::clone(&session), dialect: Arc::clone(dialect), reactor: Arc::clone(reactor) };
    reactor.spawn(task.run());
    session
}

struct SessionTask {
    session: Arc<SqlSession>,
    dialect: Arc<dyn Dialect>,
    reactor: Arc<Reactor>,
}

impl SessionTask {
    async fn run(self) {
        let ended = poll_fn(|context| {
            let mut state = self.session.state();
            state.task = Some(context.waker().clone());
            if matches!(state.health, SessionHealth::Ended(_)) { Poll::Ready(()) } else { Poll::Pending }
        });
        select(ended, pin!(self.serve().map(|cause| self.session.end(cause)))).await;
    }

    /// Returns why the session can't go on.
    async fn serve(&self) -> SqlFailure {
        let mut connection = match self.dialect.connect(&self.reactor).await {
            Ok(connection) => connection,
            Err(failure) => return failure,
        };
        self.session.state().is_pooled = connection.is_pooled();
        loop {
            if let Err(failure) = self.exchange(&mut *connection).await {
                return failure;
            }
        }
    }

    /// Sends one statement, and delivers its answers.
    async fn exchange(&self, connection: &mut dyn SqlConnection) -> Result<(), SqlFailure> {
        self.await_work(connection).await?;
        let commands = self.session.state().next_statement();
        let (sent, timeout) = (clock::now(), self.dialect.timeout());
        let has_queue = || self.session.has_queue();
        let mut reply = connection.execute(&commands, &has_queue);
        let (mut arrived, mut due) = (None, sent + timeout);
        if let [SqlCommand { verb: Verb::Wait(time), .. }] = commands[..] {
            let cancels = self.dialect.cancels_waits();
            let cancelled = poll_fn(|_| if cancels && has_queue() { Poll::Ready(()) } else { Poll::Pending });
            if let Some(Either::Left((reply, _))) =
                self.reactor.within(sent + time, select(&mut reply, cancelled)).await
            {
                arrived = Some(reply);
            }
            due = clock::now() + timeout;
        }
        let reply = loop {
            if let Some(reply) = arrived {
                break reply;
            }
            arrived = self.reactor.within(due, &mut reply).await;
            if arrived.is_none() {
                self.bear_silence(sent)?;
                due = clock::now() + timeout.min(PING_INTERVAL);
            }
        };
        if let Err(failure) = &reply
            && failure.ends_session()
        {
            return Err(failure.clone());
        }
        self.session.state().deliver(&commands, reply);
        Ok(())
    }

    /// Waits until there are commands, or a ping is due. Fails if the session has ended, or has long had no use.
    async fn await_work(&self, connection: &mut dyn SqlConnection) -> Result<(), SqlFailure> {
        let (now, ping_interval) = (clock::now(), PING_INTERVAL.min(connection.idle_limit() / 3));
        // `run` has left the waker that `submit` wakes.
        let work = poll_fn(|context| match connection.poll_closed(context) {
            Poll::Ready(failure) => Poll::Ready(Err(failure)),
            Poll::Pending if self.session.has_queue() => Poll::Ready(Ok(())),
            Poll::Pending => Poll::Pending,
        });
        if self.session.has_locks() {
            self.reactor.within(now + ping_interval, work).await.unwrap_or(Ok(()))
        } else {
            self.reactor.within(now + NEARLY_IDLE_LIMIT, work).await.unwrap_or_else(|| Err(closed_by_us()))
        }
    }

    /// Closing would free locks whose holders still run, so a session with holds waits for as long as the server would.
    fn bear_silence(&self, since: Nanos) -> Result<(), SqlFailure> {
        let mut state = self.session.state();
        state.stall();
        if state.has_holds() && clock::now() - since < NEARLY_IDLE_LIMIT {
            return Ok(());
        }
        Err(SqlFailure::Closed("it timed out".to_owned()))
    }
}

impl Drop for SessionTask {
    /// Callers must not wait for a task that panicked.
    fn drop(&mut self) {
        self.session.end(closed_by_us());
    }
}
