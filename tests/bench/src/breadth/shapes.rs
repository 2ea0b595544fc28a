//! Tasks that are large in one dimension each and easy to learn, so that their times measure the
//! cost of size.

use fastrand::Rng;
use itertools::Itertools;

pub struct TaskShape {
    pub name: &'static str,
    /// The size of the task, as a percentage of the benchmark's nominal size.
    pub size_percent: usize,
    pub generate: fn(&mut Rng, usize) -> GeneratedFiles,
    /// A rule of the space.
    pub rule: &'static str,
    /// The most frequent predicate, with its opening parenthesis.
    pub predicate: &'static str,
}

/// A task that has an example `e1`, and the other files that it includes.
#[derive(Default)]
pub struct GeneratedFiles {
    pub task: String,
    pub included_files: Vec<(String, String)>,
}

pub const PREFERENCES: &str = "orderings";

pub const ALL: &[TaskShape] = &[
    TaskShape::new("examples", generate_many_examples, "alarm :- state(leaking).", "state("),
    TaskShape::new("facts", generate_many_facts, "hub(V1) :- port(V1).", "road("),
    TaskShape::new("listed", generate_listed_space, "alarm :- sign(0).", "sign("),
    TaskShape {
        size_percent: 10,
        ..TaskShape::new("context", generate_large_context, "alarm :- overdue.", "entry(")
    },
    TaskShape::new(PREFERENCES, generate_many_orderings, ":~ dish(d0).[1@1]", "dish("),
    TaskShape::new("predicates", generate_many_predicates, "alarm :- seen(kind0).", "seen("),
    TaskShape::new("files", generate_many_files, "alarm :- symptom(s0).", "symptom("),
];

impl TaskShape {
    const fn new(
        name: &'static str,
        generate: fn(&mut Rng, usize) -> GeneratedFiles,
        rule: &'static str,
        predicate: &'static str,
    ) -> TaskShape {
        TaskShape { name, size_percent: 100, generate, rule, predicate }
    }
}

/// Many short examples with comments, in the FastLAS dialect.
fn generate_many_examples(rng: &mut Rng, byte_count: usize) -> GeneratedFiles {
    let bias = "condition(idle; busy; leaking).\nunit(0..99).\n#modeh(alarm).\n\
                #modeb(state(const(condition))).\n#modeb(load(num_var(unit))).\n\
                #bias(\"penalty(1, head). penalty(1, L) :- in_body(L).\").\n";
    to_single_file(fill_to_size(bias, byte_count, |index| {
        let state = ["idle", "busy", "leaking"][rng.usize(..3)];
        let context = format!("state({state}). load({}). tick({index}).", rng.u8(..100));
        format!("% reading {index}\n{}", format_example(index, state == "leaking", &context))
    }))
}

/// A background of facts, nearly all with a distinct constant.
fn generate_many_facts(rng: &mut Rng, byte_count: usize) -> GeneratedFiles {
    let prefix = "#modeh(hub(var(town))).\n#modeb(1, port(var(town)), (positive)).\n\
                #modeb(1, road(var(town), var(town)), (positive)).\n#maxv(2).\n\
                #pos(e1, {hub(town1)}, {hub(town2)}, { port(town1). }).\n";
    to_single_file(fill_to_size(prefix, byte_count, |index| {
        format!("road(town{index}, town{}).\n", rng.usize(..=index))
    }))
}

/// A space that is listed rule by rule.
fn generate_listed_space(rng: &mut Rng, byte_count: usize) -> GeneratedFiles {
    let mut prefix = "2 ~ alarm :- sign(0).\n".to_owned();
    for index in 0..20 {
        let context = format!("sign({}). sign({}).", index % 2, rng.u8(2..));
        prefix += &format_example(index, index % 2 == 0, &context);
    }
    to_single_file(fill_to_size(&prefix, byte_count, |index| {
        let [first, second, third] = [index % 250, index / 250 % 250, index / 62_500];
        format!("4 ~ alarm :- sign({first}), sign({}), not sign({}).\n", second + 1, third + 7)
    }))
}

/// One example that contains nearly all the text, and a rule with arithmetic.
fn generate_large_context(rng: &mut Rng, byte_count: usize) -> GeneratedFiles {
    let prefix = "#modeh(alarm).\n#modeb(1, overdue).\n#pos(e0, {}, {alarm}, {}).\n\
                #pos(e1, {alarm}, {}, {\n  overdue :- entry(T, _), T * 2 > 10.\n";
    let entry = |index| format!("  entry({index}, visit(room{})).\n", rng.u8(..));
    to_single_file(fill_to_size(prefix, byte_count, entry) + "}).\n")
}

