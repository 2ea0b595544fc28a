//! A reference-counted index of a task's contents, updated incrementally on each edit.

use std::cell::Cell;
use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;
use las_syntax::Name;
use las_task::StatementFlags;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::summary::Dependency;
use super::{
    CounterKey, EntryKind, Occurrence, RoleSet, StatementEntry, Symbol, SymbolKind, SymbolRole,
};

#[derive(Default)]
pub(crate) struct SymbolIndex {
    /// One table per symbol kind, so that the few predicates can be listed without scanning the
    /// many ids.
    tables: [SymbolTable; SymbolKind::COUNT],
    predicates_by_name: FxHashMap<Name, SmallVec<[Symbol; 1]>>,
    /// The names that several predicates share.
    overloaded_names: FxHashSet<Name>,
    dependencies: FxHashMap<Dependency, u32>,
    counters: FxHashMap<CounterKey, u32>,
    flag_counts: FxHashMap<StatementFlags, u32>,
    /// Set when the lint finds no ordering cycle, and cleared when an ordering is added.
    pub has_no_ordering_cycle: Cell<bool>,
}

/// The symbols of one kind.
#[derive(Default)]
struct SymbolTable {
    /// Per symbol, the occurrence count of each of its roles, in role order.
    counts: IndexMap<Arc<Symbol>, SmallVec<[u32; 4]>, FxBuildHasher>,
    /// The roles of each symbol in `counts`. A search by role reads only this vector.
    roles: Vec<RoleSet>,
    /// Per role, the number of symbols that have it, and the number of occurrences.
    symbol_counts: [usize; SymbolRole::COUNT],
    occurrence_counts: [usize; SymbolRole::COUNT],
}

impl SymbolIndex {
    pub fn add_entries(&mut self, entries: &[StatementEntry]) {
        for StatementEntry { summary, flags, kind, .. } in entries {
            *self.has_no_ordering_cycle.get_mut() &= *kind != EntryKind::Ordering;
            for Occurrence { symbol, role, .. } in &summary.occurrences {
                let is_new = self.tables[symbol.kind as usize].add_occurrence(symbol, *role);
                if is_new && symbol.kind == SymbolKind::Predicate {
                    self.update_overloads(&symbol.name, |predicates| {
                        predicates.push(Symbol::clone(symbol))
                    });
                }
            }
            summary.dependencies.iter().for_each(|it| increment_count(&mut self.dependencies, it));
            summary.counter_keys.iter().for_each(|it| increment_count(&mut self.counters, it));
            increment_count(&mut self.flag_counts, flags);
        }
    }

    /// Removes the keys whose count reaches zero, so that editing does not leak memory.
    pub fn remove_entries(&mut self, entries: &[StatementEntry]) {
        for StatementEntry { summary, flags, .. } in entries {
            for Occurrence { symbol, role, .. } in &summary.occurrences {
                let is_removed = self.tables[symbol.kind as usize].remove_occurrence(symbol, *role);
                if is_removed && symbol.kind == SymbolKind::Predicate {
                    self.update_overloads(&symbol.name, |predicates| {
                        predicates.retain(|it| *it != **symbol)
                    });
                }
            }
            summary.dependencies.iter().for_each(|it| decrement_count(&mut self.dependencies, it));
            summary.counter_keys.iter().for_each(|it| decrement_count(&mut self.counters, it));
            decrement_count(&mut self.flag_counts, flags);
        }
    }

    pub fn get_roles(&self, symbol: &Symbol) -> RoleSet {
        let table = &self.tables[symbol.kind as usize];
        table.counts.get_index_of(symbol).map(|index| table.roles[index]).unwrap_or_default()
    }

    pub fn count_occurrences(&self, symbol: &Symbol, roles: RoleSet) -> usize {
        let table = &self.tables[symbol.kind as usize];
        let Some((index, _, counts)) = table.counts.get_full(symbol) else { return 0 };
        let symbol_roles = table.roles[index];
        symbol_roles
            .intersect_with(roles)
            .iter_indices()
            .map(|it| counts[symbol_roles.compute_rank(it)] as usize)
            .sum()
    }

