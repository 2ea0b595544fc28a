//! Rewrites a rule so that clingo orders its decimals by value, or reports what cannot be rewritten.
//!
//! The key of a decimal is its pair `(F,"D")`, and the key of any other term `T` is `(T,"")`. Each
//! body element stays at its index, so that an explanation can quote it as written.

use las_syntax::{Aggregate, AggregateElement, AggregateFunction, Atom, BodyElement, Conditional};
use las_syntax::{
    BinaryOperator, Guard, Head, Literal, Name, Relation, Rule, Sign, StatementError,
};
use las_syntax::{Span, Term, TermKind, find_unsafe_variables};

use super::abstract_term::AbstractTerm;
use super::encoding::{DECIMAL_FUNCTION, Decimal};
use super::flow::{Bindings, DecimalFlow, is_extremum};
use crate::codes;

/// Returns the rule with its errors. Its decimal literals stay as they are.
pub(super) fn rewrite_rule(flow: &DecimalFlow, rule: &Rule) -> (Rule, Vec<StatementError>) {
    let mut used_names = Vec::new();
    rule.for_each_variable(&mut |name, _| used_names.push(name.clone()));
    let mut rewriter = Rewriter { flow, used_names, last_span: None, errors: Vec::new() };
    let (global, mut rewritten, mut binders) = (flow.bind_rule(rule), rule.clone(), Vec::new());
    rewriter.rewrite_head(&mut rewritten.head, &global, &mut binders);
    for element in &mut rewritten.body {
        rewriter.rewrite_body_element(element, &global, &mut binders);
    }
    rewritten.body.extend(binders.into_iter().map(BodyElement::Literal));
    if let Some(span) = rewriter.last_span
        && !find_unsafe_variables(&rewritten).is_empty()
    {
        let message = "a comparison that may have a decimal cannot give a variable its values; \
                       bind the variable in a positive atom or with `=`";
        rewriter.report_error(span, message.into());
    }
    (rewritten, rewriter.errors)
}

struct Rewriter<'a> {
    flow: &'a DecimalFlow,
    used_names: Vec<Name>,
    /// The span of the last comparison that was rewritten.
    last_span: Option<Span>,
    errors: Vec<StatementError>,
}

