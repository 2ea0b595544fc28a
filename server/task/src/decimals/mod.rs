//! The decimals of the FastLAS dialect, translated to plain ASP when a task is loaded.
//!
//! [`encoding`] makes each decimal a term, [`flow`] finds the variables that may contain one, and
//! [`rewrite`] changes only the comparisons and aggregates that have such a variable. Modes and
//! hypotheses are only encoded, because the space and `#bias` read their literals as written.

mod abstract_term;
mod encoding;
mod flow;
mod quoted;
mod rewrite;
mod task_rules;

use std::sync::Arc;

use las_syntax::{
    Atom, BodyElement, Directive, Head, Literal, Placeholder, PlaceholderKind, Relation, Rule,
    Sign, StatementError,
};
use las_syntax::{Signature, Span, StatementKind, Term, TermKind, UnaryOperator};
use rustc_hash::{FxHashMap, FxHashSet};

pub use encoding::{DECIMAL_FUNCTION, decode_decimals};

use crate::{Dialect, HypothesisRule, LoadedTask, Origin, Task, TaskError, codes};
use encoding::{Decimal, encode_decimal};
use flow::{Bindings, DecimalFlow, list_literals};
use rewrite::{is_decimal_inequality, rewrite_rule};
use task_rules::{RuleSource, TaskRules};

/// Where a task may contain decimals. Empty for a task without any.
#[derive(Clone, Debug, Default)]
pub struct Decimals {
    flow: DecimalFlow,
    /// The original of each rewritten rule of the background and the contexts.
    originals: FxHashMap<Rule, Rule>,
}

/// The input of the translation, kept because a hypothesis can add decimals to a task.
#[derive(Default)]
pub(crate) struct Untranslated {
    /// `None` while the translation has not changed the task.
    task: Option<Task>,
    hypothesis: Vec<HypothesisRule>,
}

impl Decimals {
    /// Returns the form of a learned or user-written `rule` that is passed to clingo.
    pub fn rewrite_rule(&self, rule: &Rule) -> Rule {
        encode_rule(rewrite_rule(&self.flow, rule).0)
    }

    /// A rule of the background or a context, with its comparisons as written.
    pub fn get_original<'a>(&'a self, rule: &'a Rule) -> &'a Rule {
        self.originals.get(rule).unwrap_or(rule)
    }

    /// Returns `rule` with `20.0` for each `20` that is compared with decimals, so that clingo
    /// rejects the text instead of comparing it incorrectly.
    pub fn mark_integer_bounds(&self, rule: &Rule) -> Rule {
        let mut marked = rule.clone();
        if self.flow.is_empty() {
            return marked;
        }
        let bindings = self.flow.bind_rule(rule);
        for element in &mut marked.body {
            if let BodyElement::Literal(literal) = element
                && is_decimal_inequality(literal, &bindings)
            {
                literal.for_each_root_mut(&mut |operand, _| {
                    if let Some(value) = operand.as_integer() {
                        operand.kind = TermKind::Decimal(format!("{value}.0").into());
                    }
                });
            }
        }
        marked
    }

    /// The atoms of `predicate` that may contain a decimal, such as `heat(_,DECIMAL)`.
    pub fn describe_atoms(&self, predicate: &Signature) -> Vec<String> {
        let values = self.flow.get_values(&predicate.name, predicate.arity);
        values.map(ToString::to_string).collect()
    }
}

impl LoadedTask {
    /// Translates the task together with `rules` and those of earlier calls, and encodes `rules`.
    pub(crate) fn translate_decimals(&mut self, rules: &mut [HypothesisRule]) -> Vec<TaskError> {
        if self.task.dialect != Dialect::FastLas {
            return Vec::new();
        }
        let is_show = |directive: &Directive| {
            use Directive::{ShowNothing, ShowSignature, ShowTerm};
            matches!(directive, ShowNothing | ShowSignature(_) | ShowTerm { .. })
        };
        let shows = self.iter_statements().filter(
            |(_, statement)| matches!(&statement.kind, StatementKind::Directive(it) if is_show(it)),
        );
        let show_origins: Vec<Origin> = shows.map(|(origin, _)| origin).collect();
        if let Some(task) = self.untranslated.task.take() {
            self.task = Task { files: std::mem::take(&mut self.task.files), ..task };
        }
        self.untranslated.hypothesis.extend_from_slice(rules);
        let mut hypothesis = self.untranslated.hypothesis.clone();
        let mut task_rules = TaskRules {
            task: &mut self.task,
            hypothesis: &mut hypothesis,
            show_origins: &show_origins,
        };
        let (mut has_unquoted, mut has_quoted) = (false, false);
        task_rules.for_each_rule(|rule, _, _| {
            has_unquoted |= has_term(rule, is_decimal_literal);
            has_quoted |= has_term(rule, quoted::is_quoted_decimal);
        });
        if !has_unquoted && !has_quoted {
            return Vec::new();
        }
        self.untranslated.task = Some(task_rules.task.clone());
        if has_quoted {
            quoted::unquote_decimals(&mut task_rules);
        }
        let errors = translate_rules(&mut task_rules);
        rules.clone_from_slice(&hypothesis[hypothesis.len() - rules.len()..]);
        errors
    }
}

