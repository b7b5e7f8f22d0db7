//! Starts the project's language servers, and connects to its MCP servers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use futures::future::join_all;
use tandem_agent::count;
use tandem_agent::ports::mcp::{Server, State};
use tandem_language::{OwnServers, Trial};
use tokio::time::timeout;

use super::settings::HOW_TO_TRUST;
use super::{Finding, Patient};

const HOW_TO_MEND: &str = "Install it anew, or correct its command in the setting `lspServers`.\n\
    An empty command there switches it off.";

pub async fn language(patient: &Patient) -> Vec<Finding> {
    let Patient { root, ports, processes, limit, .. } = patient;
    let Ok(names) = timeout(*limit, ports.search.names(root)).await else {
        return vec![patient.too_slow("The listing of this folder")];
    };
    let files = names.split_terminator('\0').filter(|name| !name.ends_with('/')).map(Path::new);
    let one_of_each: BTreeMap<_, _> = files.map(|file| (file.extension(), file)).collect();

    let settings = patient.settings.clone();
    let servers = OwnServers::new(root.clone(), move || settings.clone(), processes.clone());
    let trials = join_all(one_of_each.values().map(|file| servers.try_for(file, *limit))).await;
    let trials: BTreeSet<_> = trials.into_iter().flatten().collect();
    if trials.is_empty() {
        return vec![Finding::fine("No file here is in a language that Tandem has a server for.")];
    }
    let (mut findings, mut untrusted) = (Vec::new(), Vec::new());
    for trial in trials {
        match trial {
            Trial::Started(name) => findings.push(Finding::fine(format!("{name} starts."))),
            Trial::Silent(name) => findings.push(patient.too_slow(&name)),
            Trial::Failed(cause) => findings.push(Finding::problem(cause, HOW_TO_MEND)),
            Trial::Untrusted(name) => untrusted.push(name),
            Trial::Missing { extension, names } => findings.push(Finding::warning(
                format!("There is none for .{extension} files. Neovim and VS Code use their own."),
                format!("Install {}.", names.join(" or ")),
            )),
        }
    }
    if !untrusted.is_empty() {
        let text =
            format!("Not started in a folder that is not trusted: {}.", untrusted.join(", "));
        findings.push(Finding::warning(text, HOW_TO_TRUST));
    }
    findings
}

pub async fn mcp(patient: &Patient) -> Vec<Finding> {
    let (client, settings) = (&patient.ports.mcp, &patient.settings);
    let servers = crate::cli::mcp::try_all(&**client, settings, patient.limit).await;
    let finding = |Server { name, state, offer, .. }| match state {
        State::Connected => {
            Finding::fine(format!("{name} connects, with {}.", count(offer.tools.len(), "tool")))
        }
        State::Pending => patient.too_slow(&name),
        State::NeedsSignIn => Finding::problem(
            format!("{name} needs a sign-in."),
            format!("Run `tandem mcp login {name}`."),
        ),
        State::Failed(cause) => Finding::problem(
            format!("{name}: {cause}"),
            "Correct its entry or remove it. `tandem mcp list` shows the entry and its file.",
        ),
    };
    let mut findings: Vec<_> = servers.into_iter().map(finding).collect();
    for line in &settings.trust.waiting {
        if let Some((name, _)) =
            line.split_once(": MCP server ").and_then(|it| it.1.split_once(": "))
        {
            findings.push(Finding::skipped(format!("{name} waits for trust.")));
        }
    }
    if findings.is_empty() {
        findings.push(Finding::fine("There are none. `tandem mcp add` adds one."));
    }
    findings
}
