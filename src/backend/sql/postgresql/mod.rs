//! Advisory locks on PostgreSQL.
//!
//! `connection` takes and releases locks by their `key`, and shows their names in a `label`, which `inspect` reads.

mod connection;
mod inspect;
mod key;
mod label;
mod login;
mod protocol;
mod server_session;

use super::dialect::{Dialect, SqlConnection, SqlName};
use super::failure::SqlFailure;
use crate::backend::Caller;
use crate::backend::traits::Key;
use crate::dsn;
use crate::net::Reactor;
use crate::sys::clock::Nanos;
use crate::sys::locked;
use connection::PostgreSqlConnection;
use futures_util::future::{BoxFuture, FutureExt};
use label::Heading;
use server_session::ServerSession;
use std::fmt;
use std::sync::{Arc, Mutex};

pub struct PostgreSql {
    server: dsn::SqlDsn,
    heading: Arc<Mutex<Heading>>,
}

impl PostgreSql {
    pub fn new(server: &dsn::SqlDsn) -> Self {
        Self { server: server.clone(), heading: Arc::new(Mutex::new(Heading::new())) }
    }
}

impl fmt::Display for PostgreSql {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.server.fmt(out)
    }
}

impl Dialect for PostgreSql {
    fn lock_name(&self, key: Key) -> SqlName {
        key.identity.into()
    }

    fn introduce(&self, caller: &Caller) {
        locked(&self.heading).introduce(caller);
    }

    fn cancels_waits(&self) -> bool {
        true
    }

    fn timeout(&self) -> Nanos {
        self.server.timeout
    }

    fn connect<'a>(&'a self, reactor: &'a Arc<Reactor>) -> BoxFuture<'a, Result<Box<dyn SqlConnection>, SqlFailure>> {
        async {
            let session = ServerSession::open(&self.server, reactor).await?;
            Ok(Box::new(PostgreSqlConnection::new(session, Arc::clone(&self.heading))) as _)
        }
        .boxed()
    }
}
