//! Mode declarations and settings.

use las_syntax::{Atom, Literal, PlaceholderKind, Sign, find_closest};

use super::*;
use crate::saturation::is_large;

impl StatementLowerer<'_> {
    pub(super) fn lower_mode(&mut self, mode: &syntax::Mode) -> Option<LoweredStatement> {
        let mut options = self.lower_mode_options(&mode.options);
        let mut literal = mode.literal.clone();
        literal.for_each_root_mut(&mut |root, role| {
            self.check_term(root);
            self.forbid_predicate_variable(root);
            self.lower_mode_term(root, role);
        });
        let span = literal.get_span().unwrap_or(get_keyword_span(mode.kind.keyword()));
        let is_head = matches!(mode.kind, ModeKind::Head | ModeKind::ChoiceHead);
        let error_message = match (&literal.atom, literal.sign) {
            (_, Sign::NotNot) => Some("a mode cannot hold `not not`"),
            (Atom::Boolean(_), _) => Some("a mode is an atom or a comparison"),
            (Atom::Comparison(..), _) if is_head => Some("a comparison cannot be a head"),
            (Atom::Comparison(_, guards), _) if guards.len() > 1 => {
                Some("a mode compares two terms")
            }
            (_, Sign::Not) if is_head && self.is_dialect(Dialect::Ilasp) => {
                Some("a head cannot hold `not`")
            }
            (_, Sign::Not) if options.positive => Some("`not` contradicts the option `positive`"),
            _ => None,
        };
        if let Some(message) = error_message {
            return self.fail_with(codes::BAD_MODE, span, message);
        }
        if literal.sign == Sign::Not && (is_head || self.is_dialect(Dialect::Ilasp)) {
            options.negative = !is_head && literal.as_symbolic().is_some();
            literal = remove_negation(literal);
        }
        let recall = mode.recall.as_ref().and_then(|recall| self.lower_natural(recall));
        let recall = recall.filter(|recall| *recall > 0);
        Some(LoweredStatement::Mode(Box::new(Mode {
            kind: mode.kind,
            recall,
            literal,
            options,
            origin: self.origin,
        })))
    }

    /// Checks the placeholders of a mode, and substitutes constants outside them.
    fn lower_mode_term(&mut self, term: &mut Term, role: TermRole) {
        match &term.kind {
            TermKind::Function(name, arguments)
                if role == TermRole::Term
                    && PlaceholderKind::from_keyword(name).is_some()
                    && !arguments.is_empty() =>
            {
                if !matches!(&arguments[..], [it] if it.as_type_name().is_some()) {
                    let message = format!("expected the name of one type, as in `{name}(t)`");
                    self.report_error(codes::BAD_MODE, term.span, message);
                }
            }
            TermKind::Variable(name) => {
                let message = format!(
                    "a mode holds placeholders such as `var(t)`, not the variable `{name}`"
                );
                self.report_error(codes::BAD_MODE, term.span, message);
            }
            _ if term.as_constant().is_some() => *term = self.substitute_constants(term, role),
            kind => {
                let wraps_atoms = matches!(kind, TermKind::Unary(..) | TermKind::Pool(_));
                let child_role = if wraps_atoms { role } else { TermRole::Term };
                term.for_each_child_mut(&mut |child| self.lower_mode_term(child, child_role));
            }
        }
    }

    fn lower_mode_options(&mut self, option_names: &[syntax::Node<Name>]) -> ModeOptions {
        let mut options = ModeOptions::default();
        let mut known_options = [
            ("positive", &mut options.positive),
            ("negative", &mut options.negative),
            ("symmetric", &mut options.symmetric),
            ("anti_reflexive", &mut options.anti_reflexive),
            ("non_recursive", &mut options.non_recursive),
        ];
        for option_name in option_names {
            if let Some((_, option)) =
                known_options.iter_mut().find(|(name, _)| option_name.kind == *name)
            {
                **option = true;
                continue;
            }
            let make_error = |hint| {
                let message = format!("unknown mode option `{option_name}`; {hint}");
                StatementError::new(codes::UNKNOWN_MODE_OPTION, option_name.span, message)
            };
            let names = known_options.each_ref().map(|(name, _)| *name);
            self.errors.push(match find_closest(option_name, names) {
                Some(name) => make_error(format!("did you mean `{name}`?")).with_replacement(name),
                None => make_error(format!("the options are {}", names.join(", "))),
            });
        }
        options
    }

    pub(super) fn lower_setting(&mut self, setting: &syntax::Setting) -> Option<LoweredStatement> {
        use SettingKind::*;
        let kind = setting.kind;
        let lowered = match (kind, &setting.arguments[..]) {
            (Constant, [name, value]) if value.is_ground() => {
                self.check_term(value);
                name.as_type_name().cloned().map(|name| {
                    LoweredStatement::Constant(
                        name,
                        self.substitute_constants(value, TermRole::Term),
                    )
                })
            }
            (Constant, [_, value]) => {
                let message =
                    "a constant holds no variables, so it starts with a lower-case letter";
                return self.fail_with(codes::BAD_ARGUMENT, value.span, message);
            }
            (Weight, [weight]) => Some(LoweredStatement::Weight(
                match self.substitute_constants(weight, TermRole::Term).as_type_name().cloned() {
                    Some(name) => crate::Weight::Type(name),
                    None => crate::Weight::Integer(self.lower_integer(weight)?),
                },
            )),
            (Metarule, [cost, selector])
                if selector.get_signature().is_some() && selector.is_ground() =>
            {
                self.check_term(selector);
                Some(LoweredStatement::Metarule(self.lower_natural(cost)?, selector.clone()))
            }
            (Predicate, [name, predicate]) => name
                .as_type_name()
                .cloned()
                .zip(predicate.as_signature())
                .map(|(name, signature)| LoweredStatement::Predicate(name, signature)),
            (MaxCost, [limit]) if is_large(limit) => Some(LoweredStatement::NoMaxCost),
            (MaxVariables | MaxLevels | MinHeadAtoms | MaxHeadAtoms | MaxCost, [limit]) => {
                Some(LoweredStatement::Limit(kind, self.lower_natural(limit)?))
            }
            (DisallowMultipleHeadVariables | GroundWithoutReplacement, []) => {
                Some(LoweredStatement::Switch(kind))
            }
            _ => None,
        };
        let format_message = || format!("expected the form `{}`", kind.format_usage());
        lowered.or_else(|| {
            self.fail_with(codes::BAD_ARGUMENT, get_keyword_span(kind.keyword()), format_message())
        })
    }
}

fn remove_negation(mut literal: Literal) -> Literal {
    if let Atom::Comparison(_, guards) = &mut literal.atom {
        guards[0].relation = guards[0].relation.to_negated();
    }
    Literal { sign: Sign::Positive, ..literal }
}
