//! Asks all nodes at once and counts their answers. One Redis is a quorum of one.

use super::call::{self, Call};
use super::node::{Node, Reply};
use crate::dsn;
use crate::error::{Error, Result, fail};
use crate::sys::clock::{self, MILLI, Nanos};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::runtime::Runtime;
use tokio::time::{Instant, timeout_at};

/// How long a decided vote waits for nodes that weren't slow before.
const GRACE: Duration = Duration::from_millis(50);

/// By node; `None` if it had not answered when the matter was decided.
pub type Answers = Vec<Option<Result<Reply>>>;

pub enum Enough {
    No,
    /// Decided, though other answers would help.
    Barely,
    Yes,
}

pub struct Quorum {
    pub nodes: Vec<Arc<Node>>,
    pub red_lock: bool,
    runtime: Option<Runtime>,
    last_run: std::cell::Cell<Nanos>,
}

pub fn replies(answers: &Answers) -> impl Iterator<Item = &Reply> + Clone {
    answers.iter().flatten().flatten()
}

impl Quorum {
    pub fn new(dsns: &[dsn::Redis], red_lock: bool) -> Result<Self> {
        // Only name look-ups get threads.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .on_thread_start(|| _ = crate::sys::block_signals())
            .thread_keep_alive(Duration::from_millis(100))
            .build()
            .map_err(|error| fail!(Down, "Redis can't be reached without an event loop: {error}. Raise ulimit -n."))?;
        let nodes = dsns.iter().map(|dsn| Arc::new(Node::new(dsn))).collect();
        Ok(Self { nodes, red_lock, runtime: Some(runtime), last_run: 0.into() })
    }

    /// Nothing moves on the network except in here.
    #[inline]
    pub fn run<T>(&self, work: impl Future<Output = T>) -> T {
        // Pinned first, or it would be copied at each level.
        let work = std::pin::pin!(work);
        let runtime = self.runtime.as_ref().expect("only drop takes the runtime");
        let idle = clock::coarse() != self.last_run.get();
        let done = runtime.block_on(async {
            if idle {
                // Notice connections that were closed meanwhile, so that no call is sent into the void.
                tokio::task::yield_now().await;
                tokio::task::yield_now().await;
            }
            work.await
        });
        self.last_run.set(clock::coarse());
        done
    }

    pub fn needed(&self) -> usize {
        self.nodes.len() / 2 + 1
    }

    /// How long after it was asked for a lease can be relied on. RedLock allows for drifting clocks.
    pub fn validity(&self, ttl: Nanos) -> Nanos {
        if self.red_lock { ttl.saturating_sub(ttl / 100 + 2 * MILLI) } else { ttl }
    }

    /// Calls that are still out when there is `enough` go on in the background.
    pub async fn ask(&self, call: Call, patience: Nanos, enough: impl Fn(&Answers) -> Enough) -> Answers {
        match &self.nodes[..] {
            [node] => vec![Some(node.call(&call, patience).await)],
            _ => Box::pin(self.ask_several(call, patience, enough)).await,
        }
    }

    async fn ask_several(&self, call: Call, patience: Nanos, enough: impl Fn(&Answers) -> Enough) -> Answers {
        let call = Arc::new(call);
        let start = |(at, node): (usize, &Arc<Node>)| {
            let (node, call) = (Arc::clone(node), Arc::clone(&call));
            tokio::spawn(async move { (at, node.call(&call, patience).await) })
        };
        let mut pending: FuturesUnordered<_> = self.nodes.iter().enumerate().map(start).collect();
        let mut answers: Answers = self.nodes.iter().map(|_| None).collect();
        let mut grace_end = None;
        loop {
            let mut awaited = self
                .nodes
                .iter()
                .zip(&answers)
                .filter(|(node, answer)| answer.is_none() && !node.lagging.load(Relaxed));
            // A node that is still connecting has not been sent anything yet.
            let worth_a_moment = match enough(&answers) {
                Enough::No => None,
                Enough::Barely => Some(awaited.next().is_some()),
                Enough::Yes => Some(awaited.any(|(node, _)| !node.connected())),
            };
            let next = match worth_a_moment {
                None => pending.next().await,
                Some(false) => None,
                Some(true) => timeout_at(*grace_end.get_or_insert_with(|| Instant::now() + GRACE), pending.next())
                    .await
                    .unwrap_or_else(|_| {
                        let late = self.nodes.iter().zip(&answers).filter(|(_, answer)| answer.is_none());
                        late.for_each(|(node, _)| node.lagging.store(true, Relaxed));
                        None
                    }),
            };
            match next {
                Some(Ok((at, answer))) => answers[at] = Some(answer),
                Some(Err(_)) => {}
                None => return answers,
            }
        }
    }

