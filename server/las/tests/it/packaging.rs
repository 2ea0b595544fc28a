//! The platform-independent checks of the Windows build and the release workflow.

use crate::*;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Declares the option as clasp does, and prints its value.
const CMAKE_PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.5)
project(probe NONE)
option(CLASP_BUILD_WITH_THREADS "" ON)
message("threads=${CLASP_BUILD_WITH_THREADS}")
"#;

#[test]
fn clasp_is_built_without_threads_for_windows() {
    let project = TestProject::new("").with_file("CMakeLists.txt", CMAKE_PROJECT);
    let toolchain = format!("-DCMAKE_TOOLCHAIN_FILE={REPOSITORY}/.cargo/clingo.cmake");
    let mut cmake =
        project.build_command("cmake", &["-DCMAKE_SYSTEM_NAME=Windows", &toolchain, "."]);
    let run = CommandOutput::from_child(cmake.spawn().unwrap()).assert_exit_code(0);
    assert!(run.stderr.contains("threads=OFF"), "{}", run.stderr);
}

#[test]
fn a_release_is_drafted_even_if_a_platform_fails() {
    let path = Path::new(REPOSITORY).join(".github/workflows/release.yml");
    let workflow = std::fs::read_to_string(path).unwrap();
    let (package_job, draft_job) = workflow.split_once("\n  draft:").unwrap();
    assert!(package_job.contains("fail-fast: false"));
    // Without a status function, a job is skipped when one that it needs has failed.
    assert!(draft_job.contains("if: ${{ !cancelled() &&"));
}
