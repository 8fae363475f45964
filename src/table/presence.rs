//! Keeps two tables of one path from serving at once.
//!
//! A table's file can be deleted while it has holders, so the proof that it is in use lies outside it. A request that
//! uses a table takes a kernel read lock on one byte of the *folder*. The file's name picks a range of bytes, and its
//! inode and id pick the byte. A request goes on only if no other byte in that range is locked. Every format keeps this rule.

use super::file::{TableFile, folder, refusal};
use crate::error::{Result, fail};
use crate::sys::byte_lock;
use crate::sys::fork::Private;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use xxhash_rust::xxh3::xxh3_64;

pub struct Presence {
    folder: Private<File>,
    range: Range<u64>,
    byte: u64,
    entered: bool,
}

impl Presence {
    pub fn new(table: &TableFile) -> Result<Self> {
        const SPAN: u64 = 1 << 32;
        let folder = File::open(folder(&table.path)).map_err(|error| refusal(&table.path, &error))?;
        let start = (xxh3_64(table.path.file_name().unwrap_or_default().as_bytes()) >> 34) * SPAN;
        // Never the first or last byte, so that neither side is empty: to the kernel, an empty range is endless.
        let byte = start + 1 + (table.inode.1 ^ table.id) % (SPAN - 2);
        Ok(Self { folder: Private::new(folder), range: start..start + SPAN, byte, entered: false })
    }

    pub fn enter(&mut self, table: &TableFile) -> Result<()> {
        if self.entered {
            return Ok(());
        }
        byte_lock::share(&self.folder, self.byte..self.byte + 1).map_err(|error| refusal(&table.path, &error))?;
        self.entered = true;
        let others = [self.range.start..self.byte, self.byte + 1..self.range.end];
        if others.into_iter().any(|bytes| byte_lock::taken(&self.folder, bytes)) {
            self.leave();
            return Err(fail!(
                Down,
                "The lock table {} was deleted or replaced while a running script still uses the old one. Locking \
                 resumes when that script ends. If systemd deleted it, set RemoveIPC=no in logind.conf.",
                table.shown()
            ));
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        if std::mem::take(&mut self.entered) {
            byte_lock::unlock(&self.folder, self.byte..self.byte + 1);
        }
    }
}
