//! The progress bar. It is shown only on a terminal, and only after `DISPLAY_DELAY`.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use las_worker::{Event, Phase};

const DISPLAY_DELAY: Duration = Duration::from_millis(300);

pub struct ProgressDisplay {
    started: Instant,
    bar: Option<ProgressBar>,
    phase: Option<Phase>,
    score: Option<u64>,
    lower_bound: u64,
    rule_count: u64,
}

impl ProgressDisplay {
    pub fn new() -> ProgressDisplay {
        ProgressDisplay {
            started: Instant::now(),
            bar: None,
            phase: None,
            score: None,
            lower_bound: 0,
            rule_count: 0,
        }
    }

    pub fn handle_event(&mut self, event: &Event) {
        match event {
            Event::Phase(phase) => self.phase = Some(*phase),
            Event::Improved(solution) => self.score = solution.score,
            Event::LowerBound(bound) => self.lower_bound = *bound,
            Event::Rule { .. } => self.rule_count += 1,
            Event::Tick if self.started.elapsed() > DISPLAY_DELAY => self.draw_bar(),
            Event::Warning(_) => self.hide(),
            _ => {}
        }
    }

    /// Clears the bar before a message is printed. The next tick redraws it.
    pub fn hide(&mut self) {
        self.bar = None;
    }

    /// The bar shows the ratio of the lower bound to the best score.
    fn draw_bar(&mut self) {
        let bar =
            self.bar.get_or_insert_with(|| create_bar(1).with_elapsed(self.started.elapsed()));
        let phase = self.phase.map_or("Reading".into(), |phase| phase.to_string());
        let bound = self.lower_bound;
        bar.update(|state| {
            state.set_len(self.score.unwrap_or(u64::MAX));
            state.set_pos(bound);
        });
        bar.set_message(match self.score {
            Some(score) => format!("{phase}: best score {score}, lower bound {bound}"),
            None if bound > 0 => format!("{phase}: no hypothesis yet, lower bound {bound}"),
            None if self.rule_count > 0 => format!("{} rules listed", self.rule_count),
            None => phase,
        });
    }
}

pub fn create_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {wide_msg}");
    let style = style.expect("the template is valid").progress_chars("=> ");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}
