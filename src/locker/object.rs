//! One `SLock` object: where it locks, and on what terms.

use super::host::Host;
use super::namespace::{Handle, Namespace, Source};
use super::registry::{HoldId, ObjectId, check_len, check_name};
use super::session::{Defaults, Session};
use crate::backend::traits::Claim;
use crate::backend::{Feature, Kind, Mode};
use crate::error::{Result, fail};
use crate::sys::clock::{self, Nanos};
use std::cell::Cell;
use std::rc::Rc;

/// The constructor's arguments; `None` stands for the INI setting.
#[derive(Default)]
pub struct Options<'a> {
    pub dsn: Option<Source<&'a str>>,
    pub timeout: Option<Nanos>,
    pub ttl: Option<Nanos>,
    pub fixed_lease: bool,
    pub prefix: Option<&'a [u8]>,
    pub reentrant: bool,
}

/// Holds that it still has when it is dropped last until the request ends.
pub struct Locker {
    pub(super) session: &'static Session,
    pub(super) namespace: Rc<Namespace>,
    pub(super) id: ObjectId,
    pub(super) timeout: Nanos,
    pub(super) ttl: Nanos,
    pub(super) renew: bool,
    pub(super) reentrant: bool,
    /// Whether a task may act on the holds that another task took through this object.
    other_tasks_allowed: Cell<bool>,
}

impl Locker {
    pub fn new(session: &'static Session, host: &impl Host, options: Options) -> Result<Self> {
        session.enter_request(host);
        session.check_setting_names()?;
        let is_from_script = options.dsn.is_some();
        let namespace = session.find_namespace(options.dsn, options.prefix)?;
        if is_from_script && namespace.handle.dsn.chosen_path().is_some_and(|path| !host.may_open(path)) {
            return Err(fail!(Invalid, "The DSN's path must be within open_basedir."));
        }
        if options.fixed_lease {
            namespace.handle.kind.require(Feature::Leases, "leases (renew: false)")?;
        }
        let settings = session.settings.borrow();
        Ok(Self {
            session,
            namespace,
            id: session.new_object(),
            timeout: options.timeout.unwrap_or(settings.timeout),
            ttl: options.ttl.unwrap_or(settings.ttl),
            renew: !options.fixed_lease,
            reentrant: options.reentrant,
            other_tasks_allowed: Cell::new(false),
        })
    }

    /// The hot path of `new SLock()`. `None` if `new` has to find out what the settings mean.
    #[inline(always)]
    pub fn with_defaults(session: &'static Session, host: &impl Host) -> Option<Self> {
        if !session.in_request.get() {
            session.begin_request(host);
        }
        let Defaults { namespace, timeout, ttl } = session.defaults.borrow().clone()?;
        let id = session.new_object();
        Some(Self {
            session,
            namespace,
            id,
            timeout,
            ttl,
            renew: true,
            reentrant: false,
            other_tasks_allowed: Cell::new(false),
        })
    }

    #[inline]
    pub fn session(&self) -> &'static Session {
        self.session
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
    pub(super) fn claim(&self, host: &impl Host, mode: Mode, timeout: Nanos) -> Claim {
        Claim {
            mode,
            ttl: self.ttl,
            renew: self.renew,
            timeout,
            task: host.task(),
            blocking: true,
            holds_others: !self.session.registry.is_empty(),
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

    /// This object's hold on the name, if it is the running task's or a finished task's, or other tasks are allowed.
    pub(super) fn find_hold(&self, host: &impl Host, name: &[u8]) -> Result<Option<HoldId>> {
        check_len(name)?;
        let (owner, task) = ((self.id, &*self.namespace), host.task());
        Ok(self
            .session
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
            locker.session.registry.borrow_mut().remove_object(locker.id);
        }
        if !self.session.registry.is_empty() {
            bequeath(self);
        }
    }
}
