//! Makes each of Revolt's callbacks a task of its own, though Revolt runs one after another on the same fiber.
//!
//! Revolt clears a fiber's local storage after each callback. So a callback that uses a lock gets an object there, and
//! has ended once we have the only reference to that object.

use super::event_loop::revolt_driver;
use crate::error::Result;
use crate::php::exceptions::throw;
use crate::php::zend::frame::Frame;
use crate::php::zend::method::method;
use crate::php::zend::{engine, tasks};
use ext_php_rs::types::Zval;
use foldhash::HashMap;
use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};

#[derive(Default)]
struct RevoltCallbacks {
    /// Our `FiberLocal`.
    storage: Option<Zval>,
    /// By task. They are plain objects, so dropping one runs no PHP code.
    markers: HashMap<u64, Zval>,
    /// With this many markers, those of ended callbacks are cleared away.
    sweep_at: usize,
}

thread_local! {
    /// Never dropped: by then its PHP values are gone.
    static CALLBACKS: RefCell<Option<ManuallyDrop<RevoltCallbacks>>> = const { RefCell::new(None) };
}

fn with_callbacks<T>(act: impl FnOnce(&mut RevoltCallbacks) -> T) -> T {
    CALLBACKS.with_borrow_mut(|callbacks| act(callbacks.get_or_insert_default()))
}

pub fn has_ended(task: u64) -> bool {
    with_callbacks(|callbacks| callbacks.markers.get(&task).is_some_and(engine::is_only_reference))
}

/// Must come first in each call that is made in a fiber. It may run PHP code.
#[cold]
pub fn notice_callback() -> Result<()> {
    if revolt_driver().is_none() || tasks::in_coroutine() {
        return Ok(());
    }
    let task = tasks::current();
    if has_ended(task) {
        tasks::finish(task);
    } else if with_callbacks(|callbacks| callbacks.markers.contains_key(&task)) {
        return Ok(());
    }
    let marker = engine::instantiate("stdClass", &mut [])?;
    engine::call_method(&storage()?, "set", &mut [marker.shallow_clone()])?;
    with_callbacks(|callbacks| {
        if callbacks.markers.len() >= callbacks.sweep_at {
            callbacks
                .markers
                .extract_if(|_, marker| engine::is_only_reference(marker))
                .for_each(|(task, _)| tasks::finish(task));
            callbacks.sweep_at = 2 * callbacks.markers.len() + 16;
        }
        callbacks.markers.insert(tasks::current(), marker);
    });
    Ok(())
}

fn storage() -> Result<Zval> {
    fn no_value(_: &Frame, _: &mut Zval) -> Result<()> {
        Ok(())
    }
    if let Some(storage) = with_callbacks(|callbacks| callbacks.storage.as_ref().map(Zval::shallow_clone)) {
        return Ok(storage);
    }
    let initializer = engine::closure(&method!(c"initializer" => no_value() -> ty::NONE))?;
    let storage = engine::instantiate("Revolt\\EventLoop\\FiberLocal", &mut [initializer])?;
    Ok(with_callbacks(|callbacks| callbacks.storage.get_or_insert_with(|| storage.shallow_clone()).shallow_clone()))
}

/// Called when PHP's memory is no longer valid.
pub fn forget_request() {
    if let Some(callbacks) = CALLBACKS.take() {
        let RevoltCallbacks { storage, markers, .. } = ManuallyDrop::into_inner(callbacks);
        storage.into_iter().chain(markers.into_values()).for_each(mem::forget);
    }
}
