//! Task flags, on a command line or after `%! options:`, in the syntax of ILASP and FastLAS.

use std::time::Duration;

use crate::{Dialect, FitMethod, Options};

/// The accumulated effect of the flags applied so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FlagSettings {
    pub options: Options,
    pub dialect: Option<Dialect>,
}

pub struct Flag {
    pub names: &'static [&'static str],
    /// The placeholder name of the flag's value, if it takes one.
    pub value_name: Option<&'static str>,
    pub help: &'static str,
    set: fn(&mut FlagSettings, &str) -> Option<()>,
}

/// A flag that cannot be applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FlagError {
    /// The index of the flag in the argument list.
    pub argument_index: usize,
    pub message: String,
    /// The suggested correction of the argument.
    pub suggestion: Option<String>,
}

macro_rules! switch_flag {
    ($names:expr, $($field:ident).+ = $value:expr, $help:literal) => {
        Flag { names: &$names, value_name: None, help: $help, set: |settings, _| {
            settings.$($field).+ = $value;
            Some(())
        } }
    };
}

macro_rules! value_flag {
    ($name:literal, $value:literal, $($field:ident).+ = $parse:expr, $help:literal) => {
        Flag { names: &[$name], value_name: Some($value), help: $help, set: |settings, text| {
            settings.$($field).+ = $parse(text)?;
            Some(())
        } }
    };
}

#[rustfmt::skip]
pub const FLAGS: &[Flag] = &[
    value_flag!("-ml", "N", options.max_body_literals = parse_number, "At most N literals in a body [default: 3]"),
    value_flag!("--max-rule-length", "N", options.max_rule_length = parse_number, "At most N literals in a rule [default: 5]"),
    value_flag!("--max-wc-length", "N", options.max_weak_length = parse_number, "At most N literals in a weak constraint [default: 3]"),
    switch_flag!(["-nc", "--no-constraints"], options.no_constraints = true, "Leave constraints out of the space"),
    switch_flag!(["-na", "--no-aggregates"], options.no_choice_rules = true, "Leave choice rules out of the space"),
    switch_flag!(["-mw", "--multi-wc"], options.many_weak_per_level = true, "Allow several weak constraints on one level"),
    switch_flag!(["--strict-types"], options.strict_types = true, "Add a type atom for each variable, at no cost"),
    switch_flag!(["--override-default-sm"], options.bias_defines_space = true, "Build the space from #bias alone"),
    switch_flag!(["--learn-heuristics"], options.learn_heuristics = true, "Add a heuristic rule for each head mode"),
    value_flag!("--dialect", "ilasp|fastlas", dialect = parse_dialect, "Read the task in this dialect [default: detected]"),
    switch_flag!(["--opl", "--nopl", "--fl2"], dialect = Some(Dialect::FastLas), "The same as --dialect=fastlas"),
    switch_flag!(["--force-safety"], options.force_safety = true, "FastLAS: each variable must occur in a positive literal"),
    value_flag!("--num-var-count", "N", options.numeric_slots = parse_number, "FastLAS: N numeric variables of each type [default: 1]"),
    value_flag!("--max-conditions", "N", options.max_bounded_variables = parse_optional_limit, "FastLAS: bound at most N numeric variables, or any with 0 [default: 1]"),
    value_flag!("--timeout", "SECONDS", options.timeout = parse_seconds, "Stop after this long, with the best hypothesis so far"),
    value_flag!("--gap", "N", options.gap = parse_number, "Stop at a score within N of the lower bound"),
    value_flag!("--best", "N", options.best = parse_positive, "List the N best hypotheses or configurations"),
    switch_flag!(["--weights"], options.fits_weights = true, "Fit any integer weights to the weak constraints"),
    value_flag!("--fit", "margin|perceptron", options.fit = parse_fit, "How weights are fitted [default: margin]"),
    value_flag!("--lambda", "POSITIVE", options.lambda = parse_lambda, "Weight of the loss term; smaller values regularize more"),
];

/// Flags that only tune the algorithms or the output of ILASP and FastLAS.
const IGNORED_FLAGS: &[Flag] = &[
    Flag {
        names: &[
            "-q",
            "--quiet",
            "-d",
            "--debug",
            "-np",
            "-ng",
            "-ni",
            "--2i",
            "--restarts",
            "--expand-sm",
            "--no-gen",
            "--pre-ground",
            "--clingo5",
            "--simple",
            "--max-translate",
            "--tiny-constraints",
            "--categorical-contexts",
            "--delay-generalisation",
        ],
        value_name: None,
        help: IGNORED_FLAG_HELP,
        set: |_, _| Some(()),
    },
    Flag {
        names: &[
            "--version",
            "-v",
            "--clingo",
            "--batch-size",
            "--cache-path",
            "--cached-rel",
            "--solver",
        ],
        value_name: Some("VALUE"),
        help: IGNORED_FLAG_HELP,
        set: |_, _| Some(()),
    },
];

const IGNORED_FLAG_HELP: &str = "Accepted, and of no effect here";

/// Returns the flag that an argument such as `-ml=4` names.
pub fn find_flag(argument: &str) -> Option<&'static Flag> {
    let name = argument.split('=').next()?;
    // ILASP's `--version=4` selects an algorithm. A bare `--version` prints the version of `las`.
    FLAGS
        .iter()
        .chain(IGNORED_FLAGS)
        .find(|flag| flag.names.contains(&name) && argument != "--version")
}

