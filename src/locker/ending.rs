//! Ending holds, and telling the holder if one had ended before.

use super::holds::Hold;
use super::names::check_len;
use super::session::State;
use super::{Host, Locker};
use crate::error::{Error, Result};
use crate::stats::Event;
use crate::sys::clock::{self, Nanos};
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

impl Ended {
    #[inline(always)]
    fn into_result(self) -> Result<bool> {
        if let Self::Lost(error) = self { Err(error) } else { Ok(true) }
    }

    /// Where nobody could catch an exception. Returns whether the back end answered.
    #[inline(always)]
    fn warn(self, host: &impl Host) -> bool {
        if let Self::Lost(error) = &self {
            host.warn(error.cause());
        }
        !matches!(self, Self::Unconfirmed)
    }
}

impl Locker {
    /// This object's hold on the name, if it is the running task's or a finished task's.
    pub(super) fn hold(&self, state: &State, host: &impl Host, name: &[u8]) -> Result<Option<u32>> {
        let task = host.task();
        // Holds mostly end in the reverse of their order.
        let newest = state.holds.newest(self.object);
        if newest.is_some_and(|id| self.is_on(state, &state.holds[id], task, name)) {
            return Ok(newest);
        }
        check_len(name)?;
        let left_behind = |&id: &u32| state.holds[id].object == self.object && host.finished(state.holds[id].task);
        let name = state.names.find(self.space, name);
        Ok(name.and_then(|name| {
            self.own_hold(state, name, task).or_else(|| state.holds.on(&state.names, name).find(left_behind))
        }))
    }

    #[inline(always)]
    fn is_on(&self, state: &State, hold: &Hold, task: u64, name: &[u8]) -> bool {
        hold.object == self.object && hold.task == task && state.names[hold.name].is(self.space, name)
    }

    /// False if the name isn't held.
    #[inline(always)]
    pub fn release(&self, host: &impl Host, name: &[u8]) -> Result<bool> {
        let state = &mut *self.session.state_unfiled();
        let ended = match &state.holds.latest {
            Some(hold) if self.is_on(state, hold, host.task(), name) => state.end_latest(host),
            _ => return self.release_filed(state, host, name),
        };
        ended.into_result()
    }

    #[inline(never)]
    fn release_filed(&self, state: &mut State, host: &impl Host, name: &[u8]) -> Result<bool> {
        state.file_latest();
        self.hold(state, host, name)?.map_or(Ok(false), |hold| state.step_out(host, hold, true).into_result())
    }

    /// Releases all the names, and then reports the first loss.
    pub fn release_each(&self, host: &impl Host, names: &[&[u8]]) -> Result<()> {
        if let [name] = names {
            return self.release(host, name).map(drop);
        }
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

    #[inline(always)]
    pub fn clean(&self, host: &impl Host, ending: Ending) {
        let state = &mut *self.session.state_unfiled();
        let latest_is_ours = state.holds.latest.as_ref().is_some_and(|hold| hold.object == self.object);
        if state.holds.newest(self.object).is_some() || (latest_is_ours && ending != Ending::Destructor) {
            state.file_latest();
            state.end_object(host, self.object, ending, &mut Vec::new());
        } else if latest_is_ours {
            state.end_latest(host).warn(host);
        }
    }

    #[inline]
    pub fn close(&self, host: &impl Host, ending: Ending) {
        self.clean(host, ending);
        self.session.state_unfiled().holds.objects.remove(self.object as usize);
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
        let Hold { name, since, loss_noted, .. } = self.holds[hold];
        self.holds[hold].loss_noted = true;
        self.loss(host, name, since, loss_noted)
    }

    #[cold]
    fn loss(&mut self, host: &impl Host, name: u32, since: Nanos, noted: bool) -> Box<Error> {
        if !noted {
            self.note_lost(host, name, clock::coarse().saturating_sub(since));
        }
        let name = self.names[name].key.name().to_vec();
        let message = format!(
            "The lock {} was lost before its release: its lease ran out, it was forced, or the back end forgot it. \
             Someone else may have held it meanwhile.",
            quoted(&name)
        );
        Box::new(Error::Lost { name, message })
    }

    /// Undoes one `lock`.
    fn step_out(&mut self, host: &impl Host, hold: u32, reachable: bool) -> Ended {
        if self.holds[hold].depth == 1 {
            return self.end_filed(host, hold, reachable);
        }
        self.holds[hold].depth -= 1;
        if !reachable || self.stands(hold) { Ended::Well } else { Ended::Lost(self.lost(host, hold)) }
    }

    fn end_filed(&mut self, host: &impl Host, hold: u32, reachable: bool) -> Ended {
        let hold = self.holds.remove(&mut self.names, hold);
        self.end(host, hold, reachable)
    }

    #[inline(always)]
    fn end_latest(&mut self, host: &impl Host) -> Ended {
        let Some(hold) = self.holds.latest else { return Ended::Well };
        self.holds.latest = None;
        self.end(host, hold, true)
    }

    /// After one release has gone unanswered, the rest aren't `reachable`, so that an outage costs one deadline.
    #[inline(always)]
    fn end(&mut self, host: &impl Host, hold: Hold, reachable: bool) -> Ended {
        let (backend, key) = self.backend(hold.name);
        let released = if reachable { backend.release(key, hold.grant) } else { backend.abandon(key, hold.grant) };
        self.note_released(host, hold.name, clock::coarse().saturating_sub(hold.since));
        match released {
            Ok(true) => Ended::Well,
            Ok(false) => Ended::Lost(self.loss(host, hold.name, hold.since, hold.loss_noted)),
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

    pub(super) fn end_and_warn(&mut self, host: &impl Host, hold: u32, reachable: bool) -> bool {
        self.end_filed(host, hold, reachable).warn(host)
    }

    /// `down` collects the links that didn't answer.
    #[inline(never)]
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
