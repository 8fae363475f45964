//! Calls `onLost` from the engine's interrupt, where that is safe.

use super::callbacks::Callbacks;
use super::exceptions;
use super::host::{PHP, existing_thread_state};
use super::zend::{configuration, engine, interrupt};
use crate::error::{Result, fail};
use crate::locker::LossReporter;

/// For each minor version of PHP, the first patch release whose tracing JIT is trusted. An older one may resume at the
/// wrong instruction after an interrupt: 8.1.13 skips statements, and such bugs were still being fixed in 2026.
const TRUSTED_TRACING_JIT: [[u32; 3]; 5] = [[8, 1, u32::MAX], [8, 2, 32], [8, 3, 32], [8, 4, 27], [8, 5, 9]];

/// Code from OPcache's function JIT loses the variables that it keeps in registers when it is interrupted.
pub fn check_interrupts_are_safe() -> Result<()> {
    let is_on = |name| configuration::setting(name).is_some_and(|value| configuration::is_true(&value));
    let is_enabled = is_on("opcache.enable") && (!configuration::is_cli() || is_on("opcache.enable_cli"));
    if !is_enabled || !is_on("opcache.jit_buffer_size") {
        return Ok(());
    }
    let version = configuration::php_version();
    let is_old = || TRUSTED_TRACING_JIT.iter().any(|trusted| version[..2] == trusted[..2] && version < *trusted);
    // The last three digits are the use of registers, the trigger, of which 5 is tracing, and the level.
    match &configuration::setting("opcache.jit").unwrap_or_default().to_ascii_lowercase()[..] {
        b"function" | [.., b'1' | b'2', b'0'..=b'4', b'1'..=b'5'] => Err(fail!(
            Unsupported,
            "onLost interrupts PHP, and code from the function JIT then computes wrong results. Set opcache.jit to \
             tracing or disable, or leave out onLost."
        )),
        b"tracing" | b"on" | b"yes" | b"true" | b"1" | [.., b'5', b'1'..=b'5'] if is_old() => Err(fail!(
            Unsupported,
            "onLost interrupts PHP, and code from the tracing JIT of this PHP release may then compute wrong results. \
             Set opcache.jit to disable, update PHP to the latest release of 8.2 or later, or leave out onLost."
        )),
        _ => Ok(()),
    }
}

/// The work of the engine's interrupt. What a callback throws stays pending, and so reaches the holder's code.
pub fn report_losses(may_throw: bool) {
    let Some(thread_state) = existing_thread_state() else { return };
    let others_wait = LossReporter::new(thread_state, &PHP).report(may_throw, |object, loss| {
        Callbacks::on_lost(object)
            .map_or(Ok(()), |on_lost| engine::call(&on_lost, &mut [exceptions::lost(&loss)?]).map(drop))
    });
    interrupt::on_fiber_switch(others_wait);
}
