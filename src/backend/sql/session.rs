//! One session on the server: its locks, and the task that sends its statements.
//!
//! Only one statement is under way at a time, which is all that proxies allow. Commands that arrive meanwhile share
//! the next statement.

use super::dialect::{Answer, Command, Connection, Dialect, IDLE_LIMIT, Reply, Request, Verb};
use super::failure::Failure;
use super::turns::Turn;
use super::wake;
use crate::net::Reactor;
use crate::sys::clock::{self, Nanos, SECOND};
use crate::sys::locked;
use futures_channel::oneshot;
use futures_util::future::{Either, FutureExt, select};
use std::collections::{HashMap, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Poll, Waker};

/// A session with holds is silent for no longer, so that it learns soon of a demotion.
const PING_INTERVAL: Nanos = SECOND;
/// The server would end an idle session soon after this, and log that.
const NEARLY_IDLE_LIMIT: Nanos = IDLE_LIMIT - 2 * PING_INTERVAL;
/// The server slows down as a session holds more locks, and a statement must still end within the DSN's timeout.
const COMMANDS_PER_STATEMENT: usize = 250;

#[derive(Default)]
pub struct Session(Mutex<State>);

#[derive(Default)]
struct State {
    /// What is held, or is being asked for, by `Request::id`.
    locks: HashMap<u64, Lock, foldhash::fast::RandomState>,
    queued: VecDeque<(Command, Recipient)>,
    /// Of the statement that is under way.
    callers: Vec<Recipient>,
    /// When the `Verb::Wait` that is queued or under way should end.
    wait_ends: Option<Nanos>,
    health: Health,
    is_pooled: bool,
    task: Option<Waker>,
}

struct Lock {
    granted: bool,
    /// Given up on a demotion, so that the name can be locked on the new primary.
    turn: Option<Arc<Turn>>,
}

#[derive(Clone, Default)]
pub enum Health {
    #[default]
    Connecting,
    Sound,
    /// An answer is overdue. The session stays for the sake of its holds.
    Stalled,
    /// Its holds count as lost, but stay until they are released: the server may become the primary again.
    Demoted,
    Ended(Failure),
}

/// Whoever waits for a command's answer.
struct Recipient {
    sender: Option<oneshot::Sender<Answer>>,
    /// A release keeps its turn until it is answered.
    turn: Option<Arc<Turn>>,
}

impl Recipient {
    fn tell(&mut self, answer: Answer) {
        self.turn = None;
        if let Some(sender) = self.sender.take() {
            let _ = sender.send(answer);
        }
    }
}

/// A command's answer, when it comes.
pub struct Pending(oneshot::Receiver<Answer>);

impl Future for Pending {
    type Output = Answer;

    fn poll(mut self: std::pin::Pin<&mut Self>, context: &mut std::task::Context) -> Poll<Answer> {
        self.0.poll_unpin(context).map(|answer| answer.unwrap_or_else(|_| Err(closed_by_us())))
    }
}

fn closed_by_us() -> Failure {
    Failure::Closed("SLock closed it".to_owned())
}