    /// Iterates, in unspecified order, over the symbols of `kind` that have one of `roles` and none
    /// of `excluded_roles`.
    pub fn iter_symbols(
        &self,
        kind: SymbolKind,
        roles: RoleSet,
        excluded_roles: RoleSet,
    ) -> impl Iterator<Item = &Symbol> {
        let table = &self.tables[kind as usize];
        let max_count = roles.iter_indices().map(|index| table.symbol_counts[index]).sum();
        let matching = table.roles.iter().zip(table.counts.keys());
        let matching = matching.filter(move |(symbol_roles, _)| {
            symbol_roles.intersects(roles) && !symbol_roles.intersects(excluded_roles)
        });
        matching.map(|(_, symbol)| &**symbol).take(max_count)
    }

    /// Whether some symbol of a kind has a role more than once.
    pub fn has_repeats(&self, kind: SymbolKind, role: SymbolRole) -> bool {
        let table = &self.tables[kind as usize];
        table.occurrence_counts[role as usize] > table.symbol_counts[role as usize]
    }

    pub fn predicate_count(&self) -> usize {
        self.tables[SymbolKind::Predicate as usize].counts.len()
    }

    pub fn get_predicates_by_name(&self, name: &str) -> &[Symbol] {
        self.predicates_by_name.get(name).map_or(&[], |predicates| predicates)
    }

    /// Iterates, in unspecified order, over the predicates that share their name with another
    /// predicate.
    pub fn iter_overloaded_predicates(&self) -> impl Iterator<Item = &Symbol> {
        self.overloaded_names.iter().flat_map(|name| self.get_predicates_by_name(name))
    }

    pub fn iter_dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.dependencies.keys()
    }

    pub fn get_counter(&self, key: CounterKey) -> usize {
        self.counters.get(&key).map_or(0, |&count| count as usize)
    }

    pub fn combine_flags(&self) -> StatementFlags {
        self.flag_counts.keys().fold(StatementFlags::default(), |combined, flags| combined | *flags)
    }

    fn update_overloads(&mut self, name: &Name, update: impl FnOnce(&mut SmallVec<[Symbol; 1]>)) {
        let predicates = self.predicates_by_name.entry(name.clone()).or_default();
        update(predicates);
        match predicates.len() {
            0 => _ = self.predicates_by_name.remove(name),
            1 => _ = self.overloaded_names.remove(name),
            _ => _ = self.overloaded_names.insert(name.clone()),
        }
    }
}

impl SymbolTable {
    /// Returns whether `symbol` is new.
    fn add_occurrence(&mut self, symbol: &Arc<Symbol>, role: SymbolRole) -> bool {
        let existing_index = self.counts.get_index_of(symbol);
        let index = existing_index.unwrap_or_else(|| {
            self.roles.push(RoleSet::default());
            self.counts.insert_full(Arc::clone(symbol), SmallVec::new()).0
        });
        let (roles, counts) = (&mut self.roles[index], &mut self.counts[index]);
        let rank = roles.compute_rank(role as usize);
        if !roles.contains(role) {
            *roles = *roles | role;
            counts.insert(rank, 0);
            self.symbol_counts[role as usize] += 1;
        }
        counts[rank] += 1;
        self.occurrence_counts[role as usize] += 1;
        existing_index.is_none()
    }

    /// Returns whether the last occurrence of `symbol` was removed.
    fn remove_occurrence(&mut self, symbol: &Symbol, role: SymbolRole) -> bool {
        let index = self.counts.get_index_of(symbol).expect("only what was added is removed");
        let (roles, counts) = (&mut self.roles[index], &mut self.counts[index]);
        let rank = roles.compute_rank(role as usize);
        counts[rank] -= 1;
        self.occurrence_counts[role as usize] -= 1;
        if counts[rank] == 0 {
            *roles = roles.exclude_roles(role);
            counts.remove(rank);
            self.symbol_counts[role as usize] -= 1;
        }
        let is_removed = counts.is_empty();
        if is_removed {
            self.counts.swap_remove_index(index);
            self.roles.swap_remove(index);
        }
        is_removed
    }
}

fn increment_count<K: Clone + Eq + Hash>(counts: &mut FxHashMap<K, u32>, key: &K) {
    *counts.entry(key.clone()).or_default() += 1;
}

fn decrement_count<K: Eq + Hash>(counts: &mut FxHashMap<K, u32>, key: &K) {
    let count = counts.get_mut(key).expect("only what was added is removed");
    *count -= 1;
    if *count == 0 {
        counts.remove(key);
    }
}
