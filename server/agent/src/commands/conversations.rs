//! Starting, finding, naming and copying conversations.

use std::sync::Arc;

use tandem_text::{printable, shorten};
use tokio_util::sync::CancellationToken;

use super::choices::list;
use crate::conversation::{Record, is_id, title_of};
use crate::hooks::lifecycle;
use crate::ports::{Listed, Store};
use crate::rewind::{self, Request};
use crate::services::Services;
use crate::time::ago;
use crate::{Completion, Event, count, off_thread, plan};

/// In bytes, of a prompt that a search has found, and of what comes before the word.
const EXCERPT: usize = 70;
const EXCERPT_LEAD: usize = 20;

pub async fn clear(services: &Arc<Services>) -> String {
    if let Some(session) = services.session() {
        lifecycle::end(services, &session, "clear").await;
    }
    services.close_conversation();
    services.events.send(Event::Conversation { id: None, history: Vec::new() });
    services.send_status();
    "Started a new conversation.".to_owned()
}

pub fn rename(services: &Services, words: &str) -> Result<String, String> {
    let session = services.session().ok_or("There is no conversation to name yet.")?;
    if words.is_empty() {
        return Err("Give the new title: /rename TITLE".to_owned());
    }
    let text = title_of(words);
    let stored = session.record(Record::Title { text: text.clone() });
    stored.map_err(|error| format!("The title cannot be stored: {error}"))?;
    Ok(format!("This conversation is now \"{text}\"."))
}

/// Opens the conversation with this id, or the only one with these words. Else it lists them.
pub async fn resume(services: &Arc<Services>, words: &str) -> Result<String, String> {
    let id = if is_id(words) {
        words.to_owned()
    } else {
        let found = find(services, words).await?;
        match found.as_slice() {
            [] if words.is_empty() => return Ok("This project has no conversations yet.".into()),
            [] => return Err(format!("No conversation has \"{words}\" in its title or prompts.")),
            [only] if !words.is_empty() => only.text.clone(),
            _ => {
                let all = count(found.len(), "conversation");
                return Ok(list(&format!("{all}. Choose with /resume ID, or by words:"), found));
            }
        }
    };
    switch_to(services, &id).await?;
    Ok(format!("Resumed conversation {id}."))
}

async fn switch_to(services: &Arc<Services>, id: &str) -> Result<(), String> {
    let left = services.session();
    services.resume(Some(id))?;
    if let Some(left) = left {
        lifecycle::end(services, &left, "resume").await;
    }
    Ok(())
}

/// The latest first. With no words, all.
pub async fn find(services: &Services, words: &str) -> Result<Vec<Completion>, String> {
    let (store, now) = (services.ports.store.clone(), services.ports.machine.now_ms());
    let (open, query) = (services.session().map(|s| s.log.id().to_owned()), words.to_lowercase());
    off_thread(move || {
        let mut all = store.list().map_err(|e| format!("Cannot list the conversations: {e}"))?;
        let is_named = |one: &Listed| one.title.to_lowercase() == query;
        if !query.is_empty() && all.iter().any(is_named) {
            all.retain(is_named);
        }
        let describe = |one: Listed| {
            let excerpt = matching(store.as_ref(), &one, &query)?;
            let is_open = open.as_ref() == Some(&one.id);
            let when = if is_open { "open now".to_owned() } else { ago(one.used_ms, now) };
            Some(Completion::new(one.id, format!("{} · {when}{excerpt}", one.title)))
        };
        Ok(all.into_iter().filter_map(describe).collect())
    })
    .await
}

/// `None` unless every word is in the title or a prompt. Else what shows why, if the title does not.
fn matching(store: &dyn Store, one: &Listed, query: &str) -> Option<String> {
    let title = one.title.to_lowercase();
    let missing: Vec<_> = query.split_whitespace().filter(|word| !title.contains(word)).collect();
    let Some(word) = missing.first() else { return Some(String::new()) };
    let prompts = store.prompts(&one.id);
    let lower = prompts.to_lowercase();
    if !missing.iter().all(|word| lower.contains(word)) {
        return None;
    }
    let mut lines = prompts.lines().zip(lower.lines());
    let (line, at) = lines.find_map(|(line, lower)| Some((line, lower.find(word)?)))?;
    let start = line.floor_char_boundary(at.saturating_sub(EXCERPT_LEAD));
    let lead = if start > 0 { "…" } else { "" };
    Some(format!(" · \"{lead}{}\"", printable(&shorten(&line[start..], EXCERPT))))
}

pub async fn fork(
    services: &Arc<Services>,
    prompt: &str,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let original =
        services.session().ok_or("There is no conversation to fork.")?.log.id().to_owned();
    let is_known = |number: usize| (1..=rewind::prompts(services).len()).contains(&number);
    if !prompt.is_empty() && !prompt.parse().is_ok_and(is_known) {
        return Err(format!("There is no prompt {prompt}. /rewind lists them."));
    }
    let id =
        services.ports.store.fork(&original).map_err(|error| format!("Cannot fork: {error}"))?;
    switch_to(services, &id).await?;
    if !prompt.is_empty() {
        rewind::rewind(services, Request::parse(&format!("{prompt} conversation"))?, cancel)
            .await?;
    }
    if let Some(fork) = services.session() {
        plan::copy(services, &fork)
            .await
            .map_err(|error| format!("The plan was not copied: {error}"))?;
    }
    Ok(format!("Now in {id}, a copy of {original}. The files are as they were."))
}
