//! The protocol's machine on Linux: a mapped file, futexes, and kernel locks that show who is alive.
//!
//! Owner number N has two bytes of the file to lock: 2N claims the number, and 2N + 1, taken once its last owner's
//! holds are cleared away, shows that the owner is alive.

use super::file::TableFile;
use super::file::layout::{NOBODY, TableLayout};
use super::protocol::{Machine, Owners, Table};
use crate::error::{Result, fail};
use crate::sys::clock::{self, Nanos};
use crate::sys::fork::Private;
use crate::sys::{byte_lock, futex};
use std::fs::File;
use std::io;
use std::ops::Range;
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

impl Linux {
    /// Becomes one of the table's owners. `None` if all numbers are taken.
    pub fn join(file: &TableFile) -> Result<Option<Table<Self>>> {
        let machine = Self { locks: file.reopen()?, file: file.clone(), clock_offset: clock::namespace_offset() };
        let mut table = Table { machine, me: NOBODY };
        let Some(number) = Self::claim_number(&table).map_err(|error| no_locks(file, &error))? else { return Ok(None) };
        table.me = number.id;
        let (owners, locks) = (Owners(&table), &table.machine.locks);
        if owners.needs_cleaning(table.me) || !number.looks_alive {
            byte_lock::unlock(locks, life_byte(table.me));
            owners.clean();
            if !byte_lock::try_own(locks, life_byte(table.me)).map_err(|error| no_locks(file, &error))? {
                return Ok(None);
            }
        }
        owners.set_idle();
        Ok(Some(table))
    }

    /// A number that needs no cleaning gets both its bytes in one call, since each call walks all the file's locks.
    fn claim_number(table: &Table<Self>) -> io::Result<Option<Number>> {
        let owners = Owners(table);
        for id in owners.candidates() {
            let looks_alive = !owners.needs_cleaning(id);
            let bytes = if looks_alive { claim_byte(id).start..life_byte(id).end } else { claim_byte(id) };
            if byte_lock::try_own(&table.machine.locks, bytes)? {
                return Ok(Some(Number { id, looks_alive }));
            }
        }
        Ok(None)
    }
}

struct Number {
    id: u16,
    looks_alive: bool,
}

fn no_locks(file: &TableFile, error: &io::Error) -> Box<crate::error::Error> {
    fail!(Unusable, "The lock table {} needs a local file system with file locks: {error}.", file.shown())
}

impl Machine for Linux {
    type Cell = AtomicU64;

    #[inline]
    fn cells(&self) -> &[AtomicU64] {
        self.file.cells()
    }

    #[inline]
    fn layout(&self) -> &TableLayout {
        &self.file.layout
    }

    fn id(&self) -> u64 {
        self.file.id
    }

    fn crowd(&self) -> usize {
        if cfg!(test) { 1 } else { 16 }
    }

    #[inline]
    fn barrier(&self) {
        fence(Ordering::SeqCst);
    }

    fn is_alive(&self, owner: u16) -> bool {
        byte_lock::taken(&self.locks, life_byte(owner))
    }

    fn while_dead(&self, owner: u16, work: impl FnOnce()) {
        if byte_lock::try_own(&self.locks, claim_byte(owner)).unwrap_or(false) {
            work();
            byte_lock::unlock(&self.locks, claim_byte(owner));
        }
    }

    fn now(&self) -> Nanos {
        clock::now().saturating_add_signed(-self.clock_offset)
    }

    fn futex_wait(&self, futex: &AtomicU64, expected: u64, timeout: Nanos) {
        futex::wait(futex, expected, timeout);
    }

    fn futex_wake(&self, futex: &AtomicU64) -> bool {
        futex::wake(futex)
    }
}
