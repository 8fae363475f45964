//! A model of the protocol by which holders keep their locks when Redis forgets them, checked by stateright.
//!
//! Three clients want one name on one server. The checker tries every order of their commands, the passing of time
//! and a few faults. A tick is the time from one renewal to the next.
//!
//! The model restates the scripts and the client's rules, and doesn't run them: change both together. It leaves out
//! readers, the queue of waiters, RedLock's quorum, and a deposed master that clients can still reach.

mod client;
mod server;
mod world;

use Fault::*;
use stateright::{Checker, HasDiscoveries, Model, Property};
use world::{Action, World};

type ClientId = usize;
type Ticks = u8;

/// Also the longest grace period.
const LEASE: Ticks = 4;
const LEAST_GRACE: Ticks = 2;
const PLACEHOLDER: Ticks = 2;
/// A grant whose answer took this long is void.
const LATE: Ticks = LEASE / 2;

const EXCLUSION: &str = "nobody gets in while a holder works";
const FORCE_STANDS: &str = "a forced hold is not taken back";
const LATER_WINS: &str = "of two holders that reclaim, the later keeps the lock";
const HOLD_SURVIVES: &str = "flushes and evictions cost no hold";
const LOSS_IS_TOLD: &str = "a loss is never silent";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Flush,
    FlushWithScripts,
    /// Down for any time, then up without data.
    Restart,
    /// Down for any time, then up with the data of any earlier moment.
    Failover,
    /// The keys with an expiry: the lock and its notes.
    EvictLock,
    /// The hash with the epoch and the records, as `allkeys-*` may.
    EvictState,
    Stall,
    Force,
    /// One client's messages are held up both ways, for any time.
    Delay,
    /// One client loses its connection and the messages on it, and can't connect for any time.
    Cut,
}

/// What the protocol doesn't promise to survive.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Limit {
    /// A holder's lease is nearly over, and it can't reach the server, or is still connecting to one that stalls.
    CutOffForALease,
    /// A holder has no connection for the least grace period after a flush.
    DisconnectedThroughGrace,
    /// A client that got a void grant can't give it back, so it expires beside a holder that waits to take it.
    VoidGrantStranded,
    /// The server stalls again before a holder has taken its lock back.
    StalledAgain,
    /// A holder misses a whole epoch, and returns within its lease in the next one's grace period.
    ForgottenTwiceWhileAway,
    /// The message about a force is lost with the connection, and the server loses its note too.
    ForceUnheardAndForgotten,
}

/// A safeguard that is left out on purpose.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Bug {
    NoGrace,
    NoLeastGrace,
    NoRollCall,
    AnswersBeforeReclaim,
    RestartTakenForFlush,
    ReplicaKeepsEpoch,
    GrantNotValidated,
    LateGrantTrusted,
    NoPlaceholder,
    NoGuard,
    GuardGivesUp,
    OwnClockIgnored,
    RenewalRecreates,
    NoRecords,
    NoNoteOfForce,
    NoPushOfForce,
    ForceIgnoredDuringAcquire,
    EarlierHolderWins,
    ReleaseIgnoresReclaim,
    UnseenMeansNoHolders,
    HolderTakesServerForUnseen,
    LateReclaimOverwrites,
    WithdrawalLeavesNoPlaceholder,
}

#[derive(Clone, Debug, Default)]
struct Setup {
    /// Each happens at most once, at any time and in any order.
    faults: Vec<Fault>,
    third_client: bool,
    bug: Option<Bug>,
    /// A limit that is no excuse.
    ignored: Option<Limit>,
}

impl Setup {
    fn new(faults: &[Fault]) -> Self {
        Self { faults: faults.to_vec(), ..Self::default() }
    }

    fn has(&self, bug: Bug) -> bool {
        self.bug == Some(bug)
    }

    fn evicts(&self) -> bool {
        self.faults.iter().any(|fault| matches!(fault, EvictLock | EvictState))
    }

    fn is_harmless(&self) -> bool {
        self.faults.iter().all(|fault| matches!(fault, Flush | FlushWithScripts | EvictLock | EvictState))
    }

    fn excuses(&self, world: &World, limits: &[Limit]) -> bool {
        limits.iter().any(|&limit| self.ignored != Some(limit) && world.findings.limits & 1 << limit as u8 != 0)
    }

    /// The number of states, and a run that breaks a property if there is one.
    fn check(&self) -> (usize, Option<(&'static str, Vec<Action>)>) {
        let checker = self.clone().checker().finish_when(HasDiscoveries::AnyFailures).spawn_bfs().join();
        let broken = |name| Some((name, checker.discovery(name)?.into_actions()));
        (
            checker.unique_state_count(),
            [EXCLUSION, FORCE_STANDS, LATER_WINS, HOLD_SURVIVES, LOSS_IS_TOLD].into_iter().find_map(broken),
        )
    }
}

impl Model for Setup {
    type State = World;
    type Action = Action;

    fn init_states(&self) -> Vec<World> {
        let newcomers: &[&[bool]] = if self.third_client { &[&[true, false]] } else { &[&[true], &[false]] };
        newcomers.iter().map(|connected| World::new(self, connected)).collect()
    }

    fn actions(&self, world: &World, actions: &mut Vec<Action>) {
        world.actions(self, actions);
    }

