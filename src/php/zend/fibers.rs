//! What the engine is doing with fibers just now.

use super::engine::INTERNAL_FUNCTION;
use super::ffi::{self, executor};
use super::state::{running_code, shutting_down};
use ext_php_rs::types::ZendObject;
use std::cell::Cell;
use std::ffi::c_void;
use std::iter::successors;

thread_local! {
    /// No code was running when a shutdown last switched from the main stack to a fiber.
    static ENGINE_SWITCHED: Cell<bool> = const { Cell::new(false) };
}

/// PHP forbids it in signal handlers, in a fiber that is being destroyed, and before 8.4 in destructors.
pub fn may_switch_fibers() -> bool {
    // SAFETY: it reads one counter.
    !unsafe { ffi::zend_fiber_switch_blocked() } && !in_destroyed_fiber()
}

fn in_destroyed_fiber() -> bool {
    const DESTROYED: u8 = 1 << 2;
    // SAFETY: the executor globals are valid during a request, and a fiber's flags follow its object.
    unsafe {
        let fiber = (*executor()).active_fiber.cast::<ZendObject>();
        !fiber.is_null() && *fiber.add(1).cast::<u8>() & DESTROYED != 0
    }
}

/// For start-up only.
pub fn watch_fiber_switches() {
    extern "C" fn switching(from: *mut c_void, _: *mut c_void) {
        // SAFETY: the executor globals are valid during a request.
        if shutting_down() && from == unsafe { (*executor()).main_fiber_context.cast() } {
            ENGINE_SWITCHED.set(!running_code());
        }
    }
    // SAFETY: this runs at start-up, and the library is never unmapped.
    unsafe { ffi::zend_observer_fiber_switch_register(switching) };
}

/// During shutdown: whether the engine is unwinding a suspended fiber, and not because running code dropped it.
pub fn engine_destroys_fiber() -> bool {
    in_destroyed_fiber() && ENGINE_SWITCHED.get()
}

/// A coroutine has a stack of its own, so this tells a fiber within it from one around it.
pub fn has_fiber_on_stack() -> bool {
    // SAFETY: the executor globals are valid during a request, and so are the running frames and their functions.
    unsafe {
        let frames = successors((*executor()).current_execute_data.as_ref(), |frame| frame.prev_execute_data.as_ref());
        // A fiber's first frame is of an internal function without a name. So may a coroutine's be, but it has no caller.
        let mut called =
            frames.filter(|frame| !frame.prev_execute_data.is_null()).filter_map(|frame| frame.func.as_ref());
        called.any(|function| function.type_ == INTERNAL_FUNCTION && function.common.function_name.is_null())
    }
}
