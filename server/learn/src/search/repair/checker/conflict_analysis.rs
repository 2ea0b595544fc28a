//! Conflict analysis: finds the rules, decisions and unfounded sets on which a conflict depends.

use las_ground::{Atom, GroundLiteral};

use super::asp_solver::{Conflict, NONE, Reason, Solver};

/// Marks the part of the solver's trail on which one conflict depends.
#[derive(Default)]
pub(crate) struct ConflictAnalyzer {
    /// The candidates whose rules made an inference.
    pub used_candidates: Vec<u32>,
    /// The learnable atoms that unfounded-set propagation made false, each with the trail index at
    /// which that propagation starts.
    pub unfounded_atoms: Vec<(Atom, u32)>,
    /// Whether some rule had more than one body atom that could be added to the unfounded set.
    pub has_alternative: bool,
    /// Whether to select the last such atom instead of the first.
    pub selects_last_atom: bool,
    /// For each atom, the `stamp` of the last analysis that depended on its value.
    literal_stamps: Vec<u32>,
    /// For each atom, the `stamp` of the last analysis that added it to an unfounded set.
    unfounded_stamps: Vec<u32>,
    stamp: u32,
    worklist: Vec<(GroundLiteral, Reason, u32)>,
}

impl ConflictAnalyzer {
    /// Starts a new analysis from `conflict`, and adds the decision levels on which it depends to
    /// `decisions`.
    pub fn analyze_conflict(
        &mut self,
        solver: &Solver,
        conflict: Conflict,
        decisions: &mut Vec<u32>,
    ) {
        if self.literal_stamps.len() < solver.reasons.len() || self.stamp == u32::MAX {
            let atom_count = solver.reasons.len().max(self.literal_stamps.len());
            (self.literal_stamps, self.unfounded_stamps, self.stamp) =
                (vec![0; atom_count], vec![0; atom_count], 0);
        }
        self.stamp += 1;
        self.unfounded_atoms.clear();
        let trail_length = solver.trail.len() as u32;
        match (conflict.lit, conflict.reason) {
            (Some(lit), reason) => {
                self.mark_literal(solver, !lit);
                if let Reason::Unfounded(start) = reason {
                    self.mark_unfounded(lit.atom(), start);
                } else {
                    self.worklist.push((lit, reason, trail_length));
                }
            }
            (None, Reason::Fired(rule)) => self.mark_true_body(solver, rule, trail_length),
            (None, _) => unreachable!("only a constraint infers nothing"),
        }
        self.process_worklist(solver, decisions);
    }

    /// Returns whether a rule with `body` could not support the unfounded set at trail index
    /// `start`. May mark more literals to prove that, but never another unfounded set.
    pub fn is_body_blocked(
        &mut self,
        solver: &Solver,
        body: &[GroundLiteral],
        start: u32,
        decisions: &mut Vec<u32>,
    ) -> bool {
        let mut reason = None;
        for &lit in body {
            if is_false_before(solver, lit, start) {
                if self.is_marked(lit.atom()) {
                    return true;
                }
                let (cause, trail_index) = solver.reasons[lit.atom() as usize];
                if trail_index < solver.first_unfounded_index.unwrap_or(u32::MAX)
                    || matches!(cause, Reason::Decided(_))
                {
                    reason = reason.min(Some((trail_index, lit))).or(Some((trail_index, lit)));
                }
            } else if self.is_marked_unfounded(solver, lit, start) {
                return true;
            }
        }
        if let Some((_, lit)) = reason {
            self.mark_literal(solver, !lit);
            self.process_worklist(solver, decisions);
        }
        reason.is_some()
    }

    fn process_worklist(&mut self, solver: &Solver, decisions: &mut Vec<u32>) {
        while let Some((lit, reason, trail_index)) = self.worklist.pop() {
            match reason {
                Reason::Assumed => {}
                Reason::Decided(level) => decisions.push(level),
                Reason::Fired(rule) => self.mark_true_body(solver, rule, trail_index),
                Reason::Blocked(rule) => {
                    self.mark_true_body(solver, rule, trail_index);
                    let head = solver.rules[rule as usize].head;
                    if head != NONE {
                        self.mark_literal(solver, GroundLiteral::negative(head));
                    }
                }
                Reason::Unsupported => {
                    for rule in &solver.definitions[lit.atom() as usize] {
                        self.mark_false_body(solver, *rule, trail_index);
                    }
                }
                Reason::OnlySupport(only_support) => {
                    let head = solver.rules[only_support as usize].head;
                    self.mark_literal(solver, GroundLiteral::positive(head));
                    for &rule in &solver.definitions[head as usize] {
                        if rule != only_support || !solver.rules[only_support as usize].is_ordinary
                        {
                            self.mark_false_body(solver, rule, trail_index);
                        }
                    }
                }
                Reason::Unfounded(start) => {
                    if solver.is_learnable[lit.atom() as usize] {
                        self.unfounded_atoms.push((lit.atom(), start));
                    }
                    for rule in &solver.definitions[lit.atom() as usize] {
                        self.explain_missing_support(solver, *rule, start);
                    }
                }
            }
        }
    }

