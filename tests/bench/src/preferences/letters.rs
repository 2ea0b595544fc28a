//! Structured output: fitting strokes to block letters with noise pixels.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use itertools::Itertools;
use las_clingo::CancellationToken;
use las_syntax::Rule;
use las_task::Task;

use super::{parse_task, report_target};

const EXAMPLE: &str = include_str!("../../../../examples/letters.las");
const TRAINING_COUNT: usize = 5;
/// The number of test bitmaps per letter and seed.
const TESTS_PER_SEED: u64 = 2;

#[derive(Clone, Copy)]
struct Stroke {
    start: (i32, i32),
    direction: &'static str,
    length: i32,
}

struct Bitmap {
    strokes: Vec<Stroke>,
    context: String,
}

pub fn run_benchmark(seed_count: u64) -> Result<bool> {
    let rules = &EXAMPLE[..EXAMPLE.find("\n#best").unwrap_or(EXAMPLE.len())];
    let coverage = parse_rules(":~ covered(X,Y). [-1@1,X,Y]")?;
    // Coverage alone cannot assign a corner to one of two strokes, so the second baseline breaks
    // ties by stroke length.
    let lengthened = [&coverage[..], &parse_rules(":~ stroke(S,_,_,_,L). [-L@0,S]")?].concat();
    let (test_count, mut totals) = (seed_count * TESTS_PER_SEED, [0; 3]);
    for letter in 'A'..='E' {
        let rng = &mut Rng::with_seed(letter.into());
        let mut text = format!("{rules}\n");
        for id in 0..TRAINING_COUNT {
            let bitmap = Bitmap::new(rng, letter);
            let atoms = bitmap
                .strokes
                .iter()
                .zip(1..)
                .map(|(it, n)| format!("stroke({n},{})", it.format_arguments()));
            let _ = writeln!(
                text,
                "#best(b{id}, {{{}}}, {{}}, {{{}}}).",
                { atoms }.join(","),
                bitmap.context
            );
        }
        let task = parse_task(&text)?;
        let learned = las_prefer::learn_rules(&task, &CancellationToken::default())?;
        let learned = learned.iter().map(|it| Rule::clone(&it.rule)).collect_vec();
        let mut recovered = [0; 3];
        for _ in 0..test_count {
            let bitmap = Bitmap::new(rng, letter);
            for (count, weights) in recovered.iter_mut().zip([&learned, &coverage, &lengthened]) {
                *count += u64::from(bitmap.is_recovered(&task, weights)?);
            }
        }
        println!("       {letter}: {}", format_rates(recovered, test_count));
        totals = std::array::from_fn(|index| totals[index] + recovered[index]);
    }
    let has_passed = totals[0] > totals[1].max(totals[2]);
    Ok(report_target(has_passed, format!("letters: {}", format_rates(totals, 5 * test_count))))
}

fn format_rates(recovered: [u64; 3], test_count: u64) -> String {
    let [learned, coverage, lengthened] = recovered.map(|it| 100.0 * it as f64 / test_count as f64);
    format!(
        "{learned:.0}% recovered by learned weights, {coverage:.0}% by coverage alone, \
         {lengthened:.0}% by coverage and then length"
    )
}

fn parse_rules(text: &str) -> Result<Vec<Rule>> {
    las_syntax::parse_rules(text).map_err(|error| anyhow::anyhow!(error.message))
}

impl Bitmap {
    /// Generates a letter of random size and position. In half of the bitmaps one stroke is
    /// extended by a pixel, and all have two noise pixels.
    fn new(rng: &mut Rng, letter: char) -> Bitmap {
        let (left, right, top, bottom) =
            (rng.i32(2..=3), rng.i32(6..=7), rng.i32(1..=2), rng.i32(7..=8));
        let middle = rng.i32(4..=5);
        let across =
            |y, end: i32| Stroke { start: (left, y), direction: "across", length: end - left };
        let down =
            |x, from, to: i32| Stroke { start: (x, from), direction: "down", length: to - from };
        let mut strokes = vec![down(left, top, bottom)];
        strokes.extend(match letter {
            'A' => vec![across(top, right), down(right, top, bottom), across(middle, right)],
            'B' => vec![
                across(top, right),
                down(right, top, bottom),
                across(middle, right),
                across(bottom, right),
            ],
            'C' => vec![across(top, right), across(bottom, right)],
            'D' => vec![across(top, right), down(right, top, bottom), across(bottom, right)],
            _ => vec![across(top, right), across(middle, right - 1), across(bottom, right)],
        });
        let mut pixels: BTreeSet<_> =
            strokes.iter().flat_map(|it| (0..=it.length).map(|step| it.get_point(step))).collect();
        let stroke = strokes[rng.usize(..strokes.len())];
        let extra_pixel = stroke.get_point(if rng.bool() { -1 } else { stroke.length + 1 });
        pixels.extend(rng.bool().then_some(extra_pixel));
        pixels.extend([(); 2].map(|()| (rng.i32(1..=8), rng.i32(1..=8))));
        pixels.retain(|(x, y)| (1..=8).contains(x) && (1..=8).contains(y));
        let facts = pixels.iter().map(|(x, y)| format!("ink({x},{y}).")).join("");
        Bitmap { context: format!("strokes({}). {facts}", strokes.len()), strokes }
    }

    /// Whether the best configuration has the intended strokes, in any order.
    fn is_recovered(&self, task: &Task, weights: &[Rule]) -> Result<bool> {
        let extra_rules = [weights, &parse_rules(&self.context)?].concat();
        let best = las_prefer::recommend_configurations(
            task,
            &extra_rules,
            None,
            &CancellationToken::default(),
        )?
        .remove(0);
        let is_found = |stroke: &Stroke| {
            best.configuration
                .atoms
                .iter()
                .any(|atom| atom.ends_with(&format!(",{})", stroke.format_arguments())))
        };
        Ok(self.strokes.iter().all(is_found))
    }
}

impl Stroke {
    fn get_point(&self, step: i32) -> (i32, i32) {
        let (x, y) = self.start;
        if self.direction == "across" { (x + step, y) } else { (x, y + step) }
    }

    fn format_arguments(&self) -> String {
        format!("{},{},{},{}", self.start.0, self.start.1, self.direction, self.length)
    }
}
