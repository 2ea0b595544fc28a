//! Explains why an atom is or is not in one answer set.
//!
//! The answer set becomes facts, and each rule for the atom becomes a sequence of body prefixes.
//! The longest prefix that holds gives the instance that fires, or the literal that fails.

use std::fmt::Write;

use itertools::Itertools;
use las_clingo::{Control, Symbol};
use las_ground::{
    Predicate, collect_head_predicates, evaluate_term, find_dependents, for_each_predicate,
    symbol_to_term, write_rule,
};
use las_syntax::{
    BodyElement, Head, Literal, Name, Rule, Sign, Term, TermKind, find_unsafe_variables,
};
use rustc_hash::FxHashSet;

use crate::formatting::quote_code;
use crate::program::{AnswerSet, ProgramSection, SourceRule, is_named};
use crate::{ExplainedProgram, ExplanationNote, Result, TimeBudget};

/// The maximum number of body atoms that one explanation traces recursively.
const MAX_FOLLOWED_ATOMS: usize = 4;

pub(super) struct DerivationTracer<'a> {
    pub notes: Vec<ExplanationNote>,
    program: &'a ExplainedProgram,
    sources: &'a [SourceRule<'a>],
    atoms: &'a AnswerSet,
    budget: &'a TimeBudget,
    /// The predicates that learning can change. Only their atoms are traced recursively.
    affected_predicates: FxHashSet<Predicate>,
    visited: FxHashSet<Symbol>,
}

/// One way in which a rule could derive an atom.
struct Derivation<'a> {
    source: SourceRule<'a>,
    /// The body elements and the match with the atom, ordered so that each prefix is safe.
    steps: Vec<BodyElement>,
    /// The source form of each step. `None` for the match.
    written: Vec<Option<BodyElement>>,
    /// The length of the longest prefix of `steps` that holds. `binding` satisfies that prefix.
    satisfied_count: usize,
    binding: Binding,
    /// The number of steps that fail even when preceded only by the first step.
    failed_step_count: usize,
}

