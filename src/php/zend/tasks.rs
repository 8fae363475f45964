//! Which fiber or coroutine is running. Fibers get odd numbers and coroutines even ones, and none is used twice.

use super::ffi::{self, executor};
use super::{fibers, swoole};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ffi::c_void;

/// The unfinished fibers that have used a lock. A fiber's address may be reused, so it can't be its number.
#[derive(Default)]
struct KnownFibers {
    by_context: HashMap<usize, u64, foldhash::fast::RandomState>,
    unfinished: HashSet<u64, foldhash::fast::RandomState>,
    count: u64,
}

thread_local! {
    static FIBERS: RefCell<KnownFibers> = RefCell::default();
}

pub fn watch_fibers() {
    extern "C" fn finished(context: *mut c_void) {
        let _ = FIBERS.try_with(|fibers| {
            let fibers = &mut *fibers.borrow_mut();
            fibers.by_context.remove(&context.addr()).map(|task| fibers.unfinished.remove(&task))
        });
    }
    // SAFETY: this runs at start-up, and the library is never unmapped.
    unsafe { ffi::zend_observer_fiber_destroy_register(finished) };
}

/// A fatal error leaves fibers behind without a word.
pub fn forget_fibers() {
    let _ = FIBERS.try_with(|fibers| {
        let fibers = &mut *fibers.borrow_mut();
        fibers.by_context.clear();
        fibers.unfinished.clear();
    });
}

fn coroutine() -> Option<u64> {
    swoole::get()?.running_coroutine().map(|id| 2 * id as u64)
}

fn fiber(context: usize) -> u64 {
    FIBERS.with_borrow_mut(|fibers| {
        let known = fibers.by_context.get(&context).copied().filter(|task| fibers.unfinished.contains(task));
        known.unwrap_or_else(|| {
            fibers.count += 1;
            let task = 2 * fibers.count - 1;
            fibers.by_context.insert(context, task);
            fibers.unfinished.insert(task);
            task
        })
    })
}

/// Ends a fiber's task. If the fiber runs on, it does so as another task.
pub fn finish(task: u64) {
    FIBERS.with_borrow_mut(|fibers| fibers.unfinished.remove(&task));
}

#[inline]
pub fn in_fiber() -> bool {
    // SAFETY: the executor globals are valid during a request.
    unsafe { !(*executor()).active_fiber.is_null() }
}

#[inline]
pub fn current() -> u64 {
    if !in_fiber() && swoole::is_known_absent() { 0 } else { look_up() }
}

#[inline(never)]
fn look_up() -> u64 {
    // SAFETY: the executor globals are valid during a request.
    let (active, context) = unsafe { ((*executor()).active_fiber, (*executor()).current_fiber_context) };
    match coroutine() {
        Some(task) if active.is_null() || !fibers::has_fiber_on_stack() => task,
        None if active.is_null() => 0,
        _ => fiber(context.addr()),
    }
}

pub fn finished(task: u64) -> bool {
    match task {
        0 => false,
        _ if task % 2 == 1 => !FIBERS.with_borrow(|fibers| fibers.unfinished.contains(&task)),
        _ => swoole::get().is_some_and(|swoole| swoole.has_finished((task / 2) as i64)),
    }
}

pub fn in_coroutine() -> bool {
    coroutine().is_some()
}
