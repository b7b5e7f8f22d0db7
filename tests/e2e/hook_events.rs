//! Hooks at the events of a conversation and a turn.

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Setup, eventually};

use crate::scenario::*;

fn listening(events: &[&str]) -> Value {
    events.iter().map(|event| (*event, hook(event, "", KEEP_INPUT)[event].clone())).collect()
}

#[track_caller]
fn inputs(project: &Project, count: usize) -> Vec<Value> {
    eventually("the hooks to run", || Some(hook_inputs(project)).filter(|all| all.len() >= count))
}

#[test]
fn a_run_fires_its_events_in_order() {
    let project = project();
    project.write("AGENTS.md", "Be brief.");
    project.write("sub/a.txt", "");
    let ordered = ["Setup", "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"];
    project.settings(json!({"hooks": listening(&[&ordered[..], &["InstructionsLoaded", "CwdChanged"]].concat())}));
    play(&project, &["Go.", "--init"], [Reply::bash("cd sub")]);
    let (main, others): (Vec<_>, Vec<_>) = hook_inputs(&project)
        .into_iter()
        .partition(|input| ordered.contains(&string(&input["hook_event_name"])));
    assert_eq!(column(&main, "hook_event_name"), ordered);
    assert_eq!(
        [&main[1]["source"], &main[2]["prompt"], &main[3]["last_assistant_message"]],
        ["startup", "Go.", "Done."]
    );
    assert_eq!(others.len(), 2);
    assert_has(&json!(others).to_string(), &["/project/AGENTS.md", "new_cwd", "/project/sub"]);

    play(&project, &["--continue", "Go."], []);
    assert_eq!(hook_inputs(&project)[7]["source"], "resume");
}

#[test]
fn a_fork_ends_the_conversation_that_it_leaves() {
    let project = project();
    play(&project, &["Go."], []);
    project.settings(json!({"hooks": hook("SessionEnd", "resume", "echo left >> ended")}));
    succeeds(project.run(&["--continue", "/fork"]));
    assert_eq!(project.read("ended"), "left\n");
}

#[test]
fn a_session_start_hook_adds_context_and_variables_for_commands() {
    let project = project();
    let command = r#"echo 'Sprint 14.'; echo 'export STAGE=blue' >> "$CLAUDE_ENV_FILE""#;
    project.settings(json!({"hooks": hook("SessionStart", "startup", command)}));
    assert_eq!(calls(&project, [Reply::bash("echo $STAGE")])[0].ok(), "blue");
    assert_has(&project.model.request(0).user_text(), &["Sprint 14."]);
}

#[test]
fn a_prompt_that_a_hook_blocks_is_handed_back_and_never_sent() {
    let project = project();
    let command = "if grep -q password; then echo 'No passwords.' >&2; exit 2; fi; echo 'On main.'";
    project.settings(json!({"hooks": hook("UserPromptSubmit", "", command)}));
    let editor = Setup::plugin().start(&project);
    editor.prompt("My password is hunter2");
    assert_has(string(&editor.next_event("turnEnded")["message"]), &["No passwords."]);
    assert_eq!(editor.next_event("unsent")["text"], "My password is hunter2");
    let request = turn(&project, &editor, []);
    assert!(request.mentions("On main.") && !request.mentions("hunter2"));
}

#[test]
fn a_stop_hook_keeps_the_turn_going_eight_times_at_most() {
    let project = project();
    let command = format!("{KEEP_INPUT}; echo 'Run the tests.' >&2; exit 2");
    project.settings(json!({"hooks": hook("Stop", "", &command)}));
    let run = succeeds(stream(&project, vec![done(); 9]));
    assert_has(&project.model.request(1).user_text(), &["Run the tests."]);
    let active: Vec<_> =
        hook_inputs(&project).iter().map(|input| input["stop_hook_active"] == true).collect();
    assert_eq!(active[..2], [false, true]);
    assert_has(&run.stdout, &["overruled"]);
}

#[test]
fn a_stop_hook_that_crashes_lets_the_turn_end_and_a_model_error_fires_stop_failure() {
    let project = project();
    project.settings(json!({"hooks": hook("Stop", "", "exit 1")}));
    succeeds(stream(&project, [done()]));
    project.settings(json!({"hooks": listening(&["Stop", "StopFailure"])}));
    stream(&project, [Reply::error(400, "invalid_request_error", "No credit.").fresh_prefix()]);
    assert_eq!(column(&hook_inputs(&project), "hook_event_name"), ["StopFailure"]);
}

#[test]
fn an_async_hook_holds_nothing_up_and_can_wake_an_idle_agent() {
    let project = project();
    let command = format!("{UNTIL_GO}; echo 'The build broke.' >&2; exit 2");
    let handler = json!({"type": "command", "command": command, "asyncRewake": true});
    project.settings(json!({"hooks": {"PostToolUse": [{"hooks": [handler]}]}}));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    turn(&project, &editor, [Reply::write("a.txt", "")]);
    project.model.script([done()]);
    project.write("go", "");
    assert_has(&finish(&project, &editor).user_text(), &["The build broke."]);
    assert_eq!(editor.events("user").len(), 1);
}

#[test]
fn a_hook_that_always_wakes_the_agent_is_capped() {
    let project = project();
    let handler = json!({"type": "command", "command": "sleep 0.05; exit 2", "asyncRewake": true});
    project.settings(json!({"hooks": {"Stop": [{"hooks": [handler]}]}}));
    assert_has(&succeeds(stream(&project, vec![done(); 9])).stdout, &["now waits for you"]);
}

#[test]
fn waiting_for_the_person_a_watched_file_and_a_new_conversation_are_announced() {
    let project = project();
    let mut hooks = listening(&["Notification", "SessionEnd"]);
    hooks["FileChanged"] = hook("FileChanged", ".envrc|a.txt", KEEP_INPUT)["FileChanged"].clone();
    project.settings(json!({"hooks": hooks}));
    let editor = Setup::plugin().start(&project);
    begin(&project, &editor, [Reply::bash("touch other")]);
    assert_eq!(inputs(&project, 1)[0]["notification_type"], "permission_prompt");
    editor.approve(&editor.next_event("approval"), "allow");
    editor.finish_turn();
    project.write("a.txt", "");
    let changed = &inputs(&project, 2)[1];
    assert_eq!(
        (&changed["file_path"], &changed["event"]),
        (&json!(project.path("a.txt")), &json!("add"))
    );
    slash(&editor, "/clear");
    assert_eq!(inputs(&project, 3)[2]["reason"], "clear");
}

#[test]
fn a_config_change_hook_can_hold_a_change_back() {
    let project = project();
    let hooks = hook("ConfigChange", "user_settings", "echo 'Frozen.' >&2; exit 2");
    project.settings(json!({"hooks": hooks}));
    let editor = Setup::plugin().mode("dontAsk").start(&project);
    turn(&project, &editor, []);
    project.settings(json!({"permissions": {"allow": ["Bash"]}}));
    turn(&project, &editor, [Reply::bash("touch ran")]).result().error();
    editor.wait_for_notice("Frozen.");
}

#[test]
fn the_first_request_tells_of_git_as_a_start_hook_left_it() {
    let project = project();
    project.git(&["init", "-q", "-b", "before"]);
    // By the end of the sleep, a status that was asked for at the start has its answer.
    project.settings(json!({"hooks": hook("SessionStart", "", "sleep 0.2; git switch -qc after")}));
    assert_has(&play(&project, &["Go."], []).system(), &["No commits yet on after"]);
}
