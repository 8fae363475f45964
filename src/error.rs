//! Everything that can go wrong; `php::exceptions` maps each case to one PHP class.

pub type Result<T> = std::result::Result<T, Box<Error>>;

pub const REACHED_MAX_HOLD: &str = "It reached its maxHold.";

#[derive(Debug)]
pub enum Error {
    Timeout {
        name: Vec<u8>,
        holder: Option<Who>,
        /// It didn't wait, because too many others do.
        is_queue_full: bool,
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
    /// The coroutine was cancelled while it waited.
    Cancelled,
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
    /// The end of a hold whose cause is unknown.
    pub fn ended() -> Box<Self> {
        Box::new(Self::Ended(String::new()))
    }

    /// `cause` is the back end's, and may be empty.
    #[cold]
    pub fn lost(name: &[u8], cause: &str) -> Box<Self> {
        let cause = match cause.trim_end_matches('.') {
            "" => ": its lease ran out, it was forced, or the back end forgot it".to_owned(),
            sentence if sentence.starts_with(char::is_uppercase) => format!(". {sentence}"),
            clause => format!(": {clause}"),
        };
        let message = format!(
            "The lock {} was lost before its release{cause}. Someone else may have held it meanwhile.",
            crate::text::quoted(name)
        );
        Box::new(Self::Lost { name: name.to_vec(), message })
    }

    /// Whether it came from PHP, not from the back end. The call must then end at once.
    pub fn is_interruption(&self) -> bool {
        matches!(self, Self::Interrupted | Self::Cancelled)
    }

    /// The cause, for a log line or for a message that wraps this one.
    pub fn cause(&self) -> &str {
        match self {
            Self::Timeout { .. } => "lock timeout.",
            Self::Deadlock { .. } => "Detected deadlock.",
            Self::Interrupted => "interrupted",
            Self::Cancelled => "The coroutine was cancelled while it waited for a lock or its back end.",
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
