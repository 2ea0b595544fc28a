use rustc_hash::FxHashMap;

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "numeric-variable",
    severity: Severity::Warning,
    summary: "A `num_var` cannot be bounded as it seems to be.",
    explanation: "A rule has one numeric variable for each type, unless `--num-var-count` gives it \
        more, so two modes with the same numeric type must agree on the value. Bounds also need \
        numbers as values, and the placeholder as a direct argument.",
    example: "level(0..9).\n#modeb(heat(num_var(level))).\n#modeb(noise(num_var(«level»))).",
    check: LintCheck::Task(check_numeric_variables),
};

fn check_numeric_variables(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let mut first_locations = FxHashMap::default();
    for (item, mode) in analysis.iter_modes().filter(|(_, mode)| !is_head(mode)) {
        let Some(atom) = mode.literal.as_symbolic() else { continue };
        for placeholder in ModePlaceholder::collect_from_mode(mode)
            .into_iter()
            .filter(|placeholder| placeholder.role == SymbolRole::NumericPlaceholder)
        {
            let (name, location) = (placeholder.type_name, item.to_location(placeholder.type_span));
            let first = *first_locations.entry(name).or_insert((atom, item.location(), location));
            let (first_atom, first_mode, first) = first;
            let is_first = first == location;
            let mut is_direct = false;
            atom.for_each_child(&mut |argument| is_direct |= argument.span == placeholder.span);
            let is_shared = !is_first && (first_atom != atom || first_mode == item.location());
            let details = if !is_direct {
                DiagnosticDetails::new(
                    "this placeholder is inside another term, so it gets no bounds",
                )
            } else if is_shared && analysis.scope.options.numeric_slots == 1 {
                DiagnosticDetails::new(format!(
                    "every `num_var({name})` of a rule is the same variable; use another type, or `--num-var-count=2`"
                ))
                .with_related(Some(first), "the same variable")
            } else if let Some(value) =
                is_first.then(|| find_symbolic_value(analysis, name)).flatten()
            {
                DiagnosticDetails::new(format!(
                    "`{name}` has values that are not numbers, and those cannot be bounded"
                ))
                .with_related(Some(value), "not a number")
            } else {
                continue;
            };
            sink.report_once(
                &LINT,
                (name, is_direct, is_shared),
                item,
                placeholder.type_span,
                || details,
            );
        }
    }
}

/// Finds a head of the form `name(constant)`, and returns the location of the constant.
fn find_symbolic_value(analysis: &Analysis, name: &str) -> Option<Location> {
    let predicate = Symbol::predicate(name, 1);
    analysis.iter_occurrences(&predicate, RoleSet::GIVEN).find_map(|(item, head)| {
        let next = item.summary().occurrences.element_offset(head)? + 1;
        let argument = item.summary().occurrences.get(next)?;
        let is_value = argument.symbol.kind == SymbolKind::Function
            && argument.span.start == head.span.end + 1
            && !analysis.has_role(&argument.symbol, SymbolRole::Declared);
        is_value.then(|| item.to_location(argument.span))
    })
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn symbolic_values_and_nested_placeholders_are_reported() {
        check_lint(&LINT, "r(lo). s(1). #modeb(v(num_var(«r»))). #modeb(w(f(num_var(«s»)))).");
    }

    #[test]
    fn more_numeric_variables_or_a_negation_are_not_reported() {
        check_lint(
            &LINT,
            "%! options: --num-var-count=2\n#modeb(v(num_var(r))). #modeb(w(num_var(r))).",
        );
        check_lint(&LINT, "#modeb(v(num_var(r))). #modeb(not v(num_var(r))).");
    }

    #[test]
    fn a_type_repeated_in_one_mode_is_reported() {
        check_lint(&LINT, "#modeb(v(num_var(r), num_var(«r»))).");
    }
}