impl<'a> DerivationTracer<'a> {
    pub fn new(
        program: &'a ExplainedProgram,
        sources: &'a [SourceRule<'a>],
        atoms: &'a AnswerSet,
        budget: &'a TimeBudget,
    ) -> DerivationTracer<'a> {
        let head_predicates = collect_head_predicates(program.rules.iter().map(|it| &*it.rule));
        let seeds = head_predicates
            .into_iter()
            .chain(crate::mus_explanation::collect_learnable_predicates(&program.task));
        let affected_predicates = find_dependents(seeds, sources.iter().map(|source| source.rule));
        let visited = FxHashSet::default();
        DerivationTracer {
            notes: Vec::new(),
            program,
            sources,
            atoms,
            budget,
            affected_predicates,
            visited,
        }
    }

    pub fn explain_missing_inclusion(&mut self, inclusion: &Term) -> Result<()> {
        match evaluate_term(inclusion) {
            Some(atom) => self.explain_missing_atom(atom, "the inclusion "),
            None => {
                let message = format!("the inclusion {} is undefined", quote_code(inclusion));
                self.notes.push(ExplanationNote::new(message, None));
                Ok(())
            }
        }
    }

    fn explain_missing_atom(&mut self, atom: Symbol, role: &str) -> Result<()> {
        let prefix = format!("{role}{} is missing", quote_code(atom));
        let derivations = self.find_derivations(atom)?.into_iter();
        let nearest = derivations
            .min_by_key(|it| (it.failed_step_count, it.steps.len() - it.satisfied_count));
        let Some(Derivation { source, written, satisfied_count, binding, .. }) = nearest else {
            self.notes
                .push(ExplanationNote::new(format!("{prefix}: no rule has it in its head"), None));
            return Ok(());
        };
        let rule = quote_code(source.original);
        let Some(Some(failing)) = written.get(satisfied_count) else {
            let message =
                format!("{prefix}: {rule} can choose it, but not with the rest of the example");
            self.notes.push(ExplanationNote::new(message, source.origin));
            return Ok(());
        };
        let failing =
            binding.instantiate_rule(&Rule { head: Head::None, body: vec![failing.clone()] });
        let literal = quote_code(&failing.body[0]);
        let message = format!("{prefix}: the nearest rule, {rule}, fails at {literal}");
        self.notes.push(ExplanationNote::new(message, source.origin));
        self.explain_body(&failing)
    }

    pub fn explain_derived_atom(&mut self, atom: Symbol, role: &str) -> Result<()> {
        let prefix = format!("{role}{}", quote_code(atom));
        let mut firing = self.find_derivations(atom)?;
        firing.retain(|derivation| derivation.satisfied_count == derivation.steps.len());
        // A fact of the background or context is a sufficient explanation, whatever else derives
        // the atom.
        let is_given = |derivation: &Derivation| {
            derivation.source.section != ProgramSection::Hypothesis
                && derivation.source.rule.as_fact().is_some()
        };
        let Some(derivation) = firing.iter().find(|it| is_given(it)).or(firing.first()) else {
            self.notes.push(ExplanationNote::new(format!("{prefix} holds"), None));
            return Ok(());
        };
        let (source, instance) =
            (derivation.source, derivation.binding.instantiate_rule(derivation.source.original));
        let verb = if matches!(instance.head, Head::Atom(_)) { "derived" } else { "chosen" };
        let mut message = format!(
            "{prefix} is {verb} by {} {}",
            source.get_section_label(),
            quote_code(source.original)
        );
        if !derivation.binding.is_empty() {
            message += &format!(", as {}", quote_code(&instance));
        }
        self.notes.push(ExplanationNote::new(message, source.origin));
        self.explain_body(&instance)
    }

    /// Recursively explains the ground body atoms of `instance` that learning can change.
    pub fn explain_body(&mut self, instance: &Rule) -> Result<()> {
        for element in &instance.body {
            let BodyElement::Literal(literal) = element else { continue };
            let Some(atom) =
                literal.as_symbolic().filter(|it| it.is_ground()).and_then(evaluate_term)
            else {
                continue;
            };
            if self.affected_predicates.contains(&Predicate::from_atom(atom))
                && self.visited.len() < MAX_FOLLOWED_ATOMS
                && self.visited.insert(atom)
            {
                match self.atoms.contains(&atom) {
                    true => self.explain_derived_atom(atom, "")?,
                    false => self.explain_missing_atom(atom, "")?,
                }
            }
        }
        Ok(())
    }

    /// Returns the derivations whose head can match `atom`.
    fn find_derivations(&self, atom: Symbol) -> Result<Vec<Derivation<'a>>> {
        let [target, step, fails] =
            ["target", "step", "fails"].map(|name| self.program.names.generate_name(name));
        let mut derivations = Vec::new();
        for source in self.sources {
            for (head, conditions) in list_head_atoms(source.rule) {
                let is_same_predicate = head
                    .get_signature()
                    .is_some_and(|it| Predicate::new(&it) == Predicate::from_atom(atom));
                if is_same_predicate
                    && evaluate_term(head).filter(|_| head.is_ground()).is_none_or(|it| it == atom)
                {
                    let matching = Literal::positive(Term::function(&*target, [head.clone()]));
                    derivations.push(Derivation::new(*source, matching, conditions));
                }
            }
        }
        let mut text = format!("{target}({atom}).\n");
        let mut body_predicates = FxHashSet::default();
        for (derivation_index, derivation) in derivations.iter().enumerate() {
            for length in 1..=derivation.steps.len() {
                let body = derivation.steps[..length].to_vec();
                let values =
                    Term::tuple(collect_global_variables(&body).into_iter().map(Term::variable));
                let arguments =
                    [Term::integer(derivation_index as i32), Term::integer(length as i32), values];
                let rule = Rule { head: Head::Atom(Term::function(&*step, arguments)), body };
                for_each_predicate(&rule, |predicate, _| _ = body_predicates.insert(predicate));
                write_rule(&mut text, &rule);
                let pair = vec![derivation.steps[0].clone(), derivation.steps[length - 1].clone()];
                let holds = Term::function(
                    &*step,
                    [derivation_index, length].map(|it| Term::integer(it as i32)),
                );
                let pair_rule = Rule { head: Head::Atom(holds.clone()), body: pair };
                if find_unsafe_variables(&pair_rule).is_empty() {
                    write_rule(&mut text, &pair_rule);
                    let _ = writeln!(text, "{fails}({derivation_index},{length}) :- not {holds}.");
                }
            }
        }
        for fact in
            self.atoms.iter().filter(|it| body_predicates.contains(&Predicate::from_atom(**it)))
        {
            let _ = writeln!(text, "{fact}.");
        }
        let found =
            self.budget.find_first_model(&mut Control::from_program(&[], &text)?, &[], |it| {
                it.list_atoms()
            })?;
        let is_auxiliary = |it: &Symbol| {
            is_named(*it, &fails) || (is_named(*it, &step) && it.arguments().len() == 3)
        };
        for atom in found.into_iter().flatten().filter(is_auxiliary).sorted() {
            let [derivation_index, length] = [0, 1]
                .map(|index| atom.arguments()[index].as_number().unwrap_or_default() as usize);
            let derivation = &mut derivations[derivation_index];
            if is_named(atom, &fails) {
                derivation.failed_step_count += 1;
            } else if length > derivation.satisfied_count {
                derivation.satisfied_count = length;
                derivation.binding = Binding::new(&derivation.steps[..length], atom.arguments()[2]);
            }
        }
        derivations.retain(|derivation| {
            !matches!(derivation.written.get(derivation.satisfied_count), Some(None))
        });
        Ok(derivations)
    }
}

