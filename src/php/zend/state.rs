//! Where the engine stands: starting, running a script, exiting or shutting down.

use super::ffi::{self, executor};
use ext_php_rs::types::ZendStr;
use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

/// The path is valid for the whole request, and so for as long as anything that is borrowed during a call.
#[inline(always)]
pub fn script<T>(_call: &T) -> &[u8] {
    // SAFETY: the SAPI globals are valid during a request, and the path is null or a C string that lasts as long.
    unsafe {
        let path = (*ffi::sapi()).request_info.path_translated;
        if path.is_null() { &[] } else { CStr::from_ptr(path).to_bytes() }
    }
}

/// Has `notice` called at each error that is fatal unless a handler takes it. For start-up only.
pub fn watch_fatal_errors(notice: fn()) {
    /// `E_FATAL_ERRORS`.
    const FATAL: c_int = 1 | 4 | 16 | 64 | 256 | 4096;
    static NOTICE: OnceLock<fn()> = OnceLock::new();
    extern "C" fn raised(kind: c_int, _: *mut ZendStr, _: u32, _: *mut ZendStr) {
        if let Some(notice) = NOTICE.get().filter(|_| kind & FATAL != 0) {
            notice();
        }
    }
    NOTICE.get_or_init(|| notice);
    // SAFETY: this runs at start-up, and the library is never unmapped.
    unsafe { ffi::zend_observer_error_register(raised) };
}

/// Whether a fatal error has ended the script.
pub fn has_died() -> bool {
    // SAFETY: the compiler globals are valid during a request.
    shutting_down() && unsafe { (*ffi::ext_php_rs_compiler_globals()).unclean_shutdown }
}

/// Whether `exit` is unwinding the stack.
pub fn exiting() -> bool {
    // SAFETY: the executor globals are valid during a request, and the exception is null or an object.
    unsafe { !(*executor()).exception.is_null() && ffi::zend_is_unwind_exit((*executor()).exception) }
}

/// Whether any function is on PHP's stack.
pub fn running_code() -> bool {
    // SAFETY: the executor globals are valid during a request.
    unsafe { !(*executor()).current_execute_data.is_null() }
}

#[inline]
pub fn shutting_down() -> bool {
    // SAFETY: the executor globals are valid during a request.
    unsafe { (*executor()).flags & ffi::EG_FLAGS_IN_SHUTDOWN != 0 }
}

/// Whether PHP's start-up is over. A module that is loaded after that is on no list of request hooks.
pub fn started() -> bool {
    // SAFETY: it reads one flag.
    unsafe { ffi::php_get_module_initialized() != 0 }
}

/// Makes this request's end call the hooks of all modules, as `dl()` does.
pub fn call_all_hooks() {
    // SAFETY: the executor globals are valid during a request, and each request resets the flag.
    unsafe { (*executor()).full_tables_cleanup = true };
}
