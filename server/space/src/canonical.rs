//! Canonical labeling by individualization and refinement: one form for all rules that differ only
//! in order and variable names.

use itertools::Itertools;
use las_syntax::{Aggregate, BodyElement, Head, Name, Rule, TermKind};

use crate::generate::build_variable;

/// Two rules have the same canonical form exactly when they differ only in the names of their
/// variables and in the order of their literals, elements and weak-constraint terms.
pub fn canonicalize_rule(rule: &Rule) -> Rule {
    let mut names = Vec::new();
    rule.for_each_variable(&mut |name, _| names.push(name));
    let canonicalizer = Canonicalizer { rule, names: names.into_iter().unique().collect() };
    canonicalizer.find_min_form(vec![0; canonicalizer.names.len()])
}

struct Canonicalizer<'a> {
    rule: &'a Rule,
    names: Vec<&'a Name>,
}

/// A color for each variable. The value of a color is the number of variables with a smaller color.
type Coloring = Vec<usize>;

impl Canonicalizer<'_> {
    fn find_min_form(&self, colors: Coloring) -> Rule {
        let colors = self.refine_coloring(colors);
        let Some(shared_color) = colors.iter().duplicates().min().copied() else {
            return self.apply_coloring(&colors);
        };
        let mut distinct: Vec<usize> = Vec::new();
        for member in colors.iter().positions(|color| *color == shared_color) {
            if !distinct.iter().any(|other| self.can_swap(member, *other)) {
                distinct.push(member);
            }
        }
        let forms = distinct.into_iter().map(|first| {
            let split = |(index, color): (usize, &usize)| {
                color + usize::from(*color == shared_color && index != first)
            };
            self.find_min_form(colors.iter().enumerate().map(split).collect())
        });
        forms.min().expect("a class has members")
    }

    /// Splits color classes until the members of each class have equivalent occurrences.
    fn refine_coloring(&self, mut colors: Coloring) -> Coloring {
        while !colors.iter().all_unique() {
            let compute_invariant = |index: usize| {
                let mut marked = colors.clone();
                marked[index] = colors.len();
                (colors[index], self.apply_coloring(&marked))
            };
            let invariants: Vec<_> = (0..colors.len()).map(compute_invariant).collect();
            let rank = |invariant| invariants.iter().filter(|other| *other < invariant).count();
            let refined_colors: Coloring = invariants.iter().map(rank).collect();
            if refined_colors == colors {
                break;
            }
            colors = refined_colors;
        }
        colors
    }

    fn can_swap(&self, first: usize, second: usize) -> bool {
        let mut numbers: Coloring = (0..self.names.len()).collect();
        let previous = self.apply_coloring(&numbers);
        numbers.swap(first, second);
        previous == self.apply_coloring(&numbers)
    }

    fn apply_coloring(&self, colors: &[usize]) -> Rule {
        let mut rule = self.rule.clone();
        rule.for_each_term_mut(&mut |term| {
            if let TermKind::Variable(name) = &term.kind {
                let index = self.names.iter().position(|other_name| *other_name == name);
                *term = build_variable(colors[index.expect("every variable was collected")]);
            }
        });
        sort_rule(&mut rule);
        rule
    }
}

fn sort_rule(rule: &mut Rule) {
    let sort_aggregate = |aggregate: &mut Aggregate| {
        aggregate.elements.iter_mut().for_each(|element| element.conditions.sort());
        aggregate.elements.sort();
    };
    match &mut rule.head {
        Head::None | Head::Atom(_) => {}
        Head::Disjunction(elements) => {
            elements.iter_mut().for_each(|element| element.conditions.sort());
            elements.sort();
        }
        Head::Aggregate(aggregate) => sort_aggregate(aggregate),
        Head::Weak(tuple) => tuple.terms.sort(),
    }
    for element in &mut rule.body {
        match element {
            BodyElement::Literal(_) => {}
            BodyElement::Conditional(conditional) => conditional.conditions.sort(),
            BodyElement::Aggregate(_, aggregate) => sort_aggregate(aggregate),
        }
    }
    rule.body.sort();
}
