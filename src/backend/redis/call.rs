//! One request to Redis, ready to be sent to any number of nodes, any number of times.

use super::keys;
use crate::sys::clock::{MILLI, Nanos};
use redis::{Cmd, Pipeline, Script, ToRedisArgs, Value};
use std::sync::LazyLock;

const SOURCE: &str = include_str!("lock.lua");
static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(SOURCE));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    /// May begin a hold.
    Acquires,
    /// Success lets the caller go on relying on a hold, so a replica must have it too.
    Confirms,
    /// Ends what an acquire may have begun.
    Undoes,
}

pub type Token = [u8; keys::TOKEN_LEN];

pub struct Call {
    pub command: Cmd,
    /// Sent in its place where that is set; the reply is then a list.
    pub pipeline: Option<Box<Pipeline>>,
    pub effect: Effect,
    pub token: Token,
}

impl Call {
    pub fn plain(command: &mut Cmd) -> Self {
        Self::about(b"", command.take(), Effect::None)
    }

    /// A command about the holder with this value.
    pub fn about(value: &[u8], command: Cmd, effect: Effect) -> Self {
        Self { command, pipeline: None, effect, token: value.first_chunk().copied().unwrap_or([0; keys::TOKEN_LEN]) }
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
            .arg(value)
            .arg(memory);
        Self::about(value, command, effect)
    }

    /// The script's one operation on many locks; the values follow as further arguments.
    pub fn renew_all(identities: &[&[u8]], memory: &[u8]) -> Self {
        let mut command = redis::cmd("EVALSHA");
        command.arg(SCRIPT.get_hash()).arg(identities.len()).arg(identities);
        command.arg("renew").arg(keys::side(identities[0])).arg("").arg(memory);
        Self::about(b"", command, Effect::Confirms)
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

/// The number that a reply is, or the flag or number that it starts with; above zero is success.
pub fn code(reply: &Value) -> i64 {
    match reply {
        Value::Okay => 1,
        Value::Int(number) => *number,
        Value::BulkString(text) => text.starts_with(b"1").into(),
        Value::Array(items) => items.first().map_or(0, code),
        _ => 0,
    }
}

/// Rounded up, so that the server never ends a lease before its holder expects.
pub fn millis(time: Nanos) -> u64 {
    time.div_ceil(MILLI)
}
