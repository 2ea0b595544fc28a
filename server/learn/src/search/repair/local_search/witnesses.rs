//! Known answer sets of one hypothesis on one query. Most added rules preserve one of them.

use las_ground::{GroundLiteral, GroundRule, PropositionalProgram};

use crate::search::repair::checker::asp_solver::{NONE, Solver};

/// One bit for each answer set.
type AnswerSetMask = u64;

#[derive(Default)]
pub(super) struct Witnesses {
    used_mask: AnswerSetMask,
    /// For each literal, the answer sets in which it holds.
    holds_in: Vec<AnswerSetMask>,
    /// For each literal, whether making it true can lead to a violated constraint.
    may_violate: Vec<bool>,
}

impl Witnesses {
    /// Replaces all witnesses with the answer set that `solver` has found.
    pub fn reset_from_solver(&mut self, solver: &Solver) {
        self.used_mask = 0;
        self.holds_in.clear();
        self.holds_in.resize(solver.is_true.len(), 0);
        self.add_answer_set(solver);
        self.mark_violating_literals(solver);
    }

    pub fn add_answer_set(&mut self, solver: &Solver) {
        // `bit` is 0 once all 64 bits are in use.
        let bit = self.used_mask.wrapping_add(1);
        self.used_mask |= bit;
        solver.trail.iter().for_each(|literal| self.holds_in[literal.index()] |= bit);
    }

    /// Whether an answer set probably remains after adding `rules`: some witness violates none of
    /// them, or only gains atoms on which no constraint depends.
    pub fn is_likely_satisfiable(&self, rules: &PropositionalProgram) -> bool {
        let mut remaining = self.used_mask;
        for rule in rules.iter_rules().filter(|rule| !rule.is_choice) {
            let affected = match rule.head.first() {
                None => remaining,
                Some(&head) if self.may_violate[GroundLiteral::positive(head).index()] => {
                    remaining & self.holds_in[GroundLiteral::negative(head).index()]
                }
                Some(_) => continue,
            };
            remaining &= !self.filter_by_body(rule, affected);
            if remaining == 0 {
                return false;
            }
        }
        true
    }

    fn filter_by_body(&self, rule: GroundRule, mask: AnswerSetMask) -> AnswerSetMask {
        if rule.has_conjunctive_body() {
            return rule
                .body
                .iter()
                .fold(mask, |result, (literal, _)| result & self.holds_in[literal.index()]);
        }
        let bits = (0..self.used_mask.count_ones()).map(|index| mask & 1 << index);
        bits.filter(|bit| rule.is_body_true(|literal| self.holds_in[literal.index()] & bit != 0))
            .sum()
    }

    fn mark_violating_literals(&mut self, solver: &Solver) {
        self.may_violate.clear();
        self.may_violate.resize(solver.is_true.len(), false);
        let iter_body = |rule: u32| solver.body(rule).iter().map(|(literal, _)| *literal);
        let rules = 0..solver.rules.len() as u32;
        let constraints = rules.filter(|rule| solver.rules[*rule as usize].head == NONE);
        let mut worklist: Vec<GroundLiteral> = constraints.flat_map(iter_body).collect();
        while let Some(literal) = worklist.pop() {
            if std::mem::replace(&mut self.may_violate[literal.index()], true) {
                continue;
            }
            for &rule in &solver.definitions[literal.atom() as usize] {
                if !literal.is_positive() {
                    worklist.extend(iter_body(rule).map(|it| !it));
                } else if !solver.rules[rule as usize].is_choice {
                    worklist.extend(iter_body(rule));
                }
            }
        }
    }
}
