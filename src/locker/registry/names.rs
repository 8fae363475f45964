//! Which names are valid, and the memory for their identities.

use crate::backend::MARKER;
use crate::error::{Error, Result, fail};
use memchr::memmem::Finder;

const LONGEST: usize = 4096;
/// As many buffers are kept for later holds, so that a steady load allocates nothing.
const SPARE_BUFFERS: usize = 128;

#[inline]
pub fn check_len(name: &[u8]) -> Result<()> {
    if (1..=LONGEST).contains(&name.len()) { Ok(()) } else { Err(bad_length(name.len())) }
}

#[cold]
fn bad_length(len: usize) -> Box<Error> {
    fail!(Invalid, "A lock's name must be 1 to {LONGEST} bytes long, and this one is {len}.")
}

pub struct Names {
    spare: Vec<Vec<u8>>,
    marker: Finder<'static>,
}

impl Default for Names {
    fn default() -> Self {
        Self { spare: Vec::new(), marker: Finder::new(MARKER) }
    }
}

impl Names {
    /// Give the result to `recycle` after use.
    #[inline]
    pub fn identity(&mut self, prefix: &[u8], name: &[u8]) -> Result<Vec<u8>> {
        check_len(name)?;
        let identity = self.join(prefix, name);
        if memchr::memchr(MARKER.as_bytes()[0], &identity).is_some() {
            self.check_unmarked(&identity)?;
        }
        Ok(identity)
    }

    #[inline(never)]
    fn check_unmarked(&self, identity: &[u8]) -> Result<()> {
        if self.marker.find(identity).is_none() {
            return Ok(());
        }
        Err(fail!(Invalid, "A lock's prefix and name must not contain {MARKER}, which SLock uses for itself."))
    }

    /// As `identity`, but unchecked.
    #[inline]
    pub fn join(&mut self, prefix: &[u8], name: &[u8]) -> Vec<u8> {
        let mut identity = self.spare.pop().unwrap_or_default();
        identity.clear();
        identity.reserve(prefix.len() + name.len());
        identity.extend_from_slice(prefix);
        identity.extend_from_slice(name);
        identity
    }

    #[inline]
    pub fn recycle(&mut self, identity: Vec<u8>) {
        if self.spare.len() < SPARE_BUFFERS {
            self.spare.push(identity);
        }
    }
}
