//! Proposals that raise a limit of the space. A series contains increasing steps for one limit.

use las_syntax::{ModeKind, StatementKind};
use las_task::{Dialect, LoadedTask, Located, Mode};

use super::{Proposal, text};
use crate::formatting::quote_code;

const DEFAULT_VARIABLES: u32 = 3;
const DEFAULT_LEVELS: u32 = 2;
const INCREMENTS: [u32; 2] = [1, 2];

pub(super) fn list_limit_series(loaded: &LoadedTask) -> Vec<Vec<Proposal>> {
    let (task, mut all_series) = (&loaded.task, Vec::new());
    let (bias, options) = (&task.bias, &task.options);
    let has_mode = |kind| bias.modes.iter().any(|mode| mode.kind == kind);
    let mut add_series = |step: &dyn Fn(u32) -> Option<Proposal>| {
        all_series.push(INCREMENTS.into_iter().filter_map(step).collect::<Vec<_>>());
    };
    add_series(&|step| propose_variable_limit(loaded, step));
    if task.dialect == Dialect::FastLas {
        let is_numeric = bias.modes.iter().any(|it| it.literal.to_string().contains("num_var("));
        for (name, value) in [
            ("--max-conditions", options.max_bounded_variables),
            ("--num-var-count", options.numeric_slots),
        ] {
            add_series(&|step| {
                is_numeric.then(|| propose_flags(loaded, vec![format!("{name}={}", value + step)]))
            });
        }
    } else {
        add_series(&|step| propose_body_length(loaded, step));
        bias.modes.iter().for_each(|mode| add_series(&|step| propose_recall(loaded, mode, step)));
        if has_mode(ModeKind::Weak) && !task.orderings.is_empty() {
            add_series(&|step| {
                Some(propose_directive(loaded, "#maxp", &bias.max_levels, DEFAULT_LEVELS, step))
            });
            let format_length_flag =
                |step| format!("--max-wc-length={}", options.max_weak_length + step);
            add_series(&|step| Some(propose_flags(loaded, vec![format_length_flag(step)])));
            if !options.many_weak_per_level {
                all_series.push(vec![propose_flags(loaded, vec!["--multi-wc".into()])]);
            }
        }
    }
    let build_removal = |origin| vec![propose_removal(loaded, origin)];
    all_series.extend(bias.max_cost.iter().map(|it| build_removal(it.origin)));
    if task.dialect == Dialect::Ilasp {
        all_series.extend(bias.programs.iter().map(|it| build_removal(it.origin)));
    }
    all_series.retain(|series| !series.is_empty());
    all_series
}

/// Proposes to increment the variable limit, the body length and each recall together, for when no
/// single increase suffices.
pub(super) fn propose_all_increments(loaded: &LoadedTask) -> Option<Proposal> {
    if loaded.task.dialect == Dialect::FastLas {
        return None;
    }
    let recalls = loaded.task.bias.modes.iter().filter_map(|mode| propose_recall(loaded, mode, 1));
    let parts = propose_body_length(loaded, 1)
        .into_iter()
        .chain(propose_variable_limit(loaded, 1))
        .chain(recalls);
    let mut combined = parts.reduce(|mut combined, part| {
        combined.change = format!("{} {}", combined.change, part.change);
        combined.edits.extend(part.edits);
        combined
    })?;
    combined.title = "Raise the body length, `#maxv` and each recall by one".into();
    Some(combined)
}

fn propose_variable_limit(loaded: &LoadedTask, step: u32) -> Option<Proposal> {
    let bias = &loaded.task.bias;
    let has_variables = bias.modes.iter().any(|it| it.literal.to_string().contains("var("));
    has_variables
        .then(|| propose_directive(loaded, "#maxv", &bias.max_variables, DEFAULT_VARIABLES, step))
}

fn propose_body_length(loaded: &LoadedTask, step: u32) -> Option<Proposal> {
    let options = &loaded.task.options;
    let length = options.max_body_literals.min(options.max_rule_length.saturating_sub(1)) + step;
    let mut flags = Vec::new();
    flags.extend((length > options.max_body_literals).then(|| format!("-ml={length}")));
    flags.extend(
        (length >= options.max_rule_length).then(|| format!("--max-rule-length={}", length + 1)),
    );
    let has_bodies = loaded.task.bias.modes.iter().any(|mode| mode.kind == ModeKind::Body);
    has_bodies.then(|| propose_flags(loaded, flags))
}

fn propose_recall(loaded: &LoadedTask, mode: &Mode, step: u32) -> Option<Proposal> {
    let raised =
        mode.recall.filter(|_| matches!(mode.kind, ModeKind::Body | ModeKind::Weak))? + step;
    let StatementKind::Mode(written) = text::find_statement(loaded, mode.origin)? else {
        return None;
    };
    let mut change = text::get_text(loaded, mode.origin).to_owned();
    change.replace_range(written.recall.as_ref()?.span.range(), &raised.to_string());
    let title = format!("Raise a recall: {}", quote_code(&change));
    Some(Proposal {
        edits: vec![text::replace_statement(mode.origin, &change)],
        change,
        title,
        flags: Vec::new(),
    })
}

fn propose_directive(
    loaded: &LoadedTask,
    keyword: &str,
    declared: &Option<Located<u32>>,
    default: u32,
    step: u32,
) -> Proposal {
    let change = format!("{keyword}({}).", declared.as_ref().map_or(default, |it| it.value) + step);
    let edit = match declared {
        Some(declared) => text::replace_statement(declared.origin, &change),
        None => text::insert_declarations(loaded, std::slice::from_ref(&change)),
    };
    Proposal { title: format!("Set `{change}`"), change, edits: vec![edit], flags: Vec::new() }
}

fn propose_flags(loaded: &LoadedTask, flags: Vec<String>) -> Proposal {
    let change = flags.join(" ");
    let edits = vec![text::set_flags(loaded, &flags)];
    Proposal { title: format!("Set the option `{change}`"), change, edits, flags }
}

fn propose_removal(loaded: &LoadedTask, origin: las_task::Origin) -> Proposal {
    let words: Vec<&str> = text::get_text(loaded, origin).split_whitespace().collect();
    Proposal {
        change: format!("remove {}", words.join(" ")),
        title: format!("Remove {}", quote_code(words.join(" "))),
        edits: vec![text::replace_statement(origin, "")],
        flags: Vec::new(),
    }
}
