//! A deterministic simulator for the Redis back end. The production client and the real scripts run against fake
//! servers, on a virtual clock and network. A seed fixes everything, so any run can be replayed with a trace.
//!
//! - `scenario` draws the servers, the clients' settings and the faults.
//! - `world` moves bytes and time, and strikes with the faults. `server` is the fake Redis.
//! - `process` runs a client, whose tasks do the `workload` through the back end's traits and write the `history`.
//! - `checks` judges the history, and `excuses` has all that may let a check pass.
//! - `omissions` leaves out one safeguard at a time, to show that the checks would notice.

mod caller;
mod checks;
mod dice;
mod excuses;
mod history;
mod omissions;
mod process;
mod report;
mod run;
mod scenario;
mod server;
mod stage;
mod tests;
mod workload;
mod world;
