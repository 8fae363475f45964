//! Where the event log goes. A reader that falls behind never makes a writer wait.

use crate::sys::{clock, descriptor, fork};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, fstat};
use rustix::net::{SendFlags, send};
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};

/// `syslog(3)` would wait for the daemon, and shares its name and facility with the script's `openlog()`.
const SYSLOG_SOCKET: &str = "/dev/log";

#[derive(Clone)]
pub enum Destination {
    File(PathBuf),
    Stdout,
    Stderr,
    Syslog,
}

impl Destination {
    /// `None` for the path of a file.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "stdout" | "php://stdout" | "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => Some(Self::Stdout),
            "stderr" | "php://stderr" | "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => Some(Self::Stderr),
            "syslog" | "syslog://" | SYSLOG_SOCKET => Some(Self::Syslog),
            _ => None,
        }
    }

    /// A pipe keeps a write in one piece only up to 4,096 bytes. This leaves room for syslog's header.
    pub fn longest_line(&self) -> usize {
        match self {
            Self::File(path) if path.metadata().map_or(true, |metadata| metadata.is_file()) => usize::MAX,
            _ => 4000,
        }
    }

    /// One write, which keeps processes' lines apart. Fails with `WouldBlock` if the reader has no room.
    pub fn write(&self, line: &str, is_debug: bool) -> io::Result<()> {
        match self {
            // It is opened for each line, so that it can be rotated.
            Self::File(path) => open(path, true)?.write_all(line.as_bytes()),
            Self::Stdout => write_to_stream(fork::postponed(io::stdout).as_fd(), line.as_bytes()),
            Self::Stderr => write_to_stream(io::stderr().as_fd(), line.as_bytes()),
            Self::Syslog => {
                let priority = libc::LOG_USER | if is_debug { libc::LOG_DEBUG } else { libc::LOG_WARNING };
                let message = format!("<{priority}>slock[{}]: {}", std::process::id(), line.trim_end());
                let socket = descriptor::open(UnixDatagram::unbound)?;
                socket.set_nonblocking(true)?;
                socket.send_to(message.as_bytes(), SYSLOG_SOCKET).map(drop)
            }
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => out.write_str(&crate::text::quoted(path.as_os_str().as_encoded_bytes())),
            Self::Stdout => out.write_str("php://stdout"),
            Self::Stderr => out.write_str("php://stderr"),
            Self::Syslog => write!(out, "syslog ({SYSLOG_SOCKET})"),
        }
    }
}

fn open(path: &Path, create: bool) -> io::Result<File> {
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    descriptor::open(|| File::options().append(true).create(create).custom_flags(flags).open(path))
}

/// The stream's flags are shared with other programs, so it can't simply be made non-blocking.
fn write_to_stream(stream: BorrowedFd, line: &[u8]) -> io::Result<()> {
    match FileType::from_raw_mode(fstat(stream)?.st_mode) {
        FileType::Socket => return Ok(send(stream, line, SendFlags::DONTWAIT | SendFlags::NOSIGNAL).map(drop)?),
        FileType::Fifo => {
            if let Ok(mut own) = open(format!("/proc/self/fd/{}", stream.as_raw_fd()).as_ref(), false) {
                return own.write_all(line);
            }
        }
        _ => {}
    }
    // What is left is a file, a terminal, or another user's pipe. An FPM worker has such a pipe to itself, so no other
    // process takes the room that `poll` finds.
    if poll(&mut [PollFd::new(&stream, PollFlags::OUT)], Some(&clock::timespec(0)))? == 0 {
        return Err(ErrorKind::WouldBlock.into());
    }
    Ok(rustix::io::write(stream, line).map(drop)?)
}
