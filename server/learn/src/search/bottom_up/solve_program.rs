//! The choice among the candidate rules as one clingo program, with FastLAS's predicate names.

use std::fmt::Write;

use itertools::Itertools;
use las_cover::{Gate, Node};
use las_ground::write_rule;
use las_syntax::Head;
use las_task::{Task, parse_embedded};
use rustc_hash::FxHashSet;

use super::body_search::IndexedRule;
use super::generator::BottomUpGenerator;
use crate::Error;
use crate::covering::rule_pool::RulePool;
use crate::fastlas::final_bias::{find_prediction, list_example_ids};
use crate::fastlas::scoring_program::ScoringProgram;
use crate::fastlas::weights::has_large_integer;

/// clingo reads no higher weight, and a saturated cost has this one.
pub const MAX_CLINGO_WEIGHT: u64 = i32::MAX as u64;

pub struct SolveProgram {
    pub text: String,
    /// Whether a cost of [`MAX_CLINGO_WEIGHT`] or more has become a constraint or has been left out.
    /// The program then has the task's optimum only if that is lower.
    pub is_truncated: bool,
}

struct Writer {
    program: SolveProgram,
    /// The name of `weak(Weight, Level, Terms)`, if a `#max_penalty` needs the sum of all costs.
    summed_predicate: Option<String>,
}

impl SolveProgram {
    /// `in_h(N)` selects the Nth entry of `pool`.
    pub fn new(
        task: &Task,
        supply: &BottomUpGenerator,
        pool: &RulePool<IndexedRule>,
    ) -> Result<SolveProgram, Error> {
        let source = parse_embedded(&task.bias.final_programs)?;
        let encoded = ScoringProgram::new(source.rules.clone())?;
        let names = &encoded.names;
        let max_score = task.bias.max_cost.as_ref().map(|limit| limit.value);
        let program = SolveProgram { text: String::new(), is_truncated: false };
        let mut writer =
            Writer { program, summed_predicate: max_score.map(|_| names.generate_name("sum")) };
        writer.write_rules(supply, pool);
        writer.write_examples(task, supply, pool, &names.generate_name("holds"));

        writer.write_line("% #final_bias");
        let cost_atoms = &supply.final_costs.cost_atoms;
        let fits_clingo = !source.rules.iter().any(|rule| has_large_integer(&rule.value))
            && cost_atoms.iter().all(|(tuple, _)| tuple.weight < MAX_CLINGO_WEIGHT as i64);
        if fits_clingo {
            for rule in source.rules.iter().map(|rule| &rule.value) {
                write_rule(&mut writer.program.text, rule);
                if let (Head::Weak(_), Some(sum)) = (&rule.head, &writer.summed_predicate) {
                    write_rule(&mut writer.program.text, &names.reify_weak_constraint(rule, None));
                    let weak = names.generate_name("weak");
                    writer.write_line(format!("{sum}(W,T) :- {weak}(W,0,T)."));
                }
            }
            writer.write_cost("penalty(P,T)", "P", "intermediate,T");
        } else {
            encoded.rules.iter().for_each(|it| write_rule(&mut writer.program.text, &it.value));
            for (tuple, atoms) in cost_atoms {
                let terms = tuple.terms.arguments().iter().join(",");
                for atom in atoms {
                    writer.write_ground_cost(&atom.to_string(), tuple.weight as u64, &terms);
                }
            }
        }
        if let Some(budget) = supply.final_costs.budget {
            writer.write_limit("S,R : rule_score(R,S), in_h(R)", budget);
        }
        if let Some((max_score, sum)) = max_score.zip(writer.summed_predicate.clone()) {
            writer.write_line("% #max_penalty");
            writer.write_limit(&format!("W,T : {sum}(W,T)"), max_score.into());
        }
        for signature in ["in_h/1", "rule_score/2", "disj/1", "n_cov/1", "intermediate/1"] {
            writer.write_line(format!("#defined {signature}."));
        }
        writer.write_line("#defined penalty/2.\n#show in_h/1.\n#show n_cov/1.\n#show penalty/2.");
        source.shows.iter().for_each(|show| writer.write_line(show));
        Ok(writer.program)
    }
}

