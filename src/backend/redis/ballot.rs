//! Reads the nodes' answers to an acquire.
//!
//! A RedLock node that lost its data may grant a lock that it had granted before. Each node therefore reports how long
//! it has had its data, and the first requests that it saw. A node younger than the longest lease sits out if it has
//! not seen the request with which another node began. When all nodes grant, none remembers a holder, so none need
//! sit out.

use super::call;
use super::quorum::{Answers, Enough, Quorum, replies};
use crate::error::{Result, fail};
use crate::sys::clock::{self, MILLI, Nanos};
use redis::Value;

/// Milliseconds by which two nodes' reports of their age may be apart.
const AGE_ERROR: u64 = 100;
const REQUEST_ID_LEN: usize = 8;
/// These two are as in `remember` in the script.
const FIRST_REQUESTS: usize = 32;
const MEMORY_LINGERS: u64 = 60_000;

/// Names one request, in case it is among the first that a node sees.
pub fn request_id() -> String {
    format!("{:01$x}", clock::wall() as u32, REQUEST_ID_LEN)
}

#[derive(Clone, Debug, Default)]
pub struct Ballot {
    pub granted: bool,
    /// It answers a plain `SET`, and the node's memory must be brought up to date first, which takes the script.
    void: bool,
    /// The waiter's place in the queue.
    pub place: u64,
    /// When it should poll again.
    pub poll: Nanos,
    /// When a holder of ours loses the lock unless it renews.
    pub holder_lease: Option<Nanos>,
    first_requests: Vec<u8>,
    /// Milliseconds.
    age: u64,
    longest_lease: u64,
    good_for: u64,
}

impl Ballot {
    fn saw_start_of(&self, other: &Self) -> bool {
        let start = other.first_requests.chunks(REQUEST_ID_LEN).next();
        self.first_requests.chunks(REQUEST_ID_LEN).any(|request| Some(request) == start)
    }

    /// The answer to a plain `SET`, with the node's memory as `remember` in the script stores it, and its time to live.
    fn read_plain(granted: bool, memory: &[u8], time_to_live: u64) -> Option<Self> {
        let mut fields = str::from_utf8(memory).ok()?.splitn(4, ' ');
        let mut number = || fields.next()?.parse::<u64>().ok();
        let (born, longest_lease, good_until, good_for) =
            (number()?, number()?, number()?, time_to_live.checked_sub(MEMORY_LINGERS)?);
        let (age, first_requests) =
            (good_until.checked_sub(good_for)?.saturating_sub(born), fields.next()?.as_bytes().to_vec());
        Some(Self { granted, age, longest_lease, good_for, first_requests, ..Self::default() })
    }

    /// For how much longer the node's memory covers leases of this length as it is.
    fn covers(&self, ttl: Nanos) -> Option<Nanos> {
        let ttl = call::millis(ttl);
        let complete = ttl <= self.longest_lease && self.first_requests.len() >= FIRST_REQUESTS * REQUEST_ID_LEN;
        self.good_for.checked_sub(ttl).filter(|_| complete).map(|spare| spare.saturating_mul(MILLI))
    }

    fn read(reply: &Value, ttl: Nanos) -> Self {
        let granted = call::code(reply) > 0;
        let text = match reply {
            Value::BulkString(text) => text,
            Value::Array(parts) => {
                let read = match &parts[..] {
                    [_, Value::BulkString(memory), Value::Int(left @ 0..)] => {
                        Self::read_plain(granted, memory, *left as u64)
                    }
                    _ => None,
                };
                return read.filter(|ballot| ballot.covers(ttl).is_some()).unwrap_or(Self {
                    granted,
                    void: true,
                    ..Self::default()
                });
            }
            _ => return Self { granted, ..Self::default() },
        };
        let mut fields = str::from_utf8(text).unwrap_or_default().splitn(8, ' ').skip(1);
        let mut number = || fields.next()?.parse::<u64>().ok();
        Self {
            granted,
            void: false,
            place: number().unwrap_or(0),
            poll: number().unwrap_or(0) * MILLI,
            holder_lease: number().map(|lease| lease.saturating_mul(MILLI)),
            age: number().unwrap_or(0),
            longest_lease: number().unwrap_or(0),
            good_for: number().unwrap_or(0),
            first_requests: fields.next().unwrap_or_default().into(),
        }
    }
}

pub struct Count {
    pub ballots: Vec<Ballot>,
    nodes: usize,
    needed: usize,
}

impl Count {
    pub fn of(quorum: &Quorum, answers: &Answers, ttl: Nanos) -> Self {
        let ballots = replies(answers).map(|reply| Ballot::read(&reply.value, ttl)).collect();
        Self { ballots, nodes: quorum.nodes.len(), needed: quorum.needed() }
    }

    fn grants(&self) -> impl Iterator<Item = &Ballot> {
        self.ballots.iter().filter(|ballot| ballot.granted)
    }

    fn refusals(&self) -> usize {
        self.ballots.len() - self.grants().count()
    }

    /// For how much longer a plain `SET` is likely to count.
    pub fn covered_for(&self, ttl: Nanos) -> Nanos {
        self.ballots.iter().map(|ballot| ballot.covers(ttl).unwrap_or(0)).min().unwrap_or(0)
    }

    pub fn void(&self) -> bool {
        self.ballots.iter().any(|ballot| ballot.void)
    }

    pub fn all_refused(&self) -> bool {
        self.refusals() == self.nodes
    }

    fn young(&self, ballot: &Ballot) -> bool {
        self.ballots.iter().any(|other| ballot.age < other.longest_lease)
    }

    fn sits_out(&self, ballot: &Ballot) -> bool {
        let witness =
            |other: &Ballot| !ballot.saw_start_of(other) && (!other.granted || other.age + AGE_ERROR > ballot.age);
        self.young(ballot) && self.ballots.iter().any(witness)
    }

    pub fn won(&self) -> bool {
        self.grants().count() == self.nodes
            || self.grants().filter(|ballot| !self.sits_out(ballot)).count() >= self.needed
    }

    pub fn enough(quorum: &Quorum, answers: &Answers, ttl: Nanos) -> Enough {
        if replies(answers).count() < quorum.needed() {
            return Enough::No;
        }
        let count = Self::of(quorum, answers, ttl);
        if count.void() || count.grants().filter(|ballot| !count.young(ballot)).count() >= count.needed {
            Enough::Yes
        } else if count.won() || count.refusals() > 0 {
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

    fn won(ballots: &[(bool, &str, u64)]) -> bool {
        let ballot = |&(granted, seen, age): &(bool, &str, u64)| Ballot {
            granted,
            first_requests: seen.bytes().flat_map(|id| [id; REQUEST_ID_LEN]).collect(),
            age,
            longest_lease: 5000,
            ..Ballot::default()
        };
        Count { ballots: ballots.iter().map(ballot).collect(), nodes: 5, needed: 3 }.won()
    }

    #[test]
    fn a_fresh_set_works_at_once() {
        assert!(won(&[(true, "a", 0); 3]));
        assert!(won(&[(true, "ab", 3), (true, "ba", 2), (true, "ab", 3)]));
    }

    #[test]
    fn a_node_that_lost_its_data_sits_out_one_lease() {
        assert!(!won(&[(true, "a", 9000), (true, "a", 9000), (true, "b", 4999)]));
        assert!(!won(&[(true, "ab", 2), (true, "ab", 2), (true, "b", 0)]));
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
