//! Builds a task from lowered statements.

use las_syntax::{
    self as syntax, EmbeddedKind, ExampleKind, Name, SettingKind, StatementError, TermRole,
};
use las_syntax::{Span, Statement, StatementKind, Term};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lower::{LoweredStatement, lower_statement};
use crate::saturation::has_saturated_cost;
use crate::*;

/// The minimum number of statements per parallel work item.
const MIN_BATCH_SIZE: usize = 256;

pub(crate) fn build_task(
    statements: &[(Origin, &Statement)],
    flags: &[String],
) -> (Task, Scope, Vec<TaskError>) {
    let iter_statements = || statements.iter().map(|(_, statement)| *statement);
    let statement_flags = iter_statements()
        .map(dialect::compute_dialect_flags)
        .fold(StatementFlags::default(), |combined, current| combined | current);
    let fact_types = std::cell::LazyCell::new(|| find_fact_types(iter_statements()));
    let scope =
        Scope::new(iter_statements(), statement_flags, flags, |name| fact_types.contains(name));
    let lower = |(origin, statement): &(Origin, &Statement)| {
        lower_statement(statement, Some(&scope), *origin)
    };
    let lowered_statements: Vec<_> = match statements.len() > MIN_BATCH_SIZE {
        true => statements.par_iter().with_min_len(MIN_BATCH_SIZE).map(lower).collect(),
        false => statements.iter().map(lower).collect(),
    };

    let task = Task { dialect: scope.dialect, options: scope.options.clone(), ..Task::default() };
    let mut builder = TaskBuilder { task, errors: Vec::new() };
    let mut orderings = Vec::new();
    for ((lowered, errors), (origin, statement)) in lowered_statements.into_iter().zip(statements) {
        errors.into_iter().for_each(|error| builder.report_error(*origin, error));
        if has_saturated_cost(&statement.kind, scope.dialect) {
            builder.task.saturated.push(*origin);
        }
        match (lowered, &statement.kind) {
            (LoweredStatement::Ordering(ordering), StatementKind::Ordering(source)) => {
                orderings.push((ordering, &**source));
            }
            (lowered, _) => builder.add_statement(lowered, *origin),
        }
    }
    if !orderings.is_empty() {
        builder.add_orderings(orderings, iter_statements());
    }
    let TaskBuilder { mut task, mut errors } = builder;
    errors.extend(metarules::expand_metarules(&mut task));
    (task, scope, errors)
}

/// Returns the index of the unique positive example among `candidates`, the examples with the id
/// `id`.
pub fn resolve_ordered_example(
    id: &Term,
    candidates: impl IntoIterator<Item = (usize, Polarity)>,
) -> Result<usize, StatementError> {
    let (positive, other): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|(_, polarity)| *polarity == Polarity::Positive);
    let (code, message) = match positive[..] {
        [(index, _)] => return Ok(index),
        [] if other.is_empty() => (codes::UNKNOWN_EXAMPLE, format!("no example has the id `{id}`")),
        [] => (
            codes::ORDERED_NEGATIVE,
            format!("`{id}` is not a `#pos` example, so it cannot be ordered"),
        ),
        _ => (
            codes::AMBIGUOUS_EXAMPLE,
            format!("{} positive examples have the id `{id}`", positive.len()),
        ),
    };
    Err(StatementError::new(code, id.span, message))
}

/// Returns the error for each `#predict` after the first.
pub fn make_second_prediction_error() -> StatementError {
    let span = Span::new(0..ExampleKind::Predict.keyword().len());
    StatementError::new(codes::SECOND_PREDICTION, span, "the task already has a `#predict`")
}

pub(crate) fn format_id(id: &Term) -> Name {
    id.as_constant().cloned().unwrap_or_else(|| id.to_string().into())
}

struct TaskBuilder {
    task: Task,
    errors: Vec<TaskError>,
}

impl TaskBuilder {
    fn report_error(&mut self, origin: Origin, error: StatementError) {
        self.errors.push(TaskError { origin, error });
    }

