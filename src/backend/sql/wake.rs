//! Wakes a task that may be waiting.

use std::task::Waker;

pub fn wake(waiting: &mut Option<Waker>) {
    if let Some(waker) = waiting.take() {
        waker.wake();
    }
}
