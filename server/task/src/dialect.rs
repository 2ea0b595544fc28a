//! Per-statement evidence for dialect detection.

use std::ops::BitOr;

use las_syntax::{self as syntax, *};

use crate::Dialect;

/// Flags that summarize statements. Combine the flags of a task's statements with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StatementFlags {
    evidence: u8,
    /// The statement is an input of [`crate::Scope::new`].
    pub affects_scope: bool,
    /// [`crate::check_statement_in_scope`] may report more errors for this statement than
    /// [`crate::check_statement`].
    pub needs_scope: bool,
    /// The statement has a predicate variable, so only [`crate::load_task`] can determine how many
    /// rules it expands to.
    pub is_schema: bool,
}

const ILASP_ONLY: u8 = 1;
const FASTLAS_ONLY: u8 = 2;
/// `in_head` in `#bias`, which is valid in both dialects.
const IN_HEAD: u8 = 4;
/// The predicates with which ILASP's `#bias` describes the rest of such a head, and `#max_penalty`.
/// FastLAS has them too, but they are far more common in ILASP's tasks.
const ILASP_HEAD: u8 = 8;
const ILASP_BIAS: u8 = 16;

impl BitOr for StatementFlags {
    type Output = StatementFlags;

    fn bitor(self, other: StatementFlags) -> StatementFlags {
        StatementFlags {
            evidence: self.evidence | other.evidence,
            affects_scope: self.affects_scope || other.affects_scope,
            needs_scope: self.needs_scope || other.needs_scope,
            is_schema: self.is_schema || other.is_schema,
        }
    }
}

impl StatementFlags {
    pub(crate) fn detect_dialect(self) -> Option<Dialect> {
        let has_evidence = |mask| self.evidence & mask != 0;
        if has_evidence(ILASP_ONLY) {
            Some(Dialect::Ilasp)
        } else if has_evidence(FASTLAS_ONLY) || (has_evidence(IN_HEAD) && !has_evidence(ILASP_HEAD))
        {
            Some(Dialect::FastLas)
        } else {
            has_evidence(ILASP_HEAD | ILASP_BIAS).then_some(Dialect::Ilasp)
        }
    }
}

impl Dialect {
    /// The display name.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Ilasp => "ILASP",
            Dialect::FastLas => "FastLAS",
        }
    }
}

pub fn compute_statement_flags(statement: &Statement) -> StatementFlags {
    let is_schema = matches!(&statement.kind, StatementKind::Rule(rule) if !crate::metarules::is_first_order(rule));
    StatementFlags {
        needs_scope: crate::lower::needs_scope(statement),
        is_schema,
        ..compute_dialect_flags(statement)
    }
}

pub(crate) fn compute_dialect_flags(statement: &Statement) -> StatementFlags {
    let kind = &statement.kind;
    let mut evidence = match find_required_dialect(kind) {
        Some((Dialect::Ilasp, _)) => ILASP_ONLY,
        Some((Dialect::FastLas, _)) => FASTLAS_ONLY,
        None => 0,
    };
    let mut affects_scope = false;
    match kind {
        StatementKind::Mode(mode) => {
            evidence |= if mode.literal.sign == Sign::Not { FASTLAS_ONLY } else { 0 };
            affects_scope = !collect_placeholder_types(mode, PlaceholderKind::Constant).is_empty();
        }
        StatementKind::Example(example) => {
            let is_bare_negative =
                example.kind == ExampleKind::Negative && example.context.is_none();
            evidence |= if is_bare_negative { ILASP_ONLY } else { 0 };
        }
        StatementKind::Embedded(bias) if bias.kind == EmbeddedKind::Bias => {
            bias.program
                .for_each_root(&mut |atom, role| evidence |= classify_bias_atom(atom, role));
        }
        StatementKind::Directive(directive) => match **directive {
            Directive::Script { language: None, .. } => evidence |= ILASP_ONLY,
            Directive::Const { .. } => affects_scope = true,
            _ => {}
        },
        StatementKind::Setting(setting) if setting.kind == SettingKind::MaxCost => {
            evidence |= ILASP_HEAD;
        }
        StatementKind::Options(_) => affects_scope = true,
        _ => {}
    }
    StatementFlags { evidence, affects_scope, ..StatementFlags::default() }
}

/// Returns the only dialect in which the statement is valid, and the feature that requires that
/// dialect.
pub(crate) fn find_required_dialect(kind: &StatementKind) -> Option<(Dialect, &'static str)> {
    use Dialect::{FastLas, Ilasp};
    match kind {
        StatementKind::Listed(_) => Some((Ilasp, "cost ~ rule")),
        StatementKind::Ordering(ordering) => Some((Ilasp, ordering.kind.keyword())),
        StatementKind::Example(example) => match example.kind {
            ExampleKind::Predict => Some((FastLas, "#predict")),
            ExampleKind::Best => Some((Ilasp, "#best")),
            _ => None,
        },
        StatementKind::Mode(mode) => match mode.kind {
            ModeKind::Head | ModeKind::Body if !mode.options.is_empty() => {
                Some((Ilasp, "(options)"))
            }
            ModeKind::Head | ModeKind::Body => {
                (!collect_placeholder_types(mode, PlaceholderKind::Numeric).is_empty())
                    .then_some((FastLas, "num_var"))
            }
            other => Some((Ilasp, other.keyword())),
        },
        StatementKind::Setting(setting) => match setting.kind {
            SettingKind::Constant | SettingKind::MaxVariables | SettingKind::MaxCost => None,
            SettingKind::GroundWithoutReplacement => Some((FastLas, setting.kind.keyword())),
            other => Some((Ilasp, other.keyword())),
        },
        StatementKind::Embedded(embedded) => match embedded.kind {
            EmbeddedKind::Bias => None,
            EmbeddedKind::FinalBias => Some((FastLas, "#final_bias")),
            EmbeddedKind::Inject => Some((Ilasp, "#inject")),
        },
        _ => None,
    }
}

fn classify_bias_atom(atom: &Term, role: TermRole) -> u8 {
    let Some(signature) = atom.get_signature().filter(|_| role != TermRole::Term) else { return 0 };
    match signature.name.as_str() {
        "in_body" | "penalty" => FASTLAS_ONLY,
        "in_head" => IN_HEAD,
        "lb" | "ub" | "allow_disjunction" | "disjunctive_rule" | "choice_rule" => ILASP_HEAD,
        "head" | "body" if role != TermRole::Head => ILASP_BIAS,
        _ => 0,
    }
}

/// The `t` of each placeholder `kind(t)` in a mode.
pub(crate) fn collect_placeholder_types(mode: &syntax::Mode, kind: PlaceholderKind) -> Vec<&Term> {
    let mut types = Vec::new();
    mode.literal.for_each_root(&mut |root, _| {
        root.for_each_term(&mut |term| {
            types.extend(term.as_placeholder().filter(|it| it.0 == kind).map(|it| it.1));
        });
    });
    types
}

/// The flags that would change the space of a FastLAS task, where they are not implemented.
pub(crate) const ILASP_FLAGS: [&str; 4] =
    ["-ml", "--max-rule-length", "--override-default-sm", "--learn-heuristics"];
