//! Suspends tasks in an event loop, and resumes them from one callback when they are woken or their time is up.
//!
//! The loop watches our descriptor only while a task sleeps, so an idle loop ends as it would without SLock.

use super::event_loop::{EventLoop, Suspension, Watcher};
use super::wakeups::{TaskWaker, Wakeups};
use crate::error::{Result, fail};
use crate::locker::Sleeper;
use crate::php::exceptions::throw;
use crate::php::zend::engine;
use crate::php::zend::frame::Frame;
use crate::php::zend::method::method;
use crate::sys::alarm::Alarm;
use crate::sys::clock::{self, FOR_EVER, Nanos};
use ext_php_rs::types::Zval;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::{self, ManuallyDrop};
use std::sync::Arc;
use std::task::Waker;

/// After resuming this many tasks, the callback lets the loop serve others.
const MOST_PER_TURN: usize = 32;

/// Dropping a PHP value can run PHP code, so none is dropped while this is borrowed.
#[derive(Default)]
struct Dispatcher {
    wakeups: Arc<Wakeups>,
    last_id: u64,
    /// By the id of their `TaskWaker`, with their timeouts.
    sleeping: BTreeMap<u64, (Suspension, Nanos)>,
    timeouts: BTreeSet<(Nanos, u64)>,
    due: VecDeque<u64>,
    stream: Option<Zval>,
    watchers: Vec<Watcher>,
    /// A forked child's watchers of its parent's descriptor.
    inherited: Vec<Watcher>,
}

thread_local! {
    /// Never dropped: by then its PHP values are gone.
    static DISPATCHER: RefCell<Option<ManuallyDrop<Dispatcher>>> = const { RefCell::new(None) };
}

fn with_dispatcher<T>(act: impl FnOnce(&mut Dispatcher) -> T) -> T {
    DISPATCHER.with_borrow_mut(|dispatcher| {
        let dispatcher = dispatcher.get_or_insert_default();
        if dispatcher.wakeups.is_inherited() {
            dispatcher.start_afresh();
        }
        act(dispatcher)
    })
}

impl Dispatcher {
    /// In a forked child. The tasks that it inherited are resumed, and find that their operations were the parent's.
    fn start_afresh(&mut self) {
        mem::forget((mem::take(&mut self.wakeups), self.stream.take()));
        self.inherited.append(&mut self.watchers);
        self.due = self.sleeping.keys().copied().collect();
    }

    fn add(&mut self, id: u64, suspension: Suspension, timeout: Nanos) {
        self.sleeping.insert(id, (suspension, timeout));
        self.timeouts.insert((timeout, id));
        self.wakeups.ring_by(if self.due.is_empty() { timeout } else { Alarm::NOW });
    }

    fn remove(&mut self, id: u64) -> Option<Suspension> {
        let (suspension, timeout) = self.sleeping.remove(&id)?;
        self.timeouts.remove(&(timeout, id));
        Some(suspension)
    }

    fn collect_due(&mut self) {
        let now = clock::now();
        let mut late = Vec::new();
        while self.timeouts.first().is_some_and(|&(timeout, _)| timeout <= now) {
            late.extend(self.timeouts.pop_first().map(|(_, id)| id));
        }
        let next_timeout = self.timeouts.first().map_or(FOR_EVER, |&(timeout, _)| timeout);
        self.due.extend(self.wakeups.take_woken(next_timeout).into_iter().chain(late));
    }

    fn next_due(&mut self) -> Option<Suspension> {
        loop {
            let id = self.due.pop_front()?;
            if let Some(suspension) = self.remove(id) {
                return Some(suspension);
            }
        }
    }

    /// Ends a turn, and returns the watchers to cancel.
    fn end_turn(&mut self) -> Vec<Watcher> {
        let mut unwanted = Vec::new();
        if self.sleeping.is_empty() {
            self.due.clear();
            unwanted.append(&mut self.watchers);
        }
        if self.due.is_empty() {
            unwanted.append(&mut self.inherited);
        } else {
            self.wakeups.ring_by(Alarm::NOW);
        }
        unwanted
    }
}

