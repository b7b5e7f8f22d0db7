use super::*;

fn repository() -> Project {
    let project = project_with(numbered(&[]));
    project.write(".gitignore", "*.log\n");
    project.write("old.txt", "old\n");
    project.write("private/key.txt", "hush\n");
    project.commit_all();
    project
}

fn isolated(task: &str) -> Reply {
    Reply::call("Agent", json!({"subagent_type": GENERAL, "prompt": task, "isolation": "worktree"}))
}

/// How many worktrees and branches there are beside the first.
fn extras(project: &Project) -> [usize; 2] {
    ["worktrees", "refs/heads/tandem"].map(|folder| {
        std::fs::read_dir(project.path(".git").join(folder)).map_or(0, Iterator::count)
    })
}

#[test]
fn a_changed_one_is_kept_and_merged_over_unsaved_typing_for_review() {
    let project = repository();
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let commit = "rm old.txt; git -c user.name=t -c user.email=t@example.com commit -qam Second";
    let edits = [2, 15, 29].map(|line| edit_line("a.txt", line, "theirs"));
    let outside = Reply::write(project.path("b.txt").to_str().unwrap(), "x");
    let more = [Reply::bash(commit), Reply::write("new.txt", "new\n"), outside, done()];
    project.model.agent("Change.", edits.into_iter().chain(more));
    let report = turn(&project, &editor, [isolated("Change.")]).result();
    assert_has(report.ok(), &["agent1 is kept in", "on the branch tandem/agent1-"]);
    assert!(project.model.requests_of("Change.").1.result().is_error && !project.exists("b.txt"));
    assert_eq!(editor.text("a.txt"), numbered(&[]));
    assert_has(&slash(&editor, "/changes"), &["no unreviewed"]);

    editor.type_over("a.txt", "line 15", "mine");
    editor.type_over("a.txt", "line 8", "mine too");
    assert_has(
        &slash(&editor, "/worktrees apply agent1"),
        &["a.txt (where", "old.txt (deleted there)"],
    );
    assert_eq!(
        editor.text("a.txt"),
        numbered(&[(2, "theirs"), (8, "mine too"), (15, "mine"), (29, "theirs")])
    );
    assert_eq!(column(&hunks(&editor, "a.txt", 2), "prompt"), ["The worktree agent1"; 2]);
    assert_eq!([project.read("new.txt"), project.read("a.txt")], ["new\n".into(), numbered(&[])]);
    assert_eq!(extras(&project), [1, 1]);
}

#[test]
fn only_one_that_holds_no_work_is_removed() {
    let project = repository();
    project.model.agent("Look.", [Reply::bash("cat a.txt > build.log; git status"), done()]);
    project.model.agent("Note.", [Reply::write("notes.log", "mine"), done()]);
    let empty = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m Idea";
    project.model.agent("Commit.", [Reply::bash(empty), done()]);
    let [looked, noted, committed] = calls(&project, ["Look.", "Note.", "Commit."].map(isolated));
    assert_has(looked.ok(), &["is removed"]);
    assert_has(noted.ok(), &["is kept"]);
    assert_has(committed.ok(), &["is kept"]);
    assert_eq!(extras(&project), [2, 2]);
}

#[test]
fn the_conversation_enters_one_stays_there_across_runs_and_proposes_its_changes() {
    let project = repository();
    let enter = Reply::call("EnterWorktree", json!({"name": "try"}));
    let [_, edit, folder, status] = calls_in(
        "acceptEdits",
        &project,
        [enter, edit_line("a.txt", 1, "tried"), Reply::bash("pwd"), Reply::bash("git status -s")],
    );
    assert!(!edit.is_error && folder.ok().contains("/worktrees/try-"), "{edit:?} {folder:?}");
    assert_has(status.ok(), &["M a.txt"]);
    let grep = || Reply::call("Grep", json!({"pattern": "tried"}));
    let apply = || Reply::call("ApplyWorktree", json!({"name": "try"}));
    project.model.script([grep(), Reply::call("ExitWorktree", json!({})), grep(), apply(), done()]);
    succeeds(project.run(&["--continue", "More."]));
    let results = project.model.last_request().all_results().split_off(4);
    assert_has(results[0].ok(), &["tried"]);
    assert_lacks(results[2].ok(), &["a.txt"]);
    assert_has(results[3].error(), &["needs approval"]);
    play(&project, &["--continue", "Apply."], [apply()]);
    assert_eq!(project.read("a.txt"), numbered(&[(1, "tried")]));
}

