//! `singleFlight`: one caller builds a missing value under the exclusive lock, and the others wait for it as readers.

use super::acquire::one::Acquirer;
use super::ending::release::Releaser;
use super::host::Host;
use super::object::Locker;
use super::thread::registry::{HoldId, check_name};
use super::wait::Deadline;
use crate::backend::{Feature, Mode};
use crate::error::{Error, Result};
use crate::sys::clock::{self, MILLI, Nanos};

/// After a build that failed, the waiters are in each other's way, and mere tries might all fail for ever. So each then
/// queues to build: for this long at first, and twice as long each time.
const FIRST_PATIENCE: Nanos = 10 * MILLI;

pub struct Rebuilder<'a, H> {
    locker: &'a Locker,
    host: &'a H,
    name: &'a [u8],
}

impl<'a, H: Host> Rebuilder<'a, H> {
    pub fn new(locker: &'a Locker, host: &'a H, name: &'a [u8]) -> Self {
        Self { locker, host, name }
    }

    pub fn run<T>(
        &self,
        timeout: Option<Nanos>,
        find: impl Fn() -> Result<Option<T>>,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        check_name(&self.locker.namespace, self.name)?;
        let (began, deadline) = (clock::now(), Deadline::after(timeout.unwrap_or(self.locker.timeout)));
        let mut patience = 0;
        loop {
            if let Some(value) = find()? {
                return Ok(value);
            }
            if let Some(hold) = self.become_builder(patience, deadline)? {
                // Another builder may have finished since the last look.
                let outcome = find().and_then(|found| found.map_or_else(build, Ok));
                let released = self.releaser().release_logging_losses(&[hold]);
                return outcome.and_then(|value| released.map(|()| value));
            }
            if patience > 0 && deadline.has_passed() {
                return Err(self.acquirer().timed_out(self.name, clock::now() - began));
            }
            self.await_builder(deadline)?;
            patience = patience.saturating_mul(2).max(FIRST_PATIENCE);
        }
    }

    fn become_builder(&self, patience: Nanos, deadline: Deadline) -> Result<Option<HoldId>> {
        match self.acquirer().lock_within(self.name, patience.min(deadline.left())) {
            // The wait that follows tries again until the deadline.
            Err(error) if matches!(*error, Error::Down(_)) && !deadline.has_passed() => Ok(None),
            outcome => outcome,
        }
    }

    /// Readers wake together. Where there are none, the waiters hand the lock on, and still look for the value side by side.
    fn await_builder(&self, deadline: Deadline) -> Result<()> {
        let mode = if self.locker.kind().can(Feature::Shared) { Mode::READ } else { Mode::Exclusive };
        let hold = self.acquirer().lock_unwatched(self.name, mode, deadline.left())?;
        self.releaser().release_without_waiting(hold)
    }

    /// Made for each use, since a callback may have forked.
    fn acquirer(&self) -> Acquirer<'a, H> {
        Acquirer::new(self.locker, self.host)
    }

    fn releaser(&self) -> Releaser<'a, H> {
        Releaser::new(self.locker.thread, self.host)
    }
}
