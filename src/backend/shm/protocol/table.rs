//! The table's cells as one owner sees them.

use super::word::{Word, WordKind};
use crate::backend::shm::file::layout::{BUCKET, TableLayout, entry};
use crate::backend::traits::Claim;
use crate::sys::cell::{Cell, write_bytes};
use crate::sys::clock::Nanos;

pub const TASK_BITS: u32 = 33;

/// What the protocol runs on: a mapped file and Linux, or a model of them.
pub trait Machine {
    type Cell: Cell;

    fn cells(&self) -> &[Self::Cell];
    fn layout(&self) -> &TableLayout;
    /// The table's random id.
    fn id(&self) -> u64;
    /// With no more waiter records in use than this, nobody lies dormant, and their count isn't worth lowering.
    fn crowd(&self) -> usize;
    /// A full memory barrier: of two threads that each write, call this and read, one sees the other's write.
    fn barrier(&self);
    /// Doubt counts as alive.
    fn is_alive(&self, owner: u16) -> bool;
    /// Runs `work` if another owner is dead, and keeps its number from being given out meanwhile.
    fn while_dead(&self, owner: u16, work: impl FnOnce());
    fn now(&self) -> Nanos;
    fn futex_wait(&self, futex: &Self::Cell, expected: u64, timeout: Nanos);
    /// Whether a thread was waiting. One that is stopped or dead is not.
    fn futex_wake(&self, futex: &Self::Cell) -> bool;
}

pub type TableEntry<M> = [<M as Machine>::Cell; entry::CELLS];

pub struct Table<M> {
    pub machine: M,
    pub me: u16,
}

/// Whether to ask the kernel if owners are alive, which costs a system call each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Liveness {
    Assume,
    Check,
}

/// An entry, and the word that makes it ours.
#[derive(Clone, Copy, Debug)]
pub struct HeldEntry {
    pub index: usize,
    pub word: Word,
    pub recovered: bool,
}

/// What a caller asks for, and under which trace id.
#[derive(Clone, Copy)]
pub struct TracedClaim<'a> {
    pub claim: &'a Claim,
    pub trace: &'a [u8],
}

impl<M: Machine> Table<M> {
    #[inline]
    pub(super) fn header(&self, field: usize) -> &M::Cell {
        &self.machine.cells()[field]
    }

    #[inline(always)]
    pub(super) fn record<const CELLS: usize>(&self, region: usize, index: usize) -> &[M::Cell; CELLS] {
        // The cast tells the compiler that the sum below can't overflow, which spares a check.
        let start = (region + index * CELLS) as u32 as usize;
        self.machine.cells()[start..start + CELLS].try_into().expect("that many cells")
    }

    /// Any number is an entry's index: they wrap round.
    #[inline]
    pub(super) fn wrap(&self, index: usize) -> usize {
        index & (self.machine.layout().entry_count - 1)
    }

    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> &TableEntry<M> {
        self.record(self.machine.layout().entries.start, self.wrap(index))
    }

    #[inline]
    pub(super) fn word(&self, index: usize) -> Word {
        Word(self.entry(index)[entry::WORD].get())
    }

    #[inline]
    pub(super) fn cas(&self, index: usize, old: Word, new: Word) -> bool {
        self.entry(index)[entry::WORD].cas(old.0, new.0)
    }

    #[inline]
    pub(super) fn buckets(&self) -> usize {
        self.machine.layout().entry_count / BUCKET
    }

    /// Any number is a bucket: they wrap round.
    #[inline(always)]
    pub(super) fn tags(&self, bucket: usize) -> &[M::Cell; BUCKET] {
        self.record(self.machine.layout().tags.start, bucket & (self.buckets() - 1))
    }

    /// A bucket's tags lie together, but its entries don't. Instead all buckets' first entries do, so that a quiet
    /// table touches few pages.
    #[inline]
    pub(super) fn index(&self, bucket: usize, way: usize) -> usize {
        way * self.buckets() + (bucket & (self.buckets() - 1))
    }

    #[inline(always)]
    pub(super) fn tag(&self, index: usize) -> &M::Cell {
        &self.tags(index)[(index >> self.buckets().trailing_zeros()) % BUCKET]
    }

    /// Takes an unused entry, to fill it in.
    #[inline(always)]
    pub(super) fn start_writing(&self, entry: &TableEntry<M>) -> Option<Word> {
        let word = Word(entry[entry::WORD].get());
        let writing = word.next(WordKind::Writing, self.me);
        (word.is_reusable() && entry[entry::WORD].cas(word.0, writing.0)).then_some(writing)
    }

    /// Gives back an entry from `start_writing`, which a rival may be cancelling meanwhile.
    pub(super) fn abort_writing(&self, index: usize) {
        self.tag(index).set(0);
        loop {
            let word = self.word(index);
            if self.cas(index, word, word.next(WordKind::Empty, 0)) {
                return;
            }
        }
    }

    /// Notes who holds since when. Exclusion never depends on these cells.
    #[inline(always)]
    pub(super) fn describe_hold(entry: &TableEntry<M>, word: Word, TracedClaim { claim, trace }: TracedClaim) {
        let trace_len = if trace.is_empty() { 0 } else { write_bytes(&entry[entry::TRACE], trace) as u64 };
        entry[entry::SINCE].set(claim.at);
        entry[entry::TASK].set(word.stamp() | trace_len << TASK_BITS | (claim.task % (1 << TASK_BITS)));
    }

    /// Shows at most `longest` bytes of the hold's trace id.
    pub(super) fn shorten_trace(entry: &TableEntry<M>, word: Word, longest: usize) {
        let old = entry[entry::TASK].get();
        let excess = word.unstamp(old).map_or(0, |cell| (cell >> TASK_BITS).saturating_sub(longest as u64));
        if excess > 0 {
            entry[entry::TASK].cas(old, old - (excess << TASK_BITS));
        }
    }

    /// Call it after reading the cell that names the owner, since its number may be given to a new process.
    pub(super) fn is_dead(&self, owner: u16, liveness: Liveness) -> bool {
        liveness == Liveness::Check && owner != self.me && !self.machine.is_alive(owner)
    }
}
