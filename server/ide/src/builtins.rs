//! Documentation of the built-in directives and predicates, for completion, hover and signature
//! help.

use las_task::Dialect;
use las_task::flags::{FLAGS, Flag};

use crate::db::Symbol;

pub(crate) struct DirectiveDoc {
    pub keyword: &'static str,
    /// Pairs of a name and a description. Empty for a directive without call syntax.
    pub parameters: &'static [Parameter],
    /// What follows the keyword, in LSP's snippet syntax.
    pub snippet: &'static str,
    pub description: &'static str,
}

pub(crate) type Parameter = (&'static str, &'static str);

const LABEL: Parameter = ("id@penalty", "Optional. Without a penalty, it must be covered.");
const EXAMPLE: &[Parameter] = &[
    LABEL,
    ("{inclusions}", "Atoms that the answer set has, separated by commas."),
    ("{exclusions}", "Atoms that the answer set lacks, separated by commas."),
    (
        "{context}",
        "Optional. Facts and rules that hold for this example only, each ending in a dot.",
    ),
];
const ORDERING: &[Parameter] = &[
    LABEL,
    ("first", "The id of a positive example."),
    ("second", "The id of a positive example, or fixed costs such as `[5@2, 0@1]`."),
    ("operator", "Optional. Compares costs, so `<`, the default, prefers the first."),
];
const MODE: &[Parameter] = &[
    ("recall", "Optional. The most times that one rule may use this mode."),
    ("literal", "An atom or comparison, with `var(type)` and `const(type)` as placeholders."),
    ("(options)", "Optional. Such as `(positive)` or `(anti_reflexive)`."),
];
const PROGRAM: &[Parameter] = &[("\"program\"", "Rules in clingo's syntax.")];
const LIMIT: &[Parameter] = &[("limit", "A whole number.")];

const EXAMPLE_SNIPPET: &str = "(${1:id}, {$2}, {$3}, {$4}).";
const ORDERING_SNIPPET: &str = "(${1:better}, ${2:worse}, ${3:<}).";

const fn define_directive(
    keyword: &'static str,
    parameters: &'static [Parameter],
    snippet: &'static str,
    description: &'static str,
) -> DirectiveDoc {
    DirectiveDoc { keyword, parameters, snippet, description }
}

