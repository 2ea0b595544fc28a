//! Confusion counts, and the ratios that follow from them. `docs/evaluation.md` defines each.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use las_syntax::Term;
use serde::{Deserialize, Serialize};

/// Up to this many atoms that are each evaluated repeatedly are treated as classes, with one row
/// each.
const MAX_CLASSES: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfusionMatrix {
    pub true_positives: u64,
    pub false_positives: u64,
    pub false_negatives: u64,
    pub true_negatives: u64,
}

/// Counts by predicate and then by atom.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ConfusionCounts(BTreeMap<String, BTreeMap<String, ConfusionMatrix>>);

/// The metrics of a predicate or of one atom. A ratio is `None` where it would divide by zero.
#[derive(Clone, Debug, Serialize)]
pub struct Metrics {
    pub name: String,
    #[serde(flatten)]
    pub confusion: ConfusionMatrix,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub f1: Option<f64>,
    pub mcc: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub atoms: Vec<Metrics>,
}

impl ConfusionCounts {
    pub(crate) fn record_prediction(&mut self, atom: &Term, should_hold: bool, is_correct: bool) {
        let predicate = atom.get_signature().map(|it| it.to_string()).unwrap_or_default();
        let counts = self.0.entry(predicate).or_default().entry(atom.to_string()).or_default();
        *match (should_hold, is_correct) {
            (true, true) => &mut counts.true_positives,
            (true, false) => &mut counts.false_negatives,
            (false, true) => &mut counts.true_negatives,
            (false, false) => &mut counts.false_positives,
        } += 1;
    }

    pub fn merge_counts(&mut self, other: &ConfusionCounts) {
        for (predicate, atoms) in &other.0 {
            let own_counts = self.0.entry(predicate.clone()).or_default();
            atoms
                .iter()
                .for_each(|(atom, counts)| *own_counts.entry(atom.clone()).or_default() += *counts);
        }
    }

    /// Returns the metrics of each predicate.
    pub fn compute_metrics(&self) -> Vec<Metrics> {
        let compute_for_predicate =
            |(predicate, atoms): (&String, &BTreeMap<String, ConfusionMatrix>)| {
                let mut total = ConfusionMatrix::default();
                atoms.values().for_each(|counts| total += *counts);
                let are_classes = (2..=MAX_CLASSES).contains(&atoms.len())
                    && atoms.values().all(|counts| counts.to_array().iter().sum::<u64>() > 1);
                let classes = atoms.iter().filter(|_| are_classes);
                let atoms = classes.map(|(atom, counts)| Metrics::new(atom, *counts)).collect();
                Metrics { atoms, ..Metrics::new(predicate, total) }
            };
        self.0.iter().map(compute_for_predicate).collect()
    }
}

impl Metrics {
    fn new(name: &str, confusion: ConfusionMatrix) -> Metrics {
        let [tp, fp, fn_, tn] = confusion.to_array().map(|count| count as f64);
        let ratio =
            |numerator: f64, denominator: f64| (denominator > 0.0).then(|| numerator / denominator);
        Metrics {
            name: name.into(),
            confusion,
            precision: ratio(tp, tp + fp),
            recall: ratio(tp, tp + fn_),
            f1: ratio(2.0 * tp, 2.0 * tp + fp + fn_),
            mcc: ratio(
                tp * tn - fp * fn_,
                ((tp + fp) * (tp + fn_) * (tn + fp) * (tn + fn_)).sqrt(),
            ),
            atoms: Vec::new(),
        }
    }
}

impl ConfusionMatrix {
    /// In the order of the fields.
    pub fn to_array(self) -> [u64; 4] {
        [self.true_positives, self.false_positives, self.false_negatives, self.true_negatives]
    }
}

impl AddAssign for ConfusionMatrix {
    fn add_assign(&mut self, other: ConfusionMatrix) {
        self.true_positives += other.true_positives;
        self.false_positives += other.false_positives;
        self.false_negatives += other.false_negatives;
        self.true_negatives += other.true_negatives;
    }
}
