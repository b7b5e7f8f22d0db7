//! The arguments, input, output and exit status of `tandem run`.

use serde_json::json;
use tandem_harness::Reply;

use crate::scenario::*;

#[test]
fn text_output_has_the_reply_on_stdout_and_progress_on_stderr() {
    let project = project_with("one\n");
    project.model.script([Reply::read("a.txt"), Reply::edit("a.txt", "one", "two"), done()]);
    let run = succeeds(project.run(&["Go.", "--mode", "acceptEdits"]));
    assert_eq!(run.stdout, "Done.\n");
    assert_has(&run.stderr, &["Read", "Edit", "a.txt"]);
    assert_lacks(&run.stderr, &["\x1b"]);
}

#[test]
fn json_output_is_one_object_with_the_totals() {
    in_both_protocols(|project| {
        project.model.script([Reply::read("a.txt").usage(3000, 20), done().usage(4000, 5)]);
        let run = succeeds(project.run(&["Go.", "--output", "json"]));
        let result = run.result();
        assert_eq!(run.lines().len(), 1);
        assert_eq!([&result["reason"], &result["text"]], ["done", "Done."]);
        assert_eq!(result["steps"], 2);
        assert_eq!(
            result["usage"],
            json!({"input": 7000, "output": 25, "cacheRead": 0, "cacheWrite": 0})
        );
        assert!(project.logs()[0].parent().unwrap().ends_with(string(&result["conversation"])));
    });
}

#[test]
fn json_output_is_that_object_alone_for_a_command_or_a_failed_start() {
    let project = project();
    for (args, code, key, said) in [
        (&["/mode"][..], 0, "text", "Mode: default"),
        (&["Go.", "--resume", "gone"], 1, "message", "no such conversation"),
        (&["Go.", "--agents", r#"{"a": 1}"#], 1, "message", "--agents"),
    ] {
        let run = project.run(&[args, &["--output", "json"]].concat());
        assert_eq!((run.code, run.lines().len()), (Some(code), 1), "{run:?}");
        assert_has(string(&run.result()[key]), &[said]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_reply_that_cannot_be_written_is_a_failure() {
    let run = |format| vec!["run", "Go.", "--output", format];
    for arguments in [run("text"), run("json"), vec!["plugin", "list"]] {
        let project = project();
        project.model.otherwise(|_| done());
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let run = project.tandem().args(&arguments).stdout(full).output().unwrap();
        assert_eq!(run.status.code(), Some(1), "{arguments:?}");
        assert_has(&String::from_utf8_lossy(&run.stderr), &["No space left"]);
    }
}

#[test]
fn with_no_terminal_the_first_denial_says_how_to_allow_more() {
    let project = project();
    project.model.script([Reply::write("a", ""), Reply::write("b", ""), done()]);
    assert_eq!(succeeds(project.run(&["Go."])).stderr.matches("--allow RULE").count(), 1);
}

#[test]
fn stdin_may_be_in_any_encoding_that_a_file_may() {
    let text = "Le café est déjà prêt à côté de la fenêtre.";
    let latin = Vec::from_iter(text.chars().map(|c| c as u8));
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [latin, wide, format!("\u{feff}{text}").into_bytes()] {
        let project = project_with(bytes);
        project.model.script([done()]);
        let mut shell = project.command("sh");
        shell.args(["-c", r#""$0" run < a.txt"#]).arg(project.binary());
        succeeds(project.start(&mut shell, "").finish());
        let sent = project.model.request(0).user_text();
        assert!(sent.contains(text) && !sent.contains('\u{feff}'), "{sent}");
    }
}

#[test]
fn streamed_json_tells_the_turn_in_order() {
    let project = project();
    let run = succeeds(stream(&project, [Reply::write("n.txt", "new\n"), done()]));
    let mut kinds = column(&run.lines(), "type");
    // These come beside the turn, at no fixed place in it.
    kinds.retain(|kind| !["status", "conversation", "changes"].contains(&kind.as_str()));
    kinds.dedup();
    let expected =
        "turnStarted user replyEnded toolStarted toolEnded text replyEnded turnEnded result";
    assert_eq!(kinds.join(" "), expected);

    let (started, ended) = (&run.events("toolStarted")[0], &run.events("toolEnded")[0]);
    assert_eq!([&started["name"], &started["title"]], ["Write", "n.txt"]);
    assert_eq!(ended["id"], started["id"]);
    assert_eq!(ended["output"], project.model.last_request().result().ok());
    assert_has(string(&ended["diff"]), &["+new"]);
}

#[test]
fn the_prompt_can_come_from_stdin() {
    for args in [&["run"][..], &["run", "-"]] {
        let project = project();
        project.model.script([done()]);
        succeeds(project.start(project.tandem().args(args), "Line one é\nline two\n").finish());
        assert_has(&project.model.request(0).user_text(), &["Line one é\nline two"]);
    }
}

#[test]
fn bad_usage_is_status_2_with_the_cause() {
    let project = project();
    for (args, cause) in [
        (&["Go.", "--no-such-flag"][..], "--no-such-flag"),
        (&["Go.", "--mode", "reckless"], "acceptEdits"),
        (&["Go.", "--output", "xml"], "stream-json"),
        (&["Go.", "--max-turns", "many"], "--max-turns"),
        (&["Go.", "--max-budget-usd=-1"], "--max-budget-usd"),
        (&["Go.", "--continue", "--resume", "x"], "--resume"),
        (&["Go.", "--model", ""], "--model"),
        (&[" "], "prompt"),
        (&[], "prompt"),
    ] {
        let run = project.run(args);
        assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""), "{args:?}");
        assert_has(&run.stderr, &[cause]);
    }
}

#[test]
fn a_model_name_without_a_provider_says_how_to_write_one() {
    let run = project().run(&["Go.", "--model", "gpt"]);
    assert_ne!(run.code, Some(0));
    assert_has(&run.stderr, &["PROVIDER/ID"]);
}

#[test]
fn a_slash_command_is_answered_without_the_model_but_a_path_is_a_prompt() {
    let project = project();
    assert_has(
        &succeeds(project.run(&["/help"])).stdout,
        &["/mode", "/model", "/clear", "/resume"],
    );
    assert_has(&succeeds(project.run(&["/help new"])).stdout, &["start a new conversation"]);
    assert_has(&project.run(&["/help review"]).stderr, &["/skills"]);
    let unknown = project.run(&["/nonsense"]);
    assert_ne!(unknown.code, Some(0));
    assert_has(&unknown.stderr, &["/nonsense"]);

    project.model.script([done()]);
    succeeds(project.run(&["/src/main.rs is broken"]));
    assert_has(&project.model.request(0).user_text(), &["/src/main.rs is broken"]);
}

#[test]
fn settings_may_have_comments_and_a_broken_file_is_named() {
    let project = project();
    let file = "../home/.config/tandem/settings.json";
    project.write(file, "// mine\n{\"permissions\": {\"defaultMode\": \"acceptEdits\"}}\n");
    project.model.script([Reply::write("n.txt", "new\n"), done()]);
    succeeds(project.run(&["Go."]));
    assert!(project.exists("n.txt"));

    project.write(file, "{\"permissions\": ");
    assert_has(&project.run(&["/help"]).stderr, &["settings.json"]);
}