#[rustfmt::skip]
pub(crate) const DIRECTIVES: &[DirectiveDoc] = &[
    define_directive("#pos", EXAMPLE, EXAMPLE_SNIPPET, "A positive example: some answer set has every inclusion and no exclusion."),
    define_directive("#neg", EXAMPLE, EXAMPLE_SNIPPET, "A negative example: no answer set has every inclusion and no exclusion."),
    define_directive("#best", EXAMPLE, EXAMPLE_SNIPPET, "Some optimal answer set has every inclusion and no exclusion."),
    define_directive("#predict", EXAMPLE, EXAMPLE_SNIPPET, "Asks for the best hypothesis that covers this example, and the best that does not. FastLAS dialect."),
    define_directive("#brave_ordering", ORDERING, ORDERING_SNIPPET, "Some pair of answer sets of two positive examples is in this order."),
    define_directive("#cautious_ordering", ORDERING, ORDERING_SNIPPET, "Every pair of answer sets of two positive examples is in this order."),
    define_directive("#modeh", MODE, "(${1:atom}).", "An atom that may be the head of a learned rule."),
    define_directive("#modeha", MODE, "(${1:atom}).", "An atom that may occur in the choice head of a learned rule."),
    define_directive("#modeb", MODE, "(${1:atom}).", "A literal that may occur in the body of a learned rule or constraint."),
    define_directive("#modec", MODE, "(${1:atom}).", "A literal that may be a condition, after `:`, in a learned rule."),
    define_directive("#modeo", MODE, "(${1:atom}).", "A literal that may occur in the body of a learned weak constraint."),
    define_directive("#constant", &[("type", "The name in `const(type)`."), ("value", "A term, or an interval such as `1..5`.")], "(${1:type}, ${2:value}).", "A value that `const(type)` may take."),
    define_directive("#weight", &[("weight", "An integer, or a type whose variables may be weights.")], "(${1:1}).", "A weight that a learned weak constraint may have."),
    define_directive("#modem", &[("cost", "What each instance costs."), ("selector", "An atom with slots such as `any/2`.")], "(${1:1}, ${2:selector}).", "A fact that selects an instance of a metarule."),
    define_directive("#predicate", &[("type", "The name in a slot of `#modem`."), ("name/arity", "A predicate.")], "(${1:type}, ${2:name}/${3:1}).", "A predicate that may fill a slot of `#modem`."),
    define_directive("#maxv", LIMIT, "(${1:3}).", "The most distinct variables in a learned rule. The default is 3."),
    define_directive("#maxp", LIMIT, "(${1:2}).", "The highest level of a learned weak constraint. The default is 2."),
    define_directive("#minhl", LIMIT, "(${1:1}).", "The fewest atoms in a learned choice head. The default is 1."),
    define_directive("#maxhl", LIMIT, "(${1:2}).", "The most atoms in a learned choice head. The default is 2."),
    define_directive("#max_penalty", LIMIT, "(${1:15}).", "The most that the rules of a hypothesis may cost together. In the FastLAS dialect, the highest score."),
    define_directive("#disallow_multiple_head_variables", &[], ".", "A learned choice head has at most one variable."),
    define_directive("#ground_without_replacement", &[], ".", "Two body literals of a learned rule may not match the same atom. FastLAS dialect."),
    define_directive("#bias", PROGRAM, "(\"$1\").", "A program that sees one candidate rule at a time, and can rule it out or set its cost."),
    define_directive("#final_bias", PROGRAM, "(\"$1\").", "A program that sets a cost for the whole hypothesis, from its `intermediate/1` atoms and the uncovered examples, `n_cov/1`. FastLAS dialect."),
    define_directive("#inject", PROGRAM, "(\"$1\").", "A program that is added to the search for a hypothesis."),
    define_directive("#include", &[], " \"$1\".", "Reads another file as part of this one."),
    define_directive("#const", &[], " ${1:name} = ${2:value}.", "Replaces a name by a term throughout the task."),
    define_directive("#defined", &[], " ${1:name}/${2:1}.", "Says that a predicate is meant to be used even where nothing defines it."),
    define_directive("#show", &[], " ${1:name}/${2:1}.", "Chooses the atoms that are printed. It has no effect on coverage."),
    define_directive("#external", &[], " ${1:atom}.", "An atom that grounding keeps though no rule derives it."),
    define_directive("#minimize", &[], " { ${1:weight}@${2:1} : ${3:condition} }.", "Costs, as weak constraints give them."),
    define_directive("#maximize", &[], " { ${1:weight}@${2:1} : ${3:condition} }.", "Rewards, as weak constraints with negated weights give them."),
];

pub(crate) fn find_directive(keyword: &str) -> Option<&'static DirectiveDoc> {
    DIRECTIVES.iter().find(|directive| directive.keyword == keyword)
}

pub(crate) const MODE_OPTIONS: &[(&str, &str)] = &[
    ("positive", "The literal is never negated."),
    ("negative", "The literal is always negated."),
    ("anti_reflexive", "Its two variables differ."),
    ("symmetric", "The order of its two variables does not matter."),
    ("non_recursive", "Accepted for ILASP's sake, with no effect."),
];

pub(crate) const PLACEHOLDERS: &[(&str, &str)] = &[
    ("var", "A variable of this type."),
    ("const", "A constant of this type."),
    ("num_var", "A number of this type, on which bounds can be learned. FastLAS dialect."),
];

/// Returns the flag that an argument such as `-ml=4` names, unless the flag is ignored.
pub(crate) fn find_flag(argument: &str) -> Option<&'static Flag> {
    let name = argument.split('=').next()?;
    FLAGS.iter().find(|flag| flag.names.contains(&name))
}

