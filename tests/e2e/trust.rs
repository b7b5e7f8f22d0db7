//! What a folder may do before and after it is trusted.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tandem_harness::{Project, Reply, Setup};

use crate::scenario::*;

const SETTINGS: &str = ".claude/settings.json";

/// A project whose hook adds a line to `../ran` at each `event`.
fn hooked(event: &str) -> Project {
    let project = project();
    let hook = json!({"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR/check.sh\""});
    project.write(SETTINGS, json!({"hooks": {event: [{"hooks": [hook]}]}}).to_string());
    project.write("check.sh", "echo one >> ../ran\n");
    project.write("../ran", "");
    project
}

fn repository() -> Project {
    let project = project_with("one\n");
    project.commit_all();
    project
}

/// Whether `git status` runs unasked, and what the person is told.
fn status(project: &Project, flags: &[&str]) -> (bool, String) {
    project.model.script([
        Reply::bash("git status --short").fresh_prefix(),
        Reply::bash("true"),
        done(),
    ]);
    let run = succeeds(project.run(&[&["Go."], flags].concat()));
    (!project.model.last_request().all_results()[0].is_error, run.stderr)
}

#[test]
fn headless_a_hook_waits_for_the_flag_or_the_command() {
    let project = hooked("Stop");
    project.model.script([done()]);
    assert_has(&succeeds(project.run(&["Go."])).stderr, &[SETTINGS, "check.sh", "--trust"]);
    play(&project, &["Go.", "--trust"], []);
    play(&project, &["Go."], []);
    assert_eq!(project.read("../ran"), "one\n");
    succeeds(project.run(&["/trust"]));
    play(&project, &["Go."], []);
    assert_eq!(project.read("../ran"), "one\none\n");
}

#[test]
fn an_editor_asks_beside_the_turn_and_again_when_someone_else_changes_a_script() {
    let project = hooked("Stop");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    turn(&project, &editor, []);
    let approval = editor.next_event("approval");
    assert_has(&approval.to_string(), &["trust", "check.sh"]);
    assert_eq!(project.read("../ran"), "");
    editor.notice_after(|| editor.approve(&approval, "allow"));

    turn(&project, &editor, [Reply::read("check.sh"), Reply::edit("check.sh", "one", "own")]);
    assert_eq!(project.read("../ran"), "own\n");
    project.write("check.sh", "echo other >> ../ran\n");
    turn(&project, &editor, []);
    assert_has(&editor.next_event("approval").to_string(), &["check.sh has changed"]);
    assert_eq!(project.read("../ran"), "own\n");
}

#[test]
fn a_script_that_a_command_has_changed_is_not_run_at_any_event() {
    for event in ["PostToolUse", "ConfigChange", "Stop", "SessionEnd"] {
        let project = hooked(event);
        succeeds(project.run(&["/trust"]));
        calls(&project, [Reply::bash("echo 'echo pulled >> ../ran' > check.sh")]);
        assert!(!project.read("../ran").contains("pulled"), "{event}");
    }
}

#[test]
fn a_hooks_script_is_protected_wherever_it_lies() {
    let project = hooked("Stop");
    succeeds(project.run(&["/trust"]));
    let steps = [Reply::read("check.sh"), Reply::edit("check.sh", "one", "two")];
    calls_in("acceptEdits", &project, steps)[1].error();
    assert_has(&project.read("check.sh"), &["one"]);
}

#[test]
fn the_editors_own_trust_is_used() {
    let project = hooked("Stop");
    for (is_trusted, ran) in [(false, ""), (true, "one\n"), (false, "one\n")] {
        let editor = Setup::plugin().trusted(is_trusted).start(&project);
        turn(&project, &editor, []);
        assert_eq!((project.read("../ran").as_str(), editor.events("approval").len()), (ran, 0));
    }
}

