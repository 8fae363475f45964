//! Safeguards that can be left out on purpose, to show that the checks would notice. One is left out by editing the
//! scripts as the fake server loads them, or by hiding from the client the fact on which it rests.

use super::excuses::LONG_GRACE;
use super::scenario::Deployment::{Address, Name, Pool, TcpProxy};
use super::scenario::{Fault, Job, Scenario};
use super::server::Eviction;
use super::server::lua::Edits;
use super::server::resp::{Bytes, Reply, has_word, text};

pub struct Omission {
    pub name: &'static str,
    pub edits: Edits,
    /// Changes the reply to a command.
    pub distort: fn(&[Bytes], &mut Reply),
    pub matters_in: fn(&Scenario) -> bool,
    /// The search for a violation begins here.
    pub seed: u64,
}

pub const NOTHING: Omission = Omission { name: "", edits: &[], distort: |_, _| {}, matters_in: |_| true, seed: 0 };

const RESTARTS: &[Fault] = &[Fault::RestartEmpty, Fault::RestartFromSnapshot];
const ABSENCES: &[Fault] = &[Fault::Stop, Fault::Partition];
const STALLS: &[Fault] = &[Fault::Stall, Fault::PauseWrites, Fault::RefuseWrites];

pub const OMISSIONS: &[Omission] = &[
    Omission {
        name: "gate",
        edits: &[("return redis.error_reply('NEWEPOCH the epoch has changed')", "")],
        matters_in: |run| run.has(&[Fault::Flush]),
        seed: 4,
        ..NOTHING
    },
    Omission {
        name: "grace-period",
        edits: &[("time >= state.not_before", "true")],
        matters_in: |run| {
            run.deployment == Name && run.has(RESTARTS) && run.has(ABSENCES) && run.clients[0].ttl > LONG_GRACE
        },
        seed: 1456,
        ..NOTHING
    },
    Omission {
        name: "quiet-window-of-an-epoch",
        edits: &[("state.left == 0", "true")],
        matters_in: |run| run.has(&[Fault::Flush]),
        seed: 57,
        ..NOTHING
    },
    Omission {
        name: "roll-of-holders",
        edits: &[("or all_holders_have_reclaimed()", "or true"), ("and has_straggler() then", "and false then")],
        matters_in: |run| run.has(&[Fault::Flush]) && run.has(ABSENCES),
        seed: 202,
        ..NOTHING
    },
    Omission {
        name: "server-identity",
        edits: &[("or is_another_server()", "")],
        matters_in: |run| run.has(&[Fault::RestartFromSnapshot, Fault::Failover]),
        seed: 61,
        ..NOTHING
    },
    Omission {
        name: "signature",
        edits: &[("return caller.foreign == state.signature or", "return")],
        matters_in: |run| {
            run.has(&[Fault::RestartFromSnapshot]) && run.clients.iter().all(|client| client.dsn.contains("-info"))
        },
        seed: 92_003,
        ..NOTHING
    },
    Omission {
        name: "pool-fingerprint",
        edits: &[("or caller.pool and caller.pool ~= state.pool", "")],
        matters_in: |run| matches!(run.deployment, Pool { shards: 2.., .. }) && run.has(&[Fault::Flush]),
        seed: 1585,
        ..NOTHING
    },
    Omission {
        name: "time-counts-only-while-writes-are-taken",
        edits: &[("call('PERSIST', key)", ""), ("math.min(now() - state.ticked, 100)", "now() - state.ticked")],
        matters_in: |run| run.deployment == Address && run.has(&[Fault::Flush]) && run.has(&[Fault::RefuseWrites]),
        seed: 68_967,
        ..NOTHING
    },
    Omission {
        name: "overdue-writer",
        edits: &[("elseif mode == 'w' and detached(recorded) then", "elseif mode == 'w' then")],
        matters_in: |run| run.deployment == Address && run.outlasts_a_lease(STALLS),
        seed: 99,
        ..NOTHING
    },
    Omission {
        name: "overdue-reader",
        edits: &[("if marked(reader) and (detached(reader) or", "if marked(reader) and (true or")],
        matters_in: |run| run.deployment == Address && run.outlasts_a_lease(STALLS) && run.jobs.contains(&Job::Share),
        seed: 957,
        ..NOTHING
    },
    Omission {
        name: "restoring-an-evicted-writer",
        edits: &[("put(lock, recorded, ends - now())", "")],
        matters_in: |run| run.has(&[Fault::Evict]),
        seed: 11,
        ..NOTHING
    },
    Omission {
        name: "restoring-evicted-readers",
        edits: &[("call('ZADD', lock.key, whole(ends), reader)", "")],
        matters_in: |run| {
            run.has(&[Fault::Evict]) && run.eviction == Eviction::Volatile && run.jobs.contains(&Job::Share)
        },
        seed: 468,
        ..NOTHING
    },
    Omission {
        name: "reclaiming-over-a-snapshot",
        edits: &[("if lock.taken and not ours(lock) or", "if lock.taken or")],
        matters_in: |run| run.deployment == Address && run.has(&[Fault::RestartFromSnapshot]),
        seed: 332,
        ..NOTHING
    },
    Omission {
        name: "rank-of-a-reclaim",
        edits: &[("theirs + 0 > rank", "false")],
        matters_in: |run| {
            run.deployment == Address && run.has(&[Fault::RestartEmpty]) && run.outlasts_a_lease(ABSENCES)
        },
        seed: 34_845,
        ..NOTHING
    },
    Omission {
        name: "waiting-for-a-holder-that-reconnects",
        edits: &[("and has_straggler() then", "and false then")],
        matters_in: |run| run.has(&[Fault::Flush]) && run.has(&[Fault::Partition]),
        seed: 17_429,
        ..NOTHING
    },
    Omission {
        name: "waiting-for-a-forced-holder",
        edits: &[("notify(holder, 'x')) and 1 or 2", "notify(holder, 'x')) and 1 or 1")],
        matters_in: |run| {
            run.deployment == Address
                && run.has(&[Fault::Flush])
                && run.jobs.contains(&Job::Force)
                && run.clients[0].polls
        },
        seed: 10_195,
        ..NOTHING
    },
    Omission {
        name: "clock-in-a-fence",
        edits: &[("+ 1, select(2, now()), floor)", "+ 1, floor)"), ("fence / 1000 - now() + 10000", "10000")],
        matters_in: |run| run.has(&[Fault::Flush]) && run.jobs.contains(&Job::Fence),
        seed: 39,
        ..NOTHING
    },
    Omission {
        name: "limit-of-a-semaphore",
        edits: &[("return taken < limit and", "return taken <= limit and")],
        matters_in: |run| run.jobs.contains(&Job::Share),
        seed: 3,
        ..NOTHING
    },
    Omission {
        name: "promoting-only-a-lone-reader",
        edits: &[("call('ZCARD', lock.key) > 1 then\nput(lock, mine, ttl, true)", "false then")],
        matters_in: |run| run.jobs.contains(&Job::Share) && run.jobs.contains(&Job::ChangeMode),
        seed: 3,
        ..NOTHING
    },
    Omission {
        name: "spending-a-token",
        edits: &[(
            "local mine = find(lock, arguments.from) or",
            "local mine = find(lock, arguments.from) or lock.writer or",
        )],
        matters_in: |run| run.jobs.contains(&Job::Detach),
        seed: 6,
        ..NOTHING
    },
    Omission {
        name: "release-reports-a-loss",
        edits: &[("return all and 1 or call('GET', receipt)", "return 1 or call('GET', receipt)")],
        matters_in: |run| run.jobs.contains(&Job::Force) && run.has_in_dsn("-channels"),
        seed: 302,
        ..NOTHING
    },
    Omission {
        name: "reaping-a-dead-holder",
        edits: &[("if arguments.reap and lock.overdue then", "if false then")],
        matters_in: |run| run.has(&[Fault::Kill]),
        seed: 36,
        ..NOTHING
    },
    Omission {
        name: "new-connection-to-the-address",
        distort: |command, reply| {
            if command[0] == b"PTTL" && text(&command[1]).contains("reached:") {
                *reply = Reply::Int(10_000);
            }
        },
        matters_in: |run| matches!(run.deployment, Name | TcpProxy) && run.has(&[Fault::Failover]),
        seed: 18,
        ..NOTHING
    },
    Omission {
        name: "sentinels-beyond-the-dsn",
        distort: |command, reply| {
            if command[0] == b"SENTINEL" && has_word(command, 1, "sentinels") {
                *reply = Reply::Array(Vec::new());
            }
        },
        matters_in: |run| run.has_in_dsn("//10.0.0.6:6379/main") && run.outlasts_a_lease(&[Fault::Failover]),
        seed: 11_386,
        ..NOTHING
    },
];
