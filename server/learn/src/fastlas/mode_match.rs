//! Matches a written rule against the mode declarations, to find its types, mode literals and
//! numeric bounds.

use std::collections::BTreeMap;

use itertools::Itertools;
use las_space::{BiasViolation, ViolationKind};
use las_syntax::{
    Atom, BodyElement, Head, Literal, Name, Placeholder, PlaceholderKind, Relation, Rule, Sign,
    Term, TermKind,
};
use las_task::{Origin, Task};

use super::desugar::as_bound;
use super::language::{ConstantDomains, Variable, build_inequality, get_max_variables};
use super::modes::{ModeTemplate, ModeTemplates, for_each_argument};

/// With ambiguous modes a rule has many matches. The best one found within this many steps is used.
const MAX_STEPS: usize = 100_000;

/// The head and the body that are passed to `#bias`, with variables named as in a learned rule.
pub struct ModeMatch {
    pub head: Option<Term>,
    pub body: Vec<Literal>,
    /// The head's declaration.
    pub origin: Option<Origin>,
    pub violations: Vec<BiasViolation>,
}

pub struct ModeMatcher<'a> {
    pub task: &'a Task,
    pub modes: &'a ModeTemplates,
    /// If `None`, any ground term is accepted as a constant.
    pub constants: Option<&'a ConstantDomains>,
}

type Typing = BTreeMap<Name, Placeholder>;

/// One possible match of a literal.
#[derive(Clone)]
struct LiteralMatch {
    role: LiteralRole,
    typing: Typing,
}

#[derive(Clone, PartialEq)]
enum LiteralRole {
    Mode(Origin),
    Type(Name),
    Bound(Name),
    /// An inequality that `#ground_without_replacement` adds.
    Inequality,
    Unmatched(BiasViolation),
}

