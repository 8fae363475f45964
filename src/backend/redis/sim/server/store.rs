//! A server's keys, and the commands that only read or change them.

use super::resp::{Bytes, Reply, has_word, text};
use std::collections::{BTreeMap, BTreeSet};

/// A hash with no more fields than this is scanned in one step.
const SMALL_HASH: usize = 128;

#[derive(Clone, Default)]
pub struct Store {
    pub entries: BTreeMap<Bytes, Entry>,
}

#[derive(Clone)]
pub struct Entry {
    value: Value,
    /// In milliseconds of the server's clock.
    pub expires_at: Option<i64>,
}

#[derive(Clone)]
enum Value {
    Text(Bytes),
    Hash(BTreeMap<Bytes, Bytes>),
    Set(BTreeSet<Bytes>),
    /// In the order of scores, then of members.
    Sorted(Vec<(f64, Bytes)>),
}

/// Either way it is the reply; the error is there for `?`.
type Outcome = Result<Reply, Reply>;

/// `contents!(store, key, Hash)` is what the key has, if it exists. A key of another type ends the command.
macro_rules! contents {
    ($store:expr, $key:expr, $kind:ident) => {
        match $store.entries.get_mut($key) {
            None => None,
            Some(Entry { value: Value::$kind(contents), .. }) => Some(contents),
            Some(_) => return Err(Reply::error("WRONGTYPE Operation against a key holding the wrong kind of value")),
        }
    };
}

/// The keys that a command names.
pub fn keys_of(command: &[Bytes]) -> &[Bytes] {
    match &command[0][..] {
        b"EVAL" | b"EVALSHA" => &command[3..3 + text(&command[2]).parse::<usize>().expect("a count of keys")],
        b"MGET" | b"DEL" | b"EXISTS" | b"RENAME" => &command[1..],
        b"GET" | b"SET" | b"TYPE" | b"PTTL" | b"PEXPIRE" | b"PEXPIREAT" | b"PERSIST" => &command[1..2],
        b"HELLO" => &[],
        b"SADD" | b"SREM" | b"SMEMBERS" | [b'H' | b'Z', ..] => &command[1..2],
        _ => &[],
    }
}

pub fn is_write(command: &[Bytes]) -> bool {
    let name = &command[0][..];
    matches!(name, b"SET" | b"DEL" | b"RENAME" | b"PEXPIRE" | b"PEXPIREAT" | b"PERSIST" | b"SADD" | b"SREM")
        || matches!(name, b"HSET" | b"HSETNX" | b"HDEL" | b"HINCRBY" | b"ZADD" | b"ZREM")
}

impl Entry {
    fn has_expired(&self, now: i64) -> bool {
        self.expires_at.is_some_and(|time| time < now)
    }

    fn is_empty(&self) -> bool {
        match &self.value {
            Value::Text(_) => false,
            Value::Hash(fields) => fields.is_empty(),
            Value::Set(members) => members.is_empty(),
            Value::Sorted(members) => members.is_empty(),
        }
    }
}

impl Store {
    pub fn has(&self, key: &[u8], now: i64) -> bool {
        self.entries.get(key).is_some_and(|entry| !entry.has_expired(now))
    }

    pub fn remove_expired(&mut self, now: i64) {
        self.entries.retain(|_, entry| !entry.has_expired(now));
    }

    /// Panics for a command or option that the fake lacks, so that it can't pass for a server's refusal.
    pub fn run(&mut self, command: &[Bytes], now: i64) -> Reply {
        let keys = keys_of(command);
        keys.iter().for_each(|key| self.remove_if(key, |entry| entry.has_expired(now)));
        let outcome = match &command[0][..] {
            [b'H', ..] => self.on_hash(command),
            [b'Z', ..] => self.on_sorted_set(command),
            b"SADD" | b"SREM" | b"SMEMBERS" => self.on_set(command),
            _ => self.on_any_key(command, now),
        };
        if is_write(command) {
            self.remove_if(&keys[0], Entry::is_empty);
        }
        outcome.unwrap_or_else(|error| error)
    }

