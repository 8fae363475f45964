use super::omissions::OMISSIONS;
use super::run::{run_seed, run_seeds};
use std::env;

#[test]
#[ignore = "the client has faults that these seeds find"]
fn fixed_seeds_break_no_rule() {
    let report = run_seeds(0..1000, &[], 1);
    assert!(report.violations.is_empty(), "{report}");
}

#[test]
#[ignore = "the client iterates over randomly seeded hash maps"]
fn a_seed_replays_exactly() {
    for seed in 0..40 {
        let [(first_report, first), (second_report, second)] = [(); 2].map(|()| run_seed(seed, &[], true));
        assert_eq!(first.iter().zip(&second).find(|(one, other)| one != other), None, "seed {seed}");
        assert!(first_report == second_report && first_report == run_seed(seed, &[], false).0, "seed {seed}");
    }
}

/// `SEEDS` is a range such as `0..1000`, or one seed, which is then traced. `OMIT` names a safeguard to leave out.
#[test]
#[ignore = "make simulate runs it"]
fn chosen_seeds_break_no_rule() {
    let seeds = env::var("SEEDS").expect("SEEDS is set");
    let number = |text: &str| text.parse().expect("SEEDS is a number, or a range such as 0..1000");
    let edits = env::var("OMIT").map_or(&[][..], |name| {
        if let Some(file) = name.strip_prefix('@') {
            // HACK
            let text: &'static str = std::fs::read_to_string(file).unwrap().replace("\\n", "\x01").leak(); // HACK
            let fix = |s: &str| &*s.replace('\x01', "\n").leak(); // HACK
            return &*text
                .lines()
                .filter_map(|l| l.split_once(" ==> "))
                .map(|(a, b)| (fix(a), fix(b)))
                .collect::<Vec<_>>()
                .leak(); // HACK
        } // HACK
        OMISSIONS.iter().find(|omission| omission.name == name).expect("OMIT is a name from omissions.rs").edits
    });
    let report = if let Some((first, end)) = seeds.split_once("..") {
        run_seeds(number(first)..number(end), edits, std::thread::available_parallelism().map_or(1, usize::from))
    } else {
        let (report, trace) = run_seed(number(&seeds), edits, true);
        println!("{}", trace.join("\n"));
        report
    };
    println!("{report}");
    assert!(report.violations.is_empty());
}
