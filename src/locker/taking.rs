//! Taking locks: at once, again, or several together.

use super::holds::{Hold, NONE};
use super::session::State;
use super::waiting::Deadline;
use super::{Host, Locker, Mode};
use crate::backend::{Claim, Effort, Feature, Grant};
use crate::error::{Error, Result};
use crate::stats::{Event, Row};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};

/// A wait this short may end before the back end has taken a thorough look, so it begins with one.
const SHORT_WAIT: Nanos = 20 * MILLI;

/// A few names need no allocation.
pub type NameList<'a> = smallvec::SmallVec<[&'a [u8]; 8]>;

impl Locker {
    #[inline(always)]
    pub(super) fn claim(&self, host: &impl Host, mode: Mode, patience: Nanos) -> Claim {
        Claim { mode, ttl: self.ttl, renew: self.renew, task: host.task(), at: clock::coarse(), patience }
    }

    #[inline(always)]
    fn supports(&self, mode: Mode) -> Result<()> {
        match mode {
            Mode::Exclusive => Ok(()),
            Mode::READ => self.kind.require(Feature::Shared, "shared locks"),
            Mode::Shared(_) => self.kind.require(Feature::Limit, "shared locks with a limit"),
        }
    }

    #[inline(always)]
    pub fn lock(&self, host: &impl Host, name: &[u8], mode: Mode, timeout: Option<Nanos>) -> Result<()> {
        self.supports(mode)?;
        let timeout = timeout.unwrap_or(self.timeout);
        let claim = self.claim(host, mode, Deadline::patience_for(timeout));
        match self.take(host, name, &claim, if timeout < SHORT_WAIT { Effort::Full } else { Effort::Quick }) {
            Ok(true) => Ok(()),
            tried => self.wait(host, name, claim, &Deadline::after(timeout, claim.at), tried.err()),
        }
    }

    #[inline(always)]
    pub fn try_lock(&self, host: &impl Host, name: &[u8], mode: Mode) -> Result<bool> {
        self.supports(mode)?;
        self.take(host, name, &self.claim(host, mode, FOR_EVER), Effort::Full)
    }

    /// Takes the name if that needs no wait.
    #[inline(always)]
    fn take(&self, host: &impl Host, name: &[u8], claim: &Claim, effort: Effort) -> Result<bool> {
        let state = &mut *self.session.state();
        let name = self.intern(state, host, name, claim.at)?;
        let known = &state.names[name];
        match known.row {
            Some(row) if known.holds == NONE => {
                let backend = &mut state.spaces.links[known.link as usize].backend;
                let Some(grant) = backend.attempt(&known.key, claim, effort)? else { return Ok(false) };
                self.record_in(state, host, (name, row), claim, grant, None);
                Ok(true)
            }
            _ => self.take_unusual(state, host, name, claim, effort),
        }
    }

    /// For a name that is new to this thread, or that it holds already.
    #[inline(never)]
    fn take_unusual(
        &self,
        state: &mut State,
        host: &impl Host,
        name: u32,
        claim: &Claim,
        effort: Effort,
    ) -> Result<bool> {
        if let Some(taken) = self.take_again(state, host, name, claim)? {
            return Ok(taken);
        }
        let (backend, key) = state.backend(name);
        Ok(backend
            .attempt(key, claim, effort)?
            .map(|grant| self.record(state, host, name, claim, grant, None))
            .is_some())
    }

    #[inline(always)]
    pub(super) fn intern(&self, state: &mut State, host: &impl Host, name: &[u8], at: Nanos) -> Result<u32> {
        state.prepare(host, at);
        state.names.intern(self.space, &state.spaces.all, name)
    }

    /// The state must have no unfiled hold.
    #[inline]
    pub(super) fn record(
        &self,
        state: &mut State,
        host: &impl Host,
        name: u32,
        claim: &Claim,
        grant: Grant,
        waited: Option<Nanos>,
    ) {
        let row = state.row(name);
        self.record_in(state, host, (name, row), claim, grant, waited);
    }

