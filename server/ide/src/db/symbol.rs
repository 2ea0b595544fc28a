//! Symbols, and the roles in which they occur in a task.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::BitOr;
use std::sync::Arc;

use las_syntax::{Mode, ModeKind, Name, PlaceholderKind, Signature, Span, Term};
use rustc_hash::FxBuildHasher;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Symbol {
    pub name: Name,
    pub arity: u32,
    pub kind: SymbolKind,
    /// Classical negation.
    pub negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum SymbolKind {
    Predicate,
    /// A constant or function inside an atom.
    Function,
    Type,
    /// The id of an example or ordering.
    Id,
    /// A predicate of the programs in `#bias`, `#final_bias` and `#inject`.
    Meta,
    /// A name in a statement that does not parse.
    Unparsed,
}

impl SymbolKind {
    pub const COUNT: usize = SymbolKind::Unparsed as usize + 1;
}

/// The syntactic role of a symbol occurrence. A function symbol has the role of its enclosing atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SymbolRole {
    /// In a head of the background. Also a type in `#constant`, and an id on its example.
    Defined,
    DefinedInContext,
    /// In the head of a `cost ~ rule`.
    Listed,
    HeadMode,
    /// In `#defined` or `#modem`, or as the name in `#const`.
    Declared,
    /// In a body.
    UsedInBody,
    BodyMode,
    /// In an inclusion, and in no head of that example's context.
    Included,
    /// In an inclusion, and in a head of that example's context.
    IncludedAndDefined,
    Excluded,
    /// In a comparison, a weight or the value of `#constant`.
    Value,
    /// A term in a `#bias` or `#inject` program.
    Reified,
    /// A type in `var(…)`.
    VariablePlaceholder,
    /// A type in `const(…)`.
    ConstantPlaceholder,
    /// A type in `num_var(…)`.
    NumericPlaceholder,
    /// Anywhere else, such as in `#show`, `#weight` or an ordering.
    Referenced,
}

impl SymbolRole {
    pub const COUNT: usize = SymbolRole::Referenced as usize + 1;
}

/// A set of roles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RoleSet(u32);

impl RoleSet {
    pub const ALL: RoleSet = RoleSet(u32::MAX);
    pub const LEARNED: RoleSet = RoleSet::from_slice(&[SymbolRole::HeadMode, SymbolRole::Listed]);
    pub const GIVEN: RoleSet = RoleSet::from_slice(&[
        SymbolRole::Defined,
        SymbolRole::DefinedInContext,
        SymbolRole::Declared,
    ]);
    pub const DEFINING: RoleSet = RoleSet(RoleSet::LEARNED.0 | RoleSet::GIVEN.0);
    pub const IN_EXAMPLE: RoleSet = RoleSet::from_slice(&[
        SymbolRole::Included,
        SymbolRole::IncludedAndDefined,
        SymbolRole::Excluded,
    ]);
    pub const PLACEHOLDERS: RoleSet = RoleSet::from_slice(&[
        SymbolRole::VariablePlaceholder,
        SymbolRole::ConstantPlaceholder,
        SymbolRole::NumericPlaceholder,
    ]);
    pub const IN_MODES: RoleSet = RoleSet(
        RoleSet::PLACEHOLDERS.0
            | RoleSet::from_slice(&[SymbolRole::HeadMode, SymbolRole::BodyMode]).0,
    );

    pub const fn from_slice(roles: &[SymbolRole]) -> RoleSet {
        match roles {
            [] => RoleSet(0),
            [first, rest @ ..] => RoleSet(1 << *first as u32 | RoleSet::from_slice(rest).0),
        }
    }

    pub fn contains(self, role: SymbolRole) -> bool {
        self.0 & (1 << role as u32) != 0
    }

    pub fn intersects(self, other: RoleSet) -> bool {
        self.0 & other.0 != 0
    }

    pub fn intersect_with(self, other: RoleSet) -> RoleSet {
        RoleSet(self.0 & other.0)
    }

    pub fn exclude_roles(self, roles: impl Into<RoleSet>) -> RoleSet {
        RoleSet(self.0 & !roles.into().0)
    }

    /// Iterates over the discriminants of the [`SymbolRole`]s in the set, in ascending order.
    pub fn iter_indices(self) -> impl Iterator<Item = usize> {
        let masks = std::iter::successors(Some(self.0), |mask| Some(mask & mask.wrapping_sub(1)));
        masks
            .map(|mask| mask.trailing_zeros() as usize)
            .take_while(|&index| index < SymbolRole::COUNT)
    }

