//! Pairs of journeys, ordered by one to three random weak constraints.

use fastrand::Rng;
use itertools::Itertools;

use super::{TestSet, sample_noise_flags};

const TRANSPORTS: [&str; 4] = ["walk", "cycle", "bus", "drive"];

const BIAS: &str = "#modeo(1, mode(var(leg), const(transport)), (positive)).
#modeo(1, distance(var(leg), var(metres)), (positive)).
#modeo(1, crime(var(leg), var(rating)), (positive)).
#modeo(1, var(rating) > const(rating)).
#constant(transport, (walk; cycle; bus; drive)).
#constant(rating, 1..4).
#weight(1).
#weight(metres).
#maxv(2).
#maxp(3).
";

/// A traveler's weak constraints, highest priority first.
pub struct Preferences(Vec<CostCriterion>);

#[derive(Clone, Copy)]
enum CostCriterion {
    Legs { transport: usize },
    Distance { transport: Option<usize> },
    Crime { transport: Option<usize>, above: u32 },
}

struct Leg {
    transport: usize,
    metres: u32,
    crime: u32,
}

impl Preferences {
    pub fn new(rng: &mut Rng) -> Preferences {
        let criteria = (0..rng.usize(1..=3)).map(|_| {
            let transport = rng.usize(..TRANSPORTS.len());
            let optional_transport = rng.bool().then_some(transport);
            match rng.usize(..3) {
                0 => CostCriterion::Legs { transport },
                1 => CostCriterion::Distance { transport: optional_transport },
                _ => CostCriterion::Crime { transport: optional_transport, above: rng.u32(1..=4) },
            }
        });
        Preferences(criteria.collect())
    }

    pub fn generate_task(&self, rng: &mut Rng, pair_count: usize, noise_percent: usize) -> String {
        BIAS.to_string() + &self.generate_orderings(rng, pair_count, noise_percent)
    }

    pub fn generate_test_set(&self, rng: &mut Rng, pair_count: usize) -> TestSet {
        TestSet { text: self.generate_orderings(rng, pair_count, 0), weight: pair_count as i64 }
    }

    /// The better journey comes first, so the operator is `<` or `=`. Noise swaps the two.
    fn generate_orderings(&self, rng: &mut Rng, pair_count: usize, noise_percent: usize) -> String {
        let mut text = String::new();
        for (index, is_mislabeled) in
            sample_noise_flags(rng, pair_count, noise_percent).into_iter().enumerate()
        {
            let mut pair = [generate_journey(rng), generate_journey(rng)];
            pair.sort_by_key(|legs| self.compute_costs(legs));
            for (side, legs) in ["a", "b"].into_iter().zip(&pair) {
                text +=
                    &format!("#pos({side}{index}, {{}}, {{}}, {{ {} }}).\n", format_facts(legs));
            }
            let is_tie = self.compute_costs(&pair[0]) == self.compute_costs(&pair[1]);
            let operator = if is_tie != is_mislabeled { "=" } else { "<" };
            text += &format!("#brave_ordering(o{index}@1, a{index}, b{index}, {operator}).\n");
        }
        text
    }

    fn compute_costs(&self, legs: &[Leg]) -> Vec<u32> {
        self.0
            .iter()
            .map(|criterion| legs.iter().map(|leg| criterion.compute_cost(leg)).sum())
            .collect()
    }
}

impl CostCriterion {
    fn compute_cost(self, leg: &Leg) -> u32 {
        let uses =
            |transport: Option<usize>| u32::from(transport.is_none_or(|it| it == leg.transport));
        match self {
            CostCriterion::Legs { transport } => uses(Some(transport)),
            CostCriterion::Distance { transport } => uses(transport) * leg.metres,
            CostCriterion::Crime { transport, above } => {
                uses(transport) * u32::from(leg.crime > above)
            }
        }
    }
}

fn generate_journey(rng: &mut Rng) -> Vec<Leg> {
    let legs = (0..rng.usize(1..=3)).map(|_| Leg {
        transport: rng.usize(..TRANSPORTS.len()),
        metres: rng.u32(100..=20_000),
        crime: rng.u32(1..=5),
    });
    legs.collect()
}

fn format_facts(legs: &[Leg]) -> String {
    let mut facts = legs.iter().zip(1..).map(|(Leg { transport, metres, crime }, leg)| {
        let transport = TRANSPORTS[*transport];
        format!("mode({leg},{transport}). distance({leg},{metres}). crime({leg},{crime}).")
    });
    facts.join(" ")
}
