use expect_test::{Expect, expect};
use las_space::Membership;

use crate::{build_space, parse_rule};

fn check_membership(task: &str, rules: &[&str], expected: Expect) {
    let space = build_space(task);
    let mut report = String::new();
    for text in rules {
        report += &format!("{text}\n");
        match space.check_membership(&parse_rule(text)) {
            Membership::In(found) => {
                report += &format!("  in at {}, line {}\n", found.cost, found.origin.line)
            }
            Membership::Out(violations) => {
                for violation in violations {
                    let line = violation
                        .origin
                        .map(|it| format!(", line {}", it.line))
                        .unwrap_or_default();
                    report +=
                        &format!("  {}{line}: {}\n", violation.kind.code(), violation.message);
                }
            }
        }
    }
    expected.assert_eq(&report);
}

const TOWN_TASK: &str = "#modeh(safe(var(town))).
#modeb(2, road(var(town), var(town)), (positive, anti_reflexive)).
#modeb(1, size(var(town), var(number)), (positive)).
#modeb(1, near(var(town), const(place))).
#modeb(var(number) > const(number)).
#constant(place, coast). #constant(number, 10).
#maxv(3).
#bias(\":- constraint, body(near(_, _)).\").
1 ~ safe(T) :- road(U, T).";

#[test]
fn a_rule_is_found_however_it_is_written() {
    let rules = [
        "safe(A) :- 10 < N, size(A, N).",
        "safe(A) :- not near(A, coast), road(A, _).",
        "safe(A) :- road(B, A).",
    ];
    check_membership(
        TOWN_TASK,
        &rules,
        expect![[r#"
        safe(A) :- 10 < N, size(A, N).
          in at 3, line 1
        safe(A) :- not near(A, coast), road(A, _).
          in at 3, line 1
        safe(A) :- road(B, A).
          in at 1, line 9
    "#]],
    );
}

#[test]
fn each_violation_has_the_location_of_its_declaration() {
    let rules = [
        "rich(A) :- port(A).",
        "safe(A) :- near(A, lake).",
        "safe(A) :- near(A, B).",
        "safe(rome) :- size(A, N), N < 10.",
        "safe(A) :- near(A, coast), not size(A, _).",
        "safe(A) :- road(A, B), not road(B, A).",
        "safe(A) :- road(A, A).",
        "safe(A) :- size(A, N), road(N, A).",
        "safe(A) :- road(A, B), road(B, C), road(C, A).",
        "safe(A) :- road(A, B), road(B, C), size(C, N), N > 10.",
        "safe(A) :- near(B, coast).",
        "safe(A) :- road(A, B), road(A, C).",
        "safe(A) :- near(A, coast), not near(A, coast).",
        ":- near(A, coast).",
        "safe(A); safe(B) :- road(A, B).",
        "safe(A) :- road(A, B) : near(B, coast).",
        ":- #count { A : safe(A) } > 1.",
    ];
    check_membership(
        TOWN_TASK,
        &rules,
        expect![[r#"
        rich(A) :- port(A).
          mode: no `#modeh` declares `rich/1`
          mode: no `#modeb` declares `port/1`
        safe(A) :- near(A, lake).
          constant, line 4: `near(A,lake)` does not fit `#modeb(near(var(town),const(place)))`: there is no `#constant(place, lake).`
        safe(A) :- near(A, B).
          mode, line 4: `near(A,B)` does not fit `#modeb(near(var(town),const(place)))`: `B` is not a constant
        safe(rome) :- size(A, N), N < 10.
          mode, line 1: `safe(rome)` does not fit `#modeh(safe(var(town)))`: `rome` is not a variable
          mode: no `#modeb` allows `N < 10`
        safe(A) :- near(A, coast), not size(A, _).
          mode, line 3: `not size(A,_)` does not fit `#modeb(size(var(town),var(number)))`: `_` is not a variable
        safe(A) :- road(A, B), not road(B, A).
          option, line 2: `not road(B,A)` does not fit `#modeb(road(var(town),var(town)))`: it is only used positively
        safe(A) :- road(A, A).
          option, line 2: `#modeb(road(var(town),var(town)))` never has the same variables on both sides
        safe(A) :- size(A, N), road(N, A).
          type, line 3: `N` has the type `town`, but in `size(A,N)` `#modeb(size(var(town),var(number)))` needs `number`
        safe(A) :- road(A, B), road(B, C), road(C, A).
          recall, line 2: `road(C,A)` is one use too many of `#modeb(road(var(town),var(town)))`, whose recall is 2
        safe(A) :- road(A, B), road(B, C), size(C, N), N > 10.
          limit, line 7: it has 4 variables, and `#maxv` allows 3
          limit: it has 4 body literals, and `-ml` allows 3
        safe(A) :- near(B, coast).
          unsafe: no positive body atom binds `A`
        safe(A) :- road(A, B), road(A, C).
          redundant: the rule means the same without `road(A,C)`
        safe(A) :- near(A, coast), not near(A, coast).
          redundant: `near(A,coast)` occurs twice
        :- near(A, coast).
          bias, line 8: `#bias` rejects it by `:- constraint, body(near(_,_)).`
        safe(A); safe(B) :- road(A, B).
          limit: a disjunctive head needs `#bias("allow_disjunction.").`
        safe(A) :- road(A, B) : near(B, coast).
          mode: no `#modec` declares `near/2`
        :- #count { A : safe(A) } > 1.
          form: modes never generate an aggregate in a body; list the rule instead
    "#]],
    );
}

#[test]
fn checks_membership_of_choice_rules_and_weak_constraints() {
    let task = "#modeha(p(var(t))). #modeb(q(var(t))).\n#modeo(q(var(t))). #weight(1).\n#maxp(1). #maxhl(1).";
    let rules = [
        "{ p(X) } :- q(X).",
        "0 { p(X) } 2 :- q(X).",
        ":~ q(X). [1@1, X]",
        ":~ q(X). [1@1, mine, X]",
        ":~ q(X). [1@1]",
        ":~ q(X). [X@2, X]",
    ];
    check_membership(
        task,
        &rules,
        expect![[r#"
        { p(X) } :- q(X).
          in at 3, line 1
        0 { p(X) } 2 :- q(X).
          limit, line 3: its bounds are 0 and 2; the upper one must be from 1 to 1, as set by `#maxhl`, and the lower one no greater
        :~ q(X). [1@1, X]
          in at 1, line 2
        :~ q(X). [1@1, mine, X]
          in at 1, line 2
        :~ q(X). [1@1]
          form: a generated weak constraint lists exactly its body's variables in its tuple
        :~ q(X). [X@2, X]
          mode: no `#weight` allows the weight `X`
          limit, line 3: its level is 2, and `#maxp` allows 1 to 1
    "#]],
    );
}

#[test]
fn a_program_solved_by_clingo_also_reports_the_violated_constraint() {
    let task =
        "#modeh(p). #modeb(q).\n#bias(\"cost(7, all). :- constraint.\").\n#bias(\":- body(q).\").";
    check_membership(
        task,
        &["p :- not q.", "p :- q.", "p :- r."],
        expect![[r#"
        p :- not q.
          in at 7, line 1
        p :- q.
          bias, line 3: `#bias` rejects it by `:- body(q).`
        p :- r.
          mode: no `#modeb` declares `r/0`
    "#]],
    );
}
