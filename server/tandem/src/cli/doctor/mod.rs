//! `tandem doctor`: tries each part that a turn needs, through the ports that a turn would use.

mod finding;
mod machine;
mod model;
mod servers;
mod settings;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use clap::Args;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesOrdered;
use futures::{FutureExt, StreamExt};
use serde_json::json;
use tandem_agent::ports::Ports;
use tandem_agent::{Settings, Setup, count};
use tandem_host::{Places, Processes};
use tandem_text::printable;

use super::display::BOLD;
use super::{INTERRUPTED, print_line};
use crate::wiring;
use finding::{Finding, Grade};

const WHAT_IT_DOES: &str = "\
It checks the project in the working directory. It sends the model one request of a few tokens, and
starts each server and a sandbox once. Nothing runs that waits for trust.

Exit status: 0 with warnings at most, 1 if there is a problem.";

#[derive(Args)]
#[command(after_help = WHAT_IT_DOES)]
pub struct Options {
    /// Try this model in place of the one in the settings
    #[arg(long, value_name = "PROVIDER/ID")]
    model: Option<String>,
    /// Trust this folder for this check, and so start its servers
    #[arg(long)]
    trust: bool,
    /// How long to wait for each part
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

/// What is being examined.
struct Patient {
    places: Places,
    root: PathBuf,
    settings: Arc<Settings>,
    ports: Ports,
    processes: Arc<Processes>,
    limit: Duration,
}

type Check<'a> = (&'static str, LocalBoxFuture<'a, Vec<Finding>>);

pub async fn run(options: Options) -> anyhow::Result<ExitCode> {
    let parts = super::parts(json!({"model": options.model}), options.trust)?;
    let (places, processes) = (parts.places.clone(), parts.processes.clone());
    let Setup { ports, mut roots, loaded, .. } = wiring::setup(parts).map_err(|e| anyhow!(e))?;
    let (settings, limit) =
        (Arc::new(loaded.settings), Duration::from_secs(options.timeout.into()));
    let patient = &Patient { places, root: roots.remove(0), settings, ports, processes, limit };

    let checks = vec![
        ("Settings", async { settings::check(patient, &loaded.problems) }.boxed_local()),
        ("Data folder", patient.in_time(machine::data_folder(patient))),
        ("Git", patient.in_time(machine::git(patient))),
        ("Sandbox", patient.in_time(machine::sandbox(patient))),
        ("Model", patient.if_understood(model::check(patient))),
        ("Language servers", patient.if_understood(servers::language(patient))),
        ("MCP servers", patient.if_understood(servers::mcp(patient))),
    ];
    let stop = crate::stop_signal()?;
    let outcome = tokio::select! {
        outcome = report(patient, checks) => outcome,
        () = stop => Ok(INTERRUPTED.into()),
    };
    patient.ports.mcp.close().await;
    patient.processes.end_all().await;
    outcome
}

/// The checks run side by side. A heading with nothing under it shows which one is awaited.
async fn report(patient: &Patient, checks: Vec<Check<'_>>) -> anyhow::Result<ExitCode> {
    let root = printable(&patient.root.to_string_lossy());
    print_line(&format!("Tandem {} in {root}", env!("CARGO_PKG_VERSION")))?;
    let (headings, mut running): (Vec<_>, FuturesOrdered<_>) = checks.into_iter().unzip();
    let mut grades = Vec::new();
    for heading in headings {
        print_line(&format!("\n{BOLD}{heading}{BOLD:#}"))?;
        for finding in running.next().await.unwrap_or_default() {
            print_line(&finding.to_string())?;
            grades.push(finding.grade);
        }
    }
    let [problems, warnings] =
        [Grade::Problem, Grade::Warning].map(|it| grades.iter().filter(|g| **g == it).count());
    print_line(&format!("\n{}, {}.", count(problems, "problem"), count(warnings, "warning")))?;
    Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Patient {
    fn in_time<'a>(
        &'a self,
        check: impl Future<Output = Finding> + 'a,
    ) -> LocalBoxFuture<'a, Vec<Finding>> {
        let finding = tokio::time::timeout(self.limit, check);
        finding.map(|it| vec![it.unwrap_or_else(|_| self.too_slow("It"))]).boxed_local()
    }

    /// A broken file may hold the address that a key is meant for, or switch a server off.
    fn if_understood<'a>(
        &self,
        check: impl Future<Output = Vec<Finding>> + 'a,
    ) -> LocalBoxFuture<'a, Vec<Finding>> {
        match self.settings.broken {
            None => check.boxed_local(),
            Some(_) => {
                async { vec![Finding::skipped("The settings must be mended first.")] }.boxed_local()
            }
        }
    }

    fn too_slow(&self, what: &str) -> Finding {
        Finding::problem(
            format!("{what} gave no answer in {} s.", self.limit.as_secs()),
            "See whether it is stuck. If it is only slow, give it longer with --timeout.",
        )
    }
}
