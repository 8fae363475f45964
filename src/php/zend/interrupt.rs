//! The engine's interrupt: a flag that any thread may set, and a hook that PHP then calls between two instructions.

use super::engine::{self, guarded, unless_unwinding};
use super::ffi::{self, executor};
use super::{state, tasks};
use crate::error::Result;
use ext_php_rs::zend::ExecuteData;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Hook = Option<unsafe extern "C" fn(*mut ExecuteData)>;

/// The hook that was there before ours, and our work. Both are written only at start-up.
static mut HOOKS: (Hook, fn(bool)) = (None, |_| {});

thread_local! {
    static ON_FIBER_SWITCH: Cell<bool> = const { Cell::new(false) };
}

/// This thread's flag. It must not be used once PHP is done with the thread.
fn flag() -> &'static AtomicBool {
    // SAFETY: the flag is one byte that signal handlers set, whichever type the PHP version gives it.
    unsafe { AtomicBool::from_ptr((&raw mut (*executor()).vm_interrupt).cast()) }
}

/// A function by which any thread can interrupt this one. It must not be called after this request.
pub fn interrupter() -> impl Fn() + Send + 'static {
    let flag = flag();
    move || flag.store(true, Relaxed)
}

/// Whether this thread is to be interrupted whenever another fiber begins to run.
pub fn on_fiber_switch(wanted: bool) {
    ON_FIBER_SWITCH.set(wanted);
}

/// The instruction that an exception may be blamed on, if there is one.
///
/// An interrupt comes before the frame's instruction has run, but the engine unwinds a frame as if it had. After an
/// instruction that passes an argument, for example, it frees that argument. If the interrupt comes just after a call,
/// that call can take the blame instead.
fn instruction_to_throw_from(frame: &ExecuteData) -> Option<*const ffi::zend_op> {
    const MUST_RUN: [&str; 7] =
        ["SEND_", "DO_", "CALLABLE_CONVERT", "ROPE_", "END_SILENCE", "FAST_", "DISCARD_EXCEPTION"];
    // SAFETY: a user function's frame points at one of its instructions, and each of those has a static name.
    unsafe {
        let Some(function) = frame.func.as_ref().filter(|function| function.type_ != engine::INTERNAL_FUNCTION) else {
            return Some(frame.opline);
        };
        let is = |instruction: *const ffi::zend_op, start: &str| {
            CStr::from_ptr(ffi::zend_get_opcode_name((*instruction).opcode)).to_bytes()["ZEND_".len()..]
                .starts_with(start.as_bytes())
        };
        if !MUST_RUN.iter().any(|start| is(frame.opline, start)) {
            return Some(frame.opline);
        }
        (frame.opline > function.op_array.opcodes).then(|| frame.opline.sub(1)).filter(|&before| is(before, "DO_"))
    }
}

/// Has `work` done at each interrupt, unless an exception or a fatal error is on its way up. It is told whether it may
/// throw. For start-up only.
pub fn watch(work: fn(bool)) {
    unsafe extern "C" fn interrupted(data: *mut ExecuteData) {
        // SAFETY: `HOOKS` doesn't change during a request, and the engine passes the running frame. Its instruction is
        // changed only to one from which the engine can unwind it. Nothing is left to drop when a fatal error goes on.
        unsafe {
            let (earlier, work) = HOOKS;
            if let Some(earlier) = earlier {
                earlier(data);
            }
            if data.is_null() || unless_unwinding().is_err() || state::has_died() {
                return;
            }
            let (next, thrower) = ((*data).opline, instruction_to_throw_from(&*data));
            (*data).opline = thrower.unwrap_or(next);
            // As in a signal handler, fibers must not switch. But a coroutine can, and would take that rule to others.
            let blocks_fibers = !tasks::in_coroutine();
            if blocks_fibers {
                ffi::zend_fiber_switch_block();
            }
            let _ = catch_unwind(|| work(thrower.is_some()));
            if blocks_fibers {
                ffi::zend_fiber_switch_unblock();
            }
            engine::resume_bailout();
            if unless_unwinding().is_ok() {
                (*data).opline = next;
            }
        }
    }
    extern "C" fn switching(_: *mut c_void, _: *mut c_void) {
        if ON_FIBER_SWITCH.get() {
            flag().store(true, Relaxed);
        }
    }
    // SAFETY: this runs at start-up on one thread, after the engine has reset its hook. The library is never unmapped.
    unsafe {
        HOOKS = (ffi::zend_interrupt_function, work);
        ffi::zend_interrupt_function = Some(interrupted);
        ffi::zend_observer_fiber_switch_register(switching);
    }
}

/// Does what the VM does between opcodes when a signal or the time limit has come.
pub fn run() -> Result<()> {
    unless_unwinding()?;
    if !flag().swap(false, Relaxed) {
        return Ok(());
    }
    // SAFETY: `timed_out` is a flag like the other. This runs inside a method call, as the engine's own checks after
    // such a call do.
    guarded(|| unsafe {
        if AtomicBool::from_ptr((&raw mut (*executor()).timed_out).cast()).load(Relaxed) {
            ffi::zend_timeout();
        } else if let Some(interrupt) = ffi::zend_interrupt_function {
            interrupt((*executor()).current_execute_data);
        }
    })
}
