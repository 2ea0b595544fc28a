//! Presolve: removes useless and dominated rules, and splits a model into independent components.
//! Every step preserves the optimal score.

use fixedbitset::FixedBitSet;
use las_clingo::CancellationToken;

use crate::model::{Clause, CoverModel, HARD_WEIGHT, Occurrences};

/// Returns `None` if the model is found infeasible.
pub fn presolve_model(mut model: CoverModel, cancel: &CancellationToken) -> Option<CoverModel> {
    loop {
        let occurrences = model.build_occurrences();
        let mut keep = find_useful_rules(&model, &occurrences);
        let is_small_reduction =
            |keep: &[bool]| keep.iter().filter(|&&kept| !kept).count() * 10 <= keep.len();
        if is_small_reduction(&keep) {
            remove_dominated_rules(&model, &occurrences, &mut keep, cancel);
        }
        if keep.contains(&false) {
            model = model.restrict_rules(&keep)?;
        }
        if is_small_reduction(&keep) {
            return Some(model);
        }
    }
}

/// Returns, for each rule, whether it violates no hard condition or budget and can save more than
/// its cost.
fn find_useful_rules(model: &CoverModel, occurrences: &Occurrences) -> Vec<bool> {
    let max_penalties = compute_max_penalties(model, occurrences);
    let is_useful_rule = |rule: usize| {
        let get_condition = |clause: &u32| occurrences.clause_conditions[*clause as usize] as usize;
        let conditions =
            occurrences.rule_clauses[rule].chunk_by(|a, b| get_condition(a) == get_condition(b));
        conditions.fold(0u64, |gain, clauses| {
            gain.saturating_add(max_penalties[get_condition(&clauses[0])])
        }) > model.rules[rule].cost
            && model.budget.is_none_or(|budget| model.rules[rule].size <= budget)
            && occurrences.rule_conflicts[rule]
                .iter()
                .all(|&condition| model.penalties[condition as usize] != HARD_WEIGHT)
    };
    (0..model.rules.len()).map(is_useful_rule).collect()
}

/// Returns the maximum penalty that violating each condition can cause, including through the
/// conditions that depend on it.
fn compute_max_penalties(model: &CoverModel, occurrences: &Occurrences) -> Vec<u64> {
    let mut max_penalties = model.penalties.clone();
    for index in (0..max_penalties.len()).rev() {
        for &clause in &occurrences.parent_clauses[index] {
            max_penalties[index] = max_penalties[index].saturating_add(
                max_penalties[occurrences.clause_conditions[clause as usize] as usize],
            );
        }
    }
    max_penalties
}

/// Clears `keep` for each dominated rule: another rule occurs in all of its clauses, and is cheaper
/// by at least the penalties that only that other rule can cause.
fn remove_dominated_rules(
    model: &CoverModel,
    occurrences: &Occurrences,
    keep: &mut [bool],
    cancel: &CancellationToken,
) {
    let max_penalties = compute_max_penalties(model, occurrences);
    let clauses: Vec<&Clause> = model.iter_clauses().map(|(_, clause)| clause).collect();
    let members: Vec<FixedBitSet> =
        clauses.iter().map(|clause| to_bit_set(&clause.rules, keep.len())).collect();
    for rule in (0..keep.len()).rev() {
        if rule % 256 == 255 && cancel.is_cancelled() {
            return;
        }
        let mut clause_sets =
            occurrences.rule_clauses[rule].iter().map(|&clause| &members[clause as usize]);
        let Some(mut dominators) = clause_sets.next().filter(|_| keep[rule]).cloned() else {
            continue;
        };
        clause_sets.for_each(|members| dominators.intersect_with(members));
        let conflicts = to_bit_set(&occurrences.rule_conflicts[rule], max_penalties.len());
        let is_dominated_by = |other_rule: usize| {
            let Some(slack) = model.rules[rule].cost.checked_sub(model.rules[other_rule].cost)
            else {
                return false;
            };
            let mut extra_conflicts = occurrences.rule_conflicts[other_rule]
                .iter()
                .filter(|&&other| !conflicts.contains(other as usize));
            (model.budget.is_none() || model.rules[other_rule].size <= model.rules[rule].size)
                && extra_conflicts
                    .try_fold(slack, |slack, &other| {
                        slack.checked_sub(max_penalties[other as usize])
                    })
                    .is_some()
        };
        keep[rule] = !dominators.ones().any(|other_rule| {
            other_rule != rule && keep[other_rule] && is_dominated_by(other_rule)
        });
    }
}

