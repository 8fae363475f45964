//! What differs between databases.

use super::connection::AppConnection;
use crate::error::{Error, Result, fail};
use crate::sys::clock::Nanos;

/// The number by which a database knows a name's lock.
pub type LockKey = i64;

pub trait TransactionDialect {
    /// Whether the database wakes a waiter when its lock is free. If so, it pays to have the next caller waiting there.
    fn wakes_waiters(&self) -> bool {
        true
    }

    /// Fails if this server's lock would not exclude every writer.
    fn check_server(&self, _db: &dyn AppConnection) -> Result<()> {
        Ok(())
    }

    /// Takes all the locks or none, in their order, waiting for at most `time`. The connection is in a transaction that
    /// has done nothing, and is again afterwards. On success, that transaction sees all that earlier holders committed.
    fn lock(&self, db: &dyn AppConnection, keys: &[LockKey], time: Nanos) -> Result<bool>;

    fn commit(&self, db: &dyn AppConnection) -> Result<()> {
        db.commit()
    }

    fn roll_back(&self, db: &dyn AppConnection) -> bool {
        db.roll_back()
    }

    /// Releases locks that outlast the transaction. False if the connection may still have them.
    fn unlock(&self, _db: &dyn AppConnection, _keys: &[LockKey]) -> bool {
        true
    }
}

/// The error for a callback that returned although its transaction was over.
pub fn ended_early() -> Box<Error> {
    fail!(
        Invalid,
        "The transaction ended before its callback returned, so transaction() committed nothing itself; whatever the \
         callback committed is stored. The callback must not commit, roll back, or go on after a statement that aborts \
         the transaction."
    )
}
