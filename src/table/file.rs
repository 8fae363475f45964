//! An open table.

use super::TableOptions;
use super::layout::{FORMAT, Layout, SIGNATURE, header};
use super::lifecycle::{Found, create, discard, examine};
use crate::error::{Error, Result, fail};
use crate::sys::cell::Cell;
use crate::sys::descriptor;
use crate::sys::fork::Private;
use crate::sys::mapping::Mapping;
use crate::text::printable;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;

pub struct TableFile {
    mapping: Mapping,
    pub layout: Layout,
    pub id: u64,
    pub path: PathBuf,
    pub(super) inode: (u64, u64),
}

impl TableFile {
    /// Makes the file if there is none, and replaces one that can't be used.
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self> {
        for _ in 0..8 {
            let file = match open_file(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    create(path, options)
                        .map_err(|error| fail!(Unusable, "The lock table {} can't be made: {error:#}.", shown(path)))?;
                    continue;
                }
                opened => opened.map_err(|error| refusal(path, &error))?,
            };
            let about = file.metadata().map_err(|error| refusal(path, &error))?;
            match examine(&file, &about) {
                Found::Table(layout, id) => {
                    let mapping = Mapping::new(&file, layout.cells()).map_err(|error| refusal(path, &error))?;
                    return Ok(Self { mapping, layout, id, path: path.to_owned(), inode: inode(&about) });
                }
                found => {
                    let file = Private::open(|| io::Result::Ok(file)).map_err(|error| refusal(path, &error))?;
                    discard(path, &file, &about, &found)?;
                }
            }
        }
        Err(keeps_changing(path))
    }

    /// A second description of the file, for kernel locks: a mapping would keep those of its own alive in a child.
    pub fn reopen(&self) -> Result<Private<File>> {
        match Private::open(|| open_file(&self.path)).and_then(|file| Ok((inode(&file.metadata()?), file))) {
            Ok((found, file)) if found == self.inode => Ok(file),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(refusal(&self.path, &error)),
            _ => Err(keeps_changing(&self.path)),
        }
    }

    #[inline]
    pub fn cells(&self) -> &[AtomicU64] {
        self.mapping.cells()
    }

    /// Whether the mapping still holds this table: false after the file was truncated or written over.
    #[inline]
    pub fn intact(&self) -> bool {
        self.cells()[header::ID].get() == self.id
    }

    /// Whether a process that opened the path now would get this table.
    pub fn current(&self) -> bool {
        fs::symlink_metadata(&self.path)
            .is_ok_and(|about| inode(&about) == self.inode && about.len() >= self.layout.bytes())
            && self.intact()
            && self.layout.seals().iter().all(|&at| self.cells()[at].get() == self.id)
            && [(header::SIGNATURE, SIGNATURE), (header::FORMAT, FORMAT)]
                .iter()
                .all(|&(at, is)| self.cells()[at].get() == is)
    }

    pub fn shown(&self) -> String {
        shown(&self.path)
    }
}

pub(super) fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_bytes())
}

pub(super) fn inode(about: &Metadata) -> (u64, u64) {
    (about.dev(), about.ino())
}

pub(super) fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn open_file(path: &Path) -> io::Result<File> {
    descriptor::open(|| {
        File::options().read(true).write(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
    })
}

fn keeps_changing(path: &Path) -> Box<Error> {
    fail!(Down, "The lock table {} keeps being deleted or replaced; stop whatever does that.", shown(path))
}

pub(super) fn refusal(path: &Path, error: &io::Error) -> Box<Error> {
    let mend = match error.raw_os_error() {
        Some(libc::EACCES | libc::EPERM) => {
            "It is open to its creator and to the group that slock.group named then. Add this user to that group, \
             or give it a table of its own with slock.dsn=shm://NAME"
        }
        Some(libc::ELOOP) => "It is a symbolic link: remove it, or name the real file in the DSN",
        _ => "Mend that, or name another table with slock.dsn=shm:///PATH",
    };
    fail!(Unusable, "The lock table {} can't be used: {error}. {mend}.", shown(path))
}
