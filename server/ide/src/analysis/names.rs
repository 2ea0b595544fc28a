//! Symbol queries on a task. They use the index, and read statements only to find locations.

use itertools::Either;
use las_syntax::Span;
use las_task::Dialect;
use rustc_hash::FxHashSet;

use super::{Analysis, is_computed_set};
use crate::db::{
    CounterKey, EntryKind, FileId, Location, Occurrence, RoleSet, StatementRef, Symbol, SymbolKind,
    SymbolRole,
};

impl<'a> Analysis<'a> {
    pub(crate) fn count_occurrences(&self, symbol: &Symbol, roles: impl Into<RoleSet>) -> usize {
        self.index.count_occurrences(symbol, roles.into())
    }

    pub(crate) fn has_role(&self, symbol: &Symbol, roles: impl Into<RoleSet>) -> bool {
        self.index.get_roles(symbol).intersects(roles.into())
    }

    pub(crate) fn get_counter(&self, key: CounterKey) -> usize {
        self.index.get_counter(key)
    }

    /// Iterates, in unspecified order, over the distinct symbols of `kind` that have one of
    /// `roles`.
    pub(crate) fn iter_symbols<R: Into<RoleSet>>(
        &self,
        kind: SymbolKind,
        roles: R,
    ) -> impl Iterator<Item = &'a Symbol> + use<'a, R> {
        self.index.iter_symbols(kind, roles.into(), RoleSet::default())
    }

    /// Iterates, in source order, over the occurrences in `roles` of the symbols that satisfy
    /// `predicate`.
    pub(crate) fn find_occurrences<R: Into<RoleSet>, T: Fn(&Symbol) -> bool>(
        &self,
        kind: SymbolKind,
        roles: R,
        predicate: T,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a Occurrence)> + use<'a, '_, R, T> {
        let roles = roles.into();
        self.iter_occurrences_of_set(
            self.iter_symbols(kind, roles).filter(|symbol| predicate(symbol)).collect(),
            roles,
        )
    }

    /// Scans the statements only if one of `symbols` has one of `roles`.
    pub(crate) fn iter_occurrences_of_set(
        &self,
        symbols: FxHashSet<&'a Symbol>,
        roles: RoleSet,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a Occurrence)> {
        let symbol_filter = symbols
            .iter()
            .fold(0, |symbol_filter, symbol| symbol_filter | symbol.compute_filter_bit());
        let total = symbols.iter().map(|symbol| self.count_occurrences(symbol, roles)).sum();
        self.scan_occurrences(symbol_filter, roles)
            .filter(move |(_, it)| symbols.contains(&*it.symbol))
            .take(total)
    }

    pub(crate) fn iter_occurrences<R: Into<RoleSet>>(
        &self,
        symbol: &Symbol,
        roles: R,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a Occurrence)> + use<'a, '_, R> {
        let (symbol, roles) = (symbol.clone(), roles.into());
        let total = self.count_occurrences(&symbol, roles);
        self.scan_occurrences(symbol.compute_filter_bit(), roles)
            .filter(move |(_, it)| *it.symbol == symbol)
            .take(total)
    }

    /// Iterates over the occurrences that overlap or touch `range` in `file`.
    pub(crate) fn iter_occurrences_in(
        &self,
        file: FileId,
        range: Span,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a Occurrence)> {
        let occurrences = (self.iter_items_in(file, Some(range)))
            .flat_map(|item| item.summary().occurrences.iter().map(move |it| (item, it)));
        occurrences.filter(move |(item, it)| {
            let span = item.to_location(it.span).span;
            span.start <= range.end && range.start <= span.end
        })
    }

    pub(crate) fn find_first_location(
        &self,
        symbol: &Symbol,
        roles: impl Into<RoleSet>,
    ) -> Option<Location> {
        self.iter_occurrences(symbol, roles)
            .next()
            .map(|(item, occurrence)| item.to_location(occurrence.span))
    }

    fn scan_occurrences(
        &self,
        symbol_filter: u128,
        roles: RoleSet,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a Occurrence)> {
        let may_contain = move |item: &StatementRef| {
            item.entry().roles.intersects(roles) && item.entry().symbol_filter & symbol_filter != 0
        };
        let items = match roles.exclude_roles(RoleSet::IN_MODES) == RoleSet::default() {
            true => Either::Left(self.iter_items(EntryKind::Mode)),
            false => Either::Right(self.iter_all_items()),
        };
        items.filter(may_contain).flat_map(move |item| {
            let occurrences = item.summary().occurrences.iter();
            occurrences.filter(move |it| roles.contains(it.role)).map(move |it| (item, it))
        })
    }

    /// Iterates over the defined predicates named `name`.
    pub(crate) fn iter_defined_predicates(
        &self,
        name: &str,
    ) -> impl Iterator<Item = &'a Symbol> + use<'a, '_> {
        self.index
            .get_predicates_by_name(name)
            .iter()
            .filter(|it| self.has_role(it, RoleSet::DEFINING))
    }

    /// The learned predicates, and those that rules derive from them.
    pub(crate) fn collect_learned_predicates(&self) -> FxHashSet<&'a Symbol> {
        let iter_heads = || self.iter_symbols(SymbolKind::Predicate, RoleSet::LEARNED);
        match iter_heads().any(|head| {
            self.has_role(
                head,
                RoleSet::from_slice(&[SymbolRole::UsedInBody, SymbolRole::BodyMode]),
            )
        }) {
            true => self.get_dependency_graph().find_dependents(iter_heads()),
            false => iter_heads().collect(),
        }
    }

    /// Whether `predicate` is certainly underivable in these files.
    pub(crate) fn is_undefined(&self, predicate: &Symbol) -> bool {
        let is_constant_type = self.has_predicate_types()
            && predicate.arity == 1
            && self.has_role(&Symbol::from_type_name(&predicate.name), SymbolRole::Defined);
        !(self.has_role(predicate, RoleSet::DEFINING)
            || is_constant_type
            || self.is_unparsed(predicate)
            || self.has_dynamic_names()
            || (self.scope.options.bias_defines_space
                && self.has_role(predicate, SymbolRole::Reified)))
    }

    /// Whether any statement may reference `predicate`, other than to define it.
    pub(crate) fn is_used(&self, predicate: &Symbol) -> bool {
        let is_used_in_body = |(alias, roles): (Symbol, RoleSet)| match alias.kind {
            SymbolKind::Predicate => self.has_role(&alias, roles.exclude_roles(RoleSet::DEFINING)),
            _ => self.has_role(&alias, roles),
        };
        is_computed_set(predicate)
            || self.is_unparsed(predicate)
            || self.list_aliases(predicate).into_iter().any(is_used_in_body)
    }

    /// Whether a statement that does not parse mentions this name, and so may define or use it.
    pub(crate) fn is_unparsed(&self, symbol: &Symbol) -> bool {
        self.has_role(&Symbol::new(SymbolKind::Unparsed, symbol.name.clone(), 0), RoleSet::ALL)
    }

    pub(crate) fn has_dynamic_names(&self) -> bool {
        self.get_counter(CounterKey::DynamicName) > 0
    }

    /// Whether rules derive `inclusion/1` or `exclusion/1`, in which case any term may denote an
    /// atom.
    pub(crate) fn has_computed_sets(&self) -> bool {
        ["inclusion", "exclusion"]
            .into_iter()
            .any(|name| self.has_role(&Symbol::predicate(name, 1), RoleSet::GIVEN))
    }

    pub(crate) fn has_predicate_types(&self) -> bool {
        self.dialect() == Dialect::FastLas || self.scope.options.strict_types
    }
}
