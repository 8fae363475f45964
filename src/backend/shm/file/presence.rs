//! Keeps two tables of one path from serving at once.
//!
//! A table's file can be deleted while it has holders, so the proof that it is in use lies outside it. A thread that
//! uses a table takes a kernel read lock on one byte of the *folder*, and of each folder above it on the same mount, in
//! case those below are deleted too. The path from there picks a range of bytes, and the file's inode and id pick the
//! byte. The thread goes on only if no other byte in that range is locked. Every format keeps this rule.

use super::table_file::TableFile;
use crate::error::Result;
use crate::sys::byte_lock;
use crate::sys::fork::Private;
use crate::sys::shared_file::folder;
use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

const SPAN: u64 = 1 << 32;

pub struct Presence {
    /// Each folder, and where the path's range starts in it.
    folders: Vec<(Private<File>, u64)>,
    /// Never a range's first or last byte, so that neither side is empty: to the kernel, an empty range is endless.
    byte: u64,
}

impl Presence {
    pub fn new(table: &TableFile) -> Result<Self> {
        // Nobody can delete a private table.
        let folders = if table.is_private() { Ok(Vec::new()) } else { open_folders(&table.path) };
        let folders = folders.map_err(|error| table.unusable(&error))?;
        Ok(Self { folders, byte: 1 + (table.file_id.inode ^ table.id) % (SPAN - 2) })
    }

    /// False if another table of the path is in use. Unless it returns true, nothing stays locked.
    pub fn try_enter(&self) -> io::Result<bool> {
        for &(ref folder, start) in &self.folders {
            let ours = start + self.byte;
            byte_lock::share(folder, ours..ours + 1).inspect_err(|_| self.leave())?;
            if byte_lock::taken(folder, start..ours) || byte_lock::taken(folder, ours + 1..start + SPAN) {
                self.leave();
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn leave(&self) {
        for &(ref folder, start) in &self.folders {
            byte_lock::unlock(folder, start..start + SPAN);
        }
    }
}

fn open_folders(table: &Path) -> io::Result<Vec<(Private<File>, u64)>> {
    let path = folder(table).canonicalize()?.join(table.file_name().unwrap_or_default());
    let open = |folder: &Path| {
        let below = path.strip_prefix(folder).unwrap_or(&path);
        Ok((Private::open(|| File::open(folder))?, (xxh3_64(below.as_os_str().as_bytes()) >> 34) * SPAN))
    };
    let mount = |folder: &Path| {
        let found = statx(CWD, folder, AtFlags::empty(), StatxFlags::MNT_ID).ok()?;
        Some((found.stx_mnt_id, found.stx_dev_major, found.stx_dev_minor))
    };
    let ours = mount(folder(&path));
    let above = folder(&path).ancestors().skip(1).take_while(|folder| ours.is_some() && mount(folder) == ours);
    [open(folder(&path))].into_iter().chain(above.map(open).filter(io::Result::is_ok)).collect()
}
