//! Propositional programs.

use std::hash::{Hash, Hasher};
use std::ops::Not;

use las_clingo::{Backend, Literal};

/// An atom that grounding leaves undecided. Each context numbers its atoms from 0.
pub type Atom = u32;

/// An atom or its default negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroundLiteral(u32);

impl GroundLiteral {
    #[inline]
    pub fn new(atom: Atom, is_positive: bool) -> GroundLiteral {
        GroundLiteral(atom << 1 | u32::from(!is_positive))
    }

    #[inline]
    pub fn positive(atom: Atom) -> GroundLiteral {
        GroundLiteral::new(atom, true)
    }

    #[inline]
    pub fn negative(atom: Atom) -> GroundLiteral {
        GroundLiteral::new(atom, false)
    }

    #[inline]
    pub fn atom(self) -> Atom {
        self.0 >> 1
    }

    #[inline]
    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// The index into a table with two entries per atom.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Converts to a solver literal. `atoms` maps the context's atoms to the solver's.
    pub fn to_solver_literal(self, atoms: &[Literal]) -> Literal {
        let atom = atoms[self.atom() as usize];
        if self.is_positive() { atom } else { -atom }
    }
}

impl Not for GroundLiteral {
    type Output = GroundLiteral;
    #[inline]
    fn not(self) -> GroundLiteral {
        GroundLiteral(self.0 ^ 1)
    }
}

/// Ground rules, stored in flat arrays.
#[derive(Clone, Debug, Default)]
pub struct PropositionalProgram {
    headers: Vec<RuleHeader>,
    heads: Vec<Atom>,
    bodies: Vec<(GroundLiteral, i32)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct RuleHeader {
    head_end: u32,
    body_end: u32,
    bound: i32,
    is_choice: bool,
}

/// The body holds if the weights of its true literals sum to at least `bound`. Weights are
/// positive; in a conjunction each is 1 and `bound` is the number of literals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroundRule<'a> {
    /// A disjunction unless `is_choice`. An empty disjunction is a constraint.
    pub head: &'a [Atom],
    pub is_choice: bool,
    pub body: &'a [(GroundLiteral, i32)],
    pub bound: i32,
}

impl PropositionalProgram {
    pub fn len(&self) -> usize {
        self.headers.len()
    }

    pub fn is_empty(&self) -> bool {
        self.headers.is_empty()
    }

    /// The number of rules, head atoms and body literals.
    pub fn size(&self) -> usize {
        self.headers.len() + self.heads.len() + self.bodies.len()
    }

    #[inline]
    pub fn get_rule(&self, index: usize) -> GroundRule<'_> {
        let start =
            index.checked_sub(1).map_or(RuleHeader::default(), |previous| self.headers[previous]);
        let end = self.headers[index];
        GroundRule {
            head: &self.heads[start.head_end as usize..end.head_end as usize],
            is_choice: end.is_choice,
            body: &self.bodies[start.body_end as usize..end.body_end as usize],
            bound: end.bound,
        }
    }

    pub fn iter_rules(&self) -> impl ExactSizeIterator<Item = GroundRule<'_>> {
        (0..self.len()).map(|index| self.get_rule(index))
    }

    pub fn push(&mut self, rule: GroundRule) {
        self.push_weight_rule(rule.head, rule.is_choice, rule.bound, rule.body.iter().copied());
    }

    /// Adds a rule whose body is a conjunction.
    pub fn push_rule(&mut self, head: &[Atom], is_choice: bool, body: &[GroundLiteral]) {
        self.push_weight_rule(
            head,
            is_choice,
            body.len() as i32,
            body.iter().map(|literal| (*literal, 1)),
        );
    }

    pub fn push_weight_rule(
        &mut self,
        head: &[Atom],
        is_choice: bool,
        bound: i32,
        body: impl IntoIterator<Item = (GroundLiteral, i32)>,
    ) {
        self.heads.extend_from_slice(head);
        self.bodies.extend(body);
        let (head, body) = (self.heads.len() as u32, self.bodies.len() as u32);
        self.headers.push(RuleHeader { head_end: head, body_end: body, bound, is_choice });
    }

    pub fn has_disjunction(&self) -> bool {
        self.iter_rules().any(|rule| !rule.is_choice && rule.head.len() > 1)
    }

    /// Adds the rules to `backend`, each conditional on all of `guards`. `atoms` maps the context's
    /// atoms to the solver's.
    pub fn add_to_backend(&self, backend: &mut Backend, atoms: &[Literal], guards: &[Literal]) {
        let (mut head, mut body) = (Vec::new(), Vec::new());
        for rule in self.iter_rules() {
            head.clear();
            head.extend(rule.head.iter().map(|atom| atoms[*atom as usize]));
            body.clear();
            body.extend_from_slice(guards);
            if rule.has_conjunctive_body() {
                body.extend(rule.body.iter().map(|(literal, _)| literal.to_solver_literal(atoms)));
            } else {
                let weighted: Vec<_> = rule
                    .body
                    .iter()
                    .map(|(literal, weight)| (literal.to_solver_literal(atoms), *weight))
                    .collect();
                let sum = backend.add_atom();
                backend.add_weight_rule(&[sum], rule.bound, &weighted);
                body.push(sum);
            }
            if rule.is_choice {
                backend.add_choice_rule(&head, &body);
            } else {
                backend.add_rule(&head, &body);
            }
        }
    }
}

// Comparing empty slices calls `memcmp` on a dangling pointer, which takes some processors a
// hundred nanoseconds.
impl PartialEq for PropositionalProgram {
    fn eq(&self, other: &PropositionalProgram) -> bool {
        self.headers == other.headers
            && self.heads.iter().eq(&other.heads)
            && self.bodies == other.bodies
    }
}

impl Eq for PropositionalProgram {}

impl Hash for PropositionalProgram {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.len(), &self.heads, &self.bodies).hash(state);
    }
}

impl GroundRule<'_> {
    /// Whether the body requires all of its literals.
    pub fn has_conjunctive_body(&self) -> bool {
        self.body.iter().map(|(_, weight)| i64::from(*weight)).sum::<i64>() == i64::from(self.bound)
    }

    /// Whether the literals that satisfy `is_true` make the body true.
    #[inline]
    pub fn is_body_true(&self, is_true: impl Fn(GroundLiteral) -> bool) -> bool {
        let weights = self
            .body
            .iter()
            .map(|(literal, weight)| i64::from(is_true(*literal)) * i64::from(*weight));
        weights.sum::<i64>() >= i64::from(self.bound)
    }

    /// Whether the literals that satisfy `is_true` make the body true and the head false.
    #[inline]
    pub fn is_violated(&self, is_true: impl Fn(GroundLiteral) -> bool) -> bool {
        !self.is_choice
            && self.head.iter().all(|atom| is_true(GroundLiteral::negative(*atom)))
            && self.is_body_true(is_true)
    }
}
