//! Compiles a ground program to a circuit: each atom becomes a gate over the program's inputs.

use las_cover::{Circuit, Gate};
use las_ground::{Atom, GroundLiteral, GroundRule, PropositionalProgram, find_sccs};

/// A program with its atoms in topological order.
///
/// A stratified program has one answer set for each input. In any other, fixing the truth of its
/// *guessed* atoms leaves one candidate model, which is an answer set if it agrees with the guess.
pub struct CircuitCompiler<'a> {
    program: &'a PropositionalProgram,
    /// The rules that derive each atom.
    definitions: Vec<Vec<u32>>,
    components: Vec<Vec<Atom>>,
    component_indices: Vec<u32>,
    /// Whether each atom occurs in a choice or disjunctive head, or negated inside a loop.
    pub is_guessed: Vec<bool>,
}

/// The gate of each atom, and the gate that is true if the atoms form an answer set.
pub struct ProgramGates {
    pub atoms: Vec<Gate>,
    pub is_answer_set: Gate,
}

impl ProgramGates {
    pub fn get_literal_gate(&self, literal: GroundLiteral) -> Gate {
        self.atoms[literal.atom() as usize].negate_if(!literal.is_positive())
    }
}

impl<'a> CircuitCompiler<'a> {
    pub fn new(program: &'a PropositionalProgram, atom_count: usize) -> CircuitCompiler<'a> {
        let mut definitions = vec![Vec::new(); atom_count];
        let mut dependencies = vec![Vec::new(); atom_count];
        let mut is_guessed = vec![false; atom_count];
        for (index, rule) in program.iter_rules().enumerate() {
            for &atom in rule.head {
                definitions[atom as usize].push(index as u32);
                dependencies[atom as usize]
                    .extend(rule.body.iter().map(|(literal, _)| literal.atom()));
                is_guessed[atom as usize] |= rule.is_choice || rule.head.len() > 1;
            }
        }
        let components = find_sccs(&dependencies);
        let mut component_indices = vec![0; atom_count];
        for (index, component) in components.iter().enumerate() {
            component.iter().for_each(|&atom| component_indices[atom as usize] = index as u32);
        }
        for rule in program.iter_rules() {
            for (literal, _) in rule.body.iter().filter(|(literal, _)| !literal.is_positive()) {
                let atom = literal.atom() as usize;
                is_guessed[atom] |= rule
                    .head
                    .iter()
                    .any(|&head| component_indices[head as usize] == component_indices[atom]);
            }
        }
        CircuitCompiler { program, definitions, components, component_indices, is_guessed }
    }

    /// Yields one atom of each strongly connected component with more than `size` atoms.
    pub fn find_large_loops(&self, size: usize) -> impl Iterator<Item = Atom> {
        self.components
            .iter()
            .filter(move |component| component.len() > size)
            .map(|component| component[0])
    }

    /// Whether two atoms of a disjunctive head depend on each other, in which case the circuit is
    /// not exact.
    pub fn has_head_cycle(&self, rule: &GroundRule) -> bool {
        let get_component = |index: usize| self.component_indices[rule.head[index] as usize];
        !rule.is_choice
            && (1..rule.head.len()).any(|index| {
                (0..index).any(|previous| get_component(previous) == get_component(index))
            })
    }

    /// `inputs` has a gate for each atom, which is true if the atom is added as a fact. `guessed`
    /// gives the truth of the guessed atoms, and of the atoms that satisfy `is_fixed`, whose rules
    /// are skipped.
    pub fn compile_gates(
        &self,
        circuit: &mut Circuit,
        inputs: &[Gate],
        guessed: impl Fn(Atom) -> bool + Copy,
        is_fixed: impl Fn(Atom) -> bool,
    ) -> ProgramGates {
        let mut gates =
            ProgramGates { atoms: vec![Gate::FALSE; inputs.len()], is_answer_set: Gate::TRUE };
        let mut checks = Vec::new();
        for component in &self.components {
            if is_fixed(component[0]) {
                component
                    .iter()
                    .for_each(|&atom| gates.atoms[atom as usize] = Gate::constant(guessed(atom)));
                continue;
            }
            // A derivation in a loop has at most as many steps as the loop has atoms.
            for _ in 0..component.len() {
                let mut has_changed = false;
                for &atom in component {
                    let rules = self.definitions[atom as usize]
                        .iter()
                        .map(|&rule| self.program.get_rule(rule as usize));
                    let mut supports: Vec<Gate> = rules
                        .map(|it| self.compile_support(circuit, &gates, &it, atom, guessed))
                        .collect();
                    supports.push(inputs[atom as usize]);
                    let gate = circuit.add_or(supports);
                    has_changed |= std::mem::replace(&mut gates.atoms[atom as usize], gate) != gate;
                }
                if !has_changed {
                    break;
                }
            }
            let guesses = component.iter().filter(|&&atom| self.is_guessed[atom as usize]);
            checks.extend(
                guesses
                    .map(|&atom| gates.get_literal_gate(GroundLiteral::new(atom, guessed(atom)))),
            );
        }
        for rule in self.program.iter_rules().filter(|rule| rule.head.is_empty() && !rule.is_choice)
        {
            checks.push(!compile_body(circuit, &rule, |literal| gates.get_literal_gate(literal)));
        }
        gates.is_answer_set = circuit.add_and(checks);
        gates
    }

    fn compile_support(
        &self,
        circuit: &mut Circuit,
        gates: &ProgramGates,
        rule: &GroundRule,
        atom: Atom,
        guessed: impl Fn(Atom) -> bool,
    ) -> Gate {
        let is_applicable = if rule.is_choice {
            guessed(atom)
        } else {
            rule.head.iter().all(|&other| other == atom || !guessed(other))
        };
        if !is_applicable {
            return Gate::FALSE;
        }
        compile_body(circuit, rule, |literal| {
            let is_in_loop = self.component_indices[literal.atom() as usize]
                == self.component_indices[atom as usize];
            if is_in_loop && !literal.is_positive() {
                Gate::constant(!guessed(literal.atom()))
            } else {
                gates.get_literal_gate(literal)
            }
        })
    }
}

fn compile_body(
    circuit: &mut Circuit,
    rule: &GroundRule,
    get_gate: impl Fn(GroundLiteral) -> Gate,
) -> Gate {
    match rule.body {
        [(literal, weight)] if *weight == rule.bound => get_gate(*literal),
        _ if rule.has_conjunctive_body() => {
            circuit.add_and(rule.body.iter().map(|(literal, _)| get_gate(*literal)))
        }
        _ => circuit.add_at_least(
            rule.bound.into(),
            rule.body.iter().map(|(literal, weight)| (get_gate(*literal), i64::from(*weight))),
        ),
    }
}
