use tandem_harness::Reply;

use super::driver::Helix;
use crate::scene::{DONE, assert_has, done, project};

#[test]
fn a_workspace_command_prompts_about_unsaved_text() {
    let project = project(&[("notes.txt", "one\n")]);
    project.model.script([Reply::read("notes.txt"), done()]);
    let helix = Helix::open(&project, "notes.txt");
    helix.insert("Ié😀 ");
    helix.command("lsp-workspace-command tandem.prompt \"what's in it?\"");
    helix.see(&format!("Agent: {DONE}"));
    assert_has(&project.model.request(0).user_text(), "what's in it?");
    assert_has(project.model.request(1).result().ok(), "é😀 one");
    assert_eq!(project.read("notes.txt"), "one\n");
}

#[test]
fn a_code_action_sends_an_agent_comment() {
    let comment = "# agent: make it\n# say hello\n";
    let project = project(&[("a.sh", &format!("{comment}echo bye\n"))]);
    project
        .model
        .script([Reply::edit("a.sh", &format!("{comment}echo bye"), "echo hello"), done()]);
    let helix = Helix::open(&project, "a.sh");
    helix.keys("j");
    helix.code_action("Send this comment");
    helix.see("Agent: Edit a.sh");
    assert_has(&project.model.request(0).user_text(), "make it say hello (a.sh:1)");
    helix.keys(" Ay");
    helix.see(DONE);
    assert_eq!(helix.text(), "echo hello\n");
}

#[test]
fn a_selection_goes_to_the_chat_for_an_instruction() {
    let project = project(&[("a.txt", "one\ntwo\nthree\n")]);
    project.model.script([done()]);
    let helix = Helix::open(&project, "a.txt");
    helix.keys("jxx");
    helix.code_action("Edit with an instruction");
    helix.see("/edit @a.txt:2-3");
    helix.keys("ishout");
    helix.terminal.press(&["M-Enter"]);
    helix.see(DONE);
    let prompt = project.model.request(0).user_text();
    assert_has(&prompt, "shout");
    assert_has(&prompt, "three");
}

#[test]
fn a_key_cancels_the_turn() {
    let project = project(&[("a.txt", "one\n")]);
    let gate = project.model.gate();
    project.model.script([done().held(&gate)]);
    let helix = Helix::open(&project, "a.txt");
    helix.prompt("think");
    gate.reached();
    helix.keys(" Ax");
    gate.abandoned();
    helix.see("Agent: Cancelled.");
}

#[test]
fn errors_reach_the_status_line() {
    let project = project(&[("a.txt", "one\n")]);
    project.model.script([Reply::error(401, "authentication_error", "bad key")]);
    let helix = Helix::open(&project, "a.txt");
    helix.keys(" Ay");
    helix.see("No approval is pending.");
    helix.prompt("hello");
    helix.see("401");
}
