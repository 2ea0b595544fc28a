//! The syntax tree of statements: rules, clingo directives and task directives.
//!
//! Every span is relative to the first byte of the top-level statement, including spans in contexts
//! and `#bias` strings. Arguments remain terms here; `las-task` validates them.

use std::sync::Arc;

use crate::{
    BodyElement, Literal, Name, Node, Relation, Rule, Signature, Span, StatementError, Term,
    WeakTuple,
};

/// One top-level statement or comment. Depends only on its own text.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    /// Syntax errors. A statement that lacks only its dot has both an error and a parsed `kind`.
    pub errors: Vec<StatementError>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Rule(Rule),
    Directive(Box<Directive>),
    /// `cost ~ rule`
    Listed(Box<Listed>),
    Example(Box<Example>),
    Ordering(Box<Ordering>),
    Mode(Box<Mode>),
    /// A task directive whose arguments are all terms, such as `#maxv(2).`
    Setting(Box<Setting>),
    /// A task directive that holds a program in a string, such as `#bias("…").`
    Embedded(Box<Embedded>),
    /// The arguments after `%! options:`.
    Options(Vec<Node<String>>),
    /// The arguments after `%! with:`.
    With(Vec<Node<String>>),
    Comment,
    /// Text that does not parse, with the lower-case names that it mentions.
    Invalid(Box<[Name]>),
}

/// A clingo directive or a script.
#[derive(Clone, Debug, PartialEq)]
pub enum Directive {
    Const {
        name: Node<Name>,
        value: Term,
        /// With `[override]`, the definition replaces those that lack it.
        is_override: bool,
    },
    /// `#show.`
    ShowNothing,
    ShowSignature(Node<Signature>),
    ShowTerm {
        term: Term,
        body: Vec<BodyElement>,
    },
    Defined(Node<Signature>),
    External {
        atom: Term,
        body: Vec<BodyElement>,
        value: Option<Term>,
    },
    /// `#minimize` or `#maximize`.
    Optimize {
        maximize: bool,
        elements: Vec<(WeakTuple, Vec<Literal>)>,
    },
    Heuristic {
        atom: Term,
        body: Vec<BodyElement>,
        tuple: WeakTuple,
    },
    ProjectSignature(Node<Signature>),
    ProjectAtom {
        atom: Term,
        body: Vec<BodyElement>,
    },
    Edge {
        edges: Vec<[Term; 2]>,
        body: Vec<BodyElement>,
    },
    /// The span includes the quotes.
    Include(Node<String>),
    /// `#include <incmode>.`
    IncludeLibrary(Node<Name>),
    Program {
        name: Node<Name>,
        parameters: Vec<Name>,
    },
    /// `#script (language) … #end.`, or `#ilasp_script … #end.`, which names no language.
    Script {
        language: Option<Name>,
        code: Node<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub cost: Term,
    pub rule: Arc<Rule>,
    pub rule_span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub kind: ExampleKind,
    pub label: Label,
    /// The span includes the braces.
    pub inclusions: Node<Arc<[Term]>>,
    pub exclusions: Node<Arc<[Term]>>,
    pub context: Option<Node<NestedProgram>>,
}

/// `id@penalty`, where either part may be missing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    pub id: Option<Term>,
    pub penalty: Option<Term>,
}

/// The statements of a context or of an embedded string.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NestedProgram {
    pub rules: Arc<[Rule]>,
    /// The span of each of `rules`, including its dot.
    pub rule_spans: Box<[Span]>,
    pub directives: Vec<Node<Directive>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ordering {
    pub kind: OrderingKind,
    pub label: Label,
    pub left: Term,
    pub right: Comparand,
    pub relation: Option<Relation>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Comparand {
    Example(Term),
    /// `[5@2, 0@1]`
    Costs(Node<Vec<WeakTuple>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mode {
    pub kind: ModeKind,
    pub recall: Option<Term>,
    pub literal: Literal,
    pub options: Vec<Node<Name>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub kind: SettingKind,
    /// The count and types are not validated yet. `p/2` is parsed as a division.
    pub arguments: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Embedded {
    pub kind: EmbeddedKind,
    /// The string with its escapes resolved. The span includes the quotes.
    pub text: Node<String>,
    /// The statements of `text` that parse. The others are reported in the statement's `errors`.
    pub program: NestedProgram,
}

/// Declares an enum of directives together with their keywords.
macro_rules! keywords {
    ($name:ident { $($variant:ident = $keyword:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = $keyword] $variant,)*
        }

        impl $name {
            pub const KEYWORDS: &[&str] = &[$($keyword,)*];

            pub fn keyword(self) -> &'static str {
                Self::KEYWORDS[self as usize]
            }

            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword {
                    $($keyword => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

keywords!(ExampleKind {
    Positive = "#pos",
    Negative = "#neg",
    Best = "#best",
    Predict = "#predict",
    Opt = "#opt",
});

keywords!(OrderingKind {
    Brave = "#brave_ordering",
    Cautious = "#cautious_ordering",
    Optimal = "#optimal_ordering",
});

keywords!(ModeKind {
    Head = "#modeh",
    ChoiceHead = "#modeha",
    Body = "#modeb",
    Condition = "#modec",
    Weak = "#modeo",
});

keywords!(SettingKind {
    Constant = "#constant",
    Weight = "#weight",
    Metarule = "#modem",
    Predicate = "#predicate",
    MaxVariables = "#maxv",
    MaxLevels = "#maxp",
    MinHeadAtoms = "#minhl",
    MaxHeadAtoms = "#maxhl",
    MaxCost = "#max_penalty",
    DisallowMultipleHeadVariables = "#disallow_multiple_head_variables",
    GroundWithoutReplacement = "#ground_without_replacement",
});

keywords!(EmbeddedKind {
    Bias = "#bias",
    FinalBias = "#final_bias",
    Inject = "#inject",
});

const CLINGO_KEYWORDS: &[&str] = &[
    "#const",
    "#show",
    "#defined",
    "#external",
    "#minimize",
    "#minimise",
    "#maximize",
    "#maximise",
    "#heuristic",
    "#project",
    "#edge",
    "#include",
    "#program",
    "#script",
];

/// The task-only directive keywords, which never occur inside another statement.
pub fn iter_task_keywords() -> impl Iterator<Item = &'static str> {
    [
        ExampleKind::KEYWORDS,
        OrderingKind::KEYWORDS,
        ModeKind::KEYWORDS,
        SettingKind::KEYWORDS,
        EmbeddedKind::KEYWORDS,
        &["#ilasp_script"],
    ]
    .into_iter()
    .flatten()
    .copied()
}

/// Every directive that can start a statement.
pub fn iter_directive_keywords() -> impl Iterator<Item = &'static str> {
    iter_task_keywords().chain(CLINGO_KEYWORDS.iter().copied())
}

impl NestedProgram {
    pub fn iter_rules_with_spans(&self) -> impl Iterator<Item = (&Rule, Span)> {
        self.rules.iter().zip(self.rule_spans.iter().copied())
    }
}
