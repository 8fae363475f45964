//! Why a request failed, and how to mend that.

use crate::dsn::{self, Route};
use crate::error::{Error, fail};
use crate::sys::clock::{Nanos, seconds};
use redis::{FromRedisValue, Value};
use std::io;

#[derive(Clone, Debug)]
pub enum Failure {
    /// The connection ended, or never began. A new one may do better.
    Closed(String),
    Timeout(Nanos),
    /// The server's error reply.
    Refused {
        code: String,
        text: String,
    },
    /// A proxy's word that it has lost its server, which may have run the command.
    Upstream(String),
    /// The server's grace period is not over.
    Grace,
    /// The server answers, but nobody confirms that it is still the master.
    Unconfirmed(&'static str),
    Down(String),
    /// Trying again won't help. The text has the cause and the mend.
    Unusable(String),
}

pub fn parse<T: FromRedisValue>(value: Value) -> Result<T, Failure> {
    T::from_redis_value(value).map_err(|_| Failure::Down("its reply makes no sense".into()))
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::InvalidInput => Self::Unusable(error.to_string()),
            _ => Self::Closed(error.to_string()),
        }
    }
}

impl Failure {
    pub fn refusal(code: &str, text: &str) -> Self {
        // Redis repeats the arguments of a command that it doesn't know, which may be a password or a token.
        let text = text.split(", with args").next().unwrap_or_default().trim_end_matches(['.', ' ']);
        Self::Refused { code: code.to_owned(), text: text.to_owned() }
    }

    /// Whether the server refused with this code. Before Redis 7, a script's error only quotes the code.
    pub fn is(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { code, text } if code == wanted || text.contains(&format!("-{wanted} ")))
    }

    /// A proxy passes on Redis's errors, which have a code or come from a script, and adds its own, which do neither.
    pub fn through_proxy(self) -> Self {
        match self {
            Self::Refused { code, text } if code.bytes().any(|c| !c.is_ascii_uppercase()) => {
                Self::Upstream(format!("{code} {text}"))
            }
            Self::Refused { code, text } if code == "ERR" && !text.contains("script") && !text.contains("command") => {
                Self::Upstream(text)
            }
            other => other,
        }
    }

    pub fn is_too_many_clients(&self) -> bool {
        matches!(self, Self::Refused { text, .. } if text.contains("max number of clients"))
    }

    pub fn is_replica(&self) -> bool {
        self.is("READONLY") || self.is("MASTERDOWN")
    }

    /// Whether the server answers, while another may be the master.
    pub fn doubts_route(&self) -> bool {
        matches!(self, Self::Unconfirmed(_)) || self.is_replica()
    }

    pub fn explain(&self, dsn: &dsn::Redis) -> Box<Error> {
        const REACH: &str = "Check that it runs and can be reached";
        let direct = matches!(dsn.route, Route::Tcp(_) | Route::Unix(_));
        let refusal = match self {
            Self::Closed(cause) | Self::Down(cause) => return fail!(Down, "{dsn} can't answer: {cause}. {REACH}."),
            Self::Upstream(cause) => {
                return fail!(
                    Down,
                    "{dsn} is a proxy whose server can't answer: {cause}. Check that the server runs, can be reached \
                     and has free memory."
                );
            }
            Self::Unconfirmed(cause) => {
                return fail!(Down, "{dsn} may no longer be the master: {cause}. Check the network, and try again.");
            }
            Self::Unusable(cause) => return fail!(Unusable, "{dsn} can't be used: {cause}."),
            Self::Timeout(limit) => {
                let (limit, tls) = (seconds(*limit), if dsn.tls.is_some() { " with TLS" } else { "" });
                return fail!(
                    Down,
                    "{dsn} did not answer within {limit:.3} s. {REACH}{tls}, or raise the DSN option timeout."
                );
            }
            Self::Refused { code, text } if code != "NEWEPOCH" => format!("{code} {text}"),
            Self::Grace | Self::Refused { .. } => {
                return fail!(
                    Down,
                    "{dsn} is in a grace period: it has just started, failed over or been flushed, and earlier holders \
                     are taking their locks back. Try again in a few seconds. If it keeps evicting, give it more \
                     memory or a volatile-* policy. For a test server, add the DSN option grace=0."
                );
            }
        };
        if self.is("NOAUTH")
            || self.is("WRONGPASS")
            || (self.is("ERR") && refusal.contains("AUTH"))
            || refusal.contains("invalid password")
        {
            fail!(Unusable, "{dsn} refuses the login: authentication failed. Check the DSN's user and password.")
        } else if self.is("NOPERM") {
            fail!(Unusable, "{dsn} refuses: {refusal}. Let this ACL user run scripts on keys under the prefix.")
        } else if self.is("MOVED") && direct {
            fail!(Unusable, "{dsn} is a cluster node. Use redis+cluster://.")
        } else if self.is("OOM") {
            fail!(Down, "{dsn} is out of memory: {refusal}. Raise its maxmemory.")
        } else if self.is_replica() && direct {
            fail!(Down, "{dsn} is a READONLY replica. Name the master, or use redis+sentinel://.")
        } else if self.is("TRYAGAIN") || self.is("ASK") {
            fail!(Down, "{dsn} is moving this lock's slot to another node. Try again.")
        } else if refusal.contains("No such master") {
            fail!(Unusable, "{dsn} can't be used: the Sentinels know no master of that name. Correct the DSN.")
        } else if refusal.contains("cluster support disabled") || refusal.to_lowercase().contains("command 'sentinel") {
            fail!(Unusable, "{dsn} is a plain Redis: {refusal}. Use redis://, or name the right ports.")
        } else if refusal.contains("DB index") || refusal.contains("SELECT") {
            fail!(Unusable, "{dsn} has no such database: {refusal}. Correct the DSN.")
        } else if self.is_too_many_clients() {
            fail!(Down, "{dsn} takes no more connections. Raise its maxclients.")
        } else {
            fail!(Down, "{dsn} can't answer: {refusal}. {REACH}.")
        }
    }
}