impl ModeMatcher<'_> {
    pub fn match_rule(&self, rule: &Rule) -> ModeMatch {
        let head = if let Head::Atom(atom) = &rule.head {
            Some(Literal::positive(atom.clone()))
        } else {
            None
        };
        let body = rule.body.iter().enumerate().filter_map(|(index, element)| match element {
            BodyElement::Literal(literal) => Some((Some(index), literal.clone())),
            _ => None,
        });
        // Type atoms are printed last, so the last literal that can be a type atom is matched as
        // one.
        let literals = head.map(|head| (None, head)).into_iter().chain(body.rev()).collect_vec();
        let literal_matches = literals
            .iter()
            .map(|(index, literal)| self.list_literal_matches(literal, index.is_none()))
            .collect_vec();
        let mut search = MatchSearch {
            literal_matches: &literal_matches,
            chosen: Vec::new(),
            best: None,
            step_count: 0,
        };
        search.choose_matches(&Typing::new(), 0);
        let (_, roles, typing) = search.best.expect("every literal can be left unmatched");

        let mut mode_match =
            ModeMatch { head: None, body: Vec::new(), origin: None, violations: Vec::new() };
        if literals.len() != rule.body.len() + 1 || literals[0].0.is_some() {
            let message =
                "the FastLAS dialect learns only rules with one head atom and plain body literals";
            mode_match.violations.push(build_violation(ViolationKind::Form, message.into(), None));
        }
        let matched_literals = literals
            .iter()
            .zip(&roles)
            .map(|((index, literal), role)| (*index, literal, role))
            .collect_vec();
        self.check_restrictions(&matched_literals, &typing, &mut mode_match.violations);
        let names = self.compute_canonical_names(rule, &typing);
        for &(index, literal, role) in matched_literals.iter().rev() {
            let mut literal = literal.clone();
            for_each_argument(&mut literal, &mut |term| {
                if let TermKind::Variable(name) = &mut term.kind {
                    *name = names[name].clone();
                }
            });
            match (index, role) {
                (_, LiteralRole::Type(_) | LiteralRole::Inequality) => {}
                (None, _) => mode_match.head = literal.as_symbolic().cloned(),
                _ => mode_match.body.push(literal),
            }
            if let (None, LiteralRole::Mode(origin)) = (index, role) {
                mode_match.origin = Some(*origin);
            }
        }
        mode_match
    }

    fn list_literal_matches(&self, literal: &Literal, is_head: bool) -> Vec<LiteralMatch> {
        let build_untyped_match = |role| LiteralMatch { role, typing: Typing::new() };
        let mut literal_matches = Vec::new();
        if let Some(TermKind::Function(name, arguments)) =
            literal.as_symbolic().map(|atom| &atom.kind)
            && let [Term { kind: TermKind::Variable(variable), .. }] = &arguments[..]
            && literal.sign == Sign::Positive
            && !is_head
        {
            let types = self
                .modes
                .iter_placeholders()
                .filter(|it| it.type_name == *name && it.kind != PlaceholderKind::Constant)
                .unique();
            let build_typing = |it: &Placeholder| Typing::from([(variable.clone(), it.clone())]);
            literal_matches.extend(types.map(|it| LiteralMatch {
                role: LiteralRole::Type(variable.clone()),
                typing: build_typing(it),
            }));
        }
        let keyword = if is_head { "#modeh" } else { "#modeb" };
        let mut violation = build_violation(
            ViolationKind::Mode,
            format!("no `{keyword}` allows `{literal}`"),
            None,
        );
        if let Some(template) =
            self.modes.excluded.iter().find(|it| match_template(it, literal).is_some())
        {
            let message = format!(
                "the mode of `{literal}` depends on a learned head, which only the ILASP dialect allows"
            );
            violation = build_violation(ViolationKind::Mode, message, Some(template.origin));
        }
        for template in if is_head { &self.modes.heads } else { &self.modes.bodies } {
            match match_template(template, literal).map(|terms| self.infer_types(template, &terms))
            {
                Some(Ok(typing)) => {
                    literal_matches
                        .push(LiteralMatch { role: LiteralRole::Mode(template.origin), typing });
                    let message =
                        format!("a variable of `{literal}` has another type elsewhere in the rule");
                    violation =
                        build_violation(ViolationKind::Type, message, Some(template.origin));
                }
                Some(Err(found)) if violation.kind == ViolationKind::Mode => violation = found,
                _ => {}
            }
        }
        if let Some((Term { kind: TermKind::Variable(name), .. }, ..)) = as_bound(literal) {
            literal_matches.push(build_untyped_match(LiteralRole::Bound(name.clone())));
        }
        if self.task.bias.ground_without_replacement && is_atom_inequality(literal) {
            literal_matches.push(build_untyped_match(LiteralRole::Inequality));
        }
        literal_matches.push(build_untyped_match(LiteralRole::Unmatched(violation)));
        literal_matches
    }

    /// Returns the types that `template` gives to the variables among `terms`, which fill its
    /// placeholders.
    fn infer_types(
        &self,
        template: &ModeTemplate,
        terms: &[&Term],
    ) -> Result<Typing, BiasViolation> {
        let mut typing = Typing::new();
        for (placeholder, term) in template.placeholders.iter().zip(terms) {
            let type_name = &placeholder.type_name;
            let is_constant = |value| {
                self.constants.is_none_or(|constants| constants[type_name].contains(&value))
            };
            let (kind, expected) = match (placeholder.kind, &term.kind) {
                (PlaceholderKind::Constant, _)
                    if las_ground::evaluate_term(term).is_some_and(is_constant) =>
                {
                    continue;
                }
                (PlaceholderKind::Constant, _) => (ViolationKind::Constant, "constant"),
                (_, TermKind::Variable(name))
                    if typing.entry(name.clone()).or_insert(placeholder.clone()) == placeholder =>
                {
                    continue;
                }
                _ => (ViolationKind::Type, "variable"),
            };
            return Err(build_violation(
                kind,
                format!("`{term}` is no {expected} of type `{type_name}`"),
                Some(template.origin),
            ));
        }
        Ok(typing)
    }

    fn check_restrictions(
        &self,
        matched_literals: &[(Option<usize>, &Literal, &LiteralRole)],
        typing: &Typing,
        violations: &mut Vec<BiasViolation>,
    ) {
        let options = &self.task.options;
        let mut add_violation =
            |kind, message, origin| violations.push(build_violation(kind, message, origin));
        let is_numeric =
            |name: &Name| typing.get(name).is_some_and(|it| it.kind == PlaceholderKind::Numeric);
        let iter_mode_literals =
            || matched_literals.iter().filter(|(_, _, role)| matches!(role, LiteralRole::Mode(_)));
        let is_bound = |name: &Name, includes_head: bool| {
            let positive = iter_mode_literals().filter(|(index, it, _)| {
                it.sign == Sign::Positive && (includes_head || index.is_some())
            });
            let is_variable =
                &mut |term: &Term| matches!(&term.kind, TermKind::Variable(it) if it == name);
            positive
                .filter_map(|(_, literal, _)| literal.as_symbolic())
                .any(|atom| atom.has_subterm(is_variable))
        };
        let mut bounds = Vec::new();
        for (_, literal, role) in matched_literals.iter().rev() {
            match role {
                LiteralRole::Unmatched(violation) => {
                    add_violation(violation.kind, violation.message.clone(), violation.origin)
                }
                LiteralRole::Bound(name) if !is_numeric(name) => add_violation(
                    ViolationKind::Type,
                    format!("`{name}` has a bound, but fills no `num_var`"),
                    None,
                ),
                LiteralRole::Bound(name) => {
                    bounds.push((name, as_bound(literal).map(|(_, relation, _)| relation)))
                }
                _ => {}
            }
        }
        for (name, Placeholder { kind, type_name }) in typing {
            if *kind == PlaceholderKind::Variable
                && !matched_literals
                    .iter()
                    .any(|(_, _, role)| **role == LiteralRole::Type(name.clone()))
            {
                add_violation(
                    ViolationKind::Type,
                    format!("`{name}` lacks its type atom `{type_name}({name})`"),
                    None,
                );
            }
            if (options.force_safety || *kind == PlaceholderKind::Numeric)
                && !is_bound(name, !options.force_safety)
            {
                add_violation(
                    ViolationKind::Unsafe,
                    format!("`{name}` must occur in a positive body literal from a mode"),
                    None,
                );
            }
        }
        let (count, limit) = (
            typing.values().filter(|it| it.kind == PlaceholderKind::Variable).count(),
            get_max_variables(self.task),
        );
        if count > limit {
            let origin = self.task.bias.max_variables.as_ref().map(|limit| limit.origin);
            add_violation(
                ViolationKind::Limit,
                format!("it has {count} variables, and `#maxv` is {limit}"),
                origin,
            );
        }
        let numeric = typing
            .values()
            .filter(|it| it.kind == PlaceholderKind::Numeric)
            .map(|it| &it.type_name)
            .sorted();
        for (count, name) in
            numeric.dedup_with_count().filter(|(count, _)| *count > options.numeric_slots as usize)
        {
            add_violation(
                ViolationKind::Limit,
                format!(
                    "it has {count} numeric variables of type `{name}`; allow them with `--num-var-count={count}`"
                ),
                None,
            );
        }
        let bounded = bounds.iter().map(|(name, _)| name).unique().count();
        if bounded > options.max_bounded_variables as usize {
            add_violation(
                ViolationKind::Limit,
                format!(
                    "it bounds {bounded} variables; allow that with `--max-conditions={bounded}`"
                ),
                None,
            );
        }
        if !bounds.iter().all_unique() {
            add_violation(
                ViolationKind::Redundant,
                "a variable has two bounds on one side".into(),
                None,
            );
        }
        let body = iter_mode_literals()
            .filter(|(index, ..)| index.is_some() && self.task.bias.ground_without_replacement);
        for ((_, first, _), (_, second, _)) in body.tuple_combinations() {
            let inequalities = [build_inequality(second, first), build_inequality(first, second)];
            if let [Some(test), _] = &inequalities
                && !matched_literals
                    .iter()
                    .any(|(_, literal, _)| inequalities.iter().flatten().contains(literal))
            {
                add_violation(
                    ViolationKind::Form,
                    format!("`#ground_without_replacement` adds the test `{test}`"),
                    None,
                );
            }
        }
    }

    /// Maps each variable to its canonical name: the head's variables in order, then the others by
    /// type. Names that a learned rule could have are kept, including gaps in the numbering,
    /// because `#bias` can distinguish them.
    fn compute_canonical_names(&self, rule: &Rule, typing: &Typing) -> BTreeMap<Name, Name> {
        let (mut variables, mut in_head) = (Vec::new(), Vec::new());
        rule.for_each_variable(&mut |name, _| variables.push(name.clone()));
        if let Head::Atom(atom) = &rule.head {
            atom.for_each_variable(&mut |name, _| in_head.push(name.clone()));
        }
        let is_numeric =
            |name: &Name| typing.get(name).is_some_and(|it| it.kind == PlaceholderKind::Numeric);
        let (numeric, mut ordinary): (Vec<Name>, Vec<Name>) =
            variables.into_iter().unique().partition(is_numeric);
        let head_count = ordinary.iter().filter(|name| in_head.contains(name)).count();
        ordinary[head_count..].sort_by_key(|name| {
            (typing.get(name).map(|it| &it.type_name), name.len(), name.clone())
        });
        let find_slot = |name: &Name| {
            (0..get_max_variables(self.task).min(1000))
                .find(|&it| Variable::format_ordinary_name(it) == *name)
        };
        let slots = ordinary.iter().map(find_slot).collect::<Option<Vec<usize>>>();
        let slots = slots.filter(|slots| {
            slots.is_sorted() && (0..head_count).all(|index| slots[index] == index)
        });
        let slots = slots.unwrap_or_else(|| (0..ordinary.len()).collect());
        let mut names: BTreeMap<Name, Name> = ordinary
            .into_iter()
            .zip(slots.into_iter().map(Variable::format_ordinary_name))
            .collect();
        for (type_name, group) in
            numeric.into_iter().into_group_map_by(|name| &typing[name].type_name)
        {
            let count = group.len().max(self.task.options.numeric_slots.min(1000) as usize);
            let canonical =
                (0..count).map(|slot| Variable::format_numeric_name(slot, type_name)).collect_vec();
            let assigned = if group.iter().all(|name| canonical.contains(name)) {
                group.clone()
            } else {
                canonical
            };
            names.extend(group.into_iter().zip(assigned));
        }
        names
    }
}