fn translate_rules(task_rules: &mut TaskRules) -> Vec<TaskError> {
    task_rules.update_rules(|rule, _, _| fold_negations(rule));
    let (flow, scoring_flow) = analyze_flows(task_rules);
    let (mut errors, mut originals) = (Vec::new(), FxHashMap::default());
    task_rules.update_rules(|rule, source, origin| {
        let is_plain_fact =
            rule.as_fact().is_some() && source != RuleSource::Mode && !has_term(rule, is_operation);
        let (rewritten, mut rule_errors) = match source {
            _ if is_plain_fact => (None, Vec::new()),
            RuleSource::Mode => (None, rewrite_rule(&flow, &instantiate_mode(rule)).1),
            _ => {
                let flow = if source == RuleSource::Scoring { &scoring_flow } else { &flow };
                let (rewritten, rule_errors) = rewrite_rule(flow, rule);
                (
                    (source != RuleSource::Hypothesis && rewritten != *rule).then_some(rewritten),
                    rule_errors,
                )
            }
        };
        check_range(rule, &mut rule_errors);
        for mut error in rule_errors {
            // These are parsed from printed text, whose spans are not those of the file.
            if matches!(source, RuleSource::Scoring | RuleSource::Show) {
                error.span = Span::new(0..origin.span.range().len());
            }
            errors.push(TaskError { origin, error });
        }
        let Some(rewritten) = rewritten.map(encode_rule) else {
            return has_term(rule, is_decimal_literal).then(|| encode_rule(rule.clone()));
        };
        originals.insert(rewritten.clone(), encode_rule(rule.clone()));
        Some(rewritten)
    });
    errors.sort_by_key(|error| (error.origin, error.error.span));
    task_rules.task.decimals = Arc::new(Decimals { flow, originals });
    errors
}

/// The flows of the task's program and of its scoring programs.
fn analyze_flows(task_rules: &mut TaskRules) -> (DecimalFlow, DecimalFlow) {
    let (mut flow, mut scoring_flow) = (DecimalFlow::default(), DecimalFlow::default());
    let (mut rules, mut scoring_rules, mut scored) = (Vec::new(), Vec::new(), Vec::new());
    let mut seen = FxHashSet::default();
    task_rules.for_each_rule(|rule, source, _| match (source, rule.as_fact()) {
        (RuleSource::ExampleAtom | RuleSource::Show, _) => {}
        (RuleSource::Program, Some(fact)) => _ = flow.add_atom(fact, &Bindings::default()),
        (RuleSource::Program, None) if seen.contains(rule) => {}
        (RuleSource::Program, None) => {
            seen.insert(rule.clone());
            rules.push(rule.clone());
        }
        (RuleSource::Scoring, _) => scoring_rules.push(rule.clone()),
        (RuleSource::Mode, _) => {
            rules.push(instantiate_mode(rule));
            scored.push((rule.clone(), source));
        }
        (RuleSource::Hypothesis, _) => {
            rules.push(rule.clone());
            scored.push((rule.clone(), source));
        }
    });
    flow.add_consequences(&rules);
    for (rule, source) in scored {
        let (rule, types) = match source {
            RuleSource::Mode => instantiate_constants(&rule),
            _ => (rule, Vec::new()),
        };
        let bindings = flow.bind_literals(&Bindings::default(), &types);
        list_scoring_inputs(&rule).iter().for_each(|it| _ = scoring_flow.add_atom(it, &bindings));
    }
    scoring_flow.add_consequences(&scoring_rules);
    (flow, scoring_flow)
}

