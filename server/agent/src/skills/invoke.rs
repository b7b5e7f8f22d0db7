//! Uses a skill: in the conversation, or forked into one of its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::arguments::Arguments;
use super::definition::Skill;
use super::folders::Home;
use super::powers::Powers;
use super::{expansion, library, usage, variable};
use crate::conversation::Record;
use crate::crew::hire::{self, Hired, Order};
use crate::crew::{self, Waited};
use crate::permissions::trust;
use crate::prompt::texts::fill;
use crate::tools::Outcome;
use crate::turn::Turn;
use crate::{Level, pipeline};

const CANCELLED: &str = "Cancelled by the person.";

/// For the `Skill` tool.
pub async fn for_model(turn: &Turn, name: &str, arguments: &str) -> Result<Outcome, String> {
    let offered = super::listing::offered(turn, false).await;
    let Some(skill) = offered.iter().find(|skill| skill.name() == name) else {
        let names = Vec::from_iter(offered.iter().map(|skill| skill.name())).join(", ");
        let names = tandem_text::shorten(&names, 4000);
        return Err(format!("There is no skill {name} for you to use. There are: {names}."));
    };
    Ok(match run(turn, skill, arguments, true).await? {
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
    run(turn, &*find(turn, name).await?, arguments, true).await
}

/// For an agent that starts with it.
pub async fn preload(turn: &Turn, name: &str) -> Result<(), String> {
    run(turn, &*find(turn, name).await?, "", false).await.map(drop)
}

async fn find(turn: &Turn, name: &str) -> Result<Arc<Skill>, String> {
    let found = library::all(&turn.services).await.into_iter().find(|skill| skill.name() == name);
    found.ok_or_else(|| format!("There is no skill {name}."))
}

async fn run(
    turn: &Turn,
    listed: &Skill,
    arguments: &str,
    may_fork: bool,
) -> Result<Option<String>, String> {
    let (services, name) = (&turn.services, listed.name());
    let mut skill = library::load(services, listed.place.clone()).await?;
    skill.variables.extend(variable("SESSION_ID", turn.session.log.id()));
    let body =
        Arguments::new(arguments, &skill.argument_names, &skill.variables).fill(&skill.body)?;
    let admitted = turn.cancel.run_until_cancelled(admit(turn, &skill, arguments)).await;
    let (powers, is_trusted) = admitted.ok_or(CANCELLED)??;
    usage::note(services, name).await;

    let fork = match skill.fork.as_deref().filter(|_| may_fork) {
        Some(agent) => Some(fork(turn, name, agent).await?),
        None => None,
    };
    let user = fork.as_ref().map_or(turn, |fork| &fork.turn);
    enforce(user, &skill, powers);
    let text = expansion::expand(user, body, is_trusted).await.ok_or(CANCELLED)?;
    let texts = services.texts();
    let folder = folder(&skill).map(|folder| folder.to_string_lossy().into_owned());
    let place = folder.map(|folder| fill(texts.skill_folder, [("folder", &folder)]));
    let heading = fill(texts.skill, [("name", name)]) + &place.unwrap_or_default();
    let instructions = Record::Skill { name: name.to_owned(), text: format!("{heading}\n{text}") };
    match fork {
        Some(fork) => report_of(turn, fork, instructions).await.map(Some),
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
    powers.keep_allowed(&services.settings(), skill.place.home == Home::Managed);
    pipeline::may_use_skill(turn, name, arguments, powers.grants()).await?;
    Ok((powers, is_trusted))
}

async fn fork(turn: &Turn, name: &str, agent: &str) -> Result<Hired, String> {
    let mut kind = hire::kind_for_skill(&turn.services, agent).await;
    if kind.is_none() {
        let text = format!("There is no agent {agent}, so a general one runs the skill {name}.");
        turn.services.events.notice(Level::Warning, tandem_text::printable(&text));
        kind = Some(crew::library::find(&turn.services, crew::library::GENERAL).await?);
    }
    hire::hire(
        turn,
        Order { kind, title: format!("/{name}"), is_for_skill: true, ..Order::default() },
    )
    .await
}

/// What the fork says in the end. The turn waits for it, however long it takes.
async fn report_of(turn: &Turn, fork: Hired, instructions: Record) -> Result<String, String> {
    fork.turn.session.record(instructions).map_err(|error| error.to_string())?;
    let (member, report) =
        (fork.member.clone(), fork.begin(turn.services.texts().skill_fork.to_owned())?);
    if let Waited::Ended(report) = member.wait(turn, report, Duration::MAX).await {
        return report.into_text();
    }
    member.halt().await;
    Err(CANCELLED.to_owned())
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
        _ => {}
    }
}

/// A command is a lone file, with no folder of its own.
fn folder(skill: &Skill) -> Option<PathBuf> {
    let file = &skill.place.file;
    file.file_name()?.eq_ignore_ascii_case("SKILL.md").then(|| file.with_file_name(""))
}
