//! A DPLL-style answer-set solver with backjumping, whose refutations can be analyzed.
//!
//! It checks one hypothesis on one example in microseconds. Its inferences remain valid when rules
//! are added to the hypothesis, except for *unfounded-set propagation*, which makes atoms false
//! because no rule can derive them. [`super::conflict_analysis`] finds the rules that could
//! invalidate such an inference.

use las_ground::{Atom, GroundContext, GroundLiteral, PropositionalProgram};

use crate::framework::context::SearchResult;
use crate::framework::work::WorkCounter;

/// The `candidate` of a rule that belongs to the background, and the `head` of a constraint.
pub(crate) const NONE: u32 = u32::MAX;
/// Up to this rule count, the unfounded-set check is cheap enough to run before every decision.
const MAX_RULES_FOR_EAGER_CHECK: usize = 600;

pub(crate) struct Solver<'a> {
    pub is_learnable: &'a [bool],
    pub rules: Vec<SolverRule>,
    bodies: Vec<(GroundLiteral, i32)>,
    /// For each literal, the rules whose bodies contain it, each with the literal's weight.
    occurrences: Vec<Vec<(u32, i32)>>,
    /// For each atom, the rules that derive it.
    pub definitions: Vec<Vec<u32>>,
    /// The loaded candidates, each with the index of its first rule.
    loaded: Vec<(u32, usize)>,
    unassigned_counters: Vec<BodyCounters>,
    counters: Vec<BodyCounters>,
    /// For each atom, the number of its rules whose body is not false.
    support_counts: Vec<u32>,
    /// Indexed by literal.
    pub is_true: Vec<bool>,
    pub trail: Vec<GroundLiteral>,
    propagated_count: usize,
    /// For each assigned atom, its reason and its trail index.
    pub reasons: Vec<(Reason, u32)>,
    /// The trail index of the first unfounded-set propagation.
    pub first_unfounded_index: Option<u32>,
    /// Source pointers: for each atom, the rule that derives it, as of the last unfounded-set
    /// check.
    pub sources: Vec<u32>,
    /// Whether each atom that is not false still has its source, so that no atom is unfounded.
    is_founded: bool,
    pub conflict: Option<Conflict>,
    /// Whether the last call of `solve_under_assumptions` made a decision.
    pub has_decided: bool,
    choice_atoms: Vec<Atom>,
    source_buffers: SourceBuffers,
    work: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct SolverRule {
    pub head: Atom,
    pub candidate: u32,
    pub is_ordinary: bool,
    pub is_choice: bool,
    max_weight: i32,
    body_range: (u32, u32),
}

#[derive(Clone, Copy)]
struct BodyCounters {
    /// The weight that must still become true for the body to hold.
    missing_weight: i64,
    /// The weight that may still become false before the body fails.
    slack: i64,
    /// The weight that derived atoms must supply, if each negative literal that is not false holds.
    underived_weight: i64,
}

