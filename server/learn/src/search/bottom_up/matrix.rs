//! The bottom clauses of one typed head as a bit matrix with a column per literal, so that the
//! clauses that a body subsumes are an intersection of columns.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use las_clingo::Symbol;
use las_ground::symbol_to_term;
use las_syntax::{Literal, Relation};
use las_task::Options;
use smallvec::SmallVec;

use super::bottom_clauses::BottomClause;
use crate::covering::objective::CoverObjective;
use crate::fastlas::incremental_scorer::{IncrementalScorer, LiteralCostInfo};
use crate::fastlas::language::{ModeLanguage, VariableIndices, VariableLayout};
use crate::fastlas::magnitude::{Magnitude, Tightness};
use crate::framework::bitset::{WORD_BITS, Word};

/// A bottom clause has one row for its positive targets, in the first `positive_word_count` words,
/// and one for its negative targets.
pub struct ClauseMatrix {
    pub head_index: usize,
    pub columns: Vec<LiteralColumn>,
    pub positive_word_count: usize,
    pub all_rows: FixedBitSet,
    /// The rows with a hard negative target.
    pub hard_negative_rows: FixedBitSet,
    /// The target atoms of each row.
    pub row_targets: Vec<SmallVec<[u32; 2]>>,
    pub scorer: IncrementalScorer,
    /// The positive targets for `intermediate` atoms, which a rule may derive regardless of the
    /// rows that it matches.
    pub positive_intermediates: Vec<usize>,
    pub variable_count: usize,
    /// The variables that the head requires to be bound. `head_binds` has those that it binds.
    pub head_requires: VariableIndices,
    pub head_binds: VariableIndices,
    /// Whether the head or any literal requires a variable to be bound.
    pub has_required_variables: bool,
    /// Whether any literal has a negative weight.
    pub has_negative_weights: bool,
    /// A lower bound on the cost that one more literal adds.
    pub min_literal_cost: u64,
}

pub struct LiteralColumn {
    pub literal: LiteralId,
    /// The literal's input atom in the scorer.
    pub input: u32,
    pub cost_info: LiteralCostInfo,
    pub rows: FixedBitSet,
    pub binds: VariableIndices,
    /// The variables that some literal of the rule must bind.
    pub requires: VariableIndices,
}

/// A reference to a body literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LiteralId {
    /// An index into the layout's literals.
    Mode(u32),
    /// An index into the task's numeric bounds.
    Bound(u32),
}

/// A lower or upper bound on a numeric variable.
#[derive(Clone, Copy, Debug)]
pub struct NumericBound {
    /// An index among the numeric variables.
    pub variable: usize,
    pub is_upper: bool,
    pub value: Symbol,
}

impl NumericBound {
    pub fn to_literal(self, layout: &VariableLayout) -> Literal {
        let relation = if self.is_upper { Relation::LessOrEqual } else { Relation::GreaterOrEqual };
        Literal::comparison(
            layout.variables[layout.first_numeric + self.variable].to_term(),
            relation,
            symbol_to_term(self.value),
        )
    }

    /// How tight a bound of this chain is at `value`.
    pub fn measure_tightness(&self, value: Symbol) -> Tightness {
        let magnitude = Magnitude::new(value);
        if self.is_upper {
            Tightness::Upper(Reverse(magnitude))
        } else {
            Tightness::Lower(magnitude)
        }
    }

    /// Identifies the bound's chain: the bounds that differ only in `value`, which are listed from
    /// loosest to tightest.
    pub fn get_chain_key(&self) -> (usize, bool) {
        (self.variable, self.is_upper)
    }
}

/// The arguments for building a matrix.
pub struct MatrixInputs<'a> {
    pub language: &'a ModeLanguage,
    pub options: &'a Options,
    pub objective: &'a CoverObjective,
    pub bounds: &'a [NumericBound],
    /// The scorer's input atom for each literal of each layout. `bound_inputs` has the one for each
    /// bound.
    pub literal_inputs: &'a [Vec<u32>],
    pub bound_inputs: &'a [u32],
}

