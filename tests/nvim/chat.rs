use serde_json::json;
use tandem_harness::Reply;

use crate::driver::{Nvim, assert_has, done, project, trusting};

const CHAT_VIEW: &str = "vim.fn.getwininfo(vim.fn.bufwinid('tandem://chat'))[1]";

fn numbered(lines: std::ops::Range<usize>) -> String {
    lines.map(|number| format!("line {number}\n")).collect()
}

#[test]
fn follows_the_reply_only_while_the_person_is_at_the_end() {
    let project = project(&[("a.txt", "a\n")]);
    let (first, second) = (project.model.gate(), project.model.gate());
    let reply = Reply::text(&numbered(0..100)).and_wait(&first);
    let reply = reply.and_text(&numbered(100..200)).and_wait(&second);
    project.model.script([reply.and_text(&numbered(200..300))]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("Agent count");
    nvim.terminal.wait_for("line 99");
    assert_eq!(nvim.focus(), "a.txt n 1:1");

    nvim.keys("<C-w>lgg<C-w>h");
    assert_eq!(nvim.lua(&format!("{CHAT_VIEW}.topline")), 1);
    first.open();
    nvim.until_chat("line 199");
    assert_eq!(nvim.lua(&format!("{CHAT_VIEW}.topline")), 1);

    nvim.keys("<C-w>lG<C-w>h");
    nvim.until("vim.fn.line('.', vim.fn.bufwinid('tandem://chat'))", 202);
    second.open();
    nvim.terminal.wait_for("line 299");
    assert_eq!(nvim.chat(), format!("> count\n\n{}", numbered(0..300).trim_end()));
}

#[test]
fn follows_a_paragraph_that_is_taller_than_the_window() {
    let project = project(&[]);
    project.model.script([Reply::text(&("word ".repeat(2000) + "FINIS"))]);
    let nvim = Nvim::open(&project, &[]);
    nvim.command("Agent ramble");
    nvim.terminal.wait_for("FINIS");
}

#[test]
fn a_very_long_line_goes_on_in_a_new_one_unless_it_is_code() {
    for (opening, joint) in [("", "\n"), ("```\n", " "), ("Run `", " "), ("| ", " ")] {
        let project = project(&[]);
        let gate = project.model.gate();
        let long = format!("{opening}{}middle", "word ".repeat(500));
        project.model.script([Reply::text(&long).and_wait(&gate).and_text(" FINIS")]);
        let nvim = Nvim::open(&project, &[]);
        nvim.command("Agent ramble");
        nvim.until_chat("middle");
        gate.open();
        assert_has(&nvim.until_chat("FINIS"), &format!("middle{joint}FINIS"));
    }
}

/// Waits until the first cell of `word` on the screen has this colour.
#[track_caller]
fn until_coloured(nvim: &Nvim, word: &str, colour: u32) {
    let look = format!(
        "for row = 0, vim.o.lines - 1 do
           local cells = ''
           for column = 1, vim.o.columns do cells = cells .. vim.fn.screenstring(row + 1, column):sub(1, 1) end
           local column = cells:find({word:?}, 1, true)
           if column then return vim.api.nvim__inspect_cell(1, row, column - 1)[2].foreground end
         end"
    );
    nvim.until(&look, colour);
}

#[test]
fn a_reply_is_coloured_as_it_grows_and_exactly_once_it_is_whole() {
    let project = project(&[]);
    let config = "vim.api.nvim__inspect_cell(1, 0, 0)
        for colour, name in ipairs({ '@markup.strong', '@keyword', '@comment' }) do
          vim.api.nvim_set_hl(0, name, { fg = colour })
        end";
    let [first, second, third] = [(); 3].map(|()| project.model.gate());
    let reply = Reply::text("Be **bold**.\n\n```c\n").and_wait(&first);
    let reply = reply.and_text(&("int x;\n".repeat(200) + "return 1;\n")).and_wait(&second);
    let reply = reply.and_text(&format!("/*\n{}", numbered(0..200))).and_wait(&third);
    project.model.script([reply.and_text("*/\n```")]);
    let nvim = Nvim::configured(&project, config, &[]);
    nvim.command("Agent go");
    until_coloured(&nvim, "bold", 1);
    first.open();
    until_coloured(&nvim, "return", 2);
    second.open();
    nvim.terminal.wait_for("line 199");
    third.open();
    until_coloured(&nvim, "line 190", 3);
    nvim.keys("<C-w>lgg");
    until_coloured(&nvim, "bold", 1);
}

#[test]
fn plain_words_are_not_parsed_again_but_markup_after_them_is() {
    let project = project(&[]);
    let config = "vim.api.nvim__inspect_cell(1, 0, 0)
        vim.api.nvim_set_hl(0, '@markup.strong', { fg = 1 })
        local parser = vim.treesitter.get_string_parser
        vim.treesitter.get_string_parser = function(...) Parsed = true return parser(...) end";
    let [first, second, never] = [(); 3].map(|()| project.model.gate());
    let reply = Reply::text("Be **bold** and").and_wait(&first).and_text(" say plain words");
    project.model.script([reply.and_wait(&second).and_text(" **loudly**").and_wait(&never)]);
    let nvim = Nvim::configured(&project, config, &[]);
    nvim.command("Agent go");
    nvim.terminal.wait_for("**bold** and");
    nvim.lua("Parsed = false");
    first.open();
    nvim.terminal.wait_for("plain words");
    until_coloured(&nvim, "bold", 1);
    assert_eq!(nvim.lua("Parsed"), false);
    second.open();
    until_coloured(&nvim, "loudly", 1);
}

#[test]
fn a_delta_rewrites_only_the_last_line() {
    let project = project(&[]);
    let gate = project.model.gate();
    project.model.script([Reply::text(&numbered(0..500)).and_wait(&gate).and_text("the end")]);
    let nvim = Nvim::open(&project, &[]);
    nvim.command("Agent count");
    nvim.until_chat("line 499");
    nvim.lua(
        "Rewritten = 0
         vim.api.nvim_buf_attach(vim.fn.bufnr('tandem://chat'), false, {
           on_lines = function(_, _, _, first, last) Rewritten = Rewritten + last - first end,
         })",
    );
    gate.open();
    nvim.until_chat("the end");
    assert!(nvim.lua("Rewritten").as_u64().unwrap() <= "the end".len() as u64);
}

#[test]
fn control_characters_stay_text() {
    let project = project(&[]);
    project.model.script([Reply::text("a\u{1b}[2Jb\u{0}c\rd\r\n%{oops} FINIS")]);
    let nvim = Nvim::open(&project, &[]);
    nvim.command("Agent go");
    let screen = nvim.terminal.wait_for("%{oops} FINIS");
    assert_has(&screen, "> go");
    assert_has(&screen, "[2Jb");
}

#[test]
fn shows_live_output_and_then_the_result() {
    let project = trusting(&[]);
    let nvim = Nvim::open(&project, &[]);
    nvim.begin([Reply::bash("seq 30; until [ -e go ]; do sleep 0.05; done; exit 3")]);
    let running = nvim.until_chat("│ 30");
    assert_has(&running, "… Bash seq 30");
    assert!(!running.contains("│ 12\n"), "{running}");
    project.write("go", "");
    nvim.finish();
    assert_has(&nvim.chat(), "✗ Bash seq 30");
}

#[test]
fn a_finished_call_is_folded_until_it_is_opened() {
    let project = trusting(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &[]);
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "one", "ONE"), Reply::bash("seq 30")]);
    let folded = nvim.until_chat("to review");
    assert!(
        folded.contains("│ 30") && !folded.contains("│ 12") && !folded.contains("+ONE"),
        "{folded}"
    );
    nvim.keys("<C-w>l/Edit<CR><CR>");
    assert_has(&nvim.chat(), "│ -one\n  │ +ONE");
    nvim.keys("jza");
    assert_eq!(nvim.chat(), folded);
    nvim.keys("zR");
    assert_has(&nvim.chat(), "│ 12");
}

