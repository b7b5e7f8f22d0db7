//! The `tandem` binary: wiring, and thin front ends that display events and relay answers.

mod acp;
mod cli;
mod log;
mod lsp;
mod platform;
mod stdio;
mod wiring;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;
use tracing::level_filters::LevelFilter;

use crate::platform::stop_signal;

const WHERE_TO_BEGIN: &str = "\
To begin, set a key such as ANTHROPIC_API_KEY, go to your project, and run:
  tandem doctor                        checks the set-up, and says what is missing
  tandem run \"fix the failing test\"    works on one prompt in the terminal

Tandem is at home in an editor, which starts `tandem lsp` for you. In Neovim, with its plugin, type
:Agent and a prompt. In VS Code, with its extension, run \"Agent: Ask\".";

/// A coding agent that lives in a language server
#[derive(Parser)]
#[command(version, after_help = WHERE_TO_BEGIN)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Work on one prompt, with no editor
    Run(Box<cli::Options>),
    /// Check the settings, the model, the sandbox and the servers, and say what to fix
    Doctor(cli::doctor::Options),
    /// List models with their limits and prices
    Models(cli::models::Options),
    /// Set up MCP servers, which give the model more tools
    #[command(subcommand)]
    Mcp(cli::mcp::Command),
    /// Install plugins: bundles of skills, hooks and servers
    #[command(subcommand)]
    Plugin(cli::plugin::Command),
    /// Serve an editor as a language server, over standard input and output
    Lsp {
        /// Accepted because some clients always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Serve an editor by the Agent Client Protocol, over standard input and output
    Acp,
    /// Print the script that completes these commands in a shell
    #[command(after_help = cli::completions::WHERE_TO_PUT_IT)]
    Completions {
        /// The shell that you use
        shell: clap_complete::Shell,
    },
    /// Print the JSON Schema of the settings files
    Schema,
    /// Print the JSON Schema of what an editor's plugin sends and receives
    Protocol,
    /// Reads a PDF in a process of its own, which a malformed one may crash
    #[command(hide = true)]
    Pdf { arguments: Vec<String> },
    /// The second stage of the sandbox
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    Confine { command: Vec<std::ffi::OsString> },
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    // The doctor's report says all that a warning would.
    let is_doctor = matches!(command, Command::Doctor(_));
    log::start(if is_doctor { LevelFilter::OFF } else { LevelFilter::WARN });
    run(command).unwrap_or_else(|error| {
        anstream::eprintln!("tandem: {}", tandem_agent::safe_to_show(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        // An editor is answered on one thread while the agent works on another.
        Command::Lsp { .. } => block_on(Builder::new_multi_thread(), lsp::serve()),
        Command::Acp => block_on(Builder::new_multi_thread(), acp::serve()),
        Command::Run(options) => block_on(Builder::new_current_thread(), cli::run(*options)),
        Command::Doctor(options) => {
            block_on(Builder::new_current_thread(), cli::doctor::run(options))
        }
        Command::Models(options) => {
            block_on(Builder::new_current_thread(), cli::models::run(options))
        }
        Command::Mcp(command) => block_on(Builder::new_current_thread(), cli::mcp::run(command)),
        Command::Plugin(command) => cli::plugin::run(command),
        Command::Completions { shell } => cli::completions::run(shell, &Arguments::command()),
        Command::Protocol => print(&lsp::schema()),
        Command::Pdf { arguments } => Ok(tandem_host::pdf::serve(&arguments)),
        Command::Schema => print(&tandem_host::settings::schema()),
        #[cfg(target_os = "linux")]
        Command::Confine { command } => {
            let Err(error) = tandem_host::confine(&command);
            Err(anyhow::anyhow!("the sandbox could not hide its files: {error}"))
        }
    }
}

fn block_on(
    mut builder: Builder,
    work: impl Future<Output = anyhow::Result<ExitCode>>,
) -> anyhow::Result<ExitCode> {
    let runtime = builder.worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(work);
    // Dropping it would wait for a read of standard input that may never return.
    runtime.shutdown_background();
    outcome
}

fn print(schema: &impl serde::Serialize) -> anyhow::Result<ExitCode> {
    cli::print_line(&serde_json::to_string_pretty(schema)?)?;
    Ok(ExitCode::SUCCESS)
}
