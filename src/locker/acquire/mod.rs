//! Takes locks. Each module uses only those listed after it.
//!
//! - `many`: `lockAll`.
//! - `one`: one lock, from the fast path to the error for a wait that failed.
//! - `local_holds`: what the thread's own holds mean for an attempt.
//! - `contention`: the wait for a busy lock.
//! - `deadlock`: the search for a cycle between processes.
//! - `attempt`: what one call asks for on one lock.

mod attempt;
mod contention;
pub mod deadlock;
pub mod local_holds;
pub mod many;
pub mod one;
