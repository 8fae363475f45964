//! The engine's interrupt: a flag that any thread may set, and a hook that PHP then calls between two instructions.

use super::engine::{self, guarded, unless_unwinding};
use super::ffi::{self, executor};
use crate::error::Result;
use ext_php_rs::zend::ExecuteData;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Hook = Option<unsafe extern "C" fn(*mut ExecuteData)>;

/// The hook that was there before ours, and our work. Both are written only at start-up.
static mut HOOKS: (Hook, fn()) = (None, || {});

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

/// Has `work` done at each interrupt, unless an exception or a fatal error is on its way up. For start-up only.
pub fn watch(work: fn()) {
    unsafe extern "C" fn interrupted(data: *mut ExecuteData) {
        // SAFETY: `HOOKS` doesn't change during a request, and the earlier hook gets what the engine gave us. As in a
        // signal handler, fibers must not switch. Nothing is left to drop when a fatal error goes on.
        unsafe {
            let (earlier, work) = HOOKS;
            if let Some(earlier) = earlier {
                earlier(data);
            }
            if unless_unwinding().is_ok() && !engine::has_died() {
                ffi::zend_fiber_switch_block();
                let _ = catch_unwind(work);
                ffi::zend_fiber_switch_unblock();
                engine::resume_bailout();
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
