//! A definition in force in a conversation: an agent's, or with `--agent` the person's own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tandem_model::Model;

use super::Definition;
use super::library::{self, COORDINATOR};
use crate::conversation::Record;
use crate::permissions::trust;
use crate::ports::mcp::State;
use crate::services::Services;
use crate::session::Session;
use crate::skills::folders::Home;
use crate::skills::invoke;
use crate::turn::Turn;
use crate::{Level, lock, side_job};

const SERVER_WAIT: Duration = Duration::from_secs(30);

/// At the start of each of the person's turns.
pub async fn lead(turn: &Turn) -> Result<(), String> {
    let Turn { services, session, .. } = turn;
    let (stored, wanted) =
        (lock(&session.conversation).role.clone(), lock(&services.next_role).take());
    let name = wanted.unwrap_or(stored.clone());
    let role = match &name {
        Some(name) => Some(library::find(services, name).await.map_err(|cause| {
            format!("{cause} /agents use NAME chooses another, and /agents use none goes without.")
        })?),
        None => None,
    };
    if let Some(role) = role.as_ref().filter(|role| role.command.is_some()) {
        return Err(format!("{} is another program, and can only be a subagent.", role.name()));
    }
    let is_new = name != stored;
    if is_new {
        session.record(Record::Role { name }).map_err(|error| error.to_string())?;
    }
    lock(&session.role).clone_from(&role);
    let Some(role) = role else { return Ok(()) };
    let role = admit(services, &role).await?;
    session.skills.enforce(role.powers.clone(), model(services, &role).await);
    if is_new { load_skills(turn, &role).await } else { Ok(()) }
}

/// Waits for what it needs, and takes away what it may not have.
pub(super) async fn admit(
    services: &Arc<Services>,
    role: &Definition,
) -> Result<Definition, String> {
    let (mut role, name) = (role.clone(), role.name());
    let (runs_programs, powers) = (role.command.is_some(), &mut role.powers);
    let is_costly = powers.model.as_ref().is_some_and(|model| model.contains('/'));
    let wants_trust = runs_programs || is_costly || !powers.hooks.is_empty();
    if matches!(role.place.home, Home::Project(_)) && wants_trust {
        // Whatever the answer, the settings tell how things stand.
        let _ = trust::require(services, &format!("The agent {name}")).await;
        if !services.settings().trust.is_granted {
            if runs_programs {
                return Err(format!(
                    "The agent {name} starts programs, so it needs a trusted folder. The person \
                     can grant that with /trust."
                ));
            }
            powers.hooks.clear();
            powers.model.take_if(|_| is_costly);
            let text = format!(
                "This folder is not trusted, so the agent {name} goes without its hooks and its \
                 provider. /trust changes that."
            );
            crate::prompt::warn(services, text);
        }
    }
    powers.keep_allowed(&services.settings(), role.place.home == Home::Managed);
    let missing = join_all(role.servers.iter().map(|server| trouble(services, server))).await;
    match Vec::from_iter(missing.into_iter().flatten()).join("; ") {
        missing if missing.is_empty() => Ok(role),
        missing => Err(format!("The agent {name} needs MCP servers that are missing: {missing}.")),
    }
}

async fn trouble(services: &Services, name: &str) -> Option<String> {
    let mcp = &services.ports.mcp;
    let state = || mcp.servers().into_iter().find(|server| server.name == name).map(|s| s.state);
    if state().is_some_and(|state| state != State::Connected) {
        let _ = tokio::time::timeout(SERVER_WAIT, mcp.refresh(name)).await;
    }
    match state() {
        Some(State::Connected) => None,
        Some(state) => Some(format!("{name} ({state})")),
        None => Some(format!("{name} (not set up)")),
    }
}

/// `None` if it names none that can be had, as a file that was written for another provider may.
pub(super) async fn model(services: &Services, role: &Definition) -> Option<Arc<dyn Model>> {
    let found = match role.powers.model.as_deref()? {
        "small" => side_job::model(services, None).await,
        name => services.ports.machine.model(Some(name)),
    };
    let warn = |cause| {
        crate::prompt::warn(
            services,
            format!("The agent {} keeps the present model. {cause}", role.name()),
        );
    };
    found.map_err(warn).ok()
}

pub(super) async fn load_skills(turn: &Turn, role: &Definition) -> Result<(), String> {
    for name in &role.skills {
        match invoke::preload(turn, name).await {
            Err(cause) if turn.cancel.is_cancelled() => return Err(cause),
            Err(cause) => {
                turn.services.events.notice(Level::Warning, tandem_text::printable(&cause))
            }
            Ok(()) => {}
        }
    }
    Ok(())
}

/// A fork finds its role's powers in its parent.
pub(super) fn enforce(session: &Session) {
    let is_own = session.agent().is_some_and(|member| !member.badge.is_fork);
    if let Some(role) = session.role().filter(|_| is_own) {
        session.skills.enforce(role.powers.clone(), None);
    }
}

pub fn is_coordinator(session: &Session) -> bool {
    session.role().is_some_and(|role| role.name() == COORDINATOR)
}

/// The folder that a coordinator's workers share.
pub fn scratch(services: &Services, session: &Session) -> Option<PathBuf> {
    let folder =
        is_coordinator(session.root()).then(|| session.log.output_folder().join("scratch"))?;
    services.workspace.resolve(folder).ok()
}
