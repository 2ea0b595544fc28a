//! A short, seeded run of each `las-stress` test.

use las_stress::fuzz::{self, FuzzTarget};

use crate::*;

#[test]
fn mutated_tasks_parse_and_format() {
    fuzz::run_fuzzer(LAS.as_ref(), FuzzTarget::Parser, 0..1000).unwrap();
    fuzz::run_fuzzer(LAS.as_ref(), FuzzTarget::Formatter, 0..500).unwrap();
}

#[test]
fn server_stays_consistent_after_random_edits() {
    fuzz::run_fuzzer(LAS.as_ref(), FuzzTarget::Editor, 0..8).unwrap();
}

#[test]
fn mutated_tasks_crash_no_command() {
    fuzz::run_fuzzer(LAS.as_ref(), FuzzTarget::Commands, 0..10).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_stable_while_editing_and_learning() {
    las_stress::soak::run_soak_test(LAS.as_ref(), 0, 300).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn kill_leaks_no_process_or_file() {
    las_stress::kills::run_kill_test(LAS.as_ref(), 0..10).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn every_command_stops_in_nonterminating_phases() {
    use las_stress::stops::Phase::*;
    let (phases, delay) = ([Reading, Grounding, Printing], std::time::Duration::from_millis(100));
    las_stress::stops::run_stop_test(LAS.as_ref(), &phases, delay).unwrap();
}
