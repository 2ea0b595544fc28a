//! The registry of lints. Each has a file here, with its description, its check and its tests.

mod arity_mismatch;
mod broken_try;
mod contradictory_examples;
mod duplicate_id;
mod empty_type;
mod excluded_fact;
mod explained;
mod fastlas_differs;
mod features_in_exclusions;
mod free_rules;
mod ignored_recall;
mod ignored_script;
mod included_and_excluded;
mod ineffective_bias;
mod isolated_type;
mod learned_body_mode;
mod missing_constants;
mod missing_weight;
mod negative_demands_label;
mod not_a_task;
mod numeric_variable;
mod ordering_cycle;
mod repeated_example;
mod singleton_variable;
mod space_size;
mod suspicious_penalty;
mod too_few_variables;
mod uncovered_example;
mod undefined_body_mode;
mod undefined_predicate;
mod underivable_inclusion;
mod unknown_code;
mod unused_constant;
mod unused_head;
mod wrong_bias_vocabulary;
mod zero_penalty;

pub use self::explained::ExplanationKind;
pub use self::not_a_task::NOT_A_TASK;
pub use self::space_size::SpaceSize;
pub(super) use self::space_size::check_space_size;
use super::{Lint, prelude};

pub(crate) const LINTS: &[&Lint] = &[
    &arity_mismatch::LINT,
    &broken_try::LINT,
    &contradictory_examples::LINT,
    &duplicate_id::LINT,
    &empty_type::LINT,
    &excluded_fact::LINT,
    &explained::AMBIGUOUS,
    &explained::NO_SOLUTION,
    &explained::TRIED,
    &explained::VACUOUS,
    &fastlas_differs::LINT,
    &features_in_exclusions::LINT,
    &free_rules::LINT,
    &ignored_recall::LINT,
    &ignored_script::LINT,
    &included_and_excluded::LINT,
    &ineffective_bias::LINT,
    &isolated_type::LINT,
    &learned_body_mode::LINT,
    &missing_constants::LINT,
    &missing_weight::LINT,
    &negative_demands_label::LINT,
    &not_a_task::LINT,
    &numeric_variable::LINT,
    &ordering_cycle::LINT,
    &repeated_example::LINT,
    &singleton_variable::LINT,
    &space_size::EMPTY,
    &space_size::LARGE,
    &space_size::UNKNOWN,
    &suspicious_penalty::LINT,
    &too_few_variables::LINT,
    &uncovered_example::LINT,
    &undefined_body_mode::LINT,
    &undefined_predicate::LINT,
    &underivable_inclusion::LINT,
    &unknown_code::LINT,
    &unused_constant::LINT,
    &unused_head::LINT,
    &wrong_bias_vocabulary::LINT,
    &zero_penalty::LINT,
];
