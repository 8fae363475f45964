//! The limits that the manual states. Nothing else lets a check pass, and the report counts each use.

use super::history::{Absence, History, Hold, IN_FLIGHT, Span, UpsetKind};
use crate::sys::clock::{MILLI, Nanos};

/// On a new server, and after a flush for a holder that is connected and has pub/sub.
pub const LONG_GRACE: Nanos = 4800 * MILLI;
const SHORT_GRACE: Nanos = 500 * MILLI;
/// A server last heard of a holder up to this long before the holder was stopped or cut off.
const RENEWAL_INTERVAL: Nanos = 250 * MILLI;

#[derive(Clone, Copy, Debug)]
pub enum Excuse {
    AbsentForItsLease,
    AbsentForAGracePeriod,
    DetachedAndDataLost,
    DetachedAndClockStepped,
    /// The holder has one of the excuses above, and the server then forgot who else had come in.
    IntruderForgotten,
    /// For fences only.
    ClockSteppedBack,
}

/// Why the hold need not have been kept up to this time.
pub fn for_hold(history: &History, hold: &Hold, time: Nanos) -> Option<Excuse> {
    let Some(process) = hold.process else { return for_detached(history, Span::new(hold.asked, time)) };
    let absences = absences_of(history, process).into_iter();
    let mut absences =
        absences.filter(|absence| absence.span.from <= time && hold.granted <= absence.span.to + IN_FLIGHT);
    absences.find_map(|absence| {
        let silence = absence.span.to - absence.span.from + RENEWAL_INTERVAL;
        if silence > hold.ttl {
            return Some(Excuse::AbsentForItsLease);
        }
        grace_periods(history, hold, absence).any(|grace| silence > grace).then_some(Excuse::AbsentForAGracePeriod)
    })
}

/// Why a holder that has an excuse could not be told that someone came in at this time.
pub fn for_silence(history: &History, hold: &Hold, time: Nanos) -> Option<Excuse> {
    for_hold(history, hold, time)?;
    history.lost_data(Span::new(time, hold.vouched_at?)).then_some(Excuse::IntruderForgotten)
}

/// Why a fence that was given out by this time may be too low.
pub fn for_fence(history: &History, time: Nanos) -> Option<Excuse> {
    let mut upsets = history.upsets.iter().filter(|upset| upset.span.from <= time);
    upsets.any(|upset| upset.kind == UpsetKind::ClockStep { may_go_back: true }).then_some(Excuse::ClockSteppedBack)
}

fn for_detached(history: &History, span: Span) -> Option<Excuse> {
    let mut upsets = history.upsets.iter().filter(|upset| upset.span.meets(span));
    if history.lost_data(span) {
        return Some(Excuse::DetachedAndDataLost);
    }
    upsets.any(|upset| matches!(upset.kind, UpsetKind::ClockStep { .. })).then_some(Excuse::DetachedAndClockStepped)
}

/// Two absences count as one if the process had no time to get through between them.
fn absences_of(history: &History, process: usize) -> Vec<Absence> {
    let mut absences: Vec<_> = history.absences.iter().filter(|absence| absence.process == process).copied().collect();
    absences.sort_by_key(|absence| absence.span.from);
    absences.dedup_by(|next, joined| {
        let joins = next.span.from <= joined.span.to + IN_FLIGHT;
        if joins {
            joined.span.to = joined.span.to.max(next.span.to);
            joined.closes_connections |= next.closes_connections;
        }
        joins
    });
    absences
}

/// The lengths of the grace periods that the absence met.
fn grace_periods(history: &History, hold: &Hold, absence: Absence) -> impl Iterator<Item = Nanos> {
    let is_listening = move |listeners: &[usize]| listeners.contains(&absence.process) && !absence.closes_connections;
    let upsets = history.upsets.iter().map(move |upset| match &upset.kind {
        UpsetKind::NewServer => (upset.span, LONG_GRACE),
        UpsetKind::Flush { listeners } if is_listening(listeners) => (upset.span, LONG_GRACE),
        _ => (upset.span, SHORT_GRACE),
    });
    let forces = history.forces.iter().filter(|force| force.name == hold.name);
    let causes = upsets.chain(forces.map(|force| (history.reach(force), SHORT_GRACE)));
    causes.filter(move |(span, grace)| absence.span.meets(Span::new(span.from, span.to + grace))).map(|cause| cause.1)
}
