//! `GET_LOCK` on a connection of our own. Its locks end with it, so any failure of the connection loses them all.

use super::keeper::{Keeper, locked};
use super::{Backend, Claim, Effort, Grant, Holder, Key, Ticket, View};
use crate::dsn;
use crate::error::{Error, Result, Who, fail};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND, seconds};
use crate::sys::fork::Private;
use mysql::prelude::Queryable;
use mysql::{Conn, OptsBuilder, Params, SslOpts};
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

const LONGEST_PLAIN: usize = 64;
/// The server ends a session that is silent this long, so the locks of a vanished host end too.
const IDLE_LIMIT: Nanos = 60 * SECOND;
/// One wait on the server; signals and time limits get their turn in between.
const SLICE: Nanos = 100 * MILLI;
const POLL: Nanos = 5 * MILLI;
const DEADLOCK_CODES: [u16; 2] = [1213, 3058];
/// Too many connections, shutting down, killed, and Galera not ready.
const PASSING_CODES: [u16; 7] = [1040, 1203, 1226, 1053, 1317, 1927, 1047];

pub struct MySql {
    keeper: Option<Keeper>,
    session: Arc<Mutex<Option<Session>>>,
    sessions_opened: u64,
    server: dsn::MySql,
}

struct Session {
    connection: Private<Conn>,
    number: u64,
    /// `GET_LOCK` nests, so the server doesn't keep our own objects and coroutines apart; this does.
    held: HashSet<String>,
    /// MySQL rounds a timeout to whole seconds; MariaDB doesn't.
    takes_fractions: bool,
    ping_every: Nanos,
}

/// MySQL ignores the case of a name, so one with capitals is hashed.
fn lock_name(key: &Key) -> String {
    let plain = key.plain(LONGEST_PLAIN).filter(|name| !name.bytes().any(|c| c.is_ascii_uppercase()));
    plain.map_or_else(|| key.hashed(), str::to_owned)
}

fn ends_session(error: &mysql::Error) -> bool {
    !matches!(error, mysql::Error::MySqlError(refusal) if !matches!(refusal.code, 1053 | 1927 | 4031))
}

/// Asks for one number. A session that fails is closed.
fn ask(session: &mut Option<Session>, query: &str, values: impl Into<Params>) -> mysql::Result<Option<u64>> {
    let open = session.as_mut().ok_or_else(mysql::Error::server_disconnected)?;
    let answer = open.connection.exec_first::<Option<u64>, _, _>(query, values).map(Option::flatten);
    answer.inspect_err(|error| drop(session.take_if(|_| ends_session(error))))
}

impl MySql {
    pub fn new(server: &dsn::MySql) -> Self {
        Self { keeper: None, session: Arc::default(), sessions_opened: 0, server: server.clone() }
    }

    fn connect(&mut self) -> mysql::Result<Session> {
        let server = &self.server;
        let step = Duration::from_nanos(server.timeout);
        let options = OptsBuilder::new()
            .ip_or_hostname(Some(&server.address.host))
            .tcp_port(server.address.port)
            .socket(server.socket.as_ref())
            .prefer_socket(false)
            .user(server.login.user.as_ref())
            .pass(server.login.password.as_ref())
            .db_name(server.database.as_ref())
            .ssl_opts(server.ca.clone().map(|ca| SslOpts::default().with_root_cert_path(Some(ca))))
            .max_allowed_packet(Some(1 << 20))
            .tcp_connect_timeout(Some(step))
            .write_timeout(Some(step))
            // A reply may be a whole wait late.
            .read_timeout(Some(step + Duration::from_secs(1)));
        let _guard = crate::sys::descriptor::StdioGuard::new();
        let mut connection = Private::adopt(Conn::new(options)?);
        let (version, idle_limit): (String, u64) =
            connection.query_first("SELECT VERSION(), @@wait_timeout")?.unwrap_or_default();
        connection.query_drop(format!("SET SESSION wait_timeout = {}, autocommit = 1", IDLE_LIMIT / SECOND))?;
        self.sessions_opened += 1;
        Ok(Session {
            connection,
            number: self.sessions_opened,
            held: HashSet::new(),
            takes_fractions: version.contains("MariaDB"),
            // A proxy may enforce the limit that the session began with.
            ping_every: (idle_limit.max(1) * SECOND).min(IDLE_LIMIT / 4) / 3,
        })
    }

    /// Asks on the open session, or on a new one if that turns out to be dead.
    fn ask_anew(
        &mut self,
        session: &mut Option<Session>,
        query: &str,
        values: impl Fn(&Session) -> Params,
    ) -> Result<Option<u64>> {
        loop {
            let fresh = session.is_none();
            let open = match session {
                Some(open) => open,
                None => session.insert(self.connect().map_err(|error| self.failure(&error))?),
            };
            let (values, sent) = (values(open), clock::now());
            match ask(session, query, values) {
                Err(error) if fresh || session.is_some() || self.timed_out(sent) => return Err(self.failure(&error)),
                Err(_) => {}
                Ok(answer) => return Ok(answer),
            }
        }
    }