/// In each method, `binders` collects the literals that bind the new variables.
impl Rewriter<'_> {
    fn rewrite_head(&mut self, head: &mut Head, global: &Bindings, binders: &mut Vec<Literal>) {
        match head {
            Head::None => {}
            Head::Atom(atom) => self.check_arithmetic(atom, global),
            Head::Disjunction(elements) => {
                for Conditional { literal, conditions } in elements {
                    let local = self.flow.bind_literals(global, &*conditions);
                    self.check_element_literal(literal, &local);
                    self.rewrite_conditions(conditions, &local);
                }
            }
            Head::Aggregate(aggregate) => self.rewrite_aggregate(aggregate, None, global, binders),
            Head::Weak(tuple) => {
                tuple.for_each_root(&mut |term, _| self.check_arithmetic(term, global));
                for term in tuple.level.iter().chain([&tuple.weight]) {
                    self.check_integer(term, global, "a weight or a level");
                }
            }
        }
    }

    fn rewrite_body_element(
        &mut self,
        element: &mut BodyElement,
        global: &Bindings,
        binders: &mut Vec<Literal>,
    ) {
        match element {
            BodyElement::Literal(literal) => {
                let mut conditions = vec![literal.clone()];
                self.rewrite_conditions(&mut conditions, global);
                // Inside an aggregate, the pools of one comparison do not multiply with another's.
                *element = match conditions.len() {
                    1 => conditions.remove(0).into(),
                    _ => build_existential(conditions),
                };
            }
            BodyElement::Conditional(conditional) => {
                let Conditional { literal, conditions } = &mut **conditional;
                let local = self.flow.bind_literals(global, &*conditions);
                if is_decimal_inequality(literal, &local) {
                    let falsity = Literal { sign: Sign::Positive, atom: Atom::Boolean(false) };
                    let Literal { sign, atom } = std::mem::replace(literal, falsity);
                    let sign = if sign == Sign::Not { Sign::Positive } else { Sign::Not };
                    conditions.push(Literal { sign, atom });
                }
                self.check_element_literal(literal, &local);
                self.rewrite_conditions(conditions, &local);
            }
            BodyElement::Aggregate(sign, aggregate) => {
                self.rewrite_aggregate(aggregate, Some(*sign), global, binders);
            }
        }
    }

    fn rewrite_conditions(&mut self, conditions: &mut Vec<Literal>, bindings: &Bindings) {
        let mut binders = Vec::new();
        for literal in conditions.iter_mut() {
            literal.for_each_root(&mut |term, _| self.check_arithmetic(term, bindings));
            if is_decimal_inequality(literal, bindings) {
                self.last_span = literal.get_span();
                let mut operands = Vec::new();
                literal.for_each_root_mut(&mut |operand, _| operands.push(operand));
                self.replace_with_keys(operands, bindings, &mut binders);
            }
        }
        conditions.extend(binders);
    }

    /// Functions with the same name and arity are ordered by their arguments.
    fn replace_with_keys(
        &mut self,
        operands: Vec<&mut Term>,
        bindings: &Bindings,
        binders: &mut Vec<Literal>,
    ) {
        let get_signature = |term: &Term| match &term.kind {
            TermKind::Function(name, arguments) if name != DECIMAL_FUNCTION => {
                Some((name.clone(), arguments.len()))
            }
            _ => None,
        };
        let common = get_signature(operands[0]).filter(|first| {
            operands.iter().all(|operand| get_signature(operand).as_ref() == Some(first))
        });
        let Some((_, arity)) = common else {
            for operand in operands {
                *operand = Term::tuple(self.build_key(operand, bindings, binders));
            }
            return;
        };
        let mut columns: Vec<Vec<&mut Term>> = (0..arity).map(|_| Vec::new()).collect();
        for operand in operands {
            let mut columns = columns.iter_mut();
            operand.for_each_child_mut(&mut |argument| {
                columns.next().expect("the operands have the same arity").push(argument);
            });
        }
        columns.into_iter().for_each(|column| self.replace_with_keys(column, bindings, binders));
    }

    fn build_key(
        &mut self,
        term: &Term,
        bindings: &Bindings,
        binders: &mut Vec<Literal>,
    ) -> [Term; 2] {
        if let Some(Decimal { floor, fraction }) = Decimal::from_term(term) {
            return [Term::integer(floor), Term::string(fraction)];
        }
        let values = bindings.evaluate_term(term);
        if values.iter().any(|value| *value != AbstractTerm::Decimal) {
            let message = format!(
                "`{term}` may be a term with a decimal inside, which cannot be ordered by value; \
                 compare its arguments"
            );
            self.report_error(term.span, message);
        }
        if values.is_empty() {
            return [term.clone(), Term::string("")];
        }
        let key = ["Floor", "Fraction"].map(|prefix| self.create_variable(prefix));
        let pattern = Term::function(DECIMAL_FUNCTION, key.clone());
        let padded = Term::function(DECIMAL_FUNCTION, [term.clone(), Term::string("")]);
        binders.extend(build_case_split(
            [term.clone(), padded],
            [pattern.clone(), pattern],
            &key[0],
        ));
        key
    }

    /// `sign` is `None` in a head.
    fn rewrite_aggregate(
        &mut self,
        aggregate: &mut Aggregate,
        sign: Option<Sign>,
        global: &Bindings,
        binders: &mut Vec<Literal>,
    ) {
        let guards = || aggregate.left.iter().chain(&aggregate.right).map(|guard| &guard.term);
        guards().for_each(|term| self.check_arithmetic(term, global));
        let needs_keys = is_extremum(aggregate)
            && (guards().any(|term| !global.evaluate_term(term).is_empty())
                || !self.flow.evaluate_weights(aggregate, global).is_empty());
        let Aggregate { left, function, elements, right } = aggregate;
        for AggregateElement { tuple, literal, conditions } in elements.iter_mut() {
            let binding_literal = literal.iter().filter(|_| sign.is_some());
            let local = self.flow.bind_literals(global, conditions.iter().chain(binding_literal));
            literal.iter().for_each(|literal| self.check_element_literal(literal, &local));
            tuple.iter().for_each(|term| self.check_arithmetic(term, &local));
            self.rewrite_conditions(conditions, &local);
            match (*function, tuple.first_mut()) {
                (Some(AggregateFunction::Sum | AggregateFunction::SumPositive), Some(weight)) => {
                    self.check_integer(weight, &local, "a weight of `#sum`");
                }
                (_, Some(weight)) if needs_keys => self.prepend_key(weight, &local, conditions),
                _ => {}
            }
        }
        if needs_keys {
            elements.push(build_neutral_element(*function, sign.is_none()));
        }
        let guards = [(left, true), (right, false)];
        for (guard, is_left) in
            guards.into_iter().filter_map(|(it, is_left)| Some((it.as_mut()?, is_left)))
        {
            let Guard { relation, term } = guard;
            let assigns = *relation == Relation::Equal && sign == Some(Sign::Positive);
            if needs_keys && assigns && !term.is_ground() {
                let key = ["Floor", "Fraction"].map(|prefix| self.create_variable(prefix));
                *term = Term::tuple(key.into_iter().chain([term.clone()]));
            } else if needs_keys {
                self.prepend_key(term, global, binders);
            } else if is_inequality(*relation) && global.may_be_decimal(term) {
                let relation = if is_left { relation.to_flipped() } else { *relation };
                let rounds_up = matches!(relation, Relation::Less | Relation::GreaterOrEqual);
                *term = self.round_guard(term, rounds_up, binders);
            }
        }
    }

    /// The term stays last in the tuple, where an assignment reads it.
    fn prepend_key(&mut self, term: &mut Term, bindings: &Bindings, binders: &mut Vec<Literal>) {
        let key = self.build_key(term, bindings, binders);
        *term = Term::tuple(key.into_iter().chain([term.clone()]));
    }

    /// The integer that bounds a count or a sum as `term` does.
    fn round_guard(&mut self, term: &Term, rounds_up: bool, binders: &mut Vec<Literal>) -> Term {
        if let Some(Decimal { floor, fraction }) = Decimal::from_term(term) {
            return Term::integer(
                floor.saturating_add(i32::from(rounds_up && !fraction.is_empty())),
            );
        }
        let rounded = self.create_variable("Rounded");
        let (left, right) = (Box::new(rounded.clone()), Box::new(Term::integer(1)));
        let predecessor = TermKind::Binary(BinaryOperator::Subtract, left, right).into();
        let floor = if rounds_up { predecessor } else { rounded.clone() };
        let pattern = Term::function(DECIMAL_FUNCTION, [floor, TermKind::Anonymous.into()]);
        let values = [term.clone(), term.clone()];
        binders.extend(build_case_split(values, [pattern, rounded.clone()], &rounded));
        rounded
    }

    fn create_variable(&mut self, prefix: &str) -> Term {
        let mut names = (0..).map(|index| Name::from(format!("{prefix}{index}")));
        let name = names.find(|name| !self.used_names.contains(name)).expect("names are unbounded");
        self.used_names.push(name.clone());
        Term::variable(name)
    }

    fn check_element_literal(&mut self, literal: &Literal, bindings: &Bindings) {
        literal.for_each_root(&mut |term, _| self.check_arithmetic(term, bindings));
        if let Some(span) = literal.get_span().filter(|_| is_decimal_inequality(literal, bindings))
        {
            let message = format!(
                "`{literal}` may have a decimal, so it must be a body literal or a condition"
            );
            self.report_error(span, message);
        }
    }

    fn check_arithmetic(&mut self, root: &Term, bindings: &Bindings) {
        root.for_each_term(&mut |term| {
            let role = match term.kind {
                TermKind::Unary(..) | TermKind::Binary(..) => "an operand of arithmetic",
                TermKind::Interval(..) => "a bound of an interval",
                _ => return,
            };
            term.for_each_child(&mut |operand| self.check_integer(operand, bindings, role));
        });
    }

    fn check_integer(&mut self, term: &Term, bindings: &Bindings, role: &str) {
        // The operand of a unary minus is reported separately.
        if !matches!(term.kind, TermKind::Unary(..)) && bindings.may_be_decimal(term) {
            let verb = if term.is_ground() { "is" } else { "may be" };
            let message = format!(
                "{role} must be an integer, but `{term}` {verb} a decimal; \
                 scale the values to integers"
            );
            self.report_error(term.span, message);
        }
    }

    fn report_error(&mut self, span: Span, message: String) {
        self.errors.push(StatementError::new(codes::DECIMAL, span, message));
    }
}

