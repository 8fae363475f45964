//! Finds Swoole or OpenSwoole, if one of them is loaded.

use super::engine::Method;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

/// The methods of Swoole's or OpenSwoole's `Coroutine`, `Event` and `Timer` that we call.
pub struct Swoole {
    id: Method,
    exists: Method,
    pub suspend: Method,
    pub resume: Method,
    pub watch: Method,
    pub unwatch: Method,
    pub start_timer: Method,
    pub clear_timer: Method,
}

/// Both are unset until the first look, which has to wait for a request: Swoole may start after us.
static FOUND: AtomicPtr<Swoole> = AtomicPtr::new(null_mut());
static IS_ABSENT: AtomicBool = AtomicBool::new(false);

/// For start-up. To reload, a server may start PHP again in the same process, which frees the old methods.
pub fn forget() {
    FOUND.store(null_mut(), Relaxed);
    IS_ABSENT.store(false, Relaxed);
}

#[inline]
pub fn is_known_absent() -> bool {
    IS_ABSENT.load(Relaxed)
}

pub fn get() -> Option<&'static Swoole> {
    if FOUND.load(Relaxed).is_null() && !is_known_absent() {
        match ["swoole", "openswoole"].into_iter().find_map(Swoole::find) {
            Some(swoole) => FOUND.store(Box::into_raw(Box::new(swoole)), Release),
            None => IS_ABSENT.store(true, Relaxed),
        }
    }
    // SAFETY: the box is never freed. All threads share internal methods, which don't change until PHP shuts down.
    unsafe { FOUND.load(Acquire).as_ref() }
}

impl Swoole {
    #[cold]
    fn find(namespace: &str) -> Option<Self> {
        let method = |class, name| Method::find(&format!("{namespace}\\{class}"), name);
        Some(Self {
            id: method("coroutine", "getcid")?,
            exists: method("coroutine", "exists")?,
            suspend: method("coroutine", "yield")?,
            resume: method("coroutine", "resume")?,
            watch: method("event", "add")?,
            unwatch: method("event", "del")?,
            start_timer: method("timer", "tick")?,
            clear_timer: method("timer", "clear")?,
        })
    }

    pub fn running_coroutine(&self) -> Option<i64> {
        self.id.ask(None).long().filter(|&id| id > 0)
    }

    pub fn has_finished(&self, coroutine: i64) -> bool {
        self.exists.ask(Some(coroutine)).is_false()
    }
}
