//! The names that this thread holds, waits for or used lately. A name that comes back finds its identity checked, its
//! pattern folded and its place in the back end known, which is most of what makes locking fast.

use super::holds::NONE;
use super::spaces::Space;
use crate::backend::{Key, MARKER};
use crate::error::{Result, fail};
use crate::stats::Row;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use memchr::memmem::Finder;
use slab::Slab;
use std::hash::{BuildHasher, Hasher};
use std::ops::{Index, IndexMut};

const LONGEST: usize = 4096;
/// Bytes of idle names to keep, beyond as many as are in use.
const SPARE: usize = 3 << 20;
/// As much is kept between requests, and without asking whether it ever comes back.
const LITTLE: usize = 128 << 10;
const RECENT: usize = 4096;
const OVERHEAD: usize = 160;
/// Beyond `LITTLE`, all but one in this many new names take the place of the one before, if that is idle.
const ADMIT: u32 = 8;

pub struct Name {
    pub key: Key,
    pub space: u32,
    pub link: u32,
    /// The first of this thread's holds on it.
    pub holds: u32,
    pub waits: u32,
    pub row: Option<Row>,
    hash: u64,
}

pub struct Names {
    all: Slab<Name>,
    index: HashTable<u32>,
    /// By hash, the name that was added last: a guess that mostly spares a search of `index`.
    recent: Box<[u32; RECENT]>,
    hasher: RandomState,
    marker: Finder<'static>,
    weight: usize,
    /// The weight of each hold's and wait's name, added up.
    pinned: usize,
    /// Where the search for an idle name goes on.
    hand: usize,
    last_added: u32,
    /// Steps through a pseudo-random sequence, so that no rotation of names falls in step with `ADMIT`.
    dice: u32,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            all: Slab::new(),
            index: HashTable::new(),
            recent: Box::new([NONE; RECENT]),
            hasher: RandomState::default(),
            marker: Finder::new(MARKER),
            weight: 0,
            pinned: 0,
            hand: 0,
            last_added: NONE,
            dice: 0,
        }
    }
}

impl Name {
    #[inline(always)]
    fn weight(&self) -> usize {
        self.key.identity.len() + OVERHEAD
    }

    fn idle(&self) -> bool {
        self.holds == NONE && self.waits == 0
    }

    #[inline(always)]
    pub fn is(&self, space: u32, name: &[u8]) -> bool {
        self.space == space && same(self.key.name(), name)
    }
}

/// Short names are compared in line, as two overlapping words.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            8..=16 => ends::<8>(a, b),
            4..8 => ends::<4>(a, b),
            2..4 => ends::<2>(a, b),
            17..=32 => ends::<16>(a, b),
            _ => a == b,
        }
}

pub fn check_len(name: &[u8]) -> Result<()> {
    match name.len() {
        1..=LONGEST => Ok(()),
        len => Err(fail!(Invalid, "A lock's name must be 1 to {LONGEST} bytes long, and this one is {len}.")),
    }
}

impl Names {
    #[inline(always)]
    fn hash(&self, space: u32, name: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(name);
        hasher.finish() ^ u64::from(space)
    }

    #[inline(always)]
    fn find_hashed(&self, hash: u64, space: u32, name: &[u8]) -> Option<u32> {
        let recent = self.recent[hash as usize % RECENT];
        if self.all.get(recent as usize).is_some_and(|known| known.is(space, name)) {
            return Some(recent);
        }
        self.search(hash, space, name)
    }

    #[inline(never)]
    fn search(&self, hash: u64, space: u32, name: &[u8]) -> Option<u32> {
        self.index.find(hash, |&id| self[id].is(space, name)).copied()
    }

    #[inline]
    pub fn find(&self, space: u32, name: &[u8]) -> Option<u32> {
        self.find_hashed(self.hash(space, name), space, name)
    }

