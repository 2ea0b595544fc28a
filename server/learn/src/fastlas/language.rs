//! The heads and body literals that the mode declarations generate.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use las_clingo::{Symbol, ground_program};
use las_ground::{AtomPattern, GroundContext, Pattern, RuleCompiler, VariableSet, symbol_to_term};
use las_syntax::{
    Head, Literal, Name, Placeholder, PlaceholderKind, Relation, Rule, Sign, Term, TermKind,
};
use las_task::{Origin, Task, may_unify};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::modes::{ModeTemplate, ModeTemplates, build_type_atom, build_type_predicate};
use crate::Error;
use crate::framework::context::SearchResult;

/// The maximum number of heads and literals of a task, over all type assignments to the variables.
const MAX_SIZE: usize = 1_000_000;
pub const DEFAULT_MAX_VARIABLES: u32 = 3;

/// The values of each type that occurs in a `const` placeholder.
pub type ConstantDomains = FxHashMap<Name, IndexSet<Symbol, FxBuildHasher>>;
/// Indices into [`VariableLayout::variables`].
pub type VariableIndices = SmallVec<[u32; 4]>;

pub struct ModeLanguage {
    pub modes: ModeTemplates,
    pub constants: ConstantDomains,
    pub heads: Vec<TypedHead>,
    pub layouts: Vec<VariableLayout>,
    pub without_replacement: bool,
}

/// A head, with a type for every variable that its rules may use.
pub struct TypedHead {
    pub atom: Term,
    /// An index into [`ModeTemplates::heads`].
    pub template_index: usize,
    /// The compiled `atom`. Its slots are indices into `variables`.
    pub pattern: AtomPattern,
    /// The slots that matching cannot bind, which range over their types.
    pub enumerated: VariableSet,
    pub variables: VariableIndices,
    pub layout_index: usize,
}

/// Typed variables, and every body literal over them.
pub struct VariableLayout {
    /// The numeric variables come last, and are the same in every layout.
    pub variables: Vec<Variable>,
    pub first_numeric: usize,
    pub literals: Vec<ModeLiteral>,
    pub groups: Vec<TemplateGroup>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub placeholder: Placeholder,
}

pub struct ModeLiteral {
    pub literal: Literal,
    /// Without duplicates, in order of occurrence.
    pub variables: VariableIndices,
    /// An index into [`ModeTemplates::bodies`].
    pub template_index: usize,
}

/// The literals of one body template with the same variables, which differ only in their constants.
pub struct TemplateGroup {
    pub template_index: usize,
    /// The variable of each non-constant placeholder.
    pub variables: VariableIndices,
    /// The literal index for each combination of constants, the last varying fastest.
    pub literals: Vec<u32>,
}

impl Variable {
    pub fn format_ordinary_name(index: usize) -> Name {
        format!("V{index}").into()
    }

    pub fn format_numeric_name(slot: usize, type_name: &Name) -> Name {
        format!("V_{slot}_{type_name}").into()
    }

    pub fn to_term(&self) -> Term {
        Term::variable(self.name.clone())
    }
}

pub fn get_max_variables(task: &Task) -> usize {
    task.bias.max_variables.as_ref().map_or(DEFAULT_MAX_VARIABLES, |limit| limit.value) as usize
}

impl ModeLanguage {
    /// Within `#maxv`, at most `max_free` variables of a rule may be body-only.
    pub fn new(
        task: &Task,
        modes: ModeTemplates,
        constants: ConstantDomains,
        max_free: usize,
    ) -> Result<ModeLanguage, Error> {
        let mut builder = LanguageBuilder::new(task, &modes, &constants)?;
        for (index, template) in modes.heads.iter().enumerate() {
            builder.add_heads(index, template, max_free)?;
        }
        let (heads, layouts) = (builder.heads, builder.layouts.into_values().collect());
        Ok(ModeLanguage {
            modes,
            constants,
            heads,
            layouts,
            without_replacement: task.bias.ground_without_replacement,
        })
    }

    /// Returns the number of ordinary variables of `head` that do not occur in its atom.
    pub fn count_free_variables(&self, head: &TypedHead) -> usize {
        let ordinary_count = self.layouts[head.layout_index].first_numeric;
        ordinary_count
            - head
                .variables
                .iter()
                .filter(|&&variable| (variable as usize) < ordinary_count)
                .count()
    }

