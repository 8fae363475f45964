//! The SQL comment in which a session tells who it is, and the names of its hashed locks.
//!
//! The server knows only a lock's key, but `pg_stat_activity` shows each session's last statement. So every query
//! begins with the session's label:
//!
//! ```text
//! -- SLock PID HOST SCRIPT TRACE NAME NAME;
//! ```
//!
//! A label may still have names that have been released. One that had no room for all names lacks the semicolon.

use crate::backend::Caller;
use crate::error::Who;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};

const START: &str = "-- SLock ";
/// By default the server keeps 1,023 bytes of a statement.
const LONGEST: usize = 1000;
const LONGEST_FIELD: usize = 200;
/// Without control characters, nothing can end the comment.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b';');

/// A label's part before the names.
pub struct Heading {
    text: String,
    /// Where the script begins.
    process_end: usize,
}

fn append(text: &mut String, field: &[u8], longest: usize) {
    text.push(' ');
    text.extend(percent_encode(&field[..field.len().min(longest)], ESCAPED));
}

impl Heading {
    pub fn new() -> Self {
        let mut text = format!("{START}{}", std::process::id());
        append(&mut text, &crate::sys::host_name(), LONGEST_FIELD);
        Self { process_end: text.len(), text }
    }

    pub fn introduce(&mut self, caller: &Caller) {
        self.text.truncate(self.process_end);
        append(&mut self.text, &caller.script, LONGEST_FIELD);
        append(&mut self.text, &caller.trace, LONGEST_FIELD);
    }

    /// The label with these names, as a whole line.
    pub fn label<'a>(&self, mut names: impl Iterator<Item = &'a [u8]>) -> String {
        let mut text = String::with_capacity(self.text.len() + 64);
        text.push_str(&self.text);
        while let Some(name) = names.next().filter(|_| text.len() <= LONGEST) {
            append(&mut text, name, LONGEST);
        }
        text.push(';');
        text.truncate(LONGEST);
        text + "\n"
    }
}

/// What another session's label says. For a session that has none, or that we may not see, it says nothing.
pub struct Label {
    pub who: Who,
    /// The last may be cut short.
    pub names: Vec<Vec<u8>>,
    pub has_all_names: bool,
}

impl Label {
    pub fn read(statement: &[u8]) -> Self {
        let line = statement.strip_prefix(START.as_bytes()).and_then(|rest| rest.split(|&c| c == b'\n').next());
        let complete = line.and_then(|line| line.strip_suffix(b";"));
        let mut fields = complete.or(line).unwrap_or_default().split(|&c| c == b' ');
        let mut fields = fields.by_ref().map(|field| percent_decode(field).collect::<Vec<u8>>());
        let [pid, host, script, trace] = std::array::from_fn(|_| fields.next().filter(|field| !field.is_empty()));
        let pid = pid.and_then(|digits| String::from_utf8(digits).ok()?.parse().ok());
        let who = Who { pid, host, script, trace, ..Who::default() };
        Self { who, names: fields.collect(), has_all_names: complete.is_some() }
    }
}

#[cfg(test)]
mod tests {
    use super::{Caller, Heading, LONGEST, Label};
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_label_is_one_comment_that_has_all_names_or_says_so(
            trace in vec(any::<u8>(), 0..40),
            names in vec(vec(any::<u8>(), 1..200), 0..6),
        ) {
            let mut heading = Heading::new();
            heading.introduce(&Caller { script: Vec::new(), trace: trace.clone() });
            let text = heading.label(names.iter().map(Vec::as_slice));
            prop_assert_eq!(text.find(|c: char| c.is_control()), Some(text.len() - 1));
            let label = Label::read(format!("{text}SELECT 1;").as_bytes());
            prop_assert_eq!(label.who.trace.unwrap_or_default(), trace);
            if label.has_all_names {
                prop_assert_eq!(label.names, names);
            } else {
                prop_assert_eq!(text.len(), LONGEST + 1);
            }
        }
    }
}
