//! A node's event loop: in each turn it reads a little from every connection, runs the commands, and then replies.

use super::super::scenario::Deployment;
use super::super::server::resp::{Bytes, Command, Reply, read_command};
use super::super::server::{Server, store};
use super::network::Direction;
use super::{Event, World};
use crate::sys::clock::{FOR_EVER, MICRO, MILLI, Nanos};

/// How much Redis reads from one client in a turn.
const READ_SIZE: usize = 16 << 10;
const COMMAND_TIME: Nanos = 5 * MICRO;
/// How much of an argument or a reply a trace shows.
const SHOWN: usize = 160;

impl World {
    pub(super) fn ask_for_turn(&mut self, node: usize, time: Nanos) {
        let time = time.max(self.nodes[node].stalled_until).max(self.server(node).now);
        if time < self.nodes[node].turn_at {
            self.nodes[node].turn_at = time;
            self.schedule(time, Event::Turn(node));
        }
    }

    pub(super) fn take_turn(&mut self, node: usize) {
        if self.nodes[node].turn_at != self.now() {
            return;
        }
        self.nodes[node].turn_at = FOR_EVER;
        if self.now() < self.nodes[node].stalled_until {
            return self.ask_for_turn(node, 0);
        }
        let mut links = self.nodes[node].links.clone();
        if !links.is_empty() {
            let first = self.dice.below(links.len());
            links.rotate_left(first);
        }
        let mut next = links.into_iter().map(|link| self.serve(node, link)).min().unwrap_or(FOR_EVER);
        if self.is_pool_proxy(node) {
            next = next.min(self.run_pool());
        }
        self.send_replies(node);
        self.ask_for_turn(node, next);
    }

    fn is_pool_proxy(&self, node: usize) -> bool {
        matches!(self.deployment, Deployment::Pool { .. }) && node == self.deployment.stores()
    }

    /// Returns when the connection needs another turn.
    fn serve(&mut self, node: usize, number: usize) -> Nanos {
        let link = &mut self.links[number];
        let was_at_end = link.read == link.input.len();
        link.read = link.input.len().min(link.read + READ_SIZE);
        let (mut used, mut blocked_until) = (0, None);
        while let Some((command, length)) = read_command(&self.links[number].input[used..self.links[number].read]) {
            blocked_until = self.blocks_until(node, number, &command);
            if blocked_until.is_some() {
                break;
            }
            used += length;
            if !self.is_pool_proxy(node) {
                let reply = self.execute(node, number, &command);
                self.write(number, &reply);
                self.publish(node);
            } else if !self.forward(number, command) {
                self.hang_up(number);
                return FOR_EVER;
            }
        }
        let link = &mut self.links[number];
        link.input.drain(..used);
        link.read -= used;
        if link.is_hung_up && was_at_end {
            self.hang_up(number);
            return FOR_EVER;
        }
        if link.is_hung_up || link.read < link.input.len() { 0 } else { blocked_until.unwrap_or(FOR_EVER) }
    }

    fn blocks_until(&mut self, node: usize, link: usize, command: &Command) -> Option<Nanos> {
        let server = self.server(node);
        let number = |at: usize| store::integer(&command[at]).expect("a number") as u64;
        if command[0] != b"WAIT" {
            return server.postpones(command).then_some(server.paused_until);
        }
        let is_satisfied = server.replicas_in_step as u64 >= number(1);
        drop(server);
        let (now, waits_until) = (self.now(), &mut self.links[link].waits_until);
        let end = waits_until.take().unwrap_or(now + number(2) * MILLI);
        *waits_until = Some(end).filter(|&end| now < end && !is_satisfied);
        *waits_until
    }

    pub(super) fn execute(&mut self, node: usize, connection: usize, command: &[Bytes]) -> Reply {
        self.server(node).now += COMMAND_TIME;
        self.commands += 1;
        let mut reply = Server::execute(&self.nodes[node].server, connection, command);
        (self.omission.distort)(command, &mut reply);
        let writes = self.server(node).writes.as_mut().map(std::mem::take).unwrap_or_default();
        self.stage.trace(|| {
            let from =
                self.links.get(connection).map_or("pool".into(), |link| format!("p{} c{connection}", link.process));
            let writes: String = writes.iter().map(|write| format!("\n{:20}{}", "", show(write))).collect();
            let mut bytes = Bytes::new();
            reply.write(true, &mut bytes);
            format!("    n{node} < {from}: {} => {}{writes}", show(command), show(&[bytes]).replace("\\r\\n", " "))
        });
        reply
    }

    pub(super) fn write(&mut self, link: usize, reply: &Reply) {
        let is_resp3 = self.server(self.links[link].node).sessions.get(&link).is_some_and(|session| session.is_resp3);
        reply.write(is_resp3, &mut self.links[link].output);
    }

    /// A cluster passes messages on to all its nodes, and a pool to its proxy.
    pub(super) fn publish(&mut self, origin: usize) {
        let published = std::mem::take(&mut self.server(origin).published);
        for (channel, message) in published {
            let nodes = match self.deployment {
                Deployment::Cluster => 0..self.nodes.len(),
                Deployment::Pool { .. } => self.deployment.helpers(),
                _ => origin..origin + 1,
            };
            let push = Reply::Push(vec![Reply::bulk("message"), Reply::bulk(&channel), Reply::Bulk(message)]);
            for node in nodes {
                let listeners: Vec<_> = self.server(node).subscribers(&channel).collect();
                listeners.iter().for_each(|&link| self.write(link, &push));
                if node != origin && !listeners.is_empty() {
                    self.ask_for_turn(node, 0);
                }
            }
        }
    }

    fn send_replies(&mut self, node: usize) {
        let time = self.server(node).now;
        for at in 0..self.nodes[node].links.len() {
            let link = self.nodes[node].links[at];
            let output = std::mem::take(&mut self.links[link].output);
            if !output.is_empty() {
                self.send(link, Direction::ToProcess, time, output);
            }
        }
    }
}

/// Shortens tokens and digests to their ends.
fn show(words: &[Bytes]) -> String {
    let shorten = |run: &[u8]| match run.len() {
        24.. if run[0].is_ascii_hexdigit() => [&run[..4], b"~", &run[run.len() - 3..]].concat(),
        _ => run.to_vec(),
    };
    let show_word = |word: &Bytes| {
        let runs = word.chunk_by(|one, next| one.is_ascii_hexdigit() == next.is_ascii_hexdigit());
        runs.flat_map(shorten).take(SHOWN).collect::<Bytes>().escape_ascii().to_string()
    };
    let mut words: Vec<_> = words.iter().take(30).cloned().collect();
    if words[0] == b"EVAL" {
        words[1] = sha1_smol::Sha1::from(&words[1]).digest().to_string().into();
    }
    words.iter().map(show_word).collect::<Vec<_>>().join(" ")
}
