//! What a back end's operations and its background tasks share: the nodes, and how their answers are counted.

use super::lease::{Lease, LeaseEvent, LeaseTable};
use super::node::{Environment, Node};
use super::timing::{HEARTBEAT, LINGER};
use super::wire::Failure;
use crate::backend::traits::{Incident, Notice, Observer};
use crate::backend::{Grant, Kind};
use crate::dsn;
use crate::error::{Error, Result, fail};
use crate::net::{Reactor, Signal};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use crate::sys::locked;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use smallvec::{SmallVec, smallvec};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

const MOST_NOTICES: usize = 200_000;

/// How the nodes come to grant a lock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Single,
    RedLock,
}

pub struct Client {
    pub nodes: Vec<Node>,
    pub algorithm: Algorithm,
    pub environment: Arc<Environment>,
    /// Names the key in which a node notes this owner's last release.
    pub receipt_name: Vec<u8>,
    /// When the renewer will next look at the leases by itself.
    pub renewal_at: AtomicU64,
    /// It has taken a lock on RedLock before.
    pub has_won: AtomicBool,
    /// How many releases have yet to reach a majority.
    pub releasing: AtomicUsize,
    pub released: Signal,
    notices: Mutex<Vec<Notice>>,
    observer: Option<Arc<dyn Observer>>,
}

/// By node; `None` if it had not answered when the matter was decided.
pub type Answers<T> = SmallVec<[Option<std::result::Result<T, Failure>>; 1]>;

pub enum Enough {
    No,
    /// The matter is decided, but the other answers are worth a moment.
    Linger,
    Yes,
}

impl From<bool> for Enough {
    fn from(decided: bool) -> Self {
        if decided { Self::Yes } else { Self::No }
    }
}

/// The time from one renewal to the next.
pub fn period(ttl: Nanos) -> Nanos {
    HEARTBEAT.min(ttl / 3)
}

pub fn replies<T>(answers: &Answers<T>) -> impl Iterator<Item = &T> + Clone {
    answers.iter().flatten().flatten()
}

impl Client {
    pub fn new(
        reactor: &Arc<Reactor>,
        dsns: &[dsn::Redis],
        algorithm: Algorithm,
        owner: u128,
        observer: Option<Arc<dyn Observer>>,
    ) -> Self {
        let (reactor, leases) = (Arc::clone(reactor), LeaseTable::new(dsns.len()));
        let environment = Arc::new(Environment { reactor, owner, leases, attention: Signal::default() });
        Self {
            nodes: dsns.iter().map(|dsn| Node::new(&environment, dsn)).collect(),
            algorithm,
            environment,
            receipt_name: format!("released:{owner:032x}").into(),
            renewal_at: AtomicU64::new(FOR_EVER),
            has_won: AtomicBool::new(false),
            releasing: AtomicUsize::new(0),
            released: Signal::default(),
            notices: Mutex::default(),
            observer,
        }
    }

    pub fn reactor(&self) -> &Reactor {
        &self.environment.reactor
    }

    pub fn leases(&self) -> &LeaseTable {
        &self.environment.leases
    }

    pub fn lease(&self, grant: Grant) -> Result<Arc<Lease>> {
        self.leases().get(grant.id).ok_or_else(|| fail!(Ended, "It has been released."))
    }

    pub fn quorum(&self) -> usize {
        self.nodes.len() / 2 + 1
    }

    /// For how long after it was asked for a lease can be relied on. RedLock allows for clocks that drift apart.
    pub fn validity(&self, ttl: Nanos) -> Nanos {
        match self.algorithm {
            Algorithm::Single => ttl,
            Algorithm::RedLock => ttl.saturating_sub(ttl / 100 + 2 * MILLI),
        }
    }

    /// Asks all nodes at once, until there are `enough` answers. The requests that are still out are dropped.
    pub async fn ask_all<T, F: Future<Output = std::result::Result<T, Failure>>>(
        &self,
        ask: impl Fn(usize) -> F,
        enough: impl Fn(&Answers<T>) -> Enough,
    ) -> Answers<T> {
        if self.nodes.len() == 1 {
            return smallvec![Some(ask(0).await)];
        }
        let mut requests = (0..self.nodes.len()).map(|node| ask(node).map(move |answer| (node, answer))).collect();
        self.collect(&mut requests, enough).await
    }

    /// As `ask_all`, but the requests that are still out go on in the background.
    pub async fn tell_all<T: Send + 'static, F: Future<Output = std::result::Result<T, Failure>> + Send + 'static>(
        &self,
        tell: impl Fn(usize) -> F,
        enough: impl Fn(&Answers<T>) -> Enough,
    ) -> Answers<T> {
        let mut requests = (0..self.nodes.len()).map(|node| tell(node).map(move |answer| (node, answer))).collect();
        let answers = self.collect(&mut requests, enough).await;
        if !requests.is_empty() {
            self.reactor().spawn(requests.for_each(async |_| {}));
        }
        answers
    }

