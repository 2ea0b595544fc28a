//! The parts of the FastLAS dialect's objective that depend on the whole hypothesis.

use las_syntax::{Name, Rule};

use crate::{Dialect, Task};

impl Task {
    /// Yields the rules of every example's context.
    pub fn iter_context_rules(&self) -> impl Iterator<Item = &Rule> {
        self.examples.iter().flat_map(|example| example.context.iter())
    }

    /// The id of each example. As in FastLAS, the unnamed ones are `eg___0`, `eg___1`, and so on.
    pub fn list_fastlas_ids(&self) -> impl Iterator<Item = Name> {
        let mut unnamed_ids = (0..).map(|index| Name::from(format!("eg___{index}")));
        self.examples.iter().filter_map(move |it| it.id.clone().or_else(|| unnamed_ids.next()))
    }

    /// Whether `#final_bias` names a predicate that indicates which examples are covered.
    pub fn final_bias_reads_coverage(&self) -> bool {
        let mut programs = self.bias.final_programs.iter().map(|program| &program.value);
        programs.any(|text| text.contains("n_cov(") || text.contains("prediction_false"))
    }

    /// Whether an example's coverage can do more than add its own penalty to the score.
    pub fn has_coupled_examples(&self) -> bool {
        self.dialect == Dialect::FastLas
            && (self.bias.max_cost.is_some() || self.final_bias_reads_coverage())
    }

    /// Removes `#final_bias` and `#max_penalty`, for checking coverage on other examples than those
    /// that they were written for.
    pub fn remove_hypothesis_limits(&mut self) {
        self.bias.final_programs.clear();
        self.bias.max_cost = None;
    }
}
