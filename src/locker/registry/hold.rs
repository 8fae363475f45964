//! What this thread knows about one of its holds.

use crate::backend::Grant;
use crate::backend::traits::Key;
use crate::locker::monitor::Subject;
use crate::locker::namespace::{Handle, Namespace};
use crate::stats::Row;
use crate::sys::clock::Nanos;
use std::rc::Rc;

#[derive(Clone)]
pub struct Hold {
    pub namespace: Rc<Namespace>,
    pub identity: Vec<u8>,
    pub task: u64,
    pub grant: Grant,
    /// How many releases it takes.
    pub depth: u64,
    /// The coarse clock.
    pub since: Nanos,
    /// Zero until someone asks.
    pub fence: u64,
    pub row: Row,
    pub shared: bool,
    pub renewed: bool,
    pub loss_counted: bool,
    pub tenure: Tenure,
}

/// An object that `exit` or the request's end destroys leaves its holds in place, to protect what still runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    Ordinary,
    /// Its object was destroyed in that way. Whoever in this request wants the name may borrow the hold.
    Lingering,
    /// It lingers again once the borrower has released it.
    Borrowed {
        was_shared: bool,
    },
}

impl Hold {
    #[inline]
    pub fn handle(&self) -> &Handle {
        &self.namespace.handle
    }

    #[inline]
    pub fn key(&self) -> Key<'_> {
        self.namespace.key(&self.identity)
    }

    #[inline]
    pub fn subject(&self) -> Subject<'_> {
        Subject { namespace: &self.namespace, identity: &self.identity, row: self.row }
    }
}
