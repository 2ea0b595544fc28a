//! One rule of a filter, compiled into nested loops over its facts.

use indexmap::IndexSet;
use las_syntax::{Aggregate, AggregateFunction, Atom, BinaryOperator, BodyElement, Head, Literal};
use las_syntax::{Name, Relation, Rule, Sign, Signature, Term, TermKind, UnaryOperator};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::value::Value;

pub(super) struct BiasClause {
    /// The index of the derived predicate and the pattern of its row. `None` for a constraint.
    pub head: Option<(usize, Pattern)>,
    pub body: Vec<BiasGoal>,
    pub slot_count: usize,
}

pub(super) enum Pattern {
    Value(Value),
    Any,
    /// The first occurrence of a variable.
    Bind(usize),
    Bound(usize),
    Function(Name, Box<[Pattern]>),
    Unary(UnaryOperator, Box<Pattern>),
    Binary(BinaryOperator, Box<[Pattern; 2]>),
}

pub(super) enum BiasGoal {
    /// Some row of a predicate matches.
    Holds(usize, Pattern),
    Compare(Pattern, Relation, Pattern),
    /// The first pattern matches the value of the second.
    Assign(Pattern, Pattern),
    /// These goals have no solution.
    Fails(Vec<BiasGoal>),
    /// Puts `function` of the distinct tuples of `elements` into `slot`.
    Aggregate {
        function: AggregateFunction,
        elements: Vec<(Vec<Pattern>, Vec<BiasGoal>)>,
        slot: usize,
        /// clingo wraps a sum that it assigns, and saturates one that it only compares.
        is_assigned: bool,
    },
}

impl BiasClause {
    /// Returns `None` if `rule` is unsafe, or uses a construct that only clingo evaluates.
    pub fn new(rule: &Rule, predicates: &mut IndexSet<Signature>) -> Option<BiasClause> {
        let mut global = FxHashSet::default();
        let mut collect_globals = |term: &Term, _| {
            term.for_each_variable(&mut |name, _| global.extend([name.clone()]));
        };
        for element in &rule.body {
            match element {
                BodyElement::Literal(literal) => literal.for_each_root(&mut collect_globals),
                BodyElement::Conditional(_) => {}
                BodyElement::Aggregate(_, it) => {
                    let guards = it.left.iter().chain(&it.right);
                    guards
                        .for_each(|guard| collect_globals(&guard.term, las_syntax::TermRole::Term));
                }
            }
        }
        let mut compiler =
            ClauseCompiler { predicates, global, scope: FxHashMap::default(), slot_count: 0 };
        let body = compiler.compile_conjunction(rule.body.clone())?;
        let head = match &rule.head {
            Head::None => None,
            Head::Atom(atom) => Some(compiler.compile_atom(atom, false)?),
            _ => return None,
        };
        Some(BiasClause { head, body, slot_count: compiler.slot_count })
    }

    /// Visits each predicate of the body, with whether the body is monotone in that predicate.
    pub fn for_each_dependency(&self, visit: &mut impl FnMut(usize, bool)) {
        fn visit_goals(goals: &[BiasGoal], is_positive: bool, visit: &mut impl FnMut(usize, bool)) {
            for goal in goals {
                match goal {
                    BiasGoal::Holds(predicate, _) => visit(*predicate, is_positive),
                    BiasGoal::Fails(inner) => visit_goals(inner, false, visit),
                    BiasGoal::Aggregate { elements, .. } => {
                        elements.iter().for_each(|(_, inner)| visit_goals(inner, false, visit));
                    }
                    BiasGoal::Compare(..) | BiasGoal::Assign(..) => {}
                }
            }
        }
        visit_goals(&self.body, true, visit);
    }
}

/// Such a term cannot be negated by failure: where it is undefined, clingo drops the whole instance.
fn may_be_undefined(term: &Term) -> bool {
    let is_operation =
        &mut |it: &Term| matches!(it.kind, TermKind::Unary(..) | TermKind::Binary(..));
    term.has_subterm(is_operation) && Value::from_term(term).is_none()
}

struct ClauseCompiler<'a> {
    predicates: &'a mut IndexSet<Signature>,
    global: FxHashSet<Name>,
    /// The slot of each variable that is bound at this point.
    scope: FxHashMap<Name, usize>,
    slot_count: usize,
}

