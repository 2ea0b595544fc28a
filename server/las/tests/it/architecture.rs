//! The layering that `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

const SOLVER_FREE_CRATES: &[&str] = &["syntax", "task", "table", "plot", "ide"];
/// The only libraries that may read a file. None may print.
const FILE_READING_CRATES: &[&str] = &["task", "ide"];
const TEST_MODULES: &[&str] = &["tests", "fixture"];

fn get_server_directory() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Returns the crate names in the order of the table in `docs/architecture.md`.
fn read_documented_crates() -> Vec<String> {
    let page = fs::read_to_string(get_server_directory().join("../docs/architecture.md")).unwrap();
    let names = page.lines().filter_map(|line| line.strip_prefix("| `server/")?.split_once('`'));
    names.map(|(name, _)| name.to_owned()).collect()
}

fn read_dependencies(name: &str) -> Vec<String> {
    let manifest =
        fs::read_to_string(get_server_directory().join(name).join("Cargo.toml")).unwrap();
    let lines = manifest.lines().take_while(|line| *line != "[dev-dependencies]");
    let names = lines.filter_map(|line| line.strip_prefix("las-")?.split_once('.'));
    names.map(|(name, _)| name.to_owned()).collect()
}

/// Returns each non-test file under `path`, with its code before the test module.
fn read_sources(path: &Path) -> Vec<(PathBuf, String)> {
    if TEST_MODULES.iter().any(|name| path.file_stem().unwrap() == *name) {
        return Vec::new();
    }
    if let Ok(entries) = fs::read_dir(path) {
        return entries.flat_map(|entry| read_sources(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    vec![(path.to_owned(), text.split("mod tests {").next().unwrap().to_owned())]
}

/// Returns the files under `path` whose non-test code contains any of `patterns`.
fn find_files_containing(path: &Path, patterns: &[&str]) -> Vec<PathBuf> {
    let sources = read_sources(path).into_iter();
    let matching = sources.filter(|(_, code)| patterns.iter().any(|it| code.contains(it)));
    matching.map(|(path, _)| path).collect()
}

fn strip_comments(code: &str) -> String {
    Vec::from_iter(code.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n")
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

/// Returns the first segment of each path at the start of `text`: `a` for `a::b`, and `a` and `d`
/// for `{a::{b, c}, d}`.
fn list_first_segments(text: &str) -> Vec<&str> {
    let (mut starts, mut depth) = (vec![0], 0);
    for (index, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => starts.push(index + 1),
            _ => {}
        }
    }
    let segments =
        starts.iter().filter_map(|&it| text[it..].trim_start().split(is_separator).next());
    segments.filter(|segment| !segment.is_empty()).collect()
}

/// Asserts that `layers` lists every top-level module of the crate, and that each imports only
/// those before it, whether directly or through a re-export of `lib.rs`.
#[track_caller]
fn assert_modules_are_layered(crate_name: &str, layers: &[&str]) {
    let directory = get_server_directory().join(crate_name).join("src");
    let root = strip_comments(&fs::read_to_string(directory.join("lib.rs")).unwrap());
    let find_layer = |name: &str| layers.iter().position(|layer| *layer == name);
    let find_reexported_layer = |name: &str| {
        let statements = root.split(';').map(|it| Vec::from_iter(it.split(is_separator)));
        let mut reexports = statements.filter(|it| it.contains(&"use") && it.contains(&name));
        reexports.next()?.into_iter().find_map(find_layer)
    };
    let mut violations = Vec::new();
    for (path, code) in read_sources(&directory) {
        let file = path.strip_prefix(&directory).unwrap();
        let module = Path::new(file.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let layer = find_layer(module).unwrap_or_else(|| panic!("`{module}` is not in {layers:?}"));
        let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
        // An indented `use super::` may be in an inline module, which is one level deeper.
        let prefixes = ["crate::".to_owned(), format!("\nuse {}", "super::".repeat(depth))];
        let code = format!("\n{}", strip_comments(&code));
        let paths = prefixes.iter().flat_map(|prefix| code.split(prefix.as_str()).skip(1));
        for name in paths.flat_map(list_first_segments).filter(|it| !TEST_MODULES.contains(it)) {
            if find_layer(name).or_else(|| find_reexported_layer(name)).is_none_or(|it| it > layer)
            {
                violations.push(format!("{} imports crate::{name}", file.display()));
            }
        }
    }
    assert!(violations.is_empty(), "imports against the order {layers:?}: {violations:#?}");
}

#[track_caller]
fn assert_no_file_contains(directory: &str, patterns: &[&str]) {
    let files = find_files_containing(&get_server_directory().join(directory), patterns);
    assert!(files.is_empty(), "{files:?} must not have any of {patterns:?}");
}

#[test]
fn each_crate_is_documented_and_depends_only_on_earlier_crates() {
    let crates = read_documented_crates();
    for entry in fs::read_dir(get_server_directory()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let crate_index = crates.iter().position(|it| *it == name).expect(&name);
        for dependency in read_dependencies(&name) {
            assert!(crates[..crate_index].contains(&dependency), "{name} uses {dependency}");
        }
    }
}

#[test]
fn the_binary_reaches_solvers_only_through_the_worker() {
    for name in SOLVER_FREE_CRATES {
        for dependency in read_dependencies(name) {
            assert!(SOLVER_FREE_CRATES.contains(&dependency.as_str()), "{name} uses {dependency}");
        }
    }
    for dependency in read_dependencies("las").iter().filter(|name| *name != "worker") {
        assert!(SOLVER_FREE_CRATES.contains(&dependency.as_str()), "las uses {dependency}");
    }
}

#[test]
fn ide_modules_import_only_earlier_modules() {
    assert_modules_are_layered(
        "ide",
        &["spelling", "db", "builtins", "analysis", "diagnostics", "features"],
    );
}

#[test]
fn learn_modules_import_only_earlier_modules() {
    assert_modules_are_layered(
        "learn",
        &[
            "method",
            "statistics",
            "outcome",
            "subtask",
            "example_dependence",
            "framework",
            "coverage",
            "covering",
            "fastlas",
            "evaluation",
            "search",
            "driver",
            "incremental",
        ],
    );
}

#[test]
fn no_search_imports_another() {
    let searches = ["direct", "bottom_up", "levels", "repair", "general"];
    for search in searches {
        let others = searches.iter().filter(|other| **other != search);
        let paths: Vec<_> =
            others.flat_map(|it| [format!("search::{it}"), format!("super::{it}")]).collect();
        let patterns: Vec<_> = paths.iter().map(String::as_str).collect();
        assert_no_file_contains(&format!("learn/src/search/{search}"), &patterns);
    }
}

#[test]
fn io_and_lsp_are_confined_to_designated_modules() {
    for name in read_documented_crates().iter().filter(|name| *name != "las") {
        assert_no_file_contains(&format!("{name}/src"), &["println!", "tower_lsp"]);
        if !FILE_READING_CRATES.contains(&name.as_str()) {
            assert_no_file_contains(&format!("{name}/src"), &["std::fs"]);
        }
    }
    assert_no_file_contains("las/src/cli", &["tower_lsp"]);
    assert_no_file_contains("las/src/lsp", &["crate::cli"]);
}

#[test]
fn only_the_file_module_writes_a_file() {
    let writers = [
        "fs::write",
        "fs::copy",
        "fs::rename",
        "File::create",
        "File::options",
        "OpenOptions",
        "AtomicWriteFile",
        "NamedTempFile",
        "Writer::from_path",
        "SVGBackend::new",
    ];
    let sources = read_documented_crates()
        .into_iter()
        .map(|name| get_server_directory().join(name).join("src"));
    let files: Vec<_> =
        sources.flat_map(|directory| find_files_containing(&directory, &writers)).collect();
    assert_eq!(files, [get_server_directory().join("las/src/file.rs")]);
}

#[test]
fn shared_cli_modules_import_no_command() {
    for entry in fs::read_dir(get_server_directory().join("las/src/cli")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if !["mod.rs", "commands", "compat"].contains(&name.as_str()) {
            assert_no_file_contains(&format!("las/src/cli/{name}"), &["commands::", "compat::"]);
        }
    }
    assert_no_file_contains("las/src/cli/commands", &["compat::"]);
}
