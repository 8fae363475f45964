//! A session's locks, and the commands that wait to be sent or answered.

use crate::backend::sql::dialect::{SqlAnswer, SqlCommand, SqlReply, SqlRequest, Verb};
use crate::backend::sql::failure::SqlFailure;
use crate::backend::sql::turns::Turn;
use crate::backend::sql::wake::wake;
use crate::sys::clock::{self, Nanos};
use crate::sys::locked;
use futures_channel::oneshot;
use futures_util::FutureExt;
use std::collections::{HashMap, VecDeque};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};

/// The server slows down as a session holds more locks, and a statement must still end within the DSN's timeout.
const COMMANDS_PER_STATEMENT: usize = 250;

#[derive(Default)]
pub struct SqlSession(Mutex<SqlSessionState>);

#[derive(Default)]
pub(super) struct SqlSessionState {
    /// What is held, or is being asked for, by `SqlRequest::id`.
    locks: HashMap<u64, TrackedLock, foldhash::fast::RandomState>,
    queued: VecDeque<(SqlCommand, Recipient)>,
    /// Of the statement that is under way.
    callers: Vec<Recipient>,
    /// When the `Verb::Wait` that is queued or under way should end.
    wait_ends: Option<Nanos>,
    pub(super) health: SessionHealth,
    pub(super) is_pooled: bool,
    pub(super) task: Option<Waker>,
}

struct TrackedLock {
    granted: bool,
    /// Given up on a demotion, so that the name can be locked on the new primary.
    turn: Option<Arc<Turn>>,
}

#[derive(Clone, Default)]
pub enum SessionHealth {
    #[default]
    Connecting,
    Sound,
    /// An answer is overdue. The session stays for the sake of its holds.
    Stalled,
    /// Its holds count as lost, but stay until they are released: the server may become the primary again.
    Demoted,
    Ended(SqlFailure),
}

/// Whoever waits for a command's answer.
struct Recipient {
    sender: Option<oneshot::Sender<SqlAnswer>>,
    /// A release keeps its turn until it is answered.
    turn: Option<Arc<Turn>>,
}

impl Recipient {
    fn tell(&mut self, answer: SqlAnswer) {
        self.turn = None;
        if let Some(sender) = self.sender.take() {
            let _ = sender.send(answer);
        }
    }
}

/// A command's answer, when it comes.
pub struct PendingAnswer(oneshot::Receiver<SqlAnswer>);

impl Future for PendingAnswer {
    type Output = SqlAnswer;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<SqlAnswer> {
        self.0.poll_unpin(context).map(|answer| answer.unwrap_or_else(|_| Err(closed_by_us())))
    }
}

pub(super) fn closed_by_us() -> SqlFailure {
    SqlFailure::Closed("SLock closed it".to_owned())
}

impl SqlSession {
    pub(super) fn state(&self) -> MutexGuard<'_, SqlSessionState> {
        locked(&self.0)
    }

    pub fn health(&self) -> SessionHealth {
        self.state().health.clone()
    }

    pub fn wait_ends(&self) -> Option<Nanos> {
        self.state().wait_ends
    }

    pub fn is_pooled(&self) -> bool {
        self.state().is_pooled
    }

    pub fn has_locks(&self) -> bool {
        !self.state().locks.is_empty()
    }

    pub fn has_commands(&self) -> bool {
        let state = self.state();
        !state.queued.is_empty() || !state.callers.is_empty()
    }

    /// Whether the task has more to send once the statement under way is answered.
    pub fn has_queue(&self) -> bool {
        !self.state().queued.is_empty()
    }

    /// For the verbs that neither take nor release a lock.
    pub fn ask(&self, verb: Verb, request: &SqlRequest) -> PendingAnswer {
        self.state().submit(verb, request, None)
    }

    /// For `Verb::Try` and `Verb::Wait`. Unless the answer is no, `release` must follow; after no, `forget`.
    pub fn acquire(&self, verb: Verb, turn: &Arc<Turn>) -> PendingAnswer {
        let mut state = self.state();
        if let Verb::Wait(time) = verb {
            state.wait_ends = Some(clock::now() + time);
        }
        if !matches!(state.health, SessionHealth::Ended(_)) {
            state.locks.insert(turn.request.id, TrackedLock { granted: false, turn: Some(Arc::clone(turn)) });
        }
        state.submit(verb, &turn.request, None)
    }

    /// Accepts a yes. It fails if the lock has been lost since that answer came.
    pub fn confirm(&self, request: &SqlRequest) -> Result<(), SqlFailure> {
        let state = &mut *self.state();
        match (&state.health, state.locks.get_mut(&request.id)) {
            (SessionHealth::Ended(cause), _) => Err(cause.clone()),
            (SessionHealth::Demoted, _) | (_, None) => Err(SqlFailure::ReadOnly),
            (_, Some(lock)) => {
                lock.granted = true;
                Ok(())
            }
        }
    }

    pub fn forget(&self, request: &SqlRequest) {
        self.state().locks.remove(&request.id);
    }

    /// `leaving` says that the name's turn ends with the answer.
    pub fn release(&self, request: &SqlRequest, leaving: bool) -> PendingAnswer {
        let mut state = self.state();
        let lock = state.locks.remove(&request.id);
        let granted = lock.as_ref().is_some_and(|lock| lock.granted);
        let turn = lock.and_then(|lock| lock.turn);
        if let Some(turn) = turn.as_ref().filter(|_| leaving) {
            turn.set_leaving();
        }
        // On any server, closing the connection gets a cancelled wait out of the queue.
        let alone = state.locks.is_empty() && state.callers.len() + state.queued.len() == 1;
        if !granted && alone && state.wait_ends.is_some() {
            state.end(closed_by_us());
        }
        state.submit(Verb::Release, request, turn)
    }

    pub fn end(&self, cause: SqlFailure) {
        self.state().end(cause);
    }
}

