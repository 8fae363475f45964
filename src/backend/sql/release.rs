//! A release that has been submitted.

use super::dialect::{Answer, Dialect, Value};
use super::hold::Hold;
use super::pool::Pool;
use super::session::Pending;
use crate::backend::traits::{Key, Notice};
use crate::error::{Result, fail};
use crate::net::{Reactor, locked};
use std::mem;
use std::sync::{Arc, Mutex};

pub type Notices = Arc<Mutex<Vec<Notice>>>;

/// If it is dropped before its outcome has been taken, a bad outcome becomes a notice.
pub struct Release {
    pending: Option<Pending>,
    answer: Option<Answer>,
    name: Vec<u8>,
    dialect: Arc<dyn Dialect>,
    reactor: Arc<Reactor>,
    notices: Notices,
}

/// What the answer to a release, a check or a fence says about the hold.
pub fn verdict(answer: Answer, server: &dyn Dialect) -> Result<Value> {
    match answer {
        Ok(Value::No) => {
            Err(fail!(Ended, "the session on {server} no longer has it; a proxy must not change sessions"))
        }
        answer => answer.map_err(|failure| failure.into_hold_error(server)),
    }
}

impl Release {
    pub fn start(hold: Hold, key: Key, pool: &Pool, notices: &Notices) -> Self {
        Self {
            pending: Some(hold.release()),
            answer: None,
            name: key.name().to_vec(),
            dialect: Arc::clone(&pool.dialect),
            reactor: Arc::clone(&pool.reactor),
            notices: Arc::clone(notices),
        }
    }

    pub async fn answered(&mut self) {
        if let Some(pending) = &mut self.pending {
            self.answer = Some(pending.await);
            self.pending = None;
        }
    }

    /// Call it after `answered`.
    pub fn into_outcome(mut self) -> Result<()> {
        verdict(self.answer.take().expect("the release has been answered"), &*self.dialect).map(drop)
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        if self.pending.is_none() && self.answer.is_none() {
            return;
        }
        let (pending, answer, name) = (self.pending.take(), self.answer.take(), mem::take(&mut self.name));
        let (dialect, notices) = (Arc::clone(&self.dialect), Arc::clone(&self.notices));
        self.reactor.spawn(async move {
            let answer = match pending {
                Some(pending) => Some(pending.await),
                None => answer,
            };
            if let Some(Err(error)) = answer.map(|answer| verdict(answer, &*dialect)) {
                locked(&notices).push(Notice::Release { name, error });
            }
        });
    }
}
