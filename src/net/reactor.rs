//! Tasks, timers and sockets. It has no thread of its own: any thread may take a turn at running it.
//!
//! A general-purpose runtime would hand each reply from one thread to another, which costs more than all else that a
//! lock does on the client.

use super::bell::Bell;
use super::timers::{Sleep, Timers, Within};
use crate::sys::clock::{self, FOR_EVER, Nanos};
use crate::sys::locked;
use futures_util::future::{BoxFuture, FutureExt};
use futures_util::stream::{FuturesUnordered, StreamExt};
use rustix::event::{PollFd, PollFlags, poll};
use smallvec::SmallVec;
use std::io;
use std::os::fd::BorrowedFd;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Wake, Waker};

/// A socket that the reactor watches for as long as someone else keeps it.
pub trait Source: Send + Sync {
    fn fd(&self) -> BorrowedFd<'_>;
    /// Empty once there is nothing more to watch for.
    fn interest(&self) -> PollFlags;
    /// Does the I/O that is possible, and wakes those who wait for it.
    fn on_ready(&self);
    /// Writes what has been buffered. False if some is left.
    fn flush(&self) -> bool {
        true
    }
}

pub struct Reactor {
    pub(super) timers: Timers,
    /// Wakes the background thread.
    pub(super) background: Bell,
    /// A thread that is asleep in `turn` may be watching too little.
    pub(super) interests_changed: AtomicBool,
    active_at: AtomicU64,
    sources: Mutex<Vec<Weak<dyn Source>>>,
    tasks: Mutex<FuturesUnordered<BoxFuture<'static, ()>>>,
    spawned: Mutex<Vec<BoxFuture<'static, ()>>>,
    runnable: Arc<Runnable>,
}

/// Set when a task is woken. Whoever wakes one is driving the reactor, and calls `run_tasks` before it stops.
#[derive(Default)]
struct Runnable(AtomicBool);

