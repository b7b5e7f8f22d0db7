//! Tells the model which skills it can use: in the prefix, and in a note for those found later.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::definition::Skill;
use super::folders::Home;
use super::library;
use super::usage::Usage;
use crate::conversation::Record;
use crate::lock;
use crate::prompt::briefing::{self, Briefing};
use crate::prompt::texts::fill;
use crate::turn::Turn;

/// On the low side for English, and right for Chinese.
const BYTES_A_TOKEN: u64 = 3;

/// What a prefix or a note has dealt with.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    /// With those that there was no room for.
    names: Vec<String>,
    bytes: usize,
}

/// A quarter of the room is kept for later finds.
pub async fn at_start(turn: &Turn, is_lean: bool) -> (String, Listed) {
    turn.session.skills.look_around(turn, turn.session.seen.paths());
    present(turn, offered(turn, is_lean).await, room(turn) / 4 * 3).await
}

/// Appends the instructions of skills that were just called, and lists those that are new.
pub async fn keep_informed(turn: &Turn, newcomers: Vec<PathBuf>) -> io::Result<()> {
    let session = &turn.session;
    session.skills.take_called().into_iter().try_for_each(|record| turn.record(record))?;
    if !session.skills.look_around(turn, newcomers) {
        return Ok(());
    }
    let (told, is_lean) = {
        let history = &lock(&session.conversation).history;
        let told: Vec<_> = briefing::all(history).map(|said| said.skills.clone()).collect();
        (told, history.prefix.as_ref().is_some_and(|prefix| prefix.basis.is_lean))
    };
    let mut new = offered(turn, is_lean).await;
    new.retain(|skill| !told.iter().any(|listed| listed.names.contains(&skill.place.name)));
    let left = room(turn).saturating_sub(told.iter().map(|listed| listed.bytes).sum());
    match present(turn, new, left).await {
        (text, _) if text.is_empty() => Ok(()),
        (text, skills) => {
            let briefing = Briefing { skills, ..Briefing::default() };
            turn.record(Record::Briefed { text, briefing })
        }
    }
}

/// Those that the model may call.
pub async fn offered(turn: &Turn, is_lean: bool) -> Vec<Arc<Skill>> {
    let Turn { services, session, .. } = turn;
    if !session.has_tool("Skill") || !services.policy().offers("Skill") {
        return Vec::new();
    }
    let (roots, touched) = (services.workspace.roots(), session.skills.touched());
    let for_model = library::all(services).await.into_iter().filter(|skill| skill.is_for_model);
    let (mut skills, waiting): (Vec<_>, _) =
        for_model.partition(|skill| skill.is_relevant(&roots, &touched));
    session.skills.note_waiting(waiting);
    skills.retain(|skill| !(is_lean && matches!(skill.place.home, Home::BuiltIn(_))));
    skills
}

/// In bytes, for all listings together: 1% of the window.
fn room(turn: &Turn) -> usize {
    (turn.window() / 100 * BYTES_A_TOKEN) as usize
}

async fn present(turn: &Turn, mut skills: Vec<Arc<Skill>>, room: usize) -> (String, Listed) {
    let (services, form) = (&turn.services, turn.services.texts().skills);
    let room = room.saturating_sub(form.len());
    if skills.iter().any(|skill| !matches!(skill.place.home, Home::BuiltIn(_))) {
        let (usage, now) = (Usage::read(services).await, services.ports.machine.now_ms());
        skills.sort_by(|a, b| usage.score(b.name(), now).total_cmp(&usage.score(a.name(), now)));
    }
    let lines = lines(&skills, room);
    let text = match lines.trim_end() {
        "" => String::new(),
        lines => fill(form, [("skills", lines)]),
    };
    let names = skills.iter().map(|skill| skill.place.name.clone()).collect();
    let listed = Listed { names, bytes: text.len() };
    (text, listed)
}

/// The first get descriptions. Up to a third of the room is held back for the names of the rest.
fn lines(skills: &[Arc<Skill>], room: usize) -> String {
    let bare = |skill: &Arc<Skill>| format!("{}\n", skill.name());
    let (mut lines, mut names_left) =
        (String::new(), skills.iter().map(bare).collect::<String>().len());
    for skill in skills {
        names_left -= bare(skill).len();
        let full = format!("{}: {}\n", skill.name(), skill.description);
        if lines.len() + full.len() + names_left.min(room / 3) <= room {
            lines += &full;
        } else if lines.len() + bare(skill).len() <= room {
            lines += &bare(skill);
        }
    }
    lines
}
