//! A process that takes the lock once: what attempt.rs, renewal.rs, reclaim.rs and release.rs do.

use super::server::{Epoch, Reclaimed};
use super::{Bug, LATE, LEASE, Setup, Ticks};

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
pub enum Phase {
    #[default]
    Idle,
    Asking,
    /// From when `lock` returns until `release` is called, whether or not the hold is known to be lost.
    Working,
    Releasing,
    /// `release` returned true, and logged nothing.
    Released,
    /// `release` threw, or logged that the server was out of reach.
    Told,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub enum Command {
    /// epoch.lua on a new connection.
    Greet,
    Refresh,
    RefreshAfterMiss,
    AnswerRollCall,
    /// The epoch is read after this and after `Reclaim`, in a step of its own.
    Take,
    Reclaim {
        since: Option<u8>,
    },
    Renew,
    Undo {
        stalled: bool,
    },
    Release {
        again: bool,
    },
}

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub struct Request {
    pub command: Command,
    /// The epoch that the client knew when it sent this.
    pub epoch: u8,
    pub age: Ticks,
    /// Sent since `release` was called.
    pub ending: bool,
    /// What the server has answered so far.
    pub done: Option<bool>,
    pub reclaimed: Option<Reclaimed>,
    pub stored_epoch: Option<Epoch>,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub enum Message {
    Reply(Request),
    NewEpoch,
    Forced,
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Connection {
    /// On their way to the server, and back.
    pub requests: Vec<Request>,
    pub messages: Vec<Message>,
    /// The last epoch in which the server saw an answer to its roll call.
    pub answer: u8,
    /// `None` until the greeting is answered.
    epoch: Option<Epoch>,
    announced: bool,
    answered: u8,
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Lease {
    /// By the holder's own clock.
    pub left: Ticks,
    /// Orders the holds.
    pub since: u8,
    pub epoch: u8,
    pub gone: bool,
    lost: bool,
    guarded: bool,
    asked_this_tick: bool,
    /// The last request for it has not been confirmed.
    failing: bool,
    missing: bool,
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Client {
    pub phase: Phase,
    pub connection: Option<Connection>,
    pub lease: Lease,
}

impl Connection {
    pub fn established(epoch: Epoch) -> Self {
        Self { epoch: Some(epoch), ..Self::default() }
    }

    pub fn under_way(&mut self) -> impl Iterator<Item = &mut Request> {
        let replies = self.messages.iter_mut().filter_map(|message| match message {
            Message::Reply(request) => Some(request),
            _ => None,
        });
        replies.chain(&mut self.requests)
    }

    fn open_epoch(&self) -> Option<u8> {
        self.epoch.filter(|epoch| epoch.open && !self.announced).map(|epoch| epoch.id)
    }
}

impl Lease {
    fn confirm(&mut self, request: &Request) {
        self.left = self.left.max(LEASE - request.age);
        self.asked_this_tick = request.age == 0;
        (self.epoch, self.failing, self.missing) = (request.epoch, false, false);
    }

    fn interrupt(&mut self) {
        (self.left, self.lost) = (0, true);
    }

    fn give_up(&mut self) {
        *self = Self { gone: true, lost: true, since: self.since, ..Self::default() };
    }
}

impl Client {
    pub fn holding(epoch: Epoch) -> Self {
        let lease = Lease { left: LEASE, since: 1, epoch: epoch.id, asked_this_tick: true, ..Lease::default() };
        Self { phase: Phase::Working, connection: Some(Connection::established(epoch)), lease }
    }

    /// False if there is no connection, or the same request is under way already, which has the same effect.
    fn send(&mut self, command: Command) -> bool {
        let Some(connection) = &mut self.connection else { return false };
        let (epoch, ending) = (connection.epoch.map_or(0, |epoch| epoch.id), self.phase == Phase::Releasing);
        let is_same = |sent: &Request| (sent.command, sent.epoch, sent.ending) == (command, epoch, ending);
        let is_new =
            !connection.requests.iter().any(|sent| is_same(sent) && sent.done.is_none() && sent.reclaimed.is_none());
        if is_new {
            let request = Request { command, epoch, age: 0, ending, done: None, reclaimed: None, stored_epoch: None };
            connection.requests.push(request);
        }
        is_new
    }

    pub fn connect(&mut self) {
        self.connection = Some(Connection::default());
        self.send(Command::Greet);
    }

    pub fn disconnect(&mut self) {
        self.connection = None;
        match self.phase {
            // Its next attempt would have another token, so it is as good as another client.
            Phase::Asking | Phase::Releasing => self.finish(Phase::Told),
            _ => {}
        }
    }

    pub fn has_session(&self) -> bool {
        self.connection.as_ref().is_some_and(|connection| connection.epoch.is_some())
    }

    pub fn is_quiet(&self) -> bool {
        self.connection
            .as_ref()
            .is_none_or(|connection| connection.requests.is_empty() && connection.messages.is_empty())
    }

    /// The next step of `lock`.
    pub fn ask(&mut self, setup: &Setup) {
        match &self.connection {
            None => self.connect(),
            Some(connection) if connection.open_epoch().is_none() && !setup.has(Bug::NoGrace) => {
                _ = self.send(Command::Refresh)
            }
            Some(_) => {
                self.phase = Phase::Asking;
                self.send(Command::Take);
            }
        }
    }

    /// The acquire has had no answer in time.
    pub fn time_out(&mut self) {
        self.undo(true);
    }

    fn undo(&mut self, stalled: bool) {
        (self.phase, self.lease) = (Phase::Idle, Lease::default());
        self.send(Command::Undo { stalled });
    }

    pub fn release(&mut self) {
        self.phase = Phase::Releasing;
        if !self.has_session() {
            return self.finish(Phase::Told);
        }
        self.send(Command::Release { again: false });
    }

    fn finish(&mut self, phase: Phase) {
        (self.phase, self.lease) = (phase, Lease::default());
    }

    pub fn tick(&mut self, setup: &Setup) {
        for request in self.connection.iter_mut().flat_map(Connection::under_way) {
            let matters = matches!(request.command, Command::Take | Command::Renew | Command::Reclaim { .. });
            request.age = LEASE.min(request.age + Ticks::from(matters));
        }
        if self.phase == Phase::Working && !self.lease.gone {
            (self.lease.left, self.lease.asked_this_tick) = (self.lease.left.saturating_sub(1), false);
            self.lease.lost |= self.lease.left == 0 && !setup.has(Bug::OwnClockIgnored);
        }
    }

    /// Whether the background thread looks after the hold.
    pub fn is_kept(&self) -> bool {
        self.phase == Phase::Working && !self.lease.gone && (!self.lease.lost || self.lease.guarded)
    }

    /// Whether it keeps others out of a lock that it has lost.
    pub fn is_guarding(&self) -> bool {
        self.is_kept() && self.lease.lost
    }

    /// One round of the background thread.
    pub fn tend(&mut self, setup: &Setup) {
        let epoch = self.connection.as_ref().and_then(|connection| connection.epoch);
        let has_hold = self.is_kept() || (self.phase == Phase::Releasing && !self.lease.gone);
        let outdated = has_hold && epoch.is_some_and(|epoch| epoch.id != self.lease.epoch);
        if self.is_kept() && (!self.lease.asked_this_tick || (outdated && !self.lease.failing)) {
            let in_danger = self.lease.failing && self.lease.left <= LEASE / 3 && !setup.has(Bug::NoGuard);
            self.lease.guarded |= in_danger;
            self.lease.failing = true;
            self.lease.asked_this_tick |= match epoch {
                None => false,
                Some(epoch) if in_danger || self.lease.lost || (outdated && !epoch.open) => self.reclaim(),
                Some(_) => self.send(Command::Renew),
            };
        }
        let (Some(connection), Some(epoch)) = (&mut self.connection, epoch) else { return };
        if connection.announced {
            connection.announced = false;
            self.send(Command::Refresh);
        } else if !epoch.open && connection.answered != epoch.id && (!outdated || setup.has(Bug::AnswersBeforeReclaim))
        {
            connection.answered = epoch.id;
            self.send(Command::AnswerRollCall);
        }
    }

    fn reclaim(&mut self) -> bool {
        let epoch = self.connection.as_ref().and_then(|connection| connection.epoch);
        let in_new_grace = epoch.is_some_and(|epoch| epoch.id != self.lease.epoch && !epoch.open);
        let rightful = in_new_grace && !self.lease.lost;
        self.send(Command::Reclaim { since: rightful.then_some(self.lease.since) })
    }

    pub fn receive(&mut self, setup: &Setup, message: Message) {
        let Some(connection) = &mut self.connection else { return };
        let request = match message {
            Message::Reply(request) => request,
            Message::NewEpoch => return connection.announced = true,
            Message::Forced => {
                let heeded = match self.phase {
                    Phase::Asking => !setup.has(Bug::ForceIgnoredDuringAcquire),
                    phase => phase == Phase::Working || phase == Phase::Releasing,
                };
                return if heeded && !setup.has(Bug::NoPushOfForce) {
                    self.lease.give_up()
                };
            }
        };
        let is_current = self.phase == Phase::Working || (self.phase == Phase::Releasing && request.ending);
        match request.command {
            Command::Greet | Command::Refresh => connection.epoch = request.stored_epoch,
            Command::RefreshAfterMiss => {
                connection.epoch = request.stored_epoch;
                if is_current && self.lease.missing {
                    self.after_miss(&request);
                } else if is_current && request.ending {
                    self.send(Command::Release { again: true });
                }
            }
            Command::Take if self.phase == Phase::Asking => self.after_take(setup, &request),
            Command::Renew if is_current && !self.lease.gone && request.done == Some(true) => {
                self.lease.confirm(&request)
            }
            Command::Renew if is_current && !self.lease.gone => self.miss(),
            Command::Reclaim { since } if is_current => {
                self.after_reclaim(setup, &request, since.is_some());
                if request.ending {
                    self.send(Command::Release { again: true });
                }
            }
            Command::Reclaim { since } if self.phase == Phase::Releasing && !setup.has(Bug::ReleaseIgnoresReclaim) => {
                self.after_reclaim(setup, &request, since.is_some());
            }
            Command::Release { again: false } if request.done == Some(false) => self.miss(),
            Command::Release { .. } if !self.lease.lost => self.finish(Phase::Released),
            Command::Release { .. } => self.finish(Phase::Told),
            _ => {}
        }
    }

    fn after_take(&mut self, setup: &Setup, request: &Request) {
        let same_epoch = request.stored_epoch.is_some_and(|stored| stored.id == request.epoch);
        if !same_epoch && !setup.has(Bug::GrantNotValidated) {
            self.send(Command::Refresh);
            self.undo(!setup.has(Bug::WithdrawalLeavesNoPlaceholder));
        } else if request.done == Some(false) {
            self.finish(Phase::Idle);
        } else if request.age >= LATE && !setup.has(Bug::LateGrantTrusted) {
            self.undo(true);
        } else {
            self.lease.confirm(request);
            self.phase = Phase::Working;
        }
    }

    fn miss(&mut self) {
        self.lease.missing = true;
        self.send(Command::RefreshAfterMiss);
    }

    fn after_miss(&mut self, request: &Request) {
        if !self.lease.guarded && request.stored_epoch.is_some_and(|epoch| epoch.id == self.lease.epoch) {
            self.lease.give_up();
        }
        if !self.lease.gone {
            self.reclaim();
        } else if request.ending {
            self.finish(Phase::Told);
        }
    }

    fn after_reclaim(&mut self, setup: &Setup, request: &Request, rightful: bool) {
        let lease = &mut self.lease;
        if lease.gone {
            return;
        }
        let still_closed = request.stored_epoch == Some(Epoch { id: request.epoch, open: false });
        let none_is_open = request.stored_epoch.is_none_or(|epoch| !epoch.open);
        let unbroken = match request.reclaimed {
            Some(Reclaimed::WasThere) => true,
            Some(Reclaimed::PutBack { in_time }) => rightful && (still_closed || (in_time && none_is_open)),
            _ => false,
        };
        if !unbroken {
            lease.guarded = true;
            lease.interrupt();
        }
        match request.reclaimed {
            Some(Reclaimed::WasThere | Reclaimed::PutBack { .. }) => lease.confirm(request),
            Some(Reclaimed::Refused) if !setup.has(Bug::GuardGivesUp) => lease.epoch = request.epoch,
            _ => lease.give_up(),
        }
    }
}
