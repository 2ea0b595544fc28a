//! The task-wide state that lowering a statement depends on: dialect, options and constants.

use las_syntax::{Name, PlaceholderKind, Statement, StatementKind, Term, TermRole};

use crate::constants::Constants;
use crate::dialect::collect_placeholder_types;
use crate::flags::FlagSettings;
use crate::{Dialect, Options, StatementFlags};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub dialect: Dialect,
    pub options: Options,
    pub(crate) constants: Constants,
}

impl Scope {
    /// `statements` must include, in order, all statements with `affects_scope` set, and
    /// `statement_flags` is the union over all statements. `flags` take precedence over
    /// `%! options:`. `is_fact_type(t)` returns whether some rule or context defines `t/1` and no
    /// `#constant` has the type `t`.
    pub fn new<'a>(
        statements: impl IntoIterator<Item = &'a Statement>,
        statement_flags: StatementFlags,
        flags: &[String],
        is_fact_type: impl Fn(&Name) -> bool,
    ) -> Scope {
        let mut settings = FlagSettings::default();
        let (mut directives, mut constant_types) = (Vec::new(), Vec::new());
        for statement in statements {
            match &statement.kind {
                StatementKind::Options(arguments) => {
                    settings.apply_flags(
                        &arguments.iter().map(|argument| &argument.kind).collect::<Vec<_>>(),
                    );
                }
                StatementKind::Mode(mode) => constant_types
                    .extend(collect_placeholder_types(mode, PlaceholderKind::Constant)),
                StatementKind::Directive(directive) => directives.push(&**directive),
                _ => {}
            }
        }
        settings.apply_flags(flags);
        let implied_dialect = settings.options.bias_defines_space.then_some(Dialect::Ilasp);
        let dialect = settings
            .dialect
            .or(implied_dialect)
            .or(statement_flags.detect_dialect())
            .unwrap_or_else(|| {
                match constant_types.iter().filter_map(|term| term.as_constant()).any(is_fact_type)
                {
                    true => Dialect::FastLas,
                    false => Dialect::Ilasp,
                }
            });
        Scope { dialect, options: settings.options, constants: Constants::new(directives) }
    }

    /// Replaces the names that `#const` defines in `root`, which is an atom or a term by `role`.
    pub fn substitute_constants(&self, root: &mut Term, role: TermRole) {
        self.constants.substitute_in(root, role);
    }
}
