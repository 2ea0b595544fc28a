use fastrand::Rng;
use itertools::Itertools;
use las_space::{canonicalize_rule, compute_rule_length};

use crate::parse_rule;

#[test]
fn graphs_have_one_form_exactly_when_they_are_isomorphic() {
    let mut rng = Rng::with_seed(1);
    let graphs = (0..300).map(|_| {
        let mut edges = (0..5).cartesian_product(0..5).collect_vec();
        rng.shuffle(&mut edges);
        edges.truncate(4);
        let rename_edges = |images: Vec<usize>| {
            edges.iter().map(|(from, to)| (images[*from], images[*to])).sorted().collect_vec()
        };
        let min_edges = (0..5).permutations(5).map(rename_edges).min();
        let body = edges.iter().map(|(from, to)| format!("e(X{from},X{to})")).join(", ");
        (min_edges, canonicalize_rule(&parse_rule(&format!(":- {body}."))))
    });
    let classes = graphs.unique().collect_vec();
    assert!(classes.len() < 250);
    assert!(classes.iter().map(|(min_edges, _)| min_edges).all_unique());
    assert!(classes.iter().map(|(_, form)| form).all_unique());
}

#[test]
fn variables_with_equivalent_occurrences_are_distinguished() {
    let canonicalize_text = |text| canonicalize_rule(&parse_rule(text));
    let ring = canonicalize_text(":- e(A,B), e(B,C), e(C,D), e(D,E), e(E,F), e(F,A).");
    assert_eq!(ring, canonicalize_text(":- e(F,B), e(A,F), e(C,A), e(D,E), e(E,C), e(B,D)."));
    assert_ne!(ring, canonicalize_text(":- e(A,B), e(B,C), e(C,A), e(D,E), e(E,F), e(F,D)."));
}

#[test]
fn rule_lengths_match_the_ilasp_definition() {
    for (text, expected) in [
        ("p.", 1),
        ("p(X) :- q(X), not r(X), X < 3.", 4),
        (":- q(X) : r(X), s(X).", 3),
        ("a; b :- c.", 3),
        (":~ a, b. [1@1]", 2),
        ("{ a }.", 2),
        ("2 { a } 2.", 2),
        ("{ a; b } = 1.", 4),
        ("1 { a; b; c } 2 :- d.", 19),
        ("0 { p(X) : r(X) } 2.", 5),
        (":- #count { X : p(X), q(X) } > 1.", 2),
    ] {
        assert_eq!(compute_rule_length(&parse_rule(text)), expected, "{text}");
    }
}
