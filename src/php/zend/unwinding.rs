//! Running PHP code while an exception, `exit` or a fatal error is on its way up, as a `finally` block would.

use super::engine::BAILED_OUT;
use super::ffi::{self, executor};
use super::state;
use crate::error::Result;
use ext_php_rs::boxed::ZBox;
use std::ptr::null_mut;

/// One chunk of PHP's allocator.
const SPARE_MEMORY: usize = 2 << 20;

/// Whether a fatal error is on its way up, or has ended the script.
pub fn is_fatal() -> bool {
    BAILED_OUT.get() || state::has_died()
}

/// `None` if `work` failed. What it throws is dropped if something was on its way up before, but `exit` is not.
pub fn regardless<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    let (is_fatal, had_bailed_out) = (is_fatal(), BAILED_OUT.take());
    // SAFETY: the globals are valid during a request. The exception is set aside and put back, as the engine does around
    // a destructor, and its reference moves with it.
    unsafe {
        let (earlier, instruction) = ((*executor()).exception, (*executor()).opline_before_exception);
        (*executor()).exception = null_mut();
        if is_fatal {
            // The error may have been a lack of memory. PHP restores its limit when the request ends.
            let limit = (*ffi::ext_php_rs_process_globals()).memory_limit as usize;
            ffi::zend_set_memory_limit(limit.saturating_add(SPARE_MEMORY));
        }
        let outcome = work().ok();
        if state::exiting() && !is_fatal {
            drop(earlier.as_mut().map(|earlier| ZBox::from_raw(earlier)));
        } else if !earlier.is_null() || is_fatal {
            ffi::zend_clear_exception();
            ((*executor()).exception, (*executor()).opline_before_exception) = (earlier, instruction);
        }
        BAILED_OUT.set(BAILED_OUT.get() || had_bailed_out);
        outcome
    }
}
