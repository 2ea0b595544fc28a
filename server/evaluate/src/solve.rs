//! The answer sets of the background, a hypothesis and one context.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;
use las_clingo::{CancellationToken, Control, Error, Model, SolveResult, Symbol};
use las_ground::{FreshNames, Predicate, find_dependents, for_each_predicate, write_rule};
use las_syntax::{Head, Literal, Rule, Sign, Term, TermRole};
use las_task::{Dialect, Task};
use rustc_hash::FxHashSet;

use crate::{AnswerSet, AnswerSetQuery, AnswerSets, DerivedAtom, ReasoningMode};

/// The background and a hypothesis of either dialect, translated to clingo input.
pub struct PlainProgram {
    pub background: Vec<Rule>,
    pub learned: Vec<Rule>,
}

impl PlainProgram {
    pub fn new(task: &Task, hypothesis: &[Arc<Rule>]) -> PlainProgram {
        let mut background = task.background.iter().map(|rule| rule.value.clone()).collect_vec();
        if task.dialect == Dialect::FastLas {
            // The other rules that desugaring adds enforce computed inclusions, which do not belong
            // to the program.
            let added = las_learn::desugar_task(task).background.split_off(background.len());
            background
                .extend(added.into_iter().map(|it| it.value).filter(|it| it.as_fact().is_some()));
        }
        let learned = hypothesis.iter().map(|rule| task.decimals.rewrite_rule(rule)).collect();
        PlainProgram { background, learned }
    }
}

/// The background and a hypothesis, ready for any number of contexts.
pub struct HypothesisSolver {
    /// The background and the hypothesis, with the rules that derive `fired/2`.
    pub(crate) clauses: Vec<Rule>,
    /// `clauses` as clingo's text, with the `#show` statements.
    program: String,
    /// The text of each rule of the hypothesis.
    rules: Vec<String>,
    affected: FxHashSet<Predicate>,
    /// The name of `fired(Atom)` and `fired(Atom, Rule)`.
    pub(crate) fired_name: String,
}

impl HypothesisSolver {
    /// `context` must contain all non-fact rules of the contexts that will be solved.
    pub fn new(task: &Task, hypothesis: &[Arc<Rule>], context: &[Rule]) -> HypothesisSolver {
        let PlainProgram { background, learned } = PlainProgram::new(task, hypothesis);
        let shared = || background.iter().chain(&learned);
        let (mut names, mut program, mut heads) =
            (FreshNames::default(), String::new(), Vec::new());
        shared().chain(context).for_each(|rule| names.reserve_rule_names(rule));
        let mut clauses = shared().cloned().collect_vec();
        let fired = names.generate_name("fired");
        for (index, rule) in learned.iter().enumerate() {
            for_each_predicate(rule, |it, role| {
                heads.extend((role == TermRole::Head).then_some(it))
            });
            clauses.extend(build_fired_rules(rule, index, &fired));
        }
        clauses.iter().for_each(|rule| write_rule(&mut program, rule));
        // Shown as terms, so that only the task's own `#show` determines whether atoms are hidden.
        let _ = writeln!(program, "{fired}(A) :- {fired}(A,_).");
        let _ =
            writeln!(program, "#show {fired}(A) : {fired}(A). #show {fired}(A,R) : {fired}(A,R).");
        program.extend(task.shows.iter().flat_map(|show| [show, "\n"]));
        let affected = find_dependents(heads, shared().chain(context));
        HypothesisSolver {
            clauses,
            program,
            rules: hypothesis.iter().map(ToString::to_string).collect(),
            affected,
            fired_name: fired,
        }
    }

