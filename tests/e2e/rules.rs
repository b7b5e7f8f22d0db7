//! Permission rules, from their sources to what the person and the model see.

use serde_json::json;
use tandem_harness::{Reply, Setup};

use crate::scenario::*;

#[test]
fn deny_beats_ask_beats_allow_whatever_the_source_and_in_bypass_too() {
    for mode in ["default", BYPASS] {
        let project = project();
        project.settings(json!({"permissions": {"deny": ["Bash(touch denied*)"]}}));
        let shared = json!({"permissions": {"ask": ["Bash(touch asked*)", "Bash(touch denied*)"]}});
        project.write(".claude/settings.json", shared.to_string());
        let names = ["denied", "asked", "free"];
        project.model.script(names.map(|name| Reply::bash(&format!("touch {name}"))));
        project.model.script([done()]);
        succeeds(project.run(&["Go.", "--mode", mode, "--allow", "Bash(touch *)"]));
        assert_eq!(names.map(|name| project.exists(name)), [false, false, true], "{mode}");
        let results = project.model.last_request().all_results();
        assert_has(results[0].error(), &["Bash(touch denied*)", "settings.json"]);
        assert_has(results[1].error(), &["needs approval"]);
    }
}

#[test]
fn a_tool_that_is_denied_outright_is_neither_offered_nor_run() {
    let project = project();
    let request = play(&project, &["Go.", "--deny", "Bash"], [Reply::bash("touch ran")]);
    assert!(request.tool_names().contains(&"Read") && !request.tool_names().contains(&"Bash"));
    assert!(request.result().is_error && !project.exists("ran"));
}

#[test]
fn a_command_that_only_reads_runs_unasked_and_another_asks_about_its_risky_part() {
    let project = project_with("one\ntwo\n");
    let editor = editing(&project, Setup::plugin());
    begin(
        &project,
        &editor,
        [Reply::bash("cat a.txt | wc -l"), Reply::bash("wc -l a.txt && mkdir made")],
    );
    let approval = editor.next_event("approval");
    assert_eq!(approval["title"], "Run: wc -l a.txt && mkdir made");
    assert_has(string(&approval["detail"]), &["mkdir made"]);
    assert_lacks(string(&approval["detail"]), &["wc"]);
    editor.approve(&approval, "allow");
    assert_eq!(finish(&project, &editor).all_results()[0].ok().trim(), "2");
    assert!(project.exists("made"));
}

#[test]
fn always_allow_keeps_a_general_rule_where_the_person_chooses() {
    let places = [
        ("always", None),
        ("project", Some(".tandem/settings.local.json")),
        ("user", Some("../home/.config/tandem/settings.json")),
    ];
    for (choice, file) in places {
        let project = project();
        project.git(&["init", "-q"]);
        file.inspect(|file| project.write(file, "{\n  // Mine.\n}\n"));
        let editor = Setup::plugin().start(&project);
        begin(&project, &editor, [Reply::bash("touch a b && git add a"), Reply::bash("git add b")]);
        let approval = editor.next_event("approval");
        assert_has(&approval["choices"].to_string(), &["Always allow", "Bash(git add *)"]);
        editor.approve(&approval, choice);
        finish(&project, &editor).result().ok();
        assert_eq!(editor.events("approval").len(), 1, "{choice}");
        file.inspect(|file| assert_has(&project.read(file), &["// Mine.", "Bash(git add *)"]));
        drop(editor);

        let judged = "/permissions Bash(git add c)";
        assert_has(&headless(&project, judged), &["runs unasked", "Bash(git add *)"]);
        let elsewhere = succeeds(project.run(&[judged])).stdout;
        assert_eq!(elsewhere.contains("runs unasked"), file.is_some(), "{choice}: {elsewhere}");
    }
}

#[test]
fn the_permissions_command_lists_rules_explains_a_call_and_adds_a_rule() {
    let project = project();
    project.settings(
        json!({"permissions": {"allow": ["Bash(make *)"], "deny": ["Read(private/**)"]}}),
    );
    let editor = Setup::plugin().start(&project);
    assert_has(
        &slash(&editor, "/permissions"),
        &["allow Bash(make *)", "deny  Read(private/**)", "settings.json"],
    );
    assert_has(&slash(&editor, "/permissions Read(private/a)"), &["is denied", "Read(private/**)"]);
    assert_has(
        &slash(&editor, "/permissions Bash make all; rm x"),
        &["asks.", "allow make all", "ask   rm x"],
    );
    assert_has(&slash(&editor, "/permissions deny Bash(make"), &["Bash(make"]);
    assert_has(&slash(&editor, "/permissions deny Bash(make clean)"), &["Added"]);
    assert_has(
        turn(&project, &editor, [Reply::bash("make clean")]).result().error(),
        &["conversation"],
    );
}

