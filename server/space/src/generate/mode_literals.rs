//! Every literal that the mode declarations allow, up to the choice of its variables.

use std::ops::Range;

use indexmap::IndexSet;
use las_syntax::{Atom, Guard, Literal, Name, PlaceholderKind, Sign, Term, TermKind};
use las_task::{Mode, ModeKind, Task, Weight};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::MAX_VARIABLES;
use super::template::{self, ConstantTable, MAX_INSTANCES};
use crate::Error;

pub(crate) struct ModeLiterals {
    /// Sorted by role. A rule's literals are ordered by the indices of their schemas.
    pub schemas: Vec<LiteralSchema>,
    pub templates: IndexSet<Atom, FxBuildHasher>,
    pub types: IndexSet<Name, FxBuildHasher>,
    pub constants: ConstantTable,
    /// The index of the first schema of each role, followed by the number of schemas.
    starts: [u32; LiteralRole::COUNT + 1],
    /// For each type, the end index of the schemas that can bind it: in rule bodies, then in
    /// weak-constraint bodies.
    binders_end: [Vec<u32>; 2],
}

pub(crate) type TypeIds = SmallVec<[u32; 6]>;

/// A template with a sign and a role. Two schemas never give the same text.
pub(crate) struct LiteralSchema {
    pub role: LiteralRole,
    pub sign: Sign,
    /// An index into [`ModeLiterals::templates`].
    pub template: u32,
    /// The bit set of the slots whose variables this literal makes safe.
    pub binding_slots: u64,
    /// The declarations that allow this schema.
    pub sources: SmallVec<[ModeSource; 1]>,
}

pub(crate) struct ModeSource {
    /// An index into the task's modes. `None` for a weight.
    pub mode: Option<u32>,
    pub recall: Option<u32>,
    /// The type of each slot.
    pub types: TypeIds,
    /// Whether the first half of the slots must not repeat the second, as in `e(V1,V1)`.
    pub is_irreflexive: bool,
}

/// The roles of a literal in a rule, in the order in which a rule is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum LiteralRole {
    Head,
    Choice,
    /// A choice atom that has conditions.
    ConditionalChoice,
    /// A positive body atom.
    Match,
    /// A comparison or a negated body atom.
    Test,
    ConditionalBody,
    Condition,
    Weight,
    WeakMatch,
    WeakTest,
}

impl LiteralRole {
    const COUNT: usize = LiteralRole::WeakTest as usize + 1;

    pub fn is_conditional(self) -> bool {
        matches!(self, LiteralRole::ConditionalChoice | LiteralRole::ConditionalBody)
    }

    pub fn is_match(self) -> bool {
        matches!(self, LiteralRole::Match | LiteralRole::WeakMatch)
    }

    pub fn is_test(self) -> bool {
        matches!(self, LiteralRole::Test | LiteralRole::WeakTest)
    }

    /// Returns the role of an unconditional literal from a mode of `kind`.
    pub fn from_mode_kind(kind: ModeKind, sign: Sign, atom: &Atom) -> LiteralRole {
        let is_positive_atom = sign == Sign::Positive && matches!(atom, Atom::Symbolic(_));
        match kind {
            ModeKind::Head => LiteralRole::Head,
            ModeKind::ChoiceHead => LiteralRole::Choice,
            ModeKind::Condition => LiteralRole::Condition,
            ModeKind::Body if is_positive_atom => LiteralRole::Match,
            ModeKind::Body => LiteralRole::Test,
            ModeKind::Weak if is_positive_atom => LiteralRole::WeakMatch,
            ModeKind::Weak => LiteralRole::WeakTest,
        }
    }

    /// The role of the same literal when it has conditions.
    pub fn to_conditional(self) -> Option<LiteralRole> {
        match self {
            LiteralRole::Choice => Some(LiteralRole::ConditionalChoice),
            LiteralRole::Match | LiteralRole::Test => Some(LiteralRole::ConditionalBody),
            _ => None,
        }
    }
}

impl LiteralSchema {
    pub fn slot_count(&self) -> usize {
        self.sources[0].types.len()
    }
}

impl ModeLiterals {
    pub fn new(task: &Task) -> Result<ModeLiterals, Error> {
        let modes = &task.bias.modes;
        let mut builder = ModeLiteralsBuilder {
            mode_literals: ModeLiterals {
                schemas: Vec::new(),
                templates: IndexSet::default(),
                types: IndexSet::default(),
                constants: ConstantTable::new(task)?,
                starts: Default::default(),
                binders_end: Default::default(),
            },
            schema_indices: FxHashMap::default(),
            has_strict_types: task.options.strict_types,
            has_conditions: modes.iter().any(|mode| mode.kind == ModeKind::Condition),
        };
        for (index, mode) in modes.iter().enumerate() {
            builder.add_mode(index as u32, mode)?;
        }
        task.bias.weights.iter().for_each(|weight| builder.add_weight(&weight.value));
        let mut mode_literals = builder.mode_literals;
        mode_literals.build_indices();
        Ok(mode_literals)
    }

