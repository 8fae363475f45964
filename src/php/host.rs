//! PHP as the locker's host, and each thread's state.

use super::callbacks::Callbacks;
use super::zend::local::php_local;
use super::zend::{engine, interrupt, state, tasks};
use super::{misspelt, scheduler};
use crate::error::Result;
use crate::locker::{Host, Sleeper, ThreadState};
use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// By an FPM pool's `php_admin_value[extension]`, or by `dl()`.
pub static LOADED_LATE: AtomicBool = AtomicBool::new(false);

// `super::thread` frees it.
php_local!(mod current: crate::locker::ThreadState);

#[inline]
pub fn existing_thread_state() -> Option<&'static ThreadState> {
    current::get()
}

#[inline]
pub fn thread_state() -> &'static ThreadState {
    #[cold]
    fn first_use() -> &'static ThreadState {
        current::set(Box::default())
    }
    existing_thread_state().unwrap_or_else(first_use)
}

/// With the `$sleep` callback of the object at hand.
pub struct Php<'a>(Option<&'a OnceCell<Rc<Callbacks>>>);

pub const PHP: Php = Php(None);

impl<'a> Php<'a> {
    #[inline]
    pub fn with_callbacks(callbacks: &'a OnceCell<Rc<Callbacks>>) -> Self {
        Self(Some(callbacks))
    }
}

impl Host for Php<'_> {
    #[inline]
    fn task(&self) -> u64 {
        tasks::current()
    }

    fn finished(&self, task: u64) -> bool {
        tasks::finished(task) || scheduler::callback_has_ended(task)
    }

    fn sleeper(&self) -> Option<Box<dyn Sleeper>> {
        scheduler::sleeper(self.0.and_then(|callbacks| callbacks.get()?.sleep()))
    }

    fn interrupt(&self) -> Result<()> {
        interrupt::run()
    }

    fn interrupter(&self) -> impl Fn() + Send + 'static {
        interrupt::interrupter()
    }

    fn has_died(&self) -> bool {
        state::has_died()
    }

    fn warn(&self, message: &str) {
        engine::log(message);
    }

    #[inline(always)]
    fn begin_request(&self) -> &[u8] {
        if LOADED_LATE.load(Relaxed) {
            state::call_all_hooks();
        }
        state::script(self)
    }

    fn unknown_setting(&self, script: &[u8]) -> Option<String> {
        misspelt::check(script)
    }

    fn may_open(&self, path: &Path) -> bool {
        engine::within_open_basedir(path)
    }
}
