//! Counts and logs what happens to locks.

use super::namespace::{Handle, Namespace};
use crate::backend::traits::{Context, Notice};
use crate::backend::{Grant, Kind};
use crate::error::{Error, Result};
use crate::locker::host::Host;
use crate::locker::settings::Settings;
use crate::stats::log::{self, Log};
use crate::stats::{Event, LastUse, LongHolds, PatternReport, Stats, StatsRow};
use crate::sys::clock::{self, Nanos, SECOND, seconds};
use crate::text::quoted;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::mem;
use std::ops::Range;
use std::rc::Rc;

const UNCONFIRMED_PER_SECOND: u64 = 5;

/// The lock that an event is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub namespace: &'a Namespace,
    pub identity: &'a [u8],
    pub row: StatsRow,
}

impl<'a> Subject<'a> {
    pub fn name(self) -> &'a [u8] {
        self.namespace.key(self.identity).name()
    }

    pub fn label(self) -> (Kind, &'a [u8]) {
        (self.namespace.handle.kind, self.name())
    }
}

/// Counts as a waiter until it is dropped.
pub struct Waiting<'a> {
    monitor: &'a Monitor,
    row: StatsRow,
    generation: u64,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.generation == self.monitor.wait_generation.get() {
            self.monitor.add_waits(self.row, -1);
        }
    }
}

/// The hot path's fields come first.
#[repr(C)]
pub struct Monitor {
    /// Whether the log needs to hear of every acquire and release.
    logs_every_hold: Cell<bool>,
    stats: RefCell<Stats>,
    log: RefCell<Log>,
    /// From the first lock under a log.
    long_holds: RefCell<Option<LongHolds>>,
    /// Said once a request.
    log_failed: Cell<bool>,
    waits: Cell<i32>,
    /// Rises when all waits are written off: by a fork, or by the end of a request that left tasks suspended.
    wait_generation: Cell<u64>,
    /// The latest second in which releases got no answer, and how many did.
    unconfirmed: Cell<(u64, u64)>,
    context: Rc<Context>,
}

impl Monitor {
    pub fn new(context: Rc<Context>) -> Self {
        let stats = Stats::default();
        context.observer.replace(Some(stats.observer()));
        Self {
            stats: RefCell::new(stats),
            long_holds: RefCell::default(),
            waits: Cell::new(0),
            wait_generation: Cell::new(0),
            log: RefCell::default(),
            logs_every_hold: Cell::new(false),
            log_failed: Cell::new(false),
            unconfirmed: Cell::default(),
            context,
        }
    }

    pub fn configure(&self, settings: &Settings) {
        let log = &settings.log;
        self.logs_every_hold.set(log.debug || log.watches_holds());
        if let Some(long_holds) = &*self.long_holds.borrow() {
            long_holds.configure(log);
        }
        self.log.borrow_mut().clone_from(log);
        let table = (!settings.broken.contains_key("slock.dsn")).then(|| settings.dsn.table());
        self.stats.borrow_mut().configure(table, &settings.table, &settings.patterns, log);
    }

    pub fn logs_every_hold(&self) -> bool {
        self.logs_every_hold.get()
    }

    pub fn end_request(&self) {
        self.log_failed.set(false);
        if self.waits.get() != 0 {
            self.write_off_waits();
        }
    }

    #[cold]
    fn write_off_waits(&self) {
        self.waits.set(0);
        self.wait_generation.set(self.wait_generation.get() + 1);
        self.stats.borrow_mut().clear_waits();
    }

