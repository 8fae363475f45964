//! Lets everyone who needs the same thing at the same time share one task.

use super::reactor::Reactor;
use crate::sys::clock::{self, Nanos};
use crate::sys::locked;
use futures_channel::oneshot;
use futures_util::future::{FutureExt, Shared};
use std::sync::{Arc, Mutex};

pub struct SingleFlight<T> {
    flight: Arc<Mutex<Option<UnderWay<T>>>>,
}

/// When a task began, and its outcome.
type UnderWay<T> = (Nanos, Shared<oneshot::Receiver<T>>);

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self { flight: Arc::default() }
    }
}

impl<T: Clone + Send + Sync + 'static> SingleFlight<T> {
    /// Joins the task under way if it began at `since` or later, and else spawns `start`'s. The task runs to its end
    /// whether or not anyone awaits it.
    pub fn join<F: Future<Output = T> + Send + 'static>(
        &self,
        reactor: &Reactor,
        since: Nanos,
        start: impl FnOnce() -> F,
    ) -> Flight<T> {
        let mut flight = locked(&self.flight);
        if let Some((_, outcome)) = flight.as_ref().filter(|(began, _)| *began >= since) {
            return Flight(outcome.clone());
        }
        let ((sender, receiver), began) = (oneshot::channel(), clock::now());
        let (task, slot) = (start(), Arc::clone(&self.flight));
        reactor.spawn(async move {
            let outcome = task.await;
            locked(&slot).take_if(|(latest, _)| *latest == began);
            let _ = sender.send(outcome);
        });
        Flight(flight.insert((began, receiver.shared())).1.clone())
    }
}

pub struct Flight<T>(Shared<oneshot::Receiver<T>>);

impl<T: Clone> Flight<T> {
    pub async fn outcome(self) -> T {
        self.0.await.expect("a shared task ends only by a panic, or with the reactor")
    }
}
