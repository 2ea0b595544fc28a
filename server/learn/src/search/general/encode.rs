//! Encodes into the master problem that a context has some answer set, or a particular one.

use las_clingo::{Backend, Literal};
use las_ground::{GroundContext, GroundLiteral, PropositionalProgram, RuleInstances};

use crate::framework::context::SearchResult;
use crate::framework::cost_encoding::{AnswerSet, LevelCosts};
use crate::framework::problem::{CoverageQuery, LearningProblem};
use crate::framework::work::WorkCounter;

/// The work units for passing one atom or literal to clingo.
const WORK_PER_LITERAL: u64 = 40;

pub(super) struct AnswerSetEncoder<'a, 'p> {
    problem: &'a LearningProblem<'a>,
    /// For each candidate, the atom that is true if it is in the hypothesis.
    rule_atoms: &'a [Literal],
    /// The proposed hypothesis, whose counterexamples are being encoded.
    proposed: &'a [usize],
    work_counter: &'a mut WorkCounter<'p>,
    /// After an error, nothing more is encoded and the master problem is unusable.
    pub status: SearchResult<()>,
}

impl<'a, 'p> AnswerSetEncoder<'a, 'p> {
    pub fn new(
        problem: &'a LearningProblem<'a>,
        rule_atoms: &'a [Literal],
        proposed: &'a [usize],
        work_counter: &'a mut WorkCounter<'p>,
    ) -> Self {
        AnswerSetEncoder { problem, rule_atoms, proposed, work_counter, status: Ok(()) }
    }

    /// Adds a copy of the program in which `coverage_atom` requires an answer set that extends
    /// `query`. Returns the atoms of the copy.
    pub fn add_program_copy(
        &mut self,
        backend: &mut Backend,
        query: &CoverageQuery,
        coverage_atom: Literal,
    ) -> Vec<Literal> {
        let context = &self.problem.contexts[query.context];
        let atoms: Vec<_> = (0..context.atom_count()).map(|_| backend.add_atom()).collect();
        let Some(extension) = &query.extension else {
            backend.add_rule(&[], &[coverage_atom]);
            return atoms;
        };
        extension.iter().for_each(|literal| {
            backend.add_rule(&[], &[coverage_atom, -literal.to_solver_literal(&atoms)])
        });
        self.add_program(backend, &context.program, &atoms, &[coverage_atom]);
        for (instances, rule_atom) in self.problem.instances.iter().zip(self.rule_atoms) {
            let rules = self.ground_candidate(instances, context);
            self.add_program(backend, &rules, &atoms, &[coverage_atom, *rule_atom]);
        }
        atoms
    }

    /// Returns an atom that is true under the proposed hypothesis, and under another only if
    /// `answer_set` is also an answer set of that one: no selected rule is violated, and all true
    /// atoms are derivable.
    pub fn encode_stability(
        &mut self,
        backend: &mut Backend,
        context: usize,
        answer_set: &AnswerSet,
    ) -> Literal {
        let (planning_context, context) =
            (self.problem.planning_context(), &self.problem.contexts[context]);
        let is_true =
            |literal: GroundLiteral| answer_set[literal.atom() as usize] == literal.is_positive();
        let derived: Vec<_> = answer_set.iter().map(|_| backend.add_atom()).collect();
        let background = compute_reduct(&context.program, answer_set);
        let needs_rules = !derives_all_atoms(&background, answer_set);
        let violated = backend.add_atom();
        for (instances, rule_atom) in self.problem.instances.iter().zip(self.rule_atoms) {
            let mut work = 0;
            let is_violated = self.status.is_ok()
                && instances.is_violated(planning_context, context, is_true, &mut work);
            self.add_work(3 * work);
            if is_violated {
                backend.add_rule(&[violated], &[*rule_atom]);
            } else if needs_rules {
                let rules = compute_reduct(&self.ground_candidate(instances, context), answer_set);
                self.add_program(backend, &rules, &derived, &[*rule_atom]);
            }
        }
        let is_stable = backend.add_atom();
        let mut body = vec![-violated];
        if needs_rules {
            self.add_program(backend, &background, &derived, &[]);
            body.extend(
                derived
                    .iter()
                    .zip(answer_set)
                    .filter(|(_, is_true)| **is_true)
                    .map(|(atom, _)| *atom),
            );
        }
        backend.add_rule(&[is_stable], &body);
        // A disjunction can make atoms true that the reduct here does not derive. They stay true
        // when rules that they satisfy are added.
        let proposed = self.proposed.iter().map(|rule| self.rule_atoms[*rule]);
        backend.add_rule(&[is_stable], &proposed.chain([-violated]).collect::<Vec<_>>());
        is_stable
    }

