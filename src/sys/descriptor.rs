//! Keeps our descriptors away from 0, 1 and 2.
//!
//! A daemon may close its standard streams. The next file that is opened then gets one of their numbers, and PHP's
//! `echo` or `error_log` writes into it.

use rustix::fs::{Mode, OFlags};
use rustix::io::fcntl_dupfd_cloexec;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::Path;
use std::{fs, io, iter};

const FIRST_FREE: RawFd = 3;

/// Gives the file or socket another number if it has that of a standard stream. Otherwise it costs no system call.
pub fn above_stdio<T: From<OwnedFd> + Into<OwnedFd>>(opened: T) -> io::Result<T> {
    let fd: OwnedFd = opened.into();
    Ok(if fd.as_raw_fd() < FIRST_FREE { fcntl_dupfd_cloexec(&fd, FIRST_FREE)? } else { fd }.into())
}

/// Occupies the numbers of closed standard streams while it lives, for libraries that open descriptors themselves.
#[must_use]
pub struct StdioGuard {
    _placeholders: Vec<OwnedFd>,
}

impl StdioGuard {
    pub fn new() -> Self {
        // Reading or writing an `O_PATH` descriptor fails with `EBADF`, as it did while the number was closed.
        let placeholder = || rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok();
        Self { _placeholders: iter::from_fn(placeholder).take_while(|fd| fd.as_raw_fd() < FIRST_FREE).collect() }
    }
}

/// Opens a file that not even another thread's `echo` may reach, as it could just before `above_stdio`.
pub fn open<T: From<OwnedFd> + Into<OwnedFd>>(open: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let _guard = StdioGuard::new();
    above_stdio(open()?)
}

/// `fs::read` under a `StdioGuard`.
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let _guard = StdioGuard::new();
    fs::read(path)
}
