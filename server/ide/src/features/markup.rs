//! Markdown descriptions of examples, orderings and modes.

use std::fmt::Display;

use itertools::Itertools;
use las_syntax::{
    Comparand, Example, ExampleKind, Label, Mode, ModeKind, Ordering, OrderingKind, Relation, Sign,
    Term, format_count, format_truncated,
};
use las_task::Dialect;

use crate::analysis::{Analysis, has_option};
use crate::builtins::MODE_OPTIONS;
use crate::db::{ModePlaceholder, Symbol, SymbolRole, is_head};

const MAX_ATOMS: usize = 8;

pub(super) fn describe_example(example: &Example) -> String {
    let inclusions = (!example.inclusions.is_empty())
        .then(|| format!("has {}", format_atoms(&example.inclusions)));
    let exclusions = (!example.exclusions.is_empty())
        .then(|| format!("lacks {}", format_atoms(&example.exclusions)));
    let condition = [inclusions, exclusions].into_iter().flatten().join(", and ");
    let condition = if condition.is_empty() { "exists" } else { &condition };
    let (title, quantifier) = match example.kind {
        ExampleKind::Negative => ("Negative example", "no answer set"),
        ExampleKind::Best | ExampleKind::Opt => ("Best example", "some optimal answer set"),
        ExampleKind::Predict => ("Prediction", "some answer set"),
        ExampleKind::Positive => ("Positive example", "some answer set"),
    };
    let context = match example.context.as_ref().map_or(0, |context| context.rules.len()) {
        0 => "the background and the hypothesis".to_owned(),
        rule_count => {
            format!(
                "the background, the hypothesis and its context of {}",
                format_count(rule_count, "rule")
            )
        }
    };
    let penalty = if example.kind == ExampleKind::Predict {
        String::new()
    } else {
        describe_penalty(&example.label)
    };
    format!(
        "{}\n\nCovered when, with {context}, {quantifier} {condition}.{penalty}",
        format_heading(title, &example.label)
    )
}

pub(super) fn describe_ordering(ordering: &Ordering) -> String {
    let (title, quantifier) = match ordering.kind {
        OrderingKind::Cautious => ("Cautious ordering", "every"),
        OrderingKind::Brave | OrderingKind::Optimal => ("Brave ordering", "some"),
    };
    let relation = match ordering.relation.unwrap_or(Relation::Less) {
        Relation::Less => "is preferred to (costs less than)",
        Relation::LessOrEqual => "costs no more than",
        Relation::Equal => "costs the same as",
        Relation::NotEqual => "does not cost the same as",
        Relation::Greater => "is worse than (costs more than)",
        Relation::GreaterOrEqual => "costs no less than",
    };
    let right = match &ordering.right {
        Comparand::Example(id) => format!("{quantifier} answer set of {}", format_inline_code(id)),
        Comparand::Costs(costs) => costs.iter().map(format_inline_code).join(", "),
    };
    let (heading, left, penalty) = (
        format_heading(title, &ordering.label),
        format_inline_code(&ordering.left),
        describe_penalty(&ordering.label),
    );
    format!(
        "{heading}\n\nCovered when {quantifier} answer set of {left} {relation} {right}.{penalty}"
    )
}

