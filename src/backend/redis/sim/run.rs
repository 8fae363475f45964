//! Runs one seed, or many on all cores.

use super::checks;
use super::dice::Dice;
use super::omissions::Omission;
use super::report::{Report, Violation};
use super::scenario::Scenario;
use super::stage::Stage;
use super::world::World;
use crate::sys::clock::SECOND;
use std::cell::RefCell;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

thread_local! {
    /// The run on this thread.
    static STAGE: RefCell<Option<Rc<Stage>>> = const { RefCell::new(None) };
}

/// The reactor catches a task's panic, so only a hook sees them all.
fn report_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match STAGE.with_borrow(Clone::clone) {
            Some(stage) => stage.violation(Violation::Panic, panic.to_string().replace('\n', " ")),
            None => usual(panic),
        }));
    });
}

fn dice_of(seed: u64) -> Dice {
    Dice::new(xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()))
}

/// Whether the seed draws what the omitted safeguard is there for.
pub fn is_relevant(seed: u64, omission: &Omission) -> bool {
    (omission.matters_in)(&Scenario::draw(&mut dice_of(seed)))
}

/// The trace is empty unless it is asked for.
pub fn run_seed(seed: u64, omission: &'static Omission, is_traced: bool) -> (Report, Vec<String>) {
    report_panics();
    let mut dice = dice_of(seed);
    let stage = Rc::new(Stage::new(seed, Scenario::draw(&mut dice), is_traced));
    stage.trace(|| format!("{:?}", stage.scenario));
    STAGE.set(Some(Rc::clone(&stage)));
    if panic::catch_unwind(AssertUnwindSafe(|| World::new(&stage, omission, dice).run())).is_ok() {
        checks::judge(&stage);
    }
    STAGE.set(None);
    let (mut report, history) = (stage.report.take(), stage.history.borrow());
    report.count("seeds", stage.scenario.deployment.label(), 1);
    report.count("simulated seconds", "in all", (stage.now.get() / SECOND) as usize);
    report.count("forces", "that ended a hold", history.forces.iter().filter(|force| force.has_succeeded).count());
    for hold in &history.holds {
        let kind = if hold.mode.is_shared() { "shared" } else { "exclusive" };
        report.count("holds", hold.process.map_or("detached", |_| kind), 1);
        report.count("losses", "that the holder was told of", hold.told_lost_at.iter().count());
    }
    (report, stage.lines.as_ref().map(RefCell::take).unwrap_or_default())
}

pub fn run_seeds(seeds: Range<u64>, omission: &'static Omission, threads: usize) -> Report {
    let next = AtomicU64::new(seeds.start);
    let work = || {
        let own_seeds = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|seed| seeds.contains(seed));
        sum(own_seeds.filter(|&seed| is_relevant(seed, omission)).map(|seed| run_seed(seed, omission, false).0))
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        sum(workers.into_iter().map(|worker| worker.join().expect("a run catches its panics")))
    })
}

fn sum(reports: impl Iterator<Item = Report>) -> Report {
    let mut total = Report::default();
    reports.for_each(|report| total.add(report));
    total
}
