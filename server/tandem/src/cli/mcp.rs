//! `tandem mcp`: adds, lists and removes MCP servers, and signs in to them.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use clap::{Args, Subcommand, ValueEnum};
use futures::future::join_all;
use serde_json::{Map, Value, json};
use tandem_agent::ports::mcp::{Mcp, Server, State};
use tandem_agent::safe_to_show;
use tandem_agent::{Settings, mcp_overview};
use tandem_host::settings::SettingsFiles;
use tandem_mcp::Client;
use tandem_policy::Rank;

use crate::wiring::Parts;

const EXAMPLES: &str = "\
Examples:
  tandem mcp add db -e DSN=app.sqlite -- ./tools/db-server --read-only
  tandem mcp add tracker https://mcp.example.com/mcp";

#[derive(Subcommand)]
pub enum Command {
    /// Add a server: a program or an address
    #[command(after_help = EXAMPLES)]
    Add(Add),
    /// Connect to each server, and show its state
    List,
    /// Remove a server from Tandem's own settings
    Remove {
        /// As `tandem mcp list` shows it
        name: String,
        /// Whose settings. By default, the first of these that has the server
        #[arg(short, long, value_enum)]
        scope: Option<Scope>,
    },
    /// Sign in to a remote server, in the browser
    Login {
        /// As `tandem mcp list` shows it
        name: String,
    },
}

#[derive(Args)]
pub struct Add {
    /// Your name for it. Its tools are called mcp__NAME__TOOL
    name: String,
    /// An address, or after `--` a program and its arguments
    #[arg(required = true)]
    target: Vec<String>,
    /// Whose settings it goes into
    #[arg(short, long, value_enum, default_value = "local")]
    scope: Scope,
    /// How to reach it. By default http or ws for an address, and else stdio
    #[arg(short, long, value_parser = ["stdio", "http", "sse", "ws"])]
    transport: Option<String>,
    /// An environment variable for a program. Can be repeated
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = |text: &str| pair(text, '='))]
    env: Vec<(String, String)>,
    /// An HTTP header for an address. Can be repeated
    #[arg(short = 'H', long, value_name = "NAME: VALUE", value_parser = |text: &str| pair(text, ':'))]
    header: Vec<(String, String)>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Scope {
    /// For you, in this project
    Local,
    /// For everyone who works on this project
    Project,
    /// For you, in every project
    User,
}

pub async fn run(command: Command) -> anyhow::Result<ExitCode> {
    let Parts { places, roots, chosen, stance, processes, .. } = super::parts(json!({}), false)?;
    let (files, loaded) = SettingsFiles::load(&places, &roots[0], chosen, stance);
    loaded.problems.iter().for_each(|(_, text)| anstream::eprintln!("{}", safe_to_show(text)));
    let (report, code) = match command {
        Command::Add(add) => {
            let file = files.add_server(add.scope.rank(), &add.name, &add.entry()?);
            let file = file.map_err(|cause| anyhow!(cause))?;
            (format!("Added {} to {}.", add.name, file.display()), ExitCode::SUCCESS)
        }
        Command::Remove { name, scope } => {
            (remove(&files, &loaded.settings, &name, scope)?, ExitCode::SUCCESS)
        }
        Command::List | Command::Login { .. } => {
            let client = Client::new(&places, roots[0].clone(), processes.clone());
            let outcome = tokio::select! {
                outcome = connect(&client, loaded.settings, &command) => outcome,
                () = crate::stop_signal()? => Ok(("Interrupted.".to_owned(), super::INTERRUPTED.into())),
            };
            client.close().await;
            processes.end_all().await;
            outcome.map_err(|cause| anyhow!(cause))?
        }
    };
    super::print_line(&safe_to_show(&report))?;
    Ok(code)
}

