//! The `Bash` tool and background commands.

use std::fs;

use serde_json::json;
use tandem_harness::{Protocol, Reply, Setup, is_alive};

use crate::scenario::*;

fn background(command: &str) -> Reply {
    Reply::call("Bash", json!({"command": command, "run_in_background": true}))
}

fn task_output(wait: u64) -> Reply {
    Reply::call("TaskOutput", json!({"task_id": "task1", "wait": wait}))
}

/// The first word of `text` that is the path of a file.
fn path_in(text: &str) -> &str {
    let mut words = text.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ']', ')']));
    words.find(|word| word.starts_with('/') && fs::exists(word).unwrap()).expect("a path")
}

#[test]
fn both_streams_and_the_exit_status_reach_the_model() {
    let script = ["echo out; echo err >&2; exit 37", "true", "kill -9 $$", r"printf 'a\377b'"];
    let [failed, silent, killed, invalid] = calls(&project(), script.map(Reply::bash));
    assert_has(failed.error(), &["out\nerr", "37"]);
    assert!(!silent.ok().is_empty());
    assert_has(killed.error(), &["signal"]);
    assert_has(invalid.ok(), &["a\u{fffd}b"]);
}

#[test]
fn passing_tests_are_folded_and_failures_are_not() {
    let project = project();
    let passing: String = (0..9).map(|n| format!("#[test] fn a{n}() {{}}\n")).collect();
    project.write("t.rs", passing + "#[test] fn b() { panic!(\"the cause\") }");
    let mut rustc = std::process::Command::new("rustc");
    rustc.arg("--test").arg(project.path("t.rs")).arg("-o").arg(project.path("t"));
    assert!(rustc.status().unwrap().success());
    let script = ["./t --test-threads 1", "./t --test-threads 1 | /bin/cat"].map(Reply::bash);
    let [folded, whole] = calls(&project, script);
    let run = "[8 lines of progress or passing tests left out]\n\
               test a8 ... ok\ntest b ... FAILED\n";
    assert_has(folded.error(), &[run, "the cause", "9 passed; 1 failed"]);
    assert_has(&whole.text, &["test a0 ... ok"]);
}

#[test]
fn only_long_runs_of_known_progress_are_folded() {
    for (line, times, is_folded) in [
        ("   Compiling libc v0.2.192", 5, true),
        ("   Compiling libc v0.2.192", 4, false),
        ("Checking disk1 verification FAILED", 9, false),
        ("Checking disk1 v2 FAILED", 9, false),
        ("ERROR: job 1 failed, retry aborted ... [ 11%]", 9, false),
        ("test_add (tests.Sums.test_add) ... ok", 9, true),
        ("deleting the backups ... ok", 9, false),
        ("tests/test_api.py ....x..s.     [  3%]", 9, true),
        ("......                          [100%]", 9, true),
        ("tests/test_api.py ....F....     [ 13%]", 9, false),
        ("Requirement already satisfied: idna in ./lib", 9, true),
        ("✓ deployed to the second host", 9, false),
    ] {
        let command = format!("for n in $(seq {times}); do echo '{line}'; done");
        let [result] = calls(&project(), [Reply::bash(&command)]);
        let kept = if is_folded { 1 } else { times };
        assert_eq!(result.ok().matches(line).count(), kept, "{}", result.text);
    }
}

#[test]
fn ticks_are_folded_under_a_test_runners_totals() {
    let command =
        "for n in $(seq 9); do echo \"  ✔ adds $n\"; done; echo '✖ sums'; echo 'ℹ pass 9'";
    let [result] = calls(&project(), [Reply::bash(command)]);
    assert_has(result.ok(), &["[8 lines of", "adds 9\n✖ sums"]);
}

