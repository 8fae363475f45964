//! What the hooks of the module and of its threads share.

use super::host::{PHP, Php, existing_thread_state};
use crate::locker::Teardown;
use std::panic::catch_unwind;

pub fn with_teardown(act: impl FnOnce(Teardown<Php>)) {
    if let Some(thread_state) = existing_thread_state() {
        act(Teardown::new(thread_state, &PHP));
    }
}

/// Keeps a panic from reaching the engine, and returns its code for success or failure.
pub fn hook(work: impl FnOnce() + std::panic::UnwindSafe) -> i32 {
    if catch_unwind(work).is_ok() { 0 } else { -1 }
}
