//! The servers that one DSN leads to.

use crate::backend::redis::timing::LINGER;
use crate::backend::redis::wire::{Failure, Listener, Server};
use crate::dsn::{self, Address, Login};
use crate::net::{Endpoint, Reactor};
use crate::sys::clock::{self, FOR_EVER};
use crate::sys::locked;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub struct Servers {
    pub reactor: Arc<Reactor>,
    pub dsn: Arc<dsn::Redis>,
    listener: Arc<dyn Listener>,
    known: Mutex<BTreeMap<Endpoint, Arc<Server>>>,
}

impl Servers {
    pub fn new(reactor: &Arc<Reactor>, listener: &Arc<dyn Listener>, dsn: &Arc<dsn::Redis>) -> Self {
        let (reactor, listener, dsn) = (Arc::clone(reactor), Arc::clone(listener), Arc::clone(dsn));
        Self { reactor, dsn, listener, known: Mutex::default() }
    }

    /// A server that has data.
    pub fn at(&self, endpoint: Endpoint) -> Arc<Server> {
        self.with_login(endpoint, (&self.dsn.login, self.dsn.db))
    }

    fn with_login(&self, endpoint: Endpoint, login: (&Login, i64)) -> Arc<Server> {
        let new = |endpoint: &Endpoint| Server::new(&self.reactor, &self.listener, &self.dsn, endpoint.clone(), login);
        Arc::clone(locked(&self.known).entry(endpoint).or_insert_with_key(new))
    }

    /// Asks all at once. After the first answer the others get a moment, and no time at all once there are `enough`.
    /// It fails only if none answers.
    pub async fn ask<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        addresses: &[Address],
        login: &Login,
        ask: impl Fn(Arc<Server>, &Address) -> F,
        enough: impl Fn(&[T]) -> bool,
    ) -> Result<Vec<T>, Failure> {
        let mut asked = FuturesUnordered::new();
        for address in addresses {
            let witness = self.with_login(Endpoint::Tcp(address.clone()), (login, 0));
            // Questions to one that is silent would only pile up.
            if !witness.replace_if_silent_for(self.dsn.timeout) {
                asked.push(ask(witness, address));
            }
        }
        let began = clock::now();
        let (mut answers, mut failure, mut deadline) = (Vec::new(), Failure::Timeout(self.dsn.timeout), FOR_EVER);
        while let Some(Some(answer)) = self.reactor.within(deadline, asked.next()).await {
            match answer {
                Ok(answer) => answers.push(answer),
                Err(error) => failure = error,
            }
            if enough(&answers) {
                break;
            } else if !answers.is_empty() {
                deadline = deadline.min(clock::now() + LINGER.max(clock::now() - began));
            }
        }
        if answers.is_empty() { Err(failure) } else { Ok(answers) }
    }
}
