//! SQLite: the write lock of the whole database, whatever the names.

use super::connection::{AppConnection, Refusal};
use super::dialect::{LockKey, TransactionDialect};
use crate::error::Result;
use crate::sys::clock::{MILLI, Nanos};

const BUSY: Refusal = Refusal::DriverCode(5);

pub struct SqliteLocks;

/// PDO can't roll back a transaction that SQLite has ended, and then believes in it for good. Inside a transaction, this
/// fails and does no harm.
fn ensure_transaction(db: &dyn AppConnection) {
    db.clean_up("BEGIN");
}

impl TransactionDialect for SqliteLocks {
    fn wakes_waiters(&self) -> bool {
        false
    }

    fn lock(&self, db: &dyn AppConnection, _: &[LockKey], time: Nanos) -> Result<bool> {
        let usual_limit = db.query("PRAGMA busy_timeout")?.unwrap_or_default();
        // PDO's own BEGIN takes no lock, but only after that one does PDO roll back when the request ends.
        let outcome = db.execute(&format!("PRAGMA busy_timeout = {}; COMMIT; BEGIN IMMEDIATE", time / MILLI), &[BUSY]);
        db.clean_up(&format!("PRAGMA busy_timeout = {usual_limit}"));
        if !matches!(outcome, Ok(true)) {
            ensure_transaction(db);
        }
        outcome
    }

    fn roll_back(&self, db: &dyn AppConnection) -> bool {
        ensure_transaction(db);
        db.roll_back()
    }
}