    /// Returns the index range of the schemas whose role is in `first..=last`.
    pub fn get_schema_range(&self, first: LiteralRole, last: LiteralRole) -> Range<u32> {
        self.starts[first as usize]..self.starts[last as usize + 1]
    }

    pub fn get_schemas(&self, first: LiteralRole, last: LiteralRole) -> &[LiteralSchema] {
        let range = self.get_schema_range(first, last);
        &self.schemas[range.start as usize..range.end as usize]
    }

    /// Returns the index from which no schema binds a variable of type `type_id`.
    pub fn get_binders_end(&self, is_weak: bool, type_id: u32) -> u32 {
        self.binders_end[usize::from(is_weak)][type_id as usize]
    }

    pub fn get_template(&self, schema: &LiteralSchema) -> &Atom {
        &self.templates[schema.template as usize]
    }

    fn build_indices(&mut self) {
        // Atoms that bind all their variables come first, so that a prefix is usually safe.
        self.schemas.sort_by_key(|schema| {
            (
                schema.role,
                schema.role.is_match()
                    && schema.binding_slots.count_ones() < schema.slot_count() as u32,
            )
        });
        self.starts = std::array::from_fn(|role| {
            self.schemas.partition_point(|schema| (schema.role as usize) < role) as u32
        });
        self.binders_end = [LiteralRole::Match, LiteralRole::WeakMatch].map(|role| {
            let mut ends = vec![0; self.types.len()];
            for index in self.get_schema_range(role, role) {
                let schema = &self.schemas[index as usize];
                for source in &schema.sources {
                    let slots = source.types.iter().enumerate();
                    for (_, type_id) in
                        slots.filter(|(slot, _)| schema.binding_slots >> slot & 1 == 1)
                    {
                        ends[*type_id as usize] = index + 1;
                    }
                }
            }
            ends
        });
    }
}

struct ModeLiteralsBuilder {
    mode_literals: ModeLiterals,
    /// Types are part of a rule's text, and so of this key, only under `--strict-types`.
    schema_indices: FxHashMap<(LiteralRole, Sign, u32, TypeIds), usize>,
    has_strict_types: bool,
    has_conditions: bool,
}

impl ModeLiteralsBuilder {
    fn add_mode(&mut self, index: u32, mode: &Mode) -> Result<(), Error> {
        let literal = normalize_comparison(&mode.literal);
        let create_limit_error = || {
            let message = format!("the modes expand to more than {MAX_INSTANCES} distinct atoms");
            Error::with_origin(mode.origin, message)
        };
        let instances =
            self.mode_literals.constants.expand_literal(&literal).ok_or_else(create_limit_error)?;
        for mut instance in instances {
            let names = template::extract_slots(&mut instance, |term| {
                term.get_placeholder_type(PlaceholderKind::Variable)
            });
            self.validate_mode(mode, &instance, &names)?;
            let excludes_reflexive = is_irreflexive(mode, &instance.atom, names.len());
            if names.iter().any(|name| name == "any") || excludes_reflexive && names.is_empty() {
                continue;
            }
            let types: TypeIds = names.into_iter().map(|name| self.intern_type(name)).collect();
            let recall = mode.recall.filter(|_| mode.kind != ModeKind::Condition);
            for sign in get_allowed_signs(mode) {
                let role = LiteralRole::from_mode_kind(mode.kind, *sign, &instance.atom);
                let conditional = role.to_conditional().filter(|_| self.has_conditions);
                for role in std::iter::once(role).chain(conditional) {
                    let (mode, types) = (Some(index), types.clone());
                    self.add_schema(
                        role,
                        *sign,
                        &instance.atom,
                        ModeSource { mode, recall, types, is_irreflexive: excludes_reflexive },
                    );
                }
            }
            if self.mode_literals.templates.len() > MAX_INSTANCES {
                return Err(create_limit_error());
            }
        }
        Ok(())
    }

