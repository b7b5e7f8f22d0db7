//! The first run, cost, export, memory and starting afresh.

use serde_json::json;
use tandem_harness::Reply;

use crate::driver::{Nvim, accepting, assert_has, done, project};

#[test]
fn the_first_prompt_survives_a_no_to_the_offer_and_goes_to_the_model_of_a_yes() {
    let mut project = project(&[("a.txt", "one\n")]);
    for name in ["TANDEM_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"] {
        project.unset_env(name);
    }
    let (tags, can) =
        (json!({"models": [{"name": "coder:9b"}]}), json!({"capabilities": ["tools"]}));
    project.model.serve("GET /api/tags", move |_| (200, tags.to_string()));
    project.model.serve("POST /api/show", move |_| (200, can.to_string()));
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("Agent Say hello");
    nvim.until_chat("ollama/coder:9b (already installed)");
    nvim.command("Agent reject");
    nvim.until_text("tandem://prompt", "Say hello");
    nvim.until_chat("ANTHROPIC_API_KEY");
    nvim.until_idle();

    project.model.script([done()]);
    nvim.command("Agent Say hello");
    nvim.until("require('tandem').status().state", "waiting");
    nvim.command("Agent accept");
    assert!(nvim.finish().mentions("Say hello"));
    nvim.until("require('tandem').status().model", "ollama/coder:9b");
}

#[test]
fn a_conversation_is_priced_exported_twice_and_cleared() {
    let project = accepting(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([Reply::edit("a.txt", "one", "two")]);
    nvim.command("Agent /cost");
    assert_has(&nvim.until_chat("2 requests"), "Lines edited: +1 -1");

    nvim.command("Agent /export");
    nvim.command("Agent /export");
    let chat = nvim.until_chat("-2.md");
    let second = chat.split_whitespace().find(|word| word.ends_with("-2.md")).unwrap();
    assert_has(&project.read(second), "+two");
    assert_eq!(project.read(&second.replace("-2.md", ".md")), project.read(second));

    nvim.command("Agent /clear");
    nvim.command("Agent /cost");
    let chat = nvim.until_chat("Started a new conversation.\n\n· Cost: $0.00");
    assert!(!chat.contains("Exported"), "{chat}");
    nvim.until_unreviewed(1);
}

#[test]
fn an_open_index_follows_the_notes_and_is_saved_unless_it_holds_typing() {
    let project = project(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("Agent /memory");
    let chat = nvim.until_chat("0 notes in /");
    let folder = chat.split_whitespace().find(|word| word.starts_with('/')).unwrap();
    let index = format!("{folder}/MEMORY.md");
    for name in ["lions", "tigers", "zebras"] {
        project.write(&format!("{folder}/{name}.md"), format!("About {name}\n"));
    }
    nvim.command("Agent /memory open");
    nvim.until("vim.api.nvim_buf_get_name(0)", index.as_str());

    nvim.command("Agent /memory forget zebras");
    nvim.until_chat("Forgot zebras.");
    assert!(!project.read(&index).contains("zebras"));
    assert!(!nvim.is_modified(&index));

    nvim.keys("ggOMine.<Esc>");
    nvim.command("Agent /memory forget lions");
    nvim.until_chat("Forgot lions.");
    let text = nvim.text(&index);
    assert!(text.starts_with("Mine.") && !text.contains("lions"), "{text}");
    assert!(!project.read(&index).contains("Mine."));
}
