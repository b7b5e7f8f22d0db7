use serde_json::json;
use tandem_harness::Reply;

use super::driver::Helix;
use crate::scene::{DONE, assert_has, done, project};

#[test]
fn the_chat_shows_earlier_prompts_and_takes_new_ones_unsaved() {
    let project = project(&[("a.txt", "one\n")]);
    project.model.script([
        Reply::text("First answer."),
        Reply::bash("echo pr\"\"inted | tee log"),
        done(),
    ]);
    let helix = Helix::open(&project, "a.txt");
    helix.prompt("first question");
    helix.see("Agent: First answer.");
    helix.open_chat();
    helix.insert("isecond question");
    helix.code_action("Send");
    helix.see("Answer with a code action");
    helix.code_action("Allow");
    helix.see(DONE);

    // One conversation, so one server process.
    assert_has(&project.model.request(1).assistant_text(), "First answer.");
    let chat = helix.text();
    let order =
        ["Write above", "second question", "printed", DONE, "first question", "First answer"];
    assert!(order.map(|part| chat.find(part).expect(part)).is_sorted(), "{chat}");
    assert!(chat.starts_with("\n\n<!--"), "{chat}");
}

#[test]
fn references_and_commands_are_completed() {
    let project = project(&[("a.txt", "one\n"), ("src/far_away.txt", "a secret word\n")]);
    project.model.script([done()]);
    let helix = Helix::open(&project, "a.txt");
    helix.open_chat();
    helix.keys("i/hel");
    helix.see("/help");
    helix.terminal.press(&["Tab", "Enter", "M-Enter"]);
    helix.see("> /undo");

    helix.keys("read @faraw");
    helix.see("src/far_away.txt");
    helix.terminal.press(&["Tab", "Enter", "M-Enter"]);
    helix.see(DONE);
    let prompt = project.model.request(0).user_text();
    assert_has(&prompt, "read @src/far_away.txt");
    assert_has(&prompt, "a secret word");
}

#[test]
fn the_prompt_answers_a_question_or_explains_a_denial() {
    let project = project(&[("a.txt", "one\n")]);
    let options = [json!({"label": "Red"}), json!({"label": "Blue"})];
    let question = json!({"questions": [{"question": "Which colour?", "options": options}]});
    project.model.script([Reply::call("AskUserQuestion", question), Reply::bash("make"), done()]);
    let helix = Helix::open(&project, "a.txt");
    helix.open_chat();
    helix.prompt("paint");
    helix.see("**Which colour?**");
    helix.insert("igreen");
    helix.code_action("Send as the answer");
    assert_has(project.model.request(1).result().ok(), "green");
    helix.see("**Run: make**");
    helix.insert("iuse ninja");
    helix.code_action("Deny with this comment");
    assert_has(project.model.request(2).result().error(), "said: use ninja");
}

#[test]
fn typing_while_a_reply_streams_loses_nothing() {
    let project = project(&[("a.txt", "one\n")]);
    let gates: Vec<_> = (0..60).map(|_| project.model.gate()).collect();
    let piece = |index: usize| format!("r{index}é{}", if index % 9 == 8 { "\n" } else { " " });
    let stream = |reply: Reply, (index, gate)| reply.and_text(&piece(index)).and_wait(gate);
    project.model.script([gates.iter().enumerate().fold(Reply::empty(), stream).and(done())]);
    let helix = Helix::open(&project, "a.txt");
    helix.open_chat();
    helix.keys("igo");
    helix.terminal.press(&["M-Enter"]);
    helix.see("r0é");

    let mut typed = String::new();
    for (index, gate) in gates.iter().enumerate() {
        gate.open();
        for key in format!("t{index}ü{}", if index % 20 == 9 { "\r" } else { "," }).chars() {
            helix.keys(&key.to_string());
            typed.push(if key == '\r' { '\n' } else { key });
        }
        // The reply must get through in the middle of the typing too.
        if index % 10 == 5 {
            helix.see(&format!("r{index}é"));
        }
    }
    helix.see(DONE);
    helix.escape();
    let reply: String = (0..gates.len()).map(piece).collect();
    let chat = helix.text();
    assert_eq!(chat.split_once("\n\n<!--").unwrap().0, typed);
    assert_eq!(chat.split_once("## Agent\n\n").unwrap().1, format!("{reply}{DONE}\n"));
}

#[test]
fn a_completion_accepted_while_a_reply_streams_leaves_no_gap() {
    let project = project(&[("a.txt", "one\n"), ("far_away.txt", "")]);
    let gate = project.model.gate();
    let reply = Reply::text("before ").and_wait(&gate).and_text("during").and(Reply::read("a.txt"));
    project.model.script([reply, done()]);
    let helix = Helix::open(&project, "a.txt");
    helix.open_chat();
    helix.prompt("go");
    helix.see("before");
    helix.keys("i@faraw");
    helix.see("far_away.txt");
    gate.open();
    project.model.last_request();
    helix.terminal.press(&["Tab", "Enter", "Space"]);
    helix.see(DONE);
    helix.escape();
    let chat = helix.text();
    assert!(chat.starts_with("@far_away.txt \n"), "{chat}");
    assert_has(&chat, "before during");
}

#[test]
fn the_chat_goes_beside_the_code_and_is_whole_when_opened_again() {
    let project = project(&[("a.txt", "the code\n")]);
    project.model.script([done()]);
    let helix = Helix::open(&project, "a.txt");
    helix.terminal.press(&["C-w", "v"]);
    helix.open_chat();
    helix.prompt("hello");
    assert_has(&helix.see(DONE), "the code");
    helix.command("buffer-close!");
    helix.see_no("Write above");
    helix.open_chat();
    assert_has(&helix.text(), &format!("hello\n\n## Agent\n\n{DONE}"));
    helix.insert("ggifor later");
    helix.command("wqa");
    assert_eq!(helix.terminal.exit_code(), 0);

    std::fs::remove_file(project.path("../helix.log")).unwrap();
    let helix = Helix::open(&project, "a.txt");
    helix.open_chat();
    helix.see("for later");
}
