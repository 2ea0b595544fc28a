//! Incremental evaluation of the scoring circuit for a body under one head, with a lower bound on
//! the cost of its extensions.

use std::ops::AddAssign;

use las_cover::{Circuit, Gate, Node, Polarity};
use rustc_hash::FxHashMap;

use super::scoring_circuit::{AMBIGUOUS_INVERSION, ScoringCircuit, to_linear_form};
use super::weights::MAX_COST;
use crate::Error;

/// A scoring circuit with its head fixed. Its atoms are the possible body literals.
pub struct IncrementalScorer {
    circuit: Circuit,
    /// For each node, the nodes that have it as an input, and the change in their sums when it
    /// becomes true.
    fanout: Vec<Vec<(u32, i64)>>,
    /// The change in the totals when each node becomes true.
    deltas: Vec<ScoreTotals>,
    inversion: Option<i64>,
    /// The gate and the target of each `intermediate` atom that can be true.
    intermediates: Vec<(Gate, usize)>,
    atom_nodes: FxHashMap<u32, usize>,
    cost_infos: FxHashMap<u32, LiteralCostInfo>,
    pub initial_state: ScorerState,
}

/// How a literal affects the score.
#[derive(Clone, Copy, Debug)]
pub struct LiteralCostInfo {
    /// Whether removing the literal never worsens a rule's scoring.
    pub is_monotone: bool,
    /// A lower bound on the cost that removing the literal saves, if it is monotone.
    pub min_cost: u64,
    /// The literal's direct contribution to [`ScoreTotals::signed_penalty`].
    pub weight: i64,
    /// Whether `weight` is the literal's only effect on the scoring.
    pub is_additive: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct ScoreTotals {
    /// The sum of the penalties, negated under `invert` so that higher is always worse.
    signed_penalty: i64,
    /// A lower bound on `signed_penalty` for any extension, excluding the negative weights of the
    /// added literals.
    lower_bound: i64,
    violation_count: i64,
    /// The number of violated constraints that no further literal can satisfy.
    permanent_violation_count: i64,
}

/// The state of the circuit for one body.
#[derive(Clone)]
pub struct ScorerState {
    /// A node is true if its slack is non-negative.
    slack: Vec<i64>,
    totals: ScoreTotals,
    pending_flips: Vec<(u32, i64)>,
}

impl IncrementalScorer {
    /// `map_input` returns the gate for each atom of `scoring_circuit`. `map_intermediate` returns
    /// the target and the polarity of each of its `intermediate` atoms.
    pub fn new(
        scoring_circuit: &ScoringCircuit,
        map_input: impl FnMut(&mut Circuit, u32) -> Gate,
        map_intermediate: impl Fn(usize) -> (usize, Polarity),
    ) -> Result<IncrementalScorer, Error> {
        let weighted = scoring_circuit
            .penalties
            .iter()
            .chain(&scoring_circuit.inversions)
            .map(|(gate, _)| *gate);
        let roots: Vec<Gate> = weighted
            .chain(scoring_circuit.intermediates.iter().map(|(gate, _)| *gate))
            .chain([scoring_circuit.is_allowed])
            .collect();
        let mut circuit = Circuit::default();
        let mut gates =
            circuit.import_gates(&scoring_circuit.circuit, &roots, map_input).into_iter();
        let mut take_terms = |terms: &[(Gate, i64)]| -> Vec<(Gate, i64)> {
            terms
                .iter()
                .zip(gates.by_ref())
                .map(|((_, weight), gate)| (gate, *weight))
                .filter(|it| it.0 != Gate::FALSE)
                .collect()
        };
        let mut penalties = take_terms(&scoring_circuit.penalties);
        let inversion = match take_terms(&scoring_circuit.inversions)[..] {
            [] => None,
            [(Gate::TRUE, number)] => Some(number.max(0)),
            _ => {
                return Err(Error {
                    message: AMBIGUOUS_INVERSION.into(),
                    origin: scoring_circuit.origin,
                });
            }
        };
        penalties
            .iter_mut()
            .filter(|_| inversion.is_some())
            .for_each(|(_, weight)| *weight = -*weight);
        let is_allowed = gates.next_back().unwrap_or(Gate::TRUE);
        let intermediates = gates.enumerate().map(|(index, gate)| (gate, map_intermediate(index)));
        let intermediates: Vec<_> = intermediates
            .filter(|(gate, (_, it))| *gate != Gate::FALSE && *it != Polarity::default())
            .collect();

        let mut scorer = IncrementalScorer::from_circuit(
            circuit,
            inversion,
            intermediates.iter().map(|(gate, (target, _))| (*gate, *target)).collect(),
        );
        let (constant, terms) = to_linear_form(&scorer.circuit, &penalties);
        scorer.add_deltas(constant, &terms, is_allowed);
        let preferred = intermediates.iter().flat_map(|(gate, (_, it))| {
            [it.is_positive.then_some(*gate), it.is_negative.then_some(!*gate)]
        });
        scorer.compute_cost_infos(
            constant,
            &terms,
            &preferred.flatten().chain([is_allowed]).collect::<Vec<_>>(),
        );
        Ok(scorer)
    }

