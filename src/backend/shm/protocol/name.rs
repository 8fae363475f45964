//! An identity in the form that entries store.

use crate::backend::shm::file::layout::entry;
use std::ops::RangeInclusive;
use xxhash_rust::xxh3::xxh3_64;

/// An identity of up to this many bytes is stored as it is.
pub const INLINE: usize = (entry::NAME.end - entry::NAME.start) * 8;
/// A longer one is stored as its head, a 192-bit digest, and a cell that says where the ring has its full text.
pub const HEAD: usize = 48;
const DIGEST: usize = 24;
pub(super) const STORED_OF_LONG: usize = HEAD + DIGEST;
/// The lengths that take two cells, such as that of `sl:order:123456`.
const SHORT: RangeInclusive<usize> = 9..=16;

#[derive(Clone, Copy)]
pub struct HashedName<'a> {
    pub identity: &'a [u8],
    /// What tells it from other names of its length.
    pub(super) stored: &'a [u8],
    pub tag: u64,
}

/// What is costly to work out for an identity that isn't inline.
#[derive(Clone)]
pub struct LongName {
    stored: [u8; STORED_OF_LONG],
    tag: u64,
}

/// A `HashedName` for an operation that outlives its call.
pub struct OwnedHashedName {
    /// The identity, and then what is stored if that differs.
    bytes: Vec<u8>,
    identity_len: usize,
    tag: u64,
}

impl<'a> HashedName<'a> {
    /// `None` if the identity needs a `LongName`.
    #[inline]
    pub fn inline(identity: &'a [u8]) -> Option<Self> {
        (identity.len() <= INLINE).then(|| Self { identity, stored: identity, tag: tag_of(identity) })
    }

    /// As `inline`, for the fast path's usual length, which spares it every loop and most branches.
    #[inline(always)]
    pub fn short(identity: &'a [u8]) -> Option<Self> {
        if SHORT.contains(&identity.len()) {
            Some(Self { identity, stored: identity, tag: tag_of(identity) })
        } else {
            None
        }
    }

    /// The cells of a name that takes exactly two.
    #[inline]
    pub(super) fn two_cells(&self) -> Option<[u64; 2]> {
        let (&first, &last) = self.stored.first_chunk().zip(self.stored.last_chunk())?;
        let len = Some(self.stored.len()).filter(|len| SHORT.contains(len))?;
        Some([u64::from_le_bytes(first), u64::from_le_bytes(last) >> (8 * (16 - len))])
    }

    /// The first bucket where it may lie.
    #[inline]
    pub(super) fn home(&self) -> usize {
        self.tag as u32 as usize
    }
}

impl LongName {
    /// `tag` is `LongName::tag` of the identity.
    pub fn new(identity: &[u8], tag: u64) -> Self {
        let mut stored = [0; STORED_OF_LONG];
        stored[..HEAD].copy_from_slice(&identity[..HEAD]);
        stored[HEAD..].copy_from_slice(&blake3::hash(identity).as_bytes()[..DIGEST]);
        Self { stored, tag }
    }

    pub fn tag(identity: &[u8]) -> u64 {
        tag_of(identity)
    }

    pub fn name<'a>(&'a self, identity: &'a [u8]) -> HashedName<'a> {
        HashedName { identity, stored: &self.stored, tag: self.tag }
    }
}

impl From<HashedName<'_>> for OwnedHashedName {
    fn from(HashedName { identity, stored, tag }: HashedName) -> Self {
        let bytes = [identity, if identity.len() > INLINE { stored } else { &[] }].concat();
        Self { bytes, identity_len: identity.len(), tag }
    }
}

impl OwnedHashedName {
    /// A long name that can be found in the table, though its text is not known.
    pub(super) fn without_text(identity_len: usize, stored: &[u8], tag: u64) -> Self {
        Self { bytes: [&vec![0; identity_len], stored].concat(), identity_len, tag }
    }

    pub fn name(&self) -> HashedName<'_> {
        let (identity, rest) = self.bytes.split_at(self.identity_len);
        HashedName { identity, stored: if rest.is_empty() { identity } else { rest }, tag: self.tag }
    }
}

/// Never zero, in its top bits either.
#[inline(always)]
pub(super) fn tag_of(identity: &[u8]) -> u64 {
    xxh3_64(identity) | 1 << 63
}
