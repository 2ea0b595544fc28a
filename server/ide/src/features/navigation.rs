//! Definitions, references and links.

use itertools::Itertools;
use las_syntax::{Directive, Name, Rule, Span, StatementKind, Term, TermRole};

use crate::analysis::Analysis;
use crate::db::{
    FileId, Location, Occurrence, RoleSet, StatementRef, Symbol, SymbolKind, SymbolRole,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub location: Location,
    pub is_definition: bool,
}

/// The name under the cursor.
pub(super) enum NavigationTarget<'a> {
    Symbol(StatementRef<'a>, &'a Occurrence),
    /// A variable, and all the variables of its rule.
    Variable {
        name: Name,
        location: Location,
        scope: Vec<(Name, Location)>,
    },
}

impl<'a> Analysis<'a> {
    pub fn find_definitions(&self, file: FileId, offset: u32) -> Vec<Location> {
        let is_at_offset = |(span, _): &(Span, FileId)| contains_inclusive(*span, offset);
        let included = self.workspace.iter_includes(file).filter(is_at_offset);
        let included =
            included.map(|(_, file)| Location { file, span: Span::default() }).collect_vec();
        if !included.is_empty() {
            return included;
        }
        let Some(target) = self.find_target(file, offset) else { return Vec::new() };
        let NavigationTarget::Symbol(item, occurrence) = target else {
            return self.find_references_to(&target).iter().take(1).map(|it| it.location).collect();
        };
        // Of possibly thousands of contexts, prefer the current example's.
        let iter_definitions =
            || self.iter_alias_occurrences(&occurrence.symbol, RoleSet::DEFINING);
        let is_visible = |(other, it): &(StatementRef, &Occurrence)| {
            it.role != SymbolRole::DefinedInContext || other.location() == item.location()
        };
        let visible = iter_definitions().filter(is_visible).take(MAX_DEFINITIONS).collect_vec();
        let chosen = if visible.is_empty() {
            iter_definitions().take(MAX_CONTEXT_DEFINITIONS).collect()
        } else {
            visible
        };
        chosen.into_iter().map(|(item, it)| item.to_location(it.span)).sorted().dedup().collect()
    }

    pub fn find_references(&self, file: FileId, offset: u32) -> Vec<Reference> {
        self.find_target(file, offset)
            .map(|target| self.find_references_to(&target))
            .unwrap_or_default()
    }

    /// Returns the references in `file` within `HIGHLIGHT_RADIUS` bytes of `offset`.
    pub fn find_highlights(&self, file: FileId, offset: u32) -> Vec<Reference> {
        let window = Span {
            start: offset.saturating_sub(HIGHLIGHT_RADIUS),
            end: offset.saturating_add(HIGHLIGHT_RADIUS),
        };
        let symbol = match self.find_target(file, offset) {
            Some(NavigationTarget::Symbol(_, occurrence)) => &occurrence.symbol,
            target => return target.map(|it| self.find_references_to(&it)).unwrap_or_default(),
        };
        let aliases = self.list_aliases(symbol);
        let is_use = |it: &Occurrence| {
            aliases.iter().any(|(alias, roles)| *it.symbol == *alias && roles.contains(it.role))
        };
        let uses = self.iter_occurrences_in(file, window).filter(|(_, it)| is_use(it));
        sort_references(uses.map(to_reference))
    }

