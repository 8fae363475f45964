//! One DSN, as a lock sees it: a call gets an answer that counts, or a failure, in time.
//!
//! A `Node` sends each `Request` to the master that its router names. A `Session` is what we have learnt about that server
//! over one connection, including its epoch and our place on its `roll` of holders.

mod call;
mod epochs;
mod request;
mod roll;
mod session;

pub use call::Node;
pub use epochs::News;
pub use request::{Answer, Purpose, Request};
pub use session::{Environment, Session};
