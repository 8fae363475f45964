//! The kinds of back end, and what each can do.

use crate::dsn::Dsn;
use crate::error::{Error, Result, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Shm,
    Redis,
    RedLock,
    Flock,
    MySql,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Shm, Self::Redis, Self::RedLock, Self::Flock, Self::MySql];

    pub fn of(dsn: &Dsn) -> Self {
        match dsn {
            Dsn::Shm(_) => Self::Shm,
            Dsn::Redis(_) => Self::Redis,
            Dsn::RedLock(_) => Self::RedLock,
            Dsn::Flock(_) => Self::Flock,
            Dsn::MySql(_) => Self::MySql,
        }
    }

    pub fn name(self) -> &'static str {
        ["shm", "redis", "redlock", "flock", "mysql"][self as usize]
    }

    #[inline]
    pub fn can(self, feature: Feature) -> bool {
        match feature {
            Feature::Shared => matches!(self, Self::Shm | Self::Redis | Self::Flock),
            Feature::Limit | Feature::Cycles => matches!(self, Self::Shm | Self::Redis),
            Feature::Leases => matches!(self, Self::Shm | Self::Redis | Self::RedLock),
        }
    }

    #[inline]
    pub fn require(self, feature: Feature, what: &str) -> Result<()> {
        if self.can(feature) { Ok(()) } else { Err(self.lacks(feature, what)) }
    }

    #[cold]
    fn lacks(self, feature: Feature, what: &str) -> Box<Error> {
        let able: Vec<_> = Self::ALL.into_iter().filter(|kind| kind.can(feature)).map(Self::name).collect();
        fail!(Unsupported, "The {} back end can't do {what} safely; these can: {}.", self.name(), able.join(", "))
    }
}

#[derive(Clone, Copy)]
pub enum Feature {
    Shared,
    Limit,
    /// All of `Leases`.
    Leases,
    /// `Backend::awaited`.
    Cycles,
}
