//! The host's counters, in a mapped file with one row for each back end and name pattern. Nobody ever waits here.
//!
//! | Region | Holds |
//! |---|---|
//! | header | the signature, and how many slots have memory |
//! | keys | for each row, the `StatsRow` that it counts for now, and when that was last used |
//! | rows | for each row, its label, events and histograms |
//! | shards | for each shard and row, the two counts that nearly every hold adds to |
//! | later events | for each row, the events after `Event::Abandoned` |
//! | slots | for each thread, what it holds and waits for: see `gauges` |
//!
//! A file that SLock 0.2.0 made ends after the shards, and is extended when it is opened.
//! The slots start as a hole in the file, and get their memory as more threads need them.

use super::gauges::{self, GaugeSlot, Reading, SLOT_CELLS, SLOTS};
use super::report::{BOUNDS, Event, Histogram, LastUse, PatternReport};
use crate::backend::Kind;
use crate::error::{Error, Result, fail};
use crate::sys::cell::{Cell, read_bytes, write_bytes};
use crate::sys::clock::{MICRO, Nanos, SECOND};
use crate::sys::fork::Private;
use crate::sys::mapping::Mapping;
use crate::sys::shared_file::{self, FileId};
use crate::sys::{self, access, byte_lock};
use crate::text::printable;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use xxhash_rust::xxh3::xxh3_64;

/// Any change to the layout needs a new signature, except a region that is added at the end.
const SIGNATURE: [u8; 8] = *b"SLockSt1";
const ROWS: usize = 512;
/// The first rows are each back end's `OTHER`.
const RESERVED_ROWS: usize = 16;
const _: () = assert!(Kind::ALL.len() <= RESERVED_ROWS);
/// How many rows a pattern tries before it counts as `OTHER`.
const PROBES: usize = 32;
const OTHER: &str = "(other)";

/// A thread that owns a shard is its only writer, and so needs no atomic addition.
const OWNED_SHARDS: usize = 32;
/// These are for threads that found no shard to own.
const COMMON_SHARDS: usize = 8;
const SHARDS: usize = OWNED_SHARDS + COMMON_SHARDS;

const RESERVED_SLOTS: usize = 1;
const KEYS_START: usize = 8;
const ROWS_START: usize = KEYS_START + ROWS * 2;
const SHARDS_START: usize = ROWS_START + ROWS * ROW_CELLS;
const LATER_EVENTS_START: usize = SHARDS_START + SHARDS * ROWS * 2;
const SLOTS_START: usize = LATER_EVENTS_START + ROWS * LATER_EVENTS;
const CELLS: usize = SLOTS_START + SLOTS * SLOT_CELLS;
const LEAST_BYTES: u64 = LATER_EVENTS_START as u64 * 8;
const BYTES_BEFORE_SLOTS: u64 = SLOTS_START as u64 * 8;
const BYTES: u64 = CELLS as u64 * 8;

/// The back end's name, a space and the pattern, padded with zeros.
const LABEL: Range<usize> = 0..15;
const EVENTS: usize = LABEL.end;
const ROW_EVENTS: usize = Event::Abandoned as usize + 1;
const LATER_EVENTS: usize = 8;
const _: () = assert!(PatternReport::COUNTS.len() - 2 <= ROW_EVENTS + LATER_EVENTS);
const HISTOGRAMS: usize = EVENTS + ROW_EVENTS;
const ROW_CELLS: usize = HISTOGRAMS + 2 * HISTOGRAM_CELLS;
/// Within a histogram: the sum and the maximum in microseconds, then the buckets.
const SUM: usize = 0;
const MAX: usize = 1;
const BUCKETS: usize = 2;
const HISTOGRAM_CELLS: usize = BUCKETS + BOUNDS.len() + 1;

/// A row's cells, then each `Time`'s count of zeros, then the later events.
type Totals = [u64; TOTALS];
const LATER_TOTALS: usize = ROW_CELLS + 2;
const TOTALS: usize = LATER_TOTALS + LATER_EVENTS;

#[derive(Clone, Copy)]
pub enum Time {
    Wait,
    Hold,
}

impl Time {
    fn histogram(self) -> usize {
        HISTOGRAMS + self as usize * HISTOGRAM_CELLS
    }
}

/// Where a pattern is counted: from the top, a hash of its label, its back end (4 bits) and the row's index (9). If
/// another pattern has that row by now, it counts as `OTHER`. The default counts nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct StatsRow(pub(super) u64);

