//! The prompt buffer, completion, pickers and the inline actions.

use serde_json::json;
use tandem_harness::Reply;

use crate::driver::{Nvim, accepting, assert_has, done, project};

const PROMPT: &str = "tandem://prompt";
const FILES: [(&str, &str); 2] =
    [("a.txt", "one\ntwo\nthree\n"), ("src/user_store.py", "xyzzy = 1\n")];
const FIRST_MATCH: &str = "vim.tbl_get(vim.fn.complete_info({ 'items' }), 'items', 1, 'word')";

#[test]
fn a_prompt_of_several_lines_completes_references_as_it_is_typed() {
    let project = project(&FILES);
    project.model.script([done()]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.terminal.type_line(":Agent");
    nvim.terminal.type_text("first line\rsee @usst");
    nvim.until(FIRST_MATCH, "@src/user_store.py");
    nvim.terminal.press(&["Tab", "C-s"]);
    let told = nvim.finish().user_text();
    assert_has(&told, "first line\nsee @src/user_store.py");
    assert_has(&told, "xyzzy");
    assert_has(&told, "a.txt");
    assert_eq!(nvim.text(PROMPT), "");
    nvim.terminal.type_text("/rewi");
    nvim.until(FIRST_MATCH, "/rewind");
    nvim.keys("<Esc>:Agent toggle<CR>");
    assert_eq!(nvim.window_count(), 1);
}

#[test]
fn lsp_completion_serves_the_prompt_and_leaves_files_their_omnifunc() {
    let project = project(&FILES);
    // The plugin's own menu gives way to a completion plugin.
    let nvim =
        Nvim::configured(&project, "package.loaded.cmp = {}", &["a.txt", "src/user_store.py"]);
    nvim.until("#vim.lsp.get_clients({ bufnr = 0 })", 1);
    assert_eq!(nvim.lua("vim.bo.omnifunc"), "");
    nvim.command("next");
    nvim.until("#vim.lsp.get_clients({ bufnr = 0 })", 1);
    assert_ne!(nvim.lua("vim.bo.omnifunc"), "v:lua.vim.lsp.omnifunc");
    nvim.keys(":Agent<CR>see @src/us<C-x><C-o>");
    nvim.until(FIRST_MATCH, "@src/user_store.py");
}

#[test]
fn the_command_line_completes_references_and_slash_commands() {
    let project = project(&FILES);
    let nvim = Nvim::open(&project, &[]);
    let first = |line: &str| nvim.lua(&format!("vim.fn.getcompletion({line:?}, 'cmdline')[1]"));
    assert_eq!(first("Agent explain @usst"), "@src/user_store.py");
    assert_eq!(first("1,1Agent! explain (@usst"), "(@src/user_store.py");
    assert_eq!(first("Agent /rewi"), "/rewind");
    assert_eq!(first("Agent /mode acc"), "acceptEdits");
    assert_eq!(first("Agent mode by"), "bypassPermissions");
    assert_eq!(first("Agent revert f"), "file");
    assert_eq!(first("Agent reject "), "hunk");
}

#[test]
fn pickers_choose_the_mode_a_prompt_to_rewind_to_and_a_conversation() {
    let project = project(&FILES);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.terminal.type_line(":Agent mode");
    nvim.pick(|item| item.starts_with("acceptEdits"));
    nvim.until("require('tandem').status().mode", "acceptEdits");
    nvim.command("Agent model anthropic/other");
    nvim.until("require('tandem').status().model", "anthropic/other");
    nvim.terminal.type_line(":Agent model");
    let model = nvim.pick(|item| item.starts_with("anthropic/") && item != "anthropic/other");
    nvim.until("require('tandem').status().model", model);
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")]);

    nvim.terminal.type_line(":Agent rewind");
    nvim.pick(|item| item == "go");
    nvim.pick(|item| item == "files");
    nvim.until_text("a.txt", "two");
    nvim.command("Agent /new");
    nvim.until_chat("Started a new conversation");
    nvim.terminal.type_line(":Agent resume");
    nvim.pick(|item| item.contains("  go · "));
    nvim.until_chat("✓ Edit a.txt");
}

#[test]
fn undo_gives_the_prompt_back_below_what_is_being_written() {
    let project = accepting(&FILES);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")]);
    nvim.keys(":Agent<CR>half a<Cmd>Agent undo<CR>");
    nvim.until_text("a.txt", "two");
    nvim.until_text(PROMPT, "go");
    nvim.keys(" thought<Esc>");
    assert_eq!(nvim.text(PROMPT), "half a thought\n\ngo");
    nvim.command("Agent redo");
    nvim.until_text("a.txt", "TWO");
}

#[test]
fn edit_takes_one_request_with_the_instruction_given_or_still_to_write() {
    for keys in ["j:Agent edit: shout<CR>", "jV:Agent edit<CR>shout<C-s>"] {
        let project = accepting(&FILES);
        project.model.script([Reply::edit("a.txt", "two", "TWO")]);
        let nvim = Nvim::open(&project, &["a.txt"]);
        nvim.keys(keys);
        nvim.until_text("a.txt", "TWO");
        nvim.until_idle();
        let [request] = &project.model.requests()[..] else { panic!("more than one request") };
        assert_has(&request.user_text(), "shout");
        assert_has(&request.user_text(), "a.txt:2");
    }
}

#[test]
fn a_range_becomes_a_reference_also_for_a_name_with_a_space() {
    let project = project(&[("my notes.txt", "first\nsecond\nthird\n")]);
    project.model.script([done()]);
    let nvim = Nvim::open(&project, &["my notes.txt"]);
    nvim.keys(":2,3Agent<CR>why?<C-s>");
    let told = nvim.finish().user_text();
    assert!(told.contains("third") && !told.contains("first"), "{told}");
}

#[test]
fn code_actions_on_a_selection_draft_and_send() {
    let project = project(&FILES);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.server_is_ready();
    nvim.keys(":Agent<CR>compare<Esc><C-w>tVj");
    nvim.code_action("Agent: Add to chat");
    nvim.until("vim.fn.mode()", "i");
    nvim.keys("please<Esc><C-w>t:Agent toggle<CR>");
    assert_eq!(nvim.text(PROMPT), "compare @a.txt:1-2 please");

    project.model.script([done()]);
    nvim.keys("GV");
    nvim.code_action("Agent: Explain");
    nvim.terminal.wait_for("All done.");
    assert_has(&nvim.finish().user_text(), "three");
}

#[test]
fn plug_maps_work_and_no_key_is_taken() {
    let project = accepting(&FILES);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")]);
    let taken = "vim.iter(vim.fn.maplist()):filter(function(map)
        local said = (map.rhs or '') .. (map.desc or '')
        return map.buffer == 0 and said:find('[Aa]gent') and not map.lhs:find('^<Plug>')
      end):totable()";
    assert_eq!(nvim.lua(taken), json!([]));
    nvim.until_unreviewed(1);
    nvim.command("nmap Q <Plug>(tandem-next)<Plug>(tandem-revert)");
    nvim.keys("Q");
    nvim.until_text("a.txt", "two");
}
