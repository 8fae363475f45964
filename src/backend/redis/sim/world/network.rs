//! TCP connections between processes and nodes. What is sent arrives in order, or the connection ends.

use super::super::scenario::TCP_PROXY;
use super::super::server::address;
use super::super::server::resp::Bytes;
use super::{Event, World};
use crate::net::simulated::{Inbox, Request};
use crate::sys::clock::Nanos;
use crate::sys::locked;
use futures_channel::oneshot;
use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Direction {
    ToNode,
    ToProcess,
}

#[derive(Default)]
pub struct Link {
    pub process: usize,
    pub node: usize,
    inbox: Arc<Inbox>,
    /// By direction.
    pub lanes: [Lane; 2],
    /// What has reached the node, and how much of that it has read.
    pub input: Bytes,
    pub read: usize,
    /// The process's end of the connection has reached the node.
    pub is_hung_up: bool,
    /// What the node sends at the end of its turn.
    pub output: Bytes,
    /// When the `WAIT` that it is in ends.
    pub waits_until: Option<Nanos>,
}

#[derive(Default)]
pub struct Lane {
    packets: VecDeque<(Nanos, Packet)>,
    pub held_until: Nanos,
    has_ended: bool,
}

enum Packet {
    Bytes(Bytes),
    End,
}

impl World {
    pub(super) fn latency(&mut self) -> Nanos {
        let half = self.stage.scenario.latency / 2;
        half + self.dice.up_to(half)
    }

    fn cut_until(&self, process: usize, node: usize) -> Nanos {
        self.cuts.get(&(process, node)).copied().unwrap_or(0)
    }

    pub(super) fn cut(&mut self, process: usize, node: usize, until: Nanos) {
        self.cuts.insert((process, node), until.max(self.cut_until(process, node)));
    }

    pub(super) fn carry_out(&mut self, process: usize, request: Request) {
        let link_of = |inbox: Arc<Inbox>| locked(&inbox).link;
        match request {
            Request::Send(inbox, bytes) => self.send(link_of(inbox), Direction::ToNode, self.now(), bytes),
            Request::Close(inbox) => self.end(link_of(inbox), Direction::ToNode),
            Request::Connect(to, inbox, accept) => self.connect(process, to, inbox, accept),
            Request::LookUp(_, answer) => {
                let (delay, ip) = (self.latency(), address(self.masters[0]).ip());
                self.after(delay, move |world| {
                    let _ = answer.send(ip);
                    world.wake(process, 0);
                });
            }
            Request::Drive(_) => unreachable!("a process drives its own reactor"),
        }
    }

    fn connect(&mut self, process: usize, to: SocketAddr, inbox: Arc<Inbox>, accept: oneshot::Sender<()>) {
        let node = (0..self.nodes.len()).find(|&node| address(node) == to);
        let link = self.links.len();
        assert!(node.is_some() || to == TCP_PROXY, "nothing listens at {to}");
        locked(&inbox).link = link;
        self.links.push(Link { process, node: node.unwrap_or(self.masters[0]), inbox, ..Link::default() });
        let round_trip = self.latency() + self.latency();
        self.after(round_trip, move |world| world.accept(link, node.is_none(), accept));
    }

    /// A TCP proxy accepts a connection before it finds that its server is down.
    fn accept(&mut self, link: usize, is_proxied: bool, accept: oneshot::Sender<()>) {
        if is_proxied {
            self.links[link].node = self.masters[0];
        }
        let Link { process, node, .. } = self.links[link];
        if let Some(delay @ 1..) = self.cut_until(process, node).checked_sub(self.now()) {
            return self.after(delay, move |world| world.accept(link, is_proxied, accept));
        }
        let is_down = self.nodes[node].is_down;
        self.stage.trace(|| format!("  p{process} {} n{node} as c{link}", if is_down { "misses" } else { "reaches" }));
        if is_down {
            self.end(link, Direction::ToProcess);
        } else if !self.links[link].lanes[Direction::ToNode as usize].has_ended {
            self.nodes[node].links.push(link);
        }
        if !is_down || is_proxied {
            let _ = accept.send(());
        }
        self.wake(process, 0);
    }

    pub(super) fn send(&mut self, link: usize, direction: Direction, time: Nanos, bytes: Bytes) {
        self.post(link, direction, time, Packet::Bytes(bytes));
    }

    pub(super) fn end(&mut self, link: usize, direction: Direction) {
        self.post(link, direction, self.now(), Packet::End);
    }

    fn post(&mut self, link: usize, direction: Direction, time: Nanos, packet: Packet) {
        let (arrival, lane) = (time + self.latency(), &mut self.links[link].lanes[direction as usize]);
        if !lane.has_ended {
            lane.has_ended = matches!(packet, Packet::End);
            lane.packets.push_back((arrival, packet));
            self.schedule(arrival, Event::Arrive(link, direction));
        }
    }

    /// The node forgets the connection, with what it has yet to read or send.
    pub(super) fn hang_up(&mut self, link: usize) {
        let Link { process, node, .. } = self.links[link];
        self.stage.trace(|| format!("  c{link} of p{process} ends at n{node}"));
        self.nodes[node].links.retain(|&other| other != link);
        self.server(node).sessions.remove(&link);
        self.end(link, Direction::ToProcess);
    }

    pub(super) fn hang_up_all(&mut self, node: usize) {
        self.nodes[node].links.clone().into_iter().for_each(|link| self.hang_up(link));
    }

    /// Replies that are on their way are lost too.
    pub(super) fn reset(&mut self, link: usize) {
        let lane = &mut self.links[link].lanes[Direction::ToProcess as usize];
        lane.packets.retain(|(_, packet)| matches!(packet, Packet::End));
        self.hang_up(link);
    }

    pub(super) fn arrive(&mut self, number: usize, direction: Direction) {
        let Link { process, node, .. } = self.links[number];
        let (now, cut_until) = (self.now(), self.cut_until(process, node));
        let link = &mut self.links[number];
        let lane = &mut link.lanes[direction as usize];
        let held_until = lane.held_until.max(cut_until);
        if now < held_until {
            return self.schedule(held_until, Event::Arrive(number, direction));
        }
        while lane.packets.front().is_some_and(|packet| packet.0 <= now) {
            let reads_due = &mut self.processes[process].reads_due;
            match (direction, lane.packets.pop_front().expect("it has a first").1) {
                (Direction::ToNode, Packet::Bytes(bytes)) => link.input.extend(bytes),
                (Direction::ToNode, Packet::End) => link.is_hung_up = true,
                (Direction::ToProcess, Packet::Bytes(bytes)) => {
                    locked(&link.inbox).bytes.extend(bytes);
                    *reads_due = 1.max(*reads_due);
                }
                (Direction::ToProcess, Packet::End) => (locked(&link.inbox).has_ended, *reads_due) = (true, 2),
            }
        }
        match direction {
            Direction::ToNode => self.ask_for_turn(node, now),
            Direction::ToProcess => self.wake(process, now),
        }
    }
}