    /// The id is good until the next call, and for as long as the name is pinned.
    #[inline(always)]
    pub fn intern(&mut self, space: u32, spaces: &Slab<Space>, name: &[u8]) -> Result<u32> {
        let hash = self.hash(space, name);
        match self.find_hashed(hash, space, name) {
            Some(id) => Ok(id),
            None => self.add(hash, space, &spaces[space as usize], name),
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u64, space_id: u32, space: &Space, name: &[u8]) -> Result<u32> {
        check_len(name)?;
        let mut identity = self.make_room(space.prefix.len() + name.len());
        identity.extend_from_slice(&space.prefix);
        identity.extend_from_slice(name);
        if memchr::memchr(MARKER.as_bytes()[0], &identity).is_some() && self.marker.find(&identity).is_some() {
            return Err(fail!(
                Invalid,
                "A lock's prefix and name must not contain {MARKER}, which SLock uses for itself."
            ));
        }
        let key = Key { identity, prefix_len: space.prefix.len(), memo: Default::default() };
        let added = Name { key, space: space_id, link: space.link, holds: NONE, waits: 0, row: None, hash };
        self.weight += added.weight();
        let id = self.all.insert(added) as u32;
        (self.last_added, self.recent[hash as usize % RECENT]) = (id, id);
        self.index.insert_unique(hash, id, |&id| self.all[id as usize].hash);
        Ok(id)
    }

    /// Evicts idle names while they outweigh the others, and returns an empty buffer for `len` bytes.
    fn make_room(&mut self, len: usize) -> Vec<u8> {
        let mut buffer = Vec::new();
        self.dice = self.dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        if self.weight > LITTLE
            && self.dice > u32::MAX / ADMIT
            && self.all.get(self.last_added as usize).is_some_and(Name::idle)
        {
            buffer = self.remove(self.last_added).key.identity;
        }
        while self.weight > 2 * self.pinned + SPARE {
            self.hand = if self.hand + 1 < self.all.capacity() { self.hand + 1 } else { 0 };
            if self.all.get(self.hand).is_some_and(Name::idle) {
                buffer = self.remove(self.hand as u32).key.identity;
            }
        }
        if !(len..len + OVERHEAD).contains(&buffer.capacity()) {
            return Vec::with_capacity(len.next_multiple_of(16));
        }
        buffer.clear();
        buffer
    }

    fn remove(&mut self, id: u32) -> Name {
        let name = self.all.remove(id as usize);
        self.weight -= name.weight();
        let _ = self.index.find_entry(name.hash, |&other| other == id).map(|entry| entry.remove());
        name
    }

    pub fn retain(&mut self, keep: impl Fn(&Name) -> bool) {
        let unwanted: Vec<_> = self.all.iter().filter(|(_, name)| !keep(name)).map(|(id, _)| id as u32).collect();
        unwanted.into_iter().for_each(|id| drop(self.remove(id)));
    }

    /// All names must be idle.
    pub fn shrink(&mut self) {
        if self.weight > LITTLE {
            *self = Self::default();
        }
    }

    pub fn forget_rows(&mut self) {
        self.all.iter_mut().for_each(|(_, name)| name.row = None);
    }

    /// Accounts for one more hold or wait.
    #[inline(always)]
    pub fn pin(&mut self, id: u32) -> &mut Name {
        let name = &mut self.all[id as usize];
        self.pinned += name.weight();
        name
    }

    #[inline(always)]
    pub fn unpin(&mut self, id: u32) -> &mut Name {
        let name = &mut self.all[id as usize];
        self.pinned -= name.weight();
        name
    }
}

impl Index<u32> for Names {
    type Output = Name;

    #[inline(always)]
    fn index(&self, id: u32) -> &Name {
        &self.all[id as usize]
    }
}

impl IndexMut<u32> for Names {
    #[inline(always)]
    fn index_mut(&mut self, id: u32) -> &mut Name {
        &mut self.all[id as usize]
    }
}
