//! Snapshots of small spaces, for features that the random biases do not cover.

use expect_test::expect;
use las_space::Space;

use crate::{build_space, check_space, list_rules, parse_task};

#[test]
fn constants_are_evaluated_and_intervals_expand() {
    check_space(
        "#const n = 2. #constant(c, 1..n). #constant(c, 1+1). #constant(c, box((a,\"b\"))).
         #modeh(p(const(c))). #modeh(q(7..8, (x;y))).",
        expect![[r#"
            1 ~ p(1).
            1 ~ p(2).
            1 ~ p(box((a,"b"))).
            1 ~ q(7,x).
            1 ~ q(7,y).
            1 ~ q(8,x).
            1 ~ q(8,y).
        "#]],
    );
}

#[test]
fn arithmetic_keeps_its_parentheses_and_binds_only_when_linear() {
    check_space(
        "%! options: -nc -ml=1
         #modeh(p(f(var(n)))). #modeb(q(2*(var(n)+1)), (positive)). #modeb(r(var(n)/2), (positive)).",
        expect![[r#"
            2 ~ p(f(V1)) :- q(2*(V1+1)).
        "#]],
    );
}

#[test]
fn an_irredundant_body_is_generated_even_if_it_is_symmetric() {
    check_space(
        "%! options: -nc
         #modeh(p(var(t))). #modeb(2, e(var(t),var(t)), (positive, anti_reflexive)). #maxv(2).",
        expect![[r#"
            2 ~ p(V1) :- e(V1,V2).
            2 ~ p(V1) :- e(V2,V1).
            3 ~ p(V1) :- e(V1,V2), e(V2,V1).
        "#]],
    );
}

#[test]
fn choice_heads_satisfy_their_limits() {
    check_space(
        "%! options: -nc
         #modeha(p(var(t))). #modeha(q(var(t))). #modeb(1, d(var(t),var(t)), (positive, anti_reflexive)).
         #minhl(2). #maxhl(2). #disallow_multiple_head_variables. #bias(\":- lb(0). :- ub(2).\").",
        expect![[r#"
            5 ~ 1 { p(V1); q(V1) } 1 :- d(V1,V2).
            5 ~ 1 { p(V1); q(V1) } 1 :- d(V2,V1).
        "#]],
    );
}

#[test]
fn an_anonymous_variable_stays_in_a_body_mode() {
    check_space(
        "#modeb(1, e(_, var(t)), (positive)). #modeb(1, not f(var(t), _)).",
        expect![[r#"
        1 ~ :- e(_,V1).
        2 ~ :- e(_,V1), not f(V1,_).
    "#]],
    );
}

#[test]
fn metarules_and_heuristics_are_rules_too() {
    check_space(
        "%! options: --learn-heuristics
         P(A,B) :- Q(B,A), flip(P,Q).
         #predicate(target, f/2). #predicate(base, g/2). #predicate(base, h/1).
         #modem(2, flip(target/2, any/2)). #modeh(p(var(t), var(t))).",
        expect![[r#"
            1 ~ heur__(p(V1,V2)) :- p(V1,V2).
            2 ~ flip(f,f).
            2 ~ flip(f,g).
        "#]],
    );
}

#[test]
fn listed_rules_keep_their_indices() {
    let text = "3 ~ c. 0 ~ a. 2 ~ b. #modeh(d).";
    check_space(
        text,
        expect![[r#"
        3 ~ c.
        0 ~ a.
        2 ~ b.
        1 ~ d.
    "#]],
    );
    let space = build_space(text);
    let indices: Vec<_> =
        list_rules(&space).iter().map(|rule| space.find_rule_index(rule)).collect();
    assert_eq!(indices, [0, 1, 2, 3].map(Some));
}

#[test]
fn a_generated_tuple_avoids_the_constants_of_written_ones() {
    let modes = "#modeo(p(var(t)), (positive)). #weight(1). #maxp(1). #maxv(1).";
    check_space(
        modes,
        expect![[r#"
        1 ~ :~ p(V1). [1@1, V1, w0_1a]
    "#]],
    );
    check_space(
        &format!("{modes} :~ q(X,Y). [1@1, X, Y] #pos({{}}, {{}}, {{ q(1, w0_1a). }})."),
        expect![[r#"
            1 ~ :~ p(V1). [1@1, V1, ww0_1a]
        "#]],
    );
}

#[test]
fn a_hypothesis_keeps_a_tag_only_where_tuples_could_collide() {
    let format_without_tags = |extra_text: &str, chosen: &[usize]| {
        let task =
            parse_task(&format!("#modeo(p). #weight(1). 1 ~ :~ q. [1@3, mine] {extra_text}"));
        let all = list_rules(&Space::new(&task).unwrap());
        let mut rules: Vec<_> = chosen.iter().map(|index| all[*index].clone()).collect();
        las_space::remove_redundant_tags(&task, &mut rules);
        rules.iter().map(|it| it.rule.to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(format_without_tags("", &[0, 1, 3]), ":~ q. [1@3, mine] :~ p. [1@1] :~ p. [1@2]");
    assert_eq!(format_without_tags("", &[1, 2]), ":~ p. [1@1, w0_1] :~ not p. [1@1, w0_2]");
    assert_eq!(format_without_tags(":~ r. [1@2]", &[1, 3]), ":~ p. [1@1] :~ p. [1@2, w0_1]");
    assert_eq!(format_without_tags("#pos({}, {}, { :~ r(L). [1@L] }).", &[1]), ":~ p. [1@1, w0_1]");
}

#[test]
fn only_generated_weak_constraints_exclude_each_other() {
    let text = "1 ~ :~ q. [1@1] #modeo(p, (positive)). #weight(1).";
    let list_levels = |text| {
        list_rules(&build_space(text)).iter().map(|it| it.exclusive_level).collect::<Vec<_>>()
    };
    assert_eq!(list_levels(text), [None, Some(1), Some(2)]);
    assert_eq!(list_levels(&format!("%! options: --multi-wc\n{text}")), [None; 3]);
}

#[test]
fn very_large_limits_are_equivalent_to_no_limit() {
    let text = "%! options: -ml=100000 --max-rule-length=100000
        #maxv(1000). #modeh(p(var(t))). #modeb(1, q(var(t))).";
    assert_eq!(build_space(text).compute_max_cost(), 2);
}

#[test]
fn a_bias_that_exceeds_a_limit_is_an_error_with_a_location() {
    for (text, expected) in [
        ("#modeh(p).\n#constant(n, 1..2000000000).", "more than 2000000 constants"),
        ("#constant(n, 1..2000).\n#modeh(p(const(n), const(n), const(n))).", "more than 2000000"),
        ("#modeha(p).\n#maxhl(1000).", "`#maxhl` may be at most 20"),
        ("#modeo(p). #weight(1).\n#maxp(2000000000).", "`#maxp` may be at most 10000"),
        ("%! options: --strict-types\n#modeh(p(var(T))).", "needs `T` to be a predicate's name"),
    ] {
        let error = Space::new(&parse_task(text)).err().unwrap();
        assert!(error.message.contains(expected), "{error}");
        assert_eq!(error.origin.unwrap().line, 2, "{error}");
    }
}
