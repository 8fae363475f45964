//! The host's counters, in the table: one row for each back end and name pattern. Writers only add, and readers only
//! read, so nobody ever waits here.

use super::pattern;
use crate::backend::Kind;
use crate::error::Result;
use crate::sys::clock::{MICRO, MILLI, Nanos, SECOND, seconds};
use crate::table::cell::{Cell, read_bytes, write_bytes};
use crate::table::layout::stats::{ROW_CELLS, ROWS, SHARDS};
use crate::table::{TableFile, TableOptions};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The histograms' upper bounds; one more bucket has the rest.
const BOUNDS: [Nanos; 11] = [
    100 * MICRO,
    MILLI,
    5 * MILLI,
    10 * MILLI,
    50 * MILLI,
    100 * MILLI,
    500 * MILLI,
    SECOND,
    5 * SECOND,
    10 * SECOND,
    60 * SECOND,
];

/// A hash of back end and pattern; setting it claims the row.
const KEY: usize = 0;
/// The back end, above the pattern's length. Zero until the pattern is written.
const LABEL: usize = 1;
const PATTERN: Range<usize> = 2..2 + pattern::LONGEST / 8;
const EVENTS: usize = PATTERN.end;
/// Each histogram has its sum and its maximum in microseconds, then its buckets.
const WAIT: usize = EVENTS + Event::Abandoned as usize + 1;
const HOLD: usize = WAIT + HISTOGRAM_CELLS;
const HISTOGRAM_CELLS: usize = 3 + BOUNDS.len();
const _: () = assert!(HOLD + HISTOGRAM_CELLS <= ROW_CELLS);

/// Rows that a pattern tries before it counts as `OTHER`, for which the first rows are set aside.
const PROBES: usize = 16;
const OTHER: &[u8] = b"(other)";

#[derive(Clone, Copy)]
pub enum Event {
    TimedOut,
    Deadlock,
    Lost,
    Recovered,
    Abandoned,
}

impl Report {
    /// The name and meaning of each of `counts`: two that follow from the waits, then one for each `Event`.
    pub const COUNTS: [(&str, &str); 7] = [
        ("acquired", "Locks taken."),
        ("contended", "Locks taken after a wait."),
        ("timed_out", "Waits that ran out."),
        ("deadlocks", "Waits that ended in a DeadlockException."),
        ("lost", "Holds that ended before their release."),
        ("recovered", "Locks taken over from a holder that died or let its lease run out."),
        ("abandoned", "Holds released only by the end of their request."),
    ];
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Row(u16);

/// Counts nothing while there is no usable table.
#[derive(Default)]
pub struct Counters {
    table: Option<TableFile>,
    /// Where this process counts holds that needed no wait, and holds too short to time.
    shard: usize,
    pattern: Vec<u8>,
}

pub struct Report {
    pub backend: &'static str,
    pub pattern: String,
    pub counts: Vec<u64>,
    pub wait: Histogram,
    pub hold: Histogram,
}

pub struct Histogram {
    pub count: u64,
    pub sum: f64,
    pub max: f64,
    /// Upper bound in seconds, and the count up to it.
    pub buckets: Vec<(String, u64)>,
}

impl Counters {
    /// Opens the table unless it is open and current. If that changed anything, earlier `Row`s are void.
    pub fn open(&mut self, path: &Path, options: &TableOptions) -> Result<bool> {
        if self.table.as_ref().is_some_and(|table| table.path == path && table.current()) {
            return Ok(false);
        }
        self.table = None;
        let table = self.table.insert(TableFile::open(path, options)?);
        self.shard = shard(table, std::process::id() as usize % SHARDS);
        Ok(true)
    }

    fn cells(&self, row: Row) -> Option<&[AtomicU64]> {
        let table = self.table.as_ref()?;
        Some(&table.cells()[table.layout.stats.start + usize::from(row.0) * ROW_CELLS..][..ROW_CELLS])
    }

