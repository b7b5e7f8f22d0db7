//! The `tandem` binary: wiring, and thin front ends that display events and relay answers.

mod cli;
mod lsp;
mod models;
mod wiring;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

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
    /// Work on one prompt, with no editor
    Run(cli::Options),
    /// List models with their limits and prices
    Models(models::Options),
    /// Print the JSON Schema of what plugins send and receive
    Protocol,
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let level = std::env::var("TANDEM_LOG").ok().and_then(|level| level.parse().ok());
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr);
    log.with_max_level(level.unwrap_or(LevelFilter::WARN)).init();
    run(command).unwrap_or_else(|error| {
        anstream::eprintln!("tandem: {}", tandem_text::printable(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    // An editor is answered on one thread while the agent works on another.
    let mut builder = match command {
        Command::Lsp { .. } => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    let runtime = builder.worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Lsp { .. } => lsp::serve().await,
            Command::Run(options) => cli::run(options).await,
            Command::Models(options) => models::run(options).await,
            Command::Protocol => {
                serde_json::to_writer_pretty(std::io::stdout(), &lsp::schema())?;
                Ok(ExitCode::SUCCESS)
            }
        }
    });
    // Dropping it would wait for a read of standard input that may never return.
    runtime.shutdown_background();
    outcome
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
