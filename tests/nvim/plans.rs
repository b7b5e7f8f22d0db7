//! A plan, from its opening to its approval.

use serde_json::json;
use tandem_harness::{Project, Reply};

use crate::driver::{Nvim, assert_has, done, project};

const PLAN: &str = "# Retries\n\n1. Use a queue.\n2. Back off.\n";

fn exit() -> Reply {
    Reply::call("ExitPlanMode", json!({"allowed_commands": ["touch planned*"]}))
}

/// Plays `/plan` up to the approval, which finds the person in Insert mode. Returns the plan's path.
fn propose(project: &Project) -> (Nvim<'_>, String) {
    let nvim = Nvim::open(project, &["a.txt"]);
    let gate = project.model.gate();
    project.model.script([Reply::read("a.txt").held(&gate)]);
    nvim.command("Agent /plan Add retries");
    let told = project.model.request(0).user_text();
    let path = told.split_whitespace().find(|word| word.contains("/plans/")).unwrap();
    let path = path.trim_end_matches(|letter| letter != 'd').to_owned();
    project.model.script([Reply::write(&path, PLAN), exit()]);
    nvim.keys("jA before");
    gate.open();
    nvim.until_chat("Carry out this plan?");
    nvim.terminal.wait_for("1. Use a queue.");
    assert_eq!(nvim.focus(), "a.txt i 2:11");
    nvim.keys(" after<Esc>:write<CR>");
    assert_eq!(nvim.text("a.txt"), "one\ntwo before after");
    (nvim, path)
}

#[test]
fn it_opens_beside_the_typing_and_is_approved_as_edited_with_either_choice() {
    for (answer, mode) in [("Agent accept", "default"), ("Agent accept 2", "acceptEdits")] {
        let project = project(&[("a.txt", "one\ntwo\n")]);
        let (nvim, path) = propose(&project);
        assert_has(&nvim.chat(), "Bash(touch planned*)");
        nvim.command("Agent /plan open");
        nvim.until("vim.api.nvim_buf_get_name(0)", path.as_str());
        assert_eq!(nvim.window_count(), 3);
        assert_eq!(
            nvim.lua("{ vim.bo.buftype, vim.bo.filetype, vim.wo.winbar }"),
            json!(["", "markdown", ""])
        );
        nvim.command("%s/queue/ring buffer/");
        project.model.script([done()]);
        nvim.command(answer);
        let request = nvim.finish();
        assert_has(request.result().ok(), "Use a ring buffer");
        assert_eq!(project.read(&path), PLAN);
        nvim.until("require('tandem').status().mode", mode);
    }
}

#[test]
fn it_is_sent_back_with_the_comments_on_its_lines_and_revised_in_its_window() {
    let project = project(&[("a.txt", "one\ntwo\n")]);
    let (nvim, path) = propose(&project);
    nvim.keys("<C-w>j");
    nvim.command("3Agent comment: Bounded?");
    project.model.script([Reply::edit(&path, "a queue", "a bounded queue"), exit()]);
    nvim.command("Agent reject: Too vague.");
    let told = project.model.request(3).told();
    for part in ["not approved", "Too vague.", "Use a queue", "Bounded?"] {
        assert_has(&told, part);
    }
    nvim.until_text(&path, "a bounded queue");
    nvim.until("require('tandem').status().state", "waiting");
    assert_eq!(nvim.window_count(), 3);

    project.model.script([done()]);
    nvim.command("Agent choose");
    nvim.pick(|item| item == "Send back");
    nvim.finish().result().error();
    assert_eq!(nvim.lua("require('tandem').status().mode"), "plan");
}
