//! Approvals, as permission requests.

use super::*;

#[test]
fn edits_and_commands_are_asked_with_their_real_choices() {
    let project = project_with("one\n");
    let client = Client::start(&project);
    let session = client.open(json!({}));
    let (edit, touch) = (Reply::edit("a.txt", "one", "two"), || Reply::bash("touch made"));
    let prompt = session.begin([Reply::read("a.txt"), edit, touch(), touch()]);

    let asked = client.question();
    let diff = json!({"type": "diff", "path": project.path("a.txt"), "oldText": "one\n", "newText": "two\n"});
    assert_eq!(asked["toolCall"]["content"][0], diff);
    assert_eq!(asked["toolCall"]["toolCallId"], session.cards()[1]["toolCallId"]);
    let mut kinds = each(&asked["options"], "kind");
    kinds.dedup();
    assert_eq!(kinds, ["allow_once", "allow_always", "reject_once"]);
    client.choose("deny");

    let asked = client.question();
    assert_eq!(asked["toolCall"]["title"], "Run: touch made");
    assert!(!project.exists("made"));
    client.choose(string(&asked["options"][1]["optionId"]));
    session.finish(prompt);
    assert_eq!((project.read("a.txt").as_str(), project.exists("made")), ("one\n", true));
    assert_eq!(
        column(&session.cards(), "status"),
        ["completed", "failed", "completed", "completed"]
    );
}

#[test]
fn only_a_choice_allows_and_a_cancel_withdraws_the_request() {
    let project = project();
    let client = Client::start(&project);
    let session = client.open(json!({}));
    let prompt = session.begin([Reply::bash("touch made")]);
    client.question();
    client.choose("not offered");
    assert_has(session.finish(prompt).result().error(), &["denied"]);

    for by_answer in [false, true] {
        project.model.script([Reply::bash("touch made")]);
        let prompt = session.prompt("Again.");
        client.question();
        if by_answer {
            client.answer(json!({"outcome": {"outcome": "cancelled"}}));
        } else {
            session.send("session/cancel", json!({}));
            client.wait("the withdrawal", |line| line["withdrawn"] == 1);
        }
        assert_eq!(client.result(prompt)["stopReason"], "cancelled");
    }
    assert!(!project.exists("made"));
}

#[test]
fn a_question_takes_an_option_or_the_persons_own_words() {
    let project = project();
    let client = Client::start(&project);
    let session = client.open(json!({}));
    let question =
        |text| json!({"question": text, "options": [{"label": "Red"}, {"label": "Blue"}]});
    let questions = json!({"questions": [question("Walls?"), question("Door?")]});
    let prompt = session.begin([Reply::call("AskUserQuestion", questions)]);
    assert_eq!(
        each(&client.question()["options"], "name"),
        ["Red", "Blue", "Write an answer", "Deny"]
    );
    client.choose("2");
    client.question();
    client.choose("write");
    assert_eq!(client.question()["message"], "Door?");
    client.answer(json!({"action": "accept", "content": {"answer": "Teal"}}));
    assert_has(session.finish(prompt).result().ok(), &["Answer: Blue", "Answer: Teal"]);
}

#[test]
fn a_plan_is_shown_for_approval_and_stays_off_the_clients_files() {
    let project = project();
    let client = Client::start(&project);
    let session = client.session("plan");
    let told = session.turn([]).user_text();
    let file = told.split_whitespace().find(|word| word.contains("/plans/")).unwrap();
    let file = &file[file.find('/').unwrap()..file.rfind(".md").unwrap() + 3];
    let prompt =
        session.begin([Reply::write(file, "# Paint\n"), Reply::call("ExitPlanMode", json!({}))]);
    assert_eq!(client.question()["toolCall"]["content"][0]["content"]["text"], "# Paint\n");
    client.choose("edits");
    session.finish(prompt);
    session.update("current_mode_update", "acceptEdits");
    assert_eq!(session.cards()[1]["content"][0]["content"]["text"], "# Paint\n");
    assert!(client.heard("fs/write_text_file").is_empty());
}

#[test]
fn a_projects_hooks_wait_for_trust() {
    let project = project();
    project.write(
        ".tandem/settings.json",
        json!({"hooks": hook("UserPromptSubmit", "", "touch ../ran")}).to_string(),
    );
    let client = Client::start(&project);
    let session = client.open(json!({}));
    session.turn([]);
    let asked = client.question();
    assert_has(&asked["toolCall"].to_string(), &["Trust the folder", "touch ../ran"]);
    assert!(!project.exists("../ran"));
    client.choose("allow");
    session.update("agent_message_chunk", "is trusted");
    session.turn([]);
    assert!(project.exists("../ran"));
    assert_eq!(column(&session.cards(), "status"), ["completed"]);
}

#[test]
fn a_command_cannot_hide_in_markdown() {
    let project = project();
    let client = Client::start(&project);
    let session = client.open(json!({}));
    let prompt = session.begin([Reply::bash("ls '<!--'; touch x; : '-->'")]);
    let shown = client.question()["toolCall"]["content"][0]["content"]["text"].take();
    assert_eq!(shown, "```\nRun: ls '<!--'; touch x; : '-->'\n```");
    client.choose("deny");
    session.finish(prompt);
}
