//! Ending holds, and telling the holder if one had ended before.

use super::holds::Hold;
use super::names::check_len;
use super::session::State;
use super::{Host, Locker};
use crate::error::{Error, Result};
use crate::stats::Event;
use crate::sys::clock;
use crate::text::quoted;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// By this task, which leaves other running tasks' holds alone.
    Clean(u64),
    Destructor,
    RequestEnd,
}

/// How a release went.
enum Ended {
    Well,
    Lost(Box<Error>),
    /// The back end didn't answer, and the lease will end the hold.
    Unconfirmed,
}

impl Locker {
    /// This object's hold on the name, if it is the running task's or a finished task's.
    #[inline(always)]
    pub(super) fn hold(&self, state: &State, host: &impl Host, name: &[u8]) -> Result<Option<u32>> {
        let task = host.task();
        match state.holds.newest(self.object) {
            Some(id) if state.holds[id].task == task && state.names[state.holds[id].name].is(self.space, name) => {
                Ok(Some(id))
            }
            _ => self.older_hold(state, host, name, task),
        }
    }

    #[inline(never)]
    fn older_hold(&self, state: &State, host: &impl Host, name: &[u8], task: u64) -> Result<Option<u32>> {
        check_len(name)?;
        let left_behind = |&id: &u32| state.holds[id].object == self.object && host.finished(state.holds[id].task);
        let name = state.names.find(self.space, name);
        Ok(name.and_then(|name| {
            self.own_hold(state, name, task).or_else(|| state.holds.on(&state.names, name).find(left_behind))
        }))
    }

    /// False if the name isn't held.
    #[inline(always)]
    pub fn release(&self, host: &impl Host, name: &[u8]) -> Result<bool> {
        let state = &mut *self.session.state();
        let Some(hold) = self.hold(state, host, name)? else { return Ok(false) };
        match state.step_out(host, hold, true) {
            Ended::Lost(error) => Err(error),
            _ => Ok(true),
        }
    }

    /// Releases all the names, and then reports the first loss.
    pub fn release_each(&self, host: &impl Host, names: &[&[u8]]) -> Result<()> {
        let state = &mut *self.session.state();
        let (mut outcome, mut reachable) = (Ok(()), true);
        for name in names.iter().rev() {
            match self.hold(state, host, name)?.map(|hold| state.step_out(host, hold, reachable)) {
                Some(Ended::Lost(error)) => outcome = Err(error),
                Some(Ended::Unconfirmed) => reachable = false,
                _ => {}
            }
        }
        outcome
    }

    #[inline]
    pub fn clean(&self, host: &impl Host, ending: Ending) {
        self.session.state().end_object(host, self.object, ending, &mut Vec::new());
    }

    #[inline]
    pub fn close(&self, host: &impl Host, ending: Ending) {
        let mut state = self.session.state();
        if state.holds.newest(self.object).is_some() {
            state.end_object(host, self.object, ending, &mut Vec::new());
        }
        state.holds.objects.remove(self.object as usize);
    }
}

impl State {
    /// False only if the hold is known to be lost.
    pub(super) fn stands(&mut self, hold: u32) -> bool {
        let Hold { name, grant, .. } = self.holds[hold];
        let (backend, key) = self.backend(name);
        !matches!(backend.remaining(key, grant), Ok(None))
    }

    /// The error for a hold that is lost but still on record.
    #[cold]
    pub(super) fn lost(&mut self, host: &impl Host, hold: u32) -> Box<Error> {
        let before = self.holds[hold];
        self.holds[hold].loss_noted = true;
        self.loss(host, &before)
    }

    #[cold]
    fn loss(&mut self, host: &impl Host, hold: &Hold) -> Box<Error> {
        if !hold.loss_noted {
            self.note_lost(host, hold.name, clock::coarse().saturating_sub(hold.since));
        }
        let name = self.names[hold.name].key.name().to_vec();
        let message = format!(
            "The lock {} was lost before its release: its lease ran out, it was forced, or the back end forgot it. \
             Someone else may have held it meanwhile.",
            quoted(&name)
        );
        Box::new(Error::Lost { name, message })
    }

    /// Undoes one `lock`.
    #[inline(always)]
    fn step_out(&mut self, host: &impl Host, hold: u32, reachable: bool) -> Ended {
        if self.holds[hold].depth == 1 {
            return self.end(host, hold, reachable);
        }
        self.holds[hold].depth -= 1;
        if !reachable || self.stands(hold) { Ended::Well } else { Ended::Lost(self.lost(host, hold)) }
    }

    /// After one release has gone unanswered, the rest aren't `reachable`, so that an outage costs one deadline.
    #[inline(always)]
    fn end(&mut self, host: &impl Host, hold: u32, reachable: bool) -> Ended {
        let hold = self.holds.remove(&mut self.names, hold);
        let (backend, key) = self.backend(hold.name);
        let released = if reachable { backend.release(key, hold.grant) } else { backend.abandon(key, hold.grant) };
        self.note_released(host, hold.name, clock::coarse().saturating_sub(hold.since));
        match released {
            Ok(true) => Ended::Well,
            Ok(false) => Ended::Lost(self.loss(host, &hold)),
            Err(error) => self.unconfirmed(host, hold.name, &error),
        }
    }

    #[cold]
    fn unconfirmed(&self, host: &impl Host, name: u32, error: &Error) -> Ended {
        let name = quoted(self.names[name].key.name());
        host.warn(&format!(
            "The lock {name} could not be released for now, and ends with its lease at the latest. {}",
            error.cause()
        ));
        Ended::Unconfirmed
    }

    /// Ends a hold where nobody could catch an exception. Returns whether the back end answered.
    #[inline]
    pub(super) fn end_and_warn(&mut self, host: &impl Host, hold: u32, reachable: bool) -> bool {
        match self.end(host, hold, reachable) {
            Ended::Well => true,
            Ended::Lost(error) => {
                host.warn(error.cause());
                true
            }
            Ended::Unconfirmed => false,
        }
    }

    /// `down` collects the links that didn't answer.
    #[inline]
    fn end_object(&mut self, host: &impl Host, object: u32, ending: Ending, down: &mut Vec<u32>) {
        let mut next = self.holds.newest(object);
        while let Some(hold) = next {
            next = self.holds.older(hold);
            let Hold { name, task, .. } = self.holds[hold];
            match ending {
                Ending::Clean(cleaner) if cleaner != task && !host.finished(task) => continue,
                Ending::RequestEnd => self.count(name, Event::Abandoned),
                _ => {}
            }
            let link = self.names[name].link;
            if !self.end_and_warn(host, hold, down.is_empty() || !down.contains(&link)) {
                down.push(link);
            }
        }
    }

    pub(super) fn end_all(&mut self, host: &impl Host, ending: Ending) {
        if !self.holds.is_empty() {
            let mut down = Vec::new();
            let objects: Vec<_> = self.holds.objects.iter().map(|(object, _)| object as u32).collect();
            objects.into_iter().for_each(|object| self.end_object(host, object, ending, &mut down));
        }
    }
}
