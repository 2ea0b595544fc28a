//! `las completions`.

use clap::{Arg, ArgAction, Args, Command};
use clap_complete::Shell;
use las_task::flags::{FLAGS, Flag};

use crate::cli::exit_status::ExitStatus;
use crate::cli::output::Output;

#[derive(Args)]
pub struct CompletionsArgs {
    shell: Shell,
}

pub fn run_completions(CompletionsArgs { shell }: CompletionsArgs, command: Command) -> ExitStatus {
    let mut las = command.mut_subcommands(with_task_flags);
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut las, "las", &mut script);
    Output::new().write_unescaped_text(&String::from_utf8_lossy(&script));
    ExitStatus::Success
}

/// clap never parses the task's flags, so they are recovered from each command's help text.
fn with_task_flags(command: Command) -> Command {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let names = FLAGS.iter().flat_map(|flag| flag.names.iter().map(move |name| (flag, *name)));
    let supported = names.filter(|(_, name)| help.contains(name));
    command.args(
        supported.filter_map(|(flag, name)| Some(to_clap_argument(flag, name.strip_prefix("--")?))),
    )
}

fn to_clap_argument(flag: &Flag, long: &'static str) -> Arg {
    let argument = Arg::new(long).long(long).help(flag.help);
    match flag.value_name {
        None => argument.action(ArgAction::SetTrue),
        Some(choices) if choices.contains('|') => {
            argument.value_parser(choices.split('|').collect::<Vec<_>>())
        }
        Some(value) => argument.value_name(value),
    }
}