    /// Encodes the costs of an answer set. `encode_body` returns the solver literals under which a
    /// body is true in it.
    pub fn encode_costs(
        &mut self,
        backend: &mut Backend,
        context: usize,
        encode_body: impl Fn(&[GroundLiteral]) -> Option<Vec<Literal>>,
    ) -> LevelCosts {
        let (planning_context, context) =
            (self.problem.planning_context(), &self.problem.contexts[context]);
        let learned: Vec<_> = self
            .problem
            .instances
            .iter()
            .map(|it| it.ground_weak_instances(planning_context, context))
            .collect();
        let learned = learned.iter().zip(self.rule_atoms).flat_map(|(instances, rule_atom)| {
            instances.iter().map(|instance| (instance, Some(*rule_atom)))
        });
        let all_instances =
            context.weak_instances.iter().map(|instance| (instance, None)).chain(learned);
        LevelCosts::new(
            backend,
            all_instances.filter_map(|(instance, rule_atom)| {
                let mut body = encode_body(&instance.body)?;
                body.extend(rule_atom);
                Some((instance, body))
            }),
        )
    }

    fn add_program(
        &mut self,
        backend: &mut Backend,
        rules: &PropositionalProgram,
        atoms: &[Literal],
        guards: &[Literal],
    ) {
        self.add_work(WORK_PER_LITERAL * rules.size() as u64);
        if self.status.is_ok() {
            self.status = self.work_counter.add_literals(rules.size());
        }
        if self.status.is_ok() {
            rules.add_to_backend(backend, atoms, guards);
        }
    }

    fn ground_candidate(
        &mut self,
        instances: &RuleInstances,
        context: &GroundContext,
    ) -> PropositionalProgram {
        let mut work = 0;
        let rules = self
            .status
            .is_ok()
            .then(|| instances.ground_rules(self.problem.planning_context(), context, &mut work));
        self.add_work(6 * work);
        rules.unwrap_or_default()
    }

    fn add_work(&mut self, work: u64) {
        if self.status.is_ok() {
            self.status = self.work_counter.add_work(work);
        }
    }
}

/// Returns the reduct: the rules that can derive a true atom of `answer_set`, with their negative
/// literals evaluated.
fn compute_reduct(program: &PropositionalProgram, answer_set: &AnswerSet) -> PropositionalProgram {
    let is_true =
        |literal: GroundLiteral| answer_set[literal.atom() as usize] == literal.is_positive();
    let mut reduct = PropositionalProgram::default();
    for rule in program.iter_rules().filter(|rule| rule.is_body_true(is_true)) {
        let mut heads = rule.head.iter().filter(|atom| answer_set[**atom as usize]);
        let (Some(head), None) = (heads.next(), heads.next()) else { continue };
        let true_literals = || rule.body.iter().copied().filter(|(literal, _)| is_true(*literal));
        let negative_weight: i64 = true_literals()
            .filter(|(literal, _)| !literal.is_positive())
            .map(|(_, weight)| i64::from(weight))
            .sum();
        let bound = (i64::from(rule.bound) - negative_weight).max(0) as i32;
        reduct.push_weight_rule(
            &[*head],
            false,
            bound,
            true_literals().filter(|(literal, _)| literal.is_positive() && bound > 0),
        );
    }
    reduct
}

/// Whether a few passes over `reduct` derive every true atom. A false negative is safe.
fn derives_all_atoms(reduct: &PropositionalProgram, answer_set: &AnswerSet) -> bool {
    let mut derived = vec![false; answer_set.len()];
    for _ in 0..4 {
        for rule in reduct.iter_rules() {
            derived[rule.head[0] as usize] |=
                rule.is_body_true(|literal| derived[literal.atom() as usize]);
        }
    }
    derived == *answer_set
}
