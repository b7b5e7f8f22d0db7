//! The instruction files that a conversation starts with, their imports, and `/init`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use tandem_harness::{Project, Reply};

use crate::scenario::*;

/// The system prompt of a new conversation, and the notices.
fn start(project: &Project, args: &[&str]) -> (String, String) {
    project.model.script([done().fresh_prefix()]);
    let run = succeeds(project.run(&[&["Go.", "--mode", BYPASS], args].concat()));
    (project.model.last_request().system(), run.stderr)
}

#[test]
fn files_come_from_the_user_and_from_the_top_down() {
    let names = [
        "../home/.claude/CLAUDE.md",
        "../home/.claude/rules/a.md",
        "../home/.config/tandem/AGENTS.md",
        "../home/.config/tandem/rules/a.md",
        "../AGENTS.md",
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        "AGENTS.md",
        ".claude/rules/deep/b.md",
        ".tandem/rules/a.md",
        "CLAUDE.local.md",
        "AGENTS.local.md",
    ];
    let project = project();
    names.iter().for_each(|name| project.write(name, format!("Words of <{name}>.")));
    project.write("sub/AGENTS.md", "Not yet.");
    let (system, notices) = start(&project, &[]);
    let places = names.map(|name| system.find(&format!("<{name}>")).expect(name));
    assert!(places.is_sorted(), "{system}");
    assert_lacks(&system, &["Not yet."]);
    assert_lacks(&notices, &["not used"]);
}

#[test]
fn a_rule_whose_paths_are_not_read_says_so() {
    let project = project();
    project.write(".claude/rules/late.md", "# Style\n\n---\npaths: src/*\n---\nTabs only.");
    project.model.script([done()]);
    assert_has(&succeeds(project.run(&["Go."])).stderr, &["late.md applies to all files"]);
    assert_has(&project.model.last_request().system(), &["Tabs only."]);
}

#[test]
fn the_users_files_stay_their_own_for_a_project_in_their_home() {
    let project = project();
    project.write("../team/style.md", "The team's style.");
    project.write("../home/.claude/CLAUDE.md", "See @../../team/style.md");
    project.write("../home/shop/a.txt", "");
    project.model.script([done()]);
    let mut command = project.tandem();
    command.current_dir(project.path("../home/shop")).args(["run", "Go."]);
    assert_lacks(&succeeds(project.start(&mut command, "").finish()).stderr, &["not used"]);
    assert_has(&project.model.last_request().system(), &["The team's style."]);
}

