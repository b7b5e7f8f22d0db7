//! Front matter, instruction imports, and a skill's arguments.

// These three are private to the agent, and need nothing else of it.
#[path = "../../../server/agent/src/skills/arguments.rs"]
mod arguments;
#[path = "../../../server/agent/src/prompt/instructions/markdown.rs"]
mod instructions;
#[path = "../../../server/agent/src/skills/template.rs"]
mod template;

use std::path::Path;

use serde_json::Value;
use tandem_agent::front_matter::split;
use tandem_agent::skills::{Variables, inspect};
use tandem_policy::redirection_targets;

use arguments::Arguments;
use template::{Piece, pieces};

/// Each would write the file `hit` if it got out of one kind of quoting.
const ESCAPES: [&str; 6] =
    ["x;>hit;", "x';>hit;'", "x\";>hit;\"", "x$(>hit)", "x`>hit`", "x\\\";>hit;#"];

pub fn file(text: &str) {
    let (fields, body) = split(text);
    assert!(text.ends_with(body));
    if !text.contains('\r') {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(split(&windows), (fields, &*body.replace('\n', "\r\n")));
    }
    let _ = inspect(Path::new("/SKILL.md"), text);

    // What is quoted is read as it stands. YAML has its own ideas of some rarer characters.
    let value = text.replace(|c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{feff}'..='\u{ffff}'), "");
    let quoted = format!("---\nkey: {}\n---\n", Value::from(&*value));
    assert_eq!(split(&quoted).0.get("key"), Some(&Value::from(value)));

    let kept = instructions::without_comments(text);
    assert!(kept.len() <= text.len());
    let unescaped = kept.replace("\\ ", " ");
    for path in instructions::imports(&kept) {
        assert!(kept.contains(&path) || unescaped.contains(&path), "{path:?} is made up");
    }
}

pub fn arguments([body, typed]: [&str; 2]) {
    let (names, variables): (_, Variables) =
        (["A".into(), "A-B".into()], vec![("DIR".into(), "/x y".into())]);
    let fill = |body: &[Piece], typed| Arguments::new(typed, &names, &variables).fill(body);
    let commands = |pieces: &[Piece]| pieces.iter().filter(|piece| piece.is_command).count();
    let written = pieces(body);
    if let Ok(filled) = fill(&written, typed) {
        assert_eq!(commands(&filled), commands(&written));
    }
    // With no small letters, the author's text names no program that would run its argument.
    let text = format!("echo {}", body.replace(|c: char| c.is_ascii_lowercase(), ""));
    let command = [Piece { text, is_command: true }];
    for filled in ESCAPES.into_iter().flat_map(|escape| fill(&command, escape)) {
        let written = redirection_targets(&filled[0].text);
        assert!(!written.contains(&"hit".into()), "{command:?} became {filled:?}");
    }
}
