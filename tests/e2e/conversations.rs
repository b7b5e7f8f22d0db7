//! The conversation log: resuming, crashes, and who may write or read it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde_json::Value;
use tandem_harness::{Project, Protocol, Reply, Request, Setup, Signal, eventually};

use crate::scenario::*;

/// Stores a new conversation of one exchange, and returns its id.
#[track_caller]
fn converse(project: &Project, prompt: &str) -> String {
    project.model.script([done().fresh_prefix()]);
    string(&succeeds(project.run(&[prompt, "--output", "json"])).result()["conversation"]).into()
}

#[track_caller]
fn go_on(project: &Project, reply: Reply) -> Request {
    project.model.script([reply]);
    succeeds(project.run(&["Go on.", "--continue"]));
    project.model.last_request()
}

fn visit(folder: &Path, check: &mut impl FnMut(&Path)) {
    check(folder);
    for entry in fs::read_dir(folder).into_iter().flatten() {
        visit(&entry.unwrap().path(), check);
    }
}

#[test]
fn the_log_is_versioned_json_lines_and_only_grows() {
    let project = project();
    converse(&project, "First.");
    let before = fs::read_to_string(&project.logs()[0]).unwrap();
    assert!(go_on(&project, done()).mentions("First."));
    let after = fs::read_to_string(&project.logs()[0]).unwrap();
    assert!(after.starts_with(&before) && after.len() > before.len());

    let records: Vec<Value> =
        after.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(records[0]["type"] == "header" && records[0]["format"] == 1);
}

#[test]
fn resume_takes_an_id_and_continue_takes_the_one_last_used() {
    let project = project();
    let (older, _) = (converse(&project, "About apples."), converse(&project, "About pears."));
    assert!(go_on(&project, done()).mentions("About pears."));

    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(&["More.", "--resume", &older]));
    let request = go_on(&project, done());
    assert!(request.mentions("About apples.") && !request.mentions("About pears."));
}

#[test]
fn there_is_nothing_to_continue_in_another_project_or_under_a_wrong_id() {
    let project = project();
    converse(&project, "First.");
    project.write("../elsewhere/a.txt", "");
    let mut elsewhere = project.tandem();
    elsewhere.current_dir(project.path("../elsewhere")).args(["run", "Go.", "--continue"]);
    assert_eq!(project.start(&mut elsewhere, "").finish().code, Some(1));

    let run = project.run(&["Go.", "--resume", "no-such-id"]);
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, &["no-such-id"]);
}

#[test]
fn a_kill_during_a_command_loses_nothing_and_the_command_is_not_run_again() {
    in_both_protocols(|project| {
        let slow = Reply::bash(&format!("echo ran >> count; {UNTIL_GO}"));
        project
            .model
            .script([Reply::bash("echo finished").and(slow).and(Reply::bash("touch ran"))]);
        let run = project.spawn(&["First.", "--mode", BYPASS]);
        eventually("the command", || project.exists("count").then_some(()));
        run.signal(Signal::KILL);
        run.finish();

        let results = go_on(project, done()).results();
        assert_has(results[0].ok(), &["finished"]);
        assert_eq!(results.len(), 3);
        assert_eq!(project.read("count"), "ran\n");
        assert!(!project.exists("ran"));
    });
}

#[test]
fn a_kill_at_any_moment_of_a_busy_turn_leaves_a_conversation_that_continues() {
    let project = project();
    converse(&project, "First.");
    project.model.otherwise(|request| {
        let step = request.all_results().len();
        // A request of a killed run can arrive after one of the next run, so order proves nothing.
        let reply = if request.user_text().contains("Finish.") {
            done()
        } else {
            Reply::thinking("Hmm.")
                .and(Reply::write(&format!("{step}.txt"), "whole\n"))
                .and(Reply::bash(&format!("echo {step} >> steps")))
        };
        reply.fresh_prefix()
    });
    let log = &project.logs()[0];
    for moment in 0..24 {
        let length = || fs::metadata(log).unwrap().len();
        let target = length() + moment * 97;
        let run = project.spawn(&["Work.", "--continue", "--mode", BYPASS]);
        // Spinning instead of polling lands the kill right after the chosen write.
        let started = std::time::Instant::now();
        while length() < target {
            assert!(started.elapsed() < tandem_harness::PATIENCE, "the log does not grow");
            std::thread::yield_now();
        }
        run.signal(Signal::KILL);
        run.finish();
    }
    succeeds(project.run(&["Finish.", "--continue"]));
    assert!(project.model.last_request().mentions("First."));

    let steps = project.read("steps");
    let distinct: std::collections::BTreeSet<_> = steps.lines().collect();
    assert_eq!(distinct.len(), steps.lines().count(), "a command ran twice: {steps}");
    for step in distinct {
        assert_eq!(project.read(&format!("{step}.txt")), "whole\n");
    }
}

