//! All that one thread knows, and its life: requests begin and end, settings change, the process forks.

use super::holds::Holds;
use super::names::Names;
use super::settings::Settings;
use super::spaces::Spaces;
use super::waiting::Wait;
use super::{Ending, Host};
use crate::backend::{self, Backend, Caller, Key};
use crate::error::{Result, fail};
use crate::stats::{Counters, Report};
use crate::sys::clock::{MILLI, Nanos};
use crate::sys::fork;
use slab::Slab;
use std::cell::{RefCell, RefMut};
use std::mem;

const LONGEST_TRACE: usize = 256;
/// How often a busy thread checks that its statistics still go to the host's table.
const RECHECK: Nanos = 100 * MILLI;

/// PHP code can run in the middle of a wait, and can call any method. So the state is never borrowed across a call to
/// the `Host` that runs PHP code.
pub struct Session(RefCell<State>);

#[derive(Default)]
pub struct State {
    /// The fork epoch that the rest belongs to.
    pub(super) epoch: u64,
    /// The coarse clock at which `do_chores` is due.
    chores_at: Nanos,
    in_request: bool,
    pub(super) names: Names,
    pub(super) holds: Holds,
    pub(super) waits: Slab<Wait>,
    pub(super) spaces: Spaces,
    pub(super) counters: Counters,
    pub(super) caller: Caller,
    pub(super) settings: Settings,
    /// Said once a request.
    pub(super) log_failed: bool,
}

impl Default for Session {
    fn default() -> Self {
        fork::watch();
        Self(RefCell::new(State { epoch: fork::epoch(), ..State::default() }))
    }
}

impl Session {
    #[inline(always)]
    pub(super) fn state(&self) -> RefMut<'_, State> {
        let mut state = self.state_unfiled();
        state.file_latest();
        state
    }

    #[inline(always)]
    pub(super) fn state_unfiled(&self) -> RefMut<'_, State> {
        let mut state = self.0.borrow_mut();
        if state.epoch != fork::epoch() {
            state.start_afresh();
        }
        state
    }

    pub fn configure<T>(&self, change: impl FnOnce(&mut Settings) -> T) -> T {
        let state = &mut *self.state();
        (state.spaces.usual, state.chores_at) = (None, 0);
        let changed = change(&mut state.settings);
        state.introduce();
        changed
    }

    pub fn trace(&self, host: &impl Host, id: &[u8]) -> Result<()> {
        if id.len() > LONGEST_TRACE {
            return Err(fail!(Invalid, "A trace id must be at most {LONGEST_TRACE} bytes long."));
        }
        let mut state = self.state();
        state.begin_request(host);
        id.clone_into(&mut state.caller.trace);
        state.introduce();
        Ok(())
    }

    pub fn stats(&self) -> Result<Vec<Report>> {
        let mut state = self.state();
        state.open_counters()?;
        Ok(state.counters.report())
    }

    pub fn release_all(&self, host: &impl Host) {
        self.state().end_all(host, Ending::Clean(host.task()));
    }

    pub fn end_request(&self, host: &impl Host) {
        let state = &mut *self.state();
        if !mem::take(&mut state.in_request) {
            return;
        }
        // These waits are in fibers that a fatal error left suspended.
        while let Some((id, _)) = state.waits.iter().next() {
            state.end_wait(id, false);
        }
        state.end_all(host, Ending::RequestEnd);
        state.spaces.links.iter_mut().for_each(|(_, link)| link.backend.end_request());
        state.names.shrink();
        state.caller.trace.clear();
        (state.chores_at, state.log_failed) = (0, false);
    }

    /// Stops threads, and closes connections and files.
    pub fn close(&self, host: &impl Host) {
        self.end_request(host);
        let mut state = self.state();
        state.holds.objects.clear();
        state.prune();
        state.counters = Counters::default();
    }
}

impl State {
    /// In a forked child, the back ends are the parent's: they must be neither used nor dropped.
    #[cold]
    fn start_afresh(&mut self) {
        for (_, link) in &mut self.spaces.links {
            mem::forget(mem::replace(&mut link.backend, backend::open(&link.dsn)));
        }
        self.introduce();
        self.holds.forget();
        self.waits.clear();
        (self.names, self.counters) = Default::default();
        (self.epoch, self.chores_at) = (fork::epoch(), 0);
    }

    #[inline(always)]
    pub(super) fn file_latest(&mut self) {
        self.holds.file_latest(&mut self.names);
    }

    fn introduce(&mut self) {
        self.spaces.links.iter_mut().for_each(|(_, link)| link.backend.introduce(&self.caller, &self.settings.table));
    }

    /// Comes before anything that may open a back end or count. `at` is the coarse clock.
    #[inline(always)]
    pub(super) fn prepare(&mut self, host: &impl Host, at: Nanos) {
        if at >= self.chores_at {
            self.do_chores(host, at);
        }
    }

    #[cold]
    fn do_chores(&mut self, host: &impl Host, at: Nanos) {
        self.begin_request(host);
        // Locks work without statistics.
        let _ = self.open_counters();
        self.chores_at = at + RECHECK;
    }

    fn begin_request(&mut self, host: &impl Host) {
        if !mem::replace(&mut self.in_request, true) {
            self.caller.script = host.begin_request();
            self.introduce();
        }
    }

    fn open_counters(&mut self) -> Result<()> {
        if let Some(problem) = self.settings.broken.get("slock.dsn") {
            return Err(fail!(Invalid, "The setting slock.dsn {problem}."));
        }
        if self.counters.open(self.settings.dsn.table(), &self.settings.table)? {
            self.names.forget_rows();
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn backend(&mut self, name: u32) -> (&mut dyn Backend, &Key) {
        let name = &self.names[name];
        (&mut *self.spaces.links[name.link as usize].backend, &name.key)
    }
}
