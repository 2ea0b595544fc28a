//! Mode declarations as templates, excluding those whose truth would depend on the hypothesis.

use las_ground::Predicate;
use las_syntax::{Literal, ModeKind, Name, Placeholder, Signature, Term, TermKind, TermRole};
use las_task::{Affected, Origin, Task};

#[derive(Clone, Debug)]
pub struct ModeTemplate {
    /// Its placeholders are replaced by the variables of [`ModeTemplate::build_variable`].
    pub literal: Literal,
    pub placeholders: Vec<Placeholder>,
    /// An index into the task's modes.
    pub mode_index: usize,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub struct ModeTemplates {
    pub heads: Vec<ModeTemplate>,
    pub bodies: Vec<ModeTemplate>,
    /// The templates with an atom or a type that a learned head can affect.
    pub excluded: Vec<ModeTemplate>,
}

impl ModeTemplates {
    pub fn new(task: &Task) -> ModeTemplates {
        let iter_templates = |kind: ModeKind| {
            let modes =
                task.bias.modes.iter().enumerate().filter(move |(_, mode)| mode.kind == kind);
            modes.map(|(index, mode)| ModeTemplate::new(index, mode))
        };
        let heads: Vec<ModeTemplate> = iter_templates(ModeKind::Head).collect();
        let head_atoms = Vec::from_iter(heads.iter().filter_map(|it| it.literal.as_symbolic()));
        let affected = Affected::new(
            &head_atoms,
            task.background.iter().map(|rule| &rule.value),
            task.examples.iter().map(|example| &*example.context),
        );
        let has_fixed_types = |template: &ModeTemplate| {
            !template.placeholders.iter().any(|it| {
                affected.contains_atom(&build_type_atom(&it.type_name, Term::variable("X")))
            })
        };
        let (bodies, mut excluded): (Vec<_>, Vec<_>) =
            iter_templates(ModeKind::Body).partition(|template| {
                has_fixed_types(template)
                    && !template
                        .literal
                        .as_symbolic()
                        .is_some_and(|atom| affected.contains_atom(atom))
            });
        let (usable, unusable): (Vec<_>, Vec<_>) = heads.iter().cloned().partition(has_fixed_types);
        excluded.extend(unusable);
        ModeTemplates { heads: usable, bodies, excluded }
    }

    pub fn iter_placeholders(&self) -> impl Iterator<Item = &Placeholder> {
        self.heads.iter().chain(&self.bodies).flat_map(|template| &template.placeholders)
    }
}

impl ModeTemplate {
    fn new(index: usize, mode: &las_task::Mode) -> ModeTemplate {
        let mut literal = mode.literal.clone();
        let mut placeholders = Vec::new();
        for_each_argument(&mut literal, &mut |term| {
            if let Some(placeholder) = Placeholder::from_term(term) {
                *term = ModeTemplate::build_variable(placeholders.len());
                placeholders.push(placeholder);
            }
        });
        ModeTemplate { literal, placeholders, mode_index: index, origin: mode.origin }
    }

    /// Returns the variable that represents the placeholder at `index`.
    pub fn build_variable(index: usize) -> Term {
        Term::variable(format!("P{index}"))
    }

    /// The inverse of [`ModeTemplate::build_variable`].
    pub fn parse_placeholder_index(term: &Term) -> Option<usize> {
        let TermKind::Variable(name) = &term.kind else { return None };
        name[1..].parse().ok()
    }

    pub fn fill_placeholders(&self, terms: &[Term]) -> Literal {
        let mut literal = self.literal.clone();
        for_each_argument(&mut literal, &mut |term| {
            if let Some(index) = ModeTemplate::parse_placeholder_index(term) {
                *term = terms[index].clone();
            }
        });
        literal
    }
}

pub fn build_type_atom(type_name: &Name, value: Term) -> Term {
    Term::function(type_name.clone(), [value])
}

/// Visits every term of `literal` except its atom, innermost first.
pub fn for_each_argument(literal: &mut Literal, visit: &mut impl FnMut(&mut Term)) {
    literal.for_each_root_mut(&mut |root, role| {
        if role == TermRole::Term {
            root.for_each_term_mut(visit);
        } else {
            root.for_each_child_mut(&mut |child| child.for_each_term_mut(visit));
        }
    });
}

pub fn build_type_predicate(name: &Name) -> Predicate {
    Predicate::new(&Signature { name: name.clone(), arity: 1, negated: false })
}

/// Returns the mode declarations of a FastLAS task that no rule uses, because they depend on a
/// learned head.
pub fn find_excluded_modes(task: &Task) -> Vec<Origin> {
    ModeTemplates::new(task).excluded.iter().map(|template| template.origin).collect()
}
