//! What we need of Linux, behind safe functions.

pub mod byte_lock;
pub mod clock;
pub mod fork;
pub mod futex;
pub mod mapping;

use nix::sys::signal::{SigSet, SigmaskHow};
use std::os::unix::ffi::OsStringExt;

pub fn host_name() -> Vec<u8> {
    nix::unistd::gethostname().unwrap_or_default().into_vec()
}

pub fn random() -> u128 {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the kernel gives random bytes");
    u128::from_ne_bytes(bytes)
}

/// Runs `start` with all signals blocked. A thread started there inherits that, and so leaves signals to PHP.
pub fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    let before = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK);
    let started = start();
    let _ = before.and_then(|mask| mask.thread_set_mask());
    started
}

pub fn block_signals() {
    let _ = SigSet::all().thread_block();
}

/// Sleeps, unless a signal comes first.
pub fn nap(time: clock::Nanos) {
    let _ = rustix::thread::nanosleep(&clock::timespec(time));
}
