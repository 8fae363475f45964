//! What each thread holds and waits for just now, in slots of the statistics' file.
//!
//! A thread owns a slot through a kernel lock, and is its only writer. Readers skip a slot whose lock is gone, so a killed
//! process leaves nothing to clean up.
//!
//! | Cells of a slot | Hold |
//! |---|---|
//! | 0 and 1 | the row and start of one hold, which is all that most threads have |
//! | 2 | the wall clock's time at which the owner's coarse clock was zero, which differs between time namespaces |
//! | the rest | entries of three cells for the other holds and the waits: a row, both counts, and the oldest start |

use super::file::{StatsFile, StatsRow};
use crate::sys::cell::Cell;
use crate::sys::clock::{self, Nanos, SECOND};
use crate::sys::fork::Private;
use crate::sys::{self, byte_lock};
use std::collections::VecDeque;
use std::fs::File;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

/// Twice as many as a lock table has processes, so that a slot that is picked at random is mostly free.
pub const SLOTS: usize = 16_384;
/// This many get memory first. The number doubles whenever a thread finds no free slot among them.
const FIRST_SLOTS: usize = 256;
pub const SLOT_CELLS: usize = 32;
pub type GaugeSlot = [AtomicU64; SLOT_CELLS];

const FIRST_ROW: usize = 0;
const FIRST_SINCE: usize = 1;
const CLOCK_ORIGIN: usize = 2;
const ENTRIES_START: usize = 3;
const ENTRIES: usize = (SLOT_CELLS - ENTRIES_START) / 3;

/// The locks before this byte are the shards'.
const LOCKS_START: u64 = 64;
/// How many slots a thread tries before it takes them all to be in use.
const PROBES: usize = 32;
/// How long a thread goes without a slot if it could get none.
const RETRY: Nanos = 5 * SECOND;

#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub holders: u64,
    pub waiters: u64,
    pub oldest_hold: Nanos,
}

impl Reading {
    pub fn merge(&mut self, other: Self) {
        self.holders += other.holders;
        self.waiters += other.waiters;
        self.oldest_hold = self.oldest_hold.max(other.oldest_hold);
    }
}

/// One thread's side. Each method is given the thread's file, if it has one; `leave` must come before that changes.
/// The hot path's field comes first.
#[repr(C)]
pub struct Gauges {
    /// `slots[0]`, or `SLOTS` if there is none.
    first_slot: usize,
    slots: Vec<usize>,
    /// They fill the slots' entries in this order. An empty one is used again for another row.
    entries: Vec<GaugeEntry>,
    /// It has the slots' locks. The mapping's descriptor won't do, since a forked child keeps that alive.
    descriptor: Option<Private<File>>,
    retry_at: Nanos,
}

#[derive(Default)]
struct GaugeEntry {
    row: StatsRow,
    waits: u32,
    holds: u32,
    /// When holds began, in order, and how many began then.
    starts: VecDeque<(Nanos, u32)>,
}

impl Default for Gauges {
    fn default() -> Self {
        Self { first_slot: SLOTS, slots: Vec::new(), entries: Vec::new(), descriptor: None, retry_at: 0 }
    }
}

