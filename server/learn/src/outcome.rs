//! The progress events and the result of a learning run.

use las_space::Candidate;
use las_task::Task;

use crate::method::Method;
use crate::statistics::{Phase, Statistics};

#[derive(Clone, Debug)]
pub enum Event {
    Phase(Phase),
    /// A hypothesis that covers the hard examples and scores less than all previous ones.
    Improved(Hypothesis),
    /// No hypothesis scores less than this.
    LowerBound(u64),
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    /// The best hypotheses found, best first: one, unless `--best` asks for more.
    pub hypotheses: Vec<Hypothesis>,
    pub lower_bound: u64,
    /// The searches that ran, for tests and benchmarks.
    pub methods: Vec<Method>,
    /// For a task with `#predict`.
    pub prediction: Option<Box<Prediction>>,
    /// Why the reference check did not confirm the search's optimum. The status is then `Stopped`.
    pub disagreement: Option<String>,
    pub statistics: Statistics,
}

impl Outcome {
    pub fn new(status: Status, hypotheses: Vec<Hypothesis>, lower_bound: u64) -> Outcome {
        let (methods, prediction, disagreement, statistics) = Default::default();
        Outcome { status, hypotheses, lower_bound, methods, prediction, disagreement, statistics }
    }
}

/// The best hypotheses under which some answer set extends the `#predict`, and under which none
/// does.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub satisfying: Outcome,
    pub violating: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Proved: no hypothesis scores less.
    Optimal,
    /// Proved: no hypothesis covers the hard examples.
    Unsatisfiable,
    /// Cancelled, timed out, within the requested gap, or not confirmed.
    Stopped,
}

/// A set of rules with its cost and coverage on a task.
#[derive(Clone, Debug, Default)]
pub struct Hypothesis {
    pub rules: Vec<Candidate>,
    /// The rules' costs, and any cost of the hypothesis as a whole.
    pub cost: u64,
    /// The penalties of the uncovered examples that have one.
    pub penalty: u64,
    pub uncovered: Vec<ExampleIndex>,
}

impl Hypothesis {
    pub fn new(task: &Task, rules: Vec<Candidate>, mut uncovered: Vec<ExampleIndex>) -> Hypothesis {
        uncovered.sort_unstable();
        Hypothesis {
            cost: rules.iter().map(|rule| u64::from(rule.cost)).sum(),
            penalty: uncovered
                .iter()
                .filter_map(|example_index| example_index.penalty(task))
                .map(u64::from)
                .sum(),
            rules,
            uncovered,
        }
    }

    /// Returns whether every hard example is covered.
    pub fn is_solution(&self, task: &Task) -> bool {
        self.uncovered.iter().all(|example_index| example_index.penalty(task).is_some())
    }

    pub fn score(&self) -> u64 {
        self.cost + self.penalty
    }
}

/// The index of an example or an ordering example in the task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ExampleIndex {
    Example(usize),
    Ordering(usize),
}

impl ExampleIndex {
    pub fn id(self, task: &Task) -> Option<&str> {
        match self {
            ExampleIndex::Example(index) => task.examples[index].id.as_deref(),
            ExampleIndex::Ordering(index) => task.orderings[index].id.as_deref(),
        }
    }

    pub fn origin(self, task: &Task) -> las_task::Origin {
        match self {
            ExampleIndex::Example(index) => task.examples[index].origin,
            ExampleIndex::Ordering(index) => task.orderings[index].origin,
        }
    }

    pub fn penalty(self, task: &Task) -> Option<u32> {
        match self {
            ExampleIndex::Example(index) => task.examples[index].penalty,
            ExampleIndex::Ordering(index) => task.orderings[index].penalty,
        }
    }
}

/// An error that ends a run, such as a program that clingo rejects.
#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    pub origin: Option<las_task::Origin>,
}
