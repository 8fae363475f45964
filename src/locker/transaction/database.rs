//! One transaction under the database's own lock.

use super::connection::AppConnection;
use super::dialect::{LockKey, TransactionDialect, ended_early};
use super::{mysql::MySqlLocks, postgresql::PostgreSqlLocks, sqlite::SqliteLocks};
use crate::error::{Result, fail};
use crate::locker::settings::DEFAULT_PREFIX;
use crate::sys::clock::Nanos;
use crate::sys::fork;
use std::cell::Cell;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// There is nothing to undo.
    Idle,
    /// The transaction may be open, and the connection may have the locks.
    Open,
    /// The transaction has committed, and the connection may have the locks.
    Committed,
}

pub struct DatabaseTransaction {
    db: Rc<dyn AppConnection>,
    dialect: &'static dyn TransactionDialect,
    keys: Vec<LockKey>,
    stage: Cell<Stage>,
    /// The count of forks when it was made.
    forks: u64,
}

/// Only some back ends have a prefix by default, so that prefix is left out: hosts with different back ends must agree.
fn key_of(prefix: &[u8], name: &[u8]) -> LockKey {
    let identity = [prefix, name].concat();
    let hash = blake3::derive_key("SLock transaction", identity.strip_prefix(DEFAULT_PREFIX).unwrap_or(&identity));
    LockKey::from_be_bytes(std::array::from_fn(|at| hash[at]))
}

impl DatabaseTransaction {
    /// Sends nothing to the database.
    pub fn new(db: Rc<dyn AppConnection>, prefix: &[u8], names: &[&[u8]]) -> Result<Self> {
        let dialect: &dyn TransactionDialect = match &db.driver()?[..] {
            "mysql" => &MySqlLocks,
            "pgsql" => &PostgreSqlLocks,
            "sqlite" => &SqliteLocks,
            other => {
                return Err(fail!(
                    Unsupported,
                    "transaction() can't lock safely through PDO's {other} driver; these can: mysql, pgsql, sqlite."
                ));
            }
        };
        let mut keys: Vec<_> = names.iter().map(|name| key_of(prefix, name)).collect();
        keys.sort_unstable();
        keys.dedup();
        let transaction = Self { db, dialect, keys, stage: Cell::new(Stage::Idle), forks: fork::count() };
        transaction.refuse_nesting().map(|()| transaction)
    }

    pub fn wakes_waiters(&self) -> bool {
        self.dialect.wakes_waiters()
    }

    fn refuse_nesting(&self) -> Result<()> {
        if !self.db.is_in_transaction()? {
            return Ok(());
        }
        // A broken connection claims that too, and the application must hear of it in the driver's usual way.
        self.db.query("SELECT 1")?;
        Err(fail!(
            Invalid,
            "The connection is in a transaction already, which may have read stale data and would commit after the \
             lock's release. Make transaction() the outermost one, and give it all the names."
        ))
    }

    pub fn begin(&self) -> Result<()> {
        // Another task may have used the connection while this one waited.
        self.refuse_nesting()?;
        self.stage.set(Stage::Open);
        self.db.begin()?;
        self.dialect.check_server(&*self.db)
    }

    /// False if a lock stayed busy. It may give up sooner than `time`.
    pub fn lock(&self, time: Nanos) -> Result<bool> {
        self.dialect.lock(&*self.db, &self.keys, time)
    }

    /// A forked child shares the connection, and leaves the transaction to its parent.
    fn is_parents(&self) -> bool {
        self.forks != fork::count()
    }

    pub fn commit(&self) -> Result<()> {
        if self.is_parents() {
            return Ok(());
        }
        if !self.db.is_in_transaction()? {
            return Err(ended_early());
        }
        self.dialect.commit(&*self.db).map(|()| self.stage.set(Stage::Committed))
    }

    /// Rolls back unless it has committed, and then releases the locks. After false, it may be tried again.
    pub fn end(&self) -> bool {
        if self.is_parents() || self.stage.get() == Stage::Idle {
            return true;
        }
        let is_over = self.stage.get() == Stage::Committed || self.dialect.roll_back(&*self.db);
        let has_ended = is_over && self.dialect.unlock(&*self.db, &self.keys);
        if has_ended {
            self.stage.set(Stage::Idle);
        }
        has_ended
    }

    /// `end`, once the script is over. Rows that it left unread keep a MySQL connection from running anything else.
    pub fn end_with_request(&self) {
        if !self.end() {
            self.db.discard_unread_rows();
            self.end();
        }
    }
}
