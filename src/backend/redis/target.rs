//! What names one hold to the nodes, and the calls about it.

use super::ballot::request_id;
use super::call::{Call, Effect, millis};
use crate::sys::clock::Nanos;
use redis::Cmd;

#[derive(Clone)]
pub struct Target {
    pub identity: Vec<u8>,
    pub value: Vec<u8>,
    /// The nodes' memory key; empty except on RedLock.
    pub memory: Vec<u8>,
    /// Only picks the script's shortcut, so it may be false for a reader.
    pub shared: bool,
}

impl Target {
    pub fn call(&self, op: &str, effect: Effect) -> Call {
        Call::script(op, &self.identity, &self.value, &self.memory, effect)
    }

    /// An exclusive acquire that needs no script. On RedLock it reads the node's memory too.
    pub fn set(&self, ttl: Nanos) -> Call {
        let mut set = Cmd::with_capacity(6, self.identity.len() + self.value.len() + 32);
        set.arg("SET").arg(&self.identity).arg(&self.value).arg("NX").arg("PX").arg(millis(ttl));
        if self.memory.is_empty() {
            return Call::about(&self.value, set, Effect::Acquires);
        }
        let mut pipeline = Box::new(redis::pipe());
        pipeline.add_command(set).cmd("GET").arg(&self.memory).cmd("PTTL").arg(&self.memory);
        Call { pipeline: Some(pipeline), ..Call::about(&self.value, Cmd::new(), Effect::Acquires) }
    }

    pub fn release(&self) -> Call {
        self.call(if self.shared { "unshare" } else { "release" }, Effect::Undoes)
    }

    /// Gives the hold another value. To the nodes, that acquires the other's token.
    pub fn move_to(&self, other: &Self) -> Call {
        Call::about(&other.value, self.call("move", Effect::None).arg(&other.value).command, Effect::Acquires)
    }

    pub fn move_back(&self, other: &Self) -> Call {
        self.call("move", Effect::Undoes).arg(&other.value)
    }

    pub fn extend(&self, ttl: Nanos) -> Call {
        self.call("extend", Effect::Confirms).arg(millis(ttl)).arg(request_id())
    }
}
