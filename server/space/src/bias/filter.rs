//! Evaluates a stratified `#bias` program on one rule's facts, in about a microsecond.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use itertools::Itertools;
use las_syntax::{AggregateFunction, Rule, Signature};
use las_task::Located;

use super::clause::{BiasClause, BiasGoal, Pattern};
use super::facts::{self, BIAS_PREDICATES, BiasPredicate};
use crate::generate::template::ConstantTable;
use crate::value::Value;

pub(super) struct BiasFilter {
    /// The program's facts, by predicate index. The first indices are those of `BIAS_PREDICATES`.
    facts: Vec<Vec<Value>>,
    /// Each stratum depends negatively only on earlier ones.
    strata: Vec<Vec<BiasClause>>,
    constraints: Vec<BiasConstraint>,
    slot_count: usize,
}

struct BiasConstraint {
    clause: BiasClause,
    /// The constraint's index in the program.
    rule_index: usize,
    monotonicity: Monotonicity,
}

/// How a truth value changes when a rule's body is extended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Monotonicity {
    Constant,
    /// A true value remains true.
    Increasing,
    Unknown,
}

#[derive(Default)]
pub(super) struct Database {
    rows: Vec<Vec<Value>>,
    slots: Vec<Value>,
}

impl Database {
    pub fn add_fact(&mut self, predicate: BiasPredicate, row: Value) {
        self.rows[predicate as usize].push(row);
    }
}

impl BiasFilter {
    /// Returns `None` unless the program is stratified, derives no [`BiasPredicate`], and compiles.
    pub fn new(rules: &[Located<Rule>]) -> Option<BiasFilter> {
        let mut predicates: IndexSet<_> =
            BIAS_PREDICATES.iter().map(|(predicate, ..)| predicate.to_signature()).collect();
        let (mut stated_facts, mut clauses) = (Vec::new(), Vec::new());
        for (index, Located { value: rule, .. }) in rules.iter().enumerate() {
            match expand_facts(rule, &mut predicates) {
                Some(rows) => stated_facts.extend(rows),
                None => clauses.push((index, BiasClause::new(rule, &mut predicates)?)),
            }
        }
        let heads = clauses.iter().filter_map(|(_, clause)| Some(clause.head.as_ref()?.0));
        if heads
            .chain(stated_facts.iter().map(|(predicate, _)| *predicate))
            .any(|it| it < BIAS_PREDICATES.len())
        {
            return None;
        }
        let mut facts = vec![Vec::new(); predicates.len()];
        stated_facts.into_iter().unique().for_each(|(predicate, row)| facts[predicate].push(row));

        let stratum_indices = compute_strata(&clauses, predicates.len())?;
        let monotonicities = compute_monotonicities(&clauses, rules, predicates.len());
        let slot_count = clauses.iter().map(|(_, clause)| clause.slot_count).max().unwrap_or(0);
        let mut filter =
            BiasFilter { facts, strata: Vec::new(), constraints: Vec::new(), slot_count };
        filter.strata.resize_with(
            stratum_indices.iter().max().map_or(0, |max_index| max_index + 1),
            Vec::new,
        );
        for ((index, clause), monotonicity) in clauses.into_iter().zip(monotonicities) {
            match clause.head {
                Some((predicate, _)) => filter.strata[stratum_indices[predicate]].push(clause),
                None => filter.constraints.push(BiasConstraint {
                    clause,
                    rule_index: index,
                    monotonicity,
                }),
            }
        }
        Some(filter)
    }

    pub fn is_trivial(&self) -> bool {
        self.constraints.is_empty()
    }

    /// Returns whether a prefix of a body can be sufficient to reject a rule.
    pub fn can_prune_prefixes(&self) -> bool {
        self.constraints
            .iter()
            .any(|constraint| constraint.monotonicity == Monotonicity::Increasing)
    }

    /// Removes from `database` all but the program's own facts.
    pub fn reset_database(&self, database: &mut Database) {
        if database.rows.is_empty() {
            *database =
                Database { rows: self.facts.clone(), slots: vec![Value::Infimum; self.slot_count] };
        }
        database
            .rows
            .iter_mut()
            .zip(&self.facts)
            .for_each(|(rows, facts)| rows.truncate(facts.len()));
    }