impl Gauges {
    #[inline(always)]
    fn first_slot<'a>(&self, file: Option<&'a StatsFile>) -> Option<&'a GaugeSlot> {
        file?.slots().get(self.first_slot)
    }

    /// `since` is the coarse clock.
    #[inline(always)]
    pub fn add_hold(&mut self, file: Option<&StatsFile>, row: StatsRow, since: Nanos) {
        match self.first_slot(file) {
            Some(slot) if slot[FIRST_ROW].get() == 0 => {
                slot[FIRST_SINCE].set(since);
                slot[FIRST_ROW].set(row.0);
            }
            _ => self.add_further_hold(file, row, since),
        }
    }

    #[inline(always)]
    pub fn remove_hold(&mut self, file: Option<&StatsFile>, row: StatsRow, since: Nanos) {
        match self.first_slot(file) {
            Some(slot) if slot[FIRST_ROW].get() == row.0 && slot[FIRST_SINCE].get() == since => slot[FIRST_ROW].set(0),
            _ => self.remove_further_hold(file, row, since),
        }
    }

    #[cold]
    #[inline(never)]
    fn add_further_hold(&mut self, file: Option<&StatsFile>, row: StatsRow, since: Nanos) {
        self.change(file, row, |entry| {
            entry.holds += 1;
            match entry.find(since) {
                Ok(at) => entry.starts[at].1 += 1,
                Err(at) => entry.starts.insert(at, (since, 1)),
            }
        });
    }

    #[cold]
    #[inline(never)]
    fn remove_further_hold(&mut self, file: Option<&StatsFile>, row: StatsRow, since: Nanos) {
        self.change(file, row, |entry| {
            // The hold is unknown if it was in a file that has been damaged.
            let Ok(at) = entry.find(since) else { return };
            entry.holds -= 1;
            entry.starts[at].1 -= 1;
            if entry.starts[at].1 == 0 {
                entry.starts.remove(at);
            }
        });
    }

    pub fn add_waits(&mut self, file: Option<&StatsFile>, row: StatsRow, waits: i32) {
        self.change(file, row, |entry| entry.waits = entry.waits.saturating_add_signed(waits));
    }

    pub fn clear_waits(&mut self, file: Option<&StatsFile>) {
        self.entries.iter_mut().for_each(|entry| entry.waits = 0);
        if let Some(file) = file {
            self.publish_all(file);
        }
    }

    #[inline(always)]
    fn change(&mut self, file: Option<&StatsFile>, row: StatsRow, change: impl FnOnce(&mut GaugeEntry)) {
        if row == StatsRow::default() {
            return;
        }
        let index = self.entries.iter().position(|entry| entry.row == row).unwrap_or_else(|| self.new_entry(row));
        change(&mut self.entries[index]);
        match file {
            Some(file) if index < self.slots.len() * ENTRIES => self.publish(file, index),
            Some(file) => self.publish_all(file),
            None => {}
        }
    }

    fn new_entry(&mut self, row: StatsRow) -> usize {
        let index = self.entries.iter().position(|entry| entry.counts() == 0).unwrap_or(self.entries.len());
        if index == self.entries.len() {
            self.entries.push(GaugeEntry::default());
        }
        self.entries[index].row = row;
        index
    }

    fn publish(&self, file: &StatsFile, index: usize) {
        let (entry, slot) = (&self.entries[index], &file.slots()[self.slots[index / ENTRIES]]);
        let [row, counts, since] = &entries(slot)[index % ENTRIES];
        row.set(entry.row.0);
        if let Some(&(oldest, _)) = entry.starts.front() {
            since.set(oldest);
        }
        counts.set(entry.counts());
    }

    /// Takes as many slots as the entries need, if they can be had.
    pub fn publish_all(&mut self, file: &StatsFile) {
        while self.slots.len() * ENTRIES < self.entries.len() && clock::coarse() >= self.retry_at {
            if self.claim_slot(file).is_none() {
                self.retry_at = clock::coarse() + RETRY;
            }
        }
        (0..self.entries.len().min(self.slots.len() * ENTRIES)).for_each(|index| self.publish(file, index));
    }

    #[cold]
    fn claim_slot(&mut self, file: &StatsFile) -> Option<()> {
        let descriptor = match &mut self.descriptor {
            Some(descriptor) => descriptor,
            none => none.insert(file.open_again().ok()?),
        };
        let index = lock_free_slot(file, descriptor, &self.slots)?;
        file.slots()[index].iter().for_each(|cell| cell.set(0));
        self.slots.push(index);
        self.first_slot = self.slots[0];
        self.publish_clock(file);
        Some(())
    }

    /// Calling it again makes up for a step of the wall clock.
    pub fn publish_clock(&self, file: &StatsFile) {
        for &index in &self.slots {
            file.slots()[index][CLOCK_ORIGIN].set(clock::wall().wrapping_sub(clock::coarse()));
        }
    }

    /// Gives up the slots, and keeps what they said for the next file.
    pub fn leave(&mut self, file: &StatsFile) {
        if let Some(slot) = self.first_slot(Some(file)).filter(|_| file.is_signed()) {
            self.add_further_hold(None, StatsRow(slot[FIRST_ROW].get()), slot[FIRST_SINCE].get());
        }
        *self = Self { entries: std::mem::take(&mut self.entries), ..Self::default() };
    }
}

impl GaugeEntry {
    fn counts(&self) -> u64 {
        u64::from(self.holds) << 32 | u64::from(self.waits)
    }

    fn find(&self, since: Nanos) -> Result<usize, usize> {
        self.starts.binary_search_by_key(&since, |&(start, _)| start)
    }
}

/// Tries slots at random, since each try is a system call in which the kernel walks all of the file's locks. The kernel
/// would grant the slots in `own` again.
fn lock_free_slot(file: &StatsFile, descriptor: &File, own: &[usize]) -> Option<usize> {
    let mut count = file.reserved_slots().max(FIRST_SLOTS);
    loop {
        if count > file.reserved_slots() {
            file.reserve_slots(descriptor, count).ok()?;
        }
        for index in (0..PROBES).map(|_| sys::random() as usize % count).filter(|index| !own.contains(index)) {
            if byte_lock::try_own(descriptor, lock_of(index)).ok()? {
                return Some(index);
            }
        }
        count = (count < SLOTS).then(|| SLOTS.min(2 * count))?;
    }
}

fn entries(slot: &GaugeSlot) -> &[[AtomicU64; 3]] {
    slot[ENTRIES_START..].as_chunks().0
}

fn lock_of(slot: usize) -> Range<u64> {
    LOCKS_START + slot as u64..LOCKS_START + slot as u64 + 1
}

/// What the living threads hold and wait for; a row may come many times. `descriptor` must have no slot's lock.
pub fn read(slots: &[GaugeSlot], descriptor: &File) -> Vec<(StatsRow, Reading)> {
    let mut readings = Vec::new();
    for (index, slot) in slots.iter().enumerate() {
        let is_in_use = slot[FIRST_ROW].get() != 0 || entries(slot).iter().any(|[_, counts, _]| counts.get() != 0);
        if !is_in_use || !byte_lock::taken(descriptor, lock_of(index)) {
            continue;
        }
        // The clock is read before the starts, so that a reader that is held up makes no hold look older than it became.
        let now = clock::wall();
        let reading = |counts: u64, since: Nanos| {
            let age = now.saturating_sub(since.wrapping_add(slot[CLOCK_ORIGIN].get()));
            let (holders, waiters) = (counts >> 32, counts & u64::from(u32::MAX));
            Reading { holders, waiters, oldest_hold: if holders > 0 { age } else { 0 } }
        };
        if let row @ 1.. = slot[FIRST_ROW].get() {
            readings.push((StatsRow(row), reading(1 << 32, slot[FIRST_SINCE].get())));
        }
        for [row, counts, since] in entries(slot) {
            if let counts @ 1.. = counts.get() {
                readings.push((StatsRow(row.get()), reading(counts, since.get())));
            }
        }
    }
    readings
}
