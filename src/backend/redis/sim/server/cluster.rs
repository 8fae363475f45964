//! What one node of a cluster believes, and where it therefore sends a command.

use super::address;
use super::resp::{Bytes, Reply, has_word};
use std::collections::{BTreeMap, BTreeSet};

pub const SHARDS: usize = 3;
/// Node `n` belongs to shard `n % SHARDS`.
pub const NODES: usize = 2 * SHARDS;
pub const SLOTS: usize = 16_384;

#[derive(Clone)]
pub struct ClusterView {
    pub own_node: usize,
    /// By shard.
    pub masters: [usize; SHARDS],
    pub failed: BTreeSet<usize>,
    /// The shards of the slots that have been moved.
    pub moved: BTreeMap<usize, usize>,
    /// The slot that is being moved, and the shard that gets it.
    pub moving: Option<(usize, usize)>,
}

pub fn slot_of(key: &[u8]) -> usize {
    let tag = || {
        let rest = &key[key.iter().position(|&byte| byte == b'{')? + 1..];
        Some(&rest[..rest.iter().position(|&byte| byte == b'}')?]).filter(|tag| !tag.is_empty())
    };
    usize::from(crc16::State::<crc16::XMODEM>::calculate(tag().unwrap_or(key))) % SLOTS
}

/// `None` if the keys are in one slot.
pub fn refuse_several_slots(keys: &[Bytes]) -> Option<Reply> {
    let slot = slot_of(keys.first()?);
    let are_apart = keys[1..].iter().any(|key| slot_of(key) != slot);
    are_apart.then(|| Reply::error("CROSSSLOT Keys in request don't hash to the same slot"))
}

fn node_id(node: usize) -> String {
    format!("{:040x}", node + 1)
}

impl ClusterView {
    pub fn new(own_node: usize) -> Self {
        let masters = std::array::from_fn(|shard| shard);
        Self { own_node, masters, failed: BTreeSet::new(), moved: BTreeMap::new(), moving: None }
    }

    pub fn shard_of(&self, slot: usize) -> usize {
        self.moved.get(&slot).copied().unwrap_or(slot * SHARDS / SLOTS)
    }

    /// `None` if this node serves the keys.
    pub fn redirect(&self, keys: &[Bytes], is_asking: bool, exists: impl Fn(&[u8]) -> bool) -> Option<Reply> {
        let slot = slot_of(keys.first()?);
        if let Some(refusal) = refuse_several_slots(keys) {
            return Some(refusal);
        }
        let owner = self.masters[self.shard_of(slot)];
        let heir = self.moving.filter(|moving| moving.0 == slot).map(|(_, shard)| self.masters[shard]);
        let missing = || keys.iter().filter(|key| !exists(key)).count();
        let try_again = || Reply::error("TRYAGAIN Multiple keys request during rehashing of slot");
        match heir {
            Some(heir) if owner == self.own_node && missing() == keys.len() => {
                Some(Reply::Error(format!("ASK {slot} {}", address(heir))))
            }
            Some(_) if owner == self.own_node => (missing() > 0).then(try_again),
            Some(heir) if heir == self.own_node && is_asking => {
                (keys.iter().any(|key| *key != keys[0]) && missing() > 0).then(try_again)
            }
            _ => (owner != self.own_node).then(|| Reply::Error(format!("MOVED {slot} {}", address(owner)))),
        }
    }

    pub fn answer(&self, command: &[Bytes]) -> Reply {
        if has_word(command, 1, "NODES") {
            return Reply::bulk((0..NODES).map(|node| self.describe(node)).collect::<String>());
        }
        assert!(has_word(command, 1, "SLOTS"), "the fake Redis lacks this CLUSTER command");
        let member = |node| {
            let (host, port) = (Reply::bulk(address(node).ip().to_string()), Reply::Int(address(node).port().into()));
            Reply::Array(vec![host, port, Reply::bulk(node_id(node)), Reply::Map(Vec::new())])
        };
        let range = |(first, last, shard): (usize, usize, usize)| {
            let (master, replica) = (self.masters[shard], (self.masters[shard] + SHARDS) % NODES);
            let replica = (!self.failed.contains(&replica)).then(|| member(replica));
            Reply::Array([Reply::count(first), Reply::count(last), member(master)].into_iter().chain(replica).collect())
        };
        Reply::Array(self.ranges().into_iter().map(range).collect())
    }

    /// A line of `CLUSTER NODES`.
    fn describe(&self, node: usize) -> String {
        let master = self.masters[node % SHARDS];
        let myself = if node == self.own_node { "myself," } else { "" };
        let (role, follows) = if node == master { ("master", "-".into()) } else { ("slave", node_id(master)) };
        let (fail, link) = if self.failed.contains(&node) { (",fail", "disconnected") } else { ("", "connected") };
        let ranges = self.ranges().into_iter().filter(|&(.., shard)| self.masters[shard] == node);
        let slots: String = ranges.map(|(first, last, _)| format!(" {first}-{last}")).collect();
        format!("{} {}@16379 {myself}{role}{fail} {follows} 0 0 1 {link}{slots}\n", node_id(node), address(node))
    }

    /// The first slot, the last and the shard.
    fn ranges(&self) -> Vec<(usize, usize, usize)> {
        let mut cuts: BTreeSet<_> = (0..=SHARDS).map(|shard| (shard * SLOTS).div_ceil(SHARDS)).collect();
        cuts.extend(self.moved.keys().flat_map(|&slot| [slot, slot + 1]));
        cuts.iter().zip(cuts.iter().skip(1)).map(|(&first, &end)| (first, end - 1, self.shard_of(first))).collect()
    }
}
