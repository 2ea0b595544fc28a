//! Rules compiled for matching.

use std::sync::Arc;

use las_clingo::Symbol;
use las_syntax::{Aggregate, Atom, BodyElement, Guard, Head, Literal, Name, Relation, Rule, Sign};
use las_syntax::{Term, TermKind, UnaryOperator};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::pattern::{Arguments, evaluate_patterns, match_patterns};
use crate::{Pattern, Predicate, VariableSet};

/// A rule without conditions, body aggregates, intervals or pools.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompiledRule {
    pub head: Arc<CompiledHead>,
    pub body: SmallVec<[Arc<BodyGoal>; 4]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CompiledHead {
    /// One atom in a normal rule, and none in a constraint.
    Disjunction(Vec<AtomPattern>),
    Choice {
        atoms: Vec<AtomPattern>,
        lower: i32,
        upper: i32,
    },
    /// The weight, the level and the tuple of the other terms.
    Weak([Pattern; 3]),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum BodyGoal {
    Positive(AtomPattern),
    Negative(AtomPattern),
    Comparison(Pattern, Relation, Pattern),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AtomPattern {
    pub predicate: Predicate,
    pub arguments: Box<[Pattern]>,
}

/// Compiles rules, sharing equal heads and body literals between them.
#[derive(Default)]
pub struct RuleCompiler {
    slots: FxHashMap<Name, u8>,
    heads: FxHashMap<Head, Option<Arc<CompiledHead>>>,
    goals: FxHashMap<Literal, Option<Arc<BodyGoal>>>,
}

impl RuleCompiler {
    /// Returns `None` for a rule that only clingo can ground.
    pub fn compile_rule(&mut self, rule: &Rule) -> Option<CompiledRule> {
        let body = rule.body.iter().map(|element| match element {
            BodyElement::Literal(literal) => self.compile_goal(literal),
            _ => None,
        });
        let compiled = CompiledRule {
            body: body.collect::<Option<_>>()?,
            head: self.compile_head(&rule.head)?,
        };
        compiled.is_safe(0).then_some(compiled)
    }

    pub fn compile_goal(&mut self, literal: &Literal) -> Option<Arc<BodyGoal>> {
        if let Some(cached) = self.goals.get(literal) {
            return cached.clone();
        }
        let goal = self.compile_goal_uncached(literal).map(Arc::new);
        self.goals.insert(literal.clone(), goal.clone());
        goal
    }

    pub fn compile_head(&mut self, head: &Head) -> Option<Arc<CompiledHead>> {
        if let Some(cached) = self.heads.get(head) {
            return cached.clone();
        }
        let compiled = self.compile_head_uncached(head).map(Arc::new);
        self.heads.insert(head.clone(), compiled.clone());
        compiled
    }

    pub fn compile_atom(&mut self, atom: &Term) -> Option<AtomPattern> {
        let mut function = atom;
        while let TermKind::Unary(UnaryOperator::Minus, inner) = &function.kind {
            function = inner;
        }
        let TermKind::Function(_, arguments) = &function.kind else { return None };
        let arguments =
            arguments.iter().map(|term| self.compile_pattern(term)).collect::<Option<_>>()?;
        Some(AtomPattern { predicate: Predicate::new(&atom.get_signature()?), arguments })
    }

    fn compile_pattern(&mut self, term: &Term) -> Option<Pattern> {
        Pattern::new(term, &mut |name| {
            if !self.slots.contains_key(name) && self.slots.len() < VariableSet::BITS as usize {
                self.slots.insert(name.clone(), self.slots.len() as u8);
            }
            self.slots.get(name).copied()
        })
    }

    fn compile_goal_uncached(&mut self, literal: &Literal) -> Option<BodyGoal> {
        match (&literal.atom, literal.sign) {
            (Atom::Symbolic(atom), Sign::Positive) => {
                self.compile_atom(atom).map(BodyGoal::Positive)
            }
            (Atom::Symbolic(atom), Sign::Not) => self.compile_atom(atom).map(BodyGoal::Negative),
            (Atom::Comparison(left, guards), sign) => {
                let [Guard { relation, term }] = &guards[..] else { return None };
                let relation = if sign == Sign::Not { relation.to_negated() } else { *relation };
                Some(BodyGoal::Comparison(
                    self.compile_pattern(left)?,
                    relation,
                    self.compile_pattern(term)?,
                ))
            }
            _ => None,
        }
    }

    fn compile_head_uncached(&mut self, head: &Head) -> Option<CompiledHead> {
        match head {
            Head::None => Some(CompiledHead::Disjunction(Vec::new())),
            Head::Atom(atom) => Some(CompiledHead::Disjunction(vec![self.compile_atom(atom)?])),
            Head::Disjunction(elements) => {
                let atoms =
                    elements.iter().map(|it| self.compile_element(&it.literal, &it.conditions));
                atoms.collect::<Option<_>>().map(CompiledHead::Disjunction)
            }
            Head::Aggregate(aggregate) => self.compile_choice(aggregate),
            Head::Weak(tuple) => Some(CompiledHead::Weak([
                self.compile_pattern(&tuple.weight)?,
                self.compile_pattern(tuple.level.as_ref().unwrap_or(&Term::integer(0)))?,
                self.compile_pattern(&Term::tuple(tuple.terms.iter().cloned()))?,
            ])),
        }
    }

    fn compile_choice(&mut self, aggregate: &Aggregate) -> Option<CompiledHead> {
        let get_bound = |guard: &Option<Guard>, default| match guard {
            None => Some(default),
            Some(Guard { relation: Relation::LessOrEqual, term }) => term.as_integer(),
            Some(_) => None,
        };
        if aggregate.function.is_some() {
            return None;
        }
        let atoms = aggregate
            .elements
            .iter()
            .map(|it| self.compile_element(it.literal.as_ref()?, &it.conditions));
        Some(CompiledHead::Choice {
            atoms: atoms.collect::<Option<_>>()?,
            lower: get_bound(&aggregate.left, 0)?,
            upper: get_bound(&aggregate.right, i32::MAX)?,
        })
    }

    /// Returns `None` for an element with arithmetic, which clingo must ground: an undefined term
    /// drops the element, not its rule.
    fn compile_element(
        &mut self,
        literal: &Literal,
        conditions: &[Literal],
    ) -> Option<AtomPattern> {
        let atom = self.compile_atom(literal.as_symbolic()?)?;
        let is_plain = literal.sign == Sign::Positive && conditions.is_empty();
        (is_plain && !atom.arguments.iter().any(Pattern::has_arithmetic)).then_some(atom)
    }
}

impl CompiledRule {
    /// Whether the body can be ordered to bind every variable, given that the variables in `bound`
    /// have values.
    pub fn is_safe(&self, mut bound: VariableSet) -> bool {
        loop {
            let before = bound;
            let mut all_match = true;
            for goal in &self.body {
                match goal.bind_variables(bound) {
                    Some(after) => bound = after,
                    None => all_match = false,
                }
            }
            if all_match || bound == before {
                return all_match
                    && self.head.iter_patterns().all(|pattern| pattern.is_bound(bound));
            }
        }
    }
}

impl CompiledHead {
    pub fn atoms(&self) -> &[AtomPattern] {
        match self {
            CompiledHead::Disjunction(atoms) | CompiledHead::Choice { atoms, .. } => atoms,
            CompiledHead::Weak(_) => &[],
        }
    }

    pub fn collect_variables(&self) -> VariableSet {
        self.iter_patterns().fold(0, |slots, pattern| slots | pattern.collect_variables())
    }

    fn iter_patterns(&self) -> impl Iterator<Item = &Pattern> {
        let tuple = if let CompiledHead::Weak(tuple) = self { &tuple[..] } else { &[] };
        self.atoms().iter().flat_map(|atom| &atom.arguments).chain(tuple)
    }
}

impl BodyGoal {
    pub fn collect_variables(&self) -> VariableSet {
        match self {
            BodyGoal::Positive(atom) | BodyGoal::Negative(atom) => atom.collect_variables(),
            BodyGoal::Comparison(left, _, right) => {
                left.collect_variables() | right.collect_variables()
            }
        }
    }

    /// See [`Pattern::bind_variables`].
    pub fn bind_variables(&self, bound: VariableSet) -> Option<VariableSet> {
        match self {
            BodyGoal::Positive(atom) => atom.bind_variables(bound),
            BodyGoal::Negative(atom) => atom.bind_variables(bound).filter(|after| *after == bound),
            BodyGoal::Comparison(left, relation, right) => {
                match (left.is_bound(bound), right.is_bound(bound), relation) {
                    (true, true, _) => Some(bound),
                    (true, false, Relation::Equal) => right.bind_variables(bound),
                    (false, true, Relation::Equal) => left.bind_variables(bound),
                    _ => None,
                }
            }
        }
    }
}

impl AtomPattern {
    pub fn collect_variables(&self) -> VariableSet {
        self.arguments.iter().fold(0, |slots, argument| slots | argument.collect_variables())
    }

    /// See [`Pattern::bind_variables`].
    pub fn bind_variables(&self, bound: VariableSet) -> Option<VariableSet> {
        self.arguments.iter().try_fold(bound, |bound, argument| argument.bind_variables(bound))
    }

    /// The variables that first occur in an argument that can only be evaluated, such as `2*X`.
    /// `None` if one argument has several.
    pub fn find_unmatchable_variables(&self) -> Option<VariableSet> {
        let (mut bound, mut unmatchable) = (0, 0);
        for argument in &self.arguments {
            if argument.bind_variables(bound).is_none() {
                unmatchable |= Some(argument.collect_variables() & !bound)
                    .filter(|it| it.is_power_of_two())?;
            }
            bound |= argument.collect_variables();
        }
        Some(unmatchable)
    }

    /// Matches `atom`, giving values to the variables that are not in `bound`.
    pub fn match_atom(
        &self,
        atom: Symbol,
        bindings: &mut [Symbol],
        mut bound: VariableSet,
    ) -> bool {
        Predicate::from_atom(atom) == self.predicate
            && match_patterns(&self.arguments, atom.arguments(), bindings, &mut bound)
    }

    /// Returns the values of the arguments, or `None` if one is undefined.
    #[inline(always)]
    pub fn evaluate_arguments(&self, bindings: &[Symbol]) -> Option<Arguments> {
        evaluate_patterns(&self.arguments, bindings)
    }
}
