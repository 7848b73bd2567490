//! `irlens completions`

use std::process::ExitCode;

use clap::{Arg, Command, CommandFactory, ValueHint};
use clap_complete::Shell;

use super::write_results;

#[derive(clap::Args)]
#[command(after_help = "To install them:
  bash        irlens completions bash > ~/.local/share/bash-completion/completions/irlens
  zsh         irlens completions zsh > ~/.zfunc/_irlens, with ~/.zfunc in $fpath before compinit
  fish        irlens completions fish > ~/.config/fish/completions/irlens.fish
  powershell  add to $PROFILE: irlens completions powershell | Out-String | Invoke-Expression")]
pub struct Arguments {
    /// The shell to write them for
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut command = super::Arguments::command().mut_subcommands(with_hints);
    // The generator panics if it cannot write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    write_results(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}

/// clap knows a path by its type. But shells offer files for a number or a name too, unless told not to.
fn with_hints(command: Command) -> Command {
    let is_plain = |argument: &Arg| {
        argument.get_action().takes_values()
            && argument.get_value_hint() == ValueHint::Unknown
            && argument.get_possible_values().is_empty()
    };
    command.mut_args(|argument| if is_plain(&argument) { argument.value_hint(ValueHint::Other) } else { argument })
}
