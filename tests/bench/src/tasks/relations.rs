//! Six binary relations to learn from a label on every pair, as in the comparison with δILP.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;

use super::{TestSet, format_labeled_example, sample_noise_flags};

#[derive(Clone, Copy)]
pub enum Relation {
    Predecessor,
    LessThan,
    Member,
    Son,
    Connected,
    UndirectedEdge,
}

type Pairs = BTreeSet<(usize, usize)>;

/// The given relations over the objects `0..size`, and the one to learn.
struct RelationInstance {
    given: Vec<(&'static str, Pairs)>,
    target: Pairs,
}

const TEST_DOMAIN_SIZE: usize = 25;

impl Relation {
    pub const ALL: [(Relation, &str); 6] = [
        (Relation::Predecessor, "predecessor"),
        (Relation::LessThan, "less than"),
        (Relation::Member, "member"),
        (Relation::Son, "son"),
        (Relation::Connected, "connected"),
        (Relation::UndirectedEdge, "undirected edge"),
    ];

    pub fn generate_task(self, rng: &mut Rng, noise_percent: usize) -> String {
        // With ten people, the penalties of the positive examples sum to less than the cost of the
        // rules for `Son`.
        let size = if matches!(self, Relation::Son) { 20 } else { 10 };
        let instance = self.generate_instance(rng, size);
        let (head, bodies) = self.get_modes();
        let mode = |atom: &str| atom.replace('O', "var(object)").replace('L', "var(list)");
        let mut text = format!("%! options: -nc -ml=2\n#modeh({}).\n", mode(head));
        for atom in bodies {
            text += &format!("#modeb(1, {}, (positive, anti_reflexive)).\n", mode(atom));
        }
        let flags = sample_noise_flags(rng, size.pow(2), noise_percent);
        text + &instance
            .format_examples(size, |index, is_positive| (is_positive != flags[index], 1))
    }

    /// Generates a new, larger instance, in which the positive and the negative pairs have equal
    /// total weight.
    pub fn generate_test_set(self, rng: &mut Rng) -> TestSet {
        let instance = self.generate_instance(rng, TEST_DOMAIN_SIZE);
        let (positive_count, negative_count) =
            (instance.target.len(), TEST_DOMAIN_SIZE.pow(2) - instance.target.len());
        let text = instance.format_examples(TEST_DOMAIN_SIZE, |_, is_positive| {
            (is_positive, if is_positive { negative_count } else { positive_count })
        });
        TestSet { text, weight: (2 * positive_count * negative_count) as i64 }
    }

    /// The head and the body atoms, where `O` is an object and `L` a list.
    fn get_modes(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Relation::Predecessor | Relation::LessThan => {
                ("target(O,O)", &["succ(O,O)", "target(O,O)"])
            }
            Relation::Connected | Relation::UndirectedEdge => {
                ("target(O,O)", &["edge(O,O)", "target(O,O)"])
            }
            Relation::Member => ("target(O,L)", &["next(L,L)", "value(L,O)", "target(O,L)"]),
            Relation::Son => {
                ("target(O,O)", &["father(O,O)", "father(O,O)", "brother(O,O)", "sister(O,O)"])
            }
        }
    }

    fn generate_instance(self, rng: &mut Rng, size: usize) -> RelationInstance {
        let successor: Pairs = (0..size).tuple_windows().collect();
        let links = (0..size).cartesian_product(0..size).filter(|(from, to)| from != to);
        let edge: Pairs = rng.choose_multiple(links, size).into_iter().collect();
        let (target, given) = match self {
            Relation::Predecessor => (invert_relation(&successor), vec![("succ", successor)]),
            Relation::LessThan => {
                (compute_transitive_closure(&successor), vec![("succ", successor)])
            }
            Relation::Connected => (compute_transitive_closure(&edge), vec![("edge", edge)]),
            Relation::UndirectedEdge => (&edge | &invert_relation(&edge), vec![("edge", edge)]),
            Relation::Member => return generate_lists(rng, size),
            Relation::Son => return generate_family(rng, size),
        };
        RelationInstance { given, target }
    }
}

impl RelationInstance {
    /// `label` maps the index and the truth value of a pair to its label and penalty.
    fn format_examples(&self, size: usize, label: impl Fn(usize, bool) -> (bool, usize)) -> String {
        let mut text = String::new();
        for (name, pairs) in &self.given {
            text.extend(pairs.iter().map(|(left, right)| format!("{name}({left},{right}).\n")));
        }
        for (index, pair) in (0..size).cartesian_product(0..size).enumerate() {
            let (is_positive, penalty) = label(index, self.target.contains(&pair));
            text += &format_labeled_example(
                index,
                penalty,
                &format!("target({},{})", pair.0, pair.1),
                is_positive,
                "",
            );
        }
        text
    }
}

/// Generates two linked lists. `target(X,L)` is true if the value X is in the list that starts at
/// cell L.
fn generate_lists(rng: &mut Rng, size: usize) -> RelationInstance {
    let next: Pairs = (0..size).tuple_windows().filter(|(_, to)| *to != size / 2).collect();
    let value: Pairs = (0..size).map(|cell| (cell, rng.usize(..size))).collect();
    let target =
        invert_relation(&(&value | &compose_relations(&compute_transitive_closure(&next), &value)));
    RelationInstance { given: vec![("next", next), ("value", value)], target }
}

/// Generates a family tree in which each person but the first has a man with a lower index as
/// father. A person is known to be a man only through `brother` or `father`.
fn generate_family(rng: &mut Rng, size: usize) -> RelationInstance {
    let is_man = (0..size).map(|person| person < 2 || rng.bool()).collect_vec();
    let father_of = |child: usize| {
        let men = (0..child).filter(|person| is_man[*person]).collect_vec();
        (men[rng.usize(..men.len())], child)
    };
    let father: Pairs = (1..size).map(father_of).collect();
    let siblings = compose_relations(&invert_relation(&father), &father)
        .into_iter()
        .filter(|(left, right)| left != right);
    let (brother, sister): (Pairs, Pairs) = siblings.partition(|(person, _)| is_man[*person]);
    let is_known_man = |person: usize| brother.iter().chain(&father).any(|(man, _)| *man == person);
    let target = invert_relation(&father)
        .into_iter()
        .filter(|(child, _)| is_known_man(*child))
        .collect::<Pairs>();
    if target.is_empty() {
        return generate_family(rng, size);
    }
    RelationInstance {
        given: vec![("father", father), ("brother", brother), ("sister", sister)],
        target,
    }
}

fn invert_relation(pairs: &Pairs) -> Pairs {
    pairs.iter().map(|(left, right)| (*right, *left)).collect()
}

fn compose_relations(first: &Pairs, second: &Pairs) -> Pairs {
    let joined = first.iter().cartesian_product(second).filter(|(left, right)| left.1 == right.0);
    joined.map(|(left, right)| (left.0, right.1)).collect()
}

fn compute_transitive_closure(pairs: &Pairs) -> Pairs {
    let extended = pairs | &compose_relations(pairs, pairs);
    if extended == *pairs { extended } else { compute_transitive_closure(&extended) }
}
