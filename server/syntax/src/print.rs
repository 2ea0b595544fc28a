//! `Display` for rules and clingo directives. The output parses back to the same tree in clingo.

use std::fmt::{Display, Formatter, Result, Write};

use crate::*;

impl<T: Display> Display for Node<T> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.kind.fmt(f)
    }
}

/// Items with a separator between them.
pub struct Joined<'a, T>(pub &'a [T], pub &'a str);

impl<T: Display> Display for Joined<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for (index, item) in self.0.iter().enumerate() {
            if index > 0 {
                f.write_str(self.1)?;
            }
            item.fmt(f)?;
        }
        Ok(())
    }
}

/// Displays text as a clingo string literal.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' => f.write_str("\\\"")?,
                '\\' => f.write_str("\\\\")?,
                '\n' => f.write_str("\\n")?,
                other => f.write_char(other)?,
            }
        }
        f.write_char('"')
    }
}

const UNARY_PRECEDENCE: u8 = 8;

impl BinaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOperator::Add => "+",
            BinaryOperator::Subtract => "-",
            BinaryOperator::Multiply => "*",
            BinaryOperator::Divide => "/",
            BinaryOperator::Modulo => "\\",
            BinaryOperator::Power => "**",
            BinaryOperator::And => "&",
            BinaryOperator::Or => "?",
            BinaryOperator::Xor => "^",
        }
    }

    fn get_precedence(self) -> u8 {
        match self {
            BinaryOperator::Xor => 2,
            BinaryOperator::Or => 3,
            BinaryOperator::And => 4,
            BinaryOperator::Add | BinaryOperator::Subtract => 5,
            BinaryOperator::Multiply | BinaryOperator::Divide | BinaryOperator::Modulo => 6,
            BinaryOperator::Power => 7,
        }
    }
}

impl TermKind {
    fn get_precedence(&self) -> u8 {
        match self {
            TermKind::Interval(..) => 1,
            TermKind::Binary(operator, ..) => operator.get_precedence(),
            _ => UNARY_PRECEDENCE,
        }
    }
}

/// Writes an operand, in parentheses if it binds less tightly than `precedence`.
fn write_operand(f: &mut Formatter, term: &Term, precedence: u8) -> Result {
    if term.get_precedence() < precedence { write!(f, "({term})") } else { term.fmt(f) }
}

fn write_call(f: &mut Formatter, name: &str, arguments: &[Term]) -> Result {
    f.write_str(name)?;
    if arguments.is_empty() && !name.is_empty() {
        return Ok(());
    }
    f.write_char('(')?;
    Joined(arguments, ",").fmt(f)?;
    f.write_str(if name.is_empty() && arguments.len() == 1 { ",)" } else { ")" })
}

/// A pool of atoms can be written only as `p(a;b)`.
fn write_pool(f: &mut Formatter, terms: &[Term]) -> Result {
    let calls = terms.iter().map(|term| match &term.kind {
        TermKind::Function(name, arguments) | TermKind::PredicateVariable(name, arguments)
            if !name.is_empty() =>
        {
            Some((name, arguments))
        }
        _ => None,
    });
    match calls.collect::<Option<Vec<_>>>() {
        Some(calls) if calls.iter().all(|(name, _)| *name == calls[0].0) && !calls.is_empty() => {
            let argument_lists: Vec<_> =
                calls.iter().map(|(_, arguments)| Joined(arguments, ",")).collect();
            write!(f, "{}({})", calls[0].0, Joined(&argument_lists, ";"))
        }
        _ => write!(f, "({})", Joined(terms, ";")),
    }
}

