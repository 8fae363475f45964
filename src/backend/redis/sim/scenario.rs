//! What a seed stands for: the servers, the clients' settings, their work and the faults.

use super::dice::Dice;
use super::excuses::LONG_GRACE;
use super::server::{Eviction, address, cluster};
use crate::sys::clock::{FOR_EVER, MICRO, MILLI, Nanos, seconds};
use std::net::SocketAddr;
use std::ops::Range;

pub const TCP_PROXY: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::new(10, 0, 1, 1)), 6379);

pub const LONGEST_WAIT_FOR_CALL: Nanos = 1000 * MILLI;

#[derive(Debug)]
pub struct Scenario {
    pub deployment: Deployment,
    pub eviction: Eviction,
    pub is_redis_5: bool,
    pub is_monitored: bool,
    /// The servers start with the run, instead of hours before it.
    pub is_new: bool,
    /// The longest that a packet takes.
    pub latency: Nanos,
    /// The names that the clients contend for.
    pub names: Vec<Name>,
    pub clients: Vec<Settings>,
    pub jobs: Vec<Job>,
    /// The longest hold, in milliseconds. Brief ones make for many calls.
    pub longest_hold: u64,
    /// Faults begin with the run, instead of with the first hold.
    pub starts_at_once: bool,
    pub faults: Vec<PlannedFault>,
    /// For how long the clients work, from when the faults may begin.
    pub length: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deployment {
    Address,
    /// A host name that a failover moves.
    Name,
    TcpProxy,
    Sentinel {
        sentinels: usize,
    },
    Cluster,
    Pool {
        kind: PoolKind,
        shards: usize,
    },
    RedLock {
        nodes: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PoolKind {
    /// Hangs up on a command that it doesn't know, and may eject a server that is down.
    Twemproxy,
    /// Answers `INFO` for one shard.
    Envoy,
    /// Looks like one Redis, but refuses a script whose keys are in several slots.
    Slots,
}

#[derive(Debug)]
pub struct Name {
    pub identity: String,
    /// For its shared holds.
    pub limit: u32,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub dsn: String,
    pub ttl: Nanos,
    pub renew: bool,
    pub max_hold: Nanos,
    pub tasks: usize,
    /// It hears no messages, and so asks every few milliseconds while it waits.
    pub polls: bool,
    /// How many names of its own it holds throughout.
    pub ballast: usize,
    /// It has `grace=0`, and locks only a name of its own.
    pub is_bystander: bool,
}

/// What a client may do besides taking a lock for writing and releasing it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    Share,
    Batch,
    Extend,
    Fence,
    ChangeMode,
    Detach,
    Force,
    /// Drop an operation half-way, as a cancelled coroutine or a destructor does.
    Abandon,
}

#[derive(Clone, Copy, Debug)]
pub struct PlannedFault {
    pub fault: Fault,
    pub at: Nanos,
    /// How old a snapshot is, or how far a replica lags. The fault itself comes that long after `at`.
    pub lead: Nanos,
    pub lasts: Nanos,
    /// It waits a while for a client to begin a call, and then comes in the middle of that.
    pub waits_for_call: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    RestartEmpty,
    RestartFromSnapshot,
    RestartWithData,
    Flush,
    ScriptFlush,
    Evict,
    Stall,
    PauseWrites,
    RefuseWrites,
    StepClock,
    Failover,
    MoveSlot,
    DropConnections,
    LoseReplies,
    DelayRequests,
    Partition,
    Stop,
    Kill,
}

impl Deployment {
    fn draw(dice: &mut Dice) -> Self {
        match dice.below(16) {
            0..4 => Self::Address,
            4 => Self::Name,
            5 => Self::TcpProxy,
            6 => dice.pick(&[Self::Name, Self::TcpProxy]),
            7..9 => Self::Sentinel { sentinels: dice.pick(&[3, 3, 5]) },
            9..12 => Self::Cluster,
            12..14 => {
                // A seed of the last kind takes ten times as long.
                let kind = dice.pick(&[PoolKind::Twemproxy, PoolKind::Envoy]);
                let kind = if dice.percent(8) { PoolKind::Slots } else { kind };
                Self::Pool { kind, shards: dice.pick(&[1, 2, 3, 3]) }
            }
            _ => Self::RedLock { nodes: dice.pick(&[3, 3, 5]) },
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Pool { kind, .. } => format!("{kind:?} pool"),
            Self::Sentinel { .. } => "Sentinel".into(),
            Self::RedLock { .. } => "RedLock".into(),
            other => format!("{other:?}"),
        }
    }

    /// The servers that have keys come first among the nodes.
    pub fn stores(self) -> usize {
        match self {
            Self::Address => 1,
            Self::Name | Self::TcpProxy | Self::Sentinel { .. } => 3,
            Self::Cluster => cluster::NODES,
            Self::Pool { shards: count, .. } | Self::RedLock { nodes: count } => count,
        }
    }

    /// The other nodes: Sentinels, or a pool's proxy.
    pub fn helpers(self) -> Range<usize> {
        let count = match self {
            Self::Sentinel { sentinels } => sentinels,
            Self::Pool { .. } => 1,
            _ => 0,
        };
        self.stores()..self.stores() + count
    }

    /// How many each master has.
    pub fn replicas(self) -> usize {
        match self {
            Self::Name | Self::TcpProxy | Self::Sentinel { .. } => 2,
            Self::Cluster => 1,
            _ => 0,
        }
    }

    fn dsn(self, login: &str, options: &str, dice: &mut Dice) -> String {
        let plain = |host: String| format!("redis://{login}{host}?{options}");
        let mut some_of = |nodes: Range<usize>| {
            let (first, count) = (dice.below(nodes.len()), dice.pick(&[1, 2, nodes.len()]));
            let hosts = nodes.cycle().skip(first).take(count).map(|node| address(node).to_string());
            hosts.collect::<Vec<_>>().join(",")
        };
        match self {
            Self::Address => plain(address(0).to_string()),
            Self::Name => plain("master.test".into()),
            Self::TcpProxy => plain(TCP_PROXY.to_string()),
            Self::Pool { .. } => plain(address(self.stores()).to_string()),
            Self::Sentinel { .. } => format!("redis+sentinel://{login}{}/main?{options}", some_of(self.helpers())),
            Self::Cluster => format!("redis+cluster://{login}{}?{options}", some_of(0..cluster::NODES)),
            Self::RedLock { nodes } => {
                (0..nodes).map(|node| plain(address(node).to_string())).collect::<Vec<_>>().join(" ")
            }
        }
    }
}

impl Scenario {
    pub fn draw(dice: &mut Dice) -> Self {
        let deployment = Deployment::draw(dice);
        let has_slots = matches!(deployment, Deployment::Cluster | Deployment::Pool { kind: PoolKind::Slots, .. });
        let harshest = if has_slots { Eviction::Volatile } else { Eviction::AllKeys };
        let mut scenario = Self {
            deployment,
            eviction: dice.pick(&[Eviction::Never, Eviction::Never, Eviction::Volatile, harshest]),
            is_redis_5: dice.percent(5),
            is_monitored: dice.percent(15),
            is_new: dice.percent(5),
            latency: dice.pick(&[100, 500, 500, 5000]) * MICRO,
            names: (0..dice.pick(&[1, 1, 2])).map(|number| Name::draw(number, dice)).collect(),
            clients: Vec::new(),
            jobs: Job::draw_some(deployment, dice),
            longest_hold: dice.pick(&[1500, 60_000, 60_000, 60_000]),
            starts_at_once: dice.percent(5),
            faults: Vec::new(),
            length: 0,
        };
        scenario.clients = (0..dice.pick(&[2, 2, 3, 3, 4])).map(|_| scenario.draw_settings(false, dice)).collect();
        if dice.percent(15) {
            scenario.clients.push(scenario.draw_settings(true, dice));
        }
        scenario.faults = scenario.draw_faults(dice);
        let calm_at = scenario.faults.iter().map(PlannedFault::aftermath_ends_at).max();
        scenario.length = calm_at.unwrap_or(1000 * MILLI) + dice.about(&[1000, 2000, 4000]);
        scenario
    }

    pub fn has(&self, any_of: &[Fault]) -> bool {
        self.faults.iter().any(|plan| any_of.contains(&plan.fault))
    }

    /// Whether one of these faults lasts longer than the lease of the client that usually holds first.
    pub fn outlasts_a_lease(&self, any_of: &[Fault]) -> bool {
        self.faults.iter().any(|plan| any_of.contains(&plan.fault) && plan.lasts > self.clients[0].ttl)
    }

    pub fn has_in_dsn(&self, text: &str) -> bool {
        self.clients.iter().any(|client| client.dsn.contains(text))
    }

    fn draw_settings(&self, is_bystander: bool, dice: &mut Dice) -> Settings {
        let is_pool = matches!(self.deployment, Deployment::Pool { .. });
        let denied: String = ["-channels", "-info", "-pubsub"].into_iter().filter(|_| dice.percent(12)).collect();
        let has_user = !denied.is_empty() && !is_pool && !self.is_redis_5;
        let login = if has_user { format!("no{denied}:secret@") } else { String::new() };
        let timeout = seconds(dice.millis(&[300, 1000, 1000, 2000, 10_000]));
        let options = format!("timeout={timeout}{}", if is_bystander { "&grace=0" } else { "" });
        let ttl = dice.millis(&[1000, 1000, 2000, 2000, 5000, 5000, 5000, 15_000]);
        let (renew, has_max_hold) = (dice.percent(85), dice.percent(10));
        let ballast = match dice.below(1000) {
            _ if !renew || has_max_hold || is_bystander => 0,
            0 if !is_pool => 3000,
            0..5 => 300,
            5..40 => 20,
            _ => 0,
        };
        Settings {
            dsn: self.deployment.dsn(&login, &options, dice),
            ttl,
            renew,
            max_hold: if renew && has_max_hold { ttl + dice.up_to(2 * ttl) } else { FOR_EVER },
            tasks: dice.pick(&[1, 1, 1, 2]),
            polls: is_pool || self.is_redis_5 || has_user && denied.contains("-channels"),
            ballast,
            is_bystander,
        }
    }

    /// Half of the faults come while the one before lasts, or just after it.
    fn draw_faults(&self, dice: &mut Dice) -> Vec<PlannedFault> {
        use Fault::*;
        let mut kinds = vec![RestartEmpty, RestartFromSnapshot, RestartWithData, Flush, Flush, ScriptFlush, Stall];
        kinds.extend([PauseWrites, RefuseWrites, StepClock, DropConnections, LoseReplies, DelayRequests]);
        kinds.extend([Partition, Stop, Kill]);
        kinds.extend([Evict; 4].iter().filter(|_| self.eviction != Eviction::Never));
        kinds.extend([Failover; 8].iter().filter(|_| self.deployment.replicas() > 0));
        kinds.extend([MoveSlot; 5].iter().filter(|_| self.deployment == Deployment::Cluster));
        let mut faults: Vec<PlannedFault> = Vec::new();
        for _ in 0..dice.pick(&[0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 6]) {
            let fault = dice.pick(&kinds);
            let at = match faults.last().filter(|_| dice.percent(50)) {
                Some(last) => last.at + last.lead + dice.pick(&[0, last.lasts / 2, last.lasts]) + dice.about(&[4, 500]),
                None => dice.about(&[100, 1000, 1000, 3000]),
            };
            let lead = match fault {
                RestartFromSnapshot => dice.about(&[200, 2000, 4000]),
                Failover => dice.about(&[0, 50, 1000, 3000]),
                _ => 0,
            };
            let lasts = match fault {
                Flush | ScriptFlush | StepClock | DropConnections => 0,
                _ => dice.about(&[20, 200, 800, 2600, 4000, 9000]),
            };
            let waits_for_call = lead == 0 && dice.percent(30);
            // A holder that is away just then puts a grace period to the test.
            if !waits_for_call && !fault.strikes_a_process() && dice.percent(30) {
                let at = (at + lead + dice.pick(&[0, lasts])).saturating_sub(dice.up_to(100 * MILLI));
                let (fault, lasts) = (dice.pick(&[Stop, Partition]), dice.about(&[200, 1400, 4000, 8000]));
                faults.push(PlannedFault { fault, at, lead: 0, lasts, waits_for_call });
            }
            faults.push(PlannedFault { fault, at, lead, lasts, waits_for_call });
        }
        faults
    }
}

impl PlannedFault {
    /// When it is over, and so is the grace period that it causes.
    fn aftermath_ends_at(&self) -> Nanos {
        use Fault::*;
        let is_new_server = matches!(self.fault, RestartEmpty | RestartFromSnapshot | Failover);
        let delay = if self.waits_for_call { LONGEST_WAIT_FOR_CALL } else { self.lead };
        self.at + delay + self.lasts + if is_new_server { LONG_GRACE } else { 0 }
    }
}

impl Fault {
    fn strikes_a_process(self) -> bool {
        use Fault::*;
        matches!(self, DropConnections | LoseReplies | DelayRequests | Partition | Stop | Kill)
    }
}

impl Name {
    fn draw(number: usize, dice: &mut Dice) -> Self {
        Self { identity: format!("sl:lock{number}-{}", dice.below(100)), limit: dice.pick(&[2, u32::MAX]) }
    }
}

impl Job {
    fn draw_some(deployment: Deployment, dice: &mut Dice) -> Vec<Self> {
        use Job::*;
        let is_red_lock = matches!(deployment, Deployment::RedLock { .. });
        let all = [Share, Batch, Extend, Fence, ChangeMode, Detach, Force, Abandon].into_iter();
        all.filter(|job| {
            dice.percent(if *job == Force { 20 } else { 35 }) && !(is_red_lock && matches!(job, Share | ChangeMode))
        })
        .collect()
    }
}