    /// Returns the index of the first constraint that the facts violate. If `is_prefix`, checks
    /// only the constraints whose violation persists in every extension.
    pub fn find_violation(&self, database: &mut Database, is_prefix: bool) -> Option<usize> {
        for stratum in &self.strata {
            while stratum.iter().filter(|clause| apply_clause(clause, database)).count() > 0 {}
        }
        let Database { rows, slots } = database;
        let mut applicable = self
            .constraints
            .iter()
            .filter(|it| !is_prefix || it.monotonicity != Monotonicity::Unknown);
        let violated =
            applicable.find(|it| solve_goals(&it.clause.body, rows, slots, &mut |_| true));
        violated.map(|constraint| constraint.rule_index)
    }
}

fn expand_facts(rule: &Rule, predicates: &mut IndexSet<Signature>) -> Option<Vec<(usize, Value)>> {
    let atom = rule.as_fact()?;
    let atoms = Value::from_term(atom)
        .map(|_| vec![atom.clone()])
        .or_else(|| ConstantTable::default().expand_term(atom))?;
    let rows = atoms.iter().map(|atom| {
        let row = facts::pack_arguments(Value::from_term(atom)?.as_function()?.1);
        Some((predicates.insert_full(atom.get_signature()?).0, row))
    });
    rows.collect()
}

/// Returns the stratum of each predicate, or `None` if one depends on itself through negation or an
/// aggregate.
fn compute_strata(clauses: &[(usize, BiasClause)], predicate_count: usize) -> Option<Vec<usize>> {
    let mut strata = vec![0; predicate_count];
    loop {
        let previous = strata.clone();
        for (_, clause) in clauses {
            let Some((head, _)) = clause.head else { continue };
            clause.for_each_dependency(&mut |predicate, is_positive| {
                strata[head] = strata[head].max(strata[predicate] + usize::from(!is_positive));
            });
        }
        if strata.iter().any(|stratum| *stratum > predicate_count) {
            return None;
        }
        if strata == previous {
            return Some(strata);
        }
    }
}

/// Returns the monotonicity of each clause's body.
fn compute_monotonicities(
    clauses: &[(usize, BiasClause)],
    rules: &[Located<Rule>],
    predicate_count: usize,
) -> Vec<Monotonicity> {
    let mut by_predicate = vec![Monotonicity::Constant; predicate_count];
    for (predicate, ..) in
        BIAS_PREDICATES.into_iter().filter(|(predicate, ..)| predicate.is_body_dependent())
    {
        by_predicate[predicate as usize] = Monotonicity::Increasing;
    }
    let initial_monotonicity = |(index, _): &(usize, BiasClause)| {
        if super::is_numbering_sensitive(&rules[*index].value) {
            Monotonicity::Unknown
        } else {
            Monotonicity::Constant
        }
    };
    let mut monotonicities: Vec<_> = clauses.iter().map(initial_monotonicity).collect();
    loop {
        let previous = by_predicate.clone();
        for ((_, clause), monotonicity) in clauses.iter().zip(&mut monotonicities) {
            clause.for_each_dependency(&mut |predicate, is_positive| {
                *monotonicity = (*monotonicity).max(match by_predicate[predicate] {
                    Monotonicity::Increasing if !is_positive => Monotonicity::Unknown,
                    other => other,
                });
            });
            if let Some((head, _)) = clause.head {
                by_predicate[head] = by_predicate[head].max(*monotonicity);
            }
        }
        if by_predicate == previous {
            return monotonicities;
        }
    }
}

/// Adds the rows that `clause` derives, and returns whether any is new.
fn apply_clause(clause: &BiasClause, Database { rows, slots }: &mut Database) -> bool {
    let Some((predicate, head)) = &clause.head else { return false };
    let mut new_rows = Vec::new();
    solve_goals(&clause.body, rows, slots, &mut |slots| {
        let is_new = |row: &Value| !rows[*predicate].contains(row) && !new_rows.contains(row);
        new_rows.extend(head.compute_value(slots).filter(is_new));
        false
    });
    let has_grown = !new_rows.is_empty();
    rows[*predicate].append(&mut new_rows);
    has_grown
}