    fn is_marked(&self, atom: Atom) -> bool {
        self.literal_stamps[atom as usize] == self.stamp
    }

    fn is_marked_unfounded(&self, solver: &Solver, lit: GroundLiteral, start: u32) -> bool {
        self.unfounded_stamps[lit.atom() as usize] == self.stamp && is_unfounded(solver, lit, start)
    }

    /// Precondition: `lit` is true.
    fn mark_literal(&mut self, solver: &Solver, lit: GroundLiteral) {
        if self.is_marked(lit.atom()) {
            return;
        }
        self.literal_stamps[lit.atom() as usize] = self.stamp;
        match solver.reasons[lit.atom() as usize] {
            (Reason::Unfounded(start), _) => self.mark_unfounded(lit.atom(), start),
            (reason, trail_index) => self.worklist.push((lit, reason, trail_index)),
        }
    }

    fn mark_unfounded(&mut self, atom: Atom, start: u32) {
        if std::mem::replace(&mut self.unfounded_stamps[atom as usize], self.stamp) != self.stamp {
            self.worklist.push((GroundLiteral::negative(atom), Reason::Unfounded(start), start));
        }
    }

    fn mark_true_body(&mut self, solver: &Solver, rule: u32, trail_index: u32) {
        let candidate = solver.rules[rule as usize].candidate;
        if candidate != NONE && !self.used_candidates.contains(&candidate) {
            self.used_candidates.push(candidate);
        }
        for &(lit, _) in solver.body(rule) {
            if is_false_before(solver, !lit, trail_index) {
                self.mark_literal(solver, lit);
            }
        }
    }

    /// Marks the false literals of the body of `rule`: all for a weight constraint, one for an
    /// ordinary body. Returns whether there is any.
    fn mark_false_body(&mut self, solver: &Solver, rule: u32, trail_index: u32) -> bool {
        let literals = solver.body(rule).iter().map(|(lit, _)| *lit);
        let mut false_literals = literals.filter(|lit| is_false_before(solver, *lit, trail_index));
        if !solver.rules[rule as usize].is_ordinary {
            return false_literals.by_ref().map(|lit| self.mark_literal(solver, !lit)).count() > 0;
        }
        let best_literal = false_literals
            .min_by_key(|lit| (!self.is_marked(lit.atom()), solver.reasons[lit.atom() as usize].1));
        best_literal.map(|lit| self.mark_literal(solver, !lit)).is_some()
    }

    /// Marks the reason why `rule` does not support the unfounded set at trail index `start`,
    /// adding body atoms to that set if necessary.
    fn explain_missing_support(&mut self, solver: &Solver, rule: u32, start: u32) {
        let literals = || solver.body(rule).iter().map(|(lit, _)| *lit);
        let unfounded = || literals().filter(|lit| is_unfounded(solver, *lit, start));
        if !solver.rules[rule as usize].is_ordinary {
            self.mark_false_body(solver, rule, start);
            unfounded().for_each(|lit| self.mark_unfounded(lit.atom(), start));
        } else if !literals().any(|lit| self.is_marked_unfounded(solver, lit, start))
            && !self.mark_false_body(solver, rule, start)
        {
            let (first, last) = (unfounded().next(), unfounded().next_back());
            self.has_alternative |= first != last;
            let lit = if self.selects_last_atom { last } else { first };
            self.mark_unfounded(lit.expect("the rule would have derived its head").atom(), start);
        }
    }
}

fn is_false_before(solver: &Solver, lit: GroundLiteral, trail_index: u32) -> bool {
    solver.is_satisfied(!lit) && solver.reasons[lit.atom() as usize].1 < trail_index
}

/// Returns whether `lit` is an atom of the unfounded set at trail index `start`.
fn is_unfounded(solver: &Solver, lit: GroundLiteral, start: u32) -> bool {
    let atom = lit.atom() as usize;
    if start as usize == solver.trail.len() {
        // This propagation caused the conflict, so it has assigned no atom.
        return lit.is_positive() && solver.sources[atom] == NONE && !solver.is_satisfied(!lit);
    }
    lit.is_positive()
        && solver.is_satisfied(!lit)
        && solver.reasons[atom].0 == Reason::Unfounded(start)
}
