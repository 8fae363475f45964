//! The options after a DSN's `?`.

use crate::error::{Error, Result, fail};
use crate::text::quoted;

/// Those whose values may hold any character.
const FREE_TEXT: [&str; 8] = ["user", "password", "sentinel_user", "sentinel_password", "ca", "cert", "key", "socket"];

/// The options that haven't been taken yet.
pub struct Options {
    entries: Vec<Entry>,
    /// The names that this kind of DSN has been searched for.
    known: Vec<&'static str>,
}

struct Entry {
    name: String,
    value: String,
    /// It may really be the rest of a password with an unescaped `&`.
    follows_password: bool,
}

impl Options {
    pub fn parse(query: &str) -> Self {
        // Unlike in a form, a plus sign in a password or path is itself.
        let (query, mut after_password) = (query.replace('+', "%2B"), false);
        let entries = url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| {
            let (name, follows_password) = (name.trim().to_lowercase(), after_password);
            after_password |= name.ends_with("password");
            Entry { name, value: value.into_owned(), follows_password }
        });
        Self { entries: entries.collect(), known: Vec::new() }
    }

    /// Whether an `@` stands where no option has one.
    pub fn have_stray_at(&self) -> bool {
        let is_stray = |Entry { name, value, .. }: &Entry| {
            name.contains('@') || (value.contains('@') && !FREE_TEXT.contains(&name.as_str()))
        };
        self.entries.iter().any(is_stray)
    }

    pub fn take(&mut self, name: &'static str) -> Result<Option<String>> {
        self.known.push(name);
        let mut found = None;
        for Entry { value, .. } in self.entries.extract_if(.., |entry| entry.name == name) {
            if value.is_empty() {
                return Err(fail!(
                    Invalid,
                    "The DSN option {name} has no value. Give it one, or leave it out. In php.ini, put the DSN in \
                     double quotes, or PHP cuts it at the first =."
                ));
            }
            found = agreed(name, found, Some(value))?;
        }
        Ok(found)
    }

    /// Fails if an option is left.
    pub fn finish(self, scheme: &str) -> Result<()> {
        self.entries.first().map_or(Ok(()), |entry| Err(entry.unknown(scheme, &self.known)))
    }
}

impl Entry {
    fn unknown(&self, scheme: &str, known: &[&str]) -> Box<Error> {
        if self.follows_password {
            fail!(Invalid, "Unknown option after the password in a {scheme}:// DSN; write any & in a password as %26.")
        } else {
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            fail!(Invalid, "Unknown option {} in a {scheme}:// DSN, which takes {known}.", quoted(self.name.as_bytes()))
        }
    }
}

/// The value of something that a DSN can give in two places.
pub fn agreed<T: PartialEq>(what: &str, one: Option<T>, other: Option<T>) -> Result<Option<T>> {
    match (one, other) {
        (Some(one), Some(other)) if one != other => {
            Err(fail!(Invalid, "The DSN gives {what} twice, and the values disagree; remove one."))
        }
        (one, other) => Ok(one.or(other)),
    }
}
