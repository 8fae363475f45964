//! The operations on locks. Each asks the nodes, and tells the lease what they said.

pub mod acquire;
mod beacon;
pub mod detached;
pub mod facts;
pub mod force;
pub mod hold;
pub mod inspect;
pub mod release;
mod renew;
pub mod renewer;
pub mod transfer;