impl Writer {
    fn write_rules(&mut self, supply: &BottomUpGenerator, pool: &RulePool<IndexedRule>) {
        for (index, entry) in pool.entries.iter().enumerate() {
            let (chosen, cost) = (format!("in_h({index})"), entry.rule_cost.cost);
            self.write_line(format!("% {}\n{{ {chosen} }}.", supply.build_candidate(entry).rule));
            self.write_ground_cost(&chosen, cost, &format!("hyp({index})"));
            if cost < MAX_CLINGO_WEIGHT {
                self.write_line(format!("rule_score({index},{cost})."));
            }
            self.write_line(format!("disj({}) :- {chosen}.", entry.coverage.ones().join(";")));
            for tag in supply.scoring.list_tags(supply.language, &entry.rule) {
                self.write_line(format!("{tag} :- {chosen}."));
            }
        }
    }

    fn write_examples(
        &mut self,
        task: &Task,
        supply: &BottomUpGenerator,
        pool: &RulePool<IndexedRule>,
        holds: &str,
    ) {
        let literal = |gate: Gate| {
            format!("{}{holds}({})", if gate.is_negated() { "not " } else { "" }, gate.index())
        };
        let circuit = &pool.objective.circuit;
        let polarities = circuit.compute_polarities(supply.covered.iter().copied());
        for (index, node) in circuit.iter_nodes().enumerate() {
            let body = match node {
                _ if polarities[index] == Default::default() => continue,
                Node::Atom(point) => format!("disj({point})"),
                Node::And(gates) => {
                    gates.iter().map(|gate| literal(*gate)).chain(["#true".into()]).join(", ")
                }
                Node::AtLeast(bound, terms) => {
                    let mut elements = terms.iter().enumerate().map(|(index, (gate, weight))| {
                        format!("{weight},{index} : {}", literal(*gate))
                    });
                    format!("#sum {{ {} }} >= {bound}", elements.join("; "))
                }
            };
            self.write_line(format!("{holds}({index}) :- {body}."));
        }
        let (mut seen_ids, prediction) = (FxHashSet::default(), find_prediction(task));
        for (index, id) in list_example_ids(task).into_iter().enumerate() {
            let is_uncovered = literal(!supply.covered[index]);
            self.write_line(format!("n_cov({id}) :- {is_uncovered}."));
            // Examples that share an id each have a penalty of their own.
            let terms =
                if seen_ids.insert(id) { format!("eg({id})") } else { format!("eg({id},{index})") };
            match task.examples[index].penalty {
                _ if prediction == Some(index) => {
                    self.write_line(format!("prediction_false :- {is_uncovered}."));
                }
                Some(penalty) => self.write_ground_cost(&is_uncovered, penalty.into(), &terms),
                None => self.write_line(format!(":- {is_uncovered}.")),
            }
        }
    }

    fn write_ground_cost(&mut self, body: &str, weight: u64, terms: &str) {
        if weight < MAX_CLINGO_WEIGHT {
            return self.write_cost(body, &weight.to_string(), terms);
        }
        self.program.is_truncated = true;
        self.write_line(format!(":- {body}. % costs {weight}"));
    }

    fn write_cost(&mut self, body: &str, weight: &str, terms: &str) {
        let separator = if terms.is_empty() { "" } else { "," };
        self.write_line(format!(":~ {body}. [{weight}@0{separator}{terms}]"));
        if let Some(sum) = &self.summed_predicate {
            self.write_line(format!("{sum}({weight},({terms}{separator})) :- {body}."));
        }
    }

    fn write_limit(&mut self, elements: &str, limit: u64) {
        if limit < MAX_CLINGO_WEIGHT {
            self.write_line(format!(":- #sum {{ {elements} }} > {limit}."));
        } else {
            self.program.is_truncated = true;
        }
    }

    fn write_line(&mut self, line: impl AsRef<str>) {
        let _ = writeln!(self.program.text, "{}", line.as_ref());
    }
}
