//! What one run or many have shown.

use super::excuses::Excuse;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

const SHOWN_SEEDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Violation {
    /// More holders at once than the modes allow.
    Overlap,
    /// A release succeeded although someone had come in between.
    SilentLoss,
    FenceFell,
    ForcedHoldReturned,
    SpentTokenReturned,
    /// A name could not be taken, or a call did not return, long after the last fault.
    Stuck,
    LossWithoutFault,
    /// The client refused a server that it should work with.
    Refused,
    /// In the client, a script or the simulator.
    Panic,
}

#[derive(Default, PartialEq)]
pub struct Report {
    /// By heading, then by what is counted.
    counts: BTreeMap<&'static str, BTreeMap<String, u64>>,
    /// The first of its kind in each seed, by kind, deployment and seed.
    pub violations: BTreeMap<(Violation, String), BTreeMap<u64, String>>,
}

impl Report {
    pub fn count(&mut self, heading: &'static str, what: impl Into<String>, number: usize) {
        *self.counts.entry(heading).or_default().entry(what.into()).or_default() += number as u64;
    }

    pub fn excuse(&mut self, excuse: Excuse) {
        self.count("excuses", format!("{excuse:?}"), 1);
    }

    pub fn add(&mut self, other: Self) {
        for (heading, counts) in other.counts {
            counts.into_iter().for_each(|(what, number)| self.count(heading, what, number as usize));
        }
        for (kind, seeds) in other.violations {
            self.violations.entry(kind).or_default().extend(seeds);
        }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (heading, counts) in &self.counts {
            writeln!(out, "{heading}: {}", counts.values().sum::<u64>())?;
            counts.iter().try_for_each(|(what, number)| writeln!(out, "{number:>12}  {what}"))?;
        }
        writeln!(out, "violations: {}", self.violations.values().map(BTreeMap::len).sum::<usize>())?;
        for ((violation, deployment), seeds) in &self.violations {
            writeln!(out, "{:>12}  {violation:?} on {deployment}", seeds.len())?;
            for (seed, details) in seeds.iter().take(SHOWN_SEEDS) {
                writeln!(out, "{:14}seed {seed}: {details}", "")?;
            }
        }
        Ok(())
    }
}
