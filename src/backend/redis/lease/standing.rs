//! One hold as its holder sees it, from the first request until its release. Nothing here does I/O.
//!
//! Only events and the passing of time change it. `Standing::step` decides whether the holder can still be sure of its lock.

use crate::backend::redis::timing::{GRACE, QUIET};
use crate::error::{Error, REACHED_MAX_HOLD, Result};
use crate::sys::clock::{self, FOR_EVER, MICRO, MILLI, Nanos};
use smallvec::{SmallVec, smallvec};

pub const GONE: &str = "Redis no longer had it: it was forced, or it ran out and someone else took it.";
const FORGOTTEN: &str = "Redis forgot it, and it could not be taken back within the grace period.";
const UNCONFIRMED: &str = "Its server may no longer be the master.";
/// Added to the rank of a holder that is sure of its lock. It is above any time, and still exact as a Lua number.
const SURE: u64 = 1 << 52;

/// | Stage | Renewed | The holder is sure | Next |
/// |---|---|---|---|
/// | `Asking` | no | | `Held`, `Lost` |
/// | `Held` | yes | yes | any later one |
/// | `Moving` | no | yes | `Held`, or any later one |
/// | `Releasing` | no | yes | `Lost` |
/// | `Doubted` | yes | no | `Lost` |
/// | `Lost` | no | no | |
#[derive(Clone, PartialEq, Eq)]
enum LeaseStage {
    Asking,
    Held,
    /// It is being given another value, so a renewal might not find it.
    Moving,
    Releasing,
    /// Someone else may have had the lock. The holder is still at work, so it keeps others out for as long as it can.
    Doubted(String),
    Lost(String),
}

/// The hold on one node.
#[derive(Clone, Copy)]
enum Part {
    Unasked,
    /// The node may have the hold or a wait for it, but doesn't count towards a majority. The place in its queue is zero
    /// if we never learnt it.
    Asked {
        place: Option<u64>,
    },
    Counted(Record),
}

/// What we know of a node that has had the hold without a break.
#[derive(Clone, Copy)]
struct Record {
    epoch: u64,
    /// Counted from before the request that the node confirmed.
    valid_until: Nanos,
    renewed_at: Nanos,
    /// When the node was last known to be in `epoch`.
    heard_at: Nanos,
    /// How many requests may have put the hold back since then.
    reclaims: u32,
}

/// A node's epoch, as far as it matters to a lease.
#[derive(Clone, Copy, Default)]
pub struct Epoch {
    pub id: u64,
    /// The grace period is over.
    pub is_open: bool,
    /// When this client first heard of it.
    pub seen_at: Nanos,
    pub began_at: Nanos,
}

/// What a renewal must ask of a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    Renew,
    /// Put the hold back if the node has forgotten it, unless another holder has a higher rank.
    Reclaim {
        rank: u64,
    },
    /// Take the lock if it is free, on a node that RedLock won without.
    Join,
    /// The lease is over for good, so nobody need watch for its renewal.
    Lapse,
}

/// A node's word that it has the hold.
pub struct Confirmation {
    pub epoch: Epoch,
    pub sent: Nanos,
    /// Zero if the request renewed nothing.
    pub valid_for: Nanos,
    /// `Some` for the answer to a reclaim: whether it put the hold back.
    pub was_put_back: Option<bool>,
}

pub enum LeaseEvent<'a> {
    /// A request for the lock is on its way, or has found it busy. An earlier grant no longer counts.
    Asked {
        node: usize,
        place: Option<u64>,
    },
    /// The node has certainly kept nothing of the requests so far.
    Refused {
        node: usize,
    },
    /// The grants so far become a hold, which ends at `limit` however it is renewed.
    Won {
        renew: bool,
        limit: Nanos,
    },
    Renewing {
        node: usize,
        duty: Duty,
    },
    Confirmed {
        node: usize,
        by: Confirmation,
    },
    /// The node was still in this epoch at that time.
    Heard {
        node: usize,
        epoch: u64,
        at: Nanos,
    },
    Missing {
        node: usize,
        epoch: u64,
    },
    Failed {
        node: usize,
        cause: &'a str,
        is_route_in_doubt: bool,
    },
    /// A proxy can't reach the lock's server. When it can again, that begins another epoch.
    Unreachable {
        epoch: u64,
    },
    Forced,
    /// Comes before a request for a new lease, since a shorter one may take effect though its answer never comes.
    Shortening {
        ttl: Nanos,
        valid_until: Nanos,
    },
    Extended {
        ttl: Nanos,
        valid_until: Nanos,
    },
    MoveBegan,
    MoveFailed,
    ReleaseBegan,
}

