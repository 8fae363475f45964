//! Finds the master for a key, and makes sure that it still is the master. Nothing here knows of locks.
//!
//! A deposed master can go on accepting writes for any length of time. So its answers count only for `TRUST` after its
//! route was confirmed, and a new master grants nothing for longer than that.

mod address;
mod cluster;
mod pool;
mod router;
mod sentinel;
mod servers;
mod signature;
mod topology;
mod trust;

pub use pool::{Layout, Pool};
pub use router::Router;
pub use signature::Signature;
pub use trust::Trust;
