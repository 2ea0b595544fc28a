//! The stable codes of errors in text that parses.

las_syntax::codes! {
    DECIMAL = "decimal-number", "Only the FastLAS dialect has decimals. It compares them by value, but arithmetic, intervals and weights need integers.";
    EXAMPLE_VARIABLE = "example-variable", "An example's id and atoms hold no variables. Only an exclusion may hold `_`.";
    BAD_PENALTY = "bad-penalty", "A penalty is a positive integer. An example without one must be covered.";
    BAD_ARGUMENT = "bad-argument", "A directive has an argument of the wrong kind, or the wrong number of them.";
    BAD_MODE = "bad-mode", "A mode declaration describes nothing that a rule can hold.";
    UNKNOWN_MODE_OPTION = "unknown-mode-option", "The options of a mode are `positive`, `negative`, `symmetric`, `anti_reflexive` and `non_recursive`.";
    UNKNOWN_EXAMPLE = "unknown-example", "An ordering names an id that no example has.";
    ORDERED_NEGATIVE = "ordered-negative", "An ordering compares `#pos` examples only.";
    AMBIGUOUS_EXAMPLE = "ambiguous-example", "An ordering names an id that several positive examples have.";
    SECOND_PREDICTION = "second-prediction", "A task has at most one `#predict`.";
    BAD_CONST = "bad-const", "A `#const` has one value, which holds no variable and does not depend on itself.";
    BAD_OPTION = "bad-option", "A flag after `%! options:` is unknown, or its value is not valid.";
    BAD_INCLUDE = "bad-include", "A file that `#include` or `%! with:` names cannot be read, or includes itself.";
    WRONG_DIALECT = "wrong-dialect", "The task is in one dialect, and this has a meaning only in the other.";
    SCRIPT_CALL = "script-call", "Scripts are never run, so their functions cannot be called.";
    UNSUPPORTED = "unsupported", "This is valid syntax that has no meaning in a task.";
    OVERFLOW = "overflow", "clingo computes in 32 bits, and would crash here or lose answer sets.";
    TOO_LARGE = "too-large", "A short text expands to more atoms or rules than the limit allows.";
}
