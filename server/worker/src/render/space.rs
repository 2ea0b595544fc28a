//! Formats the description of a hypothesis space, and the membership of a rule.

use std::fmt::{self, Write};

use las_syntax::{format_count, format_thousands};

use super::append_location;
use crate::protocol::{ModeUse, SizeBound, SpaceDescription, SpaceMembership};

impl fmt::Display for SizeBound {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.count, self.log2_count) {
            (Some(count), Some(_)) => write!(formatter, "{count} (at most)"),
            (None, Some(log)) => write!(formatter, "2^{} (at most)", log.ceil()),
            (_, None) => write!(formatter, "0"),
        }
    }
}

impl SpaceDescription {
    /// Returns comment lines, followed by the candidates as `cost ~ rule` lines.
    pub fn to_text(&self) -> String {
        let mut text =
            "% A rule has one of these heads, and any set of these body literals.\n".to_owned();
        let _ = writeln!(text, "% Rules: {}", self.size);
        for (title, modes) in [("Heads", &self.heads), ("Body literals", &self.literals)] {
            let _ = writeln!(text, "\n% {title}");
            for ModeUse { text: mode, count, sample, is_excluded, .. } in modes {
                let ellipsis = if *count > sample.len() { ", …" } else { "" };
                let _ = match (is_excluded, count) {
                    (true, _) => {
                        writeln!(text, "%   {mode}: left out, as it depends on a learned head")
                    }
                    (_, 0) => writeln!(text, "%   {mode}: none"),
                    _ => writeln!(
                        text,
                        "%   {mode} gives {}: {}{ellipsis}",
                        format_thousands(*count),
                        sample.join(", ")
                    ),
                };
            }
        }
        if self.bound_count > 0 {
            let _ = writeln!(
                text,
                "%   {} on numeric variables",
                format_count(self.bound_count, "bound")
            );
        }
        let candidates = format_count(self.rules.len(), "candidate");
        let suffix = if self.complete {
            "; an optimal hypothesis needs no other rule"
        } else {
            "; there are more"
        };
        let _ = writeln!(text, "\n% The examples support {candidates}{suffix}");
        self.rules.iter().for_each(|rule| _ = writeln!(text, "{} ~ {}", rule.cost, rule.text));
        text
    }
}

impl SpaceMembership {
    pub fn format_lines(&self) -> Vec<String> {
        let heading = match self.cost {
            Some(cost) => format!("In the space, at cost {cost}: {}", self.rule),
            None => format!("Not in the space: {}", self.rule),
        };
        let reasons = self
            .reasons
            .iter()
            .map(|it| format!("- {}", append_location(&it.message, &it.location)));
        [heading].into_iter().chain(reasons).collect()
    }
}
