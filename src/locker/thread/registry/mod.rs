//! This thread's objects and holds.

mod fast_path;
mod hold;
mod ids;
mod names;
mod newest;
mod store;

pub use fast_path::Holds;
pub use hold::{Hold, Tenure};
pub use ids::{HoldId, HoldIds, ObjectId};
pub use names::{check as check_name, check_len};
pub use store::Registry;
