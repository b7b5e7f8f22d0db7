//! Code actions on a selection or on another server's diagnostic.

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Reply, Setup};

use crate::scenario::*;

const CODE: &str = "import os\n\n\ndef area(r):\n    return 3 * r * radius\n";

fn with_code(project: &Project, setup: Setup) -> Editor<'_> {
    project.write("a.py", CODE);
    let editor = setup.start(project);
    editor.open("a.py");
    editor
}

fn on_selection(editor: &Editor) -> Vec<Value> {
    let range = editor.range_of("a.py", "def area(r):\n    return 3 * r * radius\n");
    editor.code_actions_in("a.py", range, json!({"diagnostics": []}))
}

#[test]
fn they_are_offered_on_a_selection_or_when_asked_for_and_not_on_every_cursor_move() {
    let project = project();
    let editor = with_code(&project, Setup::plugin());
    let expected =
        ["Fix", "Explain", "Edit with an instruction", "Write tests", "Document", "Add to chat"]
            .map(|title| format!("Agent: {title}"));
    assert_eq!(column(&on_selection(&editor), "title"), expected);
    for (trigger, titles) in [(1, &expected[..]), (2, &[])] {
        let context = json!({"diagnostics": [], "triggerKind": trigger});
        let actions = editor.code_actions_in("a.py", editor.range_of("a.py", ""), context);
        assert_eq!(column(&actions, "title"), titles);
    }
}

#[test]
fn fix_on_a_diagnostic_takes_one_request() {
    for setup in [Setup::plugin(), Setup::plain()] {
        let project = project();
        let editor = with_code(&project, setup.mode("acceptEdits"));
        editor.type_after("a.py", "os", ", unsaved");
        let range = editor.range_of("a.py", "radius");
        let diagnostic = json!({"range": range, "source": "other", "message": "Name is unknown"});
        let actions = editor.code_actions_in("a.py", range, json!({"diagnostics": [diagnostic]}));
        project.model.script([Reply::text("It is r.").and(Reply::edit("a.py", "radius", "r"))]);
        editor.pick(&actions, "Agent: Fix");

        let told = finish(&project, &editor).user_text();
        assert_has(&told, &["a.py:5", "Name is unknown", "1\timport os, unsaved", "r * radius"]);
        assert_has(&editor.text("a.py"), &["3 * r * r\n"]);
    }
}

#[test]
fn an_edit_with_an_instruction_is_drafted_and_takes_one_request_with_its_approval() {
    let project = project();
    let editor = with_code(&project, Setup::plugin());
    editor.pick(&on_selection(&editor), "Agent: Edit with");
    let draft = editor.next_event("draft");
    assert_eq!(draft["text"], "/edit @a.py:4-5 ");

    project.model.script([Reply::edit("a.py", "3 *", "pi *").and(Reply::edit("a.py", "os", "pi"))]);
    editor.prompt(&format!("{}Use pi.", string(&draft["text"])));
    editor.approve(&editor.next_event("approval"), "always");
    assert_has(&finish(&project, &editor).user_text(), &["Use pi.", "4\tdef area(r):"]);
    assert_has(&editor.text("a.py"), &["import pi", "pi * r"]);
    // The results that no request carried go with the next prompt.
    assert_eq!(turn(&project, &editor, []).results().len(), 2);
}

#[test]
fn a_fix_that_fails_or_breaks_the_syntax_gets_another_request() {
    for (old, new, why) in [("absent", "r", "not in the file"), ("radius", "r))", "new problem")] {
        let project = project();
        let editor = with_code(&project, Setup::plugin().mode("acceptEdits"));
        project.model.script([Reply::edit("a.py", old, new), done()]);
        editor.pick(&on_selection(&editor), "Agent: Fix");
        assert_has(&finish(&project, &editor).result().text, &[why]);
    }
}

#[test]
fn the_other_actions_send_the_selection_with_their_task() {
    let project = project();
    let editor = with_code(&project, Setup::plugin());
    for (title, task) in [("Explain", "explain"), ("Write", "write tests"), ("Document", "doc com")]
    {
        project.model.script([done()]);
        editor.pick(&on_selection(&editor), &format!("Agent: {title}"));
        assert_has(&finish(&project, &editor).user_text(), &["a.py:4-5", "r * radius", task]);
    }
    editor.pick(&on_selection(&editor), "Agent: Add to chat");
    assert_eq!(editor.next_event("draft")["text"], "@a.py:4-5 ");
}

#[test]
fn an_action_works_in_a_file_whose_name_is_awkward() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    for name in ["my notes/é (1).py", "app/[id]/page.py", "diagnostics", "odd:2"] {
        project.write(name, "first\nchosen = 1\n");
        editor.open(name);
        let range = editor.range_of(name, "chosen");
        project.model.script([done()]);
        let actions = editor.code_actions_in(name, range, json!({"diagnostics": []}));
        editor.pick(&actions, "Agent: Explain");
        assert_has(&finish(&project, &editor).user_text(), &["2\tchosen = 1"]);
        assert_eq!(editor.next_event("user")["attached"], json!([format!("{name}:2")]));
    }
}

#[test]
fn fix_finds_the_problems_itself_with_no_editor() {
    let project = project();
    project.write("a.py", "x = 1\ny = (2 ) )\n");
    project.model.script([Reply::edit("a.py", "(2 ) )", "2")]);
    succeeds(project.run(&["/fix @a.py:2", "--mode", "acceptEdits"]));
    assert_has(&project.model.last_request().user_text(), &["a.py:2: error"]);
    assert_eq!(project.read("a.py"), "x = 1\ny = 2\n");
}
