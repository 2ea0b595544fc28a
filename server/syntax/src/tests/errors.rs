use expect_test::expect;

use crate::*;

/// Formats the error of `invalid_text`, parsed between two valid statements that must be
/// unaffected.
fn format_error_report(invalid_text: &str) -> String {
    let text = format!("before.\n{invalid_text}\n#maxv(1).");
    let statements = parse_statements(&text);
    assert!(
        matches!(statements.last().unwrap().1.kind, StatementKind::Setting(_)),
        "{invalid_text}"
    );
    let errors = statements.iter().flat_map(|(slice, statement)| {
        statement
            .errors
            .iter()
            .map(|it| it.clone().map_spans(|span| span.shift_by(slice.span.start)))
    });
    let [error] = &errors.collect::<Vec<_>>()[..] else { panic!("not one error: {invalid_text}") };
    let mut marked = text.clone();
    marked.insert(error.span.end as usize, '»');
    marked.insert(error.span.start as usize, '«');
    if let Some(fix) = &error.fix {
        let mut fixed = text.clone();
        fixed.replace_range(fix.span.range(), &fix.replacement);
        assert!(parse_statements(&fixed).iter().all(|(_, it)| it.errors.is_empty()), "{fixed}");
    }
    let marked = marked["before.\n".len()..marked.len() - "\n#maxv(1).".len()].replace('\n', "⏎");
    let fix = if error.fix.is_some() { " (fix)" } else { "" };
    format!("{marked}\n    {}: {}{fix}\n", error.code.name, error.message)
}

