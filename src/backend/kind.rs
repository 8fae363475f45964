//! The table of back ends: what each can do, its defaults, and how it is opened.

use super::traits::{Backend, Context};
use crate::dsn::Dsn;
use crate::error::{Error, Result, fail};
use Feature::{Cycles, Fences, Leases, Limit, Listing, Promotion, Queues, Shared};
use std::rc::Rc;

#[derive(Clone, Copy)]
pub enum Feature {
    Shared,
    /// Shared holds with a limit.
    Limit,
    /// All of `traits::Leases`.
    Leases,
    /// `Backend::fence`.
    Fences,
    /// `Backend::list`.
    Listing,
    /// `Backend::awaited`.
    Cycles,
    /// `Leases::change_mode`.
    Promotion,
    /// Views list the waiters in their order, and `Pending::waiter` tells which is the caller.
    Queues,
}

/// Makes `Kind` and `open`. A row is named after its variant of `Dsn`.
macro_rules! backends {
    ($($kind:ident {
        name: $name:literal, remote: $remote:literal, prefixed: $prefixed:literal, can: [$($can:ident),*],
        $(cargo_feature: $feature:literal,)? open: $open:expr,
    })+) => {
        /// The statistics' file stores these numbers, so a new kind goes last.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($kind),+
        }

        impl Kind {
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$kind),+];

            pub fn of(dsn: &Dsn) -> Self {
                match dsn {
                    $(Dsn::$kind(_) => Self::$kind),+
                }
            }

            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }

            /// Whether its operations go over a network.
            #[inline]
            pub fn is_remote(self) -> bool {
                match self {
                    $(Self::$kind => $remote),+
                }
            }

            /// Whether names get a prefix by default. They don't where they are shared with code that knows of none.
            pub fn is_prefixed(self) -> bool {
                [$($prefixed),+][self as usize]
            }

            #[inline]
            pub fn can(self, feature: Feature) -> bool {
                let features: u8 = match self {
                    $(Self::$kind => 0 $(| 1 << $can as u8)*),+
                };
                features & (1 << feature as u8) != 0
            }
        }

        /// Fails only for a kind that this build leaves out.
        pub fn open(dsn: &Dsn, context: Rc<Context>) -> Result<Box<dyn Backend>> {
            match dsn {
                $(
                    $(#[cfg(not(feature = $feature))]
                    Dsn::$kind(_) => Err(fail!(
                        Unsupported,
                        "This build of SLock has no {} back end. Build it with the Cargo feature {}, as is the default.",
                        $name,
                        $feature
                    )),
                    #[cfg(feature = $feature)])?
                    Dsn::$kind(part) => Ok($open(part, context)),
                )+
            }
        }
    };
}

backends! {
    Shm {
        name: "shm", remote: false, prefixed: true, can: [Shared, Limit, Leases, Fences, Listing, Cycles, Promotion, Queues],
        open: super::shm::open,
    }
    Redis {
        name: "redis", remote: true, prefixed: true, can: [Shared, Limit, Leases, Fences, Listing, Cycles, Promotion, Queues],
        cargo_feature: "redis",
        open: super::redis::open,
    }
    RedLock {
        name: "redlock", remote: true, prefixed: true, can: [Leases, Fences, Listing, Queues],
        cargo_feature: "redis",
        open: super::redis::open_redlock,
    }
    Flock {
        name: "flock", remote: false, prefixed: false, can: [Shared],
        open: super::flock::open,
    }
    MySql {
        name: "mysql", remote: true, prefixed: false, can: [],
        cargo_feature: "sql",
        open: super::sql::open_mysql,
    }
    PostgreSql {
        name: "postgresql", remote: true, prefixed: false, can: [Shared, Fences, Listing],
        cargo_feature: "sql",
        open: super::sql::open_postgresql,
    }
    Memory {
        name: "memory", remote: false, prefixed: true, can: [Shared, Limit, Leases, Fences, Listing, Cycles, Promotion, Queues],
        open: super::shm::open_private,
    }
}

impl Kind {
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
