//! The rule generator for the ILASP dialect: a parallel depth-first enumeration of the space, one
//! cost per layer, that prunes dominated bodies.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use las_clingo::CancellationToken;
use las_ground::{BodyGoal, CompiledHead, CompiledRule, RuleCompiler};
use las_space::{Candidate, FoundRule, LiteralStep, RuleRoot, RuleVisitor, Space, VisitAction};
use las_syntax::Head;
use las_task::Task;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::body_coverage::{BodyEvaluator, HeadTargets};
use super::truth_cache::LiteralCache;
use crate::Hypothesis;
use crate::covering;
use crate::covering::master::{RuleGenerator, RuleLayer};
use crate::covering::objective::{CoverObjective, PenaltyAccumulator};
use crate::covering::rule_pool::{PoolEntry, RuleCost, RulePool};
use crate::covering::splitting::CoverageCircuit;
use crate::framework::context::{SearchContext, SearchResult};

/// Stored rules are assigned to threads in chunks of this size, because consecutive rules often
/// share a body prefix.
const CHUNK_SIZE: usize = 64;

pub struct TopDownGenerator<'a> {
    task: &'a Task,
    space: &'a Space,
    coverage_circuit: &'a CoverageCircuit,
    search: &'a SearchContext<'a>,
    head_groups: Vec<HeadGroup<'a>>,
    literal_cache: LiteralCache,
    /// The costs of the remaining layers, in descending order.
    remaining_costs: Vec<u32>,
}

/// The rules with one head.
struct HeadGroup<'a> {
    head_targets: HeadTargets,
    rules: HeadRules<'a>,
}

