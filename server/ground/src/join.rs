//! Index nested-loop join of a rule's body against a ground context.

use std::ops::ControlFlow;
use std::sync::Arc;

use las_clingo::Symbol;
use smallvec::SmallVec;

use crate::pattern::{Arguments, match_patterns};
use crate::{
    AtomPattern, BodyGoal, CompiledRule, GroundContext, GroundLiteral, Pattern, Table, Truth,
    VariableSet,
};

/// The goals of a body in join order.
#[derive(Clone, Debug)]
pub struct JoinPlan {
    steps: Vec<JoinStep>,
    slot_count: usize,
}

#[derive(Clone, Debug)]
struct JoinStep {
    goal: Arc<BodyGoal>,
    bound: VariableSet,
    /// Bit set of the arguments that are bound before this step.
    bound_columns: u32,
    is_fully_bound: bool,
    /// Neither a later step nor the head reads the variables that this step binds, so the scan can
    /// stop at the first fact.
    is_existential: bool,
}

/// A substitution under which a body can hold.
pub struct BodyMatch<'a> {
    pub bindings: &'a [Symbol],
    /// The open literals that the match requires. They may be duplicated or complementary.
    pub literals: &'a [GroundLiteral],
}

impl JoinPlan {
    /// Plans a join that binds the head's variables, with those in `initially_bound` bound
    /// beforehand. `planning_context` is any context of the task, and supplies the table sizes.
    pub fn new(
        rule: &CompiledRule,
        initially_bound: VariableSet,
        planning_context: &GroundContext,
    ) -> JoinPlan {
        let head_variables = rule.head.collect_variables();
        let mut worklist: SmallVec<[&Arc<BodyGoal>; 8]> = rule.body.iter().collect();
        let mut steps = Vec::with_capacity(worklist.len());
        let mut bound = initially_bound;
        while !worklist.is_empty() {
            let ready = worklist.iter().enumerate().filter_map(|(index, goal)| {
                let bound_after = goal.bind_variables(bound)?;
                Some((
                    estimate_rows(goal, bound, bound_after, planning_context),
                    index,
                    bound_after,
                ))
            });
            let (_, index, bound_after) = ready.min().expect("a compiled rule is safe");
            let goal = worklist.remove(index);
            let live_variables = worklist
                .iter()
                .fold(head_variables, |slots, goal| slots | goal.collect_variables());
            let arguments = match &**goal {
                BodyGoal::Positive(atom) | BodyGoal::Negative(atom) => &atom.arguments[..],
                BodyGoal::Comparison(..) => &[],
            };
            let columns = arguments.iter().take(32).enumerate();
            steps.push(JoinStep {
                goal: goal.clone(),
                bound,
                bound_columns: columns
                    .fold(0, |set, (column, it)| set | u32::from(it.is_bound(bound)) << column),
                is_fully_bound: arguments.iter().all(|argument| argument.is_bound(bound)),
                is_existential: bound_after & !bound & live_variables == 0,
            });
            bound = bound_after;
        }
        JoinPlan { steps, slot_count: (VariableSet::BITS - bound.leading_zeros()) as usize }
    }

    /// Calls `visit` for each match whose open literals all satisfy `is_allowed`. A match may be
    /// skipped if another has the same head and a subset of its literals. Returns the work done, in
    /// rows and steps tried.
    pub fn for_each_match(
        &self,
        context: &GroundContext,
        initial_binding: Option<(&[Pattern], &[Symbol])>,
        is_allowed: impl Fn(GroundLiteral) -> bool,
        visit: impl FnMut(BodyMatch) -> ControlFlow<()>,
    ) -> u64 {
        let mut tables = SmallVec::new();
        for step in &self.steps {
            let table = match &*step.goal {
                BodyGoal::Positive(atom) | BodyGoal::Negative(atom) => {
                    context.get_table(atom.predicate)
                }
                BodyGoal::Comparison(..) => None,
            };
            if table.is_none() && matches!(*step.goal, BodyGoal::Positive(_)) {
                return 1;
            }
            tables.push(table);
        }
        let mut bindings = SmallVec::from_elem(Symbol::from_number(0), self.slot_count);
        if initial_binding.is_some_and(|(patterns, values)| {
            !match_patterns(patterns, values, &mut bindings, &mut 0)
        }) {
            return 1;
        }
        let literals = SmallVec::new();
        let mut join =
            Join { steps: &self.steps, tables, bindings, literals, is_allowed, visit, work: 1 };
        let _ = join.run_step(0);
        join.work
    }
}

/// Estimates the rows to scan for `goal`, so that filters are ordered first and then the most
/// selective atoms.
fn estimate_rows(
    goal: &BodyGoal,
    bound: VariableSet,
    bound_after: VariableSet,
    planning_context: &GroundContext,
) -> u32 {
    match goal {
        BodyGoal::Positive(atom) if bound_after != bound => {
            let row_count =
                planning_context.get_table(atom.predicate).map_or(0, Table::len) as f32 + 2.0;
            let unbound_count = atom.arguments.iter().filter(|it| !it.is_bound(bound)).count();
            let is_joined = atom.collect_variables() & bound != 0;
            let exponent = if is_joined {
                unbound_count as f32 / (atom.arguments.len() + 1) as f32
            } else {
                1.0
            };
            (8.0 * row_count.powf(exponent)) as u32
        }
        BodyGoal::Comparison(..) => 0,
        _ => 1,
    }
}

