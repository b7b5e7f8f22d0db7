//! Servers' prompts, as the slash commands `/mcp__SERVER__PROMPT`.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use tandem_text::printable;
use tokio_util::sync::CancellationToken;

use super::{Asker, Shown, find, owner};
use crate::ports::mcp::{self, Argument, Request, Server, State};
use crate::services::Services;
use crate::{Completion, Level, Prompt};

const COMPLETION_LIMIT: Duration = Duration::from_secs(2);

/// What is to go to the model. After a failure the person gets `typed` back.
pub async fn run(
    services: &Arc<Services>,
    command: &str,
    words: &str,
    typed: Prompt,
    cancel: &CancellationToken,
) -> Option<Prompt> {
    let expanded =
        cancel.run_until_cancelled(expand(services, command, words, typed.clone())).await;
    let give_up = |cause| {
        typed.hand_back(&services.events);
        services.events.notice(Level::Error, cause);
    };
    expanded.unwrap_or(Err("Cancelled.".to_owned())).map_err(give_up).ok()
}

/// The server's text goes as a note, so that a `/` or an `@` in it does nothing.
async fn expand(
    services: &Arc<Services>,
    command: &str,
    words: &str,
    mut typed: Prompt,
) -> Result<Prompt, String> {
    let (server, prompt) =
        find(services, services.ports.mcp.as_ref(), command, |server| prompt_of(server, command))
            .await?;
    let prompt = prompt.ok_or_else(|| {
        format!("/{command} is not a command. /mcp {} lists its prompts.", server.name)
    })?;
    let advise = |cause| format!("{cause} Write: {}", usage(&prompt));
    let arguments = &fill(&prompt.arguments, words).map_err(advise)?;
    let is_missing = |one: &&Argument| one.is_required && !arguments.contains_key(&one.name);
    if let Some(missing) = prompt.arguments.iter().find(is_missing) {
        return Err(advise(format!("The argument {} is missing.", missing.name)));
    }
    let session = &services.session_or_new().map_err(|error| error.to_string())?;
    let asker = Asker { services, session, server: &server.name, call_id: None };
    let request = Request::Prompt { name: &prompt.own_name, arguments };
    let reply = services.ports.mcp.request(&server.name, request, &asker).await?;
    let Shown { text, images } = Shown::of(services, session, reply, usize::MAX).await;
    typed.notes.push(format!("/{command} means:\n{text}"));
    typed.images.extend(images);
    Ok(Prompt { is_plain: true, ..typed })
}

pub fn usage(prompt: &mcp::Prompt) -> String {
    let argument = |Argument { name, is_required }: &Argument| match is_required {
        true => format!(" {name}"),
        false => format!(" [{name}]"),
    };
    format!("/{}{}", prompt.command, prompt.arguments.iter().map(argument).collect::<String>())
}

pub fn names(services: &Services) -> Vec<Completion> {
    let servers = services.ports.mcp.servers();
    let prompts = servers.iter().flat_map(|server| &server.offer.prompts);
    prompts.map(|p| Completion::new(format!("/{}", p.command), &p.description)).collect()
}

/// What the server suggests for the argument that follows `start`.
pub async fn arguments(services: &Services, start: &str) -> Option<Vec<Completion>> {
    let (command, words) = start.split_once(' ').unwrap_or((start, ""));
    let command = command.strip_prefix('/')?;
    let server = owner(services, command).filter(|server| server.state == State::Connected)?;
    let prompt = prompt_of(&server, command)?;
    let earlier = &fill(&prompt.arguments, words).ok()?;
    let next = prompt.arguments.iter().find(|argument| !earlier.contains_key(&argument.name))?;
    let request = Request::Complete { prompt: &prompt.own_name, argument: &next.name, earlier };
    let reply = services.ports.mcp.request(&server.name, request, &());
    let reply = tokio::time::timeout(COMPLETION_LIMIT, reply).await.ok()?.ok()?;
    let quoted = |value: &str| match value.contains(' ') {
        true => format!("\"{value}\""),
        false => value.to_owned(),
    };
    Some(
        reply.texts().map(|value| Completion::new(printable(&quoted(value)), &next.name)).collect(),
    )
}

fn prompt_of(server: &Server, command: &str) -> Option<mcp::Prompt> {
    server.offer.prompts.iter().find(|prompt| prompt.command == command).cloned()
}

/// Words go to the arguments in order, or by `name=value`. The last argument takes all the rest.
fn fill(arguments: &[Argument], words: &str) -> Result<Map<String, Value>, String> {
    let (mut filled, mut rest) = (Map::new(), words.trim());
    while !rest.is_empty() {
        let mut open = arguments.iter().map(|one| &one.name).filter(|n| !filled.contains_key(*n));
        let named = open.clone().find_map(|n| Some((n, rest.strip_prefix(n)?.strip_prefix('=')?)));
        let is_last = open.clone().count() == 1;
        let (name, text) =
            named.or(open.next().map(|name| (name, rest))).ok_or("Too many arguments.")?;
        let (value, after) = match text.strip_prefix('"').and_then(|text| text.split_once('"')) {
            Some((quoted, after)) if !is_last || after.is_empty() => (quoted, after),
            _ if is_last => (text, ""),
            _ => text.split_once(char::is_whitespace).unwrap_or((text, "")),
        };
        filled.insert(name.clone(), value.into());
        rest = after.trim_start();
    }
    Ok(filled)
}
