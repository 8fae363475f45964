//! Clocks, in nanoseconds.

use rustix::time::{ClockId, Timespec, clock_gettime};

pub type Nanos = u64;

pub const MICRO: Nanos = 1_000;
pub const MILLI: Nanos = 1_000_000;
pub const SECOND: Nanos = 1_000_000_000;
pub const FOR_EVER: Nanos = Nanos::MAX;
/// The most by which the coarse clock can be behind.
pub const COARSE_STEP: Nanos = 10 * MILLI;

#[inline]
fn read(clock: ClockId) -> Nanos {
    #[cfg(test)]
    if let Some(machine) = super::simulated::machine() {
        return if clock == ClockId::Realtime { machine.wall } else { machine.now };
    }
    let time = clock_gettime(clock);
    time.tv_sec as u64 * SECOND + time.tv_nsec as u64
}

/// For leases and deadlines: never steps, and runs during suspend.
#[inline]
pub fn now() -> Nanos {
    read(ClockId::Boottime)
}

/// For the hot path: several times cheaper than `now`, in steps of 1 to 4 ms, and with another origin.
#[inline]
pub fn coarse() -> Nanos {
    read(ClockId::MonotonicCoarse)
}

pub fn wall() -> Nanos {
    read(ClockId::Realtime)
}

/// How far this process's time namespace sets `now` ahead of the host's.
pub fn namespace_offset() -> i64 {
    let offsets = super::descriptor::read("/proc/self/timens_offsets").unwrap_or_default();
    let offsets = String::from_utf8_lossy(&offsets);
    let line = offsets.lines().find_map(|line| line.strip_prefix("boottime")).unwrap_or_default();
    let parts = line.split_whitespace().filter_map(|part| part.parse::<i64>().ok());
    parts.zip([SECOND as i64, 1]).map(|(count, unit)| count * unit).sum()
}

/// `now` as the host sees it. This reads a file.
pub fn host_now() -> Nanos {
    now().saturating_add_signed(-namespace_offset())
}

pub fn timespec(time: Nanos) -> Timespec {
    Timespec { tv_sec: (time / SECOND) as _, tv_nsec: (time % SECOND) as _ }
}

pub fn seconds(time: Nanos) -> f64 {
    if time == FOR_EVER { f64::INFINITY } else { time as f64 / SECOND as f64 }
}

/// Saturates, so that infinity becomes `FOR_EVER`.
pub fn from_seconds(seconds: f64) -> Nanos {
    (seconds * SECOND as f64).round() as Nanos
}
