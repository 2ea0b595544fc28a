//! Small random tasks with mode declarations, in both dialects, with one statement per line.

use fastrand::Rng;

pub struct TaskGenerator {
    pub rng: Rng,
    pub is_fastlas: bool,
    is_noisy: bool,
    next_id: usize,
}

impl TaskGenerator {
    pub fn new(seed: u64) -> TaskGenerator {
        let mut rng = Rng::with_seed(seed);
        TaskGenerator { is_fastlas: seed.is_multiple_of(3), is_noisy: rng.bool(), next_id: 0, rng }
    }

    pub fn generate_task(&mut self) -> Vec<String> {
        let dialect = if self.is_fastlas { "fastlas" } else { "ilasp -ml=1" };
        let mut lines = vec![format!("%! options: --dialect={dialect}")];
        lines.extend(["t(1..2).", "#modeh(p(var(t))).", "#maxv(1)."].map(String::from));
        if self.is_fastlas {
            lines.push(r#"#bias("penalty(1,h). penalty(1,b(L)) :- in_body(L).")."#.into());
        }
        for _ in 0..self.rng.usize(1..5) {
            lines.push(self.generate_declaration());
        }
        for _ in 0..self.rng.usize(1..6) {
            lines.push(self.generate_example());
        }
        if !self.is_fastlas && self.rng.u8(..4) == 0 {
            let (kind, relation) = (
                self.choose_element(&["brave", "cautious"]),
                self.choose_element(&["<", "=", "!=", ">="]),
            );
            let penalty = self.generate_penalty();
            lines.extend(["#modeo(1, a(var(t))).", "#weight(1).", "#maxp(1)."].map(String::from));
            lines.push(format!("#pos(left, {{}}, {{}}, {{{}}}).", self.generate_context()));
            lines.push(format!("#pos(right, {{}}, {{}}, {{{}}}).", self.generate_context()));
            lines.push(format!("#{kind}_ordering(o{penalty}, left, right, {relation})."));
        }
        lines
    }

    /// Generates a mode declaration or a background rule.
    pub fn generate_declaration(&mut self) -> String {
        let shared = [
            "#modeb(a(var(t))).",
            "#modeb(b(var(t))).",
            "#modeh(q).",
            "q :- p(1), b(1).",
            ":- p(X), a(X), c.",
            "b(X) :- a(X), c.",
        ];
        let dialect_specific = match self.is_fastlas {
            true => [
                "#modeb(not a(var(t))).",
                "#modeb(c).",
                "#modeb(not b(const(t))).",
                "#modeb(not c).",
            ],
            false => {
                ["#modeb(1, t(var(t)), (positive)).", "#modeb(1, q).", "#modeha(q).", "{ c }."]
            }
        };
        self.choose_element(&[&shared[..], &dialect_specific].concat()).into()
    }

    pub fn generate_example(&mut self) -> String {
        let mut sides = [Vec::new(), Vec::new(), Vec::new(), Vec::new()];
        for atom in ["p(1)", "p(2)", "q"] {
            let is_skipped = atom == "q" && self.rng.bool();
            sides[if is_skipped { 3 } else { self.rng.usize(..4) }].push(atom);
        }
        self.next_id += 1;
        let (id, kind) = (self.next_id, self.choose_element(&["pos", "pos", "pos", "neg"]));
        let label = match self.generate_penalty() {
            penalty if penalty.is_empty() && self.rng.u8(..5) == 0 => String::new(),
            penalty => format!("e{id}{penalty}, "),
        };
        let (inclusions, exclusions) = (sides[0].join(", "), sides[1].join(", "));
        format!(
            "#{kind}({label}{{{inclusions}}}, {{{exclusions}}}, {{{}}}).",
            self.generate_context()
        )
    }

    fn generate_penalty(&mut self) -> String {
        let is_soft = self.is_noisy && self.rng.u8(..6) > 0;
        if is_soft { format!("@{}", self.rng.u8(1..5)) } else { String::new() }
    }

    fn generate_context(&mut self) -> String {
        ["a(1).", "a(2).", "b(1).", "b(2).", "c."].into_iter().filter(|_| self.rng.bool()).collect()
    }

    fn choose_element(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }
}
