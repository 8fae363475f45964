//! The rules of SLock, written once for all back ends and without PHP.
//!
//! A `Locker` is one `SLock` object. Its methods are in `taking`, `waiting`, `ending`, `leases` and `looking`, and all
//! its state is in its thread's `Session`.

mod cycles;
mod ending;
mod events;
mod holds;
mod leases;
mod looking;
mod names;
mod session;
pub mod settings;
mod spaces;
mod taking;
#[cfg(test)]
mod tests;
mod waiting;

pub use crate::backend::Mode;
pub use ending::Ending;
pub use looking::Lock;
pub use names::check_len;
pub use session::Session;
pub use spaces::Source;
pub use taking::NameList;

use crate::backend::{Feature, Kind};
use crate::error::Result;
use crate::sys::clock::Nanos;
use std::path::Path;

/// What the rules need of PHP.
pub trait Host {
    /// The running fiber or coroutine; zero outside any. No two tasks of a thread get one number.
    fn task(&self) -> u64;
    fn finished(&self, task: u64) -> bool;
    /// Whether `sleep` lets other tasks run. If not, waits block the thread instead.
    fn yields(&self) -> bool;
    /// Runs PHP code.
    fn sleep(&self, time: Nanos) -> Result<()>;
    /// Runs signal handlers and the time limit, if any are due.
    fn interrupt(&self) -> Result<()>;
    /// Writes to PHP's error log.
    fn warn(&self, message: &str);
    /// Returns the script's path, and sees to it that `Session::end_request` will be called.
    fn begin_request(&self) -> Vec<u8>;
    fn may_open(&self, path: &Path) -> bool;
}

/// The constructor's arguments; `None` stands for the INI setting.
#[derive(Default)]
pub struct Options<'a> {
    pub dsn: Option<Source<&'a str>>,
    pub timeout: Option<Nanos>,
    pub ttl: Option<Nanos>,
    pub fixed_lease: bool,
    pub prefix: Option<&'a [u8]>,
    pub reentrant: bool,
}

pub struct Locker {
    session: &'static Session,
    object: u32,
    space: u32,
    kind: Kind,
    timeout: Nanos,
    ttl: Nanos,
    renew: bool,
    reentrant: bool,
}

impl Locker {
    /// It must be ended with `close`.
    #[inline]
    pub fn new(session: &'static Session, host: &impl Host, options: Options) -> Result<Self> {
        let mut state = session.state_unfiled();
        let scripted = options.dsn.is_some();
        let space = state.space(options.dsn, options.prefix)?;
        let (kind, link) = (state.spaces.all[space as usize].kind, state.spaces.all[space as usize].link);
        if scripted && state.spaces.links[link as usize].dsn.chosen_path().is_some_and(|path| !host.may_open(path)) {
            return Err(crate::error::fail!(Invalid, "The DSN's path must be within open_basedir."));
        }
        if options.fixed_lease {
            kind.require(Feature::Leases, "leases (renew: false)")?;
        }
        Ok(Self {
            session,
            object: state.holds.add_object(space),
            space,
            kind,
            timeout: options.timeout.unwrap_or(state.settings.timeout),
            ttl: options.ttl.unwrap_or(state.settings.ttl),
            renew: !options.fixed_lease,
            reentrant: options.reentrant,
        })
    }
}
