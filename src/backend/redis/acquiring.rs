//! An acquire under way, which also tells which entry of the lock's queue is its own.

use crate::backend::lease::Lease;
use crate::backend::operation::{Pending, Step, Wait};
use crate::backend::{Grant, Party, Ticket};
use std::sync::Arc;

pub struct Acquiring<C> {
    pub call: C,
    pub party: Party,
    pub lease: Arc<Lease>,
}

impl<C: Pending<Option<Grant>>> Pending<Option<Grant>> for Acquiring<C> {
    fn advance(&mut self, wait: Wait<'_>) -> Step<Option<Grant>> {
        self.call.advance(wait)
    }

    fn waiter(&self) -> Option<(Party, Ticket)> {
        let is_queued = self.lease.state().parts.iter().any(|part| part.place.is_some_and(|place| place != 0));
        is_queued.then_some((self.party, Ticket(self.lease.serial)))
    }
}
