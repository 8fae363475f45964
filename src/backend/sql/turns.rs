//! A queue for each name inside the process.
//!
//! A session may take its own lock again, so the server doesn't keep our objects and coroutines apart; this does. Only
//! the first in a queue deals with the server, and it stays first until its release has been answered.

use super::wake;
use crate::net::locked;
use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

#[derive(Default)]
pub struct Turns(Mutex<HashMap<Arc<str>, Queue, foldhash::fast::RandomState>>);

/// By order of arrival.
type Queue = BTreeMap<u64, Member>;

#[derive(Default)]
struct Member {
    waker: Option<Waker>,
    leaving: bool,
}

/// A place in one name's queue, until it is dropped.
pub struct Turn {
    turns: Arc<Turns>,
    pub name: Arc<str>,
    number: u64,
}

impl Turns {
    pub fn join(self: &Arc<Self>, name: Arc<str>) -> Arc<Turn> {
        let mut queues = locked(&self.0);
        let queue = queues.entry(Arc::clone(&name)).or_default();
        let number = queue.last_key_value().map_or(0, |(last, _)| last + 1);
        queue.insert(number, Member::default());
        Arc::new(Turn { turns: Arc::clone(self), name, number })
    }
}

impl Turn {
    fn with_queue<T>(&self, act: impl FnOnce(&mut Queue) -> T) -> T {
        act(locked(&self.turns.0).get_mut(&self.name).expect("a queue lasts as long as its turns"))
    }

    /// Whether all who are ahead only wait for the answer to their release.
    pub fn is_next(&self) -> bool {
        self.with_queue(|queue| queue.range(..self.number).all(|(_, member)| member.leaving))
    }

    pub fn set_leaving(&self) {
        self.with_queue(|queue| queue.entry(self.number).or_default().leaving = true);
    }

    /// Waits until nobody is ahead.
    pub async fn reached(&self) {
        poll_fn(|context| {
            self.with_queue(|queue| {
                if queue.keys().next() == Some(&self.number) {
                    return Poll::Ready(());
                }
                queue.entry(self.number).or_default().waker = Some(context.waker().clone());
                Poll::Pending
            })
        })
        .await;
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queues = locked(&self.turns.0);
        let Some(queue) = queues.get_mut(&self.name) else { return };
        queue.remove(&self.number);
        match queue.values_mut().next() {
            Some(first) => wake(&mut first.waker),
            None => drop(queues.remove(&self.name)),
        }
    }
}
