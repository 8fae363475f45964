//! What an `SLock` object carries.

use super::callbacks::Callbacks;
use super::host::{PHP, Php, thread_state};
use super::on_lost::check_interrupts_are_safe;
use super::scheduler;
use super::zend::object::{ObjectClass, Payload};
use super::zend::{fibers, state, tasks};
use crate::error::Result;
use crate::locker::{Locker, LockerOptions, Releaser};
use ext_php_rs::types::Zval;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub static SLOCK: ObjectClass<Instance> = ObjectClass::unregistered();

#[derive(Default)]
pub struct Instance {
    locker: OnceCell<Locker>,
    callbacks: OnceCell<Rc<Callbacks>>,
    /// A subclass's destructor is running because of `exit` or the request's end.
    is_ending_with_request: Cell<bool>,
    /// A subclass's destructor is running because `exit` unwinds the stack, which the engine hides from PHP code.
    pub is_destroyed_by_exit: Cell<bool>,
}

/// Whether `exit` or the request's end is what destroys an object now. Shutdown functions and destructors are ordinary
/// code, in which an object may well go out of scope: ReactPHP and Swoole run whole programs there.
fn is_request_ending() -> bool {
    let is_engine_at_work = || (!state::running_code() && tasks::current() == 0) || fibers::engine_destroys_fiber();
    state::exiting() || (state::shutting_down() && is_engine_at_work())
}

impl Instance {
    /// `construct` without arguments. True, unless the object has been set up before.
    #[inline(always)]
    pub fn construct_default(&self) -> Result<bool> {
        match self.locker.get().is_none().then(|| Locker::with_defaults(thread_state(), &PHP)).flatten() {
            Some(locker) => Ok(self.locker.set(locker).is_ok()),
            None => self.construct(LockerOptions::default(), None, None),
        }
    }

    /// False if the object has been set up before.
    #[inline(never)]
    pub fn construct(&self, options: LockerOptions, sleep: Option<Zval>, on_lost: Option<Zval>) -> Result<bool> {
        if self.locker.get().is_some() {
            return Ok(false);
        }
        if on_lost.is_some() {
            check_interrupts_are_safe()?;
        }
        let locker = Locker::new(thread_state(), &PHP, LockerOptions { watches_losses: on_lost.is_some(), ..options })?;
        if sleep.is_some() || on_lost.is_some() {
            let _ = self.callbacks.set(Callbacks::new(locker.id(), sleep, on_lost));
        }
        let _ = self.locker.set(locker);
        Ok(true)
    }

    /// A subclass that never calls our constructor gets the defaults.
    #[inline]
    pub fn parts(&self) -> Result<(&Locker, Php<'_>)> {
        if tasks::in_fiber() {
            scheduler::notice_callback()?;
        }
        match self.locker.get() {
            Some(locker) => Ok((locker, Php::with_callbacks(&self.callbacks))),
            None => self.default_parts(),
        }
    }

    #[cold]
    fn default_parts(&self) -> Result<(&Locker, Php<'_>)> {
        self.construct(LockerOptions::default(), None, None)?;
        self.parts()
    }

    /// In a subclass's destructor it stands for ours, as it did in the class that SLock replaces.
    pub fn clean(&self) -> Result<()> {
        if self.is_ending_with_request.get() {
            self.destruct();
            return Ok(());
        }
        let (locker, host) = self.parts()?;
        Releaser::new(locker.thread(), &host).clean(locker)
    }
}

impl Payload for Instance {
    #[inline]
    fn class() -> &'static ObjectClass<Self> {
        &SLOCK
    }

    #[inline(always)]
    fn destruct(&self) {
        if let Some(locker) = self.locker.get() {
            let lingers = || self.is_ending_with_request.get() || is_request_ending();
            Releaser::new(locker.thread(), &PHP).destruct(locker, lingers);
        }
    }

    fn destruct_subclass(&self, destructor: impl FnOnce()) {
        self.is_ending_with_request.set(is_request_ending());
        self.is_destroyed_by_exit.set(state::exiting());
        destructor();
        self.is_destroyed_by_exit.set(false);
        self.is_ending_with_request.set(false);
    }

    fn references(&self) -> &[Zval] {
        self.callbacks.get().map_or(&[], |callbacks| &callbacks.values)
    }
}