impl Display for TermKind {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            TermKind::Integer(value) => value.fmt(f),
            TermKind::LargeInteger(value) => value.fmt(f),
            TermKind::Decimal(text) => f.write_str(text),
            TermKind::String(text) => Quoted(text).fmt(f),
            TermKind::Variable(name) => f.write_str(name),
            TermKind::Anonymous => f.write_char('_'),
            TermKind::Function(name, arguments) => write_call(f, name, arguments),
            TermKind::PredicateVariable(name, arguments) => {
                write!(f, "{name}({})", Joined(arguments, ","))
            }
            TermKind::ScriptCall(name, arguments) => {
                f.write_char('@')?;
                write_call(f, name, arguments)
            }
            TermKind::Unary(UnaryOperator::Absolute, term) => write!(f, "|{term}|"),
            TermKind::Unary(operator, term) => {
                f.write_char(if *operator == UnaryOperator::Minus { '-' } else { '~' })?;
                write_operand(f, term, UNARY_PRECEDENCE)
            }
            TermKind::Binary(operator, left, right) => {
                let right_associativity = u8::from(*operator == BinaryOperator::Power);
                write_operand(f, left, operator.get_precedence() + right_associativity)?;
                f.write_str(operator.symbol())?;
                write_operand(f, right, operator.get_precedence() + 1 - right_associativity)
            }
            TermKind::Interval(low, high) => {
                write!(f, "{low}..")?;
                write_operand(f, high, 2)
            }
            TermKind::Pool(terms) => write_pool(f, terms),
            TermKind::Infimum => f.write_str("#inf"),
            TermKind::Supremum => f.write_str("#sup"),
        }
    }
}

impl Display for Relation {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(match self {
            Relation::Less => "<",
            Relation::LessOrEqual => "<=",
            Relation::Equal => "=",
            Relation::NotEqual => "!=",
            Relation::Greater => ">",
            Relation::GreaterOrEqual => ">=",
        })
    }
}

impl Display for Sign {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(match self {
            Sign::Positive => "",
            Sign::Not => "not ",
            Sign::NotNot => "not not ",
        })
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Atom::Symbolic(atom) => atom.fmt(f),
            Atom::Comparison(left, guards) => {
                left.fmt(f)?;
                guards.iter().try_for_each(|guard| write!(f, " {} {}", guard.relation, guard.term))
            }
            Atom::Boolean(value) => write!(f, "#{value}"),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.sign.fmt(f)?;
        self.atom.fmt(f)
    }
}

fn write_conditions(f: &mut Formatter, conditions: &[Literal]) -> Result {
    if conditions.is_empty() { Ok(()) } else { write!(f, " : {}", Joined(conditions, ", ")) }
}

impl Display for Conditional {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.literal.fmt(f)?;
        write_conditions(f, &self.conditions)
    }
}

impl Display for AggregateFunction {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(match self {
            AggregateFunction::Count => "#count",
            AggregateFunction::Sum => "#sum",
            AggregateFunction::SumPositive => "#sum+",
            AggregateFunction::Min => "#min",
            AggregateFunction::Max => "#max",
        })
    }
}

impl Display for Aggregate {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let is_bound =
            |guard: &Guard| guard.relation == Relation::LessOrEqual && self.function.is_none();
        match &self.left {
            Some(guard) if is_bound(guard) => write!(f, "{} ", guard.term)?,
            Some(guard) => write!(f, "{} {} ", guard.term, guard.relation)?,
            None => {}
        }
        if let Some(function) = self.function {
            write!(f, "{function} ")?;
        }
        f.write_char('{')?;
        for (index, element) in self.elements.iter().enumerate() {
            f.write_str(if index > 0 { "; " } else { " " })?;
            Joined(&element.tuple, ",").fmt(f)?;
            match &element.literal {
                Some(literal) if self.function.is_some() => write!(f, " : {literal}")?,
                Some(literal) => literal.fmt(f)?,
                None if element.tuple.is_empty() && element.conditions.is_empty() => {
                    f.write_char(':')?;
                }
                None => {}
            }
            write_conditions(f, &element.conditions)?;
        }
        f.write_str(" }")?;
        match &self.right {
            Some(guard) if is_bound(guard) => write!(f, " {}", guard.term),
            Some(guard) => write!(f, " {} {}", guard.relation, guard.term),
            None => Ok(()),
        }
    }
}

impl Display for BodyElement {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            BodyElement::Literal(literal) => literal.fmt(f),
            BodyElement::Conditional(conditional) => conditional.fmt(f),
            BodyElement::Aggregate(sign, aggregate) => write!(f, "{sign}{aggregate}"),
        }
    }
}

