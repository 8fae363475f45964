//! The operations that this thread has begun and not finished.
//!
//! An operation is driven from a task's stack, but must be reachable from elsewhere: a fatal error abandons suspended
//! tasks without unwinding them, and a forked child must not touch its parent's operations.

use crate::backend::operation::{Operation, Pending, Step, Wait};
use crate::backend::{Party, Ticket};
use crate::error::{Result, fail};
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;

/// Empty once the operation is done, cancelled or forgotten.
type OperationCell<T> = Cell<Option<Box<dyn Pending<T>>>>;

trait Abandon {
    fn cancel(&self);
    fn forget(&self);
}

impl<T> Abandon for OperationCell<T> {
    fn cancel(&self) {
        drop(self.take());
    }

    fn forget(&self) {
        mem::forget(self.take());
    }
}

#[derive(Default)]
pub struct Operations(RefCell<Slab<Rc<dyn Abandon>>>);

impl Operations {
    pub fn track<T: 'static>(&self, operation: Operation<T>) -> Started<'_, T> {
        let shared = match operation {
            Operation::Done(outcome) => return Started::Done(outcome),
            Operation::Pending(pending) => Rc::new(Cell::new(Some(pending))),
        };
        Started::Running(RunningOperation { key: self.0.borrow_mut().insert(shared.clone()), shared, operations: self })
    }

    pub fn cancel_all(&self) {
        if !self.0.borrow().is_empty() {
            for (_, operation) in self.0.take() {
                operation.cancel();
            }
        }
    }

    pub fn forget_all(&self) {
        for (_, operation) in self.0.take() {
            operation.forget();
        }
    }
}

pub enum Started<'a, T> {
    Done(Result<T>),
    Running(RunningOperation<'a, T>),
}

/// Dropping it cancels the operation.
pub struct RunningOperation<'a, T> {
    shared: Rc<OperationCell<T>>,
    key: usize,
    operations: &'a Operations,
}

impl<T> RunningOperation<'_, T> {
    pub fn advance(&self, wait: Wait) -> Step<T> {
        let Some(mut operation) = self.shared.take() else {
            return Step::Done(Err(fail!(Down, "The process forked during this call, which was its parent's.")));
        };
        let step = operation.advance(wait);
        if matches!(step, Step::Pending(_)) {
            self.shared.set(Some(operation));
        }
        step
    }

    pub fn waiter(&self) -> Option<(Party, Ticket)> {
        let operation = self.shared.take()?;
        let waiter = operation.waiter();
        self.shared.set(Some(operation));
        waiter
    }
}

impl<T> Drop for RunningOperation<'_, T> {
    fn drop(&mut self) {
        // After `cancel_all` or `forget_all`, the key may be another operation's.
        if Rc::strong_count(&self.shared) > 1 {
            self.operations.0.borrow_mut().remove(self.key);
        }
    }
}
