use crate::*;

fn parse_and_print(text: &str) -> String {
    let statements = parse_statements(text);
    let printed = statements.iter().filter_map(|(_, statement)| {
        assert_eq!(statement.errors, [], "{text}");
        match &statement.kind {
            StatementKind::Rule(rule) => Some(rule.to_string()),
            StatementKind::Directive(directive) => Some(directive.to_string()),
            _ => None,
        }
    });
    printed.collect::<Vec<_>>().join(" ")
}

#[test]
fn printing_round_trips() {
    for text in [
        "p(X) :- q(X,_), not -r(X), not not s, X != 1.",
        "p((1+2)*3,1-(2-3),2**3**4,(2**3)**4,-(X+1),|X|,~X,1..2+3,(1..2)*3,X\\2,1--1).",
        "p((a,),(),(a,b),(1;2),f(a,b;c),\"a\\\"b\\\\\\n\",#inf,#sup,@f(X),-2147483648).",
        "1 { a(X) : b(X), c; d } 2 :- e. { }. { a } = 1.",
        "a; b : c, d; not e :- f : g, h; i. #false :- 1 < X < 5.",
        ":- N = #count { X,Y : p(X), q(Y); 1 }, not 1 < #sum+ { W : w(W) } <= 3.",
        "#sum { W,a : in(W) : w(W) } < 4. :- .",
        ":~ p(X). [-X@2, X, a] :~ q. [1]",
        "P(X) :- Q(X), copy(P,Q).",
        "#const n = 2. #const n = 3. [override] #show. #show -p/1. #show f(X) : p(X). #defined q/0.",
        "#external e(X) : p(X). [true] #minimize { 1@2, X : p(X); 3 }.",
        "#heuristic a : b. [1@2, sign] #project p/1. #edge (a,b;c,d) : e.",
        "#include \"a.las\". #include <incmode>. #program step(t).",
        "#script (python)\nx = 5 % 2 # \"\n#end. #ilasp_script#end.",
    ] {
        assert_eq!(parse_and_print(text), text);
    }
}

#[test]
fn alternative_syntax_prints_as_clingo_syntax() {
    assert_eq!(
        parse_and_print("0{p,r}2.a|b:-c;X==0x10,Y<>'s'."),
        "0 { p; r } 2. a; b :- c, X = 16, Y != \"s\"."
    );
    assert_eq!(
        parse_and_print("\u{feff}p( %* a %* b *% *% 2.5 % c\r\n).\r%****\nq."),
        "p(2.5). q."
    );
    assert_eq!(parse_and_print(":~ p. % why\n [1@1]"), ":~ p. [1@1]");
}

#[test]
fn a_dot_between_digits_ends_a_statement_where_clingo_accepts_that() {
    for (first, second) in [
        ("0{a}1.", "0{b}1."),
        (":- a(X), X>1.", "0 %* c *% {b}1."),
        ("a :- X=1.", "2 ~ b."),
        ("1 ~ 0{a}1.", "1 ~ 0{b}1."),
        ("{a}=1.", "1<={b}."),
        ("{a}=f(1,2)+1.", "1+|n|*(2-g(1,2)){b}."),
        ("a :- X=1..3.", "0x1..2{b}."),
        (":- #sum{1:a}>1.", "1#count{1:b}."),
        ("#const n=1.", "1=#sum{1:b}."),
        ("#show p/1.", "0{b}1."),
        ("#show 1.", "0{b}1."),
        (":- a(X), X>1.", "1<Y :- b(Y)."),
        (":- a(X), X>1.", "1<2."),
    ] {
        let text = format!("{first}{second}");
        let statements = parse_statements(&text);
        let sources = Vec::from_iter(statements.iter().map(|(it, _)| &text[it.span.range()]));
        assert_eq!(sources, [first, second]);
        assert_eq!(parse_and_print(&text), parse_and_print(&format!("{first} {second}")));
        if text.contains('~') {
            continue;
        }
        for (start, end) in [("#pos({},{},{a. b. c. ", " a. b. c.})."), ("#bias('", "').")] {
            let joined = parse_statement(&format!("{start}{text}{end}"));
            assert_eq!(joined.errors, [], "{text}");
            let get_program = |statement: Statement| match statement.kind {
                StatementKind::Example(example) => example.context.unwrap().kind,
                StatementKind::Embedded(embedded) => embedded.program,
                other => panic!("{other:?}"),
            };
            let spaced = parse_statement(&format!("{start}{first} {second}{end}"));
            assert_eq!(get_program(joined).rules, get_program(spaced).rules, "{text}");
        }
    }
}

