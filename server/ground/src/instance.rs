//! The ground instances of one candidate rule.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use las_clingo::Symbol;
use smallvec::SmallVec;

use crate::derivable::generalize_atom;
use crate::{
    Atom, BodyMatch, CompiledHead, CompiledRule, GroundContext, GroundLiteral, JoinPlan, Pattern,
    PropositionalProgram, Truth, WeakInstance,
};

/// Finds a candidate's instances in any context that is closed under its [`crate::DerivableAtoms`].
/// Methods that run a join add their work units to `work`.
#[derive(Debug)]
pub enum RuleInstances {
    Matched(Box<RuleMatcher>),
    /// An index into [`GroundContext::guarded`].
    Guarded(usize),
}

#[derive(Debug)]
pub struct RuleMatcher {
    rule: CompiledRule,
    join_plan: OnceLock<JoinPlan>,
    /// For each head atom, its matchable argument patterns and the join plan with their variables
    /// bound.
    head_plans: OnceLock<Vec<(Box<[Pattern]>, JoinPlan)>>,
}

type BodyLiterals = SmallVec<[GroundLiteral; 8]>;

impl RuleInstances {
    pub fn new(rule: CompiledRule) -> RuleInstances {
        RuleInstances::Matched(Box::new(RuleMatcher {
            rule,
            join_plan: OnceLock::new(),
            head_plans: OnceLock::new(),
        }))
    }

    /// Discards the join plans, so that later calls may pass another `planning_context`.
    pub fn clear_plans(&mut self) {
        if let RuleInstances::Matched(matcher) = self {
            (matcher.join_plan, matcher.head_plans) = Default::default();
        }
    }

    /// Returns the ground rules, sorted, without duplicates or rules that can have no effect.
    /// `planning_context` is as in [`JoinPlan::new`], and must be the same in every call.
    pub fn ground_rules(
        &self,
        planning_context: &GroundContext,
        context: &GroundContext,
        work: &mut u64,
    ) -> PropositionalProgram {
        let matcher = match self {
            RuleInstances::Guarded(index) => return context.guarded[*index].0.clone(),
            RuleInstances::Matched(matcher) => matcher,
        };
        let mut found = PropositionalProgram::default();
        if !matches!(*matcher.rule.head, CompiledHead::Weak(_)) {
            *work += matcher.get_join_plan(planning_context).for_each_match(
                context,
                None,
                |_| true,
                |it| {
                    push_instance(&mut found, context, &matcher.rule.head, &it);
                    ControlFlow::Continue(())
                },
            );
        }
        let mut rules: Vec<_> = found.iter_rules().collect();
        rules.sort_unstable();
        rules.dedup_by(|a, b| (*a).cmp(b).is_eq());
        let mut program = PropositionalProgram::default();
        rules.into_iter().for_each(|rule| program.push(rule));
        program
    }

    /// Returns the instances of a weak constraint; empty for any other rule.
    pub fn ground_weak_instances(
        &self,
        planning_context: &GroundContext,
        context: &GroundContext,
    ) -> Vec<WeakInstance> {
        let matcher = match self {
            RuleInstances::Guarded(index) => return context.guarded[*index].1.clone(),
            RuleInstances::Matched(matcher) => matcher,
        };
        let CompiledHead::Weak([weight, level, terms]) = &*matcher.rule.head else {
            return Vec::new();
        };
        let build_instance = |it: &BodyMatch| {
            Some(WeakInstance {
                weight: weight.evaluate_term(it.bindings)?.as_number()?,
                level: level.evaluate_term(it.bindings)?.as_number()?,
                terms: terms.evaluate_term(it.bindings)?,
                body: normalize_body(it.literals)?.to_vec(),
            })
        };
        let mut instances = Vec::new();
        matcher.get_join_plan(planning_context).for_each_match(
            context,
            None,
            |_| true,
            |it| {
                instances.extend(build_instance(&it));
                ControlFlow::Continue(())
            },
        );
        instances
    }

