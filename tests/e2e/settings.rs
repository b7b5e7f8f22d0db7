//! Settings files and flags, as the built binary takes them. `server/host/tests` has the ranks.

use serde_json::{Value, json};
use tandem_harness::{Reply, Setup};

use crate::scenario::*;

const PROJECT: &str = ".tandem/settings.json";

fn hook(event: &str, command: &str) -> Value {
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})
}

#[test]
fn rules_on_the_command_line_repeat_and_deny_wins() {
    let project = project();
    project
        .model
        .script(["touch a", "mkdir b", "touch c"].map(Reply::bash).into_iter().chain([done()]));
    let rules = ["--allow", "Bash(touch *)", "--allow=Bash(mkdir *)", "--deny", "Bash(touch c)"];
    succeeds(project.run(&[&rules[..], &["Go."]].concat()));
    assert_eq!(["a", "b", "c"].map(|name| project.exists(name)), [true, true, false]);
    for flag in ["--allow", "--deny"] {
        let run = project.run(&["Go.", flag, "Bash(rm"]);
        assert_eq!(run.code, Some(2));
        assert_has(&run.stderr, &[flag, "Bash(rm"]);
    }
}

#[test]
fn a_broken_file_stops_a_run_and_holds_up_an_editor_until_it_is_fixed() {
    let project = project_with("hidden\n");
    project.write(PROJECT, "{\n  \"permissions\": {\n    \"deny\": \"Read(a.txt)\"\n  }\n}\n");
    let run = project.run(&["Go."]);
    assert_eq!(run.code, Some(1));
    assert_eq!(run.stderr.matches(".tandem/settings.json:3: permissions.deny").count(), 1);

    let editor = Setup::plugin().start(&project);
    editor.wait_for_notice("settings.json:3");
    editor.prompt("Go.");
    assert_has(string(&editor.next_event("turnEnded")["message"]), &["settings.json:3"]);
    project.write(PROJECT, r#"{"permissions": {"deny": ["Read(a.txt)"]}}"#);
    assert_has(turn(&project, &editor, [Reply::read("a.txt")]).result().error(), &["Read(a.txt)"]);
}

#[test]
fn a_change_counts_from_the_next_call_and_a_mistake_drops_no_rule() {
    let project = project_with("hidden\n");
    let write = |text: &str| Reply::bash(&format!("mkdir -p .tandem; echo '{text}' > {PROJECT}"));
    let (read, deny) = (|| Reply::read("a.txt"), r#"{"permissions": {"deny": ["Read(a.txt)"]}}"#);
    let [before, _, denied, _, still, _, after] =
        calls(&project, [read(), write(deny), read(), write("{"), read(), write("{}"), read()]);
    assert_has(before.ok(), &["hidden"]);
    assert_has(denied.error(), &["Read(a.txt)"]);
    assert_has(still.error(), &["Read(a.txt)"]);
    after.ok();
}

#[test]
fn a_rule_saved_for_the_project_holds_in_the_next_run_and_stays_out_of_git() {
    let project = project();
    project.git(&["init", "-q"]);
    let editor = Setup::plugin().start(&project);
    begin(&project, &editor, [Reply::bash("mkdir a")]);
    editor.approve(&editor.next_event("approval"), "project");
    editor.finish_turn();
    let steps = ["git status --short", "mkdir a"].map(|line| Reply::bash(line).fresh_prefix());
    let [status, again] = calls_in("default", &project, steps);
    assert_lacks(status.ok(), &[".tandem"]);
    assert_has(&again.text, &["File exists"]);
}

#[test]
fn the_managed_file_outranks_the_command_line() {
    let project = project();
    let managed = json!({"permissions": {"disableBypassPermissionsMode": "disable"}});
    project.write("../managed/managed-settings.json", managed.to_string());
    project.model.script([Reply::bash("touch a"), done()]);
    let mut run = project.command("bwrap");
    run.args(["--dev-bind", "/", "/", "--tmpfs", "/etc", "--ro-bind"])
        .arg(project.path("../managed"));
    run.arg("/etc/tandem").arg(project.binary()).args(["run", "Go.", "--mode", BYPASS]);
    assert_has(
        &succeeds(project.start(&mut run, "").finish()).stderr,
        &["switch off bypassPermissions"],
    );
    assert!(!project.exists("a"));
}

#[test]
fn the_mode_flag_outranks_the_mode_of_a_resumed_conversation() {
    let project = project();
    play(&project, &["Go."], []);
    project.model.script([Reply::write("n.txt", "new\n"), done()]);
    succeeds(project.run(&["Go.", "--continue", "--mode", "plan"]));
    project.model.script([Reply::write("m.txt", "new\n"), done()]);
    succeeds(project.run(&["Go.", "--continue", "--mode", "acceptEdits"]));
    assert_eq!([project.exists("n.txt"), project.exists("m.txt")], [false, true]);
}

#[test]
fn setup_hooks_run_only_with_init() {
    let project = project();
    project.settings(hook("Setup", "echo once >> ../set-up"));
    play(&project, &["Go."], []);
    play(&project, &["Go.", "--init"], []);
    assert_eq!(project.read("../set-up"), "once\n");
}

#[test]
fn session_end_hooks_run_once_however_a_front_end_ends() {
    let project = project();
    project.settings(hook("SessionEnd", "sleep 0.1; echo end >> ../ended"));
    play(&project, &["Go."], []);
    assert_eq!(project.read("../ended").lines().count(), 1);
    for (count, is_polite) in [(2, true), (3, false)] {
        let editor = Setup::plugin().start(&project);
        turn(&project, &editor, []);
        if is_polite {
            editor.quit()
        } else {
            _ = editor.crash()
        }
        assert_eq!(project.read("../ended").lines().count(), count);
    }
}

#[test]
fn a_hook_gets_no_key_and_cannot_stall_on_its_pipes() {
    let project = project();
    let command = "env > ../env; head -c 5000000 /dev/zero | tee /dev/stderr; sleep 120 & echo $! > ../child.pid";
    project.settings(hook("PreToolUse", command));
    let [written] = calls(&project, [Reply::write("big.txt", &"never read\n".repeat(50_000))]);
    written.ok();
    assert_has(&project.read("../env"), &["CLAUDE_PROJECT_DIR="]);
    assert_lacks(&project.read("../env"), &["API_KEY"]);
    wait_for_death(child_pid(&project));
}
