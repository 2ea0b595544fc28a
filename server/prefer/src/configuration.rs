//! The projection of an answer set by `#show`, as text and as a picture.

use itertools::Itertools;
use las_clingo::{CancellationToken, Symbol};
use las_ground::{Atom, FreshNames, GroundLiteral, Predicate, Truth};
use las_syntax::{Directive, Head, Rule, Signature, StatementKind, Term};
use las_task::Task;
use serde::{Deserialize, Serialize};

use crate::grounded_context::{AnswerSet, GroundedContext};
use crate::solver::ContextSolver;
use crate::{Error, Result};

/// The maximum width and height of a picture.
const MAX_SIDE: i64 = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    /// The shown atoms that can differ from one configuration to another.
    pub atoms: Vec<String>,
    /// The other shown atoms and terms, apart from those that are drawn.
    pub notes: Vec<String>,
    pub picture: Option<Picture>,
}

/// The shown `draw(Column, Row, Mark)` atoms, as rows of marks from the top. An empty mark is a
/// blank cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture(pub Vec<Vec<String>>);

/// A grounded context with its `#show` projection.
pub(crate) struct ProjectedContext {
    pub grounded: GroundedContext,
    /// The shown atoms that vary between configurations, in clingo's order.
    pub variable_atoms: Vec<(Symbol, Atom)>,
    other_symbols: Vec<(Symbol, Truth)>,
    /// The predicate whose atoms wrap the terms of `#show term : body`.
    pub shown_term: Predicate,
}

impl ProjectedContext {
    /// `rules` replace the task's background.
    pub fn new<'a>(
        task: &Task,
        rules: impl IntoIterator<Item = &'a Rule>,
        features: &[Rule],
        context: &[Rule],
        cancel: &CancellationToken,
    ) -> Result<ProjectedContext> {
        let rules = rules.into_iter().collect_vec();
        let shown_term =
            create_fresh_names(task, rules.iter().copied().chain(features).chain(context))
                .generate_name("shown");
        let (signatures, terms) = parse_show_statements(task, &shown_term);
        let term_signature = Signature { name: shown_term.into(), arity: 1, negated: false };
        let shown_term = Predicate::new(&term_signature);
        let grounded = GroundedContext::ground_contexts(
            rules.into_iter().chain(&terms),
            features,
            &[context],
            cancel,
        )?
        .remove(0);
        let list_atoms = |signature: &Signature| {
            let predicate = Predicate::new(signature);
            let rows = grounded
                .context
                .get_table(predicate)
                .into_iter()
                .flat_map(|table| table.iter_rows());
            rows.map(move |(arguments, truth)| (predicate.build_atom(arguments), truth))
        };
        let mut shown = signatures.iter().unique().flat_map(list_atoms).collect_vec();
        if signatures.is_empty() {
            shown.extend(
                iter_named_atoms(&grounded, shown_term)
                    .map(|(name, atom)| (name, Truth::Open(atom))),
            );
        }
        let mut other_symbols = list_atoms(&term_signature)
            .map(|(name, truth)| (name.arguments()[0], truth))
            .collect_vec();
        let mut variable_atoms = Vec::new();
        for (name, truth) in shown {
            match truth {
                Truth::Open(atom) if parse_cell(name).is_none() => {
                    variable_atoms.push((name, atom))
                }
                _ => other_symbols.push((name, truth)),
            }
        }
        variable_atoms.sort();
        other_symbols.sort_by_key(|(name, _)| *name);
        Ok(ProjectedContext { grounded, variable_atoms, other_symbols, shown_term })
    }

    pub fn build_configuration(&self, answer_set: &AnswerSet) -> Result<Configuration> {
        let is_true = |truth: &Truth| match truth {
            Truth::Open(atom) => answer_set[*atom as usize],
            _ => *truth == Truth::Fact,
        };
        let atoms = self.variable_atoms.iter().filter(|(_, atom)| answer_set[*atom as usize]);
        let others =
            self.other_symbols.iter().filter(|(_, truth)| is_true(truth)).map(|(name, _)| *name);
        let (drawn, notes): (Vec<_>, Vec<_>) =
            others.dedup().partition(|it| parse_cell(*it).is_some());
        Ok(Configuration {
            atoms: atoms.map(|(name, _)| name.to_string()).collect(),
            notes: notes.iter().map(Symbol::to_string).collect(),
            picture: self.build_picture(&drawn)?,
        })
    }

    /// Returns the literal of each of `variable_atoms` that is true in `answer_set`.
    pub fn list_literals(&self, answer_set: &AnswerSet) -> Vec<GroundLiteral> {
        self.variable_atoms
            .iter()
            .map(|(_, atom)| GroundLiteral::new(*atom, answer_set[*atom as usize]))
            .collect()
    }

    /// Finds an answer set whose true `variable_atoms` are exactly `atoms`.
    pub fn find_answer_set(
        &self,
        atoms: &[String],
        cancel: &CancellationToken,
    ) -> Result<Option<AnswerSet>> {
        let requested: rustc_hash::FxHashSet<_> = atoms.iter().collect();
        let literal = |(name, atom): &(Symbol, Atom)| {
            GroundLiteral::new(*atom, requested.contains(&name.to_string()))
        };
        let literals = self.variable_atoms.iter().map(literal).collect_vec();
        if literals.iter().filter(|lit| lit.is_positive()).count() < requested.len() {
            return Ok(None);
        }
        Ok(ContextSolver::new(&self.grounded, &[], cancel, |_| {})?
            .enumerate_answer_sets(&literals, 1)?
            .pop())
    }

    /// Returns the inclusions and exclusions of an example that only this configuration extends. An
    /// atom that the inclusions already make false is not listed as an exclusion.
    pub fn build_example(
        &self,
        answer_set: &AnswerSet,
        cancel: &CancellationToken,
    ) -> Result<[Vec<Symbol>; 2]> {
        let (inclusions, others): (Vec<_>, Vec<_>) =
            self.variable_atoms.iter().partition(|(_, atom)| answer_set[*atom as usize]);
        let literals =
            inclusions.iter().map(|(_, atom)| GroundLiteral::positive(*atom)).collect_vec();
        let mut solver = ContextSolver::new(&self.grounded, &[], cancel, |builder| {
            builder.require_all(&literals)
        })?;
        let (mut exclusions, mut excluded) = (Vec::new(), Vec::new());
        for (name, atom) in others {
            excluded.push(GroundLiteral::positive(atom));
            let is_possible = !solver.enumerate_answer_sets(&excluded, 1)?.is_empty();
            excluded.pop();
            if is_possible {
                exclusions.push(name);
                excluded.push(GroundLiteral::negative(atom));
            }
        }
        Ok([inclusions.into_iter().map(|(name, _)| name).collect(), exclusions])
    }

    /// Every configuration has the same bounding box, so that pictures can be compared.
    fn build_picture(&self, drawn: &[Symbol]) -> Result<Option<Picture>> {
        let cells = || self.other_symbols.iter().filter_map(|(name, _)| parse_cell(*name));
        let columns = cells().map(|(column, ..)| column).minmax().into_option();
        let rows = cells().map(|(_, row, _)| row).minmax().into_option();
        let Some(((left, right), (top, bottom))) = columns.zip(rows) else { return Ok(None) };
        if (right - left).max(bottom - top) >= MAX_SIDE {
            let message = format!("`draw/3` spans more than {MAX_SIDE} columns or rows");
            return Err(Error::from_task_error(message, None));
        }
        let blank_row = vec![String::new(); (right - left + 1) as usize];
        let mut marks = vec![blank_row; (bottom - top + 1) as usize];
        for (column, row, mark) in drawn.iter().filter_map(|name| parse_cell(*name)) {
            marks[(row - top) as usize][(column - left) as usize] =
                mark.as_string().map_or_else(|| mark.to_string(), str::to_owned);
        }
        Ok(Some(Picture(marks)))
    }
}

