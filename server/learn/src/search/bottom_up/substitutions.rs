//! Builds the bottom clauses of one target atom under one typed head.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use las_clingo::Symbol;
use las_ground::{Pattern, Table};
use smallvec::SmallVec;

use super::bottom_clauses::{BottomClause, LayoutPlan, ModelIndex, Values};
use crate::fastlas::language::{ModeLiteral, TemplateGroup, TypedHead, VariableLayout};

/// Enumerates the substitutions for the variables that a target atom leaves unbound.
pub struct SubstitutionEnumerator<'a> {
    view: &'a ModelIndex<'a>,
    head_index: u32,
    layout: &'a VariableLayout,
    plan: &'a LayoutPlan<'a>,
    values: Vec<Option<Symbol>>,
    /// The true literals, among those whose variables have been assigned.
    literals: FixedBitSet,
    bottom_clauses: Vec<BottomClause>,
}

impl<'a> SubstitutionEnumerator<'a> {
    /// Returns `None` if a value in `bindings` does not have the type of its head variable.
    pub fn new(
        view: &'a ModelIndex<'a>,
        head_index: usize,
        head: &TypedHead,
        bindings: &[Symbol],
    ) -> Option<Self> {
        let (layout, plan) =
            (&view.plan.language.layouts[head.layout_index], &view.plan.layouts[head.layout_index]);
        let mut values = vec![None; layout.variables.len()];
        for (&variable, &value) in head.variables.iter().zip(bindings) {
            values[variable as usize] =
                Some(view.has_type(plan.types[variable as usize], value).then_some(value)?);
        }
        let literals = FixedBitSet::with_capacity(layout.literals.len());
        Some(SubstitutionEnumerator {
            view,
            head_index: head_index as u32,
            layout,
            plan,
            values,
            literals,
            bottom_clauses: Vec::new(),
        })
    }

    pub fn into_bottom_clauses(mut self) -> Vec<BottomClause> {
        self.assign_variable(0);
        self.bottom_clauses
    }

    fn assign_variable(&mut self, variable: usize) {
        self.plan.ready_groups[variable].iter().for_each(|group| self.evaluate_group(group));
        match self.values.get(variable) {
            None => self.emit_bottom_clauses(),
            Some(Some(_)) => self.assign_variable(variable + 1),
            Some(None) => {
                let values = self.list_values(variable);
                if values.is_empty() {
                    self.assign_variable(variable + 1);
                }
                for value in
                    values.into_iter().take_while(|_| !self.view.search.cancel.is_cancelled())
                {
                    self.values[variable] = Some(value);
                    self.assign_variable(variable + 1);
                }
                self.values[variable] = None;
            }
        }
    }

    /// Returns the values of `variable`. An ordinary variable ranges over its type; a numeric one
    /// must be bound by an atom.
    fn list_values(&self, variable: usize) -> Vec<Symbol> {
        let (view, predicate) = (self.view, self.plan.types[variable]);
        if variable < self.layout.first_numeric {
            let rows = view.context.get_table(predicate).into_iter().flat_map(Table::iter_rows);
            return rows
                .filter(|(_, truth)| view.model.is_true(*truth))
                .map(|(values, _)| values[0])
                .collect();
        }
        let mut found = Vec::new();
        for group in &self.plan.binding_groups[variable] {
            let Some(ordinary) = self.get_values(&group.variables, false) else { continue };
            let numeric =
                group.variables.iter().filter(|&&it| it as usize >= self.layout.first_numeric);
            for numeric_index in numeric.positions(|&it| it as usize == variable) {
                found.extend(
                    view.find_atoms(group.template_index, &ordinary)
                        .iter()
                        .map(|(numbers, _)| numbers[numeric_index]),
                );
            }
        }
        found.into_iter().unique().filter(|&value| view.has_type(predicate, value)).collect()
    }

    fn get_values(&self, variables: &[u32], is_numeric: bool) -> Option<Values> {
        let selected = variables
            .iter()
            .filter(|&&it| (it as usize >= self.layout.first_numeric) == is_numeric);
        selected.map(|&variable| self.values[variable as usize]).collect()
    }

