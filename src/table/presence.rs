//! Keeps two tables of one path from serving at once.
//!
//! A table's file can be deleted while it has holders, so the proof that it is in use lies outside it. A request that
//! uses a table takes a kernel read lock on one byte of the *folder*, and of each folder above it on the same mount, in
//! case those below are deleted too. The path from there picks a range of bytes, and the file's inode and id pick the
//! byte. A request goes on only if no other byte in that range is locked. Every format keeps this rule.

use super::file::{TableFile, folder, refusal};
use crate::error::{Result, fail};
use crate::sys::byte_lock;
use crate::sys::fork::Private;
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
    entered: bool,
}

fn open_folders(table: &Path) -> io::Result<Vec<(Private<File>, u64)>> {
    let path = folder(table).canonicalize()?.join(table.file_name().unwrap_or_default());
    let open = |folder: &Path| {
        let below = path.strip_prefix(folder).unwrap_or(&path);
        Ok((Private::open(|| File::open(folder))?, (xxh3_64(below.as_os_str().as_bytes()) >> 34) * SPAN))
    };
    let mount = |folder: &Path| {
        let about = statx(CWD, folder, AtFlags::empty(), StatxFlags::MNT_ID).ok()?;
        Some((about.stx_mnt_id, about.stx_dev_major, about.stx_dev_minor))
    };
    let ours = mount(folder(&path));
    let above = folder(&path).ancestors().skip(1).take_while(|folder| ours.is_some() && mount(folder) == ours);
    [open(folder(&path))].into_iter().chain(above.map(open).filter(io::Result::is_ok)).collect()
}

impl Presence {
    pub fn new(table: &TableFile) -> Result<Self> {
        let folders = open_folders(&table.path).map_err(|error| refusal(&table.path, &error))?;
        Ok(Self { folders, byte: 1 + (table.inode.1 ^ table.id) % (SPAN - 2), entered: false })
    }

    pub fn enter(&mut self, table: &TableFile) -> Result<()> {
        if std::mem::replace(&mut self.entered, true) {
            return Ok(());
        }
        let alone = self.folders.iter().try_for_each(|&(ref folder, start)| {
            let ours = start + self.byte;
            byte_lock::share(folder, ours..ours + 1).map_err(|error| refusal(&table.path, &error))?;
            if byte_lock::taken(folder, start..ours) || byte_lock::taken(folder, ours + 1..start + SPAN) {
                return Err(fail!(
                    Down,
                    "The lock table {} was deleted or replaced while a running script still uses the old one. Locking \
                     resumes when that script ends. If systemd deleted it, set RemoveIPC=no in logind.conf.",
                    table.shown()
                ));
            }
            Ok(())
        });
        alone.inspect_err(|_| self.leave())
    }

    pub fn leave(&mut self) {
        if std::mem::take(&mut self.entered) {
            self.folders.iter().for_each(|&(ref folder, start)| byte_lock::unlock(folder, start..start + SPAN));
        }
    }
}
