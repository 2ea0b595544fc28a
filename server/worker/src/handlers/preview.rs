//! The editor's preview of the hypothesis space: its size, the rule count of each mode, and a
//! listing.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::ControlFlow;
use std::time::Instant;

use las_ide::SpaceSize;
use las_space::CountEffort;
use las_syntax::{Head, Rule, format_count, format_thousands};

use super::*;

/// The fraction of the timeout available for listing. The rest is reserved for sending the
/// response.
const LISTING_TIME_FRACTION: f64 = 0.6;

pub(super) fn build_preview(
    job_context: &JobContext,
    max_rules: Option<usize>,
) -> Result<SpacePreview, JobError> {
    let task = job_context.task();
    if task.dialect == Dialect::FastLas {
        let listing =
            max_rules.map(|limit| fastlas::build_listing(job_context, limit)).transpose()?;
        return Ok(SpacePreview { count: None, modes: Vec::new(), listing });
    }
    let deadline =
        task.options.timeout.map(|limit| Instant::now() + limit.mul_f64(LISTING_TIME_FRACTION));
    let space = job_context.build_space()?;
    let counted = space.count_rules(CountEffort::Quick);
    let to_rule_count = |count| RuleCount { count, exact: counted.is_exact };
    let modes = task.bias.modes.iter().zip(&counted.modes).map(|(mode, usage)| ModeCount {
        location: job_context.to_source_location(mode.origin),
        count: to_rule_count(usage.rule_count),
        sample: usage.sample.iter().map(|rule| format!("{} ~ {}", rule.cost, rule.rule)).collect(),
    });
    let listing = max_rules.map(|max_rules| {
        build_listing(
            job_context,
            &space,
            to_rule_count(counted.rule_count).into(),
            max_rules,
            deadline,
        )
    });
    if job_context.cancel.is_cancelled() {
        return Err(JobError::Stopped(StopReason::Cancelled));
    }
    Ok(SpacePreview {
        count: Some(to_rule_count(counted.rule_count)),
        modes: modes.collect(),
        listing,
    })
}

/// Lists at most `max_rules` rules of lowest cost, grouped by head and then by cost.
fn build_listing(
    job_context: &JobContext,
    space: &Space,
    size: SpaceSize,
    max_rules: usize,
    deadline: Option<Instant>,
) -> Listing {
    let mut groups: BTreeMap<RuleGroup, GroupListing> = BTreeMap::new();
    let mut count = 0;
    let control_flow = space.for_each_rule(0..=u32::MAX, |Candidate { rule, cost, .. }| {
        if count == max_rules
            || job_context.cancel.is_cancelled()
            || deadline.is_some_and(|it| Instant::now() > it)
        {
            return ControlFlow::Break(());
        }
        count += 1;
        groups.entry(RuleGroup::from_rule(&rule)).or_default().add_rule(cost, &rule);
        ControlFlow::Continue(())
    });
    let complete = control_flow.is_continue();
    let mut text = match (complete, count == max_rules) {
        (true, _) => format!("% The hypothesis space: {}\n", format_count(count, "rule")),
        (false, true) => format!(
            "% The cheapest {} of {size}; the setting `preview.maxRules` lists more\n",
            format_thousands(count)
        ),
        (false, false) => {
            format!(
                "% The cheapest {} of {size}; the time limit was reached\n",
                format_thousands(count)
            )
        }
    };
    for (group, lines) in groups {
        text += &format!(
            "\n% {}: {}\n{}",
            group.format_title(),
            format_count(lines.count, "rule"),
            lines.text
        );
    }
    Listing { text, count, complete }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum RuleGroup {
    Head(las_syntax::Signature),
    Choices,
    Disjunctions,
    Constraints,
    Weak,
}

impl RuleGroup {
    fn from_rule(rule: &Rule) -> RuleGroup {
        match &rule.head {
            Head::Atom(atom) => {
                atom.get_signature().map_or(RuleGroup::Disjunctions, RuleGroup::Head)
            }
            Head::Aggregate(_) => RuleGroup::Choices,
            Head::Disjunction(_) => RuleGroup::Disjunctions,
            Head::None => RuleGroup::Constraints,
            Head::Weak(_) => RuleGroup::Weak,
        }
    }

    fn format_title(&self) -> String {
        match self {
            RuleGroup::Head(predicate) => predicate.to_string(),
            RuleGroup::Choices => "Choice rules".into(),
            RuleGroup::Disjunctions => "Disjunctive rules".into(),
            RuleGroup::Constraints => "Constraints".into(),
            RuleGroup::Weak => "Weak constraints".into(),
        }
    }
}

#[derive(Default)]
struct GroupListing {
    text: String,
    count: usize,
    last_cost: Option<u32>,
}

impl GroupListing {
    fn add_rule(&mut self, cost: u32, rule: &Rule) {
        if self.last_cost.replace(cost).is_some_and(|last| last != cost) {
            self.text.push('\n');
        }
        writeln!(self.text, "{cost} ~ {rule}").expect("writing to a `String` cannot fail");
        self.count += 1;
    }
}
