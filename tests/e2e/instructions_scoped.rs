//! Instructions for a subfolder or for some paths, which come when they are first relevant.
//! The harness checks that none of this changes the prefix.

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Request, Setup, eventually};

use crate::scenario::*;

const NESTED: &str = "Handlers return results.";

fn nested() -> Project {
    let project = project_with("top\n");
    project.write("api/AGENTS.md", NESTED);
    project.write("api/v1/a.rs", "one\n");
    project.write("api/v1/b.rs", "two\n");
    project
}

fn times(request: &Request, text: &str) -> usize {
    request.body.to_string().matches(text).count()
}

#[test]
fn a_subfolders_file_follows_the_first_read_edit_or_attachment_there() {
    for (prompt, reply) in [
        ("Go.", Reply::read("api/v1/a.rs").and(Reply::read("api/v1/b.rs"))),
        ("Go.", Reply::edit("api/v1/a.rs", "one", "three")),
        ("Go.", Reply::write("api/new/c.rs", "new\n")),
        ("See @api/v1/a.rs", Reply::read("a.txt")),
    ] {
        let project = nested();
        let last =
            play(&project, &[prompt], [Reply::read("a.txt"), reply, Reply::read("api/v1/b.rs")]);
        let first = if prompt == "Go." { 2 } else { 0 };
        assert_has(&project.model.request(first).told(), &["<note>", "api/AGENTS.md", NESTED]);
        assert_eq!(times(&last, NESTED), 1);
    }
}

#[test]
fn the_same_words_are_news_for_a_sibling_folder_but_not_for_a_child() {
    let project = nested();
    project.write("api/v1/AGENTS.md", NESTED);
    project.write("web/CLAUDE.md", NESTED);
    project.write("web/c.rs", "");
    let last = play(&project, &["Go."], [Reply::read("api/v1/a.rs"), Reply::read("web/c.rs")]);
    assert_eq!(times(&last, NESTED), 2);
    assert_has(&last.told(), &["web/CLAUDE.md"]);
}

#[test]
fn a_rule_waits_for_a_file_that_its_globs_match() {
    let project = nested();
    let rule = |name: &str, paths: &str| {
        project.write(name, format!("---\r\npaths: {paths}\r\n---\r\nRule <{name}>."))
    };
    let fitting = [
        (".tandem/rules/any-depth.md", "*.{c,rs}"),
        (".claude/rules/list.md", "\r\n  - web/**\r\n  - **/v1/*.rs"),
        (".claude/rules/folder.md", "./api/"),
        ("../home/.claude/rules/user.md", "api/**/*"),
        ("api/.claude/rules/nested.md", "v1/a.rs"),
    ];
    let others = [
        (".claude/rules/one-level.md", "api/*.rs"),
        (".claude/rules/negated.md", "[\"*.rs\", \"!a.rs\"]"),
        (".claude/rules/broken.md", "\"*.{rs\""),
    ];
    fitting.iter().chain(&others).for_each(|(name, paths)| rule(name, paths));
    project.model.script([Reply::read("a.txt"), Reply::read("api/v1/a.rs"), done()]);
    let run = succeeds(project.run(&["Go."]));

    assert!(!project.model.request(1).mentions("Rule <"));
    let told = project.model.last_request().told();
    assert_has(&told, &fitting.map(|(name, _)| name.trim_start_matches("..")));
    assert_eq!(told.matches("Rule <").count(), fitting.len(), "{told}");
    assert_lacks(&told, &["paths:"]);
    assert_eq!(run.stderr.matches("broken.md").count(), 1, "{}", run.stderr);
}

