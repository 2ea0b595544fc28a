//! `#bias` and `#final_bias` as plain rules, and the costs that their atoms denote.

use indexmap::IndexMap;
use las_clingo::{Identifier, Symbol};
use las_ground::{FreshNames, Predicate, for_each_predicate, retain_needed_rules};
use las_syntax::{BodyElement, Head, Literal, Relation, Rule, Sign, Term, TermKind, TermRole};
use las_task::{Located, Origin, Task, parse_embedded};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::weights::{encode_weights, evaluate_weight};
use crate::Error;

/// The predicates that describe a rule's numeric bounds, with the relation of each.
const BOUND_PREDICATES: [(&str, &str); 2] = [("lb", ">="), ("ub", "<=")];

/// FastLAS runs `#bias` inside its own search for sub-rules, which defines these predicates.
const FASTLAS_INTERNALS: [(&str, u32); 20] = [
    ("cond", 1),
    ("id_in_body", 1),
    ("id_in_head", 1),
    ("in_v_body", 2),
    ("num_var_type", 2),
    ("occurs", 1),
    ("occurs_head", 1),
    ("occurs_neg", 1),
    ("occurs_pos", 1),
    ("r_assign", 3),
    ("r_assignment", 1),
    ("r_type", 2),
    ("r_v", 1),
    ("rule", 1),
    ("rule_p", 1),
    ("v", 1),
    ("v_assign", 3),
    ("v_head", 2),
    ("var", 1),
    ("violated", 1),
];

pub struct ScoringProgram {
    /// With encoded weights, and with each weak constraint as a rule for [`Self::weak_predicate`].
    pub rules: Vec<Located<Rule>>,
    pub names: FreshNames,
    /// Whether it scores a whole hypothesis, and not one rule.
    pub is_final: bool,
    /// The first directive, for errors that belong to no single rule.
    pub origin: Option<Origin>,
    /// The first weak constraint.
    weak_origin: Option<Origin>,
}

/// A weight and a tuple of terms. As in clingo, equal tuples count once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CostTuple {
    pub weight: i64,
    pub terms: Symbol,
}

impl ScoringProgram {
    pub fn new(rules: Vec<Located<Rule>>) -> Result<ScoringProgram, Error> {
        let mut names = FreshNames::default();
        rules.iter().for_each(|rule| names.reserve_rule_names(&rule.value));
        let origin = rules.first().map(|rule| rule.origin);
        let weak_constraint = rules.iter().find(|rule| matches!(rule.value.head, Head::Weak(_)));
        let weak_origin = weak_constraint.map(|rule| rule.origin);
        let mut rules = encode_weights(rules)?;
        for rule in rules.iter_mut().filter(|rule| matches!(rule.value.head, Head::Weak(_))) {
            rule.value = names.reify_weak_constraint(&rule.value, None);
        }
        Ok(ScoringProgram { rules, names, is_final: false, origin, weak_origin })
    }

    pub fn load_bias(task: &Task) -> Result<ScoringProgram, Error> {
        let mut program = ScoringProgram::new(parse_embedded(&task.bias.programs)?.rules)?;
        let (read, defined) = (program.list_predicates(false), program.list_predicates(true));
        for (name, arity) in FASTLAS_INTERNALS {
            let predicate = make_predicate(name, arity);
            if let Some(&origin) =
                read.get(&predicate).filter(|_| !defined.contains_key(&predicate))
            {
                let message = format!(
                    "`{name}/{arity}` is internal to FastLAS's search and is not supported; \
                     define it from `in_head/1` and `in_body/1`"
                );
                return Err(Error { message, origin: Some(origin) });
            }
        }
        for (name, relation) in BOUND_PREDICATES {
            let Some(&origin) = read.get(&make_predicate(name, 2)) else { continue };
            let [variable, value] = ["Variable", "Value"].map(Term::variable);
            let bound = [variable.clone(), Term::string(relation), value.clone()];
            let literal = Term::function("in_body", [Term::function("binop", bound)]);
            let head = Head::Atom(Term::function(name, [variable, value]));
            let value = Rule::new(head, [Literal::positive(literal)]);
            program.rules.push(Located { value, origin });
        }
        Ok(program)
    }

    /// Without the rules that only define statistics for `#show`, which can be expensive to ground.
    pub fn load_final_bias(task: &Task) -> Result<ScoringProgram, Error> {
        let mut program = ScoringProgram::new(parse_embedded(&task.bias.final_programs)?.rules)?;
        let weak = program.names.generate_name("weak");
        let outputs = ["penalty", "max_penalty", &weak];
        retain_needed_rules(&mut program.rules, |rule| &rule.value, &outputs, []);
        Ok(ScoringProgram { is_final: true, ..program })
    }

