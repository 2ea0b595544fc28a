//! Adding ground rules without the grounder.

use std::ptr;

use clingo_sys::*;

use crate::error::{Error, assert_success, check_status};
use crate::rule_log::RuleLog;
use crate::{Control, External, Literal};

/// Open while [`Control::with_backend`] runs. An atom can be defined only before the first solve
/// call after its creation. The first error is stored in `status`, and later calls do nothing.
pub struct Backend {
    raw: *mut clingo_backend_t,
    status: Result<(), Error>,
    state: BackendState,
}

/// What a control keeps between calls of [`Control::with_backend`].
#[derive(Default)]
pub(crate) struct BackendState {
    /// The disjunctive ones are not in clasp yet.
    pub rules: RuleLog,
    /// The one priority level whose literals reach clasp unchanged.
    first_level: Option<i32>,
}

impl Control {
    /// Opens the backend and calls `build`, which adds ground rules.
    pub fn with_backend<T>(&mut self, build: impl FnOnce(&mut Backend) -> T) -> Result<T, Error> {
        let mut raw = ptr::null_mut();
        // SAFETY: the backend lives as long as the control, which is borrowed throughout.
        check_status(crate::with_symbol_lock(|| unsafe {
            clingo_control_backend(self.raw, &mut raw) && clingo_backend_begin(raw)
        }))?;
        let state = std::mem::take(&mut self.backend_state);
        let mut backend = Backend { raw, status: Ok(()), state };
        let result = build(&mut backend);
        self.backend_state = backend.state;
        backend.status?;
        check_status(crate::with_symbol_lock(|| unsafe { clingo_backend_end(raw) }))?;
        Ok(result)
    }
}

// SAFETY, for each call below: the backend is open, and clingo copies its arguments. Positive
// literals have the layout of atoms.
impl Backend {
    pub fn add_atom(&mut self) -> Literal {
        let mut atom = 0;
        assert_success(unsafe { clingo_backend_add_atom(self.raw, ptr::null_mut(), &mut atom) });
        atom as Literal
    }

    /// Adds an atom with an unconditional choice rule.
    pub fn add_free_atom(&mut self) -> Literal {
        let atom = self.add_atom();
        self.add_choice_rule(&[atom], &[]);
        atom
    }

    /// Adds `head :- body`. Several head atoms are a disjunction; an empty `head` is a constraint.
    pub fn add_rule(&mut self, head: &[Literal], body: &[Literal]) {
        self.add_raw_rule(false, head, body);
    }

    /// `{ head } :- body`.
    pub fn add_choice_rule(&mut self, head: &[Literal], body: &[Literal]) {
        self.add_raw_rule(true, head, body);
    }

    /// `head :- bound <= #sum { weighted }`, where no weight is negative.
    pub fn add_weight_rule(&mut self, head: &[Literal], bound: i32, weighted: &[(Literal, i32)]) {
        self.add_sum_rule(false, head, bound, weighted);
    }

    /// Like [`Backend::add_weight_rule`], but stores an error if `bound` or the sum of the weights
    /// exceeds `i32::MAX`.
    pub fn add_weight_rule_i64(&mut self, head: Literal, bound: i64, weighted: &[(Literal, i64)]) {
        let bound = bound.max(0);
        // A weight above `bound` is equivalent to `bound`.
        let capped = weighted.iter().map(|(literal, weight)| (*literal, bound.min(*weight)));
        if capped.clone().map(|(_, weight)| weight).sum::<i64>().max(bound) > i64::from(i32::MAX) {
            let message = format!("a sum of weights exceeds clingo's limit of {}", i32::MAX);
            self.status = Err(Error { message });
            return;
        }
        let weighted_i32: Vec<_> =
            capped.map(|(literal, weight)| (literal, weight as i32)).collect();
        self.add_weight_rule(&[head], bound as i32, &weighted_i32);
    }

    pub fn add_minimize_statement(&mut self, level: i32, weighted: &[(Literal, i32)]) {
        let mut terms = to_weighted_literals(weighted);
        // clasp hangs or misses the optimum when one variable has weights of opposite signs on two
        // levels, also through an equivalence. It does not merge a copy made by constraints.
        if !terms.is_empty() && *self.state.first_level.get_or_insert(level) != level {
            for term in &mut terms {
                let copy = self.add_free_atom();
                self.add_rule(&[], &[copy, -term.literal]);
                self.add_rule(&[], &[-copy, term.literal]);
                term.literal = copy;
            }
        }
        self.call_if_ok(|raw| unsafe {
            clingo_backend_minimize(raw, level, terms.as_ptr(), terms.len())
        });
    }

    /// With `--project`, answer sets that agree on these atoms count as one.
    pub fn add_projection(&mut self, atoms: &[Literal]) {
        self.call_if_ok(|raw| unsafe {
            clingo_backend_project(raw, atoms.as_ptr().cast(), atoms.len())
        });
    }

    pub(crate) fn add_external(&mut self, external: External) {
        let atom = external.atom as clingo_atom_t;
        self.call_if_ok(|raw| unsafe { clingo_backend_external(raw, atom, external.value) });
    }

    pub(crate) fn add_raw_rule(&mut self, is_choice: bool, head: &[Literal], body: &[Literal]) {
        self.state.rules.add_rule(is_choice, head, body.iter().map(|it| (*it, 1)), None);
        if is_choice || head.len() <= 1 {
            self.call_if_ok(|raw| unsafe {
                let atoms = head.as_ptr().cast();
                clingo_backend_rule(raw, is_choice, atoms, head.len(), body.as_ptr(), body.len())
            });
        }
    }

    pub(crate) fn add_sum_rule(
        &mut self,
        is_choice: bool,
        head: &[Literal],
        bound: i32,
        weighted: &[(Literal, i32)],
    ) {
        // clingo requires a positive bound and positive weights.
        if bound <= 0 {
            return self.add_raw_rule(is_choice, head, &[]);
        }
        let mut body = to_weighted_literals(weighted);
        body.retain(|it| it.weight != 0);
        let logged = body.iter().map(|it| (it.literal, it.weight));
        self.state.rules.add_rule(is_choice, head, logged, Some(bound));
        if is_choice || head.len() <= 1 {
            self.call_if_ok(|raw| unsafe {
                let (atoms, start, length) = (head.as_ptr().cast(), body.as_ptr(), body.len());
                clingo_backend_weight_rule(raw, is_choice, atoms, head.len(), bound, start, length)
            });
        }
    }

    fn call_if_ok(&mut self, function: impl FnOnce(*mut clingo_backend_t) -> bool) {
        if self.status.is_ok() {
            self.status = check_status(function(self.raw));
        }
    }
}

fn to_weighted_literals(weighted: &[(Literal, i32)]) -> Vec<clingo_weighted_literal> {
    weighted.iter().map(|&(literal, weight)| clingo_weighted_literal { literal, weight }).collect()
}
