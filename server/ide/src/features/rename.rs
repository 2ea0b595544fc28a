//! Semantics-preserving rename.

use super::navigation::NavigationTarget;
use crate::analysis::{Analysis, is_computed_set};
use crate::builtins::{PLACEHOLDERS, iter_bias_atoms};
use crate::db::{Edit, FileId, Location, RoleSet, Symbol, SymbolKind, SymbolRole};
use crate::spelling::{is_name, is_variable};

/// The function names with which `#bias` and `#inject` programs describe rules.
const RESERVED_TERMS: &[&str] = &["naf", "neg", "var__", "bin_exp", "binop", "minus", "any"];
const INJECT_PREDICATES: &[&str] = &["active", "nge_HYP", "example_active"];

impl Analysis<'_> {
    /// Returns the location of the name at `offset`, or the reason that it cannot be renamed.
    pub fn prepare_rename(&self, file: FileId, offset: u32) -> Result<Location, String> {
        match self.find_target(file, offset).ok_or("there is no name here")? {
            NavigationTarget::Variable { location, .. } => Ok(location),
            NavigationTarget::Symbol(item, occurrence) => {
                let symbol = &occurrence.symbol;
                if self.is_reserved(symbol) {
                    Err(format!("`{symbol}` has a fixed meaning"))
                } else if self.is_unparsed(symbol) {
                    Err(format!("`{symbol}` is in a statement with a syntax error; fix that first"))
                } else {
                    Ok(item.to_location(occurrence.span))
                }
            }
        }
    }

    pub fn rename_symbol(
        &self,
        file: FileId,
        offset: u32,
        new_name: &str,
    ) -> Result<Vec<Edit>, String> {
        self.prepare_rename(file, offset)?;
        let target = self.find_target(file, offset).ok_or("there is no name here")?;
        let is_in_use = match &target {
            NavigationTarget::Variable { .. } if !is_variable(new_name) => {
                return Err(
                    "a variable starts with a capital, and has only letters, digits and `_`".into(),
                );
            }
            NavigationTarget::Variable { name, scope, .. } => {
                name != new_name && scope.iter().any(|(it, _)| it == new_name)
            }
            NavigationTarget::Symbol(..) if !is_name(new_name) => {
                return Err(
                    "a name starts with a small letter, and has only letters, digits and `_`"
                        .into(),
                );
            }
            NavigationTarget::Symbol(_, occurrence) => {
                let renamed = Symbol { name: new_name.into(), ..Symbol::clone(&occurrence.symbol) };
                let is_unused = |(alias, roles): (Symbol, RoleSet)| {
                    let alias = Symbol { name: new_name.into(), ..alias };
                    !self.has_role(&alias, roles) && !self.is_reserved(&alias)
                };
                renamed != *occurrence.symbol
                    && !self.list_aliases(&occurrence.symbol).into_iter().all(is_unused)
            }
        };
        if is_in_use {
            return Err(format!("`{new_name}` is already in use"));
        }
        let references = self.find_references_to(&target).into_iter();
        Ok(references.map(|it| Edit { location: it.location, text: new_name.to_owned() }).collect())
    }

    /// Whether a FastLAS `#bias` refers to variables by their internal names, which are derived
    /// from their type names.
    fn has_internal_variable_names(&self) -> bool {
        self.iter_symbols(SymbolKind::Function, SymbolRole::Reified)
            .any(|it| it.name.contains("v_a_r"))
    }

    fn is_reserved(&self, symbol: &Symbol) -> bool {
        let name = symbol.name.as_str();
        match symbol.kind {
            SymbolKind::Meta => {
                iter_bias_atoms(self.dialect()).any(|it| it.matches_symbol(symbol))
                    || INJECT_PREDICATES.contains(&name)
            }
            SymbolKind::Predicate => {
                let is_type = symbol.arity == 1
                    && self.has_role(&Symbol::from_type_name(&symbol.name), RoleSet::PLACEHOLDERS);
                self.dialect() == las_task::Dialect::FastLas
                    && (is_computed_set(symbol) || (is_type && self.has_internal_variable_names()))
            }
            SymbolKind::Function => {
                let is_variable =
                    name.contains("v_a_r") && self.has_role(symbol, SymbolRole::Reified);
                let is_placeholder =
                    symbol.arity == 1 && PLACEHOLDERS.iter().any(|(it, _)| *it == name);
                is_variable
                    || is_placeholder
                    || (symbol.arity > 0 && RESERVED_TERMS.contains(&name))
            }
            SymbolKind::Type => name == "any" || self.has_internal_variable_names(),
            SymbolKind::Id | SymbolKind::Unparsed => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    fn check_rename(before: &str, new_name: &str, expected: Result<&str, &str>) {
        let mut fixture = Fixture::new(before);
        let renamed = fixture.get_analysis().rename_symbol(fixture.file, fixture.cursor, new_name);
        let after = renamed.map(|edits| fixture.apply_edits(edits));
        assert_eq!(after.as_deref().map_err(String::as_str), expected);
    }

    #[test]
    fn renames_a_predicate_inside_bias_strings() {
        check_rename(
            r#"#modeb($0p(var(t))). #bias("k(\"x\"). bad(p(1)). :- body(p(X)).")."#,
            "q",
            Ok(r#"#modeb(q(var(t))). #bias("k(\"x\"). bad(q(1)). :- body(q(X)).")."#),
        );
    }

    #[test]
    fn renames_a_predicate_in_computed_inclusions() {
        check_rename(
            "#modeh($0p(1)). #modeb(not a). inclusion(A) :- goal(A). goal(p(1)).",
            "q",
            Ok("#modeh(q(1)). #modeb(not a). inclusion(A) :- goal(A). goal(q(1))."),
        );
    }

    #[test]
    fn renames_types_ids_and_variables() {
        check_rename(
            "#constant($0t, a). #modeh(p(const(t))). #weight(t).",
            "u",
            Ok("#constant(u, a). #modeh(p(const(u))). #weight(u)."),
        );
        check_rename(
            "#pos($0a@1, {a}, {}). #brave_ordering(a, a).",
            "b",
            Ok("#pos(b@1, {a}, {}). #brave_ordering(b, b)."),
        );
        check_rename("p(X;1) :- q($0X). r(X) :- q(X).", "Y", Ok("p(Y;1) :- q(Y). r(X) :- q(X)."));
    }

    #[test]
    fn rejects_renames_that_change_the_semantics() {
        let numeric = r#"$0r(1). #modeb(v(num_var(r))). #bias(":- in_body(v(n_v_a_r_0_r)).")."#;
        check_rename(numeric, "s", Err("`r/1` has a fixed meaning"));
        check_rename("$0p. q.", "q", Err("`q` is already in use"));
        check_rename("p($0X) :- q(X, Y).", "Y", Err("`Y` is already in use"));
        check_rename(
            "$0p.\nq :- p(.\n",
            "r",
            Err("`p/0` is in a statement with a syntax error; fix that first"),
        );
        check_rename("#bias(\":- $0body(a).\").", "r", Err("`body/1` has a fixed meaning"));
        check_rename(
            "$0p.",
            "Q",
            Err("a name starts with a small letter, and has only letters, digits and `_`"),
        );
    }
}