    fn next_state(&self, world: &World, action: Action) -> Option<World> {
        let mut next = world.clone();
        next.apply(self, action);
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        use Limit::*;
        vec![
            Property::always(EXCLUSION, |setup: &Self, world: &World| {
                !world.findings.overlap
                    || setup
                        .excuses(world, &[CutOffForALease, DisconnectedThroughGrace, VoidGrantStranded, StalledAgain])
            }),
            Property::always(FORCE_STANDS, |setup: &Self, world: &World| {
                !world.findings.forced_hold_taken_back || setup.excuses(world, &[ForceUnheardAndForgotten])
            }),
            Property::always(LATER_WINS, |_, world: &World| !world.findings.later_holder_displaced),
            Property::always(HOLD_SURVIVES, |_, world: &World| !world.findings.needless_loss),
            Property::always(LOSS_IS_TOLD, |setup: &Self, world: &World| {
                !world.findings.silent_loss
                    || setup.excuses(world, &[ForgottenTwiceWhileAway, ForceUnheardAndForgotten])
            }),
        ]
    }
}

const ALL: [Fault; 10] = [Flush, FlushWithScripts, Restart, Failover, EvictLock, EvictState, Stall, Force, Delay, Cut];

#[test]
fn no_single_fault_breaks_the_lock_among_three_clients() {
    assert_sound(ALL.map(|fault| Setup { third_client: true, ..Setup::new(&[fault]) }));
}

#[test]
fn no_pair_of_faults_breaks_the_lock() {
    let pairs = (0..ALL.len()).flat_map(|first| ALL[first..].iter().map(move |&second| [ALL[first], second]));
    assert_sound(pairs.map(|pair| Setup::new(&pair)));
}

/// A holder that is forced and doesn't hear of it leaves two holders to reclaim.
#[test]
fn a_force_that_goes_unheard_harms_no_later_holder() {
    assert_sound([Flush, Restart, Failover, EvictLock, Stall].map(|fault| Setup::new(&[Force, Cut, fault])));
}

#[test]
fn each_missing_safeguard_is_caught() {
    use Bug::*;
    let bugs: [(Bug, &[Fault], &str); 23] = [
        (NoGrace, &[Flush], EXCLUSION),
        (NoLeastGrace, &[Flush, Cut], EXCLUSION),
        (NoRollCall, &[Flush, Delay], EXCLUSION),
        (AnswersBeforeReclaim, &[Flush, Delay], EXCLUSION),
        (RestartTakenForFlush, &[Restart, Cut], EXCLUSION),
        (ReplicaKeepsEpoch, &[Failover], EXCLUSION),
        (UnseenMeansNoHolders, &[FlushWithScripts], EXCLUSION),
        (HolderTakesServerForUnseen, &[FlushWithScripts, Cut], EXCLUSION),
        (GrantNotValidated, &[Flush], EXCLUSION),
        (LateGrantTrusted, &[Stall], EXCLUSION),
        (NoPlaceholder, &[Stall], EXCLUSION),
        (WithdrawalLeavesNoPlaceholder, &[Flush, Stall], EXCLUSION),
        (NoGuard, &[Stall], EXCLUSION),
        (GuardGivesUp, &[Stall], EXCLUSION),
        (NoRecords, &[EvictLock], EXCLUSION),
        (LateReclaimOverwrites, &[Flush, Delay], EXCLUSION),
        (ReleaseIgnoresReclaim, &[Flush, Cut], LOSS_IS_TOLD),
        (OwnClockIgnored, &[Restart, Cut], LOSS_IS_TOLD),
        (RenewalRecreates, &[Force, Cut], LOSS_IS_TOLD),
        (NoNoteOfForce, &[Force, Cut], FORCE_STANDS),
        (NoPushOfForce, &[Force, Flush], FORCE_STANDS),
        (ForceIgnoredDuringAcquire, &[Force, Flush], FORCE_STANDS),
        (EarlierHolderWins, &[Force, Cut, Flush], LATER_WINS),
    ];
    for (bug, faults, property) in bugs {
        assert_broken(
            &Setup { bug: Some(bug), third_client: bug == LateReclaimOverwrites, ..Setup::new(faults) },
            property,
        );
    }
}

#[test]
fn each_stated_limit_is_real() {
    use Limit::*;
    let limits: [(Limit, &[Fault], &str); 6] = [
        (CutOffForALease, &[Cut], EXCLUSION),
        (DisconnectedThroughGrace, &[Flush, Cut], EXCLUSION),
        (VoidGrantStranded, &[Stall, Delay], EXCLUSION),
        (StalledAgain, &[Stall, Stall], EXCLUSION),
        (ForgottenTwiceWhileAway, &[Flush, Flush, Cut], LOSS_IS_TOLD),
        (ForceUnheardAndForgotten, &[Force, Cut, Restart], FORCE_STANDS),
    ];
    for (limit, faults, property) in limits {
        assert_broken(&Setup { ignored: Some(limit), ..Setup::new(faults) }, property);
    }
}

fn assert_sound(setups: impl IntoIterator<Item = Setup>) {
    let mut total = 0;
    for setup in setups {
        let (states, broken) = setup.check();
        assert_eq!(broken, None, "{setup:?}");
        total += states;
    }
    println!("{total} states");
}

fn assert_broken(setup: &Setup, property: &str) {
    let broken = setup.check().1;
    println!("{setup:?}: {broken:?}");
    assert_eq!(broken.map(|(name, _)| name), Some(property), "{setup:?}");
}
