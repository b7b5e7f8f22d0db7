//! The diff window, and every way to answer or not to answer.

use serde_json::json;
use tandem_harness::{Project, Reply};

use crate::driver::{Nvim, assert_has, done, project};

fn files() -> Project {
    project(&[("a.txt", "one\ntwo\nthree\n"), ("b.txt", "left\n")])
}

/// With an edit to a.txt waiting for its answer, and its diff open.
fn proposing(project: &Project) -> Nvim<'_> {
    let nvim = Nvim::open(project, &["a.txt"]);
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")]);
    nvim.until_proposed("+TWO");
    nvim.command("Agent diff");
    nvim.until_diff("+TWO");
    nvim
}

/// Starts a list of the commands that the plugin sends.
fn record_commands(nvim: &Nvim) {
    nvim.lua(
        "Sent = {}
         local client = vim.lsp.get_clients()[1]
         local request = client.request
         client.request = function(self, method, params, ...)
           table.insert(Sent, params.command)
           return request(self, method, params, ...)
         end",
    );
}

#[test]
fn closing_the_diff_rejects_once_and_cleans_up() {
    let project = files();
    let nvim = proposing(&project);
    record_commands(&nvim);
    nvim.keys("<C-w>b:q<CR>");
    nvim.finish().result().error();
    assert_eq!(nvim.lua("Sent"), json!(["tandem.reject"]));
    assert_eq!(nvim.text("a.txt"), "one\ntwo\nthree");
    assert_eq!(nvim.window_count(), 2);
    assert_eq!(nvim.lua("#vim.api.nvim_list_bufs()"), 2);
}

#[test]
fn a_diff_that_closes_because_it_was_answered_rejects_nothing() {
    let project = files();
    let nvim = proposing(&project);
    record_commands(&nvim);
    nvim.keys("<C-w>b");
    nvim.code_action("Allow");
    nvim.finish().result().ok();
    assert_eq!(nvim.lua("Sent"), json!(["tandem.approve"]));
    assert_eq!(nvim.window_count(), 2);
    assert_eq!(project.read("a.txt"), "one\nTWO\nthree\n");
}

#[test]
fn typing_and_autosave_answer_nothing() {
    let project = files();
    let nvim = proposing(&project);
    record_commands(&nvim);
    nvim.command("autocmd TextChanged,TextChangedI * ++nested silent! wall");
    nvim.keys("Go1<CR>y<CR>gra<Esc>");
    nvim.until("vim.bo.modified", false);
    nvim.keys("<C-w>b:silent! write<CR><C-w>t");
    assert_eq!(nvim.lua("#Sent"), 0);
    assert_eq!(project.read("a.txt"), "one\ntwo\nthree\n1\ny\ngra\n");

    nvim.command("Agent accept");
    nvim.finish().result().ok();
    assert_eq!(project.read("a.txt"), "one\nTWO\nthree\n1\ny\ngra\n");
}

#[test]
fn a_denial_can_carry_a_comment() {
    let project = files();
    let nvim = proposing(&project);
    nvim.command("Agent reject: keep it \"lower\" | please");
    assert_has(&nvim.finish().told(), "keep it \"lower\" | please");
    assert_eq!(nvim.text("a.txt"), "one\ntwo\nthree");
}

#[test]
fn the_diff_is_against_what_was_typed_while_the_model_streamed() {
    let project = files();
    let gate = project.model.gate();
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO").held(&gate)]);
    gate.reached();
    nvim.keys("A and more");
    assert_eq!(nvim.focus(), "a.txt i 1:13");
    gate.open();
    nvim.until_proposed("2-two +TWO");
    assert_eq!(nvim.focus(), "a.txt i 1:13");
    nvim.keys("<Cmd>Agent diff<CR>");
    assert_has(&nvim.until_diff("+TWO"), " one and more\n-two");
    nvim.keys("!<Esc>:Agent accept<CR>");
    nvim.finish();
    assert_eq!(nvim.text("a.txt"), "one and more!\nTWO\nthree");
}

