//! Finds a name's entry, or binds one to it.
//!
//! To bind a name, a process takes an unused entry, writes the name, publishes its hash as the entry's tag, and then
//! looks at every other entry with that tag. It cancels any that is still being written, and gives way to any that has
//! the name. Of two processes that bind one name, at least one sees the other's tag, so at most one commits.

use super::name::{HEAD, HashedName, INLINE, OwnedHashedName, STORED_OF_LONG, tag_of};
use super::release::Release;
use super::table::{Liveness, Machine, Table, TableEntry};
use super::word::{Word, WordKind};
use crate::backend::shm::file::layout::{BUCKET, entry, header};
use crate::sys::cell::{Cell, has_bytes, read_bytes, write_bytes};

/// How many buckets past its home a name may lie.
const LONGEST_PROBE: usize = 64;
const LEN_BITS: u32 = 14;
/// The cell of a long name's entry that says where the ring has its text.
const RING_OFFSET: usize = entry::NAME.end - 1;

/// A long name whose text has left the ring is listed as its head, this, and its tag.
const ELLIPSIS: &str = "…";

pub struct Names<'a, M>(pub &'a Table<M>);

pub enum Bind {
    Bound(usize, Word),
    /// Another process is binding the name, or has.
    Raced,
    Full,
}

impl<M: Machine> Names<'_, M> {
    #[inline]
    fn probe_distance(&self, name: &HashedName) -> &M::Cell {
        let table = self.0;
        &table.machine.cells()[table.machine.layout().probe_distances.start + (name.home() & (table.buckets() - 1))]
    }

    fn longest_probe(&self) -> usize {
        LONGEST_PROBE.min(self.0.buckets() - 1)
    }

    /// Visits the entries that have the name's tag, until `visit` has an answer.
    fn find_tagged<T>(&self, name: &HashedName, mut visit: impl FnMut(usize) -> Option<T>) -> Option<T> {
        let mut distance = 0;
        loop {
            let bucket = name.home() + distance;
            for (way, tag) in self.0.tags(bucket).iter().enumerate() {
                if tag.get() == name.tag
                    && let Some(answer) = visit(self.0.index(bucket, way))
                {
                    return Some(answer);
                }
            }
            if distance as u64 >= self.probe_distance(name).get() || distance >= self.longest_probe() {
                return None;
            }
            distance += 1;
        }
    }

    /// The version at which the entry got this name, if it has it. The entry may be rebound meanwhile, so the answer
    /// holds only if a word that was read before this is still there afterwards.
    #[inline(always)]
    fn bound_at(entry: &TableEntry<M>, name: &HashedName) -> Option<u64> {
        let (binding, cells) = (entry[entry::BINDING].get(), &entry[entry::NAME]);
        let same = binding % (1 << LEN_BITS) == name.identity.len() as u64
            && match name.two_cells() {
                Some([first, second]) => cells[0].get() == first && cells[1].get() == second,
                None => has_bytes(cells, name.stored),
            };
        same.then_some(binding >> LEN_BITS)
    }

    /// The entry's word if it has this name.
    #[inline(always)]
    pub fn word_if_bound(entry: &TableEntry<M>, name: &HashedName) -> Option<Word> {
        let word = Word(entry[entry::WORD].get());
        // A binding that is newer than the word belongs to another name, whose text is yet to be written.
        (word.is_named() && Self::bound_at(entry, name)? < word.version()).then_some(word)
    }

    pub fn find(&self, name: &HashedName) -> Option<(usize, Word)> {
        self.find_tagged(name, |index| Some((index, Self::word_if_bound(self.0.entry(index), name)?)))
    }

    /// The first entry of the name's home bucket that has its tag. A name that has an entry is nearly always there.
    #[inline(always)]
    pub fn guess(&self, name: &HashedName) -> Option<usize> {
        let (tags, first) = (self.0.tags(name.home()), self.0.index(name.home(), 0));
        if tags[0].get() == name.tag {
            return Some(first);
        }
        // A new name mostly gets the first entry. Reading now what it will need lets the cache misses overlap.
        self.probe_distance(name).get();
        let entry = self.0.entry(first);
        entry[entry::WORD].get();
        if name.two_cells().is_none() {
            entry[entry::NAME.start + 2].get();
        }
        Some(self.0.index(name.home(), tags.iter().position(|tag| tag.get() == name.tag)?))
    }

    /// Whether any name lies beyond this one's home bucket that has the same home.
    #[inline]
    pub fn has_spilled(&self, name: &HashedName) -> bool {
        self.probe_distance(name).get() != 0
    }

    /// Whether the entry still has the name that it had when its word was `word`.
    pub fn is_still_bound(&self, index: usize, word: Word) -> bool {
        self.0.word(index).is_named() && self.0.entry(index)[entry::BINDING].get() >> LEN_BITS < word.version()
    }

    /// Gives a name that `find` didn't find an entry, whose first state is `kind` and `who`.
    #[inline(always)]
    pub fn bind(&self, name: &HashedName, kind: WordKind, who: u16) -> Bind {
        let Some((index, writing)) = self.allocate(name) else { return Bind::Full };
        let entry = self.0.entry(index);
        self.write_name(entry, name, writing);
        self.0.tag(index).set(name.tag);
        self.0.machine.barrier();
        let bound = writing.next(kind, who);
        if (self.is_only_candidate(name) || self.defeat_rivals(index, name))
            && entry[entry::WORD].cas(writing.0, bound.0)
        {
            return Bind::Bound(index, bound);
        }
        self.0.abort_writing(index);
        Bind::Raced
    }

    /// Whether our own is the only entry with the name's tag. If ours lies beyond the home bucket, that has spilled.
    #[inline(always)]
    fn is_only_candidate(&self, name: &HashedName) -> bool {
        let (tags, ours) = (self.0.tags(name.home()), name.tag);
        let same_tag: u8 = tags.iter().map(|tag| u8::from(tag.get() == ours)).sum();
        same_tag == 1 && !self.has_spilled(name)
    }

    /// False if another entry has the name already.
    #[cold]
    fn defeat_rivals(&self, index: usize, name: &HashedName) -> bool {
        self.find_tagged(name, |other| (other != index && !self.defeat(other, name)).then_some(other)).is_none()
    }

    /// Makes sure that another entry with the same tag doesn't end up with the name. False if it has it already.
    fn defeat(&self, other: usize, name: &HashedName) -> bool {
        loop {
            let word = self.0.word(other);
            if word.kind() != WordKind::Writing {
                return !word.is_named() || Self::bound_at(self.0.entry(other), name).is_none();
            }
            if self.0.cas(other, word, word.next(WordKind::Cancelled, word.who())) {
                return true;
            }
        }
    }

    /// Takes an entry as near the name's home as it can.
    #[inline(always)]
    fn allocate(&self, name: &HashedName) -> Option<(usize, Word)> {
        self.take_unwanted(name.home(), name).or_else(|| self.allocate_slow(name))
    }

    /// Takes an entry that has no name, or whose name has been held only once, as names with ids mostly are.
    #[inline(always)]
    fn take_unwanted(&self, bucket: usize, name: &HashedName) -> Option<(usize, Word)> {
        for (way, tag) in self.0.tags(bucket).iter().enumerate() {
            let index = self.0.index(bucket, way);
            let entry = self.0.entry(index);
            let version = Word(entry[entry::WORD].get()).version();
            let held_once = version <= (entry[entry::BINDING].get() >> LEN_BITS) + 3;
            // Now and then such a name is spared, or two names that take turns would evict each other for ever.
            let spared = (version ^ name.tag >> 40).is_multiple_of(13);
            if ((held_once && !spared) || tag.get() == 0)
                && let Some(writing) = self.0.start_writing(entry)
            {
                return Some((index, writing));
            }
        }
        None
    }

    /// In each bucket it prefers an unwanted entry to any free one, and that to a dead holder's.
    #[cold]
    fn allocate_slow(&self, name: &HashedName) -> Option<(usize, Word)> {
        let take = |index: usize| Some((index, self.0.start_writing(self.0.entry(index))?));
        let recover = |&index: &usize| Release(self.0).recover(index, Liveness::Check);
        (0..=self.longest_probe()).find_map(|distance| {
            let (bucket, first_way) = (name.home() + distance, (name.tag >> 32) as usize % BUCKET);
            let entries = || (0..BUCKET).map(|way| self.0.index(bucket, (first_way + way) % BUCKET));
            let taken = self
                .take_unwanted(bucket, name)
                .or_else(|| entries().find_map(take))
                .or_else(|| entries().inspect(recover).find_map(take))?;
            self.probe_distance(name).raise(distance as u64);
            Some(taken)
        })
    }

    fn ring(&self) -> &[M::Cell] {
        &self.0.machine.cells()[self.0.machine.layout().ring.clone()]
    }

    #[inline(always)]
    fn write_name(&self, entry: &TableEntry<M>, name: &HashedName, writing: Word) {
        entry[entry::BINDING].set(writing.version() << LEN_BITS | name.identity.len() as u64);
        match name.two_cells() {
            Some([first, second]) => {
                entry[entry::NAME][0].set(first);
                entry[entry::NAME][1].set(second);
            }
            None => _ = write_bytes(&entry[entry::NAME], name.stored),
        }
        if name.identity.len() > INLINE {
            entry[RING_OFFSET].set(self.write_to_ring(name.identity) as u64);
        }
    }

    /// Returns where the text starts.
    #[inline(never)]
    fn write_to_ring(&self, identity: &[u8]) -> usize {
        let (ring, cells) = (self.ring(), identity.len().div_ceil(8));
        let offset = self.0.header(header::RING_END).add(cells as u64) as usize % ring.len();
        let offset = if offset + cells > ring.len() { 0 } else { offset };
        write_bytes(&ring[offset..], identity);
        offset
    }

    fn identity_len(entry: &TableEntry<M>) -> usize {
        entry[entry::BINDING].get() as usize % (1 << LEN_BITS)
    }

    /// The entry's identity, for people. It is shortened if newer long names have pushed it out of the ring. One that
    /// may then begin with `prefix` is shown as if it did.
    pub fn read_name(&self, index: usize, prefix: &[u8]) -> Vec<u8> {
        let (entry, tag) = (self.0.entry(index), self.0.tag(index).get());
        let len = Self::identity_len(entry);
        if len <= INLINE {
            return read_bytes(&entry[entry::NAME], len);
        }
        let text = read_bytes(self.ring().get(entry[RING_OFFSET].get() as usize..).unwrap_or_default(), len);
        if tag_of(&text) == tag {
            return text;
        }
        let head = read_bytes(&entry[entry::NAME], HEAD);
        [if prefix.starts_with(&head) { prefix } else { &head }, format!("{ELLIPSIS}{tag:016x}").as_bytes()].concat()
    }

    /// The long name that `read_name` shortens to this identity. There is none if it was shown with a prefix longer than
    /// the head, because it may belong to another prefix.
    pub fn expand(&self, shortened: &[u8]) -> Option<OwnedHashedName> {
        let (head, rest) = shortened.split_at_checked(HEAD)?;
        let tag = u64::from_str_radix(str::from_utf8(rest).ok()?.strip_prefix(ELLIPSIS)?, 16).ok()?;
        self.find_tagged(&HashedName { identity: &[], stored: &[], tag }, |index| {
            let entry = self.0.entry(index);
            let (len, stored) = (Self::identity_len(entry), read_bytes(&entry[entry::NAME], STORED_OF_LONG));
            (len > INLINE && stored.starts_with(head)).then(|| OwnedHashedName::without_text(len, &stored, tag))
        })
    }
}
