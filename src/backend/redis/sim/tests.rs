use super::omissions::{NOTHING, OMISSIONS, Omission};
use super::run::{is_relevant, run_seed, run_seeds};
use std::env;

#[test]
fn fixed_seeds_break_no_rule() {
    let report = run_seeds(0..200, &NOTHING, 1);
    assert!(report.violations.is_empty(), "{report}");
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..15 {
        let [(first_report, first), (second_report, second)] = [(); 2].map(|()| run_seed(seed, &NOTHING, true));
        assert_eq!(first.iter().zip(&second).find(|(one, other)| one != other), None, "seed {seed}");
        assert!(first_report == second_report && first_report == run_seed(seed, &NOTHING, false).0, "seed {seed}");
    }
}

/// The seed that caught an omission may no longer do so after a change to the client. The search then goes on from it.
#[test]
fn each_omitted_safeguard_is_caught() {
    let breaks_a_rule = |seed, omission| !run_seed(seed, omission, false).0.violations.is_empty();
    let is_missed = |omission: &&'static Omission| {
        let mut seeds = (omission.seed..).filter(|&seed| is_relevant(seed, omission)).take(1000);
        let seed = seeds.find(|&seed| breaks_a_rule(seed, omission) && !breaks_a_rule(seed, &NOTHING));
        println!("{}: caught by seed {seed:?}", omission.name);
        seed.is_none()
    };
    let missed: Vec<_> = OMISSIONS.iter().filter(is_missed).map(|omission| omission.name).collect();
    assert!(missed.is_empty(), "{missed:?}");
}

/// `SEEDS` is a range such as `0..1000`, or one seed, which is then traced. `OMIT` names a safeguard to leave out.
#[test]
#[ignore = "make simulate runs it"]
fn chosen_seeds_break_no_rule() {
    let seeds = env::var("SEEDS").expect("SEEDS is set");
    let number = |text: &str| text.parse().expect("SEEDS is a number, or a range such as 0..1000");
    let omission = env::var("OMIT").map_or(&NOTHING, |name| {
        OMISSIONS.iter().find(|omission| omission.name == name).expect("OMIT is a name from omissions.rs")
    });
    let report = if let Some((first, end)) = seeds.split_once("..") {
        run_seeds(number(first)..number(end), omission, std::thread::available_parallelism().map_or(1, usize::from))
    } else {
        let (report, trace) = run_seed(number(&seeds), omission, true);
        println!("{}", trace.join("\n"));
        report
    };
    println!("{report}");
    assert!(report.violations.is_empty());
}
