//! What operators see: the host's counters, their Prometheus text, and the event log.

mod file;
pub mod log;
mod pattern;
pub mod prometheus;
mod recorder;
mod report;
mod word;

pub use file::Row;
pub use pattern::Patterns;
pub use recorder::Stats;
pub use report::{Event, Histogram, Report};
