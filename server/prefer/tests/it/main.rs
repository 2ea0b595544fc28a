mod dialogue;
mod fit;
mod recommend;

use las_syntax::Rule;
use las_task::Task;

/// Sixteen configurations, of which the constraint on line 3 leaves twelve.
const PICNIC: &str = "\
1 { drink(tea; juice) } 1.
{ pack(soup; ice; cake) }.
:- pack(soup), pack(ice).
#show drink/1. #show pack/1.
1 ~ :~ drink(tea). [1@1, tea]
1 ~ :~ pack(soup). [1@1, soup]
1 ~ :~ pack(ice). [1@1, ice]
";

fn parse_task(text: &str) -> Task {
    las_task::from_text(text).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
}

fn parse_rules(text: &str) -> Vec<Rule> {
    las_syntax::parse_rules(text).unwrap()
}

fn format_rules(rules: &[las_space::Candidate]) -> Vec<String> {
    rules.iter().map(|it| it.rule.to_string()).collect()
}
