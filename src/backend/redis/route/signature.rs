//! Tells one server from another without `INFO`.
//!
//! Data is replicated and saved, but the script cache is not. So we leave a script on the server that only returns a random
//! number, its signature, and store that number. A server that has the number but not the script got its data from another
//! server or from a snapshot.

use crate::backend::redis::wire::{Connection, Failure};
use crate::sys::clock::Nanos;

/// The server that gets commands with this key.
pub struct Signature<'a> {
    pub connection: &'a Connection,
    pub key: &'a [u8],
    pub timeout: Nanos,
}

impl Signature<'_> {
    /// Whether the server has the script for this signature.
    pub async fn is(&self, signature: &str) -> Result<bool, Failure> {
        match self.run("EVALSHA", redis::Script::new(&script(signature)).get_hash()).await {
            Err(failure) if failure.is("NOSCRIPT") => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Leaves the script for a new signature on the server, and returns that.
    pub async fn make(&self) -> Result<String, Failure> {
        let signature = (crate::sys::random() as u64).to_string();
        self.run("EVAL", &script(&signature)).await.map(|()| signature)
    }

    async fn run(&self, command: &str, script: &str) -> Result<(), Failure> {
        self.connection.request(redis::cmd(command).arg(script).arg(1).arg(self.key), self.timeout).await.map(drop)
    }
}

fn script(signature: &str) -> String {
    format!("return '{signature}'")
}
