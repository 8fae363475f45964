//! MySQL and MariaDB: `GET_LOCK`, which belongs to the session and must be released. It reads no table, so the
//! transaction takes its snapshot afterwards.

use super::connection::AppConnection;
use super::dialect::{LockKey, TransactionDialect, ended_early};
use crate::backend::MARKER;
use crate::error::{Result, fail};
use crate::locker::wait::Deadline;
use crate::sys::clock::{Nanos, SECOND};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Finds a cluster with several writable nodes, each of which has its own locks, or a server that only imitates MySQL.
const UNSAFE_SETTINGS: &str = "SHOW VARIABLES WHERE (Variable_name = 'wsrep_on' AND Value = 'ON') \
    OR (Variable_name = 'group_replication_single_primary_mode' AND Value = 'OFF') \
    OR (Variable_name = 'ndb_connectstring' AND Value <> '') \
    OR (Variable_name = 'version' AND LOWER(Value) REGEXP 'tidb|vitess|-ndb-|-cluster')";

/// That search costs the server more than a whole transaction, so its answer is trusted for this long.
const TRUSTED_FOR: Nanos = 10 * SECOND;

thread_local! {
    /// The servers that were found safe, and until when that counts.
    static SAFE_SERVERS: RefCell<BTreeMap<String, Deadline>> = const { RefCell::new(BTreeMap::new()) };
}

pub struct MySqlLocks;

/// One call for each key. No SQL back end takes a lock of this name.
fn calls(keys: &[LockKey], call: impl Fn(String) -> String) -> Vec<String> {
    keys.iter().map(|key| call(format!("'{MARKER}transaction:{key:016x}'"))).collect()
}

impl TransactionDialect for MySqlLocks {
    fn check_server(&self, db: &dyn AppConnection) -> Result<()> {
        let server = db.query("SELECT CONCAT_WS(' ', @@hostname, @@port, @@version)")?.unwrap_or_default();
        SAFE_SERVERS.with_borrow_mut(|servers| servers.retain(|_, until| !until.has_passed()));
        if SAFE_SERVERS.with_borrow(|servers| servers.contains_key(&server)) {
            return Ok(());
        }
        let Some(setting) = db.query(UNSAFE_SETTINGS)? else {
            SAFE_SERVERS.with_borrow_mut(|servers| servers.insert(server, Deadline::after(TRUSTED_FOR)));
            return Ok(());
        };
        Err(fail!(
            Unsupported,
            "transaction() can't keep two writers apart on this server: its variable {setting} shows a cluster in which \
             GET_LOCK doesn't cover every node's transactions. Use a conditional UPDATE, or synchronized() around your \
             own transaction."
        ))
    }

    fn lock(&self, db: &dyn AppConnection, keys: &[LockKey], time: Nanos) -> Result<bool> {
        // The limit is for each lock, and MySQL takes only whole seconds.
        let limit = time / SECOND / keys.len().max(1) as Nanos;
        let all = calls(keys, |name| format!("GET_LOCK({name}, {limit})")).join(" AND ");
        let is_locked = db.query(&format!("SELECT {all}"))?.is_some_and(|answer| answer == "1");
        if !is_locked && keys.len() > 1 {
            self.unlock(db, keys);
        }
        Ok(is_locked)
    }

    /// A deadlock rolls the transaction back, and the client learns that only from the next statement that succeeds.
    fn commit(&self, db: &dyn AppConnection) -> Result<()> {
        db.execute("DO 0", &[])?;
        if db.is_in_transaction()? { db.commit() } else { Err(ended_early()) }
    }

    fn unlock(&self, db: &dyn AppConnection, keys: &[LockKey]) -> bool {
        db.clean_up(&format!("DO {}", calls(keys, |name| format!("RELEASE_LOCK({name})")).join(", ")))
    }
}
