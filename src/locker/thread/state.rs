//! All that one thread knows. It outlives requests, and starts afresh in a forked child.

use super::announcement::Announcements;
use super::loss_timer::LossTimer;
use super::monitor::Monitor;
use super::namespace::{DsnSource, Namespace, Namespaces};
use super::queue::Queues;
use super::registry::{Holds, ObjectId};
use super::running::Operations;
use crate::backend::Caller;
use crate::backend::traits::Context;
use crate::error::{Result, fail};
use crate::locker::host::Host;
use crate::locker::settings::{ANY_NUMBER, Settings};
use crate::stats::{LastUse, PatternReport};
use crate::sys::clock::{self, FOR_EVER, Nanos, SECOND};
use crate::sys::fork;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const LONGEST_TRACE: usize = 256;
/// How long further requests for the same script skip the check for misspelt settings.
const NAMES_TRUSTED: Nanos = 60 * SECOND;

/// PHP code can run between any two steps of an operation, and can call any method. So nothing here stays borrowed
/// while an operation advances or PHP runs.
///
/// What every request uses comes first, to lie on few cache lines.
#[repr(C, align(64))]
pub struct ThreadState {
    /// The count of forks that the rest belongs to.
    forks: Cell<u64>,
    pub(in crate::locker) in_request: Cell<bool>,
    /// The coarse clock until which the script is known to run under no unknown setting.
    names_trusted_until: Cell<Nanos>,
    pub(in crate::locker) context: Rc<Context>,
    /// Known from their first use until a setting changes.
    pub(in crate::locker) defaults: RefCell<Option<Defaults>>,
    last_object: Cell<ObjectId>,
    pub(in crate::locker) registry: Holds,
    pub(in crate::locker) monitor: Monitor,
    pub(in crate::locker) namespaces: RefCell<Namespaces>,
    pub(in crate::locker) operations: Operations,
    pub(in crate::locker) loss_timer: LossTimer,
    pub(in crate::locker) queues: Queues,
    /// The tasks that wait at a server without being in `queues`. They take no turns; it only shows that they wait.
    pub(in crate::locker) unqueued: Queues,
    pub(in crate::locker) settings: RefCell<Settings>,
    unknown_setting: RefCell<Option<String>>,
    announcements: RefCell<Announcements>,
}

/// What the settings mean for `new SLock()`, if they set no limit on holds or waiters.
#[derive(Clone)]
pub struct Defaults {
    pub namespace: Rc<Namespace>,
    pub timeout: Nanos,
    pub ttl: Nanos,
}

impl Default for ThreadState {
    fn default() -> Self {
        fork::watch();
        let context = Rc::<Context>::default();
        Self {
            forks: Cell::new(fork::count()),
            in_request: Cell::new(false),
            defaults: RefCell::default(),
            last_object: Cell::new(ObjectId::REQUEST),
            registry: Holds::default(),
            monitor: Monitor::new(Rc::clone(&context)),
            namespaces: RefCell::default(),
            operations: Operations::default(),
            loss_timer: LossTimer::default(),
            queues: Queues::default(),
            unqueued: Queues::default(),
            context,
            settings: RefCell::default(),
            unknown_setting: RefCell::default(),
            announcements: RefCell::default(),
            names_trusted_until: Cell::new(0),
        }
    }
}

impl ThreadState {
    /// Must come first in each call, and after any PHP code has run.
    #[inline]
    pub(in crate::locker) fn notice_fork(&self) -> &Self {
        if self.forks.get() != fork::count() {
            self.start_afresh();
        }
        self
    }

    #[cold]
    fn start_afresh(&self) {
        self.forks.set(fork::count());
        self.operations.forget_all();
        self.loss_timer.forget();
        self.queues.clear();
        self.unqueued.clear();
        self.namespaces.borrow().reopen(&self.context);
        self.announcements.borrow_mut().repeat();
        self.registry.forget();
        self.monitor.forget_stats();
        self.monitor.configure(&self.settings.borrow());
    }