impl ClauseMatrix {
    /// `rows` are the head's bottom clauses, each with its targets. Returns `None` if no rule with
    /// this head derives a positive target.
    pub fn new(
        inputs: &MatrixInputs,
        head_index: usize,
        rows: &[(&BottomClause, &[u32])],
        scorer: IncrementalScorer,
    ) -> Option<ClauseMatrix> {
        let MatrixInputs { language, objective, options, .. } = inputs;
        let (head, layout) = (
            &language.heads[head_index],
            &language.layouts[language.heads[head_index].layout_index],
        );
        let select_rows = |target_set: &FixedBitSet| {
            let filter_targets = |targets: &[u32]| {
                targets
                    .iter()
                    .copied()
                    .filter(|&it| target_set.contains(it as usize))
                    .collect::<SmallVec<_>>()
            };
            rows.iter()
                .map(|(row, targets)| (Some(*row), filter_targets(targets)))
                .filter(|(_, targets)| !targets.is_empty())
                .collect_vec()
        };
        let mut selected_rows = select_rows(&objective.positive);
        let positive_intermediates = scorer
            .iter_possible_intermediates()
            .filter(|&target| objective.positive.contains(target))
            .collect_vec();
        if selected_rows.is_empty() && positive_intermediates.is_empty() {
            return None;
        }
        let positive_word_count = selected_rows.len().div_ceil(WORD_BITS);
        selected_rows.resize(positive_word_count * WORD_BITS, (None, SmallVec::new()));
        selected_rows.extend(select_rows(&objective.negative));
        let (rows, targets): (Vec<Option<&BottomClause>>, Vec<_>) =
            selected_rows.into_iter().unzip();
        let build_row_set = |predicate: &dyn Fn(usize) -> bool| {
            let mut set = FixedBitSet::with_capacity(rows.len());
            set.extend((0..rows.len()).filter(|&row| predicate(row)));
            set
        };
        let is_hard_negative = |target: &u32| objective.hard_negative.contains(*target as usize);
        let is_numeric = |variable: &u32| *variable as usize >= layout.first_numeric;
        let mut matrix = ClauseMatrix {
            head_index,
            columns: Vec::new(),
            positive_word_count,
            all_rows: build_row_set(&|row| rows[row].is_some()),
            hard_negative_rows: build_row_set(&|row| {
                row >= positive_word_count * WORD_BITS && targets[row].iter().any(is_hard_negative)
            }),
            row_targets: targets,
            scorer,
            positive_intermediates,
            variable_count: layout.variables.len(),
            head_requires: head
                .variables
                .iter()
                .copied()
                .filter(|_| options.force_safety)
                .collect(),
            head_binds: head
                .variables
                .iter()
                .copied()
                .filter(|it| is_numeric(it) && !options.force_safety)
                .collect(),
            has_required_variables: options.force_safety,
            has_negative_weights: false,
            min_literal_cost: 0,
        };
        matrix.add_literal_columns(inputs, head.layout_index, &rows);
        matrix.add_bound_columns(inputs, layout, &rows);
        matrix.has_required_variables |=
            matrix.columns.iter().any(|column| !column.requires.is_empty());
        matrix.has_negative_weights =
            matrix.columns.iter().any(|column| column.cost_info.weight < 0);
        matrix.min_literal_cost =
            matrix.columns.iter().map(|column| column.cost_info.min_cost).min().unwrap_or(0);
        Some(matrix)
    }

