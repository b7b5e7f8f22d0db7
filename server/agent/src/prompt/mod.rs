//! What the model is told: the fixed start of a conversation, and what goes with each prompt.

mod attachment;
pub(crate) mod mentions;
pub(crate) mod templates;
pub(crate) mod texts;

use std::fmt::Write;
use std::sync::Arc;

use tandem_text::shorten;

use crate::conversation::Prefix;
use crate::hooks::{HookEvent, lifecycle};
use crate::services::Services;
use crate::session::Session;
use crate::{Level, tools};
pub use attachment::{Attachment, Comment, Prompt};
pub use mentions::reference;

const GIT_SNAPSHOT_LIMIT: usize = 2000;
const LISTING_LIMIT: usize = 600;
const INSTRUCTIONS_LIMIT: usize = 64_000;
/// The first of these that a project folder has is used.
const INSTRUCTION_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

pub(crate) async fn prefix(services: &Arc<Services>, session: &Arc<Session>) -> Prefix {
    let (machine, roots) = (&services.ports.machine, services.workspace.roots());
    let root = services.workspace.root();
    let (git, names, instructions) = tokio::join!(
        machine.git_snapshot(&root),
        services.ports.disk.list(&root),
        instructions(services, session)
    );

    let mut project = format!("Project: {} (relative paths start here)\n", root.display());
    // Saves the round in which a model looks around.
    let mut names = names.unwrap_or_default();
    let policy = services.policy();
    let screen = policy.screen();
    names.retain(|name| !name.starts_with('.') && !screen.hides(&root.join(name)));
    names.sort_by_key(|name| (!name.ends_with('/'), name.clone()));
    let _ = writeln!(project, "It holds: {}", shorten(&names.join(" "), LISTING_LIMIT));
    for other in roots.iter().skip(1) {
        let _ = writeln!(project, "Also in the project: {}", other.display());
    }
    let _ = writeln!(project, "Platform: {}\nDate: {}", machine.platform(), machine.today());
    match git {
        Some(git) => {
            let git = shorten(&git, GIT_SNAPSHOT_LIMIT);
            let _ = writeln!(project, "\nGit, when this conversation began:\n{git}");
        }
        None => project.push_str("Not a git repository.\n"),
    }
    Prefix {
        system: vec![services.texts().system.to_owned(), project + &instructions],
        tools: tools::specs(|tool| policy.offers(tool)),
    }
}

async fn instructions(services: &Arc<Services>, session: &Arc<Session>) -> String {
    let Services { workspace, events, .. } = &**services;
    let mut all = String::new();
    for root in workspace.roots() {
        for name in INSTRUCTION_FILES {
            let label = workspace.label(&root.join(name));
            match read_instructions(services, &label).await {
                Ok(text) if text.trim().is_empty() => continue,
                Ok(text) => {
                    if text.len() > INSTRUCTIONS_LIMIT {
                        let cut = format!(
                            "Only the first {INSTRUCTIONS_LIMIT} bytes of {label} are used."
                        );
                        events.notice(Level::Warning, cut);
                    }
                    let text = shorten(text.trim(), INSTRUCTIONS_LIMIT);
                    let _ =
                        writeln!(all, "\nFollow the project's instructions, from {label}:\n{text}");
                    let fields = serde_json::json!({"file_path": root.join(name).to_string_lossy(), "memory_type": "Project", "load_reason": "session_start"});
                    lifecycle::announce(
                        services,
                        session,
                        HookEvent::InstructionsLoaded,
                        Some("session_start"),
                        fields,
                    );
                    break;
                }
                Err(cause) => {
                    events.notice(Level::Warning, format!("{label} is not used: {cause}."))
                }
            }
        }
    }
    all
}

async fn read_instructions(services: &Services, name: &str) -> Result<String, String> {
    let workspace = &services.workspace;
    let path = workspace.resolve(name).map_err(|error| error.to_string())?;
    // A cloned repository must not be able to send the person's other files to the model.
    if !workspace.is_in_project(&path) {
        return Err("it links to a file outside the project".to_owned());
    }
    if services.screen().hides(&path) {
        return Err("a rule keeps it from being read, or it is a likely secret".to_owned());
    }
    let file = workspace.read(&path).await.map_err(|error| error.to_string())?;
    Ok(file.text().replace("\r\n", "\n"))
}
