//! A thread that calls a function at a set time, and then again and again until it is told otherwise.

use super::clock::{self, MILLI, Nanos};
use super::{locked, without_signals};
use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const REPEAT: Nanos = 100 * MILLI;

/// A forked child must neither use nor drop its parent's.
pub struct Timer {
    shared: Arc<(Mutex<TimerState>, Condvar)>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone, Copy)]
enum TimerState {
    Idle,
    Due(Nanos),
    Stopped,
}

impl Timer {
    pub fn start(call: impl Fn() + Send + 'static) -> io::Result<Self> {
        let shared = Arc::new((Mutex::new(TimerState::Idle), Condvar::new()));
        let theirs = Arc::clone(&shared);
        let builder = thread::Builder::new().name("slock-timer".into()).stack_size(64 << 10);
        let thread = without_signals(|| builder.spawn(move || run(&theirs.0, &theirs.1, call)))?;
        Ok(Self { shared, thread: Some(thread) })
    }

    pub fn call_in(&self, time: Nanos) {
        self.set(TimerState::Due(clock::now() + time));
        self.shared.1.notify_one();
    }

    /// Once this returns, no call is under way.
    pub fn cancel(&self) {
        self.set(TimerState::Idle);
    }

    fn set(&self, state: TimerState) {
        *locked(&self.shared.0) = state;
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.set(TimerState::Stopped);
        self.shared.1.notify_one();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn run(state: &Mutex<TimerState>, changed: &Condvar, call: impl Fn()) {
    let mut state = locked(state);
    loop {
        match (*state, clock::now()) {
            (TimerState::Stopped, _) => return,
            (TimerState::Idle, _) => state = changed.wait(state).unwrap_or_else(PoisonError::into_inner),
            (TimerState::Due(time), now) if time > now => {
                let waited = changed.wait_timeout(state, Duration::from_nanos(time - now));
                state = waited.unwrap_or_else(PoisonError::into_inner).0;
            }
            (TimerState::Due(_), now) => {
                call();
                *state = TimerState::Due(now + REPEAT);
            }
        }
    }
}
