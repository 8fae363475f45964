//! The server's data and scripts, for one name with exclusive holds.

use super::{Bug, ClientId, LEASE, LEAST_GRACE, PLACEHOLDER, Setup, Ticks};

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub struct Key {
    /// `None` for the placeholder that follows a stall.
    pub owner: Option<ClientId>,
    pub ttl: Ticks,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub struct Epoch {
    pub id: u8,
    pub open: bool,
}

/// What a flush removes, and a replica copies.
#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Data {
    pub key: Option<Key>,
    /// The state hash.
    pub epoch: Option<Epoch>,
    pub record: Option<Key>,
    run_id: u8,
    earliest: Ticks,
    latest: Ticks,
    /// The notes: a bit for each forced client, and for each client that has reclaimed, when its hold began.
    pub forced: u8,
    pub reclaimed: [u8; 3],
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Server {
    pub data: Data,
    pub has_scripts: bool,
    run_id: u8,
    /// Since it became the master, up to a lease.
    age: Ticks,
    /// Stands for the random ids of epochs.
    epochs_begun: u8,
    /// By epoch, until it can open at the earliest. A reclaim carries that time, so it counts even after the data is lost.
    grace_left: [Ticks; 8],
}

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub enum Reclaimed {
    WasThere,
    PutBack { in_time: bool },
    Refused,
    Never,
}

/// Who listens on the roll call's channels.
pub struct RollCall<'a> {
    /// For each listener, the last epoch in which it answered.
    pub answers: &'a [u8],
    /// Whether the caller's connection is new.
    pub first: bool,
    /// Whether the caller has a hold.
    pub holding: bool,
}

impl Data {
    pub fn tick(&mut self) {
        for key in [&mut self.key, &mut self.record] {
            *key = key.filter(|key| key.ttl > 1).map(|key| Key { ttl: key.ttl - 1, ..key });
        }
        (self.earliest, self.latest) = (self.earliest.saturating_sub(1), self.latest.saturating_sub(1));
    }

    pub fn evict_state(&mut self) {
        *self = Self { key: self.key, forced: self.forced, reclaimed: self.reclaimed, ..Self::default() };
    }
}

impl Server {
    /// One that has long been running, in its first epoch.
    pub fn new() -> Self {
        let data = Data { epoch: Some(Epoch { id: 1, open: true }), ..Data::default() };
        Self { data, has_scripts: true, run_id: 0, age: LEASE, epochs_begun: 1, grace_left: [0; 8] }
    }

    /// Another process takes over, with this data.
    pub fn replace(&mut self, data: Data) {
        *self = Self { data, has_scripts: false, run_id: self.run_id + 1, age: 0, ..*self };
    }

    pub fn tick(&mut self, running: bool) {
        self.data.tick();
        self.grace_left = self.grace_left.map(|left| left.saturating_sub(1));
        self.age = LEASE.min(self.age + Ticks::from(running));
    }

    /// `load` in holders.lua.
    fn load(&mut self) -> Option<Key> {
        self.data.key = self.data.key.or(self.data.record);
        self.data.key
    }

    /// `put` or `drop`, then `save`.
    fn store(&mut self, setup: &Setup, key: Option<Key>) {
        self.data.key = key;
        self.data.record = key.filter(|_| setup.evicts() && !setup.has(Bug::NoRecords));
    }

    fn put(&mut self, setup: &Setup, owner: ClientId) {
        self.store(setup, Some(Key { owner: Some(owner), ttl: LEASE }));
    }

    fn is_held_by(&mut self, client: ClientId) -> bool {
        self.load().is_some_and(|key| key.owner == Some(client))
    }

    /// `SET NX PX`, or acquire.lua without a queue. Each attempt has a new token, which no note names.
    pub fn take(&mut self, setup: &Setup, client: ClientId) -> bool {
        let free = self.load().is_none();
        if free {
            self.put(setup, client);
            self.data.forced &= !(1 << client);
            self.data.reclaimed[client] = 0;
        }
        free
    }

