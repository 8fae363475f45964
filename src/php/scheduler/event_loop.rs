//! The little that SLock needs of Swoole and of Revolt: to watch a stream, and to suspend and resume a task.

use crate::error::{Error, Result, fail};
use crate::php::values::zval;
use crate::php::zend::engine;
use crate::php::zend::swoole::{self, Swoole};
use ext_php_rs::types::Zval;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventLoop {
    Swoole,
    Revolt,
}

/// Revolt's driver, once the program has used Revolt. Merely having the class loaded doesn't count.
pub fn revolt_driver() -> Option<Zval> {
    engine::static_property("revolt\\eventloop", "driver").filter(Zval::is_object)
}

fn driver() -> Result<Zval> {
    revolt_driver().ok_or_else(|| fail!(Unusable, "Revolt's event loop has no driver."))
}

fn swoole() -> &'static Swoole {
    swoole::get().expect("a coroutine is running")
}

impl EventLoop {
    /// A handle for suspending the running task.
    pub fn suspension(self) -> Result<Suspension> {
        Ok(match self {
            Self::Swoole => Suspension::Swoole(swoole().running_coroutine().unwrap_or(0)),
            Self::Revolt => Suspension::Revolt(engine::call_method(&driver()?, "getSuspension", &mut [])?),
        })
    }

    /// Has the loop call what `callback` makes while the stream is readable. That keeps the loop running.
    pub fn watch(self, stream: &Zval, callback: impl Fn() -> Result<Zval>) -> Result<Watcher> {
        let arguments = &mut [stream.shallow_clone(), callback()?];
        match self {
            Self::Swoole if swoole().watch.call(None, arguments)?.is_false() => {
                Err(fail!(Unusable, "Swoole's event loop refused to watch SLock's descriptor."))
            }
            Self::Swoole => Ok(Watcher::Swoole { stream: stream.shallow_clone(), witness: Witness::new(callback()?)? }),
            Self::Revolt => {
                let driver = driver()?;
                Ok(Watcher::Revolt { id: engine::call_method(&driver, "onReadable", arguments)?, driver })
            }
        }
    }
}

/// `Event::exit()` ends Swoole's watchers, though `Event::isset()` goes on listing them. It clears all timers too,
/// and that shows: a timer lets go of its callback.
pub struct Witness {
    timer: Zval,
    callback: Zval,
}

impl Witness {
    fn new(callback: Zval) -> Result<Self> {
        const DAY_IN_MILLISECONDS: i64 = 86_400_000;
        let timer = swoole().start_timer.call(None, &mut [zval(DAY_IN_MILLISECONDS), callback.shallow_clone()])?;
        Ok(Self { timer, callback })
    }

    fn is_cleared(&self) -> bool {
        engine::is_only_reference(&self.callback)
    }

    fn clear(self) -> Result<()> {
        // The id of a cleared timer may be another's by now.
        if self.is_cleared() { Ok(()) } else { swoole().clear_timer.call(None, &mut [self.timer]).map(drop) }
    }
}

pub enum Watcher {
    Swoole { stream: Zval, witness: Witness },
    Revolt { driver: Zval, id: Zval },
}

impl Watcher {
    /// Whether it is in the loop that runs now. Revolt's driver can be swapped.
    pub fn is_in(&self, event_loop: EventLoop) -> bool {
        match (self, event_loop) {
            (Self::Swoole { .. }, EventLoop::Swoole) => true,
            (Self::Revolt { driver, .. }, EventLoop::Revolt) => {
                revolt_driver().is_some_and(|current| current.is_identical(driver))
            }
            _ => false,
        }
    }

    /// Whether its loop may have ended without a word.
    pub fn is_stale(&self) -> bool {
        matches!(self, Self::Swoole { witness, .. } if witness.is_cleared())
    }

    pub fn cancel(self) -> Result<()> {
        match self {
            Self::Swoole { stream, witness } => {
                witness.clear().and_then(|()| swoole().unwatch.call(None, &mut [stream]))
            }
            Self::Revolt { driver, id } => engine::call_method(&driver, "cancel", &mut [id]),
        }
        .map(drop)
    }
}

pub enum Suspension {
    /// The coroutine's id.
    Swoole(i64),
    Revolt(Zval),
}

impl Clone for Suspension {
    fn clone(&self) -> Self {
        match self {
            Self::Swoole(id) => Self::Swoole(*id),
            Self::Revolt(suspension) => Self::Revolt(suspension.shallow_clone()),
        }
    }
}

impl Suspension {
    pub fn suspend(&self) -> Result<()> {
        match self {
            Self::Swoole(_) if swoole().suspend.call(None, &mut [])?.is_false() => Err(Box::new(Error::Cancelled)),
            Self::Swoole(_) => Ok(()),
            Self::Revolt(suspension) => engine::call_method(suspension, "suspend", &mut []).map(drop),
        }
    }

    /// Swoole runs the task now, and Revolt after the running callback.
    pub fn resume(&self) -> Result<()> {
        match self {
            Self::Swoole(id) => swoole().resume.call(None, &mut [zval(*id)]),
            Self::Revolt(suspension) => engine::call_method(suspension, "resume", &mut []),
        }
        .map(drop)
    }
}
