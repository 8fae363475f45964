//! Speaks up for a thread that has too many holds to renew at every heartbeat.
//!
//! The renewer needs time in proportion to their number before it even sends a request. This task doesn't look at them, so
//! it reaches a server within a quiet window however many there are.

use crate::backend::redis::client::Client;
use crate::backend::redis::node::{News, Session};
use crate::backend::redis::timing::{HEARTBEAT, LONGEST_STEP};
use crate::sys::clock;
use std::sync::Arc;

/// The most leases that are renewed at every heartbeat.
pub const FEW: usize = 256;

/// Runs for as long as the thread has more than a few leases.
pub async fn run(client: Arc<Client>) {
    while client.leases().len() > FEW {
        for session in client.nodes.iter().flat_map(|node| node.sessions()) {
            if session.roll.epoch().is_some() && !session.connection.is_silent_for(HEARTBEAT) {
                client.reactor().spawn(call(session));
            }
        }
        client.reactor().sleep_until(clock::now() + HEARTBEAT / 2).await;
    }
}

async fn call(session: Arc<Session>) {
    let (earlier, asked_at) = (session.epoch(), clock::now());
    let Ok(reading) = session.refresh(asked_at).await else { return };
    // After a stall or a step of the clock, any of the holds may be overdue.
    let has_clock_stepped = reading.epoch.began_at + HEARTBEAT < earlier.began_at;
    if has_clock_stepped || clock::now() > asked_at + HEARTBEAT + LONGEST_STEP {
        let _ = session.tell(News::Behind).await;
    }
}
