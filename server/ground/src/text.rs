//! Formats rules as input for clingo.

use std::fmt::Write;

use las_syntax::{
    Atom, BodyElement, Conditional, Head, Literal, Relation, Rule, Sign, Term, TermKind,
};

/// Generates predicate names that no given rule uses, by prefixing more underscores.
#[derive(Clone, Debug, Default)]
pub struct FreshNames {
    underscore_count: usize,
}

impl FreshNames {
    pub fn reserve_rule_names(&mut self, rule: &Rule) {
        rule.for_each_atom(&mut |atom, _| {
            atom.for_each_predicate(&mut |signature, _| self.reserve_name(&signature.name));
        });
    }

    pub fn reserve_name(&mut self, name: &str) {
        self.underscore_count =
            self.underscore_count.max(name.bytes().take_while(|byte| *byte == b'_').count());
    }

    pub fn generate_name(&self, name: &str) -> String {
        "_".repeat(self.underscore_count + 1) + name
    }

    /// Rewrites a weak constraint to a rule for `weak(weight, level, terms, extra…)`. Returns any
    /// other rule unchanged.
    pub fn reify_weak_constraint(&self, rule: &Rule, extra: Option<Term>) -> Rule {
        let Head::Weak(tuple) = &rule.head else { return rule.clone() };
        let level = tuple.level.clone().unwrap_or(Term::integer(0));
        let arguments = [tuple.weight.clone(), level, Term::tuple(tuple.terms.iter().cloned())];
        let head = Term::function(self.generate_name("weak"), arguments.into_iter().chain(extra));
        Rule { head: Head::Atom(head), body: rule.body.clone() }
    }
}

/// Appends `rule` and a line break to `text`. Every rule of a task is passed to clingo through this
/// function.
pub fn write_rule(text: &mut String, rule: &Rule) {
    let rewritten = las_syntax::with_hidden_bounds(rule);
    let rule = rewritten.as_ref().unwrap_or(rule);
    if rule.body.iter().filter(|element| is_assignment_aggregate(element)).count() < 2 {
        let _ = writeln!(text, "{rule}");
        return;
    }
    // clingo 5.6 copies a comparison between two assignment aggregates into the first, before the
    // second has a value. It does not move conditional literals.
    let mut rule = rule.clone();
    for element in &mut rule.body {
        if let BodyElement::Literal(literal) = element
            && is_filter_comparison(literal)
        {
            let conditions = vec![Literal { sign: Sign::Positive, atom: Atom::Boolean(true) }];
            *element = BodyElement::Conditional(Box::new(Conditional {
                literal: literal.clone(),
                conditions,
            }));
        }
    }
    let _ = writeln!(text, "{rule}");
}

fn is_assignment_aggregate(element: &BodyElement) -> bool {
    let BodyElement::Aggregate(Sign::Positive, aggregate) = element else { return false };
    let mut guards = aggregate.left.iter().chain(&aggregate.right);
    guards.any(|guard| guard.relation == Relation::Equal && !guard.term.is_ground())
}

/// Whether `literal` is a comparison without intervals or pools that binds no variable.
fn is_filter_comparison(literal: &Literal) -> bool {
    let Atom::Comparison(left, guards) = &literal.atom else { return false };
    let is_single_valued = |term: &Term| {
        !term.has_subterm(&mut |it| matches!(it.kind, TermKind::Interval(..) | TermKind::Pool(_)))
    };
    is_single_valued(left)
        && guards
            .iter()
            .all(|guard| guard.relation != Relation::Equal && is_single_valued(&guard.term))
}
