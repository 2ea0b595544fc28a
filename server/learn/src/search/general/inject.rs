//! `#inject`: user-supplied rules that restrict the hypotheses and add to their cost.

use std::collections::BTreeMap;
use std::fmt::Write;

use las_clingo::{Control, Literal};
use las_ground::{FreshNames, Predicate, write_rule};

use crate::Error;
use crate::framework::context::SearchResult;
use crate::framework::problem::LearningProblem;

/// The level whose weak constraints add to the score. Lower ones break ties.
const SCORE_LEVEL: i32 = 1;

#[derive(Default)]
pub(super) struct InjectedAtoms {
    /// The `active/1` atom of each candidate.
    pub rule_atoms: Option<Vec<Literal>>,
    /// The `example_active/1` atom of each example, then of each ordering.
    pub required: Vec<Literal>,
    pub costs: Vec<(Literal, u64)>,
    pub tie_breaks: Vec<Vec<(Literal, u64)>>,
}

pub(super) fn ground_injections(
    control: &mut Control,
    problem: &LearningProblem,
) -> SearchResult<InjectedAtoms> {
    let task = problem.task;
    let Some(first) = task.injections.first() else { return Ok(InjectedAtoms::default()) };
    let to_error = |message: String| Error { message, origin: Some(first.origin) };
    let rules = las_task::parse_embedded(&task.injections).map_err(Error::from)?.rules;
    let rules: Vec<_> = rules.into_iter().map(|rule| rule.value).collect();
    let mut names = FreshNames::default();
    rules.iter().for_each(|rule| names.reserve_rule_names(rule));
    let (required_predicate, weak) = (names.generate_name("required"), names.generate_name("weak"));

    let last_index = problem.candidates.len() as i64 - 1;
    let mut text = format!(
        "{{ active(0..{last_index}) }}. nge_HYP(R) :- active(R). active(R) :- nge_HYP(R).\n"
    );
    let ids = task.examples.iter().map(|it| &it.id).chain(task.orderings.iter().map(|it| &it.id));
    for (index, id) in ids.enumerate() {
        let id = id.as_ref().map_or_else(|| index.to_string(), |id| id.to_string());
        let _ = writeln!(
            text,
            "{{ {required_predicate}({index}) }}. example_active({id}) :- {required_predicate}({index})."
        );
        let _ = writeln!(text, ":- example_active({id}), not {required_predicate}({index}).");
    }
    rules.iter().for_each(|rule| write_rule(&mut text, &names.reify_weak_constraint(rule, None)));
    *control = Control::from_program(&[], &text).map_err(|error| to_error(error.message))?;

    let true_literal = control.with_backend(|backend| -backend.add_atom())?;
    let mut rule_atoms = vec![0; problem.candidates.len()];
    let mut required = vec![0; task.examples.len() + task.orderings.len()];
    let mut levels: BTreeMap<i32, Vec<(Literal, u64)>> = BTreeMap::new();
    for atom in control.list_atoms().into_iter().filter(|atom| atom.is_fact || atom.literal != 0) {
        let literal = if atom.is_fact { true_literal } else { atom.literal };
        let numbers: Vec<_> =
            atom.symbol.arguments().iter().map(|argument| argument.as_number()).collect();
        match (Predicate::from_atom(atom.symbol).name.as_str(), &numbers[..]) {
            ("active", [Some(index)]) if !atom.symbol.is_negated() => {
                let build_missing_error = || {
                    to_error(format!(
                        "`#inject` makes rule {index} active, but the space's last rule is {last_index}"
                    ))
                };
                *rule_atoms.get_mut(*index as usize).ok_or_else(build_missing_error)? = literal;
            }
            (name, [Some(index)]) if name == required_predicate => {
                required[*index as usize] = literal
            }
            (name, [Some(weight), Some(level), _]) if name == weak => {
                if *level > SCORE_LEVEL || (*level == SCORE_LEVEL && *weight < 0) {
                    return Err(to_error(format!(
                        "`#inject` has a weak constraint [{weight}@{level}]; level 1 adds to the score and takes no negative weight, and lower levels break ties"
                    )).into());
                }
                let penalized = if *weight < 0 { -literal } else { literal };
                levels
                    .entry(*level)
                    .or_default()
                    .push((penalized, u64::from(weight.unsigned_abs())));
            }
            _ => {}
        }
    }
    let costs = levels.remove(&SCORE_LEVEL).unwrap_or_default();
    Ok(InjectedAtoms {
        rule_atoms: Some(rule_atoms),
        required,
        costs,
        tie_breaks: levels.into_values().rev().collect(),
    })
}
