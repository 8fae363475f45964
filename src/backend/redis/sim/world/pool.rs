//! A proxy that sends each command to the shard that has its first key. It keeps the order of each shard's commands
//! and of each client's replies, but none between shards.

use super::super::dice::Dice;
use super::super::scenario::{Deployment, PoolKind};
use super::super::server::cluster::{SLOTS, refuse_several_slots, slot_of};
use super::super::server::resp::{Bytes, Command, Reply};
use super::super::server::store::keys_of;
use super::World;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos};
use std::collections::BTreeSet;

/// The number of the proxy's connection on each shard.
const UPSTREAM: usize = 1 << 30;

pub struct Pool {
    /// In the order in which they came.
    orders: Vec<Order>,
    /// After this long the client gets an error, though the shard may still run the command.
    timeout: Nanos,
    /// Its keys go to the next shard.
    pub ejected: Option<usize>,
    pub has_ejected: bool,
}

/// One command of a client.
struct Order {
    link: usize,
    /// One for each key if the proxy splits the command, else one.
    parts: Vec<Part>,
    merge: fn(Vec<Reply>) -> Reply,
    deadline: Nanos,
    is_answered: bool,
}

struct Part {
    /// The shard, the command and when it gets there. `None` once it has been run.
    request: Option<(usize, Command, Nanos)>,
    reply: Option<Reply>,
}

impl Pool {
    pub fn new(dice: &mut Dice) -> Self {
        Self { orders: Vec::new(), timeout: dice.pick(&[400 * MILLI, FOR_EVER]), ejected: None, has_ejected: false }
    }
}

fn only(mut replies: Vec<Reply>) -> Reply {
    replies.remove(0)
}

fn sum(replies: Vec<Reply>) -> Reply {
    Reply::Int(replies.iter().map(|reply| if let Reply::Int(count) = reply { *count } else { 0 }).sum())
}

fn list(replies: Vec<Reply>) -> Reply {
    Reply::Array(
        replies.into_iter().flat_map(|reply| if let Reply::Array(one) = reply { one } else { vec![] }).collect(),
    )
}

impl World {
    fn pool_kind(&self) -> PoolKind {
        let Deployment::Pool { kind, .. } = self.deployment else { unreachable!("only a pool has a proxy") };
        kind
    }

    pub(super) fn pool_shard(&self, key: &[u8]) -> usize {
        let shards = self.deployment.stores();
        let shard = match self.pool_kind() {
            PoolKind::Slots => slot_of(key) * shards / SLOTS,
            _ => (xxhash_rust::xxh3::xxh3_64(key) % shards as u64) as usize,
        };
        if self.pool.ejected == Some(shard) { (shard + 1) % shards } else { shard }
    }

    /// False if the proxy hangs up instead.
    pub(super) fn forward(&mut self, link: usize, command: Command) -> bool {
        let (kind, name, keys) = (self.pool_kind(), &command[0][..], keys_of(&command));
        let answered = |reply| vec![Part { request: None, reply: Some(reply) }];
        let mut merge: fn(Vec<Reply>) -> Reply = only;
        let parts = match (name, kind) {
            (b"EXISTS", PoolKind::Twemproxy) if keys.len() > 1 => return false,
            (b"MGET" | b"DEL" | b"EXISTS", _) => {
                merge = if name == b"MGET" { list } else { sum };
                keys.iter().map(|key| self.part(self.pool_shard(key), vec![name.to_vec(), key.clone()])).collect()
            }
            _ if !keys.is_empty() => match refuse_several_slots(keys).filter(|_| kind == PoolKind::Slots) {
                Some(refusal) => answered(refusal),
                None => vec![self.part(self.pool_shard(&keys[0]), command.clone())],
            },
            (b"PING" | b"AUTH", _) => answered(self.execute(self.deployment.stores(), link, &command)),
            (_, PoolKind::Twemproxy) => return false,
            (b"INFO", _) | (b"EVAL" | b"EVALSHA" | b"SCAN", PoolKind::Slots) => vec![self.part(0, command.clone())],
            (_, PoolKind::Envoy) => answered(Reply::unknown(&command)),
            (_, PoolKind::Slots) => answered(self.execute(self.deployment.stores(), link, &command)),
        };
        let deadline = self.now().saturating_add(self.pool.timeout);
        self.pool.orders.push(Order { link, parts, merge, deadline, is_answered: false });
        true
    }

    fn part(&mut self, shard: usize, command: Vec<Bytes>) -> Part {
        Part { request: Some((shard, command, self.now() + self.latency())), reply: None }
    }

    /// Returns when it has more to do.
    pub(super) fn run_pool(&mut self) -> Nanos {
        let mut orders = std::mem::take(&mut self.pool.orders);
        let (mut blocked_shards, mut blocked_links, mut next) = (BTreeSet::new(), BTreeSet::new(), FOR_EVER);
        for order in &mut orders {
            for part in &mut order.parts {
                next = next.min(self.advance(part, &mut blocked_shards));
                if part.reply.is_none() && order.deadline <= self.now() {
                    part.reply = Some(self.upstream_error("ERR Connection timed out"));
                }
            }
            if order.is_answered {
                continue;
            }
            if order.parts.iter().any(|part| part.reply.is_none()) {
                next = next.min(order.deadline);
                blocked_links.insert(order.link);
            } else if !blocked_links.contains(&order.link) {
                let replies: Vec<_> = order.parts.iter().filter_map(|part| part.reply.clone()).collect();
                let error = replies.iter().find(|reply| matches!(reply, Reply::Error(_))).cloned();
                self.write(order.link, &error.unwrap_or_else(|| (order.merge)(replies)));
                order.is_answered = true;
            }
        }
        orders.retain(|order| !order.is_answered || order.parts.iter().any(|part| part.request.is_some()));
        self.pool.orders = orders;
        next
    }

    /// Runs the part if its shard is ready, and else returns when to try again.
    fn advance(&mut self, part: &mut Part, blocked_shards: &mut BTreeSet<usize>) -> Nanos {
        let Some((shard, command, arrival)) = &part.request else { return FOR_EVER };
        let shard = *shard;
        let reply = if self.nodes[shard].is_down {
            self.upstream_error("ERR Connection refused")
        } else if blocked_shards.contains(&shard) {
            return FOR_EVER;
        } else {
            let paused_until =
                Some(self.server(shard)).filter(|server| server.postpones(command)).map(|server| server.paused_until);
            let ready_at = self.nodes[shard].stalled_until.max(*arrival).max(paused_until.unwrap_or(0));
            if self.now() < ready_at {
                blocked_shards.insert(shard);
                return ready_at;
            }
            let reply = self.execute(shard, UPSTREAM, command);
            self.publish(shard);
            reply
        };
        part.request = None;
        part.reply.get_or_insert(reply);
        FOR_EVER
    }

    fn upstream_error(&self, of_twemproxy: &str) -> Reply {
        Reply::error(if self.pool_kind() == PoolKind::Envoy { "upstream failure" } else { of_twemproxy })
    }
}