pub(crate) const COMMENT_KEYS: &[(&str, &str)] = &[
    ("options", "Flags for this task, as on the command line."),
    ("with", "Further files of this task. They may be patterns, such as `examples/*.las`."),
    (
        "allow",
        "Silences these diagnostics on the statement before it on the line, or else on the next.",
    ),
    ("try", "Rules of your own, which the editor tests on the examples as you type."),
    ("allow-file", "Silences these diagnostics in this file."),
];

/// A predicate with which `#bias` inspects a rule or sets its cost.
pub(crate) struct BiasAtom {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    pub description: &'static str,
}

impl BiasAtom {
    pub fn matches_symbol(&self, symbol: &Symbol) -> bool {
        symbol.name == self.name && symbol.arity as usize == self.parameters.len()
    }
}

const fn define_atom(
    name: &'static str,
    parameters: &'static [&'static str],
    description: &'static str,
) -> BiasAtom {
    BiasAtom { name, parameters, description }
}

#[rustfmt::skip]
const ILASP_BIAS: &[BiasAtom] = &[
    define_atom("head", &["Atom"], "The head of the rule."),
    define_atom("body", &["Literal"], "A literal of the rule's body. `not a` is written `naf(a)`."),
    define_atom("body", &["Variable", "Type"], "The type atom of a variable."),
    define_atom("in_head", &["Atom"], "An atom of a choice or disjunctive head."),
    define_atom("lb", &["Bound"], "The lower bound of a choice head."),
    define_atom("ub", &["Bound"], "The upper bound of a choice head."),
    define_atom("condition", &["Condition", "Literal"], "A condition of a literal."),
    define_atom("weak_body", &["Literal"], "A literal of a weak constraint's body."),
    define_atom("weight", &["Weight"], "The weight of a weak constraint."),
    define_atom("priority", &["Level"], "The level of a weak constraint."),
    define_atom("cost", &["Cost", "Key"], "Derive these to replace the rule's length by their sum."),
    define_atom("attribute", &["Tag"], "A tag on the rule."),
    define_atom("normal_rule", &[], "The rule has one atom as its head."),
    define_atom("constraint", &[], "The rule is a constraint."),
    define_atom("choice_rule", &[], "The rule has a choice head."),
    define_atom("disjunctive_rule", &[], "The rule has a disjunctive head."),
    define_atom("weak_constraint", &[], "The rule is a weak constraint."),
    define_atom("allow_disjunction", &[], "State this to learn disjunctive rules."),
];

#[rustfmt::skip]
const FASTLAS_BIAS: &[BiasAtom] = &[
    define_atom("in_head", &["Atom"], "The head of the rule."),
    define_atom("in_body", &["Literal"], "A literal of the rule's body. `not a` is written `neg(a)`."),
    define_atom("penalty", &["Weight", "Id"], "Derive these: the cost is the sum of the weights of the distinct atoms."),
    define_atom("intermediate", &["Term"], "Derive these in `#bias` to pass them to `#final_bias`."),
    define_atom("lb", &["Variable", "Bound"], "The lower bound of a numeric variable."),
    define_atom("ub", &["Variable", "Bound"], "The upper bound of a numeric variable."),
    define_atom("n_cov", &["Id"], "In `#final_bias`: the example with this id is uncovered."),
    define_atom("prediction_false", &[], "In `#final_bias`: the `#predict` is uncovered."),
    define_atom("max_penalty", &["Limit"], "State this in `#final_bias` to limit the total cost of the rules."),
    define_atom("invert", &["Total"], "Derive this to make the rule cost the total divided by its penalties."),
];

pub(crate) fn iter_bias_atoms(dialect: Dialect) -> impl Iterator<Item = &'static BiasAtom> {
    match dialect {
        Dialect::Ilasp => ILASP_BIAS.iter(),
        Dialect::FastLas => FASTLAS_BIAS.iter(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_directive_is_one_that_tasks_accept() {
        for directive in DIRECTIVES {
            assert!(las_syntax::iter_directive_keywords().any(|it| it == directive.keyword));
        }
    }
}
