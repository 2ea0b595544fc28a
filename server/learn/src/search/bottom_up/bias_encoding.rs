//! Maps the heads and literals of a mode language to the inputs of the `#bias` circuit.

use las_clingo::Symbol;
use las_cover::{Circuit, Gate, Polarity};
use las_task::Task;

use super::body_search::IndexedRule;
use super::matrix::{LiteralId, NumericBound};
use crate::fastlas::incremental_scorer::IncrementalScorer;
use crate::fastlas::language::ModeLanguage;
use crate::fastlas::scoring_circuit::{
    ScoringCircuit, ScoringInputs, build_in_body_atom, build_in_head_atom,
};
use crate::fastlas::scoring_program::ScoringProgram;
use crate::framework::context::SearchResult;

/// The `#bias` circuit, with its input atom for each head, literal and bound.
pub struct BiasEncoding {
    pub scoring_circuit: ScoringCircuit,
    input_count: usize,
    head_inputs: Vec<u32>,
    pub literal_inputs: Vec<Vec<u32>>,
    pub bound_inputs: Vec<u32>,
}

impl BiasEncoding {
    pub fn new(
        task: &Task,
        language: &ModeLanguage,
        bounds: &[NumericBound],
    ) -> SearchResult<BiasEncoding> {
        let mut inputs = ScoringInputs::default();
        let head_inputs = language
            .heads
            .iter()
            .map(|head| inputs.intern_atom(build_in_head_atom(&head.atom)))
            .collect();
        let literal_inputs = language.layouts.iter().map(|it| {
            it.literals
                .iter()
                .map(|mode_literal| inputs.intern_atom(build_in_body_atom(&mode_literal.literal)))
                .collect()
        });
        let literal_inputs = literal_inputs.collect();
        let bound_inputs = bounds
            .iter()
            .map(|bound| {
                inputs.intern_atom(build_in_body_atom(&bound.to_literal(&language.layouts[0])))
            })
            .collect();
        let scoring_circuit =
            ScoringCircuit::new(&ScoringProgram::load_bias(task)?, &inputs.atoms)?;
        Ok(BiasEncoding {
            scoring_circuit,
            input_count: inputs.atoms.len(),
            head_inputs,
            literal_inputs,
            bound_inputs,
        })
    }

    /// The `intermediate` atoms of a rule.
    pub fn list_tags(&self, language: &ModeLanguage, rule: &IndexedRule) -> Vec<Symbol> {
        if self.scoring_circuit.intermediates.is_empty() {
            return Vec::new();
        }
        let items = &self.literal_inputs[language.heads[rule.head_index].layout_index];
        let body = rule.body.iter().map(|part| match *part {
            LiteralId::Mode(index) => items[index as usize],
            LiteralId::Bound(index) => self.bound_inputs[index as usize],
        });
        let inputs: Vec<u32> = body.chain([self.head_inputs[rule.head_index]]).collect();
        let values = self.scoring_circuit.circuit.evaluate_nodes(|input| inputs.contains(&input));
        let tags =
            self.scoring_circuit.intermediates.iter().filter(|(gate, _)| gate.is_true(&values));
        tags.map(|(_, tag)| *tag).collect()
    }

    pub fn build_scorer(
        &self,
        language: &ModeLanguage,
        head_index: usize,
        map_intermediate: impl Fn(usize) -> (usize, Polarity),
    ) -> SearchResult<IncrementalScorer> {
        let mut is_body_input = vec![false; self.input_count];
        let literals = self.literal_inputs[language.heads[head_index].layout_index]
            .iter()
            .chain(&self.bound_inputs);
        literals.for_each(|&input| is_body_input[input as usize] = true);
        let input = |circuit: &mut Circuit, input: u32| match is_body_input[input as usize] {
            true => circuit.add_atom(input),
            false => Gate::constant(input == self.head_inputs[head_index]),
        };
        Ok(IncrementalScorer::new(&self.scoring_circuit, input, map_intermediate)?)
    }
}
