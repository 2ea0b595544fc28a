//! A partial rule in the enumeration, and its extensions by one item.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use las_task::Origin;

use super::mode_literals::{LiteralRole, LiteralSchema};
use super::symmetry::{self, Canonicity};
use super::typing::Typings;
use super::{
    RuleForm, RuleItem, RuleKind, RuleView, SpaceGenerator, Variables, iter_set_bits,
    mask_first_variables,
};

#[derive(Clone)]
pub(crate) struct PartialRule<'a> {
    pub generator: &'a SpaceGenerator,
    pub form: &'a RuleForm,
    items: Vec<RuleItem>,
    /// The state after each prefix of `items`, the empty one included.
    states: Vec<PrefixState>,
    typings: Typings,
}

#[derive(Clone, Copy, Default)]
struct PrefixState {
    variable_count: usize,
    /// The bit set of variables that the body makes safe.
    bound: u64,
    /// The bit set of variables that the body must make safe.
    global: u64,
    /// The number of body literals and their conditions.
    body_length: usize,
    /// The number of conditional literals that have no condition yet.
    unconditioned_count: usize,
    /// Whether another order of the items gives the same sequence after renaming.
    is_symmetric: bool,
}

impl<'a> PartialRule<'a> {
    pub(super) fn new(generator: &'a SpaceGenerator, form: &'a RuleForm) -> PartialRule<'a> {
        let states = vec![PrefixState::default()];
        PartialRule { generator, form, items: Vec::new(), states, typings: Typings::new() }
    }

    /// Visits this partial rule and, while `visit` returns true, its extensions of up to `size`
    /// items.
    pub fn visit_subtree(
        &mut self,
        size: usize,
        visit: &mut impl FnMut(&PartialRule<'a>) -> ControlFlow<(), bool>,
    ) -> ControlFlow<()> {
        if visit(self)? {
            self.for_each_extension(size, &mut |partial_rule| {
                partial_rule.visit_subtree(size, visit)
            })?;
        }
        ControlFlow::Continue(())
    }

    /// Visits each extension by one item that can be completed to a rule of up to `size` items.
    pub fn for_each_extension(
        &mut self,
        size: usize,
        visit: &mut impl FnMut(&mut PartialRule<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if self.items.len() + self.state().unconditioned_count.max(1) > size {
            return ControlFlow::Continue(());
        }
        let generator = self.generator;
        let is_body_full = self.has_head() && self.state().body_length >= self.form.max_body_length;
        for schema_index in self.compute_next_schemas(is_body_full) {
            let schema = &generator.mode_literals.schemas[schema_index as usize];
            if !self.typings.is_schema_allowed(schema) {
                continue;
            }
            let mut item =
                RuleItem { schema_index, parent_index: None, variables: Variables::new() };
            if schema.role != LiteralRole::Condition {
                self.fill_slots(schema, &mut item, self.state().variable_count, visit)?;
                continue;
            }
            for parent_index in 0..self.items.len() {
                let role = generator.get_schema(&self.items[parent_index]).role;
                if role == LiteralRole::ConditionalChoice
                    || role == LiteralRole::ConditionalBody && !is_body_full
                {
                    item.parent_index = Some(parent_index as u16);
                    self.fill_slots(schema, &mut item, self.state().variable_count, visit)?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    pub fn items(&self) -> &[RuleItem] {
        &self.items
    }

    pub fn variable_count(&self) -> usize {
        self.state().variable_count
    }

    pub fn has_head(&self) -> bool {
        self.items.len() >= self.form.head_item_count
    }

    pub fn cost(&self) -> u32 {
        self.form.head_cost + self.items.len().saturating_sub(self.form.head_item_count) as u32
    }

    pub fn as_view(&self) -> RuleView<'_> {
        RuleView { generator: self.generator, form: self.form, items: Cow::Borrowed(&self.items) }
    }

    pub fn typings(&self) -> &Typings {
        &self.typings
    }

    /// Returns the modes to which the rule can be attributed, possibly with duplicates.
    pub fn iter_modes(&self) -> impl Iterator<Item = u32> {
        self.typings.iter_modes().flatten()
    }

    /// Returns the location of the first atom's mode.
    pub fn find_origin(&self) -> Origin {
        let mode = self.typings.iter_modes().next().and_then(Iterator::last);
        self.generator.modes[mode.expect("a rule has an atom") as usize].origin
    }

    /// Returns whether this is a complete, safe rule.
    pub fn is_complete(&self) -> bool {
        let state = self.state();
        self.has_head()
            && self.cost() >= *self.form.cost_range().start()
            && state.unconditioned_count == 0
            && self.find_unsafe_variables() == 0
    }

    /// Returns the bit set of variables that no literal binds.
    pub fn find_unsafe_variables(&self) -> u64 {
        let PrefixState { bound, global, .. } = *self.state();
        let mut found = global & !bound;
        if self.items.last().is_none_or(|last| last.parent_index.is_none()) {
            return found;
        }
        let (mut in_head, mut in_body) = (0, 0);
        for (index, item) in self.items.iter().enumerate() {
            let role = self.generator.get_schema(item).role;
            let (mut local, mut locally_bound) = (item.to_variable_set(), 0);
            for condition in self.items.iter().filter(|it| it.parent_index == Some(index as u16)) {
                local |= condition.to_variable_set();
                locally_bound |=
                    condition.select_variables(self.generator.get_schema(condition).binding_slots);
            }
            match role {
                LiteralRole::ConditionalChoice => in_head |= local,
                LiteralRole::ConditionalBody => in_body |= local,
                _ => continue,
            }
            found |= local & !bound & !locally_bound;
        }
        found | in_head & in_body & !bound
    }

    /// Returns the index of a body literal whose removal gives an equivalent rule.
    pub fn find_redundant_literal(&self) -> Option<usize> {
        if self.form.is_weak() {
            return None;
        }
        let conditional = self
            .generator
            .mode_literals
            .get_schema_range(LiteralRole::ConditionalBody, LiteralRole::Condition);
        let (head, tail) = self.items.split_at(self.form.head_item_count);
        let (body, rest) =
            tail.split_at(tail.partition_point(|it| it.schema_index < conditional.start));
        let fixed = head.iter().chain(rest).fold(0, |set, item| set | item.to_variable_set());
        symmetry::find_redundant_literal(body, fixed).map(|index| head.len() + index)
    }

    /// Returns whether a previous item has the same atom as `item`, with either sign. Conditions
    /// may repeat an atom.
    pub fn is_duplicate(&self, item: &RuleItem) -> bool {
        let template = self.generator.get_schema(item).template;
        item.parent_index.is_none()
            && self.items.iter().any(|old| {
                self.generator.get_schema(old).template == template
                    && old.variables == item.variables
            })
    }

    /// Adds `item`, whose new variables are numbered in order of occurrence. Returns false if types
    /// or recalls forbid it.
    pub fn push(&mut self, item: &RuleItem) -> bool {
        let schema = self.generator.get_schema(item);
        if !self.typings.push(schema, item) {
            return false;
        }
        let mut state = *self.state();
        let variables = item.to_variable_set();
        state.variable_count = state.variable_count.max(64 - variables.leading_zeros() as usize);
        if self.generator.options.strict_types {
            state.bound |= variables;
        }
        if let Some(parent_index) = item.parent_index {
            state.unconditioned_count -=
                usize::from(self.items.iter().all(|old| old.parent_index != item.parent_index));
            state.body_length +=
                usize::from(usize::from(parent_index) >= self.form.head_item_count);
        } else {
            state.body_length += usize::from(self.has_head());
            if schema.role.is_conditional() {
                state.unconditioned_count += 1;
            } else {
                state.global |= variables;
                state.bound |= item.select_variables(schema.binding_slots);
            }
        }
        self.states.push(state);
        self.items.push(RuleItem { variables: Variables::from_slice(&item.variables), ..*item });
        true
    }

    fn pop(&mut self) {
        self.items.pop();
        self.states.pop();
        self.typings.pop();
    }

    fn state(&self) -> &PrefixState {
        &self.states[self.items.len()]
    }

    fn compute_next_schemas(&self, is_body_full: bool) -> Range<u32> {
        let mode_literals = &self.generator.mode_literals;
        let last_schema = self.items.last().map_or(0, |last| last.schema_index);
        if !self.has_head() {
            let (first, last) = self.form.head_roles();
            let schemas = mode_literals.get_schema_range(first, last);
            return schemas.start.max(last_schema)..schemas.end;
        }
        let (first, last) = self.form.tail_roles();
        let schemas = mode_literals
            .get_schema_range(if is_body_full { LiteralRole::Condition } else { first }, last);
        // Schema indices only ascend, so the range ends after the last schema that can bind an
        // unbound variable.
        let state = self.state();
        let ends = iter_set_bits(state.global & !state.bound).filter_map(|variable| {
            let types = self.typings.iter_types(variable);
            types.map(|type_id| mode_literals.get_binders_end(self.form.is_weak(), type_id)).max()
        });
        schemas.start.max(last_schema)..ends.fold(schemas.end, u32::min)
    }

    /// Assigns variables to the remaining slots of `item`. `used_count` variables occur so far.
    fn fill_slots(
        &mut self,
        schema: &LiteralSchema,
        item: &mut RuleItem,
        used_count: usize,
        visit: &mut impl FnMut(&mut PartialRule<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let slot = item.variables.len();
        if slot == schema.slot_count() {
            return self.try_item(item, visit);
        }
        let SpaceGenerator { limits, options, .. } = self.generator;
        let mut allowed =
            mask_first_variables((used_count + 1).min(limits.max_variables.value as usize));
        allowed &= !self.typings.find_type_mismatches(schema, slot);
        if schema.role.is_test() && !options.strict_types {
            allowed &= self.state().bound;
        }
        if limits.has_single_choice_variable
            && matches!(self.form.kind, RuleKind::Choice { .. })
            && !self.has_head()
        {
            allowed &= 1;
        }
        for variable in iter_set_bits(allowed) {
            item.variables.push(variable as u8);
            self.fill_slots(schema, item, used_count.max(variable + 1), visit)?;
            item.variables.pop();
        }
        ControlFlow::Continue(())
    }

    fn try_item(
        &mut self,
        item: &RuleItem,
        visit: &mut impl FnMut(&mut PartialRule<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let last = self.items.last();
        let may_reorder = self.state().is_symmetric
            || last.is_some_and(|last| last.schema_index == item.schema_index);
        if last.is_some_and(|last| last >= item) || self.is_duplicate(item) || !self.push(item) {
            return ControlFlow::Continue(());
        }
        let canonicity = if may_reorder {
            symmetry::check_canonicity(&self.items)
        } else {
            Canonicity::Canonical
        };
        self.states[self.items.len()].is_symmetric = canonicity == Canonicity::Symmetric;
        let flow = if canonicity == Canonicity::NonCanonical {
            ControlFlow::Continue(())
        } else {
            visit(self)
        };
        self.pop();
        flow
    }
}
