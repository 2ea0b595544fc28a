//! `las completions`.

use crate::*;

#[test]
fn completions_include_commands_and_task_flags_for_each_shell() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = TestProject::new("")
            .run_las(&format!("completions {shell}"))
            .assert_exit_code(0)
            .stdout;
        for word in ["learn", "memory-limit", "max-rule-length"] {
            assert!(script.contains(word), "{shell} lacks {word}");
        }
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_only_flags_of_current_command() {
    const COMPLETION_SCRIPT: &str = r#"eval "$("$0" completions bash)"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _las las "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[@]}""#;
    for (line, expected) in [
        ("las lea", "learn"),
        ("las learn --ti", "--timeout"),
        ("las learn --dialect f", "fastlas"),
        ("las import --ti", "--timeout"),
        ("las import --ga", ""),
        ("las fmt --ti", ""),
    ] {
        let project = TestProject::new("");
        let bash = project
            .build_command("bash", &["-c", COMPLETION_SCRIPT, LAS])
            .args(line.split(' '))
            .spawn();
        assert_eq!(
            CommandOutput::from_child(bash.unwrap()).assert_exit_code(0).stdout.trim(),
            expected,
            "{line}"
        );
    }
}