impl StatsRow {
    fn new(label: &[u8], kind: Kind, index: usize) -> Self {
        Self((xxh3_64(label) | 1) << 13 | (kind as u64) << 9 | index as u64)
    }

    fn at(self, index: usize) -> Self {
        Self(self.0 - self.index() as u64 + index as u64)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize % ROWS
    }

    fn kind(self) -> Option<Kind> {
        Kind::ALL.into_iter().find(|&kind| self.0 != 0 && kind as u64 == self.0 >> 9 & 15)
    }
}

pub struct StatsFile {
    mapping: Mapping,
    shard: usize,
    path: PathBuf,
    file_id: FileId,
}

impl StatsFile {
    /// Makes the file if there is none, and replaces one that is damaged. A new file is open to `owner` too.
    pub fn open(path: &Path, owner: Option<u32>, group: &str) -> Result<Self> {
        let unusable = |cause: &dyn Display| unusable(path, cause);
        for _ in 0..8 {
            let file = match shared_file::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    let sign = |file: &File| {
                        if let Some(owner) = owner {
                            let _ = access::grant_user(file, owner);
                        }
                        file.write_all_at(&SIGNATURE, 0)
                    };
                    shared_file::create(path, group, BYTES_BEFORE_SLOTS, "free some space there", sign)
                        .map_err(|error| unusable(&error))?;
                    continue;
                }
                opened => opened.map_err(|error| unusable(&error))?,
            };
            let metadata = file.metadata().map_err(|error| unusable(&error))?;
            let (file_id, mut signature) = (FileId::of(&metadata), [0; 8]);
            if !metadata.is_file() {
                return Err(unusable(&"it is no regular file"));
            }
            if metadata.len() >= LEAST_BYTES && file.read_exact_at(&mut signature, 0).is_ok() && signature == SIGNATURE
            {
                if metadata.len() < BYTES {
                    file.set_len(BYTES).map_err(|error| unusable(&error))?;
                }
                let mapping = Mapping::new(&file, CELLS).map_err(|error| unusable(&error))?;
                return Ok(Self { mapping, shard: claim_shard(&file), path: path.to_owned(), file_id });
            }
            shared_file::remove(path, file_id).map_err(|error| unusable(&error))?;
        }
        Err(unusable(&"the file keeps being deleted or replaced"))
    }

    /// Whether a process that opened the path now would get this file.
    pub fn is_current(&self) -> bool {
        self.file_id.is_at(&self.path, BYTES) && self.is_signed()
    }

    pub fn is_signed(&self) -> bool {
        self.cells()[0].get() == u64::from_le_bytes(SIGNATURE)
    }

    /// A descriptor with kernel locks of its own.
    pub fn open_again(&self) -> io::Result<Private<File>> {
        let file = Private::open(|| shared_file::open(&self.path))?;
        if FileId::of(&file.metadata()?) == self.file_id { Ok(file) } else { Err(ErrorKind::NotFound.into()) }
    }

    #[inline(always)]
    pub fn slots(&self) -> &[GaugeSlot] {
        self.cells()[SLOTS_START..].as_chunks().0
    }

    /// How many of the first slots have memory. The others must not be touched.
    pub fn reserved_slots(&self) -> usize {
        self.cells()[RESERVED_SLOTS].get().min(SLOTS as u64) as usize
    }

    /// `descriptor` is from `open_again`.
    pub fn reserve_slots(&self, descriptor: &File, count: usize) -> io::Result<()> {
        shared_file::reserve(descriptor, BYTES_BEFORE_SLOTS + (count * size_of::<GaugeSlot>()) as u64)?;
        self.cells()[RESERVED_SLOTS].raise(count as u64);
        Ok(())
    }

    fn later_events(&self, index: usize) -> &[AtomicU64] {
        &self.cells()[LATER_EVENTS_START + index * LATER_EVENTS..][..LATER_EVENTS]
    }

    #[inline]
    fn cells(&self) -> &[AtomicU64; CELLS] {
        self.mapping.cells().try_into().expect("the mapping has that many cells")
    }

    #[inline]
    fn key(&self, index: usize) -> &AtomicU64 {
        &self.cells()[KEYS_START + 2 * index]
    }

    fn last_used(&self, index: usize) -> &AtomicU64 {
        &self.cells()[KEYS_START + 2 * index + 1]
    }

    fn row(&self, index: usize) -> &[AtomicU64] {
        &self.cells()[ROWS_START + index * ROW_CELLS..][..ROW_CELLS]
    }

    #[inline(always)]
    fn zeros(&self, shard: usize, index: usize, time: Time) -> &AtomicU64 {
        &self.cells()[SHARDS_START + 2 * (shard * ROWS + index) + time as usize]
    }

    /// Notes that a pattern is still in use. False if it has lost its row. `now` is the wall clock.
    pub fn touch(&self, row: StatsRow, now: Nanos) -> bool {
        let ours = row.index() >= RESERVED_ROWS && self.key(row.index()).get() == row.0;
        if ours {
            self.last_used(row.index()).set(now);
        }
        ours
    }

    /// Finds the pattern's row, or gives it a vacant one, or one that has fallen out of use.
    pub fn find_or_insert(&self, kind: Kind, pattern: &str, now: Nanos) -> StatsRow {
        let label = label(kind, pattern);
        let wanted = StatsRow::new(&label, kind, 0);
        let home = (wanted.0 >> 14) as usize % (ROWS - RESERVED_ROWS);
        let rows = (home..home + PROBES).map(|probe| wanted.at(RESERVED_ROWS + probe % (ROWS - RESERVED_ROWS)));
        let claim = |row: &StatsRow| {
            let key = self.key(row.index());
            key.get() == row.0 || (key.get() == 0 && (key.cas(0, row.0) || key.get() == row.0))
        };
        let found = rows.clone().find(claim).or_else(|| rows.clone().find(|&row| self.evict_for(row, now)));
        let Some(row) = found else { return self.other(kind) };
        self.touch(row, now);
        self.write_label(row, &label);
        row
    }

    /// Takes the row if its pattern is out of use: idle for a second for each lock that it has counted, or for an hour.
    /// So a flood of one-off patterns displaces only its like. What the row counted moves to `OTHER`.
    fn evict_for(&self, row: StatsRow, now: Nanos) -> bool {
        let index = row.index();
        let (old, idle) = (StatsRow(self.key(index).get()), now.abs_diff(self.last_used(index).get()) / SECOND);
        if idle == 0 || idle < self.acquired(index).min(3600) {
            return false;
        }
        self.last_used(index).set(now);
        if !self.key(index).cas(old.0, row.0) {
            return self.key(index).get() == row.0;
        }
        let mut moved = [0; TOTALS];
        self.add_up(index, &mut moved, |cell| Cell::swap(cell, 0));
        if let Some(other) = old.kind().map(|kind| self.other(kind).index()) {
            for (at, cell) in self.row(other).iter().enumerate().skip(EVENTS) {
                if is_max(at) { cell.raise(moved[at]) } else { _ = cell.add(moved[at]) }
            }
            for time in [Time::Wait, Time::Hold] {
                self.zeros(OWNED_SHARDS, other, time).add(moved[ROW_CELLS + time as usize]);
            }
            for (cell, &count) in self.later_events(other).iter().zip(&moved[LATER_TOTALS..]) {
                cell.add(count);
            }
        }
        true
    }

    fn acquired(&self, index: usize) -> u64 {
        let waits = &self.row(index)[Time::Wait.histogram()..][BUCKETS..HISTOGRAM_CELLS];
        let zeros = (0..SHARDS).map(|shard| self.zeros(shard, index, Time::Wait));
        zeros.chain(waits).map(Cell::get).fold(0, u64::wrapping_add)
    }

    fn other(&self, kind: Kind) -> StatsRow {
        let label = label(kind, OTHER);
        let row = StatsRow::new(&label, kind, kind as usize);
        self.key(row.index()).set(row.0);
        self.write_label(row, &label);
        row
    }

    /// Every user of a row writes the same, and readers check it against the key. So a writer may die halfway.
    fn write_label(&self, row: StatsRow, label: &[u8]) {
        let cells = &self.row(row.index())[LABEL];
        if read_bytes(cells, label.len()) != label {
            write_bytes(cells, label);
        }
    }

    /// The index under which to count.
    fn resolve(&self, row: StatsRow) -> Option<usize> {
        let kind = row.kind()?;
        Some(if self.key(row.index()).get() == row.0 { row.index() } else { self.other(kind).index() })
    }

    /// Counts a lock that was free, or a hold too short to time. It doesn't check whether the pattern has lost its row:
    /// the row was in use a moment ago, and the check would read one more cache line.
    #[inline(always)]
    pub fn count_zero(&self, row: StatsRow, time: Time) {
        if row == StatsRow::default() {
            return;
        }
        let cell = self.zeros(self.shard, row.index(), time);
        if self.shard < OWNED_SHARDS { cell.set(cell.get().wrapping_add(1)) } else { _ = cell.add(1) }
    }

    pub fn observe(&self, row: StatsRow, time: Time, length: Nanos) {
        let Some(index) = self.resolve(row) else { return };
        let (cells, micros) = (&self.row(index)[time.histogram()..], length.saturating_add(MICRO / 2) / MICRO);
        cells[SUM].add(micros);
        cells[MAX].raise(micros);
        cells[BUCKETS + BOUNDS.partition_point(|&bound| bound < length)].add(1);
    }

    pub fn count(&self, row: StatsRow, event: Event) {
        if let Some(index) = self.resolve(row) {
            match (event as usize).checked_sub(ROW_EVENTS) {
                None => self.row(index)[EVENTS + event as usize].add(1),
                Some(later) => self.later_events(index)[later].add(1),
            };
        }
    }

    fn add_up(&self, index: usize, totals: &mut Totals, read: impl Fn(&AtomicU64) -> u64) {
        for (at, cell) in self.row(index).iter().enumerate().skip(EVENTS) {
            totals[at] = if is_max(at) { totals[at].max(read(cell)) } else { totals[at].wrapping_add(read(cell)) };
        }
        for time in [Time::Wait, Time::Hold] {
            let total = &mut totals[ROW_CELLS + time as usize];
            *total = (0..SHARDS).map(|shard| read(self.zeros(shard, index, time))).fold(*total, u64::wrapping_add);
        }
        for (total, cell) in totals[LATER_TOTALS..].iter_mut().zip(self.later_events(index)) {
            *total = total.wrapping_add(read(cell));
        }
    }

    /// By back end, then by pattern.
    pub fn report(&self) -> Result<Vec<PatternReport>> {
        let descriptor = self.open_again().map_err(|error| unusable(&self.path, &error))?;
        let mut readings = [Reading::default(); ROWS];
        for (row, reading) in gauges::read(&self.slots()[..self.reserved_slots()], &descriptor) {
            if let Some(index) = self.resolve(row) {
                readings[index].merge(reading);
            }
        }
        // Two processes that evict at once may give one pattern two rows.
        let mut rows = BTreeMap::new();
        for (index, reading) in readings.into_iter().enumerate() {
            if let Some(label) = self.read_label(index) {
                let (totals, now) = rows.entry(label).or_insert(([0; TOTALS], Reading::default()));
                self.add_up(index, totals, Cell::get);
                now.merge(reading);
            }
        }
        Ok(rows.into_iter().map(|((backend, pattern), (totals, now))| report(backend, pattern, &totals, now)).collect())
    }

    /// `now` is the wall clock.
    pub fn last_uses(&self, now: Nanos) -> Vec<LastUse> {
        let last_use = |index| {
            let (backend, pattern) = self.read_label(index)?;
            Some(LastUse { backend, pattern, age: now.saturating_sub(self.last_used(index).get()) })
        };
        (RESERVED_ROWS..ROWS).filter_map(last_use).collect()
    }

    fn read_label(&self, index: usize) -> Option<(&'static str, String)> {
        let row = StatsRow(self.key(index).get());
        let (kind, label) = (row.kind()?, read_bytes(&self.row(index)[LABEL], usize::MAX));
        let (_, pattern) = str::from_utf8(&label).ok()?.trim_end_matches('\0').split_once(' ')?;
        (StatsRow::new(&label, kind, index) == row).then(|| (kind.name(), pattern.to_owned()))
    }
}