    fn get_bindings(&self, mode_literal: &ModeLiteral) -> Option<Values> {
        mode_literal.variables.iter().map(|&variable| self.values[variable as usize]).collect()
    }

    /// Sets the truth value of each literal of `group`. A literal with an unbound variable is
    /// false.
    fn evaluate_group(&mut self, group: &TemplateGroup) {
        let view = self.view;
        if view.plan.patterns[group.template_index].is_none() {
            return group
                .literals
                .iter()
                .for_each(|&id| self.literals.set(id as usize, self.evaluate_literal(id)));
        }
        let values =
            self.get_values(&group.variables, false).zip(self.get_values(&group.variables, true));
        let is_negative = view.plan.language.modes.bodies[group.template_index].is_negative();
        group
            .literals
            .iter()
            .for_each(|&id| self.literals.set(id as usize, is_negative && values.is_some()));
        let Some((ordinary, numbers)) = values else { return };
        for (_, choice) in view
            .find_atoms(group.template_index, &ordinary)
            .iter()
            .filter(|(atom_numbers, _)| *atom_numbers == numbers)
        {
            self.literals.set(group.literals[*choice as usize] as usize, !is_negative);
        }
    }

    fn evaluate_literal(&self, id: u32) -> bool {
        let Some(values) = self.get_bindings(&self.layout.literals[id as usize]) else {
            return false;
        };
        if let Some(comparison) = self.plan.comparisons.get(&id) {
            return comparison.is_satisfied(&values);
        }
        let slots: SmallVec<[Pattern; 4]> =
            (0..values.len() as u8).map(Pattern::Variable).collect();
        let mut holds = false;
        let on_match = |_: las_ground::BodyMatch| {
            holds = true;
            std::ops::ControlFlow::Break(())
        };
        self.plan.join_plans[&id].for_each_match(
            self.view.context,
            Some((&slots, &values)),
            |it| self.view.model.satisfies_literal(it),
            on_match,
        );
        holds
    }

    fn emit_bottom_clauses(&mut self) {
        if self.plan.atoms.is_empty() {
            return insert_if_maximal(
                &mut self.bottom_clauses,
                self.head_index,
                &self.literals,
                &self.values[self.layout.first_numeric..],
            );
        }
        // A rule may use only one of the literals that ground to the same atom.
        let ground_literal = |id: usize| {
            let (mode_literal, atom) = (&self.layout.literals[id], self.plan.atoms.get(&id)?);
            Some((
                (
                    mode_literal.literal.sign,
                    atom.predicate
                        .build_atom(&atom.evaluate_arguments(&self.get_bindings(mode_literal)?)?),
                ),
                id,
            ))
        };
        let duplicate_groups =
            self.literals.ones().filter_map(ground_literal).into_group_map().into_values();
        let duplicate_groups = duplicate_groups.filter(|ids| ids.len() > 1).sorted().collect_vec();
        let mut unique_literals = self.literals.clone();
        duplicate_groups.iter().flatten().for_each(|&id| unique_literals.remove(id));
        for kept in duplicate_groups
            .into_iter()
            .multi_cartesian_product()
            .take_while(|_| !self.view.search.cancel.is_cancelled())
        {
            let mut literals = unique_literals.clone();
            literals.extend(kept);
            insert_if_maximal(
                &mut self.bottom_clauses,
                self.head_index,
                &literals,
                &self.values[self.layout.first_numeric..],
            );
        }
    }
}

fn insert_if_maximal(
    bottom_clauses: &mut Vec<BottomClause>,
    head_index: u32,
    literals: &FixedBitSet,
    numbers: &[Option<Symbol>],
) {
    if !bottom_clauses
        .iter()
        .rev()
        .any(|clause| literals.is_subset(&clause.literals) && *clause.numbers == *numbers)
    {
        bottom_clauses
            .retain(|clause| !(clause.literals.is_subset(literals) && *clause.numbers == *numbers));
        bottom_clauses.push(BottomClause {
            head_index,
            literals: literals.clone(),
            numbers: numbers.into(),
        });
    }
}
