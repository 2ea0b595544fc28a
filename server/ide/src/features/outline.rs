//! Document symbols and workspace symbol search.

use itertools::Itertools;
use las_syntax::{Span, format_count, format_truncated};
use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::db::{EntryKind, FileId, Location, RoleSet, StatementRef, SymbolKind, SymbolRole};

/// Editors request the outline after every edit, and cannot usefully show more entries.
const MAX_ENTRIES: usize = 2000;
const MAX_MATCHES: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub struct OutlineEntry {
    pub name: String,
    pub detail: String,
    pub kind: OutlineKind,
    pub location: Location,
    /// The part of `location` to select on navigation.
    pub selection_span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Predicate,
    Mode,
    Type,
    Example,
    Other,
}

impl Analysis<'_> {
    /// Each mode and example, and the first definition of each predicate and type.
    pub fn compute_outline(&self, file: FileId) -> Vec<OutlineEntry> {
        let mut seen = FxHashSet::default();
        let mut items = self.iter_items_in(file, None).filter(|item| match item.kind() {
            EntryKind::Rule | EntryKind::Listed | EntryKind::Setting => {
                let first = item
                    .summary()
                    .occurrences
                    .first()
                    .filter(|it| RoleSet::DEFINING.contains(it.role));
                first.is_some_and(|occurrence| seen.insert(&occurrence.symbol))
            }
            kind => matches!(kind, EntryKind::Mode | EntryKind::Example | EntryKind::Ordering),
        });
        let mut outline = items.by_ref().take(MAX_ENTRIES).map(to_outline_entry).collect_vec();
        if let Some(next) = items.next() {
            let name = format!("… and {}", format_count(items.count() + 1, "more statement"));
            outline.push(OutlineEntry {
                name,
                detail: String::new(),
                kind: OutlineKind::Other,
                ..to_outline_entry(next)
            });
        }
        outline
    }

    /// Returns the predicates, types and ids whose names contain `query`, each at its first
    /// definition.
    pub fn search_symbols(&self, query: &str) -> Vec<OutlineEntry> {
        let query = query.to_ascii_lowercase();
        let kinds = [
            (SymbolKind::Predicate, OutlineKind::Predicate, RoleSet::DEFINING),
            (SymbolKind::Type, OutlineKind::Type, RoleSet::PLACEHOLDERS | SymbolRole::Defined),
            (SymbolKind::Id, OutlineKind::Example, SymbolRole::Defined.into()),
        ];
        let matches = kinds.into_iter().flat_map(|(kind, outline_kind, roles)| {
            let found = self.find_occurrences(kind, roles, |symbol| {
                symbol.name.to_ascii_lowercase().contains(&query)
            });
            found.unique_by(|(_, occurrence)| &occurrence.symbol).map(move |(item, occurrence)| {
                let location = item.to_location(occurrence.span);
                let name = occurrence.symbol.to_string();
                OutlineEntry {
                    name,
                    detail: String::new(),
                    kind: outline_kind,
                    location,
                    selection_span: location.span,
                }
            })
        });
        matches.take(MAX_MATCHES).collect()
    }
}

fn to_outline_entry(item: StatementRef) -> OutlineEntry {
    let first = item.summary().occurrences.first();
    let keyword =
        las_syntax::tokenize_text(item.text()).next().map_or("", |token| token.text(item.text()));
    let definition =
        first.filter(|it| item.kind() != EntryKind::Mode && RoleSet::DEFINING.contains(it.role));
    let (kind, detail) = match item.kind() {
        EntryKind::Mode => (OutlineKind::Mode, ""),
        EntryKind::Example | EntryKind::Ordering => (OutlineKind::Example, keyword),
        EntryKind::Setting => (OutlineKind::Type, keyword),
        _ => (OutlineKind::Predicate, ""),
    };
    let get_first_line =
        || format_truncated(las_syntax::split_lines(item.text()).next().unwrap_or_default());
    OutlineEntry {
        name: definition.map_or_else(get_first_line, |occurrence| occurrence.symbol.to_string()),
        detail: definition.map_or("", |_| detail).to_owned(),
        kind,
        location: item.location(),
        selection_span: item
            .to_location(definition.map_or(Span::new(0..keyword.len()), |it| it.span))
            .span,
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::fixture::Fixture;

    const TASK: &str = "bird(a). bird(b). :- q. #constant(t, a). #modeh(flies(var(t))). #pos(bird1, {}, {}). #neg({p}, {}).";

    #[test]
    fn lists_first_definitions_modes_and_examples() {
        let fixture = Fixture::new(TASK);
        let names = fixture
            .get_analysis()
            .compute_outline(fixture.file)
            .into_iter()
            .map(|it| it.name)
            .join(" | ");
        assert_eq!(names, "bird/1 | t | #modeh(flies(var(t))). | bird1 | #neg({p}, {}).");
    }

    #[test]
    fn searches_every_kind_of_name() {
        let names = Fixture::new(TASK)
            .get_analysis()
            .search_symbols("BIR")
            .into_iter()
            .map(|it| it.name)
            .join(" ");
        assert_eq!(names, "bird/1 bird1");
    }
}
