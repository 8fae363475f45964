//! The faults that strike one server or one process.

use super::super::history::{Absence, IN_FLIGHT, Span, Upset, UpsetKind};
use super::super::scenario::{Deployment, Fault, LONGEST_WAIT_FOR_CALL, PlannedFault, PoolKind};
use super::super::server::Eviction;
use super::super::server::cluster::slot_of;
use super::super::server::store::Store;
use super::World;
use super::network::Direction;
use crate::sys::clock::{MILLI, Nanos, SECOND, seconds};

/// A cluster's node serves no keys for this long after it starts.
const CLUSTER_START: Nanos = 2 * SECOND;

impl World {
    pub(super) fn plan_faults(&mut self) {
        self.has_faults_planned = true;
        for (place, plan) in self.stage.scenario.faults.clone().into_iter().enumerate() {
            let wait = if plan.waits_for_call { LONGEST_WAIT_FOR_CALL } else { 0 };
            self.after(plan.at, move |world| _ = world.armed.insert(place));
            self.after(plan.at + wait, move |world| {
                if world.armed.remove(&place) {
                    let process = world.choose_process();
                    world.strike(plan, process);
                }
            });
        }
    }

    /// It comes before the request arrives, before the reply does, or just after that.
    pub(super) fn strike_during_call(&mut self, process: usize) {
        if let Some(place) = self.armed.pop_first() {
            let (plan, delay) = (self.stage.scenario.faults[place], self.dice.up_to(3 * self.stage.scenario.latency));
            self.after(delay, move |world| world.strike(plan, process));
        }
    }

    fn strike(&mut self, plan: PlannedFault, process: usize) {
        let PlannedFault { fault, lead, lasts, .. } = plan;
        let (node, until) = (self.choose_node(), self.now() + lasts);
        let (lead_s, lasts_s) = (seconds(lead), seconds(lasts));
        self.stage.trace(|| format!("FAULT {fault:?} on n{node} or p{process}, after {lead_s:.3} for {lasts_s:.3}"));
        self.stage.report.borrow_mut().count("faults", format!("{fault:?}"), 1);
        self.stage.history.borrow_mut().has_faults = true;
        match fault {
            Fault::RestartEmpty => self.restart_empty(node, lasts),
            Fault::RestartFromSnapshot => {
                let snapshot = self.server(node).store.clone();
                self.after(lead, move |world| world.restart(node, lasts, Some(snapshot)));
            }
            Fault::RestartWithData => {
                let node = self.or_bystanding_node(node);
                self.restart(node, lasts, None);
            }
            Fault::Flush if self.is_giving_a_slot_away(node) => {}
            Fault::Flush => self.flush(node),
            Fault::ScriptFlush => self.server(node).scripts.clear(),
            Fault::Evict => (0..3).for_each(|round| self.after(round * lasts / 2, move |world| world.evict(node))),
            Fault::Stall => {
                let node = self.or_bystanding_node(node);
                self.nodes[node].stalled_until = until.max(self.nodes[node].stalled_until);
                self.upset(UpsetKind::Stall, lasts, false);
            }
            Fault::PauseWrites => self.pause_writes(node, lasts),
            Fault::RefuseWrites => {
                self.server(node).refuses_writes_until = until;
                self.upset(UpsetKind::Stall, lasts, false);
            }
            Fault::StepClock => self.step_clock(node),
            Fault::Failover => self.fail_over(node, lead, lasts),
            Fault::MoveSlot => self.move_slot(node, lasts),
            Fault::DropConnections => {
                self.links_of(process).into_iter().for_each(|link| self.reset(link));
                self.absence(process, 0, true);
            }
            Fault::LoseReplies => {
                for link in self.hold_up(process, Direction::ToProcess, lasts) {
                    self.after(lasts - 1, move |world| world.reset(link));
                }
            }
            Fault::DelayRequests => _ = self.hold_up(process, Direction::ToNode, lasts),
            Fault::Partition => {
                let is_partial = self.dice.percent(30) && !matches!(self.deployment, Deployment::Pool { .. });
                let nodes = if is_partial { node..node + 1 } else { 0..self.nodes.len() };
                nodes.for_each(|node| self.cut(process, node, until));
                self.absence(process, lasts, false);
            }
            Fault::Stop => {
                self.processes[process].stopped_until = until.max(self.processes[process].stopped_until);
                self.absence(process, lasts, false);
            }
            Fault::Kill => self.kill(process, lasts),
        }
    }