    /// Builds the rule with `head` and `body`, adding its inequalities and type atoms.
    pub fn build_rule(&self, head: &TypedHead, body: Vec<Literal>) -> Rule {
        let mut inequalities = Vec::new();
        for (first, second) in body.iter().tuple_combinations().filter(|_| self.without_replacement)
        {
            inequalities.extend(build_inequality(first, second));
        }
        let mut rule =
            Rule::new(Head::Atom(head.atom.clone()), body.into_iter().chain(inequalities));
        let mut used = Vec::new();
        rule.for_each_variable(&mut |name, _| used.push(name.clone()));
        let variables = self.layouts[head.layout_index]
            .variables
            .iter()
            .filter(|variable| used.contains(&variable.name));
        let types = variables.map(|it| {
            Literal::positive(build_type_atom(&it.placeholder.type_name, it.to_term())).into()
        });
        rule.body.extend(types);
        rule
    }
}

/// Returns the inequality that prevents `first` and `second` from matching the same atom, if they
/// may unify.
pub fn build_inequality(first: &Literal, second: &Literal) -> Option<Literal> {
    let (left, right) = (first.as_symbolic()?, second.as_symbolic()?);
    let may_coincide = first.sign == second.sign
        && left.get_signature() == right.get_signature()
        && may_unify(left, right);
    (may_coincide && !has_anonymous_variable(left) && !has_anonymous_variable(right))
        .then(|| Literal::comparison(left.clone(), Relation::NotEqual, right.clone()))
}

fn has_anonymous_variable(atom: &Term) -> bool {
    atom.has_subterm(&mut |term| term.kind == TermKind::Anonymous)
}

impl ModeTemplate {
    /// Compiles the template's atom, with placeholder indices as slots. Returns `None` unless
    /// matching alone finds its instances.
    pub fn compile_pattern(&self) -> Option<AtomPattern> {
        let atom = RuleCompiler::default().compile_atom(self.literal.as_symbolic()?)?;
        (!atom.arguments.iter().any(Pattern::has_arithmetic)).then_some(atom)
    }

    pub fn is_negative(&self) -> bool {
        self.literal.sign != Sign::Positive
    }
}

struct LanguageBuilder<'a> {
    modes: &'a ModeTemplates,
    constants: &'a ConstantDomains,
    max_variables: usize,
    numeric: Vec<Variable>,
    /// The types that a body-only variable can have, sorted.
    body_types: Vec<Name>,
    heads: Vec<TypedHead>,
    layouts: IndexMap<Vec<Name>, VariableLayout, FxBuildHasher>,
    size: usize,
}

impl<'a> LanguageBuilder<'a> {
    fn new(
        task: &Task,
        modes: &'a ModeTemplates,
        constants: &'a ConstantDomains,
    ) -> Result<Self, Error> {
        let mut builder = LanguageBuilder {
            modes,
            constants,
            max_variables: get_max_variables(task),
            numeric: Vec::new(),
            body_types: Vec::new(),
            heads: Vec::new(),
            layouts: IndexMap::default(),
            size: 0,
        };
        let has_anonymous =
            |head: &&ModeTemplate| head.literal.as_symbolic().is_some_and(has_anonymous_variable);
        if let Some(head) = modes.heads.iter().find(has_anonymous) {
            return Err(Error {
                message: "a head cannot contain `_`".into(),
                origin: Some(head.origin),
            });
        }
        for template in modes.heads.iter().chain(&modes.bodies) {
            if RuleCompiler::default().compile_goal(&template.literal).is_none() {
                let message = "a mode of the FastLAS dialect cannot contain an interval or a pool; declare a mode for each value";
                return Err(Error { message: message.into(), origin: Some(template.origin) });
            }
            for placeholder in
                template.placeholders.iter().filter(|it| it.kind == PlaceholderKind::Numeric)
            {
                if builder.numeric.iter().all(|variable| variable.placeholder != *placeholder) {
                    builder.add_to_size(task.options.numeric_slots as usize, template.origin)?;
                    let format_name =
                        |slot| Variable::format_numeric_name(slot, &placeholder.type_name);
                    let slots = 0..task.options.numeric_slots as usize;
                    builder.numeric.extend(slots.map(|slot| Variable {
                        name: format_name(slot),
                        placeholder: placeholder.clone(),
                    }));
                }
            }
        }
        let in_bodies = modes
            .bodies
            .iter()
            .flat_map(|it| &it.placeholders)
            .filter(|it| it.kind == PlaceholderKind::Variable);
        builder.body_types = in_bodies.map(|it| it.type_name.clone()).sorted().dedup().collect();
        Ok(builder)
    }