    /// `weak(Weight, Level, Terms)`, under an unused name.
    pub fn weak_predicate(&self) -> Predicate {
        make_predicate(&self.names.generate_name("weak"), 3)
    }

    pub fn has_weak_constraints(&self) -> bool {
        self.weak_origin.is_some()
    }

    pub fn reads_predicate(&self, name: &str, arity: u32) -> bool {
        self.list_predicates(false).contains_key(&make_predicate(name, arity))
    }

    /// The predicates in heads, or those elsewhere, each with its first statement.
    fn list_predicates(&self, in_heads: bool) -> FxHashMap<Predicate, Origin> {
        let mut origins = FxHashMap::default();
        for rule in &self.rules {
            for_each_predicate(&rule.value, |predicate, place| {
                if (place == TermRole::Head) == in_heads {
                    origins.entry(predicate).or_insert(rule.origin);
                }
            });
        }
        origins
    }

    /// Groups `penalty/2` atoms and those of [`Self::weak_predicate`] by their cost tuples.
    pub fn group_costs<T>(
        &self,
        atoms: impl IntoIterator<Item = (T, Symbol)>,
    ) -> Result<IndexMap<CostTuple, Vec<T>, FxBuildHasher>, Error> {
        let mut groups: IndexMap<_, Vec<T>, _> = IndexMap::default();
        // FastLAS scores `penalty(W, T)` by the weak constraint `[W@0, intermediate, T]`.
        let penalty_tag = Symbol::function(Identifier::new("intermediate"), &[], false);
        for (item, atom) in atoms {
            let (weight, terms) = match *atom.arguments() {
                [weight, level, terms] => (self.evaluate_weak_weight(weight, level)?, terms),
                _ => {
                    let terms = [penalty_tag, atom.arguments()[1]];
                    let terms = Symbol::function(Identifier::new(""), &terms, false);
                    (self.evaluate_first_argument(atom)?, terms)
                }
            };
            groups.entry(CostTuple { weight, terms }).or_default().push(item);
        }
        Ok(groups)
    }

    /// The number in a `penalty`, `invert` or `max_penalty` atom.
    pub fn evaluate_first_argument(&self, atom: Symbol) -> Result<i64, Error> {
        evaluate_weight(atom.arguments()[0]).ok_or_else(|| Error {
            message: format!(
                "the scoring program derives `{atom}`, whose first argument must be an integer \
                 of at least {}",
                i32::MIN
            ),
            origin: self.origin,
        })
    }

    fn evaluate_weak_weight(&self, weight: Symbol, level: Symbol) -> Result<i64, Error> {
        let value = evaluate_weight(weight).filter(|value| *value >= 0);
        value.filter(|_| level.as_number() == Some(0)).ok_or_else(|| Error {
            message: format!(
                "a weak constraint of `#final_bias` costs `[{weight}@{level}]`; the score is one \
                 sum, so the level must be 0 and the weight an integer that is not negative"
            ),
            origin: self.weak_origin,
        })
    }
}

/// A learned rule has at most one bound of each kind on a variable, so `lb(V, A), lb(V, B)` means
/// `lb(V, A), B = A`. Grounding the join as written is quadratic in the number of bounds.
pub fn merge_bound_joins(rule: &Rule) -> Rule {
    let mut rule = rule.clone();
    let mut first_values: FxHashMap<_, Term> = FxHashMap::default();
    for element in &mut rule.body {
        if let BodyElement::Literal(literal @ Literal { sign: Sign::Positive, .. }) = element
            && let Some(TermKind::Function(name, arguments)) =
                literal.as_symbolic().map(|atom| &atom.kind)
            && BOUND_PREDICATES.iter().any(|(predicate, _)| name == predicate)
            && let [variable, value] = &arguments[..]
            && let TermKind::Variable(_) = value.kind
            && (matches!(variable.kind, TermKind::Variable(_)) || variable.as_constant().is_some())
        {
            let key = (name.clone(), variable.clone());
            match first_values.get(&key) {
                Some(first) => {
                    *literal = Literal::comparison(value.clone(), Relation::Equal, first.clone());
                }
                None => _ = first_values.insert(key, value.clone()),
            }
        }
    }
    rule
}

pub fn make_predicate(name: &str, arity: u32) -> Predicate {
    Predicate { name: Identifier::new(name), arity, negated: false }
}

impl From<Located<String>> for Error {
    fn from(Located { value: message, origin }: Located<String>) -> Error {
        Error { message, origin: Some(origin) }
    }
}
