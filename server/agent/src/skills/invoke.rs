//! Uses a skill: in the conversation, or forked into one of its own.

use std::path::PathBuf;

use super::arguments::Arguments;
use super::definition::Skill;
use super::folders::Home;
use super::powers::Powers;
use super::{expansion, library, usage, variable};
use crate::conversation::Record;
use crate::permissions::trust;
use crate::prompt::texts::fill;
use crate::session::Tools;
use crate::tools::Outcome;
use crate::turn::Turn;
use crate::{Level, pipeline};

const CANCELLED: &str = "Cancelled by the person.";
/// A fork cannot fork again, and leaves questions and plans to the conversation that it serves.
const FORK_TOOLS: Tools =
    Tools::AllBut(&["Skill", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "TodoWrite"]);
const EXPLORING_TOOLS: Tools = Tools::Only(&["Read", "Glob", "Grep", "LSP", "Bash"]);

/// For the `Skill` tool.
pub async fn for_model(turn: &Turn, name: &str, arguments: &str) -> Result<Outcome, String> {
    let offered = super::listing::offered(turn, false).await;
    let Some(skill) = offered.iter().find(|skill| skill.name() == name) else {
        let names = Vec::from_iter(offered.iter().map(|skill| skill.name())).join(", ");
        let names = tandem_text::shorten(&names, 4000);
        return Err(format!("There is no skill {name} for you to use. There are: {names}."));
    };
    Ok(match run(turn, skill, arguments).await? {
        Some(report) => Outcome::success(report, "done"),
        None => Outcome::success("Its instructions follow.", "loaded"),
    })
}

/// For a slash command. Returns the report of a fork.
pub async fn for_person(
    turn: &Turn,
    name: &str,
    arguments: &str,
) -> Result<Option<String>, String> {
    let all = library::all(&turn.services).await;
    let skill = all.iter().find(|skill| skill.name() == name);
    run(turn, skill.ok_or_else(|| format!("The skill {name} is gone."))?, arguments).await
}

async fn run(turn: &Turn, listed: &Skill, arguments: &str) -> Result<Option<String>, String> {
    let (services, name) = (&turn.services, listed.name());
    let mut skill = library::load(services, listed.place.clone()).await?;
    skill.variables.extend(variable("SESSION_ID", turn.session.log.id()));
    let body =
        Arguments::new(arguments, &skill.argument_names, &skill.variables).fill(&skill.body)?;
    let admitted = turn.cancel.run_until_cancelled(admit(turn, &skill, arguments)).await;
    let (powers, is_trusted) = admitted.ok_or(CANCELLED)??;
    usage::note(services, name).await;

    let fork = skill.fork.as_deref().map(|agent| fork(turn, name, agent)).transpose()?;
    let user = fork.as_ref().unwrap_or(turn);
    enforce(user, &skill, powers);
    let text = expansion::expand(user, body, is_trusted).await.ok_or(CANCELLED)?;
    let texts = services.texts();
    let folder = folder(&skill).map(|folder| folder.to_string_lossy().into_owned());
    let place = folder.map(|folder| fill(texts.skill_folder, [("folder", &folder)]));
    let heading = fill(texts.skill, [("name", name)]) + &place.unwrap_or_default();
    let instructions = Record::Skill { name: name.to_owned(), text: format!("{heading}\n{text}") };
    match fork {
        Some(fork) => {
            let task = Record::Woken { text: texts.skill_fork.to_owned() };
            fork.work_on(vec![task, instructions]).await.map(Some)
        }
        None => {
            turn.session.skills.note_called(instructions);
            Ok(None)
        }
    }
}

/// What it gets of all that it wants, and whether its commands may run.
async fn admit(turn: &Turn, skill: &Skill, arguments: &str) -> Result<(Powers, bool), String> {
    let (services, name, mut powers) = (&turn.services, skill.name(), skill.powers.clone());
    let wants_trust = matches!(skill.place.home, Home::Project(_))
        && (!powers.grants().is_empty()
            || powers.effort.is_some()
            || skill.commands().next().is_some());
    let is_trusted = !wants_trust || {
        // Whatever the answer, the settings tell how things stand.
        let _ = trust::require(services, &format!("The skill {name}")).await;
        services.settings().trust.is_granted
    };
    if !is_trusted {
        powers = Powers { deny: powers.deny, ..Powers::default() };
        let text = format!(
            "This folder is not trusted, so the skill {name} goes without its commands, grants, \
             hooks, model and effort. /trust changes that."
        );
        services.events.notice(Level::Warning, tandem_text::printable(&text));
    }
    let (settings, is_managed) = (services.settings(), skill.place.home == Home::Managed);
    powers.allow.retain(|_| is_managed || !settings.has_only_managed_rules);
    powers.hooks.retain(|_| !settings.are_hooks_off);
    powers.hooks.retain(|_| is_managed || !settings.has_only_managed_hooks);
    pipeline::may_use_skill(turn, name, arguments, powers.grants()).await?;
    Ok((powers, is_trusted))
}

fn fork(turn: &Turn, name: &str, agent: &str) -> Result<Turn, String> {
    let tools = match agent.to_lowercase().as_str() {
        "explore" | "plan" => EXPLORING_TOOLS,
        "general-purpose" => FORK_TOOLS,
        _ => {
            let text =
                format!("There is no agent {agent}, so a general one runs the skill {name}.");
            turn.services.events.notice(Level::Warning, tandem_text::printable(&text));
            FORK_TOOLS
        }
    };
    turn.delegate(agent, tools)
}

fn enforce(turn: &Turn, skill: &Skill, powers: Powers) {
    let Turn { services, session, .. } = turn;
    let model = powers.model.as_deref().and_then(|name| {
        let warn = |cause| {
            let text = format!("The skill {} keeps the present model. {cause}", skill.name());
            services.events.notice(Level::Warning, tandem_text::printable(&text));
        };
        services.ports.machine.model(Some(name)).map_err(warn).ok()
    });
    session.skills.enforce(powers, model);
    match &skill.place.home {
        Home::Plugin(plugin) => session.skills.open_folder(plugin.folder.clone()),
        Home::User | Home::Managed => {
            let real = folder(skill).and_then(|folder| services.workspace.resolve(folder).ok());
            real.into_iter().for_each(|folder| session.skills.open_folder(folder));
        }
        Home::Project(_) | Home::BuiltIn(_) => {}
    }
}

/// A command is a lone file, with no folder of its own.
fn folder(skill: &Skill) -> Option<PathBuf> {
    let file = &skill.place.file;
    file.file_name()?.eq_ignore_ascii_case("SKILL.md").then(|| file.with_file_name(""))
}
