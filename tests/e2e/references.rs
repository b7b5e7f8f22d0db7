//! What goes with a prompt, by `@` reference or as an image, and how a prompt is completed.

use serde_json::{Value, json};
use tandem_harness::{Editor, Project, Protocol, Reply, Setup};

use crate::scenario::*;

/// One transparent pixel.
pub const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

fn with_sources() -> Project {
    let project = project_with(numbered(&[]));
    project.write("src/shapes.py", "def area(r):\n    return 3\n\n\ndef other():\n    return 4\n");
    project.write("src/deep/with space.txt", "spacious\n");
    project
}

fn told_for(prompt: &str) -> String {
    play(&with_sources(), &[prompt], []).user_text()
}

#[track_caller]
fn complete(editor: &Editor, text: &str) -> Vec<String> {
    let answer = editor.request("tandem/complete", json!({"text": text})).unwrap();
    assert!(text.ends_with(string(&answer["replace"])), "{answer}");
    column(answer["items"].as_array().unwrap(), "text")
}

#[test]
fn each_kind_of_reference_attaches_what_it_names_and_no_more() {
    for (prompt, has, lacks) in [
        ("See @a.txt.", &["1\tline 1\n", "30\tline 30"][..], &["return"][..]),
        ("See (@a.txt:10-12), please", &["10\tline 10", "12\tline 12"], &["line 9", "line 13"]),
        ("@a.txt:7", &["7\tline 7"], &["line 6", "line 8"]),
        ("请看@a.txt:7，再改。", &["7\tline 7"], &["line 6", "line 8"]),
        ("In @src", &["src/shapes.py", "src/deep/with space.txt"], &["return", "a.txt"]),
        ("Why @area?", &["src/shapes.py:1-2", "return 3"], &["return 4"]),
        ("@\"src/deep/with space.txt\" too", &["spacious"], &["return"]),
    ] {
        let told = told_for(prompt);
        assert_has(&told, &[&[prompt], has].concat());
        assert_lacks(&told, lacks);
    }
}

#[test]
fn an_at_sign_that_is_not_a_reference_stays_plain_text() {
    for prompt in ["Use @property.", "Ask me@a.txt", "This log:\n```\n@a.txt\n```", "A lone @ sign"]
    {
        assert_eq!(told_for(prompt), prompt);
    }
}

#[test]
fn a_reference_gives_the_unsaved_text_and_counts_as_a_read() {
    let project = project_with("saved\n");
    let editor = editing(&project, Setup::plugin().mode("acceptEdits"));
    editor.type_after("a.txt", "", "un");
    project.model.script([Reply::write("a.txt", "rewritten\n"), done()]);
    editor.prompt("Rewrite @a.txt");
    finish(&project, &editor).result().ok();
    assert_has(&project.model.request(0).user_text(), &["1\tunsaved"]);
    assert_eq!(editor.next_event("user")["attached"], json!(["a.txt"]));
}

#[test]
fn the_diagnostics_reference_lists_the_problems_of_open_files() {
    let project = project_with("one\n");
    project.write("broken.py", "y = (2 ) )\n");
    let editor = editing(&project, Setup::plugin());
    editor.open("broken.py");
    // The second time, the server knows that the editor has no checker for these files.
    for _ in 0..2 {
        project.model.script([done()]);
        editor.prompt("Fix @diagnostics");
        assert_has(&finish(&project, &editor).user_text(), &["broken.py:1: error"]);
    }
}

#[test]
fn completion_is_fuzzy_and_favours_word_starts() {
    let project = with_sources();
    project.write(".gitignore", "user_secret.rs\n");
    for name in ["src/because.rs", "src/user_service.rs", "src/bus.rs", "user_secret.rs"] {
        project.write(name, "");
    }
    project.git(&["init", "-q"]);
    let editor = Setup::plugin().start(&project);
    editor.open("src/shapes.py");
    for (typed, best) in [
        ("See @us", "@src/user_service.rs"),
        ("(@shp", "@src/shapes.py"),
        ("@deep/", "@src/deep/"),
        ("@\"with sp", "@\"src/deep/with space.txt\""),
        ("@area", "@area"),
        ("@diag", "@diagnostics"),
    ] {
        assert_eq!(complete(&editor, typed)[0], best);
    }
    for typed in ["@secret", "plain words", "me@us", "not /un"] {
        assert_eq!(complete(&editor, typed), [""; 0], "{typed}");
    }
}

