//! An open, mapped table.

use super::header::{Contents, Header};
use super::layout::{FORMAT, SIGNATURE, TableLayout, header};
use super::private::PrivateFile;
use crate::error::{Error, Result, fail};
use crate::sys::cell::Cell;
use crate::sys::clock::{self, MILLI};
use crate::sys::fork::Private;
use crate::sys::mapping::Mapping;
use crate::sys::shared_file::{self, FileId, TableOptions};
use crate::sys::{self, byte_lock};
use crate::text::printable;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;

/// Each user of a table locks some of the first of these bytes. A process that replaces the table locks them all.
const ALL_BYTES: Range<u64> = 0..1 << 32;
const LAST_BYTE: Range<u64> = ALL_BYTES.end - 1..ALL_BYTES.end;

#[derive(Clone)]
pub struct TableFile {
    mapping: Mapping,
    pub layout: TableLayout,
    pub id: u64,
    pub path: PathBuf,
    pub file_id: FileId,
    /// For `memory://`, where `path` is only for messages.
    private: Option<PrivateFile>,
}

impl TableFile {
    /// Makes the file if there is none, and replaces one that can't be used.
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self> {
        for _ in 0..8 {
            match shared_file::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => create(path, options)?,
                Err(error) => return Err(unusable(path, &error)),
                Ok(file) => {
                    if let Some(table) = Self::map_or_remove(path, &file)? {
                        return Ok(table);
                    }
                }
            }
        }
        Err(keeps_changing(path))
    }

    pub fn open_private(path: &Path, options: &TableOptions) -> Result<Self> {
        let open = || {
            let private = PrivateFile::of_this_process(options.size)?;
            let (file, metadata) = (&**private.file, private.file.metadata()?);
            let Contents::Table(layout, id) = Header::read(file, &metadata).contents(file, &metadata) else {
                return Err(ErrorKind::InvalidData.into());
            };
            let (mapping, file_id) = (Mapping::new(file, layout.cells())?, FileId::of(&metadata));
            Ok(Self { mapping, layout, id, path: path.to_owned(), file_id, private: Some(private) })
        };
        open().map_err(|error| unusable(path, &error))
    }

    pub fn is_private(&self) -> bool {
        self.private.is_some()
    }

    /// `None` if the path must be opened again. Removing a table is safe even while it has holders, because
    /// `Presence` keeps its successor from serving.
    fn map_or_remove(path: &Path, file: &File) -> Result<Option<Self>> {
        let metadata = file.metadata().map_err(|error| unusable(path, &error))?;
        let (header, file_id) = (Header::read(file, &metadata), FileId::of(&metadata));
        let remove = || {
            shared_file::remove(path, file_id).map(|()| None).map_err(|error| {
                fail!(
                    Unusable,
                    "The lock table {} is damaged or outdated and can't be removed: {error}. Delete it.",
                    shown(path)
                )
            })
        };
        // A table that somebody uses belongs to this boot, whatever else says so.
        if header.is_from_earlier_boot(file, &metadata) {
            if let Some(_locked) = lock_if_unused(path, file_id) {
                return remove();
            }
            if byte_lock::taken(file, LAST_BYTE) || !file_id.is_at(path, 0) {
                sys::nap(10 * MILLI);
                return Ok(None);
            }
        }
        match header.contents(file, &metadata) {
            Contents::Table(layout, id) => {
                let mapping = Mapping::new(file, layout.cells()).map_err(|error| unusable(path, &error))?;
                Ok(Some(Self { mapping, layout, id, path: path.to_owned(), file_id, private: None }))
            }
            Contents::OtherFormat { format, detached_until } => match lock_if_unused(path, file_id) {
                Some(_locked) if detached_until <= clock::host_now() => remove(),
                _ => Err(fail!(
                    Down,
                    "The lock table {} has format {format}, and this version of SLock needs format {FORMAT}. It is \
                     replaced once no process uses it and its detached locks have ended: restart the PHP processes \
                     that run the other version.",
                    shown(path)
                )),
            },
            Contents::Foreign if !(metadata.is_file() && crate::dsn::is_named_table(path)) => {
                Err(fail!(Unusable, "{} is not a lock table. Delete it, or name another in the DSN.", shown(path)))
            }
            Contents::Foreign | Contents::Damaged => remove(),
        }
    }

    /// A second description of the file, for kernel locks: the mapping would keep those of its own alive in a child.
    pub fn reopen(&self) -> Result<Private<File>> {
        match &self.private {
            Some(private) => private.reopen().map_err(|error| self.unusable(&error)),
            None => reopen(&self.path, self.file_id),
        }
    }

    #[inline]
    pub fn cells(&self) -> &[AtomicU64] {
        self.mapping.cells()
    }

    /// Whether the mapping still holds this table: false after the file was truncated or written over.
    pub fn is_intact(&self) -> bool {
        self.has_tags() && self.cells()[header::ID].get() == self.id
    }

    /// The half of `is_intact` that the fast paths need, since a held name whose tag is lost could be bound a second
    /// time. Damage to an entry sends them to the slow path by itself.
    #[inline]
    pub fn has_tags(&self) -> bool {
        self.cells()[self.layout.tags.end].get() == self.id
    }

    pub fn is_at_path(&self) -> bool {
        self.is_private() || self.file_id.is_at(&self.path, self.layout.bytes())
    }

    /// Whether a process that opened the path now would get this table.
    pub fn is_current(&self) -> bool {
        let fixed = [(header::SIGNATURE, SIGNATURE), (header::FORMAT, FORMAT), (header::ID, self.id)];
        let seals = self.layout.seals().map(|at| (at, self.id));
        self.is_at_path() && fixed.iter().chain(&seals).all(|&(at, value)| self.cells()[at].get() == value)
    }

    pub fn shown(&self) -> String {
        shown(&self.path)
    }

    pub fn unusable(&self, error: &io::Error) -> Box<Error> {
        unusable(&self.path, error)
    }
}

fn create(path: &Path, options: &TableOptions) -> Result<()> {
    let (layout, when_full) = (TableLayout::fitting(options.size), "free some space there, or lower slock.shm_size");
    shared_file::create(path, &options.group, layout.bytes(), when_full, |file| Header::write(file, &layout))
        .map_err(|error| fail!(Unusable, "The lock table {} can't be made: {error:#}.", shown(path)))
}

fn reopen(path: &Path, file_id: FileId) -> Result<Private<File>> {
    match Private::open(|| shared_file::open(path)).and_then(|file| Ok((FileId::of(&file.metadata()?), file))) {
        Ok((found, file)) if found == file_id => Ok(file),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(unusable(path, &error)),
        _ => Err(keeps_changing(path)),
    }
}

/// Keeps everyone from attaching to the table while the result lives. `None` if somebody is attached.
fn lock_if_unused(path: &Path, file_id: FileId) -> Option<Private<File>> {
    reopen(path, file_id).ok().filter(|file| byte_lock::try_own(file, ALL_BYTES).unwrap_or(false))
}

fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}

fn keeps_changing(path: &Path) -> Box<Error> {
    fail!(Down, "The lock table {} keeps being deleted or replaced; stop whatever does that.", shown(path))
}

fn unusable(path: &Path, error: &io::Error) -> Box<Error> {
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