/// Many examples, ordered in chains of ten.
fn generate_many_orderings(rng: &mut Rng, byte_count: usize) -> GeneratedFiles {
    let mut prefix = "course(1..3).\n{ served(C, D) : offered(D) } = 1 :- course(C), not given.\n\
                    dish(D) :- served(_, D).\n#show dish/1.\n\
                    #modeo(1, dish(const(food)), (positive)).\n#weight(1).\n#maxp(1).\n\
                    %! options: --max-wc-length=1\n#pos(e0, {}, {}, { given. dish(d0). }).\n"
        .to_owned();
    prefix.extend((0..12).map(|dish| format!("#constant(food, d{dish}). offered(d{dish}).\n")));
    let mut was_preferred = false;
    to_single_file(fill_to_size(&prefix, byte_count, |previous_index| {
        let (index, dishes) = (previous_index + 1, [(); 3].map(|()| rng.u8(..12)));
        let context = dishes.iter().map(|dish| format!("dish(d{dish}).")).join(" ");
        let is_preferred = !dishes.contains(&0);
        let relation = match (std::mem::replace(&mut was_preferred, is_preferred), is_preferred) {
            (true, false) => "<",
            (false, true) => ">",
            _ => "=",
        };
        let ordering =
            format!("#brave_ordering(o{index}@1, e{previous_index}, e{index}, {relation}).\n");
        let ordering = if index % 10 == 0 { "" } else { &ordering };
        format!("#pos(e{index}, {{}}, {{}}, {{ given. {context} }}).\n{ordering}")
    }))
}

/// A tree of rules, each with a distinct predicate, and a `#constant` for every tenth.
fn generate_many_predicates(_: &mut Rng, byte_count: usize) -> GeneratedFiles {
    let prefix = "%! options: -ml=1\n#modeh(alarm).\n#modeb(1, seen(const(kind)), (positive)).\n\
                #pos(e1, {alarm}, {}, { is0(rex). }).\n#pos(e2, {}, {alarm}, {}).\n";
    to_single_file(
        fill_to_size(prefix, byte_count, |index| {
            let mut lines = format!("is{}(X) :- is{}(X), not tame(X).\n", index + 1, index / 4);
            if index % 10 == 0 {
                lines +=
                    &format!("seen(kind{index}) :- is{index}(_). #constant(kind, kind{index}).\n");
            }
            lines
        }) + "tame(rex).\n",
    )
}

/// Examples in files of about 5 KB.
fn generate_many_files(rng: &mut Rng, byte_count: usize) -> GeneratedFiles {
    const FILE_SIZE: usize = 5000;
    let mut example_indices = 0..;
    let mut generate_example = |_| {
        let symptoms = [(); 8].map(|()| rng.u8(..40));
        let context = symptoms.iter().map(|it| format!("symptom(s{it}).")).join(" ");
        format_example(example_indices.next().unwrap_or_default(), symptoms.contains(&0), &context)
    };
    let mut prefix = "%! with: case-*.las\n%! options: -ml=1\n#modeh(alarm).\n\
                    #modeb(1, symptom(const(symptom)), (positive)).\n"
        .to_owned();
    prefix.extend((0..40).map(|index| format!("#constant(symptom, s{index}).\n")));
    let task = fill_to_size(&prefix, FILE_SIZE, &mut generate_example);
    let generate_file =
        |index| (format!("case-{index}.las"), fill_to_size("", FILE_SIZE, &mut generate_example));
    GeneratedFiles {
        task,
        included_files: (1..byte_count / FILE_SIZE).map(generate_file).collect(),
    }
}

/// Rows whose class column is determined by two other columns.
pub fn generate_table(rng: &mut Rng, byte_count: usize) -> String {
    fill_to_size("colour,width,weight,origin,verdict\n", byte_count, |_| {
        let color = ["red", "green", "blue"][rng.usize(..3)];
        let (width, weight, origin) = (rng.u8(..10), rng.f32() * 90.0, rng.u8(..20));
        let class = if color == "red" && width > 4 { "keep" } else { "drop" };
        format!("{color},{width},{weight:.2},farm{origin},{class}\n")
    })
}

fn format_example(index: usize, has_alarm: bool, context: &str) -> String {
    let (included, excluded) = if has_alarm { ("alarm", "") } else { ("", "alarm") };
    format!("#pos(e{index}@3, {{{included}}}, {{{excluded}}}, {{ {context} }}).\n")
}

/// Returns `prefix` followed by `generate_item(0)`, `generate_item(1)` and so on, up to about
/// `byte_count` bytes.
fn fill_to_size(
    prefix: &str,
    byte_count: usize,
    mut generate_item: impl FnMut(usize) -> String,
) -> String {
    let mut text = prefix.to_owned();
    for index in 0.. {
        if text.len() >= byte_count {
            break;
        }
        text += &generate_item(index);
    }
    text
}

fn to_single_file(task: String) -> GeneratedFiles {
    GeneratedFiles { task, ..GeneratedFiles::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_is_a_valid_task_of_the_requested_size() {
        for shape in ALL {
            let GeneratedFiles { task, included_files: parts } =
                (shape.generate)(&mut Rng::with_seed(1), 20_000);
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("task.las");
            std::fs::write(&path, &task).unwrap();
            for (name, text) in &parts {
                std::fs::write(directory.path().join(name), text).unwrap();
            }
            let inputs = las_task::Inputs { files: vec![path], ..Default::default() };
            let errors = las_task::load_task(&inputs).unwrap().errors;
            assert!(errors.is_empty(), "{}: {}", shape.name, errors[0].error.message);
            let byte_count = task.len() + parts.iter().map(|(_, text)| text.len()).sum::<usize>();
            assert!((20_000..22_000).contains(&byte_count), "{}: {byte_count}", shape.name);
        }
    }
}
