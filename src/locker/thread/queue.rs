//! Tasks that want one lock queue in the process, so that only one at a time asks the server or polls.

use super::namespace::Handle;
use crate::backend::Mode;
use foldhash::fast::RandomState;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::task::Waker;

/// A back end's address, and an identity.
type LockId = (*const Handle, Vec<u8>);

struct QueuedTask {
    serial: u64,
    /// Readers without a limit never keep each other out, so those at the front all go ahead at once.
    reader: bool,
    at_front: bool,
    waker: Waker,
}

#[derive(Default)]
pub struct Queues {
    /// Each is in order of serial, and none is empty.
    all: RefCell<HashMap<LockId, VecDeque<QueuedTask>, RandomState>>,
    last_serial: Cell<u64>,
}

impl Queues {
    /// The waker is woken when the task reaches the front.
    pub fn join(&self, handle: &Handle, identity: &[u8], mode: Mode, waker: &Waker) -> Position<'_> {
        let (lock, serial) = ((&raw const *handle, identity.to_vec()), self.last_serial.get() + 1);
        self.last_serial.set(serial);
        let mut all = self.all.borrow_mut();
        let queue = all.entry(lock.clone()).or_default();
        let reader = mode == Mode::READ;
        let at_front = queue.back().is_none_or(|last| reader && last.reader && last.at_front);
        queue.push_back(QueuedTask { serial, reader, at_front, waker: waker.clone() });
        Position { queues: self, lock, serial }
    }

    /// Whether a task waits whose hold could keep out one in this mode.
    pub fn has_rival(&self, handle: &Handle, identity: &[u8], mode: Mode) -> bool {
        let all = self.all.borrow();
        let queue = if all.is_empty() { None } else { all.get(&(&raw const *handle, identity.to_vec())) };
        queue.is_some_and(|queue| mode != Mode::READ || queue.iter().any(|member| !member.reader))
    }

    /// For tasks that will never run again, or whose waits were a parent process's.
    pub fn clear(&self) {
        if !self.all.borrow().is_empty() {
            self.all.take();
        }
    }
}

/// Dropping it leaves the queue.
pub struct Position<'a> {
    queues: &'a Queues,
    lock: LockId,
    serial: u64,
}

impl Position<'_> {
    fn index_in(&self, queue: &VecDeque<QueuedTask>) -> Option<usize> {
        queue.binary_search_by_key(&self.serial, |member| member.serial).ok()
    }

    pub fn is_at_front(&self) -> bool {
        let all = self.queues.all.borrow();
        all.get(&self.lock).and_then(|queue| queue.get(self.index_in(queue)?)).is_none_or(|member| member.at_front)
    }
}

impl Drop for Position<'_> {
    fn drop(&mut self) {
        let mut all = self.queues.all.borrow_mut();
        let Some(queue) = all.get_mut(&self.lock) else { return };
        let Some(left) = self.index_in(queue).and_then(|index| queue.remove(index)) else { return };
        let Some(first) = queue.front() else {
            all.remove(&self.lock);
            return;
        };
        if left.reader && first.at_front {
            return;
        }
        let front = queue.iter().take_while(|member| member.reader).count().max(1);
        for member in queue.iter_mut().take(front).filter(|member| !member.at_front) {
            member.at_front = true;
            member.waker.wake_by_ref();
        }
    }
}
