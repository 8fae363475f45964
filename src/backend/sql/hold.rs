//! A lock that a session holds, or may come to hold.

use super::dialect::Verb;
use super::failure::Failure;
use super::session::{Pending, Session};
use super::turns::Turn;
use std::sync::Arc;

/// Dropping it sends a release, so an acquire that is cancelled at any step leaves nothing held.
pub struct Hold {
    session: Arc<Session>,
    name: Arc<str>,
    needs_release: bool,
}

/// An acquire that has been submitted.
pub struct Attempt {
    hold: Hold,
    answer: Pending,
}

impl Attempt {
    pub fn start(session: &Arc<Session>, verb: Verb, turn: &Arc<Turn>) -> Self {
        let hold = Hold { session: Arc::clone(session), name: Arc::clone(&turn.name), needs_release: true };
        Self { hold, answer: session.acquire(verb, turn) }
    }

    /// `None` if the lock was busy.
    pub async fn outcome(self) -> Result<Option<Hold>, Failure> {
        let Self { mut hold, answer } = self;
        let answer = answer.await.and_then(|yes| if yes { hold.session.confirm(&hold.name) } else { Ok(false) });
        hold.needs_release = matches!(answer, Ok(true));
        match answer {
            Ok(true) => {}
            Ok(false) => hold.session.forget(&hold.name),
            Err(_) => drop(hold.session.release(&hold.name, false)),
        }
        Ok(answer?.then_some(hold))
    }
}

impl Hold {
    pub fn check(&self) -> Pending {
        self.session.ask(Verb::Check, &self.name)
    }

    pub fn release(mut self) -> Pending {
        self.needs_release = false;
        self.session.release(&self.name, true)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.needs_release {
            self.session.release(&self.name, true);
        }
    }
}
