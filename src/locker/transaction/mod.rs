//! `transaction`: a database transaction that is safe even if the lock fails.
//!
//! The safety comes from a lock in the database, which is taken on the transaction's own connection and so can't end
//! before the transaction does. SLock's lock is the queue in front of it, which keeps open transactions few.
//!
//! Each module uses only those listed after it.
//!
//! - `rule`: the steps, from the wait to the release.
//! - `database`: one transaction under the database's lock.
//! - `mysql`, `postgresql`, `sqlite`: how each database locks.
//! - `dialect`: what those three have in common.
//! - `connection`: what all of these need of the application's connection.

mod connection;
mod database;
mod dialect;
mod mysql;
mod postgresql;
mod rule;
mod sqlite;

pub use connection::{AppConnection, Refusal};
pub use rule::{Transactor, end_unfinished_transactions, forget_unfinished_transactions};
