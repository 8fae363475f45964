//! What operators see: the host's counters, their Prometheus text, and the event log.

mod counters;
pub mod log;
mod pattern;
pub mod prometheus;

pub use counters::{Counters, Event, Histogram, Report, Row};
