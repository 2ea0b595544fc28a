//! Compiles the examples to a circuit over the atoms that learned rules derive, by the splitting
//! set theorem.
//!
//! The program of a context splits into a *bottom*, which depends on no learned head, and a *top*.
//! Learned bodies depend only on the bottom. A *bottom model* is one of its answer sets, projected
//! onto the atoms that bodies can use, and a *target atom* is a head atom in one bottom model. A
//! rule derives a fixed set of targets independently of the other rules, and an example is covered
//! exactly if its gate over the targets is true.

use std::ops::ControlFlow;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use las_clingo::{Control, Literal, Symbol};
use las_cover::{Circuit, Gate};
use las_ground::{Atom, GroundContext, GroundLiteral, Predicate, Truth};
use las_task::{Example, Polarity};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::circuit_compiler::CircuitCompiler;
use crate::framework::context::{SearchContext, SearchResult};

pub struct CoverageCircuit {
    pub contexts: Vec<Arc<GroundContext>>,
    pub models: Vec<BottomModel>,
    /// The targets that some example depends on. They are the atoms of `circuit`.
    pub targets: Vec<TargetAtom>,
    pub circuit: Circuit,
    /// For each example, the gate that is true if it is covered.
    pub covered: Vec<Gate>,
}

pub struct BottomModel {
    pub context_index: usize,
    /// The true open atoms, among those that bodies can use.
    atoms: FixedBitSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetAtom {
    pub model_index: u32,
    /// `None` represents the empty head of a constraint.
    pub atom: Option<Symbol>,
}

/// What learned rules can depend on and derive, and the limits of the compilation.
pub struct SplittingParams {
    pub body_predicates: Vec<Predicate>,
    pub has_constraints: bool,
    /// The maximum number of projected answer sets per example.
    pub max_models: usize,
    /// The maximum number of atoms in a loop of the top. The circuit unrolls a loop once per atom.
    pub max_loop_size: usize,
}

impl BottomModel {
    pub fn satisfies_literal(&self, literal: GroundLiteral) -> bool {
        self.atoms.contains(literal.atom() as usize) == literal.is_positive()
    }

    pub fn is_true(&self, truth: Truth) -> bool {
        match truth {
            Truth::Open(atom) => self.satisfies_literal(GroundLiteral::positive(atom)),
            determined => determined == Truth::Fact,
        }
    }
}

impl CoverageCircuit {
    /// `groups` lists the examples of each context. The inner `Err` is the index of an example that
    /// exceeds a limit.
    pub fn new(
        examples: &[Example],
        groups: &[Vec<usize>],
        contexts: Vec<Arc<GroundContext>>,
        params: &SplittingParams,
        search: &SearchContext,
    ) -> SearchResult<Result<CoverageCircuit, usize>> {
        let compiled_contexts = contexts.par_iter().zip(groups).map(|(context, group)| {
            search.check_cancelled().map_err(Err)?;
            ProgramSplitter::new(context, params)
                .compile_examples(examples, group, search)
                .map_err(Err)?
                .map_err(Ok)
        });
        let compiled_contexts =
            match compiled_contexts.collect::<Result<Vec<ContextCircuit>, SearchResult<usize>>>() {
                Ok(compiled_contexts) => compiled_contexts,
                Err(error) => return error.map(Err),
            };
        let mut merged = CoverageCircuit {
            contexts,
            models: Vec::new(),
            targets: Vec::new(),
            circuit: Circuit::default(),
            covered: vec![Gate::TRUE; examples.len()],
        };
        for (context, (compiled, group)) in compiled_contexts.into_iter().zip(groups).enumerate() {
            let gates = merged.circuit.import_gates(
                &compiled.circuit,
                &compiled.extended,
                |circuit, target| {
                    let target = compiled.targets[target as usize];
                    merged.targets.push(TargetAtom {
                        model_index: target.model_index + merged.models.len() as u32,
                        ..target
                    });
                    circuit.add_atom(merged.targets.len() as u32 - 1)
                },
            );
            for (&example, gate) in group.iter().zip(gates) {
                merged.covered[example] =
                    gate.negate_if(examples[example].polarity == Polarity::Negative);
            }
            merged.models.extend(
                compiled
                    .models
                    .into_iter()
                    .map(|atoms| BottomModel { context_index: context, atoms }),
            );
        }
        Ok(Ok(merged))
    }
}

/// The bottom models, targets and gates of one context, numbered locally.
#[derive(Default)]
struct ContextCircuit {
    models: IndexSet<FixedBitSet, FxBuildHasher>,
    targets: IndexSet<TargetAtom, FxBuildHasher>,
    circuit: Circuit,
    /// For each example, the gate that is true if an answer set extends it.
    extended: Vec<Gate>,
}

struct ProgramSplitter<'a> {
    context: &'a GroundContext,
    params: &'a SplittingParams,
    compiler: CircuitCompiler<'a>,
    /// The open atoms that bodies can use.
    body_atoms: Vec<Atom>,
    compiled: ContextCircuit,
}

