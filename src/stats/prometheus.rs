//! The statistics in the Prometheus text format.

use super::{Histogram, PatternReport};
use crate::sys::clock::seconds;
use std::fmt::{self, Write};

/// Each gauge's name, meaning and value.
type Gauge = (&'static str, &'static str, fn(&PatternReport) -> f64);
const GAUGES: [Gauge; 3] = [
    ("holders", "Holds that this host's processes have now.", |report| report.now.holders as f64),
    ("waiters", "Calls that wait for a lock now.", |report| report.now.waiters as f64),
    ("oldest_hold_seconds", "Age of the oldest hold, or 0.", |report| seconds(report.now.oldest_hold)),
];

pub fn text(reports: &[PatternReport]) -> String {
    let mut out = String::new();
    let _ = write_all(&mut out, reports);
    out
}

fn write_all(out: &mut String, reports: &[PatternReport]) -> fmt::Result {
    let labels: Vec<_> = reports.iter().map(labels).collect();
    for (at, (name, meaning)) in PatternReport::COUNTS.iter().enumerate() {
        writeln!(out, "# HELP slock_{name}_total {meaning}\n# TYPE slock_{name}_total counter")?;
        for (report, labels) in reports.iter().zip(&labels) {
            writeln!(out, "slock_{name}_total{{{labels}}} {}", report.counts[at])?;
        }
    }
    for (name, meaning, value) in GAUGES {
        writeln!(out, "# HELP slock_{name} {meaning}\n# TYPE slock_{name} gauge")?;
        for (report, labels) in reports.iter().zip(&labels) {
            writeln!(out, "slock_{name}{{{labels}}} {}", value(report))?;
        }
    }
    write_histogram(
        out,
        "slock_wait_seconds",
        "Time until a lock was taken.",
        reports.iter().map(|report| &report.wait).zip(&labels),
    )?;
    write_histogram(
        out,
        "slock_hold_seconds",
        "Time for which a lock was held.",
        reports.iter().map(|report| &report.hold).zip(&labels),
    )
}

fn write_histogram<'a>(
    out: &mut String,
    name: &str,
    meaning: &str,
    rows: impl Iterator<Item = (&'a Histogram, &'a String)>,
) -> fmt::Result {
    writeln!(out, "# HELP {name} {meaning}\n# TYPE {name} histogram")?;
    for (Histogram { count, sum, buckets, .. }, labels) in rows {
        for (bound, count) in buckets {
            writeln!(out, "{name}_bucket{{{labels},le=\"{bound}\"}} {count}")?;
        }
        writeln!(out, "{name}_sum{{{labels}}} {sum}\n{name}_count{{{labels}}} {count}")?;
    }
    Ok(())
}

fn labels(report: &PatternReport) -> String {
    let name = report.pattern.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("backend=\"{}\",name=\"{name}\"", report.backend)
}
