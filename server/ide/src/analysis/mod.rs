//! A view of the files of one task, with the statement queries that lints and features use.

mod anchors;
mod dependency_graph;
mod names;
mod space_inputs;

use std::cell::OnceCell;

use las_syntax::{
    Embedded, ExampleKind, Mode, Ordering, SettingKind, Span, StatementError, StatementKind, Term,
};
use las_task::{Dialect, Scope};

pub use self::anchors::Anchors;
use self::dependency_graph::DependencyGraph;
pub(crate) use self::dependency_graph::{has_option, is_computed_set};
use crate::db::{
    EntryKind, ExampleSummary, FileId, LocalDiagnostics, RoleSet, StatementCategory, StatementRef,
    SymbolIndex, TaskLayout, Workspace,
};

pub struct Analysis<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) roots: &'a [FileId],
    pub(crate) scope: &'a Scope,
    pub(crate) index: &'a SymbolIndex,
    layout: TaskLayout<'a>,
    example_count: usize,
    has_space: OnceCell<bool>,
    graph: OnceCell<DependencyGraph<'a>>,
}

impl Workspace {
    /// Returns the analysis of the task that `file` belongs to.
    pub fn get_analysis(&self, file: FileId) -> Analysis<'_> {
        Analysis::new(self, self.get_root(file))
    }
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(workspace: &'a Workspace, root: FileId) -> Analysis<'a> {
        let task = workspace.get_task(root);
        let layout = TaskLayout::new(workspace, &task.roots);
        Analysis {
            workspace,
            roots: &task.roots,
            scope: &task.scope,
            index: &task.index,
            example_count: layout.count_items(EntryKind::Example.into())
                + layout.count_items(EntryKind::Ordering.into()),
            layout,
            has_space: OnceCell::new(),
            graph: OnceCell::new(),
        }
    }

    pub fn dialect(&self) -> Dialect {
        self.scope.dialect
    }

    pub fn iter_files(&self) -> impl Iterator<Item = FileId> {
        self.layout.files.iter().copied()
    }

    /// The number of examples and orderings.
    pub fn example_count(&self) -> usize {
        self.example_count
    }

    /// Whether anything declares a hypothesis space.
    pub fn has_space(&self) -> bool {
        *self.has_space.get_or_init(|| {
            self.iter_items(EntryKind::Listed)
                .chain(self.iter_items(EntryKind::Mode))
                .next()
                .is_some()
                || self.iter_settings(SettingKind::Metarule).next().is_some()
                || self.scope.options.bias_defines_space
        })
    }

    /// Whether these files appear to be a complete task, rather than a fragment that other files
    /// complete.
    pub(crate) fn is_complete(&self) -> bool {
        self.example_count() > 0 && self.has_space() && self.layout.include_errors.is_empty()
    }

    pub(crate) fn include_errors(&self) -> &[(StatementRef<'a>, StatementError)] {
        &self.layout.include_errors
    }

    pub(crate) fn get_dependency_graph(&self) -> &DependencyGraph<'a> {
        self.graph.get_or_init(|| DependencyGraph::new(self))
    }

    pub(crate) fn has_flag(&self, flag: &str) -> bool {
        let is_in_options = self.iter_declarations(EntryKind::Options).any(|(_, it)| {
            matches!(it, StatementKind::Options(arguments) if arguments.iter().any(|argument| argument.kind == flag))
        });
        is_in_options || self.workspace.flags.iter().any(|argument| argument == flag)
    }
}