#[test]
fn visible_and_hidden_buffers_both_need_approval() {
    let project = files();
    let nvim = Nvim::open(&project, &["b.txt"]);
    nvim.command("edit a.txt");
    nvim.begin([
        Reply::read("a.txt").and(Reply::read("b.txt")),
        Reply::edit("a.txt", "two", "TWO").and(Reply::edit("b.txt", "left", "right")),
    ]);
    nvim.until_proposed("+TWO");
    nvim.command("Agent accept");
    nvim.until_diff("+right");
    assert_eq!(nvim.text("b.txt"), "left");
    nvim.command("Agent accept");
    nvim.finish();
    assert_eq!((nvim.text("b.txt"), project.read("b.txt")), ("right".into(), "right\n".into()));
    assert_eq!(nvim.focus(), "a.txt n 1:1");
}

#[test]
fn the_diff_comes_to_another_tab_page_and_stays_pending() {
    let project = files();
    let nvim = proposing(&project);
    nvim.command("tabedit b.txt");
    nvim.command("Agent diff");
    assert_eq!(nvim.lua("vim.fn.winnr('$')"), 2);
    nvim.keys("gt");
    nvim.code_action("Agent: Show diff");
    nvim.until("vim.fn.winnr('$')", 3);
    nvim.command("Agent accept 1");
    nvim.finish().result().ok();
}

#[test]
fn windows_come_and_go_without_ending_a_visual_selection() {
    let project = files();
    let gate = project.model.gate();
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([Reply::read("b.txt"), Reply::edit("b.txt", "left", "right").held(&gate)]);
    nvim.keys("vjl");
    gate.open();
    nvim.until_diff("+right");
    assert_eq!(nvim.focus(), "a.txt v 2:2");
    nvim.keys("<Cmd>Agent accept<CR>");
    nvim.finish();
    nvim.keys("y");
    assert_eq!(nvim.lua("vim.fn.getreg()"), "one\ntw");
}

#[test]
fn the_diff_waits_for_the_command_line_window() {
    let project = files();
    let gate = project.model.gate();
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([Reply::read("b.txt"), Reply::edit("b.txt", "left", "right").held(&gate)]);
    nvim.keys("q:");
    nvim.until("vim.fn.getcmdwintype()", ":");
    gate.open();
    nvim.until_chat(":Agent accept");
    nvim.command("q");
    nvim.until_diff("+right");
    nvim.command("Agent accept");
    nvim.finish().result().ok();
}

#[test]
fn a_question_takes_a_choice_or_free_words() {
    let project = files();
    let ask = |question| {
        let options = json!([{"label": "Red"}, {"label": "Blue"}]);
        Reply::call(
            "AskUserQuestion",
            json!({"questions": [{"question": question, "options": options}]}),
        )
    };
    let nvim = Nvim::open(&project, &[]);
    nvim.begin([ask("Which wall?"), ask("Which door?")]);
    assert_has(&nvim.until_chat("? Which wall?"), ":Agent accept 2   Blue");
    nvim.command("Agent accept 7");
    nvim.terminal.wait_for("There is no choice 7");
    nvim.command("Agent accept 2");
    assert_has(project.model.request(1).result().ok(), "Blue");
    nvim.until_chat("? Which door?");
    nvim.command("Agent answer: a pale green");
    assert_has(nvim.finish().result().ok(), "a pale green");
}

#[test]
fn a_hidden_chat_stays_hidden_and_a_line_says_what_waits() {
    let project = files();
    let gate = project.model.gate();
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([Reply::bash(&format!("touch {}", "long".repeat(40))).held(&gate)]);
    nvim.command("Agent toggle");
    gate.open();
    nvim.terminal.wait_for("Agent: Waiting for you");
    assert_eq!(nvim.window_count(), 1);
    nvim.command("Agent toggle");
    nvim.command("Agent reject");
    nvim.finish().result().error();
}

#[test]
fn cancel_withdraws_the_approval() {
    let project = files();
    project.model.script([Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("Agent go");
    nvim.until_proposed("+TWO");
    nvim.command("Agent cancel");
    nvim.until_hunks("a.txt", "proposal", "");
    assert!(!nvim.until_chat("Cancelled").contains(":Agent accept"));
    assert_eq!(nvim.window_count(), 2);
    nvim.command("Agent accept");
    nvim.terminal.wait_for("Nothing is waiting");

    project.model.script([done()]);
    nvim.command("Agent carry on");
    nvim.finish();
    assert_eq!(nvim.text("a.txt"), "one\ntwo\nthree");
}
