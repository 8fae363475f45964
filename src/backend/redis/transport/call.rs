//! What a caller gives to `Node::call`, and what it gets back.

use super::eviction::records_key;
use super::session::{Epoch, Session};
use crate::backend::redis::keys;
use crate::backend::redis::scripts::Script;
use crate::sys::clock::Nanos;
use redis::{Cmd, Value};
use std::sync::Arc;

/// What the caller will conclude from an answer, and so what must be checked along with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Other,
    /// That a hold still stands. The server must be the master.
    Renew,
    /// That nobody was granted the lock since the server forgot it. The answer says whether the epoch was still closed.
    Reclaim,
    /// That the caller has the lock. The epoch must be open, and the same before and after.
    Grant,
}

/// What had become of the epoch that we knew, just after a command ran.
#[derive(Clone, Copy)]
pub enum EpochAfter {
    StillClosed,
    /// The server had no epoch, or a later one that was closed.
    Ended,
    /// It or a later epoch was open, or nobody asked.
    Open,
}

pub struct Answer {
    pub value: Value,
    pub session: Arc<Session>,
    /// As we knew it when the command was sent.
    pub epoch: Epoch,
    /// For `Purpose::Reclaim`.
    pub epoch_after: EpochAfter,
    /// For `Purpose::Grant`: the server refused writes until a moment ago.
    pub recovering: bool,
    pub sent: Nanos,
    pub received: Nanos,
    pub sequence: u64,
    /// An earlier copy of the command may have run, or may yet.
    pub resent: bool,
}

/// Helps to write a command for the server that it is about to go to.
pub struct Request<'a> {
    pub session: &'a Session,
    pub epoch: Epoch,
    pub(super) identity: &'a [u8],
    /// The lock's slot is being moved, or an ACL forbids its side keys. On a cluster a script then gets only its first key.
    pub(super) side_keys_refused: bool,
    pub(super) with_source: bool,
}

impl Answer {
    /// Whether acquire.lua found the lock busy.
    pub fn is_queued(&self) -> bool {
        is_queued(&self.value)
    }

    /// The number that the reply is, or that it starts with. `OK` is 1, and anything else 0.
    pub fn number(&self) -> i64 {
        match self.value.as_sequence().and_then(<[_]>::first).unwrap_or(&self.value) {
            Value::Okay => 1,
            Value::Int(number) => *number,
            _ => 0,
        }
    }
}

impl Request<'_> {
    /// A call to a script with these keys, followed by the records' key on a server that evicts. Arguments come next.
    pub fn script(&self, script: Script, keys: &[&[u8]]) -> Cmd {
        let mut command = self.eval(script);
        // Without its record, a lock that was evicted would look free, and one that is released would come back.
        let needs_record = self.epoch.records && !matches!(script, Script::Renew);
        if self.allows_one_key_only() && !needs_record {
            return command.arg(1).arg(keys[0]).take();
        }
        let records = records_key(self.session, self.epoch, self.identity);
        command.arg(keys.len() + usize::from(records.is_some()));
        let untags = self.side_keys_refused && !self.session.clustered;
        for key in keys {
            command.arg(if untags { keys::without_leading_tag(key) } else { key });
        }
        command.arg(records).take()
    }

    /// For a script that ends another's hold, whose record must go too. The server may have begun to evict since we last
    /// read its epoch, so the script gets the records' key in any case, and is told whether we know of records.
    pub fn with_records(&self) -> Self {
        Self { epoch: Epoch { records: self.epoch.records || !self.allows_one_key_only(), ..self.epoch }, ..*self }
    }

    fn allows_one_key_only(&self) -> bool {
        self.side_keys_refused && self.session.clustered
    }

    /// A call to a script that has nothing to do with holds.
    pub fn script_on(&self, script: Script, key: &[u8]) -> Cmd {
        self.eval(script).arg(1).arg(key).take()
    }

    fn eval(&self, script: Script) -> Cmd {
        if self.with_source { script.command(true) } else { self.session.eval(script) }
    }

    /// A key that belongs to no one lock, but that one script can use together with this one.
    pub fn global_key(&self, name: &[u8]) -> Vec<u8> {
        keys::global(&self.session.scope, name, self.session.clustered.then(|| keys::slot(self.identity)))
    }
}

pub(super) fn is_queued(reply: &Value) -> bool {
    reply.as_sequence().is_some_and(|items| items.len() > 1)
}