/// Statement queries.
impl<'a> Analysis<'a> {
    pub(crate) fn iter_all_items(&self) -> impl Iterator<Item = StatementRef<'a>> {
        self.iter_files().flat_map(|file| self.iter_items_in(file, None))
    }

    pub(crate) fn iter_items(&self, kind: EntryKind) -> impl Iterator<Item = StatementRef<'a>> {
        self.layout.iter_items(kind.into())
    }

    pub(crate) fn iter_suppressions(&self) -> impl Iterator<Item = StatementRef<'a>> {
        self.layout.iter_items(StatementCategory::Suppression)
    }

    pub(crate) fn iter_local_diagnostics(
        &self,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a LocalDiagnostics)> {
        let items = self.layout.iter_items(StatementCategory::WithDiagnostics);
        items.filter_map(|item| Some((item, item.summary().diagnostics.as_deref()?)))
    }

    /// Iterates over the statements of `file` that overlap or touch `range`, or over all of them if
    /// `range` is `None`.
    pub(crate) fn iter_items_in(
        &self,
        file: FileId,
        range: Option<Span>,
    ) -> impl DoubleEndedIterator<Item = StatementRef<'a>> + use<'a> {
        let document = self.workspace.get_document(file);
        let indices =
            range.map_or(0..document.entries().len(), |range| document.find_entry_range(range));
        indices.map(move |index| StatementRef { file, document, index })
    }

    /// Returns the statement at `offset`. At the boundary of two adjacent statements, returns the
    /// later one.
    pub(crate) fn find_item_at(&self, file: FileId, offset: u32) -> Option<StatementRef<'a>> {
        self.iter_items_in(file, Some(Span { start: offset, end: offset })).next_back()
    }

    pub(crate) fn iter_examples(
        &self,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a ExampleSummary)> {
        self.iter_examples_in_category(EntryKind::Example.into())
    }

    pub(crate) fn iter_examples_in_category(
        &self,
        category: StatementCategory,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a ExampleSummary)> {
        self.layout.iter_items(category).filter_map(|item| Some((item, item.as_example()?)))
    }

    pub(crate) fn iter_negative_examples(
        &self,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a ExampleSummary)> {
        self.iter_examples_in_category(StatementCategory::NotPositive)
            .filter(|(_, it)| it.kind == ExampleKind::Negative)
    }

    /// Iterates over the examples in which a symbol has one of `roles`, without reading the other
    /// examples' summaries.
    pub(crate) fn iter_examples_with_roles(
        &self,
        roles: RoleSet,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a ExampleSummary)> {
        let items = self
            .iter_items(EntryKind::Example)
            .filter(move |item| item.entry().roles.intersects(roles));
        items.filter_map(|item| Some((item, item.as_example()?)))
    }

    pub(crate) fn iter_modes(&self) -> impl Iterator<Item = (StatementRef<'a>, &'a Mode)> {
        self.iter_declarations(EntryKind::Mode).filter_map(|(item, statement)| match statement {
            StatementKind::Mode(mode) => Some((item, &**mode)),
            _ => None,
        })
    }

    pub(crate) fn iter_orderings(&self) -> impl Iterator<Item = (StatementRef<'a>, &'a Ordering)> {
        self.iter_declarations(EntryKind::Ordering).filter_map(
            |(item, statement)| match statement {
                StatementKind::Ordering(ordering) => Some((item, &**ordering)),
                _ => None,
            },
        )
    }

    pub(crate) fn iter_embedded_programs(
        &self,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a Embedded)> {
        self.iter_declarations(EntryKind::Embedded)
            .filter_map(|(item, _)| Some((item, item.as_embedded()?)))
    }

    /// Iterates over the arguments of each setting of the given `kind`.
    pub(crate) fn iter_settings(
        &self,
        kind: SettingKind,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a [Term])> {
        self.iter_declarations(EntryKind::Setting).filter_map(move |(item, statement)| {
            match statement {
                StatementKind::Setting(setting) if setting.kind == kind => {
                    Some((item, &setting.arguments[..]))
                }
                _ => None,
            }
        })
    }

    fn iter_declarations(
        &self,
        kind: EntryKind,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a StatementKind)> {
        self.iter_items(kind).filter_map(|item| Some((item, item.as_declaration()?)))
    }
}