    /// renew.lua.
    pub fn renew(&mut self, setup: &Setup, client: ClientId) -> bool {
        let renewed = self.is_held_by(client) || (setup.has(Bug::RenewalRecreates) && self.load().is_none());
        if renewed {
            self.put(setup, client);
        }
        renewed
    }

    /// release.lua.
    pub fn release(&mut self, setup: &Setup, client: ClientId, stalled: bool) -> bool {
        let held = self.is_held_by(client);
        if held {
            let placeholder = Key { owner: None, ttl: PLACEHOLDER };
            self.store(setup, Some(placeholder).filter(|_| stalled && !setup.has(Bug::NoPlaceholder)));
        }
        held
    }

    /// force.lua. Returns whom to tell.
    pub fn force(&mut self, setup: &Setup) -> Option<ClientId> {
        let holder = self.load()?.owner?;
        self.store(setup, None);
        self.data.forced |= u8::from(!setup.has(Bug::NoNoteOfForce)) << holder;
        Some(holder)
    }

    /// reclaim.lua.
    pub fn reclaim(&mut self, setup: &Setup, client: ClientId, since: Option<u8>, epoch: u8) -> Reclaimed {
        let since = since.filter(|_| self.grace_left[usize::from(epoch)] > 0 || setup.has(Bug::LateReclaimOverwrites));
        let was_there = self.is_held_by(client);
        if !was_there {
            if self.data.forced & 1 << client != 0 {
                return Reclaimed::Never;
            }
            match (self.data.key.and_then(|key| key.owner), since) {
                (Some(_), None) => return Reclaimed::Refused,
                (Some(other), Some(since))
                    if self.data.reclaimed[other] > since && !setup.has(Bug::EarlierHolderWins) =>
                {
                    return Reclaimed::Never;
                }
                _ => {}
            }
        }
        self.put(setup, client);
        self.data.reclaimed[client] = since.unwrap_or(self.data.reclaimed[client]);
        if was_there { Reclaimed::WasThere } else { Reclaimed::PutBack { in_time: since.is_some() } }
    }

    /// epoch.lua. Also returns whether the epoch is new, which the script announces.
    pub fn epoch(&mut self, setup: &Setup, roll_call: &RollCall) -> (Epoch, bool) {
        let (data, unseen) = (&mut self.data, roll_call.first && !self.has_scripts);
        self.has_scripts = true;
        let another_server = match data.epoch {
            Some(_) => data.run_id != self.run_id && !setup.has(Bug::ReplicaKeepsEpoch),
            None => unseen,
        };
        let begins = another_server || data.epoch.is_none();
        if begins {
            let least_grace = if setup.has(Bug::NoLeastGrace) { 0 } else { LEAST_GRACE };
            let in_use = (roll_call.answers.len() > 1 && !setup.has(Bug::UnseenMeansNoHolders))
                || (roll_call.holding && !setup.has(Bug::HolderTakesServerForUnseen));
            let rest = (LEASE - self.age).max(if data.epoch.is_some() { least_grace } else { 0 });
            (data.earliest, data.latest) = match another_server && !setup.has(Bug::RestartTakenForFlush) {
                true if in_use => (rest.max(least_grace), LEASE),
                true => (rest, rest),
                false => (least_grace, LEASE),
            };
            self.epochs_begun += 1;
            self.grace_left[usize::from(self.epochs_begun)] = data.earliest;
            (data.epoch, data.run_id) = (Some(Epoch { id: self.epochs_begun, open: false }), self.run_id);
        }
        let epoch = data.epoch.as_mut().expect("one has begun");
        let all_answered = setup.has(Bug::NoRollCall) || roll_call.answers.iter().all(|&answer| answer == epoch.id);
        if data.latest == 0 || (data.earliest == 0 && all_answered) {
            (epoch.open, data.latest) = (true, 0);
        }
        (*epoch, begins)
    }
}