pub struct Standing {
    stage: LeaseStage,
    parts: SmallVec<[Part; 1]>,
    ttl: Nanos,
    /// When a fixed lease ends; `FOR_EVER` for one that is renewed.
    ends_at: Nanos,
    limit: Nanos,
    /// The wall clock in microseconds when it was won; zero until then.
    won_at: u64,
    /// Rises when the holder changes the lease, which outdates the renewals that are under way.
    version: u32,
    /// Why the last renewal has not succeeded.
    trouble: Option<String>,
    unreachable_in: Option<u64>,
}

impl Standing {
    pub fn new(ttl: Nanos, nodes: usize) -> Self {
        let (stage, parts) = (LeaseStage::Asking, smallvec![Part::Unasked; nodes]);
        Self {
            stage,
            parts,
            ttl,
            ends_at: FOR_EVER,
            limit: FOR_EVER,
            won_at: 0,
            version: 0,
            trouble: None,
            unreachable_in: None,
        }
    }

    pub fn step(&mut self, event: LeaseEvent, now: Nanos) {
        // An answer that comes after the lease has run out must not hide that.
        self.notice_time(now);
        match event {
            // A node that answers after RedLock has won may have been joined since.
            LeaseEvent::Asked { .. } | LeaseEvent::Refused { .. } if self.was_won() => {}
            LeaseEvent::Asked { node, place } => self.parts[node] = Part::Asked { place },
            LeaseEvent::Refused { node } => self.parts[node] = Part::Unasked,
            LeaseEvent::Won { renew, limit } if self.stage == LeaseStage::Asking => {
                (self.stage, self.limit, self.won_at) = (LeaseStage::Held, limit, clock::wall() / MICRO);
                self.ends_at = if renew { FOR_EVER } else { self.valid_until() };
            }
            LeaseEvent::Renewing { node, duty } => self.begin_renewal(node, duty),
            LeaseEvent::Confirmed { node, by } => self.confirm(node, &by, now),
            LeaseEvent::Heard { node, epoch, at } => match &mut self.parts[node] {
                Part::Counted(record) if record.epoch == epoch => record.heard_at = record.heard_at.max(at),
                _ => {}
            },
            LeaseEvent::Missing { node, epoch } => {
                let cause = if self.epoch_on(node) == Some(epoch) { GONE } else { FORGOTTEN };
                if self.discount(node, cause) {
                    self.stop();
                }
            }
            LeaseEvent::Failed { node, cause, is_route_in_doubt } => {
                self.trouble = Some(cause.to_owned());
                // By now another master may be granting locks.
                if is_route_in_doubt && self.record(node).is_some_and(|record| record.heard_at + GRACE < now) {
                    self.break_record(node, UNCONFIRMED);
                }
            }
            LeaseEvent::Unreachable { epoch } => self.unreachable_in = Some(epoch),
            LeaseEvent::Forced => {
                self.doubt("It was forced.");
                self.stop();
            }
            LeaseEvent::Shortening { ttl, valid_until } => {
                self.change_lease(self.ttl.min(ttl), self.ends_at.min(valid_until));
                self.records_mut().for_each(|record| record.valid_until = record.valid_until.min(valid_until));
            }
            LeaseEvent::Extended { ttl, valid_until } => self.change_lease(ttl, valid_until),
            LeaseEvent::MoveBegan if self.stage == LeaseStage::Held => {
                (self.stage, self.version) = (LeaseStage::Moving, self.version + 1)
            }
            LeaseEvent::MoveFailed if self.stage == LeaseStage::Moving => self.stage = LeaseStage::Held,
            LeaseEvent::ReleaseBegan => {
                self.version += 1;
                if self.loss().is_ok() { self.stage = LeaseStage::Releasing } else { self.stop() }
            }
            LeaseEvent::Won { .. } | LeaseEvent::MoveBegan | LeaseEvent::MoveFailed => {}
        }
    }

