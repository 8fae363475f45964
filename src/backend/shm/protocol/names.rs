//! Finds a name's entry, or gives it one.
//!
//! To bind a name, a process takes an unused entry, writes the name, publishes its hash as the entry's tag, and then
//! looks at every other entry with that tag. It cancels any that is still being written, and gives way to any that has
//! the name. Of two processes that bind one name, at least one sees the other's tag, so at most one commits.

use super::word::{Kind, Word};
use super::{Entry, Machine, Probe, Table};
use crate::backend::Key;
use crate::sys::cell::{Cell, read_bytes, words, write_bytes};
use crate::table::layout::{BUCKET, entry, header};
use xxhash_rust::xxh3::xxh3_64;

/// How many buckets past its own a name may lie.
const FURTHEST: usize = 64;
const NAME_CELLS: usize = entry::NAME.end - entry::NAME.start;
pub const LEN_BITS: u32 = 14;

/// A longer identity is stored as its head, a 192-bit digest, and the place of its full text in the ring.
const INLINE: usize = NAME_CELLS * 8;
const HEAD: usize = 48;
const RING_PLACE: usize = NAME_CELLS - 1;

/// An identity in the form that entries have.
pub struct Name<'a> {
    identity: &'a [u8],
    tag: u64,
    cells: [u64; NAME_CELLS],
    /// How many of `cells` tell it from others.
    used: usize,
}

impl<'a> Name<'a> {
    pub fn new(identity: &'a [u8]) -> Self {
        let mut cells = [0; NAME_CELLS];
        let mut fill =
            |at: usize, bytes: &[u8]| cells[at..].iter_mut().zip(words(bytes)).for_each(|(cell, word)| *cell = word);
        let used = if identity.len() <= INLINE {
            fill(0, identity);
            identity.len().div_ceil(8)
        } else {
            fill(0, &identity[..HEAD]);
            fill(HEAD / 8, &blake3::hash(identity).as_bytes()[..24]);
            RING_PLACE
        };
        Self { identity, tag: tag_of(identity), cells, used }
    }

    /// Its own bucket; buckets wrap round.
    fn home(&self) -> usize {
        self.tag as u32 as usize
    }
}

/// Never zero, in its top bits either.
pub fn tag_of(identity: &[u8]) -> u64 {
    xxh3_64(identity) | 1 << 63
}

impl<M: Machine> Table<M> {
    fn buckets(&self) -> usize {
        self.machine.layout().entry_count / BUCKET
    }

    /// A bucket's tags lie together, but its entries don't: all first entries do, which a quiet table alone touches.
    fn index(&self, bucket: usize, slot: usize) -> usize {
        slot * self.buckets() + (bucket & (self.buckets() - 1))
    }

    fn tags(&self, bucket: usize) -> &[M::Cell; BUCKET] {
        self.record(self.machine.layout().tags.start, bucket & (self.buckets() - 1))
    }

    pub(super) fn tag(&self, index: usize) -> &M::Cell {
        &self.tags(index)[(index >> self.buckets().trailing_zeros()) % BUCKET]
    }

    fn reach(&self, name: &Name) -> &M::Cell {
        &self.machine.cells()[self.machine.layout().reaches.start + (name.home() & (self.buckets() - 1))]
    }

    fn furthest(&self) -> usize {
        FURTHEST.min(self.buckets() - 1)
    }

    /// Visits the entries that may have the name, until `visit` has an answer.
    #[inline]
    fn tagged<T>(&self, name: &Name, mut visit: impl FnMut(usize) -> Option<T>) -> Option<T> {
        for distance in 0..(self.reach(name).get() as usize).min(self.furthest()) + 1 {
            let bucket = name.home() + distance;
            for (slot, tag) in self.tags(bucket).iter().enumerate() {
                if tag.get() == name.tag
                    && let Some(answer) = visit(self.index(bucket, slot))
                {
                    return Some(answer);
                }
            }
        }
        None
    }

    /// The entry's `BORN` cell if it has this name. The entry may be rebound meanwhile, so the answer holds only if a
    /// word read before this is still there afterwards.
    fn born_as(&self, index: usize, name: &Name) -> Option<u64> {
        let entry = self.entry(index);
        let born = entry[entry::BORN].get();
        let same = born % (1 << LEN_BITS) == name.identity.len() as u64
            && entry[entry::NAME].iter().zip(&name.cells[..name.used]).all(|(cell, &word)| cell.get() == word);
        same.then_some(born)
    }

    /// The entry where the key was last found, if it has not been rebound since.
    #[inline(always)]
    pub(super) fn recall_entry(&self, key: &Key) -> Option<(usize, &Entry<M>, Word)> {
        let ([index, born], id) = (key.memo.get(), self.machine.id());
        let entry = self.entry(index as usize);
        let word = Word(entry[entry::WORD].get());
        (word.named() && entry[entry::BORN].get() ^ id == born).then_some((index as usize, entry, word))
    }

    #[inline(always)]
    pub(super) fn recall(&self, key: &Key) -> Option<(usize, Word)> {
        self.recall_entry(key).map(|(index, _, word)| (index, word))
    }