pub(super) fn describe_mode(analysis: &Analysis, mode: &Mode) -> String {
    let (title, usage) = match mode.kind {
        ModeKind::Head => ("Head mode", "be the head of a learned rule"),
        ModeKind::ChoiceHead => ("Choice mode", "occur in the choice head of a learned rule"),
        ModeKind::Body => ("Body mode", "occur in the body of a learned rule"),
        ModeKind::Condition => ("Condition mode", "be a condition in a learned rule"),
        ModeKind::Weak => ("Preference mode", "occur in the body of a learned weak constraint"),
    };
    let is_fastlas = analysis.dialect() == Dialect::FastLas;
    let is_signed = ["positive", "negative"].iter().any(|option| has_option(mode, option));
    let has_both_signs = !is_fastlas
        && !is_head(mode)
        && !is_signed
        && mode.literal.sign == Sign::Positive
        && mode.literal.as_symbolic().is_some();
    let signs = if has_both_signs { ", with or without `not`" } else { "" };
    let mut parts = Vec::new();
    match mode.recall.as_ref().and_then(Term::as_integer) {
        Some(_) if is_fastlas => parts.push("The FastLAS dialect ignores the recall.".to_owned()),
        Some(recall @ 1..) => parts.push(format!(
            "Recall {recall}: a rule uses it at most {}.",
            format_count(recall, "time")
        )),
        _ => {}
    }
    for placeholder in ModePlaceholder::collect_from_mode(mode)
        .into_iter()
        .unique_by(|placeholder| (placeholder.role as u8, placeholder.type_name))
    {
        parts.push(describe_placeholder(analysis, placeholder));
    }
    for (option, description) in MODE_OPTIONS.iter().filter(|(option, _)| has_option(mode, option))
    {
        parts.push(format!("`{option}`: {description}"));
    }
    let parts = parts.iter().map(|part| format!("\n- {part}")).join("");
    format!("**{title}**\n\n{} may {usage}{signs}.\n{parts}", format_inline_code(&mode.literal))
        .trim_end()
        .to_owned()
}

fn describe_placeholder(analysis: &Analysis, placeholder: ModePlaceholder) -> String {
    let name = placeholder.type_name;
    match (placeholder.role, analysis.dialect()) {
        (SymbolRole::VariablePlaceholder, Dialect::Ilasp) => {
            format!("`var({name})`: A variable, shared only with other `var({name})`.")
        }
        (SymbolRole::VariablePlaceholder, Dialect::FastLas) => {
            format!("`var({name})`: A variable, over the values of `{name}/1`.")
        }
        (SymbolRole::ConstantPlaceholder, Dialect::Ilasp) => {
            let constant_count =
                analysis.count_occurrences(&Symbol::from_type_name(name), SymbolRole::Defined);
            format!(
                "`const({name})`: A constant, from {}.",
                format_count(constant_count, "`#constant` line")
            )
        }
        (SymbolRole::ConstantPlaceholder, Dialect::FastLas) => {
            format!("`const({name})`: A constant, from the values of `{name}/1`.")
        }
        _ => {
            format!("`num_var({name})`: A number from `{name}/1`, on which bounds can be learned.")
        }
    }
}

fn format_heading(title: &str, label: &Label) -> String {
    format!(
        "**{title}**{}",
        label.id.as_ref().map(|id| format!(" {}", format_inline_code(id))).unwrap_or_default()
    )
}

fn describe_penalty(label: &Label) -> String {
    match label.penalty.as_ref().filter(|penalty| penalty.as_integer() != Some(0)) {
        Some(penalty) => format!("\n\nLeaving it uncovered costs {}.", format_inline_code(penalty)),
        None => "\n\nIt must be covered.".to_owned(),
    }
}

fn format_atoms(atoms: &[Term]) -> String {
    let mut items = atoms.iter().take(MAX_ATOMS).map(format_inline_code).collect_vec();
    if atoms.len() > MAX_ATOMS {
        items.push(format!("{} more", atoms.len() - MAX_ATOMS));
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// Formats `value` as inline code, with a delimiter longer than any backtick run in it.
pub(super) fn format_inline_code(value: impl Display) -> String {
    let text = format_truncated(value).replace(char::is_control, " ");
    match measure_longest_backtick_run(&text) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// Formats `text` as a code block, with a fence longer than any backtick run in it.
pub fn format_code_block(text: &str) -> String {
    format!("{0}las\n{text}\n{0}", "`".repeat(measure_longest_backtick_run(text).max(2) + 1))
}

/// Removes the code fences and bold titles from `markdown`, for a client without Markdown support.
pub fn to_plain_text(markdown: &str) -> String {
    let mut open_fence = None;
    let mut lines = markdown.lines().filter_map(|line| {
        match (open_fence, line.strip_suffix("las").filter(|it| it.starts_with("```"))) {
            (None, Some(fence)) => open_fence = Some(fence),
            (Some(fence), _) if line == fence => open_fence = None,
            (None, _) if line.starts_with("**") => return Some(line.replacen("**", "", 2)),
            _ => return Some(line.to_owned()),
        }
        None
    });
    lines.join("\n")
}

fn measure_longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}
