//! Where everything lies in the table, counted in cells.
//!
//! All versions with one `FORMAT` share a table. What is marked "optional" is zero or missing in a table that SLock
//! 0.1.0 made. Any other change here, or to what a cell means, needs a new `FORMAT`.

use std::ops::Range;

pub const SIGNATURE: u64 = u64::from_le_bytes(*b"SLockTbl");
pub const FORMAT: u64 = 1;

pub mod header {
    // Every format keeps these four, so that any version can tell when it may replace another's table.
    pub const SIGNATURE: usize = 0;
    pub const FORMAT: usize = 1;
    /// A hash of the kernel's boot id, because leases count from boot. Zero if it is unknown or doesn't matter.
    pub const BOOT: usize = 2;
    /// When the last detached hold ends.
    pub const DETACHED_UNTIL: usize = 3;

    /// Random, and never zero: proves that the file still has this table, and keys the tokens.
    pub const ID: usize = 4;
    pub const ENTRIES: usize = 5;
    /// Optional: one if `BOOT` is known to be the kernel's, and not a container's.
    pub const BOOT_VERIFIED: usize = 6;
    pub const FENCE: usize = 8;
    /// Cells ever written to the ring of long names.
    pub const RING_END: usize = 9;
    pub const OWNER_CURSOR: usize = 10;
    /// Optional: where the search for an unused owner number starts.
    pub const OWNER_HINT: usize = 11;
    /// Optional: the detached holds when they were last counted, plus those detached since.
    pub const DETACHED_ESTIMATE: usize = 12;
    /// No waiter record from this one on is in use.
    pub const WAITERS_USED: usize = 16;
    pub const CELLS: usize = 24;
}

/// One name's lock, or one reader's slot. With a name of up to 16 bytes, a hold touches only the first cache line.
pub mod entry {
    use std::ops::Range;

    pub const WORD: usize = 0;
    /// The word's version when the name was written, above the name's length.
    pub const BINDING: usize = 1;
    pub const LEASE: usize = 2;
    /// The coarse clock when the hold began.
    pub const SINCE: usize = 3;
    /// The hold's stamp, the length of its trace id, and its task.
    pub const TASK: usize = 4;
    /// Until this time, releases don't hand the lock off.
    pub const BARGING_UNTIL: usize = 5;
    pub const NAME: Range<usize> = 6..16;
    /// A reader's slot has no name, but the index of its lock.
    pub const LOCK: usize = NAME.start;
    pub const TRACE: Range<usize> = 16..24;
    /// Optional: a digest of the secret that was chosen for a detached hold. It takes the trace id's last cell.
    pub const CHOSEN_SECRET: usize = TRACE.end - 1;
    pub const CELLS: usize = 24;
}

pub mod waiter {
    /// Counts wake-ups.
    pub const FUTEX: usize = 0;
    /// A `Heartbeat`. Zero until the record is complete.
    pub const HEARTBEAT: usize = 1;
    pub const SINCE: usize = 2;
    /// Zero for a writer, else the reader's limit. A flag lies above those 32 bits.
    pub const MODE: usize = 3;
    /// The task, above a bit that says whether it blocks its thread.
    pub const TASK: usize = 4;
    pub const ENTRY: usize = 5;
    pub const CELLS: usize = 6;
}

/// One thread of one process.
pub mod owner {
    use std::ops::Range;

    /// Zero while the number is unused. See `Owners` for the rest.
    pub const STATE: usize = 0;
    /// The pid, above one byte each for the lengths of script, trace id and host.
    pub const ABOUT: usize = 1;
    pub const HOST: Range<usize> = 2..10;
    pub const TRACE: Range<usize> = 10..18;
    pub const SCRIPT: Range<usize> = 18..40;
    pub const CELLS: usize = 40;
    /// An extra owner has only `STATE` and `ABOUT`.
    pub const EXTRA_CELLS: usize = 2;
}

/// Unused. A seal and the extra owners follow them in every table of this format.
const RESERVED_CELLS: usize = 40_960;

/// Entries whose tags share a cache line.
pub const BUCKET: usize = 8;