impl<'a> ProgramSplitter<'a> {
    fn new(context: &'a GroundContext, params: &'a SplittingParams) -> Self {
        let is_body_atom =
            |symbol: Symbol| params.body_predicates.contains(&Predicate::from_atom(symbol));
        let body_atoms = (0..context.atom_count())
            .filter(|&atom| context.symbols[atom].is_some_and(is_body_atom));
        ProgramSplitter {
            context,
            params,
            compiler: CircuitCompiler::new(&context.program, context.atom_count()),
            body_atoms: body_atoms.map(|atom| atom as Atom).collect(),
            compiled: ContextCircuit::default(),
        }
    }

    fn compile_examples(
        mut self,
        examples: &[Example],
        group: &[usize],
        search: &SearchContext,
    ) -> SearchResult<Result<ContextCircuit, usize>> {
        let encode_example = |index: usize| {
            self.context
                .encode_interpretation(&examples[index].inclusions, &examples[index].exclusions)
        };
        let extensions: Vec<_> = group.iter().map(|&index| encode_example(index)).collect();
        let is_top = find_top_atoms(self.context);
        if self
            .compiler
            .find_large_loops(self.params.max_loop_size)
            .any(|atom| is_top[atom as usize])
        {
            return Ok(Err(group[0]));
        }
        if !self.compiler.is_guessed.contains(&true) {
            self.compile_stratified(&extensions);
            return Ok(Ok(self.compiled));
        }
        self.body_atoms.retain(|&atom| !is_top[atom as usize]);
        let mut enumerator = ModelEnumerator::new(&self, is_top)?;
        for (extension, &index) in extensions.iter().zip(group) {
            let Some(extension) = extension else {
                self.compiled.extended.push(Gate::FALSE);
                continue;
            };
            let Some(models) =
                enumerator.enumerate_models(extension, self.params.max_models, search)?
            else {
                return Ok(Err(index));
            };
            let mut disjuncts = Vec::new();
            for model in &models {
                search.check_cancelled()?;
                disjuncts.push(self.compile_model(&enumerator, model, extension));
            }
            self.compiled.extended.push(self.compiled.circuit.add_or(disjuncts));
        }
        Ok(Ok(self.compiled))
    }

    fn compile_stratified(&mut self, extensions: &[Option<Vec<GroundLiteral>>]) {
        let (inputs, is_allowed) = self.build_input_gates(0);
        let gates =
            self.compiler.compile_gates(&mut self.compiled.circuit, &inputs, |_| false, |_| false);
        self.intern_model(|atom| gates.atoms[atom as usize] == Gate::TRUE);
        for extension in extensions {
            self.compiled.extended.push(extension.as_ref().map_or(Gate::FALSE, |literals| {
                let literals = literals.iter().map(|&literal| gates.get_literal_gate(literal));
                self.compiled.circuit.add_and(literals.chain([gates.is_answer_set, is_allowed]))
            }));
        }
    }

    /// Returns the gate that is true if an answer set contains `extension` and agrees with `model`
    /// on the guessed atoms.
    fn compile_model(
        &mut self,
        enumerator: &ModelEnumerator,
        model: &FixedBitSet,
        extension: &[GroundLiteral],
    ) -> Gate {
        let is_true = |atom: Atom| model.contains(atom as usize);
        let model_index = self.intern_model(is_true);
        let (inputs, is_allowed) = self.build_input_gates(model_index);
        let circuit = &mut self.compiled.circuit;
        if enumerator.enumerates_inputs {
            let input_literals = inputs
                .iter()
                .enumerate()
                .map(|(atom, gate)| gate.negate_if(!model.contains(inputs.len() + atom)));
            return circuit.add_and(input_literals.chain([is_allowed]));
        }
        let gates = self
            .compiler
            .compile_gates(circuit, &inputs, is_true, |atom| !enumerator.is_top[atom as usize]);
        circuit.add_and(
            extension
                .iter()
                .map(|&literal| gates.get_literal_gate(literal))
                .chain([gates.is_answer_set, is_allowed]),
        )
    }

    fn intern_model(&mut self, is_true: impl Fn(Atom) -> bool) -> u32 {
        let mut atoms =
            FixedBitSet::with_capacity(self.body_atoms.last().map_or(0, |&atom| atom as usize + 1));
        self.body_atoms.iter().for_each(|&atom| atoms.set(atom as usize, is_true(atom)));
        self.compiled.models.insert_full(atoms).0 as u32
    }

