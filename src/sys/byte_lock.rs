//! Kernel locks on byte ranges, owned by an open file description. The kernel drops them when their process dies,
//! and they mean the same in every PID namespace.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

/// Returns the kind of lock that the kernel left in the request.
fn fcntl(file: &File, command: libc::c_int, kind: libc::c_int, bytes: Range<u64>) -> io::Result<libc::c_int> {
    let mut request = libc::flock {
        l_type: kind as _,
        l_whence: libc::SEEK_SET as _,
        l_start: bytes.start as _,
        l_len: (bytes.end - bytes.start) as _,
        l_pid: 0,
    };
    // SAFETY: the file is open, and each command used here takes a pointer to a `flock`.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut request) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(request.l_type.into()),
    }
}

/// Locks the range for writing; false if someone else has any of it.
pub fn try_own(file: &File, bytes: Range<u64>) -> io::Result<bool> {
    match fcntl(file, libc::F_OFD_SETLK, libc::F_WRLCK, bytes) {
        Ok(_) => Ok(true),
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Locks the range for reading. This works on a directory too, where it can't conflict.
pub fn share(file: &File, bytes: Range<u64>) -> io::Result<()> {
    fcntl(file, libc::F_OFD_SETLK, libc::F_RDLCK, bytes).map(drop)
}

pub fn unlock(file: &File, bytes: Range<u64>) {
    let _ = fcntl(file, libc::F_OFD_SETLK, libc::F_UNLCK, bytes);
}

/// Whether another description has a lock in the range. Doubt counts as yes.
pub fn taken(file: &File, bytes: Range<u64>) -> bool {
    !matches!(fcntl(file, libc::F_OFD_GETLK, libc::F_WRLCK, bytes), Ok(libc::F_UNLCK))
}