/// An owner number that no owner has.
pub const NOBODY: u16 = u16::MAX;

#[derive(Clone, Debug)]
pub struct TableLayout {
    /// A power of two, from `BUCKET` up. All but `extra_owners` follows from it.
    pub entry_count: usize,
    pub entries: Range<usize>,
    /// The hash of each entry's name.
    pub tags: Range<usize>,
    /// For each bucket, how many buckets further on its names may lie.
    pub probe_distances: Range<usize>,
    /// For each waiter record, its owner and the hash of the name it waits for. Zero if vacant.
    pub waiter_keys: Range<usize>,
    pub waiters: Range<usize>,
    pub owners: Range<usize>,
    pub ring: Range<usize>,
    reserved: Range<usize>,
    /// Optional: short records for the owner numbers after those of `owners`, as far as the file's length allows.
    pub extra_owners: Range<usize>,
}

impl TableLayout {
    const MOST_ENTRIES: usize = 1 << 22;

    pub fn new(entry_count: usize) -> Self {
        let waiters = (entry_count / 8).clamp(4, usize::from(NOBODY));
        let owners = (entry_count / 14).clamp(4, usize::from(NOBODY));
        let mut end = header::CELLS;
        let mut next = |cells: usize| {
            let start = end.next_multiple_of(8);
            end = start + cells + 1;
            start..start + cells
        };
        Self {
            entry_count,
            entries: next(entry_count * entry::CELLS),
            tags: next(entry_count),
            probe_distances: next(entry_count / BUCKET),
            waiter_keys: next(waiters),
            waiters: next(waiters * waiter::CELLS),
            owners: next(owners * owner::CELLS),
            ring: next(entry_count * 2),
            reserved: next(RESERVED_CELLS),
            extra_owners: end..end,
        }
    }

    /// The layout of a file of that length whose header names this count, if it is a possible one.
    pub fn checked(entry_count: u64, bytes: u64) -> Option<Self> {
        let count = usize::try_from(entry_count).ok()?;
        let possible = count.is_power_of_two() && (BUCKET..=Self::MOST_ENTRIES).contains(&count);
        possible.then(|| Self::new(count).with_extra_owners(bytes))
    }

    /// The largest layout within `bytes`.
    pub fn fitting(bytes: u64) -> Self {
        let mut count = Self::MOST_ENTRIES;
        while count > BUCKET && Self::new(count).bytes() > bytes {
            count /= 2;
        }
        Self::new(count).with_extra_owners(bytes)
    }

    /// Adds owners until there is one for each waiter record.
    fn with_extra_owners(mut self, bytes: u64) -> Self {
        let room = (bytes.saturating_sub(self.bytes()) / 8) as usize / owner::EXTRA_CELLS;
        let wanted = self.waiter_keys.len() - usize::from(self.owner_count());
        self.extra_owners.end += wanted.min(room) * owner::EXTRA_CELLS;
        self
    }

    pub fn owner_count(&self) -> u16 {
        (self.owners.len() / owner::CELLS + self.extra_owners.len() / owner::EXTRA_CELLS) as u16
    }

    /// The cell after each region repeats the table's id, so that damage that spares the header shows too.
    pub fn seals(&self) -> [usize; 8] {
        let Self { entries, tags, probe_distances, waiter_keys, waiters, owners, ring, reserved, .. } = self;
        [entries, tags, probe_distances, waiter_keys, waiters, owners, ring, reserved].map(|region| region.end)
    }

    pub fn cells(&self) -> usize {
        self.extra_owners.end
    }

    pub fn bytes(&self) -> u64 {
        self.cells() as u64 * 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_size_has_room_for_the_promised_names_and_processes() {
        let layout = TableLayout::fitting(16 << 20);
        assert!(layout.bytes() <= 16 << 20);
        assert_eq!((layout.entry_count, layout.owner_count()), (2 * 32_768, 8_192));
    }

    #[test]
    fn a_table_that_the_first_release_made_has_the_same_layout() {
        let layout = TableLayout::checked(65_536, 16_506_312).unwrap();
        assert_eq!((layout.bytes(), layout.owner_count()), (16_506_312, 4_681));
    }
}