#[test]
fn a_folder_above_that_anyone_can_write_to_is_passed_over() {
    let project = project();
    project.write("../AGENTS.md", "Left by a stranger.");
    fs::set_permissions(project.path("../"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_lacks(&start(&project, &[]).0, &["stranger"]);
}

#[test]
fn the_same_text_counts_once() {
    for claude in [None, Some("\u{feff}Use tabs.\r\n"), Some("<!-- See there. -->\n@AGENTS.md\n")] {
        let project = project();
        project.write("AGENTS.md", "Use tabs.\n");
        match claude {
            Some(text) => project.write("CLAUDE.md", text),
            None => symlink("AGENTS.md", project.path("CLAUDE.md")).unwrap(),
        }
        let (system, _) = start(&project, &[]);
        assert_eq!(system.matches("Use tabs.").count(), 1, "{system}");
        assert_eq!(system.matches("these instructions").count(), 1, "{system}");
    }
}

#[test]
fn imports_go_four_hops_from_the_importing_file_and_survive_cycles() {
    let project = project();
    let top = "See @docs/1.md. Ask @alice about @docs, `@code.md` or @gone.md\n<!-- @code.md -->";
    project.write("AGENTS.md", top);
    project.write("code.md", "Never imported.");
    for hop in 1..=5 {
        let text = format!("Hop {hop}. @{}.md @../AGENTS.md", hop + 1);
        project.write(&format!("docs/{hop}.md"), text);
    }
    let (system, notices) = start(&project, &[]);
    assert_has(&system, &["Hop 1.", "Hop 4."]);
    assert_lacks(&system, &["Hop 5.", "Never imported.", "<!--"]);
    assert_eq!(system.matches("Ask @alice").count(), 1);
    assert_has(&notices, &["docs/5.md, which docs/4.md imports,", "4 files deep", "gone.md"]);
    assert_lacks(&notices, &["alice"]);
}

#[test]
fn a_project_cannot_pull_in_what_is_outside_secret_or_denied() {
    let project = project();
    let private = ["../home/a.md", "../b.md", "../c.md", "../rules/d.md", "../e.md"];
    for name in private.into_iter().chain([".env", "denied.md", "vendor/.git/config"]) {
        project.write(name, format!("PRIVATE {name}"));
    }
    let imports = "Read @~/a.md @../b.md @.env @denied.md @vendor/.git/config @link.md";
    project.write("AGENTS.md", imports);
    symlink("../e.md", project.path("link.md")).unwrap();
    symlink("../c.md", project.path("CLAUDE.md")).unwrap();
    fs::create_dir(project.path(".claude")).unwrap();
    symlink("../../rules", project.path(".claude/rules")).unwrap();
    // Its way in does not make a project's file the user's own.
    project.write("../home/.claude/CLAUDE.md", format!("@{}/AGENTS.md", project.root().display()));

    let deny = ["--deny", "Read(denied.md)", "--trust"];
    let (system, notices) = start(&project, &deny);
    assert_lacks(&system, &["PRIVATE"]);
    let rule = format!("Read(/{})", project.path("../b.md").display());
    assert_has(&notices, &[&rule, ".env,", "denied.md,", "CLAUDE.md is not", "rules is not used"]);

    let (system, _) = start(&project, &[&deny[..], &["--allow", &rule]].concat());
    assert_has(&system, &["PRIVATE ../b.md"]);
    assert_eq!(system.matches("PRIVATE").count(), 1, "{system}");
}

#[test]
fn the_users_own_files_import_from_anywhere_but_no_secret() {
    let project = project();
    project.write("../home/.config/tandem/AGENTS.md", "@~/notes/style.md @~/.ssh/id_rsa");
    project.write("../home/notes/style.md", "Short names.");
    project.write("../home/.ssh/id_rsa", "PRIVATE");
    let (system, _) = start(&project, &[]);
    assert_has(&system, &["Short names."]);
    assert_lacks(&system, &["PRIVATE"]);
}

#[test]
fn excluded_files_are_left_out_but_never_the_users() {
    let project = project();
    project.write("../CLAUDE.md", "Of another team.");
    project.write("../home/.claude/CLAUDE.md", "Of the user.");
    project
        .write(".claude/settings.json", json!({"claudeMdExcludes": ["**/CLAUDE.md"]}).to_string());
    let (system, _) = start(&project, &[]);
    assert_has(&system, &["Of the user."]);
    assert_lacks(&system, &["another team"]);
}

#[test]
fn long_files_are_cut_and_leave_room_for_short_ones() {
    let project = project();
    project.write("CLAUDE.md", "很长。\n".repeat(20_000));
    project.write("AGENTS.md", "Long.\n".repeat(20_000));
    project.write("AGENTS.local.md", "The last word.");
    project.write(".tandem/rules/binary.md", [0, 159, 0, 0, 1]);
    symlink(".", project.path(".tandem/rules/loop")).unwrap();
    let (system, notices) = start(&project, &[]);
    assert!(system.len() < 104_000, "{}", system.len());
    assert_has(&system, &["很长。", "Long.", "Cut short here", "The last word."]);
    assert_has(&notices, &["bytes of CLAUDE.md", "bytes of AGENTS.md", "binary.md is not used"]);
}

#[test]
fn init_has_the_model_draft_a_file_that_the_next_conversation_loads() {
    let project = project();
    play(&project, &["/init mind the tests"], [Reply::write("AGENTS.md", "Run make check.\n")]);
    assert_has(&project.model.request(0).user_text(), &["draft AGENTS.md", "mind the tests"]);
    assert_has(&start(&project, &[]).0, &["Run make check."]);
}
