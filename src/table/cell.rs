//! The table is an array of 64-bit cells, and nothing else.

use std::sync::atomic::{AtomicU64, Ordering};

/// Loads acquire and stores release. The model checker puts its own atomics behind this.
pub trait Cell {
    fn get(&self) -> u64;
    fn set(&self, value: u64);
    /// Compare-and-swap.
    fn replace(&self, old: u64, new: u64) -> bool;
    /// Returns the value before.
    fn add(&self, amount: u64) -> u64;

    /// Makes the cell at least `floor`.
    fn raise(&self, floor: u64) {
        loop {
            let old = self.get();
            if old >= floor || self.replace(old, floor) {
                return;
            }
        }
    }
}

/// Comes before every write to the table.
#[inline(always)]
fn step() {
    #[cfg(test)]
    interruption::step();
}

#[cfg(test)]
pub mod interruption {
    use std::cell::RefCell;

    type Plan = (usize, Box<dyn FnOnce()>);

    thread_local! {
        static PLAN: RefCell<Option<Plan>> = const { RefCell::new(None) };
    }

    /// Runs `event` once this thread has made that many more writes, just before the next.
    pub fn plan(writes: usize, event: impl FnOnce() + 'static) {
        PLAN.set(Some((writes, Box::new(event))));
    }

    /// Whether the event had not come yet.
    pub fn cancel() -> bool {
        PLAN.take().is_some()
    }

    pub(super) fn step() {
        match PLAN.take() {
            Some((0, event)) => event(),
            Some((writes, event)) => PLAN.set(Some((writes - 1, event))),
            None => {}
        }
    }
}

macro_rules! atomic_cell {
    ($atomic:ty) => {
        impl Cell for $atomic {
            #[inline(always)]
            fn get(&self) -> u64 {
                self.load(Ordering::Acquire)
            }

            #[inline(always)]
            fn set(&self, value: u64) {
                step();
                self.store(value, Ordering::Release);
            }

            #[inline(always)]
            fn replace(&self, old: u64, new: u64) -> bool {
                step();
                self.compare_exchange(old, new, Ordering::AcqRel, Ordering::Acquire).is_ok()
            }

            #[inline(always)]
            fn add(&self, amount: u64) -> u64 {
                step();
                self.fetch_add(amount, Ordering::AcqRel)
            }
        }
    };
}

atomic_cell!(AtomicU64);
#[cfg(test)]
atomic_cell!(loom::sync::atomic::AtomicU64);

/// `bytes` as cell values, the last one padded with zeros.
pub fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.chunks(8).map(|chunk| match chunk.try_into() {
        Ok(whole) => u64::from_le_bytes(whole),
        Err(_) => chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    })
}

/// Stores as much of `bytes` as fits, and returns how much that is.
#[inline(never)]
pub fn write_bytes<C: Cell>(cells: &[C], bytes: &[u8]) -> usize {
    for (cell, word) in cells.iter().zip(words(bytes)) {
        cell.set(word);
    }
    bytes.len().min(cells.len() * 8)
}

/// The first `len` bytes, or as many as there are.
pub fn read_bytes<C: Cell>(cells: &[C], len: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(len.min(cells.len() * 8).next_multiple_of(8));
    for cell in cells.iter().take(len.div_ceil(8)) {
        bytes.extend_from_slice(&cell.get().to_le_bytes());
    }
    bytes.truncate(len);
    bytes
}