#[test]
fn the_statusline_and_autocommands_follow_a_turn_but_not_its_replay() {
    let project = project(&[]);
    let config = "vim.o.statusline = \"%{v:lua.require'tandem'.statusline()}\" vim.o.laststatus = 3
        Fired = {}
        vim.api.nvim_create_autocmd('User', { pattern = { 'TandemTurn*', 'TandemTool*', 'TandemApproval' },
          callback = function(event) table.insert(Fired, event.data.type) end })";
    let nvim = Nvim::configured(&project, config, &[]);
    nvim.begin([Reply::bash("touch x").usage(20_000, 1000)]);
    nvim.terminal.wait_for("Agent waiting for you · ");
    nvim.command("Agent accept");
    nvim.finish();
    assert_has(&nvim.terminal.wait_for("Agent idle · "), "% context");
    let fired = json!(["turnStarted", "toolStarted", "approval", "toolEnded", "turnEnded"]);
    nvim.until("Fired", fired.clone());

    nvim.command("Agent /fork");
    assert_has(&nvim.until_chat("a copy of"), "✓ Bash touch x");
    assert_eq!(nvim.lua("Fired"), fired);
}

#[test]
fn shows_thinking_and_only_the_latest_todos() {
    let project = project(&[]);
    let todos = |status| {
        Reply::call("TodoWrite", json!({"todos": [{"content": "Mend it", "status": status}]}))
    };
    let nvim = Nvim::open(&project, &[]);
    nvim.turn([Reply::thinking("Hmm.").and(todos("in_progress")), todos("completed")]);
    let chat = nvim.chat();
    assert_has(&chat, "Hmm.");
    assert_has(&chat, "- [x] Mend it");
    assert_eq!(chat.matches("Mend it").count(), 1, "{chat}");
}

