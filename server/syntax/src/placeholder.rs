//! The placeholders of mode declarations.

use crate::{Name, Term, TermKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PlaceholderKind {
    Variable,
    Numeric,
    Constant,
}

/// `var(t)`, `num_var(t)` or `const(t)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Placeholder {
    pub kind: PlaceholderKind,
    pub type_name: Name,
}

impl PlaceholderKind {
    pub fn from_keyword(keyword: &str) -> Option<PlaceholderKind> {
        [Self::Variable, Self::Numeric, Self::Constant]
            .into_iter()
            .find(|it| it.keyword() == keyword)
    }

    pub const fn keyword(self) -> &'static str {
        match self {
            Self::Variable => "var",
            Self::Numeric => "num_var",
            Self::Constant => "const",
        }
    }
}

impl Placeholder {
    pub fn from_term(term: &Term) -> Option<Placeholder> {
        let (kind, type_term) = term.as_placeholder()?;
        Some(Placeholder { kind, type_name: type_term.to_string().into() })
    }
}

impl Term {
    /// Returns the kind and the argument of a placeholder. The argument need not be a valid type.
    pub fn as_placeholder(&self) -> Option<(PlaceholderKind, &Term)> {
        let TermKind::Function(keyword, arguments) = &self.kind else { return None };
        let [type_term] = &arguments[..] else { return None };
        Some((PlaceholderKind::from_keyword(keyword)?, type_term))
    }

    /// Returns the type of a placeholder of `kind`.
    pub fn get_placeholder_type(&self, kind: PlaceholderKind) -> Option<Name> {
        Placeholder::from_term(self).filter(|it| it.kind == kind).map(|it| it.type_name)
    }

    /// Returns the name of a type. Existing tasks also use upper-case type names.
    pub fn as_type_name(&self) -> Option<&Name> {
        match &self.kind {
            TermKind::Variable(name) => Some(name),
            _ => self.as_constant(),
        }
    }
}
