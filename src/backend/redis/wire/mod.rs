//! Connections to one address, and what a new one tells about its server. Nothing here knows of locks.

mod connection;
mod failure;
mod greeting;
mod server;

pub use connection::{Connection, Listener, Reply};
pub use failure::{Failure, parse};
pub use greeting::{Info, Profile, Reach, Role};
pub use server::Server;
