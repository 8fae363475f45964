//! The holds of one thread, and the messages that servers push about them.

mod standing;

pub use standing::{Confirmation, Duty, Epoch, GONE, LeaseEvent, Standing};

use super::value;
use crate::backend::Mode;
use crate::backend::traits::Key;
use crate::net::Signal;
use crate::sys::clock::{self, Nanos};
use crate::sys::locked;
use foldhash::fast::FixedState;
use smallvec::SmallVec;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

/// A lock's identity that an operation can keep.
#[derive(Clone)]
pub struct OwnedKey {
    identity: Vec<u8>,
    prefix_len: usize,
}

impl OwnedKey {
    pub fn new(key: Key) -> Self {
        Self { identity: key.identity.to_vec(), prefix_len: key.prefix_len }
    }

    pub fn get(&self) -> Key<'_> {
        Key { identity: &self.identity, prefix_len: self.prefix_len }
    }
}

/// One token's claim to one lock.
pub struct Lease {
    pub serial: u64,
    pub mode: Mode,
    /// What stands for this hold on the servers.
    pub value: Vec<u8>,
    pub mail_arrived: Signal,
    /// The error log has been told of a failed renewal.
    pub has_warned: AtomicBool,
    key: OwnedKey,
    standing: Mutex<Standing>,
    /// The latest message from each connection.
    mail: Mutex<SmallVec<[Mail; 1]>>,
}

#[derive(Clone, Copy)]
pub struct Mail {
    connection: u64,
    /// Orders it among that connection's replies.
    sequence: u64,
    /// The server's time in milliseconds, if it handed the lock over.
    pub granted_at: Option<u64>,
}

impl Lease {
    pub fn key(&self) -> Key<'_> {
        self.key.get()
    }

    /// Messages from a server lock this too, so don't use a connection while it is locked.
    pub fn standing(&self) -> MutexGuard<'_, Standing> {
        locked(&self.standing)
    }

    pub fn step(&self, event: LeaseEvent) {
        self.standing().step(event, clock::now());
    }

    /// The message that came over this connection after the reply `sequence`. That reply outdates any earlier one.
    pub fn take_mail(&self, connection: u64, sequence: u64) -> Option<Mail> {
        let mut mail = locked(&self.mail);
        let at = mail.iter().position(|mail| mail.connection == connection)?;
        Some(mail.swap_remove(at)).filter(|mail| mail.sequence > sequence)
    }
}

pub struct LeaseTable {
    nodes: usize,
    last_serial: AtomicU64,
    leases: Mutex<HashMap<u64, Arc<Lease>, FixedState>>,
}

impl LeaseTable {
    pub fn new(nodes: usize) -> Self {
        Self { nodes, last_serial: AtomicU64::new(0), leases: Mutex::default() }
    }

    /// Gives the value a new token. A lease is in the table before it is asked for, so that it hears of a force that
    /// follows its grant at once.
    pub fn add(&self, key: Key, mode: Mode, mut value: Vec<u8>, ttl: Nanos) -> Arc<Lease> {
        self.put(self.give_token(&mut value), key, mode, value, ttl)
    }

    /// Returns the new token's serial number.
    pub fn give_token(&self, value: &mut [u8]) -> u64 {
        let serial = self.last_serial.fetch_add(1, Relaxed) + 1;
        value::set_serial(value, serial);
        serial
    }

    /// Starts a lease again with the same token, now that its mode is known.
    pub fn with_mode(&self, lease: &Lease, mode: Mode) -> Arc<Lease> {
        let ttl = lease.standing().ttl();
        self.put(lease.serial, lease.key(), mode, lease.value.clone(), ttl)
    }

    fn put(&self, serial: u64, key: Key, mode: Mode, value: Vec<u8>, ttl: Nanos) -> Arc<Lease> {
        let lease = Arc::new(Lease {
            serial,
            mode,
            value,
            mail_arrived: Signal::default(),
            has_warned: AtomicBool::new(false),
            key: OwnedKey::new(key),
            standing: Standing::new(ttl, self.nodes).into(),
            mail: Mutex::default(),
        });
        locked(&self.leases).insert(serial, Arc::clone(&lease));
        lease
    }

    pub fn get(&self, serial: u64) -> Option<Arc<Lease>> {
        locked(&self.leases).get(&serial).cloned()
    }

    pub fn remove(&self, serial: u64) {
        locked(&self.leases).remove(&serial);
    }

    pub fn len(&self) -> usize {
        locked(&self.leases).len()
    }

    pub fn any(&self, is_wanted: impl Fn(&Standing) -> bool) -> bool {
        locked(&self.leases).values().any(|lease| is_wanted(&lease.standing()))
    }

    /// Oldest first. It also gives back the room that a large `lockAll` has left.
    pub fn all(&self) -> Vec<Arc<Lease>> {
        let mut all: Vec<_> = {
            let mut leases = locked(&self.leases);
            let room = 2 * leases.len() + 64;
            leases.shrink_to(room);
            leases.values().cloned().collect()
        };
        all.sort_unstable_by_key(|lease| lease.serial);
        all
    }

    /// A message is a token's serial number in 16 hex digits, then `g` and the server's time for a grant, `w` for a lock
    /// that may be free, or `x` for a hold that was forced.
    pub fn deliver(&self, connection: u64, sequence: u64, message: &[u8]) -> Option<()> {
        let (serial, news) = str::from_utf8(message).ok()?.split_at_checked(16)?;
        let lease = self.get(u64::from_str_radix(serial, 16).ok()?)?;
        if news == "x" {
            lease.step(LeaseEvent::Forced);
        }
        let mut mail = locked(&lease.mail);
        mail.retain(|earlier| earlier.connection != connection);
        mail.push(Mail { connection, sequence, granted_at: news.strip_prefix('g').and_then(|time| time.parse().ok()) });
        drop(mail);
        lease.mail_arrived.raise();
        Some(())
    }
}
