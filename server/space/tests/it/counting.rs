use std::ops::ControlFlow;

use las_space::CountEffort;

use crate::{build_space, format_candidate};

#[test]
fn each_mode_has_a_count_and_its_cheapest_rules() {
    let count = build_space("#modeh(p). #modeb(q, (positive)). #modeb(r, (negative)). #modeo(s).")
        .count_rules(CountEffort::Quick);
    assert_eq!((count.rule_count, count.is_exact), (7, true));
    assert_eq!(count.modes.iter().map(|mode| mode.rule_count).collect::<Vec<_>>(), [4, 4, 4, 0]);
    let sample: String = count.modes[1].sample.iter().map(format_candidate).collect();
    assert_eq!(sample, "1 ~ :- q.\n2 ~ p :- q.\n2 ~ :- q, not r.\n3 ~ p :- q, not r.\n");
}

/// Every set of up to five of 200 atoms: 2,601,668,491 bodies.
const HUGE_SPACE: &str = "%! options: -nc -ml=5 --max-rule-length=6
    #modeh(p). #modeb(q(const(n)), (positive)). #constant(n, 1..200).";

#[test]
fn a_huge_space_is_estimated() {
    let count = build_space(HUGE_SPACE).count_rules(CountEffort::Quick);
    assert!(!count.is_exact);
    assert!((1_300_000_000..5_200_000_000).contains(&count.rule_count), "{}", count.rule_count);
}

#[test]
fn a_cost_range_of_a_huge_space_generates_only_its_rules() {
    let mut rule_count = 0;
    let _ = build_space(HUGE_SPACE).for_each_rule(0..=3, |_| {
        rule_count += 1;
        ControlFlow::Continue(())
    });
    assert_eq!(rule_count, 1 + 200 + 200 * 199 / 2);
}

#[test]
fn the_summary_omits_rule_kinds_that_a_filter_rejects() {
    let modes = "#modeh(p). #modeha(c). #modeb(q, (positive)). #modeb(r, (negative)).";
    let all = build_space(modes).compute_summary();
    assert!(
        all.has_normal_rules
            && all.has_constraints
            && all.has_choice_rules
            && !all.has_weak_constraints
    );
    let normal = build_space(&format!("{modes} #bias(\":- not head(_).\").")).compute_summary();
    assert!(normal.has_normal_rules && !normal.has_constraints && !normal.has_choice_rules);
    let names = [normal.heads, normal.positive, normal.negative]
        .map(|signatures| signatures.iter().map(ToString::to_string).collect::<String>());
    assert_eq!(names, ["p/0", "q/0", "r/0"]);
}
