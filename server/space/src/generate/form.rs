//! The kinds and sizes of rule that the limits allow, and the costs of their heads.

use std::ops::RangeInclusive;

use itertools::Itertools;
use las_task::{Located, Options, Origin, Task};

use super::MAX_VARIABLES;
use super::mode_literals::{LiteralRole, LiteralSchema, ModeLiterals};
use crate::Error;

/// With more atoms than this, the cost of a choice head overflows 32 bits.
const MAX_CHOICE_ATOMS: u32 = 20;
const MAX_LEVELS: u32 = 10_000;

/// A rule's kind, head cost and size limits, without its atoms.
#[derive(Clone, Debug)]
pub(crate) struct RuleForm {
    pub kind: RuleKind,
    /// The number of items before the body: head atoms, or a weight.
    pub head_item_count: usize,
    pub head_cost: u32,
    /// The maximum number of body literals, including their conditions.
    pub max_body_length: usize,
    /// The maximum number of items after the head: the body and all conditions. Each costs 1.
    pub max_tail_length: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleKind {
    Constraint,
    Normal,
    Disjunctive,
    Choice { lower: u32, upper: u32 },
    Weak { level: i32 },
}

/// The limits that directives set, with their defaults filled in.
pub(crate) struct BiasLimits {
    pub max_variables: BiasLimit,
    pub max_levels: BiasLimit,
    pub min_choice_atoms: BiasLimit,
    pub max_choice_atoms: BiasLimit,
    /// `None` when there are no disjunctive rules.
    pub max_disjuncts: Option<BiasLimit>,
    pub has_single_choice_variable: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct BiasLimit {
    pub value: u32,
    /// `None` for a default.
    pub origin: Option<Origin>,
}

impl BiasLimits {
    pub fn new(task: &Task, allows_disjunction: bool) -> BiasLimits {
        let resolve_limit = |declared: &Option<Located<u32>>, default| BiasLimit {
            value: declared.as_ref().map_or(default, |declared| declared.value),
            origin: declared.as_ref().map(|declared| declared.origin),
        };
        let bias = &task.bias;
        BiasLimits {
            max_variables: resolve_limit(&bias.max_variables, 3),
            max_levels: resolve_limit(&bias.max_levels, 2),
            min_choice_atoms: resolve_limit(&bias.min_head_atoms, 1),
            max_choice_atoms: resolve_limit(&bias.max_head_atoms, 2),
            max_disjuncts: allows_disjunction
                .then(|| resolve_limit(&bias.max_head_atoms, u32::MAX)),
            has_single_choice_variable: bias.disallow_multiple_head_variables,
        }
    }
}

impl BiasLimit {
    fn check_maximum(self, max_value: u32, directive: &str) -> Result<u32, Error> {
        if self.value > max_value {
            let message = format!("`{directive}` may be at most {max_value}");
            return Err(Error { message, origin: self.origin });
        }
        Ok(self.value)
    }
}

impl RuleForm {
    pub fn cost_range(&self) -> RangeInclusive<u32> {
        let needs_body = matches!(self.kind, RuleKind::Constraint | RuleKind::Weak { .. });
        self.head_cost + u32::from(needs_body)..=self.head_cost + self.max_tail_length as u32
    }

    pub fn max_size(&self) -> usize {
        self.head_item_count + self.max_tail_length
    }

    /// Returns the maximum number of items in a rule whose cost is at most `cost`.
    pub fn compute_max_size(&self, cost: u32) -> usize {
        self.head_item_count
            + self.max_tail_length.min(cost.saturating_sub(self.head_cost) as usize)
    }

    pub fn is_weak(&self) -> bool {
        matches!(self.kind, RuleKind::Weak { .. })
    }

    /// The first and last role of the head items.
    pub fn head_roles(&self) -> (LiteralRole, LiteralRole) {
        match self.kind {
            RuleKind::Constraint | RuleKind::Normal | RuleKind::Disjunctive => {
                (LiteralRole::Head, LiteralRole::Head)
            }
            RuleKind::Choice { .. } => (LiteralRole::Choice, LiteralRole::ConditionalChoice),
            RuleKind::Weak { .. } => (LiteralRole::Weight, LiteralRole::Weight),
        }
    }