    /// Mostly a master that has a name which the clients contend for.
    fn choose_node(&mut self) -> usize {
        let names = &self.stage.scenario.names;
        let key = names[self.dice.below(names.len())].identity.as_bytes();
        match self.deployment {
            Deployment::Cluster if self.dice.percent(25) => self.dice.pick(&self.masters),
            Deployment::Cluster => {
                let shard = self.server(self.masters[0]).cluster.as_ref().map(|view| view.shard_of(slot_of(key)));
                self.masters[shard.expect("a cluster's node has a view")]
            }
            Deployment::Pool { .. } if self.dice.percent(70) => self.pool_shard(key),
            Deployment::Pool { .. } | Deployment::RedLock { .. } => self.dice.below(self.deployment.stores()),
            _ => self.masters[0],
        }
    }

    /// Sometimes a node that has no locks. Only the last Sentinel ever fails, so the others can always hold an election.
    fn or_bystanding_node(&mut self, node: usize) -> usize {
        match self.deployment {
            Deployment::Sentinel { .. } if self.dice.percent(25) => self.nodes.len() - 1,
            Deployment::Cluster if self.dice.percent(25) => self.dice.below(self.nodes.len()),
            _ => node,
        }
    }

    /// Mostly a holder.
    fn choose_process(&mut self) -> usize {
        let history = self.stage.history.borrow();
        let holds = history.holds.iter().filter(|hold| hold.mode_at(self.now()).is_some());
        let holders: Vec<_> = holds.filter_map(|hold| hold.process).collect();
        if !holders.is_empty() && self.dice.percent(75) {
            return self.dice.pick(&holders);
        }
        self.dice.below(self.processes.len())
    }

    pub(super) fn upset(&self, kind: UpsetKind, lasts: Nanos, loses_data: bool) {
        let span = Span::new(self.now(), self.now() + lasts);
        self.stage.history.borrow_mut().upsets.push(Upset { span, kind, loses_data });
    }

    pub(super) fn absence(&self, process: usize, lasts: Nanos, closes_connections: bool) {
        let span = Span::new(self.now(), self.now() + lasts);
        self.stage.history.borrow_mut().absences.push(Absence { process, span, closes_connections });
    }

    pub(super) fn pause_writes(&mut self, node: usize, lasts: Nanos) {
        let mut server = self.server(node);
        server.paused_until = server.paused_until.max(self.now() + lasts);
        self.upset(UpsetKind::Stall, lasts, false);
    }

    /// twemproxy ejects a server once in a run. A second time would send keys back to a server that has kept them.
    fn restart_empty(&mut self, node: usize, lasts: Nanos) {
        let may_eject = matches!(self.deployment, Deployment::Pool { kind: PoolKind::Twemproxy, shards: 2.. });
        if may_eject && !self.pool.has_ejected && !self.nodes[node].is_down {
            self.pool.has_ejected = true;
            for (delay, ejected) in [(lasts / 10, Some(node)), (lasts + self.dice.up_to(SECOND), None)] {
                self.after(delay, move |world| {
                    world.stage.trace(|| format!("FAULT the pool's ejected server is now {ejected:?}"));
                    world.pool.ejected = ejected;
                    world.upset(UpsetKind::NewServer, 0, true);
                });
            }
        }
        self.restart(node, lasts, Some(Store::default()));
    }

