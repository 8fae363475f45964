//! The options after a DSN's `?`, and those of a DSN in PDO's form.

use super::{aliases, password};
use crate::error::{Error, Result, fail};
use crate::sys::clock::{self, Nanos, SECOND};
use crate::text::quoted;

/// Those whose values may hold any character.
const FREE_TEXT: &str = "user password auth sentinel_user sentinel_password ca capath cert key socket passphrase";

/// The options that haven't been taken yet.
pub struct DsnOptions {
    entries: Vec<DsnOption>,
    /// The names that this kind of DSN has been searched for.
    known: Vec<&'static str>,
}

struct DsnOption {
    written: String,
    /// Ours, if what is written is an alias.
    name: String,
    value: String,
    /// It may really be the rest of a password with an unescaped `&`.
    follows_password: bool,
}

impl DsnOptions {
    fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut after_password = false;
        let entries = pairs.into_iter().map(|(written, value)| {
            let (name, follows_password) = (aliases::option(written.trim()), after_password);
            let (name, value) = match aliases::option_and_value(&name, &value) {
                Some((name, value)) => (name.to_owned(), value.to_owned()),
                None => (name, value),
            };
            after_password |= password::is_option(&name);
            DsnOption { written: written.trim().to_owned(), name, value, follows_password }
        });
        Self { entries: entries.collect(), known: Vec::new() }
    }

    pub fn of_query(query: &str) -> Self {
        // Unlike in a form, a plus sign in a password or path is itself.
        Self::new(url::form_urlencoded::parse(query.replace('+', "%2B").as_bytes()).into_owned())
    }

    /// Takes `host=h;dbname=d`. PDO's MySQL driver reads `;;` as a semicolon.
    pub fn of_pdo_mysql(text: &str) -> Option<Self> {
        let text = Some(text.replace(";;", "\0")).filter(|_| !text.contains('\0'))?;
        let pairs = text.split(';').filter(|pair| !pair.trim().is_empty()).map(|pair| {
            let (name, value) = pair.split_once('=')?;
            Some((name.to_owned(), value.replace('\0', ";")))
        });
        pairs.collect::<Option<Vec<_>>>().map(Self::new)
    }

    /// Takes libpq's `host=h password='a b'`, with semicolons or spaces between the options.
    pub fn of_pdo_pgsql(text: &str) -> Option<Self> {
        let is_gap = |c: char| c == ';' || c.is_whitespace();
        let (mut pairs, mut rest) = (Vec::new(), text.trim_start_matches(is_gap));
        while !rest.is_empty() {
            let (name, after) = rest.split_once('=').filter(|(name, _)| !name.trim().contains(is_gap))?;
            let in_quotes = after.trim_start().strip_prefix('\'');
            let (mut chars, mut value) = (in_quotes.unwrap_or(after.trim_start()).chars(), String::new());
            loop {
                match (chars.next(), in_quotes) {
                    (Some('\\'), _) => value.push(chars.next()?),
                    (Some('\''), Some(_)) | (None, None) => break,
                    (Some(c), None) if is_gap(c) => break,
                    (c, _) => value.push(c?),
                }
            }
            pairs.push((name.to_owned(), value));
            rest = chars.as_str().trim_start_matches(is_gap);
        }
        Some(Self::new(pairs))
    }

    /// Whether an `@` stands where no option has one.
    pub fn have_stray_at(&self) -> bool {
        let is_stray = |DsnOption { name, value, .. }: &DsnOption| {
            name.contains('@') || (value.contains('@') && !aliases::has(FREE_TEXT, name))
        };
        self.entries.iter().any(is_stray)
    }

    pub fn refuse_misplaced_password(&self) -> Result<()> {
        for DsnOption { name, value, .. } in &self.entries {
            password::refuse_in("an option's name", name)?;
            if !password::is_option(name) {
                password::refuse_in("another option's value", value)?;
            }
        }
        Ok(())
    }

    /// Unlike taking it, this doesn't list the option in the error for an unknown one.
    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.name == name)
    }

    /// The values of an option that may be given several times.
    pub fn take_all(&mut self, name: &'static str) -> Result<Vec<String>> {
        self.known.push(name);
        let value = |DsnOption { written, value, .. }| {
            Some(value).filter(|value| !value.is_empty()).ok_or_else(|| {
                fail!(
                    Invalid,
                    "The DSN option {written} has no value. Give it one, or leave it out. In php.ini, put the DSN in \
                     double quotes, or PHP cuts it at the first =."
                )
            })
        };
        self.entries.extract_if(.., |entry| entry.name == name).map(value).collect()
    }

    pub fn take(&mut self, name: &'static str) -> Result<Option<String>> {
        self.take_as(name, "", |text| Some(text.to_owned()))
    }

    /// `parse` returns `None` for a value that is not what is `expected`.
    pub fn take_as<T: PartialEq>(
        &mut self,
        name: &'static str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        self.take_all(name)?.iter().try_fold(None, |found, text| {
            let value = parse(text).ok_or_else(|| fail!(Invalid, "The DSN option {name} is {expected}."))?;
            agreed(name, found, Some(value))
        })
    }

    /// An option that takes one of these words, in any letter case. Each row has its words with spaces between them.
    pub fn choice<T: Copy + PartialEq>(&mut self, name: &'static str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let first_words: Vec<_> = choices.iter().filter_map(|(words, _)| words.split(' ').next()).collect();
        self.take_as(name, &format!("one of {}", first_words.join(", ")), |text| {
            let word = text.trim().to_ascii_lowercase();
            choices.iter().find(|(words, _)| aliases::has(words, &word)).map(|&(_, choice)| choice)
        })
    }

    pub fn flag(&mut self, name: &'static str) -> Result<Option<bool>> {
        self.choice(name, &[("1 true on yes", true), ("0 false off no", false)])
    }

    pub fn seconds(&mut self, name: &'static str) -> Result<Option<Nanos>> {
        self.take_as(name, "in seconds, such as 2.5 or 250ms, from 0.001 to 3600, or 0", |text| {
            crate::text::seconds(text)
                .filter(|&time| time == 0.0 || (0.001..=3600.0).contains(&time))
                .map(clock::from_seconds)
        })
    }

    /// To phpredis and libpq, a timeout of 0 means that none is set.
    pub fn timeout(&mut self) -> Result<Nanos> {
        Ok(self.seconds("timeout")?.filter(|&time| time > 0).unwrap_or(SECOND))
    }

    /// The servers in Symfony's `host[HOST]` and in phpredis's `seed[]=HOST`.
    pub fn take_host_list(&mut self) -> Vec<String> {
        let host = |DsnOption { name, written, value, .. }: &DsnOption| match name.strip_suffix(']')?.split_once('[')? {
            ("host", _) => Some(written["host[".len()..written.len() - 1].to_owned()),
            ("seed", _) => Some(value.clone()),
            _ => None,
        };
        let hosts = self.entries.iter().filter_map(host).collect();
        self.entries.retain(|entry| host(entry).is_none());
        hosts
    }

    /// Fails if an option is left that may not be ignored.
    pub fn finish(self, scheme: &str) -> Result<()> {
        let left = self.entries.iter().find(|entry| !aliases::is_ignored(scheme, &entry.name));
        left.map_or(Ok(()), |entry| Err(entry.refusal(scheme, &self.known)))
    }
}

impl DsnOption {
    fn refusal(&self, scheme: &str, known: &[&str]) -> Box<Error> {
        // What follows a colon or a space may be a password.
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.[]".contains(byte) || !byte.is_ascii();
        let name = quoted(&self.written.bytes().take_while(is_in_name).collect::<Vec<_>>());
        if let Some(instead) = aliases::instead_of(&self.name) {
            fail!(Invalid, "The DSN option {name} is not supported; {instead}.")
        } else if self.follows_password {
            fail!(
                Invalid,
                "Unknown option after the password in a {scheme}:// DSN. Write any & in a password as %26, or put the \
                 password last to see the option's name."
            )
        } else if password::is_option(&self.name) && self.value.is_empty() {
            fail!(Invalid, "An option in the {scheme}:// DSN lacks its =. Write a password as password=PASSWORD.")
        } else {
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            fail!(Invalid, "Unknown option {name} in a {scheme}:// DSN, which takes {known}.")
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