    fn notice_time(&mut self, now: Nanos) {
        let valid_until = self.valid_until();
        if matches!(self.stage, LeaseStage::Held | LeaseStage::Moving) && valid_until <= now {
            self.doubt(&match &self.trouble {
                // The last lease falls short of the limit by the allowance for clocks that drift.
                _ if self.limit <= valid_until + self.ttl / 50 + 5 * MILLI => REACHED_MAX_HOLD.to_owned(),
                _ if self.ends_at <= now => "Its lease ran out.".to_owned(),
                Some(trouble) if trouble.is_empty() => {
                    "Its lease could not be renewed, because the server did not answer in time.".to_owned()
                }
                Some(trouble) => {
                    format!("Its lease could not be renewed; a longer ttl outlasts a longer outage. {trouble}")
                }
                None => "Its lease ran out while this process was stopped or had no CPU.".to_owned(),
            });
        }
    }

    fn begin_renewal(&mut self, node: usize, duty: Duty) {
        self.trouble.get_or_insert_default();
        match (&mut self.parts[node], duty) {
            (Part::Counted(record), Duty::Reclaim { .. }) => record.reclaims += 1,
            (part @ Part::Counted(_), Duty::Lapse) | (part @ Part::Unasked, Duty::Join) => {
                *part = Part::Asked { place: None };
            }
            _ => {}
        }
    }

    fn confirm(&mut self, node: usize, by: &Confirmation, now: Nanos) {
        if let Some(record) = self.record(node) {
            if by.sent < record.renewed_at {
                return;
            }
            let may_have_been_put_back =
                by.was_put_back == Some(true) || record.reclaims > u32::from(by.was_put_back.is_some());
            // Nobody was granted the lock while it was missing, if no epoch has opened since. A holder that was away for a
            // grace period can't know that.
            if may_have_been_put_back && (by.epoch.is_open || record.heard_at + GRACE < by.epoch.seen_at) {
                self.break_record(node, FORGOTTEN);
            }
        }
        // A node grants nothing for a quiet window after it last had a hold. So one that joins sooner than that after a
        // majority was heard has missed no other holder.
        let may_join = !self.is_sure() || now < self.majority(|record| record.heard_at) + QUIET;
        let known = self.record(node);
        if by.valid_for > 0 && (known.is_some() || may_join) {
            let valid_until = (by.sent + by.valid_for).max(known.map_or(0, |record| record.valid_until));
            self.trouble = None;
            self.parts[node] = Part::Counted(Record {
                epoch: by.epoch.id,
                valid_until: valid_until.min(self.end()),
                renewed_at: by.sent,
                heard_at: by.sent.max(known.map_or(0, |record| record.heard_at)),
                reclaims: 0,
            });
        }
    }

    /// Someone else may have had the lock on this node, although it is worth keeping there.
    fn break_record(&mut self, node: usize, cause: &str) {
        let part = self.parts[node];
        if self.discount(node, cause) {
            self.parts[node] = part;
        }
    }

    /// Stops counting a node. Returns whether that leaves the hold without a majority.
    fn discount(&mut self, node: usize, cause: &str) -> bool {
        if self.is_counted(node) {
            self.parts[node] = Part::Asked { place: None };
        }
        let lacks_majority =
            (0..self.parts.len()).filter(|&node| self.is_counted(node)).count() <= self.parts.len() / 2;
        if lacks_majority {
            self.doubt(cause);
        }
        lacks_majority
    }

    /// The first cause stays.
    fn doubt(&mut self, cause: &str) {
        match self.stage {
            LeaseStage::Held | LeaseStage::Moving => self.stage = LeaseStage::Doubted(cause.to_owned()),
            LeaseStage::Asking | LeaseStage::Releasing => self.stage = LeaseStage::Lost(cause.to_owned()),
            LeaseStage::Doubted(_) | LeaseStage::Lost(_) => {}
        }
    }

