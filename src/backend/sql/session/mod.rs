//! One session on the server: its `state`, and the `task` that sends its commands.
//!
//! Only one statement is under way at a time, which is all that proxies allow. Commands that arrive meanwhile share
//! the next statement.

mod state;
mod task;

pub use state::{PendingAnswer, SessionHealth, SqlSession};
pub use task::open;
