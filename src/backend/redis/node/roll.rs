//! The roll: which clients hold locks on a server, kept where a flush can't remove it.
//!
//! A holder subscribes to a channel that is named after the epoch that has its holds. A new epoch stays closed while any
//! older channel has a subscriber, so it waits for a holder that is slow or stopped, but not for an idle client.

use crate::backend::redis::wire::Connection;
use crate::sys::clock::{MILLI, Nanos};
use crate::sys::locked;
use std::sync::{Arc, Mutex};

/// A client whose releases follow each other this closely stays on the roll between them. The renewer takes it off.
const BUSY: Nanos = 10 * MILLI;

pub struct Roll {
    /// `None` where we can't subscribe.
    connection: Option<Arc<Connection>>,
    channel: Vec<u8>,
    entry: Mutex<RollEntry>,
}

#[derive(Default)]
struct RollEntry {
    epoch: Option<u64>,
    emptied_at: Nanos,
}

impl Roll {
    pub fn new(connection: Option<Arc<Connection>>, channel: Vec<u8>) -> Self {
        Self { connection, channel, entry: Mutex::default() }
    }

    /// The oldest epoch that has a hold of ours.
    pub fn epoch(&self) -> Option<u64> {
        locked(&self.entry).epoch
    }

    /// For a client that is about to hold something. It may have older holds, so an earlier entry stays.
    pub fn join(&self, epoch: u64) {
        let entry = &mut *locked(&self.entry);
        self.change(entry, entry.epoch.or(Some(epoch)));
    }

    /// `epoch` is the oldest that has a hold of ours, and is worked out under the mutex so that no `join` is undone.
    pub fn update(&self, epoch: impl FnOnce() -> Option<u64>) {
        let entry = &mut *locked(&self.entry);
        self.change(entry, epoch());
    }

    /// For a client that has just released its last hold.
    pub fn leave(&self, now: Nanos) {
        let entry = &mut *locked(&self.entry);
        if std::mem::replace(&mut entry.emptied_at, now) + BUSY < now {
            self.change(entry, None);
        }
    }

    fn change(&self, entry: &mut RollEntry, epoch: Option<u64>) {
        let earlier = std::mem::replace(&mut entry.epoch, epoch);
        let Some(connection) = self.connection.as_ref().filter(|_| earlier != epoch) else { return };
        for (command, epoch) in [("SUBSCRIBE", epoch), ("UNSUBSCRIBE", earlier)] {
            if let Some(epoch) = epoch {
                let channel = [&self.channel, itoa::Buffer::new().format(epoch).as_bytes()].concat();
                connection.send([redis::cmd(command).arg(channel)]);
            }
        }
    }
}
