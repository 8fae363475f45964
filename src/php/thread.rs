//! Ends a thread's state when PHP is done with the thread, or when the thread exits without telling PHP.

use super::hooks::{hook, with_teardown};
use super::host;
use ext_php_rs::zend::{ModuleGlobal, ModuleGlobals};
use std::cell::RefCell;
use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};

pub static LIFE: ModuleGlobals<Life> = ModuleGlobals::new();

/// PHP makes one for each thread, and drops it with the rest of that thread's state. Another thread may do the dropping.
pub struct Life(Arc<ThreadId>);

/// Its destructor runs when the thread exits. It calls PHP, so it acts only while the thread's `Life` lasts.
struct ExitGuard(RefCell<Weak<ThreadId>>);

thread_local! {
    static EXIT_GUARD: ExitGuard = const { ExitGuard(RefCell::new(Weak::new())) };
}

impl Default for Life {
    fn default() -> Self {
        Self(Arc::new(thread::current().id()))
    }
}

impl ModuleGlobal for Life {
    fn ginit(&mut self) {
        // Without ZTS, the thread's exit is the end of the process.
        if cfg!(php_zts) {
            EXIT_GUARD.with(|guard| guard.0.replace(Arc::downgrade(&self.0)));
        }
    }

    #[allow(unsafe_code)]
    fn gshutdown(&mut self) {
        if *self.0 == thread::current().id() {
            end_thread();
            // SAFETY: the thread's last request is over, so its objects are gone and no call is under way.
            hook(|| unsafe { host::current::free() });
        }
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        if self.0.get_mut().strong_count() > 0 {
            end_thread();
        }
    }
}

fn end_thread() {
    hook(|| with_teardown(|teardown| teardown.end_thread()));
}
