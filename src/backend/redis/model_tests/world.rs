//! The server, the clients and the network between them; the faults; and an observer who sees everything.

use super::client::{Client, Command, Connection, Message, Phase};
use super::server::{Data, Reclaimed, RollCall, Server};
use super::{ClientId, Fault, LATE, LEAST_GRACE, Limit, Setup, Ticks};
use std::mem;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Possible only when the server has served all that can reach it. Slowness is therefore always a fault.
    Tick,
    Serve(ClientId),
    Lock(ClientId),
    TimeOut(ClientId),
    Release(ClientId),
    /// The client matters only to faults of the network.
    Inflict(Fault, ClientId),
    /// From now on the replica gets nothing.
    ReplicaFallsBehind,
    ServerResumes,
    LinkMends(ClientId),
}

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
enum Link {
    #[default]
    Up,
    Delayed,
    Cut,
}

#[derive(Clone, Debug, Hash, PartialEq)]
enum Health {
    Up,
    /// With the clients in the order in which their sockets became readable, which is how Redis serves them.
    Stalled(Vec<ClientId>),
    Down,
}

/// What is true of a client's hold, whether or not the client knows.
#[derive(Clone, Debug, Default, Hash, PartialEq)]
struct Truth {
    forced: bool,
    /// The name was forced while it worked, though perhaps from another client.
    dismissed: bool,
    /// Another client got in while this one was working.
    overlapped: bool,
    /// An epoch opened without it.
    left_out: bool,
    /// For how long it has been unable to connect, up to the least grace period.
    away: Ticks,
    /// It was forced, and the message was lost with its connection.
    unheard: bool,
    /// It was forced, and the server has lost its note of that.
    note_lost: bool,
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
struct Process {
    client: Client,
    link: Link,
    truth: Truth,
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Findings {
    pub overlap: bool,
    pub forced_hold_taken_back: bool,
    pub silent_loss: bool,
    pub later_holder_displaced: bool,
    /// Noted only where the faults are harmless.
    pub needless_loss: bool,
    /// A bit for each `Limit` that the run has gone beyond.
    pub limits: u8,
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub struct World {
    server: Server,
    health: Health,
    replica: Option<Data>,
    processes: Vec<Process>,
    /// A bit for each of the setup's faults that has happened.
    inflicted: u8,
    holds_begun: u8,
    pub findings: Findings,
}

impl World {
    /// One client holds the lock. Each of the others is connected already, or not.
    pub fn new(setup: &Setup, connected: &[bool]) -> Self {
        let mut server = Server::new();
        server.take(setup, 0);
        let epoch = server.data.epoch.expect("it has one");
        let newcomer = |&connected: &bool| Client {
            connection: connected.then(|| Connection::established(epoch)),
            ..Client::default()
        };
        let clients = [Client::holding(epoch)].into_iter().chain(connected.iter().map(newcomer));
        let processes = clients.map(|client| Process { client, ..Process::default() }).collect();
        Self {
            server,
            health: Health::Up,
            replica: None,
            processes,
            inflicted: 0,
            holds_begun: 1,
            findings: Findings::default(),
        }
    }

    fn ids(&self) -> std::ops::Range<ClientId> {
        0..self.processes.len()
    }

    fn connection(&mut self, id: ClientId) -> Option<&mut Connection> {
        self.processes[id].client.connection.as_mut()
    }

    fn has_request(&self, id: ClientId) -> bool {
        let Process { client, link, .. } = &self.processes[id];
        *link == Link::Up && client.connection.as_ref().is_some_and(|connection| !connection.requests.is_empty())
    }

    fn next_use(&self, setup: &Setup, fault: Fault) -> Option<usize> {
        (0..setup.faults.len()).find(|&at| setup.faults[at] == fault && self.inflicted & 1 << at == 0)
    }

    pub fn actions(&self, setup: &Setup, actions: &mut Vec<Action>) {
        let up = self.health == Health::Up;
        actions.extend(self.ids().filter(|&id| up && self.has_request(id)).map(Action::Serve));
        if actions.is_empty() {
            actions.push(Action::Tick);
        }
        actions.extend((!up).then_some(Action::ServerResumes));
        for (id, Process { client, link, .. }) in self.processes.iter().enumerate() {
            actions.extend((*link != Link::Up).then_some(Action::LinkMends(id)));
            let is_overdue =
                |connection: &Connection| connection.clone().under_way().any(|request| request.age >= LATE);
            actions.extend(match client.phase {
                Phase::Idle if client.is_quiet() && (client.connection.is_some() || self.can_connect(id)) => {
                    Some(Action::Lock(id))
                }
                Phase::Asking if client.connection.as_ref().is_some_and(is_overdue) => Some(Action::TimeOut(id)),
                Phase::Working => Some(Action::Release(id)),
                _ => None,
            });
        }
        for (_, &fault) in
            setup.faults.iter().enumerate().filter(|&(at, &fault)| self.next_use(setup, fault) == Some(at))
        {
            let is_active = |id: &ClientId| {
                let Process { client, link, .. } = &self.processes[*id];
                *link == Link::Up && (matches!(client.phase, Phase::Asking | Phase::Working) || !client.is_quiet())
            };
            match fault {
                Fault::Delay | Fault::Cut => {
                    actions.extend(self.ids().filter(is_active).map(|id| Action::Inflict(fault, id)))
                }
                Fault::Failover if self.replica.is_none() => actions.extend(up.then_some(Action::ReplicaFallsBehind)),
                // Any of those that are readable already may be the first.
                Fault::Stall if up => {
                    actions.extend(
                        self.ids().filter(|&id| id == 0 || self.has_request(id)).map(|id| Action::Inflict(fault, id)),
                    );
                }
                Fault::Restart | Fault::Failover if self.health != Health::Down => {
                    actions.push(Action::Inflict(fault, 0))
                }
                _ => actions.extend(up.then_some(Action::Inflict(fault, 0))),
            }
        }
    }

    fn can_connect(&self, id: ClientId) -> bool {
        self.health != Health::Down && self.processes[id].link == Link::Up
    }

    pub fn apply(&mut self, setup: &Setup, action: Action) {
        match action {
            Action::Tick => {
                self.server.tick(self.health != Health::Down);
                self.replica.iter_mut().for_each(Data::tick);
                for Process { client, link, truth } in &mut self.processes {
                    client.tick(setup);
                    let is_away = *link != Link::Up && client.phase == Phase::Working && client.connection.is_none();
                    truth.away = if is_away { LEAST_GRACE.min(truth.away + 1) } else { 0 };
                }
            }
            Action::Serve(id) => self.serve(setup, id),
            Action::Lock(id) => self.processes[id].client.ask(setup),
            Action::TimeOut(id) => self.processes[id].client.time_out(),
            Action::Release(id) => self.processes[id].client.release(),
            Action::Inflict(fault, id) => self.inflict(setup, fault, id),
            Action::ReplicaFallsBehind => self.replica = Some(self.server.data.clone()),
            Action::ServerResumes => {
                if let Health::Stalled(readable) = mem::replace(&mut self.health, Health::Up) {
                    for id in readable {
                        while self.has_request(id) {
                            self.serve(setup, id);
                        }
                    }
                }
            }
            Action::LinkMends(id) => self.processes[id].link = Link::Up,
        }
        self.ids().for_each(|id| self.run_client(setup, id));
        let readable: Vec<_> = self.ids().filter(|&id| self.has_request(id)).collect();
        if let Health::Stalled(order) = &mut self.health {
            order.retain(|id| readable.contains(id));
            order.extend(readable.into_iter().filter(|id| !order.contains(id)).collect::<Vec<_>>());
        }
        self.note_limits(setup);
    }

    fn inflict(&mut self, setup: &Setup, fault: Fault, id: ClientId) {
        self.inflicted |= 1 << self.next_use(setup, fault).expect("it was offered");
        let forced_before = self.server.data.forced;
        let data = &mut self.server.data;
        match fault {
            Fault::Flush => *data = Data::default(),
            Fault::FlushWithScripts => (*data, self.server.has_scripts) = (Data::default(), false),
            Fault::EvictLock => (data.key, data.forced, data.reclaimed) = (None, 0, [0; 3]),
            Fault::EvictState => data.evict_state(),
            Fault::Restart | Fault::Failover => {
                let replica = self.replica.take_if(|_| fault == Fault::Failover);
                self.server.replace(replica.unwrap_or_default());
                self.health = Health::Down;
                self.processes.iter_mut().for_each(|process| process.client.disconnect());
            }
            Fault::Stall => {
                let owner = data.key.and_then(|key| key.owner);
                let is_shut_out = |(id, process): (_, &Process)| process.client.is_guarding() && owner != Some(id);
                self.findings.limits |=
                    u8::from(self.processes.iter().enumerate().any(is_shut_out)) << Limit::StalledAgain as u8;
                self.health = Health::Stalled(vec![id]);
            }
            Fault::Force => {
                if let Some(holder) = self.server.force(setup) {
                    for (id, Process { client, truth, .. }) in self.processes.iter_mut().enumerate() {
                        truth.forced |= id == holder;
                        truth.dismissed |= id == holder || client.phase == Phase::Working;
                    }
                    self.connection(holder)
                        .into_iter()
                        .for_each(|connection| connection.messages.push(Message::Forced));
                }
            }
            Fault::Delay => self.processes[id].link = Link::Delayed,
            Fault::Cut => {
                self.processes[id].link = Link::Cut;
                self.processes[id].client.disconnect();
            }
        }
        for (id, process) in self.processes.iter_mut().enumerate() {
            process.truth.note_lost |= forced_before & !self.server.data.forced & 1 << id != 0;
        }
    }

    /// Runs one command, or the read of the epoch that follows it.
    fn serve(&mut self, setup: &Setup, id: ClientId) {
        let answers: Vec<_> =
            self.processes.iter().filter_map(|process| Some(process.client.connection.as_ref()?.answer)).collect();
        let has_reclaimed = |other: ClientId| {
            let Process { client, truth, .. } = &self.processes[other];
            let is_current = self.server.data.epoch.is_some_and(|epoch| epoch.id == client.lease.epoch);
            client.phase == Phase::Working && !truth.forced && is_current
        };
        let in_the_way = self.server.data.key.and_then(|key| key.owner).is_some_and(has_reclaimed);
        let (server, Process { client, truth, .. }) = (&mut self.server, &mut self.processes[id]);
        let holding = client.phase == Phase::Working;
        let connection = client.connection.as_mut().expect("it has a request");
        let (request, mut announces) = (&mut connection.requests[0], false);
        match request.command {
            Command::Take if request.done.is_none() => {
                request.done = Some(server.take(setup, id));
                *truth = Truth::default();
                return;
            }
            Command::Reclaim { since } if request.reclaimed.is_none() => {
                request.reclaimed = Some(server.reclaim(setup, id, since, request.epoch));
                let put_back = matches!(request.reclaimed, Some(Reclaimed::PutBack { .. }));
                self.findings.later_holder_displaced |= truth.forced && in_the_way && put_back;
                return;
            }
            Command::Take | Command::Reclaim { .. } => request.stored_epoch = server.data.epoch,
            Command::Greet | Command::Refresh | Command::RefreshAfterMiss => {
                let roll_call = RollCall { answers: &answers, first: request.command == Command::Greet, holding };
                let (epoch, is_new) = server.epoch(setup, &roll_call);
                (request.stored_epoch, announces) = (Some(epoch), is_new);
            }
            Command::AnswerRollCall => connection.answer = request.epoch,
            Command::Renew => request.done = Some(server.renew(setup, id)),
            Command::Undo { stalled } => _ = server.release(setup, id, stalled),
            Command::Release { .. } => request.done = Some(server.release(setup, id, false)),
        }
        let reply = Message::Reply(connection.requests.remove(0));
        connection.messages.push(reply);
        for other in self.ids().filter(|&other| announces && other != id) {
            self.connection(other).into_iter().for_each(|connection| connection.messages.push(Message::NewEpoch));
        }
    }

    /// A client reacts at once to what reaches it.
    fn run_client(&mut self, setup: &Setup, id: ClientId) {
        let reached = self.processes[id].link == Link::Up;
        let messages = self.connection(id).filter(|_| reached).map(|connection| mem::take(&mut connection.messages));
        for message in messages.unwrap_or_default() {
            let before = self.processes[id].client.phase;
            self.processes[id].client.receive(setup, message);
            self.observe(setup, id, before, message);
        }
        let can_connect = self.can_connect(id);
        let Process { client, truth, .. } = &mut self.processes[id];
        if client.connection.is_none() && client.is_kept() && can_connect {
            client.connect();
        }
        client.tend(setup);
        if matches!(client.phase, Phase::Released | Phase::Told) {
            // The process ends, so that its further steps don't multiply the states.
            (client.connection, *truth) = (None, Truth::default());
            (client.phase, self.processes[id].link) = (Phase::Told, Link::Up);
        }
    }

    fn observe(&mut self, setup: &Setup, id: ClientId, before: Phase, message: Message) {
        let Process { client, truth, .. } = self.processes[id].clone();
        let findings = &mut self.findings;
        match (before, client.phase) {
            (Phase::Asking, Phase::Working) => {
                self.holds_begun += 1;
                self.processes[id].client.lease.since = self.holds_begun;
                for (other, process) in self.processes.iter_mut().enumerate() {
                    if other != id && process.client.phase == Phase::Working {
                        process.truth.overlapped |= !truth.forced;
                        findings.overlap |= !process.truth.dismissed && !truth.forced;
                    }
                }
            }
            (Phase::Releasing, Phase::Released) => findings.silent_loss |= truth.overlapped || truth.forced,
            (Phase::Releasing, Phase::Told) => findings.needless_loss |= setup.is_harmless(),
            _ => {}
        }
        if let Message::Reply(reply) = message {
            let is_back = matches!(reply.reclaimed, Some(Reclaimed::PutBack { .. }));
            findings.forced_hold_taken_back |=
                is_back && truth.forced && !client.lease.gone && client.phase == Phase::Working;
        }
    }

    fn note_limits(&mut self, setup: &Setup) {
        let happened =
            |fault| (0..setup.faults.len()).any(|at| setup.faults[at] == fault && self.inflicted & 1 << at != 0);
        // Without its scripts, and with nobody connected, a flushed server looks like one that we have never used.
        let patience = if happened(Fault::FlushWithScripts) {
            Some(0)
        } else {
            (happened(Fault::Flush) || happened(Fault::EvictState)).then_some(LEAST_GRACE)
        };
        let (data, mut limits) = (&self.server.data, 0);
        let stalled = matches!(self.health, Health::Stalled(_));
        let someone_guards = self.processes.iter().any(|process| process.client.is_guarding());
        for (id, Process { client, link, truth }) in self.processes.iter_mut().enumerate() {
            let holds = matches!(client.phase, Phase::Working | Phase::Releasing) && !client.lease.gone;
            let works = holds && client.phase == Phase::Working && !truth.dismissed;
            let impaired = *link != Link::Up;
            let was_left_out = data.epoch.is_some_and(|epoch| epoch.open && epoch.id > client.lease.epoch);
            let owns_key = data.key.or(data.record).is_some_and(|key| key.owner == Some(id));
            let mut note = |limit: Limit, beyond: bool| limits |= u8::from(beyond) << limit as u8;
            note(
                Limit::CutOffForALease,
                works && (impaired || (stalled && !client.has_session())) && client.lease.left <= 1,
            );
            note(
                Limit::DisconnectedThroughGrace,
                works
                    && client.connection.is_none()
                    && patience.is_some_and(|patience| truth.away >= patience)
                    && impaired,
            );
            note(
                Limit::VoidGrantStranded,
                someone_guards && owns_key && client.phase != Phase::Working && (impaired || client.is_quiet()),
            );
            truth.left_out |= holds && was_left_out && !owns_key && impaired;
            note(Limit::ForgottenTwiceWhileAway, truth.left_out && holds && !was_left_out);
            let push_lost = client.connection.is_none();
            truth.unheard |= holds && truth.forced && push_lost;
            note(Limit::ForceUnheardAndForgotten, holds && truth.unheard && truth.note_lost);
        }
        self.findings.limits |= limits;
    }
}
