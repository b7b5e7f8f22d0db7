//! 10,000 seeded keystrokes, anywhere, while the agent edits and its edits are kept and reverted.
//!
//! Each character that the person types is a different one from the private-use areas, and the
//! agent writes only ASCII. So no edit from the server may change the person's characters or their
//! order.

use serde_json::{Value, json};
use tandem_harness::{Editor, Reply, Setup, eventually};

use crate::scenario::*;

const KEYSTROKES: usize = 10_000;
const ROUNDS: usize = 200;
/// Beyond this many bytes most keys are Backspace, so that typing and edits keep meeting.
const USUAL_SIZE: usize = 1500;

struct Person<'e> {
    editor: &'e Editor<'e>,
    state: u64,
    keystrokes: usize,
    characters: u32,
    /// The agent leaves line breaks alone, so they are checked like the person's other characters.
    owns_breaks: bool,
}

impl Person<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    /// By turns one and two UTF-16 units long.
    fn new_character(&mut self) -> char {
        self.characters += 1;
        let area = [0xE000, 0xF0000][self.characters as usize % 2];
        char::from_u32(area + self.characters / 2).unwrap()
    }

    fn is_own(&self, character: char) -> bool {
        !character.is_ascii() || (character == '\n' && self.owns_breaks)
    }

    fn own_in(&self, text: &str) -> String {
        text.chars().filter(|character| self.is_own(*character)).collect()
    }

    /// Edits are held, so this is the only way in which the server can change the buffer.
    fn let_edit_in(&self) {
        let before = self.editor.text("a.txt");
        self.editor.answer_held_edit();
        let after = self.editor.text("a.txt");
        if self.own_in(&before) != self.own_in(&after) {
            let only = |text: &str, other: &str| {
                let lines = text.lines().filter(|line| !other.lines().any(|same| same == *line));
                lines.collect::<Vec<_>>().join("\n")
            };
            let (was, is) = (only(&before, &after), only(&after, &before));
            panic!("after keystroke {}, the server changed\n{was:?} to\n{is:?}", self.keystrokes);
        }
    }

    /// Backspace, Enter or a character.
    fn press(&mut self) {
        let text = self.editor.text("a.txt");
        let mut at = text.floor_char_boundary(self.below(text.len() + 1));
        // Half of the keys aim at ASCII, since the person's own characters come to outnumber it.
        if self.below(2) == 0 {
            at += text[at..].find(|c: char| c.is_ascii_alphanumeric()).unwrap_or(0);
            at = text.floor_char_boundary(at + self.below(4));
        }
        let (place, key) = match self.below(if text.len() > USUAL_SIZE { 12 } else { 30 }) {
            0..8 => (text.floor_char_boundary(at.saturating_sub(1))..at, String::new()),
            11 | 12 => (at..at, "\n".to_owned()),
            _ => (at..at, self.new_character().to_string()),
        };
        self.editor.splice("a.txt", &key, |_| place);
        self.keystrokes += 1;
    }

    /// Inserts, replaces or deletes the ASCII that follows one of the person's characters.
    fn agents_edit(&mut self, alphabet: &str) -> Reply {
        let text = self.editor.text("a.txt");
        let anchors: Vec<_> = text.match_indices(|c: char| !c.is_ascii()).collect();
        let (at, anchor) = anchors[self.below(anchors.len())];
        let rest = &text[at + anchor.len()..];
        let old = &rest[..rest.find(|c| self.is_own(c)).unwrap_or(rest.len())];
        let mut new = anchor.to_owned();
        for _ in 0..self.below(12) {
            new.push(match self.below(8) {
                0 if !self.owns_breaks => '\n',
                1 => ' ',
                _ => alphabet.as_bytes()[self.below(alphabet.len())].into(),
            });
        }
        Reply::edit("a.txt", &format!("{anchor}{old}"), &new)
    }

    fn selector(&mut self, uri: &str) -> Value {
        let latest = self.editor.text("a.txt");
        let lines = latest.lines().enumerate();
        let is_agents = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit();
        let lines: Vec<_> = lines.filter(|(_, line)| line.contains(is_agents)).collect();
        match self.below(8) {
            0 => json!({"uri": uri}),
            3.. if !lines.is_empty() => {
                json!({"uri": uri, "line": lines[self.below(lines.len())].0})
            }
            _ => json!({"turn": "last"}),
        }
    }

    /// Answers edits, typing first for some so that they are stale, until an event comes.
    fn until(&mut self, kind: &str) -> Value {
        eventually(kind, || {
            while self.editor.has_held_edit() {
                if self.below(3) == 0 {
                    self.press();
                }
                self.let_edit_in();
            }
            self.editor.has_next_event(kind).then(|| self.editor.next_event(kind))
        })
    }
}

fn interleave(seed: u64, encoding: &'static str, owns_breaks: bool) {
    let project = project();
    let setup = Setup::plugin().mode("acceptEdits").encodings(&[encoding]);
    let editor = editing(&project, setup);
    let (editor, uri) = (&editor, project.uri("a.txt"));
    let mut person = Person { editor, state: seed, keystrokes: 0, characters: 0, owns_breaks };
    let start: String =
        (0..60).map(|_| format!("{}some words\n", person.new_character())).collect();
    editor.type_after("a.txt", "", &start);
    editor.hold_edits();

    let mut outcomes = Vec::new();
    for round in 1..=ROUNDS {
        // The second half writes digits and keeps nothing, so none may be left in the end.
        let may_keep = round <= ROUNDS / 2;
        let (edits, decides) = [(true, false), (false, true), (true, true)][person.below(3)];
        if edits {
            let alphabet = if may_keep { "ABC" } else { "123" };
            let reply = (0..4).fold(Reply::empty(), |all, _| all.and(person.agents_edit(alphabet)));
            // A conversation for each turn keeps the requests small. The marks must outlast them.
            editor.prompt("/new");
            editor.next_event("notice");
            begin(&project, editor, [reply.fresh_prefix()]);
        }
        if decides {
            let keeps = may_keep && person.below(2) == 0;
            let command = if keeps { "tandem.keep" } else { "tandem.revert" };
            editor.execute(command, json!([person.selector(&uri)])).unwrap();
        }
        (0..person.below(10)).for_each(|_| person.press());
        if edits {
            assert_eq!(person.until("turnEnded")["reason"], "done");
        }
        if decides {
            outcomes.push(person.until("notice"));
        }
        while person.keystrokes < round * KEYSTROKES / ROUNDS {
            person.press();
        }
    }
    editor.execute("tandem.revert", json!([])).unwrap();
    assert_eq!(person.until("notice")["level"], "info");
    let text = editor.text("a.txt");
    let left: Vec<_> = text.lines().filter(|line| line.contains(['1', '2', '3'])).collect();
    assert!(left.is_empty(), "the agent's text outlasted a revert of everything: {left:?}");

    let outcomes = column(&outcomes, "text");
    let count = |word| outcomes.iter().filter(|outcome| outcome.starts_with(word)).count();
    let landed = editor.events("toolEnded").iter().filter(|call| call["ok"] == true).count();
    let done = (landed, count("Kept"), count("Reverted"));
    assert!(done.0 > 300 && done.1 > 10 && done.2 > 40, "too little was interleaved: {done:?}");
}

#[test]
fn no_typed_character_or_line_break_is_lost_or_moved() {
    interleave(1, "utf-16", true);
}

#[test]
fn no_typed_character_is_lost_or_moved_while_the_agent_adds_and_removes_lines() {
    interleave(2, "utf-8", false);
}
