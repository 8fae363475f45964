//! PostgreSQL: advisory locks that end with the transaction.
//!
//! Under `REPEATABLE READ`, the statement that waits for a lock takes the transaction's snapshot before it waits. So a
//! first transaction waits for the session's lock, and a second one swaps that for its own. All of this is one message,
//! and a transaction is open throughout, so a pooler never lends the session to another client meanwhile.

use super::connection::{AppConnection, Refusal};
use super::dialect::{LockKey, TransactionDialect, ended_early};
use crate::error::Result;
use crate::sys::clock::{MILLI, Nanos};

const LOCK_NOT_AVAILABLE: Refusal = Refusal::SqlState("55P03");
const TRANSACTION_ABORTED: Refusal = Refusal::SqlState("25P02");
const NOT_A_NUMBER: Refusal = Refusal::SqlState("22P02");

/// Fails unless this is the transaction that took the locks, and it can still commit. `COMMIT` alone would roll an
/// aborted transaction back, and report success.
const CHECK: &str = "SELECT current_setting('slock.locked')::int";

pub struct PostgreSqlLocks;

impl TransactionDialect for PostgreSqlLocks {
    fn lock(&self, db: &dyn AppConnection, keys: &[LockKey], time: Nanos) -> Result<bool> {
        // The limit is for each lock, and zero would mean none.
        let limit = (time / MILLI / keys.len().max(1) as Nanos).max(1);
        let keys: Vec<_> = keys.iter().map(LockKey::to_string).collect();
        let each_key = format!("FROM unnest('{{{}}}'::int8[]) AS key", keys.join(","));
        let sql = format!(
            "SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = {limit}; SELECT pg_advisory_lock(key) {each_key}; \
             COMMIT AND CHAIN; SET LOCAL slock.locked = 1; \
             SELECT pg_advisory_xact_lock(key), pg_advisory_unlock(key) {each_key}"
        );
        let outcome = db.execute(&sql, &[LOCK_NOT_AVAILABLE]);
        if !matches!(outcome, Ok(true)) {
            // A rollback leaves the session's locks, and even a wait that timed out may have got one.
            db.clean_up(&format!("ROLLBACK AND CHAIN; SELECT pg_advisory_unlock(key) {each_key}"));
        }
        outcome
    }

    fn commit(&self, db: &dyn AppConnection) -> Result<()> {
        let check = |sql| db.execute(sql, &[TRANSACTION_ABORTED, NOT_A_NUMBER])?.then_some(()).ok_or_else(ended_early);
        if db.has_framework() {
            return check(CHECK).and_then(|()| db.commit());
        }
        // This hands the lock on one round trip sooner. PDO then commits the empty transaction that is left.
        check(&format!("{CHECK}; COMMIT AND CHAIN")).map(|()| db.commit_empty())
    }
}
