//! The tree of agents, and what agents do between turns.

use serde_json::json;
use tandem_harness::Reply;

use crate::driver::{Nvim, assert_has, done, project, trusting};

const TREE: &str = "tandem://agents";

pub fn agent(name: &str, is_in_background: bool) -> Reply {
    let input = json!({
        "subagent_type": "general-purpose",
        "name": name,
        "prompt": format!("Be {name}."),
        "run_in_background": is_in_background,
    });
    Reply::call("Agent", input)
}

/// Waits until the cursor's line matches a Lua pattern.
#[track_caller]
fn until_line(nvim: &Nvim, pattern: &str) {
    nvim.until(&format!("vim.fn.getline('.'):find({pattern:?}) and 1 or vim.fn.getline('.')"), 1);
}

#[test]
fn the_tree_moves_opens_tells_and_stops_an_agent() {
    let project = trusting(&[("a.txt", "one\n")]);
    let (first, never) = (project.model.gate(), project.model.gate());
    project.model.agent("Be ash.", [Reply::read("a.txt").held(&first), agent("elm", false)]);
    project.model.agent("Be elm.", [done().held(&never)]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([agent("ash", false)]);
    first.reached();
    nvim.command("Agent agents");
    until_line(&nvim, "^● ash.* working$");
    nvim.keys("gb");
    assert_has(nvim.finish().result().ok(), "in the background");

    nvim.keys("<CR>");
    nvim.until("vim.fn.expand('%:t')", "agent1.md");
    nvim.until_text("%", "Be ash.");
    nvim.command("Agent agents");
    nvim.keys("i");
    nvim.terminal.wait_for("To ash:");
    nvim.terminal.type_line("Mind the roots.");
    nvim.until_chat("To agent1: Mind the roots.");
    first.open();
    never.reached();
    nvim.until_text(TREE, "\n  ● elm");
    until_line(&nvim, "^● ash.* %$%d");
    assert_has(&project.model.requests_of("Be ash.").1.user_text(), "Mind the roots.");
    nvim.keys("<CR>");
    nvim.until_text("agent1.md", "Mind the roots.");

    project.model.otherwise(|_| Reply::text("So it has stopped."));
    nvim.command("Agent agents");
    nvim.keys("x");
    until_line(&nvim, "^● ash.* stopped$");
    nvim.until("require('tandem').status().tasks", 0);
    nvim.until_chat("So it has stopped.");
}

#[test]
fn an_approval_between_turns_is_answered_and_the_report_starts_a_turn() {
    let project = project(&[("a.txt", "one\n")]);
    let gate = project.model.gate();
    project.model.agent("Be ash.", [Reply::bash("touch made").held(&gate), Reply::text("Made.")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([agent("ash", true)]);
    gate.open();
    nvim.until("require('tandem').status().state", "waiting");
    let chat = nvim.until_chat("touch made");
    assert_has(chat.lines().find(|line| line.starts_with("? ")).expect(&chat), "ash");

    project.model.script([Reply::text("Ash is back.")]);
    nvim.command("Agent accept");
    assert_has(&nvim.until_chat("Ash is back."), "\n  > Made.\n");
    nvim.until_idle();
    nvim.until("require('tandem').status().tasks", 0);
    assert_eq!(project.read("made"), "");
}

#[test]
fn among_32_agents_and_200_tasks_the_cursor_stays_on_its_agent() {
    let project = trusting(&[("a.txt", "one\n")]);
    let (first, never) = (project.model.gate(), project.model.gate());
    let mut calls = Reply::call("TeamCreate", json!({"team_name": "crew"}));
    for n in 1..=200 {
        calls = calls.and_call("TaskCreate", json!({"subject": format!("Line {n}")}));
    }
    for n in 1..=32 {
        let (prompt, gate) = (format!("Be mate{n}."), if n == 1 { &first } else { &never });
        project.model.agent(&prompt, [done().held(gate), done().held(&never)]);
        calls = calls.and_call("Agent", json!({"name": format!("mate{n}"), "prompt": prompt}));
    }
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([calls]);
    project.model.otherwise(|_| done());
    assert!(!nvim.until_chat("Running: 32 agents").contains("/stop"));
    nvim.command("Agent agents");
    nvim.until_text(TREE, "Tasks that no agent has (200)");
    nvim.keys("32G");
    let held = nvim.lua("vim.fn.getline('.'):match('^● mate%d+ ')");

    first.open();
    nvim.until_text(TREE, "Tasks that no agent has (199)");
    nvim.until("vim.fn.getline(vim.fn.search('^● mate1 ', 'nw') + 1):match('^  □ #1 ')", "  □ #1 ");
    nvim.keys("x");
    until_line(&nvim, &format!("^{}.* stopped$", held.as_str().unwrap()));
    nvim.until_chat("Running: 31 agents");
}