    fn from_circuit(
        circuit: Circuit,
        inversion: Option<i64>,
        intermediates: Vec<(Gate, usize)>,
    ) -> IncrementalScorer {
        let node_count = circuit.iter_nodes().len();
        let values = circuit.evaluate_nodes(|_| false);
        let mut fanout = vec![Vec::new(); node_count];
        let mut atom_nodes = FxHashMap::default();
        let mut slack = vec![0; node_count];
        for (index, node) in circuit.iter_nodes().enumerate() {
            let mut connect_input = |gate: Gate, weight: i64| {
                fanout[gate.index()]
                    .push((index as u32, if gate.is_negated() { -weight } else { weight }));
                i64::from(gate.is_true(&values)) * weight
            };
            slack[index] = match node {
                Node::Atom(atom) => {
                    atom_nodes.insert(*atom, index);
                    -1
                }
                Node::And(gates) => gates.iter().map(|gate| connect_input(*gate, 1) - 1).sum(),
                Node::AtLeast(bound, terms) => {
                    terms.iter().map(|it| connect_input(it.0, it.1 as i64)).sum::<i64>()
                        - *bound as i64
                }
            };
        }
        let initial_state =
            ScorerState { slack, totals: ScoreTotals::default(), pending_flips: Vec::new() };
        let deltas = vec![ScoreTotals::default(); node_count];
        IncrementalScorer {
            circuit,
            fanout,
            deltas,
            inversion,
            intermediates,
            atom_nodes,
            cost_infos: FxHashMap::default(),
            initial_state,
        }
    }

    fn add_deltas(&mut self, constant: i64, terms: &[(Gate, i64)], is_allowed: Gate) {
        // For each node, whether a further literal can make it true, and whether it can make it
        // false.
        let mut possible_flips: Vec<[bool; 2]> = Vec::new();
        let can_flip = |possible_flips: &[[bool; 2]], gate: Gate, value: bool| {
            possible_flips[gate.index()][usize::from(gate.is_negated() == value)]
        };
        for node in self.circuit.iter_nodes() {
            let through_inputs = [true, false]
                .map(|value| node.iter_inputs().any(|gate| can_flip(&possible_flips, gate, value)));
            possible_flips.push(if matches!(node, Node::Atom(_)) {
                [true, false]
            } else {
                through_inputs
            });
        }
        self.add_delta(
            Gate::TRUE,
            ScoreTotals {
                signed_penalty: constant,
                lower_bound: constant,
                ..ScoreTotals::default()
            },
        );
        for &(gate, weight) in terms {
            let is_literal = matches!(self.circuit.get_node(gate), Node::Atom(_));
            let can_improve = !is_literal && can_flip(&possible_flips, gate, weight < 0);
            self.add_delta(gate, ScoreTotals { signed_penalty: weight, ..ScoreTotals::default() });
            let (gate, lower_bound) =
                if can_improve { (Gate::TRUE, weight.min(0)) } else { (gate, weight) };
            self.add_delta(gate, ScoreTotals { lower_bound, ..ScoreTotals::default() });
        }
        let constraints = match self.circuit.get_node(is_allowed) {
            Node::And(gates) if !is_allowed.is_negated() => gates.to_vec(),
            _ => vec![is_allowed],
        };
        for gate in constraints {
            let permanent_violation_count = i64::from(!can_flip(&possible_flips, gate, true));
            self.add_delta(
                !gate,
                ScoreTotals {
                    violation_count: 1,
                    permanent_violation_count,
                    ..ScoreTotals::default()
                },
            );
        }
    }

    /// Adds `totals` whenever `gate` is true.
    fn add_delta(&mut self, gate: Gate, totals: ScoreTotals) {
        if self.initial_state.is_true(gate) {
            self.initial_state.totals += totals;
        }
        self.deltas[gate.index()] += totals.scale_by(if gate.is_negated() { -1 } else { 1 });
    }

