use std::path::Path;
use std::time::Duration;

use expect_test::expect;
use las_syntax::{Joined, Sign, parse_statements};

use crate::*;

fn parse_task(text: &str) -> Task {
    from_text(text).unwrap()
}

fn format_background(text: &str) -> String {
    let rules: Vec<_> = parse_task(text).background.into_iter().map(|rule| rule.value).collect();
    Joined(&rules, " ").to_string()
}

fn load_files(directory: &Path, files: &[(&str, &[u8])]) -> Result<LoadedTask, LoadError> {
    for (name, bytes) in files {
        std::fs::create_dir_all(directory.join(name).parent().unwrap()).unwrap();
        std::fs::write(directory.join(name), bytes).unwrap();
    }
    load_task(&Inputs {
        files: vec![directory.join(files[0].0)],
        root: Some(directory.into()),
        ..Inputs::default()
    })
}

const INVALID_TASKS: &[&str] = &[
    "p(X) :- not q(X).",
    "likes(Mary).",
    "Bird(tweety).",
    "#pos({}, {}, {v(2.5).}).",
    "p(@f(1)).",
    "#pos({p(X)}, {}).",
    "#pos({p(_)}, {q(_)}).",
    "#pos({P(a)}, {}).",
    "#pos(E1, {}, {}).",
    "#pos(e@0, {}, {}).",
    "#pos(e@-1, {}, {}).",
    "#pos({p(1..1000, 1..1000)}, {}).",
    "#pos({p(1..9000), q(1..9000)}, {}).",
    "#pos({}, {}, {#const n=1.}).",
    "#opt({}, {}).",
    "#pos(a, {}, {}). #brave_ordering(a, b).",
    "#pos(a, {}, {}). #neg(b, {}, {}). #brave_ordering(a, b).",
    "#pos(a, {}, {}). #pos(a, {p}, {}). #brave_ordering(a, [1@1]).",
    "#pos(a, {}, {p q}). #brave_ordering(a, [1@1]).",
    "#predict(a, {}, {}). #predict(b, {}, {}).",
    "#modeb(p, (postive)).",
    "#modeh(var(t) < 1).",
    "#modeb(p(X)).",
    "#modeb(p(var(a, b))).",
    "#maxv(-1).",
    "#maxv(n).",
    "#constant(t).",
    "#const a = b. #const b = 1. #const b = 2.",
    "#const a = f(a).",
    "#modeha(p). #final_bias(\"\").",
    "#bias(\":- body(X), not head(Y).\").",
    "#program step(t).",
    "#external e. [free]",
    "%! options: -ml=4 --max-rule-lenght=6",
    "%! options: -ml=x",
    "#include \"nowhere.las\".",
];

