//! The covering objective: how deriving each target atom can change the score.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use las_cover::{Circuit, Constraint, Gate, Node};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::framework::problem::{HARD_WEIGHT, add_weights};

type ConstraintIndices = SmallVec<[u32; 4]>;

/// The covering problem without its rules. The atoms of `circuit` are the target atoms.
pub struct CoverObjective {
    pub circuit: Circuit,
    /// Constraints with equal gates are merged.
    pub constraints: Vec<Constraint>,
    /// The penalty that every hypothesis incurs, or [`HARD_WEIGHT`].
    pub unavoidable_penalty: u64,
    /// The targets that occur with positive polarity in some constraint.
    pub positive: FixedBitSet,
    /// The targets that occur with negative polarity in some constraint.
    pub negative: FixedBitSet,
    /// The targets that violate a hard constraint, whatever else is derived.
    pub hard_negative: FixedBitSet,
    positive_in: Vec<ConstraintIndices>,
    negative_in: Vec<ConstraintIndices>,
    /// The constraints that each target violates, whatever else is derived.
    conflicts: Vec<ConstraintIndices>,
}

impl CoverObjective {
    pub fn new(
        circuit: Circuit,
        constraints: impl IntoIterator<Item = Constraint>,
        target_count: usize,
    ) -> CoverObjective {
        let mut merged: IndexMap<Gate, u64, FxBuildHasher> = IndexMap::default();
        for Constraint { gate, penalty } in constraints {
            let weight = merged.entry(gate).or_default();
            *weight = add_weights(*weight, penalty.unwrap_or(HARD_WEIGHT));
        }
        let get_weight = |gate: Gate| merged.get(&gate).copied().unwrap_or(0);
        let unnegated_gates =
            merged.keys().filter(|gate| !gate.is_negated() && **gate != Gate::TRUE);
        let unavoidable_penalty = unnegated_gates.fold(get_weight(Gate::FALSE), |sum, &it| {
            add_weights(sum, get_weight(it).min(get_weight(!it)))
        });
        let to_constraint =
            |(gate, weight)| Constraint { gate, penalty: (weight < HARD_WEIGHT).then_some(weight) };
        let mut objective = CoverObjective {
            circuit,
            constraints: merged.into_iter().map(to_constraint).collect(),
            unavoidable_penalty,
            positive: FixedBitSet::with_capacity(target_count),
            negative: FixedBitSet::with_capacity(target_count),
            hard_negative: FixedBitSet::with_capacity(target_count),
            positive_in: vec![ConstraintIndices::new(); target_count],
            negative_in: vec![ConstraintIndices::new(); target_count],
            conflicts: vec![ConstraintIndices::new(); target_count],
        };
        objective.compute_polarities();
        objective
    }

    fn compute_polarities(&mut self) {
        let mut last_seen = vec![[usize::MAX; 4]; self.circuit.iter_nodes().len()];
        for (index, constraint) in self.constraints.iter().enumerate() {
            let mut worklist = vec![(constraint.gate, true)];
            while let Some((gate, must_hold)) = worklist.pop() {
                let seen = &mut last_seen[gate.index()]
                    [usize::from(gate.is_negated()) * 2 + usize::from(must_hold)];
                if std::mem::replace(seen, index) == index {
                    continue;
                }
                match self.circuit.get_node(gate) {
                    Node::Atom(target) if gate.is_negated() => {
                        self.negative_in[*target as usize].push(index as u32);
                        self.negative.insert(*target as usize);
                        if must_hold {
                            self.conflicts[*target as usize].push(index as u32);
                        }
                        if must_hold && constraint.penalty.is_none() {
                            self.hard_negative.insert(*target as usize);
                        }
                    }
                    Node::Atom(target) => {
                        self.positive_in[*target as usize].push(index as u32);
                        self.positive.insert(*target as usize);
                    }
                    node => {
                        let must_hold =
                            must_hold && !gate.is_negated() && matches!(node, Node::And(_));
                        worklist.extend(
                            node.iter_inputs()
                                .map(|input| (input.negate_if(gate.is_negated()), must_hold)),
                        );
                    }
                }
            }
        }
    }

    pub fn target_count(&self) -> usize {
        self.positive_in.len()
    }

    pub fn create_accumulator(&self) -> PenaltyAccumulator<'_> {
        PenaltyAccumulator {
            objective: self,
            last_counted: vec![0; self.constraints.len()],
            generation: 0,
            total: 0,
        }
    }
}

/// Sums the penalties of the constraints that depend on some targets, counting each constraint
/// once.
pub struct PenaltyAccumulator<'a> {
    objective: &'a CoverObjective,
    last_counted: Vec<u64>,
    generation: u64,
    total: u64,
}

impl PenaltyAccumulator<'_> {
    pub fn reset_total(&mut self) {
        self.generation += 1;
        self.total = 0;
    }

    /// Adds the penalties that may be incurred if `target` is no longer derived, and returns the
    /// total.
    pub fn add_missed_target(&mut self, target: usize) -> u64 {
        self.add_penalties(&self.objective.positive_in[target])
    }

    /// Whether additionally deriving `targets` can add a penalty above `limit`.
    pub fn may_exceed_limit(
        &mut self,
        targets: impl IntoIterator<Item = usize>,
        limit: u64,
    ) -> bool {
        self.reset_total();
        targets
            .into_iter()
            .any(|target| self.add_penalties(&self.objective.negative_in[target]) > limit)
    }

    /// Whether deriving `targets` necessarily incurs a penalty above `limit`.
    pub fn must_exceed_limit(
        &mut self,
        targets: impl IntoIterator<Item = usize>,
        limit: u64,
    ) -> bool {
        self.reset_total();
        targets
            .into_iter()
            .any(|target| self.add_penalties(&self.objective.conflicts[target]) > limit)
    }

    fn add_penalties(&mut self, constraints: &[u32]) -> u64 {
        for &constraint in constraints {
            if std::mem::replace(&mut self.last_counted[constraint as usize], self.generation)
                != self.generation
            {
                self.total = add_weights(
                    self.total,
                    self.objective.constraints[constraint as usize].penalty.unwrap_or(HARD_WEIGHT),
                );
            }
        }
        self.total
    }
}
