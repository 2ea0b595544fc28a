//! The retained summary of a statement. The ASTs of rules and examples, which dominate a large
//! task, are dropped; a feature that needs one reparses the statement.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use las_syntax::{
    Directive, Example, ExampleKind, Head, Rule, Sign, Span, Statement, StatementError,
    StatementKind, Term, TermKind, TermRole,
};

use super::occurrences::OccurrenceCollector;
use super::{Occurrence, Symbol};

#[derive(Debug, PartialEq)]
pub(crate) struct StatementSummary {
    pub occurrences: Box<[Occurrence]>,
    pub dependencies: Box<[Dependency]>,
    pub counter_keys: Box<[CounterKey]>,
    /// `None` for most statements.
    pub diagnostics: Option<Box<LocalDiagnostics>>,
    pub example: Option<Box<ExampleSummary>>,
    /// The AST, if the statement is a declaration.
    pub statement: Option<Box<Statement>>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct LocalDiagnostics {
    pub errors: Vec<StatementError>,
    pub findings: Vec<Finding>,
}

/// A result of a single-statement lint. Spans are relative to the start of the statement.
#[derive(Debug, PartialEq)]
pub(crate) struct Finding {
    /// An index into the registry of lints.
    pub lint_index: usize,
    pub span: Span,
    pub message: String,
    /// Findings with the same message have one cause, unless they are about different rules.
    pub rule: Option<Fingerprint>,
    pub related: Option<(Span, &'static str)>,
    pub fix: Option<Box<las_syntax::Fix>>,
}

/// Runs the single-statement lints on a statement and its text.
pub(crate) type StatementLinter = fn(&str, &Statement) -> Vec<Finding>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryKind {
    Rule,
    Listed,
    Example,
    Ordering,
    Mode,
    Setting,
    Embedded,
    /// `#include` or `%! with:`.
    Include,
    Directive,
    Options,
    Comment,
    Invalid,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ExampleSummary {
    pub kind: ExampleKind,
    pub id: Option<Term>,
    /// Whether the example has no penalty, or FastLAS's `@0`.
    pub is_hard: bool,
    pub inclusions: Arc<[Term]>,
    pub exclusions: Arc<[Term]>,
    pub has_context: bool,
    /// An order-independent hash of the context's rules.
    pub context: Fingerprint,
    /// A hash of the inclusions, the exclusions and the context.
    content: Fingerprint,
    /// The span of the keyword and the id, on which a diagnostic about the whole example is shown.
    pub heading: Span,
}

/// The truth of `head` depends on that of `body`. `head` is `None` for a constraint or a cost.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dependency {
    pub head: Option<Symbol>,
    pub body: Symbol,
    /// Whether the dependency is nonmonotonic: more true body atoms can make the body false.
    pub is_negative: bool,
}

/// The key of an index counter for a property other than a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CounterKey {
    /// A fact of the background.
    Fact(Fingerprint),
    Example {
        kind: ExampleKind,
        is_hard: bool,
        content: Fingerprint,
    },
    /// A positive example that must be covered includes this atom in this context.
    Inclusion(Fingerprint),
    /// A choice or a disjunction, which can give a program several answer sets.
    Choice,
    /// A predicate variable or a script call, whose names are known only after grounding.
    DynamicName,
}

/// A hash that represents a value in equality comparisons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub fn from_value(value: impl Hash) -> Fingerprint {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Fingerprint(hasher.finish())
    }

    fn from_set<T: Hash>(items: &[T]) -> Fingerprint {
        Fingerprint(
            items.iter().fold(0, |sum, item| sum.wrapping_add(Fingerprint::from_value(item).0)),
        )
    }
}

