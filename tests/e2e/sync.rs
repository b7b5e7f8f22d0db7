//! Keeping in step with the editor: encodings, bursts of changes and workspace folders.

use serde_json::json;
use tandem_harness::{Reply, Setup};

use crate::scenario::*;

#[test]
fn positions_are_right_in_each_negotiated_encoding() {
    for (offered, chosen) in [
        (&[][..], "utf-16"),
        (&["utf-16"], "utf-16"),
        (&["utf-32", "utf-16"], "utf-32"),
        (&["utf-16", "utf-8"], "utf-8"),
    ] {
        let project = project_with("\u{2028}\x0c\rs = \"é😀x\"\r\nt = \"😀y\"");
        let editor = editing(&project, Setup::plugin().mode(BYPASS).encodings(offered));
        assert_eq!(editor.capabilities()["positionEncoding"].as_str().unwrap_or("utf-16"), chosen);
        editor.type_after("a.txt", "😀", "🎉");
        editor.type_after("a.txt", "é", "ü");
        let active =
            json!({"uri": project.uri("a.txt"), "range": editor.range_of("a.txt", "😀🎉")});
        let edits = Reply::edit("a.txt", "🎉x", "🎊z").and(Reply::edit("a.txt", "y\"", "ÿ\"\n"));
        project.model.script([Reply::read("a.txt"), edits, done()]);
        editor.prompt_with("Go.", json!({"active": active}));
        editor.finish_turn();

        assert_has(&project.model.request(0).user_text(), &["😀🎉"]);
        assert_eq!(
            editor.text("a.txt"),
            "\u{2028}\x0c\rs = \"éü😀🎊z\"\r\nt = \"😀ÿ\"\r\n",
            "{chosen}"
        );
    }
}

#[test]
fn positions_inside_a_character_or_past_the_end_do_no_harm() {
    for encoding in ["utf-8", "utf-16"] {
        let project = project_with("😀x\n");
        let editor = editing(&project, Setup::plugin().encodings(&[encoding]));
        let range =
            json!({"start": {"line": 0, "character": 1}, "end": {"line": 99, "character": 99}});
        let unopened = json!({"uri": project.uri("unopened.txt"), "version": 2});
        let change =
            json!({"textDocument": unopened, "contentChanges": [{"range": range, "text": "y"}]});
        editor.notify("textDocument/didChange", change);
        let untitled =
            json!({"uri": "untitled:1", "languageId": "text", "version": 1, "text": "z"});
        editor.notify("textDocument/didOpen", json!({"textDocument": untitled}));

        project.model.script([done()]);
        editor.prompt_with("Go.", json!({"active": {"uri": project.uri("a.txt"), "range": range}}));
        assert_has(&finish(&project, &editor).user_text(), &["x\n"]);
    }
}

#[test]
fn a_change_without_a_range_replaces_the_whole_text() {
    let project = project_with("old\n");
    let editor = editing(&project, Setup::plain());
    let document = json!({"uri": project.uri("a.txt"), "version": 2});
    let change = json!({"textDocument": document, "contentChanges": [{"text": "replaced\n"}]});
    editor.notify("textDocument/didChange", change);
    assert_eq!(turn(&project, &editor, [Reply::read("a.txt")]).result().ok().trim(), "1\treplaced");
}

#[test]
fn a_burst_of_changes_while_the_server_awaits_an_answer_arrives_in_order() {
    let project = project_with("<>\n\nold\n");
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    editor.hold_edits();
    let read = || Reply::read("a.txt");
    begin(&project, &editor, [read(), Reply::edit("a.txt", "old", "new"), read()]);
    editor.wait_for_held_edit();
    let mut typed = String::from("<");
    for letter in ('a'..='z').cycle().take(900) {
        editor.type_after("a.txt", &typed, &letter.to_string());
        typed.push(letter);
    }
    editor.release_edits();

    assert_has(finish(&project, &editor).result().ok(), &[&typed, "new"]);
    assert_eq!(editor.text("a.txt"), typed + ">\n\nnew\n");
}

#[test]
fn every_workspace_folder_is_the_project_while_it_is_one() {
    let project = project();
    project.write("../second/b.txt", "in the second\n");
    project.write("../third/c.txt", "in the third\n");
    let editor = Setup::plugin().folders(&["", "../second"]).start(&project);
    let read = |name| Reply::read(project.path(name).to_str().unwrap());
    let request = turn(&project, &editor, [read("../second/b.txt")]);
    assert_has(request.result().ok(), &["in the second"]);
    assert_has(&request.system(), &[project.path("../second").to_str().unwrap()]);

    let folder = |name| json!([{"uri": project.uri(name), "name": name}]);
    let event = json!({"added": folder("../third"), "removed": folder("../second")});
    editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": event}));
    begin(&project, &editor, [read("../third/c.txt"), read("../second/b.txt")]);
    let approval = editor.next_event("approval");
    assert_has(string(&approval["title"]), &["b.txt"]);
    editor.reject(&approval, "");
    assert!(finish(&project, &editor).mentions("in the third"));

    #[cfg(target_os = "linux")]
    tandem_harness::eventually("only the two folders to be watched", || {
        let watches = std::fs::read_dir(format!("/proc/{}/fdinfo", editor.server_id())).ok()?;
        let all: String =
            watches.flatten().flat_map(|fd| std::fs::read_to_string(fd.path())).collect();
        let is_watched = |name| {
            let folder = project.path(name).metadata().unwrap();
            all.contains(&format!(" ino:{:x} ", std::os::unix::fs::MetadataExt::ino(&folder)))
        };
        (is_watched("../third") && !is_watched("../second")).then_some(())
    });
}

#[test]
fn a_project_opened_through_a_symlink_still_has_its_buffers_edited() {
    let project = project_with("old\n");
    std::os::unix::fs::symlink(project.root(), project.path("../alias")).unwrap();
    let editor = Setup::plain().folders(&["../alias"]).mode("acceptEdits").start(&project);
    editor.open("../alias/a.txt");
    turn(&project, &editor, [Reply::read("a.txt"), Reply::edit("a.txt", "old", "new")]);
    assert_eq!(editor.text("../alias/a.txt"), "new\n");
    assert_eq!(project.read("a.txt"), "old\n");
}
