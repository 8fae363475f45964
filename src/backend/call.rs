//! A future as an operation that the locker can drive.

use crate::backend::operation::{Operation, Pending, Step, Wait};
use crate::error::Result;
use crate::net::Driver;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use std::rc::Rc;
use std::task::Poll;

/// A signal that comes just before a sleep begins doesn't end it, and waits this long at most.
const LONGEST_BLOCK: Nanos = 100 * MILLI;

pub struct Call<T: 'static, C: FnOnce(BoxFuture<'static, Result<T>>)> {
    driver: Rc<Driver>,
    /// The future, and what gets it if the call is dropped before it is done.
    unfinished: Option<(BoxFuture<'static, Result<T>>, C)>,
    is_muted: bool,
}

impl<T: 'static, C: FnOnce(BoxFuture<'static, Result<T>>) + 'static> Call<T, C> {
    pub fn new(driver: &Rc<Driver>, work: impl Future<Output = Result<T>> + Send + 'static, on_drop: C) -> Self {
        Self { driver: Rc::clone(driver), unfinished: Some((Box::pin(work), on_drop)), is_muted: false }
    }

    pub fn start(self) -> Operation<T> {
        Operation::Pending(Box::new(self))
    }
}

impl<T, C: FnOnce(BoxFuture<'static, Result<T>>)> Pending<T> for Call<T, C> {
    fn advance(&mut self, wait: Wait<'_>) -> Step<T> {
        let work = self.unfinished.as_mut().expect("a call that is done isn't advanced").0.as_mut();
        let progress = match wait {
            Wait::Block(limit) => self.driver.block_on(work, limit.min(LONGEST_BLOCK)),
            Wait::Notify(waker) => self.driver.poll(work, waker),
        };
        let Poll::Ready(result) = progress else { return Step::Pending(FOR_EVER) };
        self.unfinished = None;
        Step::Done(result)
    }

    fn mute(&mut self) {
        self.is_muted = true;
    }
}

impl<T, C: FnOnce(BoxFuture<'static, Result<T>>)> Drop for Call<T, C> {
    fn drop(&mut self) {
        if let Some((work, on_drop)) = self.unfinished.take() {
            if self.is_muted {
                self.driver.reactor().spawn(work.map(drop));
            } else {
                on_drop(work);
            }
            self.driver.run_tasks();
        }
    }
}
