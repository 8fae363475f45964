//! The commands that are about the server, the connection or channels.

use super::resp::{Bytes, Reply, has_word, text};
use super::store::matches;
use super::{Eviction, Role, Server, Session, address};
use crate::sys::clock::{MICRO, SECOND};
use std::collections::BTreeSet;

impl Server {
    pub(super) fn run(&mut self, connection: usize, command: &[Bytes]) -> Reply {
        match &command[0][..] {
            b"HELLO" if self.is_redis_5 => Reply::unknown(command),
            b"HELLO" => self.hello(connection, command),
            b"AUTH" => {
                self.session(connection).user = text(&command[1]).to_owned();
                Reply::ok()
            }
            b"ASKING" => {
                self.session(connection).is_asking = true;
                Reply::ok()
            }
            b"SELECT" => Reply::ok(),
            b"PING" => Reply::Status("PONG".into()),
            b"CLIENT" if has_word(command, 1, "ID") => Reply::count(connection + 1),
            b"CLIENT" if self.is_redis_5 => Reply::error("ERR Unknown subcommand or wrong number of arguments"),
            b"CLIENT" if has_word(command, 1, "INFO") => {
                Reply::bulk(format!("id={} addr=10.1.0.1:40000 laddr={} fd=8\n", connection + 1, address(self.node)))
            }
            b"INFO" => Reply::bulk(self.info(&command[1..])),
            b"SUBSCRIBE" | b"UNSUBSCRIBE" => self.session(connection).subscribe(command),
            b"SENTINEL" => self.sentinel.as_ref().map_or_else(|| Reply::unknown(command), |view| view.answer(command)),
            _ if self.sentinel.is_some() => Reply::unknown(command),
            b"CLUSTER" => match &self.cluster {
                Some(view) => view.answer(command),
                None => Reply::error("ERR This instance has cluster support disabled"),
            },
            b"TIME" => {
                let parts = [self.wall() / SECOND, self.wall() % SECOND / MICRO];
                Reply::Array(parts.map(|part| Reply::bulk(itoa::Buffer::new().format(part))).into())
            }
            b"WAIT" if self.role == Role::Master => Reply::count(self.replicas_in_step),
            b"WAIT" => Reply::error("ERR WAIT cannot be used with replica instances."),
            b"PUBLISH" => {
                self.published.push((command[1].clone(), command[2].clone()));
                Reply::count(self.subscribers(&command[1]).count() + usize::from(self.is_monitored))
            }
            b"PUBSUB" if has_word(command, 1, "NUMSUB") => {
                let count = |channel: &Bytes| [Reply::bulk(channel), Reply::count(self.subscribers(channel).count())];
                Reply::Array(command[2..].iter().flat_map(count).collect())
            }
            b"PUBSUB" if has_word(command, 1, "CHANNELS") => {
                let channels: BTreeSet<_> = self.sessions.values().flat_map(|session| &session.channels).collect();
                let is_wanted = |channel: &&Bytes| command.get(2).is_none_or(|pattern| matches(pattern, channel));
                Reply::Array(channels.into_iter().filter(is_wanted).map(Reply::bulk).collect())
            }
            _ => self.store.run(command, self.millis()),
        }
    }

    /// The connections that listen to a channel.
    pub fn subscribers(&self, channel: &[u8]) -> impl Iterator<Item = usize> {
        self.sessions.iter().filter(|(_, session)| session.channels.contains(channel)).map(|(&link, _)| link)
    }

    fn session(&mut self, connection: usize) -> &mut Session {
        self.sessions.get_mut(&connection).expect("the first command begins a session")
    }

    fn hello(&mut self, connection: usize, command: &[Bytes]) -> Reply {
        let session = self.session(connection);
        session.is_resp3 = command.get(1).map_or(session.is_resp3, |version| version == b"3");
        if has_word(command, 2, "AUTH") {
            session.user = text(&command[3]).to_owned();
        }
        let protocol = 2 + i64::from(session.is_resp3);
        let mode = match (&self.cluster, &self.sentinel) {
            (Some(_), _) => "cluster",
            (_, Some(_)) => "sentinel",
            _ => "standalone",
        };
        let mut fields = vec![
            ("server", Reply::bulk("redis")),
            ("version", Reply::bulk("7.0.15")),
            ("proto", Reply::Int(protocol)),
            ("id", Reply::count(connection + 1)),
            ("mode", Reply::bulk(mode)),
            ("role", Reply::bulk(if self.role == Role::Master { "master" } else { "replica" })),
            ("modules", Reply::Array(Vec::new())),
        ];
        fields.retain(|(name, _)| *name != "role" || self.sentinel.is_none());
        Reply::Map(fields.into_iter().flat_map(|(name, value)| [Reply::bulk(name), value]).collect())
    }

    fn info(&self, sections: &[Bytes]) -> String {
        let all = ["server", "memory", "stats", "replication"].into_iter();
        let is_wanted = |name: &&str| sections.is_empty() || (0..sections.len()).any(|at| has_word(sections, at, name));
        all.filter(is_wanted).map(|name| self.section(name)).collect()
    }

    fn section(&self, name: &str) -> String {
        match name {
            "server" => {
                // Redis subtracts two readings of its wall clock, each in whole seconds.
                let started = super::FIRST_WALL_TIME.saturating_add_signed(self.started_at);
                let uptime = (self.wall() / SECOND) as i64 - (started / SECOND) as i64;
                format!("# Server\r\nrun_id:{:040x}\r\nuptime_in_seconds:{uptime}\r\n", self.run_id)
            }
            "memory" => {
                let (limit, policy) = match self.eviction {
                    Eviction::Never => (0, "noeviction"),
                    Eviction::Volatile => (1 << 21, "volatile-lru"),
                    Eviction::AllKeys => (1 << 21, "allkeys-lru"),
                };
                format!("# Memory\r\nused_memory:1000000\r\nmaxmemory:{limit}\r\nmaxmemory_policy:{policy}\r\n")
            }
            "stats" => format!("# Stats\r\nrejected_connections:0\r\nevicted_keys:{}\r\n", self.evicted_keys),
            _ => {
                let role = if self.role == Role::Master { "master" } else { "slave" };
                let (earlier_id, offset) = self.promoted_at.map_or((0, -1), |time| (time, 1000));
                format!(
                    "# Replication\r\nrole:{role}\r\nconnected_slaves:{}\r\nmaster_replid2:{earlier_id:040x}\r\n\
                     second_repl_offset:{offset}\r\n",
                    self.replicas_in_step
                )
            }
        }
    }
}

impl Session {
    fn subscribe(&mut self, command: &[Bytes]) -> Reply {
        let change = |channel: &Bytes| {
            match &command[0][..] {
                b"SUBSCRIBE" => self.channels.insert(channel.clone()),
                _ => self.channels.remove(channel),
            };
            let kind = Reply::Bulk(command[0].to_ascii_lowercase());
            Reply::Push(vec![kind, Reply::bulk(channel), Reply::count(self.channels.len())])
        };
        Reply::Several(command[1..].iter().map(change).collect())
    }
}