    #[inline(always)]
    fn record_in(
        &self,
        state: &mut State,
        host: &impl Host,
        (name, row): (u32, Row),
        claim: &Claim,
        grant: Grant,
        waited: Option<Nanos>,
    ) {
        let shared = claim.mode.is_shared();
        state.holds.latest = Some(Hold::new(name, self.object, claim.task, grant, shared, claim.at));
        state.note_acquired(host, (name, row), shared, waited);
        if grant.recovered() {
            state.count(name, Event::Recovered);
        }
    }

    /// Settles the matter if this object and task hold the name already.
    #[inline]
    fn take_again(&self, state: &mut State, host: &impl Host, name: u32, claim: &Claim) -> Result<Option<bool>> {
        let Some(hold) = self.own_hold(state, name, claim.task) else { return Ok(None) };
        let counts = self.reentrant && state.holds[hold].shared == claim.mode.is_shared();
        match (state.stands(hold), counts) {
            (true, _) => {
                state.holds[hold].depth += u64::from(counts);
                Ok(Some(counts))
            }
            // The outer section relies on the hold, and a new one would hide its loss.
            (false, true) => Err(state.lost(host, hold)),
            (false, false) => {
                state.end_and_warn(host, hold, true);
                Ok(None)
            }
        }
    }

    #[inline]
    pub(super) fn own_hold(&self, state: &State, name: u32, task: u64) -> Option<u32> {
        state
            .holds
            .on(&state.names, name)
            .find(|&id| state.holds[id].object == self.object && state.holds[id].task == task)
    }

    /// Takes all names or none, and leaves each in `names` once.
    pub fn lock_all(&self, host: &impl Host, names: &mut NameList, timeout: Option<Nanos>) -> Result<()> {
        let timeout = timeout.unwrap_or(self.timeout);
        let mut claim = self.claim(host, Mode::Exclusive, Deadline::patience_for(timeout));
        // Tries can't deadlock, so names that are all free and distinct need no sorting.
        if !self.reentrant && self.try_all(host, names, &claim)? {
            return Ok(());
        }
        names.iter().try_for_each(|name| self.intern(&mut self.session.state(), host, name, claim.at).map(drop))?;
        names.sort_unstable();
        names.dedup();
        let deadline = Deadline::after(timeout, claim.at);
        loop {
            let mut waited = false;
            for (taken, name) in names.iter().enumerate() {
                (claim.at, claim.patience) = (clock::coarse(), deadline.patience());
                let tried = self.take(host, name, &claim, Effort::Full);
                if !matches!(tried, Ok(true)) {
                    waited = true;
                    self.wait(host, name, claim, &deadline, tried.err())
                        .inspect_err(|_| self.roll_back(host, &names[..taken]))?;
                }
            }
            // During a wait, the names before it may have expired, been forced, or stayed with a parent that forked.
            if !waited || names.iter().all(|name| !matches!(self.remaining(host, name), Ok(None))) {
                return Ok(());
            }
            self.roll_back(host, names);
        }
    }

    fn try_all(&self, host: &impl Host, names: &[&[u8]], claim: &Claim) -> Result<bool> {
        let mut claim = *claim;
        for (taken, name) in names.iter().enumerate() {
            if taken % 64 == 63 {
                claim.at = clock::coarse();
            }
            match self.take(host, name, &claim, Effort::Quick) {
                Ok(true) => {}
                tried => {
                    self.roll_back(host, &names[..taken]);
                    return tried
                        .or_else(|error| if matches!(*error, Error::Down(_)) { Ok(false) } else { Err(error) });
                }
            }
        }
        Ok(true)
    }

    /// Nothing has relied on these holds yet, so their loss is no news.
    fn roll_back(&self, host: &impl Host, names: &[&[u8]]) {
        let _ = self.release_each(host, names);
    }
}
