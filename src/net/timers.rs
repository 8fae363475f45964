//! Futures that end at a set time.

use crate::sys::clock::{self, FOR_EVER, Nanos};
use crate::sys::locked;
use pin_project_lite::pin_project;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

/// The time, and a number that keeps timers for the same time apart.
type TimerId = (Nanos, u64);

#[derive(Default)]
pub struct Timers(Mutex<Wakers>);

#[derive(Default)]
struct Wakers {
    wakers: BTreeMap<TimerId, Waker>,
    count: u64,
}

impl Timers {
    pub fn sleep_until(&self, time: Nanos) -> Sleep<'_> {
        Sleep { timers: self, time, id: None }
    }

    pub fn within<F>(&self, deadline: Nanos, work: F) -> Within<'_, F> {
        Within { work, sleep: self.sleep_until(deadline) }
    }

    pub fn next(&self) -> Nanos {
        locked(&self.0).wakers.first_key_value().map_or(FOR_EVER, |(&(time, _), _)| time)
    }

    pub fn fire(&self, now: Nanos) {
        let pop = || locked(&self.0).wakers.first_entry().filter(|first| first.key().0 <= now).map(|due| due.remove());
        std::iter::from_fn(pop).for_each(Waker::wake);
    }
}

pub struct Sleep<'a> {
    timers: &'a Timers,
    time: Nanos,
    id: Option<TimerId>,
}

impl Future for Sleep<'_> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        if self.time == FOR_EVER {
            return Poll::Pending;
        }
        if clock::now() >= self.time {
            return Poll::Ready(());
        }
        let (mut pending, time) = (locked(&self.timers.0), self.time);
        pending.count += 1;
        let id = *self.id.get_or_insert((time, pending.count));
        pending.wakers.insert(id, context.waker().clone());
        Poll::Pending
    }
}

pin_project! {
    pub struct Within<'a, F> {
        #[pin]
        work: F,
        sleep: Sleep<'a>,
    }
}

impl<F: Future> Future for Within<'_, F> {
    type Output = Option<F::Output>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let this = self.project();
        match this.work.poll(context) {
            Poll::Ready(done) => Poll::Ready(Some(done)),
            Poll::Pending => Pin::new(this.sleep).poll(context).map(|()| None),
        }
    }
}

impl Drop for Sleep<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            // Dropping a waker can drop a task and its timers, so the mutex is unlocked first.
            let waker = locked(&self.timers.0).wakers.remove(&id);
            drop(waker);
        }
    }
}
