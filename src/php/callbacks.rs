//! The callbacks that an object was made with, and the calling of `onLost`.

use super::exceptions;
use super::host::{PHP, existing_session};
use super::zend::{configuration, engine, interrupt};
use crate::error::{Result, fail};
use crate::locker::{LossReporter, ObjectId};
use ext_php_rs::types::Zval;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

thread_local! {
    /// The objects that have an `onLost`.
    static WATCHERS: RefCell<BTreeMap<ObjectId, Weak<Callbacks>>> = const { RefCell::new(BTreeMap::new()) };
}

pub struct Callbacks {
    /// `$sleep` and `$onLost`, each a closure or null. The cycle collector wants them side by side.
    pub values: [Zval; 2],
    object: ObjectId,
}

impl Callbacks {
    pub fn new(object: ObjectId, sleep: Option<Zval>, on_lost: Option<Zval>) -> Rc<Self> {
        let watches = on_lost.is_some();
        let callbacks = Rc::new(Self { values: [sleep, on_lost].map(Option::unwrap_or_default), object });
        if watches {
            WATCHERS.with_borrow_mut(|watchers| watchers.insert(object, Rc::downgrade(&callbacks)));
        }
        callbacks
    }

    pub fn sleep(&self) -> Option<&Zval> {
        Some(&self.values[0]).filter(|sleep| sleep.is_object())
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        let _ = WATCHERS.try_with(|watchers| watchers.borrow_mut().remove(&self.object));
    }
}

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
    let Some(session) = existing_session() else { return };
    let others_wait = LossReporter::new(session, &PHP).report(may_throw, |object, loss| {
        let on_lost = |callbacks: Rc<Callbacks>| callbacks.values[1].shallow_clone();
        let found = WATCHERS.with_borrow(|watchers| watchers.get(&object)?.upgrade()).map(on_lost);
        found.map_or(Ok(()), |on_lost| engine::call(&on_lost, &mut [exceptions::lost(&loss)?]).map(drop))
    });
    interrupt::on_fiber_switch(others_wait);
}
