//! A definition in force in a conversation: an agent's, or with `--agent` the person's own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tandem_model::Model;

use super::library::{self, COORDINATOR};
use super::{Definition, servers};
use crate::conversation::Record;
use crate::hooks::HookEvent;
use crate::permissions::trust;
use crate::ports::mcp::{Mcp, State};
use crate::services::Services;
use crate::session::Session;
use crate::skills::folders::Home;
use crate::skills::invoke;
use crate::turn::Turn;
use crate::{Level, lock, pipeline, side_job};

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
    if let Some(role) = &role {
        let asked = turn.cancel.run_until_cancelled(consent(turn, role, is_new)).await;
        asked.ok_or("Cancelled by the person.")??;
    }
    if is_new {
        session.store(Record::Role { name })?;
    }
    let earlier = std::mem::replace(&mut *lock(&session.role), role.clone());
    let Some(role) = role else { return Ok(()) };
    let own_servers = earlier.and_then(|earlier| earlier.own_servers.clone());
    let role = Arc::new(admit(services, &Definition { own_servers, ..(*role).clone() }).await?);
    *lock(&session.role) = Some(role.clone());
    servers::hold(services, session);
    session.skills.enforce(role.powers.clone(), model(services, &role).await);
    if is_new { load_skills(turn, &role).await } else { Ok(()) }
}

/// A pull or an update can change what a project's or a plugin's agent runs, so that is shown first.
/// An agent that only goes on is not asked about, if the person has agreed to the same in this run.
pub(super) async fn consent(turn: &Turn, role: &Definition, is_new: bool) -> Result<(), String> {
    let is_others = match role.place.home {
        // Until then it runs nothing.
        Home::Project(_) => turn.services.settings().trust.is_granted,
        Home::Plugin(_) => true,
        _ => false,
    };
    let hooks = role.powers.hooks.iter().map(|own| format!("hook {}", own.hook));
    let servers =
        role.server_entries.iter().map(|(name, entry)| format!("MCP server {name}: {entry}"));
    let (runs, agreed) = (Vec::from_iter(hooks.chain(servers)), &turn.session.crew.agreed);
    let terms = (role.name().to_owned(), runs.clone());
    if is_others && !runs.is_empty() && (is_new || !lock(agreed).contains(&terms)) {
        pipeline::may_use_agent(turn, role.name(), runs).await?;
        lock(agreed).insert(terms);
    }
    Ok(())
}

/// Waits for what it needs, and takes away what it may not have.
pub(super) async fn admit(
    services: &Arc<Services>,
    role: &Definition,
) -> Result<Definition, String> {
    let (mut role, name) = (role.clone(), role.name());
    let has_servers = !role.server_entries.is_empty();
    let (runs_programs, powers) = (has_servers || role.command.is_some(), &mut role.powers);
    let is_costly = powers.model.as_ref().is_some_and(|model| model.contains('/'));
    let wants_trust = runs_programs || is_costly || !powers.hooks.is_empty();
    // The person's own servers start in the folder too, and npx or python -m take code from there.
    if has_servers || (matches!(role.place.home, Home::Project(_)) && wants_trust) {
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
    role.own_servers = has_servers.then(|| servers::start(services, &role)).transpose()?;
    let mut needed = Vec::from_iter(role.servers.iter().map(|s| trouble(&services.ports.mcp, s)));
    if let Some(own) = &role.own_servers {
        needed.extend(role.server_entries.keys().map(|server| trouble(&own.client, server)));
    }
    let missing = join_all(needed).await;
    match Vec::from_iter(missing.into_iter().flatten()).join("; ") {
        missing if missing.is_empty() => Ok(role),
        missing => Err(format!("The agent {name} needs MCP servers that are missing: {missing}.")),
    }
}

async fn trouble(mcp: &Arc<dyn Mcp>, name: &str) -> Option<String> {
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
        let mut powers = role.powers.clone();
        for own in powers.hooks.iter_mut().filter(|own| own.hook.event == HookEvent::Stop) {
            own.hook.event = HookEvent::SubagentStop;
        }
        session.skills.enforce(powers, None);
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
