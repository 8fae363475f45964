//! The names of the keys and channels that we use besides the locks' own keys.

use crate::backend::MARKER;
use crate::sys::fork;
use redis::cluster_routing::Slot;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

pub const SLOTS: u16 = 16_384;

/// A key that belongs to one lock.
#[derive(Clone, Copy)]
pub enum Side {
    Queue = b'q' as isize,
    /// The last fence. Every version must use the same key for it.
    Fence = b'f' as isize,
}

/// A side key is in the lock's cluster slot. Where it can, it starts with the identity, so that an ACL pattern for the
/// prefix covers it.
pub fn side(identity: &[u8], side: Side) -> Vec<u8> {
    let (marker, kind) = (MARKER.as_bytes(), &[side as u8]);
    match (identity.contains(&b'{'), has_hash_tag(identity)) {
        (false, _) => [identity, marker, &tag(slot(identity)), kind].concat(),
        (_, true) => [identity, marker, b"=", kind].concat(),
        (_, false) => [&tag(slot(identity)), identity, marker, b"-", kind].concat(),
    }
}

/// For a side key that starts with a hash tag, one that starts with the identity. Outside a cluster it serves as well.
/// The fence's key is left as it is, because all clients must agree on it.
pub fn without_leading_tag(key: &[u8]) -> &[u8] {
    let is_side = |name: &[u8], kind: u8| name.ends_with(MARKER.as_bytes()) && kind != Side::Fence as u8;
    match key {
        [b'{', _, _, _, _, b'}', name @ .., b'-', kind] if is_side(name, *kind) => &key[6..],
        _ => key,
    }
}

/// A key that belongs to no one lock. `scope` is empty unless an ACL limits us to a prefix. On a cluster the key must
/// be in a given slot.
pub fn global(scope: &[u8], name: &[u8], slot: Option<u16>) -> Vec<u8> {
    match slot.map(tag) {
        None => [scope, MARKER.as_bytes(), name].concat(),
        Some(tag) if scope.contains(&b'{') => [&tag, scope, MARKER.as_bytes(), name].concat(),
        Some(tag) => [scope, MARKER.as_bytes(), name, &tag].concat(),
    }
}

/// The set of locks that an owner waits for while it holds others.
pub fn waits(scope: &[u8], owner: u128) -> Vec<u8> {
    global(scope, format!("waits:{owner:032x}").as_bytes(), None)
}

/// Where an owner hears about its tokens. `notify` in queue.lua derives the same name from a token.
pub fn owner_channel(owner: u128) -> String {
    format!("{MARKER}{owner:032x}")
}

/// A client that holds locks subscribes to this name, followed by the id of the epoch that has its holds.
pub fn roll_channel(scope: &[u8], db: i64) -> Vec<u8> {
    global(scope, format!("holding:{db}:").as_bytes(), None)
}

/// Where clients of version 0.3.0 hear that they must read their epoch again.
pub fn older_clients_channel(scope: &[u8], db: i64) -> Vec<u8> {
    global(scope, format!("clients:{db}").as_bytes(), None)
}

/// The hash with a server's epoch. Unless keys must share a slot, it has the records too.
pub fn state(scope: &[u8], slot: Option<u16>) -> Vec<u8> {
    global(scope, b"state", slot)
}

pub fn slot(key: &[u8]) -> u16 {
    /// The redis crate shows a slot's number only to a hasher.
    struct Number(u16);

    impl Hasher for Number {
        fn write(&mut self, bytes: &[u8]) {
            self.0 = u16::from_ne_bytes(bytes.try_into().expect("a slot is 16 bits"));
        }

        fn finish(&self) -> u64 {
            self.0.into()
        }
    }

    let mut number = Number(0);
    Slot::for_key(key).hash(&mut number);
    number.0
}

/// Whether a part of the key, rather than all of it, decides its slot.
fn has_hash_tag(key: &[u8]) -> bool {
    let rest = memchr::memchr(b'{', key).map_or(&[][..], |open| &key[open + 1..]);
    memchr::memchr(b'}', rest).is_some_and(|close| close > 0)
}

/// A hash tag, with its braces, that puts a key in this slot.
fn tag(wanted: u16) -> [u8; 6] {
    const BASE: u32 = u32::from_le_bytes(*b"@@@@");
    // A checksum is linear in its input, so it is enough to know how to flip each of a slot's 14 bits.
    static FLIPS: OnceLock<[u32; 14]> = OnceLock::new();
    let slot_of = |tag: u32| slot(&tag.to_le_bytes());
    let flips = fork::get_or_init(&FLIPS, || {
        // Gaussian elimination, on what changing each of these bits of the tag does to its slot.
        let mut rows = [0, 1, 2, 3, 4, 8, 9, 10, 11, 12, 16, 17, 18, 19]
            .map(|bit| (1 << bit, slot_of(BASE ^ 1 << bit) ^ slot_of(BASE)));
        for bit in 0..rows.len() {
            let pivot = (bit..rows.len()).find(|&at| rows[at].1 >> bit & 1 == 1).expect("the bits are independent");
            rows.swap(bit, pivot);
            let pivot = rows[bit];
            for (_, row) in rows.iter_mut().enumerate().filter(|(at, row)| *at != bit && row.1 >> bit & 1 == 1) {
                *row = (row.0 ^ pivot.0, row.1 ^ pivot.1);
            }
        }
        rows.map(|(flip, _)| flip)
    });
    let change = wanted ^ slot_of(BASE);
    let flipped = flips.iter().enumerate().filter(|(bit, _)| change >> bit & 1 == 1);
    let [a, b, c, d] = flipped.fold(BASE, |tag, (_, flip)| tag ^ flip).to_le_bytes();
    [b'{', a, b, c, d, b'}']
}

/// A `SCAN` pattern for all that starts with `prefix`.
pub fn starting_with(prefix: &[u8]) -> Vec<u8> {
    prefix.iter().flat_map(|&c| [b'\\', c]).chain([b'*']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn every_slot_has_its_tag() {
        assert!((0..SLOTS).all(|wanted| slot(&tag(wanted)) == wanted));
    }

    #[test]
    fn slots_are_those_of_redis() {
        assert_eq!([&b"somekey"[..], b"foo{hash_tag}", b"123456789"].map(slot), [11_058, 2515, 0x31c3]);
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn other_keys_share_the_slot_of_their_lock(identity in "[ab{}]{1,8}", scope in "[a{}]{0,4}") {
            let wanted = slot(identity.as_bytes());
            prop_assert_eq!(slot(&side(identity.as_bytes(), Side::Queue)), wanted);
            prop_assert_eq!(slot(&global(scope.as_bytes(), b"records", Some(wanted))), wanted);
        }
    }
}