/// Branch and bound that chooses a match for each literal, minimizing the number of violations.
struct MatchSearch<'a> {
    literal_matches: &'a [Vec<LiteralMatch>],
    chosen: Vec<LiteralRole>,
    best: Option<(usize, Vec<LiteralRole>, Typing)>,
    step_count: usize,
}

impl MatchSearch<'_> {
    fn choose_matches(&mut self, typing: &Typing, violation_count: usize) {
        self.step_count += 1;
        if self.best.as_ref().is_some_and(|(min_count, ..)| {
            violation_count >= *min_count || self.step_count > MAX_STEPS
        }) {
            return;
        }
        let Some(literal_matches) = self.literal_matches.get(self.chosen.len()) else {
            let lacks_atom = |(name, it): &(&Name, &Placeholder)| {
                it.kind == PlaceholderKind::Variable
                    && !self.chosen.contains(&LiteralRole::Type((*name).clone()))
            };
            let violation_count = violation_count + typing.iter().filter(lacks_atom).count();
            if self.best.as_ref().is_none_or(|(min_count, ..)| violation_count < *min_count) {
                self.best = Some((violation_count, self.chosen.clone(), typing.clone()));
            }
            return;
        };
        for literal_match in literal_matches {
            let is_duplicate = matches!(literal_match.role, LiteralRole::Type(_))
                && self.chosen.contains(&literal_match.role);
            if !is_duplicate
                && literal_match
                    .typing
                    .iter()
                    .all(|(name, it)| typing.get(name).is_none_or(|existing| existing == it))
            {
                self.chosen.push(literal_match.role.clone());
                let typing =
                    typing.clone().into_iter().chain(literal_match.typing.clone()).collect();
                self.choose_matches(
                    &typing,
                    violation_count
                        + 2 * usize::from(matches!(literal_match.role, LiteralRole::Unmatched(_))),
                );
                self.chosen.pop();
            }
        }
    }
}

