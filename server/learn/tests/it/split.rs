//! Random programs that split into a bottom program, on which learned bodies depend, and a top
//! program, which depends on the learned heads `p/1` and `q`.

use std::fmt::Write;

use fastrand::Rng;

use crate::definition::enumerate_answer_sets;

const BOTTOM: [&str; 9] = [
    "b(X) :- a(X), not c.",
    "b(Y) :- e(X,Y), a(X).",
    "e(X,Z) :- e(X,Y), e(Y,Z).",
    "{ c }.",
    "1 { a(1); b(2) } 1.",
    "c :- not k. k :- not c.",
    "a(3); c :- b(1).",
    ":- c, a(1), b(1).",
    "c :- #count { X : a(X) } > 1.",
];

const TOP: [&str; 17] = [
    "s :- p(X), a(X).",
    "s :- not q.",
    "s :- q, not p(1).",
    "u :- d(X), not p(X), b(X).",
    ":- p(3), not q.",
    ":- p(X), b(X), c.",
    "p(1) :- c.",
    "p(Y) :- p(X), e(X,Y).",
    "s :- u. u :- s. u :- p(2).",
    "s :- not u, q. u :- not s.",
    "u :- not u, p(1), p(2).",
    "{ s } :- q.",
    "1 { s; u } 1 :- p(2).",
    "s; u :- p(1).",
    "s; u :- q. s :- u, p(1). u :- s.",
    "u :- #sum { X : p(X); -2 : q } >= 2.",
    "-q :- a(1), a(2).",
];

const FACTS: [&str; 9] =
    ["a(1)", "a(2)", "a(3)", "b(1)", "b(3)", "c", "e(1,2)", "e(2,3)", "e(3,3)"];
const OBSERVED: [&str; 7] = ["p(1)", "p(2)", "p(3)", "q", "s", "u", "c"];

pub fn choose_element<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

pub fn generate_background(rng: &mut Rng) -> String {
    let mut text = String::from("d(1..3).\n");
    for rules in [&BOTTOM[..], &TOP[..]] {
        for _ in 0..rng.usize(..4).saturating_sub(rng.usize(..2)) {
            let _ = writeln!(text, "{}", choose_element(rng, rules));
        }
    }
    text
}

/// Generates `count` examples that mostly agree with `program`. `generate_extra_facts` returns
/// additional facts for a context.
pub fn generate_examples(
    rng: &mut Rng,
    program: &str,
    count: usize,
    generate_extra_facts: fn(&mut Rng) -> String,
) -> String {
    let mut text = String::new();
    let (is_noisy, has_negatives) = (rng.bool(), rng.bool());
    for id in 0..count {
        let mut context: String =
            FACTS.iter().filter(|_| rng.bool()).map(|fact| format!("{fact}. ")).collect();
        context += &generate_extra_facts(rng);
        if rng.u8(..12) == 0 {
            context += choose_element(rng, &TOP);
        }
        let sets = enumerate_answer_sets(&format!("{program}{context}"));
        let model = rng.choice(&sets).filter(|_| rng.u8(..5) > 0);
        let (mut inclusions, mut exclusions) = (Vec::new(), Vec::new());
        let density = rng.u8(2..10);
        for atom in OBSERVED {
            if rng.u8(..9) < density {
                let is_true = model.map_or_else(|| rng.bool(), |set| set.atoms.contains(atom));
                if is_true { inclusions.push(atom) } else { exclusions.push(atom) }
            }
        }
        let is_extended = sets.iter().any(|set| {
            inclusions.iter().all(|it| set.atoms.contains(*it))
                && !exclusions.iter().any(|it| set.atoms.contains(*it))
        });
        if rng.u8(..25) == 0 {
            exclusions.push("p(_)");
        }
        let kind = if is_extended || !has_negatives { "pos" } else { "neg" };
        let is_soft = (is_noisy && rng.u8(..6) > 0) || (kind == "pos" && !is_extended);
        let penalty = if is_soft { format!("@{}", rng.u8(1..9)) } else { String::new() };
        let (inclusions, exclusions) = (inclusions.join(","), exclusions.join(","));
        let _ = writeln!(
            text,
            "#{kind}(e{id}{penalty}, {{{inclusions}}}, {{{exclusions}}}, {{{context}}})."
        );
    }
    text
}

/// Generates a safe rule whose body uses the bottom program. An empty head gives a constraint.
pub fn generate_rule(rng: &mut Rng, heads: &[&str]) -> String {
    let literals = [
        "a(X)", "b(X)", "c", "e(X,Y)", "e(Y,X)", "a(Y)", "not a(X)", "not b(Y)", "not c", "X < Y",
        "a(X+1)",
    ];
    let head = choose_element(rng, heads);
    let mut body: Vec<&str> =
        (0..rng.usize(1..3)).map(|_| choose_element(rng, &literals)).collect();
    for (variable, domain) in [("X", "d(X)"), ("Y", "d(Y)")] {
        if head.contains(variable) || body.iter().any(|literal| literal.contains(variable)) {
            body.push(domain);
        }
    }
    format!("{head} :- {}.\n", body.join(", "))
}