#[test]
fn they_are_not_repeated_after_a_resume_but_are_after_a_rewind() {
    let project = nested();
    play(&project, &["First."], []);
    let read = || Reply::read("api/v1/a.rs");
    play(&project, &["--continue", "Second."], [read()]);
    assert_eq!(times(&play(&project, &["--continue", "Third."], [read()]), NESTED), 1);

    let editor = Setup::plugin().start(&project);
    let id = project.logs()[0].parent().unwrap().file_name().unwrap().to_owned();
    slash(&editor, &format!("/resume {}", id.display()));
    slash(&editor, "/rewind 2");
    assert_eq!(
        times(&turn(&project, &editor, [done().and(Reply::read("a.txt")).fresh_prefix()]), NESTED),
        0
    );
    assert_eq!(times(&turn(&project, &editor, [read()]), NESTED), 1);
}

#[test]
fn a_compaction_brings_them_back_with_the_restored_file() {
    let project = nested();
    project.write("AGENTS.md", "Before.");
    let editor = Setup::plugin().start(&project);
    turn(&project, &editor, [Reply::read("api/v1/a.rs")]);
    turn(&project, &editor, []);
    project.write("AGENTS.md", "After.");
    project.model.script([Reply::text("Notes.").fresh_prefix()]);
    editor.prompt("/compact");
    editor.wait_for_notice("summary");

    let last =
        turn(&project, &editor, [Reply::read("a.txt").fresh_prefix(), Reply::read("api/v1/b.rs")]);
    assert_eq!(times(&last, NESTED), 1);
    assert!(last.body.to_string().find("Notes.") < last.body.to_string().find(NESTED));
    assert_has(&last.system(), &["After."]);
}

#[test]
fn the_hook_hears_of_each_file_and_why() {
    let project = nested();
    project.write("CLAUDE.local.md", "See @a.txt");
    project.write("../home/.claude/rules/rust.md", "---\npaths: *.rs\n---\nNo unwrap.");
    let hook = json!({"type": "command", "command": "echo \"$(cat)\" >> ../loaded.jsonl"});
    project.settings(json!({"hooks": {"InstructionsLoaded": [{"hooks": [hook]}]}}));
    play(&project, &["Go."], [Reply::read("api/v1/a.rs")]);

    let mut heard: Vec<Value> = eventually("four calls of the hook", || {
        let log = std::fs::read_to_string(project.path("../loaded.jsonl")).ok()?;
        Some(log.lines().flat_map(serde_json::from_str).collect::<Vec<_>>())
            .filter(|all| all.len() == 4)
    });
    heard.sort_by_key(|call| string(&call["load_reason"]).to_owned());
    let reasons = ["include", "nested_traversal", "path_glob_match", "session_start"];
    assert_eq!(column(&heard, "load_reason"), reasons);
    assert_eq!(column(&heard, "memory_type"), ["Local", "Project", "User", "Local"]);
    assert_eq!(heard[0]["parent_file_path"], json!(project.path("CLAUDE.local.md")));
    assert_eq!(heard[1]["file_path"], json!(project.path("api/AGENTS.md")));
    assert_eq!(heard[2]["trigger_file_path"], json!(project.path("api/v1/a.rs")));
    assert_eq!(heard[2]["globs"], json!(["*.rs"]));
}

#[test]
fn a_rule_that_did_not_apply_is_read_again_once_it_has_changed_on_disk_or_in_a_buffer() {
    let (project, rule) = (nested(), ".tandem/rules/one.md");
    project.write(rule, "---\npaths: [nothing]\n---\nMind the gap.\n");
    project.write(".tandem/rules/two.md", "---\npaths: [nothing]\n---\nMind the step.\n");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    assert_eq!(times(&turn(&project, &editor, [Reply::read("a.txt")]), "Mind the"), 0);
    project.write(rule, "---\npaths: [a.rs]\n---\nMind the gap.\n");
    editor.open(".tandem/rules/two.md");
    editor.type_over(".tandem/rules/two.md", "nothing", "a.rs");
    assert_eq!(times(&turn(&project, &editor, [Reply::read("api/v1/a.rs")]), "Mind the"), 2);
}
