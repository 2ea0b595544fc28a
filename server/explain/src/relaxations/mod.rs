//! Relaxations: edits that make a task satisfiable. Each is verified by applying it to the text,
//! then loading and learning the result.

mod limits;
mod modes;
mod text;

use std::ops::Range;

use itertools::Itertools;
use las_learn::{ExampleIndex, Hypothesis};
use las_task::{Inputs, LoadedTask, Task};

use crate::formatting::{format_example_name, format_list};
use crate::mus::as_contradiction;
use crate::variant::{
    find_any_solution, get_penalty_mut, iter_example_indices, list_hard_examples, require_examples,
    solve_to_optimality,
};
use crate::{Error, LearningAttempt, Result, TimeBudget, UnsatisfiableSubset};

/// The maximum number of MUS members that are each tried with a penalty.
const MAX_PENALIZED_MEMBERS: usize = 4;

#[derive(Clone, Debug)]
pub struct Relaxation {
    /// The new text, such as `#maxv(2).`
    pub change: String,
    /// A description of the edit, in the imperative.
    pub title: String,
    /// Non-overlapping edits.
    pub edits: Vec<TextEdit>,
    /// Whether the edit makes hard examples soft, rather than coverable.
    pub makes_example_soft: bool,
    /// A solution of the edited task.
    pub hypothesis: Hypothesis,
    pub is_optimal: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    /// An index into [`Task::files`].
    pub file: u32,
    pub range: Range<usize>,
    pub text: String,
}

/// An unverified relaxation.
#[derive(Clone)]
struct Proposal {
    change: String,
    title: String,
    edits: Vec<TextEdit>,
    /// Flags that the edits write, which must also replace any on the command line.
    flags: Vec<String>,
}

/// Calls `on_found` with each relaxation as soon as it is verified. `loaded` must be the result of
/// loading `inputs`.
pub fn find_relaxations(
    inputs: &Inputs,
    loaded: &LoadedTask,
    mus: &UnsatisfiableSubset,
    budget: &TimeBudget,
    mut on_found: impl FnMut(Relaxation),
) -> Result<()> {
    let verifier = RelaxationVerifier { inputs, loaded, mus };
    verifier.try_penalties(&budget.split_budget(3), &mut on_found)?;
    if as_contradiction(&loaded.task, mus).is_some() {
        return Ok(());
    }
    let mut all_series = limits::list_limit_series(loaded);
    all_series.extend(modes::propose_modes(loaded, mus, budget)?.into_iter().map(|it| vec![it]));
    // The first pass has short time limits, so that one hard series does not starve the easy ones.
    let (mut has_relaxation, mut undecided) = (false, Vec::new());
    let mut report = |relaxation| {
        has_relaxation = true;
        on_found(relaxation);
    };
    let series_count = all_series.len();
    for series in all_series {
        if !verifier.try_series(&series, &budget.split_budget(series_count.max(4)), &mut report) {
            undecided.push(series);
        }
    }
    for (index, series) in undecided.iter().enumerate() {
        if !verifier.try_series(series, &budget.split_budget(undecided.len() - index), &mut report)
        {
            budget.record_timeout();
        }
    }
    if !has_relaxation
        && !verifier.try_series(
            limits::propose_all_increments(loaded).as_slice(),
            budget,
            &mut on_found,
        )
    {
        budget.record_timeout();
    }
    Ok(())
}

struct RelaxationVerifier<'a> {
    inputs: &'a Inputs,
    loaded: &'a LoadedTask,
    mus: &'a UnsatisfiableSubset,
}

