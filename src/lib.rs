//! SLock: a PHP extension for mutual exclusion. Each module calls only those listed after it.
//!
//! - `php`: the class, its exceptions, INI settings and hooks; the only user of ext-php-rs.
//! - `locker`: the rules, written once for all back ends.
//! - `stats`: counters, Prometheus text and the event log.
//! - `backend`: shared memory, Redis, RedLock, flock, MySQL and PostgreSQL behind the `Backend` trait.
//! - `net`: the reactor, timers and TLS under the network back ends.
//! - `dsn`, `error`, `text`, `sys`: plumbing.

#![deny(unsafe_code)]
// Unit tests run without PHP, so what only `php` calls looks unused to them.
#![cfg_attr(test, allow(dead_code, unused_imports))]

mod backend;
mod dsn;
mod error;
mod locker;
#[cfg(any(feature = "redis", feature = "sql"))]
mod net;
#[cfg(not(test))]
mod php;
mod stats;
#[allow(unsafe_code)]
mod sys;
mod text;

/// Property tests run the same cases every time; `PROPTEST_RNG_SEED` picks others.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random { Config { rng_seed: RngSeed::Fixed(1), ..config } } else { config }
}
