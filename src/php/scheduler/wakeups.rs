//! Carries wake-ups from any thread to one PHP thread's event loop, through one descriptor however many tasks wait.

use crate::sys::alarm::Alarm;
use crate::sys::clock::Nanos;
use crate::sys::fork;
use crate::sys::locked;
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, Mutex};
use std::task::Wake;
use std::{io, mem};

pub struct Wakeups {
    /// In a forked child the alarm is closed, and the mutex may be locked for good.
    forks: u64,
    state: Mutex<WakeupState>,
}

#[derive(Default)]
struct WakeupState {
    /// Made when a task first sleeps.
    alarm: Option<Alarm>,
    woken: Vec<u64>,
}

impl Default for Wakeups {
    fn default() -> Self {
        Self { forks: fork::count(), state: Mutex::default() }
    }
}

impl Wakeups {
    pub fn is_inherited(&self) -> bool {
        self.forks != fork::count()
    }

    fn with_state<T: Default>(&self, act: impl FnOnce(&mut WakeupState) -> T) -> T {
        if self.is_inherited() {
            return T::default();
        }
        act(&mut locked(&self.state))
    }

    /// A descriptor that is readable while a task is due.
    pub fn watchable(&self) -> io::Result<OwnedFd> {
        let mut state = locked(&self.state);
        let alarm = state.alarm.take().map_or_else(Alarm::new, Ok)?;
        state.alarm.insert(alarm).watchable()
    }

    /// Closes the descriptor now. A task that a fatal error left suspended never drops its reference to us.
    pub fn close(&self) {
        self.with_state(mem::take);
    }

    pub fn ring_by(&self, time: Nanos) {
        self.with_state(|state| state.ring_by(time));
    }

    /// Returns the tasks that were woken, and sets the alarm for the next timeout.
    pub fn take_woken(&self, next_timeout: Nanos) -> Vec<u64> {
        self.with_state(|state| {
            if let Some(alarm) = &mut state.alarm {
                alarm.reset(next_timeout);
            }
            mem::take(&mut state.woken)
        })
    }
}

impl WakeupState {
    fn ring_by(&mut self, time: Nanos) {
        if let Some(alarm) = &mut self.alarm {
            alarm.ring_by(time);
        }
    }
}

/// One waiting task's waker.
pub struct TaskWaker {
    pub id: u64,
    state: AtomicU8,
    wakeups: Arc<Wakeups>,
}

const AWAKE: u8 = 0;
const ASLEEP: u8 = 1;
const WOKEN: u8 = 2;

impl TaskWaker {
    pub fn new(id: u64, wakeups: Arc<Wakeups>) -> Self {
        Self { id, state: AtomicU8::new(AWAKE), wakeups }
    }

    pub fn is_inherited(&self) -> bool {
        self.wakeups.is_inherited()
    }

    /// False if it was woken since `wake_up`, so that the task must not sleep.
    pub fn fall_asleep(&self) -> bool {
        self.state.compare_exchange(AWAKE, ASLEEP, AcqRel, Acquire).is_ok()
    }

    pub fn wake_up(&self) {
        self.state.swap(AWAKE, AcqRel);
    }
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.state.swap(WOKEN, AcqRel) == ASLEEP {
            self.wakeups.with_state(|state| {
                state.woken.push(self.id);
                state.ring_by(Alarm::NOW);
            });
        }
    }
}
