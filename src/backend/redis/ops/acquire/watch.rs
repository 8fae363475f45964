//! Decides when a holder that is overdue is gone.
//!
//! Its lease has ended by the server's clock. But the server may have stalled, refused writes or stepped its clock, and
//! the holder's renewal may be about to arrive. So a newcomer first watches it stay overdue for a quiet window, by its own
//! clock, while the server answers promptly.

use crate::backend::redis::node::Answer;
use crate::backend::redis::timing::{GRACE, LONGEST_STEP, QUIET};
use crate::backend::redis::wire::Failure;
use crate::sys::clock::{self, Nanos};

#[derive(Default)]
pub struct OverdueWatch(Option<Window>);

struct Window {
    connection: u64,
    /// The server's time in milliseconds when it began.
    since: u64,
    /// For how long the server has been seen to answer.
    watched: Nanos,
    answered_at: Nanos,
    /// The server's count of holders that were behind with their renewals.
    behind: u64,
    /// After this, holders that stay behind are no longer waited for.
    waits_until: Nanos,
}

impl OverdueWatch {
    /// Holders that were overdue at this time of the server's, and still are, are gone.
    pub fn verdict(&self, connection: u64) -> Option<u64> {
        self.0
            .as_ref()
            .filter(|window| window.connection == connection && window.watched >= QUIET)
            .map(|window| window.since)
    }

    /// How much of the window is left.
    pub fn left(&self) -> Option<Nanos> {
        self.0.as_ref().map(|window| QUIET.saturating_sub(window.watched))
    }

    /// Takes an answer, with the server's time if it found a holder overdue.
    pub async fn observe(&mut self, answer: &Answer, overdue_at: Option<u64>) -> Result<(), Failure> {
        let (connection, now) = (answer.session.connection.id, answer.received);
        let earlier = self.0.take().filter(|window| window.connection == connection && window.watched < QUIET);
        let Some(since) = overdue_at else { return Ok(()) };
        let behind = async || Ok::<_, Failure>(answer.session.refresh(now).await?.behind);
        let Some(mut window) = earlier else {
            let behind = behind().await?;
            self.0 = Some(Window { connection, since, watched: 0, answered_at: now, behind, waits_until: now + GRACE });
            return Ok(());
        };
        window.watched += (now - std::mem::replace(&mut window.answered_at, now)).min(LONGEST_STEP);
        if window.watched >= QUIET {
            // A holder of many names may be running, and not have come to this one yet.
            let behind = behind().await?;
            if std::mem::replace(&mut window.behind, behind) != behind && clock::now() < window.waits_until {
                window.watched = 0;
            }
        }
        self.0 = Some(window);
        Ok(())
    }
}
