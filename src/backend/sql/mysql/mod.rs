//! `GET_LOCK` on MySQL and MariaDB.

mod login;
mod mark;
mod protocol;
mod variables;

use super::dialect::{Dialect, IDLE_LIMIT, SqlCommand, SqlConnection, SqlName, SqlReply, SqlValue, Verb};
use super::failure::SqlFailure;
use super::wire::Wire;
use crate::backend::traits::Key;
use crate::backend::{Holder, View};
use crate::dsn;
use crate::error::Who;
use crate::net::Reactor;
use crate::sys::clock::{self, MILLI, Nanos, SECOND};
use futures_util::future::{BoxFuture, FutureExt};
use login::MySqlLogin;
use mark::Mark;
use mysql_common::constants::Command::COM_QUIT;
use protocol::{MySqlBytes, MySqlFault, MySqlRow, Packets, StatementId, garbled};
use std::fmt::{self, Write};
use std::sync::Arc;
use std::task::{Context, Poll};
use variables::Variables;

const LONGEST_PLAIN: usize = 64;
/// Preparing costs two round trips, which a process that locks only a few times would not win back.
const TRIES_BEFORE_PREPARING: u64 = 16;

/// The server's error codes.
mod code {
    pub const DEADLOCK: [u16; 2] = [1213, 3058];
    /// `max_execution_time` has passed.
    pub const TIME_LIMIT: u16 = 3024;
    /// Too many connections (three kinds), shutting down, killed, idle too long, and a network fault (four kinds).
    pub const CLOSING: [u16; 10] = [1040, 1203, 1226, 1053, 1927, 4031, 1158, 1159, 1160, 1161];
    /// Query killed, MariaDB's time limit, MySQL's, and a Galera node that is not ready.
    pub const PASSING: [u16; 4] = [1317, 1969, TIME_LIMIT, 1047];
}

pub struct MySql(dsn::SqlDsn);

impl MySql {
    pub fn new(server: &dsn::SqlDsn) -> Self {
        Self(server.clone())
    }

    async fn open(&self, reactor: &Arc<Reactor>) -> Result<MySqlConnection, SqlFailure> {
        let server = &self.0;
        let mut packets = Packets::new(Wire::connect(reactor, server).await?);
        let login = MySqlLogin { server, reactor, packets: &mut packets }.run().await;
        login.map_err(|fault| failure(fault, "Check the DSN's user, password and database"))?;
        let mark = Mark::new();
        let mut connection = MySqlConnection {
            packets,
            ending: format!("@@read_only a {}", mark.condition()),
            is_mariadb: false,
            idle_limit: IDLE_LIMIT,
            tries: 0,
            prepared: None,
        };
        let set_up = reactor.within(clock::now() + 3 * server.timeout, connection.set_up(server, &mark)).await;
        let mend = "It must allow SHOW VARIABLES, GET_LOCK and SET SESSION";
        set_up.ok_or(SqlFailure::Silent)?.map_err(|fault| failure(fault, mend))?;
        Ok(connection)
    }
}

impl fmt::Display for MySql {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Dialect for MySql {
    /// MySQL ignores the case of a name, so one with capitals is hashed. Neither form needs escaping in SQL.
    fn lock_name(&self, key: Key) -> SqlName {
        let plain = key.plain(LONGEST_PLAIN).filter(|name| !name.bytes().any(|c| c.is_ascii_uppercase()));
        plain.map_or_else(|| key.hashed().as_bytes().into(), |name| name.as_bytes().into())
    }

    fn timeout(&self) -> Nanos {
        self.0.timeout
    }

