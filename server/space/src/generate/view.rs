//! Converts a rule's items to its syntax tree.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use las_syntax::{Aggregate, AggregateElement, BodyElement, Conditional, Guard, Head, Literal};
use las_syntax::{Name, Relation, Rule, Term, TermKind, WeakTuple};
use las_task::Origin;

use super::mode_literals::LiteralRole;
use super::{MAX_VARIABLES, RuleForm, RuleItem, RuleKind, SpaceGenerator};
use crate::Candidate;

/// A view of a rule's items, in any numbering of its variables.
#[derive(Clone)]
pub(crate) struct RuleView<'a> {
    pub generator: &'a SpaceGenerator,
    pub form: &'a RuleForm,
    pub items: Cow<'a, [RuleItem]>,
}

/// Returns the variable for `variable_index`: `V1` for 0, and so on.
pub(crate) fn build_variable(variable_index: usize) -> Term {
    static NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
        (1..=MAX_VARIABLES).map(|variable_index| format!("V{variable_index}").into()).collect()
    });
    Term::variable(
        NAMES
            .get(variable_index)
            .cloned()
            .unwrap_or_else(|| format!("V{}", variable_index + 1).into()),
    )
}

impl SpaceGenerator {
    pub fn build_literal(&self, item: &RuleItem) -> Literal {
        let schema = self.get_schema(item);
        let atom = self.mode_literals.get_template(schema).clone();
        let mut literal = Literal { sign: schema.sign, atom };
        let mut variables = item.variables.iter();
        literal.for_each_root_mut(&mut |root, _| {
            root.for_each_term_mut(&mut |term| {
                if matches!(term.kind, TermKind::Variable(_)) {
                    *term = build_variable((*variables.next().expect("one per slot")).into());
                }
            });
        });
        literal
    }
}

impl<'a> RuleView<'a> {
    pub fn to_candidate(&self, origin: Origin) -> Candidate {
        let body_item_count = self.items.len() - self.form.head_item_count;
        let mut body = Vec::with_capacity(body_item_count);
        for (index, item) in self.items.iter().enumerate().skip(self.form.head_item_count) {
            if self.generator.get_schema(item).role.is_conditional() {
                body.push(BodyElement::Conditional(Box::new(self.build_conditional(index))));
            } else if item.parent_index.is_none() {
                body.push(self.generator.build_literal(item).into());
            }
        }
        body.extend(
            self.iter_strict_types()
                .map(|(variable_index, name)| build_type_atom(name, variable_index).into()),
        );
        let exclusive_level = match self.form.kind {
            RuleKind::Weak { level } if !self.generator.options.many_weak_per_level => Some(level),
            _ => None,
        };
        let rule = Arc::new(Rule { head: self.build_head(), body });
        Candidate {
            rule,
            cost: self.form.head_cost + body_item_count as u32,
            origin,
            exclusive_level,
        }
    }

    pub fn build_head(&self) -> Head {
        let first_atom = || match self.generator.build_literal(&self.items[0]).atom {
            las_syntax::Atom::Symbolic(atom) => atom,
            _ => unreachable!("heads and weights are terms"),
        };
        let elements = (0..self.form.head_item_count).map(|index| self.build_conditional(index));
        match self.form.kind {
            RuleKind::Constraint => Head::None,
            RuleKind::Normal => Head::Atom(first_atom()),
            RuleKind::Disjunctive => Head::Disjunction(elements.collect()),
            RuleKind::Choice { lower, upper } => {
                let bound = |bound: u32| Some(Term::integer(bound as i32));
                build_choice_head(bound(lower), elements, bound(upper))
            }
            RuleKind::Weak { level } => Head::Weak(Box::new(WeakTuple {
                weight: first_atom(),
                level: Some(Term::integer(level)),
                terms: (0..self.count_variables())
                    .map(build_variable)
                    .chain([self.build_tag()])
                    .collect(),
            })),
        }
    }

    pub fn count_variables(&self) -> usize {
        self.items.iter().fold(0, |set, item| set | item.to_variable_set()).count_ones() as usize
    }

    /// Returns the type of the variable, if it occurs and `--strict-types` is set.
    pub fn find_strict_type(&self, variable_index: usize) -> Option<&'a Name> {
        let generator = self.generator;
        if !generator.options.strict_types {
            return None;
        }
        self.items.iter().find_map(|item| {
            let slot = item.variables.iter().position(|it| usize::from(*it) == variable_index)?;
            Some(
                &generator.mode_literals.types
                    [generator.get_schema(item).sources[0].types[slot] as usize],
            )
        })
    }

    pub fn iter_strict_types(&self) -> impl Iterator<Item = (usize, &'a Name)> {
        (0..).map_while(|variable_index| {
            Some((variable_index, self.find_strict_type(variable_index)?))
        })
    }

    /// Returns this rule under each variable numbering that keeps a normal head's variables first.
    pub fn iter_renumberings(&self) -> impl Iterator<Item = RuleView<'a>> {
        let variable_count = self.count_variables() as u8;
        let fixed_count = match self.form.kind {
            RuleKind::Normal => self.items[0].to_variable_set().count_ones() as u8,
            _ => 0,
        };
        (fixed_count..variable_count).permutations((variable_count - fixed_count).into()).map(
            move |images| {
                let mut view = self.clone();
                for variable in view.items.to_mut().iter_mut().flat_map(|item| &mut item.variables)
                {
                    if *variable >= fixed_count {
                        *variable = images[usize::from(*variable - fixed_count)];
                    }
                }
                view
            },
        )
    }

    fn build_conditional(&self, index: usize) -> Conditional {
        let conditions = self.items.iter().filter(|item| item.parent_index == Some(index as u16));
        Conditional {
            literal: self.generator.build_literal(&self.items[index]),
            conditions: conditions.map(|item| self.generator.build_literal(item)).collect(),
        }
    }

    /// Builds a constant that encodes the items, and so is unique among the weak constraints of the
    /// level.
    fn build_tag(&self) -> Term {
        let first_schema = self
            .generator
            .mode_literals
            .get_schema_range(LiteralRole::Weight, LiteralRole::Weight)
            .start;
        let mut tag = self.generator.tag_prefix.clone();
        for (index, item) in self.items.iter().enumerate() {
            let separator = if index == 0 { "" } else { "_" };
            write!(tag, "{separator}{}", item.schema_index - first_schema)
                .expect("writing to a `String` cannot fail");
            for variable in &item.variables {
                tag.extend(std::iter::repeat_n('Z', usize::from(variable / 26)));
                tag.push(char::from(b'a' + variable % 26));
            }
        }
        Term::constant(tag)
    }
}

pub(crate) fn build_type_atom(type_name: &Name, variable_index: usize) -> Literal {
    Literal::positive(Term::function(type_name.clone(), [build_variable(variable_index)]))
}

pub(crate) fn build_choice_head(
    lower: Option<Term>,
    elements: impl Iterator<Item = Conditional>,
    upper: Option<Term>,
) -> Head {
    let guard = |term| Guard { relation: Relation::LessOrEqual, term };
    let elements = elements.map(|Conditional { literal, conditions }| AggregateElement {
        tuple: Vec::new(),
        literal: Some(literal),
        conditions,
    });
    Head::Aggregate(Box::new(Aggregate {
        left: lower.map(guard),
        function: None,
        elements: elements.collect(),
        right: upper.map(guard),
    }))
}
