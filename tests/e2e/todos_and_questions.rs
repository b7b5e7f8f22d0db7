//! The `TodoWrite` and `AskUserQuestion` tools.

use serde_json::json;
use tandem_harness::{Reply, Setup};

use crate::scenario::*;

pub fn ask(questions: &[&str]) -> Reply {
    let options = json!([{"label": "SQLite", "description": "One file"}, {"label": "Postgres"}]);
    let questions = questions.iter().map(|text| json!({"question": text, "options": options}));
    Reply::call("AskUserQuestion", json!({"questions": questions.collect::<Vec<_>>()}))
}

#[test]
fn the_list_is_shown_whole_and_a_bad_status_is_refused() {
    let project = project();
    let todos = |status| json!([{"content": "Fix", "status": status}, {"content": "Test", "status": "pending"}]);
    let write = |status| Reply::call("TodoWrite", json!({"todos": todos(status)}));
    let run = succeeds(stream(
        &project,
        [write("in_progress"), write("finished"), write("completed"), done()],
    ));
    let shown: Vec<_> = run.events("todos").iter().map(|event| event["todos"].clone()).collect();
    assert_eq!(shown, [todos("in_progress"), todos("completed")]);
    assert_has(project.model.request(2).result().error(), &["completed"]);
}

#[test]
fn questions_are_answered_by_choice_or_in_words_even_when_nothing_else_asks() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    begin(&project, &editor, [ask(&["For tests?", "In production?"])]);
    let first = editor.next_event("approval");
    assert_eq!((&first["kind"], &first["freeText"]), (&json!("question"), &json!(true)));
    assert_has(string(&first["title"]), &["For tests?"]);
    editor.approve(&first, "2");
    let second = editor.next_event("approval");
    editor.execute("tandem.approve", json!([second["id"], null, "Flat files"])).unwrap();

    let answers = finish(&project, &editor).result();
    assert_has(answers.ok(), &["Postgres", "Flat files"]);
    assert_lacks(answers.ok(), &["SQLite"]);
}

#[test]
fn with_no_plugin_each_option_is_a_code_action() {
    let project = project_with("one\n");
    let editor = editing(&project, Setup::plain());
    begin(&project, &editor, [ask(&["Which store?"])]);
    assert_has(string(&editor.diagnostic("a.txt")["message"]), &["Which store?"]);
    let titles = column(&editor.code_actions("a.txt"), "title");
    editor.pick_action("a.txt", titles.iter().find(|title| title.contains("Postgres")).unwrap());
    assert_has(finish(&project, &editor).result().ok(), &["Postgres"]);
}

#[test]
fn with_nobody_to_ask_no_answer_is_made_up() {
    let [result] = calls(&project(), [ask(&["Which store?"])]);
    assert_lacks(result.error(), &["SQLite", "Postgres"]);
}
