//! Questions about a hold, and changes to it: leases, fences, and handing it to another process.

use super::token::Token;
use crate::backend::traits::DetachedAction;
use crate::backend::{Feature, Mode};
use crate::error::{Error, Result, fail};
use crate::locker::acquire::local_holds::LocalHolds;
use crate::locker::acquire::one::Acquirer;
use crate::locker::ending::release::Releaser;
use crate::locker::ending::verify::Verifier;
use crate::locker::host::Host;
use crate::locker::object::Locker;
use crate::locker::thread::ThreadState;
use crate::locker::thread::registry::HoldId;
use crate::locker::wait::Awaiter;
use crate::sys::clock::Nanos;
use crate::text::quoted;

pub struct LeaseEditor<'a, H> {
    locker: &'a Locker,
    thread: &'a ThreadState,
    host: &'a H,
    verifier: Verifier<'a, H>,
}

impl<'a, H: Host> LeaseEditor<'a, H> {
    pub fn new(locker: &'a Locker, host: &'a H) -> Self {
        let thread = locker.thread.notice_fork();
        Self { locker, thread, host, verifier: Verifier::new(thread, host) }
    }

    /// `None` if the name isn't held, or is lost.
    pub fn remaining(&self, name: &[u8]) -> Result<Option<Nanos>> {
        let Some(id) = self.locker.find_hold(self.host, name)? else { return Ok(None) };
        match self.verifier.remaining(id) {
            Err(error) if matches!(*error, Error::Ended(_)) => Ok(None),
            left => left.map(Some),
        }
    }

    /// Does something that needs leases and a valid hold.
    pub fn with_hold<T>(&self, name: &[u8], method: &str, act: impl FnOnce(HoldId) -> Result<T>) -> Result<T> {
        self.locker.kind().require(Feature::Leases, method)?;
        self.with_valid_hold(name, method, act)
    }

    fn with_valid_hold<T>(&self, name: &[u8], method: &str, act: impl FnOnce(HoldId) -> Result<T>) -> Result<T> {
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
            // Such a hold needs no renewal, and its only lease is its `max_hold`.
            if !self.locker.kind().is_remote() && self.locker.renew {
                return self.verifier.remaining(id).map(drop);
            }
            self.verifier.run(id, |hold| {
                let ttl = ttl.min(hold.time_allowed()).max(1);
                hold.handle().with_leases(|leases| leases.extend(hold.key(), hold.grant, ttl))
            })
        })
    }

    pub fn fence(&self, name: &[u8]) -> Result<u64> {
        self.locker.kind().require(Feature::Fences, "fence()")?;
        self.with_valid_hold(name, "fence()", |id| {
            let known =
                self.thread.registry.borrow().get(id).map(|hold| (hold.shared, hold.fence, hold.fence_is_unchecked));
            match known {
                Some((true, ..)) => {
                    Err(fail!(Unsupported, "Only an exclusive hold has a fence; readers don't follow one another."))
                }
                Some((_, fence @ 1.., false)) => self.verifier.remaining(id).map(|_| fence),
                _ => self.issue_fence(id),
            }
        })
    }

    fn issue_fence(&self, id: HoldId) -> Result<u64> {
        let issued = self.verifier.run(id, |hold| hold.handle().backend().fence(hold.key(), hold.grant))?;
        let mut registry = self.thread.registry.borrow_mut();
        let Some(hold) = registry.get_mut(id) else { return Ok(issued) };
        // A signal handler may have asked meanwhile, and a hold has one fence. But a token's fence that the back end has
        // not reached was never issued, and would outrank those of later holders.
        if hold.fence == 0 || (hold.fence_is_unchecked && hold.fence > issued) {
            hold.fence = issued;
        }
        hold.fence_is_unchecked = false;
        Ok(hold.fence)
    }

    /// Returns a new token.
    pub fn detach(&self, name: &[u8], ttl: Nanos) -> Result<String> {
        self.detach_under(name, None, ttl).map(Token::text)
    }

    pub fn detach_as(&self, name: &[u8], token: &[u8], ttl: Nanos) -> Result<()> {
        self.detach_under(name, Some(Token::chosen(token)?.secret), ttl).map(drop)
    }

    fn detach_under(&self, name: &[u8], chosen: Option<u128>, ttl: Nanos) -> Result<Token> {
        self.with_hold(name, "detach()", |id| {
            if self.thread.registry.borrow().get(id).is_some_and(|hold| hold.depth > 1) {
                return Err(fail!(
                    Unsupported,
                    "The lock {} is locked more than once, and the outer section relies on it. Release the inner locks \
                     before detach().",
                    quoted(name)
                ));
            }
            let secret = self.verifier.run_swapping_grant(id, |hold| {
                hold.handle().with_leases(|leases| leases.detach(hold.key(), hold.grant, chosen, ttl))
            })?;
            let hold = self.thread.registry.borrow_mut().remove(id).clone();
            self.thread.monitor.released(self.host, hold.subject(), hold.since);
            Ok(Token { secret, fence: hold.fence })
        })
    }

    pub fn adopt(&self, name: &[u8], token: &[u8]) -> Result<bool> {
        self.locker.kind().require(Feature::Leases, "adopt()")?;
        let (acquirer, handle) = (Acquirer::new(self.locker, self.host), self.locker.handle());
        let mut attempt = acquirer.attempt(name, Mode::Exclusive, 0)?;
        // An object and task have one hold on a name; a second would take the first one's release.
        if let Some(own) = LocalHolds::new(self.locker, self.host).own_hold(&attempt) {
            if self.verifier.end_of(own)?.is_none() {
                return Ok(false);
            }
            Releaser::new(self.thread, self.host).discard(own)?;
        }
        let adopted = Token::find(token, |Token { secret, fence }| {
            let operation = handle.with_leases(|leases| leases.adopt(attempt.key(), secret, &attempt.claim));
            Ok(Awaiter::run(self.thread, self.host, (handle, name), operation)?
                .map(|(grant, mode)| (grant, mode, fence)))
        })?;
        let Some((grant, mode, fence)) = adopted else { return Ok(false) };
        attempt.claim.mode = mode;
        let id = acquirer.record(&attempt, grant, None);
        acquirer.watch(id);
        if let Some(hold) = self.thread.registry.borrow_mut().get_mut(id) {
            (hold.fence, hold.fence_is_unchecked) = (fence, true);
        }
        Ok(true)
    }

    /// Acts on a detached hold without taking it over. Returns its lease, or `None` if no hold has that token.
    pub fn on_detached(&self, name: &[u8], token: &[u8], action: DetachedAction) -> Result<Option<Nanos>> {
        self.locker.kind().require(Feature::Leases, "detached holds")?;
        self.thread.enter_request(self.host);
        let (identity, handle) = (self.locker.identity(name)?, self.locker.handle());
        let key = self.locker.namespace.key(&identity);
        Token::find(token, |Token { secret, .. }| {
            let operation = handle.with_leases(|leases| leases.on_detached(key, secret, action));
            Awaiter::run(self.thread, self.host, (handle, name), operation)
        })
    }
}
