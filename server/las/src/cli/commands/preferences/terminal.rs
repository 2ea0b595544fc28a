//! The terminal front end of the dialogue.

use las_worker::{ElicitQuestion, QuestionKind, RecommendResponse, Reply};

use super::frontend::{DialogueFrontend, UserInput};
use super::render;
use crate::cli::output::Output;

const PROMPT: &str = "> ";

pub struct TerminalFrontend;

impl DialogueFrontend for TerminalFrontend {
    fn show_question(&mut self, question: &ElicitQuestion) {
        let output = &mut Output::new();
        let ElicitQuestion { number, configurations, .. } = question;
        output.write_line("");
        match question.ask {
            QuestionKind::Choice => {
                output.write_line(format_args!("Question {number}. Which is best?"));
                let titles: Vec<_> =
                    (1..=configurations.len()).map(|it| format!("[{it}]")).collect();
                render::print_side_by_side(output, configurations, &titles);
            }
            QuestionKind::Improvement => {
                output.write_line(format_args!("Question {number}. What would make this better?"));
                render::print_configuration(output, &configurations[0]);
            }
            QuestionKind::Critique => {
                output.write_line(
                    "No weights explain your answers. What makes the first one better?",
                );
                render::print_side_by_side(
                    output,
                    configurations,
                    &["Better".into(), "Worse".into()],
                );
                for (index, condition) in question.conditions.iter().enumerate() {
                    output.write_line(format_args!("  [{}] {condition}", index + 1));
                }
            }
        }
        output.write_line(get_input_hint(question.ask));
        output.write_unescaped_text(PROMPT);
    }

    fn parse_input(&mut self, question: &ElicitQuestion, line: &str) -> Result<UserInput, String> {
        let number = line.parse::<usize>().ok();
        let reply = match (question.ask, line.split_once(' ').unwrap_or((line, ""))) {
            (_, ("done", "")) => return Ok(UserInput::Done),
            (QuestionKind::Critique, ("skip", "")) => return Ok(UserInput::Skip),
            (QuestionKind::Improvement, ("?", "")) => {
                let output = &mut Output::new();
                render::print_wrapped(output, "Atoms:", question.atoms.iter());
                output.write_line("  Features:");
                question.features.iter().for_each(|it| output.write_line(format_args!("    {it}")));
                None
            }
            (_, ("" | "?", "")) => None,
            (QuestionKind::Choice, _) => number.map(Reply::Choose),
            (QuestionKind::Improvement, ("more", feature)) if !feature.is_empty() => {
                Some(Reply::More(feature.into()))
            }
            (QuestionKind::Improvement, ("less", feature)) if !feature.is_empty() => {
                Some(Reply::Less(feature.into()))
            }
            (QuestionKind::Improvement, _) => Some(Reply::Edit(line.into())),
            (QuestionKind::Critique, _) => match number {
                Some(number) => question.conditions.get(number.wrapping_sub(1)).cloned(),
                None => Some(line.into()),
            }
            .map(Reply::Critique),
        };
        reply.map(UserInput::Reply).ok_or_else(|| get_input_hint(question.ask).into())
    }

    fn show_error(&mut self, message: &str) {
        let mut output = Output::new();
        output.write_line(message);
        output.write_unescaped_text(PROMPT);
    }

    fn show_result(&mut self, response: &RecommendResponse) {
        let output = &mut Output::new();
        output.write_line("");
        render::print_recommendations(output, &response.recommendations);
        if !response.rules.is_empty() {
            output.write_unescaped_text("\nYour weights, as costs:\n");
            response.rules.iter().for_each(|rule| output.write_line(format_args!("  {rule}")));
        }
    }
}

fn get_input_hint(ask: QuestionKind) -> &'static str {
    match ask {
        QuestionKind::Choice => "Type its number, or `done` if the first will do.",
        QuestionKind::Improvement => {
            "Type `ATOM, not ATOM`, `more FEATURE` or `less FEATURE`; `?` lists them; `done` ends."
        }
        QuestionKind::Critique => {
            "Type a number, a condition such as `garden, not park`, `skip` or `done`."
        }
    }
}
