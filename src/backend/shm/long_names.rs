//! Remembers recent long names, since working out a digest takes longer than all the rest of a lock.

use super::protocol::{LongName, Name};
use foldhash::HashMap;
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Everything is forgotten once the names take this much.
const MOST_BYTES: usize = 2 << 20;
/// How many bytes at each end of a name are hashed to guess which one it is.
const SAMPLE: usize = 64;

#[derive(Default)]
pub struct LongNames {
    text: Vec<u8>,
    /// Where each name lies in `text`.
    known: Vec<(Range<usize>, LongName)>,
    /// Indexes of `known`. Comparing with a good guess is quicker than hashing the whole name.
    by_sample: HashMap<u64, usize>,
    by_tag: HashMap<u64, usize>,
}

impl LongNames {
    /// The name for an identity of any length.
    #[inline]
    pub fn name<'a>(&'a mut self, identity: &'a [u8]) -> Name<'a> {
        Name::inline(identity).unwrap_or_else(|| self.get(identity).name(identity))
    }

    #[inline(never)]
    fn get(&mut self, identity: &[u8]) -> &LongName {
        let head = xxh3_64_with_seed(&identity[..SAMPLE], identity.len() as u64);
        let sample = xxh3_64_with_seed(&identity[identity.len() - SAMPLE..], head);
        let index = self.verified(self.by_sample.get(&sample), identity).unwrap_or_else(|| {
            let tag = LongName::tag(identity);
            self.verified(self.by_tag.get(&tag), identity).unwrap_or_else(|| self.insert(identity, sample, tag))
        });
        &self.known[index].1
    }

    fn verified(&self, guess: Option<&usize>, identity: &[u8]) -> Option<usize> {
        guess.copied().filter(|&index| self.text[self.known[index].0.clone()] == *identity)
    }

    fn insert(&mut self, identity: &[u8], sample: u64, tag: u64) -> usize {
        /// Roughly what `known` and the maps take for each name.
        const OVERHEAD: usize = 160;
        if self.text.len() + self.known.len() * OVERHEAD > MOST_BYTES {
            self.text.clear();
            self.known.clear();
            self.by_sample.clear();
            self.by_tag.clear();
        }
        let (index, start) = (self.known.len(), self.text.len());
        self.text.extend_from_slice(identity);
        self.known.push((start..self.text.len(), LongName::new(identity, tag)));
        self.by_sample.insert(sample, index);
        self.by_tag.insert(tag, index);
        index
    }
}
