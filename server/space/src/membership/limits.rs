//! The limits and flags that a user-written rule violates.

use itertools::Itertools;

use super::parts::RuleParts;
use super::{BiasViolation, ViolationKind};
use crate::generate::{BiasLimit, MAX_VARIABLES, RuleKind, SpaceGenerator};

pub(super) fn find_limit_violations(
    generator: &SpaceGenerator,
    parts: &RuleParts,
) -> Vec<BiasViolation> {
    let SpaceGenerator { limits, options, .. } = generator;
    let mut violations = ViolationList(Vec::new());
    let flag_limit = |value| BiasLimit { value, origin: None };
    let value = limits.max_variables.value.min(MAX_VARIABLES as u32);
    violations.check_maximum(
        parts.variables.len(),
        "variables",
        BiasLimit { value, ..limits.max_variables },
        "#maxv",
    );
    if !matches!(parts.kind, RuleKind::Weak { .. }) {
        violations.check_maximum(
            parts.count_body_literals(),
            "body literals",
            flag_limit(options.max_body_literals),
            "-ml",
        );
        violations.check_maximum(
            parts.count_all_literals(),
            "literals",
            flag_limit(options.max_rule_length),
            "--max-rule-length",
        );
    }
    match parts.kind {
        RuleKind::Constraint if options.no_constraints => {
            violations.add_violation("-nc turns constraints off", None)
        }
        RuleKind::Normal | RuleKind::Constraint => {}
        RuleKind::Disjunctive => match limits.max_disjuncts {
            Some(limit) => {
                violations.check_maximum(parts.head.len(), "head atoms", limit, "#maxhl")
            }
            None => violations
                .add_violation("a disjunctive head needs `#bias(\"allow_disjunction.\").`", None),
        },
        RuleKind::Choice { lower, upper } => {
            violations.check_choice_head(generator, parts, lower, upper)
        }
        RuleKind::Weak { level } => {
            let length = flag_limit(options.max_weak_length);
            violations.check_maximum(
                parts.count_body_literals(),
                "body literals",
                length,
                "--max-wc-length",
            );
            if level < 1 || level as u32 > limits.max_levels.value {
                let max_level = limits.max_levels.value;
                let message = format!("its level is {level}, and `#maxp` allows 1 to {max_level}");
                violations.add_violation(message, Some(limits.max_levels));
            }
        }
    }
    violations.0
}

struct ViolationList(Vec<BiasViolation>);

impl ViolationList {
    fn add_violation(&mut self, message: impl Into<String>, limit: Option<BiasLimit>) {
        self.0.push(
            ViolationKind::Limit.into_violation(message, limit.and_then(|limit| limit.origin)),
        );
    }

    fn check_maximum(&mut self, count: usize, item_name: &str, limit: BiasLimit, name: &str) {
        if count > limit.value as usize {
            self.add_violation(
                format!("it has {count} {item_name}, and `{name}` allows {}", limit.value),
                Some(limit),
            );
        }
    }

    fn check_choice_head(
        &mut self,
        generator: &SpaceGenerator,
        parts: &RuleParts,
        lower: u32,
        upper: u32,
    ) {
        let SpaceGenerator { limits, options, .. } = generator;
        let (min_atoms, max_atoms) = (limits.min_choice_atoms, limits.max_choice_atoms);
        if options.no_choice_rules {
            self.add_violation("-na turns choice rules off", None);
        }
        self.check_maximum(parts.head.len(), "head atoms", max_atoms, "#maxhl");
        if parts.head.len() < min_atoms.value.max(1) as usize {
            let message =
                format!("`#minhl` requires at least {} head atoms", min_atoms.value.max(1));
            self.add_violation(message, Some(min_atoms));
        }
        if upper < 1 || upper > max_atoms.value || lower > upper {
            let message = format!(
                "its bounds are {lower} and {upper}; the upper one must be from 1 to {}, as set by \
                 `#maxhl`, and the lower one no greater",
                max_atoms.value
            );
            self.add_violation(message, Some(max_atoms));
        }
        let mut names = Vec::new();
        for atom in parts.head.iter().filter_map(|element| element.literal.as_symbolic()) {
            atom.for_each_variable(&mut |name, _| names.push(name));
        }
        if limits.has_single_choice_variable && !names.iter().all_equal() {
            self.add_violation(
                "`#disallow_multiple_head_variables` allows one variable in a choice head",
                None,
            );
        }
    }
}
