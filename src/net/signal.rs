//! Tells one task that something has happened.

use futures_util::task::AtomicWaker;
use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::Poll;

#[derive(Default)]
pub struct Signal {
    raised: AtomicBool,
    waker: AtomicWaker,
}

impl Signal {
    pub fn raise(&self) {
        self.raised.store(true, SeqCst);
        self.waker.wake();
    }

    /// Ends once it has been raised since the last time that this ended.
    pub fn wait(&self) -> impl Future<Output = ()> {
        poll_fn(|context| {
            self.waker.register(context.waker());
            if self.raised.swap(false, SeqCst) { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}
