//! Lazy, incremental evaluation of the target atoms that a body derives.
//!
//! Once the head's variables are bound to the arguments of a target, a body splits into *groups* of
//! literals that share no other variable. The body holds if all its groups do. A group recurs in
//! many bodies, so its truth per target is memoized as a bit set.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use las_ground::{BodyGoal, CompiledHead, CompiledRule, JoinPlan, Pattern, VariableSet};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lookups::{ConstantTuple, LookupIndex, LookupPattern};
use super::truth_cache::{LiteralCache, TruthCache};
use crate::covering::objective::CoverObjective;
use crate::covering::splitting::CoverageCircuit;
use crate::framework::bitset::{WORD_BITS, Word, iter_set_bits};

/// The maximum number of words of memoized groups per thread.
const MAX_CACHED_WORDS: usize = 2 << 20;

/// The target atoms that a head can derive.
pub struct HeadTargets {
    /// `None` for a constraint.
    arguments: Option<Box<[Pattern]>>,
    head_variables: VariableSet,
    targets: FixedBitSet,
    /// The indices of the words that contain any of `targets`. The next two fields have those with
    /// a positive and with a hard negative target.
    words: Vec<usize>,
    positive_words: Vec<usize>,
    hard_negative_words: Vec<usize>,
}

impl HeadTargets {
    /// Returns `None` unless `head` is empty, or one atom whose variables matching can bind.
    pub fn new(
        head: &CompiledHead,
        coverage_circuit: &CoverageCircuit,
        objective: &CoverObjective,
    ) -> Option<HeadTargets> {
        let atom = match head {
            CompiledHead::Disjunction(atoms) if atoms.len() <= 1 => atoms.first(),
            _ => return None,
        };
        let head_variables = atom.map_or(Some(0), |atom| atom.bind_variables(0))?;
        let mut bindings = [las_clingo::Symbol::from_number(0); VariableSet::BITS as usize];
        let mut targets = FixedBitSet::with_capacity(coverage_circuit.targets.len());
        for (index, target) in coverage_circuit.targets.iter().enumerate() {
            let is_match = match (atom, target.atom) {
                (Some(pattern), Some(atom)) => pattern.match_atom(atom, &mut bindings, 0),
                (pattern, atom) => pattern.is_none() && atom.is_none(),
            };
            targets.set(index, is_match);
        }
        let find_words = |others: &FixedBitSet| {
            (0..targets.as_slice().len())
                .filter(|&word_index| {
                    targets.as_slice()[word_index] & others.as_slice()[word_index] != 0
                })
                .collect()
        };
        Some(HeadTargets {
            arguments: atom.map(|atom| atom.arguments.clone()),
            head_variables,
            words: find_words(&targets),
            positive_words: find_words(&objective.positive),
            hard_negative_words: find_words(&objective.hard_negative),
            targets,
        })
    }

    pub fn has_positive_targets(&self) -> bool {
        !self.positive_words.is_empty()
    }
}

/// A stack of literals under one head.
pub struct BodyEvaluator<'a> {
    coverage_circuit: &'a CoverageCircuit,
    objective: &'a CoverObjective,
    head_targets: &'a HeadTargets,
    /// The shared cache, and the index of the head in it.
    literal_cache: (&'a LiteralCache, usize),
    /// Only the first `depth` frames are in use. The others are kept to reuse their allocations.
    frames: Vec<PrefixFrame>,
    depth: usize,
    visited_body_count: u64,
    groups: FxHashMap<GoalIds, Rc<LiteralGroup>>,
    /// Where the last scans found a positive and a hard negative target. The next scans start
    /// there, where a match is likely.
    cursors: [Cell<usize>; 2],
}

type GoalIds = SmallVec<[usize; 6]>;

