//! The goal, background commands, the effort and what the agent is busy with.

use serde_json::json;
use tandem_harness::Reply;

use crate::driver::{Nvim, assert_has, done, trusting};

fn statusline(nvim: &Nvim) -> String {
    nvim.lua("require('tandem').statusline()").as_str().unwrap().to_owned()
}

#[test]
fn a_goal_shows_until_it_is_cleared() {
    let project = trusting(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    let gate = project.model.gate();
    project.model.aside(|_| Reply::text(r#"{"ok": false, "reason": "Two still fail."}"#));
    project.model.script([Reply::text("First try."), done().held(&gate)]);
    nvim.command("Agent /goal 100% of the tests in tests/auth pass");
    nvim.until_chat("/goal needs a trusted folder");
    nvim.command("Agent trust yes");
    let chat = nvim.until_chat("After 1 turn: Two still fail.");
    assert_eq!(chat.matches("◎ Goal: 100% of the tests").count(), 1, "{chat}");
    assert_has(&statusline(&nvim), "Agent working · goal: 100% of the tests in tes…");
    nvim.terminal.wait_for("· goal");

    nvim.command("Agent /goal pause");
    nvim.until_chat("◎ Goal paused");
    gate.open();
    nvim.finish();
    assert_has(&statusline(&nvim), "Agent idle · goal paused: 100%");
    nvim.command("Agent /goal clear");
    assert!(!nvim.until_chat("Goal cleared").contains('◎'));
    assert!(!statusline(&nvim).contains("goal"));
}

#[test]
fn a_background_command_shows_with_the_way_to_stop_it() {
    let project = trusting(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([Reply::call("Bash", json!({"command": "sleep 600", "run_in_background": true}))]);
    let chat = nvim.until_chat("Running: 1 command");
    assert_has(&statusline(&nvim), "1 in background");
    let offer = chat.lines().find_map(|line| line.strip_prefix("  :")?.strip_suffix("sleep 600"));
    nvim.command(offer.expect(&chat));
    nvim.until("require('tandem').status().tasks", 0);
    assert!(!nvim.chat().contains("Running: 1 command"));
}

#[test]
fn the_effort_and_a_compaction_show_in_the_chats_bar() {
    let project = trusting(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("Agent effort high");
    nvim.until("require('tandem').status().effort", "high");
    nvim.lua("vim.api.nvim_win_set_width(vim.fn.bufwinid('tandem://chat'), 70)");
    nvim.terminal.wait_for("sonnet-5-6 high");
    nvim.turn([Reply::read("a.txt")]);
    let gate = project.model.gate();
    project.model.script([Reply::text("They read a.txt.").held(&gate)]);
    nvim.command("Agent /compact");
    nvim.terminal.wait_for("Agent Summing up");
    assert_has(&statusline(&nvim), "Agent: Summing up");
    gate.open();
    nvim.until("require('tandem').status().activity == nil", true);
}

#[test]
fn a_hooks_words_stay_text_and_its_stop_ends_the_turn() {
    let project = trusting(&[("a.txt", "one\n")]);
    let said = json!({
        "systemMessage": "one\0  %{1+1}\ntwo  \u{1b}[31m",
        "continue": false,
        "stopReason": "Enough for today."
    });
    project.write("../said", said.to_string());
    let hooks = json!([{"hooks": [{"type": "command", "command": "cat ../said"}]}]);
    project.settings(json!({"hooks": {"PostToolUse": hooks}}));
    let nvim = Nvim::open(&project, &["a.txt"]);
    project.model.script([Reply::read("a.txt")]);
    nvim.command("Agent go");
    assert_has(&nvim.until_chat("Enough for today."), "%{1+1}");
    nvim.until_idle();
}

#[test]
fn columns_and_bars_stay_in_line_in_a_narrow_chat_and_as_they_are_in_a_wide_one() {
    let project = trusting(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([]);
    nvim.command("Agent /context");
    let chat = nvim.until_chat("estimates");
    let bars: Vec<_> = chat.lines().filter(|line| line.contains(['█', '░'])).collect();
    let ends: Vec<_> =
        bars.iter().map(|line| line[..line.rfind(['█', '░']).unwrap()].chars().count()).collect();
    assert!(ends.len() > 2 && ends.iter().all(|end| *end == ends[0]), "{chat}");
    assert!(bars.iter().all(|line| line.chars().count() <= 45), "{chat}");

    nvim.command("Agent /help");
    nvim.until_chat("  /hooks\n      list the hooks");
    nvim.lua(
        "vim.o.columns = 200 vim.api.nvim_win_set_width(vim.fn.bufwinid('tandem://chat'), 160)",
    );
    nvim.command("Agent /help");
    nvim.until_chat("  /hooks        ");
}