impl<'a> Derivation<'a> {
    fn new(source: SourceRule<'a>, matching: Literal, conditions: &[Literal]) -> Derivation<'a> {
        // The rewriting of decimals may append literals, which always hold.
        let written = source.original.body.iter().cloned().map(Some).chain(std::iter::repeat(None));
        let body = source.rule.body.iter().cloned().zip(written);
        let conditions = conditions.iter().map(|it| (it.clone().into(), Some(it.clone().into())));
        let mut worklist: Vec<(BodyElement, _)> =
            [(matching.into(), None)].into_iter().chain(body).chain(conditions).collect();
        // Literals come first, since an aggregate would treat a variable that is not yet bound as
        // local.
        worklist.sort_by_key(|(element, _)| !matches!(element, BodyElement::Literal(_)));
        let (mut prefix, mut written) = (Rule { head: Head::None, body: Vec::new() }, Vec::new());
        while !worklist.is_empty() {
            let is_safe = |element: &BodyElement| {
                let body = [&prefix.body[..], std::slice::from_ref(element)].concat();
                find_unsafe_variables(&Rule { head: Head::None, body }).is_empty()
            };
            let next = worklist.iter().position(|(element, _)| is_safe(element));
            let Some((element, as_written)) = next.map(|index| worklist.remove(index)) else {
                break;
            };
            prefix.body.push(element);
            written.push(as_written);
        }
        Derivation {
            source,
            steps: prefix.body,
            written,
            satisfied_count: 0,
            failed_step_count: 0,
            binding: Binding::default(),
        }
    }
}

/// The atoms that a rule can make true, each with its conditions.
fn list_head_atoms(rule: &Rule) -> Vec<(&Term, &[Literal])> {
    let literals: Vec<(&Literal, &[Literal])> = match &rule.head {
        Head::None | Head::Weak(_) => Vec::new(),
        Head::Atom(atom) => return expand_pool(atom).map(|it| (it, &[][..])).collect(),
        Head::Disjunction(elements) => {
            elements.iter().map(|it| (&it.literal, &it.conditions[..])).collect()
        }
        Head::Aggregate(choice) => {
            let elements = choice.elements.iter();
            elements.filter_map(|it| Some((it.literal.as_ref()?, &it.conditions[..]))).collect()
        }
    };
    let atoms = literals.into_iter().filter(|(literal, _)| literal.sign == Sign::Positive);
    let atoms =
        atoms.filter_map(|(literal, conditions)| Some((literal.as_symbolic()?, conditions)));
    atoms.flat_map(|(atom, conditions)| expand_pool(atom).map(move |it| (it, conditions))).collect()
}

fn expand_pool(atom: &Term) -> impl Iterator<Item = &Term> {
    match &atom.kind {
        TermKind::Pool(atoms) => atoms.iter(),
        _ => std::slice::from_ref(atom).iter(),
    }
}

/// The variables of the plain literals of a body.
pub(super) fn collect_global_variables(body: &[BodyElement]) -> Vec<Name> {
    let mut names = Vec::new();
    for element in body {
        let BodyElement::Literal(literal) = element else { continue };
        literal.for_each_root(&mut |root, _| {
            root.for_each_variable(&mut |name, _| names.push(name.clone()));
        });
    }
    names.into_iter().unique().collect()
}

/// Values for the variables of a rule.
#[derive(Default)]
pub(super) struct Binding(Vec<(Name, Term)>);

impl Binding {
    /// `values` is a tuple with one value for each result of [`collect_global_variables`] on
    /// `body`.
    pub fn new(body: &[BodyElement], values: Symbol) -> Binding {
        let pairs = collect_global_variables(body).into_iter().zip(values.arguments());
        Binding(pairs.map(|(name, value)| (name, symbol_to_term(*value))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn instantiate_rule(&self, rule: &Rule) -> Rule {
        let mut instance = rule.clone();
        instance.for_each_term_mut(&mut |term| {
            if let TermKind::Variable(variable) = &term.kind
                && let Some((_, value)) = self.0.iter().find(|(name, _)| name == variable)
            {
                *term = value.clone();
            }
        });
        instance
    }
}
