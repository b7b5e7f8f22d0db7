//! Resources, as `@server:uri` in a prompt.

use super::{Asker, Shown, offered};
use crate::ports::mcp::{Request, Server};
use crate::prompt::mentions::reference;
use crate::services::Services;
use crate::turn::Turn;
use crate::{Completion, Level};

/// By its own name, or by the one in its tools' names.
pub fn among(servers: Vec<Server>, name: &str) -> Option<Server> {
    let id = name.trim_start_matches("mcp__").trim_end_matches(['_', '*']);
    let is_meant = |server: &Server| server.name == name || server.prefix == format!("mcp__{id}__");
    servers.into_iter().find(is_meant)
}

fn server(services: &Services, name: &str) -> Option<Server> {
    among(offered(services), name)
}

/// `None` if the mention names no server, or the server cannot give it.
pub async fn attach(turn: &Turn, mention: &str) -> Option<Shown> {
    let Turn { services, session, .. } = turn;
    let (name, uri) = mention.split_once(':').filter(|(_, uri)| uri.contains(':'))?;
    let server = server(services, name)?;
    let asker = Asker { services, session, server: &server.name, call_id: None };
    match services.ports.mcp.request(&server.name, Request::Read { uri }, &asker).await {
        Ok(reply) => Some(Shown::of(services, session, reply, turn.largest_result()).await),
        Err(cause) => {
            services.events.notice(Level::Warning, format!("{mention} was not attached. {cause}"));
            None
        }
    }
}

/// So that no `@` in `text` attaches a resource. Only the person's own mention may read one
/// without rules and approvals.
pub fn unmentioned(services: &Services, text: &str) -> String {
    let mut plain = text.to_owned();
    for (at, _) in text.match_indices('@') {
        let line = text[at + 1..].trim_start_matches('"').lines().next().unwrap_or_default();
        if line.split_once(':').is_some_and(|(name, _)| server(services, name).is_some()) {
            plain.replace_range(at..=at, " ");
        }
    }
    plain
}

pub fn completions(services: &Services) -> Vec<Completion> {
    let mut items = Vec::new();
    for Server { name, offer, .. } in offered(services) {
        for resource in &offer.resources {
            let label = format!("{name}:{}", resource.uri);
            // The person goes on from where a template's first blank is.
            let fixed = label.split('{').next().filter(|_| resource.is_template).unwrap_or(&label);
            let text = reference(fixed, None);
            items.push(Completion { text, ..Completion::new(label, &resource.description) });
        }
    }
    items
}
