//! The commands that there are, and `/help`.

use super::Timing::{self, AfterTurn, AtOnce, BesideTurn};
use crate::Completion;
use crate::prompt::templates::TEMPLATES;

/// Name, arguments, purpose and timing.
type Known = (&'static str, &'static str, &'static str, Timing);

#[rustfmt::skip]
const GROUPS: &[(&str, &[Known])] = &[
    ("Steer", &[
        ("plan", "[TEXT|open]", "plan before anything changes", BesideTurn),
        ("goal", "[CONDITION|pause|resume|clear]", "work until a condition is met", BesideTurn),
        ("init", "[WISHES]", "draft an AGENTS.md for this project", AfterTurn),
        ("skills", "[NAME [ARGUMENTS]]", "list the skills, or use one", BesideTurn),
        ("output-style", "[NAME]", "list or change the ways to write replies", BesideTurn),
        ("loop", "INTERVAL PROMPT", "repeat a prompt, such as every 10m", BesideTurn),
        ("stop", "ID", "end what runs in the background", BesideTurn),
    ]),
    ("Agents", &[
        ("agents", "[open ID|use NAME]", "list them, or open a transcript", BesideTurn),
        ("tell", "AGENT MESSAGE", "write to an agent, or resume it", BesideTurn),
        ("background", "", "stop waiting for the turn's agents", BesideTurn),
        ("worktrees", "[apply NAME]", "list them, or bring one's changes in", AfterTurn),
        ("coordinator", "[off]", "have the lead only direct workers", BesideTurn),
    ]),
    ("Review and undo", &[
        ("changes", "", "list the unreviewed changes", BesideTurn),
        ("keep", "[PATH[:LINE]|turn]", "keep unreviewed changes", BesideTurn),
        ("revert", "[PATH[:LINE]|turn]", "revert unreviewed changes", BesideTurn),
        ("undo", "[all]", "take back the last prompt and its changes", AfterTurn),
        ("redo", "", "take back the last undo or rewind", AfterTurn),
        ("rewind", "[N [files|conversation]]", "go back to before a prompt", AfterTurn),
    ]),
    ("Conversations", &[
        ("clear", "", "start a new conversation", AfterTurn),
        ("resume", "[ID|WORDS]", "list, search or open conversations", AfterTurn),
        ("rename", "TITLE", "give this conversation a title", BesideTurn),
        ("fork", "[N]", "go on in a copy, from before a prompt", AfterTurn),
        ("export", "[md|html|PATH]", "write it all to Markdown or HTML", AfterTurn),
    ]),
    ("Model and context", &[
        ("model", "[PROVIDER/ID]", "show or change the model", AtOnce),
        ("effort", "[LEVEL]", "show or change how hard it thinks", AtOnce),
        ("context", "", "show what fills its window", BesideTurn),
        ("compact", "[INSTRUCTIONS]", "replace the history with a summary", AfterTurn),
        ("memory", "[open [NAME]|forget NAME|consolidate|off|on]", "list or tend what it remembers", BesideTurn),
        ("cost", "", "show tokens, dollars and time", BesideTurn),
    ]),
    ("Permissions", &[
        ("mode", "[NAME]", "show or change what runs unasked", AtOnce),
        ("permissions", "[CALL]", "list the rules, or try a call on them", BesideTurn),
        ("hooks", "", "list the hooks", BesideTurn),
        ("mcp", "[NAME|reconnect|login]", "show or mend the MCP servers", BesideTurn),
        ("trust", "", "trust this folder's settings and servers", BesideTurn),
    ]),
    ("About", &[
        ("status", "", "show what this conversation runs with", BesideTurn),
        ("help", "[NAME]", "list the commands, or explain one", AtOnce),
    ]),
];

/// Templates too.
fn groups() -> impl Iterator<Item = (&'static str, Vec<Known>)> {
    let templates = TEMPLATES.iter().map(|t| (t.name, "[@PLACE] [TEXT]", t.purpose, AfterTurn));
    let commands = GROUPS.iter().map(|(heading, commands)| (*heading, commands.to_vec()));
    [("Work on code", templates.collect())].into_iter().chain(commands)
}

fn all() -> impl Iterator<Item = Known> {
    groups().flat_map(|(_, commands)| commands)
}

pub fn usual_name(name: &str) -> &str {
    if name == "new" { "clear" } else { name }
}

/// Any other name may be a skill, or a prompt of an MCP server.
pub fn timing(name: &str) -> Timing {
    all().find(|known| known.0 == name).map_or(BesideTurn, |known| known.3)
}

pub fn knows(name: &str) -> bool {
    all().any(|known| known.0 == name)
}

pub fn names() -> Vec<Completion> {
    all().map(|(name, _, purpose, _)| Completion::new(format!("/{name}"), purpose)).collect()
}

pub fn help(about: &str) -> Result<String, String> {
    if !about.is_empty() {
        let wanted = about.trim_start_matches('/');
        let known = all().find(|known| known.0 == usual_name(wanted));
        let (name, arguments, purpose, _) =
            known.ok_or_else(|| format!("{} /skills describes the skills.", unknown(wanted)))?;
        return Ok(format!("{}\n  {purpose}", format!("/{name} {arguments}").trim_end()));
    }
    let width = all().map(|known| known.0.len()).max().unwrap_or(0);
    let mut lines = vec!["/help NAME shows what a command takes.".to_owned()];
    for (heading, commands) in groups() {
        lines.push(format!("\n{heading}"));
        lines.extend(commands.iter().map(|known| format!("/{:width$} {}", known.0, known.2)));
    }
    lines.push("\nSkills are commands too: /skills lists them.".to_owned());
    Ok(lines.join("\n"))
}

pub fn unknown(name: &str) -> String {
    match all().find(|known| strsim::osa_distance(known.0, name) == 1) {
        Some((near, ..)) => format!("/{name} is not a command, but /{near} is. /help lists them."),
        None => format!("/{name} is not a command. /help lists them."),
    }
}
