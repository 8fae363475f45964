//! The processes, servers and connections of one run, and the queue of events that moves them.

mod failover;
mod faults;
mod network;
mod pool;
mod resharding;
mod serving;

use super::dice::Dice;
use super::omissions::Omission;
use super::process::Process;
use super::report::Violation;
use super::scenario::{Deployment, Settings};
use super::server::cluster::{self, ClusterView};
use super::server::sentinel::SentinelView;
use super::server::{Role, Server};
use super::stage::Stage;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos, SECOND};
use network::{Direction, Link};
use pool::Pool;
use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The faults begin by then even if nobody has been granted a lock.
const LATEST_START: Nanos = 12 * SECOND;
/// Longer than any name may stay taken after the work has ended.
const OVERTIME: Nanos = 400 * SECOND;
const MOST_EVENTS: u64 = 5_000_000;

pub struct World {
    stage: Rc<Stage>,
    deployment: Deployment,
    omission: &'static Omission,
    dice: Dice,
    /// By time, and then in the order in which they were added.
    events: BTreeMap<(Nanos, u64), Event>,
    events_added: u64,
    commands: usize,
    processes: Vec<Process>,
    nodes: Vec<Node>,
    links: Vec<Link>,
    /// Until when nothing passes between a process and a node.
    cuts: BTreeMap<(usize, usize), Nanos>,
    /// By shard. Outside a cluster there is one, to which the host name or the TCP proxy leads.
    masters: Vec<usize>,
    pool: Pool,
    has_faults_planned: bool,
    /// The faults that wait for a call, by their places in the scenario.
    armed: BTreeSet<usize>,
    /// A failover or the move of a slot is under way. There is one at a time.
    is_rearranging: bool,
}

struct Node {
    server: Rc<RefCell<Server>>,
    is_down: bool,
    stalled_until: Nanos,
    /// When it next looks at its connections.
    turn_at: Nanos,
    links: Vec<usize>,
}

enum Event {
    Run(usize),
    Turn(usize),
    Arrive(usize, Direction),
    Other(Box<dyn FnOnce(&mut World)>),
}

impl World {
    pub fn new(stage: &Rc<Stage>, omission: &'static Omission, mut dice: Dice) -> Self {
        let deployment = stage.scenario.deployment;
        let masters: Vec<_> = (0..if deployment == Deployment::Cluster { cluster::SHARDS } else { 1 }).collect();
        let node = |node| {
            let is_replica = deployment.replicas() > 0 && (masters.len()..deployment.stores()).contains(&node);
            let role = if is_replica { Role::Replica } else { Role::Master };
            let server =
                Rc::new(RefCell::new(Server { role, edits: omission.edits, ..new_server(stage, node, &mut dice) }));
            Node { server, is_down: false, stalled_until: 0, turn_at: FOR_EVER, links: Vec::new() }
        };
        Self {
            nodes: (0..deployment.helpers().end).map(node).collect(),
            stage: Rc::clone(stage),
            deployment,
            omission,
            events: BTreeMap::new(),
            events_added: 0,
            commands: 0,
            processes: Vec::new(),
            links: Vec::new(),
            cuts: BTreeMap::new(),
            masters,
            pool: Pool::new(&mut dice),
            dice,
            has_faults_planned: false,
            armed: BTreeSet::new(),
            is_rearranging: false,
        }
    }

    /// Goes on until every task has ended.
    pub fn run(&mut self) {
        for settings in self.stage.scenario.clients.clone() {
            self.start_process(settings);
        }
        self.after(if self.stage.scenario.starts_at_once { 0 } else { LATEST_START }, |world| world.stage.begin());
        while self.now() < self.stage.ends_at.get() || self.processes.iter().any(Process::is_busy) {
            let Some(((time, _), event)) = self.events.pop_first() else { break };
            if time > self.stage.ends_at.get().saturating_add(OVERTIME) || self.events_added > MOST_EVENTS {
                break;
            }
            self.stage.now.set(time);
            match event {
                Event::Run(process) => self.run_process(process),
                Event::Turn(node) => self.take_turn(node),
                Event::Arrive(link, direction) => self.arrive(link, direction),
                Event::Other(act) => act(self),
            }
            if !self.has_faults_planned && self.stage.ends_at.get() != FOR_EVER {
                self.plan_faults();
            }
        }
        self.stage.report.borrow_mut().count("commands", self.deployment.label(), self.commands);
        if let Some(process) = self.processes.iter().position(Process::is_busy) {
            self.stage.violation(Violation::Stuck, format!("a call of p{process} never returned"));
        }
    }

    fn now(&self) -> Nanos {
        self.stage.now.get()
    }

    fn server(&self, node: usize) -> RefMut<'_, Server> {
        let mut server = self.nodes[node].server.borrow_mut();
        server.now = server.now.max(self.now());
        server
    }

    fn schedule(&mut self, time: Nanos, event: Event) {
        self.events_added += 1;
        self.events.insert((time.max(self.now()), self.events_added), event);
    }

    fn after(&mut self, delay: Nanos, act: impl FnOnce(&mut Self) + 'static) {
        self.schedule(self.now() + delay, Event::Other(Box::new(act)));
    }

    fn start_process(&mut self, settings: Settings) {
        let number = self.processes.len();
        self.stage.trace(|| format!("p{number} starts with {settings:?}"));
        self.processes.push(Process::new(&self.stage, number, settings, &mut self.dice));
        self.wake(number, self.now());
    }

    fn wake(&mut self, process: usize, time: Nanos) {
        let time = time.max(self.processes[process].stopped_until).max(self.now());
        if time < self.processes[process].wakes_at {
            self.processes[process].wakes_at = time;
            self.schedule(time, Event::Run(process));
        }
    }

    fn run_process(&mut self, number: usize) {
        let (now, process) = (self.now(), &mut self.processes[number]);
        if process.wakes_at != now || !process.is_alive() {
            return;
        }
        process.wakes_at = FOR_EVER;
        if now < process.stopped_until {
            return self.wake(number, now);
        }
        let (requests, next) = process.run(now);
        requests.into_iter().for_each(|request| self.carry_out(number, request));
        self.wake(number, next);
        if self.stage.has_new_call.take() {
            self.strike_during_call(number);
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.processes.iter_mut().for_each(|process| process.kill(self.stage.now.get()));
    }
}

fn new_server(stage: &Stage, node: usize, dice: &mut Dice) -> Server {
    let (scenario, deployment) = (&stage.scenario, stage.scenario.deployment);
    let (sentinels, replicas) = (deployment.helpers(), deployment.replicas());
    let is_sentinel = matches!(deployment, Deployment::Sentinel { .. }) && sentinels.contains(&node);
    let clock_offset = dice.up_to(20 * MILLI) as i64;
    let view = SentinelView {
        own_node: node,
        sentinels,
        replicas,
        master: 0,
        config_epoch: 0,
        is_deposing: false,
        promoted: None,
    };
    Server {
        node,
        clock_offset,
        run_id: dice.number().into(),
        started_at: clock_offset - if scenario.is_new { 0 } else { 10_000 * SECOND as i64 },
        replicas_in_step: replicas,
        eviction: scenario.eviction,
        is_redis_5: scenario.is_redis_5,
        is_monitored: scenario.is_monitored,
        cluster: (deployment == Deployment::Cluster).then(|| ClusterView::new(node)),
        sentinel: is_sentinel.then_some(view),
        writes: stage.lines.is_some().then(Vec::new),
        ..Server::default()
    }
}