#[test]
fn each_invalid_statement_yields_one_error() {
    let invalid_texts = [
        "p(1)\nq(2).",
        "p :- q\n:- r.",
        "p :- q(1)\n    r.",
        "#max_penalty(40)\n{ a }.",
        ":~ p [1@1]",
        ":~ p.\nq.",
        ":~ p. [1@1\nq.",
        "p(f(1) :- q.\nr.",
        "p(1)).",
        "p :- q, .",
        "p :- X.",
        "p(1 2).",
        "p :- q r.",
        "1 { a b } 2.",
        "p(\"a).\nq(\"b\").",
        "p(-2147483649).",
        "# a note\np.",
        "#note this\np.",
        "#modb(p).",
        "#Pos({a}, {}, {\nb.\nc.\n}).",
        "p(“a”).",
        "p :-\u{a0}q.",
        "café.",
        "%* note\np.",
        "#pos({a}, {b}.\np.",
        "#pos({a}).",
        "#pos({a. b}, {}).",
        "#pos({a,}, {}).",
        "#pos({a}, {}, {\nb.\nc.",
        "#pos({a}, {}, {\nb.\nc\n}).",
        "#pos({a}, {}, {\nb\nc.\n}).",
        "#pos({a}, {}, {b, c}).",
        "#pos({a}, {}, {\nb(1.\nc.\n}).",
        "#pos({a}, {}, {\nb(1)).\nc.\n}).",
        "#pos({a}, {}, {b.).",
        "#modeb(1, p, positive).",
        "#brave_ordering(o@1, a).",
        "#bias(\":- body(p)\").",
        "#bias(\":- body(\\\"p\\\",).\").",
        "#bias(\":- body(p).).\n#bias(\":- a.\").",
        "#bias(\"#modeh(p).\").",
    ];
    expect![[r#"
        p(1«)»⏎q(2).
            missing-dot: expected `.` after this (fix)
        p :- «q»⏎:- r.
            missing-dot: expected `.` after this (fix)
        p :- q(1«)»⏎    r.
            syntax-error: expected `,` or `.` after this (fix)
        #max_penalty(40«)»⏎{ a }.
            missing-dot: expected `.` after this (fix)
        :~ «p» [1@1]
            missing-dot: expected `.` after this (fix)
        :~ p«.»⏎q.
            syntax-error: expected `[weight@level]` after this
        :~ p. «[»1@1⏎q.
            unclosed-bracket: this `[` has no closing `]` (fix)
        p«(»f(1) :- q.⏎r.
            unclosed-bracket: this `(` has no closing `)` (fix)
        p(1)«)».
            syntax-error: expected `:-` or `.`, found `)`
        p :- q«,» .
            syntax-error: expected a literal, found `.` (fix)
        p :- X«.»
            syntax-error: expected a comparison, found `.`
        p(1 «2»).
            syntax-error: expected `,` or `)`, found `2`
        p :- q «r».
            syntax-error: expected `,` or `.`, found `r`
        1 { a «b» } 2.
            syntax-error: expected `;` or `}`, found `b`
        p(«"a).»⏎q("b").
            unclosed-string: this string has no closing quote
        p(-«2147483649»).
            integer-range: integers lie between -2147483648 and 2147483647
        «# a note»⏎p.
            hash-comment: comments start with `%`, not `#` (fix)
        «#note this»⏎p.
            hash-comment: comments start with `%`, not `#` (fix)
        «#modb»(p).
            unknown-directive: unknown directive `#modb`; did you mean `#modeb`? (fix)
        «#Pos»({a}, {}, {⏎b.⏎c.⏎}).
            unknown-directive: unknown directive `#Pos`; did you mean `#pos`? (fix)
        p(«“»a”).
            invalid-character: `“` is a smart quote; strings take plain `"` quotes (fix)
        p :-« »q.
            invalid-character: this is a non-breaking space (U+00A0) (fix)
        caf«é».
            invalid-character: names are ASCII, so `é` can only occur in a string
        «%*» note⏎p.
            unclosed-block: this `%*` comment has no closing `*%`
        #pos«(»{a}, {b}.⏎p.
            unclosed-bracket: this `(` has no closing `)` (fix)
        #pos({a}«)».
            syntax-error: expected the form `#pos(id@penalty, {inclusions}, {exclusions}, {context}).`, found `)`
        #pos({a«.» b}, {}).
            syntax-error: expected `,` or `}`, found `.`
        #pos({a«,»}, {}).
            syntax-error: expected an atom, found `}` (fix)
        #pos({a}, {}, «{»⏎b.⏎c.
            unclosed-bracket: this `{` has no closing `}`
        #pos({a}, {}, {⏎b.⏎«c»⏎}).
            missing-dot: expected `.` after this (fix)
        #pos({a}, {}, {⏎«b»⏎c.⏎}).
            missing-dot: expected `.` after this (fix)
        #pos({a}, {}, {b«,» c}).
            syntax-error: a context holds rules, and each ends in `.`, not `,`
        #pos({a}, {}, {⏎b«(»1.⏎c.⏎}).
            unclosed-bracket: this `(` has no closing `)` (fix)
        #pos({a}, {}, {⏎b(1)«)».⏎c.⏎}).
            syntax-error: expected `:-` or `.`, found `)`
        #pos({a}, {}, «{»b.).
            unclosed-bracket: this `{` has no closing `}` (fix)
        #modeb(1, p, «positive»).
            syntax-error: expected the form `#modeb(recall, atom, (options)).`, found `positive`
        #brave_ordering(«o@1», a).
            syntax-error: an ordering compares an example's id with another, or with a list of costs
        #bias(":- body(p«)»").
            missing-dot: expected `.` after this (fix)
        #bias(":- body(\"p\"«,»).").
            syntax-error: expected a term, found `)` (fix)
        #bias(«":- body(p).).»⏎#bias(":- a.").
            unclosed-string: this string has no closing quote
        #bias("«#modeh(p).»").
            syntax-error: the string of `#bias` holds only ASP
    "#]].assert_eq(&invalid_texts.map(format_error_report).concat());
}

#[test]
fn a_statement_without_its_dot_is_still_parsed() {
    assert!(matches!(parse_statement("#modeh(p)").kind, StatementKind::Mode(_)));
}

#[test]
fn an_unclosed_string_does_not_extend_past_its_example() {
    assert_eq!(split_statements("#pos({}, {}, { said(\"hi }).\np.\nq.", 0).count(), 3);
    assert_eq!(split_statements("#pos({}, {}, { said(\"hi\np. }).\nq.", 0).count(), 2);
}
