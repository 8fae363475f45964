//! The counts of one back end and name pattern, as people read them.

use super::gauges::Reading;
use crate::sys::clock::{MICRO, MILLI, Nanos, SECOND, seconds};

/// The histograms' upper bounds; one more bucket has the rest.
pub const BOUNDS: [Nanos; 11] = [
    100 * MICRO,
    MILLI,
    5 * MILLI,
    10 * MILLI,
    50 * MILLI,
    100 * MILLI,
    500 * MILLI,
    SECOND,
    5 * SECOND,
    10 * SECOND,
    60 * SECOND,
];

/// The statistics' file stores these numbers, so a new event goes last.
#[derive(Clone, Copy)]
pub enum Event {
    TimedOut,
    Deadlock,
    Lost,
    Recovered,
    Abandoned,
    BackendError,
    FailedRenewal,
    Reclaimed,
    QueueFull,
}

pub struct PatternReport {
    pub backend: &'static str,
    pub pattern: String,
    pub counts: Vec<u64>,
    pub now: Reading,
    pub wait: Histogram,
    pub hold: Histogram,
}

/// How long ago any process of the host last locked a name of one pattern, to within a second or so.
pub struct LastUse {
    pub backend: &'static str,
    pub pattern: String,
    pub age: Nanos,
}

impl PatternReport {
    /// The name and meaning of each of `counts`: two that follow from the waits, then one for each `Event`.
    pub const COUNTS: [(&str, &str); 11] = [
        ("acquired", "Locks taken."),
        ("contended", "Locks taken after a wait."),
        ("timed_out", "Waits that ran out."),
        ("deadlocks", "Waits that ended in a DeadlockException."),
        ("lost", "Holds that ended before their release."),
        ("recovered", "Locks taken over from a holder that died or let its lease run out."),
        ("abandoned", "Holds released only by the end of their request."),
        ("backend_errors", "Tries to take, change or release a lock that the back end did not answer, or refused."),
        ("failed_renewals", "Tries to renew a lease that a server did not answer, or refused."),
        ("reclaimed", "Holds that a server had forgotten and that their holder took back in time."),
        ("queue_full", "Calls that maxWaiters turned away."),
    ];
}

pub struct Histogram {
    pub count: u64,
    pub sum: f64,
    pub max: f64,
    /// Upper bound in seconds, and the count up to it.
    pub buckets: Vec<(String, u64)>,
}

impl Histogram {
    /// `zeros` counts the times of zero, which `buckets` leave out.
    pub(super) fn new(zeros: u64, sum_micros: u64, max_micros: u64, buckets: &[u64]) -> Self {
        let bounds = BOUNDS.iter().map(|&bound| seconds(bound).to_string()).chain(["+Inf".to_owned()]);
        let mut count = zeros;
        let accumulate = |(bound, &in_bucket)| {
            count = count.wrapping_add(in_bucket);
            (bound, count)
        };
        let buckets = bounds.zip(buckets).map(accumulate).collect();
        Self { count, sum: sum_micros as f64 / 1e6, max: max_micros as f64 / 1e6, buckets }
    }
}
