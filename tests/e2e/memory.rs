//! Notes across conversations: saving, the index, recall, and whose they are.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;
use tandem_harness::{Project, Reply, Request, Setup};

use crate::scenario::*;

fn note(description: &str, body: &str) -> String {
    format!("---\nname: A note\ndescription: {description}\ntype: feedback\n---\n{body}\n")
}

#[track_caller]
fn folder_from(project: &Project, place: &str) -> PathBuf {
    let mut command = project.tandem();
    command.current_dir(project.path(place)).args(["run", "/memory"]);
    let said = succeeds(project.start(&mut command, "").finish()).stdout;
    said.lines().next().unwrap().split_once(" in /").map(|(_, f)| Path::new("/").join(f)).unwrap()
}

/// Returns the path of a note, or with no name of the folder.
fn memory(project: &Project) -> impl Fn(&str) -> String + use<> {
    let folder = folder_from(project, ".");
    move |name| folder.join(name).display().to_string()
}

#[track_caller]
fn ask(project: &Project, args: &[&str]) -> Request {
    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(args));
    project.model.last_request()
}

#[test]
fn one_unasked_call_saves_a_private_note_that_the_next_conversation_has() {
    let project = project();
    let at = memory(&project);
    let text = note("How to deploy", "Never on a Friday.");
    calls_in("default", &project, [Reply::write(&at("deploys.md"), &text)])[0].ok();
    assert_has(&project.model.request(0).system(), &[at("").trim_end_matches('/')]);
    for name in ["..", "", "deploys.md", "MEMORY.md"] {
        assert_eq!(fs::metadata(at(name)).unwrap().mode() & 0o077, 0, "{name} is not private");
    }
    assert_has(&headless(&project, "/changes"), &["no unreviewed"]);

    let unrelated = ask(&project, &["Fix the typo."]);
    assert_has(&unrelated.system(), &["- [A note](deploys.md) feedback: How to deploy"]);
    assert!(!unrelated.mentions("Friday"));
    assert!(ask(&project, &["Deploy it."]).mentions("Never on a Friday."));
}

#[test]
fn nothing_but_the_notes_is_free_and_neither_in_plan_mode_nor_against_a_rule() {
    let project = project();
    let at = memory(&project);
    project.write(&at("kept.md"), note("Kept", "."));
    project.write("../outside.md", "Zebras are private.");
    symlink(project.path("../outside.md"), at("zebras.md")).unwrap();
    let refused = calls_in(
        "default",
        &project,
        [
            Reply::write(&at("run.sh"), "x"),
            Reply::write(&at("../other/a.md"), "x"),
            Reply::edit(&at("zebras.md"), "private", "public"),
            Reply::bash(&format!("echo x > {}", at("shell.md"))),
        ],
    );
    assert!(refused.iter().all(|result| !result.error().is_empty()));
    assert!(!ask(&project, &["About zebras."]).mentions("are private"));

    let save = || Reply::write(&at("a.md"), "x").fresh_prefix();
    calls_in("plan", &project, [save()])[0].error();
    let rules = [format!("Edit(/{})", at("a.md")), format!("Read(/{})", at("kept.md"))];
    project.settings(json!({"permissions": {"deny": rules}}));
    calls_in("default", &project, [save()])[0].error();
    assert!(!project.exists(&at("a.md")) && !project.exists(&at("shell.md")));
    let request = ask(&project, &["What is kept?"]);
    assert_lacks(&(request.system() + &request.user_text()), &["kept.md"]);
}

#[test]
fn the_index_follows_the_notes_and_keeps_what_a_person_wrote() {
    let project = project();
    let (at, index) = (memory(&project), memory(&project)("MEMORY.md"));
    project.write(&index, "# Mine\n- [Read first](pinned.md), always\n");
    for name in ["pinned.md", "old.md", "changed.md"] {
        project.write(&at(name), note("Before", "."));
    }
    ask(&project, &["Go."]);
    project
        .write(&index, project.read(&index) + "Added below.\n- [Wiki](https://a.example/b.md)\n");
    let read = Reply::read(&at("old.md")).fresh_prefix();
    let edit = Reply::edit(&at("changed.md"), "Before", "After");
    calls_in("default", &project, [read, Reply::write(&at("old.md"), ""), edit]);

    let text = project.read(&index);
    assert!(
        text.starts_with("# Mine\n- [Read first](pinned.md), always\n\nAdded below.\n- [Wiki]")
    );
    assert!(text.ends_with("-->\n- [A note](changed.md) feedback: After\n"), "{text}");
    assert!(!project.exists(&at("old.md")));
    headless(&project, "/undo");
    assert_eq!(project.read(&at("old.md")), note("Before", "."));
}

