//! Whether a hold still stands, by its holder's own clock and by what the servers have said.

use crate::error::{Error, REACHED_MAX_HOLD, Result};
use crate::sys::clock::{self, FOR_EVER, MICRO, MILLI, Nanos};
use smallvec::{SmallVec, smallvec};

pub struct State {
    pub ttl: Nanos,
    /// When a fixed lease ends; `FOR_EVER` for one that is renewed.
    pub ends_at: Nanos,
    /// When it ends at the latest, however it is renewed or extended.
    pub limit: Nanos,
    /// One for each node.
    pub parts: SmallVec<[Part; 1]>,
    /// The wall clock in microseconds when it was granted; zero until then.
    pub since: u64,
    /// Rises when the holder changes the lease, which outdates the renewals that are under way.
    pub version: u32,
    /// It is being released or detached, and is not renewed meanwhile.
    pub ending: bool,
    /// The holder was running when the lease came into danger. It then keeps others out until it releases, even if it
    /// can no longer be sure that nobody got in.
    pub guarded: bool,
    /// Why the last renewal failed.
    pub trouble: Option<String>,
    /// The error log has been told of a failed renewal.
    pub warned: bool,
    /// Why the hold is lost. Nothing clears this.
    loss: Option<String>,
}

/// A hold as it stands on one node.
#[derive(Clone, Copy, Default)]
pub struct Part {
    /// The node may have this hold or a wait for it, so the release must go there.
    pub touched: bool,
    /// Our place in the node's queue, if we may have one; zero if we never learnt which.
    pub place: Option<u64>,
    pub acquisition: Acquisition,
    /// The node's epoch in which it was last seen to have the hold.
    pub epoch: Option<u64>,
    /// Counted from before the request that the node confirmed.
    pub valid_until: Nanos,
    /// When the last renewal was sent, and when the last one that succeeded was.
    pub asked_at: Nanos,
    pub confirmed_at: Nanos,
    /// When the hold was known to have spread to this node; zero if the node granted it.
    pub joined_at: Nanos,
    /// When the holder last knew that the node's epoch had not changed.
    pub current_at: Nanos,
    /// The renewal that is under way: its connection, if one was open, and whether it reclaims.
    pub outstanding: Option<(Option<u64>, bool)>,
    /// The node has refused to take it back, so it is asked again soon.
    pub refused: bool,
    /// The node no longer has the hold, and won't be asked to take it back.
    pub gone: bool,
}

/// How the last request for the lock went on one node.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Acquisition {
    #[default]
    Settled,
    /// It has had no answer yet.
    SentAt(Nanos),
    /// The node may have granted the lock only because a running holder's lease expired.
    Suspect,
}

impl Part {
    /// Whether the node has never been seen to have the hold, even if its answer is still to come. If the hold is won
    /// without it, it is asked to join in once it is free.
    pub fn is_absent(&self) -> bool {
        self.epoch.is_none()
    }

    /// Whether the last renewal has yet to succeed.
    pub fn is_unconfirmed(&self) -> bool {
        self.asked_at > self.confirmed_at
    }
}

impl State {
    pub fn new(ttl: Nanos, nodes: usize) -> Self {
        Self {
            ttl,
            ends_at: FOR_EVER,
            limit: FOR_EVER,
            parts: smallvec![Part::default(); nodes],
            since: 0,
            version: 0,
            ending: false,
            guarded: false,
            trouble: None,
            warned: false,
            loss: None,
        }
    }

    /// Until when a majority of the nodes has it.
    pub fn valid_until(&self) -> Nanos {
        if let [only] = &self.parts[..] {
            return only.valid_until;
        }
        let mut ends: SmallVec<[Nanos; 8]> = self.parts.iter().map(|part| part.valid_until).collect();
        *ends.select_nth_unstable((self.parts.len() - 1) / 2).1
    }

    pub fn has_begun(&self) -> bool {
        self.since != 0
    }

    /// False for a fixed lease.
    pub fn is_renewed(&self) -> bool {
        self.ends_at == FOR_EVER
    }

    /// Makes the grants so far a hold.
    pub fn begin(&mut self, renew: bool, limit: Nanos) {
        self.limit = limit;
        self.since = clock::wall() / MICRO;
        self.parts.iter_mut().for_each(|part| part.acquisition = Acquisition::Settled);
        self.ends_at = if renew { FOR_EVER } else { self.valid_until() };
    }

