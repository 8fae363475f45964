//! A replica takes its master's place, and the host name, the proxy, the Sentinels or the cluster follow.

use super::super::history::UpsetKind;
use super::super::scenario::Deployment;
use super::super::server::Role;
use super::super::server::cluster::SHARDS;
use super::super::server::store::Store;
use super::World;
use crate::sys::clock::{MILLI, Nanos, SECOND};

/// For this long after the route has changed, a client may still write to the old master. Those writes are lost too.
const STALE_ROUTE: Nanos = SECOND;

/// What happens to the old master.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Crash,
    /// Some clients and a minority of the other nodes stay on its side.
    Partition,
    /// It runs on, and hears of the failover only later.
    Forced,
    /// Redis's `FAILOVER`: it pauses writes until the replica has caught up, and then steps down.
    Planned,
}

#[derive(Clone, Copy)]
struct Failover {
    old: usize,
    new: usize,
    cause: Cause,
    /// When the old master is back within reach, and learns what has happened.
    heals_at: Nanos,
}

impl World {
    /// The replica gets none of the writes of the last `lag`. Only a replica is promoted, so no route ever turns back
    /// to an earlier master that never became one.
    pub(super) fn fail_over(&mut self, old: usize, lag: Nanos, lasts: Nanos) {
        let shards = self.masters.len();
        let is_heir = |&node: &usize| node % shards == old % shards && self.server(node).role != Role::Master;
        let Some(new) = (0..self.deployment.stores()).find(is_heir).filter(|_| !self.is_rearranging) else { return };
        self.is_rearranging = true;
        let cause = self.dice.pick(&[Cause::Crash, Cause::Partition, Cause::Forced, Cause::Forced, Cause::Planned]);
        let failover = Failover { old, new, cause, heals_at: self.now() + lag + lasts };
        self.stage.trace(|| format!("FAULT n{new} will replace n{old}: {cause:?}"));
        if cause == Cause::Planned {
            self.pause_writes(old, lag + lasts + 1);
            return self.after(lag + lasts, move |world| {
                let data = world.server(old).store.clone();
                world.promote(failover, data, Vec::new());
            });
        }
        let data = self.server(old).store.clone();
        self.server(old).replicas_in_step = self.deployment.replicas() - 1;
        let election = if cause == Cause::Forced { 0 } else { self.dice.up_to(lasts / 2) };
        self.upset(UpsetKind::NewServer, lag + election, true);
        self.after(lag, move |world| {
            let minority = if cause == Cause::Partition { world.split(failover, election) } else { Vec::new() };
            if cause == Cause::Crash {
                world.restart(old, lasts, None);
            }
            world.after(election, move |world| world.promote(failover, data, minority));
        });
    }

    /// Returns the nodes on the old master's side. A few clients still reach both sides. Those on the other side are cut
    /// off from the master until the election is over.
    fn split(&mut self, Failover { old, new, heals_at, .. }: Failover, election: Nanos) -> Vec<usize> {
        let mut minority = vec![old];
        match self.deployment {
            Deployment::Sentinel { sentinels } => minority.extend(self.deployment.helpers().rev().take(sentinels / 2)),
            Deployment::Cluster => {
                let replicas = (0..self.nodes.len()).filter(|node| !self.masters.contains(node) && *node != new);
                minority.extend(replicas.filter(|_| self.dice.percent(60)));
            }
            _ => {}
        }
        for process in 0..self.processes.len() {
            let Some(is_in_minority) = self.dice.pick(&[Some(true), Some(false), Some(false), None]) else { continue };
            let far_side: Vec<_> =
                (0..self.nodes.len()).filter(|node| minority.contains(node) != is_in_minority).collect();
            self.stage.trace(|| format!("FAULT p{process} is cut off from the nodes {far_side:?}"));
            far_side.into_iter().for_each(|node| self.cut(process, node, heals_at));
            self.absence(process, if is_in_minority { heals_at - self.now() } else { election }, false);
        }
        minority
    }