fn is_inequality(relation: Relation) -> bool {
    !matches!(relation, Relation::Equal | Relation::NotEqual)
}

/// Whether `literal` has `<`, `<=`, `>` or `>=`, and an operand that may contain a decimal.
pub(super) fn is_decimal_inequality(literal: &Literal, bindings: &Bindings) -> bool {
    let Atom::Comparison(left, guards) = &literal.atom else { return false };
    let mut operands = guards.iter().map(|guard| &guard.term).chain([&**left]);
    guards.iter().any(|guard| is_inequality(guard.relation))
        && operands.any(|operand| !bindings.evaluate_term(operand).is_empty())
}

/// Literals that match either the first or the second of `values` with its pattern, and keep the
/// case in which `variable` is not an encoded decimal.
fn build_case_split(values: [Term; 2], patterns: [Term; 2], variable: &Term) -> [Literal; 2] {
    let ([first, second], any) = (patterns, Term::from(TermKind::Anonymous));
    let cases = [Term::tuple([first, any.clone()]), Term::tuple([any, second])];
    let cases = TermKind::Pool(cases.into()).into();
    let [lowest, highest] = [TermKind::Infimum, TermKind::Supremum]
        .map(|limit| Term::function(DECIMAL_FUNCTION, [limit.clone().into(), limit.into()]));
    let guards = [variable.clone(), highest].map(|term| Guard { relation: Relation::Less, term });
    [
        Literal::comparison(Term::tuple(values), Relation::Equal, cases),
        Literal { sign: Sign::Not, atom: Atom::Comparison(Box::new(lowest), guards.into()) },
    ]
}

/// `#count { 0 : conditions } > 0`
fn build_existential(conditions: Vec<Literal>) -> BodyElement {
    let element = AggregateElement { tuple: vec![Term::integer(0)], literal: None, conditions };
    let aggregate = Aggregate {
        left: None,
        function: Some(AggregateFunction::Count),
        elements: vec![element],
        right: Some(Guard { relation: Relation::Greater, term: Term::integer(0) }),
    };
    BodyElement::Aggregate(Sign::Positive, Box::new(aggregate))
}

/// The value of an empty `#min` or `#max`, with its key.
fn build_neutral_element(function: Option<AggregateFunction>, is_head: bool) -> AggregateElement {
    let is_min = function == Some(AggregateFunction::Min);
    let value = Term::from(if is_min { TermKind::Supremum } else { TermKind::Infimum });
    AggregateElement {
        tuple: vec![Term::tuple([value.clone(), Term::string(""), value])],
        literal: is_head.then_some(Literal { sign: Sign::Positive, atom: Atom::Boolean(true) }),
        conditions: Vec::new(),
    }
}