impl StatementSummary {
    pub fn new(
        collector: &mut OccurrenceCollector,
        lint_statement: StatementLinter,
        text: &str,
        statement: Statement,
    ) -> StatementSummary {
        let occurrences = collector.collect_occurrences(&statement.kind);
        let errors = las_task::check_statement(&statement);
        let example = match &statement.kind {
            StatementKind::Example(example) => Some(Box::new(ExampleSummary::new(example))),
            _ => None,
        };

        let mut dependencies = Vec::new();
        let mut counter_keys =
            example.as_deref().map(ExampleSummary::list_counter_keys).unwrap_or_default();
        for rule in get_task_rules(&statement.kind) {
            add_dependencies(rule, &mut dependencies);
            add_counter_keys(rule, &mut counter_keys);
        }
        match &statement.kind {
            StatementKind::Rule(rule) => {
                counter_keys.extend(
                    rule.as_fact().map(|atom| CounterKey::Fact(Fingerprint::from_value(atom))),
                );
            }
            StatementKind::Directive(directive) => {
                add_directive(directive, &mut dependencies, &mut counter_keys);
            }
            _ => {}
        }

        let findings =
            if errors.is_empty() { lint_statement(text, &statement) } else { Vec::new() };
        StatementSummary {
            occurrences,
            dependencies: dependencies.into(),
            counter_keys: counter_keys.into(),
            diagnostics: LocalDiagnostics { errors, findings }.into_nonempty_box(),
            example,
            statement: EntryKind::from_statement(&statement.kind)
                .is_declaration()
                .then(|| Box::new(statement)),
        }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.as_ref().is_some_and(|diagnostics| !diagnostics.errors.is_empty())
    }

    pub fn set_errors(&mut self, errors: Vec<StatementError>) {
        let diagnostics =
            self.diagnostics.take().map(|diagnostics| *diagnostics).unwrap_or_default();
        self.diagnostics = LocalDiagnostics { errors, ..diagnostics }.into_nonempty_box();
    }
}

impl LocalDiagnostics {
    fn into_nonempty_box(self) -> Option<Box<LocalDiagnostics>> {
        (self != LocalDiagnostics::default()).then(|| Box::new(self))
    }
}

impl EntryKind {
    pub const COUNT: usize = EntryKind::Invalid as usize + 1;

    fn is_declaration(self) -> bool {
        use EntryKind::*;
        matches!(self, Ordering | Mode | Setting | Embedded | Directive | Options)
    }

    pub fn from_statement(statement: &StatementKind) -> EntryKind {
        match statement {
            StatementKind::Rule(_) => EntryKind::Rule,
            StatementKind::Directive(directive) => match **directive {
                Directive::Include(_) => EntryKind::Include,
                _ => EntryKind::Directive,
            },
            StatementKind::Listed(_) => EntryKind::Listed,
            StatementKind::Example(_) => EntryKind::Example,
            StatementKind::Ordering(_) => EntryKind::Ordering,
            StatementKind::Mode(_) => EntryKind::Mode,
            StatementKind::Setting(_) => EntryKind::Setting,
            StatementKind::Embedded(_) => EntryKind::Embedded,
            StatementKind::Options(_) => EntryKind::Options,
            StatementKind::With(_) => EntryKind::Include,
            StatementKind::Comment => EntryKind::Comment,
            StatementKind::Invalid(_) => EntryKind::Invalid,
        }
    }
}

impl ExampleSummary {
    fn new(example: &Example) -> ExampleSummary {
        let rules = example.context.as_ref().map_or(&[][..], |context| &context.rules);
        let context = Fingerprint::from_set(rules);
        let sets = [&example.inclusions, &example.exclusions].map(|set| Fingerprint::from_set(set));
        let keyword_len = example.kind.keyword().len() as u32;
        let label = &example.label;
        ExampleSummary {
            kind: example.kind,
            id: label.id.clone(),
            is_hard: label.penalty.as_ref().is_none_or(|penalty| penalty.as_integer() == Some(0)),
            inclusions: example.inclusions.kind.clone(),
            exclusions: example.exclusions.kind.clone(),
            has_context: !rules.is_empty(),
            context,
            content: Fingerprint::from_value((sets, context)),
            heading: Span {
                start: 0,
                end: label.id.as_ref().map_or(keyword_len, |id| id.span.end),
            },
        }
    }

