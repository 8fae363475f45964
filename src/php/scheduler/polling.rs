//! Waits through the user's `$sleep`, which nothing can end early.

use crate::error::Result;
use crate::locker::Sleeper;
use crate::php::values::zval;
use crate::php::zend::{engine, tasks};
use crate::sys::clock::{self, MILLI, Nanos, seconds};
use ext_php_rs::types::Zval;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::task::Waker;

/// A task sleeps for a sixteenth of what it has waited so far, within these limits.
const SHORTEST: Nanos = MILLI;
const LONGEST: Nanos = 8 * MILLI;

thread_local! {
    /// The tasks that are inside a `$sleep`.
    static SLEEPING: RefCell<BTreeSet<u64>> = const { RefCell::new(BTreeSet::new()) };
}

pub struct PollingSleeper {
    sleep: Zval,
    task: u64,
    began: Nanos,
}

impl PollingSleeper {
    /// `None` for a call from within `$sleep`, which would recurse.
    pub fn new(sleep: &Zval) -> Option<Self> {
        let task = tasks::current();
        let is_nested = SLEEPING.with_borrow(|sleeping| sleeping.contains(&task));
        (!is_nested).then(|| Self { sleep: sleep.shallow_clone(), task, began: clock::now() })
    }
}

impl Sleeper for PollingSleeper {
    fn waker(&self) -> &Waker {
        Waker::noop()
    }

    fn polls(&self) -> bool {
        true
    }

    fn sleep(&mut self, time: Nanos) -> Result<bool> {
        let interval = ((clock::now() - self.began) / 16).clamp(SHORTEST, LONGEST);
        SLEEPING.with_borrow_mut(|sleeping| sleeping.insert(self.task));
        let slept = engine::call(&self.sleep, &mut [zval(seconds(time.clamp(1, interval)))]);
        SLEEPING.with_borrow_mut(|sleeping| sleeping.remove(&self.task));
        // A `$sleep` that suspends its fiber can't work outside one, where the same object may well be used.
        if slept.is_err() && self.task == 0 && engine::catch("FiberError") {
            return Ok(false);
        }
        slept.map(|_| true)
    }
}

pub fn forget_request() {
    let _ = SLEEPING.try_with(RefCell::take);
}
