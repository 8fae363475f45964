//! Judges a run's history.

use super::excuses::{self, Excuse, LONG_GRACE};
use super::history::{History, Hold, IN_FLIGHT, Span};
use super::report::Violation;
use super::stage::Stage;
use crate::backend::Mode;
use crate::sys::clock::{Nanos, SECOND, seconds};

struct Judge<'a> {
    stage: &'a Stage,
    history: &'a History,
}

pub fn judge(stage: &Stage) {
    let judge = Judge { stage, history: &stage.history.borrow() };
    for hold in judge.history.holds.iter().filter(|hold| !hold.is_failed_detach()) {
        hold.entries().for_each(|time| judge.entry(hold, time));
        judge.fence_rises(hold);
        judge.forced_hold_stays_ended(hold);
        judge.spent_token_stays_spent(hold);
        judge.loss_has_a_cause(hold);
    }
}

/// By when a name must be free, once the clients have stopped working.
pub fn free_by(stage: &Stage, name: usize) -> Nanos {
    let history = stage.history.borrow();
    let is_left = |hold: &&Hold| match hold.spent_at.first() {
        _ if hold.name != name || hold.process.is_some() => false,
        Some(_) => excuses::for_hold(&history, hold, stage.now.get()).is_some(),
        None => true,
    };
    let leases = history
        .holds
        .iter()
        .filter(is_left)
        .map(|hold| hold.granted.max(hold.ended.min(stage.ends_at.get())) + hold.ttl);
    let quiet_at = leases.fold(stage.ends_at.get(), Nanos::max) + LONG_GRACE + SECOND;
    if !history.has_faults {
        return quiet_at;
    }
    // A holder that was killed may just have doubled its lease.
    let longest_lease = 2 * stage.scenario.clients.iter().map(|client| client.ttl).max().unwrap_or(0);
    quiet_at + longest_lease + LONG_GRACE + history.clock_steps
}

fn describe(hold: &Hold) -> String {
    let holder = hold.process.map_or("a detached hold".into(), |process| format!("p{process}"));
    format!("{holder} (granted at {:.3})", seconds(hold.granted))
}

