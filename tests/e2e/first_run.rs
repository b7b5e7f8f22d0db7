//! The first prompt of a person who has configured no model.

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Protocol, Setup};

use crate::local_models::{publish, with_llama_server};
use crate::scenario::*;

const SETTINGS: &str = "../home/.config/tandem/settings.json";

fn unconfigured(mut project: Project) -> Project {
    for name in ["TANDEM_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"] {
        project.unset_env(name);
    }
    project
}

fn offer(editor: &Editor) -> (Value, Vec<String>) {
    editor.prompt("Say hello.");
    let approval = editor.next_event("approval");
    let names = column(approval["choices"].as_array().unwrap(), "id");
    (approval, names)
}

#[test]
fn a_running_ollama_is_offered_and_the_choice_is_remembered() {
    let project = unconfigured(project());
    project.write(SETTINGS, "{\n  // Mine.\n  \"attachActiveFile\": false\n}\n");
    let tags = json!({"models": [{"name": "words:1b"}, {"name": "coder:9b"}]});
    project.model.serve("GET /api/tags", move |_| (200, tags.to_string()));
    project.model.serve("POST /api/show", |asked| {
        let can =
            if String::from_utf8_lossy(asked).contains("coder") { "tools" } else { "completion" };
        (200, json!({"capabilities": [can]}).to_string())
    });
    assert_has(&project.run(&["Go."]).stderr, &["--model ollama/coder:9b", "ANTHROPIC_API_KEY"]);

    let editor = Setup::plugin().start(&project);
    let (approval, names) = offer(&editor);
    assert_eq!(names, ["ollama/coder:9b", "ollama/qwen3.6:35b", "ollama/qwen3.5:9b"]);
    project.model.script([done()]);
    editor.approve(&approval, &names[0]);
    editor.finish_turn();
    assert_has(&project.read(SETTINGS), &["// Mine.", r#""model": "ollama/coder:9b""#]);

    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(&["Go."]));
    let request = project.model.last_request();
    assert_eq!((request.protocol, request.model()), (Protocol::Ollama, "coder:9b"));
}

/// The scripted hub fails the test on any request for a model that it has not published.
#[test]
fn nothing_is_downloaded_before_a_yes() {
    let project = unconfigured(with_llama_server());
    let editor = Setup::plugin().start(&project);
    let (approval, _) = offer(&editor);
    assert_has(&approval.to_string(), &["downloads about"]);
    editor.reject(&approval, "");
    assert_has(&editor.next_event("turnEnded").to_string(), &["ANTHROPIC_API_KEY"]);
    assert!(!project.exists(SETTINGS) && !project.exists("../home/.cache"));

    let (approval, names) = offer(&editor);
    publish(&project, names[0].strip_prefix("local/").unwrap());
    editor.approve(&approval, &names[0]);
    editor.next_event("text");
    assert!(project.exists("../home/.cache/huggingface/hub"));
    assert_has(&project.read(SETTINGS), &[&names[0]]);
}