impl ClauseCompiler<'_> {
    /// Compiles the elements in source order, deferring each until its variables are bound.
    fn compile_conjunction(&mut self, mut worklist: Vec<BodyElement>) -> Option<Vec<BiasGoal>> {
        // clingo assigns an aggregate only to a variable that no literal binds.
        worklist.sort_by_key(|element| matches!(element, BodyElement::Aggregate(..)));
        let mut goals = Vec::new();
        while !worklist.is_empty() {
            let mut attempts = worklist.iter().enumerate();
            let (index, next) = attempts.find_map(|(index, element)| {
                Some((index, self.try_compile(|compiler| compiler.compile_element(element))?))
            })?;
            worklist.remove(index);
            goals.extend(next);
        }
        Some(goals)
    }

    /// Runs `compile`, and restores `scope` if it fails.
    fn try_compile<T>(&mut self, compile: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let scope = self.scope.clone();
        let result = compile(self);
        if result.is_none() {
            self.scope = scope;
        }
        result
    }

    /// Compiles `conditions`, and then `rest`, in a nested scope.
    fn compile_in_local_scope<'l, T>(
        &mut self,
        conditions: impl Iterator<Item = &'l Literal>,
        rest: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<(T, Vec<BiasGoal>)> {
        let outer = self.scope.clone();
        let goals = self.compile_conjunction(conditions.cloned().map(Into::into).collect())?;
        let rest = rest(self)?;
        let inner = std::mem::replace(&mut self.scope, outer);
        let is_local = |name| self.scope.contains_key(name) || !self.global.contains(name);
        inner.keys().all(is_local).then_some((rest, goals))
    }

    fn compile_element(&mut self, element: &BodyElement) -> Option<Vec<BiasGoal>> {
        match element {
            BodyElement::Literal(literal) => self.compile_literal(literal),
            BodyElement::Conditional(it) => {
                let negated_goal =
                    |compiler: &mut Self| compiler.compile_negation(&it.literal, it.literal.sign);
                let (negated_goal, mut goals) =
                    self.compile_in_local_scope(it.conditions.iter(), negated_goal)?;
                goals.push(negated_goal);
                Some(vec![BiasGoal::Fails(goals)])
            }
            BodyElement::Aggregate(Sign::Positive, aggregate) => self.compile_aggregate(aggregate),
            BodyElement::Aggregate(Sign::Not, aggregate) => {
                let mut guards = aggregate.left.iter().chain(&aggregate.right);
                if guards.any(|guard| may_be_undefined(&guard.term)) {
                    return None;
                }
                Some(vec![BiasGoal::Fails(
                    self.compile_without_binding(|compiler| compiler.compile_aggregate(aggregate))?,
                )])
            }
            BodyElement::Aggregate(Sign::NotNot, _) => None,
        }
    }

    fn compile_literal(&mut self, literal: &Literal) -> Option<Vec<BiasGoal>> {
        match (literal.sign, &literal.atom) {
            (Sign::Not, _) => Some(vec![self.compile_negation(literal, Sign::Positive)?]),
            (Sign::NotNot, _) => Some(vec![self.compile_negation(literal, Sign::Not)?]),
            (_, Atom::Symbolic(atom)) => {
                let (predicate, row) = self.compile_atom(atom, true)?;
                Some(vec![BiasGoal::Holds(predicate, row)])
            }
            (_, Atom::Comparison(left, guards)) => {
                let left_terms =
                    std::iter::once(&**left).chain(guards.iter().map(|guard| &guard.term));
                let pairs = left_terms.zip(guards);
                pairs
                    .map(|(left, guard)| self.compile_comparison(left, guard.relation, &guard.term))
                    .collect()
            }
            (_, Atom::Boolean(holds)) => {
                Some(Vec::from_iter((!holds).then(|| BiasGoal::Fails(Vec::new()))))
            }
        }
    }

    /// A goal that holds when the literal's atom, with this sign, does not.
    fn compile_negation(&mut self, literal: &Literal, sign: Sign) -> Option<BiasGoal> {
        let mut is_partial = false;
        literal.for_each_root(&mut |root, _| is_partial |= may_be_undefined(root));
        let literal = Literal { sign, atom: literal.atom.clone() };
        let goals = self.compile_without_binding(|compiler| compiler.compile_literal(&literal))?;
        (!is_partial).then_some(BiasGoal::Fails(goals))
    }

    /// Fails if `compile` binds a variable.
    fn compile_without_binding<T>(
        &mut self,
        compile: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let bound_count = self.scope.len();
        compile(self).filter(|_| self.scope.len() == bound_count)
    }

    fn compile_comparison(
        &mut self,
        left: &Term,
        relation: Relation,
        right: &Term,
    ) -> Option<BiasGoal> {
        match (self.compile_pattern(left, false), self.compile_pattern(right, false)) {
            (Some(value), _) => self.compile_guard(value, relation, right),
            (_, Some(value)) => self.compile_guard(value, relation.to_flipped(), left),
            _ => None,
        }
    }

    fn compile_guard(
        &mut self,
        value: Pattern,
        relation: Relation,
        term: &Term,
    ) -> Option<BiasGoal> {
        match self.compile_pattern(term, false) {
            Some(other) => Some(BiasGoal::Compare(value, relation, other)),
            None if relation == Relation::Equal => {
                Some(BiasGoal::Assign(self.compile_pattern(term, true)?, value))
            }
            None => None,
        }
    }

    fn compile_aggregate(&mut self, aggregate: &Aggregate) -> Option<Vec<BiasGoal>> {
        let mut elements = Vec::new();
        for element in &aggregate.elements {
            let tuple = match &element.literal {
                None => element.tuple.clone(),
                Some(Literal { sign: Sign::Positive, atom: Atom::Symbolic(atom) }) => {
                    vec![atom.clone()]
                }
                Some(_) => return None,
            };
            elements.push(self.compile_in_local_scope(
                element.literal.iter().chain(&element.conditions),
                |it| tuple.iter().map(|term| it.compile_pattern(term, false)).collect(),
            )?);
        }
        let slot = self.slot_count;
        self.slot_count += 1;
        let function = aggregate.function.unwrap_or(AggregateFunction::Count);
        let mut guards = aggregate.left.iter().chain(&aggregate.right);
        let is_assigned = guards.any(|guard| self.compile_pattern(&guard.term, false).is_none());
        let mut goals = vec![BiasGoal::Aggregate { function, elements, slot, is_assigned }];
        let left = aggregate.left.iter().map(|guard| (guard.relation.to_flipped(), &guard.term));
        let right = aggregate.right.iter().map(|guard| (guard.relation, &guard.term));
        for (relation, term) in left.chain(right) {
            goals.push(self.compile_guard(Pattern::Bound(slot), relation, term)?);
        }
        Some(goals)
    }

    fn compile_atom(&mut self, atom: &Term, may_bind: bool) -> Option<(usize, Pattern)> {
        let TermKind::Function(_, arguments) = &atom.kind else { return None };
        let row = match &**arguments {
            [only] => self.compile_pattern(only, may_bind)?,
            _ => self.compile_pattern(&Term::tuple(arguments.iter().cloned()), may_bind)?,
        };
        Some((self.predicates.insert_full(atom.get_signature()?).0, row))
    }

    fn compile_pattern(&mut self, term: &Term, may_bind: bool) -> Option<Pattern> {
        if let Some(value) = Value::from_term(term) {
            return Some(Pattern::Value(value));
        }
        Some(match &term.kind {
            TermKind::Variable(name) if self.scope.contains_key(name) => {
                Pattern::Bound(self.scope[name])
            }
            TermKind::Variable(name) if may_bind => {
                self.scope.insert(name.clone(), self.slot_count);
                self.slot_count += 1;
                Pattern::Bind(self.slot_count - 1)
            }
            TermKind::Anonymous if may_bind => Pattern::Any,
            TermKind::Function(name, arguments) => {
                let arguments =
                    arguments.iter().map(|argument| self.compile_pattern(argument, may_bind));
                Pattern::Function(name.clone(), arguments.collect::<Option<_>>()?)
            }
            TermKind::Unary(operator, operand) => {
                Pattern::Unary(*operator, Box::new(self.compile_pattern(operand, false)?))
            }
            TermKind::Binary(operator, left, right) => {
                let operands =
                    [self.compile_pattern(left, false)?, self.compile_pattern(right, false)?];
                Pattern::Binary(*operator, Box::new(operands))
            }
            _ => return None,
        })
    }
}