    /// Takes answers from one request to each node, until there are `enough`.
    async fn collect<T>(
        &self,
        requests: &mut FuturesUnordered<impl Future<Output = (usize, std::result::Result<T, Failure>)>>,
        enough: impl Fn(&Answers<T>) -> Enough,
    ) -> Answers<T> {
        let (mut answers, mut deadline): (Answers<T>, _) = (self.nodes.iter().map(|_| None).collect(), FOR_EVER);
        while let Some(Some((node, answer))) = self.reactor().within(deadline, requests.next()).await {
            answers[node] = Some(answer);
            match enough(&answers) {
                Enough::No => {}
                Enough::Linger => deadline = deadline.min(clock::now() + LINGER),
                Enough::Yes => break,
            }
        }
        answers
    }

    /// `Some` once a quorum has said yes, or can no longer.
    pub fn tally<T>(&self, answers: &Answers<T>, yes: impl Fn(&T) -> bool) -> Option<bool> {
        let ayes = replies(answers).filter(|reply| yes(reply)).count();
        let noes = replies(answers).count() - ayes;
        if ayes >= self.quorum() { Some(true) } else { (noes > self.nodes.len() - self.quorum()).then_some(false) }
    }

    /// For changes that a quorum decides, but that should reach all nodes.
    pub fn linger_once_decided<T>(&self, answers: &Answers<T>, yes: impl Fn(&T) -> bool) -> Enough {
        if self.tally(answers, yes).is_some() { Enough::Linger } else { Enough::No }
    }

    /// For questions that any quorum can answer, though all nodes answer them better.
    pub fn quorum_answered<T>(&self, answers: &Answers<T>) -> Enough {
        if replies(answers).count() >= self.quorum() { Enough::Linger } else { Enough::No }
    }

    /// The replies, if a quorum gave one.
    pub fn require_quorum<T>(&self, answers: Answers<T>) -> Result<Vec<T>> {
        if replies(&answers).count() < self.quorum() {
            return Err(self.failure_of(&answers));
        }
        Ok(answers.into_iter().flatten().flatten().collect())
    }

    /// Why there was no quorum, given each node's failure if it had one.
    pub fn no_quorum<'a>(&self, failures: impl Iterator<Item = (usize, &'a Failure)>) -> Box<Error> {
        let mut errors: Vec<_> = failures.map(|(node, failure)| self.nodes[node].explain(failure)).collect();
        if self.nodes.len() == 1
            && let Some(error) = errors.pop()
        {
            return error;
        }
        let causes: Vec<_> = errors.iter().map(|error| error.cause()).collect();
        let (quorum, nodes) = (self.quorum(), self.nodes.len());
        let message = format!("RedLock has no quorum of {quorum} among its {nodes} nodes. {}", causes.join(" "));
        let refusals = errors.iter().filter(|error| matches!(***error, Error::Unusable(_))).count();
        Box::new(if refusals > nodes - quorum { Error::Unusable(message) } else { Error::Down(message) })
    }

    pub fn failure_of<T>(&self, answers: &Answers<T>) -> Box<Error> {
        let late = Failure::Timeout(LINGER);
        let failures = answers.iter().map(|answer| answer.as_ref().map_or(Some(&late), |answer| answer.as_ref().err()));
        self.no_quorum(failures.enumerate().filter_map(|(node, failure)| Some((node, failure?))))
    }

    /// Starts to renew a lease that a quorum has granted. It ends at `limit` at the latest.
    pub fn hold(&self, lease: &Lease, renew: bool, limit: Nanos) -> Result<Grant> {
        let (mut standing, now) = (lease.standing(), clock::now());
        standing.loss().map_err(|_| fail!(Down, "The lock was forced just as it was granted. Try again."))?;
        if standing.valid_until() <= now {
            return Err(fail!(Down, "The lease ran out before Redis had granted it. Raise the ttl."));
        }
        standing.step(LeaseEvent::Won { renew, limit }, now);
        let first_renewal = standing.renewed_at(0) + period(standing.ttl());
        drop(standing);
        self.renew_by(first_renewal);
        Ok(Grant::new(lease.serial, 0, false))
    }

    pub fn renew_by(&self, time: Nanos) {
        if self.renewal_at.fetch_min(time, SeqCst) > time {
            self.environment.attention.raise();
        }
    }

    pub fn count(&self, lease: &Lease, incident: Incident) {
        if let Some(observer) = &self.observer {
            let kind = if self.algorithm == Algorithm::RedLock { Kind::RedLock } else { Kind::Redis };
            observer.count(kind, lease.key().name(), incident);
        }
    }

    pub fn notify(&self, notice: Notice) {
        let mut notices = locked(&self.notices);
        if notices.len() < MOST_NOTICES {
            notices.push(notice);
        }
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut locked(&self.notices))
    }
}
