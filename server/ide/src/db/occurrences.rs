//! Collects every symbol occurrence in a statement, with its role.

use std::sync::Arc;

use las_syntax::{
    Comparand, Directive, Example, Label, Mode, ModeKind, NestedProgram, Node, Setting,
    SettingKind, Signature, Span, StatementKind, Term, TermKind, TermRole, UnaryOperator,
};
use rustc_hash::FxHashSet;

use super::{ModePlaceholder, Occurrence, Symbol, SymbolKind, SymbolRole};

/// The capacity of the interner, which is cleared when full. Most repeated symbols are close
/// together.
const MAX_INTERNED_SYMBOLS: usize = 4096;

/// Interns symbols across statements, because they dominate the memory use of a large task.
#[derive(Default)]
pub(crate) struct OccurrenceCollector {
    found: Vec<Occurrence>,
    interned: FxHashSet<Arc<Symbol>>,
}

impl OccurrenceCollector {
    pub fn collect_occurrences(&mut self, statement: &StatementKind) -> Box<[Occurrence]> {
        self.visit_statement(statement);
        self.found.drain(..).collect()
    }

    fn visit_statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Rule(rule) => {
                rule.for_each_root(&mut |term, term_role| {
                    self.visit_root(term, term_role, SymbolRole::Defined)
                });
            }
            StatementKind::Listed(listed) => {
                listed.rule.for_each_root(&mut |term, term_role| {
                    self.visit_root(term, term_role, SymbolRole::Listed)
                });
            }
            StatementKind::Directive(directive) => {
                self.visit_directive(directive, SymbolRole::Defined)
            }
            StatementKind::Example(example) => self.visit_example(example),
            StatementKind::Ordering(ordering) => {
                self.visit_label(&ordering.label);
                self.push_occurrence(
                    Symbol::from_id(&ordering.left),
                    SymbolRole::Referenced,
                    ordering.left.span,
                );
                if let Comparand::Example(right) = &ordering.right {
                    self.push_occurrence(
                        Symbol::from_id(right),
                        SymbolRole::Referenced,
                        right.span,
                    );
                }
            }
            StatementKind::Mode(mode) => self.visit_mode(mode),
            StatementKind::Setting(setting) => self.visit_setting(setting),
            StatementKind::Embedded(embedded) => self.visit_embedded(&embedded.program),
            StatementKind::Invalid(names) => {
                for name in names {
                    let symbol = Symbol::new(SymbolKind::Unparsed, name.clone(), 0);
                    self.push_occurrence(symbol, SymbolRole::Referenced, Span::default());
                }
            }
            StatementKind::Options(_) | StatementKind::With(_) | StatementKind::Comment => {}
        }
    }

    fn visit_example(&mut self, example: &Example) {
        self.visit_label(&example.label);
        example.inclusions.iter().for_each(|atom| self.visit_atom(atom, SymbolRole::Included));
        let inclusions_end = self.found.len();
        example.exclusions.iter().for_each(|atom| self.visit_atom(atom, SymbolRole::Excluded));
        let Some(context) = &example.context else { return };
        for rule in context.rules.iter() {
            rule.for_each_root(&mut |term, term_role| {
                self.visit_root(term, term_role, SymbolRole::DefinedInContext)
            });
        }
        for directive in &context.directives {
            self.visit_directive(directive, SymbolRole::DefinedInContext);
        }
        if example.inclusions.is_empty() {
            return;
        }
        let (inclusions, rest) = self.found.split_at_mut(inclusions_end);
        let context_symbols: FxHashSet<&Symbol> = rest
            .iter()
            .filter(|occurrence| occurrence.role == SymbolRole::DefinedInContext)
            .map(|occurrence| &*occurrence.symbol)
            .collect();
        for occurrence in inclusions.iter_mut().filter(|it| context_symbols.contains(&*it.symbol)) {
            occurrence.role = SymbolRole::IncludedAndDefined;
        }
    }

    fn visit_label(&mut self, label: &Label) {
        if let Some(id) = &label.id {
            self.push_occurrence(Symbol::from_id(id), SymbolRole::Defined, id.span);
        }
    }

    fn visit_mode(&mut self, mode: &Mode) {
        let role = match mode.kind {
            ModeKind::Head | ModeKind::ChoiceHead => SymbolRole::HeadMode,
            ModeKind::Body | ModeKind::Condition | ModeKind::Weak => SymbolRole::BodyMode,
        };
        mode.literal.for_each_root(&mut |term, term_role| match term_role {
            TermRole::Term => self.visit_term(term, role),
            _ => self.visit_atom(term, role),
        });
    }

    fn visit_setting(&mut self, setting: &Setting) {
        match (setting.kind, &setting.arguments[..]) {
            (SettingKind::Constant, [name, value]) => {
                self.visit_type(name, SymbolRole::Defined);
                self.visit_term(value, SymbolRole::Value);
            }
            (SettingKind::Weight, [name]) => self.visit_type(name, SymbolRole::Referenced),
            (SettingKind::Metarule, [.., selector]) => {
                selector.for_each_predicate(&mut |signature, span| {
                    self.push_occurrence(signature.into(), SymbolRole::Declared, span);
                });
            }
            (SettingKind::Predicate, [_, signature]) => {
                if let TermKind::Binary(_, name, arity) = &signature.kind
                    && let (Some(text), Some(arity)) = (name.as_constant(), arity.as_integer())
                {
                    let symbol = Symbol::predicate(text.clone(), arity.unsigned_abs() as usize);
                    self.push_occurrence(symbol, SymbolRole::Referenced, name.span);
                }
            }
            _ => {}
        }
    }

    fn visit_directive(&mut self, directive: &Directive, head_role: SymbolRole) {
        match directive {
            Directive::Const { name, .. } => {
                let symbol = Symbol::new(SymbolKind::Function, name.kind.clone(), 0);
                self.push_occurrence(symbol, SymbolRole::Declared, name.span);
            }
            Directive::Defined(signature) => self.visit_signature(signature, SymbolRole::Declared),
            Directive::ShowSignature(signature) | Directive::ProjectSignature(signature) => {
                self.visit_signature(signature, SymbolRole::Referenced);
            }
            _ => {}
        }
        directive.for_each_root(&mut |term, term_role| self.visit_root(term, term_role, head_role));
    }

    fn visit_signature(&mut self, signature: &Node<Signature>, role: SymbolRole) {
        let start = signature.span.start + u32::from(signature.negated);
        let span = Span { start, end: start + signature.name.len() as u32 };
        self.push_occurrence(signature.kind.clone().into(), role, span);
    }

    fn visit_embedded(&mut self, program: &NestedProgram) {
        program.for_each_root(&mut |root, term_role| {
            let (TermKind::Function(name, arguments), false) =
                (&root.kind, term_role == TermRole::Term)
            else {
                return self.visit_term(root, SymbolRole::Reified);
            };
            let role = if term_role == TermRole::Head {
                SymbolRole::Defined
            } else {
                SymbolRole::UsedInBody
            };
            let symbol = Symbol::new(SymbolKind::Meta, name.clone(), arguments.len());
            self.push_occurrence(symbol, role, get_name_span(root, name));
            match (name.as_str(), &arguments[..]) {
                ("head" | "body" | "in_head" | "in_body" | "weak_body", [literal]) => {
                    self.visit_reified_literal(literal);
                }
                ("condition", [_, _]) => {
                    arguments.iter().for_each(|it| self.visit_reified_literal(it))
                }
                ("body", [_, name]) if name.as_constant().is_some() => {
                    self.visit_type(name, SymbolRole::Referenced);
                }
                ("example_active" | "n_cov", [id]) if id.as_constant().is_some() => {
                    self.push_occurrence(Symbol::from_id(id), SymbolRole::Reified, id.span);
                }
                _ => arguments
                    .iter()
                    .for_each(|argument| self.visit_term(argument, SymbolRole::Reified)),
            }
        });
    }

    /// Visits a literal of a candidate rule, as reified in a `#bias` program.
    fn visit_reified_literal(&mut self, literal: &Term) {
        match &literal.kind {
            TermKind::Function(name, arguments) => match (name.as_str(), &arguments[..]) {
                ("naf" | "neg", [atom]) => self.visit_reified_literal(atom),
                ("bin_exp" | "binop", [_, _, _]) => {
                    arguments
                        .iter()
                        .for_each(|argument| self.visit_term(argument, SymbolRole::Reified));
                }
                _ => self.visit_atom(literal, SymbolRole::Reified),
            },
            _ => self.visit_atom(literal, SymbolRole::Reified),
        }
    }

    fn visit_root(&mut self, term: &Term, term_role: TermRole, head_role: SymbolRole) {
        match term_role {
            TermRole::Head => self.visit_atom(term, head_role),
            TermRole::Body(_) | TermRole::Condition(_) => {
                self.visit_atom(term, SymbolRole::UsedInBody)
            }
            TermRole::Term => self.visit_term(term, SymbolRole::Value),
        }
    }

    fn visit_atom(&mut self, atom: &Term, role: SymbolRole) {
        atom.for_each_predicate(&mut |signature, span| {
            self.push_occurrence(signature.into(), role, span)
        });
        self.visit_arguments(atom, role);
    }

    fn visit_arguments(&mut self, atom: &Term, role: SymbolRole) {
        match &atom.kind {
            TermKind::Unary(UnaryOperator::Minus, _) | TermKind::Pool(_) => {
                atom.for_each_child(&mut |inner| self.visit_arguments(inner, role));
            }
            _ => atom.for_each_child(&mut |argument| self.visit_term(argument, role)),
        }
    }

    fn visit_term(&mut self, term: &Term, role: SymbolRole) {
        if matches!(role, SymbolRole::HeadMode | SymbolRole::BodyMode)
            && let Some(placeholder) = ModePlaceholder::from_term(term)
        {
            return self.push_occurrence(
                Symbol::from_type_name(placeholder.type_name),
                placeholder.role,
                placeholder.type_span,
            );
        }
        if let TermKind::Function(name, arguments) = &term.kind
            && !name.is_empty()
        {
            let symbol = Symbol::new(SymbolKind::Function, name.clone(), arguments.len());
            self.push_occurrence(symbol, role, get_name_span(term, name));
        }
        term.for_each_child(&mut |child| self.visit_term(child, role));
    }

    fn visit_type(&mut self, term: &Term, role: SymbolRole) {
        if let Some(name) = term.as_type_name() {
            self.push_occurrence(Symbol::from_type_name(name), role, term.span);
        }
    }

    fn push_occurrence(&mut self, symbol: Symbol, role: SymbolRole, span: Span) {
        let symbol = self.interned.get(&symbol).cloned().unwrap_or_else(|| {
            if self.interned.len() == MAX_INTERNED_SYMBOLS {
                self.interned.clear();
            }
            let symbol = Arc::new(symbol);
            self.interned.insert(Arc::clone(&symbol));
            symbol
        });
        self.found.push(Occurrence { symbol, role, span });
    }
}

fn get_name_span(term: &Term, name: &str) -> Span {
    Span { start: term.span.start, end: term.span.start + name.len() as u32 }
}
