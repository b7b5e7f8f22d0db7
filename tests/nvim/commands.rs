//! The grammar of `:Agent`, and what goes with a prompt.

use serde_json::json;
use tandem_harness::Reply;

use crate::driver::{Nvim, assert_has, done, project};

#[test]
fn a_line_that_only_starts_like_a_subcommand_is_a_prompt() {
    let project = project(&[]);
    let nvim = Nvim::open(&project, &[]);
    let prompts = [
        "accept empty input",
        "accept nulls",
        "cancel the timer",
        "reject it",
        "answer",
        "review the parser",
        "keep going",
        "revert that",
        "edit README",
        "mode switching",
        "model users",
        "resume work",
        "undo it",
    ];
    for (index, prompt) in prompts.into_iter().enumerate() {
        project.model.script([Reply::text(&format!("Reply {index}."))]);
        nvim.command(&format!("Agent {prompt}"));
        assert_has(&project.model.request(index).user_text(), prompt);
        nvim.until_chat(&format!("Reply {index}."));
        nvim.until_idle();
    }
}

#[test]
fn a_range_is_attached_from_the_buffer() {
    let project = project(&[("a.txt", "first\nsecond\nthird é😀\nfourth\n")]);
    project.model.script([done()]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.keys("jA unsaved<Esc>Vj:Agent explain<CR>");
    let told = nvim.finish().user_text();
    assert_has(&told, "second unsaved");
    assert_has(&told, "third é😀");
    assert!(!told.contains("first") && !told.contains("fourth"), "{told}");
    assert_has(&nvim.chat(), "> + a.txt");
}

#[test]
fn a_range_in_a_scratch_buffer_is_quoted() {
    let project = project(&[]);
    project.model.script([done()]);
    let nvim = Nvim::open(&project, &[]);
    nvim.keys("ia stack trace<Esc>:%Agent explain<CR>");
    assert_has(&nvim.finish().user_text(), "```\na stack trace\n```");
}

#[test]
fn only_the_name_of_the_active_file_is_sent_also_from_the_chat() {
    let project = project(&[("a.txt", "xyzzy\n"), ("b.txt", "b\n")]);
    let nvim = Nvim::open(&project, &["b.txt"]);
    nvim.keys(":edit a.txt<CR>:Agent toggle<CR><C-w>l");
    let request = nvim.turn([]);
    assert_has(&request.user_text(), "a.txt");
    assert!(!request.mentions("xyzzy"), "{request:?}");
    assert!(!request.user_text().contains("b.txt"), "{request:?}");
}

#[test]
fn a_prompt_steers_the_turn_and_a_bang_queues_it() {
    let project = project(&[("a.txt", "a\n")]);
    let gate = project.model.gate();
    let nvim = Nvim::open(&project, &[]);
    nvim.begin([Reply::read("a.txt").held(&gate), Reply::text("One turn.")]);
    gate.reached();
    nvim.command("Agent! afterwards");
    nvim.command("Agent right now");
    nvim.until_chat("queued for the next turn");
    nvim.until_chat("waiting for the next step");
    gate.open();
    let steered = project.model.request(1).user_text();
    assert!(steered.contains("right now") && !steered.contains("afterwards"), "{steered}");
    assert_has(&nvim.finish().user_text(), "afterwards");
    assert_eq!(nvim.chat().matches("afterwards").count(), 1);
}

#[test]
fn a_queued_command_is_not_shown_as_waiting_once_it_has_run() {
    let project = project(&[]);
    let gate = project.model.gate();
    project.model.script([Reply::text("One turn.").held(&gate)]);
    let nvim = Nvim::open(&project, &[]);
    nvim.command("Agent go");
    gate.reached();
    nvim.command("Agent /export");
    nvim.until_chat("queued for the next turn");
    gate.open();
    let chat = nvim.until_chat("Exported to");
    assert!(!chat.contains("queued"), "{chat}");
}

#[test]
fn cancel_stops_the_stream_and_gives_a_waiting_prompt_back() {
    let project = project(&[]);
    let gate = project.model.gate();
    project.model.script([Reply::text("```sh\nunfinished").and_wait(&gate)]);
    let nvim = Nvim::open(&project, &[]);
    nvim.command("Agent go");
    nvim.until_chat("unfinished");
    nvim.command("Agent! my long thought");
    nvim.command("Agent cancel");
    gate.abandoned();
    nvim.until_chat("not sent");
    assert_eq!(nvim.until_chat("Cancelled").matches("```").count() % 2, 0);

    project.model.script([done()]);
    nvim.keys(":Agent<CR><C-s>");
    assert_has(&nvim.finish().user_text(), "my long thought");
}

#[test]
fn slash_commands_are_prompts() {
    let project = project(&[("a.txt", "a\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("Agent /help");
    nvim.until_chat("/resume");
    nvim.command("Agent /mode acceptEdits");
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "a", "b")]).result().ok();
    assert_has(nvim.terminal.screen().lines().next().unwrap(), "acceptEdits");
}

#[test]
fn subcommands_and_choices_complete() {
    let project = project(&[]);
    let nvim = Nvim::open(&project, &[]);
    let complete = |line: &str| nvim.lua(&format!("vim.fn.getcompletion({line:?}, 'cmdline')"));
    assert_eq!(complete("Agent a"), json!(["accept", "agents", "answer:"]));
    assert_eq!(complete("Agent fix the c"), json!([]));

    nvim.begin([Reply::write("a.txt", "a\n")]);
    nvim.until_diff("+a");
    let choices = complete("Agent accept ");
    nvim.command(&format!("Agent accept {}", choices[0].as_str().unwrap()));
    nvim.finish();
    assert_eq!(project.read("a.txt"), "a\n");
}