#[test]
fn places_in_output_are_relative_to_the_project_and_other_paths_stay() {
    let project = project();
    project.write("sub/a.py", "");
    let print = r#"printf '%s\n' "  $PWD/a.py:3:1 bad" "File \"$PWD/a.py\", line 3" "/x$PWD/a.py:3" "$PWD/a.py" "$PWD/sub:80""#;
    let [here, below] = calls(&project, [print, &format!("cd sub; {print}")].map(Reply::bash));
    let path = project.path("a.py").display().to_string();
    let cut = "[project folder cut from paths]\n  a.py:3:1 bad\nFile \"a.py\", line 3";
    let folder = project.path("sub").display().to_string();
    assert_eq!(here.ok(), format!("{cut}\n/x{path}:3\n{path}\n{folder}:80"));
    assert_has(below.ok(), &[&format!("  {}:3:1", project.path("sub/a.py").display())]);
}

#[test]
fn a_command_has_no_stdin_and_a_process_group_of_its_own() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    // If either were shared, `cat` would eat the editor's messages or `kill` would end the server.
    let request = turn(&project, &editor, [Reply::bash("cat; echo ended; kill -9 0")]);
    assert_has(&request.result().text, &["ended"]);
}

#[test]
fn a_command_runs_though_the_file_in_bash_env_reads_the_input() {
    let mut project = project();
    project.write("../start.sh", "read -r line; GREETING=hello\n");
    project.set_env("BASH_ENV", project.path("../start.sh"));
    let [result] = calls(&project, [Reply::bash("echo $GREETING")]);
    assert_has(result.ok(), &["hello"]);
}

#[test]
fn the_working_directory_persists_and_file_tools_stay_relative_to_the_project() {
    let project = project_with("at the root\n");
    project.write("sub dir/a.txt", "below\n");
    let [_, moved, read, _, gone, recovered] = calls(
        &project,
        [
            Reply::bash("cd 'sub dir' && false"),
            Reply::bash("cat a.txt"),
            Reply::read("a.txt"),
            Reply::bash(r#"rm -r "$PWD""#),
            Reply::bash("rm a.txt"),
            Reply::bash("cat a.txt"),
        ],
    );
    assert_has(moved.ok(), &["below"]);
    assert_has(read.ok(), &["at the root"]);
    assert_has(gone.error(), &["sub dir"]);
    assert_has(recovered.ok(), &["at the root"]);
}

#[test]
fn output_is_streamed_while_the_command_runs() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    begin(&project, &editor, [Reply::bash(&format!("echo early; {UNTIL_GO}; echo late"))]);
    assert_has(string(&editor.next_event("toolOutput")["delta"]), &["early"]);
    project.write("go", "");
    assert_has(finish(&project, &editor).result().ok(), &["early\nlate"]);
}

#[test]
fn neither_a_child_that_holds_the_pipe_nor_a_themed_prompt_delays_the_result() {
    let mut project = project();
    project.set_env("PS1", "\x1b[35m❯ ");
    project.write("../home/.bashrc", "PS1='❯ '; PROMPT_COMMAND='echo themed'\n");
    let [result] = calls(&project, [Reply::bash("sleep 120 & echo $! > ../child.pid; echo ok")]);
    assert_has(result.ok(), &["ok"]);
    assert_lacks(result.ok(), &["❯", "themed"]);
    wait_for_death(child_pid(&project));
}

#[test]
fn a_timeout_set_in_the_call_ends_the_whole_group() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let command = format!("echo partial; trap '' TERM; ({ENDLESS}) | cat");
    let call = Reply::call("Bash", json!({"command": command, "timeout": 1000}));
    assert_has(turn(&project, &editor, [call]).result().error(), &["partial", "time"]);
    wait_for_death(child_pid(&project));
}

#[test]
fn a_command_that_outlasts_the_default_time_moves_to_the_background() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).setting("commandTimeoutMs", 200).start(&project);
    let moved = turn(&project, &editor, [Reply::bash(&format!("{UNTIL_GO}; echo finished"))]);
    assert_has(&moved.result().text, &["background", "task1"]);
    let gate = project.model.gate();
    begin(&project, &editor, [task_output(20_000).held(&gate)]);
    gate.reached();
    project.write("go", "");
    gate.open();
    assert_has(finish(&project, &editor).result().ok(), &["finished"]);
}