struct PrefixFrame {
    /// The groups of the body prefix. The last contains the most recently pushed literal.
    groups: SmallVec<[Rc<LiteralGroup>; 6]>,
    /// The value of `visited_body_count` when this frame was pushed.
    generation: u64,
    /// For each word: the generation for which it is valid, the targets evaluated, and the targets
    /// derived.
    words: Box<[Cell<(u64, Word, Word)>]>,
    /// The variables that the positive literals of the prefix bind.
    bound: VariableSet,
}

struct LiteralGroup {
    goals: SmallVec<[(usize, Arc<BodyGoal>); 4]>,
    /// The group's variables, excluding the head's.
    local_variables: VariableSet,
    /// `None` while the group is unsafe, until a later literal binds a variable.
    join_plan: Option<JoinPlan>,
    truth_cache: TruthCache,
    /// An index for a group that is one plain atom or its negation.
    lookup: Option<(Arc<LookupIndex>, ConstantTuple)>,
}

impl<'a> BodyEvaluator<'a> {
    pub fn new(
        coverage_circuit: &'a CoverageCircuit,
        objective: &'a CoverObjective,
        head_targets: &'a HeadTargets,
        literal_cache: (&'a LiteralCache, usize),
    ) -> BodyEvaluator<'a> {
        let groups = FxHashMap::default();
        BodyEvaluator {
            coverage_circuit,
            objective,
            head_targets,
            literal_cache,
            frames: Vec::new(),
            depth: 0,
            visited_body_count: 0,
            groups,
            cursors: Default::default(),
        }
    }

    /// The number of bodies visited so far.
    pub fn visited_body_count(&self) -> u64 {
        self.visited_body_count
    }

    /// `id` must differ between different goals.
    pub fn push_literal(&mut self, id: usize, goal: &Arc<BodyGoal>) {
        let local_variables = goal.collect_variables() & !self.head_targets.head_variables;
        let mut groups = SmallVec::<[Rc<LiteralGroup>; 6]>::new();
        let mut goals = SmallVec::from_iter([(id, Arc::clone(goal))]);
        for group in self.frames[..self.depth].last().into_iter().flat_map(|frame| &frame.groups) {
            if group.local_variables & local_variables == 0 {
                groups.push(Rc::clone(group));
            } else {
                goals.extend(group.goals.iter().cloned());
            }
        }
        groups.push(self.intern_group(goals));
        if self.frames.len() == self.depth {
            let words = vec![Cell::new((0, 0, 0)); self.word_count()].into();
            self.frames.push(PrefixFrame {
                groups: SmallVec::new(),
                generation: 0,
                words,
                bound: 0,
            });
        }
        self.visited_body_count += 1;
        let bound_before = self.frames[..self.depth].last().map_or(0, |frame| frame.bound);
        let bound = if let BodyGoal::Positive(atom) = &**goal {
            atom.bind_variables(bound_before).unwrap_or(bound_before)
        } else {
            bound_before
        };
        let frame = &mut self.frames[self.depth];
        (frame.groups, frame.generation, frame.bound) = (groups, self.visited_body_count, bound);
        self.depth += 1;
    }

    pub fn pop_literal(&mut self) {
        self.depth -= 1;
    }

    /// Yields the positive targets that the body derives, by word or part of a word.
    pub fn iter_positive(&self) -> impl Iterator<Item = (usize, Word)> {
        self.scan_targets(&self.head_targets.positive_words, &self.objective.positive, None)
    }

    /// Like `iter_positive`, but starts where the previous scan found a target, so the order
    /// depends on earlier bodies.
    pub fn iter_positive_from_cursor(&self) -> impl Iterator<Item = (usize, Word)> {
        self.scan_targets(
            &self.head_targets.positive_words,
            &self.objective.positive,
            Some(&self.cursors[0]),
        )
    }

