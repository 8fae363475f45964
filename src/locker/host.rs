//! What the rules need of PHP.

use crate::error::Result;
use crate::sys::clock::Nanos;
use std::path::Path;
use std::task::Waker;

/// Only `task` and `finished` may be called while state is borrowed: the others can run PHP code or end in a fatal
/// error.
pub trait Host {
    /// The running fiber or coroutine; zero outside any. No two tasks of a thread get one number.
    fn task(&self) -> u64;
    fn finished(&self, task: u64) -> bool;
    /// How the running task lets others run. `None` if it can't, so that its waits must block the thread.
    /// It runs no PHP code.
    fn sleeper(&self) -> Option<Box<dyn Sleeper>>;
    /// Runs signal handlers and the time limit, if any are due. Fails if PHP has thrown or died, now or before.
    fn interrupt(&self) -> Result<()>;
    /// A function by which another thread has `LossReporter::report` called at PHP's next safe point.
    fn interrupter(&self) -> impl Fn() + Send + 'static;
    /// Whether a fatal error has ended the script, so that only its shutdown code still runs.
    fn has_died(&self) -> bool;
    /// Writes to PHP's error log.
    fn warn(&self, message: &str);
    /// Returns the script's path, and sees to it that `Teardown::end` will be called.
    fn begin_request(&self) -> &[u8];
    /// The message for a `slock.*` setting that doesn't exist, if the script runs under one.
    fn unknown_setting(&self, script: &[u8]) -> Option<String>;
    fn may_open(&self, path: &Path) -> bool;
}

/// Suspends one task.
pub trait Sleeper {
    fn waker(&self) -> &Waker;
    /// Whether it ignores its waker, and returns every few milliseconds instead.
    fn polls(&self) -> bool {
        false
    }
    /// Runs other tasks until the waker is woken or `time` has passed. It may return sooner.
    /// False if the task turns out unable to yield, so that it must block from now on.
    fn sleep(&mut self, time: Nanos) -> Result<bool>;
}