/// Replaces each placeholder with a variable that prints as it. Returns the kind and the type atom
/// of each.
fn replace_placeholders(rule: &mut Rule) -> Vec<(PlaceholderKind, Term)> {
    let mut placeholders: Vec<(PlaceholderKind, Term)> = Vec::new();
    rule.for_each_term_mut(&mut |term| {
        if let Some(Placeholder { kind, type_name }) = Placeholder::from_term(term) {
            let variable = Term::variable(term.to_string());
            placeholders.push((kind, Term::function(type_name, [variable.clone()])));
            term.kind = variable.kind;
        }
    });
    placeholders
}

/// A rule with the literal of a mode, in which each placeholder has any value of its type.
fn instantiate_mode(mode: &Rule) -> Rule {
    let mut rule = mode.clone();
    // The atom of a body mode must not restrict two placeholders of one type as one variable.
    for element in &mut rule.body {
        if let BodyElement::Literal(literal @ Literal { atom: Atom::Symbolic(_), .. }) = element {
            literal.sign = Sign::Not;
        }
    }
    let types = replace_placeholders(&mut rule);
    rule.body.extend(types.into_iter().map(|(_, atom)| Literal::positive(atom).into()));
    rule
}

/// The literal of a mode with a bound for each `num_var`, and the type atoms of the constants and
/// the bounds in it.
fn instantiate_constants(mode: &Rule) -> (Rule, Vec<Literal>) {
    let (mut rule, mut types) = (mode.clone(), Vec::new());
    for (index, (kind, mut atom)) in replace_placeholders(&mut rule).into_iter().enumerate() {
        if kind == PlaceholderKind::Numeric {
            let bound = Term::variable(format!("Bound{index}"));
            atom.for_each_child_mut(&mut |value| *value = bound.clone());
            let variable = TermKind::Anonymous.into();
            rule.body.push(Literal::comparison(variable, Relation::LessOrEqual, bound).into());
        }
        types.extend((kind != PlaceholderKind::Variable).then(|| Literal::positive(atom)));
    }
    (rule, types)
}

/// Patterns for the atoms that describe `rule` to `#bias`.
fn list_scoring_inputs(rule: &Rule) -> Vec<Term> {
    let (mut inputs, any) = (Vec::new(), || Term::from(TermKind::Anonymous));
    if let Head::Atom(atom) = &rule.head {
        inputs.push(Term::function("in_head", [atom.clone()]));
    }
    for literal in list_literals(rule) {
        let term = match &literal.atom {
            Atom::Symbolic(atom) => atom.clone(),
            Atom::Comparison(left, guards) => {
                let right = &guards[0].term;
                inputs.extend(["lb", "ub"].map(|it| Term::function(it, [any(), right.clone()])));
                Term::function("binop", [any(), Term::clone(left), right.clone()])
            }
            Atom::Boolean(_) => continue,
        };
        let term =
            if literal.sign == Sign::Positive { term } else { Term::function("neg", [term]) };
        inputs.push(Term::function("in_body", [term]));
    }
    inputs
}

/// `-c` is a literal if `#const` defines `c` as a decimal.
fn fold_negations(rule: &Rule) -> Option<Rule> {
    let fold = |term: &Term| {
        let TermKind::Unary(UnaryOperator::Minus, operand) = &term.kind else { return None };
        let TermKind::Decimal(text) = &operand.kind else { return None };
        Some(text.strip_prefix('-').map_or_else(|| format!("-{text}"), String::from))
    };
    let mut folded = has_term(rule, |term| fold(term).is_some()).then(|| rule.clone())?;
    folded.for_each_term_mut(&mut |term| {
        if let Some(text) = fold(term) {
            term.kind = TermKind::Decimal(text.into());
        }
    });
    Some(folded)
}

fn check_range(rule: &Rule, rule_errors: &mut Vec<StatementError>) {
    rule.for_each_term(&mut |term| {
        if is_decimal_literal(term) && Decimal::from_term(term).is_none() {
            let message = format!("`{term}` is not between {} and {}", i32::MIN, i32::MAX);
            rule_errors.push(StatementError::new(codes::DECIMAL, term.span, message));
        }
    });
}

fn encode_rule(mut rule: Rule) -> Rule {
    rule.for_each_term_mut(&mut encode_decimal);
    rule
}

fn has_term(rule: &Rule, predicate: impl Fn(&Term) -> bool) -> bool {
    let mut is_found = false;
    rule.for_each_term(&mut |term| is_found = is_found || predicate(term));
    is_found
}

fn is_decimal_literal(term: &Term) -> bool {
    matches!(term.kind, TermKind::Decimal(_))
}

fn is_operation(term: &Term) -> bool {
    matches!(term.kind, TermKind::Unary(..) | TermKind::Binary(..) | TermKind::Interval(..))
}
