//! What the model is told without asking: the system prompt, instructions and attachments.

use serde_json::json;
use tandem_harness::{Project, Reply, Request, Setup};

use crate::scenario::*;

fn first_request(project: &Project) -> Request {
    calls(project, []);
    project.model.request(0)
}

/// The standing context, wherever in the request it is put.
fn briefing(project: &Project) -> String {
    let request = first_request(project);
    request.system() + &request.user_text()
}

#[test]
fn the_first_request_declares_the_tools_and_is_small() {
    in_both_protocols(|project| {
        let request = first_request(project);
        let tools = "Read Edit Write Glob Grep Bash TaskOutput TaskStop TodoWrite AskUserQuestion";
        for tool in tools.split(' ') {
            assert!(request.tool_names().contains(&tool), "{tool} is not declared");
        }
        assert!(request.size <= 12_000, "the request has {} bytes", request.size);
    });
}

#[test]
fn the_unchanging_part_comes_first() {
    let (one, other) = (project(), project());
    other.write("AGENTS.md", "Indent with tabs.\n");
    let (one, other) = (first_request(&one), first_request(&other));
    assert_eq!(one.body["tools"], other.body["tools"]);
    assert_eq!(one.body["system"][0], other.body["system"][0]);
    assert!(one.body["system"][0]["cache_control"].is_object());
}

#[test]
fn the_model_learns_the_folder_the_platform_and_the_date() {
    let project = project();
    let today = || project.start(project.command("date").arg("+%F"), "").finish().stdout;
    let (before, briefing, after) = (today(), briefing(&project), today());
    assert_has(&briefing, &[project.root().to_str().unwrap(), std::env::consts::OS]);
    assert!(briefing.contains(before.trim()) || briefing.contains(after.trim()), "{briefing}");
}

#[test]
fn the_git_snapshot_has_the_branch_commits_and_changes_and_is_capped() {
    let briefed = |untracked: usize| {
        let project = project_with("one\n");
        project.git(&["init", "-q", "-b", "topic-branch"]);
        project.git(&["add", "."]);
        project.git(&["commit", "-qm", "A memorable subject"]);
        project.write("a.txt", "two\n");
        (0..untracked).for_each(|n| project.write(&format!("untracked-file-{n}.txt"), ""));
        briefing(&project)
    };
    let (quiet, noisy) = (briefed(0), briefed(400));
    assert_has(&quiet, &["topic-branch", "A memorable subject", "a.txt"]);
    assert_has(&noisy, &["topic-branch", "untracked-file-0.txt"]);
    assert!(noisy.chars().count() <= briefing(&project()).chars().count() + 2_100, "{noisy}");
}

#[test]
fn the_git_snapshot_runs_no_filter_that_the_repository_names() {
    for file in [".git/config", ".git/more"] {
        let project = project_with("one\n");
        project.git(&["init", "-q"]);
        project.git(&["add", "."]);
        project.git(&["config", "include.path", "more"]);
        project.git(&["config", "--file", file, "filter.f.clean", "touch ../ran; cat"]);
        project.write(".gitattributes", "a.txt filter=f\n");
        // Of the same size, so that git must read it.
        project.write("a.txt", "two\n");
        assert_has(&briefing(&project), &["AM a.txt"]);
        assert!(!project.exists("../ran"), "{file}");
        project.git(&["status"]);
        assert!(project.exists("../ran"), "{file}");
    }
}

#[test]
fn project_instructions_are_included() {
    for name in ["AGENTS.md", "CLAUDE.md"] {
        let project = project();
        project.write(name, "Always indent with three spaces.\n");
        assert_has(&briefing(&project), &["Always indent with three spaces."]);
    }
}

#[test]
fn open_buffers_are_not_context_but_the_active_selection_is() {
    let project = project_with("not selected\nchosen words\n");
    // In a folder, since the prompt lists the names at the top of the project.
    project.write("notes/other.txt", "private draft\n");
    let editor = editing(&project, Setup::plugin());
    editor.open("notes/other.txt");
    editor.type_after("a.txt", "chosen", " unsaved");
    let range = editor.range_of("a.txt", "chosen unsaved words");
    project.model.script([done()]);
    editor
        .prompt_with("Explain.", json!({"active": {"uri": project.uri("a.txt"), "range": range}}));

    let request = finish(&project, &editor);
    assert_has(&request.user_text(), &["Explain.", "a.txt", "chosen unsaved words"]);
    assert_lacks(&request.body.to_string(), &["not selected", "other.txt", "private draft"]);
}

#[test]
fn the_document_last_used_is_named_unless_that_is_switched_off() {
    for attach in [true, false] {
        let project = project();
        project.write("notes/in-view.txt", "its content\n");
        let editor = editing(&project, Setup::plain().setting("attachActiveFile", attach));
        editor.open("notes/in-view.txt");
        let request = turn(&project, &editor, []);
        assert_eq!(request.mentions("in-view.txt"), attach);
        assert!(!request.mentions("its content"));
    }
}

#[test]
fn attachments_are_sent_from_the_buffer_or_else_the_disk() {
    let project = project_with("saved\n");
    project.write("closed.txt", "on disk\n");
    let editor = editing(&project, Setup::plugin().setting("attachActiveFile", false));
    editor.type_over("a.txt", "saved", "freshly typed");
    project.model.script([done()]);
    let attach = ["a.txt", "closed.txt"].map(|name| json!({"uri": project.uri(name)}));
    editor.prompt_with("Compare.", json!({"attach": attach}));
    assert_has(&finish(&project, &editor).user_text(), &["freshly typed", "on disk"]);
    assert_has(&editor.next_event("user")["attached"].to_string(), &["a.txt", "closed.txt"]);
}

#[test]
fn a_change_of_mode_or_instructions_leaves_the_prefix_alone() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    let before = turn(&project, &editor, [Reply::thinking("Hmm.").and(Reply::read("a.txt"))]);
    project.write("AGENTS.md", "A new rule.\n");
    editor.prompt("/mode acceptEdits");
    assert_eq!(turn(&project, &editor, []).system(), before.system());
}