/// Returns the open atoms that occur in the task itself, without auxiliary atoms.
pub(crate) fn iter_named_atoms(
    grounded: &GroundedContext,
    shown_term: Predicate,
) -> impl Iterator<Item = (Symbol, Atom)> {
    let named =
        grounded.context.symbols.iter().zip(0..).filter_map(|(name, atom)| Some(((*name)?, atom)));
    named.filter(move |(name, _)| Predicate::from_atom(*name) != shown_term)
}

/// Returns a generator of names that neither `rules` nor the task's `#show` statements use.
pub(crate) fn create_fresh_names<'a>(
    task: &Task,
    rules: impl Iterator<Item = &'a Rule>,
) -> FreshNames {
    let (mut names, (signatures, terms)) =
        (FreshNames::default(), parse_show_statements(task, "any"));
    rules.for_each(|rule| names.reserve_rule_names(rule));
    terms.iter().for_each(|rule| names.reserve_rule_names(rule));
    signatures.iter().for_each(|signature| names.reserve_name(&signature.name));
    names
}

pub(crate) fn parse_cell(name: Symbol) -> Option<(i64, i64, Symbol)> {
    let [column, row, mark] = name.arguments() else { return None };
    let is_drawn = name.name()?.as_str() == "draw" && !name.is_negated();
    is_drawn.then_some((column.as_number()?.into(), row.as_number()?.into(), *mark))
}

/// The shown predicates, and for each shown term a rule for `shown_term(TERM)`.
fn parse_show_statements(task: &Task, shown_term: &str) -> (Vec<Signature>, Vec<Rule>) {
    let (mut signatures, mut terms) = (Vec::new(), Vec::new());
    for text in &task.shows {
        let StatementKind::Directive(directive) = las_syntax::parse_statement(text).kind else {
            continue;
        };
        match *directive {
            Directive::ShowSignature(signature) => signatures.push(signature.kind),
            Directive::ShowTerm { term, body } => {
                terms.push(Rule { head: Head::Atom(Term::function(shown_term, [term])), body });
            }
            _ => {}
        }
    }
    (signatures, terms)
}
