//! Compiles `#bias` and `#final_bias`, each grounded once, to circuits that score any rule or
//! hypothesis.

use indexmap::IndexMap;
use las_clingo::{Identifier, Symbol};
use las_cover::{Circuit, Gate, Node};
use las_ground::{GroundContext, Grounder, Predicate, SpaceSignature, Truth};
use las_syntax::{Atom, Literal, Sign, Term, TermKind, UnaryOperator};
use las_task::Origin;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::desugar::as_bound;
use super::scoring_program::{CostTuple, ScoringProgram, make_predicate, merge_bound_joins};
use crate::Error;
use crate::covering::circuit_compiler::CircuitCompiler;

/// A scoring program compiled to a circuit whose atoms are the program's inputs.
pub struct ScoringCircuit {
    pub circuit: Circuit,
    /// True if the program's constraints hold.
    pub is_allowed: Gate,
    /// The cost tuples of `penalty/2` and of weak constraints, with their weights.
    pub penalties: Vec<(Gate, i64)>,
    /// For each of `penalties`, its tuple and the atoms that contribute it.
    pub cost_atoms: Vec<(CostTuple, Vec<Symbol>)>,
    /// The `max_penalty/1` atoms, with their numbers.
    pub budgets: Vec<(Gate, i64)>,
    /// The `invert/1` atoms, with their numbers.
    pub inversions: Vec<(Gate, i64)>,
    /// The `intermediate/1` atoms.
    pub intermediates: Vec<(Gate, Symbol)>,
    pub origin: Option<Origin>,
}

impl ScoringCircuit {
    /// The circuit's atoms are indices into `inputs`.
    pub fn new(program: &ScoringProgram, inputs: &[Symbol]) -> Result<ScoringCircuit, Error> {
        let origin = program.origin;
        let rules: Vec<_> = program.rules.iter().map(|it| merge_bound_joins(&it.value)).collect();
        let to_error = |message: String| Error { message, origin };
        let mut heads: Vec<Predicate> = Vec::new();
        for predicate in inputs.iter().map(|atom| Predicate::from_atom(*atom)) {
            heads.extend((!heads.contains(&predicate)).then_some(predicate));
        }
        let context =
            Grounder::new(&rules, [], &SpaceSignature { heads, ..SpaceSignature::default() })
                .and_then(|grounder| grounder.ground_with_learnable(&[], inputs))
                .map_err(|error| to_error(error.to_string()))?;
        let compiler = CircuitCompiler::new(&context.program, context.atom_count());
        if compiler.is_guessed.contains(&true) {
            return Err(to_error(AMBIGUOUS_SCORE.into()));
        }
        let mut circuit = Circuit::default();
        let mut gates = vec![Gate::FALSE; context.atom_count()];
        for (index, input) in inputs.iter().enumerate() {
            if let Truth::Open(atom) =
                context.get_truth(Predicate::from_atom(*input), input.arguments())
            {
                gates[atom as usize] = circuit.add_atom(index as u32);
            }
        }
        let gates = compiler.compile_gates(&mut circuit, &gates, |_| false, |_| false);
        let outputs = |predicate| iter_outputs(&context, &gates.atoms, predicate);
        let numbered = |name| {
            outputs(make_predicate(name, 1))
                .map(|(gate, atom)| Ok((gate, program.evaluate_first_argument(atom)?)))
                .collect::<Result<Vec<_>, Error>>()
        };
        let costs = outputs(make_predicate("penalty", 2)).chain(outputs(program.weak_predicate()));
        let (mut penalties, mut cost_atoms) = (Vec::new(), Vec::new());
        for (tuple, cost_entries) in program.group_costs(costs.map(|entry| (entry, entry.1)))? {
            penalties
                .push((circuit.add_or(cost_entries.iter().map(|(gate, _)| *gate)), tuple.weight));
            cost_atoms.push((tuple, cost_entries.into_iter().map(|(_, atom)| atom).collect()));
        }
        Ok(ScoringCircuit {
            is_allowed: gates.is_answer_set,
            penalties,
            cost_atoms,
            budgets: if program.is_final { numbered("max_penalty")? } else { Vec::new() },
            inversions: if program.is_final { Vec::new() } else { numbered("invert")? },
            intermediates: outputs(make_predicate("intermediate", 1)).collect(),
            circuit,
            origin,
        })
    }
}

pub const AMBIGUOUS_SCORE: &str = "a scoring program must give one score, so it cannot contain a choice, disjunction or loop through `not`";
pub const AMBIGUOUS_INVERSION: &str =
    "#bias must give the rules of a head one `invert` or none, whatever their bodies";

fn iter_outputs(
    context: &GroundContext,
    gates: &[Gate],
    predicate: Predicate,
) -> impl Iterator<Item = (Gate, Symbol)> {
    context.get_table(predicate).into_iter().flat_map(|table| table.iter_rows()).map(
        move |(arguments, truth)| {
            let gate =
                if let Truth::Open(atom) = truth { gates[atom as usize] } else { Gate::TRUE };
            (gate, predicate.build_atom(arguments))
        },
    )
}

