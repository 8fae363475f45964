//! What we need of Linux, behind safe functions.

pub mod access;
pub mod alarm;
pub mod byte_lock;
pub mod cell;
pub mod clock;
pub mod descriptor;
pub mod fork;
pub mod futex;
pub mod group;
pub mod mapping;
#[cfg(feature = "tls")]
pub mod openssl;
pub mod shared_file;
#[cfg(test)]
pub mod simulated;
pub mod timer;
pub mod watchdog;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

/// A panic is reported where it happens, and must not spread to everyone who shares the mutex.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn process_id() -> u32 {
    #[cfg(test)]
    if simulated::machine().is_some() {
        return 1;
    }
    std::process::id()
}

pub fn host_name() -> Vec<u8> {
    #[cfg(test)]
    if simulated::machine().is_some() {
        return b"simulated".to_vec();
    }
    rustix::system::uname().nodename().to_bytes().to_vec()
}

pub fn random() -> u128 {
    #[cfg(test)]
    if let Some(number) = simulated::random() {
        return number;
    }
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the kernel gives random bytes");
    u128::from_ne_bytes(bytes)
}

/// Runs `start` with all signals blocked. A thread started there inherits that, and so leaves signals to PHP.
pub fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    let before = block_signals();
    let started = start();
    // SAFETY: `before` is a valid set.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut()) };
    started
}

/// Returns the thread's earlier mask.
fn block_signals() -> libc::sigset_t {
    // SAFETY: zeros are a valid set, and both sets outlive the calls.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&raw mut all);
        // A fault whose signal is blocked kills the process, without running our handler.
        libc::sigdelset(&raw mut all, libc::SIGBUS);
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const all, &raw mut before);
        before
    }
}

/// Sleeps, unless a signal comes first.
pub fn nap(time: clock::Nanos) {
    let _ = rustix::thread::nanosleep(&clock::timespec(time));
}
