//! Plan mode: the conversation's plan file, and what the model is told about the mode.

use std::io;
use std::path::PathBuf;

use tandem_policy::Mode;

use crate::commands::Then;
use crate::conversation::Record;
use crate::services::Services;
use crate::session::Session;
use crate::turn::Turn;
use crate::{Event, lock};

const PROMPTS_BETWEEN_REMINDERS: u32 = 4;
const WORDS_IN_NAME: usize = 6;

/// Tells the model if the mode has begun or ended, or has gone unmentioned for a while.
pub async fn keep_informed(turn: &Turn) -> io::Result<()> {
    let Turn { services, session, .. } = turn;
    let (is_on, texts) = (services.mode() == Mode::Plan, services.texts());
    let (prompts_since_told, was_on) = {
        let conversation = lock(&session.conversation);
        (conversation.history.planning, conversation.is_planning)
    };
    let mut text = match (is_on, prompts_since_told) {
        (true, None) => texts.plan_entry,
        (true, Some(PROMPTS_BETWEEN_REMINDERS..)) => texts.plan_reminder,
        (false, told) if told.is_some() || was_on => texts.plan_exit,
        _ => return Ok(()),
    }
    .to_owned();
    if is_on && !was_on && read(services, session).await.is_ok() {
        text = format!("{text}\n{}", texts.plan_reentry);
    }
    let label = services.workspace.label(&file(services, session)?);
    turn.record(Record::Planning { is_on })?;
    turn.record(Record::Note { text: text.replace("{file}", &label) })
}

/// Named when it is first needed.
pub fn file(services: &Services, session: &Session) -> io::Result<PathBuf> {
    let known = lock(&session.conversation).plan_file.clone();
    known.map_or_else(|| name_file(services, session), Ok)
}

fn name_file(services: &Services, session: &Session) -> io::Result<PathBuf> {
    let prompt =
        lock(&session.conversation).timeline.points.last().map(|p| p.prompt.to_lowercase());
    let prompt = prompt.unwrap_or_default();
    let words =
        prompt.split(|c: char| !c.is_alphanumeric()).filter(|w| (1..=24).contains(&w.len()));
    let id = session.log.id().rsplit('-').next();
    let name = words.take(WORDS_IN_NAME).chain(id).collect::<Vec<_>>().join("-");
    let folder = services.settings().plans_folder.clone();
    let path = folder.unwrap_or_else(|| services.ports.store.plans_folder()).join(name + ".md");
    session.record(Record::PlanFile { path: path.clone() })?;
    Ok(path)
}

/// The plan as it stands, saved or not.
pub async fn read(
    services: &Services,
    session: &Session,
) -> Result<crate::workspace::File, String> {
    let path = lock(&session.conversation).plan_file.clone().ok_or("There is no plan yet.")?;
    let label = services.workspace.label(&path);
    match services.workspace.read(&path).await {
        Ok(file) if file.text().trim().is_empty() => {
            Err(format!("There is no plan in {label} yet."))
        }
        file => file.map_err(|cause| format!("Cannot read {label}: {cause}.")),
    }
}

/// Gives a fork a plan file of its own.
pub async fn copy(services: &Services, fork: &Session) -> io::Result<()> {
    if lock(&fork.conversation).plan_file.is_none() {
        return Ok(());
    }
    let (plan, path) = (read(services, fork).await, name_file(services, fork)?);
    if let Ok(plan) = plan {
        services.ports.disk.write(&path, plan.text().into()).await?;
    }
    let text = format!("The plan file is now {}.", services.workspace.label(&path));
    fork.record(Record::Note { text })
}

/// `/plan`.
pub async fn command(services: &Services, argument: &str) -> Result<Then, String> {
    let plan = async { read(services, &*services.session().ok_or("There is no plan yet.")?).await };
    Ok(match argument {
        "open" => {
            let path = plan.await?.path;
            services.events.send(Event::Open { path: path.to_string_lossy().into(), focus: true });
            Then::Say(format!("The plan is {}", path.display()))
        }
        "" if services.mode() == Mode::Plan => Then::Say(match plan.await {
            Ok(file) => format!("{}\n\n({})", file.text().trim_end(), file.path.display()),
            Err(none) => format!("Mode: plan. {none}"),
        }),
        text => {
            services.set_mode(Mode::Plan)?;
            match text {
                "" => Then::Say("Mode: plan. Nothing changes until you approve a plan.".to_owned()),
                text => Then::Prompt(text.to_owned()),
            }
        }
    })
}
