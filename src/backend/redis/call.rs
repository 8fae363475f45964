//! One request to Redis, ready to be sent to any number of nodes, any number of times.

use super::keys;
use crate::sys::clock::{MILLI, Nanos};
use redis::{Cmd, Script, ToRedisArgs, Value};
use std::sync::LazyLock;

const SOURCE: &str = include_str!("lock.lua");
static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(SOURCE));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    /// Success gives the caller a right, so a replica must have it too.
    Grants,
    /// Ends what an earlier call may have begun, so it must also follow that call down a connection that went silent.
    Undoes,
}

pub struct Call {
    pub command: Cmd,
    pub effect: Effect,
    /// What to send if `command` may have run already, where that differs.
    pub repeat: Option<Cmd>,
}

impl Call {
    pub fn plain(command: &mut Cmd) -> Self {
        Self { command: command.take(), effect: Effect::None, repeat: None }
    }

    /// An operation of `lock.lua`. `memory` is empty except on RedLock.
    pub fn script(op: &str, identity: &[u8], value: &[u8], memory: &[u8], effect: Effect) -> Self {
        let mut command = Cmd::with_capacity(16, 2 * identity.len() + value.len() + 192);
        command
            .arg("EVALSHA")
            .arg(SCRIPT.get_hash())
            .arg("1")
            .arg(identity)
            .arg(op)
            .arg(keys::side(identity))
            .arg(value);
        if !memory.is_empty() || op != "release" {
            command.arg(memory);
        }
        Self { command, effect, repeat: None }
    }

    pub fn arg(mut self, arg: impl ToRedisArgs) -> Self {
        self.command.arg(arg);
        self
    }
}

fn args(command: &Cmd) -> impl Iterator<Item = &[u8]> {
    command.args_iter().filter_map(|arg| match arg {
        redis::Arg::Simple(bytes) => Some(bytes),
        _ => None,
    })
}

pub fn is_script(command: &Cmd) -> bool {
    args(command).next() == Some(b"EVALSHA")
}

/// The same `EVALSHA` as an `EVAL`, which also loads the script. Some proxies refuse `SCRIPT LOAD`.
pub fn with_source(command: &Cmd) -> Cmd {
    let mut eval = redis::cmd("EVAL");
    eval.arg(SOURCE).arg(args(command).skip(2).collect::<Vec<_>>());
    eval
}

/// The key that decides which cluster node a command goes to.
pub fn routing_key(command: &Cmd) -> &[u8] {
    args(command).nth(if is_script(command) { 3 } else { 1 }).unwrap_or_default()
}

/// The number that a reply is or starts with; above zero is success.
pub fn code(reply: &Value) -> i64 {
    match reply {
        Value::Okay => 1,
        Value::Int(number) => *number,
        Value::Array(items) => items.first().map_or(0, code),
        _ => 0,
    }
}

/// Rounded up, so that the server never ends a lease before its holder expects.
pub fn millis(time: Nanos) -> u64 {
    time.div_ceil(MILLI)
}
