//! Bottom clause construction: the most specific rules that derive each target atom.
//!
//! A *bottom clause* has all the literals that are true under one substitution for a typed head's
//! variables. A rule derives a target exactly if its body is a subset of one of the target's bottom
//! clauses.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use las_clingo::Symbol;
use las_ground::{
    AtomPattern, CompiledHead, CompiledRule, GroundContext, JoinPlan, Predicate, RuleCompiler,
    Table, Truth, VariableSet,
};
use las_syntax::PlaceholderKind;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::substitutions::SubstitutionEnumerator;
use crate::covering::splitting::{BottomModel, CoverageCircuit, TargetAtom};
use crate::fastlas::language::{
    ModeLanguage, ModeLiteral, TemplateGroup, TypedHead, VariableLayout, build_inequality,
};
use crate::fastlas::magnitude::OrderComparison;
use crate::fastlas::modes::{ModeTemplate, build_type_predicate};
use crate::framework::context::{SearchContext, SearchResult};

pub type Values = SmallVec<[Symbol; 3]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BottomClause {
    pub head_index: u32,
    /// Indices into the layout's literals.
    pub literals: FixedBitSet,
    /// The value of each numeric variable, if some atom binds it.
    pub numbers: Box<[Option<Symbol>]>,
}

/// Targets with the same bottom clauses are derived by the same rules, and form an equivalence
/// class.
pub struct BottomClauses {
    pub clauses: IndexSet<BottomClause, FxBuildHasher>,
    /// The bottom clauses of each class.
    pub classes: IndexSet<Vec<u32>, FxBuildHasher>,
    /// The class of each target; `None` if no rule derives it.
    pub target_classes: Vec<Option<u32>>,
}

impl BottomClauses {
    pub fn new(
        language: &ModeLanguage,
        coverage_circuit: &CoverageCircuit,
        search: &SearchContext,
    ) -> SearchResult<BottomClauses> {
        /// The number of targets whose bottom clauses are held in memory before duplicates are
        /// merged.
        const BATCH_SIZE: usize = 8192;
        /// A thread processes this many targets of one bottom model at a time.
        const CHUNK_SIZE: usize = 64;
        let mut result = BottomClauses {
            clauses: IndexSet::default(),
            classes: IndexSet::default(),
            target_classes: Vec::new(),
        };
        let Some(planning_context) = coverage_circuit.contexts.first() else { return Ok(result) };
        let plan = SaturationPlan::new(language, planning_context);
        for batch in coverage_circuit.targets.chunks(BATCH_SIZE) {
            let chunks = batch
                .chunk_by(|a, b| a.model_index == b.model_index)
                .flat_map(|targets| targets.chunks(CHUNK_SIZE));
            let found = chunks.collect_vec().into_par_iter().map(|targets| {
                let model = &coverage_circuit.models[targets[0].model_index as usize];
                let view = ModelIndex::new(
                    &plan,
                    &coverage_circuit.contexts[model.context_index],
                    model,
                    search,
                );
                targets.iter().map(|target| view.build_bottom_clauses(target)).collect_vec()
            });
            for clauses in found.collect::<Vec<_>>().into_iter().flatten() {
                let ids = clauses
                    .into_iter()
                    .map(|clause| result.clauses.insert_full(clause).0 as u32)
                    .sorted()
                    .collect_vec();
                result
                    .target_classes
                    .push((!ids.is_empty()).then(|| result.classes.insert_full(ids).0 as u32));
            }
            search.check_cancelled()?;
        }
        Ok(result)
    }
}

/// The true atoms of a template. Maps the values of the ordinary variables to the values of the
/// numeric variables and the index of the combination of constants.
type TemplateRelation = FxHashMap<Values, SmallVec<[(Values, u32); 1]>>;

/// The precomputed data that all bottom models share.
pub struct SaturationPlan<'a> {
    pub language: &'a ModeLanguage,
    /// The pattern of each body template that is matched rather than evaluated.
    pub patterns: Vec<Option<AtomPattern>>,
    /// The relation of each matched template whose atoms are facts of the first context. Other
    /// contexts may share the table.
    shared: Vec<Option<(&'a Table, TemplateRelation)>>,
    pub layouts: Vec<LayoutPlan<'a>>,
}