#[test]
fn slash_commands_and_their_arguments_are_completed() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    turn(&project, &editor, []);
    turn(&project, &editor, []);
    assert_eq!(complete(&editor, "/und")[0], "/undo");
    assert_eq!(complete(&editor, "/mode acc")[0], "acceptEdits");
    assert_eq!(complete(&editor, "/rewind "), ["2", "1"]);
    assert_eq!(complete(&editor, "/rewind 1 "), ["both", "files", "conversation"]);
    let id = editor.events("status").pop().unwrap()["conversation"].clone();
    assert_eq!(json!(complete(&editor, "/resume ")), json!([id]));
    let help = slash(&editor, "/help");
    let listed = help.lines().skip(1).filter(|line| line.starts_with('/'));
    let built_in_skills = 4;
    assert_eq!(complete(&editor, "/").len(), listed.count() + built_in_skills);
}

#[test]
fn a_prompt_document_gets_lsp_completion_and_code_does_not() {
    let project = with_sources();
    let editor = editing(&project, Setup::plain());
    let (uri, text) = ("untitled:prompt", "First line\n😀 @shp and more");
    let document = json!({"uri": uri, "languageId": "tandem-prompt", "version": 1, "text": text});
    editor.notify("textDocument/didOpen", json!({"textDocument": document}));
    let at = |line: usize, character: usize| json!({"line": line, "character": character});
    let complete = |uri: &str, position: Value| {
        let params = json!({"textDocument": {"uri": uri}, "position": position});
        editor.request("textDocument/completion", params).unwrap()
    };
    let edit = json!({"range": {"start": at(1, 3), "end": at(1, 7)}, "newText": "@src/shapes.py"});
    assert_eq!(complete(uri, at(1, 7))["items"][0]["textEdit"], edit);

    editor.type_after("a.txt", "", "@shp");
    assert_eq!(complete(&project.uri("a.txt"), at(0, 4)), Value::Null);
}

#[test]
fn an_image_reaches_the_model_and_stays_in_the_conversation() {
    in_both_protocols(|project| {
        let editor = Setup::plugin().start(project);
        project.model.script([done()]);
        editor.prompt_with("Look.", json!({"images": [{"mediaType": "image/png", "data": PNG}]}));
        let request = finish(project, &editor);
        let source = json!({"type": "base64", "media_type": "image/png", "data": PNG});
        let (key, expected) = match request.protocol {
            Protocol::Messages => ("source", source),
            _ => ("image_url", json!({"url": format!("data:image/png;base64,{PNG}")})),
        };
        let blocks = request.messages().last().unwrap()["content"].as_array().unwrap();
        assert!(blocks.iter().any(|block| block[key] == expected), "{request:?}");
        editor.quit();
        assert!(play(project, &["Again.", "--continue"], []).mentions(PNG));
    });
}

#[test]
fn an_image_that_a_provider_would_refuse_is_refused_at_once() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    for (kind, data) in [("svg+xml", PNG), ("jpeg", PNG), ("png", "not base64")] {
        let options = json!({"images": [{"mediaType": format!("image/{kind}"), "data": data}]});
        editor.execute("tandem.prompt", json!(["Look.", options])).unwrap_err();
    }
    assert!(!turn(&project, &editor, []).mentions("Look."));

    project.model.script([done()]);
    editor
        .prompt_with("Torn.", json!({"images": [{"mediaType": "image/png", "data": &PNG[..40]}]}));
    let request = finish(&project, &editor);
    assert!(request.mentions("image was left out") && !request.mentions(&PNG[..20]));
}

#[test]
fn a_reference_to_a_file_outside_the_project_needs_an_approval() {
    let project = project_with("a\n");
    project.write("../private.txt", "hush\n");
    std::os::unix::fs::symlink("../private.txt", project.path("link.txt")).unwrap();
    project.model.script([done()]);
    let run = project.run(&["See @../private.txt and @link.txt", "--mode", "default"]);
    assert_has(
        &run.stderr,
        &["private.txt was not attached: it is outside", "link.txt was not attached"],
    );
    assert!(!project.model.last_request().mentions("hush"));
}
