//! The targets for tasks in the ILASP dialect.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::{Bench, TimedCase};
use crate::recorded::{self, ExpectedResult};

/// The time in seconds within which each task whose name has the prefix must be proved. The first
/// match applies.
const DEADLINES: &[(&str, f64)] = &[
    ("synthetic/hamilton_listed_5", 0.3),
    ("synthetic/hamilton_listed", 1.5),
    ("synthetic/hamilton_modes_5", 10.0),
    ("synthetic/hamilton_modes", 60.0),
    ("synthetic/journeys", 0.2),
    ("classic/caviar", 5.0),
    ("classic/", 10.0),
];

pub(super) fn measure_targets(bench: &mut Bench, corpus: &Path) -> Result<()> {
    let ilasp = bench.time_cases(recorded::load_ilasp_cases(corpus)?);
    let chunking = bench.time_cases(recorded::load_chunking_cases(corpus)?);
    let mut others = bench.time_cases(recorded::load_synthetic_cases(corpus)?);
    others.extend(bench.time_cases(recorded::load_classic_cases(corpus)?));

    let (slow, quick): (Vec<_>, Vec<_>) =
        ilasp.iter().partition(|timed| timed.case.seconds.is_some_and(|seconds| seconds >= 1.0));
    let group = "ilasp/, recorded at 1 s or more";
    bench.check_mean_speedup(group, &slow, 30.0);
    bench.check_each_task(format!("{group}: 2 times faster"), slow.clone(), |timed| {
        timed.compute_speedup() >= 2.0
    });
    bench.check_each_task(format!("{group}: within 60 s"), slow, |timed| {
        timed.get_seconds() <= 60.0
    });

    let times =
        quick.iter().map(|timed| timed.get_seconds()).sorted_by(f64::total_cmp).collect_vec();
    if let Some(median) = times.get(times.len() / 2) {
        let measured = format!("{:.1} ms on {}", median * 1e3, times.len());
        bench.record_target("the rest of ilasp/: 50 ms in the median", *median <= 0.05, measured);
    }
    bench.check_each_task(
        "the rest of ilasp/: within its recorded time or 50 ms",
        quick,
        |timed| {
            timed.get_seconds()
                <= timed.case.seconds.map_or(f64::MAX, |recorded| recorded.max(0.05))
        },
    );
    bench.check_each_task("chunking/: 1,000 times faster", &chunking, |timed| {
        timed.compute_speedup() >= 1000.0
    });

    for deadline @ (prefix, seconds) in DEADLINES {
        let applies = |timed: &&TimedCase| {
            DEADLINES.iter().find(|(start, _)| timed.case.name.starts_with(start)) == Some(deadline)
        };
        let description = format!("{prefix}*: proved within {seconds} s");
        bench.check_each_task(description, others.iter().filter(applies), |timed| {
            timed.get_seconds() <= *seconds
        });
    }
    let las = bench.las;
    let generated = others.iter().filter(|timed| timed.case.name.contains("hamilton_modes"));
    bench.check_each_task(
        "synthetic/hamilton_modes*: the listed score within 2 s",
        generated,
        |timed| {
            let ExpectedResult::AtMost(listed) = timed.case.expected else { return false };
            let found = las
                .learn_with_timeout(&timed.case.task, 2)
                .ok()
                .and_then(|(report, _)| report.score);
            found.is_some_and(|score| score <= listed)
        },
    );
    let all = ilasp.iter().chain(&chunking).chain(&others);
    bench.check_each_task("all of these: under 1 GB", all, |timed| timed.peak_megabytes < 1000.0);
    Ok(())
}
