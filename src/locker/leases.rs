//! Questions about a hold, and changes to it: leases, fences, and handing it to another process.

use super::holds::Hold;
use super::session::State;
use super::{Host, Locker, Mode};
use crate::backend::{Feature, Grant, Key, Leases};
use crate::error::{Error, Result, fail};
use crate::sys::clock::{self, FOR_EVER, Nanos};
use crate::text::quoted;

impl State {
    /// The caller has checked for `Feature::Leases`.
    pub(super) fn leases(&mut self, name: u32) -> (&mut dyn Leases, &Key) {
        let (backend, key) = self.backend(name);
        (backend.leases().expect("the back end's kind has leases"), key)
    }
}

impl Locker {
    /// `None` if the name isn't held, or is lost.
    pub fn remaining(&self, host: &impl Host, name: &[u8]) -> Result<Option<Nanos>> {
        let state = &mut *self.session.state();
        let Some(hold) = self.hold(state, host, name)? else { return Ok(None) };
        let Hold { name, grant, .. } = state.holds[hold];
        let (backend, key) = state.backend(name);
        backend.remaining(key, grant)
    }

    /// Does something that needs the hold to stand; `None` from `act` means that it doesn't.
    fn with_hold<T>(
        &self,
        host: &impl Host,
        name: &[u8],
        what: &str,
        act: impl FnOnce(&mut State, u32, u32, Grant) -> Result<Option<T>>,
    ) -> Result<T> {
        self.kind.require(Feature::Leases, what)?;
        let state = &mut *self.session.state();
        let Some(hold) = self.hold(state, host, name)? else {
            let message =
                format!("The lock {} is not held by this object and fiber; lock it before {what}.", quoted(name));
            return Err(Box::new(Error::Lost { name: name.to_vec(), message }));
        };
        let Hold { name, grant, .. } = state.holds[hold];
        act(state, hold, name, grant)?.ok_or_else(|| state.lost(host, hold))
    }

    pub fn extend(&self, host: &impl Host, name: &[u8], ttl: Option<Nanos>) -> Result<()> {
        self.with_hold(host, name, "extend()", |state, _, name, grant| {
            let (leases, key) = state.leases(name);
            Ok(leases.extend(key, grant, ttl.unwrap_or(self.ttl))?.then_some(()))
        })
    }

    pub fn fence(&self, host: &impl Host, name: &[u8]) -> Result<u64> {
        self.with_hold(host, name, "fence()", |state, hold, name, grant| match state.holds[hold] {
            Hold { shared: true, .. } => {
                Err(fail!(Unsupported, "Only an exclusive hold has a fence; readers don't follow one another."))
            }
            Hold { fence: 0, .. } => {
                let (leases, key) = state.leases(name);
                Ok(leases.fence(key, grant)?.inspect(|&fence| state.holds[hold].fence = fence))
            }
            Hold { fence, .. } => {
                let (backend, key) = state.backend(name);
                Ok(backend.remaining(key, grant)?.map(|_| fence))
            }
        })
    }

    /// The token is the back end's secret, followed by the hold's fence if it has one.
    pub fn detach(&self, host: &impl Host, name: &[u8], ttl: Nanos) -> Result<String> {
        self.with_hold(host, name, "detach()", |state, hold, name, grant| {
            let (leases, key) = state.leases(name);
            Ok(leases.detach(key, grant, ttl)?.map(|secret| {
                let hold = state.holds.remove(&mut state.names, hold);
                state.note_released(host, name, clock::coarse().saturating_sub(hold.since));
                format!("{secret:032x}{:016x}", hold.fence)
            }))
        })
    }

    pub fn adopt(&self, host: &impl Host, name: &[u8], token: &[u8]) -> Result<bool> {
        self.kind.require(Feature::Leases, "adopt()")?;
        let mut claim = self.claim(host, Mode::Exclusive, FOR_EVER);
        let state = &mut *self.session.state();
        let name = self.intern(state, host, name, claim.at)?;
        let Some((secret, fence)) = read_token(token) else { return Ok(false) };
        // An object and task have one hold on a name; a second would take the first one's release.
        let own = self.own_hold(state, name, claim.task);
        if own.is_some_and(|hold| state.stands(hold)) {
            return Ok(false);
        }
        own.map(|hold| state.end_and_warn(host, hold, true));
        let (leases, key) = state.leases(name);
        let Some((grant, shared)) = leases.adopt(key, secret, &claim)? else { return Ok(false) };
        claim.mode = if shared { Mode::READ } else { Mode::Exclusive };
        self.record(state, host, name, &claim, grant, None);
        state.holds.latest.iter_mut().for_each(|hold| hold.fence = fence);
        Ok(true)
    }
}

fn read_token(token: &[u8]) -> Option<(u128, u64)> {
    let (secret, fence) = str::from_utf8(token).ok().filter(|token| token.len() == 48)?.split_at_checked(32)?;
    Some((u128::from_str_radix(secret, 16).ok()?, u64::from_str_radix(fence, 16).ok()?))
}
