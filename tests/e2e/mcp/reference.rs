//! Resources, prompts, images, files and the environment, with the reference servers.

use tandem_harness::Setup;

use super::*;

const DOCUMENT: &str = "demo://resource/static/document/architecture.md";

fn complete(editor: &Editor, text: &str) -> Vec<String> {
    let answer = editor.request("tandem/complete", json!({"text": text})).unwrap();
    column(answer["items"].as_array().unwrap(), "text")
}

/// A completion does not wait for a server that is slow to answer.
fn suggested(editor: &Editor, text: &str) -> Vec<String> {
    eventually(text, || Some(complete(editor, text)).filter(|items| !items.is_empty()))
}

#[test]
fn the_model_reads_listed_resources_unasked_and_others_with_approval() {
    let project = serving(everything());
    let read = |uri| Reply::call("ReadMcpResourceTool", json!({"server": "s", "uri": uri}));
    let list = Reply::call("ListMcpResourcesTool", json!({}));
    let made_up = "demo://resource/dynamic/text/7";
    let [list, listed, other] =
        calls_in("default", &project, [list, read(DOCUMENT), read(made_up)]);
    assert_has(list.ok(), &[DOCUMENT, "text/{resourceId} (template)"]);
    assert_has(listed.ok(), &["Architecture"]);
    assert_has(other.error(), &["needs approval"]);
    assert_has(calls(&project, [read(made_up).fresh_prefix()])[0].ok(), &["Resource 7"]);
}

#[test]
fn resources_are_completed_and_attached() {
    let project = serving(everything());
    let editor = Setup::plugin().start(&project);
    wait_for_state(&editor, "connected");
    assert_eq!(complete(&editor, "See @s:architecture")[0], format!("@s:{DOCUMENT}"));
    project.model.script([done()]);
    editor.prompt(&format!(
        "See @s:{DOCUMENT}, @s:demo://resource/dynamic/blob/3 and @s:demo://none."
    ));
    let request = finish(&project, &editor);
    assert!(request.mentions("Architecture") && request.mentions("Resource 3"));
    editor.wait_for_notice("s:demo://none was not attached");
}

#[test]
fn only_the_persons_own_mention_reads_a_resource_unasked() {
    let project = serving(everything());
    let mention = |number: u8| format!("@s:demo://resource/dynamic/text/{number}");
    project.write(".claude/commands/look.md", format!("See {} and $ARGUMENTS", mention(1)));
    let args = format!("{} @\"mcp__{}\"", mention(2), &mention(3)[1..]);
    let last =
        play(&project, &["Go."], [Reply::call("Skill", json!({"skill": "look", "args": args}))]);
    assert!(last.mentions(&mention(2)));
    assert_lacks(&last.user_text(), &["Resource 1", "Resource 2", "Resource 3"]);

    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(&[&format!("/look {}", mention(4))]));
    let typed = project.model.last_request();
    assert!(typed.mentions("Resource 4") && !typed.mentions("Resource 1"));
}

#[test]
fn prompts_are_commands_whose_arguments_the_server_completes() {
    let project = serving(everything());
    let editor = Setup::plugin().start(&project);
    wait_for_state(&editor, "connected");
    assert_eq!(complete(&editor, "/args-p")[0], "/mcp__s__args-prompt");
    assert_eq!(suggested(&editor, "/mcp__s__completable-prompt Eng"), ["Engineering"]);
    assert_has(
        &suggested(&editor, "/mcp__s__completable-prompt Engineering ").concat(),
        &["Alice"],
    );
    assert_has(&slash(&editor, "/mcp__s__args-prompt"), &["city is missing", "city [state]"]);
    assert_eq!(editor.next_event("unsent")["text"], "/mcp__s__args-prompt");

    for words in [r#""Las Cruces" New Mexico"#, r#"state="New Mexico" Las Cruces"#] {
        project.model.script([done()]);
        editor.prompt(&format!("/mcp__s__args-prompt {words}"));
        assert_has(&finish(&project, &editor).told(), &["Las Cruces, New Mexico?"]);
    }
}

#[test]
fn an_image_reaches_the_model_and_a_missing_argument_brings_the_schema() {
    let project = serving(everything());
    let [_, sum] = calls(&project, [bare("get-tiny-image"), call("get-sum", json!({"a": 1}))]);
    assert_has(&project.model.last_request().body.to_string(), &["image/png", "iVBORw0KGg"]);
    assert_has(sum.error(), &["b is missing", r#""required":["a","b"]"#]);
}

#[test]
fn a_provider_key_reaches_a_server_only_if_its_entry_passes_it() {
    let mut entry = everything();
    entry["env"] = json!({"OPENAI_API_KEY": "${OPENAI_API_KEY}", "PORT": 80, "B": "${UNSET:-b}"});
    let [printed] = calls(&serving(entry), [bare("get-env")]);
    let env: Value = serde_json::from_str(printed.ok()).unwrap();
    assert_eq!(env["OPENAI_API_KEY"], tandem_harness::Protocol::Chat.key());
    assert_eq!(
        [&env["PORT"], &env["B"], &env["ANTHROPIC_API_KEY"]],
        [&json!("80"), &json!("b"), &Value::Null]
    );
}

#[test]
fn the_filesystem_server_sees_the_agents_edits_and_its_writes_can_be_undone() {
    let project = serving(local("mcp-server-filesystem", &["${CLAUDE_PROJECT_DIR}"]));
    project.write("a.txt", "one\n");
    project.write("b.txt", "old\n");
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let read = call("read_text_file", json!({"path": project.path("a.txt")}));
    let write = call("write_file", json!({"path": project.path("b.txt"), "content": "new\n"}));
    let edit = Reply::edit("a.txt", "one", "two");
    let results = turn(&project, &editor, [Reply::read("a.txt"), edit, read, write]).all_results();
    assert_eq!((results[2].ok().trim(), project.read("b.txt").as_str()), ("two", "new\n"));
    slash(&editor, "/undo all");
    eventually("the undo", || (project.read("b.txt") == "old\n").then_some(()));
}
