//! What can be done with a hold: release, ask, extend, fence, detach and adopt.

use super::call::{Call, Effect, code};
use super::node::Reply;
use super::quorum::{Enough, replies, says_yes};
use super::renewal::Lease;
use super::target::Target;
use super::waiting::HURRY;
use super::{Connected, keys};
use crate::backend::keeper::locked;
use crate::backend::{Claim, Grant, Key};
use crate::error::{Error, Result, fail};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use std::sync::Arc;

/// Racing adopters can split RedLock's nodes between them; each then puts its share back and tries again.
const ADOPT_TRIES: u32 = 8;

impl Connected {
    pub fn target(&self, key: &Key, value: Vec<u8>, shared: bool) -> Target {
        let memory = if self.quorum.red_lock { keys::memory(key.prefix()) } else { Vec::new() };
        Target { identity: key.identity.clone(), value, memory, shared }
    }

    fn poll(&self, call: Call) -> Result<Option<Vec<i64>>> {
        self.quorum.run(self.quorum.poll(call, FOR_EVER))
    }

    /// Records a lease that was asked for at `sent`.
    pub fn hold(&mut self, target: Target, claim: &Claim, sent: Nanos, recovered: bool) -> Grant {
        let id = self.signer.next_serial();
        self.record(id, target, claim.ttl, sent, claim.renew);
        Grant::new(id, 0, recovered)
    }

    fn record(&self, id: u64, target: Target, ttl: Nanos, sent: Nanos, renew: bool) {
        let renew_at = if renew { sent + ttl / 3 } else { FOR_EVER };
        let lease = Lease { target: Arc::new(target), ttl, valid_until: sent + self.quorum.validity(ttl), renew_at };
        locked(&self.leases).insert(id, lease);
        self.keeper.run_by(renew_at);
    }

    /// Ends whatever a failed request or a wait may have left.
    pub fn undo(&self, target: Target, ttl: Nanos) {
        if self.quorum.run(self.quorum.poll(target.call("leave", Effect::Undoes), HURRY)).is_err() {
            self.orphan(target, ttl);
        }
    }

    fn orphan(&self, target: Target, ttl: Nanos) {
        self.orphans.add(target, ttl);
        self.keeper.run_by(clock::now() + HURRY);
    }

    pub fn release(&mut self, key: &Key, grant: Grant) -> Result<bool> {
        let Some(lease) = locked(&self.leases).remove(&grant.id) else { return Ok(false) };
        // Waiting past the lease gains nothing.
        let (in_time, patience) = (lease.left().is_some(), lease.left().unwrap_or(0).max(5 * HURRY));
        // A release whose answer went missing finds nothing to release the second time.
        let released = |reply: &Reply| says_yes(reply) || reply.repeated;
        let quorum = &self.quorum;
        let answers =
            quorum.run(quorum.ask(lease.target.release(), patience, |answers| quorum.settled(answers, released)));
        let queued = replies(&answers).any(|reply| code(&reply.value) == 2);
        key.memo.set([if queued { clock::coarse() } else { 0 }, 0]);
        match quorum.verdict(answers, released) {
            Ok(released) => Ok(released && in_time),
            Err(error) => self.leave_to_keeper(&lease, in_time, error),
        }
    }

    pub fn abandon(&self, grant: Grant) -> Result<bool> {
        let Some(lease) = locked(&self.leases).remove(&grant.id) else { return Ok(false) };
        self.leave_to_keeper(&lease, lease.left().is_some(), fail!(Down, "The release before it got no answer."))
    }

    fn leave_to_keeper(&self, lease: &Lease, in_time: bool, cause: Box<Error>) -> Result<bool> {
        self.orphan(Target::clone(&lease.target), lease.ttl);
        if in_time { Err(cause) } else { Ok(false) }
    }

    fn standing(&self, grant: Grant) -> Option<(Arc<Target>, Nanos)> {
        locked(&self.leases).get(&grant.id).and_then(|lease| Some((Arc::clone(&lease.target), lease.left()?)))
    }

    fn change(&self, grant: Grant, change: impl FnOnce(&mut Lease)) {
        locked(&self.leases).get_mut(&grant.id).map(change);
    }

    /// Polls the nodes about a hold. `None` if it is lost, by their word or by our clock.
    fn about(&self, grant: Grant, call: impl FnOnce(&Target) -> Call) -> Result<Option<Vec<i64>>> {
        let Some((target, _)) = self.standing(grant) else { return Ok(None) };
        let answer = self.poll(call(&target));
        if matches!(answer, Ok(None)) {
            self.change(grant, |lease| lease.valid_until = 0);
        }
        if self.standing(grant).is_some() { answer } else { Ok(None) }
    }