pub struct LayoutPlan<'a> {
    pub types: Vec<Predicate>,
    /// Element `n` has the groups whose last variable is `n - 1`.
    pub ready_groups: Vec<Vec<&'a TemplateGroup>>,
    /// For each numeric variable, the positive groups that bind it.
    pub binding_groups: Vec<Vec<&'a TemplateGroup>>,
    /// The join plan for each literal of an evaluated template.
    pub join_plans: FxHashMap<u32, JoinPlan>,
    /// For those items that are order comparisons instead, since a query does not know decimals.
    pub comparisons: FxHashMap<u32, OrderComparison>,
    /// Under `#ground_without_replacement`, the atom of each literal that may unify with another.
    pub atoms: FxHashMap<usize, AtomPattern>,
}

impl<'a> SaturationPlan<'a> {
    fn new(language: &'a ModeLanguage, planning_context: &'a GroundContext) -> SaturationPlan<'a> {
        let patterns =
            language.modes.bodies.iter().map(ModeTemplate::compile_pattern).collect_vec();
        let layouts = language
            .layouts
            .iter()
            .map(|it| LayoutPlan::new(language, it, &patterns, planning_context))
            .collect();
        let mut plan = SaturationPlan { language, patterns, shared: Vec::new(), layouts };
        let build_shared_relation = |template: usize| {
            let table = planning_context.get_table(plan.patterns[template].as_ref()?.predicate)?;
            let is_determined = table.iter_rows().all(|(_, truth)| truth == Truth::Fact);
            is_determined.then(|| (table, plan.build_relation(template, table, |_| true)))
        };
        plan.shared = (0..plan.patterns.len()).map(build_shared_relation).collect();
        plan
    }

    fn build_relation(
        &self,
        template: usize,
        table: &Table,
        is_true: impl Fn(Truth) -> bool,
    ) -> TemplateRelation {
        let mut relation = TemplateRelation::default();
        let Some(pattern) = &self.patterns[template] else { return relation };
        let placeholders = &self.language.modes.bodies[template].placeholders;
        let constants =
            placeholders.iter().map(|it| self.language.constants.get(&it.type_name)).collect_vec();
        let mut bindings = vec![Symbol::from_number(0); placeholders.len()];
        'rows: for (arguments, truth) in table.iter_rows() {
            let mut bound = 0;
            let mut pairs = pattern.arguments.iter().zip(arguments);
            if !is_true(truth)
                || !pairs
                    .all(|(pattern, value)| pattern.match_value(*value, &mut bindings, &mut bound))
            {
                continue;
            }
            let (mut ordinary, mut numbers, mut choice) = (Values::new(), Values::new(), 0);
            for ((placeholder, &value), constants) in
                placeholders.iter().zip(&bindings).zip(&constants)
            {
                match (placeholder.kind, constants) {
                    (PlaceholderKind::Constant, Some(constants)) => {
                        match constants.get_index_of(&value) {
                            Some(index) => choice = choice * constants.len() + index,
                            None => continue 'rows,
                        }
                    }
                    (PlaceholderKind::Numeric, _) => numbers.push(value),
                    _ => ordinary.push(value),
                }
            }
            relation.entry(ordinary).or_default().push((numbers, choice as u32));
        }
        relation
    }
}

impl<'a> LayoutPlan<'a> {
    fn new(
        language: &ModeLanguage,
        layout: &'a VariableLayout,
        patterns: &[Option<AtomPattern>],
        planning_context: &GroundContext,
    ) -> Self {
        let variable_count = layout.variables.len();
        let mut plan = LayoutPlan {
            types: layout
                .variables
                .iter()
                .map(|it| build_type_predicate(&it.placeholder.type_name))
                .collect(),
            ready_groups: vec![Vec::new(); variable_count + 1],
            binding_groups: vec![Vec::new(); variable_count],
            join_plans: FxHashMap::default(),
            comparisons: FxHashMap::default(),
            atoms: FxHashMap::default(),
        };
        for group in &layout.groups {
            plan.ready_groups[group.variables.iter().max().map_or(0, |&last| last as usize + 1)]
                .push(group);
            if patterns[group.template_index].is_none() {
                for &id in &group.literals {
                    let mode_literal = &layout.literals[id as usize];
                    match OrderComparison::compile(&mode_literal.literal) {
                        Some(comparison) => _ = plan.comparisons.insert(id, comparison),
                        None => {
                            _ = plan
                                .join_plans
                                .insert(id, plan_literal_test(mode_literal, planning_context))
                        }
                    }
                }
            } else if !language.modes.bodies[group.template_index].is_negative() {
                group
                    .variables
                    .iter()
                    .unique()
                    .for_each(|&variable| plan.binding_groups[variable as usize].push(group));
            }
        }
        for (id, item) in
            layout.literals.iter().enumerate().filter(|_| language.without_replacement)
        {
            let atom =
                build_inequality(&item.literal, &item.literal).and(item.literal.as_symbolic());
            plan.atoms.extend(
                atom.and_then(|atom| Some((id, RuleCompiler::default().compile_atom(atom)?))),
            );
        }
        plan
    }
}