    pub(super) fn find_target(&self, file: FileId, offset: u32) -> Option<NavigationTarget<'a>> {
        let item = self.find_item_at(file, offset)?;
        let offset = offset - item.span().start;
        let occurrences = item.summary().occurrences.iter();
        let mut named = occurrences.filter(|it| it.symbol.kind != SymbolKind::Unparsed);
        if let Some(occurrence) =
            named.find(|occurrence| contains_inclusive(occurrence.span, offset))
        {
            return Some(NavigationTarget::Symbol(item, occurrence));
        }
        let scope = collect_variables_at(&item.parse_statement().kind, offset)?;
        let (name, span) =
            scope.iter().find(|(_, span)| contains_inclusive(*span, offset))?.clone();
        let scope = scope.into_iter().map(|(name, span)| (name, item.to_location(span))).collect();
        Some(NavigationTarget::Variable { name, location: item.to_location(span), scope })
    }

    pub(super) fn find_references_to(&self, target: &NavigationTarget<'a>) -> Vec<Reference> {
        match target {
            NavigationTarget::Symbol(_, it) => sort_references(
                self.iter_alias_occurrences(&it.symbol, RoleSet::ALL).map(to_reference),
            ),
            NavigationTarget::Variable { name, scope, .. } => sort_references(
                (scope.iter().filter(|(other, _)| other == name))
                    .map(|&(_, location)| Reference { location, is_definition: false }),
            ),
        }
    }

    /// Iterates over the occurrences in `roles` of `symbol` and its aliases.
    pub(super) fn iter_alias_occurrences(
        &self,
        symbol: &Symbol,
        roles: RoleSet,
    ) -> impl Iterator<Item = (StatementRef<'a>, &'a Occurrence)> {
        self.list_aliases(symbol).into_iter().flat_map(move |(alias, alias_roles)| {
            self.iter_occurrences(&alias, roles.intersect_with(alias_roles))
        })
    }

    /// Returns the symbols that denote the same entity as `symbol`, each with the roles in which it
    /// does.
    pub(crate) fn list_aliases(&self, symbol: &Symbol) -> Vec<(Symbol, RoleSet)> {
        let Some(predicate) = self.resolve_predicate(symbol) else {
            return vec![(symbol.clone(), RoleSet::ALL)];
        };
        // An atom occurs as a term in `#bias`, and in any role if rules compute inclusions.
        let term_roles =
            if self.has_computed_sets() { RoleSet::ALL } else { SymbolRole::Reified.into() };
        let mut aliases = vec![
            (predicate.to_complement(), RoleSet::ALL),
            (predicate.with_kind(SymbolKind::Function), term_roles),
        ];
        if self.has_predicate_types() && predicate.arity == 1 {
            aliases.push((Symbol::from_type_name(&predicate.name), RoleSet::ALL));
        }
        if self.has_dynamic_names() && predicate.arity > 0 {
            aliases
                .push((Symbol::new(SymbolKind::Function, predicate.name.clone(), 0), RoleSet::ALL));
        }
        aliases.insert(0, (predicate, RoleSet::ALL));
        aliases
    }

    /// Returns the predicate that `symbol` denotes.
    pub(super) fn resolve_predicate(&self, symbol: &Symbol) -> Option<Symbol> {
        match symbol.kind {
            SymbolKind::Predicate => Some(symbol.clone()),
            SymbolKind::Type => {
                self.has_predicate_types().then(|| Symbol::predicate(symbol.name.clone(), 1))
            }
            SymbolKind::Function
                if self.has_computed_sets() || self.has_role(symbol, SymbolRole::Reified) =>
            {
                let is_only_quoted =
                    !self.has_role(symbol, RoleSet::ALL.exclude_roles(SymbolRole::Reified));
                Some(symbol.with_kind(SymbolKind::Predicate)).filter(|it| {
                    (self.has_computed_sets() || is_only_quoted) && self.has_role(it, RoleSet::ALL)
                })
            }
            _ => None,
        }
    }
}

/// A predicate may have 100,000 facts, which is too many to list.
const MAX_DEFINITIONS: usize = 1000;
/// The maximum number of definitions returned from other examples' contexts.
const MAX_CONTEXT_DEFINITIONS: usize = 100;
/// In bytes. Editors slow down on 100,000 highlights.
const HIGHLIGHT_RADIUS: u32 = 50_000;

