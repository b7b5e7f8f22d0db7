//! Tells the model which servers there are, in a note whose size does not grow with their tools.

use std::io;

use tandem_text::shorten;

use crate::conversation::Record;
use crate::ports::mcp::{Server, State};
use crate::prompt::briefing::{self, Briefing};
use crate::turn::Turn;
use crate::{count, lock};

const OPEN: &str = "<mcp-servers>";
const CLOSE: &str = "</mcp-servers>";
/// For all the servers' lines, in bytes of JSON.
const ROOM: usize = 1300;
const LONGEST_INSTRUCTIONS: usize = 600;
const SHORTEST_INSTRUCTIONS: usize = 40;
const BETWEEN_LINES: usize = r#"\n"#.len();

/// Unless the history has said this already.
pub fn keep_informed(turn: &Turn) -> io::Result<()> {
    let servers = super::offered_to(turn);
    if servers.is_empty() {
        return Ok(());
    }
    let list = lines(&servers).join("\n");
    let is_known = briefing::all(&lock(&turn.session.conversation).history)
        .filter_map(|said| said.servers.as_ref())
        .last()
        == Some(&list);
    if is_known {
        return Ok(());
    }
    let text = format!("{OPEN}\n{list}\n{CLOSE}\n{}", turn.services.texts().mcp_servers);
    let briefing = Briefing { servers: Some(list), ..Briefing::default() };
    turn.record(Record::Briefed { text, briefing })
}

fn lines(servers: &[Server]) -> Vec<String> {
    let (mut lines, mut room) = (Vec::new(), ROOM);
    for line in servers.iter().map(heading) {
        let Some(rest) = room.checked_sub(line.len() + BETWEEN_LINES) else { break };
        room = rest;
        lines.push(line);
    }
    let talkers = servers.iter().filter(|server| !server.offer.instructions.is_empty()).count();
    let share = (room / talkers.max(1)).min(LONGEST_INSTRUCTIONS);
    for (line, server) in lines.iter_mut().zip(servers).filter(|_| share >= SHORTEST_INSTRUCTIONS) {
        // On one line and without tags, it cannot pass for another server's, or for Tandem's words.
        let words: Vec<_> = server.offer.instructions.split_whitespace().collect();
        let said = words.join(" ").replace('<', "‹").replace('"', "'").replace('\\', "/");
        if !said.is_empty() {
            *line += &shorten(&format!(" | {said}"), share);
        }
    }
    if lines.len() < servers.len() {
        lines.push(format!("… and {} more", servers.len() - lines.len()));
    }
    lines
}

fn heading(Server { prefix, state, offer, .. }: &Server) -> String {
    let state = match state {
        State::NeedsSignIn => "needs the person to sign in".to_owned(),
        // A call reconnects, so a lost connection is no news.
        _ if !offer.revision.is_empty() && offer.resources.is_empty() => {
            count(offer.tools.len(), "tool")
        }
        _ if !offer.revision.is_empty() => count(offer.tools.len(), "tool") + ", resources",
        State::Failed(_) => "failed".to_owned(),
        _ => "connecting".to_owned(),
    };
    format!("{prefix}*: {state}")
}
