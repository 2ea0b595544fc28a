use itertools::Itertools;
use las_clingo::CancellationToken;
use las_prefer::{ElicitOptions, ElicitQuestion, Error, QuestionKind, Reply};

use crate::{PICNIC, format_rules, parse_rules, parse_task};

struct TestDialogue {
    text: String,
    context: Vec<las_syntax::Rule>,
    kind: QuestionKind,
}

impl TestDialogue {
    fn new(text: &str, kind: QuestionKind) -> TestDialogue {
        TestDialogue { text: text.into(), context: Vec::new(), kind }
    }

    fn build_question(&self) -> ElicitQuestion {
        let options = ElicitOptions { ask: self.kind, choices: 3, critiques: true };
        las_prefer::build_question(
            &parse_task(&self.text),
            &self.context,
            options,
            &CancellationToken::default(),
        )
        .unwrap()
    }

    fn submit_reply(&mut self, question: &ElicitQuestion, reply: Reply) -> Result<String, String> {
        match las_prefer::record_reply(
            &parse_task(&self.text),
            &self.context,
            question,
            &reply,
            &CancellationToken::default(),
        ) {
            Ok(text) => Ok(text).inspect(|text| self.text += text),
            Err(Error::Rejected(message)) => Err(message),
            Err(error) => panic!("{error}"),
        }
    }

    /// Replies as if the suggestion had been tea and soup.
    fn submit_improvement(&mut self, reply: Reply) -> Result<String, String> {
        let mut question = self.build_question();
        question.configurations[0].atoms = vec!["drink(tea)".into(), "pack(soup)".into()];
        self.submit_reply(&question, reply)
    }
}

#[test]
fn choices_converge_to_the_highest_utility_configuration() {
    let mut dialogue = TestDialogue::new(PICNIC, QuestionKind::Choice);
    dialogue.context = parse_rules(":- pack(cake).");
    let compute_utility = |atoms: &[String]| {
        let atom_utilities = [("drink(juice)", 2), ("pack(ice)", 3), ("pack(soup)", 1)];
        atom_utilities
            .iter()
            .filter(|(atom, _)| atoms.iter().any(|it| it == atom))
            .map(|it| it.1)
            .sum::<i32>()
    };
    for _ in 0..6 {
        let question = dialogue.build_question();
        let options = question.configurations.iter().map(|it| &it.atoms).collect_vec();
        assert!(options.len() == 3 && options.iter().all_unique());
        let best = options.iter().position_max_by_key(|atoms| compute_utility(atoms)).unwrap();
        dialogue.submit_reply(&question, Reply::Choose(best + 1)).unwrap();
    }
    let question = dialogue.build_question();
    assert_eq!(question.configurations[0].atoms, ["drink(juice)", "pack(ice)"]);
    let (task, cancel) = (parse_task(&dialogue.text), CancellationToken::default());
    assert_eq!(
        format_rules(&las_prefer::learn_weights(&task, &cancel).unwrap().rules),
        question.rules
    );
    let exact = las_learn::learn(&task, Default::default(), &cancel, &|_| {}).unwrap();
    assert!(!exact.hypotheses[0].rules.is_empty());
}

#[test]
fn an_edit_replaces_a_value_and_keeps_the_rest() {
    let text = TestDialogue::new(PICNIC, QuestionKind::Improvement)
        .submit_improvement(Reply::Edit("drink(juice)".into()));
    let expected = "
%! options: --fit=perceptron
#pos(option1, {drink(juice), pack(soup)}, {pack(cake), pack(ice)}).
#pos(option2, {drink(tea), pack(soup)}, {pack(cake), pack(ice)}).
#brave_ordering(answer1@3, option1, option2, <).
";
    assert_eq!(text.unwrap(), expected);
}

#[test]
fn requesting_more_of_a_feature_finds_the_nearest_feasible_configuration() {
    let text = TestDialogue::new(PICNIC, QuestionKind::Improvement)
        .submit_improvement(Reply::More("pack(ice)".into()));
    assert!(text.unwrap().contains("#pos(option1, {drink(tea), pack(ice)}"));
}

#[test]
fn a_rejected_reply_reports_its_cause() {
    let edit = |text: &str| Reply::Edit(text.into());
    for (reply, cause) in [
        (edit("pack(ice)"), "breaks `:- pack(soup), pack(ice).` (line 3)"),
        (edit("drink(tea), drink(juice)"), "(line 1)"),
        (edit("pack(ice), not pack(ice)"), "no configuration has"),
        (edit("pack(soup)"), "holds already"),
        (edit("pack(cak)"), "did you mean `pack(cake)`?"),
        (edit("pack(X)"), "without variables"),
        (edit("pack(cake). evil"), "cannot read"),
        (edit(""), "cannot read"),
        (Reply::More("pack(soup)".into()), "no configuration has more"),
        (Reply::Less("sun".into()), "not a feature"),
        (Reply::Choose(1), "reply with an edit"),
    ] {
        let error_message = TestDialogue::new(PICNIC, QuestionKind::Improvement)
            .submit_improvement(reply)
            .unwrap_err();
        assert!(error_message.contains(cause), "{error_message}");
    }
}

#[test]
fn a_critique_is_requested_when_no_weights_fit_the_answers() {
    let mut dialogue = TestDialogue::new(PICNIC, QuestionKind::Improvement);
    let first = dialogue.build_question();
    dialogue.submit_improvement(Reply::Edit("drink(juice)".into())).unwrap();
    assert_eq!(dialogue.build_question().ask, QuestionKind::Improvement);
    let outdated = dialogue.submit_reply(&first, Reply::Edit("pack(cake)".into()));
    assert!(outdated.unwrap_err().contains("has changed"));

    dialogue.submit_improvement(Reply::Edit("pack(cake)".into())).unwrap();
    let question = dialogue.build_question();
    assert_eq!(
        (question.ask, &question.conditions[..]),
        (QuestionKind::Critique, &["pack(cake)".into()][..])
    );
    for (condition, cause) in [
        ("drink(juice)", "does not distinguish"),
        ("pack(soup)", "already"),
        ("not pack(X)", "cannot be a feature"),
    ] {
        let error_message =
            dialogue.submit_reply(&question, Reply::Critique(condition.into())).unwrap_err();
        assert!(error_message.contains(cause), "{error_message}");
    }
    let text = dialogue.submit_reply(&question, Reply::Critique("pack(X)".into())).unwrap();
    assert_eq!(text, "1 ~ :~ pack(X). [-1@1, X, critique(2)]\n");
    let question = dialogue.build_question();
    assert_eq!(question.ask, QuestionKind::Improvement);
    assert!(question.configurations[0].atoms.contains(&"pack(cake)".into()));
}