#[derive(Default)]
struct SourceBuffers {
    underived_weight: Vec<i64>,
    ready: [Vec<u32>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reason {
    Assumed,
    /// The decision at this level.
    Decided(u32),
    /// The rule's body holds.
    Fired(u32),
    /// The rule's head is false, so its body must fail.
    Blocked(u32),
    /// The atom is not learnable, and each of its rules has a false body.
    Unsupported,
    /// The rule's head is true, is not learnable, and has no other supporting rule.
    OnlySupport(u32),
    /// The unfounded-set propagation that starts at this trail index.
    Unfounded(u32),
}

/// A failed inference: of a literal that is false, or of a constraint's empty head.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conflict {
    pub lit: Option<GroundLiteral>,
    pub reason: Reason,
}

struct Decision {
    lit: GroundLiteral,
    trail_length: usize,
    cursor: usize,
    /// After the first branch has failed, the earlier decision levels on which its conflict
    /// depends.
    conflict_levels: Option<Vec<u32>>,
}

impl<'a> Solver<'a> {
    /// The context's program must have no disjunction.
    pub fn new(context: &'a GroundContext) -> Solver<'a> {
        let atom_count = context.atom_count();
        let mut solver = Solver {
            is_learnable: &context.is_learnable,
            rules: Vec::new(),
            bodies: Vec::new(),
            occurrences: vec![Vec::new(); 2 * atom_count],
            definitions: vec![Vec::new(); atom_count],
            loaded: Vec::new(),
            unassigned_counters: Vec::new(),
            counters: Vec::new(),
            support_counts: vec![0; atom_count],
            is_true: vec![false; 2 * atom_count],
            trail: Vec::new(),
            propagated_count: 0,
            reasons: vec![(Reason::Assumed, 0); atom_count],
            first_unfounded_index: None,
            sources: vec![NONE; atom_count],
            is_founded: false,
            conflict: None,
            has_decided: false,
            choice_atoms: Vec::new(),
            source_buffers: SourceBuffers::default(),
            work: 0,
        };
        solver.add_program(NONE, &context.program);
        solver
    }

    /// Unloads candidates until the loaded ones are a prefix of `hypothesis`, and returns the
    /// length of that prefix.
    pub fn keep_prefix(&mut self, hypothesis: &[u32]) -> usize {
        let prefix_length = self
            .loaded
            .iter()
            .zip(hypothesis)
            .take_while(|((loaded, _), requested)| loaded == *requested)
            .count();
        if let Some(&(_, first)) = self.loaded.get(prefix_length) {
            for rule in self.rules.drain(first..).rev() {
                for (lit, _) in self.bodies.drain(rule.body_range.0 as usize..) {
                    self.occurrences[lit.index()].pop();
                }
                self.definitions.get_mut(rule.head as usize).map(Vec::pop);
            }
            self.unassigned_counters.truncate(first);
            self.loaded.truncate(prefix_length);
        }
        prefix_length
    }

    pub fn load_candidate(&mut self, candidate: u32, instances: &PropositionalProgram) {
        self.loaded.push((candidate, self.rules.len()));
        self.add_program(candidate, instances);
    }

    fn add_program(&mut self, candidate: u32, program: &PropositionalProgram) {
        self.work += program.size() as u64;
        for rule in program.iter_rules() {
            let (rule_index, start) = (self.rules.len() as u32, self.bodies.len() as u32);
            let bound = i64::from(rule.bound);
            let mut counters =
                BodyCounters { missing_weight: bound, slack: -bound, underived_weight: bound };
            let mut max_weight = 0;
            for &(lit, weight) in rule.body {
                self.occurrences[lit.index()].push((rule_index, weight));
                counters.slack += i64::from(weight);
                counters.underived_weight -= if lit.is_positive() { 0 } else { i64::from(weight) };
                max_weight = max_weight.max(weight);
            }
            self.bodies.extend_from_slice(rule.body);
            let head = rule.head.first().copied().unwrap_or(NONE);
            if let Some(definitions) = self.definitions.get_mut(head as usize) {
                definitions.push(rule_index);
            }
            let body = (start, self.bodies.len() as u32);
            self.rules.push(SolverRule {
                head,
                candidate,
                is_ordinary: counters.slack == 0,
                is_choice: rule.is_choice,
                max_weight,
                body_range: body,
            });
            self.unassigned_counters.push(counters);
        }
    }

    pub fn body(&self, rule: u32) -> &[(GroundLiteral, i32)] {
        let (start, end) = self.rules[rule as usize].body_range;
        &self.bodies[start as usize..end as usize]
    }

    /// Returns the candidates that derive the atoms of the answer set found, with duplicates.
    pub fn iter_supporting_candidates(&self) -> impl Iterator<Item = u32> {
        let true_atoms = self.trail.iter().filter(|lit| lit.is_positive());
        let candidates =
            true_atoms.map(|lit| self.rules[self.sources[lit.atom() as usize] as usize].candidate);
        candidates.filter(|candidate| *candidate != NONE)
    }

    #[inline]
    pub fn is_satisfied(&self, lit: GroundLiteral) -> bool {
        self.is_true[lit.index()]
    }

    /// Assigns the consequences of `assumptions` that remain valid when rules are added. Returns
    /// false on a conflict.
    pub fn propagate_assumptions(&mut self, assumptions: &[GroundLiteral]) -> bool {
        self.is_true.fill(false);
        self.trail.clear();
        self.choice_atoms.clear();
        self.is_founded = false;
        self.counters.clone_from(&self.unassigned_counters);
        (self.propagated_count, self.first_unfounded_index, self.conflict) = (0, None, None);
        self.work += (self.rules.len() + self.support_counts.len()) as u64 / 2;
        assumptions.iter().for_each(|lit| self.assign_literal(Some(*lit), Reason::Assumed));
        for atom in 0..self.support_counts.len() {
            self.support_counts[atom] = self.definitions[atom].len() as u32;
            if self.support_counts[atom] == 0 {
                self.check_supports(atom as Atom);
            }
        }
        for rule_index in 0..self.rules.len() {
            if self.rules[rule_index].is_choice {
                self.choice_atoms.push(self.rules[rule_index].head);
            }
            self.check_rule(rule_index as u32);
        }
        self.propagate_units()
    }

    /// Returns whether an answer set satisfies `assumptions`; if so, that answer set remains
    /// assigned. `analyze_conflict` is called on each conflict, and must output the decision levels
    /// on which the conflict depends.
    pub fn solve_under_assumptions(
        &mut self,
        assumptions: &[GroundLiteral],
        work_counter: &mut WorkCounter,
        mut analyze_conflict: impl FnMut(&Solver, Conflict, &mut Vec<u32>),
    ) -> SearchResult<bool> {
        let mut decisions: Vec<Decision> = Vec::new();
        let mut work_since_check = 0;
        self.has_decided = false;
        self.propagate_assumptions(assumptions);
        loop {
            work_since_check += self.work;
            work_counter.add_work(std::mem::take(&mut self.work))?;
            if self.propagate_units() {
                let next = self
                    .find_unassigned_atom(decisions.last().map_or(0, |decision| decision.cursor));
                let is_due =
                    self.rules.len() <= MAX_RULES_FOR_EAGER_CHECK.max(work_since_check as usize);
                if !self.is_founded && (next.is_none() || decisions.is_empty() || is_due) {
                    let has_propagated = self.propagate_unfounded_set();
                    work_counter.add_work(std::mem::take(&mut self.work))?;
                    work_since_check = 0;
                    if has_propagated {
                        continue;
                    }
                }
                let Some((cursor, atom)) = next else { return Ok(true) };
                let lit = GroundLiteral::negative(atom);
                self.has_decided = true;
                decisions.push(Decision {
                    lit,
                    trail_length: self.trail.len(),
                    cursor,
                    conflict_levels: None,
                });
                self.assign_literal(Some(lit), Reason::Decided(decisions.len() as u32 - 1));
                continue;
            }
            let mut conflict_levels = Vec::new();
            analyze_conflict(
                self,
                self.conflict.expect("propagation failed"),
                &mut conflict_levels,
            );
            self.work += 2 * self.trail.len() as u64;
            loop {
                conflict_levels.sort_unstable();
                conflict_levels.dedup();
                let Some(level) = conflict_levels.pop() else { return Ok(false) };
                decisions.truncate(level as usize + 1);
                let decision = &mut decisions[level as usize];
                let Some(previous_levels) = decision.conflict_levels.take() else {
                    decision.conflict_levels = Some(conflict_levels);
                    self.backtrack_to_length(decision.trail_length);
                    self.assign_literal(Some(!decision.lit), Reason::Decided(level));
                    break;
                };
                conflict_levels.extend(previous_levels);
            }
        }
    }

    /// Choice atoms come first, since they usually determine the other atoms.
    fn find_unassigned_atom(&self, cursor: usize) -> Option<(usize, Atom)> {
        let choice_count = self.choice_atoms.len();
        let get_atom = |index: usize| {
            if index < choice_count {
                self.choice_atoms[index]
            } else {
                (index - choice_count) as Atom
            }
        };
        let is_unassigned = |atom| {
            !self.is_satisfied(GroundLiteral::positive(atom))
                && !self.is_satisfied(GroundLiteral::negative(atom))
        };
        (cursor..choice_count + self.support_counts.len())
            .map(|index| (index, get_atom(index)))
            .find(|(_, atom)| is_unassigned(*atom))
    }

    #[inline]
    fn assign_literal(&mut self, lit: Option<GroundLiteral>, reason: Reason) {
        match lit {
            _ if self.conflict.is_some() => {}
            Some(lit) if self.is_satisfied(lit) => {}
            Some(lit) if !self.is_satisfied(!lit) => {
                self.is_true[lit.index()] = true;
                self.reasons[lit.atom() as usize] = (reason, self.trail.len() as u32);
                self.trail.push(lit);
            }
            _ => self.conflict = Some(Conflict { lit, reason }),
        }
    }

    fn propagate_units(&mut self) -> bool {
        while self.conflict.is_none()
            && let Some(&lit) = self.trail.get(self.propagated_count)
        {
            self.propagated_count += 1;
            for index in 0..self.occurrences[lit.index()].len() {
                let (rule_index, weight) = self.occurrences[lit.index()][index];
                self.counters[rule_index as usize].missing_weight -= i64::from(weight);
                self.check_rule(rule_index);
            }
            for index in 0..self.occurrences[(!lit).index()].len() {
                let (rule_index, weight) = self.occurrences[(!lit).index()][index];
                let counters = &mut self.counters[rule_index as usize];
                let was_possible = counters.slack >= 0;
                counters.slack -= i64::from(weight);
                counters.underived_weight += if lit.is_positive() { i64::from(weight) } else { 0 };
                let head = self.rules[rule_index as usize].head;
                if was_possible && head != NONE {
                    self.support_counts[head as usize] -= u32::from(counters.slack < 0);
                    self.is_founded &= self.sources[head as usize] != rule_index
                        || self.is_satisfied(GroundLiteral::negative(head));
                    self.check_supports(head);
                }
            }
            let atom = lit.atom() as usize;
            if lit.is_positive() {
                self.check_supports(lit.atom());
            } else {
                (0..self.definitions[atom].len())
                    .for_each(|index| self.check_rule(self.definitions[atom][index]));
            }
            self.work += 1
                + (self.occurrences[2 * atom].len() + self.occurrences[2 * atom + 1].len()) as u64
                    / 2;
        }
        self.conflict.is_none()
    }

    #[inline]
    fn check_rule(&mut self, rule_index: u32) {
        let (rule, counters) =
            (self.rules[rule_index as usize], self.counters[rule_index as usize]);
        if counters.missing_weight > i64::from(rule.max_weight)
            || rule.is_choice
            || counters.slack < 0
        {
            return;
        }
        let head = (rule.head != NONE).then(|| GroundLiteral::positive(rule.head));
        if counters.missing_weight <= 0 {
            self.assign_literal(head, Reason::Fired(rule_index));
        } else if head.is_none_or(|head| self.is_satisfied(!head)) {
            self.force_unassigned_literals(
                rule_index,
                counters.missing_weight,
                false,
                Reason::Blocked(rule_index),
            );
        }
    }

    #[inline]
    fn check_supports(&mut self, atom: Atom) {
        let supports = self.support_counts[atom as usize];
        if supports > 1 || self.is_learnable[atom as usize] {
            return;
        }
        if supports == 0 {
            self.assign_literal(Some(GroundLiteral::negative(atom)), Reason::Unsupported);
        } else if self.is_satisfied(GroundLiteral::positive(atom)) {
            let is_possible = |rule_index: &&u32| self.counters[**rule_index as usize].slack >= 0;
            if let Some(&rule_index) = self.definitions[atom as usize].iter().find(is_possible) {
                self.force_unassigned_literals(
                    rule_index,
                    self.counters[rule_index as usize].slack + 1,
                    true,
                    Reason::OnlySupport(rule_index),
                );
            }
        }
    }

    /// Assigns `value` to each unassigned body literal whose weight is at least `min_weight`.
    fn force_unassigned_literals(
        &mut self,
        rule_index: u32,
        min_weight: i64,
        value: bool,
        reason: Reason,
    ) {
        let (start, end) = self.rules[rule_index as usize].body_range;
        for index in start..end {
            let (lit, literal_weight) = self.bodies[index as usize];
            if i64::from(literal_weight) >= min_weight
                && !self.is_satisfied(lit)
                && !self.is_satisfied(!lit)
            {
                self.assign_literal(Some(if value { lit } else { !lit }), reason);
            }
        }
    }

    /// Makes false each atom that no rule can derive. Returns whether there was such an atom.
    fn propagate_unfounded_set(&mut self) -> bool {
        self.find_sources();
        let start = self.trail.len() as u32;
        let is_unfounded = |solver: &Solver, atom: Atom| {
            solver.sources[atom as usize] == NONE
                && !solver.is_satisfied(GroundLiteral::negative(atom))
        };
        let atoms = 0..self.sources.len() as Atom;
        if let Some(atom) = atoms.clone().find(|atom| {
            self.is_satisfied(GroundLiteral::positive(*atom)) && is_unfounded(self, *atom)
        }) {
            self.assign_literal(Some(GroundLiteral::negative(atom)), Reason::Unfounded(start));
            return true;
        }
        for atom in atoms {
            if is_unfounded(self, atom) {
                self.assign_literal(Some(GroundLiteral::negative(atom)), Reason::Unfounded(start));
                self.first_unfounded_index.get_or_insert(start);
            }
        }
        self.is_founded = true;
        self.trail.len() as u32 > start
    }

    /// Computes `sources` as a least fixpoint, preferring background rules to candidates.
    fn find_sources(&mut self) {
        let SourceBuffers { underived_weight, ready } = &mut self.source_buffers;
        self.sources.fill(NONE);
        self.work += (self.rules.len() + self.sources.len()) as u64 / 2;
        underived_weight.clear();
        for (rule_index, (rule, counters)) in self.rules.iter().zip(&self.counters).enumerate() {
            let is_usable = rule.head != NONE && counters.slack >= 0;
            underived_weight.push(if is_usable { counters.underived_weight } else { i64::MAX });
            if is_usable && counters.underived_weight <= 0 {
                ready[usize::from(rule.candidate != NONE)].push(rule_index as u32);
            }
        }
        while let Some(rule_index) = ready[0].pop().or_else(|| ready[1].pop()) {
            let head = self.rules[rule_index as usize].head;
            if self.sources[head as usize] != NONE
                || self.is_true[GroundLiteral::negative(head).index()]
            {
                continue;
            }
            self.sources[head as usize] = rule_index;
            for &(dependent_rule, weight) in
                &self.occurrences[GroundLiteral::positive(head).index()]
            {
                let needed = &mut underived_weight[dependent_rule as usize];
                if (1..=i64::from(weight)).contains(needed) {
                    ready[usize::from(self.rules[dependent_rule as usize].candidate != NONE)]
                        .push(dependent_rule);
                }
                *needed -= i64::from(weight);
            }
        }
    }

    fn backtrack_to_length(&mut self, length: usize) {
        for (index, lit) in self.trail.iter().enumerate().skip(length).rev() {
            self.is_true[lit.index()] = false;
            if index >= self.propagated_count {
                continue;
            }
            for &(rule_index, weight) in &self.occurrences[lit.index()] {
                self.counters[rule_index as usize].missing_weight += i64::from(weight);
            }
            for &(rule_index, weight) in &self.occurrences[(!*lit).index()] {
                let counters = &mut self.counters[rule_index as usize];
                let was_false = counters.slack < 0;
                counters.slack += i64::from(weight);
                counters.underived_weight -= if lit.is_positive() { i64::from(weight) } else { 0 };
                if let Some(supports) =
                    self.support_counts.get_mut(self.rules[rule_index as usize].head as usize)
                {
                    *supports += u32::from(was_false && counters.slack >= 0);
                }
            }
        }
        self.trail.truncate(length);
        self.propagated_count = length;
        self.is_founded = false;
        self.first_unfounded_index =
            self.first_unfounded_index.filter(|start| (*start as usize) < length);
        self.conflict = None;
    }
}