    pub fn remaining(&self, grant: Grant) -> Result<Option<Nanos>> {
        let leases = self.about(grant, |target| target.call("remaining", Effect::None))?;
        let theirs = leases.map(|leases| (leases[self.quorum.needed() - 1] as u64).saturating_mul(MILLI));
        Ok(theirs.zip(self.standing(grant)).map(|(theirs, (_, ours))| theirs.min(ours)))
    }

    pub fn extend(&mut self, grant: Grant, ttl: Nanos) -> Result<bool> {
        let Some((old, _)) = self.standing(grant) else { return Ok(false) };
        let (sent, mut renew) = (clock::now(), false);
        // A shorter lease may take effect even if we never hear of it.
        self.change(grant, |lease| {
            renew = std::mem::replace(&mut lease.renew_at, FOR_EVER) != FOR_EVER;
            lease.target = Arc::new(Target::clone(&old));
            lease.ttl = lease.ttl.min(ttl);
            lease.valid_until = lease.valid_until.min(sent + self.quorum.validity(ttl));
        });
        let extended = self.about(grant, |target| target.extend(ttl));
        if matches!(extended, Ok(Some(_))) {
            self.record(grant.id, Target::clone(&old), ttl, sent, renew);
        } else if renew {
            self.change(grant, |lease| lease.renew_at = sent);
            self.keeper.run_by(sent);
        }
        Ok(extended?.is_some())
    }

    /// Each node has its own counter, so RedLock writes the largest back to a quorum, which meets every later one.
    pub fn fence(&self, grant: Grant) -> Result<Option<u64>> {
        let draw = |floor: i64| self.about(grant, |target| target.call("fence", Effect::Confirms).arg(floor));
        let Some(fence) = draw(0)?.map(|fences| fences[0]) else { return Ok(None) };
        Ok((self.quorum.nodes.len() == 1 || draw(fence)?.is_some()).then_some(fence as u64))
    }

    pub fn detach(&mut self, key: &Key, grant: Grant, ttl: Nanos) -> Result<Option<u128>> {
        let Some((ours, _)) = self.standing(grant) else { return Ok(None) };
        let secret = crate::sys::random();
        let detached = self.target(key, self.signer.detached(secret), false);
        let done = match self.poll(ours.move_to(&detached)) {
            Ok(Some(_)) => self.poll(detached.extend(ttl)),
            failed => failed,
        };
        if matches!(done, Ok(Some(_))) {
            locked(&self.leases).remove(&grant.id);
        } else {
            // Nobody will get the secret, so nothing may stay under it.
            let _ = self.quorum.run(self.quorum.poll(detached.move_back(&ours), HURRY));
        }
        Ok(done?.map(|_| secret))
    }

    pub fn adopt(&mut self, key: &Key, secret: u128, claim: &Claim) -> Result<Option<(Grant, bool)>> {
        let detached = self.target(key, self.signer.detached(secret), false);
        for tries_left in (0..ADOPT_TRIES).rev() {
            let serial = self.signer.next_serial();
            let (quorum, ours) = (&self.quorum, self.target(key, self.signer.value(serial, claim.task), false));
            let enough = |answers: &_| {
                if matches!(quorum.settled(answers, says_yes), Enough::No) { Enough::No } else { Enough::Barely }
            };
            let answers = quorum.run(quorum.ask(detached.move_to(&ours), FOR_EVER, enough));
            let best = replies(&answers).map(|reply| code(&reply.value)).max().unwrap_or(0);
            let sent = clock::now();
            let won = quorum
                .verdict(answers, says_yes)
                .and_then(|won| Ok(won && self.poll(ours.extend(claim.ttl))?.is_some()));
            match won {
                Ok(true) => return Ok(Some((self.hold(ours, claim, sent, false), best == 2))),
                Ok(false) if best == 0 => break,
                // A share that stays a minority is what the winner left over.
                Ok(false) if tries_left == 0 => self.undo(ours, claim.ttl),
                _ => {
                    quorum.run(quorum.ask(ours.move_back(&detached), HURRY, |_| Enough::Barely));
                    won?;
                    crate::sys::nap(crate::sys::random() as u64 % (4 * MILLI));
                }
            }
        }
        Ok(None)
    }

    pub fn force(&self, key: &Key) -> Result<bool> {
        let call = self.target(key, Vec::new(), false).call("force", Effect::None);
        Ok(self.quorum.run(self.quorum.hear(call, FOR_EVER))?.iter().any(says_yes))
    }
}
