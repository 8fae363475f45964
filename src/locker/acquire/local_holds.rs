//! What the thread's own holds mean for an attempt: entering one again, borrowing one, or a wait that could never end.

use super::attempt::{IfBusy, LockAttempt};
use crate::backend::Mode;
use crate::backend::traits::Claim;
use crate::error::Result;
use crate::locker::ending::release::Releaser;
use crate::locker::ending::verify::Verifier;
use crate::locker::host::Host;
use crate::locker::object::Locker;
use crate::locker::thread::ThreadState;
use crate::locker::thread::queue::Queues;
use crate::locker::thread::registry::{Hold, HoldId, HoldIds, Tenure};
use crate::locker::wait::{Awaiter, Deadline};
use crate::sys::clock::{MILLI, Nanos};
use std::rc::Rc;

/// How often a task looks whether a borrowed hold is back.
const BORROWER_POLL: Nanos = 2 * MILLI;

#[derive(Clone, Copy)]
pub enum Local {
    Unheld,
    /// The attempt counts on an existing hold.
    Held(HoldId),
    /// No wait could end. Only a reader may still fit in beside the holders.
    Blocked {
        may_fit: bool,
    },
}

pub struct LocalHolds<'a, H> {
    locker: &'a Locker,
    thread: &'a ThreadState,
    host: &'a H,
}

impl<'a, H: Host> LocalHolds<'a, H> {
    pub fn new(locker: &'a Locker, host: &'a H) -> Self {
        Self { locker, thread: locker.thread, host }
    }

    pub fn is_held_here(&self, attempt: &LockAttempt) -> bool {
        attempt.claim.holds_others
            && self.thread.registry.borrow().on(self.locker.handle(), &attempt.identity).next().is_some()
    }

    pub fn check(
        &self,
        awaiter: &mut Awaiter<H>,
        attempt: &mut LockAttempt,
        deadline: Deadline,
        if_busy: IfBusy,
    ) -> Result<Local> {
        let Claim { task, mode, timeout, .. } = attempt.claim;
        let verifier = Verifier::new(self.thread, self.host);
        if let Some(id) = self.borrow_in_turn(awaiter, attempt, deadline)? {
            return Ok(Local::Held(id));
        }
        if let Some(id) = self.own_hold(attempt) {
            let ended = verifier.end_of(id)?;
            let mut registry = self.thread.registry.borrow_mut();
            let reentered =
                registry.get_mut(id).filter(|hold| self.locker.reentrant && hold.shared == mode.is_shared());
            match (ended, reentered) {
                (None, Some(hold)) => {
                    hold.depth += 1;
                    return Ok(Local::Held(id));
                }
                (None, None) => return Ok(Local::Blocked { may_fit: false }),
                // The outer section relies on the hold, and a new one would hide its loss.
                (Some(cause), Some(_)) => {
                    drop(registry);
                    return Err(verifier.lost(id, attempt.key().name(), &cause));
                }
                (Some(_), None) => {
                    drop(registry);
                    Releaser::new(self.thread, self.host).discard(id)?;
                }
            }
        }
        if if_busy == IfBusy::Fail {
            // Outside any task, only a first sleep shows whether the holder gets to run.
            if task == 0 && timeout > 0 && awaiter.waker().is_some() && self.is_held_here(attempt) {
                awaiter.sleep(0)?;
            }
            let blocking = awaiter.waker().is_none();
            // A holder can't release while it waits itself, or while the thread is blocked.
            for id in self.holds_on(attempt, |hold| blocking || hold.task == task) {
                if verifier.end_of(id)?.is_none() {
                    return Ok(Local::Blocked { may_fit: mode.is_shared() });
                }
            }
            // The server would hand the lock to the earlier waiter, which can't run while the thread is blocked.
            if blocking && timeout > 0 && self.is_awaited_at_server(attempt) {
                return Ok(Local::Blocked { may_fit: mode.is_shared() });
            }
        }
        Ok(Local::Unheld)
    }