    pub fn waiting(&self, row: StatsRow) -> Waiting<'_> {
        self.add_waits(row, 1);
        Waiting { monitor: self, row, generation: self.wait_generation.get() }
    }

    fn add_waits(&self, row: StatsRow, waits: i32) {
        self.waits.set(self.waits.get() + waits);
        self.stats.borrow_mut().add_waits(row, waits);
    }

    /// In a forked child. `configure` must follow.
    pub fn forget_stats(&self) {
        mem::forget((self.stats.take(), self.long_holds.take()));
        self.context.observer.replace(Some(self.stats.borrow().observer()));
        self.write_off_waits();
    }

    pub fn close(&self) {
        self.stats.take();
        self.long_holds.take();
        self.context.observer.take();
    }

    pub fn last_uses(&self) -> Vec<LastUse> {
        self.stats.borrow().last_uses()
    }

    pub fn report(&self) -> Result<Vec<PatternReport>> {
        self.stats.borrow_mut().report()
    }

    /// `at` is the coarse clock.
    #[inline(always)]
    pub fn row(&self, kind: Kind, name: &[u8], at: Nanos) -> StatsRow {
        self.stats.borrow_mut().row(kind, name, at)
    }

    #[cold]
    pub fn count(&self, row: StatsRow, event: Event) {
        self.stats.borrow_mut().count(row, event);
    }

    /// Counts and logs the error if it is the back end's. `name` is empty for a call that is about no one lock.
    #[cold]
    pub fn backend_error(&self, host: &impl Host, lock: (Kind, &[u8]), error: &Error) {
        if self.count_backend_error(lock, error) {
            self.write(host, "backend_error", lock, || json!({ "error": error.cause() }));
        }
    }

    /// `backend_error` without the line, for errors that come in floods. False if the error is not the back end's.
    #[cold]
    pub fn count_backend_error(&self, (kind, name): (Kind, &[u8]), error: &Error) -> bool {
        let is_back_ends = matches!(error, Error::Down(_) | Error::Unusable(_));
        if is_back_ends {
            self.count(self.row(kind, name, clock::coarse()), Event::BackendError);
        }
        is_back_ends
    }

    /// `since` must be the same at the release. `waited` is `None` if the lock was free. True if `log_acquire` must
    /// follow, which needs nothing borrowed.
    #[inline(always)]
    #[must_use]
    pub fn count_acquire(&self, row: StatsRow, since: Nanos, grant: Grant, waited: Option<Nanos>) -> bool {
        self.stats.borrow_mut().acquired(row, since, waited);
        if grant.recovered() {
            self.count(row, Event::Recovered);
        }
        self.logs_every_hold.get()
    }

    #[cold]
    pub fn log_acquire(
        &self,
        host: &impl Host,
        lock: (Kind, &[u8]),
        since: Nanos,
        shared: bool,
        waited: Option<Nanos>,
    ) {
        if self.log.borrow().watches_holds() {
            let mut long_holds = self.long_holds.borrow_mut();
            let long_holds = long_holds.get_or_insert_with(|| LongHolds::start(self.log.borrow().clone()));
            long_holds.add(lock, since, &self.context.caller.borrow().trace);
        }
        if self.log.borrow().debug {
            let mode = if shared { "shared" } else { "exclusive" };
            self.write(host, "acquire", lock, || json!({ "mode": mode, "waited": seconds(waited.unwrap_or(0)) }));
        }
    }

    /// `since` is the coarse clock. Returns the hold's start and end if `log_release` must follow.
    #[inline(always)]
    #[must_use]
    pub fn count_release(&self, row: StatsRow, since: Nanos) -> Option<Range<Nanos>> {
        let held = clock::coarse().saturating_sub(since);
        self.stats.borrow_mut().released(row, since, held);
        self.logs_every_hold.get().then(|| since..since + held)
    }

    #[cold]
    pub fn log_release(&self, host: &impl Host, lock: (Kind, &[u8]), held: Range<Nanos>) {
        if let Some(long_holds) = &*self.long_holds.borrow() {
            long_holds.remove(lock, held.start);
        }
        let held = held.end - held.start;
        if held >= self.log.borrow().long_hold {
            self.write(host, "long_hold", lock, || json!({ "held": seconds(held) }));
        }
        if self.log.borrow().debug {
            self.write(host, "release", lock, || json!({ "held": seconds(held) }));
        }
    }

    /// Counts and logs.
    pub fn released(&self, host: &impl Host, subject: Subject, since: Nanos) {
        if let Some(held) = self.count_release(subject.row, since) {
            self.log_release(host, subject.label(), held);
        }
    }

    /// Call it once for each lost hold.
    pub fn lost(&self, host: &impl Host, subject: Subject, since: Nanos) {
        self.count(subject.row, Event::Lost);
        let held = seconds(clock::coarse().saturating_sub(since));
        self.write(host, "lost", subject.label(), || json!({ "held": held }));
    }

    pub fn failed_wait(&self, host: &impl Host, subject: Subject, waited: Nanos, error: &Error) {
        let waited = seconds(waited);
        match error {
            Error::Timeout { holder, is_queue_full, .. } => {
                let (event, logged_as) =
                    if *is_queue_full { (Event::QueueFull, "queue_full") } else { (Event::TimedOut, "timeout") };
                self.count(subject.row, event);
                let details = || json!({ "waited": waited, "holder": holder.as_ref().map(log::who) });
                self.write(host, logged_as, subject.label(), details);
            }
            Error::Deadlock { cycle } => {
                self.count(subject.row, Event::Deadlock);
                let cycle: Vec<_> = cycle.iter().map(|name| log::text(name)).collect();
                self.write(host, "deadlock", subject.label(), || json!({ "waited": waited, "cycle": cycle }));
            }
            _ => self.backend_error(host, subject.label(), error),
        }
    }

    /// For a release that got no answer. An outage can leave thousands of those at once.
    pub fn unconfirmed(&self, host: &impl Host, (kind, name): (Kind, &[u8]), error: &Error) {
        let second = clock::coarse() / SECOND;
        let count = if self.unconfirmed.get().0 == second { self.unconfirmed.get().1 + 1 } else { 1 };
        self.unconfirmed.set((second, count));
        if count > UNCONFIRMED_PER_SECOND {
            self.count_backend_error((kind, name), error);
            if count == UNCONFIRMED_PER_SECOND + 1 {
                host.warn("More releases failed in the same second; they are not listed.");
            }
            return;
        }
        self.backend_error(host, (kind, name), error);
        host.warn(&format!(
            "The lock {} could not be released for now, and ends with its lease at the latest. {}",
            quoted(name),
            error.cause()
        ));
    }

    /// Logs what happened on a remote back end while nobody was waiting to be told.
    pub fn drain_notices(&self, host: &impl Host, handle: &Handle) {
        if !handle.kind.is_remote() {
            return;
        }
        let notices = handle.backend().take_notices();
        for notice in notices {
            match notice {
                Notice::Warning(message) => host.warn(&message),
                Notice::Release { name, error } => match &*error {
                    Error::Ended(cause) => {
                        self.count(self.row(handle.kind, &name, clock::coarse()), Event::Lost);
                        self.write(host, "lost", (handle.kind, &name), || json!({ "held": null }));
                        host.warn(Error::lost(&name, cause).cause());
                    }
                    error => self.unconfirmed(host, (handle.kind, &name), error),
                },
            }
        }
    }

    #[cold]
    fn write(&self, host: &impl Host, event: &str, (kind, name): (Kind, &[u8]), details: impl FnOnce() -> Value) {
        let log = self.log.borrow();
        let Some(destination) = &log.destination else { return };
        let Err(error) = log.write(event, kind, name, &self.context.caller.borrow().trace, details()) else { return };
        let message = format!(
            "slock.log {destination} can't be written: {error}. It takes a writable file, php://stderr or syslog."
        );
        drop(log);
        if !self.log_failed.replace(true) {
            host.warn(&message);
        }
    }
}
