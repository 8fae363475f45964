//! The extension as PHP sees it: the module and its hooks.

mod arguments;
mod callbacks;
mod examiner;
mod exceptions;
mod hooks;
mod host;
mod instance;
mod methods;
mod misspelt;
mod on_lost;
mod pdo;
mod scheduler;
mod settings;
mod thread;
mod values;
#[allow(unsafe_code)]
mod zend;

use crate::locker::{ThreadState, end_unfinished_transactions, forget_unfinished_transactions};
use ext_php_rs::prelude::*;
use hooks::{hook, with_teardown};
use host::{LOADED_LATE, existing_thread_state};
use settings::Ini;
use std::sync::atomic::Ordering::Relaxed;

extern "C" fn start(_: i32, module: i32) -> i32 {
    hook(|| {
        crate::sys::fork::watch();
        LOADED_LATE.store(zend::state::started(), Relaxed);
        exceptions::register();
        methods::register();
        examiner::register();
        zend::swoole::forget();
        zend::tasks::watch_fibers();
        zend::fibers::watch_fiber_switches();
        zend::interrupt::watch(on_lost::report_losses);
        zend::state::watch_fatal_errors(|| existing_thread_state().into_iter().for_each(ThreadState::note_error));
        zend::ini::register::<Ini>(module);
        if let Some(problem) = misspelt::check_at_start_up() {
            zend::ini::warn(&problem);
        }
    })
}

extern "C" fn stop(_: i32, module: i32) -> i32 {
    hook(|| zend::ini::unregister(module))
}

extern "C" fn begin_request(_: i32, _: i32) -> i32 {
    hook(zend::ini::follow_pools_environment::<Ini>)
}

/// It comes after destructors, and before a session that is still open is written.
extern "C" fn after_destructors(_: i32, _: i32) -> i32 {
    hook(|| {
        with_teardown(|teardown| {
            end_unfinished_transactions();
            teardown.after_destructors();
        });
        scheduler::release_php_values();
    })
}

/// The last hook of a request: it comes after destructors and after the session is written.
extern "C" fn end_request() -> i32 {
    hook(|| {
        forget_unfinished_transactions();
        with_teardown(|teardown| teardown.end());
        scheduler::end_request();
        zend::tasks::forget_fibers();
        zend::engine::forget_bailout();
    })
}

#[allow(unsafe_code)]
#[php_module]
pub fn get_module(module: ModuleBuilder) -> ModuleBuilder {
    module
        .globals(&thread::LIFE)
        .startup_function(start)
        .shutdown_function(stop)
        .request_startup_function(begin_request)
        .request_shutdown_function(after_destructors)
        .post_deactivate_function(end_request)
        .info_function(zend::ini::phpinfo::<Ini>)
}