    /// Asks a question that each node answers with a number, or with zero for no. Gives a quorum's numbers, largest
    /// first, or `None` if no quorum can say yes.
    pub async fn poll(&self, call: Call, patience: Nanos) -> Result<Option<Vec<i64>>> {
        let answers = self.ask(call, patience, |answers| self.settled(answers, says_yes)).await;
        let mut numbers: Vec<_> =
            replies(&answers).map(|reply| call::code(&reply.value)).filter(|&number| number > 0).collect();
        numbers.sort_unstable_by_key(|number| -number);
        Ok(self.verdict(answers, says_yes)?.then_some(numbers))
    }

    /// The replies of all prompt nodes, which must be a quorum.
    pub async fn hear(&self, call: Call, patience: Nanos) -> Result<Vec<Reply>> {
        let answered = |answers: &_| replies(answers).count() >= self.needed();
        let answers =
            self.ask(call, patience, |answers| if answered(answers) { Enough::Barely } else { Enough::No }).await;
        if answered(&answers) {
            Ok(answers.into_iter().flatten().flatten().collect())
        } else {
            Err(self.failure(answers))
        }
    }

    pub fn settled(&self, answers: &Answers, yes: impl Fn(&Reply) -> bool) -> Enough {
        if self.tally(answers, yes).is_some() { Enough::Yes } else { Enough::No }
    }

    pub fn verdict(&self, answers: Answers, yes: impl Fn(&Reply) -> bool) -> Result<bool> {
        self.tally(&answers, yes).ok_or_else(|| self.failure(answers))
    }

    /// `None` while neither yes nor no is certain.
    pub fn tally(&self, answers: &Answers, yes: impl Fn(&Reply) -> bool) -> Option<bool> {
        let ayes = replies(answers).filter(|reply| yes(reply)).count();
        let noes = replies(answers).count() - ayes;
        if ayes >= self.needed() { Some(true) } else { (noes > self.nodes.len() - self.needed()).then_some(false) }
    }

    /// Why there was no quorum.
    pub fn failure(&self, answers: Answers) -> Box<Error> {
        let mut errors: Vec<_> = self
            .nodes
            .iter()
            .zip(answers)
            .filter_map(|(node, answer)| answer.unwrap_or_else(|| Err(node.no_answer(GRACE.as_nanos() as Nanos))).err())
            .collect();
        if self.nodes.len() == 1
            && let Some(error) = errors.pop()
        {
            return error;
        }
        let causes: Vec<_> = errors.iter().map(|error| error.cause()).collect();
        let message = format!(
            "RedLock has no quorum of {} among its {} nodes. {}",
            self.needed(),
            self.nodes.len(),
            causes.join(" ")
        );
        let refusals = errors.iter().filter(|error| matches!(***error, Error::Unusable(_))).count();
        Box::new(if refusals > self.nodes.len() - self.needed() {
            Error::Unusable(message)
        } else {
            Error::Down(message)
        })
    }
}

pub fn says_yes(reply: &Reply) -> bool {
    call::code(&reply.value) > 0
}

impl Drop for Quorum {
    fn drop(&mut self) {
        // Don't wait for a name look-up that hangs.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
