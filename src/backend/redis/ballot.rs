//! Reads the nodes' answers to an acquire.
//!
//! A RedLock node that lost its data may grant a lock that it had granted before. Each node therefore reports how long
//! it has had its data, and whose request began it. A node younger than the longest lease sits out if another shows
//! that the set is older than it is. When all nodes grant, none remembers a holder, so none need sit out.

use super::call;
use super::quorum::{Answers, Enough, Quorum};
use crate::error::{Result, fail};
use crate::sys::clock::{MILLI, Nanos};
use redis::{FromRedisValue, Value};

/// Nodes whose ages differ by less than this may have been first used by two clients at once.
const SAME_START: i64 = 100;

#[derive(Clone, Debug, Default)]
pub struct Ballot {
    pub granted: bool,
    /// The waiter's place in the queue.
    pub place: u64,
    /// When a holder of ours loses the lock unless it renews.
    pub holder_lease: Option<Nanos>,
    cohort: String,
    /// Milliseconds.
    age: i64,
    longest_lease: i64,
}

impl Ballot {
    fn read(reply: &Value) -> Self {
        let granted = call::code(reply) > 0;
        if !matches!(reply, Value::Array(_)) {
            return Self { granted, ..Self::default() };
        }
        let (_, place, lease, cohort, age, longest_lease): (i64, u64, i64, String, i64, i64) =
            FromRedisValue::from_redis_value_ref(reply).unwrap_or_default();
        let holder_lease = u64::try_from(lease).ok().map(|lease| lease.saturating_mul(MILLI));
        Self { granted, place, holder_lease, cohort, age, longest_lease }
    }
}

pub struct Count {
    pub ballots: Vec<Ballot>,
    nodes: usize,
    needed: usize,
}

impl Count {
    pub fn of(quorum: &Quorum, answers: &Answers) -> Self {
        let ballots = super::quorum::replies(answers).map(|reply| Ballot::read(&reply.value)).collect();
        Self { ballots, nodes: quorum.nodes.len(), needed: quorum.needed() }
    }

    fn grants(&self) -> impl Iterator<Item = &Ballot> {
        self.ballots.iter().filter(|ballot| ballot.granted)
    }

    fn refusals(&self) -> usize {
        self.ballots.len() - self.grants().count()
    }

    fn young(&self, ballot: &Ballot) -> bool {
        self.ballots.iter().any(|other| ballot.age < other.longest_lease)
    }

    fn sits_out(&self, ballot: &Ballot) -> bool {
        let witness =
            |other: &Ballot| other.cohort != ballot.cohort && (!other.granted || other.age > ballot.age + SAME_START);
        self.young(ballot) && self.ballots.iter().any(witness)
    }

    pub fn won(&self) -> bool {
        self.grants().count() == self.nodes
            || self.grants().filter(|ballot| !self.sits_out(ballot)).count() >= self.needed
    }

    pub fn enough(&self) -> Enough {
        if self.grants().filter(|ballot| !self.young(ballot)).count() >= self.needed {
            Enough::Yes
        } else if self.won() || (self.ballots.len() >= self.needed && self.refusals() > 0) {
            Enough::Barely
        } else {
            Enough::No
        }
    }

    /// Whether the lock was won; an error if it was neither won nor seen to be busy by a quorum that answered.
    pub fn verdict(&self, quorum: &Quorum, answers: Answers) -> Result<bool> {
        if self.won() || (self.ballots.len() >= self.needed && self.refusals() > 0) {
            return Ok(self.won());
        }
        let failure = quorum.failure(answers);
        match self.grants().filter(|ballot| self.sits_out(ballot)).count() {
            0 => Err(failure),
            resting => Err(fail!(Down, "{} {resting} more lost their data, and sit out one lease.", failure.cause())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn won(ballots: &[(bool, &str, i64)]) -> bool {
        let ballot = |&(granted, cohort, age): &(bool, &str, i64)| Ballot {
            granted,
            cohort: cohort.into(),
            age,
            longest_lease: 5000,
            ..Ballot::default()
        };
        Count { ballots: ballots.iter().map(ballot).collect(), nodes: 5, needed: 3 }.won()
    }

    #[test]
    fn a_fresh_set_works_at_once() {
        assert!(won(&[(true, "a", 0); 3]));
        assert!(won(&[(true, "a", 3), (true, "b", 2), (true, "a", 3)]));
    }

    #[test]
    fn a_node_that_lost_its_data_sits_out_one_lease() {
        assert!(!won(&[(true, "a", 9000), (true, "a", 9000), (true, "b", 4999)]));
        assert!(won(&[(true, "a", 9000), (true, "a", 9000), (true, "b", 5000)]));
    }

    #[test]
    fn a_flushed_majority_does_not_outvote_nodes_that_remember_a_holder() {
        assert!(!won(&[(false, "a", 2), (false, "a", 2), (true, "b", 0), (true, "b", 0), (true, "b", 0)]));
    }

    #[test]
    fn nobody_sits_out_when_all_grant() {
        assert!(won(&[(true, "a", 9000), (true, "a", 9000), (true, "b", 0), (true, "b", 0), (true, "b", 0)]));
    }
}
