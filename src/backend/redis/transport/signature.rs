//! Tells one server from another where `INFO` is refused.
//!
//! Data is replicated, but the script cache is not. So we leave a script on the server that only returns a random
//! number, its signature, and epoch.lua stores that number. A server that has the number but not the script got its data
//! from another server or from a snapshot.

use super::connection::Connection;
use super::failure::Failure;
use super::parse;
use crate::sys::clock::Nanos;

/// Both are empty on a server that has a `run_id`.
#[derive(Default)]
pub struct Signature {
    /// This server has its script.
    pub own: String,
    /// The one that was stored, if this server lacks its script.
    pub foreign: String,
}

impl Signature {
    pub async fn read(connection: &Connection, state_key: &[u8], timeout: Nanos) -> Result<Self, Failure> {
        let script = |signature: &str| format!("return '{signature}'");
        let run = async |command: &str, script: &str| {
            connection.request(redis::cmd(command).arg(script).arg(1).arg(state_key), timeout).await
        };
        let stored = connection.request(redis::cmd("HGET").arg(state_key).arg("__slock__signature"), timeout).await?;
        let stored = parse::<Option<String>>(stored.value)?.unwrap_or_default();
        match run("EVALSHA", redis::Script::new(&script(&stored)).get_hash()).await {
            Ok(_) => return Ok(Self { own: stored, foreign: String::new() }),
            Err(failure) if failure.is("NOSCRIPT") => {}
            Err(failure) => return Err(failure),
        }
        let own = crate::sys::random().to_string();
        run("EVAL", &script(&own)).await?;
        Ok(Self { own, foreign: stored })
    }
}