    fn connect<'a>(&'a self, reactor: &'a Arc<Reactor>) -> BoxFuture<'a, Result<Box<dyn SqlConnection>, SqlFailure>> {
        async { Ok(Box::new(self.open(reactor).await?) as _) }.boxed()
    }
}

fn failure(fault: MySqlFault, mend: &str) -> SqlFailure {
    let (code, cause) = match fault {
        MySqlFault::Other(failure) => return failure,
        MySqlFault::Server { code, message } => (code, format!("{} (error {code})", message.trim_end_matches('.'))),
    };
    match code {
        _ if code::DEADLOCK.contains(&code) => SqlFailure::Deadlock,
        _ if code::CLOSING.contains(&code) => SqlFailure::Closed(cause),
        _ if code::PASSING.contains(&code) => SqlFailure::Interrupted(cause),
        _ => SqlFailure::Refused(format!("{cause}. {mend}")),
    }
}

/// MariaDB 12 shows `read_only` as a word, and has several for "on".
fn is_on(value: Option<&[u8]>) -> bool {
    !matches!(value, Some(b"0" | b"OFF"))
}

struct MySqlConnection {
    packets: Packets,
    /// Of every statement. `read_only` comes last so that it is read after a wait. `super_read_only` implies it, and it
    /// is set for all users.
    ending: String,
    is_mariadb: bool,
    idle_limit: Nanos,
    /// How many `Verb::Try` have come alone.
    tries: u64,
    /// The statements for a lone `Verb::Try` and `Verb::Release`. They take the server half the time that text does.
    prepared: Option<[StatementId; 2]>,
}

impl MySqlConnection {
    async fn set_up(&mut self, server: &dsn::SqlDsn, mark: &Mark) -> Result<(), MySqlFault> {
        let variables = Variables::read(&self.packets.query(variables::QUERY).await?);
        // A proxy has greeted us with a version of its own.
        variables::refuse_unsupported(variables.get("version"))?;
        if let Some(cluster) = variables.cluster().filter(|_| !server.single_node) {
            return Err(SqlFailure::locks_per_node(cluster).into());
        }
        let rows = self.packets.query(&format!("SELECT {} a,@@read_only a", mark.claim())).await?;
        let Some([is_marked, read_only]) = rows.first().map(|row| &row[..]) else { return Err(garbled()) };
        // A replica on shared storage, such as Aurora's, has only innodb_read_only, which changes only at a restart.
        if is_on(read_only.as_deref()) || variables.get("innodb_read_only") == "ON" {
            return Err(SqlFailure::ReadOnly.into());
        }
        if is_marked.as_deref() != Some(b"1") {
            return Err(SqlFailure::SessionNotKept.into());
        }
        self.is_mariadb = variables.get("version").contains("MariaDB");
        // A proxy may enforce the limit that the session began with.
        let wait_timeout: u32 = variables.get("wait_timeout").parse().map_err(|_| garbled())?;
        self.idle_limit = IDLE_LIMIT.min(Nanos::from(wait_timeout.max(1)) * SECOND);
        // A server that is too old to have its time limit skips the comment.
        let no_time_limit = if self.is_mariadb {
            "/*M!100101 , max_statement_time = 0 */"
        } else {
            "/*!50708 , max_execution_time = 0 */"
        };
        let settings = format!("SET SESSION wait_timeout = {}, autocommit = 1 {no_time_limit}", IDLE_LIMIT / SECOND);
        self.packets.query(&settings).await.map(drop)
    }

    fn statement(&self, commands: &[SqlCommand]) -> String {
        let mut sql = String::with_capacity(16 + self.ending.len() + 48 * commands.len());
        sql.push_str("SELECT ");
        for SqlCommand { verb, request } in commands {
            let name = request.name.escape_ascii();
            let _ = match *verb {
                Verb::Try => write!(sql, "GET_LOCK('{name}',0)"),
                Verb::Wait(time) if self.is_mariadb => write!(sql, "GET_LOCK('{name}',{:.6})", clock::seconds(time)),
                // MySQL's GET_LOCK takes whole seconds, but a statement's time limit takes milliseconds.
                Verb::Wait(time) => write!(
                    sql,
                    "/*+ MAX_EXECUTION_TIME({}) */ GET_LOCK('{name}',{})",
                    time.div_ceil(MILLI),
                    time.div_ceil(SECOND)
                ),
                Verb::Release => write!(sql, "RELEASE_LOCK('{name}')"),
                Verb::Check => write!(sql, "IS_USED_LOCK('{name}')<=>CONNECTION_ID()"),
                Verb::Inspect => write!(sql, "IS_USED_LOCK('{name}') IS NOT NULL"),
                Verb::Fence | Verb::List => unreachable!("the table of back ends gives MySQL neither"),
            };
            sql.push_str(" a,");
        }
        sql + &self.ending
    }

    async fn prepare(&mut self) -> Result<[StatementId; 2], MySqlFault> {
        Ok([
            self.packets.prepare(&format!("SELECT GET_LOCK(?,0) a,{}", self.ending)).await?,
            self.packets.prepare(&format!("SELECT RELEASE_LOCK(?) a,{}", self.ending)).await?,
        ])
    }

