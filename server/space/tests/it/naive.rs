//! Random biases, and a brute-force reference for their spaces: every combination of literals is
//! enumerated and tested.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools;

/// `A` and `B` are variables of the types `a` and `b`, and `K` is a constant.
const ATOMS: &[&str] = &[
    "z", "p(A)", "p(B)", "q(A)", "e(A,A)", "e(A,B)", "p(K)", "p(k1)", "r(A,K)", "q(A+1)", "q(A*A)",
];
const COMPARISONS: &[&str] = &["A < A", "A != B", "A < K"];

pub struct RandomBias {
    modes: Vec<RandomMode>,
    max_variables: usize,
    max_body_length: usize,
    max_rule_length: usize,
    max_choice_atoms: usize,
    allows_disjunction: bool,
    has_strict_types: bool,
}

#[derive(Clone)]
struct RandomMode {
    directive: &'static str,
    pattern: &'static str,
    recall: Option<usize>,
    option: Option<&'static str>,
}

#[derive(Clone)]
struct ModeInstance<'a> {
    mode: &'a RandomMode,
    is_negated: bool,
    /// The text, with `?` for each variable.
    template: String,
    variables: Vec<(usize, char)>,
}

/// The head's atoms come first in `elements`. Each condition has the index of its element.
struct Combination<'a> {
    kind: CombinationKind,
    head_atom_count: usize,
    elements: Vec<&'a ModeInstance<'a>>,
    conditions: Vec<(usize, &'a ModeInstance<'a>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum CombinationKind {
    Plain,
    Choice(usize, usize),
    Weak,
}

impl RandomBias {
    pub fn new(rng: &mut Rng) -> RandomBias {
        let (extra, count) =
            [("#modeha", 2), ("#modeo", 2), ("#modec", 1), ("#modeb", 1)][rng.usize(..4)];
        let mut directives = vec!["#modeh", "#modeb", "#modeb"];
        directives.extend(std::iter::repeat_n(extra, count));
        if extra == "#modec" && rng.bool() {
            directives[0] = "#modeha";
        }
        let generate_mode = |directive: &'static str| {
            let is_comparison = !directive.starts_with("#modeh") && rng.usize(..6) == 0;
            let patterns = if is_comparison { COMPARISONS } else { ATOMS };
            let options = [
                None,
                Some("positive"),
                Some("positive"),
                Some("negative"),
                Some("anti_reflexive"),
            ];
            RandomMode {
                directive,
                pattern: patterns[rng.usize(..patterns.len())],
                recall: [None, Some(1), Some(2)][rng.usize(..3)],
                option: options[rng.usize(..options.len())],
            }
        };
        let modes = directives.into_iter().map(generate_mode).collect();
        let max_variables = rng.usize(1..=if extra == "#modeb" { 3 } else { 2 });
        RandomBias {
            modes,
            max_variables,
            max_body_length: rng.usize(2..=3),
            max_rule_length: rng.usize(3..=if extra == "#modeb" { 4 } else { 3 }),
            max_choice_atoms: rng.usize(1..=2),
            allows_disjunction: rng.usize(..4) == 0,
            has_strict_types: rng.usize(..6) == 0,
        }
    }

    pub fn to_text(&self) -> String {
        let strict = if self.has_strict_types { "--strict-types" } else { "" };
        let mut lines = vec![
            format!(
                "%! options: -ml={0} --max-wc-length={0} --max-rule-length={1} {strict}",
                self.max_body_length, self.max_rule_length
            ),
            format!("#maxv({}). #maxhl({}). #maxp(1).", self.max_variables, self.max_choice_atoms),
            "#constant(k, k1). #constant(k, k2). #weight(2). #weight(b).".into(),
        ];
        lines.extend(self.allows_disjunction.then(|| "#bias(\"allow_disjunction.\").".into()));
        lines.extend(self.modes.iter().map(|mode| {
            let atom =
                mode.pattern.replace('A', "var(a)").replace('B', "var(b)").replace('K', "const(k)");
            let option = mode.option.map(|option| format!(", ({option})")).unwrap_or_default();
            format!("{}({}, {atom}{option}).", mode.directive, mode.recall.unwrap_or(0))
        }));
        lines.join("\n") + "\n"
    }

    /// Visits the text of each combination, with its cost if it belongs to the space.
    pub fn for_each_combination(&self, mut visit: impl FnMut(&dyn Fn() -> String, Option<usize>)) {
        let weight_mode =
            RandomMode { directive: "#weight", pattern: "", recall: None, option: None };
        let weights =
            ["2", "B", "-B"].map(|pattern| self.list_instances(&weight_mode, pattern)).concat();
        let [heads, choices, bodies, conditions, weak_bodies] =
            ["#modeh", "#modeha", "#modeb", "#modec", "#modeo"].map(|directive| {
                let modes = self.modes.iter().filter(|mode| mode.directive == directive);
                modes.flat_map(|mode| self.list_instances(mode, mode.pattern)).collect_vec()
            });
        let disjuncts = if self.allows_disjunction { self.max_choice_atoms } else { 1 };
        let mut starts = iter_subsets(&heads, disjuncts)
            .map(|head| (CombinationKind::Plain, head))
            .collect_vec();
        starts.extend(weights.iter().map(|weight| (CombinationKind::Weak, vec![weight])));
        for head in iter_subsets(&choices, self.max_choice_atoms).skip(1) {
            for upper in 1..=self.max_choice_atoms {
                starts.extend(
                    (0..=upper).map(|lower| (CombinationKind::Choice(lower, upper), head.clone())),
                );
            }
        }
        for (kind, head) in starts {
            let (literals, remaining_length) = match kind {
                CombinationKind::Weak => (&weak_bodies, self.max_body_length),
                _ => (&bodies, self.max_rule_length - head.len()),
            };
            for body in iter_subsets(literals, remaining_length.min(self.max_body_length)) {
                let elements = [head.clone(), body.clone()].concat();
                let parent_indices = match kind {
                    CombinationKind::Plain => head.len()..elements.len(),
                    CombinationKind::Choice(..) => 0..elements.len(),
                    CombinationKind::Weak => 0..0,
                };
                let attachments = parent_indices.cartesian_product(&conditions).collect_vec();
                for attached in iter_subsets(&attachments, remaining_length - body.len()) {
                    let conditions = attached.into_iter().copied().collect();
                    let elements = elements.clone();
                    let rule =
                        Combination { kind, head_atom_count: head.len(), elements, conditions };
                    if rule.head_atom_count + body.len() > 0 {
                        visit(
                            &|| rule.to_text(self.has_strict_types),
                            self.is_allowed(&rule).then(|| rule.compute_cost()),
                        );
                    }
                }
            }
        }
    }

    fn list_instances<'a>(&self, mode: &'a RandomMode, pattern: &str) -> Vec<ModeInstance<'a>> {
        let types = pattern.chars().filter(|letter| "AB".contains(*letter)).collect_vec();
        let signs = match mode.option {
            _ if mode.directive.starts_with("#modeh")
                || !pattern.starts_with(char::is_lowercase) =>
            {
                &[false][..]
            }
            Some("positive") => &[false],
            Some("negative") => &[true],
            _ => &[false, true],
        };
        let templates =
            ["k1", "k2"].map(|constant| pattern.replace(['A', 'B'], "?").replace('K', constant));
        let rows = types.iter().map(|_| 0..self.max_variables).multi_cartesian_product();
        let must_differ = !pattern.starts_with(char::is_lowercase)
            || pattern.starts_with('e') && mode.option == Some("anti_reflexive");
        let rows = rows.filter(|row| !(must_differ && row.len() == 2 && row[0] == row[1]));
        let all = itertools::iproduct!(rows, templates.iter().dedup(), signs);
        all.map(|(row, template, negated)| ModeInstance {
            mode,
            is_negated: *negated,
            template: template.clone(),
            variables: row.into_iter().zip(types.iter().copied()).collect(),
        })
        .collect()
    }

    fn is_allowed(&self, rule: &Combination) -> bool {
        let body_conditions = rule
            .conditions
            .iter()
            .filter(|(parent_index, _)| *parent_index >= rule.head_atom_count);
        let body_length = rule.elements.len() - rule.head_atom_count + body_conditions.count();
        let count_uses =
            |mode| rule.elements.iter().filter(|it| std::ptr::eq(it.mode, mode)).count();
        rule.iter_literals()
            .flat_map(|it| &it.variables)
            .unique()
            .map(|(variable, _)| variable)
            .all_unique()
            && self
                .modes
                .iter()
                .all(|mode| mode.recall.is_none_or(|recall| count_uses(mode) <= recall))
            && body_length <= self.max_body_length
            && (body_length > 0 || rule.kind != CombinationKind::Weak)
            && rule.elements.iter().map(|it| it.to_key()).all_unique()
            && rule
                .conditions
                .iter()
                .map(|(parent_index, it)| (parent_index, it.is_negated, it.to_key()))
                .all_unique()
            && (self.has_strict_types || rule.is_safe())
            && (rule.kind == CombinationKind::Weak || !rule.is_redundant(self))
    }
}

