use crate::*;

#[test]
fn unsafe_variables_match_clingo() {
    for (rule, expected) in [
        ("p(X) :- q(X).", ""),
        ("p(X,Y) :- not q(X), Z < 1.", "X Y Z"),
        ("p(X) :- q(2*X+1).", ""),
        ("p(X) :- q(X/2).", "X"),
        ("p :- q(X+Y), r(X).", "Y"),
        ("p(Y) :- Y = X+Z, Z = 1, (X,_) = (1,2).", ""),
        ("p(X) :- not X != 1.", ""),
        ("p(X) :- 0 < X < 5.", ""),
        ("p(X) :- q(N), 0 < X < N.", "X"),
        ("p(X) :- N = 1..3, 0 < X, X < N.", ""),
        ("p :- not q(f(_)).", ""),
        ("p(_).", "_"),
        ("p :- q(X;Y).", ""),
        ("p(X) :- q(X;Y).", "X"),
        ("{ p(X) : q(X); r(X) }.", "X"),
        ("p(X) :- q(X) : r(X).", "X"),
        (":- 1 { p(X) }, q(Y) : r.", ""),
        ("p(N) :- N = #count { X : q(X) }.", ""),
        ("p :- N = #count { X : q(X,N) }.", "N"),
        ("p :- #sum { W : not q(W) } > 1.", "W"),
        (":~ p(X). [W@1, X]", "W"),
        ("P(X) :- Q(X).", "P"),
    ] {
        let found = find_unsafe_variables(&parse_rules(rule).unwrap()[0]);
        assert_eq!(Joined(&found, " ").to_string(), expected, "{rule}");
    }
}
