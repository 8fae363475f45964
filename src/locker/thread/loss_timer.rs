//! The timer that has PHP's thread look for lost holds, while an object with an `onLost` callback has a hold.

use crate::locker::host::Host;
use crate::sys::clock::{MILLI, Nanos};
use crate::sys::timer::Timer;
use std::cell::{Cell, RefCell};
use std::mem;

pub const LOOK_INTERVAL: Nanos = 20 * MILLI;

#[derive(Default)]
pub struct LossTimer {
    timer: RefCell<Option<Timer>>,
    is_set: Cell<bool>,
    /// The tasks that are in a callback, which the next one must not interrupt.
    pub busy_tasks: RefCell<Vec<u64>>,
}

impl LossTimer {
    pub fn is_set(&self) -> bool {
        self.is_set.get()
    }

    /// Call it for each new hold that is watched.
    pub fn ensure_set(&self, host: &impl Host) {
        if self.is_set() {
            return;
        }
        if self.timer.borrow().is_none() {
            match Timer::start(host.interrupter()) {
                Ok(timer) => _ = self.timer.replace(Some(timer)),
                Err(error) => {
                    return host.warn(&format!("onLost won't run, because its thread can't start: {error}."));
                }
            }
        }
        self.set(Some(LOOK_INTERVAL));
    }

    pub fn set(&self, time: Option<Nanos>) {
        if let Some(timer) = &*self.timer.borrow() {
            time.map_or_else(|| timer.cancel(), |time| timer.call_in(time));
            self.is_set.set(time.is_some());
        }
    }

    /// A fatal error may have left a task in its callback.
    pub fn end_request(&self) {
        self.set(None);
        self.busy_tasks.borrow_mut().clear();
    }

    pub fn stop(&self) {
        self.is_set.set(false);
        self.timer.take();
    }

    /// In a forked child.
    pub fn forget(&self) {
        self.is_set.set(false);
        mem::forget(self.timer.take());
    }
}
