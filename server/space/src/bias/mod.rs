//! `#bias` programs, which read a rule encoded as facts.
//!
//! A stratified program that only rejects rules is a [`BiasFilter`], evaluated natively as each
//! rule is generated. clingo solves any other program, once, over the whole space.

mod clause;
mod facts;
mod filter;
mod solver;

use las_syntax::{AggregateFunction, BodyElement};
use las_syntax::{Atom, Directive, Literal, Relation, Rule, StatementKind, Term, TermKind};
use las_task::{Located, Task};

use crate::generate::{PartialRule, RuleView, SpaceGenerator};
use crate::{Candidate, Error};
use facts::RuleEncoder;
use filter::{BiasFilter, Database};

pub(crate) struct Bias {
    rules: Vec<Located<Rule>>,
    /// The program's `#const` statements.
    definitions: Vec<Directive>,
    engine: BiasEngine,
    /// Whether the program's result can depend on the numbering of a rule's variables.
    is_numbering_sensitive: bool,
}

enum BiasEngine {
    AcceptsAll,
    Filter(BiasFilter),
    Solver,
}

impl Bias {
    pub fn new(task: &Task) -> Result<Bias, Error> {
        let (mut rules, mut definitions) = (Vec::new(), Vec::new());
        for Located { value: text, origin } in &task.bias.programs {
            for (slice, statement) in las_syntax::parse_statements(text) {
                match statement.kind {
                    StatementKind::Rule(value) => rules.push(Located { value, origin: *origin }),
                    StatementKind::Comment | StatementKind::Options(_) | StatementKind::With(_) => {
                    }
                    StatementKind::Directive(directive) if is_ignored_directive(&directive) => {}
                    StatementKind::Directive(it) if matches!(*it, Directive::Const { .. }) => {
                        definitions.push(*it);
                    }
                    _ => {
                        let start = las_syntax::split_lines(&text[slice.span.range()])
                            .next()
                            .unwrap_or_default();
                        return Err(Error::with_origin(
                            *origin,
                            format!("`#bias` cannot contain `{start}`"),
                        ));
                    }
                }
            }
        }
        las_task::inline_constants(&definitions, &mut rules)
            .map_err(|error| Error::with_origin(error.origin, error.value.to_owned()))?;
        let may_filter = definitions.is_empty() && !task.options.bias_defines_space;
        let engine = match may_filter.then(|| BiasFilter::new(&rules)).flatten() {
            Some(filter) if filter.is_trivial() => BiasEngine::AcceptsAll,
            Some(filter) => BiasEngine::Filter(filter),
            None => BiasEngine::Solver,
        };
        let is_sensitive = rules.iter().any(|rule| is_numbering_sensitive(&rule.value));
        Ok(Bias { rules, definitions, engine, is_numbering_sensitive: is_sensitive })
    }

    pub fn allows_disjunction(&self) -> bool {
        let enabling_fact = Rule::fact(Term::constant("allow_disjunction"));
        self.rules.iter().any(|rule| rule.value == enabling_fact)
    }

    /// Returns whether the result of [`Bias::build_rules`] replaces the generated rules.
    pub fn is_rule_builder(&self) -> bool {
        matches!(self.engine, BiasEngine::Solver)
    }

    pub fn build_rules(&self, generator: &SpaceGenerator) -> Result<Vec<Candidate>, Error> {
        if self.is_rule_builder() { solver::build_rules(self, generator) } else { Ok(Vec::new()) }
    }

    /// Returns a constraint that rejects the rule, if the rule is rejected under every variable
    /// numbering.
    pub fn find_violation(&self, view: &RuleView) -> Option<&Located<Rule>> {
        let index = match &self.engine {
            BiasEngine::AcceptsAll => None,
            BiasEngine::Solver => solver::find_violation(self, view),
            BiasEngine::Filter(filter) => {
                let mut evaluator = BiasEvaluator::new(self);
                let is_accepted = evaluator.find_accepted_numbering(view.clone()).is_some();
                evaluator.find_violation(filter, view, false).filter(|_| !is_accepted)
            }
        };
        index.map(|index| &self.rules[index])
    }
}