    /// Tells a server that is silent from one that has closed the session.
    fn timed_out(&self, sent: Nanos) -> bool {
        clock::now() - sent >= self.server.timeout
    }

    fn failure(&self, error: &mysql::Error) -> Box<Error> {
        let server = &self.server;
        match error {
            mysql::Error::MySqlError(refusal) if DEADLOCK_CODES.contains(&refusal.code) => {
                Box::new(Error::Deadlock { cycle: Vec::new() })
            }
            mysql::Error::MySqlError(refusal) if !PASSING_CODES.contains(&refusal.code) => {
                fail!(
                    Unusable,
                    "{server} refuses: {refusal}. Check the DSN's user, password and database, and that the server allows GET_LOCK."
                )
            }
            _ => fail!(Down, "{server} can't answer: {error}. Check that it runs and can be reached."),
        }
    }

    fn take(&mut self, key: &Key, block: Nanos) -> Result<Option<Grant>> {
        let (name, shared) = (lock_name(key), Arc::clone(&self.session));
        if self.keeper.is_none() {
            let shared = Arc::clone(&shared);
            self.keeper = Some(Keeper::start(move || keep_alive(&mut locked(&shared)))?);
        }
        let mut session = locked(&shared);
        if session.as_ref().is_some_and(|open| open.held.contains(&name)) && still_held(&mut session, &name) {
            crate::sys::nap(block.min(POLL));
            return Ok(None);
        }
        let slice =
            |open: &Session| if open.takes_fractions { block.min(SLICE) } else { block.min(SECOND) / SECOND * SECOND };
        let answer =
            self.ask_anew(&mut session, "SELECT GET_LOCK(?, ?)", |open| (&name, seconds(slice(open))).into())?;
        match (answer, session.as_mut(), &self.keeper) {
            (Some(1), Some(open), Some(keeper)) => {
                open.held.insert(name);
                keeper.run_by(clock::now() + open.ping_every);
                Ok(Some(Grant::new(open.number, 0, false)))
            }
            (Some(0), Some(open), _) => {
                if slice(open) == 0 && block > 0 {
                    crate::sys::nap(block.min(POLL));
                }
                Ok(None)
            }
            _ => Err(fail!(
                Down,
                "{} answered GET_LOCK with NULL: the query was killed, or the server is out of memory.",
                self.server
            )),
        }
    }
}

fn still_held(session: &mut Option<Session>, name: &str) -> bool {
    let ours = ask(session, "SELECT IS_USED_LOCK(?) = CONNECTION_ID()", (name,));
    session.is_some() && !matches!(ours, Ok(None | Some(0)))
}

fn keep_alive(session: &mut Option<Session>) -> Nanos {
    let Some(every) = session.as_ref().filter(|open| !open.held.is_empty()).map(|open| open.ping_every) else {
        return FOR_EVER;
    };
    let _ = ask(session, "SELECT 1", ());
    clock::now() + every
}

impl Backend for MySql {
    fn attempt(&mut self, key: &Key, _: &Claim, _: Effort) -> Result<Option<Grant>> {
        self.take(key, 0)
    }

    fn wait(&mut self, key: &Key, _: &Claim, _: Ticket, block: Nanos) -> Result<Option<Grant>> {
        self.take(key, block)
    }

    fn tick(&self) -> Nanos {
        SLICE
    }

    fn release(&mut self, key: &Key, grant: Grant) -> Result<bool> {
        let (name, mut session) = (lock_name(key), locked(&self.session));
        if !session.as_mut().is_some_and(|open| open.number == grant.id && open.held.remove(&name)) {
            return Ok(false);
        }
        let sent = clock::now();
        match ask(&mut session, "SELECT RELEASE_LOCK(?)", (name,)) {
            Ok(answer) => Ok(answer == Some(1)),
            Err(error) if ends_session(&error) && !self.timed_out(sent) => Ok(false),
            Err(error) => {
                // Only closing the session can free the lock now.
                *session = None;
                Err(self.failure(&error))
            }
        }
    }

    fn remaining(&mut self, key: &Key, grant: Grant) -> Result<Option<Nanos>> {
        let mut session = locked(&self.session);
        let same_session = session.as_ref().is_some_and(|open| open.number == grant.id);
        Ok((same_session && still_held(&mut session, &lock_name(key))).then_some(FOR_EVER))
    }

    fn view(&mut self, key: &Key, _: Nanos) -> Result<View> {
        let shared = Arc::clone(&self.session);
        let holder = self.ask_anew(&mut locked(&shared), "SELECT IS_USED_LOCK(?)", |_| (lock_name(key),).into())?;
        let unknown = Holder { who: Who { remaining: Some(f64::INFINITY), ..Who::default() }, ..Holder::default() };
        Ok(View {
            identity: key.identity.clone(),
            holders: holder.map(|_| unknown).into_iter().collect(),
            ..View::default()
        })
    }
}
