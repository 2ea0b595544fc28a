use expect_test::expect;
use fastrand::Rng;
use itertools::Itertools;
use las_space::{Membership, Space, canonicalize_rule};

use crate::naive::RandomBias;
use crate::{build_space, check_space, format_candidate, list_rules, parse_task};

const FILTERS: &[&str] = &[
    ":- not head(_).",
    ":- constraint, body(naf(_)).",
    ":- body(p(X)), body(q(X)).",
    ":- head(p(X)), not body(e(X,_)).",
    ":- body(e(X,Y)), X > Y.",
    ":- body(p(var__(2))).",
    ":- #count { B : body(B) } < 2.",
    ":- not 1 { body(B); weak_body(B) } 2.",
    ":- N = #count { B : body(B) }, ub(U), N > U + 0.",
    ":- #sum { 2,H : in_head(H); -1,B : body(B) } > 0.",
    ":- #min { X : body(p(X)) } = k1.",
    ":- choice_rule, lb(L), ub(U), L = U - 1.",
    ":- weight(minus(_)), priority(1).",
    ":- weak_constraint, not weak_body(naf(_)).",
    ":- disjunctive_rule, body(_).",
    ":- condition(C, L), C = naf(_), L != z.",
    ":- body(bin_exp(\\\"<\\\", X, _)), not head(p(X)).",
    ":- body(q(bin_exp(Op, _, 1))), Op = \\\"+\\\".",
    ":- body(V, b), head(p(V)).",
    ":- normal_rule, body(q(X)) : body(p(X)).",
    "banned(k1; 1..3). :- body(r(_, K)), banned(K).",
    "tested(X) :- body(naf(p(X))). :- tested(X), not head(q(X)).",
    "near(X) :- head(p(X)). near(Y) :- near(X), body(e(X,Y)). :- body(q(X)), not near(X).",
];

#[test]
fn the_native_filter_agrees_with_clingo() {
    let mut rejected_count = 0;
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let modes = RandomBias::new(&mut rng).to_text();
        let filter =
            [seed as usize % FILTERS.len(), rng.usize(..FILTERS.len())].map(|index| FILTERS[index]);
        let text = format!("{modes}#bias(\"{}\").\n", filter.join(" "));
        let native = build_space(&text);
        // An even loop is not stratified, and changes no rule.
        let solved = build_space(&format!("{text}#bias(\"x :- not y. y :- not x.\")."));
        let format_lines =
            |space: &Space| list_rules(space).iter().map(format_candidate).sorted().collect_vec();
        assert!(native.stored_rules().is_empty(), "{text}");
        assert_eq!(
            solved.stored_rules().iter().map(format_candidate).sorted().collect_vec(),
            format_lines(&native),
            "{text}"
        );

        let mut kept = list_rules(&native).into_iter().map(|it| it.rule).collect_vec();
        kept.retain(|rule| !rule.to_string().starts_with(":~"));
        let kept = kept.iter().map(|rule| canonicalize_rule(rule)).collect_vec();
        for candidate in
            list_rules(&build_space(&modes)).iter().filter(|it| it.exclusive_level.is_none())
        {
            let is_in = matches!(native.check_membership(&candidate.rule), Membership::In(_));
            assert_eq!(
                is_in,
                kept.contains(&canonicalize_rule(&candidate.rule)),
                "{text}{}",
                candidate.rule
            );
            rejected_count += usize::from(!is_in);
        }
    }
    assert!(rejected_count > 1_000, "{rejected_count}");
}

#[test]
fn a_rule_is_accepted_if_some_numbering_of_its_variables_passes() {
    check_space(
        "#modeb(1, e(var(t),var(t)), (positive, anti_reflexive)). #bias(\":- body(e(X,Y)), X < Y.\").",
        expect![[r#"
            1 ~ :- e(V2,V1).
        "#]],
    );
}

#[test]
fn cost_atoms_replace_the_length() {
    check_space(
        "#modeh(p). #modeb(q). #bias(\"cost(5, L) :- body(naf(L)). cost(0, free) :- constraint.\").",
        expect![[r#"
            0 ~ :- q.
            1 ~ p.
            2 ~ p :- q.
            5 ~ p :- not q.
            5 ~ :- not q.
        "#]],
    );
}

#[test]
fn a_program_can_add_to_generated_rules() {
    check_space(
        "%! options: -nc
         #modeh(p(var(t))). #modeb(q(var(t)), (positive)).
         #bias(\"{ body(naf(old(X))) } :- head(p(X)).\").",
        expect![[r#"
            2 ~ p(V1) :- q(V1).
            3 ~ p(V1) :- not old(V1), q(V1).
        "#]],
    );
}

#[test]
fn a_program_can_define_the_whole_space() {
    check_space(
        "%! options: --override-default-sm
         #modeh(ignored).
         #bias(\"1 { kind(1..5) } 1.
            head(p(var__(1))) :- kind(1..2). body(var__(1), t) :- kind(1).
            body(bin_exp(\\\">\\\", var__(1), bin_exp(\\\"+\\\", 1, 2))) :- kind(1).
            in_head(a; b) :- kind(3..4). lb(0) :- kind(3). ub(1) :- kind(3). condition(c, a) :- kind(3).
            weak_body(d(var__(1))) :- kind(5). weight(minus(var__(1))) :- kind(5). priority(2) :- kind(5).
         \").",
        expect![[r#"
            1 ~ :~ d(V1). [-V1@2, V1, w0_b3]
            2 ~ p(V1) :- V1 > 1+2, t(V1).
            2 ~ a; b.
            7 ~ 0 { a : c; b } 1.
        "#]],
    );
}

#[test]
fn a_negative_cost_is_an_error_with_a_location() {
    let error = Space::new(&parse_task("#modeh(p).\n#bias(\"cost(-1, a).\").")).err().unwrap();
    assert_eq!(error.message, "the `cost/2` atoms of `p.` must add up to a number from 0 on");
    assert_eq!(error.origin.unwrap().line, 2);
}