    fn validate_mode(&self, mode: &Mode, template: &Literal, types: &[Name]) -> Result<(), Error> {
        let fail = |message: String| Err(Error::with_origin(mode.origin, message));
        let is_head = matches!(mode.kind, ModeKind::Head | ModeKind::ChoiceHead);
        match template.as_symbolic() {
            Some(atom) if !atom.is_atom() => return fail("a mode must describe an atom".into()),
            None if is_head => return fail("a head must be an atom".into()),
            _ => {}
        }
        if types.len() > MAX_VARIABLES {
            return fail(format!("a mode may have at most {MAX_VARIABLES} variables"));
        }
        let may_be_anonymous = !is_head && template.as_symbolic().is_some();
        let mut invalid_variable = None;
        template.for_each_root(&mut |root, _| {
            root.for_each_term(&mut |term| match &term.kind {
                TermKind::Variable(name) if !name.is_empty() => invalid_variable = Some(term),
                TermKind::Anonymous if !may_be_anonymous => invalid_variable = Some(term),
                _ => {}
            });
        });
        if let Some(variable) = invalid_variable {
            return fail(format!("`{variable}` cannot occur here; write `var(type)`"));
        }
        match types.iter().find(|name| !is_predicate_name(name)).filter(|_| self.has_strict_types) {
            Some(name) => fail(format!("--strict-types needs `{name}` to be a predicate's name")),
            None => Ok(()),
        }
    }

    fn add_weight(&mut self, weight: &Weight) {
        let (terms, types) = match weight {
            Weight::Integer(value) => (vec![Term::integer(*value)], TypeIds::new()),
            Weight::Type(name) => (
                vec![template::build_slot(), template::build_slot().into_negated()],
                TypeIds::from_slice(&[self.intern_type(name.clone())]),
            ),
        };
        for term in terms {
            let source = ModeSource {
                mode: None,
                recall: None,
                types: types.clone(),
                is_irreflexive: false,
            };
            self.add_schema(LiteralRole::Weight, Sign::Positive, &Atom::Symbolic(term), source);
        }
    }

    fn add_schema(&mut self, role: LiteralRole, sign: Sign, atom: &Atom, source: ModeSource) {
        let ModeLiterals { schemas, templates, .. } = &mut self.mode_literals;
        let existing_index = templates.get_index_of(atom);
        let template =
            existing_index.unwrap_or_else(|| templates.insert_full(atom.clone()).0) as u32;
        let shown_types = if self.has_strict_types { source.types.clone() } else { TypeIds::new() };
        let key = (role, sign, template, shown_types);
        let index = *self.schema_indices.entry(key).or_insert_with(|| {
            let can_bind =
                role.is_match() || role == LiteralRole::Condition && sign == Sign::Positive;
            let binds = if can_bind { template::find_binding_slots(atom) } else { 0 };
            schemas.push(LiteralSchema {
                role,
                sign,
                template,
                binding_slots: binds,
                sources: SmallVec::new(),
            });
            schemas.len() - 1
        });
        let sources = &mut schemas[index].sources;
        let is_duplicate = |old: &ModeSource| old.mode == source.mode && old.types == source.types;
        if !sources.iter().any(is_duplicate) {
            sources.push(source);
        }
    }

    fn intern_type(&mut self, name: Name) -> u32 {
        self.mode_literals.types.insert_full(name).0 as u32
    }
}

/// The signs that a mode allows.
pub(crate) fn get_allowed_signs(mode: &Mode) -> &'static [Sign] {
    let is_head = matches!(mode.kind, ModeKind::Head | ModeKind::ChoiceHead);
    if is_head || mode.literal.as_symbolic().is_none() {
        return &[Sign::Positive];
    }
    match (mode.literal.sign, mode.options.positive, mode.options.negative) {
        (Sign::NotNot, ..) => &[Sign::NotNot],
        (Sign::Not, ..) | (_, false, true) => &[Sign::Not],
        (_, true, false) => &[Sign::Positive],
        _ => &[Sign::Positive, Sign::Not],
    }
}

/// Rewrites `not A < B` to `A >= B`.
pub(crate) fn normalize_comparison(literal: &Literal) -> Literal {
    match &literal.atom {
        Atom::Comparison(left, guards) if literal.sign == Sign::Not && guards.len() == 1 => {
            let Guard { relation, term } = guards[0].clone();
            Literal::comparison((**left).clone(), relation.to_negated(), term)
        }
        _ => literal.clone(),
    }
}

fn is_irreflexive(mode: &Mode, template: &Atom, slot_count: usize) -> bool {
    let has_equal_sides = match template {
        Atom::Symbolic(atom) => {
            matches!(&atom.kind, TermKind::Function(_, sides) if sides.len() == 2 && sides[0] == sides[1])
        }
        Atom::Comparison(left, guards) => guards.len() == 1 && **left == guards[0].term,
        Atom::Boolean(_) => false,
    };
    let mut has_constants = false;
    mode.literal.for_each_root(&mut |root, _| {
        has_constants |= root.has_subterm(&mut |term| {
            term.get_placeholder_type(PlaceholderKind::Constant).is_some()
        });
    });
    let compares_two_variables =
        matches!(template, Atom::Comparison(..)) && slot_count == 2 && !has_constants;
    compares_two_variables || mode.options.anti_reflexive && has_equal_sides
}

fn is_predicate_name(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(|first: char| first.is_ascii_lowercase())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_'".contains(letter))
}
