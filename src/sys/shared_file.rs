//! Files that all the processes of a host map: made whole before anyone sees them, and told from their successors.

use super::clock::{self, MILLI, SECOND};
use super::descriptor::{self, StdioGuard};
use super::fork::Private;
use super::{access, nap};
use anyhow::Context;
use rustix::fs::{FallocateFlags, FlockOperation, fallocate, flock};
use rustix::io::Errno;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

const DRAFT_PREFIX: &str = ".slock-draft";

/// How to make a lock table, or another file, that isn't there yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableOptions {
    pub size: u64,
    pub group: String,
}

impl Default for TableOptions {
    fn default() -> Self {
        Self { size: 16 << 20, group: access::DEFAULT_GROUP.to_owned() }
    }
}

/// Tells a file from another that later gets its path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId {
    device: u64,
    pub inode: u64,
}

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }

    /// Whether the path leads to this file, and the file has at least `len` bytes.
    pub fn is_at(self, path: &Path, len: u64) -> bool {
        fs::symlink_metadata(path).is_ok_and(|metadata| Self::of(&metadata) == self && metadata.len() >= len)
    }
}

pub fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Follows no symbolic link, and doesn't block on a named pipe.
pub fn open(path: &Path) -> io::Result<File> {
    descriptor::open(|| {
        File::options().read(true).write(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
    })
}

/// Builds a file of `len` zeros under another name, lets `fill` write to it, and then gives it its name. It is no
/// error if another process was quicker. `when_full` is the advice for a file system that has no room.
pub fn create(
    path: &Path,
    group: &str,
    len: u64,
    when_full: &str,
    fill: impl FnOnce(&File) -> io::Result<()>,
) -> anyhow::Result<()> {
    let _folder_lock = lock_folder(path);
    if fs::symlink_metadata(path).is_ok() {
        return Ok(());
    }
    let _guard = StdioGuard::new();
    remove_drafts(folder(path));
    let draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .tempfile_in(folder(path))
        .context("its folder must exist and be writable")?;
    access::grant(draft.as_file(), group)?;
    allocate(draft.as_file(), len).with_context(|| format!("it needs {} KiB; {when_full}", len >> 10))?;
    fill(draft.as_file())?;
    match draft.persist_noclobber(path) {
        Err(lost) if !matches!(lost.error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => {
            Err(lost.error.into())
        }
        _ => Ok(()),
    }
}

/// Unlinks the path if it still leads to that file.
pub fn remove(path: &Path, file: FileId) -> io::Result<()> {
    let _folder_lock = lock_folder(path);
    if file.is_at(path, 0) { fs::remove_file(path) } else { Ok(()) }
}

/// Reserves the space for a file's first `len` bytes, since touching a mapped page on a full file system raises SIGBUS.
/// It changes no byte. False if the file system or a sandbox has no way to do that.
pub fn reserve(file: &File, len: u64) -> io::Result<bool> {
    match fallocate(file, FallocateFlags::empty(), 0, len) {
        Err(full @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) => Err(full.into()),
        outcome => Ok(outcome.is_ok()),
    }
}

/// Gives an empty file its length and its space.
fn allocate(mut file: &File, len: u64) -> io::Result<()> {
    if reserve(file, len)? { Ok(()) } else { io::copy(&mut io::repeat(0).take(len), &mut file).map(drop) }
}

/// Removes what processes left behind that were killed in `create`.
fn remove_drafts(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        if file.file_name().as_bytes().starts_with(DRAFT_PREFIX.as_bytes()) {
            let _ = fs::remove_file(file.path());
        }
    }
}

/// Keeps processes that start together from each building a file at once, which a small `/dev/shm` has no room for.
/// Safety doesn't depend on this lock, so a holder that stalls is ignored after a second.
fn lock_folder(path: &Path) -> Option<Private<File>> {
    let folder = Private::open(|| File::open(folder(path))).ok()?;
    let deadline = clock::now() + SECOND;
    while flock(&*folder, FlockOperation::NonBlockingLockExclusive) == Err(Errno::WOULDBLOCK) && clock::now() < deadline
    {
        nap(MILLI);
    }
    Some(folder)
}