/// A per-thread evaluator that decides which partial rules are members of the space.
pub(crate) struct BiasEvaluator<'a> {
    bias: &'a Bias,
    encoder: RuleEncoder,
    database: Database,
}

impl<'a> BiasEvaluator<'a> {
    pub fn new(bias: &'a Bias) -> BiasEvaluator<'a> {
        BiasEvaluator { bias, encoder: RuleEncoder::default(), database: Database::default() }
    }

    /// Returns the rule, if it is complete, has no redundant literal and passes the filter.
    pub fn accept_rule<'d>(&mut self, partial_rule: &'d PartialRule) -> Option<RuleView<'d>> {
        if !partial_rule.is_complete() || partial_rule.find_redundant_literal().is_some() {
            return None;
        }
        self.find_accepted_numbering(partial_rule.as_view())
    }

    /// Returns false only if the filter rejects `partial_rule` and all its extensions.
    pub fn may_extend(&mut self, partial_rule: &PartialRule) -> bool {
        let BiasEngine::Filter(filter) = &self.bias.engine else { return true };
        let is_root = partial_rule.items().len() == partial_rule.form.head_item_count;
        let should_check = is_root || partial_rule.has_head() && filter.can_prune_prefixes();
        !should_check || self.find_violation(filter, &partial_rule.as_view(), true).is_none()
    }

    fn find_accepted_numbering<'d>(&mut self, view: RuleView<'d>) -> Option<RuleView<'d>> {
        let BiasEngine::Filter(filter) = &self.bias.engine else { return Some(view) };
        if self.bias.is_numbering_sensitive {
            return view
                .iter_renumberings()
                .find(|it| self.find_violation(filter, it, false).is_none());
        }
        self.find_violation(filter, &view, false).is_none().then_some(view)
    }

    fn find_violation(
        &mut self,
        filter: &BiasFilter,
        view: &RuleView,
        is_prefix: bool,
    ) -> Option<usize> {
        filter.reset_database(&mut self.database);
        self.encoder.encode_rule(view, |predicate, value| self.database.add_fact(predicate, value));
        filter.find_violation(&mut self.database, is_prefix)
    }
}

fn is_ignored_directive(directive: &Directive) -> bool {
    use Directive::{Defined, ShowNothing, ShowSignature, ShowTerm};
    matches!(directive, Defined(_) | ShowNothing | ShowSignature(_) | ShowTerm { .. })
}

/// Returns whether `rule` matches the argument of `var__(N)`, or orders terms that may contain one.
fn is_numbering_sensitive(rule: &Rule) -> bool {
    let mut reads_variable_index = false;
    rule.for_each_term(&mut |term| {
        reads_variable_index |= matches!(&term.kind, TermKind::Function(name, arguments)
            if name == facts::VARIABLE_FUNCTOR && arguments.iter().any(|it| it.kind != TermKind::Anonymous));
    });
    let is_ordering = |literal: &Literal| match &literal.atom {
        Atom::Comparison(left, guards) => guards.iter().any(|guard| {
            let has_number = left.as_integer().or(guard.term.as_integer()).is_some();
            !matches!(guard.relation, Relation::Equal | Relation::NotEqual)
                && (guards.len() > 1 || !has_number)
        }),
        _ => false,
    };
    reads_variable_index
        || rule.body.iter().any(|element| match element {
            BodyElement::Literal(literal) => is_ordering(literal),
            BodyElement::Conditional(it) => {
                it.conditions.iter().chain([&it.literal]).any(is_ordering)
            }
            BodyElement::Aggregate(_, aggregate) => {
                matches!(aggregate.function, Some(AggregateFunction::Min | AggregateFunction::Max))
                    || aggregate.elements.iter().flat_map(|it| &it.conditions).any(is_ordering)
            }
        })
}