#[test]
fn invalid_text_yields_a_located_error() {
    let report = INVALID_TASKS.iter().map(|text| {
        let errors = from_text(text).err().unwrap_or_default();
        let [TaskError { origin, error }] = &errors[..] else { panic!("{text}: {errors:?}") };
        let source_text = &text[error.span.shift_by(origin.span.start).range()];
        format!("{text}\n    {source_text}: {}: {}\n", error.code.name, error.message)
    });
    expect![[r#"
        p(X) :- not q(X).
            X: unsafe-variable: unsafe variable `X`: it must occur in a positive body atom
        likes(Mary).
            Mary: unsafe-variable: unsafe variable `Mary`: a constant starts with a lower-case letter, or has quotes
        Bird(tweety).
            Bird: unsafe-variable: unsafe variable `Bird`: a predicate starts with a lower-case letter
        #pos({}, {}, {v(2.5).}).
            2.5: decimal-number: `2.5` is not an integer, and clingo has no decimal numbers
        p(@f(1)).
            @f(1): script-call: `@f` needs a script, and scripts are never run
        #pos({p(X)}, {}).
            X: example-variable: an example's atoms hold no variables, but `X` is one
        #pos({p(_)}, {q(_)}).
            _: example-variable: only an exclusion may hold `_`
        #pos({P(a)}, {}).
            P(a): unsupported: a predicate starts with a lower-case letter; `P` is a predicate variable, which only a background rule may hold
        #pos(E1, {}, {}).
            E1: example-variable: an id holds no variables, so it starts with a lower-case letter
        #pos(e@0, {}, {}).
            0: bad-penalty: a penalty is a positive integer; without one, the example must be covered
        #pos(e@-1, {}, {}).
            -1: bad-penalty: a penalty is a positive integer; without one, the example must be covered
        #pos({p(1..1000, 1..1000)}, {}).
            p(1..1000, 1..1000): too-large: this set expands to more than 10000 atoms
        #pos({p(1..9000), q(1..9000)}, {}).
            q(1..9000): too-large: this set expands to more than 10000 atoms
        #pos({}, {}, {#const n=1.}).
            #const n=1.: unsupported: this directive must be a top-level statement
        #opt({}, {}).
            #opt: unsupported: `#opt` has no documented meaning; `#best` asks for an optimal answer set
        #pos(a, {}, {}). #brave_ordering(a, b).
            b: unknown-example: no example has the id `b`
        #pos(a, {}, {}). #neg(b, {}, {}). #brave_ordering(a, b).
            b: ordered-negative: `b` is not a `#pos` example, so it cannot be ordered
        #pos(a, {}, {}). #pos(a, {p}, {}). #brave_ordering(a, [1@1]).
            a: ambiguous-example: 2 positive examples have the id `a`
        #pos(a, {}, {p q}). #brave_ordering(a, [1@1]).
            q: syntax-error: expected `,` or `}`, found `q`
        #predict(a, {}, {}). #predict(b, {}, {}).
            #predict: second-prediction: the task already has a `#predict`
        #modeb(p, (postive)).
            postive: unknown-mode-option: unknown mode option `postive`; did you mean `positive`?
        #modeh(var(t) < 1).
            var(t) < 1: bad-mode: a comparison cannot be a head
        #modeb(p(X)).
            X: bad-mode: a mode holds placeholders such as `var(t)`, not the variable `X`
        #modeb(p(var(a, b))).
            var(a, b): bad-mode: expected the name of one type, as in `var(t)`
        #maxv(-1).
            -1: bad-argument: expected an integer that is not negative
        #maxv(n).
            n: bad-argument: expected an integer that is not negative
        #constant(t).
            #constant: bad-argument: expected the form `#constant(type, value).`
        #const a = b. #const b = 1. #const b = 2.
            b: bad-const: `b` is already defined as `1`
        #const a = f(a).
            a: bad-const: `a` depends on itself, or has more than 500 parts
        #modeha(p). #final_bias("").
            #final_bias: wrong-dialect: `#final_bias` is FastLAS's, but this task is in the ILASP dialect
        #bias(":- body(X), not head(Y).").
            Y: unsafe-variable: unsafe variable `Y`: it must occur in a positive body atom
        #program step(t).
            #program: unsupported: a task has only the program `base`
        #external e. [free]
            #external: unsupported: nothing sets an external atom here; write a fact or a choice rule
        %! options: -ml=4 --max-rule-lenght=6
            --max-rule-lenght=6: bad-option: unknown flag `--max-rule-lenght`; did you mean `--max-rule-length=6`?
        %! options: -ml=x
            -ml=x: bad-option: `-ml` takes a whole number, as in `-ml=2`
        #include "nowhere.las".
            "nowhere.las": bad-include: there is no file `nowhere.las`
    "#]].assert_eq(&report.collect::<String>());
}

#[test]
fn only_flagged_statements_depend_on_their_scope() {
    for text in INVALID_TASKS {
        let statements: Vec<_> =
            parse_statements(text).into_iter().map(|(_, statement)| statement).collect();
        let combined = statements
            .iter()
            .map(compute_statement_flags)
            .fold(StatementFlags::default(), |combined, current| combined | current);
        let scope_statements =
            statements.iter().filter(|statement| compute_statement_flags(statement).affects_scope);
        let scope = Scope::new(scope_statements, combined, &[], |_| false);
        assert_eq!(scope, Scope::new(&statements, combined, &[], |_| false));
        for statement in
            statements.iter().filter(|statement| !compute_statement_flags(statement).needs_scope)
        {
            assert_eq!(
                check_statement(statement),
                check_statement_in_scope(statement, &scope),
                "{text}"
            );
        }
    }
}

#[test]
fn constants_are_substituted_except_for_predicates_and_types() {
    let text = "#const n = m+1. #const m = 2. n :- p(n*2), -n. #maxv(n). #constant(n, 1..m).
        #modeb(q(var(n), n)). #pos(n@n, {p(m..n)}, {}, {r(m).}). #bias(':- body(p(m)).').";
    assert_eq!(format_background(text), "n :- p((2+1)*2), -n.");
    let Task { bias, examples, .. } = parse_task(text);
    assert_eq!(bias.max_variables.unwrap().value, 3);
    assert_eq!(format!("{} {}", bias.constants[0].value.0, bias.constants[0].value.1), "n 1..2");
    assert_eq!(bias.modes[0].literal.to_string(), "q(var(n),2+1)");
    assert_eq!(bias.programs[0].value, ":- body(p(2)).\n");
    assert_eq!((examples[0].id.as_deref(), examples[0].penalty), (Some("n"), Some(3)));
    assert_eq!(Joined(&examples[0].inclusions, " ").to_string(), "p(2) p(3)");
    assert_eq!(examples[0].context[0].to_string(), "r(2).");
}

#[test]
fn optimization_statements_become_weak_constraints() {
    assert_eq!(
        format_background("#maximize { W@2, X : p(X,W); 1 }."),
        ":~ p(X,W). [-W@2, X] :~ . [-1]"
    );
}

#[test]
fn predicate_variables_range_over_their_selectors() {
    assert_eq!(
        format_background("P(X) :- Q(X), copy(P,Q). copy(a,b). c(1)."),
        "copy(a,b). c(1). a(X) :- b(X), copy(a,b)."
    );
    let declared = "P(X) :- q(X), m(P). #modem(1, m(t/1)). #predicate(t, a/1). #predicate(t, b/2).";
    assert_eq!(format_background(declared), "a(X) :- q(X), m(a).");
}

#[test]
fn orderings_refer_to_examples_by_index() {
    let task = parse_task(
        "#brave_ordering(o@2, b, a). #neg(a, {}, {}). #pos(a, {}, {}). #pos(b, {}, {}).
        #cautious_ordering(a, [5@2, 1], >=).",
    );
    let sides: Vec<_> =
        task.orderings.into_iter().map(|it| (it.left, it.right, it.penalty)).collect();
    assert_eq!(
        sides,
        [(2, Comparand::Example(1), Some(2)), (1, Comparand::Costs(vec![(2, 5), (0, 1)]), None)]
    );
}

#[test]
fn statement_flags_determine_the_dialect() {
    use Dialect::*;
    for (text, dialect) in [
        ("#modeh(p). #pos({p}, {}).", Ilasp),
        ("#modeb(not p). #pos(e@0, {}, {}, {v(2.5).}).", FastLas),
        ("#modeb(p(num_var(t))).", FastLas),
        ("#bias(\"penalty(1, body(X)) :- in_body(X).\").", FastLas),
        ("#bias(\":- in_head(p).\").", FastLas),
        ("#bias(\":- in_head(p), lb(0).\").", Ilasp),
        ("#modeb(p(const(t))). t(1).", FastLas),
        ("#modeb(p(const(t))). t(1). #constant(t, 1).", Ilasp),
        ("#modeb(p(const(t))). t(1). #bias(\":- body(p(1)).\").", Ilasp),
        ("#modeb(not p). #modeha(q).", Ilasp),
        ("%! options: --opl\n#neg({}, {}).", FastLas),
    ] {
        assert_eq!(parse_task(text).dialect, dialect, "{text}");
    }
    let mode = &parse_task("#modeb(not p). #modeha(q).").bias.modes[0];
    assert_eq!((mode.literal.sign, mode.options.negative), (Sign::Positive, true));
}

#[test]
fn the_command_line_overrides_option_comments() {
    let (flags, files) =
        flags::partition_arguments(["-ml", "5", STDIN, "--version=4", "--timeout=1.5"]);
    let overlays = vec![(STDIN.into(), "%! options: -ml=4 -nc --best 2".into())];
    let inputs =
        Inputs { files: files.iter().map(Into::into).collect(), overlays, flags, root: None };
    let timeout = Some(Duration::from_millis(1500));
    let expected = Options {
        max_body_literals: 5,
        no_constraints: true,
        best: 2,
        timeout,
        ..Options::default()
    };
    assert_eq!(load_task(&inputs).unwrap().task.options, expected);
}

#[test]
fn included_files_are_read_once_and_expanded_inline() {
    let directory = tempfile::tempdir().unwrap();
    let loaded = load_files(
        directory.path(),
        &[
            ("task.las", b"a.\r\n%! with: *.las more/*.lp\r#include \"more/b.lp\".\nz."),
            ("more/b.lp", b"b. #include \"c.txt\". #include \"d.txt\"."),
            ("more/c.txt", b"\n\nc."),
            ("d.txt", b"%! with: task.las\nd."),
        ],
    )
    .unwrap();
    assert!(loaded.errors.is_empty(), "{:?}", loaded.errors);
    let rules = loaded
        .task
        .background
        .iter()
        .map(|it| format!("{}{}:{}", it.value, it.origin.file, it.origin.line));
    assert_eq!(rules.collect::<Vec<_>>(), ["a.0:1", "b.1:1", "c.2:3", "d.3:2", "z.0:4"]);
}

#[test]
fn an_include_cycle_is_one_error() {
    let directory = tempfile::tempdir().unwrap();
    let loaded =
        load_files(directory.path(), &[("a", b"#include \"b\"."), ("b", b"#include \"a\".")])
            .unwrap();
    let [error] = &loaded.errors[..] else { panic!("{:?}", loaded.errors) };
    assert_eq!((error.origin.file, error.error.code), (1, codes::BAD_INCLUDE));
}

#[test]
fn encodings_decode_identically_or_report_the_cause() {
    let utf16: Vec<u8> = "\u{feff}p(\"é\").".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(decode_text(&utf16).unwrap(), "p(\"é\").");
    assert_eq!(format_background(&decode_text(b"\xef\xbb\xbfp. % caf\xe9").unwrap()), "p.");
    let errors = from_text(&decode_text(b"p(\"caf\xe9\").").unwrap()).unwrap_err();
    assert_eq!(errors[0].error.code, las_syntax::codes::INVALID_CHARACTER);
    assert!(decode_text(b"LASF\0\0").unwrap_err().to_string().contains("LiDAR"));
    assert!(
        decode_text(b"# log\n~Version\nVERS. 2.0").unwrap_err().to_string().contains("well log")
    );
    assert!(matches!(read_text(std::io::repeat(b' ')), Err(ReadError::TooLarge)));
}

#[test]
fn an_override_replaces_the_default_definition_of_a_constant() {
    for text in [
        "#const n = 1. #const n = 2. [override] p(n).",
        "#const n = 2. [override] #const n = 1. [default] p(n).",
        "#const n = n. #const m = 1. #const m = 2. [override] #const n = m. [override] p(n).",
    ] {
        assert_eq!(format_background(text), "p(2).", "{text}");
    }
    for text in
        ["#const n=1. [override] #const n=2. [override]", "#const n=1. #const n=2. [default]"]
    {
        assert_eq!(from_text(text).err().unwrap()[0].error.code, codes::BAD_CONST, "{text}");
    }
    let bias = parse_task("#bias(\"#const n = 1. #const n = 2. [override]\").").bias;
    assert!(bias.programs[0].value.contains("#const n = 2. [override]"));
}