#[test]
fn a_dot_between_digits_is_a_decimal_point_elsewhere() {
    for text in [
        "a :- v(X), X > 1.5.",
        "a :- v(X), 1.5 < X, X < 1.5+2, 1.5 <= 2.",
        "a :- v(X), X = 2, 1.5 < 2.",
        "a :- v(X), v(Y), X < 1.5 < Y.",
        "a :- v(X), X < 1.5 < 2.5.",
        "a :- X = f(1.5,2), 1.5 { b }.",
        "a :- #count { X : v(X), X < 1.5 < 2 } > 1.5.",
        "#const n = 1.5. { a }.",
    ] {
        let quote_decimals = |text: &str| text.replace("1.5", "\"1.5\"").replace("2.5", "\"2.5\"");
        assert_eq!(quote_decimals(&parse_and_print(text)), parse_and_print(&quote_decimals(text)));
    }
}

#[test]
fn comments_end_where_clingo_ends_them() {
    assert_eq!(parse_and_print("#!/usr/bin/env clingo\np :- #! why.\n q. #! r."), "p :- q.");
    assert_eq!(parse_and_print("%* 50% hides *% p.\n*% q."), "q.");
    assert_eq!(parse_and_print("%* % hides %*\n*% q. %* #! *% r. %**% s."), "q. r. s.");
    let error = parse_rules("%* 50% *% p.").unwrap_err();
    assert!(error.message.contains("comments out the rest of the line"), "{error:?}");
}

#[test]
fn a_syntax_error_after_a_decimal_is_located_at_its_token() {
    for text in ["a :- X > 1.5, b c.", "a :- p(1.5 c).", "#pos({},{},{0{a}1.0{b}1. a c.})."] {
        let problem = &parse_statements(text)[0].1.errors[0];
        assert_eq!(&text[problem.span.range()], "c", "{text}");
    }
}

#[test]
fn a_three_argument_ordering_is_disambiguated_by_its_last_argument() {
    let parse_ordering = |text| match parse_statement(text).kind {
        StatementKind::Ordering(it) => (it.label.id.is_some(), it.left.to_string(), it.relation),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        parse_ordering("#brave_ordering(a, b, >)."),
        (false, "a".into(), Some(Relation::Greater))
    );
    assert_eq!(parse_ordering("#brave_ordering(a, b, c)."), (true, "b".into(), None));
    assert_eq!(
        parse_ordering("#brave_ordering(a@1, b, [5@2], =)."),
        (true, "b".into(), Some(Relation::Equal))
    );
}

#[test]
fn spans_inside_a_bias_string_point_past_its_escapes() {
    let text = "#bias(\"\n:- body(p(\\\"x\\\")),\n  head(q).\n\").";
    let StatementKind::Embedded(bias) = parse_statement(text).kind else { panic!() };
    let mut atoms = Vec::new();
    bias.program.for_each_root(&mut |atom, _| atoms.push(&text[atom.span.range()]));
    assert_eq!(atoms, ["body(p(\\\"x\\\"))", "head(q)"]);
}

#[test]
fn settings_in_comments_are_split_into_arguments() {
    let StatementKind::With(arguments) = parse_statement("%! with: a.las \"b c.las\" % why").kind
    else {
        panic!()
    };
    assert_eq!(arguments, ["a.las".to_owned().into(), "b c.las".to_owned().into()]);
}

#[test]
fn nesting_is_limited() {
    let build_nested_fact = |depth| format!("p({}a{}).", "f(".repeat(depth), ")".repeat(depth));
    assert_eq!(parse_and_print(&build_nested_fact(490)), build_nested_fact(490));
    assert_eq!(parse_rules(&build_nested_fact(50_000)).unwrap_err().code, codes::TOO_DEEP);
    assert_eq!(parse_term(&["1"; 50_000].join("+")).unwrap_err().code, codes::TOO_DEEP);
}

#[test]
fn predicate_variables_round_trip() {
    let text = "P() :- Q(1;2), p(P,Q).";
    assert_eq!(crate::parse_rules(text).unwrap()[0].to_string(), text);
}