/// A rule's body, with the `;` that must follow a conditional literal.
pub struct Body<'a>(pub &'a [BodyElement]);

impl Display for Body<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let mut separator = "";
        for element in self.0 {
            f.write_str(separator)?;
            element.fmt(f)?;
            separator = if matches!(element, BodyElement::Conditional(_)) { "; " } else { ", " };
        }
        Ok(())
    }
}

/// Omits the enclosing brackets.
impl Display for WeakTuple {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.weight.fmt(f)?;
        if let Some(level) = &self.level {
            write!(f, "@{level}")?;
        }
        self.terms.iter().try_for_each(|term| write!(f, ", {term}"))
    }
}

impl Display for Head {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Head::None => Ok(()),
            Head::Atom(atom) => atom.fmt(f),
            Head::Disjunction(elements) => Joined(elements, "; ").fmt(f),
            Head::Aggregate(aggregate) => aggregate.fmt(f),
            Head::Weak(tuple) => write!(f, "[{tuple}]"),
        }
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let body = Body(&self.body);
        match &self.head {
            Head::None => write!(f, ":- {body}."),
            Head::Weak(tuple) => write!(f, ":~ {body}. [{tuple}]"),
            head if self.body.is_empty() => {
                head.fmt(f)?;
                f.write_char('.')
            }
            head => write!(f, "{head} :- {body}."),
        }
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}{}/{}", if self.negated { "-" } else { "" }, self.name, self.arity)
    }
}

fn write_directive_body(f: &mut Formatter, body: &[BodyElement]) -> Result {
    if body.is_empty() { f.write_char('.') } else { write!(f, " : {}.", Body(body)) }
}

impl Display for Directive {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Directive::Const { name, value, is_override } => {
                let suffix = if *is_override { " [override]" } else { "" };
                write!(f, "#const {name} = {value}.{suffix}")
            }
            Directive::ShowNothing => f.write_str("#show."),
            Directive::ShowSignature(signature) => write!(f, "#show {signature}."),
            Directive::ShowTerm { term, body } => {
                write!(f, "#show {term}")?;
                write_directive_body(f, body)
            }
            Directive::Defined(signature) => write!(f, "#defined {signature}."),
            Directive::External { atom, body, value } => {
                write!(f, "#external {atom}")?;
                write_directive_body(f, body)?;
                value.iter().try_for_each(|value| write!(f, " [{value}]"))
            }
            Directive::Optimize { maximize, elements } => {
                f.write_str(if *maximize { "#maximize {" } else { "#minimize {" })?;
                for (index, (tuple, literals)) in elements.iter().enumerate() {
                    write!(f, "{} {tuple}", if index > 0 { ";" } else { "" })?;
                    write_conditions(f, literals)?;
                }
                f.write_str(" }.")
            }
            Directive::Heuristic { atom, body, tuple } => {
                write!(f, "#heuristic {atom}")?;
                write_directive_body(f, body)?;
                write!(f, " [{tuple}]")
            }
            Directive::ProjectSignature(signature) => write!(f, "#project {signature}."),
            Directive::ProjectAtom { atom, body } => {
                write!(f, "#project {atom}")?;
                write_directive_body(f, body)
            }
            Directive::Edge { edges, body } => {
                let edges: Vec<_> = edges.iter().map(|edge| Joined(edge, ",")).collect();
                write!(f, "#edge ({})", Joined(&edges, ";"))?;
                write_directive_body(f, body)
            }
            Directive::Include(path) => write!(f, "#include {}.", Quoted(path)),
            Directive::IncludeLibrary(name) => write!(f, "#include <{name}>."),
            Directive::Program { name, parameters } if parameters.is_empty() => {
                write!(f, "#program {name}.")
            }
            Directive::Program { name, parameters } => {
                write!(f, "#program {name}({}).", Joined(parameters, ","))
            }
            Directive::Script { language: Some(language), code } => {
                write!(f, "#script ({language}){code}#end.")
            }
            Directive::Script { language: None, code } => write!(f, "#ilasp_script{code}#end."),
        }
    }
}
