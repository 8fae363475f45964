//! A thread's sessions on one server, and which of them a command goes to.
//!
//! A session that waits in the server's queue can do nothing else, and a lock can't move to another session. So:
//!
//! - A caller that blocks the thread waits on the session that has the thread's locks, where the server can see a
//!   deadlock. It waits in short slices, so that a signal handler can release them, or in long ones if there are none.
//! - A coroutine waits on a second session that has no locks, or polls if that is taken.
//! - Where a wait can be cancelled, every slice is long.
//! - Behind a pooler, only a session that has locks waits. Others poll, or a crowd of waiters would use up the pool that
//!   the holder needs for its own queries.

use super::dialect::Dialect;
use super::failure::SqlFailure;
use super::session::{self, SessionHealth, SqlSession};
use crate::net::Reactor;
use crate::sys::clock::{self, MILLI, Nanos, SECOND};
use crate::sys::locked;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const MOST_SESSIONS: usize = 2;
pub const SHORT_SLICE: Nanos = 100 * MILLI;
/// Each slice joins the end of the server's queue, but a server that has gone silent shows only when one ends.
const LONG_SLICE: Nanos = 10 * SECOND;

pub struct SessionPool {
    pub dialect: Arc<dyn Dialect>,
    pub reactor: Arc<Reactor>,
    sessions: Mutex<Vec<Arc<SqlSession>>>,
    /// When a coroutine last had to poll.
    polled_at: AtomicU64,
    /// Until then coroutines poll, because the second session failed: the server may allow only one.
    poll_until: AtomicU64,
}

fn is_free(session: &SqlSession) -> bool {
    matches!(session.health(), SessionHealth::Connecting | SessionHealth::Sound) && session.wait_ends().is_none()
}

fn is_empty(session: &SqlSession) -> bool {
    !session.has_locks() && !session.has_commands()
}

impl SessionPool {
    pub fn new(dialect: Arc<dyn Dialect>, reactor: Arc<Reactor>) -> Self {
        Self { dialect, reactor, sessions: Mutex::default(), polled_at: 0.into(), poll_until: 0.into() }
    }

    pub fn any(&self, test: impl Fn(&SqlSession) -> bool) -> bool {
        locked(&self.sessions).iter().any(|session| test(session))
    }

    /// The session that will answer soonest. Of two, the one with locks, so that the other stays free for waits.
    pub fn for_command(&self) -> Arc<SqlSession> {
        let sessions = &mut *locked(&self.sessions);
        sessions.retain(|session| !matches!(session.health(), SessionHealth::Ended(_)));
        if let Some(free) = sessions.iter().filter(|session| is_free(session)).min_by_key(|free| !free.has_locks()) {
            return Arc::clone(free);
        }
        if sessions.len() == MOST_SESSIONS {
            match sessions.iter().position(|session| matches!(session.health(), SessionHealth::Demoted)) {
                Some(demoted) => sessions.remove(demoted).end(SqlFailure::ReadOnly),
                None => return Arc::clone(&sessions[usize::from(sessions[1].wait_ends() < sessions[0].wait_ends())]),
            }
        }
        self.open(sessions)
    }

    fn open(&self, sessions: &mut Vec<Arc<SqlSession>>) -> Arc<SqlSession> {
        let session = session::open(&self.dialect, &self.reactor);
        sessions.push(Arc::clone(&session));
        session
    }

    /// A session on which to wait in the server's queue, and for how long at most. `None` if the caller must poll.
    pub fn for_wait(&self, blocking: bool) -> Option<(Arc<SqlSession>, Nanos)> {
        let one_waits = self.any(|session| session.wait_ends().is_some());
        let slice = |wanted_soon| if wanted_soon && !self.dialect.cancels_waits() { SHORT_SLICE } else { LONG_SLICE };
        let main = self.for_command();
        if main.is_pooled() && !(blocking && main.has_locks()) {
            return None;
        }
        if blocking {
            let slice = slice(!is_empty(&main) || one_waits);
            return Some((main, slice));
        }
        let spare = if one_waits || clock::now() < self.poll_until.load(Relaxed) { None } else { self.spare(&main) };
        if spare.is_none() {
            self.polled_at.store(clock::now(), Relaxed);
        }
        Some((spare?, slice(self.others_poll())))
    }

    fn spare(&self, main: &Arc<SqlSession>) -> Option<Arc<SqlSession>> {
        let sessions = &mut *locked(&self.sessions);
        match sessions.iter().find(|session| !Arc::ptr_eq(session, main)) {
            Some(other) => (is_free(other) && is_empty(other)).then(|| Arc::clone(other)),
            None => Some(self.open(sessions)),
        }
    }

    /// Whether coroutines should take turns on the second session.
    pub fn others_poll(&self) -> bool {
        clock::now() < self.polled_at.load(Relaxed) + SHORT_SLICE
    }

    pub fn suspend_spare(&self) {
        self.poll_until.store(clock::now() + SECOND, Relaxed);
    }
}
