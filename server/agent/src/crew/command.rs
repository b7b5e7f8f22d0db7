//! `/agents`, `/coordinator`, `/tell` and `/background`.

use std::sync::Arc;

use tandem_text::{printable, shorten};

use super::library::{self, COORDINATOR};
use super::{Member, mail};
use crate::services::Services;
use crate::{Completion, Event, TaskKind, background, export, lock};

pub async fn agents(services: &Arc<Services>, words: &str) -> Result<String, String> {
    match Vec::from_iter(words.split_whitespace())[..] {
        [] => Ok(printable(&list(services).await)),
        ["open", name] => {
            let path = export::transcript(services, &member(services, name)?.badge).await?;
            let path = path.to_string_lossy().into_owned();
            services.events.send(Event::Open { path: path.clone(), focus: true });
            Ok(format!("The transcript so far is in {path}"))
        }
        ["use", "none"] => {
            *lock(&services.next_role) = Some(None);
            Ok("Your next prompt goes to Tandem's own agent.".to_owned())
        }
        ["use", name] => {
            library::find(services, name).await?;
            *lock(&services.next_role) = Some(Some(name.to_owned()));
            Ok(format!("From your next prompt on, you talk to the agent {name}."))
        }
        _ => {
            Err("It is /agents, /agents open ID, /agents use NAME or /agents use none.".to_owned())
        }
    }
}

pub async fn coordinator(services: &Arc<Services>, word: &str) -> Result<String, String> {
    match word {
        "" | "on" => agents(services, &format!("use {COORDINATOR}")).await,
        "off" => agents(services, "use none").await,
        _ => Err("It is /coordinator or /coordinator off.".to_owned()),
    }
}

pub fn tell(services: &Services, words: &str) -> Result<String, String> {
    let (name, text) = words.split_once(char::is_whitespace).ok_or("It is /tell AGENT MESSAGE.")?;
    mail::from_person(services, &*member(services, name)?, text.trim())?;
    Ok(format!("To {name}: {}", text.trim()))
}

pub fn background(services: &Services) -> Result<String, String> {
    let working = services.session().map(|session| session.crew.working()).unwrap_or_default();
    let moved = working
        .iter()
        .filter(|m| m.badge.parent.is_none() && !m.badge.is_for_skill && m.move_to_background());
    match Vec::from_iter(moved.map(|member| member.badge.label())).join(", ") {
        none if none.is_empty() => Err("The turn waits for no agent.".to_owned()),
        names => Ok(format!("Now in the background: {names}.")),
    }
}

pub async fn arguments(services: &Services, words: &[&str]) -> Vec<Completion> {
    match words {
        ["/agents"] => vec![
            Completion::new("open", "a transcript"),
            Completion::new("use", "as the main agent"),
        ],
        ["/agents", "use"] => {
            let kinds = library::all(services).await.into_iter();
            let kinds =
                kinds.map(|kind| Completion::new(kind.name(), shorten(&kind.description, 80)));
            kinds.chain([Completion::new("none", "Tandem's own")]).collect()
        }
        ["/agents", "open"] | ["/tell"] => {
            let agents =
                background::list(services).into_iter().filter(|one| one.kind == TaskKind::Agent);
            agents.rev().map(|one| Completion::new(one.id, one.title)).collect()
        }
        _ => Vec::new(),
    }
}

fn member(services: &Services, name: &str) -> Result<Arc<Member>, String> {
    services.session().ok_or("No agent has been started.")?.crew.find(name)
}

async fn list(services: &Services) -> String {
    let mut lines = vec!["Kinds of agent".to_owned()];
    for kind in library::all(services).await {
        lines.push(format!(
            "{} ({}): {}",
            kind.name(),
            kind.place.home,
            shorten(&kind.description, 100)
        ));
    }
    let role = services.session().and_then(|session| lock(&session.conversation).role.clone());
    lines.extend(role.map(|name| format!("\nYou are talking to {name}.")));
    let started = background::list(services);
    lines.extend((!started.is_empty()).then(|| "\nIn this conversation".to_owned()));
    for one in started {
        let cost = one.cost.map(|cost| format!(" · {cost}")).unwrap_or_default();
        let id =
            if one.title.starts_with(&one.id) { String::new() } else { format!("{} ", one.id) };
        let under = one.parent.map(|parent| format!(" · under {parent}")).unwrap_or_default();
        lines.push(format!("{id}{} · {}{cost}{under}", one.title, one.state));
    }
    lines.join("\n")
}