pub fn build_violation(
    kind: ViolationKind,
    message: String,
    origin: Option<Origin>,
) -> BiasViolation {
    BiasViolation { kind, message, origin }
}

fn is_atom_inequality(literal: &Literal) -> bool {
    let Atom::Comparison(left, guards) = &literal.atom else { return false };
    matches!(&guards[..], [guard] if guard.relation == Relation::NotEqual && left.is_atom() && guard.term.is_atom())
}

/// Returns the terms of `literal` at the placeholders of `template`, if the literal matches the
/// template.
fn match_template<'a>(template: &ModeTemplate, literal: &'a Literal) -> Option<Vec<&'a Term>> {
    fn match_term<'a>(pattern: &Term, term: &'a Term, found: &mut Vec<&'a Term>) -> bool {
        use TermKind::*;
        match (&pattern.kind, &term.kind) {
            (Variable(_), _) => {
                found.push(term);
                true
            }
            (Function(a, patterns), Function(b, terms)) => {
                a == b
                    && patterns.len() == terms.len()
                    && patterns.iter().zip(terms).all(|(a, b)| match_term(a, b, found))
            }
            (Unary(a, pattern_part), Unary(b, term_part)) => {
                a == b && match_term(pattern_part, term_part, found)
            }
            (Binary(a, a1, a2), Binary(b, b1, b2)) => {
                a == b && match_term(a1, b1, found) && match_term(a2, b2, found)
            }
            _ => {
                pattern == term
                    || las_ground::evaluate_term(pattern)
                        .is_some_and(|it| Some(it) == las_ground::evaluate_term(term))
            }
        }
    }
    let mut found = Vec::new();
    let is_match = match (&template.literal.atom, &literal.atom) {
        (Atom::Symbolic(pattern), Atom::Symbolic(atom)) => match_term(pattern, atom, &mut found),
        (Atom::Comparison(a, patterns), Atom::Comparison(b, terms)) => {
            let ([pattern_part], [term_part]) = (&patterns[..], &terms[..]) else { return None };
            pattern_part.relation == term_part.relation
                && match_term(a, b, &mut found)
                && match_term(&pattern_part.term, &term_part.term, &mut found)
        }
        _ => false,
    };
    (is_match && template.literal.sign == literal.sign).then_some(found)
}
