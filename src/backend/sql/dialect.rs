//! What differs between SQL servers whose locks belong to a session.

use super::failure::SqlFailure;
use crate::backend::traits::Key;
use crate::backend::{Caller, View};
use crate::net::Reactor;
use crate::sys::clock::{Nanos, SECOND};
use futures_util::future::BoxFuture;
use std::fmt::Display;
use std::sync::Arc;
use std::task::{Context, Poll};

/// The server must end a session that is silent this long, so that the locks of a vanished host end too.
pub const IDLE_LIMIT: Nanos = 60 * SECOND;

/// What a dialect calls a lock.
pub type SqlName = Arc<[u8]>;

/// One server. It displays as its DSN, without credentials.
pub trait Dialect: Display + Send + Sync {
    fn lock_name(&self, key: Key) -> SqlName;

    /// Tells on whose behalf the next locks are taken, for a server that can show it.
    fn introduce(&self, _: &Caller) {}

    /// Whether `SqlConnection::execute` ends a wait early when other commands need the session.
    fn cancels_waits(&self) -> bool {
        false
    }

    /// The time allowed for one network step.
    fn timeout(&self) -> Nanos;

    /// Opens a session with `IDLE_LIMIT` and without a time limit on statements.
    fn connect<'a>(&'a self, reactor: &'a Arc<Reactor>) -> BoxFuture<'a, Result<Box<dyn SqlConnection>, SqlFailure>>;
}

/// Dropping it ends the session, and so frees its locks.
pub trait SqlConnection: Send {
    /// Runs the commands in order, together. A `Verb::Wait` comes alone. No commands make a ping.
    ///
    /// `has_queue` tells whether more commands have come since. The task is woken when one does.
    fn execute<'a>(
        &'a mut self,
        commands: &'a [SqlCommand],
        has_queue: &'a (dyn Fn() -> bool + Sync),
    ) -> BoxFuture<'a, Result<SqlReply, SqlFailure>>;

    /// How many connections the server allows ordinary users, and how many it has.
    fn count_connections(&mut self) -> BoxFuture<'_, Result<(u64, u64), SqlFailure>>;

    /// Whether it borrows a session from a pooler, for as long as it holds or waits for a lock.
    fn is_pooled(&self) -> bool {
        false
    }

    /// Ready once the server has ended a session that is between statements.
    fn poll_closed(&mut self, context: &mut Context) -> Poll<SqlFailure>;

    /// How long the session may be silent before something on the way to the server might close it.
    fn idle_limit(&self) -> Nanos;
}

pub struct SqlCommand {
    pub verb: Verb,
    pub request: SqlRequest,
}

/// One caller's wish for a lock, and later its hold.
#[derive(Clone, Default)]
pub struct SqlRequest {
    pub name: SqlName,
    /// Tells the readers of one name apart.
    pub id: u64,
    pub shared: bool,
    /// The caller holds other locks, perhaps this very one, so it may join the session's readers ahead of a writer.
    pub holds_others: bool,
}

/// A question is answered with `SqlValue::Yes` or `SqlValue::No`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// Did it get the lock at once?
    Try,
    /// Did it get the lock after at most this long in the server's queue?
    Wait(Nanos),
    /// Did this session hold the lock until now?
    Release,
    /// Does this session hold the lock?
    Check,
    /// `SqlValue::Fence` if this session holds the lock, else no.
    Fence,
    /// The lock in `SqlValue::Locks`, if anyone holds it.
    Inspect,
    /// The same for all locks whose identities start with the name.
    List,
}

pub struct SqlReply {
    /// One for each command.
    pub answers: Vec<SqlAnswer>,
    /// Whether the server was read-only after the last command.
    pub read_only: bool,
}

pub type SqlAnswer = Result<SqlValue, SqlFailure>;

#[derive(Clone)]
pub enum SqlValue {
    No,
    Yes,
    Fence(u64),
    Locks(Vec<View>),
}

impl From<bool> for SqlValue {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

impl SqlValue {
    pub fn into_locks(self) -> Vec<View> {
        if let Self::Locks(locks) = self { locks } else { Vec::new() }
    }
}
