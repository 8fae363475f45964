//! What differs between SQL servers whose locks belong to a session.

use super::failure::Failure;
use crate::backend::traits::Key;
use crate::net::Reactor;
use crate::sys::clock::{Nanos, SECOND};
use futures_util::future::BoxFuture;
use std::fmt::Display;
use std::sync::Arc;
use std::task::{Context, Poll};

/// The server must end a session that is silent this long, so that the locks of a vanished host end too.
pub const IDLE_LIMIT: Nanos = 60 * SECOND;

/// One server. It displays as its DSN, without credentials.
pub trait Dialect: Display + Send + Sync {
    /// What the server calls this lock.
    fn lock_name(&self, key: Key) -> Arc<str>;

    /// The time allowed for one network step.
    fn timeout(&self) -> Nanos;

    /// Opens a session with `IDLE_LIMIT` and without a time limit on statements.
    fn connect<'a>(&'a self, reactor: &'a Arc<Reactor>) -> BoxFuture<'a, Result<Box<dyn Connection>, Failure>>;
}

/// Dropping it ends the session, and so frees its locks.
pub trait Connection: Send {
    /// Runs the commands in order, in one round trip. A `Verb::Wait` comes alone. No commands make a ping.
    fn execute<'a>(&'a mut self, commands: &'a [Command]) -> BoxFuture<'a, Result<Reply, Failure>>;

    /// Ready once the server has ended a session that is between statements.
    fn poll_closed(&mut self, context: &mut Context) -> Poll<Failure>;

    /// How long the session may be silent before something on the way to the server might close it.
    fn idle_limit(&self) -> Nanos;
}

pub struct Command {
    pub verb: Verb,
    pub name: Arc<str>,
}

/// Each is answered with yes or no.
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
    /// Does anyone?
    Inspect,
}

pub struct Reply {
    /// One for each command.
    pub answers: Vec<Answer>,
    /// Whether the server was read-only after the last command.
    pub read_only: bool,
}

pub type Answer = Result<bool, Failure>;
