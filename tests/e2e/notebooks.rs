//! Reading notebooks, and `NotebookEdit`. `server/media/tests` holds what becomes of the bytes.

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Setup};

use crate::media::{fixture, images, project_of};
use crate::scenario::*;

const RUN: &str = "run.ipynb";

fn read() -> Reply {
    Reply::read(RUN)
}

fn read_cell(number: usize) -> Reply {
    Reply::call("Read", json!({"file_path": RUN, "offset": number, "limit": 1}))
}

fn edit(mut arguments: Value) -> Reply {
    arguments["notebook_path"] = RUN.into();
    Reply::call("NotebookEdit", arguments)
}

fn replace(id: &str, source: &str) -> Reply {
    edit(json!({"cell_id": id, "new_source": source}))
}

fn delete(id: &str) -> Reply {
    edit(json!({"cell_id": id, "edit_mode": "delete"}))
}

fn sources(text: &str) -> Vec<String> {
    let notebook: Value = serde_json::from_str(text).unwrap();
    let first_line = |cell: &Value| string(&cell["source"][0]).trim().to_owned();
    notebook["cells"].as_array().unwrap().iter().map(first_line).collect()
}

fn is_untouched(project: &Project) -> bool {
    project.bytes(RUN) == fixture(RUN)
}

#[test]
fn cells_come_with_their_ids_and_outputs() {
    let project = project_of(&[RUN]);
    let [all, one] = calls(&project, [read(), read_cell(4)]);
    let sum = "print(\"10%\\r100%\")\ntotal = 6 * 7\ntotal\n</cell>\n<output>\n100%\n42\n</output>";
    assert_has(all.ok(), &["(python) of 4 cells", "id=\"title\"", "# Résumé 数据", sum]);
    assert_has(one.ok(), &["ZeroDivisionError: division by zero", "----> 1 total / 0"]);
    assert_lacks(one.ok(), &["[31m", "Résumé"]);
    assert_lacks(all.ok(), &["iVBOR"]);
    assert_eq!(images(&project.model.last_request()).len(), 1);
}

#[test]
fn edits_keep_a_windows_file_as_it_is_and_are_undone() {
    let project = project();
    let saved =
        format!("\u{feff}{}", String::from_utf8(fixture(RUN)).unwrap().replace('\n', "\r\n"));
    project.write(RUN, &saved);
    let insert =
        json!({"cell_id": "error", "edit_mode": "insert", "cell_type": "raw", "new_source": "end"});
    let script = [read(), replace("sum", "1"), replace("sum", "2"), delete("plot"), edit(insert)];
    assert_eq!(successes(&calls(&project, script)), [true; 5]);
    let text = project.read(RUN);
    assert_eq!(sources(&text[3..]), ["# Résumé 数据", "2", "total / 0", "end"]);
    assert!(text.starts_with('\u{feff}') && !text.replace("\r\n", "").contains('\n'));
    headless(&project, "/undo");
    assert_eq!(project.read(RUN), saved);
}

#[test]
fn only_a_cell_that_the_model_has_seen_as_it_is_can_be_changed() {
    let project = project_of(&[RUN]);
    let change = Reply::bash("sed -i.old 's/6 \\* 7/6 * 8/' run.ipynb");
    let script = [
        read_cell(1),
        delete("error"),
        read(),
        change,
        replace("sum", "1"),
        delete("sum"),
        replace("title", "Mine"),
        read_cell(2),
        replace("sum", "1"),
    ];
    let results = calls(&project, script);
    assert_eq!(successes(&results), [true, false, true, true, false, false, true, true, true]);
    assert_has(results[4].error(), &["has changed since you saw it", "offset 2"]);
}

#[test]
fn a_read_in_the_same_reply_does_not_count() {
    let project = project_of(&[RUN]);
    let request = play(&project, &["Go."], [read().and(delete("sum"))]);
    assert!(request.results()[1].is_error && is_untouched(&project));
}

#[test]
fn typing_in_the_cell_during_the_approval_stands_and_typing_elsewhere_is_kept() {
    for (anchor, title, error) in
        [("# Résumé", "# Résumé! 数据", "mine"), ("\"total / 0", "# Résumé 数据", "total / 0!")]
    {
        let project = project_of(&[RUN]);
        let editor = Setup::plugin().start(&project);
        editor.open(RUN);
        begin(&project, &editor, [read(), replace("error", "mine")]);
        let approval = editor.next_event("approval");
        editor.type_after(RUN, anchor, "!");
        editor.approve(&approval, "allow");
        finish(&project, &editor);
        let sources = sources(&editor.text(RUN));
        assert_eq!([&sources[0], &sources[3]], [title, error]);
        assert!(is_untouched(&project), "typing is never saved unasked");
    }
}

#[test]
fn an_edit_is_one_hunk_to_review() {
    let project = project_of(&[RUN]);
    let editor = Setup::plugin().mode("acceptEdits").start(&project);
    project.model.script([replace("sum", "1"), done()]);
    editor.prompt("Change @run.ipynb");
    finish(&project, &editor);
    let hunk = json!({"uri": project.uri(RUN), "hunk": hunks(&editor, RUN, 1)[0]["id"]});
    editor.notice_after(|| drop(editor.execute("tandem.revert", json!([hunk])).unwrap()));
    assert!(is_untouched(&project));
}

#[test]
fn edit_rules_apply() {
    let project = project_of(&[RUN]);
    let request = play(&project, &["Go.", "--deny", "Edit(*.ipynb)"], [read(), delete("sum")]);
    assert!(request.result().is_error && is_untouched(&project));
}

#[test]
fn having_read_the_cells_lets_neither_write_nor_edit_ruin_the_file() {
    let project = project_of(&[RUN]);
    let script = [read(), Reply::write(RUN, r#"{"cells": []}"#), Reply::edit(RUN, "6 * 7", "6\n7")];
    let [_, write, edit] = calls(&project, script);
    assert_has(write.error(), &["not written"]);
    assert_has(edit.error(), &["NotebookEdit"]);
    assert!(is_untouched(&project));
}

#[test]
fn a_notebook_with_a_merge_conflict_is_text_until_it_is_repaired() {
    let project = project();
    project.write(RUN, [b"<<<<<<< ours\n", &fixture(RUN)[..]].concat());
    let script = [read(), delete("sum"), Reply::edit(RUN, "<<<<<<< ours\n", ""), read()];
    let [text, refused, _, cells] = calls(&project, script);
    assert_has(text.ok(), &["1\t<<<<<<< ours", "Shown as text", "line 1"]);
    assert_has(refused.error(), &["not a JSON object"]);
    assert_has(cells.ok(), &["4 cells"]);
}

#[test]
fn a_call_that_lacks_something_says_what() {
    let project = project_of(&[RUN]);
    let script = [
        read(),
        replace("nope", "1"),
        edit(json!({"cell_id": "sum"})),
        edit(json!({"new_source": "1"})),
        edit(json!({"new_source": "1", "edit_mode": "insert"})),
        replace("error", "total / 0"),
    ];
    let causes = ["nope", "new_source", "cell_id", "cell_type", "already says"];
    for (result, cause) in calls(&project, script)[1..].iter().zip(causes) {
        assert_has(result.error(), &[cause]);
    }
    assert!(is_untouched(&project));
}
