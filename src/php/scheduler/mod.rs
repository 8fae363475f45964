//! How a task lets others run while it waits: through `$sleep`, Swoole or Revolt.

mod dispatcher;
mod event_loop;
mod polling;
mod revolt_callbacks;
mod wakeups;

use super::zend::{fibers, state, tasks};
use crate::locker::Sleeper;
use dispatcher::LoopSleeper;
use event_loop::{EventLoop, revolt_driver};
use ext_php_rs::types::Zval;
use polling::PollingSleeper;

pub use dispatcher::release_php_values;
pub use revolt_callbacks::{has_ended as callback_has_ended, notice_callback};

/// `None` if the running task has to block. It runs no PHP code.
pub fn sleeper(sleep: Option<&Zval>) -> Option<Box<dyn Sleeper>> {
    let in_coroutine = tasks::in_coroutine();
    // Swoole's coroutines are not bound by PHP's rules for fibers.
    if !in_coroutine && !fibers::may_switch_fibers() {
        return None;
    }
    if let Some(sleep) = sleep {
        return Some(Box::new(PollingSleeper::new(sleep)?));
    }
    if in_coroutine {
        return Some(Box::new(LoopSleeper::new(EventLoop::Swoole)));
    }
    // Outside a fiber, waiting means running the loop, which must not start again once the script has ended.
    revolt_driver().filter(|_| tasks::current() != 0 || !state::shutting_down())?;
    Some(Box::new(LoopSleeper::new(EventLoop::Revolt)))
}

/// A fatal error leaves sleeping tasks behind without a word.
pub fn end_request() {
    dispatcher::forget_request();
    polling::forget_request();
    revolt_callbacks::forget_request();
}
