//! What a caller gives to `Node::call`, and what it gets back.

use super::epochs::epoch_text;
use super::session::Session;
use crate::backend::redis::keys;
use crate::backend::redis::lease::{Confirmation, Epoch};
use crate::backend::redis::scripts::Script;
use crate::backend::redis::timing::GRACE;
use crate::sys::clock::{self, Nanos};
use redis::{Cmd, Value};
use std::sync::Arc;

/// What the caller will conclude from an answer, and so what must be checked along with it. Every answer but that to a
/// `Look` needs a confirmed route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Look,
    /// That a hold has ended. A release runs in any epoch.
    End,
    /// That a hold stands, or is gone. The epoch must be the one that the request was written for.
    Keep,
    /// That the caller has the lock, if the script is told that the epoch admits it.
    Acquire,
    /// Who has the lock from now on. The call waits until the epoch admits the caller.
    Decide,
}

/// Helps to write a command for the server that it is about to go to.
pub struct Request<'a> {
    pub session: &'a Session,
    pub epoch: Epoch,
    /// Whether the caller may be granted locks.
    pub is_admitted: bool,
    /// An earlier copy of the command has run, or may yet.
    pub is_repeat: bool,
    pub(super) identity: &'a [u8],
    /// An ACL forbids side keys that start with a hash tag.
    pub(super) avoids_leading_tags: bool,
    pub(super) with_source: bool,
}

pub struct Answer {
    pub value: Value,
    pub session: Arc<Session>,
    /// The one that the request was written for.
    pub epoch: Epoch,
    pub sent: Nanos,
    pub received: Nanos,
    pub sequence: u64,
    /// An earlier copy of the command may have run, or may yet.
    pub was_resent: bool,
}

impl Request<'_> {
    /// A call to a script about locks. Its keys are the locks, the records, `others`, and in a young epoch the notes. Its
    /// first argument is the epoch, for the gate; the script's own come next.
    pub fn script(&self, script: Script, locks: &[&[u8]], others: &[&[u8]]) -> Cmd {
        let (mut command, notes) = (self.eval(script), self.notes_key());
        command.arg(locks.len() + 1 + others.len() + usize::from(notes.is_some()));
        command.arg(locks).arg(self.records_key());
        for key in others {
            command.arg(if self.avoids_leading_tags && !self.session.is_slotted {
                keys::without_leading_tag(key)
            } else {
                key
            });
        }
        command.arg(notes).arg(if self.session.is_sharded() { String::new() } else { epoch_text(self.epoch) });
        command
    }

    /// Notes matter for as long as a holder may come to reclaim. Without a gate, it may come just after the epoch has
    /// opened. A client that ignores the grace period may never see that happen.
    fn notes_key(&self) -> Option<Vec<u8>> {
        let is_young = || clock::now() < self.epoch.began_at + 2 * GRACE;
        let is_needed = match (self.epoch.is_open, self.is_admitted) {
            (false, false) => true,
            (false, true) => is_young(),
            (true, _) => self.session.is_sharded() && is_young(),
        };
        is_needed.then(|| self.key_beside(format!("notes:{}", self.epoch.id).as_bytes()))
    }

    /// A call to a script that has one key, and no gate.
    pub fn script_on(&self, script: Script, key: &[u8]) -> Cmd {
        self.eval(script).arg(1).arg(key).take()
    }

    fn eval(&self, script: Script) -> Cmd {
        if self.with_source { script.command(true) } else { self.session.eval(script) }
    }

    pub fn records_key(&self) -> Vec<u8> {
        self.session.records_key(self.identity)
    }

    /// A key that belongs to no one lock, but that one script can use together with this one.
    pub fn key_beside(&self, name: &[u8]) -> Vec<u8> {
        self.session.key_beside(self.identity, name)
    }
}

impl Answer {
    /// The number that the reply is, or that it starts with.
    pub fn number(&self) -> i64 {
        numbers(&self.value).next().unwrap_or(0)
    }

    /// The reply's number, or each number of a list.
    pub fn numbers(&self) -> impl Iterator<Item = i64> {
        numbers(&self.value)
    }

    /// For a reply that found the hold.
    pub fn confirmation(&self, valid_for: Nanos) -> Confirmation {
        Confirmation { epoch: self.epoch, sent: self.sent, valid_for, was_put_back: None }
    }
}

/// A server on Lua 5.4 may give a whole number as a double.
pub(super) fn numbers(reply: &Value) -> impl Iterator<Item = i64> {
    let items = if let Value::Array(items) = reply { &items[..] } else { std::slice::from_ref(reply) };
    items.iter().map(|item| match item {
        Value::Int(number) => *number,
        Value::Double(number) => *number as i64,
        _ => 0,
    })
}