    fn compute_cost_infos(&mut self, constant: i64, terms: &[(Gate, i64)], preferred: &[Gate]) {
        let penalty_free = terms.iter().map(|(gate, weight)| gate.negate_if(*weight > 0));
        let polarities =
            self.circuit.compute_polarities(penalty_free.chain(preferred.iter().copied()));
        let non_cost_polarities = self.circuit.compute_polarities(preferred.iter().copied());
        // A negative sum is clamped to 0, in which case removing a literal would save nothing.
        let is_unclamped_sum = self.inversion.is_none()
            && constant + terms.iter().map(|it| it.1.min(0)).sum::<i64>() >= 0;
        for (&atom, &node) in &self.atom_nodes {
            let (weight, is_monotone) =
                (self.deltas[node].signed_penalty, !polarities[node].is_positive);
            let is_additive =
                self.fanout[node].is_empty() && non_cost_polarities[node] == Polarity::default();
            let min_cost = if is_monotone && is_unclamped_sum { weight.unsigned_abs() } else { 0 };
            self.cost_infos
                .insert(atom, LiteralCostInfo { is_monotone, min_cost, weight, is_additive });
        }
    }

    pub fn get_cost_info(&self, atom: u32) -> LiteralCostInfo {
        self.cost_infos.get(&atom).copied().unwrap_or(LiteralCostInfo {
            is_monotone: true,
            min_cost: 0,
            weight: 0,
            is_additive: true,
        })
    }

    /// Yields the targets of the `intermediate` atoms that some body can derive.
    pub fn iter_possible_intermediates(&self) -> impl Iterator<Item = usize> {
        self.intermediates.iter().map(|(_, target)| *target)
    }

    pub fn iter_true_intermediates(&self, state: &ScorerState) -> impl Iterator<Item = usize> {
        self.intermediates
            .iter()
            .filter(|(gate, _)| state.is_true(*gate))
            .map(|(_, target)| *target)
    }

    /// Adds the literal with input `atom` to the body in `state`, or removes it if present.
    pub fn toggle_literal(&self, state: &mut ScorerState, atom: u32) {
        let Some(&node) = self.atom_nodes.get(&atom) else { return };
        let direction = if state.slack[node] < 0 { 1 } else { -1 };
        state.slack[node] += direction;
        state.pending_flips.push((node as u32, direction));
        while let Some((node, direction)) = state.pending_flips.pop() {
            state.totals += self.deltas[node as usize].scale_by(direction);
            for &(parent, weight) in &self.fanout[node as usize] {
                let slack = &mut state.slack[parent as usize];
                let was_true = *slack >= 0;
                *slack += weight * direction;
                if was_true != (*slack >= 0) {
                    state.pending_flips.push((parent, if was_true { -1 } else { 1 }));
                }
            }
        }
    }

    /// Returns `None` if the scoring program rejects the body.
    pub fn compute_cost(&self, state: &ScorerState) -> Option<u64> {
        self.convert_to_cost(state.totals.signed_penalty)
            .filter(|_| state.totals.violation_count == 0)
    }

    /// Returns a lower bound on the cost of the body and its extensions. `negative_weight_sum` sums
    /// the negative weights of the literals that may be added. Returns `None` if the scoring
    /// program rejects them all.
    pub fn compute_min_cost(&self, state: &ScorerState, negative_weight_sum: i64) -> Option<u64> {
        self.convert_to_cost(state.totals.lower_bound + negative_weight_sum)
            .filter(|_| state.totals.permanent_violation_count == 0)
    }

    fn convert_to_cost(&self, signed_penalty: i64) -> Option<u64> {
        compute_rule_cost(
            if self.inversion.is_some() { -signed_penalty } else { signed_penalty },
            self.inversion,
        )
    }
}

/// Returns the cost of a rule whose penalties total `sum`. Only a positive sum can be inverted.
pub fn compute_rule_cost(sum: i64, inversion: Option<i64>) -> Option<u64> {
    let cost = match inversion {
        Some(number) => (sum > 0).then(|| number / sum)?,
        None => sum,
    };
    Some(cost.clamp(0, MAX_COST as i64) as u64)
}

impl ScorerState {
    fn is_true(&self, gate: Gate) -> bool {
        (self.slack[gate.index()] >= 0) != gate.is_negated()
    }
}

impl ScoreTotals {
    fn scale_by(self, factor: i64) -> ScoreTotals {
        ScoreTotals {
            signed_penalty: self.signed_penalty * factor,
            lower_bound: self.lower_bound * factor,
            violation_count: self.violation_count * factor,
            permanent_violation_count: self.permanent_violation_count * factor,
        }
    }
}

impl AddAssign for ScoreTotals {
    fn add_assign(&mut self, other: ScoreTotals) {
        self.signed_penalty += other.signed_penalty;
        self.lower_bound += other.lower_bound;
        self.violation_count += other.violation_count;
        self.permanent_violation_count += other.permanent_violation_count;
    }
}
