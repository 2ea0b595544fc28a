//! Small random tasks that mix every kind of rule and example.

use std::fmt::Write;

use fastrand::Rng;

use crate::definition::enumerate_answer_sets;

pub struct TaskGenerator {
    rng: Rng,
    /// Whether to generate weak constraints, orderings and `#best`.
    pub has_preferences: bool,
    pub has_disjunction: bool,
    /// Whether to generate aggregates, conditions, intervals and pools.
    pub has_advanced_syntax: bool,
    pub rule_count: usize,
    pub example_count: usize,
}

const ATOMS: [&str; 9] = ["p(1)", "p(2)", "q(1)", "q(2)", "r", "s", "-r", "t(1,2)", "t(2,1)"];

impl TaskGenerator {
    pub fn new(seed: u64) -> TaskGenerator {
        let mut rng = Rng::with_seed(seed);
        TaskGenerator {
            has_preferences: rng.u8(..3) == 0,
            has_disjunction: rng.u8(..5) == 0,
            has_advanced_syntax: rng.bool(),
            rule_count: rng.usize(2..=5),
            example_count: rng.usize(1..=6),
            rng,
        }
    }

    /// The examples mostly agree with a random target hypothesis, so that most tasks are
    /// satisfiable.
    pub fn generate_task(&mut self) -> String {
        let mut program = String::from("d(1). d(2).\n");
        for _ in 0..self.rng.usize(0..4) {
            program += &self.generate_rule();
        }
        let mut text = program.clone();
        for _ in 0..self.rule_count {
            let rule = self.generate_rule();
            let _ = write!(text, "{} ~ {rule}", self.rng.u8(0..12).div_ceil(4));
            if self.rng.usize(..self.rule_count.max(6)) < 4 {
                program += &rule;
            }
        }
        if self.rng.u8(..10) == 0 {
            let _ = writeln!(text, "#max_penalty({}).", self.rng.u8(1..5));
        }
        let contexts: Vec<_> =
            (0..self.example_count.div_ceil(2)).map(|_| self.generate_context()).collect();
        let is_noisy = self.rng.bool();
        let mut positives = Vec::new();
        for id in 0..self.example_count {
            let context = &contexts[self.rng.usize(..contexts.len())];
            let sets = enumerate_answer_sets(&format!("{program}{context}"));
            let model = self.rng.choice(&sets).filter(|_| self.rng.u8(..3) > 0);
            let (mut inclusions, mut exclusions) = (Vec::new(), Vec::new());
            let density = self.rng.u8(1..10);
            for atom in ATOMS {
                if self.rng.u8(..9) < density {
                    let is_true =
                        model.map_or_else(|| self.rng.u8(..3) == 0, |set| set.atoms.contains(atom));
                    if is_true { inclusions.push(atom) } else { exclusions.push(atom) }
                }
            }
            let is_extended = sets.iter().any(|set| {
                inclusions.iter().all(|it| set.atoms.contains(*it))
                    && !exclusions.iter().any(|it| set.atoms.contains(*it))
            });
            if self.rng.u8(..12) == 0 {
                exclusions.push("q(_)");
            }
            let kind = match is_extended != (self.rng.u8(..10) == 0) {
                true if self.has_preferences && self.rng.u8(..5) == 0 => "best",
                true => "pos",
                false => "neg",
            };
            positives.extend((kind == "pos").then_some(id));
            let (inclusions, exclusions, penalty) =
                (inclusions.join(","), exclusions.join(","), self.generate_penalty(is_noisy));
            let _ = writeln!(
                text,
                "#{kind}(e{id}{penalty}, {{{inclusions}}}, {{{exclusions}}}, {{{context}}})."
            );
        }
        for id in
            0..if self.has_preferences && !positives.is_empty() { self.rng.usize(1..4) } else { 0 }
        {
            let [left, right] = [(); 2].map(|()| positives[self.rng.usize(..positives.len())]);
            let right = match self.rng.u8(..5) {
                0 => format!("[{}@1, {}@2]", self.rng.i8(-1..3), self.rng.u8(0..2)),
                _ => format!("e{right}"),
            };
            let (kind, relation) = (
                self.choose_element(&["brave", "cautious"]),
                self.choose_element(&["<", "<=", "=", "!=", ">", ">="]),
            );
            let penalty = self.generate_penalty(true);
            let _ =
                writeln!(text, "#{kind}_ordering(o{id}{penalty}, e{left}, {right}, {relation}).");
        }
        text
    }

