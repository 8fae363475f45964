//! Why a statement failed, and what that means to a caller.

use crate::error::{Error, fail};
use std::fmt::Display;

#[derive(Clone)]
pub enum SqlFailure {
    /// The session has ended or couldn't begin, for this cause.
    Closed(String),
    /// No answer came in time.
    Silent,
    /// The statement failed for a cause that may pass. It may have taken locks first.
    Interrupted(String),
    /// Trying again won't help. The text has the cause and the mend.
    Refused(String),
    Deadlock,
    /// The server is a replica or has been demoted, so others lock elsewhere.
    ReadOnly,
    /// A proxy doesn't keep one session on the server for this connection alone. The statement has taken no lock.
    SessionNotKept,
}

impl SqlFailure {
    /// For a server that is one of several writable nodes.
    pub fn locks_per_node(cluster: &str) -> Self {
        Self::Refused(format!(
            "it is a node of {cluster}, where each node has locks of its own, so two processes could hold one name. If \
             all processes connect to this one node, add single_node=1 to the DSN. Otherwise use Redis, or a database \
             with one primary"
        ))
    }

    /// For a server that only speaks the protocol.
    pub fn unsupported(product: &str, flaw: &str) -> Self {
        Self::Refused(format!("it is {product}, {flaw}. Use Redis, MySQL, MariaDB or PostgreSQL for the locks"))
    }

    /// Whether the session is of no more use, although a new one may be.
    pub fn ends_session(&self) -> bool {
        matches!(self, Self::Closed(_) | Self::ReadOnly | Self::SessionNotKept)
    }

    pub fn into_error(self, server: &dyn Display) -> Box<Error> {
        const MEND: &str = "Check that it runs and can be reached";
        match self {
            Self::Closed(cause) | Self::Interrupted(cause) => fail!(Down, "{server} can't answer: {cause}. {MEND}."),
            Self::Silent => fail!(
                Down,
                "{server} can't answer: it timed out. {MEND}. If it is a pooler, such as PgBouncer, its pool may be \
                 full: raise the pool's size."
            ),
            Self::Refused(cause) => fail!(Unusable, "{server} refuses: {cause}."),
            Self::Deadlock => Box::new(Error::Deadlock { cycle: Vec::new() }),
            Self::ReadOnly => {
                fail!(Down, "{server} is read-only, so its locks would exclude nobody. The DSN must name the primary.")
            }
            Self::SessionNotKept => fail!(
                Unusable,
                "{server} is a proxy that moves a client between sessions on the server, or lends one session to \
                 several clients, so no lock is safe there. Connect to the server itself, or turn that off for this \
                 user: multiplexing in ProxySQL, connection sharing in MySQL Router, statement pooling in a pooler."
            ),
        }
    }

    /// As `into_error`, for a statement about a hold, which doesn't outlast its session or a demotion.
    pub fn into_hold_error(self, server: &dyn Display) -> Box<Error> {
        match self {
            Self::Closed(cause) => fail!(Ended, "the connection to {server} ended: {cause}"),
            Self::ReadOnly => fail!(Ended, "{server} became read-only"),
            Self::SessionNotKept => fail!(Ended, "the proxy {server} moved the connection to another session"),
            other => other.into_error(server),
        }
    }
}
