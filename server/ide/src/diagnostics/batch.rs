//! The editor's diagnostics, for the files of a command line.

use las_task::{Dialect, Inputs, LoadError};

use super::{Diagnostic, Severity, SpaceSize, lint_statement};
use crate::db::{Location, Workspace};

pub struct CheckResult {
    /// Provides the path and the text of each diagnostic's file.
    pub workspace: Workspace,
    pub diagnostics: Vec<Diagnostic>,
    pub dialect: Dialect,
}

/// `count_space` is called with the worker's inputs if the task has a countable space and no
/// errors.
pub fn check_task(
    inputs: &Inputs,
    count_space: impl FnOnce(Inputs) -> Option<SpaceSize>,
) -> Result<CheckResult, LoadError> {
    las_task::flags::validate_flags(&inputs.flags)?;
    let (workspace, root) = Workspace::from_inputs(inputs, lint_statement)?;
    let analysis = workspace.get_analysis(root);
    let mut diagnostics = analysis.compute_diagnostics(&[], None);
    if diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
        // Only building the task checks the predicate variable limit and the flow of decimals.
        let may_have_decimals = analysis.dialect() == Dialect::FastLas
            && analysis
                .iter_files()
                .any(|file| has_decimal_point(workspace.get_document(file).text()));
        let needs_build = analysis.index.combine_flags().is_schema || may_have_decimals;
        let loaded = needs_build.then(|| las_task::load_task(inputs)).transpose()?;
        let (errors, files) = loaded.map(|it| (it.errors, it.task.files)).unwrap_or_default();
        if errors.is_empty() && analysis.should_count_space() {
            diagnostics = analysis
                .compute_diagnostics(&[], count_space(analysis.build_space_inputs()).as_ref());
        }
        diagnostics.extend(errors.iter().filter_map(|las_task::TaskError { origin, error }| {
            let file = workspace.find_file(&files[origin.file as usize])?;
            Some(Diagnostic {
                code: error.code.name,
                severity: Severity::Error,
                location: Location { file, span: error.span.shift_by(origin.span.start) },
                message: error.message.clone(),
                related: Vec::new(),
                fixes: Vec::new(),
            })
        }));
    }
    let dialect = analysis.dialect();
    drop(analysis);
    Ok(CheckResult { workspace, diagnostics, dialect })
}

fn has_decimal_point(text: &str) -> bool {
    let is_point = |it: &[u8]| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit();
    text.as_bytes().windows(3).any(is_point)
}