#[test]
fn what_a_rule_denies_in_the_project_is_denied_in_its_copy() {
    let project = repository();
    project.settings(json!({"permissions": {"deny": [format!("Read(/{}/**)", project.path("private").display())]}}));
    project.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch \"$HOME/ran\"\n");
    project.command("chmod").args(["+x", ".git/hooks/post-checkout"]).status().unwrap();
    let pry = [
        Reply::read("private/key.txt"),
        Reply::call("Grep", json!({"pattern": "h.sh"})),
        Reply::bash("grep -r h.sh ."),
    ];
    project.model.agent("Pry.", pry.into_iter().chain([done()]));
    calls_in("default", &project, [isolated("Pry.")]);
    assert!(!project.model.requests_of("Pry.").1.mentions("hush"));
    assert!(!project.home().join("ran").exists());
}

#[test]
fn hooks_stand_in_for_git() {
    let project = project_with("one\n");
    let [refused] = calls(&project, [isolated("Fail.")]);
    assert_has(refused.error(), &["needs a git repository"]);

    let create = r#"to=$(mktemp -d ../copy.XXXX); cp a.txt "$to"; echo Copied.; echo "$to""#;
    let mut hooks = hook("WorktreeCreate", "", create);
    let remove = r#"rm -r "$(sed 's/.*"worktree_path":"\([^"]*\)".*/\1/')""#;
    hooks["WorktreeRemove"] = hook("WorktreeRemove", "", remove)["WorktreeRemove"].clone();
    project.settings(json!({"hooks": hooks}));
    project.model.agent("Look.", [Reply::read("a.txt"), done()]);
    project.model.agent("Change.", [Reply::edit("a.txt", "one", "two"), done()]);
    let [looked, changed] =
        calls(&project, [isolated("Look.").fresh_prefix(), isolated("Change.")]);
    assert_has(looked.ok(), &["is removed"]);
    assert_has(changed.ok(), &["is kept in", "copy."]);
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn the_projects_own_rules_and_secrets_hold_from_inside_one() {
    let project = repository();
    project.write(".env", "KEY=hush\n");
    project.settings(json!({"permissions": {"deny": ["Read(private/**)"]}}));
    let (root, key) = (project.root(), project.path("private/key.txt"));
    let enter = Reply::call("EnterWorktree", json!({}));
    let grep = Reply::bash(&format!("grep -r h.sh {}", root.display()));
    calls_in("default", &project, [enter, Reply::read(key.to_str().unwrap()), grep]);
    assert!(!project.model.last_request().mentions("hush"));
}

#[test]
fn what_a_child_wrote_keeps_it_and_an_agent_never_falls_back_into_the_project() {
    let project = repository();
    project.model.agent("Pass it on.", [agent(GENERAL, "Note."), done()]);
    project.model.agent("Note.", [Reply::write("notes.log", "mine"), done()]);
    project.model.agent("Wait.", [done(), Reply::write("late.txt", "x"), done()]);
    let tool = |name| Reply::call(name, json!({}));
    project.model.script([
        isolated("Pass it on."),
        tool("EnterWorktree"),
        agent(GENERAL, "Wait."),
        tool("ExitWorktree"),
        send("agent3", "Write."),
    ]);
    project.model.otherwise(|_| done());
    succeeds(project.run(&["Go.", "--mode", BYPASS]));
    let results = project.model.last_request().all_results();
    assert_has(results[0].ok(), &["is kept"]);
    assert_has(results[3].ok(), &["is removed"]);
    assert_has(project.model.requests_of("Wait.").1.result().ok(), &["/worktrees/work-"]);
    assert!(!project.exists("late.txt"));
}

#[test]
fn all_that_an_edit_cannot_bring_in_is_named_and_stays_there() {
    let project = repository();
    let changes = r"chmod +x a.txt; echo more >> a.txt; printf 'old\r\n' > old.txt; rm private/key.txt
        printf 'a\0b' > blob.bin; ln -s a.txt link; echo true > run.sh; chmod +x run.sh
        printf 'caf\351\n' > latin.txt; echo built > build.log; git init -q nested; touch nested/x
        for n in $(seq 50); do ln -s a.txt z$n; done; pwd";
    let tool = |name| Reply::call(name, json!({}));
    let apply = Reply::call("ApplyWorktree", json!({"name": "work"}));
    let script = [tool("EnterWorktree"), Reply::bash(changes), tool("ExitWorktree"), apply, done()];
    let shown = column(&succeeds(stream(&project, script)).events("notice"), "text").join("\n");
    let request = project.model.last_request();
    for told in [shown, request.user_text()] {
        assert_has(&told, &["a.txt (its mode)", "run.sh (its mode)", "old.txt (its line endings)"]);
        assert_has(
            &told,
            &["latin.txt (its encoding)", "key.txt (deleted there)", "link (a link)"],
        );
        assert_has(&told, &["blob.bin (", "nested/ (", ", and 9 more."]);
    }
    assert_eq!(
        [project.read("a.txt"), project.read("run.sh")],
        [numbered(&[]) + "more\n", "true\n".into()]
    );
    let there = std::path::PathBuf::from(request.all_results()[1].ok().trim());
    assert!(there.join("blob.bin").exists() && project.exists("private/key.txt"));
}