/// The event loop's callback.
fn dispatch(_: &Frame, _: &mut Zval) -> Result<()> {
    let most = with_dispatcher(|dispatcher| {
        dispatcher.collect_due();
        if dispatcher.inherited.is_empty() { MOST_PER_TURN } else { usize::MAX }
    });
    let resumed = (0..most).map_while(|_| with_dispatcher(Dispatcher::next_due)).try_for_each(|task| task.resume());
    if resumed.is_err() {
        // PHP can't be called while an exception is pending, so the rest is left to the next turn.
        with_dispatcher(|dispatcher| dispatcher.wakeups.ring_by(Alarm::NOW));
        return resumed;
    }
    with_dispatcher(Dispatcher::end_turn).into_iter().try_for_each(Watcher::cancel)
}

fn watch(event_loop: EventLoop) -> Result<()> {
    let is_stale = |watcher: &mut Watcher| watcher.is_in(event_loop) && watcher.is_stale();
    if let Some(stale) = with_dispatcher(|dispatcher| dispatcher.watchers.extract_if(.., is_stale).next()) {
        stale.cancel()?;
    }
    if with_dispatcher(|dispatcher| dispatcher.watchers.iter().any(|watcher| watcher.is_in(event_loop))) {
        return Ok(());
    }
    let callback = || {
        engine::closure(&method!(
            c"SLock\\dispatch" => dispatch(c"first": [ty::MIXED], c"second": [ty::MIXED] = c"null") -> ty::NONE
        ))
    };
    let watcher = event_loop.watch(&stream()?, callback)?;
    with_dispatcher(|dispatcher| dispatcher.watchers.push(watcher));
    Ok(())
}

fn stream() -> Result<Zval> {
    if let Some(stream) = with_dispatcher(|dispatcher| dispatcher.stream.as_ref().map(Zval::shallow_clone)) {
        return Ok(stream);
    }
    let descriptor = with_dispatcher(|dispatcher| dispatcher.wakeups.watchable()).map_err(|error| {
        fail!(Unusable, "SLock needs a descriptor to wait in an event loop: {error}. Raise the limit on open files.")
    })?;
    let stream = engine::stream(descriptor)?;
    with_dispatcher(|dispatcher| dispatcher.stream = Some(stream.shallow_clone()));
    Ok(stream)
}

/// Called late in a request, while PHP's memory is still valid.
pub fn release_php_values() {
    drop(DISPATCHER.with_borrow_mut(|dispatcher| dispatcher.as_mut()?.stream.take()));
}

/// Called when PHP's memory is no longer valid.
pub fn forget_request() {
    let Some(dispatcher) = DISPATCHER.take() else { return };
    let Dispatcher { wakeups, sleeping, stream, watchers, inherited, .. } = ManuallyDrop::into_inner(dispatcher);
    wakeups.close();
    sleeping.into_values().for_each(mem::forget);
    watchers.into_iter().chain(inherited).for_each(mem::forget);
    mem::forget(stream);
}

/// One call's sleeps in an event loop.
pub struct LoopSleeper {
    event_loop: EventLoop,
    signal: Arc<TaskWaker>,
    waker: Waker,
}

impl LoopSleeper {
    pub fn new(event_loop: EventLoop) -> Self {
        let signal = with_dispatcher(|dispatcher| {
            dispatcher.last_id += 1;
            Arc::new(TaskWaker::new(dispatcher.last_id, Arc::clone(&dispatcher.wakeups)))
        });
        Self { event_loop, waker: Arc::clone(&signal).into(), signal }
    }

    fn suspend(&self, timeout: Nanos) -> Result<()> {
        let suspension = self.event_loop.suspension()?;
        watch(self.event_loop)?;
        let id = self.signal.id;
        let mut outcome = Ok(());
        with_dispatcher(|dispatcher| dispatcher.add(id, suspension.clone(), timeout));
        if self.signal.fall_asleep() && !self.signal.is_inherited() {
            outcome = suspension.suspend();
        }
        if with_dispatcher(|dispatcher| dispatcher.remove(id)).is_some() {
            // The callback didn't resume this task, so it must run once more to see whether anyone still sleeps.
            with_dispatcher(|dispatcher| dispatcher.wakeups.ring_by(Alarm::NOW));
        }
        outcome
    }
}

impl Sleeper for LoopSleeper {
    fn waker(&self) -> &Waker {
        &self.waker
    }

    fn sleep(&mut self, time: Nanos) -> Result<bool> {
        let outcome = self.suspend(clock::now().saturating_add(time));
        self.signal.wake_up();
        if self.signal.is_inherited() {
            *self = Self::new(self.event_loop);
            // Another task forked. If this one tried again, both processes would do its work.
            outcome?;
            return Err(fail!(Unusable, "The process forked during this call, which was its parent's."));
        }
        outcome.map(|()| true)
    }
}