    fn add_heads(
        &mut self,
        template_index: usize,
        template: &ModeTemplate,
        max_free: usize,
    ) -> Result<(), Error> {
        for (head_types, chosen) in self.enumerate_head_variables(template)? {
            let free_count = if self.body_types.is_empty() {
                0
            } else {
                max_free.min(self.max_variables - head_types.len())
            };
            self.add_to_size(free_count, template.origin)?;
            for extra in
                self.body_types.clone().into_iter().combinations_with_replacement(free_count)
            {
                let layout_index = self.intern_layout([head_types.clone(), extra].concat())?;
                let first_numeric = self.layouts[layout_index].first_numeric as u32;
                let to_variable_index = |&(is_numeric, offset): &(bool, u32)| {
                    if is_numeric { first_numeric + offset } else { offset }
                };
                let variables: VariableIndices = chosen.iter().map(to_variable_index).collect();
                for literal in self.instantiate_template(
                    template,
                    &self.layouts[layout_index].variables.clone(),
                    &variables,
                )? {
                    let head = literal.as_symbolic().expect("a head is an atom").clone();
                    let pattern = RuleCompiler::default().compile_atom(&head);
                    let enumerated =
                        pattern.as_ref().and_then(AtomPattern::find_unmatchable_variables);
                    let (pattern, enumerated) = pattern.zip(enumerated).ok_or_else(|| {
                        let message = "arithmetic in a head of the FastLAS dialect may hold only one variable; \
                                       use a comparison mode such as `var(t) = var(t) + var(t)`";
                        Error { message: message.into(), origin: Some(template.origin) }
                    })?;
                    let variables = variables.iter().copied().unique().collect();
                    self.heads.push(TypedHead {
                        atom: head,
                        template_index,
                        enumerated,
                        pattern,
                        variables,
                        layout_index,
                    });
                }
            }
        }
        Ok(())
    }

    /// Returns each assignment of variables to a head's placeholders, numbered by first occurrence:
    /// the variables' types, and for each placeholder whether it is numeric and its index within
    /// that kind.
    fn enumerate_head_variables(
        &mut self,
        template: &ModeTemplate,
    ) -> Result<Vec<HeadVariables>, Error> {
        let mut assignments: Vec<HeadVariables> = vec![Default::default()];
        for placeholder in
            template.placeholders.iter().filter(|it| it.kind != PlaceholderKind::Constant)
        {
            let mut extended = Vec::new();
            for (types, chosen) in assignments {
                let append_variable = |variable| [&chosen[..], &[variable]].concat();
                let numeric = self.numeric.iter().positions(|it| it.placeholder == *placeholder);
                extended.extend(
                    numeric.map(|index| (types.clone(), append_variable((true, index as u32)))),
                );
                if placeholder.kind == PlaceholderKind::Variable {
                    if types.len() < self.max_variables {
                        let types =
                            [&types[..], std::slice::from_ref(&placeholder.type_name)].concat();
                        extended.push((
                            types.clone(),
                            append_variable((false, types.len() as u32 - 1)),
                        ));
                    }
                    let existing = types.iter().positions(|name| *name == placeholder.type_name);
                    extended.extend(
                        existing
                            .map(|index| (types.clone(), append_variable((false, index as u32)))),
                    );
                }
            }
            self.add_to_size(extended.len(), template.origin)?;
            assignments = extended;
        }
        Ok(assignments)
    }