    fn remove_if(&mut self, key: &[u8], is_gone: impl Fn(&Entry) -> bool) {
        if self.entries.get(key).is_some_and(is_gone) {
            self.entries.remove(key);
        }
    }

    fn create(&mut self, key: &[u8], value: Value) {
        if !self.entries.contains_key(key) {
            self.entries.insert(key.to_vec(), Entry { value, expires_at: None });
        }
    }

    fn on_any_key(&mut self, command: &[Bytes], now: i64) -> Outcome {
        Ok(match (&command[0][..], &command[1..]) {
            (b"GET", [key]) => contents!(self, key, Text).map_or(Reply::Nil, Reply::bulk),
            (b"MGET", keys) => {
                let get = |key: &Bytes| match self.entries.get(key) {
                    Some(Entry { value: Value::Text(text), .. }) => Reply::bulk(text),
                    _ => Reply::Nil,
                };
                Reply::Array(keys.iter().map(get).collect())
            }
            (b"SET", [key, value, options @ ..]) => self.set(key, value, options, now)?,
            (b"DEL", keys) => Reply::count(keys.iter().filter_map(|key| self.entries.remove(key)).count()),
            (b"EXISTS", keys) => Reply::count(keys.iter().filter(|&key| self.entries.contains_key(key)).count()),
            (b"TYPE", [key]) => Reply::Status(String::from(match self.entries.get(key).map(|entry| &entry.value) {
                None => "none",
                Some(Value::Text(_)) => "string",
                Some(Value::Hash(_)) => "hash",
                Some(Value::Set(_)) => "set",
                Some(Value::Sorted(_)) => "zset",
            })),
            (b"RENAME", [from, to]) => {
                let entry = self.entries.remove(from).ok_or_else(|| Reply::error("ERR no such key"))?;
                self.entries.insert(to.clone(), entry);
                Reply::ok()
            }
            (b"PTTL", [key]) => {
                Reply::Int(self.entries.get(key).map_or(-2, |entry| entry.expires_at.map_or(-1, |time| time - now)))
            }
            (b"PEXPIRE", [key, time]) => self.expire(key, now + integer(time)?, now),
            (b"PEXPIREAT", [key, time]) => self.expire(key, integer(time)?, now),
            (b"PERSIST", [key]) => {
                Reply::Int(self.entries.get_mut(key).and_then(|entry| entry.expires_at.take()).is_some().into())
            }
            (b"SCAN", [_, options @ ..]) => {
                self.remove_expired(now);
                let pattern = option(options, "MATCH").unwrap_or(b"*");
                let keys = self.entries.keys().filter(|key| matches(pattern, key));
                Reply::Array(vec![Reply::bulk("0"), Reply::Array(keys.map(Reply::bulk).collect())])
            }
            _ => lacks(command),
        })
    }

    fn set(&mut self, key: &Bytes, value: &Bytes, options: &[Bytes], now: i64) -> Outcome {
        let is_new_only = (0..options.len()).any(|at| has_word(options, at, "NX"));
        let ttl = option(options, "PX").map(integer).transpose()?;
        if options.len() != usize::from(is_new_only) + 2 * usize::from(ttl.is_some()) {
            lacks(options);
        }
        if ttl.is_some_and(|ttl| ttl <= 0) {
            return Err(Reply::error("ERR invalid expire time in 'set' command"));
        }
        if is_new_only && self.entries.contains_key(key) {
            return Ok(Reply::Nil);
        }
        let entry = Entry { value: Value::Text(value.clone()), expires_at: ttl.map(|ttl| now + ttl) };
        self.entries.insert(key.clone(), entry);
        Ok(Reply::ok())
    }

    fn expire(&mut self, key: &[u8], time: i64, now: i64) -> Reply {
        let Some(entry) = self.entries.get_mut(key) else { return Reply::Int(0) };
        entry.expires_at = Some(time);
        self.remove_if(key, |_| time <= now);
        Reply::Int(1)
    }