/// Calls `accept` on each solution of `goals` until it returns true. Returns whether it did.
fn solve_goals(
    goals: &[BiasGoal],
    rows: &[Vec<Value>],
    slots: &mut [Value],
    accept: &mut dyn FnMut(&[Value]) -> bool,
) -> bool {
    let Some((goal, rest)) = goals.split_first() else { return accept(slots) };
    let holds = match goal {
        BiasGoal::Holds(predicate, pattern) => {
            let mut candidates = rows[*predicate].iter();
            return candidates.any(|row| {
                pattern.match_value(row, slots) && solve_goals(rest, rows, slots, accept)
            });
        }
        BiasGoal::Compare(left, relation, right) => {
            let sides = left.compute_value(slots).zip(right.compute_value(slots));
            sides.is_some_and(|(left, right)| relation.is_satisfied_by(left.cmp(&right)))
        }
        BiasGoal::Assign(pattern, source) => {
            source.compute_value(slots).is_some_and(|it| pattern.match_value(&it, slots))
        }
        BiasGoal::Fails(inner) => !solve_goals(inner, rows, slots, &mut |_| true),
        BiasGoal::Aggregate { function, elements, slot, is_assigned } => {
            let mut tuples = BTreeSet::new();
            for (tuple, conditions) in elements {
                solve_goals(conditions, rows, slots, &mut |slots| {
                    tuples.extend(
                        tuple.iter().map(|it| it.compute_value(slots)).collect::<Option<Vec<_>>>(),
                    );
                    false
                });
            }
            slots[*slot] = evaluate_aggregate(*function, &tuples, *is_assigned);
            true
        }
    };
    holds && solve_goals(rest, rows, slots, accept)
}

fn evaluate_aggregate(
    function: AggregateFunction,
    tuples: &BTreeSet<Vec<Value>>,
    is_assigned: bool,
) -> Value {
    let first_terms = tuples.iter().filter_map(|tuple| tuple.first());
    let weights = first_terms.clone().filter_map(Value::as_integer).map(i64::from);
    let narrow_sum = |sum: i64| {
        let sum = if is_assigned { sum } else { sum.clamp(i32::MIN.into(), i32::MAX.into()) };
        Value::Integer(sum as i32)
    };
    match function {
        AggregateFunction::Count => Value::Integer(tuples.len() as i32),
        AggregateFunction::Sum => narrow_sum(weights.sum()),
        AggregateFunction::SumPositive => narrow_sum(weights.filter(|weight| *weight > 0).sum()),
        AggregateFunction::Min => first_terms.min().cloned().unwrap_or(Value::Supremum),
        AggregateFunction::Max => first_terms.max().cloned().unwrap_or(Value::Infimum),
    }
}

impl Pattern {
    fn match_value(&self, value: &Value, slots: &mut [Value]) -> bool {
        match self {
            Pattern::Value(expected) => expected == value,
            Pattern::Any => true,
            Pattern::Bind(slot) => {
                slots[*slot] = value.clone();
                true
            }
            Pattern::Bound(slot) => slots[*slot] == *value,
            Pattern::Function(name, patterns) => {
                value.as_function().is_some_and(|(found, values)| {
                    values.len() == patterns.len()
                        && name == found
                        && patterns
                            .iter()
                            .zip(values)
                            .all(|(it, value)| it.match_value(value, slots))
                })
            }
            Pattern::Unary(..) | Pattern::Binary(..) => {
                self.compute_value(slots).as_ref() == Some(value)
            }
        }
    }

    fn compute_value(&self, slots: &[Value]) -> Option<Value> {
        match self {
            Pattern::Value(value) => Some(value.clone()),
            Pattern::Any | Pattern::Bind(_) => None,
            Pattern::Bound(slot) => Some(slots[*slot].clone()),
            Pattern::Function(name, patterns) => {
                let values: Option<Vec<_>> =
                    patterns.iter().map(|it| it.compute_value(slots)).collect();
                Some(Value::function(name.clone(), values?))
            }
            Pattern::Unary(operator, operand) => {
                operand.compute_value(slots)?.apply_unary(*operator)
            }
            Pattern::Binary(operator, operands) => operands[0]
                .compute_value(slots)?
                .apply_binary(*operator, &operands[1].compute_value(slots)?),
        }
    }
}
