//! Compares `las space` with the space that ILASP printed for the same bias.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use las_syntax::{BodyElement, Guard, Head, Relation, Rule, Sign, Term, TermKind};

use crate::las::{LasRunner, TaskFile};

pub fn check_space(las: &LasRunner, task: &TaskFile) -> Result<String> {
    let listed = las.run_command("space", task, &[])?;
    ensure!(listed.exit_code == Some(0), listed.format_failure());
    let mut actual = BTreeMap::new();
    for (rule, cost) in parse_listing(&listed.stdout)? {
        ensure!(actual.insert(rule.clone(), cost).is_none(), "`{rule}` is listed twice");
    }
    let recorded = std::fs::read_to_string(task.path.with_extension("space"))?;
    let expected: BTreeMap<_, _> = parse_listing(&recorded)?.into_iter().collect();
    for (rule, cost) in &expected {
        let actual_cost = actual.remove(rule).with_context(|| format!("`{rule}` is missing"))?;
        ensure!(actual_cost == *cost, "`{rule}` costs {actual_cost}, not {cost}");
    }
    // ILASP does not substitute `#const` in modes, and prunes bodies that fail `is_rigid`.
    if !std::fs::read_to_string(&task.path)?.contains("#const ") {
        for rule in actual.keys() {
            ensure!(!is_rigid(rule), "nothing explains the extra rule `{rule}`");
        }
    }
    Ok(format!("{} rules, and {} more", expected.len(), actual.len()))
}

fn parse_listing(listing: &str) -> Result<Vec<(Rule, u32)>> {
    let rules = listing.lines().filter(|line| !line.starts_with('%')).map(|line| {
        let (cost, text) =
            line.split_once(" ~ ").with_context(|| format!("`{line}` has no cost"))?;
        let rule = las_syntax::parse_rules(text).ok().and_then(|mut rules| rules.pop());
        Ok((normalize_rule(rule.ok_or_else(|| anyhow!("cannot read `{line}`"))?), cost.parse()?))
    });
    rules.collect()
}

/// Removes differences in printing: tuples from `las` end in a constant, and ILASP writes `{…} > n`
/// as `(n + 1) {…}`.
fn normalize_rule(mut rule: Rule) -> Rule {
    if let Head::Weak(tuple) = &mut rule.head {
        tuple.terms.retain(|term| !term.is_ground());
    }
    for element in &mut rule.body {
        if let BodyElement::Aggregate(_, aggregate) = element
            && aggregate.left.is_none()
            && let Some(guard) = aggregate.right.take_if(|it| it.relation == Relation::Greater)
        {
            let operands = (Box::new(guard.term), Box::new(Term::integer(1)));
            let term = TermKind::Binary(las_syntax::BinaryOperator::Add, operands.0, operands.1);
            aggregate.left = Some(Guard { relation: Relation::LessOrEqual, term: term.into() });
        }
    }
    las_space::canonicalize_rule(&rule)
}

/// Returns true if the identity is the only variable substitution that maps the positive body into
/// itself.
fn is_rigid(rule: &Rule) -> bool {
    let atoms = rule.body.iter().filter_map(|element| match element {
        BodyElement::Literal(literal) if literal.sign == Sign::Positive => literal.as_symbolic(),
        _ => None,
    });
    let atoms = atoms.collect_vec();
    let mut names = Vec::new();
    atoms.iter().for_each(|atom| atom.for_each_variable(&mut |name, _| names.push(name)));
    let names = names.into_iter().unique().collect_vec();
    let substitutions = names.iter().map(|_| &names).multi_cartesian_product();
    let is_endomorphism = |images: &Vec<_>| {
        atoms.iter().all(|atom| {
            let mut image = (*atom).clone();
            image.for_each_term_mut(&mut |term| {
                if let TermKind::Variable(name) = &mut term.kind
                    && let Some(index) = names.iter().position(|candidate| *candidate == name)
                {
                    let target: &&las_syntax::Name = images[index];
                    *name = (*target).clone();
                }
            });
            atoms.contains(&&image)
        })
    };
    substitutions.filter(is_endomorphism).count() == 1
}