    pub fn row(&mut self, kind: Kind, name: &[u8]) -> Row {
        pattern::fold(name, &mut self.pattern);
        let key = xxh3_64_with_seed(&self.pattern, kind as u64) | 1 << 63;
        let spare = Kind::ALL.len();
        let rows = (0..PROBES).map(|probe| Row((spare + (key as u32 as usize + probe) % (ROWS - spare)) as u16));
        let ours =
            |cell: &AtomicU64| cell.get() == key || (cell.get() == 0 && (cell.replace(0, key) || cell.get() == key));
        let found = rows.into_iter().find(|&row| self.cells(row).is_none_or(|cells| ours(&cells[KEY])));
        let (row, pattern) = found.map_or((Row(kind as u16), OTHER), |row| (row, &self.pattern));
        // Everyone who gets here writes the same, so it doesn't matter who dies halfway.
        if let Some(cells) = self.cells(row).filter(|cells| cells[LABEL].get() == 0) {
            let len = write_bytes(&cells[PATTERN], pattern);
            cells[LABEL].set((kind as u64) << 8 | len as u64);
        }
        row
    }

    #[inline(always)]
    fn time(&self, row: Row, histogram: usize, time: Option<Nanos>) {
        match (time, &self.table) {
            (None, Some(table)) => {
                _ = table.cells()[self.shard + 2 * usize::from(row.0) + usize::from(histogram == HOLD)].add(1)
            }
            (Some(time), _) => self.observe(row, histogram, time),
            _ => {}
        }
    }

    #[inline(never)]
    fn observe(&self, row: Row, histogram: usize, time: Nanos) {
        if let Some([sum, max, buckets @ ..]) = self.cells(row).map(|cells| &cells[histogram..]) {
            let micros = (time + MICRO / 2) / MICRO;
            sum.add(micros);
            max.raise(micros);
            buckets[BOUNDS.partition_point(|&bound| bound < time)].add(1);
        }
    }

    /// `waited` is `None` if the lock was free.
    #[inline(always)]
    pub fn acquired(&self, row: Row, waited: Option<Nanos>) {
        self.time(row, WAIT, waited);
    }

    #[inline(always)]
    pub fn released(&self, row: Row, held: Nanos) {
        self.time(row, HOLD, Some(held).filter(|&held| held > 0));
    }

    pub fn count(&self, row: Row, event: Event) {
        self.cells(row).map(|cells| cells[EVENTS + event as usize].add(1));
    }

    /// By back end, then by pattern.
    pub fn report(&self) -> Vec<Report> {
        let mut reports: Vec<_> = (0..ROWS).filter_map(|row| self.read(Row(row as u16))).collect();
        reports.sort_by(|a, b| (a.backend, &a.pattern).cmp(&(b.backend, &b.pattern)));
        reports
    }

    fn read(&self, row: Row) -> Option<Report> {
        let (table, cells) = (self.table.as_ref()?, self.cells(row)?);
        let label = Some(cells[LABEL].get()).filter(|&label| label != 0)?;
        let untimed = |which: usize| {
            total((0..SHARDS).map(|number| table.cells()[shard(table, number) + 2 * usize::from(row.0) + which].get()))
        };
        let at_once = untimed(0);
        let (wait, hold) = (histogram(&cells[WAIT..], at_once), histogram(&cells[HOLD..], untimed(1)));
        let counts = [wait.count, wait.count.wrapping_sub(at_once)]
            .into_iter()
            .chain(cells[EVENTS..WAIT].iter().map(Cell::get))
            .collect();
        Some(Report {
            backend: Kind::ALL.get((label >> 8) as usize)?.name(),
            pattern: String::from_utf8(read_bytes(&cells[PATTERN], label as u8 as usize)).ok()?,
            counts,
            wait,
            hold,
        })
    }
}

fn shard(table: &TableFile, number: usize) -> usize {
    table.layout.stats.start + ROWS * (ROW_CELLS + 2 * number)
}

fn total(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::wrapping_add)
}

fn histogram(cells: &[AtomicU64], untimed: u64) -> Histogram {
    let bounds = BOUNDS.iter().map(|&bound| seconds(bound).to_string()).chain(["+Inf".to_owned()]);
    let mut count = untimed;
    let add = |(bound, cell): (String, &AtomicU64)| {
        count = count.wrapping_add(cell.get());
        (bound, count)
    };
    let buckets = bounds.zip(&cells[2..]).map(add).collect();
    Histogram { count, sum: cells[0].get() as f64 / 1e6, max: cells[1].get() as f64 / 1e6, buckets }
}
