//! The lock-free protocol on the table's cells. docs/architecture.md gives the argument; in short:
//!
//! 1. A name has at most one entry.
//! 2. An entry changes hands by one compare-and-swap of its versioned word. So a process that dies or stops between any
//!    two steps leaves nothing half done, and keeps nobody from any other name.
//! 3. A hold is taken away only if its owner is dead, its lease is over or someone forces it.
//! 4. The queue decides who is woken and who goes next, never who may hold.
//!
//! Every index read from the table is checked, and every loop over it is bounded. `inline(always)` marks the steps of an
//! uncontended lock, where each call would find the entry anew and pass the name through memory.
//!
//! Each type here borrows a `Table` for one job, and uses only those listed before it:
//!
//! | Type | Job |
//! |---|---|
//! | `EntryLeases` | holds that end at a set time |
//! | `WaitQueue` | waiters' records; parking and unparking |
//! | `Readers` | the slots of shared holds |
//! | `Release` | ending holds, also for owners who can't |
//! | `Names` | finding a name's entry, or binding one |
//! | `Acquire` | taking a lock, with or without a wait; forcing one |
//! | `Modes` | promoting and demoting |
//! | `Tokens` | detaching and adopting; fences |
//! | `Owners` | owner numbers |
//! | `Views` | who holds and who waits |

mod acquire;

mod heartbeat;
mod leases;
#[cfg(test)]
mod model_tests;
mod modes;
mod name;
mod names;
mod owners;
mod queue;
mod readers;
mod release;
mod table;
mod tokens;
mod views;
mod word;

pub use acquire::{Acquire, TryOutcome};
pub use heartbeat::TICK;
pub use leases::EntryLeases;
pub use modes::Modes;
pub use name::{HashedName, INLINE, LongName, OwnedHashedName};
pub use owners::Owners;
pub use queue::{QueuePlace, WaitQueue};
pub use release::Release;
pub use table::{HeldEntry, Liveness, Machine, Table, TracedClaim};
pub use tokens::Tokens;
pub use views::Views;
pub use word::Word;
