//! Lowers rules and clingo directives, at the top level or nested.

use std::cell::LazyCell;

use las_syntax::{Directive, Head, Listed, NestedProgram, WeakTuple, find_unsafe_variables};

use super::*;
use crate::constants::MAX_VALUE_SIZE;
use crate::overflow::{collect_bounding_terms, find_bound_overflow};
use crate::saturation::is_large;

impl StatementLowerer<'_> {
    pub(super) fn lower_background_rule(&mut self, rule: &Rule) -> Rule {
        self.check_rule(rule);
        self.substitute_rule_constants(rule)
    }

    pub(super) fn lower_listed_rule(&mut self, listed: &Listed) -> Option<LoweredStatement> {
        self.check_first_order_rule(&listed.rule);
        let rule = match self.rule_has_constants(&listed.rule) {
            true => Arc::new(self.substitute_rule_constants(&listed.rule)),
            false => Arc::clone(&listed.rule),
        };
        Some(LoweredStatement::Listed(ListedRule {
            cost: match is_large(&listed.cost) {
                true => SATURATED_COST.cast_unsigned(),
                false => self.lower_natural(&listed.cost)?,
            },
            rule,
            origin: self.origin,
        }))
    }

    /// The rules of a context or of an embedded program.
    pub(super) fn lower_program(&mut self, program: &NestedProgram) -> Arc<[Rule]> {
        program.rules.iter().for_each(|rule| self.check_first_order_rule(rule));
        let mut directive_rules = Vec::new();
        for directive in &program.directives {
            if matches!(directive.kind, Directive::Const { .. } | Directive::Include(_)) {
                let message = "this directive must be a top-level statement";
                self.report_error(codes::UNSUPPORTED, directive.span, message);
            } else if let Some(LoweredStatement::Rules(rules)) =
                self.lower_directive_at(directive, directive.span.start)
            {
                directive_rules.extend(rules);
            }
        }
        if directive_rules.is_empty()
            && !program.rules.iter().any(|rule| self.rule_has_constants(rule))
        {
            return Arc::clone(&program.rules);
        }
        program
            .rules
            .iter()
            .map(|rule| self.substitute_rule_constants(rule))
            .chain(directive_rules)
            .collect()
    }

    pub(super) fn lower_directive(&mut self, directive: &Directive) -> Option<LoweredStatement> {
        self.lower_directive_at(directive, 0)
    }

    fn lower_directive_at(
        &mut self,
        directive: &Directive,
        start: u32,
    ) -> Option<LoweredStatement> {
        let message = match directive {
            Directive::Const { name, value, is_override } => {
                return self.check_constant(name, value, *is_override);
            }
            Directive::Optimize { maximize, elements } => {
                let rules = elements.iter().map(|(tuple, conditions)| {
                    let weight = tuple.weight.clone();
                    let weight = if *maximize { weight.into_negated() } else { weight };
                    let head = Head::Weak(Box::new(WeakTuple { weight, ..tuple.clone() }));
                    self.lower_background_rule(&Rule::new(head, conditions.iter().cloned()))
                });
                return Some(LoweredStatement::Rules(rules.collect()));
            }
            Directive::ShowNothing | Directive::ShowSignature(_) => {
                return Some(LoweredStatement::Show(directive.to_string()));
            }
            Directive::ShowTerm { term, body } => {
                let tuple = WeakTuple { weight: term.clone(), level: None, terms: Vec::new() };
                let rule = Rule { head: Head::Weak(Box::new(tuple)), body: body.clone() };
                self.check_first_order_rule(&rule);
                let term = self.substitute_constants(term, TermRole::Term);
                let rule = self.substitute_rule_constants(&rule);
                let body = syntax::with_hidden_bounds(&rule).unwrap_or(rule).body;
                return Some(LoweredStatement::Show(
                    Directive::ShowTerm { term, body }.to_string(),
                ));
            }
            Directive::External { value: Some(value), .. }
                if !value
                    .as_constant()
                    .is_some_and(|name| name == "false" || name == "release") =>
            {
                "nothing sets an external atom here; write a fact or a choice rule"
            }
            Directive::Program { name, parameters }
                if name.kind != "base" || !parameters.is_empty() =>
            {
                "a task has only the program `base`"
            }
            Directive::Edge { .. } => "`#edge` is not supported; write the acyclicity as rules",
            Directive::IncludeLibrary(_) => "clingo's built-in scripts are never run",
            // These directives do not affect the answer sets.
            Directive::External { .. }
            | Directive::Defined(_)
            | Directive::Heuristic { .. }
            | Directive::ProjectSignature(_)
            | Directive::ProjectAtom { .. }
            | Directive::Program { .. }
            | Directive::Include(_)
            | Directive::Script { .. } => return None,
        };
        let text = directive.to_string();
        let keyword = get_keyword_span(text.split(' ').next().unwrap_or_default());
        self.fail_with(codes::UNSUPPORTED, keyword.shift_by(start), message)
    }

    fn check_constant(
        &mut self,
        name: &syntax::Node<Name>,
        value: &Term,
        is_override: bool,
    ) -> Option<LoweredStatement> {
        self.check_term(value);
        if !value.is_ground() {
            return self.fail_with(codes::BAD_CONST, value.span, "a `#const` holds no variables");
        }
        let constants = &self.request_scope()?.constants;
        let message = match constants.get_definition(name) {
            _ if constants.is_overridden(name) && !is_override => return None,
            Some(first) if first != value => format!("`{name}` is already defined as `{first}`"),
            _ if constants.get_value(name).is_some() => return None,
            _ => format!("`{name}` depends on itself, or has more than {MAX_VALUE_SIZE} parts"),
        };
        self.fail_with(codes::BAD_CONST, name.span, message)
    }

    fn check_first_order_rule(&mut self, rule: &Rule) {
        use syntax::TermKind::{Function, Integer, String};
        let is_nontrivial =
            &mut |term: &Term| !matches!(term.kind, Function(..) | Integer(_) | String(_));
        // Fast path: large tasks consist mostly of ground facts, which have no variables or bounds
        // to check.
        if let Some(fact) = rule.as_fact().filter(|fact| !fact.has_subterm(is_nontrivial)) {
            return self.check_term(fact);
        }
        let error_count = self.errors.len();
        rule.for_each_atom(&mut |atom, _| self.forbid_predicate_variable(atom));
        if self.errors.len() == error_count {
            self.check_rule(rule);
        }
    }

    fn check_rule(&mut self, rule: &Rule) {
        rule.for_each_root(&mut |root, _| self.check_term(root));
        self.check_bounds(rule);
        let predicates = LazyCell::new(|| metarules::collect_predicate_variables(rule));
        for variable in find_unsafe_variables(rule) {
            let reason = match () {
                _ if predicates.contains_key(&variable.kind) => {
                    "a predicate starts with a lower-case letter"
                }
                _ if rule.as_fact().is_some() => {
                    "a constant starts with a lower-case letter, or has quotes"
                }
                _ => "it must occur in a positive body atom",
            };
            let message = format!("unsafe variable `{variable}`: {reason}");
            self.report_error(syntax::codes::UNSAFE_VARIABLE, variable.span, message);
        }
    }

    fn check_bounds(&mut self, rule: &Rule) {
        let terms = collect_bounding_terms(rule);
        let span = match terms.iter().any(|term| has_symbolic_constant(term)) {
            _ if terms.is_empty() => None,
            true => self
                .request_scope()
                .and_then(|_| find_bound_overflow(&self.substitute_rule_constants(rule))),
            false => find_bound_overflow(rule),
        };
        if let Some(span) = span {
            self.report_error(codes::OVERFLOW, span, overflow::OVERFLOW_MESSAGE);
        }
    }

    fn rule_has_constants(&self, rule: &Rule) -> bool {
        let mut found = false;
        rule.for_each_root(&mut |root, _| found |= self.has_constants(root));
        found
    }

    fn substitute_rule_constants(&self, rule: &Rule) -> Rule {
        let mut rule = rule.clone();
        if let Some(scope) = self.scope {
            rule.for_each_root_mut(&mut |root, role| scope.constants.substitute_in(root, role));
        }
        rule
    }
}
