//! Drives a back end's operations: by yielding where the task can, else by blocking the thread.

use super::host::{Host, Sleeper};
use super::thread::ThreadState;
use super::thread::loss_timer::LOOK_INTERVAL;
use super::thread::namespace::Handle;
use super::thread::running::{RunningOperation, Started};
use crate::backend::Kind;
use crate::backend::operation::{Operation, Step, Wait};
use crate::error::{Error, Result};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use std::task::Waker;

/// The longest that one step of an operation may block. It is long, so that a waiter costs next to no CPU. But a signal
/// that comes just before a step is handled only after it, so back ends return sooner where they can afford to.
const LONGEST_BLOCK: Nanos = 10 * SECOND;
const LONGEST_NAP: Nanos = 50 * MILLI;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(Nanos);

impl Deadline {
    pub const NEVER: Self = Self(FOR_EVER);

    pub fn after(time: Nanos) -> Self {
        Self(clock::now().saturating_add(time))
    }

    /// `began` is the coarse clock, which is all that the hot path reads. The deadline is never early.
    pub fn since(began: Nanos, timeout: Nanos) -> Self {
        if timeout == FOR_EVER {
            return Self::NEVER;
        }
        Self::after(timeout.saturating_sub(clock::coarse().saturating_sub(began + clock::COARSE_STEP)))
    }

    pub fn extended(self, time: Nanos) -> Self {
        Self(self.0.saturating_add(time))
    }

    pub fn left(self) -> Nanos {
        if self == Self::NEVER { FOR_EVER } else { self.0.saturating_sub(clock::now()) }
    }

    pub fn has_passed(self) -> bool {
        self.left() == 0
    }
}

/// One call's way to wait. PHP code may run in any of its methods; if that throws or dies, the method fails.
pub struct Awaiter<'a, H> {
    thread: &'a ThreadState,
    host: &'a H,
    sleeper: Option<Box<dyn Sleeper>>,
}

impl<'a, H: Host> Awaiter<'a, H> {
    pub fn new(thread: &'a ThreadState, host: &'a H) -> Self {
        Self { thread, host, sleeper: host.sleeper() }
    }

    /// Finishes an operation, which is all that its call has to wait for, and reports a failure of the back end.
    pub fn run<T: 'static>(
        thread: &'a ThreadState,
        host: &'a H,
        (handle, name): (&Handle, &[u8]),
        operation: Operation<T>,
    ) -> Result<T> {
        Self::run_unreported(thread, host, handle, operation)
            .inspect_err(|error| thread.monitor.backend_error(host, (handle.kind, name), error))
    }

    pub fn run_unreported<T: 'static>(
        thread: &'a ThreadState,
        host: &'a H,
        handle: &Handle,
        operation: Operation<T>,
    ) -> Result<T> {
        let outcome = match operation {
            Operation::Done(outcome) => outcome,
            pending => Self::new(thread, host).finish(pending),
        };
        thread.monitor.drain_notices(host, handle);
        outcome
    }

    /// `None` if waits block the thread.
    pub fn waker(&self) -> Option<&Waker> {
        self.sleeper.as_ref().map(|sleeper| sleeper.waker())
    }

    /// Counts and logs the error if it is the back end's.
    pub fn report(&self, lock: (Kind, &[u8]), error: &Error) {
        self.thread.monitor.backend_error(self.host, lock, error);
    }

    pub fn polls(&self) -> bool {
        self.sleeper.as_ref().is_some_and(|sleeper| sleeper.polls())
    }

    pub fn finish<T: 'static>(&mut self, operation: Operation<T>) -> Result<T> {
        self.finish_started(self.thread.operations.track(operation))
    }

    /// Takes a first step without waiting, so that several operations share a round trip.
    pub fn send<'s, T>(&self, started: Started<'s, T>) -> Started<'s, T> {
        let Started::Running(running) = &started else { return started };
        match running.advance(Wait::Notify(self.waker().unwrap_or(Waker::noop()))) {
            Step::Done(outcome) => Started::Done(outcome),
            Step::Pending(_) => started,
        }
    }

    pub fn finish_started<T>(&mut self, started: Started<T>) -> Result<T> {
        self.finish_started_by(started, Deadline::NEVER).expect("there is no deadline")
    }

    /// `None` if the deadline came first, which cancels the operation.
    pub fn finish_by<T: 'static>(&mut self, operation: Operation<T>, deadline: Deadline) -> Option<Result<T>> {
        self.finish_started_by(self.thread.operations.track(operation), deadline)
    }

    pub fn finish_started_by<T>(&mut self, started: Started<T>, deadline: Deadline) -> Option<Result<T>> {
        match started {
            Started::Done(outcome) => Some(outcome),
            Started::Running(running) => self.drive(&running, deadline),
        }
    }

    /// `None` if the operation is still pending at the deadline.
    pub fn drive<T>(&mut self, operation: &RunningOperation<T>, deadline: Deadline) -> Option<Result<T>> {
        loop {
            let wait =
                self.waker().map_or_else(|| Wait::Block(deadline.left().min(self.longest_block())), Wait::Notify);
            let paused = match operation.advance(wait) {
                Step::Done(outcome) => return Some(outcome),
                Step::Pending(time) if self.sleeper.is_some() => self.sleep(time.min(deadline.left())),
                Step::Pending(_) => self.interrupt(),
            };
            match paused {
                Err(error) => return Some(Err(error)),
                Ok(()) if deadline.has_passed() => return None,
                Ok(()) => {}
            }
        }
    }

    /// The loss timer only sets a flag, which wakes nobody. So while it runs, the thread must wake by itself.
    fn longest_block(&self) -> Nanos {
        if self.thread.loss_timer.is_set() { LOOK_INTERVAL } else { LONGEST_BLOCK }
    }

    /// It ends early if the waker is woken or a signal comes, and may also end early for no reason.
    pub fn sleep(&mut self, time: Nanos) -> Result<()> {
        let slept = match &mut self.sleeper {
            Some(sleeper) => sleeper.sleep(time),
            None => {
                crate::sys::nap(time.min(LONGEST_NAP));
                Ok(true)
            }
        };
        self.thread.notice_fork();
        if !slept? {
            self.sleeper = None;
        }
        self.interrupt()
    }

    pub fn sleep_until(&mut self, deadline: Deadline) -> Result<()> {
        while let left @ 1.. = deadline.left() {
            self.sleep(left)?;
        }
        Ok(())
    }

    pub fn interrupt(&self) -> Result<()> {
        let outcome = self.host.interrupt();
        self.thread.notice_fork();
        outcome
    }
}
