//! What a transaction needs of the application's database connection.

use crate::error::Result;

/// An error of the database that the caller expects.
#[derive(Clone, Copy)]
pub enum Refusal {
    SqlState(&'static str),
    DriverCode(i64),
}

/// Any of its methods may run PHP code. An error of the database becomes the driver's own exception.
pub trait AppConnection {
    /// PDO's name for it.
    fn driver(&self) -> Result<String>;
    fn is_in_transaction(&self) -> Result<bool>;
    fn begin(&self) -> Result<()>;
    fn commit(&self) -> Result<()>;
    /// Whether a framework commits, and so expects to find the transaction's work still uncommitted.
    fn has_framework(&self) -> bool;
    /// False if the database gave one of these refusals.
    fn execute(&self, sql: &str, expected: &[Refusal]) -> Result<bool>;
    /// The first value of the first row. `None` if there is no row, or the value is null.
    fn query(&self, sql: &str) -> Result<Option<String>>;

    /// Runs even while an exception or a fatal error is on its way up, as do the methods below. False if it failed.
    fn clean_up(&self, sql: &str) -> bool;
    /// Does nothing outside a transaction. False if one may still be open.
    fn roll_back(&self) -> bool;
    /// Commits a transaction that has done nothing, so that a failure doesn't matter.
    fn commit_empty(&self);
    /// It may do so on other connections too.
    fn discard_unread_rows(&self);
}