    fn list_counter_keys(&self) -> Vec<CounterKey> {
        let mut counter_keys = vec![self.make_example_key(self.kind, self.is_hard)];
        if self.kind == ExampleKind::Positive && self.is_hard {
            counter_keys.extend(self.inclusions.iter().map(|atom| self.make_inclusion_key(atom)));
        }
        counter_keys
    }

    /// Returns the counter key of the examples with the same sets and context as this one.
    pub fn make_example_key(&self, kind: ExampleKind, is_hard: bool) -> CounterKey {
        CounterKey::Example { kind, is_hard, content: self.content }
    }

    /// Whether the example contributes to a hypothesis's score.
    pub fn is_scored(&self) -> bool {
        self.kind != ExampleKind::Predict
    }

    /// Returns the counter key of the examples that include `atom` in this example's context.
    pub fn make_inclusion_key(&self, atom: &Term) -> CounterKey {
        CounterKey::Inclusion(Fingerprint::from_value((self.context, atom)))
    }
}

/// Returns the background, listed or context rules in `statement`. Excludes the rules of `#bias`.
pub(crate) fn get_task_rules(statement: &StatementKind) -> &[Rule] {
    match statement {
        StatementKind::Rule(rule) => std::slice::from_ref(rule),
        StatementKind::Listed(listed) => std::slice::from_ref(&listed.rule),
        StatementKind::Example(example) => example.context.as_ref().map_or(&[], |it| &it.rules),
        _ => &[],
    }
}

fn add_dependencies(rule: &Rule, dependencies: &mut Vec<Dependency>) {
    if rule.as_fact().is_some() {
        return;
    }
    let (mut heads, mut bodies) = (Vec::new(), Vec::new());
    rule.for_each_atom(&mut |atom, role| {
        atom.for_each_predicate(&mut |signature, _| match role {
            TermRole::Head => heads.push(Some(Symbol::from(signature))),
            _ => bodies.push((Symbol::from(signature), role != TermRole::Body(Sign::Positive))),
        });
    });
    // Bounds and disjunctions also constrain the atoms of their own head.
    let is_constraining = match &rule.head {
        Head::Atom(_) => false,
        Head::Aggregate(choice) => choice.left.is_some() || choice.right.is_some(),
        Head::None | Head::Weak(_) | Head::Disjunction(_) => true,
    };
    if is_constraining {
        let head_predicates = heads.iter().flatten().cloned();
        dependencies.extend(head_predicates.map(|body| Dependency {
            head: None,
            body,
            is_negative: true,
        }));
        heads.push(None);
    }
    // Deduplicate, so that a long choice over one predicate does not multiply the dependencies.
    heads.sort();
    heads.dedup();
    for head in heads {
        for (body, is_negative) in bodies.iter().cloned() {
            dependencies.push(Dependency { head: head.clone(), body, is_negative });
        }
    }
}

fn add_counter_keys(rule: &Rule, counter_keys: &mut Vec<CounterKey>) {
    if matches!(rule.head, Head::Aggregate(_) | Head::Disjunction(_)) {
        counter_keys.push(CounterKey::Choice);
    }
    rule.for_each_term(&mut |term| {
        if matches!(term.kind, TermKind::PredicateVariable(..) | TermKind::ScriptCall(..)) {
            counter_keys.push(CounterKey::DynamicName);
        }
    });
}

fn add_directive(
    directive: &Directive,
    dependencies: &mut Vec<Dependency>,
    counter_keys: &mut Vec<CounterKey>,
) {
    match directive {
        Directive::External { .. } => counter_keys.push(CounterKey::Choice),
        Directive::Optimize { .. } | Directive::Edge { .. } => {}
        _ => return,
    }
    directive.for_each_root(&mut |term, _| {
        term.for_each_predicate(&mut |signature, _| {
            dependencies.push(Dependency { head: None, body: signature.into(), is_negative: true });
        });
    });
}