fn iter_subsets<T>(items: &[T], max_size: usize) -> impl Iterator<Item = Vec<&T>> {
    (0..=max_size).flat_map(|size| items.iter().combinations(size))
}

impl ModeInstance<'_> {
    fn iter_variables(&self) -> impl Iterator<Item = usize> {
        self.variables.iter().map(|(variable, _)| *variable)
    }

    fn to_key(&self) -> (&str, Vec<usize>) {
        (&self.template, self.iter_variables().collect())
    }

    fn is_binding(&self) -> bool {
        !self.is_negated
            && self.template.starts_with(char::is_lowercase)
            && !self.template.contains('*')
    }

    fn to_text(&self) -> String {
        let fill_slot = |text: String, variable| text.replacen('?', &format!("X{variable}"), 1);
        let atom = self.iter_variables().fold(self.template.clone(), fill_slot);
        if self.is_negated { format!("not {atom}") } else { atom }
    }
}

impl Combination<'_> {
    fn iter_literals(&self) -> impl Iterator<Item = &ModeInstance<'_>> {
        self.elements.iter().copied().chain(self.conditions.iter().map(|(_, literal)| *literal))
    }

    fn list_conditions(&self, index: usize) -> Vec<&ModeInstance<'_>> {
        self.conditions
            .iter()
            .filter(|(parent_index, _)| *parent_index == index)
            .map(|it| it.1)
            .collect()
    }

    fn list_plain_body(&self) -> Vec<&ModeInstance<'_>> {
        let indices = self.head_atom_count..self.elements.len();
        indices
            .filter(|index| self.list_conditions(*index).is_empty())
            .map(|index| self.elements[index])
            .collect()
    }

    fn collect_variables(&self, index: usize) -> BTreeSet<usize> {
        let literals = self.list_conditions(index).into_iter().chain([self.elements[index]]);
        literals.flat_map(ModeInstance::iter_variables).collect()
    }

    fn is_safe(&self) -> bool {
        let collect_bound_variables = |literals: Vec<&ModeInstance>| -> BTreeSet<usize> {
            literals
                .into_iter()
                .filter(|it| it.is_binding())
                .flat_map(ModeInstance::iter_variables)
                .collect()
        };
        let bound = collect_bound_variables(self.list_plain_body());
        let collect_free_variables = |index| &self.collect_variables(index) - &bound;
        let (head, body) = (0..self.head_atom_count, self.head_atom_count..self.elements.len());
        (0..self.elements.len()).all(|index| {
            collect_free_variables(index)
                .is_subset(&collect_bound_variables(self.list_conditions(index)))
        }) && head.cartesian_product(body).all(|(left, right)| {
            collect_free_variables(left).is_disjoint(&collect_free_variables(right))
        })
    }

    fn is_redundant(&self, bias: &RandomBias) -> bool {
        let is_fixed = |index: &usize| {
            *index < self.head_atom_count || !self.list_conditions(*index).is_empty()
        };
        let fixed = (0..self.elements.len())
            .filter(is_fixed)
            .flat_map(|index| self.collect_variables(index));
        let fixed: BTreeSet<_> = fixed.collect();
        let map_body = |map: &[usize]| -> BTreeSet<_> {
            let mapped = |it: &ModeInstance| {
                let typed = |(variable, kind): &(usize, char)| {
                    (map[*variable], bias.has_strict_types.then_some(*kind))
                };
                (it.is_negated, it.template.clone(), it.variables.iter().map(typed).collect_vec())
            };
            self.list_plain_body().into_iter().map(mapped).collect()
        };
        let body = map_body(&(0..bias.max_variables).collect_vec());
        let maps = (0..bias.max_variables).map(|_| 0..bias.max_variables).multi_cartesian_product();
        let mut images = maps
            .filter(|map| fixed.iter().all(|index| map[*index] == *index))
            .map(|map| map_body(&map));
        images.any(|image| image.len() < body.len() && image.is_subset(&body))
    }

    fn compute_cost(&self) -> usize {
        let atom_count = self.head_atom_count;
        let count_subsets = |size| {
            if size > atom_count {
                1 << atom_count
            } else {
                (0..atom_count).combinations(size).count()
            }
        };
        let head = match self.kind {
            CombinationKind::Plain => atom_count,
            CombinationKind::Choice(lower, upper) => {
                atom_count * (lower..=upper).map(count_subsets).sum::<usize>()
            }
            CombinationKind::Weak => 0,
        };
        head + self.elements.len() - atom_count + self.conditions.len()
    }

    fn to_text(&self, has_strict_types: bool) -> String {
        let format_element = |index: usize| {
            let conditions =
                self.list_conditions(index).into_iter().map(ModeInstance::to_text).join(", ");
            let colon = if conditions.is_empty() { "" } else { " : " };
            format!("{}{colon}{conditions}", self.elements[index].to_text())
        };
        let types: BTreeMap<_, _> =
            self.iter_literals().flat_map(|it| it.variables.clone()).collect();
        let type_atoms = types.iter().filter(|_| has_strict_types);
        let type_atoms =
            type_atoms.map(|(variable, kind)| format!("{}(X{variable})", kind.to_lowercase()));
        let head = (0..self.head_atom_count).map(format_element).join("; ");
        let body = (self.head_atom_count..self.elements.len())
            .map(format_element)
            .chain(type_atoms)
            .join("; ");
        let neck = if body.is_empty() { "" } else { ":-" };
        match self.kind {
            CombinationKind::Plain => format!("{head} {neck} {body}."),
            CombinationKind::Choice(lower, upper) => {
                format!("{lower} {{ {head} }} {upper} {neck} {body}.")
            }
            CombinationKind::Weak => {
                let terms = types.keys().map(|variable| format!(", X{variable}")).join("");
                let body = if body.is_empty() { "#true" } else { &body };
                format!(":~ {body}. [{head}@1{terms}]")
            }
        }
    }
}
