//! Differential tests of the editor's safety check against the linked clingo.

use fastrand::Rng;
use las_clingo::Control;
use las_syntax::{find_unsafe_variables, parse_rules};

/// The productions of each nonterminal, separated by `~`. Comparisons never contradict each other,
/// because clingo 5.6 would then skip its safety check or loop for minutes.
const PRODUCTIONS: &[(char, &str)] = &[
    ('R', "H :- B.~H :- B; B.~H :- B; B; B."),
    ('H', "~~h(T)~h(N); i(N)~h(N) : L~{ h(N) : L } T~#sum { T : h(N) : L } = T"),
    (
        'B',
        "L~L~L~L~A : L~A : L, L~T = #count { T : L }~#sum { T : L, L } > T~not T = #max { T : L }~{ A : L } = T",
    ),
    (
        'L',
        "A~A~A~T = Z~X = Y~f(T) = f(T)~not Y != X~X < 9~Y < 9~0 < X~0 < 2*Y < 9~Y <= X~T != Z~X = 1..3",
    ),
    ('A', "p(T)~p(X)~q(T,T)~q(X,Y)~-p(T)~not p(T)~not not p(T)"),
    ('T', "N~N~N~N~N~N~_~f(_)"),
    ('N', "X~X~X~Y~Y~1~-X~X+1~2*Y~3-X~X+Y~X*Y~X/2~|Y|~f(X)~(X,Y)~1..3~(X;Y)~(1;X)"),
];

fn expand_pattern(rng: &mut Rng, pattern: &str) -> String {
    let expand_symbol =
        |character: char| match PRODUCTIONS.iter().find(|(name, _)| *name == character) {
            Some((_, choices)) => {
                let choice = rng.choice(choices.split('~').collect::<Vec<_>>()).unwrap();
                expand_pattern(rng, choice)
            }
            None => character.to_string(),
        };
    pattern.chars().map(expand_symbol).collect()
}

#[test]
fn safety_check_agrees_with_clingo() {
    let mut rng = Rng::with_seed(1);
    let (mut safe_count, mut disagreements) = (0, Vec::new());
    for _ in 0..3000 {
        let rule = expand_pattern(&mut rng, "R");
        let is_safe = find_unsafe_variables(&parse_rules(&rule).unwrap()[0]).is_empty();
        // The second line keeps clingo from grounding the first.
        let error = Control::from_program(&[], &format!("{rule}\nstop(Stop).")).err().unwrap();
        safe_count += usize::from(is_safe);
        if is_safe == error.message.contains("<block>:1:") {
            disagreements.push((rule, is_safe));
        }
    }
    assert_eq!(disagreements, []);
    assert!((200..2500).contains(&safe_count), "{safe_count}");
}

#[test]
fn hiding_comparisons_from_clingo_preserves_semantics() {
    // The large number triggers the hiding of comparisons. The small bounds let clingo ground the
    // original rule too.
    const BOUNDS: &str = "0 < X < 9, 0 < Y < 9, 0 < Z < 9, X < 1100000000";
    const FACTS: &str = "q(1..3). r(1..2; a).";
    let terms = ["X", "Y", "Z", "X+1", "2*Y", "Z-X", "2", "(X;Z)", "(Y..Z)"];
    let ground_atoms = |program: &str| {
        let atoms = Control::from_program(&[], program).unwrap().list_atoms();
        atoms.iter().map(|atom| atom.symbol).collect::<std::collections::BTreeSet<_>>()
    };
    let (mut rng, mut changed_count) = (Rng::with_seed(1), 0);
    for _ in 0..500 {
        let mut generate_comparison = || {
            let [left, right] = [(); 2].map(|()| rng.choice(terms).unwrap());
            let relation = rng.choice(["<", "<=", "=", "!=", ">"]).unwrap();
            format!("{}{left} {relation} {right}", rng.choice(["", "", "not "]).unwrap())
        };
        let comparisons = [(); 3].map(|()| generate_comparison()).join(", ");
        let text = format!("h(X,Y,Z) :- q(X), q(Y), r(Z), {BOUNDS}, {comparisons}.");
        let (rule, mut written) = (&parse_rules(&text).unwrap()[0], String::new());
        las_ground::write_rule(&mut written, rule);
        changed_count += usize::from(written.trim_end() != rule.to_string());
        assert_eq!(
            ground_atoms(&format!("{FACTS} {written}")),
            ground_atoms(&format!("{FACTS} {text}")),
            "{text}"
        );
    }
    assert!(changed_count > 100, "{changed_count}");
}