    /// Returns the negative targets that the last literal excludes, if that literal is only a
    /// filter: it has only head variables, and is needed neither for safety nor to make a
    /// constraint's body non-empty.
    pub fn find_excluded_negatives(&self) -> Option<impl Iterator<Item = usize>> {
        let (frame, previous) = self.frames[..self.depth].split_last()?;
        let [(_, goal)] = &frame.groups.last()?.goals[..] else { return None };
        let bound = previous
            .last()
            .map_or(self.head_targets.arguments.as_ref().map(|_| 0), |frame| Some(frame.bound))?;
        let negative = self.objective.negative.as_slice();
        let find_excluded = move |&word_index: &usize| {
            let admitted = self.evaluate_word(self.depth - 1, word_index, negative[word_index]);
            iter_set_bits(
                word_index,
                admitted & !self.evaluate_word(self.depth, word_index, admitted),
            )
        };
        (goal.collect_variables() & !(bound & self.head_targets.head_variables) == 0)
            .then(|| self.head_targets.words.iter().flat_map(find_excluded))
    }

    /// Yields the targets in `target_set` that the body derives, within `words`.
    fn scan_targets<'s>(
        &'s self,
        words: &'s [usize],
        target_set: &'s FixedBitSet,
        cursor: Option<&'s Cell<usize>>,
    ) -> impl Iterator<Item = (usize, Word)> {
        /// A join is expensive and a scan often ends at its first target, so each word is evaluated
        /// in this many chunks.
        const CHUNKS_PER_WORD: usize = WORD_BITS / 8;
        let newest = self.frames[..self.depth].last().and_then(|frame| frame.groups.last());
        let (step, mask) = if newest.is_some_and(|it| it.goals.len() > 1) {
            (1, 0xFF)
        } else {
            (CHUNKS_PER_WORD, Word::MAX)
        };
        let start = cursor.map_or(0, |cursor| cursor.get() / step * step);
        (start..words.len() * CHUNKS_PER_WORD)
            .step_by(step)
            .chain((0..start).step_by(step))
            .filter_map(move |chunk| {
                let word_index = words[chunk / CHUNKS_PER_WORD];
                let found = self.evaluate_word(
                    self.depth,
                    word_index,
                    target_set.as_slice()[word_index] & (mask << (chunk % CHUNKS_PER_WORD * 8)),
                );
                cursor.filter(|_| found != 0).inspect(|cursor| cursor.set(chunk));
                (found != 0).then_some((word_index, found))
            })
    }

    /// Returns all targets that the body derives, or `None` if one is a hard negative.
    pub fn compute_coverage(&self) -> Option<FixedBitSet> {
        let hard_negative = self.objective.hard_negative.as_slice();
        if self
            .scan_targets(
                &self.head_targets.hard_negative_words,
                &self.objective.hard_negative,
                Some(&self.cursors[1]),
            )
            .next()
            .is_some()
        {
            return None;
        }
        let mut coverage = FixedBitSet::with_capacity(self.coverage_circuit.targets.len());
        for &word_index in &self.head_targets.words {
            coverage.as_mut_slice()[word_index] =
                self.evaluate_word(self.depth, word_index, !hard_negative[word_index]);
        }
        Some(coverage)
    }

    /// Returns the targets in `mask` that the first `depth` literals derive.
    fn evaluate_word(&self, depth: usize, word_index: usize, mask: Word) -> Word {
        let Some(frame) = self.frames[..depth].last() else {
            return self.head_targets.targets.as_slice()[word_index] & mask;
        };
        let (generation, evaluated, derived) = frame.words[word_index].get();
        let (evaluated, mut derived) =
            if generation == frame.generation { (evaluated, derived) } else { (0, 0) };
        if let Some(group) = frame.groups.last().filter(|_| mask & !evaluated != 0) {
            derived |= self.filter_targets(
                group,
                word_index,
                self.evaluate_word(depth - 1, word_index, mask & !evaluated),
            );
            frame.words[word_index].set((frame.generation, evaluated | mask, derived));
        }
        derived & mask
    }

    /// Returns the subset of `targets` for which `group` holds.
    fn filter_targets(&self, group: &LiteralGroup, word_index: usize, targets: Word) -> Word {
        let Some(join_plan) = group.join_plan.as_ref().filter(|_| targets != 0) else {
            return targets;
        };
        let is_true_at = |index: &usize| {
            let target = self.coverage_circuit.targets[*index];
            let model = &self.coverage_circuit.models[target.model_index as usize];
            let head_binding = self
                .head_targets
                .arguments
                .as_deref()
                .zip(target.atom.map(|atom| atom.arguments()));
            let (context, mut holds) =
                (&self.coverage_circuit.contexts[model.context_index], false);
            let on_match = |_: las_ground::BodyMatch| {
                holds = true;
                ControlFlow::Break(())
            };
            join_plan.for_each_match(
                context,
                head_binding,
                |literal| model.satisfies_literal(literal),
                on_match,
            );
            holds
        };
        group.truth_cache.filter_targets(word_index, targets, |unevaluated| {
            self.look_up_word(group, word_index).map_or_else(
                || {
                    iter_set_bits(word_index, unevaluated)
                        .filter(is_true_at)
                        .map(|index| 1 << (index % WORD_BITS))
                        .sum()
                },
                |holds| holds & unevaluated,
            )
        })
    }

    fn look_up_word(&self, group: &LiteralGroup, word_index: usize) -> Option<Word> {
        let (lookup_index, constants) = group.lookup.as_ref()?;
        let found = lookup_index.get(
            constants,
            self.coverage_circuit,
            word_index,
            self.head_targets.targets.as_slice()[word_index],
        )?;
        Some(if matches!(*group.goals[0].1, BodyGoal::Negative(_)) { !found } else { found })
    }

    fn find_lookup(
        &self,
        goals: &[(usize, Arc<BodyGoal>)],
    ) -> Option<(Arc<LookupIndex>, ConstantTuple)> {
        let [(_, goal)] = goals else { return None };
        let (BodyGoal::Positive(atom) | BodyGoal::Negative(atom)) = &**goal else { return None };
        let head = self.head_targets.arguments.as_deref().unwrap_or(&[]);
        let (pattern, constants) = LookupPattern::from_atom(atom, head)?;
        Some((
            self.literal_cache.0.get_lookup_index(self.literal_cache.1, pattern, self.word_count()),
            constants,
        ))
    }

    fn intern_group(
        &mut self,
        mut goals: SmallVec<[(usize, Arc<BodyGoal>); 4]>,
    ) -> Rc<LiteralGroup> {
        goals.sort_unstable_by_key(|(id, _)| *id);
        let ids: GoalIds = goals.iter().map(|(id, _)| *id).collect();
        if let Some(group) = self.groups.get(&ids) {
            return Rc::clone(group);
        }
        if self.groups.len() * (2 * self.word_count() + 64) > MAX_CACHED_WORDS {
            self.groups.retain(|ids, _| ids.len() == 1);
        }
        let head_variables = self.head_targets.head_variables;
        let head = Arc::new(CompiledHead::Disjunction(Vec::new()));
        let rule =
            CompiledRule { head, body: goals.iter().map(|(_, goal)| Arc::clone(goal)).collect() };
        let group = Rc::new(LiteralGroup {
            local_variables: goals
                .iter()
                .fold(0, |slots, (_, goal)| slots | goal.collect_variables())
                & !head_variables,
            join_plan: rule
                .is_safe(head_variables)
                .then(|| JoinPlan::new(&rule, head_variables, &self.coverage_circuit.contexts[0])),
            lookup: self.find_lookup(&goals),
            truth_cache: match &goals[..] {
                [(_, goal)] => self.literal_cache.0.get_truth_cache(
                    self.literal_cache.1,
                    goal,
                    self.word_count(),
                ),
                _ => TruthCache::new(self.word_count()),
            },
            goals,
        });
        self.groups.insert(ids, Rc::clone(&group));
        group
    }

    fn word_count(&self) -> usize {
        self.head_targets.targets.as_slice().len()
    }
}
