//! The number by which the server knows a lock.

use crate::backend::MARKER;
use sha2::{Digest, Sha256};
use std::fmt;

/// The server keeps keys of one `bigint` apart from keys of two `integer`s, so no hash is an integer's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AdvisoryKey {
    /// The first 64 bits of the identity's SHA-256, which SQL can compute too.
    Hashed([i32; 2]),
    /// The identity is this number, as PHP prints it.
    Integer(i64),
}

#[derive(Clone, Copy)]
pub enum Function {
    TryLock(Scope),
    Lock(Scope),
    /// Only a lock of `Scope::Session` can be unlocked.
    Unlock,
}

/// What a lock belongs to, and ends with. Locks of the two scopes exclude each other.
#[derive(Clone, Copy)]
pub enum Scope {
    Session,
    Transaction,
}

/// The two halves of a key, high and low.
fn halves(number: i64) -> [i32; 2] {
    [(number >> 32) as i32, number as i32]
}

impl AdvisoryKey {
    pub fn of(identity: &[u8]) -> Self {
        let number = str::from_utf8(identity).ok().and_then(|digits| digits.parse::<i64>().ok());
        match number.filter(|&number| itoa::Buffer::new().format(number).as_bytes() == identity) {
            Some(number) => Self::Integer(number),
            None => {
                let digest = Sha256::digest(identity);
                Self::Hashed(halves(i64::from_be_bytes(std::array::from_fn(|at| digest[at]))))
            }
        }
    }

    pub fn is_hashed(self) -> bool {
        matches!(self, Self::Hashed(_))
    }

    /// From the columns `classid`, `objid` and `objsubid` of `pg_locks`.
    pub fn from_columns([high, low, arguments]: [u32; 3]) -> Self {
        let number = i64::from(high) << 32 | i64::from(low);
        if arguments == 1 { Self::Integer(number) } else { Self::Hashed(halves(number)) }
    }

    fn columns(self) -> [u32; 3] {
        let ([high, low], arguments) = match self {
            Self::Hashed(halves) => (halves, 2),
            Self::Integer(number) => (halves(number), 1),
        };
        [high as u32, low as u32, arguments]
    }

    /// Selects its rows of `pg_locks`.
    pub fn condition(self) -> String {
        let [high, low, arguments] = self.columns();
        format!("classid = '{high}' AND objid = '{low}' AND objsubid = {arguments}")
    }

    /// Stands for a hashed name that is not known.
    pub fn placeholder(self) -> String {
        let [high, low, _] = self.columns();
        format!("{MARKER}{high:08x}{low:08x}")
    }

    /// The SQL that calls the function on this key.
    pub fn call(self, function: Function, shared: bool) -> String {
        let name = match function {
            Function::TryLock(Scope::Session) => "pg_try_advisory_lock",
            Function::TryLock(Scope::Transaction) => "pg_try_advisory_xact_lock",
            Function::Lock(Scope::Session) => "pg_advisory_lock",
            Function::Lock(Scope::Transaction) => "pg_advisory_xact_lock",
            Function::Unlock => "pg_advisory_unlock",
        };
        format!("{name}{}({self})", if shared { "_shared" } else { "" })
    }
}

/// As the arguments of a function.
impl fmt::Display for AdvisoryKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hashed([high, low]) => write!(out, "{high},{low}"),
            Self::Integer(number) => write!(out, "{number}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::AdvisoryKey;

    #[test]
    fn only_the_usual_spelling_of_a_number_is_that_key() {
        for number in [0, 7, -7, i64::MIN, i64::MAX] {
            let key = AdvisoryKey::of(number.to_string().as_bytes());
            assert_eq!((key, AdvisoryKey::from_columns(key.columns())), (AdvisoryKey::Integer(number), key));
        }
        for name in ["07", "+7", "-0", "7 ", "7.0", "9223372036854775808"] {
            let key = AdvisoryKey::of(name.as_bytes());
            assert!(key.is_hashed());
            assert_eq!(AdvisoryKey::from_columns(key.columns()), key);
        }
    }
}