    fn on_hash(&mut self, command: &[Bytes]) -> Outcome {
        if is_write(command) {
            self.create(&command[1], Value::Hash(BTreeMap::new()));
        }
        let mut none = BTreeMap::new();
        let hash = contents!(self, &command[1], Hash).unwrap_or(&mut none);
        let get = |field: &Bytes| hash.get(field).map_or(Reply::Nil, Reply::bulk);
        Ok(match (&command[0][..], &command[2..]) {
            (b"HGET", [field]) => get(field),
            (b"HMGET", fields @ [_, ..]) => Reply::Array(fields.iter().map(get).collect()),
            (b"HLEN", []) => Reply::count(hash.len()),
            (b"HEXISTS", [field]) => Reply::Int(hash.contains_key(field).into()),
            (b"HKEYS", []) => Reply::Array(hash.keys().map(Reply::bulk).collect()),
            (b"HGETALL", []) => Reply::Map(flatten(hash.iter())),
            (b"HSET", pairs @ [_, ..]) if pairs.len() % 2 == 0 => {
                let is_new = |pair: &&[Bytes]| hash.insert(pair[0].clone(), pair[1].clone()).is_none();
                Reply::count(pairs.chunks(2).filter(is_new).count())
            }
            (b"HSETNX", [field, _]) if hash.contains_key(field) => Reply::Int(0),
            (b"HSETNX", [field, value]) => {
                hash.insert(field.clone(), value.clone());
                Reply::Int(1)
            }
            (b"HDEL", fields @ [_, ..]) => Reply::count(fields.iter().filter_map(|field| hash.remove(field)).count()),
            (b"HINCRBY", [field, step]) => {
                let sum = integer(step)? + hash.get(field).map_or(Ok(0), |value| integer(value))?;
                hash.insert(field.clone(), sum.to_string().into());
                Reply::Int(sum)
            }
            (b"HSCAN", [cursor, options @ ..]) => scan_hash(hash, integer(cursor)? as u32, options)?,
            _ => lacks(command),
        })
    }

    fn on_set(&mut self, command: &[Bytes]) -> Outcome {
        if is_write(command) {
            self.create(&command[1], Value::Set(BTreeSet::new()));
        }
        let mut none = BTreeSet::new();
        let set = contents!(self, &command[1], Set).unwrap_or(&mut none);
        Ok(match (&command[0][..], &command[2..]) {
            (b"SADD", members) => Reply::count(members.iter().filter(|&member| set.insert(member.clone())).count()),
            (b"SREM", members) => Reply::count(members.iter().filter(|&member| set.remove(member)).count()),
            _ => Reply::Set(set.iter().map(Reply::bulk).collect()),
        })
    }

    fn on_sorted_set(&mut self, command: &[Bytes]) -> Outcome {
        if is_write(command) {
            self.create(&command[1], Value::Sorted(Vec::new()));
        }
        let mut none = Vec::new();
        let set = contents!(self, &command[1], Sorted).unwrap_or(&mut none);
        let remove = |set: &mut Vec<(f64, Bytes)>, member: &Bytes| {
            set.iter().position(|(_, other)| other == member).map(|at| set.remove(at))
        };
        let list = |members: &[(f64, Bytes)], options: &[Bytes]| match options {
            [] => Reply::Array(members.iter().map(|(_, member)| Reply::bulk(member)).collect()),
            [_] if has_word(options, 0, "WITHSCORES") => Reply::Scored(
                members.iter().flat_map(|(score, member)| [Reply::bulk(member), Reply::Double(*score)]).collect(),
            ),
            _ => lacks(command),
        };
        Ok(match (&command[0][..], &command[2..]) {
            (b"ZADD", pairs @ [_, ..]) if pairs.len() % 2 == 0 => {
                let mut added = 0;
                for pair in pairs.chunks(2) {
                    let new = (score(&pair[0])?, pair[1].clone());
                    added += usize::from(remove(set, &new.1).is_none());
                    set.insert(set.partition_point(|other| *other < new), new);
                }
                Reply::count(added)
            }
            (b"ZREM", members @ [_, ..]) => {
                Reply::count(members.iter().filter_map(|member| remove(set, member)).count())
            }
            (b"ZSCORE", [member]) => {
                set.iter().find(|(_, other)| other == member).map_or(Reply::Nil, |(score, _)| Reply::Double(*score))
            }
            (b"ZCARD", []) => Reply::count(set.len()),
            (b"ZCOUNT", [least, most]) => Reply::count(between(set, least, most)?.len()),
            (b"ZRANGEBYSCORE", [least, most, options @ ..]) => list(between(set, least, most)?, options),
            (b"ZRANGE", [first, last, options @ ..]) => {
                let length = set.len() as i64;
                let place = |index| integer(index).map(|index| if index < 0 { length + index } else { index });
                let (start, end) = (place(first)?.max(0), (place(last)? + 1).clamp(0, length));
                list(set.get(start as usize..end as usize).unwrap_or_default(), options)
            }
            _ => lacks(command),
        })
    }
}