/// Rewrites the sum of `terms` as a constant plus weights on distinct non-negated gates. "Exactly
/// n" becomes "at least n" minus "at least n + 1", which exposes that a count-based cost is
/// monotone.
pub fn to_linear_form(circuit: &Circuit, terms: &[(Gate, i64)]) -> (i64, Vec<(Gate, i64)>) {
    let mut weights: IndexMap<Gate, i64, FxBuildHasher> = IndexMap::default();
    let mut worklist: Vec<(Gate, i64)> = terms.iter().rev().copied().collect();
    while let Some((gate, weight)) = worklist.pop() {
        if gate.is_negated() {
            worklist.extend([(Gate::TRUE, weight), (!gate, -weight)]);
        } else if let Some((lower, higher)) = as_difference(circuit, gate) {
            worklist.extend([(lower, weight), (higher, -weight)]);
        } else {
            *weights.entry(gate).or_default() += weight;
        }
    }
    let constant = weights.swap_remove(&Gate::TRUE).unwrap_or(0);
    (constant, weights.into_iter().filter(|(_, weight)| *weight != 0).collect())
}

/// Returns two threshold gates on one sum, if `gate` means that the first is reached and the second
/// is not.
fn as_difference(circuit: &Circuit, gate: Gate) -> Option<(Gate, Gate)> {
    let Node::And(inputs) = circuit.get_node(gate) else { return None };
    let (lower, higher) = match inputs[..] {
        [a, b] | [b, a] if !a.is_negated() && b.is_negated() => (a, !b),
        _ => return None,
    };
    let Node::AtLeast(bound, terms) = circuit.get_node(lower) else { return None };
    let is_implied = match circuit.get_node(higher) {
        Node::AtLeast(other_bound, other_terms) => other_bound >= bound && other_terms == terms,
        Node::And(gates) => terms.iter().all(|(gate, _)| gates.binary_search(gate).is_ok()),
        Node::Atom(_) => false,
    };
    is_implied.then_some((lower, higher))
}

/// Assigns indices to the input atoms of a scoring program.
#[derive(Default)]
pub struct ScoringInputs {
    pub atoms: Vec<Symbol>,
    indices: FxHashMap<Symbol, u32>,
}

impl ScoringInputs {
    pub fn intern_atom(&mut self, atom: Symbol) -> u32 {
        *self.indices.entry(atom).or_insert_with(|| {
            self.atoms.push(atom);
            self.atoms.len() as u32 - 1
        })
    }
}

/// Returns the `in_head` atom for `head`, whose variables are named as in a learned rule.
pub fn build_in_head_atom(head: &Term) -> Symbol {
    build_function("in_head", &[reify_term(head)])
}

pub fn build_in_body_atom(literal: &Literal) -> Symbol {
    let to_string_symbol = |it: &dyn ToString| reify_term(&Term::string(it.to_string().trim()));
    let positive = match &literal.atom {
        Atom::Symbolic(atom) => reify_term(atom),
        Atom::Comparison(left, guards) => {
            let (relation, right) =
                (to_string_symbol(&guards[0].relation), reify_term(&guards[0].term));
            let is_numeric = as_bound(literal)
                .is_some_and(|(variable, ..)| variable.to_string().starts_with("V_"));
            let arguments = if is_numeric {
                [reify_term(left), relation, right]
            } else {
                [relation, reify_term(left), right]
            };
            build_function("binop", &arguments)
        }
        Atom::Boolean(value) => to_string_symbol(value),
    };
    build_function(
        "in_body",
        &[if literal.sign == Sign::Positive {
            positive
        } else {
            build_function("neg", &[positive])
        }],
    )
}

/// Reifies `term` for `#bias`: variable `V0` becomes `v_a_r0`, and `V_0_t` becomes `n_v_a_r_0_t`.
fn reify_term(term: &Term) -> Symbol {
    let to_string_symbol = |to_string_symbol: &str| reify_term(&Term::string(to_string_symbol));
    las_ground::evaluate_term(term).unwrap_or_else(|| match &term.kind {
        TermKind::Variable(name) if name.starts_with("V_") => {
            build_function(&format!("n_v_a_r{}", &name[1..]), &[])
        }
        TermKind::Variable(name) => build_function(&format!("v_a_r{}", &name[1..]), &[]),
        TermKind::Function(name, arguments) => {
            build_function(name, &arguments.iter().map(reify_term).collect::<Vec<_>>())
        }
        TermKind::Binary(operator, left, right) => build_function(
            "binop",
            &[to_string_symbol(operator.symbol()), reify_term(left), reify_term(right)],
        ),
        TermKind::Unary(operator, operand) => {
            let operand = reify_term(operand);
            match (operator, operand.name()) {
                (UnaryOperator::Minus, Some(name)) => {
                    Symbol::function(name, operand.arguments(), !operand.is_negated())
                }
                _ => build_function(
                    "unop",
                    &[
                        to_string_symbol(if *operator == UnaryOperator::Absolute {
                            "|"
                        } else {
                            "~"
                        }),
                        operand,
                    ],
                ),
            }
        }
        _ => to_string_symbol(&term.to_string().replace('\0', "")),
    })
}

pub fn build_function(name: &str, arguments: &[Symbol]) -> Symbol {
    Symbol::function(Identifier::new(name), arguments, false)
}
