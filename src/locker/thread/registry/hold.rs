//! What this thread knows about one of its holds.

use crate::backend::Grant;
use crate::backend::traits::{Claim, Key};
use crate::error::REACHED_MAX_HOLD;
use crate::locker::thread::monitor::Subject;
use crate::locker::thread::namespace::{Handle, Namespace};
use crate::stats::StatsRow;
use crate::sys::clock::{self, Nanos};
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
    /// The fence is what a token said, and has yet to be checked. This means nothing while the fence is zero.
    pub fence_is_unchecked: bool,
    pub row: StatsRow,
    pub shared: bool,
    pub renewed: bool,
    pub max_hold: Nanos,
    /// Its object has an `onLost`, which has not been called for it.
    pub watched: bool,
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
    /// `Registry::draft` and `begin` fill it in.
    pub fn blank(namespace: &Rc<Namespace>) -> Self {
        Self {
            namespace: Rc::clone(namespace),
            identity: namespace.prefix.clone(),
            task: 0,
            grant: Grant::default(),
            depth: 0,
            since: 0,
            fence: 0,
            fence_is_unchecked: false,
            row: StatsRow::default(),
            shared: false,
            renewed: false,
            max_hold: 0,
            watched: false,
            loss_counted: false,
            tenure: Tenure::Ordinary,
        }
    }

    pub fn begin(&mut self, claim: &Claim, grant: Grant, row: StatsRow) {
        self.grant = grant;
        (self.task, self.since, self.row) = (claim.task, claim.at, row);
        (self.depth, self.fence, self.loss_counted, self.tenure) = (1, 0, false, Tenure::Ordinary);
        (self.shared, self.renewed) = (claim.mode.is_shared(), claim.renew);
        (self.max_hold, self.watched) = (claim.max_hold, false);
    }

    /// The time until it reaches its `max_hold`.
    pub fn time_allowed(&self) -> Nanos {
        self.max_hold.saturating_sub(clock::coarse().saturating_sub(self.since))
    }

    /// The back end's `cause`, unless it has none and the hold is too old. The coarse clock may be a step behind.
    pub fn cause_of_loss<'a>(&self, cause: &'a str) -> &'a str {
        if cause.is_empty() && self.time_allowed() < clock::COARSE_STEP { REACHED_MAX_HOLD } else { cause }
    }

    /// Whether one release ends it.
    pub fn is_simple(&self) -> bool {
        self.depth == 1 && self.tenure == Tenure::Ordinary
    }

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