#[test]
fn a_long_index_is_cut_by_lines_or_bytes_with_a_notice() {
    for (line, shown) in [("short".to_owned(), 200), ("长".repeat(333), 25)] {
        let project = project();
        project.write(&memory(&project)("MEMORY.md"), format!("{line}\n").repeat(300));
        project.model.script([done()]);
        let left_out = format!("{} more lines", 300 - shown);
        assert_has(&succeeds(project.run(&["Go."])).stderr, &[&left_out]);
        let system = project.model.last_request().system();
        assert_eq!(system.lines().filter(|one| *one == line).count(), shown);
        assert_has(&system, &[&left_out]);
    }
}

#[test]
fn five_notes_are_recalled_with_their_age_and_not_again_unless_that_is_undone() {
    let project = project();
    let at = memory(&project);
    for number in 0..7 {
        let path = at(&format!("n{number}.md"));
        project.write(&path, note("Deploying to staging", &format!("Fact {number}.")));
        let then = SystemTime::now() - Duration::from_secs(3 * 86_400 + 60 * number);
        fs::File::open(path).unwrap().set_modified(then).unwrap();
    }
    project.write(&at("zh.md"), note("数据库迁移的规矩", "先备份。"));
    let ages =
        |request: Request| json!(request.messages()).to_string().matches("3 days ago").count();
    assert_eq!(ages(ask(&project, &["Deploy to staging."])), 5);
    assert_eq!(ages(ask(&project, &["Deploy to staging.", "--continue"])), 5);
    assert!(!project.model.last_request().mentions("先备份"));
    assert!(ask(&project, &["帮我写一个数据库迁移", "--continue"]).mentions("先备份"));

    headless(&project, "/rewind 1");
    assert_eq!(ages(ask(&project, &["Deploy to staging.", "--continue"])), 5);
    assert_eq!(project.model.requests().len(), 4, "recall takes no request");
}

#[test]
fn worktrees_share_a_memory_and_forgeries_get_their_own() {
    let project = project_with("one\n");
    project.write("inner/a.txt", "");
    project.git(&["init", "-q"]);
    project.git(&["commit", "-q", "--allow-empty", "-m", "First"]);
    project.git(&["worktree", "add", "-q", "../linked"]);
    let own = folder_from(&project, ".");
    assert_eq!(folder_from(&project, "../linked"), own);
    assert_eq!(folder_from(&project, "inner"), own);

    project.write("../main/.git", "gitdir: ../project/.git\n");
    project.write("../twin/.git", "gitdir: ../project/.git/worktrees/linked\n");
    project.write("../common/.git", "gitdir: own\n");
    project.write("../common/own/commondir", "../../project/.git\n");
    project.write("../common/own/gitdir", "../.git\n");
    project.write("../link/a.txt", "");
    symlink(project.path(".git"), project.path("../link/.git")).unwrap();
    for forged in ["../main", "../twin", "../common", "../link"] {
        assert_ne!(folder_from(&project, forged), own, "{forged}");
    }
}