    fn promote(&mut self, failover: Failover, data: Store, minority: Vec<usize>) {
        let Failover { old, new, cause, heals_at } = failover;
        self.stage.trace(|| format!("FAULT n{new} is promoted"));
        let mut server = self.server(new);
        (server.store, server.role, server.promoted_at) = (data, Role::Master, Some(self.now()));
        server.replicas_in_step = self.deployment.replicas() - 1;
        drop(server);
        let shard = old % self.masters.len();
        self.masters[shard] = new;
        let (now, mut settled_at) = (self.now(), heals_at);
        // News takes up to this long to reach a node.
        let gossip = self.dice.millis(&[5, 100, 2000]);
        self.upset(UpsetKind::NewServer, gossip + STALE_ROUTE, cause != Cause::Planned);
        let witnesses = match self.deployment {
            Deployment::Cluster => 0..self.nodes.len(),
            _ => self.deployment.helpers(),
        };
        for node in witnesses.filter(|&node| node != old) {
            let time = if minority.contains(&node) { heals_at } else { now } + self.dice.up_to(gossip);
            settled_at = settled_at.max(time);
            self.after(if node == new { 0 } else { time - now }, move |world| world.tell(node, failover));
        }
        self.begin_to_switch(failover);
        let is_prompt = cause == Cause::Forced && self.dice.percent(40);
        self.after(if is_prompt { 0 } else { heals_at - now }, move |world| world.demote(failover));
        self.after(settled_at - now + MILLI, Self::settle);
    }

    fn begin_to_switch(&mut self, Failover { old, new, cause, .. }: Failover) {
        match self.deployment {
            Deployment::TcpProxy if self.dice.percent(30) => self.hang_up_all(old),
            Deployment::Sentinel { .. } => {
                if let Some(leader) = &mut self.server(self.deployment.stores()).sentinel {
                    (leader.is_deposing, leader.promoted) = (true, Some(new));
                }
            }
            // The old master may believe that its replica has failed.
            Deployment::Cluster if cause == Cause::Partition && self.dice.percent(50) => {
                self.server(old).cluster.iter_mut().for_each(|view| _ = view.failed.insert(new));
            }
            _ => {}
        }
    }

    fn tell(&mut self, node: usize, Failover { old, new, cause, .. }: Failover) {
        self.stage.trace(|| format!("FAULT n{node} learns that n{new} is the master"));
        let server = &mut *self.server(node);
        if let Some(view) = &mut server.sentinel {
            (view.master, view.is_deposing, view.promoted) = (new, false, None);
            view.config_epoch += 1;
        }
        if let Some(view) = &mut server.cluster {
            view.masters[old % SHARDS] = new;
            view.failed.extend(matches!(cause, Cause::Crash | Cause::Partition).then_some(old));
        }
    }

    /// Behind a name or a proxy, nobody may ever tell the old master.
    fn demote(&mut self, failover: Failover) {
        let Failover { old, new, cause, .. } = failover;
        let demoted = [Role::Replica, Role::Replica, Role::WritableReplica, Role::StaleReplica];
        let role = match self.deployment {
            Deployment::Cluster => Role::Replica,
            Deployment::Name | Deployment::TcpProxy if cause != Cause::Planned && self.dice.percent(30) => return,
            _ => self.dice.pick(&demoted),
        };
        self.stage.trace(|| format!("FAULT n{old} becomes a {role:?}"));
        if self.deployment == Deployment::Cluster {
            self.tell(old, failover);
        }
        self.server(old).role = role;
        self.server(new).replicas_in_step = self.deployment.replicas();
        if self.dice.percent(30) {
            self.hang_up_all(old);
        }
        let delay = self.dice.up_to(3 * SECOND);
        self.after(delay, move |world| {
            if world.server(old).role != Role::Master {
                let data = world.server(new).store.clone();
                world.server(old).store = data;
            }
        });
    }

    fn settle(&mut self) {
        self.is_rearranging = false;
        for node in 0..self.nodes.len() {
            self.server(node).cluster.iter_mut().for_each(|view| view.failed.clear());
        }
    }
}