fn to_reference((item, occurrence): (StatementRef, &Occurrence)) -> Reference {
    let is_definition = RoleSet::DEFINING.contains(occurrence.role);
    Reference { location: item.to_location(occurrence.span), is_definition }
}

fn sort_references(references: impl Iterator<Item = Reference>) -> Vec<Reference> {
    references.sorted().dedup_by(|left, right| left.location == right.location).collect()
}

pub(super) fn contains_inclusive(span: Span, offset: u32) -> bool {
    span.start <= offset && offset <= span.end
}

/// The variables of the innermost rule or directive at an offset.
fn collect_variables_at(statement: &StatementKind, offset: u32) -> Option<Vec<(Name, Span)>> {
    let mut variables = Vec::new();
    let mut visit = |root: &Term, _: TermRole| {
        root.for_each_variable(&mut |name, span| variables.push((name.clone(), span)));
    };
    let mut visit_rule = |rule: &Rule| rule.for_each_root(&mut visit);
    let program = match statement {
        StatementKind::Example(example) => example.context.as_deref(),
        StatementKind::Embedded(embedded) => Some(&embedded.program),
        _ => None,
    };
    let rule = program.and_then(|it| {
        it.iter_rules_with_spans().find(|(_, span)| span.range().contains(&(offset as usize)))
    });
    let directive: Option<&Directive> = match (statement, rule) {
        (_, Some((rule, _))) | (StatementKind::Rule(rule), _) => {
            visit_rule(rule);
            None
        }
        (StatementKind::Listed(listed), _) => {
            visit_rule(&listed.rule);
            None
        }
        (StatementKind::Directive(directive), _) => Some(directive),
        _ => Some(program?.directives.iter().find(|it| contains_inclusive(it.span, offset))?),
    };
    if let Some(directive) = directive {
        directive.for_each_root(&mut visit);
    }
    Some(variables)
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    fn check_references(text: &str) {
        let fixture = Fixture::new(text);
        let references = fixture.get_analysis().find_references(fixture.file, fixture.cursor);
        fixture.assert_marked_locations(references.iter().map(|it| it.location));
    }

    fn check_definitions(text: &str) {
        let fixture = Fixture::new(text);
        fixture.assert_marked_locations(
            fixture.get_analysis().find_definitions(fixture.file, fixture.cursor),
        );
    }

    #[test]
    fn predicate_references_span_contexts_bias_and_files() {
        check_references(
            "#include \"b.las\". «$0p»(1). p(1, 2). q(p(1)). #modeb(«p»(var(t))). #show «p»/1.
             #bias(\":- body(naf(«p»(X))).\").\n//- b.las\n#pos({«p»(2)}, {-«p»(3)}, { «p»(2). }).",
        );
    }

    #[test]
    fn variable_references_are_local_to_the_rule() {
        check_references("#pos({}, {}, { p(«X») :- q(«$0X», Y), r(Y). s(X) :- q(X, X). }).");
        check_references("#bias(\"a(X) :- body(X). :- head(«X$0»), body(«X»).\").");
    }

    #[test]
    fn a_fastlas_type_is_a_predicate() {
        check_references("«t»(1). #modeb(not p(var(«$0t»))).");
        check_references("t(1). #modeb(p(var(«$0t»))). #constant(«t», 1).");
    }

    #[test]
    fn definitions_prefer_the_current_context() {
        check_definitions(
            "«p»(0). #modeh(«p»(1)). #pos({$0p(1)}, {}, { «p»(1). }). #pos({}, {}, { p(2). }).",
        );
        check_definitions("q :- $0p. #pos({}, {}, { «p». }).");
    }

    #[test]
    fn an_id_in_an_ordering_resolves_to_its_example() {
        check_definitions("#pos(«a», {}, {}). #pos(b, {}, {}). #brave_ordering($0a, b).");
    }

    #[test]
    fn an_include_resolves_to_its_file() {
        check_definitions("#include \"b.$0las\".\n//- b.las\n«»p.");
    }
}