    /// Must come before anything that may open a back end or count.
    #[inline]
    pub(in crate::locker) fn enter_request(&self, host: &impl Host) {
        #[cold]
        fn begin(thread: &ThreadState, host: &impl Host) {
            thread.begin_request(host);
        }
        if !self.in_request.get() {
            begin(self, host);
        }
    }

    #[inline(always)]
    pub(in crate::locker) fn begin_request(&self, host: &impl Host) {
        self.in_request.set(true);
        let script = host.begin_request();
        if self.context.caller.borrow().script != script || clock::coarse() >= self.names_trusted_until.get() {
            self.meet_script(host, script);
        }
    }

    #[inline(never)]
    fn meet_script(&self, host: &impl Host, script: &[u8]) {
        self.update_caller(|caller| &mut caller.script, script);
        let problem = host.unknown_setting(script);
        self.names_trusted_until.set(if problem.is_some() { 0 } else { clock::coarse() + NAMES_TRUSTED });
        if problem.is_some() {
            self.defaults.take();
        }
        self.unknown_setting.replace(problem);
    }

    #[inline]
    pub(in crate::locker) fn new_object(&self) -> ObjectId {
        self.last_object.set(self.last_object.get().next());
        self.last_object.get()
    }

    /// Fails under a misspelt setting, rather than lock somewhere else than was meant.
    pub(in crate::locker) fn check_setting_names(&self) -> Result<()> {
        self.unknown_setting.borrow().as_ref().map_or(Ok(()), |problem| Err(fail!(Invalid, "{problem}")))
    }

    /// `None` stands for the setting.
    pub(in crate::locker) fn find_namespace(
        &self,
        dsn: Option<DsnSource<&str>>,
        prefix: Option<&[u8]>,
    ) -> Result<Rc<Namespace>> {
        let is_default = dsn.is_none() && prefix.is_none();
        if let Some(defaults) = self.defaults.borrow().as_ref().filter(|_| is_default) {
            return Ok(Rc::clone(&defaults.namespace));
        }
        let settings = self.notice_fork().settings.borrow();
        let namespace = self.namespaces.borrow_mut().get(dsn, prefix, &settings, &self.context)?;
        if is_default && (settings.max_hold, settings.max_waiters) == (FOR_EVER, ANY_NUMBER) {
            let (timeout, ttl) = (settings.timeout, settings.ttl);
            self.defaults.replace(Some(Defaults { namespace: Rc::clone(&namespace), timeout, ttl }));
        }
        Ok(namespace)
    }

    /// Called for a lock, so that an object that only looks at locks or settings stays unseen.
    #[inline]
    pub(in crate::locker) fn announce(&self, namespace: &Namespace) {
        #[cold]
        fn announce(thread: &ThreadState, namespace: &Namespace) {
            namespace.is_announced.set(true);
            let is_from_settings = namespace.handle.dsn == thread.settings.borrow().dsn;
            thread.announcements.borrow_mut().add(namespace, is_from_settings);
        }
        if !namespace.is_announced.get() {
            announce(self, namespace);
        }
    }

    /// Back ends copy the caller only when it has changed, and most requests are like the last.
    pub(in crate::locker) fn update_caller(&self, field: impl FnOnce(&mut Caller) -> &mut Vec<u8>, value: &[u8]) {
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
        self.notice_fork().defaults.take();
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

    /// PHP has raised an error that may prove fatal.
    pub fn note_error(&self) {
        if let Some(mut registry) = self.registry.try_borrow_mut() {
            registry.note_error();
        }
    }

    pub fn last_uses(&self) -> Vec<LastUse> {
        self.notice_fork().monitor.last_uses()
    }

    pub fn stats(&self) -> Result<Vec<PatternReport>> {
        let settings = self.notice_fork().settings.borrow();
        if let Some(problem) = settings.broken.get("slock.dsn") {
            return Err(fail!(Invalid, "The setting slock.dsn {problem}."));
        }
        self.monitor.report()
    }
}
