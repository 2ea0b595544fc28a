//! Grounds the background with each context, passing as little as possible to clingo.

use std::fmt::{self, Write};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use las_clingo::{CancellationToken, GroundBody, Symbol, ground_program};
use las_syntax::{BodyElement, Head, Joined, Literal, Rule, Term, TermRole};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::import::{AuxiliaryPredicates, import_program};
use crate::native::Strata;
use crate::{
    DerivableAtoms, FreshNames, GroundContext, Predicate, RuleCompiler, Truth, find_dependents,
    for_each_predicate, write_rule,
};

/// The maximum number of atoms per context that candidate rules may derive.
const MAX_LEARNABLE_ATOMS: usize = 5_000_000;
/// The maximum number of fixpoint iterations, which limits chains in which candidate rules build
/// each atom from the previous one.
const MAX_ITERATIONS: usize = 10_000;

/// The properties of the hypothesis space that grounding depends on.
#[derive(Clone, Debug, Default)]
pub struct SpaceSignature {
    /// The predicates in the heads of candidates.
    pub heads: Vec<Predicate>,
    /// The predicates in the positive bodies of candidates.
    pub positive_body: Vec<Predicate>,
    /// The candidates that cannot be compiled to a [`crate::CompiledRule`]. clingo grounds each
    /// with an external guard atom.
    pub guarded: Vec<Arc<Rule>>,
}

#[derive(Clone, Debug)]
pub enum Error {
    Clingo(las_clingo::Error),
    /// Candidate rules derive too many atoms. The symbol is one of them.
    TooManyAtoms(Symbol),
    Cancelled,
}

type PredicateSet = IndexSet<Predicate, FxBuildHasher>;

pub struct Grounder {
    /// The facts that hold in every context, whatever is learned.
    shared: GroundContext,
    /// The facts of each table of `shared` as program text.
    shared_text: FxHashMap<Predicate, OnceLock<String>>,
    /// The rules that clingo grounds with each context.
    rules_text: String,
    /// The same rules, if they can be grounded without clingo.
    strata: Option<Strata>,
    /// The predicates whose atoms must be passed to clingo.
    input_predicates: PredicateSet,
    affected: FxHashSet<Predicate>,
    fresh_names: FreshNames,
    auxiliary: AuxiliaryPredicates,
    guarded_count: usize,
}

