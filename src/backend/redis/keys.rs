//! What we store in Redis, besides what `lock.lua` describes. Old and new versions must agree on all of it.

use crate::backend::{Caller, MARKER, Party, Ticket};
use crate::error::Who;
use crate::sys::clock::{self, MILLI, seconds};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use std::sync::LazyLock;

const MARK: &str = "slock1:";
/// The mark, 32 hex digits of owner and 16 of serial number.
pub const TOKEN_LEN: usize = 55;
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
const SLOTS: usize = 16_384;

/// The stem of a lock's side keys. It is in the lock's cluster slot, and where it can, it starts with the identity,
/// so that an ACL pattern for the prefix covers it.
pub fn side(identity: &[u8]) -> Vec<u8> {
    let tag = || [b"{", &TAGS[slot(identity)][..], b"}"].concat();
    let marker = MARKER.as_bytes();
    match memchr::memchr(b'{', identity) {
        None => [identity, marker, &tag()].concat(),
        Some(open) if identity[open..].iter().position(|&c| c == b'}').is_some_and(|close| close > 1) => {
            [identity, marker, b"="].concat()
        }
        Some(_) => [&tag(), identity, marker, b"-"].concat(),
    }
}

fn slot(untagged: &[u8]) -> usize {
    usize::from(crc16::State::<crc16::XMODEM>::calculate(untagged)) % SLOTS
}

/// A hash tag for each slot.
static TAGS: LazyLock<Vec<[u8; 4]>> = LazyLock::new(|| {
    // A checksum is linear in its input, so every mix of 14 independent bits gives another slot.
    const BITS: [u32; 14] = [0, 1, 2, 3, 4, 8, 9, 10, 11, 12, 16, 17, 18, 19];
    let base = u32::from_le_bytes(*b"@@@@");
    let mut tags = vec![(base, slot(&base.to_le_bytes()))];
    for bit in BITS {
        let change = slot(&(base ^ 1 << bit).to_le_bytes()) ^ tags[0].1;
        tags.extend_from_within(..);
        let half = tags.len() / 2;
        tags[half..].iter_mut().for_each(|(tag, slot)| (*tag, *slot) = (*tag ^ 1 << bit, *slot ^ change));
    }
    let mut by_slot = vec![[0; 4]; SLOTS];
    tags.into_iter().for_each(|(tag, slot)| by_slot[slot] = tag.to_le_bytes());
    by_slot
});

pub fn bell(identity: &[u8], value: &[u8]) -> Vec<u8> {
    [&side(identity), &b"b"[..], &value[..TOKEN_LEN]].concat()
}

/// A RedLock node's proof of how long it has had its data.
pub fn memory(prefix: &[u8]) -> Vec<u8> {
    [prefix, MARKER.as_bytes(), b"node"].concat()
}

/// The set of locks that an owner has waited for long enough to look for a cycle.
pub fn waits(scope: &[u8], owner: u128) -> Vec<u8> {
    [scope, format!("{MARKER}waits:{owner:032x}").as_bytes()].concat()
}

/// A `SCAN` pattern for all that starts with `prefix`.
pub fn starting_with(prefix: &[u8]) -> Vec<u8> {
    prefix.iter().flat_map(|&c| [b'\\', c]).chain([b'*']).collect()
}

/// Writes holders' values: `TOKEN TASK SINCE PID HOST SCRIPT TRACE`, the texts percent-encoded.
pub struct Signer {
    pub owner: u128,
    serial: u64,
    /// The token up to the serial number.
    head: String,
    process: String,
    about: String,
}

impl Signer {
    pub fn new() -> Self {
        let owner = crate::sys::random();
        let process = format!("{} {}", std::process::id(), percent_encode(&crate::sys::host_name(), ESCAPED));
        Self { owner, serial: 0, head: format!("{MARK}{owner:032x}"), about: process.clone(), process }
    }

    pub fn introduce(&mut self, caller: &Caller) {
        let [script, trace] = [&caller.script, &caller.trace].map(|text| percent_encode(text, ESCAPED));
        self.about = format!("{} {script} {trace}", self.process);
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn value(&self, serial: u64, task: u64) -> Vec<u8> {
        let serial: [u8; 16] = std::array::from_fn(|at| b"0123456789abcdef"[(serial >> (60 - 4 * at)) as usize % 16]);
        let (mut task_digits, mut since_digits) = (itoa::Buffer::new(), itoa::Buffer::new());
        let (task, since) =
            (task_digits.format(task).as_bytes(), since_digits.format(clock::wall() / MILLI).as_bytes());
        [self.head.as_bytes(), &serial, b" ", task, b" ", since, b" ", self.about.as_bytes()].concat()
    }

    /// A detached hold has no process or task, and its token is a digest of the secret.
    pub fn detached(&self, secret: u128) -> Vec<u8> {
        let digest = blake3::hash(&secret.to_le_bytes()).to_hex();
        let request = &self.about[self.process.len()..];
        format!("{MARK}{} - {} - {request}", &digest[..TOKEN_LEN - MARK.len()], clock::wall() / MILLI).into_bytes()
    }
}

/// Reads back what `Signer` wrote; a foreign value gives nothing.
pub fn read_value(value: &[u8]) -> (Who, Option<(Party, Ticket)>) {
    let fields: Vec<&[u8]> = value.split(|&c| c == b' ').collect();
    let field = |at: usize| fields.get(at).copied().filter(|field| !field.is_empty());
    let number = |at| str::from_utf8(field(at)?).ok()?.parse::<u64>().ok();
    let text = |at| field(at).map(|field| percent_decode(field).collect());
    let party = || {
        let (owner, serial) = str::from_utf8(field(0)?).ok()?.strip_prefix(MARK)?.split_at_checked(32)?;
        let party = Party { owner: u128::from_str_radix(owner, 16).ok()?, task: number(1)? };
        Some((party, Ticket(u64::from_str_radix(serial, 16).ok()?)))
    };
    let age = number(2).map(|since| seconds(clock::wall().saturating_sub(since.saturating_mul(MILLI))));
    (
        Who {
            pid: number(3).map(|pid| pid as u32),
            host: text(4),
            script: text(5),
            trace: text(6),
            age,
            remaining: None,
        },
        party(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use redis::cluster_routing::Slot;

    #[test]
    fn every_slot_has_its_tag() {
        assert!(TAGS.iter().enumerate().all(|(wanted, tag)| slot(tag) == wanted));
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn side_keys_share_the_slot_of_their_lock(identity in "[ab{}]{1,8}") {
            let bell = bell(identity.as_bytes(), &Signer::new().value(1, 0));
            prop_assert_eq!(Slot::for_key(bell), Slot::for_key(&identity));
        }

        #[test]
        fn a_value_reads_back_whatever_its_texts(script: Vec<u8>, trace: Vec<u8>, task: u64) {
            let mut signer = Signer::new();
            signer.introduce(&Caller { script: script.clone(), trace: trace.clone() });
            let (who, party) = read_value(&signer.value(7, task));
            prop_assert_eq!(party, Some((Party { owner: signer.owner, task }, Ticket(7))));
            prop_assert_eq!(who.script.unwrap_or_default(), script);
            prop_assert_eq!(who.trace.unwrap_or_default(), trace.clone());
            let (who, party) = read_value(&signer.detached(1));
            prop_assert_eq!((party, who.pid, who.host, who.trace.unwrap_or_default()), (None, None, None, trace));
        }
    }
}