    async fn run(&mut self, commands: &[SqlCommand]) -> Result<SqlReply, MySqlFault> {
        if let [SqlCommand { verb: Verb::Try, .. }] = commands {
            self.tries += 1;
            if self.tries == TRIES_BEFORE_PREPARING {
                self.prepared = match self.prepare().await {
                    // Text still works where the server has no room for more, or a proxy has no prepared statements.
                    Err(MySqlFault::Server { .. }) => None,
                    prepared => Some(prepared?),
                };
            }
        }
        let rows = match (commands, self.prepared) {
            ([SqlCommand { verb: Verb::Try, request }], Some([statement, _]))
            | ([SqlCommand { verb: Verb::Release, request }], Some([_, statement])) => {
                self.packets.execute(statement, &request.name).await
            }
            _ => self.packets.query(&self.statement(commands)).await,
        };
        let rows = match (rows, commands) {
            // The lock may have been granted just before the time limit struck.
            (Err(MySqlFault::Server { code: code::TIME_LIMIT, .. }), [SqlCommand { verb: Verb::Wait(_), request }]) => {
                let check = SqlCommand { verb: Verb::Check, request: request.clone() };
                self.packets.query(&self.statement(&[check])).await?
            }
            (rows, _) => rows?,
        };
        reply(commands, rows.first().ok_or(SqlFailure::SessionNotKept)?).ok_or_else(garbled)
    }
}

fn reply(commands: &[SqlCommand], row: &MySqlRow) -> Option<SqlReply> {
    let (read_only, values) = row.split_last().filter(|(_, values)| values.len() == commands.len())?;
    let answer = |(command, value): (&SqlCommand, &Option<MySqlBytes>)| match (command.verb, value) {
        (Verb::Try | Verb::Wait(_), None) => {
            Err(SqlFailure::Interrupted("GET_LOCK gave NULL, as it does when killed or out of memory".to_owned()))
        }
        (Verb::Inspect, Some(held)) if held[..] == *b"1" => {
            let unknown = Holder { who: Who { remaining: Some(f64::INFINITY), ..Who::default() }, party: None };
            Ok(SqlValue::Locks(vec![View { holders: vec![unknown], ..View::default() }]))
        }
        _ => Ok((value.as_deref() == Some(b"1")).into()),
    };
    Some(SqlReply {
        answers: commands.iter().zip(values).map(answer).collect(),
        read_only: is_on(read_only.as_deref()),
    })
}

impl SqlConnection for MySqlConnection {
    fn execute<'a>(
        &'a mut self,
        commands: &'a [SqlCommand],
        _: &'a (dyn Fn() -> bool + Sync),
    ) -> BoxFuture<'a, Result<SqlReply, SqlFailure>> {
        async { self.run(commands).await.map_err(|fault| failure(fault, "It must allow GET_LOCK")) }.boxed()
    }

    fn count_connections(&mut self) -> BoxFuture<'_, Result<(u64, u64), SqlFailure>> {
        async {
            let mut ask = async |sql: &str| {
                let rows = self.packets.query(sql).await?;
                let value = rows.first().and_then(|row| row.last()?.as_deref());
                value.and_then(|value| str::from_utf8(value).ok()?.parse::<u64>().ok()).ok_or_else(garbled)
            };
            let limit = ask("SELECT @@max_connections").await?;
            Ok((limit, ask("SHOW GLOBAL STATUS LIKE 'Threads_connected'").await?))
        }
        .map(|counts| counts.map_err(|fault| failure(fault, "It must allow SHOW STATUS")))
        .boxed()
    }

    fn poll_closed(&mut self, context: &mut Context) -> Poll<SqlFailure> {
        self.packets.poll_read(context, |reader| reader.packet().map(drop)).map(|unasked| {
            match unasked.err().unwrap_or_else(garbled) {
                MySqlFault::Server { message, .. } => SqlFailure::Closed(message),
                MySqlFault::Other(failure) => failure,
            }
        })
    }

    fn idle_limit(&self) -> Nanos {
        self.idle_limit
    }
}

impl Drop for MySqlConnection {
    /// Spares the server's log a warning about an aborted connection.
    fn drop(&mut self) {
        self.packets.send_command(COM_QUIT, &[]);
    }
}
