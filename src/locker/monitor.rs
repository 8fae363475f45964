//! Counts and logs what happens to locks.

use super::host::Host;
use super::namespace::{Handle, Namespace};
use super::settings::Settings;
use crate::backend::traits::{Context, Notice};
use crate::backend::{Grant, Kind};
use crate::error::{Error, Result};
use crate::stats::log::{self, Log};
use crate::stats::{Event, Report, Row, Stats};
use crate::sys::clock::{self, Nanos, SECOND, seconds};
use crate::text::quoted;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;

const UNCONFIRMED_PER_SECOND: u64 = 5;

/// The lock that an event is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub namespace: &'a Namespace,
    pub identity: &'a [u8],
    pub row: Row,
}

impl<'a> Subject<'a> {
    pub fn name(self) -> &'a [u8] {
        self.namespace.key(self.identity).name()
    }

    pub fn label(self) -> (Kind, &'a [u8]) {
        (self.namespace.handle.kind, self.name())
    }
}

/// The hot path's fields come first.
#[repr(C)]
pub struct Monitor {
    /// Whether every acquire is logged, and from what length a hold's end is. Both follow from `log`.
    logs_acquires: Cell<bool>,
    logs_holds_from: Cell<Nanos>,
    stats: RefCell<Stats>,
    log: RefCell<Log>,
    /// Said once a request.
    log_failed: Cell<bool>,
    /// The latest second in which releases got no answer, and how many did.
    unconfirmed: Cell<(u64, u64)>,
    context: Rc<Context>,
}

impl Monitor {
    pub fn new(context: Rc<Context>) -> Self {
        Self {
            stats: RefCell::default(),
            log: RefCell::default(),
            logs_acquires: Cell::new(false),
            logs_holds_from: Cell::new(clock::FOR_EVER),
            log_failed: Cell::new(false),
            unconfirmed: Cell::default(),
            context,
        }
    }

    pub fn configure(&self, settings: &Settings) {
        let log = &settings.log;
        self.logs_acquires.set(log.debug);
        self.logs_holds_from.set(if log.debug { 0 } else { log.long_hold });
        self.log.borrow_mut().clone_from(log);
        let table = (!settings.broken.contains_key("slock.dsn")).then(|| settings.dsn.table());
        self.stats.borrow_mut().configure(table, &settings.table, &settings.patterns);
    }

    pub fn end_request(&self) {
        self.log_failed.set(false);
    }

    /// In a forked child. `configure` must follow.
    pub fn forget_stats(&self) {
        mem::forget(self.stats.take());
    }

    pub fn close(&self) {
        self.stats.take();
    }

    pub fn report(&self) -> Result<Vec<Report>> {
        self.stats.borrow_mut().report()
    }

    /// `at` is the coarse clock.
    #[inline(always)]
    pub fn row(&self, kind: Kind, name: &[u8], at: Nanos) -> Row {
        self.stats.borrow_mut().row(kind, name, at)
    }

    #[cold]
    pub fn count(&self, row: Row, event: Event) {
        self.stats.borrow_mut().count(row, event);
    }

    /// `waited` is `None` if the lock was free. True if `log_acquire` must follow, which needs nothing borrowed.
    #[inline(always)]
    #[must_use]
    pub fn count_acquire(&self, row: Row, grant: Grant, waited: Option<Nanos>) -> bool {
        self.stats.borrow().acquired(row, waited);
        if grant.recovered() {
            self.count(row, Event::Recovered);
        }
        self.logs_acquires.get()
    }

    #[cold]
    pub fn log_acquire(&self, host: &impl Host, lock: (Kind, &[u8]), shared: bool, waited: Option<Nanos>) {
        let mode = if shared { "shared" } else { "exclusive" };
        self.write(host, "acquire", lock, || json!({ "mode": mode, "waited": seconds(waited.unwrap_or(0)) }));
    }

    /// `since` is the coarse clock. Returns the hold's length if `log_release` must follow.
    #[inline(always)]
    #[must_use]
    pub fn count_release(&self, row: Row, since: Nanos) -> Option<Nanos> {
        let held = clock::coarse().saturating_sub(since);
        self.stats.borrow().released(row, held);
        (held >= self.logs_holds_from.get()).then_some(held)
    }

    #[cold]
    pub fn log_release(&self, host: &impl Host, lock: (Kind, &[u8]), held: Nanos) {
        if held >= self.log.borrow().long_hold {
            self.write(host, "long_hold", lock, || json!({ "held": seconds(held) }));
        }
        if self.logs_acquires.get() {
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
                self.count(subject.row, Event::TimedOut);
                let details = || json!({ "waited": waited, "holder": holder.as_ref().map(log::who) });
                self.write(host, if *is_queue_full { "queue_full" } else { "timeout" }, subject.label(), details);
            }
            Error::Deadlock { cycle } => {
                self.count(subject.row, Event::Deadlock);
                let cycle: Vec<_> = cycle.iter().map(|name| log::text(name)).collect();
                self.write(host, "deadlock", subject.label(), || json!({ "waited": waited, "cycle": cycle }));
            }
            _ => {}
        }
    }

    /// For a release that got no answer. An outage can leave thousands of those at once.
    pub fn unconfirmed(&self, host: &impl Host, name: &[u8], error: &Error) {
        let second = clock::coarse() / SECOND;
        let count = if self.unconfirmed.get().0 == second { self.unconfirmed.get().1 + 1 } else { 1 };
        self.unconfirmed.set((second, count));
        if count > UNCONFIRMED_PER_SECOND {
            if count == UNCONFIRMED_PER_SECOND + 1 {
                host.warn("More releases failed in the same second; they are not listed.");
            }
            return;
        }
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
                    error => self.unconfirmed(host, &name, error),
                },
            }
        }
    }

    #[cold]
    fn write(&self, host: &impl Host, event: &str, (kind, name): (Kind, &[u8]), details: impl FnOnce() -> Value) {
        let log = self.log.borrow();
        let Some(path) = &log.path else { return };
        let Err(error) = log.write(event, kind, name, &self.context.caller.borrow().trace, details()) else { return };
        let path = quoted(path.as_os_str().as_encoded_bytes());
        drop(log);
        if !self.log_failed.replace(true) {
            host.warn(&format!("slock.log {path} can't be written: {error}."));
        }
    }
}
