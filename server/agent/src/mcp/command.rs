//! `/mcp`: the servers' states, and reconnecting and signing in.

use std::sync::Arc;

use tandem_text::{first_line, printable};

use crate::ports::mcp::{Server, State};
use crate::services::Services;
use crate::{Completion, Level, count};

const LONGEST_PURPOSE: usize = 100;

pub async fn run(services: &Services, argument: &str) -> Result<String, String> {
    let mcp = &services.ports.mcp;
    // The server may be there all the same, waiting for trust.
    let known = |name: &str| match mcp.servers() {
        servers if servers.iter().any(|server| server.name == name) => Ok(()),
        servers => {
            let all = overview(&servers, &services.settings().trust.waiting);
            Err(format!("No MCP server called {name} is in use.\n{all}"))
        }
    };
    match argument.split_once(' ').map(|(verb, name)| (verb, name.trim())) {
        Some(("reconnect", name)) => {
            known(name)?;
            Ok(summary(&mcp.reconnect(name).await?))
        }
        Some(("login", name)) => {
            known(name)?;
            let (events, server) = (services.events.clone(), name.to_owned());
            let show = move |page| {
                events.notice(Level::Warning, format!("Sign in to {server} at:\n{page}"));
            };
            Ok(summary(&mcp.sign_in(name, Arc::new(show)).await?))
        }
        _ if matches!(argument, "reconnect" | "login") => {
            Err(format!("Name a server: /mcp {argument} NAME"))
        }
        _ if !argument.is_empty() => {
            known(argument)?;
            Ok(details(&mcp.refresh(argument).await?))
        }
        _ => {
            // With no editor there is no second look.
            if services.ports.editor.is_none() {
                mcp.settled().await;
            }
            Ok(overview(&mcp.servers(), &services.settings().trust.waiting))
        }
    }
}

/// `waiting` is all that waits for trust.
pub fn overview(servers: &[Server], waiting: &[String]) -> String {
    let mut lines: Vec<_> = servers.iter().map(summary).collect();
    let waiting = waiting.iter().filter(|line| line.contains(": MCP server "));
    lines.extend(waiting.map(|line| format!("Waits for /trust: {}", printable(line))));
    match lines.is_empty() {
        true => "There are no MCP servers. `tandem mcp add` adds one.".to_owned(),
        false => lines.join("\n"),
    }
}

fn summary(server: &Server) -> String {
    let Server { name, state, offer, summary, .. } = server;
    let sizes = [
        (offer.tools.len(), "tool"),
        (offer.prompts.len(), "prompt"),
        (offer.resources.len(), "resource"),
    ];
    let sizes = sizes.iter().filter(|(size, _)| *size > 0);
    let more = match state {
        State::Connected => sizes.map(|(size, noun)| format!(", {}", count(*size, noun))).collect(),
        State::NeedsSignIn => format!(" (/mcp login {name})"),
        _ => String::new(),
    };
    printable(&format!("{name}: {state}{more}\n{summary}")).replace('\n', "\n  ")
}

fn details(server: &Server) -> String {
    let (offer, purpose) = (&server.offer, |text: &str| first_line(text, LONGEST_PURPOSE));
    let mut lines = vec![summary(server), format!("  It speaks MCP {}.", offer.revision)];
    let tools = offer.tools.iter().map(|tool| &tool.spec);
    lines.extend(tools.map(|spec| format!("{}  {}", spec.name, purpose(&spec.description))));
    let prompts = offer.prompts.iter();
    lines.extend(
        prompts.map(|p| format!("{}  {}", super::prompts::usage(p), purpose(&p.description))),
    );
    lines.join("\n")
}

/// `words` follow `/mcp`.
pub fn arguments(services: &Services, words: &[&str]) -> Vec<Completion> {
    let named =
        |server: Server| Completion::new(server.name, first_line(&server.state.to_string(), 70));
    let servers = services.ports.mcp.servers().into_iter().map(named);
    match words {
        [] => ["reconnect", "login"]
            .map(|v| Completion::new(v, ""))
            .into_iter()
            .chain(servers)
            .collect(),
        ["reconnect" | "login"] => servers.collect(),
        _ => Vec::new(),
    }
}