#[test]
fn the_end_of_a_background_command_is_told_to_the_person_and_the_model() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let gate = project.model.gate();
    let script = [background(&format!("{UNTIL_GO}; exit 37")), Reply::read("go").held(&gate)];
    begin(&project, &editor, script);
    assert_has(project.model.request(1).result().ok(), &["task1"]);
    project.write("go", "");
    editor.wait_for_notice("task1");
    gate.open();
    assert_has(&finish(&project, &editor).user_text(), &["<note>", "task1", "37"]);
}

#[test]
fn a_background_command_outlives_the_turn_until_it_is_stopped() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    turn(&project, &editor, [background(&format!("echo serving; {ENDLESS}"))]);
    let child = child_pid(&project);
    let request = turn(&project, &editor, [task_output(200)]);
    assert_has(request.result().ok(), &["running"]);
    assert!(request.all_results().iter().any(|result| result.text.contains("serving\n")));
    assert!(is_alive(child));

    let stop = |id| Reply::call("TaskStop", json!({"task_id": id}));
    let results = turn(&project, &editor, [stop("task9").and(stop("task1"))]).results();
    assert_has(results[0].error(), &["task9"]);
    results[1].ok();
    wait_for_death(child);
}

#[test]
fn long_output_is_cut_to_its_ends_and_kept_in_a_file_that_can_be_read() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    begin(&project, &editor, [Reply::bash("touch ran; echo first; seq 100000; echo last")]);
    editor.approve(&editor.next_event("approval"), "allow");
    let result = finish(&project, &editor).result();
    assert_has(result.ok(), &["first\n1\n", "100000\nlast"]);
    assert!(result.text.len() < 31_000, "{} bytes", result.text.len());

    let page = json!({"file_path": path_in(&result.text), "offset": 50_001, "limit": 1});
    assert_has(turn(&project, &editor, [Reply::call("Read", page)]).result().ok(), &["\t50000"]);
}

#[test]
fn a_flood_fills_neither_memory_nor_the_disk_nor_the_editor() {
    const FLOOD: u64 = 200_000_000;
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let flood = format!("yes 0123456789 | head -c {FLOOD}; ps -o rss= -p $PPID > rss; echo last");
    let result = turn(&project, &editor, [Reply::bash(&flood)]).result();
    assert_has(result.ok(), &["last"]);
    assert!(fs::metadata(path_in(&result.text)).unwrap().len() < FLOOD / 2);
    assert!(project.read("rss").trim().parse::<u64>().unwrap() * 1024 < FLOOD / 2);
    assert!((column(&editor.events("toolOutput"), "delta").concat().len() as u64) < FLOOD / 10);
}

#[test]
fn a_cut_never_splits_a_character_and_the_conversation_resumes() {
    let project = project();
    project.write("emoji", "😀".repeat(40_000));
    let script =
        ["", "x", "xx", "xxx"].map(|pad| format!("printf '{pad}'; cat emoji; printf '{pad}'"));
    for result in calls(&project, script.map(|command| Reply::bash(&command))) {
        assert!(result.ok().chars().count() < 31_000);
        assert_lacks(result.ok(), &["\u{fffd}"]);
    }
    project.model.script([done()]);
    succeeds(project.run(&["Go on.", "--continue"]));
}

#[test]
fn provider_keys_are_not_in_the_environment() {
    let mut project = project();
    project.set_env("PROJECT_SETTING", "inherited");
    let [environment] = calls(&project, [Reply::bash("env")]);
    assert_has(environment.ok(), &["PROJECT_SETTING=inherited"]);
    assert_lacks(environment.ok(), &Protocol::ALL.map(Protocol::key));
}
