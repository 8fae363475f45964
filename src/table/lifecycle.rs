//! Makes a table's file, tells a usable one from others, and discards those.

use super::TableOptions;
use super::file::{folder, inode, shown};
use super::layout::{FORMAT, Layout, SIGNATURE, header};
use crate::error::{Result, fail};
use crate::sys::access;
use crate::sys::cell::words;
use crate::sys::clock::{self, MILLI, SECOND};
use crate::sys::descriptor::{self, StdioGuard};
use crate::sys::fork::Private;
use crate::sys::{self, byte_lock};
use anyhow::Context;
use rustix::fs::{FallocateFlags, FlockOperation, fallocate, flock};
use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

const DRAFT: &str = ".slock-draft";

pub enum Found {
    Table(Layout, u64),
    /// Of another format or from before a reboot; it may have holders until this time.
    Other {
        format: u64,
        detached_until: u64,
    },
    Damaged,
    Foreign,
}

fn boot() -> u64 {
    descriptor::read("/proc/sys/kernel/random/boot_id").map_or(0, |id| xxh3_64(&id))
}

pub fn examine(file: &File, about: &Metadata) -> Found {
    let mut bytes = [0; header::CELLS * 8];
    if !about.is_file() || file.read_at(&mut bytes, 0).is_err() {
        return Found::Foreign;
    }
    let cells: Vec<u64> = words(&bytes).collect();
    if cells[header::SIGNATURE] != SIGNATURE {
        return if about.len() == 0 { Found::Damaged } else { Found::Foreign };
    }
    let (format, boots) = (cells[header::FORMAT], [cells[header::BOOT], boot()]);
    if boots[0] != boots[1] && !boots.contains(&0) {
        return Found::Other { format, detached_until: 0 };
    }
    if format != FORMAT {
        return Found::Other { format, detached_until: cells[header::DETACHED_UNTIL] };
    }
    let sealed = |at: usize| {
        let mut seal = [0; 8];
        file.read_exact_at(&mut seal, at as u64 * 8).is_ok() && u64::from_le_bytes(seal) == cells[header::ID]
    };
    match Layout::checked(cells[header::ENTRIES]) {
        Some(layout) if cells[header::ID] != 0 && layout.seals().into_iter().all(sealed) => {
            Found::Table(layout, cells[header::ID])
        }
        _ => Found::Damaged,
    }
}

/// Unlinks a file that can't be used. `Presence` keeps its successor from serving while it has holders.
pub fn discard(path: &Path, file: &File, about: &Metadata, found: &Found) -> Result<()> {
    let ours_by_name = about.is_file() && crate::dsn::is_named_table(path);
    match *found {
        Found::Foreign if !ours_by_name => {
            return Err(fail!(Unusable, "{} is not a lock table. Delete it, or name another in the DSN.", shown(path)));
        }
        Found::Other { format, detached_until } => {
            let unattached = byte_lock::try_own(file, 0..1 << 32).unwrap_or(false);
            if !unattached || detached_until > clock::now() {
                return Err(fail!(
                    Down,
                    "The lock table {} has format {format}, and this version of SLock needs format {FORMAT} from \
                     this boot. It is replaced once no process uses it and its detached locks have ended: restart \
                     the PHP processes that run the other version.",
                    shown(path)
                ));
            }
        }
        _ => {}
    }
    let _turn = take_turn(path);
    if fs::symlink_metadata(path).is_ok_and(|now| inode(&now) == inode(about)) {
        fs::remove_file(path).map_err(|error| {
            fail!(
                Unusable,
                "The lock table {} is damaged or outdated and can't be removed: {error}. Delete it.",
                shown(path)
            )
        })?;
    }
    Ok(())
}

/// Keeps processes that start together from each making a table at once, which a small `/dev/shm` has no room for.
/// Nothing depends on it for safety, so it gives up on a process that stalls.
fn take_turn(path: &Path) -> Option<Private<File>> {
    let folder = Private::open(|| File::open(folder(path))).ok()?;
    let deadline = clock::now() + SECOND;
    while flock(&*folder, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK)
        && clock::now() < deadline
    {
        sys::nap(MILLI);
    }
    Some(folder)
}

/// Builds the table under another name and publishes it whole.
pub fn create(path: &Path, options: &TableOptions) -> anyhow::Result<()> {
    let _turn = take_turn(path);
    if fs::symlink_metadata(path).is_ok() {
        return Ok(());
    }
    let _guard = StdioGuard::new();
    // A process that was killed in here left its draft behind.
    let drafts = fs::read_dir(folder(path)).into_iter().flatten().flatten();
    drafts
        .filter(|file| file.file_name().as_bytes().starts_with(DRAFT.as_bytes()))
        .for_each(|file| _ = fs::remove_file(file.path()));
    let layout = Layout::fitting(options.size);
    let draft = tempfile::Builder::new()
        .prefix(DRAFT)
        .tempfile_in(folder(path))
        .context("its folder must exist and be writable")?;
    access::grant(draft.as_file(), &options.group)?;
    fallocate(draft.as_file(), FallocateFlags::empty(), 0, layout.bytes()).with_context(|| {
        format!("it needs {} KiB; free some space there, or lower slock.shm_size", layout.bytes() >> 10)
    })?;
    let mut cells = [0; header::CELLS];
    cells[header::SIGNATURE] = SIGNATURE;
    cells[header::FORMAT] = FORMAT;
    cells[header::BOOT] = boot();
    cells[header::ID] = sys::random() as u64 | 1;
    cells[header::ENTRIES] = layout.entry_count as u64;
    draft.as_file().write_all_at(cells.map(u64::to_le_bytes).as_flattened(), 0)?;
    for at in layout.seals() {
        draft.as_file().write_all_at(&cells[header::ID].to_le_bytes(), at as u64 * 8)?;
    }
    match draft.persist_noclobber(path) {
        Err(lost) if !matches!(lost.error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => {
            Err(lost.error.into())
        }
        _ => Ok(()),
    }
}
