//! Semantic tokens: highlighting that depends on the whole task, which a grammar cannot provide.

use las_syntax::Span;

use crate::analysis::Analysis;
use crate::db::{FileId, RoleSet, SymbolKind};

#[derive(Debug, PartialEq, Eq)]
pub struct SemanticToken {
    pub span: Span,
    pub highlight: Highlight,
    pub is_definition: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    BackgroundPredicate,
    LearnedPredicate,
    BiasPredicate,
    Type,
    Id,
}

impl Analysis<'_> {
    /// Returns the tokens that overlap or touch `range`, in order. No token spans two lines.
    pub fn compute_semantic_tokens(&self, file: FileId, range: Span) -> Vec<SemanticToken> {
        let mut tokens = Vec::new();
        for (item, occurrence) in self.iter_occurrences_in(file, range) {
            let symbol = &occurrence.symbol;
            let highlight = match symbol.kind {
                SymbolKind::Predicate if self.has_role(symbol, RoleSet::LEARNED) => {
                    Highlight::LearnedPredicate
                }
                SymbolKind::Predicate => Highlight::BackgroundPredicate,
                SymbolKind::Meta => Highlight::BiasPredicate,
                SymbolKind::Type => Highlight::Type,
                SymbolKind::Id if item.text()[occurrence.span.range()] == symbol.name => {
                    Highlight::Id
                }
                _ => continue,
            };
            let is_definition = RoleSet::DEFINING.contains(occurrence.role);
            tokens.push(SemanticToken {
                span: item.to_location(occurrence.span).span,
                highlight,
                is_definition,
            });
        }
        tokens.sort_by_key(|token| token.span);
        tokens.dedup_by_key(|token| token.span);
        tokens
    }
}

#[cfg(test)]
mod tests {
    use las_syntax::Span;

    use super::Highlight;
    use crate::Location;
    use crate::fixture::Fixture;

    #[test]
    fn distinguishes_learned_from_background_predicates() {
        let fixture = Fixture::new(
            "q :- «p», r. #modeh(«p»). 1 ~ «s». #pos({«p», q}, {}). #bias(\":- head(«p»).\").",
        );
        let tokens =
            fixture.get_analysis().compute_semantic_tokens(fixture.file, Span::new(0..1000));
        let learned = tokens.iter().filter(|token| token.highlight == Highlight::LearnedPredicate);
        fixture.assert_marked_locations(
            learned.map(|token| Location { file: fixture.file, span: token.span }),
        );
    }
}