    /// Returns the number of roles in the set whose discriminant is less than `index`.
    pub fn compute_rank(self, index: usize) -> usize {
        (self.0 & ((1 << index) - 1)).count_ones() as usize
    }
}

impl From<SymbolRole> for RoleSet {
    fn from(role: SymbolRole) -> RoleSet {
        RoleSet::from_slice(&[role])
    }
}

impl<T: Into<RoleSet>> BitOr<T> for RoleSet {
    type Output = RoleSet;
    fn bitor(self, other: T) -> RoleSet {
        RoleSet(self.0 | other.into().0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Occurrence {
    pub symbol: Arc<Symbol>,
    pub role: SymbolRole,
    /// The span of the name only, relative to the start of the statement.
    pub span: Span,
}

impl Symbol {
    pub fn new(kind: SymbolKind, name: impl Into<Name>, arity: usize) -> Symbol {
        Symbol { name: name.into(), arity: arity as u32, kind, negated: false }
    }

    pub fn predicate(name: impl Into<Name>, arity: usize) -> Symbol {
        Symbol::new(SymbolKind::Predicate, name, arity)
    }

    pub fn from_type_name(name: &Name) -> Symbol {
        Symbol::new(SymbolKind::Type, name.clone(), 0)
    }

    pub fn from_id(term: &Term) -> Symbol {
        let name = term.as_constant().cloned().unwrap_or_else(|| term.to_string().into());
        Symbol::new(SymbolKind::Id, name, 0)
    }

    /// Returns a symbol with the same name and arity, and the given `kind`.
    pub fn with_kind(&self, kind: SymbolKind) -> Symbol {
        Symbol { kind, negated: false, ..self.clone() }
    }

    /// Returns the predicate with classical negation toggled.
    pub fn to_complement(&self) -> Symbol {
        Symbol { negated: !self.negated, ..self.clone() }
    }

    /// Returns the name's bit in a 128-bit Bloom filter, with which a search skips statements that
    /// lack the name.
    pub fn compute_filter_bit(&self) -> u128 {
        1 << (FxBuildHasher.hash_one(&self.name) % 128)
    }
}

impl From<Signature> for Symbol {
    fn from(signature: Signature) -> Symbol {
        Symbol { negated: signature.negated, ..Symbol::predicate(signature.name, signature.arity) }
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negated { "-" } else { "" };
        match self.kind {
            SymbolKind::Predicate | SymbolKind::Meta => {
                write!(f, "{sign}{}/{}", self.name, self.arity)
            }
            SymbolKind::Function if self.arity > 0 => write!(f, "{}/{}", self.name, self.arity),
            _ => f.write_str(&self.name),
        }
    }
}

/// A placeholder of a mode declaration: `var(t)`, `const(t)` or `num_var(t)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ModePlaceholder<'a> {
    pub role: SymbolRole,
    pub type_name: &'a Name,
    pub type_span: Span,
    pub span: Span,
}

impl ModePlaceholder<'_> {
    pub fn from_term(term: &Term) -> Option<ModePlaceholder<'_>> {
        let (kind, argument) = term.as_placeholder()?;
        let role = match kind {
            PlaceholderKind::Variable => SymbolRole::VariablePlaceholder,
            PlaceholderKind::Constant => SymbolRole::ConstantPlaceholder,
            PlaceholderKind::Numeric => SymbolRole::NumericPlaceholder,
        };
        let type_name = argument.as_type_name()?;
        Some(ModePlaceholder { role, type_name, type_span: argument.span, span: term.span })
    }

    /// The placeholders of a mode, from left to right.
    pub fn collect_from_mode(mode: &Mode) -> Vec<ModePlaceholder<'_>> {
        let mut placeholders = Vec::new();
        mode.literal.for_each_root(&mut |root, _| {
            root.for_each_term(&mut |term| placeholders.extend(ModePlaceholder::from_term(term)));
        });
        placeholders
    }
}

pub(crate) fn is_head(mode: &Mode) -> bool {
    matches!(mode.kind, ModeKind::Head | ModeKind::ChoiceHead)
}

pub(crate) fn iter_variable_placeholders(mode: &Mode) -> impl Iterator<Item = ModePlaceholder<'_>> {
    ModePlaceholder::collect_from_mode(mode)
        .into_iter()
        .filter(|placeholder| placeholder.role == SymbolRole::VariablePlaceholder)
}
