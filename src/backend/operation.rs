//! Work that a back end has begun. The caller decides how to wait for it: by blocking its thread, or by yielding.

use crate::error::Result;
use crate::sys::clock::Nanos;
use std::task::Waker;

use super::{Party, Ticket};

/// What each method of a back end returns. Starting an operation never blocks on the network.
#[must_use]
pub enum Operation<T> {
    Done(Result<T>),
    Pending(Box<dyn Pending<T>>),
}

/// An operation that has to wait. It borrows nothing, so PHP code may use the same back end between two steps.
///
/// Dropping it cancels it without blocking. A cancelled acquire or adopt leaves nothing held, and a cancelled detach
/// leaves nothing detached. A dropped release is still sent, and a bad outcome becomes a `Notice`.
/// In a forked child, the parent's pending operations must be forgotten rather than dropped.
pub trait Pending<T> {
    /// Must not be called again after `Step::Done`.
    fn advance(&mut self, wait: Wait<'_>) -> Step<T>;

    /// For a release: if it is dropped, it gives no `Notice`.
    fn mute(&mut self) {}

    /// How views show this operation, once it waits in a lock's queue.
    fn waiter(&self) -> Option<(Party, Ticket)> {
        None
    }
}

#[derive(Clone, Copy)]
pub enum Wait<'a> {
    /// Block the thread for at most this long. A signal ends the step early. One that comes just before the step
    /// doesn't, so a back end should also return as often as it can afford to.
    Block(Nanos),
    /// Don't block. Wake this waker, from any thread, when another step is worth taking.
    Notify(&'a Waker),
}

pub enum Step<T> {
    Done(Result<T>),
    /// After `Wait::Notify`, take the next step within this time even if the waker stays silent; it may be `FOR_EVER`.
    /// After `Wait::Block` the time means nothing: run PHP's signal handlers, and take the next step.
    Pending(Nanos),
}

impl<T> From<Result<T>> for Operation<T> {
    #[inline]
    fn from(result: Result<T>) -> Self {
        Self::Done(result)
    }
}
