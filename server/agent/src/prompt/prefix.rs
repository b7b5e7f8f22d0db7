//! The start of every request: the system prompt, the project, its instructions and the tools.

use tandem_text::shorten;

use super::briefing::{Basis, Briefing};
use super::instructions::{self, Reach};
use super::texts::fill;
use super::{GivenText, manner};
use crate::conversation::Prefix;
use crate::crew::library;
use crate::services::Services;
use crate::turn::Turn;
use crate::{memory, tools};

/// In bytes.
struct Room {
    listing: usize,
    git: usize,
}

const FULL: Room = Room { listing: 450, git: 2000 };
const LEAN: Room = Room { listing: 150, git: 150 };

/// Fails if a system prompt's file cannot be read.
pub async fn prefix(turn: &Turn, basis: Basis) -> Result<Prefix, String> {
    // Git takes longer than all the rest, which is done meanwhile.
    let room = if basis.is_lean { LEAN } else { FULL };
    let (project, rest) =
        tokio::join!(biased; project(turn, room), all_but_the_project(turn, basis));
    let (mut prefix, mut particular) = rest?;
    particular.insert(0, project);
    particular.retain(|part| !part.is_empty());
    prefix.system.push(particular.join("\n\n"));
    // Providers refuse an empty block.
    prefix.system.retain(|block| !block.is_empty());
    Ok(prefix)
}

/// What every project shares, and the parts that follow the description of this one.
async fn all_but_the_project(turn: &Turn, basis: Basis) -> Result<(Prefix, Vec<String>), String> {
    let (services, texts) = (&turn.services, turn.services.texts());
    let ((instructions, files), manner, memory) = tokio::join!(
        instructions::at_start(turn),
        manner::at_start(turn),
        memory::briefing(turn, basis.is_lean)
    );
    let (listing, skills) = crate::skills::listing::at_start(turn, basis.is_lean).await;
    let hides_skills = basis.is_lean && listing.is_empty();
    let agents = library::listing(turn, basis.is_lean).await;
    let (role, is_agent) = (turn.session.role(), turn.session.agent().is_some());
    let own_prompt = role.map(|role| role.prompt.clone()).filter(|prompt| !prompt.is_empty());
    let mut system = match &basis.replacement {
        _ if let Some(prompt) = own_prompt => format!("{prompt}\n\n{}", texts.agent_setting),
        Some(given) => read(services, given).await?,
        None if basis.is_lean => texts.lean_system.to_owned(),
        None if manner.is_for_coding => fill(texts.system, [("coding", texts.coding)]),
        None => texts.system.replace("{coding}\n", ""),
    };
    if is_agent {
        system = format!("{system}\n\n{}", texts.agent_report);
    }
    if let Some(given) = &basis.addition {
        system = format!("{system}\n\n{}", read(services, given).await?);
    }
    let particular = vec![listing, agents, memory.unwrap_or_default(), instructions, manner.text];
    let policy = services.policy_for(&turn.session);
    let is_offered = |tool: &str| {
        policy.offers(tool)
            && tools::is_available(services, tool)
            && turn.session.has_tool(tool)
            && !(hides_skills && tool == "Skill")
    };
    let specs = if basis.is_lean { tools::lean_specs } else { tools::specs };
    let mut tools = specs(texts, is_offered);
    tools::declare_also(&mut tools, texts, |tool| {
        turn.session.wants_declared(tool) && is_offered(tool)
    });
    let briefing = Briefing { manner: Some(manner.manner), files, skills, servers: None };
    Ok((Prefix { system: vec![system.trim().to_owned()], tools, basis, briefing }, particular))
}

async fn read(services: &Services, given: &GivenText) -> Result<String, String> {
    let (path, reach) = match given {
        GivenText::Text(text) => return Ok(text.clone()),
        GivenText::File { path, is_projects: true } => (path, Reach::Project(None)),
        GivenText::File { path, .. } => (path, Reach::Anywhere),
    };
    let read = reach.read(services, path.as_ref()).await;
    let found = read.and_then(|found| found.ok_or("there is no such file".to_owned()));
    found
        .map(|(_, text)| text)
        .map_err(|why| format!("Cannot use the system prompt {path}: {why}."))
}

async fn project(Turn { services, session, .. }: &Turn, room: Room) -> String {
    let Services { workspace, ports, .. } = &**services;
    let (root, texts, screen) =
        (session.home(services), services.texts(), services.policy_for(session).screen());
    let today = async { ports.machine.now().date().to_string() };
    let (git, names, today) =
        tokio::join!(biased; ports.machine.git_snapshot(&root), ports.disk.list(&root), today);
    // Saves the round in which a model looks around.
    let mut names = names.unwrap_or_default();
    names.retain(|name| !name.starts_with('.') && !screen.hides(&root.join(name)));
    names.sort_by_key(|name| (!name.ends_with('/'), name.clone()));
    let mut lines = vec![fill(
        texts.project,
        [
            ("root", &root.to_string_lossy()),
            ("names", &shorten(&names.join(" "), room.listing)),
            ("platform", &ports.machine.platform()),
            ("date", &today),
        ],
    )];
    for other in workspace.roots().iter().skip(1) {
        lines.push(fill(texts.project_folder, [("folder", &other.to_string_lossy())]));
    }
    lines.push(match git {
        Some(git) => fill(texts.project_git, [("git", &shorten(&git, room.git))]),
        None => texts.project_no_git.to_owned(),
    });
    lines.join("\n")
}
