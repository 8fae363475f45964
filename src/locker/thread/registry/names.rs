//! Which names are valid.

use crate::backend::MARKER;
use crate::error::{Error, Result, fail};
use crate::locker::thread::namespace::Namespace;

const LONGEST: usize = 4096;
/// Up to this length, a search by words is faster than a call to `memchr`.
const SHORT: usize = 80;

#[inline]
pub fn check_len(name: &[u8]) -> Result<()> {
    if (1..=LONGEST).contains(&name.len()) { Ok(()) } else { Err(bad_length(name.len())) }
}

#[cold]
fn bad_length(len: usize) -> Box<Error> {
    fail!(Invalid, "A lock's name must be 1 to {LONGEST} bytes long, and this one is {len}.")
}

/// False says nothing about the name.
#[inline(always)]
pub(super) fn is_plainly_valid(namespace: &Namespace, name: &[u8]) -> bool {
    (1..=SHORT).contains(&name.len()) && namespace.has_plain_prefix && !may_be_marked(name)
}

pub fn check(namespace: &Namespace, name: &[u8]) -> Result<()> {
    if is_plainly_valid(namespace, name) {
        return Ok(());
    }
    check_fully(if namespace.has_plain_prefix { &[] } else { &namespace.prefix }, name)
}

/// Looks for two underscores in one word. The marker has two such pairs, and no word boundary splits both.
#[inline(always)]
fn may_be_marked(name: &[u8]) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let has_pair = |word: &[u8; 8]| {
        let others = u64::from_le_bytes(*word) ^ (ONES * b'_' as u64);
        let pairs = others | others >> 8 | 1 << 56;
        pairs.wrapping_sub(ONES) & !pairs & (ONES << 7) != 0
    };
    name.len() >= MARKER.len() && (name.last_chunk().is_some_and(has_pair) || name.as_chunks().0.iter().any(has_pair))
}

#[inline(never)]
fn check_fully(prefix: &[u8], name: &[u8]) -> Result<()> {
    check_len(name)?;
    let is_marked =
        |text| memchr::memchr(b'_', text).is_some() && memchr::memmem::find(text, MARKER.as_bytes()).is_some();
    let mut seam = [0; 2 * MARKER.len()];
    let (end, start) = (&prefix[prefix.len().saturating_sub(MARKER.len())..], &name[..name.len().min(MARKER.len())]);
    seam[..end.len()].copy_from_slice(end);
    seam[end.len()..][..start.len()].copy_from_slice(start);
    if is_marked(name) || (!prefix.is_empty() && (is_marked(prefix) || is_marked(&seam))) {
        return Err(fail!(Invalid, "A lock's prefix and name must not contain {MARKER}, which SLock uses for itself."));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_marker_is_found_at_every_offset() {
        for len in MARKER.len()..=SHORT {
            for at in 0..=len - MARKER.len() {
                let mut identity = vec![b'a'; len];
                identity[at..][..MARKER.len()].copy_from_slice(MARKER.as_bytes());
                assert!(may_be_marked(&identity), "at {at} of {len}");
                for (prefix, name) in (0..len).map(|cut| identity.split_at(cut)) {
                    assert!(check_fully(prefix, name).is_err(), "at {at} of {len}, after {}", prefix.len());
                }
            }
        }
        assert!(!may_be_marked(b"user_name_order_123_"));
        assert!(check_fully(b"a__slo", b"ck_b").is_ok());
    }
}
