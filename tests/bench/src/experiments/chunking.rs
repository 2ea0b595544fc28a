//! The F1 score of learned sentence chunkers on held-out sentences.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::las::{LasRunner, LearnedRule};
use crate::recorded;

#[derive(Deserialize)]
struct TestSet {
    /// A task with an example for each true chunk.
    #[serde(rename = "double_fn_prg")]
    chunks: String,
    #[serde(rename = "tp_plus_fn")]
    chunk_count: usize,
    /// A program for each sentence.
    #[serde(rename = "tp_plus_fp_prgs")]
    sentences: Vec<String>,
}

pub(super) fn run_experiment(las: &LasRunner, corpus: &Path) -> Result<()> {
    println!("\n{:<32} {:>7} {:>9} {:>22}", "chunking", "F1", "seconds", "ILASP3 F1, all folds");
    let rows = recorded::read_table(&corpus.join("chunking/EXPECTED.tsv"))?;
    for (case, row) in recorded::load_chunking_cases(corpus)?.into_iter().zip(rows) {
        let (report, usage) = las.learn_task(&case.task)?;
        case.expected.check_report(&report)?;
        let test_set = std::fs::read_to_string(case.task.path.with_extension("test.json"))?;
        let f1 = compute_f1(las, &serde_json::from_str(&test_set)?, &report.rules)?;
        let published = &row["ilasp3_f1_mean_of_11_folds"];
        println!("{:<32} {f1:>7.1} {:>9.3} {published:>22}", row["name"], usage.seconds);
    }
    Ok(())
}

fn compute_f1(las: &LasRunner, test_set: &TestSet, rules: &[LearnedRule]) -> Result<f64> {
    let count_uncovered = |text: &str| -> Result<usize> {
        Ok(las.test_rules(&las.write_file("held_out.las", text)?, rules)?.uncovered.len())
    };
    let true_positive_count =
        test_set.chunks.matches("#pos(").count() - count_uncovered(&test_set.chunks)?;
    let mut predicted_count = 0;
    for sentence in &test_set.sentences {
        // Each split after a token leaves one of these examples uncovered, and starts one more
        // chunk.
        let token_count =
            sentence.lines().filter(|line| line.trim_start().starts_with("pos(")).count();
        let unsplit =
            (1..=token_count).map(|token| format!("#pos(t{token}@1, {{}}, {{split({token})}}).\n"));
        predicted_count +=
            1 + count_uncovered(&format!("{sentence}\n{}", unsplit.collect::<String>()))?;
    }
    Ok(200.0 * true_positive_count as f64 / (test_set.chunk_count + predicted_count) as f64)
}