    fn is_awaited_at_server(&self, attempt: &LockAttempt) -> bool {
        let has_rival = |queues: &Queues| queues.has_rival(self.locker.handle(), &attempt.identity, attempt.claim.mode);
        self.locker.kind().is_remote() && (has_rival(&self.thread.queues) || has_rival(&self.thread.unqueued))
    }

    /// Borrows a lingering hold, if there is one. While another task has it, the wait is here, since the back end
    /// never sees that hold end.
    fn borrow_in_turn(
        &self,
        awaiter: &mut Awaiter<H>,
        attempt: &mut LockAttempt,
        deadline: Deadline,
    ) -> Result<Option<HoldId>> {
        let Claim { task, mode, timeout, .. } = attempt.claim;
        if self.host.has_died() {
            let mut ids = self.holds_on(attempt, |hold| hold.tenure == Tenure::Ordinary);
            ids.retain(|id| self.thread.registry.borrow().predates_error(*id));
            Releaser::new(self.thread, self.host).linger(&ids);
        }
        let is_in_the_way = |hold: &Hold| match hold.tenure {
            Tenure::Borrowed { was_shared } => hold.task != task && !(was_shared && mode == Mode::READ),
            _ => false,
        };
        loop {
            while let Some(id) = self.holds_on(attempt, |hold| hold.tenure == Tenure::Lingering).pop() {
                if self.borrow(id, attempt)? {
                    return Ok(Some(id));
                }
                attempt.replaces_lingering = true;
            }
            let may_wait = timeout > 0 && awaiter.waker().is_some() && !deadline.has_passed();
            if !may_wait || self.holds_on(attempt, is_in_the_way).is_empty() {
                return Ok(None);
            }
            awaiter.sleep(deadline.left().min(BORROWER_POLL))?;
        }
    }

    fn holds_on(&self, attempt: &LockAttempt, wanted: impl Fn(&Hold) -> bool) -> HoldIds {
        let registry = self.thread.registry.borrow();
        registry
            .on(self.locker.handle(), &attempt.identity)
            .filter(|(_, hold)| wanted(hold))
            .map(|(id, _)| id)
            .collect()
    }

    /// The hold that this object and task have on the lock.
    pub fn own_hold(&self, attempt: &LockAttempt) -> Option<HoldId> {
        let ids = self.holds_on(attempt, |hold| hold.task == attempt.claim.task);
        ids.into_iter().find(|&id| self.thread.registry.borrow().object_of(id) == Some(self.locker.id))
    }

    /// Takes over a lingering hold, so that no other process gets in between. One that gives less than the attempt
    /// asks for is released instead.
    fn borrow(&self, id: HoldId, attempt: &LockAttempt) -> Result<bool> {
        let is_valid = Verifier::new(self.thread, self.host).end_of(id)?.is_none();
        let (claim, mut registry) = (&attempt.claim, self.thread.registry.borrow_mut());
        let Some(hold) = registry.get(id).filter(|hold| hold.tenure == Tenure::Lingering) else { return Ok(false) };
        let lasts_alike = hold.renewed && claim.renew && hold.max_hold == claim.max_hold;
        // A grant means something only to the back end that gave it.
        let is_usable = is_valid && std::ptr::eq(hold.handle(), self.locker.handle());
        // A shared hold doesn't show that the holders are few enough for a limit.
        let suffices = is_usable && lasts_alike && (!hold.shared || claim.mode == Mode::READ);
        if suffices && let Some(hold) = registry.transfer(id, self.locker.id, claim.task) {
            hold.tenure = Tenure::Borrowed { was_shared: hold.shared };
            (hold.depth, hold.shared, hold.namespace) = (1, claim.mode.is_shared(), Rc::clone(&self.locker.namespace));
            return Ok(true);
        }
        drop(registry);
        Releaser::new(self.thread, self.host).discard(id).map(|()| false)
    }
}