    fn add_statement(&mut self, lowered: LoweredStatement, origin: Origin) {
        let task = &mut self.task;
        let bias = &mut task.bias;
        match lowered {
            LoweredStatement::Empty | LoweredStatement::Ordering(_) => {}
            LoweredStatement::Rule(value) => task.background.push(Located { value, origin }),
            LoweredStatement::Rules(rules) => {
                task.background.extend(rules.into_iter().map(|value| Located { value, origin }));
            }
            LoweredStatement::Show(text) => task.shows.push(text),
            LoweredStatement::Listed(rule) => bias.listed.push(rule),
            LoweredStatement::Example(example) => task.examples.push(example),
            LoweredStatement::Prediction(_) if task.prediction.is_some() => {
                self.report_error(origin, make_second_prediction_error())
            }
            LoweredStatement::Prediction(example) => task.prediction = Some(example),
            LoweredStatement::Mode(mode) => bias.modes.push(*mode),
            LoweredStatement::Constant(name, term) => {
                bias.constants.push(Located { value: (name, term), origin })
            }
            LoweredStatement::Weight(value) => bias.weights.push(Located { value, origin }),
            LoweredStatement::Metarule(cost, term) => {
                bias.metarules.push(Located { value: (cost, term), origin })
            }
            LoweredStatement::Predicate(name, signature) => {
                bias.predicates.push(Located { value: (name, signature), origin });
            }
            LoweredStatement::Limit(kind, value) => {
                let limit = match kind {
                    SettingKind::MaxVariables => &mut bias.max_variables,
                    SettingKind::MaxLevels => &mut bias.max_levels,
                    SettingKind::MinHeadAtoms => &mut bias.min_head_atoms,
                    SettingKind::MaxHeadAtoms => &mut bias.max_head_atoms,
                    _ => &mut bias.max_cost,
                };
                *limit = Some(Located { value, origin });
            }
            LoweredStatement::NoMaxCost => bias.max_cost = None,
            LoweredStatement::Switch(SettingKind::GroundWithoutReplacement) => {
                bias.ground_without_replacement = true
            }
            LoweredStatement::Switch(_) => bias.disallow_multiple_head_variables = true,
            LoweredStatement::Program(kind, value) => {
                let programs = match kind {
                    EmbeddedKind::Bias => &mut bias.programs,
                    EmbeddedKind::FinalBias => &mut bias.final_programs,
                    EmbeddedKind::Inject => &mut task.injections,
                };
                programs.push(Located { value, origin });
            }
        }
    }

    fn add_orderings<'a>(
        &mut self,
        orderings: Vec<(Ordering, &syntax::Ordering)>,
        statements: impl Iterator<Item = &'a Statement>,
    ) {
        let mut by_id: FxHashMap<Name, Vec<_>> = FxHashMap::default();
        for (index, example) in self.task.examples.iter().enumerate() {
            if let Some(id) = &example.id {
                by_id.entry(id.clone()).or_default().push((index, example.polarity));
            }
        }
        let mut unparsed_names = FxHashSet::default();
        for statement in statements {
            if let StatementKind::Invalid(names) = &statement.kind {
                unparsed_names.extend(names);
            }
        }
        for (mut ordering, source) in orderings {
            let mut sides = vec![(&source.left, &mut ordering.left)];
            if let (syntax::Comparand::Example(id), Comparand::Example(index)) =
                (&source.right, &mut ordering.right)
            {
                sides.push((id, index));
            }
            for (id, index) in sides {
                let name = format_id(id);
                match resolve_ordered_example(id, by_id.get(&name).into_iter().flatten().copied()) {
                    Ok(found) => *index = found,
                    Err(_) if unparsed_names.contains(&name) => {}
                    Err(error) => self.report_error(ordering.origin, error),
                }
            }
            self.task.orderings.push(ordering);
        }
    }
}

/// Returns the unary predicates defined in the background or a context, excluding the types of
/// `#constant`.
fn find_fact_types<'a>(statements: impl Iterator<Item = &'a Statement>) -> FxHashSet<Name> {
    let (mut defined, mut declared) = (FxHashSet::default(), FxHashSet::default());
    let mut record_atom = |atom: &Term, role| {
        atom.for_each_predicate(&mut |signature, _| {
            if role == TermRole::Head && signature.arity == 1 {
                defined.insert(signature.name);
            }
        });
    };
    for statement in statements {
        match &statement.kind {
            StatementKind::Rule(rule) => rule.for_each_atom(&mut record_atom),
            StatementKind::Example(example) => {
                example.context.iter().for_each(|context| context.for_each_root(&mut record_atom));
            }
            StatementKind::Setting(setting) if setting.kind == SettingKind::Constant => {
                declared.extend(setting.arguments.first().and_then(Term::as_constant).cloned());
            }
            _ => {}
        }
    }
    &defined - &declared
}
