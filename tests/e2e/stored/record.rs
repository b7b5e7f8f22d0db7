//! The story that a sample is recorded from.

use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};

use tandem_harness::{Editor, Setup, eventually};

use super::*;
use crate::acp::client::Client;
use crate::mcp::oauth::with_browser;
use crate::mcp::{Listening, manage};
use crate::window::{SMALL, enforce, filler};

/// A GIF of one pixel.
const PICTURE: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[test]
#[ignore = "it writes a new sample: cargo test --workspace --test e2e -- --ignored record"]
fn record() {
    let project = with_browser();
    lay_out(&project);
    let server = Listening::serve(&project, "guarded.js", &[], "http");
    succeeds(manage(&project, &["login", "s"]));
    project.settings(json!({"models": {SMALL[0]: {"contextWindow": 16_000}}}));
    let install = ["plugin", "install", "../kit", "--yes"];
    succeeds(project.start(project.tandem().args(install), "").finish());
    succeeds(project.run(&["/trust"]));

    let journal = a_write_in_place(&project);
    over_acp(&project);
    in_an_editor(&project);
    past_the_window(&project);

    let mut all = Files::from([("data/journal/write-1".to_owned(), journal)]);
    for (top, folder) in [("data", project.data()), ("project", project.root())] {
        let named = |(name, bytes)| (format!("{top}/{name}"), bytes);
        all.extend(files(&folder).into_iter().map(named));
    }
    let sample = samples_folder().join(env!("CARGO_PKG_VERSION"));
    assert!(!sample.exists(), "this version has its sample");
    let pairs = words(&project, &server.port).map(|(word, real)| (real, word));
    for (name, bytes) in replaced(&all, &pairs) {
        project.write(sample.join(name).to_str().unwrap(), bytes);
    }
}