fn lacks(command: &[Bytes]) -> ! {
    panic!("the fake Redis lacks this command: {:?}", command.iter().map(|word| text(word)).collect::<Vec<_>>())
}

fn flatten<'a>(fields: impl Iterator<Item = (&'a Bytes, &'a Bytes)>) -> Vec<Reply> {
    fields.flat_map(|(field, value)| [Reply::bulk(field), Reply::bulk(value)]).collect()
}

/// Fields come in the order of their digests, and a cursor is the next digest.
fn scan_hash(hash: &BTreeMap<Bytes, Bytes>, cursor: u32, options: &[Bytes]) -> Outcome {
    let digest = |field: &Bytes| xxhash_rust::xxh3::xxh3_64(field) as u32;
    let (mut fields, mut next): (Vec<_>, _) = (hash.iter().collect(), 0);
    if fields.len() > SMALL_HASH {
        let count = option(options, "COUNT").map_or(Ok(10), integer)? as usize;
        fields.retain(|(field, _)| digest(field) >= cursor);
        fields.sort_by_cached_key(|(field, _)| digest(field));
        next = fields.get(count).map_or(0, |(field, _)| digest(field));
        fields.truncate(count);
    }
    fields.retain(|(field, _)| option(options, "MATCH").is_none_or(|pattern| matches(pattern, field)));
    Ok(Reply::Array(vec![Reply::bulk(next.to_string()), Reply::Array(flatten(fields.into_iter()))]))
}

fn between<'a>(set: &'a [(f64, Bytes)], least: &[u8], most: &[u8]) -> Result<&'a [(f64, Bytes)], Reply> {
    let least = least.strip_prefix(b"(").map_or_else(|| score(least), |open| score(open).map(f64::next_up))?;
    let most = most.strip_prefix(b"(").map_or_else(|| score(most), |open| score(open).map(f64::next_down))?;
    let (start, end) = (set.partition_point(|member| member.0 < least), set.partition_point(|member| member.0 <= most));
    Ok(set.get(start..end).unwrap_or_default())
}

fn option<'a>(options: &'a [Bytes], name: &str) -> Option<&'a [u8]> {
    Some(options.get((0..options.len()).find(|&at| has_word(options, at, name))? + 1)?)
}

pub fn integer(bytes: &[u8]) -> Result<i64, Reply> {
    text(bytes).parse().map_err(|_| Reply::error("ERR value is not an integer or out of range"))
}

fn score(bytes: &[u8]) -> Result<f64, Reply> {
    let score = text(bytes).parse().ok().filter(|score: &f64| !score.is_nan());
    score.ok_or_else(|| Reply::error("ERR value is not a valid float"))
}

/// Redis's patterns, without character classes.
pub fn matches(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([], _) => name.is_empty(),
        ([b'*', rest @ ..], _) => (0..=name.len()).rev().any(|skipped| matches(rest, &name[skipped..])),
        ([b'?', rest @ ..], [_, others @ ..]) => matches(rest, others),
        ([b'\\', wanted, rest @ ..] | [wanted, rest @ ..], [first, others @ ..]) => {
            wanted == first && matches(rest, others)
        }
        (_, []) => false,
    }
}
