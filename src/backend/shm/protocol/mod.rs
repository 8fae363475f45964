//! The lock-free protocol on the table's cells. docs/architecture.md gives the argument; in short:
//!
//! 1. A name has at most one entry (`names`).
//! 2. An entry changes hands by one swap of its versioned word (`word`, `holds`, `seats`), so a process that dies or
//!    stops between any two steps leaves nothing half done, and keeps nobody from any other name.
//! 3. A hold is taken away only if its owner is dead, its lease is over or someone forces it (`leases`).
//! 4. The queue decides who is woken and who goes next, never who may hold (`queue`).
//!
//! Every index read from the table is checked, and every loop over it is bounded.

mod holds;
mod leases;
#[cfg(test)]
mod model_tests;
mod names;
mod owners;
mod queue;
mod seats;
mod views;
mod word;

pub use holds::{Hold, Outcome, Taker};
pub use queue::{Place, TICK};

use crate::sys::cell::Cell;
use crate::sys::clock::Nanos;
use crate::table::layout::{Layout, entry};
use word::Word;

/// What the protocol runs on: a mapped file and Linux, or a model of them.
pub trait Machine {
    type Cell: Cell;

    fn cells(&self) -> &[Self::Cell];
    fn layout(&self) -> &Layout;
    /// The table's random id.
    fn id(&self) -> u64;
    /// A full memory barrier: of two threads that each write, fence and read, one sees the other's write.
    fn fence(&self);
    /// Doubt counts as alive.
    fn alive(&self, owner: u16) -> bool;
    fn now(&self) -> Nanos;
    fn sleep(&self, bell: &Self::Cell, seen: u64, timeout: Nanos);
    fn wake(&self, bell: &Self::Cell);
}

type Entry<M> = [<M as Machine>::Cell; entry::CELLS];

/// One owner's way to the table.
pub struct Table<M> {
    pub machine: M,
    pub me: u16,
}

/// Whether to ask the kernel if owners are alive, which costs a system call each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    No,
    Yes,
}

impl<M: Machine> Table<M> {
    #[inline(always)]
    fn header(&self, field: usize) -> &M::Cell {
        &self.machine.cells()[field]
    }

    #[inline(always)]
    fn record<const CELLS: usize>(&self, region: usize, index: usize) -> &[M::Cell; CELLS] {
        let start = (region + index * CELLS) as u32 as usize;
        self.machine.cells()[start..start + CELLS].try_into().expect("that many cells")
    }

    /// Any number is an index: they wrap round.
    #[inline(always)]
    fn wrap(&self, index: usize) -> usize {
        index & (self.machine.layout().entry_count - 1)
    }

    #[inline(always)]
    fn entry(&self, index: usize) -> &Entry<M> {
        self.record(self.machine.layout().entries.start, self.wrap(index))
    }

    #[inline(always)]
    fn word(&self, index: usize) -> Word {
        Word(self.entry(index)[entry::WORD].get())
    }

    #[inline(always)]
    fn swap(&self, index: usize, old: Word, new: Word) -> bool {
        self.entry(index)[entry::WORD].cas(old.0, new.0)
    }

    /// Call it after reading the word that names the owner: its number may be given to a new process.
    fn dead(&self, owner: u16, probe: Probe) -> bool {
        probe == Probe::Yes && owner != self.me && !self.machine.alive(owner)
    }
}
