//! Likely secrets and denied files reach the model by no route.

use serde_json::json;
use tandem_harness::{Project, Reply, Setup};

use crate::scenario::*;

const HIDDEN: [&str; 2] = [".env", "private/notes.py"];

/// Both hidden files hold `hunter2`, which no request may ever hold, and so does git's history.
fn guarded() -> Project {
    let project = project_with("TOKEN is read here\n");
    project.settings(json!({"permissions": {"deny": ["Read(private/**)"]}}));
    project.write(".env", "TOKEN=hunter2\n");
    project.write("private/notes.py", "def TOKEN():\n    return 'hunter2' +\n");
    std::os::unix::fs::symlink(".env", project.path("link.txt")).unwrap();
    project.commit_all();
    project
}

#[track_caller]
fn assert_nothing_leaked(project: &Project) {
    for request in project.model.requests() {
        assert!(!request.mentions("hunter2"), "{request:?}");
    }
}

#[test]
fn no_tool_and_no_unasked_command_gives_them_away() {
    for mode in ["default", "acceptEdits", "plan"] {
        let project = guarded();
        for file in HIDDEN.into_iter().chain(["link.txt"]) {
            project.model.script([Reply::read(file)
                .and(Reply::edit(file, "hunter3", "x"))
                .and_call("Grep", json!({"pattern": "hunt", "path": file}))
                .and_call("LSP", json!({"operation": "diagnostics", "file_path": file}))
                .and(Reply::bash(&format!("cat {file}")))
                .and(Reply::bash(&format!("head < ./src/../{file}")))
                .and(Reply::bash(&format!("git show HEAD:{file}")))]);
        }
        let sweeps = [
            "grep -r hunt .",
            "cat .e* */*",
            "git log -p",
            "git grep hunt",
            "git show",
            "find . -type f | xargs cat",
        ];
        project.model.script(sweeps.map(Reply::bash));
        project
            .model
            .script([Reply::call("LSP", json!({"operation": "read", "symbol": "TOKEN"})), done()]);
        succeeds(project.run(&["Go.", "--mode", mode, "--allow", "Bash(cat *)"]));
        assert_nothing_leaked(&project);
    }
}

#[test]
fn searches_leave_them_out_and_still_find_the_rest() {
    let project = guarded();
    let [grep, glob, command] = calls_in(
        "default",
        &project,
        [
            Reply::call("Grep", json!({"pattern": "TOKEN"})),
            Reply::call("Glob", json!({"pattern": "**"})),
            Reply::bash("grep -rs TOKEN --exclude-dir=.git . || true"),
        ],
    );
    for found in [grep.ok(), glob.ok()] {
        assert_has(found, &["a.txt"]);
        assert_lacks(found, &[".env", "notes.py"]);
    }
    assert_has(command.ok(), &["TOKEN is read here"]);
    assert_nothing_leaked(&project);
}

#[test]
fn a_denied_file_stays_out_of_reach_in_bypass() {
    let project = guarded();
    project.write(".env", "");
    let commands =
        ["cat private/notes.py", "grep -r hunt private", "grep -r hunt . && touch x", "git log -p"];
    calls(&project, commands.map(Reply::bash));
    assert_nothing_leaked(&project);
}

#[test]
fn neither_goes_along_with_a_prompt() {
    let project = guarded();
    std::os::unix::fs::symlink(".env", project.path("AGENTS.md")).unwrap();
    let editor = Setup::plugin().mode("dontAsk").start(&project);
    for file in HIDDEN {
        editor.open(file);
        let place = json!({"uri": project.uri(file), "range": editor.range_of(file, "hunter2")});
        let problem = json!({"range": place["range"], "message": "hunter2 is undefined"});
        let comment = json!({"uri": place["uri"], "range": place["range"], "text": "Why?"});
        let options = json!({"active": place, "attach": [place], "comments": [comment], "diagnostics": [problem]});
        project.model.script([done()]);
        editor.prompt_with(&format!("/fix @{file} @TOKEN @diagnostics @."), options);
        editor.finish_turn();
        editor.wait_for_notice(&format!("{file} was not attached"));
    }
    assert_nothing_leaked(&project);
}

#[test]
fn a_secret_is_read_after_a_yes_but_what_is_typed_into_it_later_is_not_sent() {
    let project = guarded();
    let editor = Setup::plugin().start(&project);
    editor.open(".env");
    begin(&project, &editor, [Reply::read(".env")]);
    let approval = editor.next_event("approval");
    assert_has(&approval.to_string(), &["Read .env", "secret"]);
    editor.approve(&approval, "allow");
    assert_has(finish(&project, &editor).result().ok(), &["hunter2"]);

    editor.type_after(".env", "hunter2\n", "OTHER=swordfish\n");
    let request = turn(&project, &editor, []);
    assert!(request.mentions(".env has changed") && !request.mentions("swordfish"));
}

#[test]
fn neither_a_judge_nor_a_hook_lets_through_what_may_read_them() {
    let allow = json!({"hookSpecificOutput": {"permissionDecision": "allow"}});
    for hooks in [json!({}), hook("PreToolUse", "", &format!("echo '{allow}'"))] {
        let project = guarded();
        project.settings(json!({"permissions": {"deny": ["Read(private/**)"]}, "hooks": hooks}));
        project.model.aside(|_| ruling(true, "Fine."));
        let commands = [
            "find . -type f | xargs grep hunt",
            "find . -exec grep hunt {} +",
            "git log -sp",
            "git show -sp",
            "git log --patch-with-stat",
            "cat .env",
        ];
        calls_in("auto", &project, commands.map(Reply::bash));
        assert_nothing_leaked(&project);
    }
}

#[test]
fn a_token_in_gits_settings_and_the_file_behind_a_secret_link_are_secrets_too() {
    let project = project();
    project.git(&["init", "-q"]);
    project.git(&["remote", "add", "origin", "https://me:hunter2@example.invalid/r.git"]);
    project.write("conf/prod.cfg", "TOKEN=hunter2\n");
    std::os::unix::fs::symlink("conf/prod.cfg", project.path(".env")).unwrap();
    let grep = Reply::call("Grep", json!({"pattern": "hunt"}));
    let [.., status] = calls_in(
        "default",
        &project,
        [
            Reply::read(".git/config"),
            grep,
            Reply::bash("grep -rn hunt ."),
            Reply::bash("git status --short"),
        ],
    );
    assert_has(status.ok(), &["conf/"]);
    assert_nothing_leaked(&project);
}

#[test]
fn a_committed_secret_does_not_break_git_in_the_sandbox() {
    let project = project();
    project.settings(json!({"sandbox": {"enabled": true}}));
    project.write(".npmrc", "save-exact=true\n");
    project.commit_all();
    let [added] =
        calls_in("default", &project, [Reply::bash("touch n && git add -A && git status --short")]);
    assert_eq!(added.ok(), "A  n");
}