    /// `context` is clingo's text. Returns `None` if canceled.
    pub fn solve_context(
        &self,
        context: &str,
        query: AnswerSetQuery,
        cancel: &CancellationToken,
    ) -> Result<Option<AnswerSets>, Error> {
        let enumeration = match query.mode {
            ReasoningMode::Some | ReasoningMode::All => "--enum-mode=auto",
            ReasoningMode::Brave => "--enum-mode=brave",
            ReasoningMode::Cautious => "--enum-mode=cautious",
        };
        let is_listing = matches!(query.mode, ReasoningMode::Some | ReasoningMode::All);
        let optimization = match (query.only_optimal, is_listing) {
            (true, _) => "--opt-mode=optN",
            (false, true) => "--opt-mode=enum",
            (false, false) => "--opt-mode=ignore",
        };
        let program = format!("{}{context}", self.program);
        let mut control =
            Control::from_program(&["--models=0", enumeration, optimization], &program)?;
        let (mut found, mut is_complete) = (Vec::new(), true);
        let result = control.for_each_model(cancel, &[], |model: &Model| {
            let costs = model.get_costs();
            if !is_listing {
                // Each estimate of the consequences replaces the one before.
                found = vec![(model.list_shown_symbols(), Vec::new())];
            } else if !query.only_optimal || costs.is_empty() || model.is_proved_optimal() {
                if found.len() == query.limit {
                    is_complete = false;
                    return ControlFlow::Break(());
                }
                found.push((model.list_shown_symbols(), costs));
            }
            ControlFlow::Continue(())
        })?;
        if is_complete
            && matches!(
                result,
                SolveResult::Unknown | SolveResult::Satisfiable { is_exhausted: false }
            )
        {
            return Ok(None);
        }
        found.sort_by(|one, other| one.1.cmp(&other.1));
        let answer_sets = found.into_iter().map(|(shown, costs)| self.classify_atoms(shown, costs));
        Ok(Some(AnswerSets {
            mode: query.mode,
            answer_sets: answer_sets.collect(),
            complete: is_complete,
        }))
    }

    pub(crate) fn classify_atoms(&self, shown: Vec<Symbol>, costs: Vec<i64>) -> AnswerSet {
        let mut derived: BTreeMap<Symbol, BTreeSet<usize>> = BTreeMap::new();
        let is_fired_atom =
            |it: &Symbol| it.name().is_some_and(|name| name.as_str() == self.fired_name);
        let (fired_atoms, atoms): (Vec<_>, Vec<_>) = shown.into_iter().partition(is_fired_atom);
        for arguments in fired_atoms.into_iter().map(Symbol::arguments) {
            let rule = arguments.get(1).and_then(|index| index.as_number());
            derived.entry(arguments[0]).or_default().extend(rule.map(|index| index as usize));
        }
        let rest = atoms.into_iter().filter(|atom| !derived.contains_key(atom)).sorted().dedup();
        let (affected, others): (Vec<_>, Vec<_>) = rest.partition(|it| {
            it.name().is_some() && self.affected.contains(&Predicate::from_atom(*it))
        });
        let format_atoms = |atoms: Vec<Symbol>| atoms.iter().map(Symbol::to_string).collect();
        let derived = derived.into_iter().map(|(atom, rules)| DerivedAtom {
            atom: atom.to_string(),
            rules: rules.into_iter().map(|index| self.rules[index].clone()).collect(),
        });
        AnswerSet {
            derived: derived.collect(),
            affected: format_atoms(affected),
            others: format_atoms(others),
            costs,
        }
    }
}

/// For each head atom of `rule`, builds a rule that derives `fired(Atom, index)` when the atom and
/// the body hold.
fn build_fired_rules(rule: &Rule, index: usize, fired: &str) -> impl Iterator<Item = Rule> {
    let extract_atom = |literal: &Literal, conditions: &[Literal]| {
        let atom = literal.as_symbolic().filter(|_| literal.sign == Sign::Positive)?;
        Some((atom.clone(), conditions.iter().chain([literal]).cloned().collect_vec()))
    };
    let atoms = match &rule.head {
        Head::Atom(atom) => vec![(atom.clone(), Vec::new())],
        Head::Disjunction(all) => {
            all.iter().filter_map(|it| extract_atom(&it.literal, &it.conditions)).collect()
        }
        Head::Aggregate(choice) => choice
            .elements
            .iter()
            .filter_map(|it| extract_atom(it.literal.as_ref()?, &it.conditions))
            .collect(),
        Head::None | Head::Weak(_) => Vec::new(),
    };
    atoms.into_iter().map(move |(atom, conditions): (Term, Vec<Literal>)| {
        let head = Term::function(fired, [atom, Term::integer(index as i32)]);
        let mut fired_rule = Rule::new(Head::Atom(head), conditions);
        fired_rule.body.extend(rule.body.iter().cloned());
        fired_rule
    })
}
