//! A lock that a session holds, or may come to hold.

use super::dialect::{SqlRequest, SqlValue, Verb};
use super::failure::SqlFailure;
use super::session::{PendingAnswer, SessionHealth, SqlSession};
use super::turns::Turn;
use std::sync::Arc;

/// Dropping it sends a release, so an acquire that is cancelled at any step leaves nothing held.
pub struct SqlHold {
    session: Arc<SqlSession>,
    request: SqlRequest,
    needs_release: bool,
}

/// An acquire that has been submitted.
pub struct SqlAttempt {
    hold: SqlHold,
    answer: PendingAnswer,
}

impl SqlAttempt {
    pub fn start(session: &Arc<SqlSession>, verb: Verb, turn: &Arc<Turn>) -> Self {
        let hold = SqlHold { session: Arc::clone(session), request: turn.request.clone(), needs_release: true };
        Self { hold, answer: session.acquire(verb, turn) }
    }

    /// `None` if the lock was busy.
    pub async fn outcome(self) -> Result<Option<SqlHold>, SqlFailure> {
        let Self { mut hold, answer } = self;
        let answer = answer.await.and_then(|value| match value {
            SqlValue::Yes => hold.session.confirm(&hold.request).map(|()| true),
            _ => Ok(false),
        });
        hold.needs_release = matches!(answer, Ok(true));
        match answer {
            Ok(true) => {}
            Ok(false) => hold.session.forget(&hold.request),
            Err(_) => drop(hold.session.release(&hold.request, false)),
        }
        Ok(answer?.then_some(hold))
    }
}

impl SqlHold {
    /// For `Verb::Check` and `Verb::Fence`.
    pub fn ask(&self, verb: Verb) -> PendingAnswer {
        self.session.ask(verb, &self.request)
    }

    pub fn health(&self) -> SessionHealth {
        self.session.health()
    }

    pub fn release(mut self) -> PendingAnswer {
        self.needs_release = false;
        self.session.release(&self.request, true)
    }
}

impl Drop for SqlHold {
    fn drop(&mut self) {
        if self.needs_release {
            self.session.release(&self.request, true);
        }
    }
}