#[test]
fn a_broken_reply_is_taken_back_and_the_retry_is_shown() {
    let project = project(&[]);
    let gate = project.model.gate();
    let nvim = Nvim::open(&project, &[]);
    nvim.begin([Reply::text("Half a tho").and_wait(&gate).and_cut()]);
    nvim.until_chat("Half a tho");
    gate.open();
    nvim.finish();
    let chat = nvim.chat();
    assert!(!chat.contains("Half"), "{chat}");
    assert_has(&chat, "\n! ");
}

#[test]
fn a_model_error_is_shown() {
    let project = project(&[]);
    project.model.script([Reply::error(401, "authentication_error", "That key is no good")]);
    let nvim = Nvim::open(&project, &[]);
    nvim.command("Agent go");
    nvim.until_chat("That key is no good");
}

#[test]
fn the_chat_survives_being_wiped_out() {
    let project = project(&[]);
    let gate = project.model.gate();
    project.model.script([Reply::text("Before").and_wait(&gate).and_text(" and after")]);
    let nvim = Nvim::open(&project, &[]);
    nvim.command("Agent go");
    nvim.until_chat("Before");
    nvim.command("bwipeout tandem://chat");
    assert_eq!(nvim.window_count(), 1);
    gate.open();
    nvim.command("Agent toggle");
    assert_eq!(nvim.until_chat("after"), "> go\n\nBefore and after");
}

#[test]
fn new_clears_the_chat_and_resume_brings_it_back() {
    let project = project(&[("a.txt", "a\n")]);
    let nvim = Nvim::open(&project, &[]);
    nvim.turn([Reply::read("a.txt")]);
    let log = project.logs().remove(0);
    let id = log.parent().unwrap().file_name().unwrap().to_str().unwrap();
    nvim.command("Agent /new");
    nvim.until("vim.list_contains(vim.fn.getbufline('tandem://chat', 1, '$'), '> go')", false);
    nvim.command(&format!("Agent /resume {id}"));
    assert_has(&nvim.until_chat("All done."), "✓ Read a.txt");

    project.model.script([done()]);
    nvim.command("Agent again");
    assert!(project.model.request(2).mentions("All done."));
}
