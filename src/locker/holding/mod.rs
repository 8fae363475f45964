//! What a holder can do between taking a lock and releasing it: ask about its lease, extend it, get a fence, change its
//! mode, hand it to another process, and hear of its loss.

pub mod lease;
pub mod losses;
pub mod modes;
pub mod token;