impl Wake for Runnable {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

/// A signal ended the sleep.
pub(super) struct Interrupted;

impl Reactor {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self {
            timers: Timers::default(),
            background: Bell::new()?,
            interests_changed: AtomicBool::new(false),
            active_at: AtomicU64::new(0),
            sources: Mutex::default(),
            tasks: Mutex::default(),
            spawned: Mutex::default(),
            runnable: Arc::default(),
        })
    }

    /// A task that panics ends alone.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        locked(&self.spawned).push(AssertUnwindSafe(task).catch_unwind().map(drop).boxed());
        self.runnable.0.store(true, SeqCst);
    }

    pub fn watch(&self, source: Weak<dyn Source>) {
        let mut sources = locked(&self.sources);
        sources.retain(|source| source.strong_count() > 0);
        sources.push(source);
        self.interests_changed.store(true, SeqCst);
    }

    /// When any of its sockets was last ready, as it is after connecting or when an answer has come.
    pub fn active_at(&self) -> Nanos {
        self.active_at.load(Relaxed)
    }

    pub fn sleep_until(&self, time: Nanos) -> Sleep<'_> {
        self.timers.sleep_until(time)
    }

    /// `None` if the deadline came first. Work that is done counts even if it is looked at late.
    pub fn within<F: Future>(&self, deadline: Nanos, work: F) -> Within<'_, F> {
        self.timers.within(deadline, work)
    }

    /// Runs work that blocks, such as a name look-up, on a thread of its own.
    pub async fn unblock<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<T> {
        let ((sender, receiver), reactor) = (futures_channel::oneshot::channel(), Arc::clone(self));
        let run = move || {
            let _ = sender.send(work());
            reactor.background.ring();
        };
        crate::sys::without_signals(|| std::thread::Builder::new().name("slock".into()).spawn(run))?;
        receiver.await.map_err(io::Error::other)
    }

    /// Runs the tasks that can run, and sends what has been buffered. Returns whether any task ran.
    pub(super) fn run_tasks(&self) -> bool {
        let mut ran = false;
        loop {
            ran |= self.poll_tasks();
            for source in &self.sources() {
                if !source.flush() {
                    self.interests_changed.store(true, SeqCst);
                }
            }
            // A write that fails wakes the tasks that wait for its reply.
            if !self.runnable.0.load(SeqCst) {
                return ran;
            }
        }
    }

    /// Runs the tasks that can run. Returns whether any did.
    pub(super) fn poll_tasks(&self) -> bool {
        let mut ran = false;
        while self.runnable.0.load(SeqCst) && self.runnable.0.swap(false, SeqCst) {
            let (mut tasks, waker) = (locked(&self.tasks), Waker::from(Arc::clone(&self.runnable)));
            tasks.extend(locked(&self.spawned).drain(..));
            while let Poll::Ready(Some(())) = tasks.poll_next_unpin(&mut Context::from_waker(&waker)) {}
            ran = true;
        }
        ran
    }

    fn sources(&self) -> SmallVec<[Arc<dyn Source>; 8]> {
        let mut sources = SmallVec::new();
        locked(&self.sources).iter().filter_map(Weak::upgrade).for_each(|source| sources.push(source));
        sources
    }

    /// Sleeps until the bell rings, a socket is ready or the time has come. Then does the I/O, and only then fires
    /// timers, so that a process that was stopped doesn't take an answer that is waiting for a timeout.
    pub(super) fn turn(&self, bell: &Bell, until: Nanos) -> Result<(), Interrupted> {
        #[cfg(test)]
        if super::simulated::is_on() {
            return Err(Interrupted);
        }
        let mut sources = self.sources();
        let mut fds = SmallVec::<[PollFd; 9]>::new();
        sources.retain(|source| !source.interest().is_empty());
        fds.extend(sources.iter().map(|source| PollFd::from_borrowed_fd(source.fd(), source.interest())));
        fds.push(PollFd::from_borrowed_fd(bell.fd(), PollFlags::IN));
        let polled = bell.unless_rung(|| sleep(&mut fds, until)).unwrap_or_else(|| sleep(&mut fds, 0));
        let now = clock::now();
        for (at, _) in fds.iter().enumerate().filter(|(_, fd)| !fd.revents().is_empty()) {
            match sources.get(at) {
                Some(source) => {
                    self.active_at.store(now, Relaxed);
                    source.on_ready();
                }
                None => bell.drain(),
            }
        }
        self.timers.fire(now);
        polled
    }

    /// A simulated process's `turn` and `run_tasks`. It never sleeps, and returns when the next timer is due.
    #[cfg(test)]
    pub(super) fn step(&self, has_input: bool) -> Nanos {
        if has_input {
            self.active_at.store(clock::now(), Relaxed);
            self.sources().iter().filter(|source| !source.interest().is_empty()).for_each(|source| source.on_ready());
        }
        self.timers.fire(clock::now());
        self.run_tasks();
        self.timers.next()
    }

    /// Sleeps without watching the sockets.
    pub(super) fn nap(bell: &Bell, until: Nanos) {
        let mut fds = [PollFd::from_borrowed_fd(bell.fd(), PollFlags::IN)];
        bell.unless_rung(|| sleep(&mut fds, until));
        if !fds[0].revents().is_empty() {
            bell.drain();
        }
    }

    /// Tasks keep the reactor alive, so they must be dropped by hand. Dropping one may spawn another.
    pub(super) fn drop_tasks(&self) {
        drop(std::mem::take(&mut *locked(&self.tasks)));
        let take = || Some(std::mem::take(&mut *locked(&self.spawned))).filter(|tasks| !tasks.is_empty());
        std::iter::from_fn(take).for_each(drop);
    }
}

fn sleep(fds: &mut [PollFd], until: Nanos) -> Result<(), Interrupted> {
    let timeout = (until != FOR_EVER).then(|| clock::timespec(until.saturating_sub(clock::now())));
    poll(fds, timeout.as_ref()).map(drop).map_err(|_| Interrupted)
}
