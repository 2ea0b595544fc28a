//! A few rules that over-approximate the atoms that the rules generated from modes can derive.

use las_syntax::{
    Atom, Head, Literal, ModeKind, Placeholder, PlaceholderKind, Rule, Term, TermKind,
    find_unsafe_variables,
};
use las_task::Task;

#[derive(Default)]
pub struct DomainRules {
    /// One rule for each head mode.
    pub head_rules: Vec<Rule>,
    /// The rules that define the values of each placeholder.
    pub auxiliary_rules: Vec<Rule>,
}

impl DomainRules {
    /// Returns `None` if arithmetic on several placeholders prevents inferring a variable's values.
    pub fn new(task: &Task, predicate: &str) -> Option<DomainRules> {
        let build_domain_atom = |kind: PlaceholderKind, name: &str, value: Term| {
            Term::function(predicate, [Term::constant(kind.keyword()), Term::string(name), value])
        };
        let build_variable = || Term::variable("X");
        let mut domains = DomainRules::default();
        for (name, constant) in task.bias.constants.iter().map(|constant| &constant.value) {
            domains.auxiliary_rules.push(Rule::fact(build_domain_atom(
                PlaceholderKind::Constant,
                name,
                constant.clone(),
            )));
        }
        for mode in &task.bias.modes {
            let Atom::Symbolic(atom) = &mode.literal.atom else { continue };
            let mut slots = Vec::new();
            let mut template = atom.clone();
            template.for_each_term_mut(&mut |term| {
                let found =
                    Placeholder::from_term(term).filter(|it| it.kind != PlaceholderKind::Numeric);
                if let Some(Placeholder { kind, type_name }) = found {
                    *term = Term::variable(format!("X{}", slots.len()));
                    slots.push((kind, type_name, term.clone()));
                }
            });
            for (kind, name, variable) in
                slots.iter().filter(|(kind, ..)| *kind == PlaceholderKind::Variable)
            {
                let build_head = || Head::Atom(build_domain_atom(*kind, name, build_variable()));
                if task.options.strict_types {
                    domains.auxiliary_rules.push(Rule::new(
                        build_head(),
                        [Literal::positive(Term::function(name.clone(), [build_variable()]))],
                    ));
                } else if mode.kind == ModeKind::Body && !mode.options.negative {
                    let rule = Rule::new(
                        build_head(),
                        [Literal::positive(project_term(&template, variable)?)],
                    );
                    domains
                        .auxiliary_rules
                        .push(Some(rule).filter(|rule| find_unsafe_variables(rule).is_empty())?);
                }
            }
            if mode.kind == ModeKind::Head {
                let body = slots
                    .into_iter()
                    .map(|(kind, name, it)| Literal::positive(build_domain_atom(kind, &name, it)));
                domains.head_rules.push(Rule::new(Head::Atom(template), body));
            }
        }
        Some(domains)
    }
}

/// Returns `term` with `X` for `variable`, and `_` for each subterm that has other variables.
fn project_term(term: &Term, variable: &Term) -> Option<Term> {
    let has_other =
        term.has_subterm(&mut |it| matches!(it.kind, TermKind::Variable(_)) && it != variable);
    let mut projected = term.clone();
    match &mut projected.kind {
        TermKind::Function(_, arguments) if has_other => {
            for argument in arguments {
                *argument = project_term(argument, variable)?;
            }
        }
        _ if has_other => {
            return (!term.has_subterm(&mut |it| it == variable))
                .then(|| TermKind::Anonymous.into());
        }
        _ => projected.for_each_term_mut(&mut |it| {
            if it == variable {
                *it = Term::variable("X");
            }
        }),
    }
    Some(projected)
}
