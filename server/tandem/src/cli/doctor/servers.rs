//! Starts the project's language servers, and connects to its MCP servers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use futures::future::join_all;
use tandem_agent::count;
use tandem_agent::ports::mcp::{Server, State};
use tandem_language::{OwnServers, Trial};
use tokio::time::timeout;

use super::settings::HOW_TO_TRUST;
use super::{Finding, Patient};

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
    let finding = |trial| match trial {
        Trial::Started(name) => Finding::fine(format!("{name} starts.")),
        Trial::Silent(name) => patient.too_slow(&name),
        Trial::Failed(cause) => Finding::problem(
            cause,
            "Install it anew, or correct its command in the setting `lspServers`.\n\
             An empty command there switches it off.",
        ),
        Trial::Untrusted(name) => Finding::warning(
            format!("{name} is installed, but runs only in a trusted folder."),
            HOW_TO_TRUST,
        ),
        Trial::Missing { extension, names } => Finding::warning(
            format!("There is none for .{extension} files."),
            format!(
                "Install {}. In Neovim and VS Code, the editor's own are used.",
                names.join(" or ")
            ),
        ),
    };
    trials.into_iter().map(finding).collect()
}

pub async fn mcp(patient: &Patient) -> Vec<Finding> {
    let (client, settings) = (&patient.ports.mcp, &patient.settings);
    client.configure(&settings.mcp_servers, Arc::new(drop));
    // As they stand after their first attempt. One that is still pending then is too slow.
    let _ = timeout(patient.limit, client.settled()).await;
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
    let mut findings: Vec<_> = client.servers().into_iter().map(finding).collect();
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