impl Session {
    pub fn open(dialect: &Arc<dyn Dialect>, reactor: &Arc<Reactor>) -> Arc<Self> {
        let session = Arc::new(Self::default());
        let task = Task { session: Arc::clone(&session), dialect: Arc::clone(dialect), reactor: Arc::clone(reactor) };
        reactor.spawn(task.run());
        session
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.0)
    }

    pub fn health(&self) -> Health {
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
    pub fn ask(&self, verb: Verb, request: &Request) -> Pending {
        self.state().submit(verb, request, None)
    }

    /// For `Verb::Try` and `Verb::Wait`. Unless the answer is no, `release` must follow; after no, `forget`.
    pub fn acquire(&self, verb: Verb, turn: &Arc<Turn>) -> Pending {
        let mut state = self.state();
        if let Verb::Wait(time) = verb {
            state.wait_ends = Some(clock::now() + time);
        }
        if !matches!(state.health, Health::Ended(_)) {
            state.locks.insert(turn.request.id, Lock { granted: false, turn: Some(Arc::clone(turn)) });
        }
        state.submit(verb, &turn.request, None)
    }

    /// Accepts a yes. It fails if the lock has been lost since that answer came.
    pub fn confirm(&self, request: &Request) -> Result<(), Failure> {
        let state = &mut *self.state();
        match (&state.health, state.locks.get_mut(&request.id)) {
            (Health::Ended(cause), _) => Err(cause.clone()),
            (Health::Demoted, _) | (_, None) => Err(Failure::ReadOnly),
            (_, Some(lock)) => {
                lock.granted = true;
                Ok(())
            }
        }
    }

    pub fn forget(&self, request: &Request) {
        self.state().locks.remove(&request.id);
    }

    /// `leaving` says that the name's turn ends with the answer.
    pub fn release(&self, request: &Request, leaving: bool) -> Pending {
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

    pub fn end(&self, cause: Failure) {
        self.state().end(cause);
    }
}

impl State {
    fn submit(&mut self, verb: Verb, request: &Request, turn: Option<Arc<Turn>>) -> Pending {
        let (sender, receiver) = oneshot::channel();
        let mut caller = Recipient { sender: Some(sender), turn };
        match &self.health {
            Health::Ended(cause) => caller.tell(Err(cause.clone())),
            _ => self.queued.push_back((Command { verb, request: request.clone() }, caller)),
        }
        wake(&mut self.task);
        Pending(receiver)
    }

    fn next_statement(&mut self) -> Vec<Command> {
        let is_wait = |(command, _): &(Command, Recipient)| matches!(command.verb, Verb::Wait(_));
        let before_wait = self.queued.iter().take(COMMANDS_PER_STATEMENT).take_while(|next| !is_wait(next)).count();
        let (commands, callers) = self.queued.drain(..before_wait.max(1).min(self.queued.len())).unzip();
        self.callers = callers;
        commands
    }

    fn deliver(&mut self, commands: &[Command], reply: Result<Reply, Failure>) {
        match (&self.health, &reply) {
            (Health::Ended(_), _) => return,
            (Health::Demoted, _) | (_, Ok(Reply { read_only: true, .. })) => self.demote(),
            _ => self.health = Health::Sound,
        }
        let answers = reply.map_or_else(|failure| vec![Err(failure); commands.len()], |reply| reply.answers);
        let mut stuck = None;
        for ((command, mut caller), answer) in commands.iter().zip(self.callers.drain(..)).zip(answers) {
            match (command.verb, &answer) {
                (Verb::Wait(_), _) => self.wait_ends = None,
                (Verb::Release, Err(Failure::Interrupted(cause) | Failure::Refused(cause))) => {
                    stuck = Some(format!("SLock closed it to free a lock whose release failed ({cause})"));
                }
                _ => {}
            }
            caller.tell(if matches!(self.health, Health::Demoted) { Err(Failure::ReadOnly) } else { answer });
        }
        if let Some(cause) = stuck {
            self.end(Failure::Closed(cause));
        } else if matches!(self.health, Health::Demoted) && self.locks.is_empty() {
            self.end(Failure::ReadOnly);
        }
    }

    fn demote(&mut self) {
        self.health = Health::Demoted;
        self.locks.values_mut().for_each(|lock| lock.turn = None);
    }

    /// Tells all callers that the server is silent. Their commands stay, since releases must still be sent.
    fn stall(&mut self) {
        if matches!(self.health, Health::Connecting | Health::Sound) {
            self.health = Health::Stalled;
        }
        self.fail_callers(&Failure::Silent);
    }

    fn fail_callers(&mut self, failure: &Failure) {
        let queued = self.queued.iter_mut().map(|(_, caller)| caller);
        self.callers.iter_mut().chain(queued).for_each(|caller| caller.tell(Err(failure.clone())));
    }

    fn end(&mut self, cause: Failure) {
        if !matches!(self.health, Health::Ended(_)) {
            self.fail_callers(&cause);
            wake(&mut self.task);
            *self = Self { health: Health::Ended(cause), ..Self::default() };
        }
    }
}

/// Owns the connection, and drops it when the session ends.
struct Task {
    session: Arc<Session>,
    dialect: Arc<dyn Dialect>,
    reactor: Arc<Reactor>,
}

impl Task {
    async fn run(self) {
        let ended = poll_fn(|context| {
            let mut state = self.session.state();
            state.task = Some(context.waker().clone());
            if matches!(state.health, Health::Ended(_)) { Poll::Ready(()) } else { Poll::Pending }
        });
        select(ended, pin!(self.serve().map(|cause| self.session.end(cause)))).await;
    }

    /// Returns why the session can't go on.
    async fn serve(&self) -> Failure {
        let mut connection = match self.dialect.connect(&self.reactor).await {
            Ok(connection) => connection,
            Err(failure) => return failure,
        };
        self.session.state().is_pooled = connection.is_pooled();
        loop {
            if let Err(failure) = self.exchange(&mut *connection).await {
                return failure;
            }
        }
    }

    async fn exchange(&self, connection: &mut dyn Connection) -> Result<(), Failure> {
        self.await_work(connection).await?;
        let commands = self.session.state().next_statement();
        let (sent, timeout) = (clock::now(), self.dialect.timeout());
        let has_queue = || self.session.has_queue();
        let mut reply = connection.execute(&commands, &has_queue);
        let (mut arrived, mut due) = (None, sent + timeout);
        if let [Command { verb: Verb::Wait(time), .. }] = commands[..] {
            let cancels = self.dialect.cancels_waits();
            let cancelled = poll_fn(|_| if cancels && has_queue() { Poll::Ready(()) } else { Poll::Pending });
            if let Some(Either::Left((reply, _))) =
                self.reactor.within(sent + time, select(&mut reply, cancelled)).await
            {
                arrived = Some(reply);
            }
            due = clock::now() + timeout;
        }
        let reply = loop {
            if let Some(reply) = arrived {
                break reply;
            }
            arrived = self.reactor.within(due, &mut reply).await;
            if arrived.is_none() {
                self.bear_silence(sent)?;
                due = clock::now() + timeout.min(PING_INTERVAL);
            }
        };
        if let Err(ended @ (Failure::Closed(_) | Failure::ReadOnly)) = reply {
            return Err(ended);
        }
        self.session.state().deliver(&commands, reply);
        Ok(())
    }

    /// Waits until there are commands, or a ping is due. Fails if the session has ended, or has long had no use.
    async fn await_work(&self, connection: &mut dyn Connection) -> Result<(), Failure> {
        let (now, ping_interval) = (clock::now(), PING_INTERVAL.min(connection.idle_limit() / 3));
        // `run` has left the waker that `submit` wakes.
        let work = poll_fn(|context| match connection.poll_closed(context) {
            Poll::Ready(failure) => Poll::Ready(Err(failure)),
            Poll::Pending if self.session.has_queue() => Poll::Ready(Ok(())),
            Poll::Pending => Poll::Pending,
        });
        if self.session.has_locks() {
            self.reactor.within(now + ping_interval, work).await.unwrap_or(Ok(()))
        } else {
            self.reactor.within(now + NEARLY_IDLE_LIMIT, work).await.unwrap_or_else(|| Err(closed_by_us()))
        }
    }

    /// Closing would free locks whose holders still run, so a session with holds waits for as long as the server would.
    fn bear_silence(&self, since: Nanos) -> Result<(), Failure> {
        let mut state = self.session.state();
        state.stall();
        let worth_keeping = state.locks.values().any(|lock| lock.granted);
        if worth_keeping && clock::now() - since < NEARLY_IDLE_LIMIT {
            return Ok(());
        }
        Err(Failure::Closed("it timed out".to_owned()))
    }
}

impl Drop for Task {
    /// Callers must not wait for a task that panicked.
    fn drop(&mut self) {
        self.session.end(closed_by_us());
    }
}