#[test]
fn a_log_torn_at_or_inside_any_record_continues() {
    let project = project_with("é😀\n");
    let step = Reply::thinking("Hmm.").and(Reply::read("a.txt")).and(Reply::bash("echo 😀"));
    succeeds(stream(&project, [step, done()]));
    let log = &project.logs()[0];
    let whole = fs::read_to_string(log).unwrap();
    // Without its header and first prompt, a log is no conversation yet.
    let ends = whole.match_indices('\n').skip(2).flat_map(|(end, _)| [end - 9, end, end + 1]);
    let in_characters = whole.match_indices('😀').map(|(start, _)| start + 2);

    for length in ends.chain(in_characters) {
        eprintln!("torn at byte {length}");
        fs::write(log, &whole.as_bytes()[..length]).unwrap();
        go_on(&project, Reply::text("After the tear.").fresh_prefix());
        assert!(go_on(&project, done()).mentions("After the tear."));
    }
}

#[test]
fn two_processes_never_write_one_log() {
    let project = project();
    let id = converse(&project, "First.");
    let gate = project.model.gate();
    project.model.script([done().held(&gate)]);
    let holder = project.spawn(&["Second.", "--continue"]);
    gate.reached();

    let intruder = project.run(&["Intruding.", "--resume", &id]);
    assert_eq!(intruder.code, Some(1));
    assert_has(&intruder.stderr, &["another"]);
    gate.open();
    succeeds(holder.finish());
    assert!(!go_on(&project, done()).mentions("Intruding."));
}

#[test]
fn stored_data_is_private_outside_the_project_and_free_of_keys() {
    let project = project_with("one\n");
    let key = Protocol::Messages.key();
    let run = stream(
        &project,
        [
            Reply::read("a.txt"),
            Reply::edit("a.txt", "one", "two"),
            Reply::bash("env; seq 20000"),
            Reply::error(401, "authentication_error", &format!("{key} is not valid")),
        ],
    );
    assert_lacks(&(run.stdout + &run.stderr), &[key]);
    assert_eq!(project.logs().len(), 1);
    visit(&project.data(), &mut |path| {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o077, 0, "{path:?} is not private");
        let content = fs::read(path).unwrap_or_default();
        assert_lacks(&String::from_utf8_lossy(&content), &Protocol::ALL.map(Protocol::key));
    });
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 1);
}

#[test]
fn a_conversation_that_cannot_be_stored_fails_before_anything_runs() {
    let project = project();
    project.write("../home/.local/share/tandem", "a file where the folder should be");
    let run = project.run(&["Go."]);
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, &[".local/share/tandem"]);
}

#[test]
fn an_editor_resumes_a_conversation_from_the_terminal_and_can_start_a_new_one() {
    let project = project_with("one\n");
    let run = stream(&project, [Reply::read("a.txt"), Reply::text("It says one.")]);
    let editor = Setup::plugin().start(&project);
    editor.prompt(&format!("/resume {}", string(&run.result()["conversation"])));
    assert_eq!(editor.next_event("user")["text"], "Go.");
    assert_eq!(editor.next_event("toolStarted")["name"], "Read");
    assert_eq!(editor.next_event("text")["delta"], "It says one.");

    editor.finish_turn();

    assert!(turn(&project, &editor, []).mentions("It says one."));
    editor.prompt("/new");
    assert!(
        !turn(&project, &editor, [Reply::read("a.txt").fresh_prefix()]).mentions("It says one.")
    );
    assert_eq!(project.logs().len(), 2);
}
