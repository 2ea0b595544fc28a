//! The problem with its atoms eliminated: conditions over rules only.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::{Circuit, Gate, Node, Polarity, Problem};

/// The penalty of a hard condition.
pub const HARD_WEIGHT: u64 = u64::MAX;

#[derive(Clone, Debug)]
pub struct CoverModel {
    pub rules: Vec<ModelRule>,
    /// In topological order: each refers only to conditions with lower indices.
    pub conditions: Vec<Condition>,
    /// The penalty for violating each condition.
    pub penalties: Vec<u64>,
    /// The sum of the penalties that every selection incurs.
    pub constant: u64,
    pub budget: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct ModelRule {
    /// The index in `Problem::rules`.
    pub id: usize,
    /// The amount that counts against the budget.
    pub size: u64,
    /// `size` plus the penalties that selecting this rule alone incurs.
    pub cost: u64,
}

/// Holds if every clause holds and none of `conflicting_rules` is selected.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Condition {
    pub clauses: Vec<Clause>,
    pub conflicting_rules: Vec<u32>,
}

/// Holds if one of `rules` is selected or one of `alternatives`, which are conditions, holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clause {
    pub rules: Vec<u32>,
    pub alternatives: Vec<u32>,
}

impl CoverModel {
    /// Returns `None` if a hard constraint is unsatisfiable.
    pub fn new(problem: &Problem) -> Option<CoverModel> {
        let atom_count = problem
            .rules
            .iter()
            .flat_map(|rule| &rule.atoms)
            .max()
            .map_or(0, |&atom| atom as usize + 1);
        let mut deriving_rules = vec![Vec::new(); atom_count];
        for (index, rule) in problem.rules.iter().enumerate() {
            rule.atoms.iter().for_each(|&atom| deriving_rules[atom as usize].push(index as u32));
        }
        let (circuit, roots) = eliminate_sums(problem);
        let mut builder = ModelBuilder::default();
        let mut images: Vec<[Option<u32>; 2]> = Vec::new();
        for (node, polarity) in
            circuit.iter_nodes().zip(circuit.compute_polarities(roots.iter().copied()))
        {
            let get_image = |gate: Gate| images[gate.index()][usize::from(gate.is_negated())];
            let get_rules =
                |atom: u32| deriving_rules.get(atom as usize).cloned().unwrap_or_default();
            let positive = polarity.is_positive.then(|| match node {
                Node::Atom(atom) => builder.add_disjunction(get_rules(*atom), []),
                _ => builder.add_conjunction(node.iter_inputs().map(get_image)),
            });
            let negative = polarity.is_negative.then(|| match node {
                Node::Atom(atom) => builder.add_condition(Condition {
                    clauses: Vec::new(),
                    conflicting_rules: get_rules(*atom),
                }),
                _ => builder
                    .add_disjunction(Vec::new(), node.iter_inputs().map(|gate| get_image(!gate))),
            });
            images.push([positive.flatten(), negative.flatten()]);
        }
        let constraints = roots.iter().zip(problem.constraints).map(|(root, constraint)| {
            (
                images[root.index()][usize::from(root.is_negated())],
                constraint.penalty.unwrap_or(HARD_WEIGHT),
            )
        });
        let rules = problem.rules.iter().enumerate().map(|(id, rule)| ModelRule {
            id,
            size: rule.cost,
            cost: rule.cost,
        });
        builder.build_model(rules.collect(), constraints, 0, problem.budget)
    }

    /// Returns the model restricted to the rules for which `keep` is true, or `None` if that is
    /// infeasible.
    pub fn restrict_rules(&self, keep: &[bool]) -> Option<CoverModel> {
        let mut rules = Vec::new();
        let mut new_indices = vec![None; self.rules.len()];
        for (index, rule) in self.rules.iter().enumerate().filter(|(index, _)| keep[*index]) {
            new_indices[index] = Some(rules.len() as u32);
            rules.push(*rule);
        }
        let remap_rules = |rules: &[u32]| {
            rules.iter().filter_map(|&rule| new_indices[rule as usize]).collect::<Vec<_>>()
        };
        let mut builder = ModelBuilder::default();
        let mut images: Vec<Option<u32>> = Vec::with_capacity(self.conditions.len());
        for condition in &self.conditions {
            let clauses = condition.clauses.iter().filter_map(|clause| {
                builder.build_clause(
                    remap_rules(&clause.rules),
                    clause.alternatives.iter().map(|&other| images[other as usize]),
                )
            });
            let condition = Condition {
                clauses: clauses.collect(),
                conflicting_rules: remap_rules(&condition.conflicting_rules),
            };
            images.push(builder.add_condition(condition));
        }
        builder.build_model(
            rules,
            images.into_iter().zip(self.penalties.iter().copied()),
            self.constant,
            self.budget,
        )
    }

