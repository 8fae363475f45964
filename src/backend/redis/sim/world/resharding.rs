//! A cluster's slot moves to another master, one key at a time.
//!
//! The manual names one limit here, which is therefore not drawn: a master loses its data, and one of its slots moves
//! before the holders have taken their locks back.

use super::super::excuses::LONG_GRACE;
use super::super::history::Span;
use super::super::server::cluster::{ClusterView, SHARDS, slot_of};
use super::World;
use crate::sys::clock::{MILLI, Nanos};

#[derive(Clone, Copy)]
struct Move {
    slot: usize,
    from: usize,
    to: usize,
    ends_at: Nanos,
}

impl World {
    /// The slot is that of one of the node's keys, mostly of a lock.
    pub(super) fn move_slot(&mut self, from: usize, lasts: Nanos) {
        let keys: Vec<_> = self.server(from).store.entries.keys().cloned().collect();
        let locks = self.stage.scenario.names.iter().map(|name| name.identity.as_bytes());
        let slots = keys.iter().map(Vec::as_slice).chain(locks).map(slot_of);
        let view = self.server(from).cluster.clone().expect("a cluster's node has a view");
        let slots: Vec<_> = slots.filter(|&slot| view.shard_of(slot) == from % SHARDS).collect();
        let lately = Span::new(self.now().saturating_sub(LONG_GRACE), self.now());
        let has_forgotten = self.stage.history.borrow().lost_data(lately);
        if slots.is_empty() || has_forgotten || std::mem::replace(&mut self.is_rearranging, true) {
            return;
        }
        let (slot, shard) = (self.dice.pick(&slots), (from + 1 + self.dice.below(SHARDS - 1)) % SHARDS);
        let to = self.masters[shard];
        self.stage.trace(|| format!("FAULT slot {slot} begins to move from n{from} to n{to}"));
        [from, to].into_iter().for_each(|node| self.change_view(node, |view| view.moving = Some((slot, shard))));
        let step = Move { slot, from, to, ends_at: self.now() + lasts };
        self.after(lasts / 4, move |world| world.move_key(step));
    }

    pub(super) fn is_giving_a_slot_away(&self, node: usize) -> bool {
        let moving = self.server(node).cluster.as_ref().and_then(|view| view.moving);
        moving.is_some_and(|(_, shard)| shard != node % SHARDS)
    }

    fn change_view(&self, node: usize, change: impl FnOnce(&mut ClusterView)) {
        change(self.server(node).cluster.as_mut().expect("a cluster's node has a view"));
    }

    fn takes_writes(&self, node: usize) -> bool {
        let server = self.server(node);
        let stops = [server.paused_until, server.refuses_writes_until, server.cluster_down_until];
        !self.nodes[node].is_down && stops.into_iter().fold(self.nodes[node].stalled_until, Nanos::max) <= self.now()
    }

    fn move_key(&mut self, step: Move) {
        let Move { slot, from, to, ends_at } = step;
        if !self.takes_writes(from) || !self.takes_writes(to) {
            return self.after(50 * MILLI, move |world| world.move_key(step));
        }
        let keys: Vec<_> = self.server(from).store.entries.keys().filter(|key| slot_of(key) == slot).cloned().collect();
        if keys.is_empty() {
            return self.hand_over(step);
        }
        let key = keys[self.dice.below(keys.len())].clone();
        self.stage.trace(|| format!("FAULT {} moves to n{to}", key.escape_ascii()));
        let mut entry = self.server(from).store.entries.remove(&key).expect("it was just listed");
        // MIGRATE sends the time that is left.
        entry.expires_at = entry.expires_at.map(|time| time - self.server(from).millis() + self.server(to).millis());
        self.server(to).store.entries.insert(key, entry);
        let delay = self.dice.up_to(ends_at.saturating_sub(self.now()) / 2);
        self.after(delay, move |world| world.move_key(step));
    }

    fn hand_over(&mut self, Move { slot, from, to, .. }: Move) {
        self.stage.trace(|| format!("FAULT slot {slot} is now on n{to}"));
        let gossip = self.dice.millis(&[5, 500]);
        let tell = move |view: &mut ClusterView| {
            view.moved.insert(slot, to % SHARDS);
            view.moving = None;
        };
        for node in 0..self.nodes.len() {
            let delay = if node == from || node == to { 0 } else { self.dice.up_to(gossip) };
            self.after(delay, move |world| world.change_view(node, tell));
        }
        self.after(gossip, |world| world.is_rearranging = false);
    }
}
