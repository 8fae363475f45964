//! Sleeping on a word of shared memory.

use super::clock::{Nanos, timespec};
use rustix::thread::futex::{self, Flags};
use std::sync::atomic::{AtomicU32, AtomicU64};

fn low_half(cell: &AtomicU64) -> &AtomicU32 {
    let low = usize::from(cfg!(target_endian = "big"));
    // SAFETY: the half is aligned and lives as long as `cell`. Only the kernel reads through this reference, so
    // Rust code never mixes access sizes.
    unsafe { AtomicU32::from_ptr(cell.as_ptr().cast::<u32>().add(low)) }
}

/// Sleeps while `cell` is `seen`, until a wake-up, a signal or the timeout.
pub fn wait(cell: &AtomicU64, seen: u64, timeout: Nanos) {
    let _ = futex::wait(low_half(cell), Flags::empty(), seen as u32, Some(&timespec(timeout)));
}

/// Whether a thread was sleeping on `cell`. Doubt counts as yes.
pub fn wake(cell: &AtomicU64) -> bool {
    futex::wake(low_half(cell), Flags::empty(), 1) != Ok(0)
}
