//! All that one thread knows. It outlives requests, and starts afresh in a forked child.

use super::host::Host;
use super::monitor::Monitor;
use super::namespace::Namespaces;
use super::queue::Queues;
use super::registry::Registry;
use super::running::Operations;
use super::settings::Settings;
use crate::backend::traits::Context;
use crate::error::{Result, fail};
use crate::stats::Report;
use crate::sys::fork;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const LONGEST_TRACE: usize = 256;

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
        host.begin_request(|script| self.update_caller(|caller| &mut caller.script, script));
    }

    /// Back ends copy the caller only when it has changed, and most requests are like the last.
    pub(super) fn update_caller(&self, field: impl FnOnce(&mut crate::backend::Caller) -> &mut Vec<u8>, value: &[u8]) {
        let mut caller = self.context.caller.borrow_mut();
        let field = field(&mut caller);
        if field != value {
            value.clone_into(field);
            self.context.revision.set(self.context.revision.get() + 1);
        }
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
