//! A thread that checks twice a second whether the files that we have mapped are still in place.
//!
//! It spares requests that system call, and it acts while PHP sits idle. Each PHP thread has at most one.

use super::clock::{MILLI, Nanos};
use super::{fork, without_signals};
use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop};
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub const INTERVAL: Nanos = 500 * MILLI;

const RUNNING: u8 = 0;
/// The thread is to pause when it next wakes. A pause that ends sooner costs no system call.
const PAUSING: u8 = 1;
const PAUSED: u8 = 2;
const STOPPED: u8 = 3;

thread_local! {
    /// It has no destructor, because those run too late in a PHP process.
    static CURRENT: RefCell<ManuallyDrop<Weak<Watchdog>>> = const { RefCell::new(ManuallyDrop::new(Weak::new())) };
}

pub trait PeriodicCheck: Send + Sync {
    fn check(&self);
}

/// Has a `PeriodicCheck` run until this is dropped. The thread ends with its last watch.
pub struct Watch {
    watchdog: Rc<Watchdog>,
    check: Arc<dyn PeriodicCheck>,
    urgent: bool,
}

struct Watchdog {
    shared: Arc<WatchdogState>,
    thread: Option<JoinHandle<()>>,
    /// A forked child has no such thread, and its copy of the mutex may be locked.
    forks: u64,
    urgent_watches: Cell<usize>,
}

#[derive(Default)]
struct WatchdogState {
    state: AtomicU8,
    checks: Mutex<Vec<Arc<dyn PeriodicCheck>>>,
}

impl Watch {
    /// For a check that other processes wait for. `None` if no thread can be started.
    pub fn start(check: Arc<dyn PeriodicCheck>) -> Option<Self> {
        let watch = Self::new(Watchdog::current().or_else(Watchdog::start)?, check, true);
        watch.resume();
        Some(watch)
    }

    /// For a check that isn't worth a thread, and that matters only while PHP runs. `None` if there is no thread yet.
    pub fn if_running(check: Arc<dyn PeriodicCheck>) -> Option<Self> {
        Some(Self::new(Watchdog::current()?, check, false))
    }

    fn new(watchdog: Rc<Watchdog>, check: Arc<dyn PeriodicCheck>, urgent: bool) -> Self {
        watchdog.shared.checks().push(Arc::clone(&check));
        watchdog.urgent_watches.set(watchdog.urgent_watches.get() + usize::from(urgent));
        Self { watchdog, check, urgent }
    }

    /// Lets the thread rest until `resume`, unless another watch needs it. Otherwise a thousand waiters would keep a
    /// thousand threads ticking.
    pub fn pause(&self) {
        if self.watchdog.urgent_watches.get() == 1 {
            let _ = self.watchdog.shared.state.compare_exchange(RUNNING, PAUSING, SeqCst, SeqCst);
        }
    }

    pub fn resume(&self) {
        if self.watchdog.shared.state.swap(RUNNING, SeqCst) == PAUSED {
            self.watchdog.unpark();
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if self.watchdog.forks == fork::count() {
            self.watchdog.shared.checks().retain(|check| !Arc::ptr_eq(check, &self.check));
            self.watchdog.urgent_watches.set(self.watchdog.urgent_watches.get() - usize::from(self.urgent));
        }
    }
}

impl Watchdog {
    fn current() -> Option<Rc<Self>> {
        CURRENT.with_borrow(|current| current.upgrade()).filter(|watchdog| watchdog.forks == fork::count())
    }

    fn start() -> Option<Rc<Self>> {
        let shared = Arc::new(WatchdogState::default());
        let theirs = Arc::clone(&shared);
        let builder = thread::Builder::new().name("slock-watchdog".into()).stack_size(256 << 10);
        let thread = without_signals(|| builder.spawn(move || theirs.run())).ok()?;
        let watchdog = Rc::new(Self { shared, thread: Some(thread), forks: fork::count(), urgent_watches: 0.into() });
        CURRENT.with_borrow_mut(|current| **current = Rc::downgrade(&watchdog));
        Some(watchdog)
    }

    fn unpark(&self) {
        if let Some(thread) = &self.thread {
            thread.thread().unpark();
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if self.forks != fork::count() {
            return mem::forget(self.thread.take());
        }
        self.shared.state.store(STOPPED, SeqCst);
        self.unpark();
        let _ = self.thread.take().map(JoinHandle::join);
        let _ = CURRENT.try_with(|current| **current.borrow_mut() = Weak::new());
    }
}

impl WatchdogState {
    fn checks(&self) -> MutexGuard<'_, Vec<Arc<dyn PeriodicCheck>>> {
        super::locked(&self.checks)
    }

    fn run(&self) {
        while self.state.load(SeqCst) != STOPPED {
            thread::park_timeout(Duration::from_nanos(INTERVAL));
            let _ = self.state.compare_exchange(PAUSING, PAUSED, SeqCst, SeqCst);
            while self.state.load(SeqCst) == PAUSED {
                thread::park();
            }
            for check in self.checks().iter() {
                check.check();
            }
        }
    }
}
