//! The shared-memory file: where things lie in it, and how it is made, opened and found to be gone.

mod file;
pub mod layout;
mod lifecycle;
mod presence;

pub use crate::sys::shared_file::TableOptions;
pub use file::TableFile;
pub use presence::Presence;