impl Grounder {
    /// `contexts` must contain every rule that will be passed to [`Grounder::ground_context`].
    pub fn new<'a>(
        background: impl IntoIterator<Item = &'a Rule>,
        contexts: impl IntoIterator<Item = &'a Rule>,
        space: &'a SpaceSignature,
    ) -> Result<Grounder, Error> {
        let mut shared = GroundContext::default();
        let mut compiler = RuleCompiler::default();
        let mut rules: Vec<&Rule> = background.into_iter().collect();
        let mut used_predicates: PredicateSet =
            space.heads.iter().chain(&space.positive_body).copied().collect();
        let iter_guarded = || space.guarded.iter().map(|rule| &**rule);
        used_predicates.extend(collect_predicates(rules.iter().copied().chain(iter_guarded())));
        rules.retain(|rule| add_fact(&mut shared, &mut compiler, rule).is_none());

        let mut varying: FxHashSet<_> = space.heads.iter().copied().collect();
        let mut context_rules = Vec::new();
        let non_normal_rules =
            rules.iter().copied().filter(|rule| !matches!(rule.head, Head::Atom(_)));
        for rule in contexts.into_iter().chain(non_normal_rules) {
            context_rules.extend(rule.as_fact().is_none().then_some(rule));
            for_each_predicate(rule, |predicate, role| {
                used_predicates.insert(predicate);
                varying.extend((role == TermRole::Head).then_some(predicate));
            });
        }
        let varying = find_dependents(varying, rules.iter().copied());
        let all_rules: Vec<_> =
            rules.iter().copied().chain(context_rules).chain(iter_guarded()).collect();
        let affected = find_dependents(space.heads.iter().copied(), all_rules.iter().copied());
        let mut fresh_names = FreshNames::default();
        used_predicates
            .iter()
            .for_each(|predicate| fresh_names.reserve_name(predicate.name.as_str()));

        let is_constant = |rule: &Rule| {
            matches!(rule.head, Head::Atom(_))
                && collect_predicates([rule]).iter().all(|it| !varying.contains(it))
        };
        if try_derive_facts(&mut shared, rules.iter().copied().filter(|rule| is_constant(rule)))? {
            rules.retain(|rule| !is_constant(rule));
        }

        let mut text = String::new();
        rules
            .iter()
            .for_each(|rule| write_rule(&mut text, &fresh_names.reify_weak_constraint(rule, None)));
        write_guarded_rules(&mut text, &fresh_names, &space.guarded);
        if all_rules
            .iter()
            .any(|rule| rule.body.iter().any(|it| !matches!(it, BodyElement::Literal(_))))
        {
            write_possible_loops(&mut text, &fresh_names, space, &affected);
        }
        let has_complements = used_predicates
            .iter()
            .any(|predicate| used_predicates.contains(&predicate.to_complement()));
        let is_plain = space.guarded.is_empty() && !has_complements;
        let strata = is_plain.then(|| Strata::new(rules.iter().copied())).flatten();
        let mut input_predicates = collect_predicates(rules.into_iter().chain(iter_guarded()));
        // clingo forbids an atom together with its complement only if both are in its input.
        input_predicates.extend(
            used_predicates
                .iter()
                .filter(|predicate| used_predicates.contains(&predicate.to_complement())),
        );
        Ok(Grounder {
            shared_text: used_predicates
                .iter()
                .map(|predicate| (*predicate, OnceLock::new()))
                .collect(),
            shared,
            rules_text: text,
            strata,
            input_predicates,
            affected,
            auxiliary: AuxiliaryPredicates::new(&fresh_names),
            fresh_names,
            guarded_count: space.guarded.len(),
        })
    }

    /// The predicates whose atoms can differ from one hypothesis to another.
    pub fn affected_predicates(&self) -> &FxHashSet<Predicate> {
        &self.affected
    }

    /// Grounds `context`, marking every atom that `derivable` generates as learnable.
    pub fn ground_context(
        &self,
        context: &[Rule],
        derivable: &DerivableAtoms,
        cancel: &CancellationToken,
    ) -> Result<GroundContext, Error> {
        let prepared = self.prepare_context(context);
        // An initial estimate from the facts alone often avoids grounding twice.
        let mut learnable = derivable.derive_new_atoms(&prepared.facts, MAX_LEARNABLE_ATOMS);
        let mut iteration_count = 0;
        loop {
            let mut context = self.ground_prepared(&prepared, &learnable)?;
            let mut is_stale = false;
            loop {
                let new_atoms = derivable.derive_new_atoms(&context, MAX_LEARNABLE_ATOMS);
                let Some(last) = new_atoms.last() else { break };
                iteration_count += 1;
                if cancel.is_cancelled() {
                    return Err(Error::Cancelled);
                }
                if iteration_count > MAX_ITERATIONS
                    || learnable.len() + new_atoms.len() >= MAX_LEARNABLE_ATOMS
                {
                    return Err(Error::TooManyAtoms(*last));
                }
                for atom in &new_atoms {
                    is_stale |= mark_learnable(&mut context, *atom)
                        && prepared.input_predicates.contains(&Predicate::from_atom(*atom));
                }
                learnable.extend(new_atoms);
            }
            if !is_stale {
                return Ok(context);
            }
        }
    }

    /// Grounds `context` with exactly the atoms in `learnable` marked as learnable.
    pub fn ground_with_learnable(
        &self,
        context: &[Rule],
        learnable: &[Symbol],
    ) -> Result<GroundContext, Error> {
        self.ground_prepared(&self.prepare_context(context), learnable)
    }

    fn prepare_context(&self, context: &[Rule]) -> PreparedContext {
        let mut facts = self.shared.clone();
        let mut compiler = RuleCompiler::default();
        let mut input_predicates = self.input_predicates.clone();
        let mut text = self.rules_text.clone();
        let mut context_facts = Vec::new();
        for rule in context {
            if let Some(predicate) = add_fact(&mut facts, &mut compiler, rule) {
                context_facts.push((predicate, rule));
            } else {
                for_each_predicate(rule, |predicate, _| _ = input_predicates.insert(predicate));
                write_rule(&mut text, &self.fresh_names.reify_weak_constraint(rule, None));
            }
        }
        if self.strata.is_some() && context_facts.len() == context.len() {
            return PreparedContext { facts, input_predicates, text: None };
        }
        for predicate in &input_predicates {
            text += self
                .shared_text
                .get(predicate)
                .map_or("", |cached| cached.get_or_init(|| format_facts(&self.shared, *predicate)));
        }
        context_facts.retain(|(predicate, _)| input_predicates.contains(predicate));
        context_facts.iter().for_each(|(_, fact)| write_rule(&mut text, fact));
        PreparedContext { facts, input_predicates, text: Some(text) }
    }

    fn ground_prepared(
        &self,
        prepared: &PreparedContext,
        learnable: &[Symbol],
    ) -> Result<GroundContext, Error> {
        let mut context = prepared.facts.clone();
        context.guarded.resize_with(self.guarded_count, Default::default);
        if let Some(mut text) = prepared.text.clone() {
            let open = self.fresh_names.generate_name("open");
            let mut declared = FxHashSet::default();
            for atom in learnable
                .iter()
                .filter(|atom| prepared.input_predicates.contains(&Predicate::from_atom(**atom)))
            {
                let _ = writeln!(text, "{open}({atom}).");
                if declared.insert(Predicate::from_atom(*atom)) {
                    let atom = build_most_general_atom(Predicate::from_atom(*atom));
                    let _ = writeln!(text, "#external {atom} : {open}({atom}).");
                }
            }
            import_program(
                &mut context,
                &ground_program(&text).map_err(Error::Clingo)?,
                &self.auxiliary,
            );
        } else if let Some(strata) = &self.strata {
            strata.ground_rules(&mut context, &self.shared, learnable);
        }
        learnable.iter().for_each(|atom| _ = mark_learnable(&mut context, *atom));
        Ok(context)
    }
}

