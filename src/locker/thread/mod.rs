//! What one thread knows: its back ends, its holds and its waits. `state` is made of all the other modules.

pub mod announcement;
pub mod loss_timer;
pub mod monitor;
pub mod namespace;
pub mod queue;
pub mod registry;
pub mod running;
mod state;

pub use state::{Defaults, ThreadState};
