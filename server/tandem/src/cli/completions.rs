//! `tandem completions`: the script with which a shell completes the command line.

use std::process::ExitCode;

use clap::Command;
use clap_complete::Shell;

pub const WHERE_TO_PUT_IT: &str = "\
To use it:
  bash   add to ~/.bashrc:                  eval \"$(tandem completions bash)\"
  zsh    add to ~/.zshrc, after compinit:   eval \"$(tandem completions zsh)\"
  fish   add to config.fish:                tandem completions fish | source";

pub fn run(shell: Shell, all: &Command) -> anyhow::Result<ExitCode> {
    // The generators would offer the hidden subcommands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut shown = Command::new("tandem").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut shown, "tandem", &mut script);
    super::print_line(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