    /// Returns, for each atom, the gate "a learned rule derives it in `model_index`", and the gate
    /// "no learned constraint is violated".
    fn build_input_gates(&mut self, model_index: u32) -> (Vec<Gate>, Gate) {
        let ContextCircuit { targets, circuit, .. } = &mut self.compiled;
        let mut build_target_gate = |is_possible: bool, atom: Option<Symbol>| {
            if is_possible {
                circuit.add_atom(targets.insert_full(TargetAtom { model_index, atom }).0 as u32)
            } else {
                Gate::FALSE
            }
        };
        let atoms = self.context.is_learnable.iter().zip(&self.context.symbols);
        let inputs =
            atoms.map(|(&is_learnable, &symbol)| build_target_gate(is_learnable, symbol)).collect();
        (inputs, !build_target_gate(self.params.has_constraints, None))
    }
}

/// Enumerates the projected answer sets that occur under some hypothesis.
struct ModelEnumerator {
    control: Control,
    /// The context's atoms, followed by one input atom for each, which is true if a learned rule
    /// derives it.
    atoms: Vec<Literal>,
    is_top: Vec<bool>,
    /// Whether the top has a head cycle and so no exact circuit. The sets of derived atoms that
    /// yield an answer set are then enumerated explicitly.
    enumerates_inputs: bool,
}

impl ModelEnumerator {
    fn new(splitter: &ProgramSplitter, is_top: Vec<bool>) -> SearchResult<ModelEnumerator> {
        let ProgramSplitter { context, compiler, .. } = splitter;
        let mut is_projected: Vec<bool> =
            compiler.is_guessed.iter().zip(&is_top).map(|(guess, top)| guess & top).collect();
        let mut enumerates_inputs = false;
        for rule in context.program.iter_rules() {
            let iter_atoms = || {
                rule.head.iter().copied().chain(rule.body.iter().map(|(literal, _)| literal.atom()))
            };
            if iter_atoms().any(|atom| is_top[atom as usize]) {
                iter_atoms().for_each(|atom| is_projected[atom as usize] |= !is_top[atom as usize]);
                enumerates_inputs |= compiler.has_head_cycle(&rule);
            }
        }
        splitter.body_atoms.iter().for_each(|&atom| is_projected[atom as usize] = true);
        is_projected.extend(
            context.is_learnable.iter().map(|is_learnable| is_learnable & enumerates_inputs),
        );

        let mut control = Control::new(&["--models=0", "--project=project"])?;
        let atoms = control.with_backend(|backend| {
            let atoms: Vec<Literal> = is_projected.iter().map(|_| backend.add_atom()).collect();
            context.program.add_to_backend(backend, &atoms, &[]);
            for atom in (0..context.atom_count()).filter(|&atom| context.is_learnable[atom]) {
                let input = atoms[context.atom_count() + atom];
                backend.add_choice_rule(&[input], &[]);
                backend.add_rule(&[atoms[atom]], &[input]);
            }
            // Adds one true atom, because clasp ignores an empty projection.
            let projected =
                atoms.iter().zip(&is_projected).filter(|(_, kept)| **kept).map(|(atom, _)| *atom);
            let true_atom = backend.add_atom();
            backend.add_rule(&[true_atom], &[]);
            backend.add_projection(&projected.chain([true_atom]).collect::<Vec<_>>());
            atoms
        })?;
        Ok(ModelEnumerator { control, atoms, is_top, enumerates_inputs })
    }

    /// Returns one answer set that contains `extension` for each projection, or `None` if there are
    /// more than `limit`.
    fn enumerate_models(
        &mut self,
        extension: &[GroundLiteral],
        limit: usize,
        search: &SearchContext,
    ) -> SearchResult<Option<Vec<FixedBitSet>>> {
        let assumptions: Vec<Literal> =
            extension.iter().map(|literal| literal.to_solver_literal(&self.atoms)).collect();
        let mut models = Vec::new();
        self.control.for_each_model(&search.cancel, &assumptions, |model| {
            models.push(
                (0..self.atoms.len()).filter(|&atom| model.is_true(self.atoms[atom])).collect(),
            );
            if models.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        search.check_cancelled()?;
        Ok((models.len() <= limit).then_some(models))
    }
}

/// Returns, for each atom, whether its truth can depend on the hypothesis.
fn find_top_atoms(context: &GroundContext) -> Vec<bool> {
    let mut dependents = vec![Vec::new(); context.atom_count()];
    for rule in context.program.iter_rules() {
        for atom in
            rule.head.iter().copied().chain(rule.body.iter().map(|(literal, _)| literal.atom()))
        {
            dependents[atom as usize].extend_from_slice(rule.head);
        }
    }
    let mut is_top = vec![false; context.atom_count()];
    let mut worklist: Vec<Atom> =
        (0..is_top.len() as Atom).filter(|&atom| context.is_learnable[atom as usize]).collect();
    while let Some(atom) = worklist.pop() {
        if !std::mem::replace(&mut is_top[atom as usize], true) {
            worklist.extend_from_slice(&dependents[atom as usize]);
        }
    }
    is_top
}