enum HeadRules<'a> {
    Generated(RuleRoot<'a>),
    Stored(Vec<(&'a Candidate, CompiledRule)>),
}

impl<'a> TopDownGenerator<'a> {
    /// Returns `None` if some rule cannot be matched against target atoms.
    pub fn new(
        task: &'a Task,
        space: &'a Space,
        coverage_circuit: &'a CoverageCircuit,
        objective: &CoverObjective,
        search: &'a SearchContext<'a>,
    ) -> Option<Self> {
        let mut compiler = RuleCompiler::default();
        let mut stored: IndexMap<Arc<CompiledHead>, Vec<_>, FxBuildHasher> = IndexMap::default();
        for candidate in
            space.stored_rules().iter().filter(|it| !matches!(it.rule.head, Head::Weak(_)))
        {
            let compiled = compiler.compile_rule(&candidate.rule)?;
            stored.entry(Arc::clone(&compiled.head)).or_default().push((candidate, compiled));
        }
        let mut head_groups = Vec::new();
        for (head, rules) in stored {
            head_groups.push(HeadGroup {
                head_targets: HeadTargets::new(&head, coverage_circuit, objective)?,
                rules: HeadRules::Stored(rules),
            });
        }
        for root in
            space.list_roots(1).into_iter().filter(|root| !matches!(root.head(), Head::Weak(_)))
        {
            let head_targets = HeadTargets::new(
                &*RuleCompiler::default().compile_head(root.head())?,
                coverage_circuit,
                objective,
            )?;
            head_groups.push(HeadGroup { head_targets, rules: HeadRules::Generated(root) });
        }
        head_groups.retain(|group| group.head_targets.has_positive_targets());
        let remaining_costs = space.list_costs().into_iter().rev().collect();
        Some(TopDownGenerator {
            task,
            space,
            coverage_circuit,
            search,
            head_groups,
            literal_cache: LiteralCache::default(),
            remaining_costs,
        })
    }
}

impl RuleGenerator for TopDownGenerator<'_> {
    type Rule = Candidate;

    fn generate_next_layer(
        &mut self,
        pool: &RulePool<Candidate>,
        cost_cutoff: RuleCost,
    ) -> SearchResult<RuleLayer<Candidate>> {
        let Some(cost) =
            self.remaining_costs.pop().filter(|&cost| u64::from(cost) < cost_cutoff.cost)
        else {
            return Ok(RuleLayer::default());
        };
        let thread_count = rayon::current_num_threads();
        let counters: Vec<AtomicUsize> =
            self.head_groups.iter().map(|_| AtomicUsize::new(0)).collect();
        let jobs =
            (0..self.head_groups.len() * thread_count).into_par_iter().with_max_len(1).map(|job| {
                let (group, counters) =
                    (&self.head_groups[job % counters.len()], (job % counters.len(), &counters));
                let mut collector = RuleCollector {
                    body: BodyEvaluator::new(
                        self.coverage_circuit,
                        pool.objective,
                        &group.head_targets,
                        (&self.literal_cache, counters.0),
                    ),
                    pool,
                    penalties: pool.objective.create_accumulator(),
                    rule_cost: RuleCost { cost: cost.into(), length: 0 },
                    scheduler: BranchScheduler {
                        counter: &counters.1[counters.0],
                        claimed_branch: None,
                        branch_count: 0,
                    },
                    head_index: counters.0,
                    seen: FxHashSet::default(),
                    found: Vec::new(),
                    cancel: &self.search.cancel,
                };
                match &group.rules {
                    HeadRules::Stored(rules) => collector.collect_stored_rules(rules),
                    HeadRules::Generated(root) => {
                        let mut compiler = RuleCompiler::default();
                        compiler.compile_head(root.head());
                        let prefix_costs = vec![root.cost()];
                        let mut visitor = TreeVisitor {
                            collector: &mut collector,
                            compiler,
                            goals: Vec::new(),
                            is_subset_closed: self.task.bias.programs.is_empty(),
                            prefix_costs,
                        };
                        let _ =
                            self.space.create_walker().walk_root(root, cost..=cost, &mut visitor);
                    }
                }
                (collector.found, collector.body.visited_body_count())
            });
        let (found, body_counts): (Vec<_>, Vec<u64>) = jobs.unzip();
        self.search.check_cancelled()?;
        let mut found: Vec<_> = found.into_iter().flatten().collect();
        found.sort_by_key(|(sort_key, _)| *sort_key);
        Ok(RuleLayer {
            entries: found.into_iter().map(|(_, entry)| entry).collect(),
            next_cost: self
                .remaining_costs
                .last()
                .map(|&cost| RuleCost { cost: cost.into(), length: 0 }),
            body_count: body_counts.iter().sum(),
        })
    }

    fn build_hypothesis(&self, chosen: &[&PoolEntry<Candidate>], values: &[bool]) -> Hypothesis {
        let rules = chosen.iter().map(|entry| entry.rule.clone()).collect();
        Hypothesis::new(
            self.task,
            rules,
            covering::list_uncovered_examples(&self.coverage_circuit.covered, values),
        )
    }
}

/// Assigns numbered branches to threads. Every thread iterates over all branches, and enters those
/// whose index it takes from the shared `counter`.
struct BranchScheduler<'a> {
    counter: &'a AtomicUsize,
    claimed_branch: Option<usize>,
    /// The number of branches that this thread has reached.
    branch_count: usize,
}

impl BranchScheduler<'_> {
    fn try_claim_branch(&mut self) -> bool {
        let claimed_branch = self
            .claimed_branch
            .take()
            .unwrap_or_else(|| self.counter.fetch_add(1, Ordering::Relaxed));
        let is_claimed = claimed_branch == self.branch_count;
        self.claimed_branch = (!is_claimed).then_some(claimed_branch);
        self.branch_count += 1;
        is_claimed
    }
}

/// One thread's state while collecting the rules of one head and one cost.
struct RuleCollector<'a> {
    body: BodyEvaluator<'a>,
    pool: &'a RulePool<'a, Candidate>,
    penalties: PenaltyAccumulator<'a>,
    rule_cost: RuleCost,
    scheduler: BranchScheduler<'a>,
    head_index: usize,
    seen: FxHashSet<FixedBitSet>,
    /// Each entry is keyed by its head and branch index, which gives an order independent of thread
    /// scheduling.
    found: Vec<((usize, usize), PoolEntry<Candidate>)>,
    cancel: &'a CancellationToken,
}

