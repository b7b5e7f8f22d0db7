//! The kinds of agent that there are. Of two with one name, the earlier counts.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tandem_policy::{Call, Rank, Verdict};

use super::Definition;
use crate::prompt::instructions::markdown_files;
use crate::prompt::texts::fill;
use crate::prompt::warn;
use crate::services::Services;
use crate::skills::folders::{self, Home, Place};
use crate::skills::library::read;
use crate::turn::Turn;

pub const GENERAL: &str = "general-purpose";
/// It leads a conversation, and is no subagent.
pub const COORDINATOR: &str = "coordinator";
/// In bytes. Those beyond it are only named.
const LONGEST_LISTING: usize = 4000;

pub async fn all(services: &Services) -> Vec<Arc<Definition>> {
    let (root, mut all) = (services.workspace.root(), Vec::<Arc<Definition>>::new());
    for place in places(services).await {
        let label = services.workspace.label(&place.file);
        let parsed = read(services, &place).await.and_then(|(text, variables)| {
            Definition::parse(place, &text, &variables, &root)
                .map_err(|fault| format!("{label}:{fault}. The agent is not used."))
        });
        match parsed {
            Ok(found) if all.iter().all(|other| other.name() != found.name()) => {
                all.push(found.into())
            }
            Ok(_) => {}
            Err(cause) => warn(services, cause),
        }
    }
    all
}

pub async fn find(services: &Services, name: &str) -> Result<Arc<Definition>, String> {
    let all = all(services).await;
    all.iter().find(|found| found.name() == name).cloned().ok_or_else(|| {
        let names = Vec::from_iter(all.iter().map(|other| other.name())).join(", ");
        format!("There is no kind of agent called {name}. There are: {names}.")
    })
}

/// For the prefix.
pub async fn listing(turn: &Turn, is_lean: bool) -> String {
    let (services, mut lines) = (&turn.services, String::new());
    if !(turn.session.has_tool("Agent") && services.policy().offers("Agent")) {
        return lines;
    }
    for kind in all(services).await {
        let input = json!({"subagent_type": kind.name()});
        let call = Call { tool: "Agent".to_owned(), input, effects: Vec::new() };
        let is_built_in = matches!(kind.place.home, Home::BuiltIn(_));
        if kind.name() == COORDINATOR
            || (is_lean && is_built_in)
            || services.judge(&call).await.verdict() == Verdict::Deny
        {
            continue;
        }
        lines += &match is_lean || (lines.len() > LONGEST_LISTING && !is_built_in) {
            true => format!("\n{}", kind.name()),
            false => format!("\n{}: {}", kind.name(), kind.description),
        };
    }
    if lines.is_empty() { lines } else { fill(services.texts().agents, [("agents", &lines[1..])]) }
}

/// The names and texts of agents that are given as JSON. Its values are YAML too.
pub fn from_json(agents: Map<String, Value>) -> Result<Vec<(String, String)>, String> {
    let file = |(name, fields): (String, Value)| {
        let Value::Object(mut fields) = fields else { return Err(format!("{name} is no object")) };
        let prompt = fields.remove("prompt").unwrap_or_default();
        let head: String = fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        Ok((name, format!("---\n{head}---\n{}", prompt.as_str().unwrap_or_default())))
    };
    agents.into_iter().map(file).collect()
}

async fn places(services: &Services) -> Vec<Place> {
    let (settings, mut places) = (services.settings(), Vec::new());
    let own = |is_managed: bool| {
        let folders = settings.prompt.own_folders.iter().rev();
        folders
            .filter(move |(rank, _)| (*rank == Rank::Managed) == is_managed)
            .map(|(_, folder)| folder)
    };
    for folder in own(true) {
        places.extend(inside(services, folder, Home::Managed).await);
    }
    places.extend(services.given_agents.get().into_iter().flatten().map(|(name, text)| Place {
        name: name.clone(),
        file: format!("--agents {name}").into(),
        home: Home::CommandLine(text.clone()),
    }));
    for folder in folders::of_projects(services) {
        for name in folders::HOLDERS {
            places
                .extend(inside(services, &folder.join(name), Home::Project(folder.clone())).await);
        }
    }
    for folder in own(false) {
        places.extend(inside(services, folder, Home::User).await);
    }
    for plugin in &settings.plugins {
        places.extend(plugin.agents.iter().map(|file| Place {
            name: format!("{}:{}", plugin.name, stem(file)),
            file: file.clone(),
            home: Home::Plugin(plugin.clone()),
        }));
    }
    let texts = services.texts();
    places.extend(Place::built_in([
        (GENERAL, texts.agent_general),
        ("Explore", texts.agent_explore),
        ("Plan", texts.agent_plan),
        ("verifier", texts.agent_verifier),
        (COORDINATOR, texts.agent_coordinator),
    ]));
    places
}

async fn inside(services: &Services, folder: &Path, home: Home) -> Vec<Place> {
    let folder = folder.join("agents");
    if services.ports.disk.stamp(&folder).is_none() {
        return Vec::new();
    }
    let files = markdown_files(services, folder, &home.reach()).await.into_iter();
    let files = files.filter(|file| !stem(file).eq_ignore_ascii_case("readme"));
    files.map(|file| Place { name: stem(&file), file, home: home.clone() }).collect()
}

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().replace(char::is_whitespace, "-")
}
