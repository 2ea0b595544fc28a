use fastrand::Rng;

use crate::parse::parse_with_grammar;
use crate::*;

const SAMPLES: &[&str] = &[
    "p ( a , f ( -1 , \"s\\\"\" ) , ( 1 , 2.5 ) , 0x1f , 'é' ) .",
    "2 ~ p ( X ) :- q ( X , _ ) ; not r , X != 3 .",
    ":- a' , _b , not _C < 2 .",
    "#pos ( e @ 2 , { a , b ( 1 ) } , { } , { c . d :- c . } ) .",
    "#neg ( { } , { a } ) .",
    "#constant ( t , 1 ) .",
    ":~ 1 { a : b } | X | , N = #count { X : c } . [ 1 @ 2 , X .. 3 ]",
    "#bias ( \" :- a . \n \" ) .",
    "#script ( python ) x #end.",
    "#modeb ( 1 , - p , ( positive ) ) .",
    ":- a ( X ) , X > 1 . 0 { b } 1 . 2 ~ c :- 1 < 2.5 < X .",
];
const NOISE_TOKENS: &[&str] = &[
    "%*",
    "*%",
    "% c\n",
    "%",
    "#!",
    "\n",
    "\r",
    "\"",
    "#",
    "\u{a0}",
    "\u{feff}",
    "\0",
    "99999999999",
];

/// A sample with a few tokens changed.
fn generate_mutated_sample(rng: &mut Rng) -> String {
    let sample = rng.choice(SAMPLES).unwrap();
    mutate_tokens(rng, sample)
}

fn mutate_tokens(rng: &mut Rng, sample: &str) -> String {
    let token_pool: Vec<_> =
        SAMPLES.iter().flat_map(|it| it.split(' ')).chain(NOISE_TOKENS.iter().copied()).collect();
    let mut tokens: Vec<_> = sample.split(' ').collect();
    for _ in 0..rng.usize(0..3) {
        let (index, token) = (rng.usize(..tokens.len()), rng.choice(&token_pool).unwrap());
        match rng.u8(0..3) {
            0 => tokens[index] = token,
            1 => tokens.insert(index, token),
            _ => drop(tokens.remove(index)),
        }
    }
    tokens.iter().flat_map(|token| [*token, rng.choice(["", " ", " ", "\n"]).unwrap()]).collect()
}

#[test]
fn the_scanner_agrees_with_the_grammar() {
    let mut rng = Rng::with_seed(1);
    let mut accepted_count = 0;
    for _ in 0..20_000 {
        let text = generate_mutated_sample(&mut rng);
        if let Some(kind) = scanner::scan_statement(&text) {
            // `PartialEq` on nodes ignores spans, but `Debug` includes them.
            assert_eq!(
                format!("{kind:?}"),
                format!("{:?}", parse_with_grammar(&text).kind),
                "{text}"
            );
            accepted_count += 1;
        }
    }
    assert!(accepted_count > 2_000, "{accepted_count}");
}

#[test]
fn hybrid_parsing_yields_the_same_ast_and_errors_as_the_grammar() {
    const SCANNABLE: &[&str] = &["a .", "b ( 1 , \"é\" ) .", "c :- a , X < 2 .", ":- a . %* c *%"];
    const UNSCANNABLE: &[&str] =
        &["n ( 1 .. 3 ) .", "1 { a } 2 .", ":~ a . [ 1 ]", "#show a / 0 ."];
    let mut rng = Rng::with_seed(4);
    for _ in 0..3_000 {
        let rules =
            (0..12).map(|_| if rng.u8(..6) == 0 { UNSCANNABLE } else { SCANNABLE }[rng.usize(..4)]);
        let context = rules.collect::<Vec<_>>().join(" ");
        let text =
            mutate_tokens(&mut rng, &format!("#pos ( e , {{ a }} , {{ }} , {{ {context} }} ) ."));
        for slice in split_statements(&text, 0).map(|slice| &text[slice.span.range()]) {
            if slice.starts_with("#pos") {
                let [actual, expected] = [parse_statement(slice), parse_with_grammar(slice)];
                assert_eq!(format!("{actual:?}"), format!("{expected:?}"), "{slice}");
            }
        }
    }
}

#[test]
fn incremental_parsing_matches_full_parsing() {
    let mut rng = Rng::with_seed(5);
    let (mut parts, mut old_text) = (vec![String::new(); 6], String::new());
    for _ in 0..3_000 {
        for _ in 0..rng.usize(0..3) {
            parts[rng.usize(..6)] = match rng.u8(..4) {
                0 => String::new(),
                1 => parts[rng.usize(..6)].clone(),
                _ => generate_mutated_sample(&mut rng),
            };
        }
        let text = parts.join("\n");
        let expected =
            split_statements(&text, 0).map(|it| (it, parse_statement(&text[it.span.range()])));
        let actual = reparse_statements(&text, &old_text, parse_statements(&old_text));
        assert_eq!(format!("{actual:?}"), format!("{:?}", Vec::from_iter(expected)), "{text}");
        old_text = text;
    }
}

#[test]
fn any_text_parses_and_a_valid_statement_is_one_slice() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..3_000 {
        let text = generate_mutated_sample(&mut rng);
        let statements = parse_statements(&text);
        for (slice, statement) in &statements {
            let source = &text[slice.span.range()];
            assert!(
                statement.errors.iter().all(|it| source.get(it.span.range()).is_some()),
                "{text:?}"
            );
            if let StatementKind::Rule(rule) = &statement.kind {
                let printed = rule.to_string();
                assert_eq!(parse_rules(&printed).unwrap()[0].to_string(), printed);
                find_unsafe_variables(rule);
            }
        }
        if parse_with_grammar(&text).errors.is_empty() {
            let code = statements.iter().filter(|(_, it)| it.kind != StatementKind::Comment);
            assert_eq!(code.count(), 1, "{text:?}");
        }
    }
}

#[test]
fn slices_depend_only_on_the_text_from_their_start_to_their_lookahead_end() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..3_000 {
        let text: String = (0..4).map(|_| generate_mutated_sample(&mut rng)).collect();
        let slices: Vec<_> = split_statements(&text, 0).collect();
        let index = rng.usize(..slices.len());
        let slice = slices[index];
        assert_eq!(
            split_statements(&text, slice.span.start as usize).collect::<Vec<_>>(),
            slices[index..]
        );
        if let Some(prefix) = text.get(..slice.lookahead_end as usize) {
            let edited = format!("{prefix}{}", generate_mutated_sample(&mut rng));
            let actual = split_statements(&edited, slice.span.start as usize).next();
            assert_eq!(actual, Some(slice), "{text:?} {edited:?}");
        }
    }
}