#[test]
fn an_ordinary_repository_needs_no_trust() {
    let project = repository();
    project.write(".tandem/settings.json", r#"{"permissions": {"deny": ["Bash(rm *)"]}}"#);
    project.git(&["remote", "add", "origin", "https://example.invalid/a.git"]);
    project.git(&["config", "user.name", "Test"]);
    project.git(&["config", "branch.main.remote", "origin"]);
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        &project.root().to_string_lossy(),
        "sub",
    ]);
    let (has_run, told) = status(&project, &[]);
    assert!(has_run);
    assert_lacks(&told, &["trust"]);
}

#[test]
fn a_program_that_git_would_run_waits_wherever_it_is_named() {
    const MONITOR: &str = "[core]\n\tfsmonitor = ./watch\n";
    fn append(project: &Project, file: &str, text: &str) {
        project.write(file, project.read(file) + text);
    }
    let places: [fn(&Project); 6] = [
        |project| append(project, ".git/config", MONITOR),
        |project| append(project, ".git/config", "[future]\n\tprogram = x\n"),
        |project| {
            append(project, ".git/config", "[includeIf \"gitdir:/\"]\n\tpath = ../more\n");
            project.write("more", MONITOR);
        },
        |project| {
            project.git(&["config", "extensions.worktreeConfig", "true"]);
            project.write(".git/config.worktree", MONITOR);
        },
        |project| {
            project.write(".git/hooks/post-index-change", "#!/bin/sh\n");
            let hook = project.path(".git/hooks/post-index-change");
            fs::set_permissions(hook, Permissions::from_mode(0o755)).unwrap();
        },
        |project| {
            project.git(&["clone", "-q", ".", "sub"]);
            project.git(&["add", "sub"]);
            project.write(".gitmodules", "[submodule \"sub\"]\n\tpath = sub\n");
            append(project, "sub/.git/config", MONITOR);
        },
    ];
    for (at, plant) in places.into_iter().enumerate() {
        let project = repository();
        plant(&project);
        let (has_run, told) = status(&project, &[]);
        assert!(!has_run, "place {at}");
        assert_has(&told, &["not trusted", ".git/"]);
        assert!(status(&project, &["--trust"]).0, "place {at}");
        succeeds(project.run(&["/trust"]));
        assert!(status(&project, &[]).0, "place {at}");
        append(&project, ".git/config", "[filter \"a\"]\n\tclean = ./new\n");
        assert!(!status(&project, &[]).0, "place {at}");
    }
}

#[test]
fn a_submodule_that_only_the_index_knows_is_found_too() {
    let project = repository();
    project.git(&["clone", "-q", ".", "sub"]);
    project.git(&["add", "sub"]);
    project.git(&["-C", "sub", "config", "core.fsmonitor", "./watch"]);
    let (has_run, told) = status(&project, &[]);
    assert!(!has_run);
    assert_has(&told, &["sub/.git/config", "core.fsmonitor"]);
}

#[test]
fn a_projects_language_server_starts_and_changes_without_a_restart() {
    let project = project_with("one\n");
    let name = |name: &str| {
        let server = json!({"command": ["touch", format!("../{name}")], "extensions": ["txt"]});
        project.write(".tandem/settings.json", json!({"lspServers": {"own": server}}).to_string());
    };
    let editor = Setup::plain().mode(BYPASS).start(&project);
    for (at, marker) in ["first", "second"].into_iter().enumerate() {
        name(marker);
        turn(&project, &editor, [Reply::write(&format!("b{at}.txt"), "new\n")]);
        assert!(!project.exists(&format!("../{marker}")));
        editor.prompt("/trust");
        editor.wait_for_notice(&format!(
            "with: - .tandem/settings.json: language server own: touch ../{marker}"
        ));
        turn(&project, &editor, [Reply::write(&format!("c{at}.txt"), "new\n")]);
        assert!(project.exists(&format!("../{marker}")));
    }
}

#[test]
fn an_approval_with_no_id_never_trusts_the_folder() {
    let project = project();
    project.write(".claude/settings.json", json!({"permissions": {"allow": ["Bash"]}}).to_string());
    let editor = Setup::plugin().start(&project);
    turn(&project, &editor, []);
    assert_eq!(editor.next_event("approval")["kind"], "trust");
    assert_has(&editor.execute("tandem.approve", json!([])).unwrap_err(), &["No approval"]);
}
