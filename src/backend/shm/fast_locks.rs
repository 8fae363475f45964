//! The way into a table for the locker's fast path, which has no dynamic call and makes no system call.

use super::client::TableClient;
use super::long_names::{LongIdentity, LongNames};
use super::protocol::{HashedName, INLINE};
use crate::backend::Grant;
use crate::backend::traits::Claim;
use std::cell::RefCell;
use std::rc::Rc;

/// Its grants are the back end's own, and may be passed to that. A failure says nothing about the lock.
pub struct FastLocks {
    pub(super) client: Rc<RefCell<TableClient>>,
    pub(super) long_names: Rc<RefCell<LongNames>>,
}

impl FastLocks {
    /// The longest identity for `try_lock`.
    pub const LONGEST_IDENTITY: usize = INLINE;

    /// `claim` must give a `Claim::usual`.
    #[inline(always)]
    pub fn try_lock(&self, identity: &[u8], claim: impl FnOnce() -> Claim) -> Option<Grant> {
        let client = self.client.borrow();
        // Each arm is compiled for its own lengths.
        match HashedName::short(identity) {
            Some(name) => client.try_lock_fast(name, claim),
            None => client.try_lock_fast(HashedName::inline(identity)?, claim),
        }
    }

    /// A longer identity, if the thread has used it lately.
    pub fn recall(&self, prefix: &[u8], name: &[u8]) -> Option<Rc<LongIdentity>> {
        self.long_names.borrow().guess(prefix, name)
    }

    #[inline(always)]
    pub fn try_lock_long(&self, identity: &LongIdentity, claim: impl FnOnce() -> Claim) -> Option<Grant> {
        self.client.borrow().try_lock_fast(identity.name(), claim)
    }

    #[inline(always)]
    pub fn try_release(&self, grant: Grant) -> bool {
        self.client.borrow().try_release_fast(grant)
    }
}