impl RelaxationVerifier<'_> {
    /// Tries the proposals of `series` in order until one is verified. Returns false on a timeout.
    fn try_series(
        &self,
        series: &[Proposal],
        budget: &TimeBudget,
        on_found: &mut impl FnMut(Relaxation),
    ) -> bool {
        for proposal in series {
            match self.verify_proposal(proposal, false, budget) {
                Ok(Some(relaxation)) => {
                    on_found(relaxation);
                    break;
                }
                Err(Error::Stopped) => return false,
                // A proposal that the learner rejects is not a relaxation.
                Ok(None) | Err(Error::Failed(_)) => {}
            }
        }
        true
    }

    /// Tries a penalty on one member of the MUS or, if none suffices, on the fewest examples that
    /// do.
    fn try_penalties(
        &self,
        budget: &TimeBudget,
        on_found: &mut impl FnMut(Relaxation),
    ) -> Result<()> {
        let task = &self.loaded.task;
        let mut try_penalizing = |example_indices: &[ExampleIndex], budget: &TimeBudget| {
            let Some(proposal) = propose_penalties(self.loaded, example_indices) else {
                return false;
            };
            let relaxation = self.verify_proposal(&proposal, true, budget).inspect_err(|error| {
                if matches!(error, Error::Stopped) {
                    budget.record_timeout();
                }
            });
            relaxation.ok().flatten().map(&mut *on_found).is_some()
        };
        let members = self.mus.example_indices.iter().take(MAX_PENALIZED_MEMBERS);
        let singles = members
            .filter(|it| try_penalizing(&[**it], &budget.split_budget(MAX_PENALIZED_MEMBERS)));
        if singles.count() > 0 {
            return Ok(());
        }
        let (mut soft, hard) = (task.clone(), list_hard_examples(task));
        // The penalty is high enough that covering a hard example outweighs the cost of any rule.
        let max_penalty =
            iter_example_indices(task).filter_map(|it| it.penalty(task)).max().unwrap_or(0);
        let penalty = max_penalty.saturating_add(1000).min(i32::MAX as u32);
        hard.iter()
            .for_each(|example_index| *get_penalty_mut(&mut soft, *example_index) = Some(penalty));
        match solve_to_optimality(soft, &budget.split_budget(2))? {
            LearningAttempt::Solved { hypothesis, .. } => {
                let uncovered =
                    hypothesis.uncovered.into_iter().filter(|it| it.penalty(task).is_none());
                try_penalizing(&uncovered.collect_vec(), budget);
            }
            LearningAttempt::Unsatisfiable => {}
            LearningAttempt::Unknown => _ = budget.record_timeout(),
        }
        Ok(())
    }

    fn verify_proposal(
        &self,
        proposal: &Proposal,
        makes_example_soft: bool,
        budget: &TimeBudget,
    ) -> Result<Option<Relaxation>> {
        if budget.cancel.is_cancelled() {
            return Err(Error::Stopped);
        }
        let Some(task) = self.apply_proposal(proposal) else { return Ok(None) };
        let extract_solution = |attempt| match attempt {
            LearningAttempt::Solved { hypothesis, is_optimal } => {
                Ok(Some((hypothesis, is_optimal)))
            }
            LearningAttempt::Unsatisfiable => Ok(None),
            LearningAttempt::Unknown => Err(Error::Stopped),
        };
        if !makes_example_soft
            && extract_solution(find_any_solution(
                require_examples(&task, &self.mus.example_indices),
                budget,
            )?)?
            .is_none()
        {
            return Ok(None);
        }
        let Proposal { change, title, edits, .. } = proposal.clone();
        Ok(extract_solution(solve_to_optimality(task, budget)?)?.map(|(hypothesis, is_optimal)| {
            Relaxation { change, title, edits, makes_example_soft, hypothesis, is_optimal }
        }))
    }

    /// Returns the edited task, or `None` if the edits cause an error or change the dialect.
    fn apply_proposal(&self, proposal: &Proposal) -> Option<Task> {
        let overlays = self.loaded.files.iter().zip(0..).map(|(file, index)| {
            let mut text = file.text.to_string();
            let edits = proposal.edits.iter().filter(|edit| edit.file == index);
            for edit in edits.sorted_by_key(|edit| edit.range.start).rev() {
                text.replace_range(edit.range.clone(), &edit.text);
            }
            (file.path.clone(), text)
        });
        let inputs = Inputs {
            files: self.inputs.files.clone(),
            overlays: overlays.collect(),
            flags: [&self.inputs.flags[..], &proposal.flags].concat(),
            root: self.inputs.root.clone(),
        };
        let edited = las_task::load_task(&inputs).ok()?;
        let is_valid = edited.errors.is_empty() && edited.task.dialect == self.loaded.task.dialect;
        is_valid.then_some(edited.task)
    }
}

fn propose_penalties(loaded: &LoadedTask, example_indices: &[ExampleIndex]) -> Option<Proposal> {
    let (labels, edits): (Vec<_>, Vec<_>) = example_indices
        .iter()
        .map(|it| text::build_penalty_edit(loaded, *it))
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .unzip();
    let names = format_list(
        example_indices
            .iter()
            .map(|example_index| format_example_name(&loaded.task, *example_index)),
    );
    let title = match example_indices.len() {
        0 => return None,
        1 => format!("Give {names} a penalty"),
        count => format!("Give {count} examples a penalty: {names}"),
    };
    Some(Proposal { change: labels.join(", "), title, edits, flags: Vec::new() })
}
