//! `tandem run --json-schema`.

use serde_json::json;
use tandem_harness::{Project, Reply};

use crate::scenario::*;

const ARGUMENTS: [&str; 3] = ["Count.", "--json-schema", "schema.json"];

/// The schema is saved as a person on Windows might.
fn with_schema() -> Project {
    let project = project_with("x\n");
    let schema = "\u{feff}{\r\n// Zähler\r\n\"type\": \"object\", \"required\": [\"count\"],\r\n\
        \"properties\": {\"count\": {\"type\": \"integer\"}},\r\n}";
    project.write("schema.json", schema);
    project
}

#[test]
fn only_the_valid_value_is_printed_and_a_misfit_is_sent_back() {
    let project = with_schema();
    project.model.script([
        Reply::text("Let me look.").and(Reply::read("a.txt")),
        Reply::text(r#"{"count": "one"}"#),
        Reply::text("Here:\n```json\n{ \"count\": 1 }\n```"),
    ]);
    assert_eq!(succeeds(project.run(&ARGUMENTS)).stdout, "{\"count\":1}\n");
    assert_has(&project.model.request(0).user_text(), &[r#""required":["count"]"#]);
    assert_has(&project.model.last_request().user_text(), &["At /count", "integer"]);

    project.model.script([Reply::text("No.").fresh_prefix(), Reply::text(r#"{"count": 2}"#)]);
    let result = succeeds(project.run(&[&ARGUMENTS[..], &["--output", "json"]].concat())).result();
    assert_eq!(result["structuredOutput"], json!({"count": 2}));
}

#[test]
fn a_model_that_never_fits_fails_the_run_with_nothing_printed() {
    let project = with_schema();
    project.model.script(["One.", "{}", "[1]", "{}"].map(Reply::text));
    let run = project.run(&ARGUMENTS);
    assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""));
    assert_has(&run.stderr, &["does not fit", "\"count\" is a required"]);
}

#[test]
fn a_bad_schema_is_bad_usage() {
    let project = project();
    assert_has(&project.run(&ARGUMENTS).stderr, &["schema.json", "No such file"]);
    for (schema, cause) in [
        ("{\n\"type\": }", "line 2"),
        (r#"{"type": "text"}"#, "At /type"),
        (r#"{"$ref": "other.json"}"#, "other.json"),
        ("", "not a JSON Schema"),
    ] {
        project.write("schema.json", schema);
        let run = project.run(&ARGUMENTS);
        assert_eq!(run.code, Some(2));
        assert_has(&run.stderr, &[cause]);
    }
}

#[test]
fn an_earlier_turns_answer_does_not_stand_in_for_an_empty_one() {
    let project = with_schema();
    project.model.script([
        Reply::text(r#"{"count": 1}"#),
        Reply::empty(),
        Reply::text(r#"{"count": 2}"#),
    ]);
    succeeds(project.run(&ARGUMENTS));
    let run = succeeds(project.run(&[&ARGUMENTS[..], &["--continue"]].concat()));
    assert_eq!(run.stdout, "{\"count\":2}\n");
}