fn lay_out(project: &Project) {
    let hooks = json!({"hooks": hook("UserPromptSubmit", "", "echo From the kit.")});
    for (file, text) in [
        ("a.txt", "one\n"),
        ("b.txt", "kept\r\n"),
        ("hedge.txt", "wild\n"),
        (".tandem/settings.json", r#"{"env": {"CROP": "quinces"}}"#),
        ("../kit/skills/graft/SKILL.md", "---\ndescription: Grafts\n---\nCut at a slant."),
        ("../kit/hooks/hooks.json", &hooks.to_string()),
    ] {
        project.write(file, text);
    }
    project.write("dot.gif", PICTURE);
    for arguments in [&["init", "-q", "-b", "main"][..], &["add", "."], &["commit", "-qm", "First"]]
    {
        project.git(arguments);
    }
}

/// A journal's entry lasts only as long as its write, so it is caught from another thread.
fn a_write_in_place(project: &Project) -> Vec<u8> {
    let (journal, has_ended) = (project.data().join("journal"), AtomicBool::new(false));
    let catch = || {
        let is_write = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().contains("write");
        let open =
            || fs::File::open(fs::read_dir(&journal).ok()?.flatten().find(is_write)?.path()).ok();
        let mut tries = std::iter::repeat_with(open);
        tries.find(|entry| entry.is_some() || has_ended.load(Ordering::Relaxed))?
    };
    project.write("linked.txt", "old text\n");
    fs::hard_link(project.path("linked.txt"), project.path("../twin.txt")).unwrap();
    let entry = std::thread::scope(|scope| {
        let catcher = scope.spawn(catch);
        let write = [Reply::read("linked.txt"), Reply::edit("linked.txt", "old text", "NEW TEXT")];
        project.model.script(write.into_iter().chain([done()]));
        project.run(&["Shout.", "--mode", BYPASS]);
        has_ended.store(true, Ordering::Relaxed);
        catcher.join().unwrap()
    });
    let mut bytes = Vec::new();
    entry.expect("the write was missed: record again").read_to_end(&mut bytes).unwrap();
    bytes
}

fn over_acp(project: &Project) {
    let client = Client::start(project);
    let session = client.session(BYPASS);
    project.model.script([done().fresh_prefix()]);
    session.finish(session.prompt("Hello from afar."));
    client.quit();
}

fn in_an_editor(project: &Project) {
    let editor = editing(project, Setup::plugin().mode(BYPASS));
    let say = |prompt: &str, replies: Vec<Reply>| {
        project.model.script(replies.into_iter().chain([done()]).map(Reply::fresh_prefix));
        editor.prompt(prompt);
        let results = finish(project, &editor).all_results();
        assert!(results.iter().all(|result| !result.is_error), "{results:?}");
    };
    let call = Reply::call;
    let memory = project.data().join(format!("memory/project-{}", words(project, "0")[1].1));
    let note = "---\nname: Frost\ndescription: When frost comes to the orchard\ntype: project\n---\n\
        Cover the saplings in May.\n";
    let stale = "The block is bound to a different conversation";
    say(
        "Plan the orchard, with crème and 梨.",
        vec![
            Reply::thinking("A thought.").and_redacted_thinking().and(Reply::read("dot.gif")),
            Reply::error(400, "invalid_request_error", stale),
            Reply::write(memory.join("frost.md").to_str().unwrap(), note),
            call("Skill", json!({"skill": "kit:graft"})),
            call("TodoWrite", json!({"todos": [{"content": "Water", "status": "pending"}]})),
        ],
    );
    for command in ["/output-style explanatory", "/permissions deny Bash(fell *)"] {
        slash(&editor, command);
    }
    slash(&editor, &format!("/rename {TITLE}"));
    say("/plan A pond", vec![]);
    slash(&editor, &format!("/mode {BYPASS}"));
    say("/goal --check true it rains", vec![]);
    slash(&editor, "/agents use general-purpose");
    say("Look around.", vec![]);
    slash(&editor, "/agents use none");
    with_others(project, &editor, say);

    say("A mistake.", vec![Reply::write("wrong.txt", "wrong\n")]);
    for command in ["/undo", "/redo", "/undo", "/keep"] {
        slash(&editor, command);
    }
    let edit = Reply::edit("a.txt", "one", "two");
    say("Harvest.", vec![Reply::read("a.txt"), edit, Reply::bash("rm b.txt; echo new > c.txt")]);
    let review = |name: &String| name.contains(&words(project, "0")[2].1);
    eventually("the marks to be stored", || files(&project.data()).into_keys().find(review));
}

fn with_others(project: &Project, editor: &Editor, say: impl Fn(&str, Vec<Reply>)) {
    let call = Reply::call;
    let gate = project.model.gate();
    project.model.agent("Count the trees.", [Reply::text("Seven.").held(&gate)]);
    let prune = [Reply::read("hedge.txt"), Reply::edit("hedge.txt", "wild", "neat")];
    project.model.agent(AGENT_TASK, prune.into_iter().chain([Reply::text("It is neat.")]));
    let gardener =
        json!({"subagent_type": "general-purpose", "name": "gardener", "prompt": AGENT_TASK});
    say(
        "Share the work.",
        vec![
            call("Agent", json!({"prompt": "Count the trees.", "run_in_background": true})),
            call("Agent", gardener),
            call("EnterWorktree", json!({"name": "try"})),
            call("ExitWorktree", json!({})),
            call("TeamCreate", json!({"team_name": "crew"})),
            call("TaskCreate", json!({"subject": "Dig"})),
            call("TaskCreate", json!({"subject": "Plant", "blockedBy": [1]})),
            call("TaskUpdate", json!({"taskId": "1", "status": "completed"})),
        ],
    );
    project.model.script([done()]);
    gate.open();
    editor.finish_turn();
}

/// Reads until results are cleared, and then talks until notes have taken the place of the past.
fn past_the_window(project: &Project) {
    project.write("../long.txt", filler("long", 30_000));
    let (earlier, data) = (project.logs(), project.data().join("projects"));
    let mut steps = 0..;
    enforce(project, 16_000, true, move |_| {
        let is_new = |name: &String| !earlier.iter().any(|log| name.contains(id_of(log)));
        let logs = files(&data).into_iter().filter(|(name, _)| is_new(name));
        let stored = String::from_iter(logs.map(|(_, bytes)| String::from_utf8(bytes).unwrap()));
        let (has, step) =
            (|kind| stored.contains(&format!(r#""type":"{kind}""#)), steps.next().unwrap());
        if !has("trimmed") {
            let page = json!({"file_path": "../long.txt", "offset": 1 + step * 25, "limit": 25});
            Reply::call("Read", page)
        } else if !has("compacted") {
            Reply::text(&filler("talk", 1200)).and(Reply::bash("true"))
        } else {
            done()
        }
    });
    succeeds(project.run(&["Tell me about the frost.", "--model", SMALL[0], "--mode", BYPASS]));
}