    /// The first and last role of the items after the head.
    pub fn tail_roles(&self) -> (LiteralRole, LiteralRole) {
        if self.is_weak() {
            (LiteralRole::WeakMatch, LiteralRole::WeakTest)
        } else {
            (LiteralRole::Match, LiteralRole::Condition)
        }
    }
}

pub(super) fn list_forms(
    mode_literals: &ModeLiterals,
    limits: &BiasLimits,
    options: &Options,
) -> Result<Vec<RuleForm>, Error> {
    let max_count = |first, last| {
        compute_capacity(mode_literals.get_schemas(first, last), limits.max_variables.value)
    };
    let has_conditions = max_count(LiteralRole::Condition, LiteralRole::Condition) > 0;
    let max_body_literals = max_count(LiteralRole::Match, LiteralRole::Test);
    let max_body_literals = if has_conditions {
        max_body_literals * (1 + max_count(LiteralRole::Condition, LiteralRole::Condition))
    } else {
        max_body_literals
    };
    let build_form = |kind, head_item_count: u32, head_cost| {
        let remaining_length =
            u64::from(options.max_rule_length.checked_sub(head_item_count)?).min(MAX_ITEMS);
        let max_body_length =
            remaining_length.min(max_body_literals).min(options.max_body_literals.into()) as usize;
        let has_head_conditions = has_conditions && matches!(kind, RuleKind::Choice { .. });
        let max_tail_length =
            if has_head_conditions { remaining_length as usize } else { max_body_length };
        Some(RuleForm {
            kind,
            head_item_count: head_item_count as usize,
            head_cost,
            max_body_length,
            max_tail_length,
        })
    };

    let mut forms = Vec::new();
    let max_heads = max_count(LiteralRole::Head, LiteralRole::Head) as u32;
    if max_heads > 0 {
        forms.extend(build_form(RuleKind::Normal, 1, 1));
    }
    if !options.no_constraints {
        forms.extend(build_form(RuleKind::Constraint, 0, 0));
    }
    if let Some(limit) = limits.max_disjuncts {
        let sizes = 2..=limit.value.min(max_heads);
        forms
            .extend(sizes.filter_map(|atom_count| {
                build_form(RuleKind::Disjunctive, atom_count, atom_count)
            }));
    }
    let max_choices = max_count(LiteralRole::Choice, LiteralRole::Choice) as u32;
    if max_choices > 0 && !options.no_choice_rules {
        let max_atoms = limits.max_choice_atoms.check_maximum(MAX_CHOICE_ATOMS, "#maxhl")?;
        for atom_count in limits.min_choice_atoms.value.max(1)..=max_atoms.min(max_choices) {
            for upper in 1..=max_atoms {
                forms.extend((0..=upper).filter_map(|lower| {
                    build_form(
                        RuleKind::Choice { lower, upper },
                        atom_count,
                        compute_choice_cost(atom_count, lower, upper),
                    )
                }));
            }
        }
    }
    if max_count(LiteralRole::Weight, LiteralRole::Weight) > 0 {
        let length = max_count(LiteralRole::WeakMatch, LiteralRole::WeakTest)
            .min(options.max_weak_length.into());
        forms.extend((1..=limits.max_levels.check_maximum(MAX_LEVELS, "#maxp")? as i32).map(
            |level| RuleForm {
                kind: RuleKind::Weak { level },
                head_item_count: 1,
                head_cost: 0,
                max_body_length: length as usize,
                max_tail_length: length as usize,
            },
        ));
    }
    forms.retain(|form| !form.cost_range().is_empty());

    let max_slots = mode_literals.schemas.iter().map(LiteralSchema::slot_count).max().unwrap_or(0);
    if forms.iter().any(|form| form.max_size() * max_slots > MAX_VARIABLES) {
        limits.max_variables.check_maximum(MAX_VARIABLES as u32, "#maxv")?;
    }
    Ok(forms)
}

/// No search reaches a rule with this many items, so greater limits are equivalent.
const MAX_ITEMS: u64 = 1_000;

/// Returns an upper bound on the number of literals of `schemas` in one rule.
fn compute_capacity(schemas: &[LiteralSchema], variable_count: u32) -> u64 {
    let sources = || schemas.iter().flat_map(|schema| &schema.sources);
    let recalls = sources().map(|source| (source.mode, source.recall)).dedup().unique();
    let by_recall: u64 = recalls.map(|(_, recall)| recall.map_or(MAX_ITEMS, u64::from)).sum();
    let instances = schemas.iter().map(|schema| {
        u64::from(variable_count).saturating_pow(schema.slot_count() as u32).min(MAX_ITEMS)
    });
    by_recall.min(instances.sum()).min(MAX_ITEMS)
}

/// Returns ILASP's length of the head `lower { … } upper`: the total length of its subsets of
/// allowed size, expanded in full. A size above `atom_count` counts as all subsets.
pub(crate) fn compute_choice_cost(atom_count: u32, lower: u32, upper: u32) -> u32 {
    let mut subsets = 1u64;
    let mut total = 0u64;
    for size in 0..=upper.min(atom_count) {
        if size >= lower {
            total = total.saturating_add(subsets);
        }
        subsets = subsets.saturating_mul((atom_count - size).into()) / u64::from(size + 1);
    }
    let excess_sizes = (u64::from(upper) + 1).saturating_sub(lower.max(atom_count + 1).into());
    total = total.saturating_add(excess_sizes.saturating_mul(2u64.saturating_pow(atom_count)));
    total.saturating_mul(atom_count.into()).try_into().unwrap_or(u32::MAX)
}