    fn search(&self, key: &Key, name: &Name) -> Option<(usize, Word)> {
        self.tagged(name, |index| {
            let word = self.word(index);
            // A `BORN` that is newer than the word belongs to another name, whose text is yet to be written.
            let born =
                word.named().then(|| self.born_as(index, name))?.filter(|born| born >> LEN_BITS < word.version())?;
            key.memo.set([index as u64, born ^ self.machine.id()]);
            Some((index, word))
        })
    }

    pub(super) fn find(&self, key: &Key) -> Option<(usize, Word)> {
        self.recall(key).or_else(|| self.search(key, &Name::new(&key.identity)))
    }

    /// `None` if the table is full.
    #[inline]
    pub(super) fn find_or_bind(&self, key: &Key) -> Option<(usize, Word)> {
        self.recall(key).or_else(|| self.bind(key))
    }

    fn bind(&self, key: &Key) -> Option<(usize, Word)> {
        let name = Name::new(&key.identity);
        loop {
            if let Some(found) = self.search(key, &name) {
                return Some(found);
            }
            let (index, writing) = self.take_room(&name)?;
            let born = writing.version() << LEN_BITS | name.identity.len() as u64;
            self.write_name(index, &name, born);
            self.tag(index).set(name.tag);
            self.machine.fence();
            let free = writing.next(Kind::Free, 0);
            let rival = self.tagged(&name, |other| (other != index && !self.beats(other, &name)).then_some(other));
            if rival.is_none() && self.swap(index, writing, free) {
                key.memo.set([index as u64, born ^ self.machine.id()]);
                return Some((index, free));
            }
            self.give_up(index);
        }
    }

    /// Makes sure that another entry with the same tag doesn't end up with the name; false if it has it.
    fn beats(&self, other: usize, name: &Name) -> bool {
        loop {
            let word = self.word(other);
            if word.kind() != Kind::Writing {
                return !word.named() || self.born_as(other, name).is_none();
            }
            if self.swap(other, word, word.next(Kind::Cancelled, word.who())) {
                return true;
            }
        }
    }

    /// Returns an entry that this owner was writing.
    pub(super) fn give_up(&self, index: usize) {
        self.tag(index).set(0);
        loop {
            let word = self.word(index);
            if self.swap(index, word, word.next(Kind::Empty, 0)) {
                return;
            }
        }
    }

    pub(super) fn start_writing(&self, index: usize) -> Option<Word> {
        let word = self.word(index);
        let writing = word.next(Kind::Writing, self.me);
        (word.reusable() && self.swap(index, word, writing)).then_some(writing)
    }

    /// Whether the entry's name has been held at most once, as names with ids mostly are.
    fn used_once(&self, index: usize) -> bool {
        self.word(index).version() <= (self.entry(index)[entry::BORN].get() >> LEN_BITS) + 3
    }

    /// Takes an entry as near the name's home as it can: one that nobody will miss, else a free one, else a dead holder's.
    fn take_room(&self, name: &Name) -> Option<(usize, Word)> {
        let take = |index: usize| Some((index, self.start_writing(index)?));
        (0..self.furthest() + 1).find_map(|distance| {
            let bucket = name.home() + distance;
            let index = |slot: usize| self.index(bucket, slot % BUCKET);
            // Now and then a name that was used once is spared, or two names that take turns would evict each other
            // for ever.
            let spare = |slot| (self.word(index(slot)).version() ^ name.tag >> 40).is_multiple_of(13);
            let unmissed =
                |&slot: &usize| self.tags(bucket)[slot].get() == 0 || (self.used_once(index(slot)) && !spare(slot));
            let any_order = || (0..BUCKET).map(|slot| index(slot + (name.tag >> 32) as usize));
            let taken = (0..BUCKET)
                .filter(unmissed)
                .map(index)
                .find_map(take)
                .or_else(|| any_order().find_map(take))
                .or_else(|| any_order().inspect(|&index| self.settle(index, Probe::Yes)).find_map(take))?;
            self.reach(name).raise(distance as u64);
            Some(taken)
        })
    }

    fn ring(&self) -> &[M::Cell] {
        &self.machine.cells()[self.machine.layout().ring.clone()]
    }

    fn write_name(&self, index: usize, name: &Name, born: u64) {
        let entry = self.entry(index);
        entry[entry::BORN].set(born);
        for (cell, &word) in entry[entry::NAME].iter().zip(&name.cells[..name.used]) {
            cell.set(word);
        }
        if name.identity.len() > INLINE {
            let (ring, cells) = (self.ring(), name.identity.len().div_ceil(8));
            let place = self.header(header::RING_END).add(cells as u64) as usize % ring.len();
            let place = if place + cells > ring.len() { 0 } else { place };
            write_bytes(&ring[place..], name.identity);
            entry[entry::NAME][RING_PLACE].set(place as u64);
        }
    }

    /// The entry's identity, for people, and whether it is whole: newer long names push older ones out of the ring.
    pub(super) fn read_name(&self, index: usize) -> (Vec<u8>, bool) {
        let entry = self.entry(index);
        let (len, cells) = (entry[entry::BORN].get() as usize % (1 << LEN_BITS), &entry[entry::NAME]);
        if len <= INLINE {
            return (read_bytes(cells, len), true);
        }
        let text = read_bytes(self.ring().get(cells[RING_PLACE].get() as usize..).unwrap_or_default(), len);
        if tag_of(&text) == self.tag(index).get() { (text, true) } else { (read_bytes(cells, HEAD), false) }
    }
}
