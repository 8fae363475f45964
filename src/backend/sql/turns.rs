//! A queue for each name inside the process.
//!
//! A session may take its own lock again, so the server doesn't keep our objects and coroutines apart; this does. Only
//! the first in a queue, or the readers at its front, deal with the server. They stay until their release is answered.

use super::dialect::{SqlName, SqlRequest};
use super::wake::wake;
use crate::backend::traits::Claim;
use crate::sys::locked;
use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

#[derive(Default)]
pub struct Turns {
    queues: Mutex<HashMap<SqlName, TurnQueue, foldhash::fast::RandomState>>,
    last_id: AtomicU64,
}

/// By `SqlRequest::id`, which is the order of arrival.
type TurnQueue = BTreeMap<u64, TurnTaker>;

#[derive(Default)]
struct TurnTaker {
    waker: Option<Waker>,
    shared: bool,
    leaving: bool,
}

/// A place in one name's queue, until it is dropped.
pub struct Turn {
    turns: Arc<Turns>,
    pub request: SqlRequest,
}

impl Turns {
    pub fn join(self: &Arc<Self>, name: SqlName, claim: &Claim) -> Arc<Turn> {
        let mut queues = locked(&self.queues);
        let (id, shared) = (self.last_id.fetch_add(1, Relaxed) + 1, claim.mode.is_shared());
        queues.entry(Arc::clone(&name)).or_default().insert(id, TurnTaker { shared, ..TurnTaker::default() });
        let request = SqlRequest { name, id, shared, holds_others: claim.holds_others };
        Arc::new(Turn { turns: Arc::clone(self), request })
    }
}

impl Turn {
    fn with_queue<T>(&self, act: impl FnOnce(&mut TurnQueue) -> T) -> T {
        act(locked(&self.turns.queues).get_mut(&self.request.name).expect("a queue lasts as long as its turns"))
    }

    /// Those who are ahead and can't hold the lock together with this one.
    fn rivals<'a>(&self, queue: &'a TurnQueue) -> impl Iterator<Item = &'a TurnTaker> {
        queue
            .range(..self.request.id)
            .map(|(_, member)| member)
            .filter(|member| !(member.shared && self.request.shared))
    }

    /// Whether all rivals only wait for the answer to their release.
    pub fn is_next(&self) -> bool {
        self.with_queue(|queue| self.rivals(queue).all(|member| member.leaving))
    }

    pub fn set_leaving(&self) {
        self.with_queue(|queue| queue.entry(self.request.id).or_default().leaving = true);
    }

    /// Waits until no rival is ahead.
    pub async fn reached(&self) {
        poll_fn(|context| {
            self.with_queue(|queue| {
                if self.rivals(queue).next().is_none() {
                    return Poll::Ready(());
                }
                queue.entry(self.request.id).or_default().waker = Some(context.waker().clone());
                Poll::Pending
            })
        })
        .await;
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queues = locked(&self.turns.queues);
        let Some(queue) = queues.get_mut(&self.request.name) else { return };
        queue.remove(&self.request.id);
        if !self.request.shared {
            for reader in queue.values_mut().take_while(|member| member.shared) {
                wake(&mut reader.waker);
            }
        }
        match queue.values_mut().next() {
            Some(first) => wake(&mut first.waker),
            None => drop(queues.remove(&self.request.name)),
        }
    }
}
