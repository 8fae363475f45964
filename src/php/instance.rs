//! What an `SLock` object carries, and PHP as the locker's host.

use super::values::zval;
use super::zend::{engine, tasks};
use super::{LOADED_LATE, session};
use crate::error::Result;
use crate::locker::{Host, Locker, Options, Releaser, Sleeper};
use crate::sys::clock::{Nanos, seconds};
use ext_php_rs::types::Zval;
use std::cell::OnceCell;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct Instance {
    locker: OnceCell<Locker>,
    sleep: OnceCell<Zval>,
}

/// With the `$sleep` callback of the object at hand.
pub struct Php<'a>(Option<&'a OnceCell<Zval>>);

pub const PHP: Php = Php(None);

impl Instance {
    /// False if the object has been set up before.
    #[inline]
    pub fn construct(&self, options: Options, sleep: Option<Zval>) -> Result<bool> {
        if self.locker.get().is_some() {
            return Ok(false);
        }
        let _ = self.locker.set(Locker::new(session(), &PHP, options)?);
        sleep.map(|sleep| self.sleep.set(sleep));
        Ok(true)
    }

    /// A subclass that never calls our constructor gets the defaults.
    #[inline(always)]
    pub fn parts(&self) -> Result<(&Locker, Php<'_>)> {
        match self.locker.get() {
            Some(locker) => Ok((locker, Php(Some(&self.sleep)))),
            None => self.default_parts(),
        }
    }

    #[cold]
    fn default_parts(&self) -> Result<(&Locker, Php<'_>)> {
        self.construct(Options::default(), None)?;
        self.parts()
    }

    pub fn sleep(&self) -> Option<&Zval> {
        self.sleep.get()
    }

    #[inline]
    pub fn destruct(&self) {
        if let Some(locker) = self.locker.get() {
            Releaser::new(locker.session(), &PHP).destruct(locker, || false);
        }
    }
}

struct Polling(Option<Zval>, Nanos);

impl Sleeper for Polling {
    fn waker(&self) -> &std::task::Waker {
        std::task::Waker::noop()
    }

    fn sleep(&mut self, time: Nanos) -> Result<()> {
        let time = seconds(time.min(((crate::sys::clock::now() - self.1) / 16).clamp(1_000_000, 8_000_000)));
        match &self.0 {
            Some(sleep) => engine::call(sleep, &mut [zval(time)]).map(drop),
            None => tasks::sleep_coroutine(time),
        }
    }
}

impl Host for Php<'_> {
    #[inline(always)]
    fn task(&self) -> u64 {
        tasks::current()
    }

    fn finished(&self, task: u64) -> bool {
        tasks::finished(task)
    }

    fn sleeper(&self) -> Option<Box<dyn Sleeper>> {
        let sleep = self.0.and_then(OnceCell::get).map(Zval::shallow_clone);
        (sleep.is_some() || tasks::in_coroutine()).then(|| Box::new(Polling(sleep, crate::sys::clock::now())) as _)
    }

    fn interrupt(&self) -> Result<()> {
        engine::run_interrupt()
    }

    fn warn(&self, message: &str) {
        engine::log(message);
    }

    fn begin_request(&self, note_script: impl FnOnce(&[u8])) {
        if LOADED_LATE.load(Relaxed) {
            engine::call_all_hooks();
        }
        note_script(&engine::script());
    }

    fn may_open(&self, path: &Path) -> bool {
        engine::within_open_basedir(path)
    }
}
