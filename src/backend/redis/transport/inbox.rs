//! Delivers the messages that servers push to this owner. A message is a token's serial number in 16 hex digits, then
//! `g` and the server's time for a grant, `w` for a lock that may be free, or `x` for a hold that was forced.

use crate::backend::lease::LeaseTable;
use crate::net::Signal;
use crate::sys::locked;
use foldhash::HashMap;
use smallvec::SmallVec;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct Inbox {
    pub leases: LeaseTable,
    /// Asks the renewer to look at the leases and sessions now.
    pub attention: Signal,
    mailboxes: Mutex<HashMap<u64, Arc<Mailbox>>>,
}

/// The messages for one wait: the latest from each connection.
#[derive(Default)]
pub struct Mailbox {
    pub arrived: Signal,
    mail: Mutex<SmallVec<[Mail; 5]>>,
}

#[derive(Clone, Copy)]
pub struct Mail {
    connection: u64,
    /// Orders it among that connection's replies.
    sequence: u64,
    /// The server's time in milliseconds, if it handed the lock over.
    pub granted_at: Option<u64>,
}

impl Inbox {
    pub fn open(&self, serial: u64) -> Arc<Mailbox> {
        Arc::clone(locked(&self.mailboxes).entry(serial).or_default())
    }

    pub fn close(&self, serial: u64) {
        locked(&self.mailboxes).remove(&serial);
    }

    pub(super) fn deliver(&self, connection: u64, sequence: u64, message: &[u8]) -> Option<()> {
        let (serial, news) = str::from_utf8(message).ok()?.split_at_checked(16)?;
        let serial = u64::from_str_radix(serial, 16).ok()?;
        if let Some(lease) = self.leases.get(serial).filter(|_| news == "x") {
            lease.state().force();
        }
        let mailbox = Arc::clone(locked(&self.mailboxes).get(&serial)?);
        let mut mail = locked(&mailbox.mail);
        mail.retain(|earlier| earlier.connection != connection);
        mail.push(Mail { connection, sequence, granted_at: news.strip_prefix('g').and_then(|time| time.parse().ok()) });
        drop(mail);
        mailbox.arrived.raise();
        Some(())
    }
}

impl Mailbox {
    /// The message that came over this connection after the reply `sequence`. That reply outdates any earlier one.
    pub fn take(&self, connection: u64, sequence: u64) -> Option<Mail> {
        let mut mail = locked(&self.mail);
        let at = mail.iter().position(|mail| mail.connection == connection)?;
        Some(mail.swap_remove(at)).filter(|mail| mail.sequence > sequence)
    }
}
