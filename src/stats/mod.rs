//! What operators see: the host's counters and gauges, their Prometheus text, and the event log.

mod destination;
mod file;
mod gauges;
pub mod log;
mod long_holds;
mod pattern;
pub mod prometheus;
mod recorder;
mod report;
mod word;

pub use destination::Destination;
pub use file::StatsRow;
pub use long_holds::LongHolds;
pub use pattern::Patterns;
pub use recorder::Stats;
pub use report::{Event, Histogram, LastUse, PatternReport};
