//! Shared memory is an array of 64-bit cells, and nothing else.

use std::sync::atomic::{AtomicU64, Ordering};

/// Loads acquire and stores release. The model checker puts its own atomics behind this.
pub trait Cell {
    fn get(&self) -> u64;
    fn set(&self, value: u64);
    /// `compare_exchange`: whether the cell was `old`, and so is `new` now.
    fn cas(&self, old: u64, new: u64) -> bool;
    fn swap(&self, value: u64) -> u64;
    /// `fetch_add`: returns the value before.
    fn add(&self, amount: u64) -> u64;

    /// `fetch_max`, except that a cell that is large enough isn't written.
    fn raise(&self, floor: u64) {
        loop {
            let old = self.get();
            if old >= floor || self.cas(old, floor) {
                return;
            }
        }
    }
}

/// Lets a test kill or stop the process at this point.
#[inline]
fn before_write() {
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
            #[inline]
            fn get(&self) -> u64 {
                self.load(Ordering::Acquire)
            }

            #[inline]
            fn set(&self, value: u64) {
                before_write();
                self.store(value, Ordering::Release);
            }

            #[inline]
            fn cas(&self, old: u64, new: u64) -> bool {
                before_write();
                self.compare_exchange(old, new, Ordering::AcqRel, Ordering::Acquire).is_ok()
            }

            fn swap(&self, value: u64) -> u64 {
                before_write();
                self.swap(value, Ordering::AcqRel)
            }

            #[inline]
            fn add(&self, amount: u64) -> u64 {
                before_write();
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
    bytes.chunks(8).map(word)
}

/// One to eight bytes as a cell value. Overlapping loads spare a loop over the bytes.
#[inline]
pub fn word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let (Some(&head), Some(&tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        return u64::from(u32::from_le_bytes(head)) | u64::from(u32::from_le_bytes(tail)) << (8 * (len - 4));
    }
    let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
    byte(0) | byte(len / 2) | byte(len - 1)
}

/// Stores as much of `bytes` as fits, and returns how much that is.
#[inline(never)]
pub fn write_bytes<C: Cell>(cells: &[C], bytes: &[u8]) -> usize {
    let (whole, rest) = bytes.as_chunks();
    for (cell, &chunk) in cells.iter().zip(whole) {
        cell.set(u64::from_le_bytes(chunk));
    }
    if let Some(cell) = cells.get(whole.len()).filter(|_| !rest.is_empty()) {
        cell.set(word(rest));
    }
    bytes.len().min(cells.len() * 8)
}

/// Whether the cells start with what `write_bytes` would store.
#[inline(never)]
pub fn has_bytes<C: Cell>(cells: &[C], bytes: &[u8]) -> bool {
    let (whole, rest) = bytes.as_chunks();
    cells.len() * 8 >= bytes.len()
        && cells.iter().zip(whole).all(|(cell, &chunk)| cell.get() == u64::from_le_bytes(chunk))
        && (rest.is_empty() || cells[whole.len()].get() == word(rest))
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
