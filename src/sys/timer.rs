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
    shared: Arc<(Mutex<State>, Condvar)>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone, Copy)]
enum State {
    Idle,
    Due(Nanos),
    Stopped,
}

impl Timer {
    pub fn start(call: impl Fn() + Send + 'static) -> io::Result<Self> {
        let shared = Arc::new((Mutex::new(State::Idle), Condvar::new()));
        let theirs = Arc::clone(&shared);
        let builder = thread::Builder::new().name("slock-timer".into()).stack_size(64 << 10);
        let thread = without_signals(|| builder.spawn(move || run(&theirs.0, &theirs.1, call)))?;
        Ok(Self { shared, thread: Some(thread) })
    }

    pub fn call_in(&self, time: Nanos) {
        self.set(State::Due(clock::now() + time));
        self.shared.1.notify_one();
    }

    /// Once this returns, no call is under way.
    pub fn cancel(&self) {
        self.set(State::Idle);
    }

    fn set(&self, state: State) {
        *locked(&self.shared.0) = state;
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.set(State::Stopped);
        self.shared.1.notify_one();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn run(state: &Mutex<State>, changed: &Condvar, call: impl Fn()) {
    let mut state = locked(state);
    loop {
        match (*state, clock::now()) {
            (State::Stopped, _) => return,
            (State::Idle, _) => state = changed.wait(state).unwrap_or_else(PoisonError::into_inner),
            (State::Due(time), now) if time > now => {
                let waited = changed.wait_timeout(state, Duration::from_nanos(time - now));
                state = waited.unwrap_or_else(PoisonError::into_inner).0;
            }
            (State::Due(_), now) => {
                call();
                *state = State::Due(now + REPEAT);
            }
        }
    }
}
