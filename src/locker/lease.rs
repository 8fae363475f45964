//! Questions about a hold, and changes to it: leases, fences, and handing it to another process.

use super::acquire::Acquirer;
use super::host::Host;
use super::object::Locker;
use super::registry::{HoldId, ObjectId};
use super::release::Releaser;
use super::session::Session;
use super::verify::Verifier;
use super::wait::Waiter;
use crate::backend::{Feature, Mode};
use crate::error::{Error, Result, fail};
use crate::sys::clock::Nanos;
use crate::text::quoted;

pub struct LeaseEditor<'a, H> {
    locker: &'a Locker,
    session: &'a Session,
    host: &'a H,
    verifier: Verifier<'a, H>,
}

impl<'a, H: Host> LeaseEditor<'a, H> {
    pub fn new(locker: &'a Locker, host: &'a H) -> Self {
        let session = locker.session.notice_fork();
        Self { locker, session, host, verifier: Verifier::new(session, host) }
    }

    /// `None` if the name isn't held, or is lost.
    pub fn remaining(&self, name: &[u8]) -> Result<Option<Nanos>> {
        let Some(id) = self.locker.find_hold(self.host, name)? else { return Ok(None) };
        match self.verifier.remaining(id) {
            Err(error) if matches!(*error, Error::Ended(_)) => Ok(None),
            left => left.map(Some),
        }
    }

    /// Does something that needs a valid hold.
    fn with_hold<T>(&self, name: &[u8], method: &str, act: impl FnOnce(HoldId) -> Result<T>) -> Result<T> {
        self.locker.kind().require(Feature::Leases, method)?;
        let Some(id) = self.locker.find_hold(self.host, name)? else {
            let message =
                format!("The lock {} is not held by this object and fiber; lock it before {method}.", quoted(name));
            return Err(Box::new(Error::Lost { name: name.to_vec(), message }));
        };
        act(id).map_err(|error| match &*error {
            Error::Ended(cause) => self.verifier.lost(id, name, cause),
            _ => error,
        })
    }

    pub fn extend(&self, name: &[u8], ttl: Option<Nanos>) -> Result<()> {
        let ttl = ttl.unwrap_or(self.locker.ttl);
        self.with_hold(name, "extend()", |id| {
            self.verifier.run(id, |hold| hold.handle().with_leases(|leases| leases.extend(hold.key(), hold.grant, ttl)))
        })
    }

    pub fn fence(&self, name: &[u8]) -> Result<u64> {
        self.with_hold(name, "fence()", |id| {
            let known = self.session.registry.borrow().get(id).map(|hold| (hold.shared, hold.fence));
            match known {
                Some((true, _)) => {
                    Err(fail!(Unsupported, "Only an exclusive hold has a fence; readers don't follow one another."))
                }
                Some((_, fence @ 1..)) => self.verifier.remaining(id).map(|_| fence),
                _ => self.issue_fence(id),
            }
        })
    }

    fn issue_fence(&self, id: HoldId) -> Result<u64> {
        let issued =
            self.verifier.run(id, |hold| hold.handle().with_leases(|leases| leases.fence(hold.key(), hold.grant)))?;
        let mut registry = self.session.registry.borrow_mut();
        let Some(hold) = registry.get_mut(id) else { return Ok(issued) };
        // A signal handler may have asked meanwhile, and a hold has one fence.
        if hold.fence == 0 {
            hold.fence = issued;
        }
        Ok(hold.fence)
    }

    /// The token is the back end's secret, followed by the hold's fence if it has one.
    pub fn detach(&self, name: &[u8], ttl: Nanos) -> Result<String> {
        self.with_hold(name, "detach()", |id| {
            if self.session.registry.borrow().get(id).is_some_and(|hold| hold.depth > 1) {
                return Err(fail!(
                    Unsupported,
                    "The lock {} is locked more than once, and the outer section relies on it. Release the inner locks \
                     before detach().",
                    quoted(name)
                ));
            }
            // Code that runs meanwhile must not release a grant that the back end may have swapped already.
            let task = self.session.registry.borrow().get(id).map_or(0, |hold| hold.task);
            self.session.registry.borrow_mut().transfer(id, ObjectId::REQUEST, task);
            let detached = self
                .verifier
                .run(id, |hold| hold.handle().with_leases(|leases| leases.detach(hold.key(), hold.grant, ttl)));
            self.session.registry.borrow_mut().transfer(id, self.locker.id, task);
            let secret = detached?;
            let hold = self.session.registry.borrow_mut().remove(id).clone();
            self.session.monitor.released(self.host, hold.subject(), hold.since);
            Ok(format!("{secret:032x}{:016x}", hold.fence))
        })
    }

    pub fn adopt(&self, name: &[u8], token: &[u8]) -> Result<bool> {
        self.locker.kind().require(Feature::Leases, "adopt()")?;
        let (acquirer, handle) = (Acquirer::new(self.locker, self.host), self.locker.handle());
        let mut attempt = acquirer.attempt(name, Mode::Exclusive, 0)?;
        let Some((secret, fence)) = read_token(token) else { return Ok(false) };
        // An object and task have one hold on a name; a second would take the first one's release.
        if let Some(own) = acquirer.own_hold(&attempt) {
            if self.verifier.end_of(own)?.is_none() {
                return Ok(false);
            }
            Releaser::new(self.session, self.host).discard(own)?;
        }
        let operation = handle.with_leases(|leases| leases.adopt(acquirer.key(&attempt), secret, &attempt.claim));
        let Some((grant, mode)) = Waiter::run(self.session, self.host, handle, operation)? else { return Ok(false) };
        attempt.claim.mode = mode;
        let id = acquirer.record(&attempt, grant, None);
        if let Some(hold) = self.session.registry.borrow_mut().get_mut(id) {
            hold.fence = fence;
        }
        Ok(true)
    }
}

fn read_token(token: &[u8]) -> Option<(u128, u64)> {
    let (secret, fence) = str::from_utf8(token).ok().filter(|token| token.len() == 48)?.split_at_checked(32)?;
    Some((u128::from_str_radix(secret, 16).ok()?, u64::from_str_radix(fence, 16).ok()?))
}