    /// Returns a strict upper bound on every solution's score, excluding `constant`.
    pub fn compute_score_limit(&self) -> u64 {
        let penalties = self.penalties.iter().filter(|&&penalty| penalty != HARD_WEIGHT);
        self.rules.iter().map(|rule| &rule.cost).chain(penalties).sum::<u64>() + 1
    }

    /// Yields every clause with the index of its condition.
    pub fn iter_clauses(&self) -> impl Iterator<Item = (usize, &Clause)> {
        let conditions = self.conditions.iter().enumerate();
        conditions.flat_map(|(index, condition)| {
            condition.clauses.iter().map(move |clause| (index, clause))
        })
    }

    pub fn build_occurrences(&self) -> Occurrences {
        let mut occurrences = Occurrences {
            clause_conditions: Vec::new(),
            rule_clauses: vec![Vec::new(); self.rules.len()],
            rule_conflicts: vec![Vec::new(); self.rules.len()],
            parent_clauses: vec![Vec::new(); self.conditions.len()],
        };
        for (index, (condition_index, clause)) in self.iter_clauses().enumerate() {
            occurrences.clause_conditions.push(condition_index as u32);
            clause
                .rules
                .iter()
                .for_each(|&rule| occurrences.rule_clauses[rule as usize].push(index as u32));
            clause
                .alternatives
                .iter()
                .for_each(|&other| occurrences.parent_clauses[other as usize].push(index as u32));
        }
        for (index, condition) in self.conditions.iter().enumerate() {
            condition
                .conflicting_rules
                .iter()
                .for_each(|&rule| occurrences.rule_conflicts[rule as usize].push(index as u32));
        }
        occurrences
    }
}

/// Occurrence lists of a model. Clauses are numbered in the order of [`CoverModel::iter_clauses`].
pub struct Occurrences {
    /// The condition of each clause.
    pub clause_conditions: Vec<u32>,
    /// The clauses that contain each rule.
    pub rule_clauses: Vec<Vec<u32>>,
    /// The conditions that each rule conflicts with.
    pub rule_conflicts: Vec<Vec<u32>>,
    /// The clauses in which each condition is an alternative.
    pub parent_clauses: Vec<Vec<u32>>,
}

fn eliminate_sums(problem: &Problem) -> (Circuit, Vec<Gate>) {
    let iter_roots = || problem.constraints.iter().map(|constraint| constraint.gate);
    let mut circuit = Circuit::default();
    let mut images: Vec<Gate> = Vec::new();
    for (node, polarity) in
        problem.circuit.iter_nodes().zip(problem.circuit.compute_polarities(iter_roots()))
    {
        images.push(match node {
            _ if polarity == Polarity::default() => Gate::TRUE,
            Node::Atom(atom) => circuit.add_atom(*atom),
            Node::And(gates) => circuit.add_and(gates.iter().map(|gate| gate.map_node(&images))),
            Node::AtLeast(bound, terms) => {
                let terms: Vec<_> =
                    terms.iter().map(|term| (term.0.map_node(&images), term.1)).collect();
                circuit.encode_at_least(*bound, &terms)
            }
        });
    }
    (circuit, iter_roots().map(|root| root.map_node(&images)).collect())
}

/// Simplifies conditions and merges equal ones. `None` represents an unsatisfiable condition.
#[derive(Default)]
struct ModelBuilder {
    conditions: IndexSet<Condition, FxBuildHasher>,
}

impl ModelBuilder {
    /// Conditions with more clauses are referenced instead of copied, so that the model stays
    /// linear in the size of a deep circuit.
    const MAX_COPIED_CLAUSES: usize = 256;