impl Judge<'_> {
    fn settle(&self, excuse: Option<Excuse>, violation: Violation, details: impl FnOnce() -> String) {
        match excuse {
            Some(excuse) => self.stage.report.borrow_mut().excuse(excuse),
            None => self.stage.violation(violation, details()),
        }
    }

    /// Checks a newcomer against each holder that it conflicts with, and a semaphore against its limit.
    fn entry(&self, newcomer: &Hold, time: Nanos) {
        let Some(mode) = newcomer.mode_at(time).or((time == newcomer.granted).then_some(newcomer.mode)) else { return };
        let others =
            self.history.holds.iter().filter(|other| other.name == newcomer.name && !std::ptr::eq(*other, newcomer));
        let mut sharers = Vec::new();
        for (other, other_mode) in others.filter_map(|other| Some((other, other.mode_at(time)?))) {
            if mode.is_shared() && other_mode.is_shared() {
                sharers.push(other);
            } else {
                self.crowd(newcomer, &[other], 1, time);
            }
        }
        if let Mode::Shared(limit) = mode
            && sharers.len() >= limit as usize
        {
            self.crowd(newcomer, &sharers, limit as usize, time);
        }
    }

    /// The newcomer and the others are more than there is room for. The newcomer may be the one that has lost its
    /// hold, if its grant was held up on the way.
    fn crowd(&self, newcomer: &Hold, others: &[&Hold], room: usize, time: Nanos) {
        let history = self.history;
        let last_grant = others.iter().flat_map(|other| other.entries()).filter(|&at| at <= time).max().unwrap_or(0);
        let all = || others.iter().map(|&other| (other, time)).chain([(newcomer, last_grant)]);
        let details = || {
            let others: Vec<_> = others.iter().map(|other| describe(other)).collect();
            format!("at {:.3} {} came in beside {}", seconds(time), describe(newcomer), others.join(" and "))
        };
        let check = |violation, excuses: Vec<Option<Excuse>>| {
            if excuses.len() > room {
                let is_excused = excuses.iter().filter(|excuse| excuse.is_none()).count() <= room;
                self.settle(excuses.into_iter().flatten().next().filter(|_| is_excused), violation, details);
            }
        };

        let standing = all().filter(|(hold, _)| time < hold.promised_until && !history.may_be_forced(hold, time));
        check(Violation::Overlap, standing.map(|(hold, by)| excuses::for_hold(history, hold, by)).collect());

        let is_surely_last = newcomer.asked > last_grant;
        let is_vouched = |hold: &Hold| hold.vouched_at.is_some() || std::ptr::eq(hold, newcomer) && is_surely_last;
        let vouched = all().filter(|(hold, _)| is_vouched(hold));
        check(Violation::SilentLoss, vouched.map(|(hold, by)| excuses::for_silence(history, hold, by)).collect());
    }

    fn fence_rises(&self, hold: &Hold) {
        let Some((asked_at, fence)) = hold.fence else { return };
        let is_earlier = |other: &&Hold| {
            let came_first = other.entries().all(|time| time < hold.asked) || other.ended <= hold.granted;
            other.name == hold.name && came_first && !std::ptr::eq(*other, hold)
        };
        for earlier in self.history.holds.iter().filter(is_earlier) {
            if let Some((earlier_at, earlier_fence)) = earlier.fence.filter(|other| other.1 >= fence) {
                let forgotten = self.history.lost_data(Span::new(hold.granted, earlier_at + IN_FLIGHT));
                let lapsed = || excuses::for_hold(self.history, earlier, hold.granted);
                let excuse = excuses::for_fence(self.history, asked_at.max(earlier_at) + LONG_GRACE)
                    .or_else(|| lapsed().filter(|_| forgotten && earlier_at > hold.granted));
                self.settle(excuse, Violation::FenceFell, || {
                    format!("{} got {fence} after {} with {earlier_fence}", describe(hold), describe(earlier))
                });
            }
        }
    }

    fn forced_hold_stays_ended(&self, hold: &Hold) {
        for force in self.history.forces.iter().filter(|force| force.name == hold.name && force.has_succeeded) {
            if hold.granted < force.call.from && force.call.to < hold.confirmed_at {
                let excuse = match hold.process {
                    None => excuses::for_hold(self.history, hold, hold.confirmed_at),
                    Some(_) => excuses::for_hold(self.history, hold, force.call.to)
                        .filter(|_| self.history.lost_data(Span::new(hold.granted, hold.confirmed_at + LONG_GRACE))),
                };
                self.settle(excuse, Violation::ForcedHoldReturned, || {
                    let (forced, found) = (seconds(force.call.to), seconds(hold.confirmed_at));
                    format!("{} was forced at {forced:.3} and stood at {found:.3}", describe(hold))
                });
            }
        }
    }

    fn spent_token_stays_spent(&self, hold: &Hold) {
        let Some((&first, &last)) = hold.spent_at.first().zip(hold.spent_at.last()) else { return };
        if hold.adoptions > 1 || hold.confirmed_at > first {
            let excuse = excuses::for_hold(self.history, hold, last.max(hold.confirmed_at + LONG_GRACE));
            self.settle(excuse, Violation::SpentTokenReturned, || {
                format!("{} was spent at {:.3} and worked again", describe(hold), seconds(first))
            });
        }
    }

    fn loss_has_a_cause(&self, hold: &Hold) {
        let Some(time) = hold.told_lost_at.filter(|_| !self.history.has_faults) else { return };
        if time < hold.promised_until && !self.history.may_be_forced(hold, time) {
            let details = format!("{} was reported lost at {:.3}", describe(hold), seconds(time));
            self.stage.violation(Violation::LossWithoutFault, details);
        }
    }
}
