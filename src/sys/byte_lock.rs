//! Kernel locks on byte ranges, owned by an open file description. The kernel drops them when their process dies,
//! and they mean the same in every PID namespace.

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use std::fs::File;
use std::io;
use std::ops::Range;

fn request(kind: libc::c_int, bytes: Range<u64>) -> libc::flock {
    libc::flock {
        l_type: kind as _,
        l_whence: libc::SEEK_SET as _,
        l_start: bytes.start as _,
        l_len: (bytes.end - bytes.start) as _,
        l_pid: 0,
    }
}

/// Locks the range for writing; false if someone else has any of it.
pub fn try_own(file: &File, bytes: Range<u64>) -> io::Result<bool> {
    match fcntl(file, FcntlArg::F_OFD_SETLK(&request(libc::F_WRLCK, bytes))) {
        Ok(_) => Ok(true),
        Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Locks the range for reading. This works on a directory too, where it can't conflict.
pub fn share(file: &File, bytes: Range<u64>) -> io::Result<()> {
    fcntl(file, FcntlArg::F_OFD_SETLK(&request(libc::F_RDLCK, bytes)))?;
    Ok(())
}

pub fn unlock(file: &File, bytes: Range<u64>) {
    let _ = fcntl(file, FcntlArg::F_OFD_SETLK(&request(libc::F_UNLCK, bytes)));
}

/// Whether another description has a lock in the range. Doubt counts as yes.
pub fn taken(file: &File, bytes: Range<u64>) -> bool {
    let mut found = request(libc::F_WRLCK, bytes);
    fcntl(file, FcntlArg::F_OFD_GETLK(&mut found)).is_err() || found.l_type != libc::F_UNLCK as libc::c_short
}
