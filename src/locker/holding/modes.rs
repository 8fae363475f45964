//! Promotes a shared hold and demotes an exclusive one, so that no other holder gets in between.

use super::lease::LeaseEditor;
use crate::backend::traits::Claim;
use crate::backend::{Feature, Mode};
use crate::error::{Error, Result, fail};
use crate::locker::acquire::deadlock::Detector;
use crate::locker::acquire::one::Acquirer;
use crate::locker::ending::release::Releaser;
use crate::locker::ending::verify::Verifier;
use crate::locker::host::Host;
use crate::locker::object::Locker;
use crate::locker::thread::ThreadState;
use crate::locker::thread::registry::{HoldId, HoldIds, Tenure};
use crate::locker::thread::running::Started;
use crate::locker::wait::{Awaiter, Deadline};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};
use crate::text::quoted;

/// The last other reader wakes nobody, so a promotion asks again: soon at first, and then less often.
const POLLS: (Nanos, Nanos) = (MILLI, 50 * MILLI);
/// How long a promotion waits before it first looks for a cycle. It looks again once it has waited twice as long.
const FIRST_LOOK: Nanos = 30 * MILLI;

pub struct ModeChanger<'a, H> {
    locker: &'a Locker,
    thread: &'a ThreadState,
    host: &'a H,
    verifier: Verifier<'a, H>,
}

impl<'a, H: Host> ModeChanger<'a, H> {
    pub fn new(locker: &'a Locker, host: &'a H) -> Self {
        let thread = locker.thread.notice_fork();
        Self { locker, thread, host, verifier: Verifier::new(thread, host) }
    }

    /// False if other readers stay until the timeout.
    pub fn promote(&self, name: &[u8], timeout: Option<Nanos>) -> Result<bool> {
        self.locker.kind().require(Feature::Promotion, "promote()")?;
        let deadline = Deadline::after(timeout.unwrap_or(self.locker.timeout));
        LeaseEditor::new(self.locker, self.host).with_hold(name, "promote()", |id| {
            Ok(self.change(id, Mode::Exclusive)? || (!deadline.has_passed() && self.wait(id, name, deadline)?))
        })
    }

    /// False if the name isn't held.
    pub fn demote(&self, name: &[u8]) -> Result<bool> {
        self.locker.kind().require(Feature::Promotion, "demote()")?;
        if self.locker.find_hold(self.host, name)?.is_none() {
            return Ok(false);
        }
        LeaseEditor::new(self.locker, self.host).with_hold(name, "demote()", |id| self.change(id, Mode::READ))
    }

    /// One try. False if there are other readers.
    fn change(&self, id: HoldId, mode: Mode) -> Result<bool> {
        let hold = self.thread.registry.borrow().get(id).cloned().ok_or_else(Error::ended)?;
        if hold.depth > 1 && hold.shared != mode.is_shared() {
            return Err(fail!(
                Unsupported,
                "The lock {} is locked more than once, and the outer section relies on its mode. Release the inner \
                 locks first.",
                quoted(hold.key().name())
            ));
        }
        let back_end_has_it = match hold.tenure {
            // The object that lent the hold still relies on it, so it may become stronger but never weaker.
            Tenure::Borrowed { was_shared } => mode.is_shared() || !was_shared,
            _ => hold.shared == mode.is_shared(),
        };
        let grant = if back_end_has_it {
            self.verifier.remaining(id).map(|_| hold.grant)?
        } else {
            let claim = Claim { task: hold.task, at: hold.since, ..self.locker.claim(self.host, mode, 0) };
            let changed = self.verifier.run_swapping_grant(id, |hold| {
                hold.handle().with_leases(|leases| leases.change_mode(hold.key(), hold.grant, &claim))
            });
            let Some(grant) = changed? else { return Ok(false) };
            grant
        };
        if let Some(hold) = self.thread.registry.borrow_mut().get_mut(id) {
            (hold.grant, hold.shared) = (grant, mode.is_shared());
            if !back_end_has_it {
                hold.fence = 0;
            }
            if let Tenure::Borrowed { was_shared } = &mut hold.tenure {
                *was_shared &= mode.is_shared();
            }
        }
        Ok(true)
    }

    /// Tries until the deadline. Meanwhile it also waits in the lock's queue as a writer, which keeps new readers out
    /// and shows the wait to those who look for a cycle. The queue can grant it the lock only if its hold is lost.
    fn wait(&self, id: HoldId, name: &[u8], deadline: Deadline) -> Result<bool> {
        let (acquirer, handle, began) = (Acquirer::new(self.locker, self.host), self.locker.handle(), clock::now());
        let mut awaiter = Awaiter::new(self.thread, self.host);
        let mut attempt = acquirer.attempt(name, Mode::Exclusive, FOR_EVER)?;
        attempt.claim.blocking = awaiter.waker().is_none();
        let (key, give_up) = (attempt.key(), |error| acquirer.give_up(&attempt, clock::now() - began, error));
        for other in self.stalled_readers(id, key.identity, &attempt.claim) {
            if self.verifier.end_of(other)?.is_none() {
                return Err(give_up(Box::new(Error::Deadlock { cycle: Vec::new() })));
            }
        }
        let _waiting = self.thread.monitor.waiting(attempt.row);
        let operation = handle.backend().acquire(key, &attempt.claim);
        let (mut poll, mut next_look) = (POLLS.0, FIRST_LOOK);
        let granted = match self.thread.operations.track(operation) {
            Started::Done(outcome) => outcome,
            Started::Running(queued) => loop {
                if let Some(outcome) = awaiter.drive(&queued, deadline.min(Deadline::after(poll))) {
                    break outcome;
                }
                if self.change(id, Mode::Exclusive)? {
                    return Ok(true);
                } else if deadline.has_passed() {
                    return Ok(false);
                }
                if let Some(wait) = queued.waiter().filter(|_| clock::now() - began >= next_look) {
                    Detector::new(handle, &mut awaiter, deadline).check(key, wait).map_err(give_up)?;
                    next_look += next_look.min(SECOND);
                }
                poll = (poll + poll / 2).min(POLLS.1);
            },
        };
        if let Some(grant) = granted.map_err(give_up)? {
            Releaser::new(self.thread, self.host).decline(handle, &[(key, grant)]);
        }
        Err(Error::ended())
    }

    /// This thread's other holds on the lock that can't be released while the claim waits.
    fn stalled_readers(&self, own: HoldId, identity: &[u8], claim: &Claim) -> HoldIds {
        let registry = self.thread.registry.borrow();
        let holds = registry.on(self.locker.handle(), identity);
        holds.filter(|&(id, hold)| id != own && (claim.blocking || hold.task == claim.task)).map(|(id, _)| id).collect()
    }
}
