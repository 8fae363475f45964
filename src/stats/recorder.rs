//! One thread's way to the host's counters and gauges.

use super::file::{StatsFile, StatsRow, Time};
use super::gauges::Gauges;
use super::log::Log;
use super::pattern::Patterns;
use super::report::{Event, LastUse, PatternReport};
use crate::backend::traits::{Incident, Observer};
use crate::backend::{Kind, TableOptions};
use crate::error::Result;
use crate::sys::clock::{self, Nanos, SECOND};
use crate::sys::locked;
use crate::sys::watchdog::{self, PeriodicCheck, Watch};
use serde_json::Value;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Added to the table's path. No `shm://NAME` can spell it.
const SUFFIX: &str = "+stats";
const CACHED_ROWS: usize = 128;

/// Counts nothing while its file can't be used. A forked child must not use its parent's. The hot path's fields
/// come first.
#[repr(C)]
pub struct Stats {
    open: Option<Arc<Open>>,
    patterns: Patterns,
    gauges: Gauges,
    cache: [CachedRow; CACHED_ROWS],
    /// The coarse clock from which the file must be checked again, if there is no `watch` to do it.
    check_at: Nanos,
    watch: Option<Watch>,
    table: Option<PathBuf>,
    group: String,
    background: Arc<Mutex<Background>>,
}

/// Copies of the file and the settings, for the back ends' threads.
#[derive(Default)]
struct Background {
    open: Option<Arc<Open>>,
    patterns: Patterns,
    log: Log,
    /// The coarse clock until which no further failed renewal is logged. An outage fails those of every hold at once.
    quiet_until: Nanos,
}

struct Open {
    file: StatsFile,
    outdated: AtomicBool,
}

#[derive(Clone, Copy, Default)]
struct CachedRow {
    fingerprint: u64,
    row: StatsRow,
    /// The coarse clock from which the file must be told again that the row is in use.
    expires: Nanos,
}

impl Default for Stats {
    fn default() -> Self {
        Self {
            open: None,
            patterns: Patterns::default(),
            gauges: Gauges::default(),
            cache: [CachedRow::default(); CACHED_ROWS],
            check_at: 0,
            watch: None,
            table: None,
            group: String::new(),
            background: Arc::default(),
        }
    }
}

impl Open {
    #[inline(always)]
    fn record(&self, row: StatsRow, time: Time, length: Option<Nanos>) {
        match length {
            None => self.file.count_zero(row, time),
            Some(length) => self.file.observe(row, time, length),
        }
    }
}

impl PeriodicCheck for Open {
    fn check(&self) {
        if !self.file.is_current() {
            self.outdated.store(true, Relaxed);
        }
    }
}

impl Observer for Mutex<Background> {
    fn count(&self, kind: Kind, name: &[u8], incident: Incident) {
        let Background { open, patterns, log, quiet_until } = &mut *locked(self);
        if matches!(incident, Incident::FailedRenewal) && clock::coarse() >= *quiet_until {
            *quiet_until = clock::coarse() + SECOND;
            // PHP's thread reports a log that can't be written, at its own next line.
            let _ = log.write("failed_renewal", kind, name, b"", Value::Null);
        }
        let Some(open) = open else { return };
        let event = match incident {
            Incident::FailedRenewal => Event::FailedRenewal,
            Incident::Reclaimed => Event::Reclaimed,
        };
        open.file.count(open.file.find_or_insert(kind, &patterns.of(name).to_string(), clock::wall()), event);
    }
}

impl Stats {
    pub fn observer(&self) -> Arc<dyn Observer> {
        Arc::clone(&self.background) as _
    }

    /// The statistics lie beside `table`; without one, nothing is counted. This opens nothing.
    pub fn configure(&mut self, table: Option<&Path>, options: &TableOptions, patterns: &Patterns, log: &Log) {
        if self.table.as_deref().map(Path::as_os_str) != table.map(Path::as_os_str) {
            self.close();
            (self.table, self.check_at) = (table.map(Path::to_owned), 0);
        }
        if self.patterns != *patterns {
            self.patterns.clone_from(patterns);
            locked(&self.background).patterns.clone_from(patterns);
            self.cache.fill(CachedRow::default());
        }
        self.group.clone_from(&options.group);
        locked(&self.background).log.clone_from(log);
    }

    /// Where a name, without its prefix, is counted. `at` is the coarse clock.
    #[inline(always)]
    pub fn row(&mut self, kind: Kind, name: &[u8], at: Nanos) -> StatsRow {
        match self.patterns.quick_fingerprint(name, kind as u8).and_then(|fingerprint| self.cached(fingerprint, at)) {
            Some(row) => row,
            None => self.row_slow(kind, name, at),
        }
    }

    #[inline]
    fn cached(&self, fingerprint: u64, at: Nanos) -> Option<StatsRow> {
        let cached = &self.cache[cache_slot(fingerprint)];
        (cached.fingerprint == fingerprint && at < cached.expires).then_some(cached.row)
    }

