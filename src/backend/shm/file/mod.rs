//! The lock table's file: where things lie in it, and how it is made, opened and found to be gone.

mod boot;
mod header;
pub mod layout;
mod presence;
mod private;
mod table_file;

pub use presence::Presence;
pub use table_file::TableFile;