struct Join<'a, A, V> {
    steps: &'a [JoinStep],
    tables: SmallVec<[Option<&'a Table>; 8]>,
    bindings: SmallVec<[Symbol; 8]>,
    literals: SmallVec<[GroundLiteral; 8]>,
    is_allowed: A,
    visit: V,
    work: u64,
}

impl<'a, A: Fn(GroundLiteral) -> bool, V: FnMut(BodyMatch) -> ControlFlow<()>> Join<'a, A, V> {
    fn run_step(&mut self, depth: usize) -> ControlFlow<()> {
        let Some(step) = self.steps.get(depth) else {
            return (self.visit)(BodyMatch { bindings: &self.bindings, literals: &self.literals });
        };
        self.work += 1;
        let literal_count = self.literals.len();
        let holds = match &*step.goal {
            BodyGoal::Positive(atom) if !step.is_fully_bound => {
                return self.scan_table(depth, atom);
            }
            BodyGoal::Positive(atom) => {
                self.look_up_atom(depth, atom).is_some_and(|it| self.require_value(it, true))
            }
            BodyGoal::Negative(atom) if !step.is_fully_bound => self.require_all_false(depth, atom),
            BodyGoal::Negative(atom) => {
                self.look_up_atom(depth, atom).is_some_and(|it| self.require_value(it, false))
            }
            BodyGoal::Comparison(left, relation, right) => {
                let mut bound = step.bound;
                let (bound_side, other, relation) = if left.is_bound(bound) {
                    (left, right, *relation)
                } else {
                    (right, left, relation.to_flipped())
                };
                bound_side.evaluate_term(&self.bindings).is_some_and(|value| {
                    if other.is_bound(bound) {
                        other
                            .evaluate_term(&self.bindings)
                            .is_some_and(|it| relation.is_satisfied_by(value.cmp(&it)))
                    } else {
                        other.match_value(value, &mut self.bindings, &mut bound)
                    }
                })
            }
        };
        if holds {
            self.run_step(depth + 1)?;
        }
        self.literals.truncate(literal_count);
        ControlFlow::Continue(())
    }

    fn look_up_atom(&self, depth: usize, atom: &AtomPattern) -> Option<Truth> {
        let arguments = atom.evaluate_arguments(&self.bindings)?;
        Some(self.tables[depth].map_or(Truth::False, |table| table.get(&arguments)))
    }

    /// Whether an atom with `truth` can have `value`. Pushes the required literal if the atom is
    /// open.
    fn require_value(&mut self, truth: Truth, value: bool) -> bool {
        match truth {
            Truth::False => !value,
            Truth::Fact => value,
            Truth::Open(atom) => {
                self.literals.push(GroundLiteral::new(atom, value));
                (self.is_allowed)(GroundLiteral::new(atom, value))
            }
        }
    }

    fn evaluate_bound_columns(&self, depth: usize, atom: &AtomPattern) -> Option<Arguments> {
        let columns = self.steps[depth].bound_columns;
        let bound_arguments = atom
            .arguments
            .iter()
            .take(32)
            .enumerate()
            .filter(|(column, _)| columns >> column & 1 == 1);
        bound_arguments.map(|(_, argument)| argument.evaluate_term(&self.bindings)).collect()
    }

    fn scan_table(&mut self, depth: usize, atom: &AtomPattern) -> ControlFlow<()> {
        let step = &self.steps[depth];
        let (Some(table), Some(key)) =
            (self.tables[depth], self.evaluate_bound_columns(depth, atom))
        else {
            return ControlFlow::Continue(());
        };
        let literal_count = self.literals.len();
        for (values, truth) in table.find_candidate_rows(step.bound_columns, &key) {
            if match_patterns(&atom.arguments, values, &mut self.bindings, &mut { step.bound }) {
                self.work += 1;
                if self.require_value(truth, true) {
                    self.run_step(depth + 1)?;
                }
                self.literals.truncate(literal_count);
                if step.is_existential && truth == Truth::Fact {
                    break;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Matches `not p(X, _)`: requires every atom that matches `atom` to be false.
    fn require_all_false(&mut self, depth: usize, atom: &AtomPattern) -> bool {
        let step = &self.steps[depth];
        let Some(key) = self.evaluate_bound_columns(depth, atom) else { return false };
        if !atom.arguments.iter().all(|argument| argument.is_defined(&self.bindings)) {
            return false;
        }
        let Some(table) = self.tables[depth] else { return true };
        table.find_candidate_rows(step.bound_columns, &key).all(|(values, truth)| {
            !match_patterns(&atom.arguments, values, &mut self.bindings, &mut { step.bound })
                || self.require_value(truth, false)
        })
    }
}
