//! What the client's errors mean, and how to mend them.

use crate::dsn;
use crate::error::{Error, fail};
use redis::{ErrorKind, RedisError, ServerErrorKind};

/// Whether a new connection might do better.
pub fn needs_reconnect(error: &RedisError) -> bool {
    error.is_io_error() || error.is_unrecoverable_error() || read_only(error)
}

/// Before Redis 7, a script's errors are only quoted.
fn read_only(error: &RedisError) -> bool {
    error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly)
        || error.detail().is_some_and(|text| text.contains("-READONLY"))
}

pub fn explain(dsn: &dsn::Redis, replicated: bool, error: &RedisError) -> Box<Error> {
    let text = error.to_string();
    // Redis repeats the arguments of a command that it doesn't know, which may be a password or a token.
    let cause = text.split(", with args").next().unwrap_or_default().trim_end_matches(['.', ' ']);
    match (error.kind(), error.code()) {
        (ErrorKind::AuthenticationFailed, _) | (_, Some("NOAUTH" | "WRONGPASS")) => {
            fail!(Unusable, "{dsn} refuses the login: authentication failed. Check the DSN's user and password.")
        }
        (_, Some("NOPERM")) => {
            fail!(Unusable, "{dsn} refuses: {cause}. Let this ACL user run scripts on keys under the prefix.")
        }
        (ErrorKind::InvalidClientConfig, _) => fail!(Unusable, "{dsn} can't be used: {cause}. Correct the DSN."),
        (_, Some("MOVED")) if !replicated => {
            fail!(Unusable, "{dsn} is a cluster node. Use redis+cluster://.")
        }
        (_, Some("OOM")) => fail!(Down, "{dsn} is out of memory: {cause}. Raise its maxmemory."),
        _ if read_only(error) && !replicated => {
            fail!(Down, "{dsn} is a READONLY replica. Name the master, or use redis+sentinel://.")
        }
        _ if cause.contains("No such master") => {
            fail!(Unusable, "{dsn} can't be used: the Sentinels know no master of that name. Correct the DSN.")
        }
        _ if cause.contains("non local key") => {
            fail!(Down, "{dsn} is moving this lock's slot to another node. Try again.")
        }
        _ if cause.contains("invalid peer certificate") => {
            fail!(
                Unusable,
                "{dsn} isn't trusted: {cause}. Check the host name, and name its authority in the DSN option ca."
            )
        }
        _ => fail!(Down, "{dsn} can't answer: {cause}. Check that it runs and can be reached."),
    }
}
