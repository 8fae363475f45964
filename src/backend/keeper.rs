//! A background thread that keeps holds alive while PHP is busy or asleep.
//!
//! It shares only `std` mutexes with PHP's thread. parking_lot has process-wide state, which a fork could copy while
//! this thread has it locked.

use crate::error::{Result, fail};
use crate::sys::clock::{self, FOR_EVER, Nanos, SECOND};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub struct Keeper {
    alarm: Arc<Alarm>,
    thread: Option<JoinHandle<()>>,
}

struct Alarm {
    /// When to run next; `None` stops the thread.
    due: Mutex<Option<Nanos>>,
    changed: Condvar,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Keeper {
    /// `chore` returns the time at which it wants to run again.
    pub fn start(chore: impl FnMut() -> Nanos + Send + 'static) -> Result<Self> {
        let alarm = Arc::new(Alarm { due: Mutex::new(Some(FOR_EVER)), changed: Condvar::new() });
        let theirs = Arc::clone(&alarm);
        let thread = crate::sys::without_signals(|| {
            thread::Builder::new().name("slock".into()).spawn(move || theirs.serve(chore))
        })
        .map_err(|error| {
            fail!(Down, "The thread that renews locks can't start: {error}. Raise the limit on processes.")
        })?;
        Ok(Self { alarm, thread: Some(thread) })
    }

    /// Has the chore run no later than `time`. That costs a system call only if it isn't due by then anyway.
    pub fn run_by(&self, time: Nanos) {
        self.alarm.advance(Some(time));
    }
}

impl Alarm {
    fn advance(&self, time: Option<Nanos>) {
        let mut due = locked(&self.due);
        if time < *due {
            *due = time;
            self.changed.notify_one();
        }
    }

    fn serve(&self, mut chore: impl FnMut() -> Nanos) {
        let mut due = locked(&self.due);
        while let Some(time) = *due {
            let left = time.saturating_sub(clock::now());
            if left > 0 {
                let nap = Duration::from_nanos(left.min(3600 * SECOND));
                due = self.changed.wait_timeout(due, nap).unwrap_or_else(PoisonError::into_inner).0;
                continue;
            }
            *due = Some(FOR_EVER);
            drop(due);
            self.advance(Some(chore()));
            due = locked(&self.due);
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.alarm.advance(None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