    /// The time that is left. Once that has run out, the hold is lost whatever a server says later.
    pub fn left(&mut self, now: Nanos) -> Result<Nanos> {
        let valid_until = self.valid_until();
        if self.loss.is_none() && valid_until <= now {
            self.loss = Some(match (&self.trouble, self.guarded) {
                // The last lease falls short of the limit by the allowance for clocks that drift.
                _ if self.limit <= valid_until + self.ttl / 50 + 5 * MILLI => REACHED_MAX_HOLD.to_owned(),
                _ if self.ends_at <= now => "Its lease ran out.".to_owned(),
                (Some(trouble), _) => format!("Its lease could not be renewed. {trouble}"),
                (None, true) => "Its lease could not be renewed, because the server did not answer in time.".to_owned(),
                (None, false) => "Its lease ran out while this process was stopped or had no CPU.".to_owned(),
            });
        }
        self.loss().map(|()| valid_until - now)
    }

    /// Fails if the hold has been found to be lost. Unlike `left`, it doesn't look at the clock.
    pub fn loss(&self) -> Result<()> {
        self.loss.as_ref().map_or(Ok(()), |loss| Err(Box::new(Error::Ended(loss.clone()))))
    }

    fn latest_end(&self) -> Nanos {
        self.ends_at.min(self.limit)
    }

    /// The lease to ask for when the hold is renewed or put back: a whole one, or what is left until its end.
    pub fn time_to_ask_for(&self) -> Nanos {
        self.ttl.min(self.latest_end().saturating_sub(clock::now())).max(1)
    }

    /// Whether there is any point in renewing it.
    pub fn is_kept(&mut self, now: Nanos) -> bool {
        self.has_begun() && (self.left(now).is_ok() || self.guarded) && now < self.latest_end()
    }

    /// A node had the hold in this epoch, after a request that was sent at `sent`.
    pub fn confirm(&mut self, node: usize, epoch: u64, sent: Nanos, valid_for: Nanos) {
        let (end, part) = (self.latest_end(), &mut self.parts[node]);
        part.valid_until = part.valid_until.max(sent + valid_for).min(end);
        (part.epoch, part.acquisition, part.refused) = (Some(epoch), Acquisition::Settled, false);
        part.current_at = part.current_at.max(sent);
        (part.asked_at, part.confirmed_at) = (part.asked_at.max(sent), part.confirmed_at.max(sent));
    }

    /// A node was without the hold for a time, so someone else may have had it there.
    pub fn interrupt(&mut self, node: usize, cause: &str) {
        let now = clock::now();
        let stood = self.left(now).is_ok();
        let was_counted = std::mem::take(&mut self.parts[node].valid_until) > now;
        // A node that joined after this one last confirmed the hold may have joined too late to stand in for it.
        let stands_in = |part: &&Part| !was_counted || part.joined_at <= self.parts[node].confirmed_at;
        let standing = self.parts.iter().filter(stands_in).filter(|part| part.valid_until > now).count();
        if stood && standing <= self.parts.len() / 2 {
            self.loss = Some(cause.to_owned());
        }
    }

    pub fn give_up(&mut self, node: usize, cause: &str) {
        self.interrupt(node, cause);
        self.parts[node].gone = true;
    }

    pub fn force(&mut self) {
        (0..self.parts.len()).for_each(|node| self.give_up(node, "It was forced."));
    }

    /// Comes before a request for a new lease, since a shorter one may take effect though its answer never comes.
    pub fn shorten(&mut self, ttl: Nanos, valid_until: Nanos) {
        (self.ttl, self.version) = (self.ttl.min(ttl), self.version + 1);
        self.parts.iter_mut().for_each(|part| part.valid_until = part.valid_until.min(valid_until));
        if !self.is_renewed() {
            self.ends_at = self.ends_at.min(valid_until);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::clock::SECOND;

    fn held_on(nodes: usize, granted: &[usize]) -> State {
        let mut state = State::new(60 * SECOND, nodes);
        granted.iter().for_each(|&node| state.confirm(node, 1, clock::now(), 60 * SECOND));
        state.begin(true, FOR_EVER);
        state
    }

    #[test]
    fn a_hold_needs_more_than_half_of_the_nodes() {
        let stands = |nodes, granted| held_on(nodes, granted).left(clock::now()).is_ok();
        assert!(stands(1, &[0]) && stands(4, &[0, 1, 3]) && stands(5, &[0, 2, 4]));
        assert!(!stands(1, &[]) && !stands(2, &[1]) && !stands(4, &[0, 1]) && !stands(5, &[3, 4]));
    }

    #[test]
    fn a_gap_on_a_minority_is_harmless_and_one_on_the_majority_is_final() {
        let mut state = held_on(3, &[0, 1, 2]);
        state.interrupt(0, "first");
        assert!(state.left(clock::now()).is_ok());
        state.interrupt(1, "second");
        (0..3).for_each(|node| state.confirm(node, 2, clock::now(), 60 * SECOND));
        assert_eq!(state.left(clock::now()).unwrap_err().cause(), "second");
    }
}
