//! One `SLock` object: where it locks, and on what terms.

use super::host::Host;
use super::settings::ANY_NUMBER;
use super::thread::announcement::Whereabouts;
use super::thread::namespace::{DsnSource, Handle, Namespace};
use super::thread::registry::{HoldId, ObjectId, check_len, check_name};
use super::thread::{Defaults, ThreadState};
use crate::backend::traits::Claim;
use crate::backend::{Feature, Kind, Mode};
use crate::error::{Result, fail};
use crate::sys::clock::{self, FOR_EVER, Nanos};
use std::cell::Cell;
use std::path::Path;
use std::rc::Rc;

/// The constructor's arguments; `None` stands for the INI setting.
#[derive(Default)]
pub struct LockerOptions<'a> {
    pub dsn: Option<DsnSource<&'a str>>,
    pub timeout: Option<Nanos>,
    pub ttl: Option<Nanos>,
    pub fixed_lease: bool,
    pub prefix: Option<&'a [u8]>,
    pub reentrant: bool,
    pub max_hold: Option<Nanos>,
    pub max_waiters: Option<u32>,
    pub watches_losses: bool,
}

/// Holds that it still has when it is dropped last until the request ends.
pub struct Locker {
    pub(super) thread: &'static ThreadState,
    pub(super) namespace: Rc<Namespace>,
    pub(super) id: ObjectId,
    pub(super) timeout: Nanos,
    /// Never more than `max_hold`.
    pub(super) ttl: Nanos,
    pub(super) max_hold: Nanos,
    pub(super) max_waiters: u32,
    pub(super) watches_losses: bool,
    pub(super) renew: bool,
    pub(super) reentrant: bool,
    /// Whether a task may act on the holds that another task took through this object.
    other_tasks_allowed: Cell<bool>,
    /// As in `Claim`.
    weight: Cell<u16>,
}

impl Locker {
    pub fn new(thread: &'static ThreadState, host: &impl Host, options: LockerOptions) -> Result<Self> {
        thread.enter_request(host);
        thread.check_setting_names()?;
        let is_from_script = options.dsn.is_some();
        let namespace = thread.find_namespace(options.dsn, options.prefix)?;
        if is_from_script && namespace.handle.dsn.chosen_path().is_some_and(|path| !host.may_open(path)) {
            return Err(fail!(Invalid, "The DSN's path must be within open_basedir."));
        }
        if options.fixed_lease {
            namespace.handle.kind.require(Feature::Leases, "leases (renew: false)")?;
        }
        let settings = thread.settings.borrow();
        let max_hold = options.max_hold.unwrap_or(settings.max_hold);
        if max_hold != FOR_EVER {
            namespace.handle.kind.require(Feature::Leases, "a limit on holds (maxHold, slock.max_hold)")?;
        }
        let max_waiters = options.max_waiters.unwrap_or(settings.max_waiters);
        if max_waiters != ANY_NUMBER {
            namespace.handle.kind.require(Feature::Queues, "a limit on waiters (maxWaiters, slock.max_waiters)")?;
        }
        Ok(Self {
            thread,
            namespace,
            id: thread.new_object(),
            timeout: options.timeout.unwrap_or(settings.timeout),
            ttl: options.ttl.unwrap_or(settings.ttl).min(max_hold),
            max_hold,
            max_waiters,
            watches_losses: options.watches_losses,
            renew: !options.fixed_lease,
            reentrant: options.reentrant,
            other_tasks_allowed: Cell::new(false),
            weight: Cell::new(0),
        })
    }

    /// The hot path of `new SLock()`. `None` if `new` has to find out what the settings mean.
    #[inline(always)]
    pub fn with_defaults(thread: &'static ThreadState, host: &impl Host) -> Option<Self> {
        if !thread.in_request.get() {
            thread.begin_request(host);
        }
        let Defaults { namespace, timeout, ttl } = thread.defaults.borrow().clone()?;
        let id = thread.new_object();
        Some(Self {
            thread,
            namespace,
            id,
            timeout,
            ttl,
            max_hold: FOR_EVER,
            max_waiters: ANY_NUMBER,
            watches_losses: false,
            renew: true,
            reentrant: false,
            other_tasks_allowed: Cell::new(false),
            weight: Cell::new(0),
        })
    }

    /// Its back end, and its `timeout`, `ttl` and `max_hold`.
    pub fn terms(&self) -> (Kind, [Nanos; 3]) {
        (self.kind(), [self.timeout, self.ttl, self.max_hold])
    }

    /// The file of its lock table, on shared memory.
    pub fn table(&self) -> Option<&Path> {
        (self.kind() == Kind::Shm).then(|| self.handle().dsn.table())
    }

    pub fn whereabouts(&self) -> Whereabouts {
        Whereabouts::of(&self.namespace)
    }

    pub fn prefix(&self) -> &[u8] {
        &self.namespace.prefix
    }

    pub fn id(&self) -> ObjectId {
        self.id
    }

    #[inline]
    pub fn thread(&self) -> &'static ThreadState {
        self.thread
    }

    #[inline]
    pub(super) fn handle(&self) -> &Handle {
        &self.namespace.handle
    }

    #[inline]
    pub(super) fn kind(&self) -> Kind {
        self.handle().kind
    }

    /// For a caller that blocks its thread.
    #[inline(always)]
    pub(super) fn claim(&self, host: &impl Host, mode: Mode, timeout: Nanos) -> Claim {
        Claim {
            mode,
            weight: self.weight.get(),
            ttl: self.ttl,
            renew: self.renew,
            max_hold: self.max_hold,
            timeout,
            task: host.task(),
            blocking: true,
            holds_others: !self.thread.registry.is_empty(),
            at: clock::coarse(),
        }
    }

    /// Checks the name, and puts the prefix before it.
    pub(super) fn identity(&self, name: &[u8]) -> Result<Vec<u8>> {
        check_name(&self.namespace, name)?;
        Ok([&self.namespace.prefix, name].concat())
    }

    pub fn allow_other_tasks(&self) {
        self.other_tasks_allowed.set(true);
    }

    /// Gives later holds this weight. False, and nothing changes, if the back end has no weights.
    pub fn set_weight(&self, weight: u16) -> bool {
        let has_weights = self.kind() == Kind::Redis;
        self.weight.set(if has_weights { weight } else { 0 });
        has_weights
    }

    /// This object's hold on the name, if it is the running task's or a finished task's, or other tasks are allowed.
    pub(super) fn find_hold(&self, host: &impl Host, name: &[u8]) -> Result<Option<HoldId>> {
        check_len(name)?;
        let (owner, task) = ((self.id, &*self.namespace), host.task());
        Ok(self
            .thread
            .registry
            .borrow()
            .find(owner, name, task, |task| self.other_tasks_allowed.get() || host.finished(task)))
    }
}

impl Drop for Locker {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn bequeath(locker: &Locker) {
            locker.thread.registry.borrow_mut().remove_object(locker.id);
        }
        if !self.thread.registry.is_empty() {
            bequeath(self);
        }
    }
}