    fn intern_layout(&mut self, types: Vec<Name>) -> Result<usize, Error> {
        if let Some(layout_index) = self.layouts.get_index_of(&types) {
            return Ok(layout_index);
        }
        let ordinary = types.iter().enumerate().map(|(index, type_name)| Variable {
            name: Variable::format_ordinary_name(index),
            placeholder: Placeholder {
                kind: PlaceholderKind::Variable,
                type_name: type_name.clone(),
            },
        });
        let variables: Vec<Variable> = ordinary.chain(self.numeric.iter().cloned()).collect();
        let mut literals: IndexMap<Literal, (VariableIndices, usize), FxBuildHasher> =
            IndexMap::default();
        let mut groups = Vec::new();
        for (template_index, template) in self.modes.bodies.iter().enumerate() {
            let variable_placeholders =
                template.placeholders.iter().filter(|it| it.kind != PlaceholderKind::Constant);
            let choices = variable_placeholders.map(|placeholder| {
                variables.iter().positions(|it| it.placeholder == *placeholder).collect_vec()
            });
            for chosen in choices.multi_cartesian_product() {
                let chosen: VariableIndices =
                    chosen.into_iter().map(|index| index as u32).collect();
                let ids = self
                    .instantiate_template(template, &variables, &chosen)?
                    .into_iter()
                    .map(|literal| {
                        let entry = literals.entry(literal);
                        let id = entry.index() as u32;
                        entry.or_insert_with(|| {
                            (chosen.iter().copied().unique().collect(), template_index)
                        });
                        id
                    });
                groups.push(TemplateGroup {
                    template_index,
                    literals: ids.collect(),
                    variables: chosen,
                });
            }
        }
        let literals = literals.into_iter().map(|(literal, (variables, template))| ModeLiteral {
            literal,
            variables,
            template_index: template,
        });
        let layout = VariableLayout {
            variables,
            first_numeric: types.len(),
            literals: literals.collect(),
            groups,
        };
        Ok(self.layouts.insert_full(types, layout).0)
    }

    /// Instantiates `template` with the `chosen` variables and each combination of constants.
    fn instantiate_template(
        &mut self,
        template: &ModeTemplate,
        variables: &[Variable],
        chosen: &[u32],
    ) -> Result<Vec<Literal>, Error> {
        let mut chosen = chosen.iter().map(|&index| variables[index as usize].to_term());
        let choices = template.placeholders.iter().map(|placeholder| match placeholder.kind {
            PlaceholderKind::Constant => {
                self.constants[&placeholder.type_name].iter().copied().map(symbol_to_term).collect()
            }
            _ => Vec::from_iter(chosen.next()),
        });
        let choices: Vec<Vec<Term>> = choices.collect();
        self.add_to_size(
            choices.iter().fold(1, |count, terms| terms.len().saturating_mul(count)).max(1),
            template.origin,
        )?;
        Ok(choices
            .into_iter()
            .multi_cartesian_product()
            .map(|terms| template.fill_placeholders(&terms))
            .collect())
    }

    fn add_to_size(&mut self, count: usize, origin: Origin) -> Result<(), Error> {
        self.size = self.size.saturating_add(count);
        if self.size <= MAX_SIZE {
            return Ok(());
        }
        let message = format!(
            "the modes give more than {MAX_SIZE} heads and literals; lower #maxv, or use fewer constants"
        );
        Err(Error { message, origin: Some(origin) })
    }
}

type HeadVariables = (Vec<Name>, Vec<(bool, u32)>);

/// A `const(t)` ranges over each value of a `#constant(t, …)`, and each value that `t` has in some
/// example.
pub fn collect_constants(
    task: &Task,
    modes: &ModeTemplates,
    contexts: &[Arc<GroundContext>],
) -> SearchResult<ConstantDomains> {
    let mut constants = ConstantDomains::default();
    for placeholder in modes.iter_placeholders().filter(|it| it.kind == PlaceholderKind::Constant) {
        constants.entry(placeholder.type_name.clone()).or_default();
    }
    let declared = task.bias.constants.iter().map(|it| &it.value);
    let declared: String = declared
        .map(|(name, value)| format!("c({}, {value}).\n", Term::string(name.clone())))
        .collect();
    for atom in ground_program(&declared)?.atoms {
        let [name, value] = *atom.symbol.arguments() else { continue };
        constants.get_mut(name.as_string().unwrap_or_default()).map(|values| values.insert(value));
    }
    for (name, values) in &mut constants {
        let predicate = build_type_predicate(name);
        let mut tables: Vec<_> =
            contexts.iter().filter_map(|context| context.get_table(predicate)).collect();
        tables.dedup_by(|a, b| std::ptr::eq(*a, *b));
        values.extend(
            tables
                .into_iter()
                .flat_map(|table| table.iter_rows())
                .map(|(arguments, _)| arguments[0]),
        );
        values.sort_unstable();
    }
    Ok(constants)
}
