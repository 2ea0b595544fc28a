//! The syntax tree of ASP rules. `Display` prints each node as clingo reads it.

use crate::Node;

pub type Name = smol_str::SmolStr;

pub type Term = Node<TermKind>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TermKind {
    Integer(i32),
    /// An integer above `i32::MAX`, saturated to 64 bits. A task may hold one only as a cost.
    LargeInteger(i64),
    /// As written, such as `2.5`. Only the FastLAS dialect has these; loading a task encodes them.
    Decimal(Name),
    /// The text between the quotes, with escapes resolved.
    String(Name),
    Variable(Name),
    Anonymous,
    /// A constant has no arguments, and a tuple has an empty name.
    Function(Name, Box<[Term]>),
    /// `P(X)`: an atom whose predicate is a variable.
    PredicateVariable(Name, Box<[Term]>),
    /// `@f(X)`: a call into a script.
    ScriptCall(Name, Box<[Term]>),
    Unary(UnaryOperator, Box<Term>),
    Binary(BinaryOperator, Box<Term>, Box<Term>),
    Interval(Box<Term>, Box<Term>),
    /// `p(a;b)` is the pool of `p(a)` and `p(b)`.
    Pool(Box<[Term]>),
    Infimum,
    Supremum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnaryOperator {
    /// Arithmetic negation, and classical negation of an atom.
    Minus,
    Complement,
    Absolute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Power,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    /// Whether two operands that compare as `ordering` satisfy this relation.
    pub fn is_satisfied_by(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Relation::Less => ordering.is_lt(),
            Relation::LessOrEqual => ordering.is_le(),
            Relation::Equal => ordering.is_eq(),
            Relation::NotEqual => ordering.is_ne(),
            Relation::Greater => ordering.is_gt(),
            Relation::GreaterOrEqual => ordering.is_ge(),
        }
    }

    /// The relation that holds exactly when this one does not.
    pub fn to_negated(self) -> Relation {
        match self {
            Relation::Less => Relation::GreaterOrEqual,
            Relation::LessOrEqual => Relation::Greater,
            Relation::Equal => Relation::NotEqual,
            Relation::NotEqual => Relation::Equal,
            Relation::Greater => Relation::LessOrEqual,
            Relation::GreaterOrEqual => Relation::Less,
        }
    }

    /// The relation with its two sides swapped.
    pub fn to_flipped(self) -> Relation {
        match self {
            Relation::Less => Relation::Greater,
            Relation::LessOrEqual => Relation::GreaterOrEqual,
            Relation::Greater => Relation::Less,
            Relation::GreaterOrEqual => Relation::LessOrEqual,
            Relation::Equal | Relation::NotEqual => self,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Positive,
    Not,
    NotNot,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    pub sign: Sign,
    pub atom: Atom,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Symbolic(Term),
    /// A term and its guards: one in `X < Y`, two in `1 < X < 5`.
    Comparison(Box<Term>, Box<[Guard]>),
    Boolean(bool),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guard {
    pub relation: Relation,
    pub term: Term,
}

/// `literal : conditions`, where there may be no conditions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Conditional {
    pub literal: Literal,
    pub conditions: Vec<Literal>,
}

/// `left { elements } right`. The left guard reads `term relation {…}` and the right one
/// `{…} relation term`; a bound without an operator has `<=`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Aggregate {
    pub left: Option<Guard>,
    /// `None` for plain braces, as in a choice head.
    pub function: Option<AggregateFunction>,
    pub elements: Vec<AggregateElement>,
    pub right: Option<Guard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AggregateFunction {
    Count,
    Sum,
    SumPositive,
    Min,
    Max,
}

/// `tuple : literal : conditions`. Plain braces have no tuple, and a body's function no literal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AggregateElement {
    pub tuple: Vec<Term>,
    pub literal: Option<Literal>,
    pub conditions: Vec<Literal>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule {
    pub head: Head,
    pub body: Vec<BodyElement>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Head {
    /// A constraint.
    None,
    Atom(Term),
    /// Also a single head that has a condition, a sign or a comparison.
    Disjunction(Vec<Conditional>),
    Aggregate(Box<Aggregate>),
    /// A weak constraint.
    Weak(Box<WeakTuple>),
}

/// `[weight@level, terms]`. A missing level is 0.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WeakTuple {
    pub weight: Term,
    pub level: Option<Term>,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BodyElement {
    Literal(Literal),
    Conditional(Box<Conditional>),
    Aggregate(Sign, Box<Aggregate>),
}

/// A predicate's name and arity. A classically negated predicate is a distinct predicate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature {
    pub name: Name,
    pub arity: usize,
    pub negated: bool,
}