async fn connect(
    client: &Client,
    mut settings: Settings,
    command: &Command,
) -> Result<(String, ExitCode), String> {
    if let Command::Login { name } = command {
        settings.mcp_servers.retain(|other, _| other == name);
        let heading = format!(": MCP server {name}: ");
        settings.trust.waiting.retain(|line| line.contains(&heading));
        if settings.mcp_servers.is_empty() && !settings.trust.waiting.is_empty() {
            return Err(mcp_overview(&[], &settings.trust.waiting));
        }
        client.configure(&settings.mcp_servers, Arc::new(drop));
        let show = Arc::new(|page| anstream::eprintln!("Sign in at:\n{page}"));
        return Ok((mcp_overview(&[client.sign_in(name, show).await?], &[]), ExitCode::SUCCESS));
    }
    let servers = try_all(client, &settings, Duration::MAX).await;
    let all_work = servers.iter().all(|server| server.state == State::Connected);
    let code = if all_work { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    Ok((mcp_overview(&servers, &settings.trust.waiting), code))
}

/// Each server as its first attempt left it, or pending after `limit`. Looking only once all have
/// settled would find one that has failed pending again, in its next attempt.
pub async fn try_all(client: &dyn Mcp, settings: &Settings, limit: Duration) -> Vec<Server> {
    client.configure(&settings.mcp_servers, Arc::new(drop));
    let attempt = async |name: &String| {
        let _ = tokio::time::timeout(limit, client.refresh(name)).await;
        client.servers().into_iter().find(|server| server.name == *name)
    };
    join_all(settings.mcp_servers.keys().map(attempt)).await.into_iter().flatten().collect()
}

fn remove(
    files: &SettingsFiles,
    settings: &Settings,
    name: &str,
    scope: Option<Scope>,
) -> anyhow::Result<String> {
    for scope in scope.as_ref().map_or(Scope::value_variants(), std::slice::from_ref) {
        if let Some(file) = files.remove_server(scope.rank(), name).map_err(|e| anyhow!(e))? {
            return Ok(format!("Removed {name} from {}.", file.display()));
        }
    }
    match settings.mcp_servers.get(name) {
        Some(config) => bail!("{name} is set up elsewhere, so remove it there: {}", config.summary),
        None => bail!("Tandem's own settings have no MCP server called {name}."),
    }
}

impl Add {
    fn entry(&self) -> anyhow::Result<Value> {
        let (first, rest) = self.target.split_first().context("give a program or an address")?;
        let guessed = match first.split_once("://") {
            Some(("ws" | "wss", _)) => "ws",
            Some(_) => "http",
            None => "stdio",
        };
        let object = |pairs: &[(String, String)]| {
            Map::from_iter(pairs.iter().map(|(name, value)| (name.clone(), json!(value))))
        };
        let mut entry = match self.transport.as_deref().unwrap_or(guessed) {
            _ if self.name.trim().is_empty() => bail!("the server needs a name."),
            // It would be shown as the program, though it may be a key.
            "stdio"
                if first.split_once('=').is_some_and(|(name, _)| !name.contains(['/', ' '])) =>
            {
                bail!("each variable needs an --env of its own.")
            }
            "stdio" if !self.header.is_empty() => bail!("a program takes --env, not --header."),
            "stdio" => json!({"command": first, "args": rest, "env": object(&self.env)}),
            _ if !(rest.is_empty() && self.env.is_empty()) => {
                bail!("an address takes --header, and no arguments or --env.")
            }
            _ if guessed == "stdio" && !first.starts_with("${") => {
                bail!("an address begins with http://, https://, ws:// or wss://.")
            }
            kind => json!({"type": kind, "url": first, "headers": object(&self.header)}),
        };
        if let Value::Object(fields) = &mut entry {
            fields.retain(|_, value| *value != json!([]) && *value != json!({}));
        }
        Ok(entry)
    }
}

impl Scope {
    fn rank(self) -> Rank {
        match self {
            Self::Local => Rank::Local,
            Self::Project => Rank::Project,
            Self::User => Rank::User,
        }
    }
}

fn pair(text: &str, between: char) -> Result<(String, String), String> {
    let (name, value) = text.split_once(between).ok_or(format!("expected NAME{between}VALUE"))?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
