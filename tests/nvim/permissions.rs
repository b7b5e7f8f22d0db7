//! The question of trust, and "Always allow".

use serde_json::json;
use tandem_harness::{Project, Reply};

use crate::driver::{Nvim, assert_has, project};

const QUESTION: &str = "Trust the folder";

fn hooked() -> Project {
    let hooks = json!([{"hooks": [{"type": "command", "command": "touch hooked"}]}]);
    let settings = json!({"hooks": {"Stop": hooks}}).to_string();
    project(&[("a.txt", "one\n"), (".tandem/settings.json", &settings)])
}

#[test]
fn trust_holds_nothing_up_and_takes_no_answer_meant_for_a_tool() {
    let project = hooked();
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([Reply::bash("touch asked")]);
    nvim.until_chat(QUESTION);
    nvim.until_chat("this conversation");
    nvim.command("Agent accept");
    nvim.finish();
    for stray in ["accept", "accept 1", "reject", "choose"] {
        nvim.command("messages clear");
        nvim.command(&format!("Agent {stray}"));
        nvim.until("vim.fn.execute('messages'):find('use :Agent trust') ~= nil", true);
    }
    assert_has(nvim.lua("require('tandem').statusline()").as_str().unwrap(), "idle · trust?");
    assert!(project.exists("asked") && !project.exists("hooked"));

    nvim.command("Agent trust");
    let chat = nvim.chat();
    assert!(chat.ends_with("Not now") && chat.matches(QUESTION).count() == 1, "{chat}");
    nvim.command("Agent /new");
    nvim.until("vim.fn.getbufoneline('tandem://chat', 1):sub(1, 7)", "? Trust");
    assert_has(&nvim.chat(), "touch hooked");
    nvim.command("Agent trust yes");
    assert!(!nvim.until_chat("is trusted").contains(QUESTION));
    nvim.turn([Reply::read("a.txt").fresh_prefix()]);
    assert!(project.exists("hooked"));
}

#[test]
fn a_crash_leaves_one_question_of_trust_that_can_be_answered() {
    let project = hooked();
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([]);
    nvim.until_chat(QUESTION);
    nvim.lua(&format!("vim.uv.kill({}, 'sigkill')", nvim.server()));
    nvim.until_chat("Resumed");
    project.model.script([Reply::text("Back again.")]);
    nvim.command("Agent go on");
    nvim.until_chat("Back again.");
    assert_eq!(nvim.until_chat(QUESTION).matches(QUESTION).count(), 1);
    nvim.command("Agent trust yes");
    nvim.until_chat("is trusted");
}

#[test]
fn trust_can_be_declined() {
    let project = hooked();
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([]);
    nvim.until_chat(QUESTION);
    nvim.command("Agent trust no");
    nvim.until("require('tandem').status().untrusted", false);
    nvim.command("Agent /permissions");
    assert!(!nvim.until_chat("Waits for /trust").contains(QUESTION));
}

#[test]
fn always_allow_names_its_rule_once_and_saves_it_in_the_place_chosen() {
    let project = project(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([Reply::bash("touch first"), Reply::bash("touch second")]);
    assert_has(
        &nvim.until_chat("all projects"),
        "  Always allow Bash(touch *) in
  :Agent accept 2   this conversation
  :Agent accept 3   this project
  :Agent accept 4   all projects",
    );
    nvim.command("Agent accept 3");
    nvim.finish();
    assert!(project.exists("second"));
    assert_has(&project.read(".tandem/settings.local.json"), "Bash(touch *)");
}
