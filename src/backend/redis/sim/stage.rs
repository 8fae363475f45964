//! What all parts of one run share: its scenario, its time, and its records.

use super::history::History;
use super::report::{Report, Violation};
use super::scenario::Scenario;
use crate::sys::clock::{FOR_EVER, Nanos, seconds};
use std::cell::{Cell, RefCell};

pub struct Stage {
    pub seed: u64,
    pub scenario: Scenario,
    pub now: Cell<Nanos>,
    /// When the clients stop working. All faults are over by then. It is unknown until they may begin.
    pub ends_at: Cell<Nanos>,
    /// A client has just been granted a lock, or has begun a call other than a wait for one.
    pub has_new_call: Cell<bool>,
    pub history: RefCell<History>,
    /// The secrets of the detached holds, spent or not, and their places in the history.
    pub tokens: RefCell<Vec<(u128, usize)>>,
    pub report: RefCell<Report>,
    pub lines: Option<RefCell<Vec<String>>>,
}

impl Stage {
    pub fn new(seed: u64, scenario: Scenario, is_traced: bool) -> Self {
        Self {
            seed,
            scenario,
            now: Cell::new(0),
            ends_at: Cell::new(FOR_EVER),
            has_new_call: Cell::new(false),
            history: RefCell::default(),
            tokens: RefCell::default(),
            report: RefCell::default(),
            lines: is_traced.then(RefCell::default),
        }
    }

    /// Sets the end of the work, unless it is set.
    pub fn begin(&self) {
        self.ends_at.set(self.ends_at.get().min(self.now.get() + self.scenario.length));
    }

    pub fn trace(&self, line: impl FnOnce() -> String) {
        if let Some(lines) = &self.lines {
            lines.borrow_mut().push(format!("{:10.6} {}", seconds(self.now.get()), line()));
        }
    }

    pub fn violation(&self, violation: Violation, details: String) {
        let faults: Vec<_> = self.scenario.faults.iter().map(|plan| plan.fault).collect();
        let mut report = self.report.borrow_mut();
        let seeds = report.violations.entry((violation, self.scenario.deployment.label())).or_default();
        seeds.entry(self.seed).or_insert(format!("{details} {faults:?}"));
    }
}