fn to_bit_set(members: &[u32], len: usize) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(len);
    members.iter().for_each(|&member| set.insert(member as usize));
    set
}

/// Splits `model` into independent components, smallest first and without its constant.
pub fn split_components(model: &CoverModel) -> Vec<CoverModel> {
    /// Tiny components are merged, because setting up a search takes longer than solving them.
    const MIN_CONDITIONS: usize = 24;
    if model.budget.is_some() {
        return vec![CoverModel { constant: 0, ..model.clone() }];
    }
    let mut components: Vec<CoverModel> = Vec::new();
    let mut new_indices = vec![0; model.rules.len() + model.conditions.len()];
    let min_conditions = MIN_CONDITIONS.max(model.conditions.len() / 256);
    for group in find_connected_groups(model) {
        if components
            .last()
            .is_none_or(|component| component.conditions.len().max(group.len()) >= min_conditions)
        {
            components.push(CoverModel {
                rules: vec![],
                conditions: vec![],
                penalties: vec![],
                constant: 0,
                budget: None,
            });
        }
        let Some(component) = components.last_mut() else { continue };
        for member in group {
            let Some(index) = member.checked_sub(model.rules.len()) else {
                new_indices[member] = component.rules.len() as u32;
                component.rules.push(model.rules[member]);
                continue;
            };
            let mut condition = model.conditions[index].clone();
            condition
                .conflicting_rules
                .iter_mut()
                .for_each(|rule| *rule = new_indices[*rule as usize]);
            for clause in &mut condition.clauses {
                clause.rules.iter_mut().for_each(|rule| *rule = new_indices[*rule as usize]);
                clause
                    .alternatives
                    .iter_mut()
                    .for_each(|other| *other = new_indices[model.rules.len() + *other as usize]);
            }
            new_indices[member] = component.conditions.len() as u32;
            component.conditions.push(condition);
            component.penalties.push(model.penalties[index]);
        }
    }
    components
}

/// Returns the connected components of rules and conditions, by union-find. Conditions are numbered
/// after the rules.
fn find_connected_groups(model: &CoverModel) -> Vec<Vec<usize>> {
    fn find_root(parents: &mut [usize], mut member: usize) -> usize {
        while parents[member] != member {
            parents[member] = parents[parents[member]];
            member = parents[member];
        }
        member
    }
    let offset = model.rules.len();
    let mut parents: Vec<usize> = (0..offset + model.conditions.len()).collect();
    for (index, condition) in model.conditions.iter().enumerate() {
        let rules = condition
            .clauses
            .iter()
            .flat_map(|clause| &clause.rules)
            .chain(&condition.conflicting_rules);
        let alternatives = condition.clauses.iter().flat_map(|clause| &clause.alternatives);
        for member in rules
            .map(|&rule| rule as usize)
            .chain(alternatives.map(|&other| offset + other as usize))
        {
            let root = find_root(&mut parents, member);
            parents[root] = offset + index;
        }
    }
    let mut groups = vec![Vec::new(); parents.len()];
    for member in 0..parents.len() {
        groups[find_root(&mut parents, member)].push(member);
    }
    groups.retain(|group| !group.is_empty());
    groups.sort_by_key(Vec::len);
    groups
}
