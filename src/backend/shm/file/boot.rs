//! Whether a table has survived a reboot, which voids its leases: they count from boot.
//!
//! A different boot id alone proves nothing, since some containers have one of their own.

use crate::sys::clock;
use crate::sys::descriptor;
use rustix::fs::{PROC_SUPER_MAGIC, fstatfs, statfs};
use std::fs::{File, Metadata};
use std::time::{Duration, UNIX_EPOCH};
use xxhash_rust::xxh3::xxh3_64;

const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";
const TMPFS_MAGIC: u32 = 0x0102_1994;
const RAMFS_MAGIC: u32 = 0x8584_58f6;

/// The default is an unknown boot.
#[derive(Clone, Copy, Default)]
pub struct Boot {
    /// A hash of the boot id, or zero.
    pub id: u64,
    /// The id is the kernel's. A container gets its own by mounting a file over the kernel's.
    pub verified: bool,
}

impl Boot {
    /// What to write into a new table. Where no id is needed or known there is none, so that no version is misled.
    pub fn to_record(file: &File) -> Self {
        Some(Self::current()).filter(|boot| boot.verified && !is_in_memory(file)).unwrap_or_default()
    }

    fn current() -> Self {
        let Ok(id) = descriptor::read(BOOT_ID) else { return Self::default() };
        Self { id: xxh3_64(&id), verified: statfs(BOOT_ID).is_ok_and(|found| found.f_type == PROC_SUPER_MAGIC) }
    }

    /// Whether the boot that a file has recorded is over.
    pub fn has_ended(self, file: &File, metadata: &Metadata) -> bool {
        if is_in_memory(file) {
            return false;
        }
        let current = Self::current();
        if self.id != 0 && self.id == current.id {
            return false;
        }
        (self.verified && current.verified) || predates_boot(metadata)
    }
}

fn is_in_memory(file: &File) -> bool {
    fstatfs(file).is_ok_and(|found| [TMPFS_MAGIC, RAMFS_MAGIC].contains(&(found.f_type as u32)))
}

/// Whether the file was last written before this boot began.
fn predates_boot(metadata: &Metadata) -> bool {
    let uptime = clock::host_now();
    let booted = UNIX_EPOCH + Duration::from_nanos(clock::wall().saturating_sub(uptime));
    metadata.modified().is_ok_and(|modified| modified < booted)
}