    fn stop(&mut self) {
        if let LeaseStage::Doubted(cause) = &mut self.stage {
            self.stage = LeaseStage::Lost(std::mem::take(cause));
        }
    }

    fn change_lease(&mut self, ttl: Nanos, fixed_end: Nanos) {
        (self.ttl, self.version) = (ttl, self.version + 1);
        if !self.is_renewed() {
            self.ends_at = fixed_end;
        }
    }

    /// What to ask of a node that is in this epoch. `None` if there is nothing to keep there.
    pub fn duty(&self, node: usize, epoch: Epoch, now: Nanos) -> Option<Duty> {
        match (&self.stage, self.record(node)) {
            (LeaseStage::Asking | LeaseStage::Lost(_), _) => None,
            (LeaseStage::Held | LeaseStage::Doubted(_), record) if self.end() <= now => record.map(|_| Duty::Lapse),
            (_, Some(record)) if record.epoch != epoch.id && !epoch.is_open => {
                let is_sure = self.is_sure() && now < self.valid_until();
                Some(Duty::Reclaim { rank: self.won_at + if is_sure { SURE } else { 0 } })
            }
            (_, Some(_)) => Some(Duty::Renew),
            (LeaseStage::Held, None) => Some(Duty::Join),
            (_, None) => None,
        }
    }

    pub fn has_duty(&self, node: usize, now: Nanos) -> bool {
        self.duty(node, Epoch::default(), now).is_some()
    }

    /// The time that is left. Once that has run out, the hold is lost whatever a server says later.
    pub fn left(&mut self, now: Nanos) -> Result<Nanos> {
        self.notice_time(now);
        self.loss().map(|()| self.valid_until().saturating_sub(now))
    }

    /// Fails if the hold has been found to be lost. Unlike `left`, it doesn't look at the clock.
    pub fn loss(&self) -> Result<()> {
        match &self.stage {
            LeaseStage::Doubted(cause) | LeaseStage::Lost(cause) => Err(Box::new(Error::Ended(cause.clone()))),
            _ => Ok(()),
        }
    }

    /// Until when a majority of the nodes has it.
    pub fn valid_until(&self) -> Nanos {
        self.majority(|record| record.valid_until)
    }

    /// The latest time that a majority of the nodes reaches.
    fn majority(&self, time: impl Fn(&Record) -> Nanos) -> Nanos {
        let time_on = |node| self.record(node).as_ref().map_or(0, &time);
        let mut times: SmallVec<[Nanos; 8]> = (0..self.parts.len()).map(time_on).collect();
        *times.select_nth_unstable((self.parts.len() - 1) / 2).1
    }

    fn record(&self, node: usize) -> Option<Record> {
        if let Part::Counted(record) = self.parts[node] { Some(record) } else { None }
    }

