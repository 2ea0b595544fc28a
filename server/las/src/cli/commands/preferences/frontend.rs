//! The interface between the elicitation loop and its front ends.

use las_worker::{ElicitQuestion, RecommendResponse, Reply};
use serde::Deserialize;

/// The terminal or JSON front end of the dialogue.
pub trait DialogueFrontend {
    fn show_question(&mut self, question: &ElicitQuestion);
    /// Parses one line of input.
    fn parse_input(&mut self, question: &ElicitQuestion, line: &str) -> Result<UserInput, String>;
    fn show_error(&mut self, message: &str);
    fn show_result(&mut self, response: &RecommendResponse);
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UserInput {
    /// Skips a critique question.
    Skip,
    Done,
    #[serde(untagged)]
    Reply(Reply),
}
