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
}

impl SqlFailure {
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
        }
    }

    /// As `into_error`, for a statement about a hold, which doesn't outlast its session or a demotion.
    pub fn into_hold_error(self, server: &dyn Display) -> Box<Error> {
        match self {
            Self::Closed(cause) => fail!(Ended, "the connection to {server} ended: {cause}"),
            Self::ReadOnly => fail!(Ended, "{server} became read-only"),
            other => other.into_error(server),
        }
    }
}
