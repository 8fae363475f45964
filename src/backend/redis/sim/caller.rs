//! One task's way to its back end and to the simulator's time. It uses the back end as the locker does in a coroutine.

use super::report::Violation;
use super::scenario::Settings;
use super::stage::Stage;
use crate::backend::operation::{Operation, Step, Wait};
use crate::backend::traits::{Backend, Leases};
use crate::error::{Error, Result};
use crate::sys::clock::{FOR_EVER, Nanos};
use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

pub struct Caller {
    pub stage: Rc<Stage>,
    pub process: usize,
    pub task: usize,
    pub settings: Settings,
    pub backend: Rc<RefCell<Box<dyn Backend>>>,
    /// When the task wants to be polled again, at the latest.
    pub alarm: Rc<Cell<Nanos>>,
}

impl Caller {
    pub fn now(&self) -> Nanos {
        self.stage.now.get()
    }

    pub async fn sleep_until(&self, time: Nanos) {
        poll_fn(|_| {
            self.alarm.set(time);
            if self.now() < time { Poll::Pending } else { Poll::Ready(()) }
        })
        .await;
    }

    pub async fn call<T: Debug>(&self, what: &str, start: impl FnOnce(&mut dyn Backend) -> Operation<T>) -> Result<T> {
        self.stage.has_new_call.set(true);
        self.call_until(FOR_EVER, what, start).await
    }

    pub async fn call_leases<T: Debug>(
        &self,
        what: &str,
        start: impl FnOnce(&mut dyn Leases) -> Operation<T>,
    ) -> Result<T> {
        self.call(what, |backend| start(backend.leases().expect("Redis has leases"))).await
    }

    /// Drops the operation at the deadline, and then fails with `Error::Cancelled`.
    pub async fn call_until<T: Debug>(
        &self,
        deadline: Nanos,
        what: &str,
        start: impl FnOnce(&mut dyn Backend) -> Operation<T>,
    ) -> Result<T> {
        self.stage.trace(|| format!("p{}.{} calls {what}", self.process, self.task));
        let operation = start(&mut **self.backend.borrow_mut());
        let result = match operation {
            Operation::Done(result) => result,
            Operation::Pending(mut pending) => {
                poll_fn(|context| match pending.advance(Wait::Notify(context.waker())) {
                    Step::Done(result) => Poll::Ready(result),
                    Step::Pending(_) if self.now() >= deadline => Poll::Ready(Err(Box::new(Error::Cancelled))),
                    Step::Pending(within) => {
                        self.alarm.set(deadline.min(self.now().saturating_add(within)));
                        Poll::Pending
                    }
                })
                .await
            }
        };
        self.stage.trace(|| format!("p{}.{} ended {what}: {:.300}", self.process, self.task, format!("{result:?}")));
        if let Err(Error::Unusable(cause) | Error::Unsupported(cause)) = result.as_ref().map_err(|error| &**error)
            && !self.stage.history.borrow().has_faults
        {
            self.stage.violation(Violation::Refused, cause.clone());
        }
        result
    }
}