/// A context's ground facts, and the program text for clingo if clingo is needed.
struct PreparedContext {
    facts: GroundContext,
    input_predicates: PredicateSet,
    text: Option<String>,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Clingo(error) => error.fmt(formatter),
            Error::Cancelled => formatter.write_str("cancelled"),
            Error::TooManyAtoms(atom) => {
                let Predicate { name, arity, .. } = Predicate::from_atom(*atom);
                let name = name.as_str();
                write!(
                    formatter,
                    "the rules of the hypothesis space derive too many atoms of {name}/{arity} to ground"
                )
            }
        }
    }
}

fn collect_predicates<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> PredicateSet {
    let mut found = PredicateSet::default();
    rules
        .into_iter()
        .for_each(|rule| for_each_predicate(rule, |predicate, _| _ = found.insert(predicate)));
    found
}

/// Adds `rule` if it is a single ground atom.
fn add_fact(
    context: &mut GroundContext,
    compiler: &mut RuleCompiler,
    rule: &Rule,
) -> Option<Predicate> {
    let atom =
        compiler.compile_atom(rule.as_fact()?).filter(|atom| atom.collect_variables() == 0)?;
    context.add_fact(atom.predicate, &atom.evaluate_arguments(&[])?);
    Some(atom.predicate)
}

/// Returns whether the atom is new to the context.
fn mark_learnable(context: &mut GroundContext, symbol: Symbol) -> bool {
    let (atom, is_new) = match context.get_truth(Predicate::from_atom(symbol), symbol.arguments()) {
        Truth::Fact => return false,
        Truth::Open(atom) => (atom, false),
        Truth::False => (context.add_atom(Some(symbol)), true),
    };
    context.is_learnable[atom as usize] = true;
    is_new
}

/// If grounding reduces `rules` to facts, adds them to `facts` and returns true. Otherwise returns
/// false.
fn try_derive_facts<'a>(
    facts: &mut GroundContext,
    rules: impl Iterator<Item = &'a Rule> + Clone,
) -> Result<bool, Error> {
    let mut text = String::new();
    rules.clone().for_each(|rule| write_rule(&mut text, rule));
    if text.is_empty() {
        return Ok(true);
    }
    text.extend(collect_predicates(rules).iter().map(|predicate| format_facts(facts, *predicate)));
    let program = ground_program(&text).map_err(Error::Clingo)?;
    let is_determined = program.rules.iter().all(|rule| {
        !rule.is_choice
            && rule.head.len() == 1
            && matches!(&rule.body, GroundBody::Conjunction(body) if body.is_empty())
    }) && program.atoms.iter().all(|atom| atom.is_fact);
    if is_determined {
        program.atoms.iter().for_each(|atom| {
            facts.add_fact(Predicate::from_atom(atom.symbol), atom.symbol.arguments())
        });
    }
    Ok(is_determined)
}

fn format_facts(facts: &GroundContext, predicate: Predicate) -> String {
    let (sign, name) = (if predicate.negated { "-" } else { "" }, predicate.name.as_str());
    let mut text = String::new();
    for (arguments, _) in facts.get_table(predicate).into_iter().flat_map(|table| table.iter_rows())
    {
        let _ = writeln!(text, "{sign}{name}({}).", Joined(arguments, ","));
    }
    text
}

/// `p(X0,X1)` for `p/2`.
fn build_most_general_atom(predicate: Predicate) -> Term {
    let variables = (0..predicate.arity).map(|index| Term::variable(format!("X{index}")));
    let atom = Term::function(predicate.name.as_str(), variables);
    if predicate.negated { atom.into_negated() } else { atom }
}

/// Writes each of `rules` tagged with its index, which identifies its ground instances.
fn write_guarded_rules(text: &mut String, names: &FreshNames, rules: &[Arc<Rule>]) {
    for (index, rule) in rules.iter().enumerate() {
        let index = Term::integer(index as i32);
        let mut tagged = names.reify_weak_constraint(rule, Some(index.clone()));
        if !matches!(rule.head, Head::Weak(_)) {
            let guard = Term::function(names.generate_name("guard"), [index]);
            let _ = writeln!(text, "#external {guard}.");
            tagged.body.push(Literal::positive(guard).into());
        }
        write_rule(text, &tagged);
    }
}

/// clingo translates an aggregate or a condition differently inside a positive loop. These rules
/// never fire, but add the positive dependencies that candidates can create.
fn write_possible_loops(
    text: &mut String,
    names: &FreshNames,
    space: &SpaceSignature,
    affected: &FxHashSet<Predicate>,
) {
    let (connector, never) = (names.generate_name("hub"), names.generate_name("never"));
    for atom in space
        .positive_body
        .iter()
        .filter(|it| affected.contains(it))
        .map(|it| build_most_general_atom(*it))
    {
        let _ = writeln!(text, "{connector} :- {never}({atom}), {atom}.");
    }
    for atom in space.heads.iter().map(|it| build_most_general_atom(*it)) {
        let _ = writeln!(text, "{atom} :- {never}({atom}), {connector}.");
    }
}