/// Whether `argument` names a flag that is accepted but ignored.
pub fn is_ignored_flag(argument: &str) -> bool {
    find_flag(argument).is_some_and(|flag| flag.help == IGNORED_FLAG_HELP)
}

/// The algorithm that the last `--version=`, `-v` or `--2i` among `arguments` selects.
pub fn get_ilasp_version(arguments: &[impl AsRef<str>]) -> Option<&str> {
    arguments.iter().enumerate().rev().find_map(|(index, argument)| match argument.as_ref() {
        "--2i" => Some("2i"),
        "-v" => arguments.get(index + 1).map(AsRef::as_ref),
        argument => argument.strip_prefix("--version=").or(argument.strip_prefix("-v=")),
    })
}

/// Partitions `arguments` into the task flags with their values, and all other arguments.
pub fn partition_arguments<T: AsRef<std::ffi::OsStr>>(
    arguments: impl IntoIterator<Item = T>,
) -> (Vec<String>, Vec<T>) {
    let (mut flags, mut others) = (Vec::new(), Vec::new());
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        let text = argument.as_ref().to_string_lossy().into_owned();
        match find_flag(&text) {
            Some(flag) => {
                let value = if flag.takes_next_argument(&text) { arguments.next() } else { None };
                flags.push(text);
                flags.extend(value.map(|value| value.as_ref().to_string_lossy().into_owned()));
            }
            None => {
                others.push(argument);
                if text == "--" {
                    others.extend(arguments.by_ref());
                }
            }
        }
    }
    (flags, others)
}

impl Flag {
    /// Whether the argument after `argument` is this flag's value.
    pub fn takes_next_argument(&self, argument: &str) -> bool {
        self.value_name.is_some() && !argument.contains('=')
    }
}

impl FlagSettings {
    /// Applies each valid flag, and returns the errors of the others.
    pub fn apply_flags(&mut self, arguments: &[impl AsRef<str>]) -> Vec<FlagError> {
        let mut errors = Vec::new();
        let mut arguments = arguments.iter().map(AsRef::as_ref).enumerate().peekable();
        while let Some((argument_index, argument)) = arguments.next() {
            let Some(flag) = find_flag(argument) else {
                arguments.next_if(|(_, next)| !next.starts_with('-'));
                errors.push(make_unknown_flag_error(argument_index, argument));
                continue;
            };
            let (name, value) = match argument.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (
                    argument,
                    arguments
                        .next_if(|_| flag.takes_next_argument(argument))
                        .map(|(_, value)| value),
                ),
            };
            let is_valid = flag.value_name.is_some() == value.is_some()
                && (flag.set)(self, value.unwrap_or_default()).is_some();
            let message = match flag.value_name {
                _ if is_valid => continue,
                Some("N") => format!("`{name}` takes a whole number, as in `{name}=2`"),
                Some(value) => format!("expected `{name}={value}`"),
                None => format!("`{name}` takes no value"),
            };
            errors.push(FlagError { argument_index, message, suggestion: None });
        }
        errors
    }
}

fn make_unknown_flag_error(argument_index: usize, argument: &str) -> FlagError {
    let (name, value) = argument.split_at(argument.find('=').unwrap_or(argument.len()));
    let names = FLAGS.iter().flat_map(|flag| flag.names).copied();
    let suggestion = las_syntax::find_closest(name, names).map(|name| format!("{name}{value}"));
    let hint = suggestion.as_ref().map(|argument| format!("; did you mean `{argument}`?"));
    FlagError {
        argument_index,
        message: format!("unknown flag `{name}`{}", hint.unwrap_or_default()),
        suggestion,
    }
}

fn parse_number<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

/// FastLAS reads a limit of 0 as none.
fn parse_optional_limit(text: &str) -> Option<u32> {
    parse_number(text).map(|limit| if limit == 0 { i32::MAX.cast_unsigned() } else { limit })
}

fn parse_positive(text: &str) -> Option<usize> {
    parse_number(text).filter(|count| *count > 0)
}

fn parse_seconds(text: &str) -> Option<Option<Duration>> {
    // Capping at 100 years prevents overflow in deadline arithmetic.
    const MAX_TIMEOUT: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    Duration::try_from_secs_f64(parse_number(text)?)
        .ok()
        .map(|duration| Some(duration.min(MAX_TIMEOUT)))
}

fn parse_fit(text: &str) -> Option<Option<FitMethod>> {
    let fits = [("margin", FitMethod::Margin), ("perceptron", FitMethod::Perceptron)];
    fits.into_iter().find(|(name, _)| *name == text).map(|(_, fit)| Some(fit))
}

fn parse_lambda(text: &str) -> Option<Option<f64>> {
    parse_number(text).filter(|lambda: &f64| lambda.is_finite() && *lambda > 0.0).map(Some)
}

fn parse_dialect(text: &str) -> Option<Option<Dialect>> {
    [Dialect::Ilasp, Dialect::FastLas]
        .into_iter()
        .find(|dialect| dialect.name().eq_ignore_ascii_case(text))
        .map(Some)
}

/// Returns the timeout that `arguments` set.
pub fn parse_timeout(arguments: &[String]) -> Option<Duration> {
    let mut settings = FlagSettings::default();
    settings.apply_flags(arguments);
    settings.options.timeout
}

/// Fails on the first argument that is not a flag or has an invalid value.
pub fn validate_flags(arguments: &[String]) -> Result<(), FlagError> {
    FlagSettings::default().apply_flags(arguments).into_iter().next().map_or(Ok(()), Err)
}
