//! Orderly generation of the rules that mode declarations define.
//!
//! A rule is a [`RuleForm`] and a sequence of [`RuleItem`]s. Of all the permutations and renamings
//! of a rule, only the lexicographically smallest sequence is built. Every prefix of such a
//! sequence is minimal too, so a depth-first search that prunes the others visits each rule once,
//! without a visited set.

mod form;
pub(crate) mod mode_literals;
mod partial_rule;
mod symmetry;
pub(crate) mod template;
mod typing;
mod view;

use las_task::{Mode, Options, Task};
use smallvec::SmallVec;

pub(crate) use form::{BiasLimit, BiasLimits, RuleForm, RuleKind, compute_choice_cost};
use mode_literals::{LiteralSchema, ModeLiterals};
pub(crate) use partial_rule::PartialRule;
pub(crate) use view::{RuleView, build_choice_head, build_type_atom, build_variable};

use crate::{Error, tags};

/// Sets of variables are 64-bit masks.
pub(crate) const MAX_VARIABLES: usize = 64;

pub(crate) struct SpaceGenerator {
    pub mode_literals: ModeLiterals,
    pub forms: Vec<RuleForm>,
    pub modes: Vec<Mode>,
    pub limits: BiasLimits,
    pub options: Options,
    /// The prefix of the constant that makes a weak constraint's tuple unique.
    pub tag_prefix: String,
}

/// A literal of a rule, or the weight of a weak constraint.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RuleItem {
    /// An index into [`ModeLiterals::schemas`].
    pub schema_index: u32,
    /// For a condition, the index of the item to which it belongs.
    pub parent_index: Option<u16>,
    /// The variable in each slot, where 0 is `V1`.
    pub variables: Variables,
}

pub(crate) type Variables = SmallVec<[u8; 16]>;

impl SpaceGenerator {
    pub fn new(task: &Task, allows_disjunction: bool) -> Result<SpaceGenerator, Error> {
        let mode_literals = ModeLiterals::new(task)?;
        let limits = BiasLimits::new(task, allows_disjunction);
        let forms = form::list_forms(&mode_literals, &limits, &task.options)?;
        Ok(SpaceGenerator {
            mode_literals,
            forms,
            modes: task.bias.modes.clone(),
            limits,
            options: task.options.clone(),
            tag_prefix: tags::find_unused_prefix(task),
        })
    }

    /// Creates a partial rule of `form` without items.
    pub fn create_partial_rule<'a>(&'a self, form: &'a RuleForm) -> PartialRule<'a> {
        PartialRule::new(self, form)
    }

    pub fn get_schema(&self, item: &RuleItem) -> &LiteralSchema {
        &self.mode_literals.schemas[item.schema_index as usize]
    }
}

impl RuleItem {
    /// Returns the bit set of the variables in the bit set `slots`.
    pub fn select_variables(&self, slots: u64) -> u64 {
        let variables = self.variables.iter().enumerate();
        variables.fold(0, |set, (slot, variable)| set | (slots >> slot & 1) << variable)
    }

    pub fn to_variable_set(&self) -> u64 {
        self.select_variables(u64::MAX)
    }
}

/// Returns the indices of the set bits, in ascending order.
pub(crate) fn iter_set_bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// Returns the bit set of the first `count` variables.
fn mask_first_variables(count: usize) -> u64 {
    if count >= MAX_VARIABLES { u64::MAX } else { (1 << count) - 1 }
}