    /// Without a snapshot, it comes back with all its data.
    pub(super) fn restart(&mut self, node: usize, lasts: Nanos, snapshot: Option<Store>) {
        if std::mem::replace(&mut self.nodes[node].is_down, true) {
            return;
        }
        let snapshot = snapshot.filter(|_| !self.is_giving_a_slot_away(node));
        self.stage.trace(|| format!("FAULT n{node} goes down"));
        self.hang_up_all(node);
        self.wake_pool();
        let (loading, run_id) = (self.dice.millis(&[0, 0, 100]), self.dice.number());
        let warm_up = if self.deployment == Deployment::Cluster { CLUSTER_START } else { loading };
        self.upset(UpsetKind::NewServer, lasts + warm_up, snapshot.is_some());
        self.after(lasts, move |world| {
            world.stage.trace(|| format!("FAULT n{node} is up"));
            (world.nodes[node].is_down, world.nodes[node].stalled_until) = (false, 0);
            let (now, server) = (world.now(), &mut *world.server(node));
            (server.run_id, server.started_at) = (run_id.into(), now as i64 + server.clock_offset);
            (server.loading_until, server.cluster_down_until) = (now + loading, now + CLUSTER_START);
            (server.paused_until, server.was_promoted, server.evicted_keys) = (0, false, 0);
            server.scripts.clear();
            if let Some(snapshot) = snapshot {
                server.store = snapshot;
            }
            if let Some(view) = server.cluster.as_ref().filter(|view| view.moving.is_none()) {
                server.store.entries.retain(|key, _| view.masters[view.shard_of(slot_of(key))] == node);
            }
        });
    }

    fn wake_pool(&mut self) {
        if let Deployment::Pool { shards, .. } = self.deployment {
            self.ask_for_turn(shards, 0);
        }
    }

    fn flush(&mut self, node: usize) {
        let mut server = self.server(node);
        server.store = Store::default();
        let listening = server.sessions.iter().filter(|(_, session)| !session.channels.is_empty());
        let listeners = listening.map(|(&link, _)| self.links[link].process).collect();
        self.upset(UpsetKind::Flush { listeners }, 0, true);
    }

    fn evict(&mut self, node: usize) {
        let (mut dice, chance) = (self.dice.fork(), self.dice.pick(&[50, 100]));
        let server = &mut *self.server(node);
        let (takes_any, before) = (server.eviction == Eviction::AllKeys, server.store.entries.len());
        server.store.entries.retain(|key, entry| {
            let is_evicted = (takes_any || entry.expires_at.is_some()) && dice.percent(chance);
            if is_evicted {
                self.stage.trace(|| format!("FAULT n{node} evicts {}", key.escape_ascii()));
            }
            !is_evicted
        });
        server.evicted_keys += before - server.store.entries.len();
        if takes_any {
            self.upset(UpsetKind::Eviction, 0, true);
        }
    }

    /// Where locks can pass to another server, a step forward on one is a step back for them.
    fn step_clock(&mut self, node: usize) {
        let step = self.dice.pick(&[-4000, -700, 700, 4000, 4000, 40_000]) * MILLI as i64;
        self.stage.trace(|| format!("FAULT the clock of n{node} steps by {} ms", step / MILLI as i64));
        let server = &mut *self.server(node);
        let millis = server.millis();
        server.store.remove_expired(millis);
        server.clock_offset += step;
        self.stage.history.borrow_mut().clock_steps += step.unsigned_abs();
        self.upset(UpsetKind::ClockStep { may_go_back: step < 0 || self.deployment.stores() > 1 }, 0, false);
    }

    fn links_of(&self, process: usize) -> Vec<usize> {
        let links = self.nodes.iter().flat_map(|node| &node.links);
        links.copied().filter(|&link| self.links[link].process == process).collect()
    }

    /// New connections work meanwhile.
    fn hold_up(&mut self, process: usize, direction: Direction, lasts: Nanos) -> Vec<usize> {
        let (links, until) = (self.links_of(process), self.now() + lasts);
        for &link in &links {
            let lane = &mut self.links[link].lanes[direction as usize];
            lane.held_until = lane.held_until.max(until);
        }
        self.absence(process, lasts, true);
        links
    }

    /// Another process with the same settings takes its place.
    fn kill(&mut self, process: usize, lasts: Nanos) {
        if !self.processes[process].is_alive() {
            return;
        }
        let now = self.now();
        self.processes[process].kill(now);
        for link in 0..self.links.len() {
            if self.links[link].process == process {
                self.end(link, Direction::ToNode);
            }
        }
        let settings = self.processes[process].settings.clone();
        self.after(lasts, |world| world.start_process(settings));
        let history = &mut *self.stage.history.borrow_mut();
        history.holds.iter_mut().filter(|hold| hold.process == Some(process)).for_each(|hold| hold.end(now));
        let unfinished = history.forces.iter_mut().filter(|force| force.process == process && force.call.to > now);
        unfinished.for_each(|force| force.call.to = now + IN_FLIGHT);
    }
}
