//! The value that stands for a holder in Redis. Every version must read and write it the same way.

use crate::backend::{Caller, Party, Ticket};
use crate::error::Who;
use crate::sys::clock::{self, MILLI, seconds};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};

const MARK: &str = "slock1:";
/// The mark, 32 hex digits of owner and 16 of serial number.
pub const TOKEN_LEN: usize = 55;
const SERIAL_LEN: usize = 16;
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

/// Comes before a weight. No encoded text contains it.
const WEIGHT: &str = " %w";

/// Writes holders' values: `TOKEN TASK SINCE PID HOST SCRIPT TRACE`, the texts percent-encoded. The value of a hold
/// that has a weight ends with one more field, `%wWEIGHT`.
pub struct Signer {
    /// The token up to the serial number.
    head: String,
    process: String,
    about: String,
}

impl Signer {
    pub fn new(owner: u128) -> Self {
        let process = format!("{} {}", crate::sys::process_id(), percent_encode(&crate::sys::host_name(), ESCAPED));
        Self { head: format!("{MARK}{owner:032x}"), about: process.clone(), process }
    }

    pub fn introduce(&mut self, caller: &Caller) {
        let [script, trace] = [&caller.script, &caller.trace].map(|text| percent_encode(text, ESCAPED));
        self.about = format!("{} {script} {trace}", self.process);
    }

    /// A value whose token has no serial number yet; see `set_serial`.
    pub fn sign(&self, task: u64) -> Vec<u8> {
        let (mut task_digits, mut since_digits) = (itoa::Buffer::new(), itoa::Buffer::new());
        let (task, since) =
            (task_digits.format(task).as_bytes(), since_digits.format(clock::wall() / MILLI).as_bytes());
        [self.head.as_bytes(), &[b'0'; SERIAL_LEN], b" ", task, b" ", since, b" ", self.about.as_bytes()].concat()
    }

    /// A detached hold has no process or task.
    pub fn detached(&self, secret: u128) -> Vec<u8> {
        let request = &self.about[self.process.len()..];
        format!("{} - {} - {request}", detached_token(secret), clock::wall() / MILLI).into_bytes()
    }
}

pub fn set_serial(value: &mut [u8], serial: u64) {
    for (at, digit) in value[TOKEN_LEN - SERIAL_LEN..TOKEN_LEN].iter_mut().enumerate() {
        *digit = b"0123456789abcdef"[(serial >> (60 - 4 * at)) as usize % 16];
    }
}

/// Zero adds nothing.
pub fn add_weight(value: &mut Vec<u8>, weight: u16) {
    if weight > 0 {
        value.extend(format!("{WEIGHT}{weight}").bytes());
    }
}

/// Zero if the value has none.
pub fn weight(value: &[u8]) -> u16 {
    let weight = || str::from_utf8(value).ok()?.rsplit_once(WEIGHT)?.1.parse().ok();
    weight().unwrap_or(0)
}

/// A detached hold's token is a digest of its secret.
pub fn detached_token(secret: u128) -> String {
    format!("{MARK}{}", &blake3::hash(&secret.to_le_bytes()).to_hex()[..TOKEN_LEN - MARK.len()])
}

/// Reads back what `Signer` wrote; a foreign value gives nothing.
pub fn read(value: &[u8]) -> (Who, Option<(Party, Ticket)>) {
    let fields: Vec<&[u8]> = value.split(|&c| c == b' ').collect();
    let field = |at: usize| fields.get(at).copied().filter(|field| !field.is_empty());
    let number = |at| str::from_utf8(field(at)?).ok()?.parse::<u64>().ok();
    let text = |at| field(at).map(|field| percent_decode(field).collect());
    let party = || {
        let (owner, serial) = str::from_utf8(field(0)?).ok()?.strip_prefix(MARK)?.split_at_checked(32)?;
        let party = Party { owner: u128::from_str_radix(owner, 16).ok()?, task: number(1)? };
        Some((party, Ticket(u64::from_str_radix(serial, 16).ok()?)))
    };
    let age = number(2).map(|since| seconds(clock::wall().saturating_sub(since.saturating_mul(MILLI))));
    (
        Who {
            pid: number(3).map(|pid| pid as u32),
            host: text(4),
            script: text(5),
            trace: text(6),
            age,
            remaining: None,
        },
        party(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn a_value_reads_back_whatever_its_texts(script: Vec<u8>, trace: Vec<u8>, task: u64, given: u16) {
            let mut signer = Signer::new(7);
            signer.introduce(&Caller { script: script.clone(), trace: trace.clone() });
            let mut value = signer.sign(task);
            set_serial(&mut value, 1);
            prop_assert_eq!(weight(&value), 0);
            add_weight(&mut value, given);
            prop_assert_eq!(weight(&value), given);
            let (who, party) = read(&value);
            prop_assert_eq!(party, Some((Party { owner: 7, task }, Ticket(1))));
            prop_assert_eq!(who.script.unwrap_or_default(), script);
            prop_assert_eq!(who.trace.unwrap_or_default(), trace.clone());
            let (who, party) = read(&signer.detached(1));
            prop_assert_eq!((party, who.pid, who.host, who.trace.unwrap_or_default()), (None, None, None, trace));
        }
    }
}
