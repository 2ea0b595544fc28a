//! Reads back the programs of `#bias`, `#final_bias` and `#inject`, which a task holds as text.

use las_syntax::{Directive, Rule, StatementKind};

use crate::{Located, inline_constants};

/// The strings of one kind of directive, as one program.
#[derive(Default)]
pub struct EmbeddedProgram {
    /// With the program's own `#const` values substituted.
    pub rules: Vec<Located<Rule>>,
    /// Its `#show` statements, and the `#const` statements that they may need.
    pub shows: Vec<String>,
}

pub fn parse_embedded(programs: &[Located<String>]) -> Result<EmbeddedProgram, Located<String>> {
    let (mut program, mut directives) = (EmbeddedProgram::default(), Vec::<Directive>::new());
    for Located { value: text, origin } in programs {
        for (_, statement) in las_syntax::parse_statements(text) {
            if let Some(problem) = statement.errors.into_iter().next() {
                return Err(Located { value: problem.message, origin: *origin });
            }
            match statement.kind {
                StatementKind::Rule(value) => {
                    program.rules.push(Located { value, origin: *origin })
                }
                StatementKind::Directive(directive) => directives.push(*directive),
                _ => {}
            }
        }
    }
    inline_constants(&directives, &mut program.rules)
        .map_err(|error| Located { value: error.value.to_owned(), origin: error.origin })?;
    program.shows = directives.iter().map(Directive::to_string).collect();
    Ok(program)
}
