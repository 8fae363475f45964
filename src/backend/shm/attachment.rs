//! One thread's place in a table on Linux.
//!
//! Owner number N has two bytes of the file to lock in the kernel: 2N claims the number, and 2N + 1, taken once its
//! last owner's holds are cleared away, shows that the owner is alive.

use super::protocol::{Machine, Table};
use crate::error::{Result, fail};
use crate::sys::clock::{self, Nanos};
use crate::sys::fork::Private;
use crate::sys::{byte_lock, futex};
use crate::table::layout::{Layout, NOBODY};
use crate::table::{TableFile, TableOptions};
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering, fence};

pub struct Linux {
    pub file: TableFile,
    locks: Private<File>,
    clock_offset: i64,
}

fn claim_byte(owner: u16) -> Range<u64> {
    let at = 2 * u64::from(owner);
    at..at + 1
}

fn life_byte(owner: u16) -> Range<u64> {
    let at = claim_byte(owner).end;
    at..at + 1
}

pub fn attach(path: &Path, options: &TableOptions) -> Result<Table<Linux>> {
    let file = TableFile::open(path, options)?;
    let machine = Linux { locks: file.reopen()?, file, clock_offset: clock::namespace_offset() };
    let mut table = Table { machine, me: NOBODY };
    let own = |machine: &Linux, byte| {
        byte_lock::try_own(&machine.locks, byte).map_err(|error| {
            fail!(
                Unusable,
                "The lock table {} needs a local file system with file locks: {error}.",
                machine.file.shown()
            )
        })
    };
    let claimed = table
        .numbers_to_try()
        .find_map(|number| own(&table.machine, claim_byte(number)).map(|ours| ours.then_some(number)).transpose());
    if let Some(number) = claimed.transpose()? {
        table.me = number;
        table.move_in();
        if own(&table.machine, life_byte(number))? {
            return Ok(table);
        }
    }
    Err(fail!(
        Down,
        "The lock table {} is full: it has room for {} processes. Raise slock.shm_size, and delete the table while no \
         lock is held.",
        table.machine.file.shown(),
        table.machine.layout().owner_count()
    ))
}

impl Machine for Linux {
    type Cell = AtomicU64;

    #[inline(always)]
    fn cells(&self) -> &[AtomicU64] {
        self.file.cells()
    }

    #[inline(always)]
    fn layout(&self) -> &Layout {
        &self.file.layout
    }

    #[inline(always)]
    fn id(&self) -> u64 {
        self.file.id
    }

    #[inline(always)]
    fn fence(&self) {
        fence(Ordering::SeqCst);
    }

    fn alive(&self, owner: u16) -> bool {
        byte_lock::taken(&self.locks, life_byte(owner))
    }

    fn now(&self) -> Nanos {
        clock::now().saturating_add_signed(-self.clock_offset)
    }

    fn sleep(&self, bell: &AtomicU64, seen: u64, timeout: Nanos) {
        futex::wait(bell, seen, timeout);
    }

    fn wake(&self, bell: &AtomicU64) {
        futex::wake(bell);
    }
}
