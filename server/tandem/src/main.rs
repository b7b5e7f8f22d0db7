//! The `tandem` binary: wiring, and thin front ends that display events and relay answers.

mod acp;
mod cli;
mod lsp;
mod models;
mod wiring;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// A coding agent that lives in a language server.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve an editor over standard input and output
    Lsp {
        /// Accepted because some clients always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Serve the Agent Client Protocol over standard input and output
    Acp,
    /// Work on one prompt, with no editor
    Run(Box<cli::Options>),
    /// List models with their limits and prices
    Models(models::Options),
    /// Set up MCP servers
    #[command(subcommand)]
    Mcp(cli::mcp::Command),
    /// Install plugins: bundles of skills, hooks and servers
    #[command(subcommand)]
    Plugin(cli::plugin::Command),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of what plugins send and receive
    Protocol,
    /// Print the JSON Schema of the settings files
    Schema,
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
    let level = std::env::var("TANDEM_LOG").ok().and_then(|level| level.parse().ok());
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr);
    // What the SDKs warn of is reported in Tandem's own words, and without addresses.
    let quiet = Targets::new()
        .with_default(LevelFilter::TRACE)
        .with_target("rmcp", level.unwrap_or(LevelFilter::OFF))
        .with_target("agent_client_protocol", level.unwrap_or(LevelFilter::OFF));
    log.with_max_level(level.unwrap_or(LevelFilter::WARN)).finish().with(quiet).init();
    run(command).unwrap_or_else(|error| {
        anstream::eprintln!("tandem: {}", tandem_text::printable(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        // An editor is answered on one thread while the agent works on another.
        Command::Lsp { .. } => block_on(Builder::new_multi_thread(), lsp::serve()),
        Command::Acp => block_on(Builder::new_multi_thread(), acp::serve()),
        Command::Run(options) => block_on(Builder::new_current_thread(), cli::run(*options)),
        Command::Models(options) => block_on(Builder::new_current_thread(), models::run(options)),
        Command::Mcp(command) => block_on(Builder::new_current_thread(), cli::mcp::run(command)),
        Command::Plugin(command) => cli::plugin::run(command),
        Command::Completions { shell } => print_completions(shell),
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

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    // The generators would offer the hidden subcommands too.
    let all = Arguments::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let top = clap::Command::new("tandem").version(env!("CARGO_PKG_VERSION"));
    let mut shown = top.subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut shown, "tandem", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

fn print(schema: &impl serde::Serialize) -> anyhow::Result<ExitCode> {
    writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(schema)?)?;
    Ok(ExitCode::SUCCESS)
}

/// Starts listening at once, and completes when the program is asked to stop.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