    /// Whether the literals that satisfy `is_true` suffice to violate an instance.
    pub fn is_violated(
        &self,
        planning_context: &GroundContext,
        context: &GroundContext,
        is_true: impl Fn(GroundLiteral) -> bool + Copy,
        work: &mut u64,
    ) -> bool {
        let matcher = match self {
            RuleInstances::Guarded(index) => {
                return context.guarded[*index]
                    .0
                    .iter_rules()
                    .any(|rule| rule.is_violated(is_true));
            }
            RuleInstances::Matched(matcher) => matcher,
        };
        let head = &*matcher.rule.head;
        let (lower, upper) = match head {
            CompiledHead::Disjunction(_) => (1, i32::MAX),
            CompiledHead::Choice { atoms, lower, upper }
                if *lower > 0 || *upper < atoms.len() as i32 =>
            {
                (*lower, *upper)
            }
            _ => return false,
        };
        let mut is_violated = false;
        *work +=
            matcher.get_join_plan(planning_context).for_each_match(context, None, is_true, |it| {
                is_violated =
                    evaluate_head(context, head, it.bindings).is_some_and(|(fact_count, open)| {
                        let count_atoms = |value| {
                            open.iter()
                                .filter(|atom| is_true(GroundLiteral::new(**atom, value)))
                                .count() as i32
                        };
                        fact_count + open.len() as i32 - count_atoms(false) < lower
                            || fact_count + count_atoms(true) > upper
                    });
                if is_violated { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        is_violated
    }

    /// Calls `visit` with the body literals that an instance requires to derive `atom`.
    /// Over-approximates: every such instance is visited, and possibly some that cannot derive
    /// `atom`.
    pub fn for_each_support(
        &self,
        planning_context: &GroundContext,
        context: &GroundContext,
        atom: Atom,
        work: &mut u64,
        mut visit: impl FnMut(&[GroundLiteral]),
    ) {
        let matcher = match self {
            RuleInstances::Matched(matcher) => matcher,
            RuleInstances::Guarded(index) => {
                for rule in
                    context.guarded[*index].0.iter_rules().filter(|rule| rule.head.contains(&atom))
                {
                    let required = if rule.has_conjunctive_body() { rule.body } else { &[] };
                    visit(&required.iter().map(|(literal, _)| *literal).collect::<BodyLiterals>());
                }
                return;
            }
        };
        let Some(symbol) = context.symbols[atom as usize] else { return };
        let predicate = crate::Predicate::from_atom(symbol);
        for (index, head) in matcher.rule.head.atoms().iter().enumerate() {
            if head.predicate != predicate {
                continue;
            }
            let (patterns, join_plan) = &matcher.get_head_plans(planning_context)[index];
            let head_binding = Some((&patterns[..], symbol.arguments()));
            *work += join_plan.for_each_match(
                context,
                head_binding,
                |literal| literal != GroundLiteral::positive(atom),
                |it| {
                    let Some(body) = normalize_body(it.literals) else {
                        return ControlFlow::Continue(());
                    };
                    visit(&body);
                    if body.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                },
            );
        }
    }
}

impl RuleMatcher {
    fn get_join_plan(&self, planning_context: &GroundContext) -> &JoinPlan {
        self.join_plan.get_or_init(|| JoinPlan::new(&self.rule, 0, planning_context))
    }

    fn get_head_plans(&self, planning_context: &GroundContext) -> &[(Box<[Pattern]>, JoinPlan)] {
        self.head_plans.get_or_init(|| {
            let heads = self
                .rule
                .head
                .atoms()
                .iter()
                .map(|head| generalize_atom(head, head.collect_variables(), true));
            let plan_join = |head: crate::AtomPattern| {
                let join_plan =
                    JoinPlan::new(&self.rule, head.collect_variables(), planning_context);
                (head.arguments, join_plan)
            };
            heads.map(plan_join).collect()
        })
    }
}

/// Returns `literals` sorted and deduplicated, or `None` if two are complementary.
fn normalize_body(literals: &[GroundLiteral]) -> Option<BodyLiterals> {
    let mut body = BodyLiterals::from_slice(literals);
    body.sort_unstable();
    body.dedup();
    body.is_sorted_by(|a, b| a.atom() < b.atom()).then_some(body)
}

/// Returns the number of distinct facts in `head`, and its open atoms. Returns `None` if an atom is
/// undefined.
#[inline]
fn evaluate_head(
    context: &GroundContext,
    head: &CompiledHead,
    bindings: &[Symbol],
) -> Option<(i32, SmallVec<[Atom; 4]>)> {
    if let [atom] = head.atoms()
        && let Truth::Open(atom) =
            context.get_truth(atom.predicate, &atom.evaluate_arguments(bindings)?)
    {
        return Some((0, SmallVec::from_buf_and_len([atom; 4], 1)));
    }
    let mut facts = SmallVec::<[_; 1]>::new();
    let mut open = SmallVec::new();
    for atom in head.atoms() {
        let arguments = atom.evaluate_arguments(bindings)?;
        match context.get_truth(atom.predicate, &arguments) {
            Truth::Open(atom) if !open.contains(&atom) => open.push(atom),
            Truth::Fact if !facts.contains(&(atom.predicate, arguments.clone())) => {
                facts.push((atom.predicate, arguments));
            }
            Truth::False => {
                unreachable!("the context contains every atom that the rule can derive")
            }
            _ => {}
        }
    }
    Some((facts.len() as i32, open))
}

fn push_instance(
    program: &mut PropositionalProgram,
    context: &GroundContext,
    head: &CompiledHead,
    found: &BodyMatch,
) {
    let Some(body) = normalize_body(found.literals) else { return };
    let Some((fact_count, mut open)) = evaluate_head(context, head, found.bindings) else { return };
    open.sort_unstable();
    let is_in_body = |atom: &Atom| body.contains(&GroundLiteral::positive(*atom));
    let CompiledHead::Choice { lower, upper, .. } = *head else {
        if fact_count == 0 && !open.iter().any(is_in_body) {
            program.push_rule(&open, false, &body);
        }
        return;
    };
    let open_count = open.len() as i32;
    // A choice whose lower bound requires all of its atoms is a normal rule for each atom.
    let requires_all = lower == fact_count + open_count && upper >= lower;
    for atom in open.iter().filter(|atom| !is_in_body(atom)) {
        program.push_rule(&[*atom], !requires_all, &body);
    }
    if requires_all {
        return;
    }
    // A bound becomes a weight constraint in which each body literal weighs as much as all head
    // atoms together.
    let too_few = open_count.saturating_sub(lower.saturating_sub(fact_count)).saturating_add(1);
    let too_many = upper.saturating_sub(fact_count).saturating_add(1);
    for (value, count) in [(false, too_few), (true, too_many)] {
        if count <= 0 {
            program.push_rule(&[], false, &body);
        } else if count <= open_count {
            let counted = open.iter().map(|atom| (GroundLiteral::new(*atom, value), 1));
            let weighted = body.iter().map(|literal| (*literal, open_count)).chain(counted);
            program.push_weight_rule(&[], false, open_count * body.len() as i32 + count, weighted);
        }
    }
}
