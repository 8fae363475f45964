//! Everything that can go wrong; `php::exceptions` maps each case to one PHP class.

pub type Result<T> = std::result::Result<T, Box<Error>>;

#[derive(Debug)]
pub enum Error {
    Timeout {
        name: Vec<u8>,
        holder: Option<Who>,
    },
    Deadlock {
        /// Starts with the name that was asked for. A back end that knows no names leaves it empty.
        cycle: Vec<Vec<u8>>,
    },
    Lost {
        name: Vec<u8>,
        message: String,
    },
    /// A back end's word that a hold is lost, with the cause or an empty text. The locker turns it into `Lost`.
    Ended(String),
    /// The back end can't answer now, but may soon: a wait tries again.
    Down(String),
    /// The back end refuses, and trying again won't help.
    Unusable(String),
    Unsupported(String),
    /// A bad argument or setting.
    Invalid(String),
    /// PHP code that ran meanwhile threw or died, and the engine already knows.
    Interrupted,
}

/// A holder or waiter as people see it. Each field is `None` where the back end can't know it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Who {
    pub pid: Option<u32>,
    pub host: Option<Vec<u8>>,
    pub script: Option<Vec<u8>>,
    pub trace: Option<Vec<u8>>,
    /// Seconds held or waited.
    pub age: Option<f64>,
    /// Seconds of lease left; infinite without a lease.
    pub remaining: Option<f64>,
}

impl Error {
    /// The cause, for a log line or for a message that wraps this one.
    pub fn cause(&self) -> &str {
        match self {
            Self::Timeout { .. } => "lock timeout.",
            Self::Deadlock { .. } => "Detected deadlock.",
            Self::Interrupted => "interrupted",
            Self::Lost { message, .. }
            | Self::Ended(message)
            | Self::Down(message)
            | Self::Unusable(message)
            | Self::Unsupported(message)
            | Self::Invalid(message) => message,
        }
    }
}

/// `fail!(Down, "…")` is the boxed error of that kind with a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        Box::new($crate::error::Error::$kind(format!($($message)+)))
    };
}
pub(crate) use fail;
