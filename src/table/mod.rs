//! The shared-memory file: where things lie in it, and how it is made, opened and found to be gone.

mod access;
pub mod cell;
mod file;
pub mod layout;
mod lifecycle;
mod presence;

pub use file::{TableFile, TableOptions};
pub use presence::Presence;