#[test]
fn the_third_denial_in_a_row_tells_the_model_to_change_course() {
    let project = project();
    let denied = || Reply::bash("touch a");
    let results = calls_in(
        "default",
        &project,
        [denied(), denied(), Reply::bash("pwd"), denied(), denied(), denied()],
    );
    let told = results.map(|result| result.text.contains("Change course"));
    assert_eq!(told, [false, false, false, false, false, true]);
}

#[test]
fn dont_ask_denies_whatever_would_ask_even_with_a_person_there() {
    let project = project_with("one\n");
    project.settings(json!({"permissions": {"allow": ["Edit(allowed.txt)"]}}));
    let editor = editing(&project, Setup::plugin().mode("dontAsk"));
    let script = [
        Reply::bash("cat a.txt"),
        Reply::write("allowed.txt", "x"),
        Reply::edit("a.txt", "one", "two"),
        Reply::bash("touch ran"),
    ];
    let results = turn(&project, &editor, script).all_results();
    assert_eq!(successes(&results.try_into().unwrap()), [true, true, false, false]);
    assert!(editor.events("approval").is_empty() && !project.exists("ran"));
    assert_eq!(editor.text("a.txt"), "one\n");
}

#[test]
fn a_change_of_mode_or_of_the_settings_counts_from_the_next_call_of_the_same_turn() {
    let project = project();
    let editor = Setup::plugin().mode("dontAsk").start(&project);
    let (first, second) = (project.model.gate(), project.model.gate());
    begin(
        &project,
        &editor,
        [Reply::bash("touch a").held(&first), Reply::bash("touch b").held(&second)],
    );
    project.model.request(0);
    slash(&editor, "/mode bypassPermissions");
    first.open();
    project.model.request(1);
    project.settings(json!({"permissions": {"deny": ["Bash(touch b)"]}}));
    second.open();
    finish(&project, &editor);
    assert_eq!([project.exists("a"), project.exists("b")], [true, false]);
}

#[test]
fn protected_files_ask_in_accept_edits_by_any_name() {
    let project = project();
    project.write(".git/config", "");
    std::os::unix::fs::symlink(".git", project.path("innocent")).unwrap();
    let names = [
        ".tandem/settings.json",
        "src/../.mcp.json",
        ".vscode/tasks.json",
        "innocent/hooks/x",
        "../home/.bashrc",
    ];
    let results = calls_in("acceptEdits", &project, names.map(|name| Reply::write(name, "{}")));
    assert_eq!(successes(&results), [false; 5]);
}

#[test]
fn a_denied_folder_does_not_deny_the_task_of_the_same_name() {
    let project = project();
    project.write("build/a.o", "");
    project
        .settings(json!({"permissions": {"allow": ["Bash(make *)"], "deny": ["Read(./build)"]}}));
    for (command, outcome) in [
        ("make build", "runs unasked"),
        ("grep -r x . --exclude-dir build", "runs unasked"),
        ("tar c build", "is denied"),
    ] {
        assert_has(
            &succeeds(project.run(&[&format!("/permissions Bash({command})")])).stdout,
            &[outcome],
        );
    }
}

#[test]
fn claude_settings_work_with_their_variables_and_with_modes_that_tandem_lacks() {
    let project = project();
    let permissions =
        json!({"defaultMode": "delegate", "deny": ["WebFetch(https://example.com/*)"]});
    let env = json!({"STAGE": "blue", "RETRIES": 3, "ANTHROPIC_AUTH_TOKEN": "theirs"});
    let hooks = hook("SessionStart", "", "echo at $STAGE");
    project.write(
        "../home/.claude/settings.json",
        json!({"permissions": permissions, "env": env, "hooks": hooks}).to_string(),
    );
    assert_eq!(
        calls(&project, [Reply::bash("echo $STAGE $RETRIES $ANTHROPIC_AUTH_TOKEN")])[0].ok(),
        "blue 3"
    );
    assert!(project.model.request(0).mentions("at blue"));
    assert_has(
        &succeeds(project.run(&["/permissions WebFetch(example.com)"])).stdout,
        &["is denied"],
    );
}
