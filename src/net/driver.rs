//! Decides who runs the reactor: PHP's thread while it blocks in a call, and a background thread while PHP is away or
//! yields.
//!
//! While PHP keeps making blocking calls, the background thread naps without watching the sockets, so a call wakes no
//! second thread. Once a nap has passed without a call, it watches them.

use super::bell::Bell;
use super::reactor::Reactor;
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::task::{Context, Poll, Waker};
use std::thread::{self, JoinHandle};

const NAP: Nanos = 50 * MILLI;

pub struct Driver {
    shared: Arc<Shared>,
    foreground_waker: Waker,
    thread: Option<JoinHandle<()>>,
    /// Whether something can be sent only once an answer has come.
    pub has_backlog: Box<dyn Fn() -> bool>,
}

struct Shared {
    reactor: Arc<Reactor>,
    /// Wakes PHP's thread.
    foreground: Arc<Bell>,
    /// Rises when a blocking call begins and when it ends, so it is odd during one.
    calls: AtomicU64,
    /// PHP's last step yielded, and so relies on the background thread for its answer.
    yielding: AtomicBool,
    background_watches: AtomicBool,
    /// `FOR_EVER` while the background thread works out how long to sleep.
    background_wakes_at: AtomicU64,
    stopping: AtomicBool,
}

impl Driver {
    pub fn start() -> io::Result<Self> {
        let mut driver = Self::new()?;
        driver.start_thread()?;
        Ok(driver)
    }

    /// Nothing runs while PHP is away until `start_thread` has been called.
    pub fn new() -> io::Result<Self> {
        let shared = Arc::new(Shared {
            reactor: Arc::new(Reactor::new()?),
            foreground: Arc::new(Bell::new()?),
            calls: AtomicU64::new(0),
            yielding: AtomicBool::new(false),
            background_watches: AtomicBool::new(false),
            background_wakes_at: AtomicU64::new(FOR_EVER),
            stopping: AtomicBool::new(false),
        });
        Ok(Self {
            foreground_waker: Arc::clone(&shared.foreground).into(),
            shared,
            thread: None,
            has_backlog: Box::new(|| false),
        })
    }

    pub fn start_thread(&mut self) -> io::Result<()> {
        let shared = Arc::clone(&self.shared);
        #[cfg(test)]
        if super::simulated::is_on() {
            let step = move |has_input| shared.reactor.step(has_input);
            super::simulated::request(super::simulated::Request::Drive(Box::new(step)));
            return Ok(());
        }
        let start = || thread::Builder::new().name("slock".into()).spawn(move || shared.serve());
        self.thread = Some(crate::sys::without_signals(start)?);
        Ok(())
    }

    pub fn reactor(&self) -> &Arc<Reactor> {
        &self.shared.reactor
    }

    /// Runs the reactor until `work` is done, for at most `limit`, or until a signal comes.
    pub fn block_on<T>(&self, mut work: Pin<&mut (impl Future<Output = T> + ?Sized)>, limit: Nanos) -> Poll<T> {
        let Shared { reactor, foreground, calls, yielding, .. } = &*self.shared;
        let mut context = Context::from_waker(&self.foreground_waker);
        let end = clock::now().saturating_add(limit);
        yielding.store(false, SeqCst);
        calls.fetch_add(1, SeqCst);
        let mut over = false;
        let outcome = loop {
            foreground.reset();
            let outcome = work.as_mut().poll(&mut context);
            reactor.run_tasks();
            if outcome.is_ready() || over {
                break outcome;
            }
            over = reactor.turn(foreground, end.min(reactor.timers.next())).is_err() || clock::now() >= end;
            reactor.poll_tasks();
        };
        calls.fetch_add(1, SeqCst);
        self.leave();
        outcome
    }

    /// Polls `work` once. The background thread wakes `waker` when it is worth polling again.
    pub fn poll<T>(&self, work: Pin<&mut (impl Future<Output = T> + ?Sized)>, waker: &Waker) -> Poll<T> {
        self.shared.yielding.store(true, SeqCst);
        let outcome = work.poll(&mut Context::from_waker(waker));
        self.shared.reactor.run_tasks();
        self.leave();
        outcome
    }

    /// Has the background thread watch the sockets from now until the next blocking call.
    pub fn watch_sockets(&self) {
        self.shared.yielding.store(true, SeqCst);
        self.leave();
    }

    /// Starts what a dropped call has left to do, without waiting for anything.
    pub fn hand_over(&self) {
        self.shared.reactor.run_tasks();
        if (self.has_backlog)() {
            self.shared.yielding.store(true, SeqCst);
        }
        self.leave();
    }

    /// Wakes the background thread if it would otherwise miss something that PHP's thread leaves behind.
    fn leave(&self) {
        let shared = &*self.shared;
        let blind = if shared.background_watches.load(SeqCst) {
            shared.reactor.interests_changed.load(SeqCst)
        } else {
            shared.yielding.load(SeqCst)
        };
        if blind || shared.reactor.timers.next() < shared.background_wakes_at.load(SeqCst) {
            shared.reactor.background.ring();
        }
    }
}

impl Shared {
    fn serve(&self) {
        let (reactor, bell) = (&*self.reactor, &self.reactor.background);
        let mut calls_seen = 0;
        loop {
            bell.reset();
            self.background_wakes_at.store(FOR_EVER, SeqCst);
            if self.stopping.load(SeqCst) {
                return;
            }
            let worked = reactor.run_tasks();
            let calls = self.calls.load(SeqCst);
            let (php_blocks, php_was_away) = (calls % 2 == 1, calls == std::mem::replace(&mut calls_seen, calls));
            if php_blocks && worked {
                // It may have a new socket to watch.
                self.foreground.ring();
            }
            let watches = !php_blocks && (php_was_away || worked || self.yielding.load(SeqCst));
            self.background_watches.store(watches, SeqCst);
            let until = reactor.timers.next().min(if watches { FOR_EVER } else { clock::now() + NAP });
            self.background_wakes_at.store(until, SeqCst);
            if watches {
                reactor.interests_changed.store(false, SeqCst);
                let _ = reactor.turn(bell, until);
            } else {
                Reactor::nap(bell, until);
                if reactor.timers.next() <= clock::now() {
                    let _ = reactor.turn(bell, 0);
                }
            }
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.shared.stopping.store(true, SeqCst);
        self.shared.reactor.background.ring();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
        self.shared.reactor.drop_tasks();
    }
}