    fn generate_penalty(&mut self, is_noisy: bool) -> String {
        if is_noisy && self.rng.u8(..5) > 0 {
            format!("@{}", self.rng.u8(1..7))
        } else {
            String::new()
        }
    }

    fn generate_context(&mut self) -> String {
        let facts =
            ["e(1).", "e(2).", "f.", "g(1,2).", "g(2,2)."].into_iter().filter(|_| self.rng.bool());
        let mut context: String = facts.collect();
        match self.rng.u8(..8) {
            0 => context += &self.generate_rule(),
            1 => context += &format!("{}.", self.choose_element(&ATOMS)),
            _ => {}
        }
        context
    }

    fn generate_rule(&mut self) -> String {
        let mut body: Vec<_> =
            (0..self.rng.usize(0..3)).map(|_| self.generate_body_element()).collect();
        let heads = ["p(X)", "p(X)", "q(X)", "q(Y)", "r", "s", "-r", "t(X,Y)", "p(1)", "q(3-X)"];
        let [first, second] = [(); 2].map(|()| self.choose_element(&heads));
        let mut tuple = String::new();
        let head = match self.rng.u8(..if self.has_preferences { 16 } else { 10 }) {
            0 | 1 => String::new(),
            2 => format!("{{ {first} }}"),
            3 => format!("{} {{ {first}; {second} }} {}", self.rng.u8(0..3), self.rng.u8(1..3)),
            4 if self.has_advanced_syntax => self
                .choose_element(&["1 { p(Z) : d(Z) } 1", "{ q(Z) : p(Z) }", "q(1..2)", "p(1;2)"])
                .into(),
            5 | 6 if self.has_disjunction => format!("{first}; {second}"),
            10.. => {
                let (weight, terms) = (
                    self.choose_element(&["1", "2", "-1", "X"]),
                    self.choose_element(&["", ",X", ",a"]),
                );
                tuple = format!(" [{weight}@{}{terms}]", self.rng.u8(1..3));
                String::new()
            }
            _ => first.into(),
        };
        if head.is_empty() {
            body.push(self.choose_element(&["p(X)", "q(X)", "r", "not s", "not p(X)"]).into());
        }
        for variable in ["X", "Y"] {
            let is_used =
                [&head, &tuple].into_iter().chain(&body).any(|text| text.contains(variable));
            let is_bound = body
                .iter()
                .any(|it| ["p", "q", "e"].iter().any(|name| *it == format!("{name}({variable})")));
            if is_used && !is_bound {
                body.push(format!("{}({variable})", self.choose_element(&["d", "d", "d", "e"])));
            }
        }
        match (body.join("; "), tuple.is_empty()) {
            (body, _) if body.is_empty() => format!("{head}.\n"),
            (body, true) => format!("{head} :- {body}.\n"),
            (body, false) => format!(":~ {body}.{tuple}\n"),
        }
    }

    fn generate_body_element(&mut self) -> String {
        let advanced = [
            "p(Z) : e(Z)",
            "p(Z) : q(Z)",
            "2 { p(Z) : d(Z); r }",
            "#count { Z : q(Z) } != 1",
            "#sum { 1 : r; -1 : s; Z,z : p(Z) } > 0",
            "not not s",
        ];
        let atoms = [
            "p(X)", "p(Y)", "q(X)", "q(Y)", "r", "s", "-r", "t(X,Y)", "t(X,_)", "e(X)", "f",
            "g(X,Y)", "p(X+1)",
        ];
        match self.rng.u8(..12) {
            0 | 1 if self.has_advanced_syntax => self.choose_element(&advanced).into(),
            2 => self.choose_element(&["X < Y", "X != Y", "X = Y+1"]).into(),
            3..=6 => format!("not {}", self.choose_element(&atoms)),
            _ => self.choose_element(&atoms).into(),
        }
    }

    fn choose_element(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }
}
