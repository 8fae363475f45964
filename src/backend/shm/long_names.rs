//! Remembers recent long identities, since working out a digest takes longer than all the rest of a lock.

use super::protocol::{HashedName, LongName};
use crate::backend::traits::Key;
use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::Rc;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Everything is forgotten once the identities take this much.
const MOST_BYTES: usize = 2 << 20;
/// Roughly what an identity takes besides its text.
const OVERHEAD: usize = 192;
/// How many bytes at each end of a name are hashed to guess which one it is.
const SAMPLE: usize = 32;

/// An identity that has been given to the back end before, and is therefore valid.
pub struct LongIdentity {
    pub text: Box<[u8]>,
    stored: LongName,
}

impl LongIdentity {
    pub(super) fn name(&self) -> HashedName<'_> {
        self.stored.name(&self.text)
    }
}

#[derive(Default)]
pub struct LongNames {
    /// Comparing with a good guess is quicker than hashing the whole name.
    by_sample: HashMap<u64, Rc<LongIdentity>>,
    by_tag: HashMap<u64, Rc<LongIdentity>>,
    bytes: usize,
}

impl LongNames {
    /// Runs `work` with the name for an identity of any length.
    #[inline(always)]
    pub fn with_name<T>(names: &RefCell<Self>, key: Key, work: impl FnOnce(HashedName) -> T) -> T {
        let long;
        work(match HashedName::inline(key.identity) {
            Some(name) => name,
            None => {
                long = names.borrow_mut().get(key);
                long.name()
            }
        })
    }

    /// `None` says nothing about the identity.
    pub fn guess(&self, prefix: &[u8], name: &[u8]) -> Option<Rc<LongIdentity>> {
        self.by_sample.get(&sample(name)).filter(|known| known.text.strip_prefix(prefix) == Some(name)).cloned()
    }

    #[inline(never)]
    fn get(&mut self, key: Key) -> Rc<LongIdentity> {
        self.guess(&key.identity[..key.prefix_len], key.name()).unwrap_or_else(|| {
            let tag = LongName::tag(key.identity);
            let known = self.by_tag.get(&tag).filter(|known| *known.text == *key.identity).cloned();
            known.unwrap_or_else(|| self.insert(key, tag))
        })
    }

    fn insert(&mut self, key: Key, tag: u64) -> Rc<LongIdentity> {
        if self.bytes > MOST_BYTES {
            self.by_sample.clear();
            self.by_tag.clear();
            self.bytes = 0;
        }
        self.bytes += key.identity.len() + OVERHEAD;
        let known = Rc::new(LongIdentity { text: key.identity.into(), stored: LongName::new(key.identity, tag) });
        self.by_sample.insert(sample(key.name()), Rc::clone(&known));
        self.by_tag.insert(tag, Rc::clone(&known));
        known
    }
}

fn sample(name: &[u8]) -> u64 {
    let len = name.len().min(SAMPLE);
    xxh3_64_with_seed(&name[name.len() - len..], xxh3_64_with_seed(&name[..len], name.len() as u64))
}