impl SqlSessionState {
    fn submit(&mut self, verb: Verb, request: &SqlRequest, turn: Option<Arc<Turn>>) -> PendingAnswer {
        let (sender, receiver) = oneshot::channel();
        let mut caller = Recipient { sender: Some(sender), turn };
        match &self.health {
            SessionHealth::Ended(cause) => caller.tell(Err(cause.clone())),
            _ => self.queued.push_back((SqlCommand { verb, request: request.clone() }, caller)),
        }
        wake(&mut self.task);
        PendingAnswer(receiver)
    }

    pub(super) fn has_holds(&self) -> bool {
        self.locks.values().any(|lock| lock.granted)
    }

    pub(super) fn next_statement(&mut self) -> Vec<SqlCommand> {
        let is_wait = |(command, _): &(SqlCommand, Recipient)| matches!(command.verb, Verb::Wait(_));
        // Behind a pooler a statement with releases costs time for each lock that stays, so releases aren't split up.
        let is_pooled_release =
            |(command, _): &&(SqlCommand, Recipient)| self.is_pooled && command.verb == Verb::Release;
        let most = self.queued.iter().take_while(is_pooled_release).count().max(COMMANDS_PER_STATEMENT);
        let before_wait = self.queued.iter().take(most).take_while(|next| !is_wait(next)).count();
        let (commands, callers) = self.queued.drain(..before_wait.max(1).min(self.queued.len())).unzip();
        self.callers = callers;
        commands
    }

    pub(super) fn deliver(&mut self, commands: &[SqlCommand], reply: Result<SqlReply, SqlFailure>) {
        match (&self.health, &reply) {
            (SessionHealth::Ended(_), _) => return,
            (SessionHealth::Demoted, _) | (_, Ok(SqlReply { read_only: true, .. })) => self.demote(),
            _ => self.health = SessionHealth::Sound,
        }
        let answers = reply.map_or_else(|failure| vec![Err(failure); commands.len()], |reply| reply.answers);
        let mut stuck = None;
        for ((command, mut caller), answer) in commands.iter().zip(self.callers.drain(..)).zip(answers) {
            match (command.verb, &answer) {
                (Verb::Wait(_), _) => self.wait_ends = None,
                (Verb::Release, Err(SqlFailure::Interrupted(cause) | SqlFailure::Refused(cause))) => {
                    stuck = Some(format!("SLock closed it to free a lock whose release failed ({cause})"));
                }
                _ => {}
            }
            caller.tell(if matches!(self.health, SessionHealth::Demoted) { Err(SqlFailure::ReadOnly) } else { answer });
        }
        if let Some(cause) = stuck {
            self.end(SqlFailure::Closed(cause));
        } else if matches!(self.health, SessionHealth::Demoted) && self.locks.is_empty() {
            self.end(SqlFailure::ReadOnly);
        }
    }

    fn demote(&mut self) {
        self.health = SessionHealth::Demoted;
        self.locks.values_mut().for_each(|lock| lock.turn = None);
    }

    /// Tells all callers that the server is silent. Their commands stay, since releases must still be sent.
    pub(super) fn stall(&mut self) {
        if matches!(self.health, SessionHealth::Connecting | SessionHealth::Sound) {
            self.health = SessionHealth::Stalled;
        }
        self.fail_callers(&SqlFailure::Silent);
    }

    fn fail_callers(&mut self, failure: &SqlFailure) {
        let queued = self.queued.iter_mut().map(|(_, caller)| caller);
        self.callers.iter_mut().chain(queued).for_each(|caller| caller.tell(Err(failure.clone())));
    }

    fn end(&mut self, cause: SqlFailure) {
        if !matches!(self.health, SessionHealth::Ended(_)) {
            self.fail_callers(&cause);
            wake(&mut self.task);
            *self = Self { health: SessionHealth::Ended(cause), ..Self::default() };
        }
    }
}
