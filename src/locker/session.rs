//! All that one thread knows. It outlives requests, and starts afresh in a forked child.

use super::host::Host;
use super::monitor::Monitor;
use super::namespace::Namespaces;
use super::queue::Queues;
use super::registry::Registry;
use super::running::Operations;
use super::settings::Settings;
use crate::backend::Caller;
use crate::backend::traits::Context;
use crate::error::{Error, Result, fail};
use crate::stats::Report;
use crate::sys::clock::{self, Nanos, SECOND};
use crate::sys::fork;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const LONGEST_TRACE: usize = 256;
/// How long requests for one script go without asking the host for unknown settings.
const NAMES_TRUSTED: Nanos = 60 * SECOND;

/// PHP code can run between any two steps of an operation, and can call any method. So nothing here stays borrowed
/// while an operation advances or PHP runs.
pub struct Session {
    /// The fork epoch that the rest belongs to.
    epoch: Cell<u64>,
    pub(super) in_request: Cell<bool>,
    pub(super) registry: RefCell<Registry>,
    pub(super) monitor: Monitor,
    pub(super) namespaces: RefCell<Namespaces>,
    pub(super) operations: Operations,
    pub(super) queues: Queues,
    pub(super) context: Rc<Context>,
    pub(super) settings: RefCell<Settings>,
    unknown_setting: RefCell<Option<String>>,
    /// The coarse clock.
    names_trusted_until: Cell<Nanos>,
}

impl Default for Session {
    fn default() -> Self {
        fork::watch();
        let context = Rc::<Context>::default();
        Self {
            epoch: Cell::new(fork::epoch()),
            in_request: Cell::new(false),
            registry: RefCell::default(),
            monitor: Monitor::new(Rc::clone(&context)),
            namespaces: RefCell::default(),
            operations: Operations::default(),
            queues: Queues::default(),
            context,
            settings: RefCell::default(),
            unknown_setting: RefCell::default(),
            names_trusted_until: Cell::new(0),
        }
    }
}

impl Session {
    /// Must come first in each call, and after any PHP code has run.
    #[inline]
    pub(super) fn notice_fork(&self) -> &Self {
        if self.epoch.get() != fork::epoch() {
            self.start_afresh();
        }
        self
    }

    #[cold]
    fn start_afresh(&self) {
        self.epoch.set(fork::epoch());
        self.operations.forget_all();
        self.queues.clear();
        self.namespaces.borrow().reopen(&self.context);
        self.registry.borrow_mut().forget_holds();
        self.monitor.forget_stats();
        self.monitor.configure(&self.settings.borrow());
    }

    /// Must come before anything that may open a back end or count.
    #[inline]
    pub(super) fn enter_request(&self, host: &impl Host) {
        if !self.in_request.get() {
            self.begin_request(host);
        }
    }

    #[inline(never)]
    fn begin_request(&self, host: &impl Host) {
        self.in_request.set(true);
        host.begin_request(|script| {
            let is_new = self.update_caller(|caller| &mut caller.script, script);
            let now = clock::coarse();
            if is_new || now >= self.names_trusted_until.get() {
                let problem = host.unknown_setting(script);
                self.names_trusted_until.set(if problem.is_some() { 0 } else { now + NAMES_TRUSTED });
                self.unknown_setting.replace(problem);
            }
        });
    }

    /// Fails under a misspelt setting, rather than lock somewhere else than was meant.
    #[inline]
    pub(super) fn check_setting_names(&self) -> Result<()> {
        if self.unknown_setting.borrow().is_none() { Ok(()) } else { Err(self.unknown_setting_error()) }
    }

    #[cold]
    fn unknown_setting_error(&self) -> Box<Error> {
        Box::new(Error::Invalid(self.unknown_setting.borrow().clone().unwrap_or_default()))
    }

    /// True if it changed. Back ends copy the caller only then, and most requests are like the last.
    #[inline]
    pub(super) fn update_caller(&self, field: impl FnOnce(&mut Caller) -> &mut Vec<u8>, value: &[u8]) -> bool {
        let mut caller = self.context.caller.borrow_mut();
        let field = field(&mut caller);
        let is_new = field != value;
        if is_new {
            value.clone_into(field);
            self.context.revision.set(self.context.revision.get() + 1);
        }
        is_new
    }

    /// `change` works on a copy, so it may call PHP.
    pub fn configure<T>(&self, change: impl FnOnce(&mut Settings) -> T) -> T {
        let mut settings = self.settings.borrow().clone();
        let outcome = change(&mut settings);
        self.notice_fork().namespaces.borrow_mut().default = None;
        self.context.files.borrow_mut().clone_from(&settings.table);
        self.monitor.configure(&settings);
        self.settings.replace(settings);
        outcome
    }

    pub fn trace(&self, host: &impl Host, id: &[u8]) -> Result<()> {
        if id.len() > LONGEST_TRACE {
            return Err(fail!(Invalid, "A trace id must be at most {LONGEST_TRACE} bytes long."));
        }
        self.notice_fork().enter_request(host);
        self.update_caller(|caller| &mut caller.trace, id);
        Ok(())
    }

    pub fn stats(&self) -> Result<Vec<Report>> {
        let settings = self.notice_fork().settings.borrow();
        if let Some(problem) = settings.broken.get("slock.dsn") {
            return Err(fail!(Invalid, "The setting slock.dsn {problem}."));
        }
        self.monitor.report()
    }
}