    fn records_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        self.parts.iter_mut().filter_map(|part| if let Part::Counted(record) = part { Some(record) } else { None })
    }

    fn is_sure(&self) -> bool {
        matches!(self.stage, LeaseStage::Held | LeaseStage::Moving | LeaseStage::Releasing)
    }

    /// Whether the background task renews it.
    pub fn is_kept(&self) -> bool {
        matches!(self.stage, LeaseStage::Held | LeaseStage::Doubted(_))
    }

    /// Whether the holder may still be at work.
    pub fn is_in_use(&self) -> bool {
        self.is_kept() || self.is_moving()
    }

    pub fn is_held(&self) -> bool {
        self.stage == LeaseStage::Held
    }

    pub fn is_moving(&self) -> bool {
        self.stage == LeaseStage::Moving
    }

    pub fn was_won(&self) -> bool {
        self.won_at != 0
    }

    /// False for a fixed lease.
    pub fn is_renewed(&self) -> bool {
        self.ends_at == FOR_EVER
    }

    pub fn is_counted(&self, node: usize) -> bool {
        self.record(node).is_some()
    }

    /// Whether the release must go to this node.
    pub fn was_asked(&self, node: usize) -> bool {
        !matches!(self.parts[node], Part::Unasked)
    }

    pub fn place(&self, node: usize) -> Option<u64> {
        if let Part::Asked { place } = self.parts[node] { place } else { None }
    }

    /// The epoch that had the hold, if it has yet to be confirmed in this one, and could be.
    pub fn older_epoch(&self, node: usize, epoch: u64) -> Option<u64> {
        self.epoch_on(node).filter(|&known| known != epoch && !self.is_unreachable_in(epoch))
    }

    pub fn is_unreachable_in(&self, epoch: u64) -> bool {
        self.unreachable_in == Some(epoch)
    }

    fn epoch_on(&self, node: usize) -> Option<u64> {
        self.record(node).map(|record| record.epoch)
    }

    /// For a node that doesn't count, when the others last renewed it.
    pub fn renewed_at(&self, node: usize) -> Nanos {
        self.record(node).map_or_else(|| self.majority(|record| record.renewed_at), |record| record.renewed_at)
    }

    pub fn ttl(&self) -> Nanos {
        self.ttl
    }

    pub fn limit(&self) -> Nanos {
        self.limit
    }

    /// When it ends at the latest, unless it is extended.
    pub fn end(&self) -> Nanos {
        self.ends_at.min(self.limit)
    }

    /// The lease to ask for when the hold is renewed or put back: a whole one, or what is left until its end.
    pub fn time_to_ask_for(&self, now: Nanos) -> Nanos {
        self.ttl.min(self.end().saturating_sub(now)).max(1)
    }

    pub fn version(&self) -> u32 {
        self.version
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::clock::SECOND;

    fn confirm(standing: &mut Standing, node: usize, epoch: u64, was_put_back: Option<bool>, now: Nanos) {
        let epoch = Epoch { id: epoch, is_open: was_put_back.is_none(), seen_at: now, began_at: now };
        let by = Confirmation { epoch, sent: now, valid_for: 60 * SECOND, was_put_back };
        standing.step(LeaseEvent::Confirmed { node, by }, now);
    }

    fn held_on(nodes: usize, granted: &[usize]) -> Standing {
        let mut standing = Standing::new(60 * SECOND, nodes);
        granted.iter().for_each(|&node| confirm(&mut standing, node, 1, None, SECOND));
        standing.step(LeaseEvent::Won { renew: true, limit: FOR_EVER }, SECOND);
        standing
    }

    #[test]
    fn a_hold_needs_more_than_half_of_the_nodes() {
        let stands = |nodes, granted| held_on(nodes, granted).left(SECOND).is_ok();
        assert!(stands(1, &[0]) && stands(4, &[0, 1, 3]) && stands(5, &[0, 2, 4]));
        assert!(!stands(1, &[]) && !stands(2, &[1]) && !stands(4, &[0, 1]) && !stands(5, &[3, 4]));
    }

    #[test]
    fn a_gap_on_a_minority_is_harmless_and_one_on_the_majority_is_final() {
        let mut standing = held_on(3, &[0, 1, 2]);
        standing.step(LeaseEvent::Missing { node: 0, epoch: 1 }, SECOND);
        assert!(standing.left(SECOND).is_ok());
        standing.step(LeaseEvent::Missing { node: 1, epoch: 1 }, SECOND);
        (0..3).for_each(|node| confirm(&mut standing, node, 1, None, SECOND));
        assert_eq!(standing.left(SECOND).unwrap_err().cause(), GONE);
    }

    #[test]
    fn a_node_counts_only_if_it_joins_while_a_majority_is_heard() {
        let mut standing = held_on(3, &[0, 1]);
        confirm(&mut standing, 2, 1, None, SECOND + QUIET);
        assert!(!standing.is_counted(2));
        (0..3).for_each(|node| confirm(&mut standing, node, 1, None, 2 * SECOND));
        assert!(standing.is_counted(2));
    }

    #[test]
    fn a_holder_that_reclaims_after_a_grace_period_is_told_and_still_keeps_others_out() {
        let after = |away: Nanos| {
            let mut standing = held_on(1, &[0]);
            confirm(&mut standing, 0, 2, Some(true), SECOND + away);
            (standing.loss().is_ok(), standing.is_kept())
        };
        assert_eq!([after(GRACE), after(GRACE + 1)], [(true, true), (false, true)]);
    }
}