/// Plans a join that tests a literal whose variables, in order of occurrence, are bound.
fn plan_literal_test(mode_literal: &ModeLiteral, planning_context: &GroundContext) -> JoinPlan {
    let goal = RuleCompiler::default()
        .compile_goal(&mode_literal.literal)
        .expect("the language checked its modes");
    let bound = goal.collect_variables();
    let rule = CompiledRule {
        head: CompiledHead::Disjunction(Vec::new()).into(),
        body: [goal].into_iter().collect(),
    };
    JoinPlan::new(&rule, bound, planning_context)
}

/// One bottom model, indexed for literal lookups.
pub struct ModelIndex<'a> {
    pub plan: &'a SaturationPlan<'a>,
    pub context: &'a GroundContext,
    pub model: &'a BottomModel,
    /// The relation of each template; `None` if the plan's shared relation applies.
    relations: Vec<Option<TemplateRelation>>,
    pub search: &'a SearchContext<'a>,
}

impl<'a> ModelIndex<'a> {
    fn new(
        plan: &'a SaturationPlan<'a>,
        context: &'a GroundContext,
        model: &'a BottomModel,
        search: &'a SearchContext<'a>,
    ) -> Self {
        let build_relation = |template: usize| {
            let Some(table) =
                plan.patterns[template].as_ref().and_then(|it| context.get_table(it.predicate))
            else {
                return Some(TemplateRelation::default());
            };
            let is_shared = plan.shared[template]
                .as_ref()
                .is_some_and(|(shared, _)| std::ptr::eq(*shared, table));
            (!is_shared).then(|| plan.build_relation(template, table, |truth| model.is_true(truth)))
        };
        ModelIndex {
            plan,
            context,
            model,
            relations: (0..plan.patterns.len()).map(build_relation).collect(),
            search,
        }
    }

    fn build_bottom_clauses(&self, target: &TargetAtom) -> Vec<BottomClause> {
        let mut clauses = Vec::new();
        let Some(atom) = target.atom else { return clauses };
        let mut bindings = [Symbol::from_number(0); 64];
        for (index, head) in self.plan.language.heads.iter().enumerate() {
            let mut add_rows = |bindings: &mut [Symbol]| {
                if head.pattern.match_atom(atom, bindings, head.enumerated) {
                    let assigner = SubstitutionEnumerator::new(self, index, head, bindings);
                    clauses.extend(
                        assigner
                            .map(SubstitutionEnumerator::into_bottom_clauses)
                            .unwrap_or_default(),
                    );
                }
            };
            self.enumerate_values(head, head.enumerated, &mut bindings, &mut add_rows);
        }
        clauses
    }

    /// Visits `bindings` with each combination of values that the types of `slots` allow.
    fn enumerate_values(
        &self,
        frame: &TypedHead,
        slots: VariableSet,
        bindings: &mut [Symbol],
        visit: &mut impl FnMut(&mut [Symbol]),
    ) {
        if slots == 0 {
            return visit(bindings);
        }
        let slot = slots.trailing_zeros() as usize;
        let predicate = self.plan.layouts[frame.layout_index].types[frame.variables[slot] as usize];
        for (values, _) in self.context.get_table(predicate).into_iter().flat_map(Table::iter_rows)
        {
            bindings[slot] = values[0];
            self.enumerate_values(frame, slots & (slots - 1), bindings, visit);
        }
    }

    pub fn has_type(&self, predicate: Predicate, value: Symbol) -> bool {
        self.model.is_true(self.context.get_truth(predicate, &[value]))
    }

    pub fn find_atoms(&self, template: usize, ordinary: &Values) -> &[(Values, u32)] {
        let relation = self.relations[template]
            .as_ref()
            .or(self.plan.shared[template].as_ref().map(|it| &it.1));
        relation.and_then(|relation| relation.get(ordinary)).map_or(&[], |atoms| atoms)
    }
}
