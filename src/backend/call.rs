//! A future as an operation that the locker can drive.

use crate::backend::operation::{Operation, Pending, Step, Wait};
use crate::error::{Error, Result, fail};
use crate::net::Driver;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use smallvec::{SmallVec, smallvec};
use std::io;
use std::rc::Rc;
use std::task::Poll;

/// A signal that comes just before a sleep begins doesn't end it, and waits this long at most.
const LONGEST_BLOCK: Nanos = 100 * MILLI;

/// The error for a `Driver` that can't start.
pub fn no_thread(error: io::Error) -> Box<Error> {
    fail!(Down, "The thread that renews locks can't start: {error}. Raise the limit on processes or on open files.")
}

/// Dropping it drops the future, unless it is a release.
pub struct Call<T: Send + 'static> {
    driver: Rc<Driver>,
    unfinished: Option<BoxFuture<'static, Result<T>>>,
    /// Only a release has this. If it is dropped, it goes on in the background, and this gets its result.
    report: Option<Report<T>>,
}

type Report<T> = Box<dyn FnOnce(Result<T>) + Send>;

/// How the release of each hold went.
pub type Outcomes = SmallVec<[Result<()>; 1]>;

/// The result of releasing one hold, or of releasing several.
pub trait Released: Sized + Send + 'static {
    fn from_outcomes(outcomes: Outcomes) -> Result<Self>;
    fn into_outcomes(result: Result<Self>) -> Outcomes;
}

impl Released for () {
    fn from_outcomes(mut outcomes: Outcomes) -> Result<Self> {
        outcomes.remove(0)
    }

    fn into_outcomes(result: Result<Self>) -> Outcomes {
        smallvec![result]
    }
}

impl Released for Vec<Result<()>> {
    fn from_outcomes(outcomes: Outcomes) -> Result<Self> {
        Ok(outcomes.into_vec())
    }

    fn into_outcomes(result: Result<Self>) -> Outcomes {
        result.unwrap_or_default().into()
    }
}

impl<T: Released> Call<T> {
    /// If it is dropped, `notify` later gets the position and the error of each hold whose release went wrong.
    pub fn release(
        driver: &Rc<Driver>,
        work: impl Future<Output = Outcomes> + Send + 'static,
        notify: impl Fn(usize, Box<Error>) + Send + 'static,
    ) -> Self {
        let mut call = Self::new(driver, work.map(T::from_outcomes));
        call.report = Some(Box::new(move |result| {
            for (at, outcome) in T::into_outcomes(result).into_iter().enumerate() {
                outcome.unwrap_or_else(|error| notify(at, error));
            }
        }));
        call
    }
}

impl<T: Send + 'static> Call<T> {
    pub fn new(driver: &Rc<Driver>, work: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        Self { driver: Rc::clone(driver), unfinished: Some(Box::pin(work)), report: None }
    }

    pub fn start(self) -> Operation<T> {
        Operation::Pending(Box::new(self))
    }
}

impl<T: Send> Pending<T> for Call<T> {
    fn advance(&mut self, wait: Wait<'_>) -> Step<T> {
        let work = self.unfinished.as_mut().expect("a call that is done isn't advanced").as_mut();
        let progress = match wait {
            Wait::Block(limit) => self.driver.block_on(work, limit.min(LONGEST_BLOCK)),
            Wait::Notify(waker) => self.driver.poll(work, waker),
        };
        let Poll::Ready(result) = progress else { return Step::Pending(FOR_EVER) };
        self.unfinished = None;
        Step::Done(result)
    }

    fn mute(&mut self) {
        self.report = Some(Box::new(drop));
    }
}

impl<T: Send> Drop for Call<T> {
    fn drop(&mut self) {
        let Some(work) = self.unfinished.take() else { return };
        match self.report.take() {
            Some(report) => self.driver.reactor().spawn(work.map(report)),
            None => drop(work),
        }
        self.driver.hand_over();
    }
}