    fn add_literal_columns(
        &mut self,
        inputs: &MatrixInputs,
        layout_index: usize,
        rows: &[Option<&BottomClause>],
    ) {
        let layout = &inputs.language.layouts[layout_index];
        let mut relevant_literals = FixedBitSet::with_capacity(layout.literals.len());
        relevant_literals.set_range(.., !self.positive_intermediates.is_empty());
        rows[..self.positive_word_count * WORD_BITS]
            .iter()
            .flatten()
            .for_each(|row| relevant_literals.union_with(&row.literals));
        let mut columns = vec![FixedBitSet::new(); layout.literals.len()];
        relevant_literals.ones().for_each(|literal_index| columns[literal_index].grow(rows.len()));
        for (row_index, row) in rows.iter().enumerate() {
            row.iter()
                .flat_map(|row| row.literals.intersection(&relevant_literals))
                .for_each(|literal_index| columns[literal_index].insert(row_index));
        }
        let templates = &inputs.language.modes.bodies;
        let is_matched =
            templates.iter().map(|template| template.compile_pattern().is_some()).collect_vec();
        for (id, rows) in
            columns.into_iter().enumerate().filter(|(id, _)| relevant_literals.contains(*id))
        {
            let (mode_literal, input) =
                (&layout.literals[id], inputs.literal_inputs[layout_index][id]);
            let is_positive = !templates[mode_literal.template_index].is_negative()
                && mode_literal.literal.as_symbolic().is_some();
            let is_numeric = |variable: &u32| *variable as usize >= layout.first_numeric;
            let checked = mode_literal
                .variables
                .iter()
                .copied()
                .filter(|it| is_numeric(it) || inputs.options.force_safety);
            let (binds, requires) = checked.partition(|it| {
                is_positive && (is_matched[mode_literal.template_index] || !is_numeric(it))
            });
            self.columns.push(LiteralColumn {
                literal: LiteralId::Mode(id as u32),
                input,
                cost_info: self.scorer.get_cost_info(input),
                rows,
                binds,
                requires,
            });
        }
        // Ordering rare literals first keeps the search tree small.
        let positive_row_count = self.positive_word_count * WORD_BITS;
        self.columns.sort_by_cached_key(|column| column.rows.count_ones(..positive_row_count));
    }

    fn add_bound_columns(
        &mut self,
        inputs: &MatrixInputs,
        layout: &VariableLayout,
        rows: &[Option<&BottomClause>],
    ) {
        let mut id = 0;
        for chain in inputs.bounds.chunk_by(|a, b| a.get_chain_key() == b.get_chain_key()) {
            let get_value = |row: usize| {
                Some((chain[0].measure_tightness(rows[row]?.numbers[chain[0].variable]?), row))
            };
            let values = (0..rows.len()).filter_map(get_value).sorted_unstable().collect_vec();
            let mut admitted = FixedBitSet::with_capacity(rows.len());
            admitted.extend(values.iter().map(|(_, row)| *row));
            let mut values = values.into_iter().peekable();
            for bound in chain {
                let limit = bound.measure_tightness(bound.value);
                values
                    .peeking_take_while(|(value, _)| *value < limit)
                    .for_each(|(_, row)| admitted.remove(row));
                let input = inputs.bound_inputs[id];
                let column = LiteralColumn {
                    literal: LiteralId::Bound(id as u32),
                    input,
                    cost_info: self.scorer.get_cost_info(input),
                    rows: admitted.clone(),
                    binds: VariableIndices::new(),
                    requires: [(layout.first_numeric + bound.variable) as u32]
                        .into_iter()
                        .collect(),
                };
                match self.columns.last().and_then(|last| {
                    self.compare_bounds(inputs.bounds, self.all_rows.as_slice(), last, &column)
                }) {
                    Some(DominantBound::Looser) => {}
                    Some(DominantBound::Tighter) => {
                        *self.columns.last_mut().expect("it was compared") = column
                    }
                    None => self.columns.push(column),
                }
                id += 1;
            }
        }
    }

    /// Returns which of two bounds dominates the other in all bodies that match only a subset of
    /// `rows`.
    pub fn compare_bounds(
        &self,
        bounds: &[NumericBound],
        rows: &[Word],
        looser: &LiteralColumn,
        tighter: &LiteralColumn,
    ) -> Option<DominantBound> {
        let (LiteralId::Bound(first), LiteralId::Bound(second)) = (looser.literal, tighter.literal)
        else {
            return None;
        };
        let is_comparable = bounds[first as usize].get_chain_key()
            == bounds[second as usize].get_chain_key()
            && looser.cost_info.is_additive
            && tighter.cost_info.is_additive
            && looser.cost_info.weight == tighter.cost_info.weight;
        let differs = |word_index: usize| {
            rows[word_index]
                & looser.rows.as_slice()[word_index]
                & !tighter.rows.as_slice()[word_index]
                != 0
        };
        if !is_comparable {
            None
        } else if !(0..self.positive_word_count).any(differs) {
            Some(DominantBound::Tighter)
        } else {
            (!(self.positive_word_count..rows.len()).any(differs)).then_some(DominantBound::Looser)
        }
    }
}

pub enum DominantBound {
    Looser,
    Tighter,
}
