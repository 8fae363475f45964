//! Which master serves which slots, by the word of Sentinels or of cluster nodes.

use crate::dsn::Address;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

#[derive(Clone, Default)]
pub struct Topology {
    /// In the order of their slots. Behind Sentinels, one master has all slots.
    pub shards: Vec<Shard>,
    /// Whom to ask next time: all Sentinels, or all nodes with the masters first.
    pub witnesses: Vec<Address>,
}

#[derive(Clone)]
pub struct Shard {
    pub slots: RangeInclusive<u16>,
    pub master: Address,
    /// How many replicas could take its place.
    pub replicas: usize,
    /// So many name this master that no other can be named as well.
    pub is_agreed: bool,
}

impl Topology {
    pub fn shard(&self, slot: u16) -> Option<&Shard> {
        let at = self.shards.partition_point(|shard| *shard.slots.end() < slot);
        self.shards.get(at).filter(|shard| shard.slots.contains(&slot))
    }

    pub fn masters(&self) -> BTreeSet<&Address> {
        self.shards.iter().map(|shard| &shard.master).collect()
    }

    pub fn shards_of(&self, master: &Address) -> impl Iterator<Item = &Shard> {
        self.shards.iter().filter(move |shard| shard.master == *master)
    }

    /// The slot in which a master keeps its epoch. Slots are moved in their order, so this one is picked by a hash, and
    /// seldom changes during resharding. Every version must pick the same.
    pub fn epoch_slot(&self, master: &Address) -> Option<u16> {
        let slots = self.shards_of(master).flat_map(|shard| shard.slots.clone());
        slots.min_by_key(|&slot| (u32::from(slot) + 1).wrapping_mul(0x9e37_79b9))
    }

    pub fn is_agreed(&self) -> bool {
        !self.shards.is_empty() && self.shards.iter().all(|shard| shard.is_agreed)
    }
}

/// The addresses in their order, each once.
pub fn distinct<'a>(addresses: impl IntoIterator<Item = &'a Address>) -> Vec<Address> {
    let mut seen = BTreeSet::new();
    addresses.into_iter().filter(|&address| seen.insert(address)).cloned().collect()
}