    #[inline(never)]
    fn row_slow(&mut self, kind: Kind, name: &[u8], at: Nanos) -> StatsRow {
        let fingerprint = self.patterns.fingerprint(name, kind as u8);
        self.cached(fingerprint, at).unwrap_or_else(|| self.look_up(kind, name, fingerprint, at))
    }

    #[cold]
    fn look_up(&mut self, kind: Kind, name: &[u8], fingerprint: u64, at: Nanos) -> StatsRow {
        // These locks are one process's own, and a test must not show in the host's figures.
        if kind == Kind::Memory {
            return StatsRow::default();
        }
        if at >= self.check_at {
            self.check_at = at + watchdog::INTERVAL;
            self.check();
        }
        // A pattern that is pushed out of its slot moves next door, so that two that share a slot both stay cached.
        let slot = cache_slot(fingerprint);
        if self.cache[slot].fingerprint != fingerprint {
            self.cache.swap(slot, slot ^ 1);
        }
        let cached = &mut self.cache[slot];
        if cached.fingerprint == fingerprint && at < cached.expires {
            return cached.row;
        }
        let now = clock::wall();
        let row = match &self.open {
            Some(open) if cached.fingerprint == fingerprint && open.file.touch(cached.row, now) => cached.row,
            Some(open) => open.file.find_or_insert(kind, &self.patterns.of(name).to_string(), now),
            None => StatsRow::default(),
        };
        *cached = CachedRow { fingerprint, row, expires: self.check_at };
        row
    }

    /// Follows the path to a new file if the old one is gone. Locks work without statistics, so this can't fail.
    fn check(&mut self) {
        if let Some(open) = self.open.as_ref().filter(|_| self.watch.is_none()) {
            self.watch = Watch::if_running(Arc::clone(open) as _);
            if self.watch.is_none() {
                open.check();
            }
        }
        match self.open.as_ref().filter(|open| !open.outdated.load(Relaxed)) {
            Some(open) => self.gauges.publish_clock(&open.file),
            None => _ = self.reopen(),
        }
    }

    fn close(&mut self) {
        if let Some(open) = &self.open {
            self.gauges.leave(&open.file);
        }
        (self.watch, self.open, locked(&self.background).open) = (None, None, None);
        self.cache.fill(CachedRow::default());
    }

    fn reopen(&mut self) -> Result<()> {
        self.close();
        if let Some(mut path) = self.table.clone() {
            let owner = std::fs::symlink_metadata(&path).ok().map(|table| table.uid());
            path.as_mut_os_string().push(SUFFIX);
            let open = Arc::new(Open { file: StatsFile::open(&path, owner, &self.group)?, outdated: false.into() });
            self.gauges.publish_all(&open.file);
            locked(&self.background).open = Some(Arc::clone(&open));
            self.open = Some(open);
        }
        Ok(())
    }

    /// `since` is the coarse clock. `waited` is `None` if the lock was free.
    #[inline(always)]
    pub fn acquired(&mut self, row: StatsRow, since: Nanos, waited: Option<Nanos>) {
        let Some(open) = &self.open else { return };
        open.record(row, Time::Wait, waited);
        self.gauges.add_hold(Some(&open.file), row, since);
    }

    #[inline(always)]
    pub fn released(&mut self, row: StatsRow, since: Nanos, held: Nanos) {
        let Some(open) = &self.open else { return self.gauges.remove_hold(None, row, since) };
        open.record(row, Time::Hold, Some(held).filter(|&held| held > 0));
        self.gauges.remove_hold(Some(&open.file), row, since);
    }

    pub fn add_waits(&mut self, row: StatsRow, waits: i32) {
        self.gauges.add_waits(self.open.as_ref().map(|open| &open.file), row, waits);
    }

    pub fn clear_waits(&mut self) {
        self.gauges.clear_waits(self.open.as_ref().map(|open| &open.file));
    }

    pub fn count(&self, row: StatsRow, event: Event) {
        if let Some(open) = &self.open {
            open.file.count(row, event);
        }
    }

    /// Empty if there is no file, or none that this user may read.
    pub fn last_uses(&self) -> Vec<LastUse> {
        let Some(mut path) = self.table.clone() else { return Vec::new() };
        path.as_mut_os_string().push(SUFFIX);
        let file = path.exists().then(|| StatsFile::open(&path, None, &self.group).ok()).flatten();
        file.map(|file| file.last_uses(clock::wall())).unwrap_or_default()
    }

    /// By back end, then by pattern.
    pub fn report(&mut self) -> Result<Vec<PatternReport>> {
        if !self.open.as_ref().is_some_and(|open| open.file.is_current()) {
            self.reopen()?;
        }
        self.open.as_ref().map_or(Ok(Vec::new()), |open| open.file.report())
    }
}

#[inline]
fn cache_slot(fingerprint: u64) -> usize {
    (fingerprint >> (u64::BITS - CACHED_ROWS.ilog2())) as usize
}
