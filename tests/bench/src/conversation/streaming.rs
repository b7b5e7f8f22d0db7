//! A reply that comes four bytes at a time, through each front end and in each protocol.

use std::time::Duration;

use serde_json::{Value, json};
use tandem_harness::{Project, Protocol, Reply, Setup, eventually};

use super::play::play;
use super::{LINEAR, code};
use crate::acp::Acp;
use crate::measure::row;
use crate::usage::Usage;
use crate::{BYPASS, Bench};

/// 3,000 tokens and 30,000.
const BYTES: [usize; 2] = [12_000, 120_000];
const END: &str = "That is all.";

/// Plays a turn of one reply. Returns the processor time, and what the person was shown.
type FrontEnd = fn(&Project, Reply) -> (Duration, String);

const FRONT_ENDS: [(&str, FrontEnd); 5] = [
    ("`run`", text),
    ("`run --output stream-json`", stream_json),
    ("`lsp` with a plugin", plugin),
    ("`lsp` with the chat file", chat_file),
    ("`acp`", acp),
];

pub fn run(bench: &Bench) {
    let texts = BYTES.map(|bytes| code(bench, bytes) + END);
    let compare = |what: String, time: &dyn Fn(&str) -> Duration| {
        let [short, long] = texts.each_ref().map(|text| time(text));
        row(&format!("CPU of 30,000 tokens, against 3,000: {what}"), long, short, LINEAR);
    };
    let words = |project: Project, front_end: FrontEnd, text: &str| {
        let (time, shown) = front_end(&project, Reply::text(text).in_tokens());
        assert!(shown.len() >= text.len() && shown.contains(END), "the reply was not shown");
        time
    };
    let call = |project: Project, front_end: FrontEnd, text: &str| {
        let (time, _) = front_end(&project, Reply::write("new.txt", text).in_tokens());
        assert!(project.read("new.txt") == text, "the file was not written");
        time
    };
    for (name, front_end) in FRONT_ENDS {
        compare(format!("a reply, {name}"), &|text| words(bench.project(), front_end, text));
        compare(format!("a call, {name}"), &|text| call(bench.project(), front_end, text));
    }
    for protocol in [Protocol::Chat, Protocol::Responses, Protocol::Gemini, Protocol::Ollama] {
        let project = || Project::speaking(protocol, bench.project().binary());
        compare(format!("a reply, {protocol:?}"), &|all| words(project(), text, all));
        // The others send a call whole.
        if matches!(protocol, Protocol::Chat | Protocol::Responses) {
            compare(format!("a call, {protocol:?}"), &|all| call(project(), text, all));
        }
    }
}

fn text(project: &Project, reply: Reply) -> (Duration, String) {
    let played = play(project, &[], [reply]);
    (played.cpu, played.finished.stdout)
}

fn stream_json(project: &Project, reply: Reply) -> (Duration, String) {
    let played = play(project, &["--output", "stream-json"], [reply]);
    (played.cpu, joined(&played.finished.events("text"), "/delta"))
}

fn plugin(project: &Project, reply: Reply) -> (Duration, String) {
    script(project, reply);
    let editor = Setup::plugin().mode(BYPASS).start(project);
    let before = Usage::of(&editor);
    editor.prompt("Go.");
    // A wait for the event would look through all of them at each one.
    eventually("the turn to end", || editor.has_next_event("turnEnded").then_some(()));
    (Usage::of(&editor).since(&before).0, joined(&editor.events("text"), "/delta"))
}

fn chat_file(project: &Project, reply: Reply) -> (Duration, String) {
    script(project, reply);
    let editor = Setup::plain().mode(BYPASS).start(project);
    editor.execute("tandem.chat", json!([])).expect("the chat opens");
    let uri = editor.next_message("window/showDocument")["uri"].take();
    let chat = uri.as_str().and_then(|uri| uri.strip_prefix("file://")).expect("a file");
    editor.open(chat);
    let before = Usage::of(&editor);
    editor.prompt("Go.");
    editor.finish_turn();
    let is_whole = |text: &String| text.contains(END) || text.contains("Done.");
    let shown = eventually("the chat to catch up", || Some(editor.text(chat)).filter(is_whole));
    (Usage::of(&editor).since(&before).0, shown)
}

fn acp(project: &Project, reply: Reply) -> (Duration, String) {
    script(project, reply);
    let mut client = Acp::start(project);
    let before = Usage::of_process(client.server_id());
    client.prompt("Go.");
    let updates = client.finish_turn();
    let time = Usage::of_process(client.server_id()).since(&before).0;
    (time, joined(&updates, "/params/update/content/text"))
}

fn script(project: &Project, reply: Reply) {
    project.model.script([reply]);
    project.model.otherwise(|_| Reply::text("Done."));
}

fn joined(events: &[Value], pointer: &str) -> String {
    events.iter().filter_map(|event| event.pointer(pointer)?.as_str()).collect()
}
