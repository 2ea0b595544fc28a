//! Exports the background and a hypothesis as one self-contained clingo program.

use std::collections::BTreeSet;
use std::fmt::Write;

use las_evaluate::PlainProgram;
use las_syntax::{Quoted, Rule, Signature, TermRole};
use las_table::{ColumnRole, Schema};

use super::*;

const DECIMAL_ENCODING_COMMENT: &str = "\
% clingo has no decimals. Here they are exact and not scaled: _decimal(F,\"D\") is F + 0.D, where the
% integer F is the value rounded down and the digits D do not end in 0. Input and output use this form:
%   10.5 is _decimal(10,\"5\"), -2.25 is _decimal(-3,\"75\"), and 20.0 is 20. The string \"10.5\" is not a number.
";

pub(super) fn export_program(
    job_context: &mut JobContext,
    hypothesis: SourceText,
) -> Result<String, JobError> {
    let schema = solve::find_schema(job_context)?;
    let written = solve::parse_hypothesis(job_context, hypothesis)?;
    let task = job_context.task();
    let PlainProgram { background, learned } = PlainProgram::new(task, &written);
    let inputs = list_input_predicates(task, schema.as_ref());

    let mut program = String::from("\n% Background\n");
    background
        .iter()
        .for_each(|rule| write_rule(&mut program, task.decimals.get_original(rule), rule));
    program += "\n% Hypothesis\n";
    written
        .iter()
        .zip(&learned)
        .for_each(|(written, rule)| write_rule(&mut program, written, rule));
    program.push('\n');
    inputs.iter().for_each(|predicate| _ = writeln!(program, "#defined {predicate}."));
    task.shows.iter().for_each(|show| _ = writeln!(program, "{show}"));

    let mut header = String::from("% Add the facts of one case, and run clingo.\n");
    match &schema {
        Some(schema) => describe_columns(&mut header, schema),
        None if inputs.is_empty() => {}
        None => _ = writeln!(header, "% Input: {}", las_syntax::Joined(&inputs, ", ")),
    }
    let decimal_atoms: BTreeSet<String> =
        inputs.iter().flat_map(|predicate| task.decimals.describe_atoms(predicate)).collect();
    if !decimal_atoms.is_empty() || program.contains(las_task::DECIMAL_FUNCTION) {
        header += DECIMAL_ENCODING_COMMENT;
    }
    if !decimal_atoms.is_empty() {
        header += "% The input may have a decimal only where the task's contexts do:\n";
        decimal_atoms.iter().for_each(|atom| _ = writeln!(header, "%   {atom}"));
    }
    Ok(header + program.trim_end() + "\n")
}

/// Appends `rule`, after a comment with the `original` where the rewriting of decimals changed it.
fn write_rule(program: &mut String, original: &Rule, rule: &Rule) {
    if original != rule {
        let _ = writeln!(program, "% {}", las_task::decode_decimals(&original.to_string()));
    }
    las_ground::write_rule(program, rule);
}

/// Returns the predicates that a context or a column defines.
fn list_input_predicates(task: &Task, schema: Option<&Schema>) -> Vec<Signature> {
    let mut predicates = BTreeSet::new();
    for rule in task.examples.iter().chain(&task.prediction).flat_map(|it| it.context.iter()) {
        rule.for_each_atom(&mut |atom, role| {
            if role == TermRole::Head {
                atom.for_each_predicate(&mut |signature, _| _ = predicates.insert(signature));
            }
        });
    }
    for column in schema.into_iter().flat_map(|schema| &schema.columns) {
        if let ColumnRole::Number { predicate, .. } | ColumnRole::Text { predicate } = &column.role
        {
            predicates.insert(Signature { name: predicate.into(), arity: 1, negated: false });
        }
    }
    predicates.into_iter().collect()
}

fn describe_columns(header: &mut String, schema: &Schema) {
    *header += "% Input: one fact for each cell of a row, and none for an empty cell.\n";
    for column in &schema.columns {
        let name = Quoted(&column.name);
        let _ = match &column.role {
            ColumnRole::Number { predicate, decimals } => {
                let scale = match decimals {
                    0 => String::new(),
                    1.. => format!(" multiplied by {}", 10_f64.powi(*decimals)),
                    _ => format!(" divided by {}", 10_f64.powi(-decimals)),
                };
                writeln!(header, "%   {predicate}(N): N is the column {name}{scale}, rounded down")
            }
            ColumnRole::Text { predicate } => {
                writeln!(header, "%   {predicate}(V): V is the text of the column {name}")
            }
            ColumnRole::Id | ColumnRole::Target { .. } => continue,
        };
    }
    let (name, predicate, _) = schema.find_target().unwrap_or_default();
    let _ = writeln!(
        header,
        "% A text is spelled as in the training table. It is a constant or an integer if it has that\n\
         % form, and else a string: box, 7, \"Box\", \"by hand\".\n\
         % Output: {predicate}(V), where V is the text of the column {}.",
        Quoted(name)
    );
}
