//! Asks the back end whether holds are still valid.

use crate::backend::operation::Operation;
use crate::backend::traits::BATCH;
use crate::error::{Error, Result};
use crate::locker::host::Host;
use crate::locker::thread::ThreadState;
use crate::locker::thread::registry::{Hold, HoldId, ObjectId};
use crate::locker::wait::{Awaiter, Deadline};
use crate::sys::clock::{FOR_EVER, Nanos};
use smallvec::SmallVec;
use std::rc::Rc;

pub struct Verifier<'a, H> {
    thread: &'a ThreadState,
    host: &'a H,
}

fn ask_remaining(hold: &Hold) -> Operation<Nanos> {
    hold.handle().backend().remaining(hold.key(), hold.grant)
}

impl<'a, H: Host> Verifier<'a, H> {
    pub fn new(thread: &'a ThreadState, host: &'a H) -> Self {
        Self { thread, host }
    }

    /// Runs an operation on a hold. `Error::Ended` means that the hold is lost, or that other code has released it.
    pub fn run<T: 'static>(&self, id: HoldId, start: impl FnOnce(&Hold) -> Operation<T>) -> Result<T> {
        let registry = self.thread.registry.borrow();
        let hold = registry.get(id).ok_or_else(Error::ended)?;
        let (namespace, operation) = (Rc::clone(&hold.namespace), start(hold));
        let name = SmallVec::<[u8; 128]>::from_slice(hold.key().name());
        drop(registry);
        match Awaiter::run(self.thread, self.host, (&namespace.handle, &name), operation) {
            Err(error) if error.is_interruption() => Err(error),
            _ if self.thread.registry.borrow().get(id).is_none() => Err(Error::ended()),
            outcome => outcome,
        }
    }

    /// `run` for an operation that gives the hold's grant up. No object has the hold meanwhile, so code that runs during
    /// the wait can't release a grant that the back end may have swapped already.
    pub fn run_swapping_grant<T: 'static>(&self, id: HoldId, start: impl FnOnce(&Hold) -> Operation<T>) -> Result<T> {
        let mut registry = self.thread.registry.borrow_mut();
        let (object, task) =
            registry.object_of(id).zip(registry.get(id).map(|hold| hold.task)).ok_or_else(Error::ended)?;
        registry.transfer(id, ObjectId::REQUEST, task);
        drop(registry);
        let outcome = self.run(id, start);
        self.thread.registry.borrow_mut().transfer(id, object, task);
        outcome
    }

    pub fn remaining(&self, id: HoldId) -> Result<Nanos> {
        self.run(id, ask_remaining)
    }

    /// The cause, if the hold is known to have ended. A back end that can't answer is no proof of that.
    pub fn end_of(&self, id: HoldId) -> Result<Option<String>> {
        match self.remaining(id).map_err(|error| *error) {
            Err(Error::Ended(cause)) => Ok(Some(cause)),
            Err(error) if error.is_interruption() => Err(Box::new(error)),
            _ => Ok(None),
        }
    }

    /// The index of a hold that isn't valid at the moment when this returns, if there is one.
    pub fn find_ended(&self, ids: &[HoldId]) -> Result<Option<usize>> {
        let mut awaiter = Awaiter::new(self.thread, self.host);
        let mut first_to_end = (Deadline::NEVER, 0);
        for (batch, ids) in ids.chunks(BATCH).enumerate() {
            awaiter.interrupt()?;
            let asked = Deadline::after(0);
            let start = |&id| {
                let operation = self.thread.registry.borrow().get(id).map(ask_remaining);
                self.thread.operations.track(operation.unwrap_or_else(|| Err(Error::ended()).into()))
            };
            let started: Vec<_> = ids.iter().map(start).map(|started| awaiter.send(started)).collect();
            for (index, operation) in (batch * BATCH..).zip(started) {
                match awaiter.finish_started(operation) {
                    Ok(FOR_EVER) => {}
                    Ok(left) => first_to_end = first_to_end.min((asked.extended(left), index)),
                    Err(error) if matches!(*error, Error::Ended(_)) => return Ok(Some(index)),
                    Err(error) => {
                        let hold = self.thread.registry.borrow().get(ids[index % BATCH]).cloned();
                        hold.inspect(|hold| awaiter.report(hold.subject().label(), &error));
                        return Err(error);
                    }
                }
            }
        }
        let registry = self.thread.registry.borrow();
        let (end, index) = first_to_end;
        Ok(ids.iter().position(|&id| registry.get(id).is_none()).or(end.has_passed().then_some(index)))
    }

    /// The error for a hold that has ended. The loss is counted once, and only if the hold is still on record.
    #[cold]
    pub fn lost(&self, id: HoldId, name: &[u8], cause: &str) -> Box<Error> {
        let mut registry = self.thread.registry.borrow_mut();
        let cause = registry.get(id).map_or(cause, |hold| hold.cause_of_loss(cause));
        if let Some(hold) = registry.get_mut(id).filter(|hold| !hold.loss_counted) {
            hold.loss_counted = true;
            let copy = hold.clone();
            drop(registry);
            self.thread.monitor.lost(self.host, copy.subject(), copy.since);
        }
        Error::lost(name, cause)
    }
}
