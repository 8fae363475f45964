//! The lock by which a connection knows its own session.
//!
//! A proxy may send each statement to another session, lend a session to several clients, or reset it. A session may
//! take its own lock again, so two such clients would both get one name. Therefore a connection first marks its
//! session, unless another has, and each later statement runs only where that mark is held. A statement that has a lock
//! function in it also makes ProxySQL and RDS Proxy keep the session, and makes MaxScale choose the primary.

use crate::backend::MARKER;

pub struct Mark(String);

impl Mark {
    pub fn new() -> Self {
        Self(format!("{MARKER}client:{:032x}", crate::sys::random()))
    }

    /// An expression that marks the session and is 1, or is 0 if another connection has marked it.
    pub fn claim(&self) -> String {
        let claimed = format!("CONCAT('{MARKER}session:',CONNECTION_ID())");
        format!("IF(IS_FREE_LOCK({claimed}),GET_LOCK({claimed},0) AND GET_LOCK('{}',0),0)", self.0)
    }

    /// Ends a `SELECT`, which then has no effect and no row on any other session.
    pub fn condition(&self) -> String {
        format!("FROM DUAL WHERE IS_USED_LOCK('{}')=CONNECTION_ID()", self.0)
    }
}
