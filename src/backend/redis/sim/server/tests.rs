//! The fake against a real Redis.

use super::Server;
use super::resp::{Command, Reply};
use fastrand::Rng;
use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{self, Child, Stdio};
use std::rc::Rc;

/// `K` is a key, `W` a word, `N` a small number, `S` a score, `B` a bound and `T` a time to live.
const PATTERNS: &str = "GET K, MGET K K, SET K W, SET K W NX, SET K W PX T, SET K W NX PX T, DEL K, DEL K K, EXISTS K K, \
    TYPE K, RENAME K K, PTTL K, PEXPIRE K T, PEXPIREAT K 1, PEXPIREAT K 1900000000000, PERSIST K, HGET K W, HMGET K W W, \
    HSET K W W, HSET K W N W N, HSETNX K W W, HDEL K W W, HLEN K, HEXISTS K W, HKEYS K, HGETALL K, HINCRBY K W N, \
    HSCAN K 0, HSCAN K 7 MATCH a* COUNT 1, ZADD K S W, ZADD K S W S W, ZREM K W W, ZSCORE K W, ZCARD K, ZCOUNT K B B, \
    ZRANGE K N N, ZRANGE K N N WITHSCORES, ZRANGEBYSCORE K B B, ZRANGEBYSCORE K B B WITHSCORES, SADD K W W, SREM K W, \
    SMEMBERS K, SCAN 0 MATCH \\k? COUNT 1000, PUBLISH W W, PUBSUB NUMSUB W W, PUBSUB CHANNELS a*, PING, WAIT 0 1";

/// Each passes its arguments to Redis, and shows how values cross between Redis and Lua.
const SCRIPTS: [&str; 4] = [
    "return redis.call(unpack(ARGV))",
    "local reply = redis.pcall(unpack(ARGV)) return { type(reply), reply, 2.9, -2.9, true, false, nil, 1 }",
    "for at, word in ipairs(ARGV) do ARGV[at] = tonumber(word) or word end return redis.call(unpack(ARGV))",
    "redis.call(unpack(ARGV)) return redis.error_reply('OWN error')",
];

struct RealRedis {
    process: Child,
    connection: BufReader<UnixStream>,
    _folder: tempfile::TempDir,
}

impl RealRedis {
    fn start() -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let mut command = process::Command::new("redis-server");
        command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(folder.path().join("socket"));
        let mut process = command.current_dir(&folder).stdout(Stdio::piped()).spawn().ok()?;
        let mut log = BufReader::new(process.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        log.find(|line| line.to_lowercase().contains("ready to accept")).expect("redis-server starts");
        let connection = BufReader::new(UnixStream::connect(folder.path().join("socket")).unwrap());
        Some(Self { process, connection, _folder: folder })
    }

    fn ask(&mut self, command: &Command) -> Vec<String> {
        let mut request = Vec::new();
        Reply::Array(command.iter().map(Reply::bulk).collect()).write(false, &mut request);
        self.connection.get_mut().write_all(&request).unwrap();
        read_reply(&mut self.connection)
    }
}

impl Drop for RealRedis {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// One line for each part of the reply. An error is cut down to its code.
fn read_reply(input: &mut impl BufRead) -> Vec<String> {
    let mut head = String::new();
    input.read_line(&mut head).unwrap();
    let (kind, length) = (head.as_bytes()[0], head[1..].trim().parse::<usize>());
    let mut lines = vec![head.split_whitespace().next().unwrap().to_owned()];
    match (kind, length) {
        (b'$', Ok(length)) => _ = input.take(length as u64 + 2).read_to_string(&mut lines[0]).unwrap(),
        (b'*' | b'~' | b'>', Ok(length)) => (0..length).for_each(|_| lines.extend(read_reply(input))),
        (b'%', Ok(length)) => (0..2 * length).for_each(|_| lines.extend(read_reply(input))),
        _ => {}
    }
    lines
}

fn fill(pattern: &str, dice: &mut Rng) -> Command {
    let word = |part| {
        let choices = match part {
            "K" => "k1 k2 k3 k4",
            "W" => "a ab b 7",
            "N" => "-5 -2 -1 0 1 3",
            "S" => "-1 0 2 2.5 1800000000000123",
            "B" => "-inf +inf 0 (0 2 (2.5 1800000000000123",
            "T" => "-1 0 1000000000 2000000000",
            fixed => fixed,
        };
        dice.choice(choices.split(' ').collect::<Vec<_>>()).unwrap().into()
    };
    pattern.split(' ').map(word).collect()
}

#[test]
fn the_fake_answers_random_commands_as_redis_does() {
    let Some(mut real) = RealRedis::start() else { return println!("skipped: redis-server is not installed") };
    let (fake, mut dice) = (Rc::new(RefCell::new(Server::default())), Rng::with_seed(1));
    let wall = crate::sys::clock::wall() as i64;
    fake.borrow_mut().clock_offset = wall - super::FIRST_WALL_TIME as i64;
    let patterns: Vec<_> = PATTERNS.split(", ").collect();
    for (protocol, preparation) in [(2, "HELLO 2"), (3, "HELLO 3"), (3, "SUBSCRIBE ab"), (3, "UNSUBSCRIBE ab")] {
        let preparation = fill(preparation, &mut dice);
        real.ask(&preparation);
        Server::execute(&fake, 0, &preparation);
        for _ in 0..3000 {
            let pattern = *dice.choice(&patterns).unwrap();
            let mut command = fill(pattern, &mut dice);
            if command[0] == b"PUBLISH" && command[1] == b"ab" {
                continue;
            }
            if dice.bool() && !pattern.starts_with("WAIT") {
                command.splice(..0, ["EVAL", dice.choice(SCRIPTS).unwrap(), "0"].map(Vec::from));
            }
            let mut output = Vec::new();
            Server::execute(&fake, 0, &command).write(protocol == 3, &mut output);
            let answers = [read_reply(&mut &output[..]), real.ask(&command)].map(|lines| comparable(pattern, lines));
            assert_eq!(answers[0], answers[1], "{:?}", command.join(&b' ').escape_ascii().to_string());
        }
    }
}

/// Takes out what two real servers would differ in: the order of a hash or set, and the time that has passed.
fn comparable(pattern: &str, mut lines: Vec<String>) -> Vec<String> {
    if ["HKEYS", "HGETALL", "HSCAN", "SMEMBERS", "SCAN"].iter().any(|name| pattern.starts_with(name)) {
        lines.sort();
    }
    for line in lines.iter_mut().filter(|_| pattern.starts_with("PTTL")) {
        if let Some(left @ 1000..) = line.strip_prefix(':').and_then(|left| left.parse::<u64>().ok()) {
            *line = format!("{:.1e}", left as f64);
        }
    }
    lines
}