fn unusable(path: &Path, cause: &dyn Display) -> Box<Error> {
    fail!(
        Unusable,
        "The statistics in {} can't be used: {cause:#}. They need a writable folder, and are open to the file's creator, \
         to the lock table's owner and to slock.group.",
        printable(path.as_os_str().as_encoded_bytes())
    )
}

/// A shard is owned through a kernel lock, which the mapping keeps alive after the descriptor is closed.
fn claim_shard(file: &File) -> usize {
    let first = usize::from(sys::random() as u16);
    let owned = |&shard: &usize| byte_lock::try_own(file, shard as u64..shard as u64 + 1).unwrap_or(false);
    (first..first + 4).map(|shard| shard % OWNED_SHARDS).find(owned).unwrap_or(OWNED_SHARDS + first % COMMON_SHARDS)
}

fn label(kind: Kind, pattern: &str) -> Vec<u8> {
    let mut label = [kind.name(), " ", pattern].concat().into_bytes();
    label.resize(LABEL.len() * 8, 0);
    label
}

fn is_max(cell: usize) -> bool {
    [Time::Wait, Time::Hold].iter().any(|time| cell == time.histogram() + MAX)
}

fn report(backend: &'static str, pattern: String, totals: &Totals, now: Reading) -> PatternReport {
    let [wait, hold] = [Time::Wait, Time::Hold].map(|time| {
        let cells = &totals[time.histogram()..][..HISTOGRAM_CELLS];
        Histogram::new(totals[ROW_CELLS + time as usize], cells[SUM], cells[MAX], &cells[BUCKETS..])
    });
    let contended = wait.count.wrapping_sub(totals[ROW_CELLS + Time::Wait as usize]);
    let mut counts = [&[wait.count, contended], &totals[EVENTS..HISTOGRAMS], &totals[LATER_TOTALS..]].concat();
    counts.truncate(PatternReport::COUNTS.len());
    PatternReport { backend, pattern, counts, now, wait, hold }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::cell::interruption;
    use std::rc::Rc;

    const NOW: Nanos = 1_000_000 * SECOND;

    fn open(folder: &tempfile::TempDir) -> StatsFile {
        StatsFile::open(&folder.path().join("stats"), None, "").unwrap()
    }

    fn lock(file: &StatsFile, pattern: &str, now: Nanos) {
        file.count_zero(file.find_or_insert(Kind::Shm, pattern, now), Time::Wait);
    }

    fn acquired(file: &StatsFile) -> BTreeMap<String, u64> {
        file.report().unwrap().into_iter().map(|report| (report.pattern, report.counts[0])).collect()
    }

    fn flood(file: &StatsFile, name: &str, now: Nanos) {
        (0..2000).for_each(|number| lock(file, &format!("{name}{number}"), now));
    }

    #[test]
    fn one_off_patterns_make_room_and_a_busy_one_keeps_its_row() {
        let folder = tempfile::tempdir().unwrap();
        let file = open(&folder);
        (0..100).for_each(|_| lock(&file, "busy", NOW));
        flood(&file, "first", NOW);
        lock(&file, "too early", NOW);
        lock(&file, "later", NOW + 2 * SECOND);
        flood(&file, "second", NOW + 2 * SECOND);
        let counts = acquired(&file);
        assert_eq!((counts["busy"], counts["later"], counts.get("too early")), (100, 1, None));
        assert_eq!(counts.values().sum::<u64>(), 4102);
        flood(&file, "third", NOW + 200 * SECOND);
        assert_eq!(acquired(&file).get("busy"), None);
    }

    #[test]
    fn more_writers_than_shards_lose_no_count() {
        let folder = tempfile::tempdir().unwrap();
        let files: Vec<_> = (0..3 * SHARDS).map(|_| open(&folder)).collect();
        let mut owned: Vec<_> = files.iter().map(|file| file.shard).filter(|&shard| shard < OWNED_SHARDS).collect();
        owned.sort_unstable();
        assert!(owned.len() > 8 && owned.windows(2).all(|pair| pair[0] != pair[1]));
        std::thread::scope(|scope| {
            for file in &files {
                let row = file.find_or_insert(Kind::Shm, "job", NOW);
                scope.spawn(move || (0..5000).for_each(|_| file.count_zero(row, Time::Wait)));
            }
        });
        assert_eq!(acquired(&files[0])["job"], 5000 * files.len() as u64);
    }

    #[test]
    fn a_writer_stopped_anywhere_in_an_eviction_keeps_nobody_from_counting() {
        for writes in 0.. {
            let folder = tempfile::tempdir().unwrap();
            let (file, rival) = (open(&folder), Rc::new(open(&folder)));
            flood(&file, "old", NOW);
            let meanwhile = Rc::clone(&rival);
            interruption::plan(writes, move || {
                lock(&meanwhile, "new", NOW + 2 * SECOND);
                assert!(acquired(&meanwhile).contains_key("new"));
            });
            lock(&file, "new", NOW + 2 * SECOND);
            if interruption::cancel() {
                return assert!(writes > 10);
            }
            assert_eq!(acquired(&rival).values().sum::<u64>(), 2002, "stopped after {writes}");
        }
    }
}
