//! What the clients were told, and what was done to them and to the servers. Times are the simulator's.

use crate::backend::Mode;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos};

/// Enough for a new connection and a few round trips.
pub const IN_FLIGHT: Nanos = 100 * MILLI;

#[derive(Default)]
pub struct History {
    pub holds: Vec<Hold>,
    pub forces: Vec<Force>,
    pub absences: Vec<Absence>,
    pub upsets: Vec<Upset>,
    pub has_faults: bool,
    /// The sum of all steps of the servers' clocks, in either direction.
    pub clock_steps: Nanos,
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: Nanos,
    pub to: Nanos,
}

/// One hold of a name that the clients contend for.
pub struct Hold {
    pub name: usize,
    /// `None` for a detached hold.
    pub process: Option<usize>,
    pub asked: Nanos,
    pub granted: Nanos,
    pub mode: Mode,
    /// When it took the other mode, and which that is.
    pub change: Option<(Nanos, Mode)>,
    pub ttl: Nanos,
    /// The end of a fixed lease or of `maxHold`, at the earliest.
    pub promised_until: Nanos,
    /// When the holder began to let go, or was killed.
    pub ended: Nanos,
    /// When its release or `detach` succeeded, and so said that it stood to the end.
    pub vouched_at: Option<Nanos>,
    /// When the last call began that found it standing.
    pub confirmed_at: Nanos,
    /// When the holder was first told that it was lost.
    pub told_lost_at: Option<Nanos>,
    /// When the holder asked for the fence, and the fence.
    pub fence: Option<(Nanos, u64)>,
    /// For a detached hold: the times at which it was adopted or released.
    pub spent_at: Vec<Nanos>,
    pub adoptions: usize,
}

pub struct Force {
    pub name: usize,
    pub process: usize,
    pub call: Span,
    pub has_succeeded: bool,
}

/// A process was stopped, or cut off from a server that others could reach.
#[derive(Clone, Copy)]
pub struct Absence {
    pub process: usize,
    pub span: Span,
    pub closes_connections: bool,
}

/// Something happened to a server, after which holders must show that they still hold.
pub struct Upset {
    pub span: Span,
    pub kind: UpsetKind,
    pub loses_data: bool,
}

#[derive(PartialEq)]
pub enum UpsetKind {
    /// A server started, or took over another's keys.
    NewServer,
    /// These processes were connected and had pub/sub.
    Flush {
        listeners: Vec<usize>,
    },
    Eviction,
    /// A stall, a pause, or refused writes.
    Stall,
    ClockStep {
        may_go_back: bool,
    },
}

impl Span {
    pub fn new(from: Nanos, to: Nanos) -> Self {
        Self { from, to }
    }

    pub fn meets(self, other: Self) -> bool {
        self.from <= other.to && other.from <= self.to
    }
}

impl Hold {
    pub fn new(name: usize, process: Option<usize>, call: Span, mode: Mode, ttl: Nanos) -> Self {
        Self {
            name,
            process,
            asked: call.from,
            granted: call.to,
            mode,
            change: None,
            ttl,
            promised_until: FOR_EVER,
            ended: FOR_EVER,
            vouched_at: None,
            confirmed_at: 0,
            told_lost_at: None,
            fence: None,
            spent_at: Vec::new(),
            adoptions: 0,
        }
    }

    /// `None` if the holder didn't think that it held the name then.
    pub fn mode_at(&self, time: Nanos) -> Option<Mode> {
        let mode = self.change.filter(|change| change.0 <= time).map_or(self.mode, |change| change.1);
        (self.granted..self.ended).contains(&time).then_some(mode)
    }

    /// When it came in: at its grant, and again if it was promoted.
    pub fn entries(&self) -> impl Iterator<Item = Nanos> {
        let promotion = self.change.filter(|change| change.1 == Mode::Exclusive).map(|change| change.0);
        [self.granted].into_iter().chain(promotion)
    }

    /// It may keep the name taken for its ttl, but nobody was told that it stands.
    pub fn is_failed_detach(&self) -> bool {
        self.process.is_none() && self.promised_until == 0
    }

    pub fn end(&mut self, time: Nanos) {
        self.ended = self.ended.min(time);
    }
}

impl History {
    pub fn lost_data(&self, span: Span) -> bool {
        self.upsets.iter().any(|upset| upset.loses_data && upset.span.meets(span))
    }

    /// When a force may have taken effect. Its request can be on its way until the faults that held it up are over.
    pub fn reach(&self, force: &Force) -> Span {
        let absences = self.absences.iter().filter(|absence| absence.process == force.process);
        let stalls = self.upsets.iter().filter(|upset| upset.kind == UpsetKind::Stall);
        let mut delays: Vec<_> = absences.map(|absence| absence.span).chain(stalls.map(|stall| stall.span)).collect();
        delays.sort_by_key(|delay| delay.from);
        let extend = |reach: Span, delay: Span| match delay.meets(reach) {
            true => Span::new(reach.from, reach.to.max(delay.to + IN_FLIGHT)),
            false => reach,
        };
        delays.into_iter().fold(force.call, extend)
    }

    /// Whether a force may have ended the hold by this time.
    pub fn may_be_forced(&self, hold: &Hold, time: Nanos) -> bool {
        self.forces.iter().any(|force| force.name == hold.name && self.reach(force).meets(Span::new(hold.asked, time)))
    }
}
