//! Grounds each context, leaving open as few learnable atoms as the examples allow.

use std::sync::Arc;

use las_clingo::Symbol;
use las_ground::{
    DerivableAtoms, FreshNames, GroundContext, Grounder, Predicate, RuleCompiler, SpaceSignature,
    evaluate_term, for_each_predicate,
};
use las_syntax::{Head, Rule, Term, TermKind, TermRole};
use las_task::{Example, Task};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::grounding_cache::{GroundingCache, GroundingKey, GroundingSettings};
use crate::Phase;
use crate::framework::context::{SearchContext, SearchResult};
use crate::framework::problem::DistinctContexts;

pub struct ContextGrounder<'a> {
    pub task: &'a Task,
    contexts: Vec<&'a [Rule]>,
    /// The examples of each context.
    pub groups: Vec<Vec<usize>>,
    /// The rules of the contexts, excluding facts.
    context_rules: Vec<&'a Rule>,
    /// The most recent groundings. The caller may set it to those of a task with the same
    /// background.
    pub cache: GroundingCache,
}

impl<'a> ContextGrounder<'a> {
    pub fn new(task: &'a Task) -> ContextGrounder<'a> {
        let distinct = DistinctContexts::new(&task.examples);
        let mut groups = vec![Vec::new(); distinct.rules.len()];
        distinct
            .context_indices
            .iter()
            .enumerate()
            .for_each(|(example, &context)| groups[context].push(example));
        let context_rules =
            distinct.rules.iter().copied().flatten().filter(|rule| rule.as_fact().is_none());
        let (context_rules, cache) = (context_rules.collect(), GroundingCache::default());
        ContextGrounder { task, context_rules, contexts: distinct.rules, groups, cache }
    }

    /// Yields the rules of the background, and the contexts' rules that are not facts.
    fn iter_rules(&self) -> impl Iterator<Item = &'a Rule> + Clone {
        self.task
            .background
            .iter()
            .map(|rule| &rule.value)
            .chain(self.context_rules.iter().copied())
    }

    /// Returns a predicate name that the task does not use.
    pub fn generate_fresh_name(&self, name: &str, learnable: &[Predicate]) -> String {
        let mut names = FreshNames::default();
        self.iter_rules()
            .chain(self.contexts.iter().copied().flatten())
            .for_each(|rule| names.reserve_rule_names(rule));
        learnable.iter().for_each(|predicate| names.reserve_name(predicate.name.as_str()));
        names.generate_name(name)
    }

    /// Whether the task is observational: of the atoms of `heads`, only those that occur in
    /// examples can affect coverage.
    pub fn is_observational(&self, heads: &[Predicate]) -> bool {
        let mut is_read = heads.iter().any(|head| head.negated);
        let negated: FxHashSet<Predicate> = heads.iter().map(|head| head.to_complement()).collect();
        let is_negated_fact = |rule: &&Rule| {
            rule.as_fact().is_some_and(|it| !matches!(it.kind, TermKind::Function(..)))
        };
        for rule in
            self.iter_rules().chain(self.contexts.iter().copied().flatten().filter(is_negated_fact))
        {
            for_each_predicate(rule, |predicate, role| {
                let is_plain_head = role == TermRole::Head && matches!(rule.head, Head::Atom(_));
                is_read |=
                    negated.contains(&predicate) || (heads.contains(&predicate) && !is_plain_head);
            });
        }
        let is_pattern =
            |atom: &Term| atom.has_subterm(&mut |term| term.kind == TermKind::Anonymous);
        !is_read
            && !self.task.examples.iter().any(|example| example.exclusions.iter().any(is_pattern))
    }

    /// Grounds each context, leaving open the atoms of `heads` that occur in its examples.
    pub fn ground_observed(
        &mut self,
        heads: &[Predicate],
        search: &SearchContext,
    ) -> SearchResult<Vec<Arc<GroundContext>>> {
        let grounder = self.build_grounder(heads, &[], search)?;
        let keys = self.build_keys(|example| {
            let atoms = example.inclusions.iter().chain(example.exclusions.iter());
            atoms
                .filter_map(evaluate_term)
                .filter(|atom| heads.contains(&Predicate::from_atom(*atom)))
        });
        let settings = GroundingSettings { heads: heads.to_vec(), auxiliary_rules: None };
        let contexts = self.cache.get_or_ground(settings, keys, |key| {
            search.check_cancelled()?;
            Ok(grounder.ground_with_learnable(&key.rules, &key.open_atoms)?)
        })?;
        search.record_ground_sizes(contexts.iter().map(|context| &**context));
        Ok(contexts)
    }

    /// Grounds each context, leaving open every atom that `head_rules` derive. `auxiliary_rules` are
    /// added to the background for them. Returns `None` if one of `head_rules` cannot be compiled.
    pub fn ground_with_derivable_atoms(
        &mut self,
        heads: &[Predicate],
        head_rules: &[&Rule],
        auxiliary_rules: &[Rule],
        search: &SearchContext,
    ) -> SearchResult<Option<Vec<Arc<GroundContext>>>> {
        let grounder = self.build_grounder(heads, auxiliary_rules, search)?;
        let mut derivable = DerivableAtoms::new(grounder.affected_predicates().clone());
        let mut compiler = RuleCompiler::default();
        for rule in head_rules {
            let Some(compiled) = compiler.compile_rule(rule) else { return Ok(None) };
            derivable.add_rule(&compiled);
        }
        let settings = GroundingSettings {
            heads: heads.to_vec(),
            auxiliary_rules: Some(auxiliary_rules.to_vec()),
        };
        let contexts = self.cache.get_or_ground(settings, self.build_keys(|_| []), |key| {
            search.check_cancelled()?;
            Ok(grounder.ground_context(&key.rules, &derivable, &search.cancel)?)
        })?;
        search.record_ground_sizes(contexts.iter().map(|context| &**context));
        Ok(Some(contexts))
    }

    fn build_keys<Atoms: IntoIterator<Item = Symbol>>(
        &self,
        get_open_atoms: impl Fn(&'a Example) -> Atoms + Sync,
    ) -> Vec<GroundingKey> {
        let examples = &self.task.examples;
        let build_key = |group: &Vec<usize>| GroundingKey {
            rules: Arc::clone(&examples[group[0]].context),
            open_atoms: group.iter().flat_map(|&index| get_open_atoms(&examples[index])).collect(),
        };
        self.groups.par_iter().map(build_key).collect()
    }

    fn build_grounder(
        &self,
        heads: &[Predicate],
        auxiliary_rules: &[Rule],
        search: &SearchContext,
    ) -> SearchResult<Grounder> {
        search.report_phase(Phase::Grounding);
        let signature = SpaceSignature { heads: heads.to_vec(), ..SpaceSignature::default() };
        let background = self.task.background.iter().map(|rule| &rule.value).chain(auxiliary_rules);
        Ok(Grounder::new(background, self.contexts.iter().copied().flatten(), &signature)?)
    }
}
