//! What a newer Tandem has stored is refused, and stays as it is.

use tandem_harness::{Finished, Setup};

use super::*;
use crate::acp::client::Client;
use crate::mcp::{Listening, manage};

const REFUSAL: &str = "it is in format 99, from a newer Tandem. This one reads format 1.";
/// In today's formats this would be damage, with a torn last line.
pub const NEWER: &[u8] = b"{\"layout\": [], \"format\": 99}\n\xff\0 and no end";

fn sample() -> Project {
    unpacked(&samples()[0])
}

/// With `file` in a newer format, `act` changes nothing in its folder, and returns what was said.
#[track_caller]
fn assert_refused(file: &Path, act: impl FnOnce() -> String) {
    fs::write(file, NEWER).unwrap();
    let before = files(file.parent().unwrap());
    assert_has(&act(), &[REFUSAL]);
    assert!(files(file.parent().unwrap()) == before, "something has changed beside {file:?}");
}

#[track_caller]
fn fails(run: Finished) -> String {
    assert_eq!(run.code, Some(1), "{run:?}");
    run.stdout + &run.stderr
}

#[test]
fn a_log() {
    let project = sample();
    let log = main_log(&project);
    assert_refused(&log, || fails(project.run(&["More.", "--resume", id_of(&log)])));
    assert_refused(&log, || fails(project.run(&["/undo", "--continue"])));
}

#[test]
fn an_agents_log() {
    let project = sample();
    let log = main_log(&project);
    project.model.script([tell_agent()]);
    project.model.otherwise(|_| done());
    assert_refused(&log.with_file_name("agents/agent2/log.jsonl"), || {
        succeeds(project.run(&["More.", "--resume", id_of(&log)]));
        project.model.last_request().body.to_string()
    });
}

#[test]
fn review_marks() {
    let project = sample();
    assert_refused(&stored_file(&project, "/review/"), || {
        let editor = editing(&project, Setup::plugin().mode(BYPASS));
        let refusal = editor.wait_for_notice("not shown");
        turn(&project, &editor, [Reply::read("a.txt"), Reply::edit("a.txt", "two", "three")]);
        assert_has(&editor.wait_for_notice("will not outlast a restart"), &[REFUSAL]);
        // With no marks left, the file would go.
        editor.prompt("/keep");
        editor.wait_for_notice("Kept");
        editor.quit();
        refusal
    });
}

#[test]
fn memory() {
    let project = sample();
    let mark = stored_file(&project, "frost.md").with_file_name("format.json");
    fs::write(mark.with_file_name("MEMORY.md"), "Another kind of index.").unwrap();
    assert_refused(&mark, || {
        let note = mark.with_file_name("new.md");
        project.model.script([Reply::write(note.to_str().unwrap(), "A note."), done()]);
        succeeds(project.run(&["Is frost near?"])).stderr
    });
    assert!(!project.model.last_request().mentions("saplings"));
    for command in ["/memory forget frost", "/memory open", "/memory off"] {
        assert_refused(&mark, || fails(project.run(&[command])));
    }
}

#[test]
fn trust() {
    let project = sample();
    let file = stored_file(&project, "trust/");
    let hashes = fs::read_to_string(&file).unwrap().replacen(":1}", ":99}", 1);
    assert_refused(&file, || {
        let run = project.run(&["/trust"]);
        run.stdout + &run.stderr
    });
    fs::write(&file, hashes).unwrap();
    let run = succeeds(stream(&project, [Reply::bash("echo $CROP"), done()]));
    assert_has(&run.stdout, &[REFUSAL]);
    assert_lacks(project.model.last_request().result().ok(), &["quinces"]);
}

#[test]
fn the_plugin_index() {
    let project = sample();
    let index = stored_file(&project, "installed.json");
    project.write("../other/commands/wave.md", "Wave.");
    for arguments in [&["install", "../other", "--yes"][..], &["update"], &["remove", "kit"]] {
        let run = || project.start(project.tandem().arg("plugin").args(arguments), "").finish();
        assert_refused(&index, || fails(run()));
    }
    // A plugin's hook may be a guard, so no turn runs without it.
    fs::write(&index, r#"{"format": 99}"#).unwrap();
    assert_has(&fails(project.run(&["Go."])), &["installed.json", REFUSAL]);
}

#[test]
fn tokens() {
    let project = project();
    let server = Listening::serve(&project, "guarded.js", &[], "http");
    unpack(&samples()[0], &project, &server.port);
    let file = stored_file(&project, "credentials.json");
    assert_refused(&file, || manage(&project, &["list"]).stdout);
    assert_refused(&file, || fails(manage(&project, &["login", "s"])));
}

#[test]
fn the_journal() {
    let project = sample();
    let entry = stored_file(&project, "journal/");
    fs::write(&entry, NEWER).unwrap();
    assert_has(&succeeds(project.run(&["/help"])).stderr, &[REFUSAL]);
    assert_eq!(fs::read(entry).unwrap(), NEWER);
}

#[test]
fn the_use_of_skills() {
    let project = sample();
    let file = stored_file(&project, "skills.json");
    fs::write(&file, NEWER).unwrap();
    let skill = Reply::call("Skill", json!({"skill": "kit:graft"}));
    assert_has(&succeeds(stream(&project, [skill, done()])).stdout, &[REFUSAL]);
    assert_eq!(fs::read(file).unwrap(), NEWER);
}

#[test]
fn acp_sessions() {
    let project = sample();
    let file = stored_file(&project, "acp-sessions");
    fs::write(&file, NEWER).unwrap();
    let client = Client::start(&project);
    assert_has(&client.error(client.send("session/list", json!({}))), &[REFUSAL]);
    let session = client.session(BYPASS);
    session.turn([]);
    assert_has(&session.text("agent_message_chunk"), &[REFUSAL]);
    assert_eq!(fs::read(file).unwrap(), NEWER);
}
