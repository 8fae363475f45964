//! How holds end: with their request or thread (`teardown`), by a release (`release`), or by a loss (`verify`).

pub mod release;
pub mod teardown;
pub mod verify;