    fn add_conjunction(&mut self, operands: impl IntoIterator<Item = Option<u32>>) -> Option<u32> {
        let mut merged = Condition::default();
        for operand in operands {
            let condition = &self.conditions[operand? as usize];
            if condition.clauses.len() > Self::MAX_COPIED_CLAUSES
                && merged.clauses.len() > Self::MAX_COPIED_CLAUSES
            {
                merged.clauses.push(Clause { rules: Vec::new(), alternatives: vec![operand?] });
                continue;
            }
            merged.clauses.extend_from_slice(&condition.clauses);
            merged.conflicting_rules.extend_from_slice(&condition.conflicting_rules);
        }
        self.add_condition(merged)
    }

    fn add_disjunction(
        &mut self,
        rules: Vec<u32>,
        operands: impl IntoIterator<Item = Option<u32>>,
    ) -> Option<u32> {
        let clause = self.build_clause(rules, operands);
        if let Some(Clause { rules, alternatives }) = &clause
            && let ([], [only]) = (&rules[..], &alternatives[..])
        {
            return Some(*only);
        }
        self.add_condition(Condition {
            clauses: Vec::from_iter(clause),
            conflicting_rules: Vec::new(),
        })
    }

    /// Returns `None` if the clause always holds.
    fn build_clause(
        &self,
        rules: Vec<u32>,
        operands: impl IntoIterator<Item = Option<u32>>,
    ) -> Option<Clause> {
        let mut merged = Clause { rules, alternatives: Vec::new() };
        for operand in operands.into_iter().flatten() {
            let condition = &self.conditions[operand as usize];
            match (&condition.clauses[..], &condition.conflicting_rules[..]) {
                ([], []) => return None,
                ([clause], []) if clause.alternatives.is_empty() => {
                    merged.rules.extend_from_slice(&clause.rules)
                }
                _ => merged.alternatives.push(operand),
            }
        }
        sort_and_dedup(&mut merged.rules);
        sort_and_dedup(&mut merged.alternatives);
        Some(merged)
    }

    fn add_condition(&mut self, mut condition: Condition) -> Option<u32> {
        sort_and_dedup(&mut condition.conflicting_rules);
        for clause in &mut condition.clauses {
            clause.rules.retain(|rule| condition.conflicting_rules.binary_search(rule).is_err());
            if clause.rules.is_empty() && clause.alternatives.is_empty() {
                return None;
            }
        }
        sort_and_dedup(&mut condition.clauses);
        Some(self.conditions.insert_full(condition).0 as u32)
    }

    fn build_model(
        self,
        mut rules: Vec<ModelRule>,
        constraints: impl Iterator<Item = (Option<u32>, u64)>,
        mut constant: u64,
        budget: Option<u64>,
    ) -> Option<CoverModel> {
        let mut penalties = vec![0u64; self.conditions.len()];
        for (condition, penalty) in constraints {
            let Some(index) = condition.map(|index| index as usize) else {
                constant += Some(penalty).filter(|&penalty| penalty != HARD_WEIGHT)?;
                continue;
            };
            match (
                &self.conditions[index].clauses[..],
                &self.conditions[index].conflicting_rules[..],
            ) {
                ([], []) => {}
                ([], [rule]) if penalty != HARD_WEIGHT => rules[*rule as usize].cost += penalty,
                _ => penalties[index] = penalties[index].saturating_add(penalty),
            }
        }
        let mut used: Vec<bool> = penalties.iter().map(|&penalty| penalty > 0).collect();
        for (index, condition) in self.conditions.iter().enumerate().rev() {
            if used[index] {
                let alternatives = condition.clauses.iter().flat_map(|clause| &clause.alternatives);
                alternatives.for_each(|&other| used[other as usize] = true);
            }
        }
        let mut model =
            CoverModel { rules, conditions: Vec::new(), penalties: Vec::new(), constant, budget };
        let mut new_indices = vec![0; used.len()];
        for (index, mut condition) in
            self.conditions.into_iter().enumerate().filter(|(index, _)| used[*index])
        {
            let alternatives =
                condition.clauses.iter_mut().flat_map(|clause| &mut clause.alternatives);
            alternatives.for_each(|other| *other = new_indices[*other as usize]);
            new_indices[index] = model.conditions.len() as u32;
            model.conditions.push(condition);
            model.penalties.push(penalties[index]);
        }
        Some(model)
    }
}

fn sort_and_dedup<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}
