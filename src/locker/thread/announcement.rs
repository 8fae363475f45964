//! Tells the host's other processes where this one locks, for `slock doctor`.
//!
//! An announcement is the abstract address of a Unix socket that never listens. Every user can read it in
//! `/proc/PID/net/unix`, whichever `/dev/shm` the process has, and it ends with its process. The address is
//! `slock1,PID,NONCE,ORIGIN,PLACE,APPLICATION,PREFIX,DSN`, cut off at the kernel's limit.

use super::namespace::Namespace;
use crate::backend::Kind;
use crate::dsn::Dsn;
use crate::locker::settings::DEFAULT_PREFIX;
use crate::sys::fork::Private;
use crate::sys::{self, shared_file};
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io, process};
use xxhash_rust::xxh3::xxh3_64;

/// Each takes a descriptor, and an application may have a prefix for each tenant.
const MOST: usize = 8;
const LONGEST_ADDRESS: usize = 107;
const LONGEST_PREFIX: usize = 20;
const IN_PREFIX: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b',');

/// Where a namespace's locks are. It has no credentials.
pub struct Whereabouts {
    /// Equal for processes whose names are the same locks.
    pub place: String,
    /// Equal for processes that have the same prefix, or that each have their back end's default.
    pub application: String,
    pub prefix: Vec<u8>,
    pub dsn: String,
}

impl Whereabouts {
    pub fn of(namespace: &Namespace) -> Self {
        let (handle, prefix) = (&namespace.handle, namespace.prefix.clone());
        let digest = |bytes: &[u8]| format!("{:08x}", xxh3_64(bytes) as u32);
        let is_default = prefix.is_empty() && !handle.kind.is_prefixed();
        Self {
            place: digest(&[location(&handle.dsn).as_bytes(), b"\0", &prefix].concat()),
            application: digest(if is_default { DEFAULT_PREFIX } else { &prefix }),
            prefix,
            dsn: handle.dsn.to_string(),
        }
    }
}

/// A folder counts by its inode: in two containers one path may be two folders, and two paths one.
fn location(dsn: &Dsn) -> String {
    let inode = |folder: &Path| fs::metadata(folder).ok().map(|folder| format!("{}:{}", folder.dev(), folder.ino()));
    let on_disk = match dsn {
        Dsn::Shm(table) => inode(shared_file::folder(table))
            .map(|folder| format!("{folder}/{}", table.file_name().unwrap_or_default().to_string_lossy())),
        Dsn::Flock(folder) => inode(folder),
        _ => None,
    };
    on_disk.unwrap_or_else(|| dsn.to_string().replace("://localhost:", "://127.0.0.1:"))
}

#[derive(Default)]
pub struct Announcements {
    /// Each address from its origin on, and its socket if that could be made.
    made: Vec<(String, io::Result<Private<OwnedFd>>)>,
}

impl Announcements {
    /// `is_from_settings` means that the DSN is `slock.dsn`. Locks work without an announcement, so this can't fail.
    pub fn add(&mut self, namespace: &Namespace, is_from_settings: bool) {
        if namespace.handle.kind == Kind::Memory || self.made.len() == MOST {
            return;
        }
        let Whereabouts { place, application, prefix, dsn } = Whereabouts::of(namespace);
        let origin = if is_from_settings { "ini" } else { "new" };
        let prefix = percent_encode(&prefix, IN_PREFIX).to_string();
        let text = format!("{origin},{place},{application},{prefix:.LONGEST_PREFIX$},{dsn}");
        if self.made.iter().all(|(known, _)| *known != text) {
            let socket = bind(&text);
            self.made.push((text, socket));
        }
    }

    /// A forked child has closed its parent's sockets.
    pub fn repeat(&mut self) {
        for (text, socket) in &mut self.made {
            *socket = bind(text);
        }
    }
}

/// The nonce tells apart threads, and processes that have one pid in different containers.
fn bind(text: &str) -> io::Result<Private<OwnedFd>> {
    let mut address = format!("slock1,{},{:04x},{text}", process::id(), sys::random() as u16).into_bytes();
    address.truncate(LONGEST_ADDRESS);
    let open = || net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None);
    let socket = Private::open(open)?;
    net::bind(&*socket, &SocketAddrUnix::new_abstract_name(&address)?)?;
    Ok(socket)
}
