//! The text that stands for a detached hold: either one that `detach` issued, or any that the caller chose.

use crate::error::{Result, fail};

pub const LONGEST_TOKEN: usize = 4096;

#[derive(Clone, Copy)]
pub struct Token {
    /// What the back end knows the hold by.
    pub secret: u128,
    /// Zero if the hold had none, or the token was chosen. The back end doesn't keep it, so it may have been altered.
    pub fence: u64,
}

impl Token {
    pub fn chosen(text: &[u8]) -> Result<Self> {
        if !(1..=LONGEST_TOKEN).contains(&text.len()) {
            return Err(fail!(Invalid, "A token must be 1 to {LONGEST_TOKEN} bytes long."));
        }
        let digest = blake3::hash(text);
        Ok(Self { secret: u128::from_le_bytes(*digest.as_bytes().first_chunk().expect("32 bytes")), fence: 0 })
    }

    /// The text to issue.
    pub fn text(self) -> String {
        format!("{:032x}{:016x}", self.secret, self.fence)
    }

    fn issued(text: &[u8]) -> Option<Self> {
        let (secret, fence) = str::from_utf8(text).ok().filter(|text| text.len() == 48)?.split_at_checked(32)?;
        Some(Self { secret: u128::from_str_radix(secret, 16).ok()?, fence: u64::from_str_radix(fence, 16).ok()? })
    }

    /// Tries each thing that the text can mean, until `find` has an answer. A chosen text may look like an issued one.
    pub fn find<T>(text: &[u8], mut find: impl FnMut(Self) -> Result<Option<T>>) -> Result<Option<T>> {
        let mut meanings = Self::issued(text).into_iter().chain(Self::chosen(text).ok());
        meanings.find_map(|token| find(token).transpose()).transpose()
    }
}
