//! The rules of SLock, written once for all back ends and without PHP. Each module uses only those listed after it.
//!
//! - `transaction`: runs a database transaction under locks.
//! - `single_flight`: builds a missing value once.
//! - `inspect`: shows anyone's locks, and breaks them.
//! - `holding`: leases, fences, modes, detached holds and `onLost`.
//! - `acquire`: takes locks.
//! - `ending`: releases holds, and finds those that are lost.
//! - `wait`: drives a back end's operations, by blocking or by yielding.
//! - `object`: one `SLock` object.
//! - `thread`: one thread's back ends, holds and waits.
//! - `settings`: the INI settings.
//! - `host`: what all of these need of PHP.

mod acquire;
mod ending;
mod holding;
mod host;
mod inspect;
mod object;
pub mod settings;
mod single_flight;
#[cfg(test)]
mod tests;
mod thread;
mod transaction;
mod wait;

pub use crate::backend::Mode;
pub use crate::backend::traits::DetachedAction;
pub use acquire::many::{MOST_NAME_BYTES, MOST_NAMES, MultiAcquirer, NameList};
pub use acquire::one::Acquirer;
pub use ending::release::Releaser;
pub use ending::teardown::Teardown;
pub use holding::lease::LeaseEditor;
pub use holding::losses::LossReporter;
pub use holding::modes::ModeChanger;
pub use holding::token::LONGEST_TOKEN;
pub use host::{Host, Sleeper};
pub use inspect::{Inspector, LockInfo};
pub use object::{Locker, LockerOptions};
pub use single_flight::Rebuilder;
pub use thread::ThreadState;
pub use thread::announcement::Whereabouts;
pub use thread::namespace::DsnSource;
pub use thread::registry::{ObjectId, check_len};
pub use transaction::{
    AppConnection, Refusal, Transactor, end_unfinished_transactions, forget_unfinished_transactions,
};