impl RuleCollector<'_> {
    fn collect_stored_rules(&mut self, rules: &[(&Candidate, CompiledRule)]) {
        let cost = self.rule_cost.cost;
        let rules: Vec<_> =
            rules.iter().filter(|(candidate, _)| u64::from(candidate.cost) == cost).collect();
        let mut pushed: &[Arc<BodyGoal>] = &[];
        for chunk in rules.chunks(CHUNK_SIZE) {
            if !self.scheduler.try_claim_branch() || self.cancel.is_cancelled() {
                continue;
            }
            for (candidate, compiled) in chunk {
                let shared_length = pushed
                    .iter()
                    .zip(&compiled.body)
                    .take_while(|(a, b)| Arc::ptr_eq(a, b))
                    .count();
                (shared_length..pushed.len()).for_each(|_| self.body.pop_literal());
                // One compiler interned all goals, so equal goals have the same address.
                compiled.body[shared_length..]
                    .iter()
                    .for_each(|goal| self.body.push_literal(Arc::as_ptr(goal).addr(), goal));
                pushed = &compiled.body;
                self.add_undominated_candidate(|| Some((*candidate).clone()));
            }
        }
    }

    /// Whether every rule of this layer's cost with this body or an extension is redundant.
    fn is_replaceable(&mut self) -> bool {
        self.pool.is_replaceable(
            self.rule_cost,
            self.body.iter_positive(),
            self.body.iter_positive_from_cursor(),
            &mut self.penalties,
        )
    }

    /// Whether the last body literal is redundant: the penalty of the negative targets that only it
    /// excludes is at most `saving`, the literal's cost.
    fn is_last_literal_redundant(&mut self, saving: u32) -> bool {
        saving > 0
            && self
                .body
                .find_excluded_negatives()
                .is_some_and(|targets| !self.penalties.may_exceed_limit(targets, saving.into()))
    }

    fn add_undominated_candidate(&mut self, build_candidate: impl FnOnce() -> Option<Candidate>) {
        if self.is_replaceable() {
            return;
        }
        let Some(coverage) =
            self.body.compute_coverage().filter(|coverage| !self.seen.contains(coverage))
        else {
            return;
        };
        if !self.pool.is_dominated(self.rule_cost, &coverage, &mut self.penalties)
            && let Some(rule) = build_candidate()
        {
            self.seen.insert(coverage.clone());
            self.found.push((
                (self.head_index, self.scheduler.branch_count),
                PoolEntry { rule, rule_cost: self.rule_cost, coverage },
            ));
        }
    }
}

struct TreeVisitor<'a, 'c> {
    collector: &'c mut RuleCollector<'a>,
    compiler: RuleCompiler,
    goals: Vec<Option<Arc<BodyGoal>>>,
    /// The cost of the head, and of the rule after each push.
    prefix_costs: Vec<u32>,
    /// Whether a rule stays in the space when a filter literal is removed. `#bias` may require any
    /// literal.
    is_subset_closed: bool,
}

impl RuleVisitor for TreeVisitor<'_, '_> {
    fn push_literal(&mut self, step: &LiteralStep<'_>) -> VisitAction {
        let collector = &mut *self.collector;
        if collector.cancel.is_cancelled() {
            return VisitAction::Stop;
        }
        let starts_branch = step.cost > self.prefix_costs[0]
            && self.prefix_costs.last() == self.prefix_costs.first();
        if starts_branch && !collector.scheduler.try_claim_branch() {
            return VisitAction::Skip;
        }
        if self.goals.len() <= step.id {
            self.goals.resize(step.id + 1, None);
        }
        let goal = self.goals[step.id].get_or_insert_with(|| {
            self.compiler
                .compile_goal(step.literal)
                .expect("the modes were checked, and literals have no intervals")
        });
        collector.body.push_literal(step.id, goal);
        let saving = step.cost - self.prefix_costs.last().unwrap_or(&0);
        if !step.is_last
            && (collector.is_replaceable()
                || (self.is_subset_closed && collector.is_last_literal_redundant(saving)))
        {
            collector.body.pop_literal();
            return VisitAction::Skip;
        }
        self.prefix_costs.push(step.cost);
        VisitAction::Enter
    }

    fn pop_literal(&mut self) {
        self.collector.body.pop_literal();
        self.prefix_costs.pop();
    }

    fn visit_rule(&mut self, found: FoundRule<'_>) -> ControlFlow<()> {
        self.collector.add_undominated_candidate(|| found.into_candidate());
        ControlFlow::Continue(())
    }
}
