//! A fake Redis 7.0: one process's state, and what it does with a command. It knows nothing of SLock or the network.

pub mod cluster;
mod commands;
pub mod lua;
pub mod resp;
pub mod sentinel;
pub mod store;
mod tests;

use crate::sys::clock::{MILLI, Nanos, SECOND};
use cluster::ClusterView;
use lua::{Edits, Script};
use resp::{Bytes, Reply, text};
use sentinel::SentinelView;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::rc::Rc;
use store::{Store, is_write, keys_of};

/// The wall clock when a run begins.
pub const FIRST_WALL_TIME: Nanos = 1_800_000_000 * SECOND;

pub fn address(node: usize) -> SocketAddr {
    ([10, 0, 0, node as u8 + 1], 6379).into()
}

#[derive(Default)]
pub struct Server {
    pub node: usize,
    pub store: Store,
    pub scripts: BTreeMap<String, Rc<Script>>,
    /// By connection.
    pub sessions: BTreeMap<usize, Session>,
    /// The simulator's time, which moves on as commands are run.
    pub now: Nanos,
    pub clock_offset: i64,
    pub run_id: u128,
    /// By the simulator's time, so it may be negative.
    pub started_at: i64,
    pub role: Role,
    pub promoted_at: Option<Nanos>,
    /// How many replicas acknowledge its writes.
    pub replicas_in_step: usize,
    pub eviction: Eviction,
    pub evicted_keys: usize,
    /// It lacks `HELLO` and `CLIENT INFO`.
    pub is_redis_5: bool,
    pub loading_until: Nanos,
    pub cluster_down_until: Nanos,
    pub paused_until: Nanos,
    pub refuses_writes_until: Nanos,
    /// Someone has sent `PSUBSCRIBE *`.
    pub is_monitored: bool,
    pub cluster: Option<ClusterView>,
    pub sentinel: Option<SentinelView>,
    /// Channels and messages that have yet to be delivered.
    pub published: Vec<(Bytes, Bytes)>,
    pub edits: Edits,
    /// When tracing, what scripts have written.
    pub writes: Option<Vec<Vec<Bytes>>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Master,
    Replica,
    WritableReplica,
    /// It has lost its master, and answers `MASTERDOWN`.
    StaleReplica,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Eviction {
    #[default]
    Never,
    Volatile,
    AllKeys,
}

#[derive(Default)]
pub struct Session {
    pub is_resp3: bool,
    pub channels: BTreeSet<Bytes>,
    /// A user's name lists what its ACL denies, as in `no-channels-info-pubsub`.
    user: String,
    is_asking: bool,
}

impl Server {
    pub fn wall(&self) -> Nanos {
        (FIRST_WALL_TIME + self.now).saturating_add_signed(self.clock_offset)
    }

    pub fn millis(&self) -> i64 {
        (self.wall() / MILLI) as i64
    }

    /// Whether `CLIENT PAUSE WRITE` holds the command back.
    pub fn postpones(&self, command: &[Bytes]) -> bool {
        self.now < self.paused_until
            && (is_write(command) || matches!(&command[0][..], b"EVAL" | b"EVALSHA" | b"PUBLISH"))
    }

    /// `this` is shared because a script calls back into it.
    pub fn execute(this: &Rc<RefCell<Self>>, connection: usize, command: &[Bytes]) -> Reply {
        let mut server = this.borrow_mut();
        let is_asking = std::mem::take(&mut server.sessions.entry(connection).or_default().is_asking);
        if let Some(refusal) = server.redirect(command, is_asking).or_else(|| server.refuse(connection, command)) {
            return refusal;
        }
        let script = match &command[0][..] {
            b"EVAL" => {
                let script = lua::compile(&command[1], server.edits);
                server.scripts.insert(script.digest.clone(), Rc::clone(&script));
                script
            }
            b"EVALSHA" => match server.scripts.get(text(&command[1])) {
                Some(script) => Rc::clone(script),
                None => return Reply::error("NOSCRIPT No matching script. Please use EVAL."),
            },
            _ => return server.run(connection, command),
        };
        drop(server);
        let (keys, shared, calls) = (keys_of(command), Rc::clone(this), Rc::new(std::cell::Cell::new(0)));
        let counted = Rc::clone(&calls);
        let reply = script.run(keys, &command[3 + keys.len()..], move |command| {
            counted.set(counted.get() + 1);
            shared.borrow_mut().run_for_script(connection, command, is_asking)
        });
        // The clock stands still during a script.
        this.borrow_mut().now += calls.get() * crate::sys::clock::MICRO;
        reply
    }

    fn run_for_script(&mut self, connection: usize, command: &[Bytes], is_asking: bool) -> Reply {
        if self.redirect(command, is_asking).is_some() {
            return Reply::error("ERR Script attempted to access a non local key in a cluster node");
        }
        if let Some(writes) = self.writes.as_mut().filter(|_| is_write(command) || command[0] == b"PUBLISH") {
            writes.push(command.to_vec());
        }
        match self.refuse(connection, command) {
            Some(Reply::Error(text)) if text.starts_with("NOPERM") => {
                Reply::error("ERR The user executing the script can't run this command or subcommand")
            }
            Some(refusal) => refusal,
            None => self.run(connection, command),
        }
    }

    fn redirect(&self, command: &[Bytes], is_asking: bool) -> Option<Reply> {
        let (cluster, keys) = (self.cluster.as_ref()?, keys_of(command));
        if !keys.is_empty() && self.now < self.cluster_down_until {
            return Some(Reply::error("CLUSTERDOWN The cluster is down"));
        }
        cluster.redirect(keys, is_asking, |key| self.store.has(key, self.millis()))
    }

    fn refuse(&self, connection: usize, command: &[Bytes]) -> Option<Reply> {
        let (name, user) = (&command[0][..], &self.sessions[&connection].user);
        let is_pub_sub = matches!(name, b"SUBSCRIBE" | b"UNSUBSCRIBE" | b"PUBLISH" | b"PUBSUB");
        let needs_data =
            !is_pub_sub && !matches!(name, b"HELLO" | b"AUTH" | b"SELECT" | b"INFO" | b"CLIENT" | b"TIME" | b"CLUSTER");
        Some(Reply::error(match name {
            b"INFO" if user.contains("-info") => "NOPERM this user has no permissions to run the 'info' command",
            b"PUBSUB" if user.contains("-pubsub") => "NOPERM this user has no permissions to run the 'pubsub' command",
            b"SUBSCRIBE" | b"PUBLISH" if user.contains("-channels") => {
                "NOPERM this user has no permissions to access one of the channels used as arguments"
            }
            _ if needs_data && self.now < self.loading_until => "LOADING Redis is loading the dataset in memory",
            _ if needs_data && self.role == Role::StaleReplica => {
                "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
            }
            _ if !is_write(command) => return None,
            _ if self.role == Role::Replica => "READONLY You can't write against a read only replica.",
            _ if self.role == Role::Master && self.now < self.refuses_writes_until => {
                "NOREPLICAS Not enough good replicas to write."
            }
            _ => return None,
        }))
    }
}
