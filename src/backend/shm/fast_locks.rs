//! The way into a table for the locker's fast path, which has no dynamic call and makes no system call.

use super::client::Client;
use super::protocol::{INLINE, Name};
use crate::backend::Grant;
use crate::backend::traits::Claim;
use std::cell::RefCell;
use std::rc::Rc;

/// Its grants are the back end's own, and may be passed to that. A failure says nothing about the lock.
pub struct FastLocks(pub(super) Rc<RefCell<Client>>);

impl FastLocks {
    pub const LONGEST_IDENTITY: usize = INLINE;

    /// `claim` must give a `Claim::usual`.
    #[inline(always)]
    pub fn try_lock(&self, identity: &[u8], claim: impl FnOnce() -> Claim) -> Option<Grant> {
        let client = self.0.borrow();
        // Each arm is compiled for its own lengths.
        match Name::short(identity) {
            Some(name) => client.try_lock_fast(name, claim),
            None => client.try_lock_fast(Name::inline(identity)?, claim),
        }
    }

    #[inline(always)]
    pub fn try_release(&self, grant: Grant) -> bool {
        self.0.borrow().try_release_fast(grant)
    }
}
