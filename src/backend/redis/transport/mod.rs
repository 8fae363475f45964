//! Gets a command to the right Redis server and its reply back, whatever kind of DSN names the server.
//!
//! A `Node` is one DSN. Its `Router` picks a `Server`, which keeps one `Connection`. A `Session` is what we have learnt
//! about the server over that connection, including its epoch and its `eviction` policy. `forwarding` and `pool` deal
//! with the two kinds of proxy.

mod call;
mod connection;
pub mod eviction;
mod failure;
mod forwarding;
mod greeting;
mod inbox;
mod node;
mod pool;
mod resp;
mod router;
mod server;
mod session;
mod signature;
mod topology;

pub use call::{Answer, EpochAfter, Purpose, Request};
pub use failure::Failure;
pub use inbox::{Inbox, Mailbox};
pub use node::Node;
pub use session::Session;

use crate::net::Reactor;
use crate::sys::clock::{MILLI, Nanos};
use redis::{FromRedisValue, Value};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// When enough servers have answered a question, the others get this long.
pub const LINGER: Nanos = 50 * MILLI;

/// What the nodes of one back end share.
pub struct Environment {
    pub reactor: Arc<Reactor>,
    pub inbox: Arc<Inbox>,
    pub owner: u128,
    /// The lease that was last asked for, which sets the length of a grace period that we begin.
    pub latest_ttl: AtomicU64,
}

pub fn parse<T: FromRedisValue>(value: Value) -> Result<T, Failure> {
    T::from_redis_value(value).map_err(|_| Failure::Down("its reply makes no sense".into()))
}
