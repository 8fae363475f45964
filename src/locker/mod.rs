//! The rules of SLock, written once for all back ends and without PHP. Each module uses only those listed after it.
//!
//! - `request`, `inspect`, `modes`, `lease`, `losses`, `acquire_all`, `acquire`, `local_holds`, `contention`, `release`,
//!   `deadlock`, `verify`: one job each.
//! - `wait`: drives a back end's operations, by blocking or by yielding.
//! - `object`: one `SLock` object.
//! - `session`: one thread's state, made of `registry`, `queue`, `running`, `monitor`, `namespace` and `settings`.
//! - `attempt`: what one call asks for on one lock.
//! - `token`: the text that stands for a detached hold.
//! - `host`: what all of these need of PHP.

mod acquire;
mod acquire_all;
mod attempt;
mod contention;
mod deadlock;
mod host;
mod inspect;
mod lease;
mod local_holds;
mod losses;
mod modes;
mod monitor;
mod namespace;
mod object;
mod queue;
mod registry;
mod release;
mod request;
mod running;
mod session;
pub mod settings;
#[cfg(test)]
mod tests;
mod token;
mod verify;
mod wait;

pub use crate::backend::Mode;
pub use crate::backend::traits::DetachedAction;
pub use acquire::Acquirer;
pub use acquire_all::{MOST_NAMES, MultiAcquirer, NameList};
pub use host::{Host, Sleeper};
pub use inspect::{Inspector, Lock};
pub use lease::LeaseEditor;
pub use losses::LossReporter;
pub use modes::ModeChanger;
pub use namespace::Source;
pub use object::{Locker, Options};
pub use registry::{ObjectId, check_len};
pub use release::Releaser;
pub use request::Request;
pub use session::Session;