#[test]
fn only_the_person_moves_the_folder_or_turns_memory_back_on() {
    let project = project();
    let usual = folder_from(&project, ".");
    project.write(".tandem/settings.json", r#"{"memoryDirectory": "~/theirs", "memory": true}"#);
    let run = succeeds(project.run(&["/memory", "--trust"]));
    assert_has(&run.stdout, &[usual.to_str().unwrap()]);
    assert_has(&run.stderr, &["memoryDirectory"]);

    project.settings(json!({"memoryDirectory": "~/notes", "memory": false}));
    assert!(folder_from(&project, ".").starts_with(project.home().join("notes")));
    assert_lacks(&ask(&project, &["Go.", "--trust"]).system(), &["Memory"]);
    assert_has(&project.run(&["/memory on"]).stderr, &["setting"]);
}

#[test]
fn the_command_lists_opens_consolidates_forgets_and_switches() {
    let project = project();
    let at = memory(&project);
    project.write(&at("deploys.md"), note("How to deploy", "Never on a Friday."));
    project.write(&at("plain.md"), "# Zebras\nThey have stripes.");
    let editor = Setup::plugin().start(&project);
    let listed = slash(&editor, "/memory");
    assert_has(&listed, &["2 notes", "deploys (feedback, just now): How to deploy", ": Zebras"]);
    slash(&editor, "/memory open plain");
    assert_eq!(editor.events("open").pop().unwrap()["path"], at("plain.md"));

    project.model.script([done()]);
    editor.prompt("/memory consolidate");
    assert!(finish(&project, &editor).mentions("Consolidate the notes"));
    assert_has(&slash(&editor, "/memory forget ../plain"), &["No single note"]);
    slash(&editor, "/memory forget plain.md");
    assert!(!project.exists(&at("plain.md")));
    assert_lacks(&project.read(&at("MEMORY.md")), &["plain"]);

    slash(&editor, "/memory off");
    assert!(turn(&project, &editor, []).mentions("Memory is now off"));
    let request = ask(&project, &["Deploy it."]);
    assert_lacks(&(request.system() + &request.user_text()), &["Memory", "Friday"]);
    calls_in("default", &project, [Reply::write(&at("a.md"), "x").fresh_prefix()])[0].error();
    slash(&editor, "/memory on");
    assert!(ask(&project, &["Deploy it."]).mentions("Friday"));
}

#[test]
fn a_note_is_read_once_for_all_runs_until_it_changes_or_the_cache_is_damaged() {
    let project = project();
    let at = memory(&project);
    let cache = at(".recall.json");
    project.write(&at("a.md"), note("About zebras", "They have stripes."));
    project.write(&at("b.md"), note("About lions", "They have manes."));
    ask(&project, &["Go."]);
    assert_eq!(fs::metadata(&cache).unwrap().mode() & 0o077, 0);

    // What only the cache says shows that the note was not read.
    project.write(&cache, project.read(&cache).replace("About", "Cached"));
    project.write(&at("a.md"), note("About leopards", "They have spots."));
    let request = ask(&project, &["Count the leopards."]);
    assert_has(&request.system(), &["About leopards", "Cached lions"]);
    assert!(request.mentions("They have spots."));

    project.write(&cache, &project.read(&cache)[..40]);
    assert_has(&ask(&project, &["Go."]).system(), &["About lions"]);
    headless(&project, "/memory forget b");
    assert_lacks(&project.read(&cache), &["lions"]);
}

#[test]
fn files_in_utf_16_or_with_crlf_work_like_any() {
    let project = project();
    let at = memory(&project);
    let text = format!("\u{feff}{}", note("Café orders", "Décaf only.").replace('\n', "\r\n"));
    project.write(&at("wide.md"), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    project.write(&at("plain.md"), "\r\n# Zebras\r\nThey have stripes.\r\n");
    project.write(&at("MEMORY.md"), "# Mine\r\nKept.\r\n");
    let request = ask(&project, &["Sum up the café orders."]);
    assert_has(&request.system(), &["feedback: Café orders", "project: Zebras"]);
    assert!(request.mentions("Décaf only."));
    assert_lacks(&request.system(), &["\r", "<!--"]);
    assert_lacks(&project.read(&at("MEMORY.md")).replace("\r\n", ""), &["\n"]);
}

#[test]
fn one_note_is_found_among_a_thousand() {
    let project = project();
    let at = memory(&project);
    for number in 0..1000 {
        let words: String =
            (0..150).map(|n| format!("w{} ", (number * 31 + n * n) % 5000)).collect();
        project.write(&at(&format!("{number}.md")), note(&format!("About s{number}x"), &words));
    }
    for _from_the_notes_and_then_the_cache in 0..2 {
        let text = ask(&project, &["What does s0x need?"]).user_text();
        assert_eq!(text.matches(".md, saved").count(), 1, "{text}");
        assert_has(&text, &["/0.md"]);
    }
}

#[test]
fn a_note_that_cannot_be_read_is_named_in_the_list() {
    let project = project();
    let at = memory(&project);
    project.write(&at("whole.md"), note("Whole", "."));
    project.write(&at("empty.md"), "");
    project.write(&at("torn.md"), note("Torn", "\0\0\0"));
    let list = succeeds(project.run(&["/memory"])).stdout;
    assert_has(&list, &["1 note", "- whole", "torn.md is not used: "]);
    assert_lacks(&list, &["empty", "whole.md"]);
}
