//! The data model of a learning task, as used by the hypothesis space and the learner.
//!
//! The model is fully lowered: `#const` is substituted, predicate variables are expanded,
//! `#minimize` is converted to weak constraints, every rule is safe, and orderings refer to
//! examples by index.

use std::path::PathBuf;
use std::sync::Arc;

pub use las_syntax::ModeKind;
use las_syntax::{Literal, Name, Relation, Rule, Signature, Span, Term};

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub dialect: Dialect,
    /// The files that [`Origin::file`] indexes.
    pub files: Vec<PathBuf>,
    pub background: Vec<Located<Rule>>,
    /// The `#show` statements of the background, in clingo syntax. They never affect coverage.
    pub shows: Vec<String>,
    pub bias: Bias,
    pub examples: Vec<Example>,
    pub orderings: Vec<Ordering>,
    /// FastLAS's `#predict`.
    pub prediction: Option<Example>,
    /// The programs of `#inject`.
    pub injections: Vec<Located<String>>,
    pub options: Options,
    /// What the translation of decimals to plain ASP found.
    pub decimals: Arc<crate::Decimals>,
    /// The statements with a cost over 32 bits that is stored as [`SATURATED_COST`], or with such
    /// a `#max_penalty`, which is left out. Either is a relaxation, so a score below it is exact.
    pub saturated: Vec<Origin>,
}

pub const SATURATED_COST: i32 = i32::MAX;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Ilasp,
    FastLas,
}

/// The source location of a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// An index into [`Task::files`].
    pub file: u32,
    /// The statement's byte range in the file. Spans inside the statement are relative to its
    /// start.
    pub span: Span,
    /// The 1-based number of the statement's first line.
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Example {
    pub id: Option<Name>,
    pub polarity: Polarity,
    /// `None` when the example must be covered.
    pub penalty: Option<u32>,
    /// Atoms without variables, intervals or pools. They may contain arithmetic.
    pub inclusions: Arc<[Term]>,
    /// Like `inclusions`, but may contain `_`, which matches any term.
    pub exclusions: Arc<[Term]>,
    pub context: Arc<[Rule]>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Polarity {
    /// `#pos`: some answer set extends the example.
    Positive,
    /// `#neg`: no answer set extends the example.
    Negative,
    /// `#best`: some optimal answer set extends the example.
    Best,
}

#[derive(Clone, Debug)]
pub struct Ordering {
    pub id: Option<Name>,
    pub quantifier: Quantifier,
    pub penalty: Option<u32>,
    /// An index into [`Task::examples`].
    pub left: usize,
    /// Compares costs, so `<` means that the left side is preferred.
    pub relation: Relation,
    pub right: Comparand,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// Some pair of extending answer sets satisfies the relation.
    Brave,
    /// Every pair of extending answer sets satisfies the relation.
    Cautious,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Comparand {
    /// An index into [`Task::examples`].
    Example(usize),
    /// Fixed costs, as `(level, cost)`. Unlisted levels have cost 0.
    Costs(Vec<(i32, i64)>),
}

/// The declarations that define the hypothesis space. An undeclared limit is `None`.
#[derive(Clone, Debug, Default)]
pub struct Bias {
    pub modes: Vec<Mode>,
    /// `#constant(type, value)`, unevaluated: a value may be an interval or contain arithmetic.
    pub constants: Vec<Located<(Name, Term)>>,
    pub weights: Vec<Located<Weight>>,
    pub listed: Vec<ListedRule>,
    /// The programs of `#bias`.
    pub programs: Vec<Located<String>>,
    /// The programs of `#final_bias`.
    pub final_programs: Vec<Located<String>>,
    /// `#modem(cost, selector)`.
    pub metarules: Vec<Located<(u32, Term)>>,
    /// `#predicate(type, p/2)`.
    pub predicates: Vec<Located<(Name, Signature)>>,
    /// `#maxv`.
    pub max_variables: Option<Located<u32>>,
    /// `#maxp`.
    pub max_levels: Option<Located<u32>>,
    /// `#minhl`.
    pub min_head_atoms: Option<Located<u32>>,
    /// `#maxhl`.
    pub max_head_atoms: Option<Located<u32>>,
    /// `#max_penalty`: the maximum cost of a hypothesis's rules in the ILASP dialect, and its
    /// highest score in the FastLAS dialect.
    pub max_cost: Option<Located<u32>>,
    pub disallow_multiple_head_variables: bool,
    pub ground_without_replacement: bool,
}

#[derive(Clone, Debug)]
pub struct Mode {
    pub kind: ModeKind,
    /// `None` for no limit.
    pub recall: Option<u32>,
    /// Placeholders stay terms: `var(t)`, `const(t)` and `num_var(t)`.
    pub literal: Literal,
    pub options: ModeOptions,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModeOptions {
    pub positive: bool,
    pub negative: bool,
    pub anti_reflexive: bool,
    pub symmetric: bool,
    pub non_recursive: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Weight {
    Integer(i32),
    /// Each body variable of this type, with either sign.
    Type(Name),
}

/// `cost ~ rule`.
#[derive(Clone, Debug)]
pub struct ListedRule {
    pub cost: u32,
    pub rule: Arc<Rule>,
    pub origin: Origin,
}

/// The options set by flags and `%! options:` comments.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// `-ml`
    pub max_body_literals: u32,
    /// `--max-rule-length`
    pub max_rule_length: u32,
    /// `--max-wc-length`
    pub max_weak_length: u32,
    /// `-nc`
    pub no_constraints: bool,
    /// `-na`
    pub no_choice_rules: bool,
    /// `--multi-wc`
    pub many_weak_per_level: bool,
    pub strict_types: bool,
    /// `--override-default-sm`
    pub bias_defines_space: bool,
    pub learn_heuristics: bool,
    pub force_safety: bool,
    /// `--num-var-count`
    pub numeric_slots: u32,
    /// `--max-conditions`
    pub max_bounded_variables: u32,
    pub timeout: Option<std::time::Duration>,
    /// Stop once the incumbent's score is within `gap` of the lower bound.
    pub gap: u64,
    /// The number of best hypotheses to list.
    pub best: usize,
    /// `--weights`: fit arbitrary weights to the weak constraints instead of running the exact
    /// search.
    pub fits_weights: bool,
    /// `--fit`
    pub fit: Option<FitMethod>,
    /// `--lambda`: the weight of the loss term relative to the regularizer.
    pub lambda: Option<f64>,
}

/// The weight-fitting algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FitMethod {
    /// Regularized max-margin ranking.
    Margin,
    /// One perceptron update per ordering, in order.
    Perceptron,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            max_body_literals: 3,
            max_rule_length: 5,
            max_weak_length: 3,
            no_constraints: false,
            no_choice_rules: false,
            many_weak_per_level: false,
            strict_types: false,
            bias_defines_space: false,
            learn_heuristics: false,
            force_safety: false,
            numeric_slots: 1,
            max_bounded_variables: 1,
            timeout: None,
            gap: 0,
            best: 1,
            fits_weights: false,
            fit: None,
            lambda: None,
        }
    }
}
