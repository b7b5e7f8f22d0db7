//! Neovim with no plugin: standard LSP and nothing else.

use tandem_harness::{Project, Reply};

use crate::agents::agent;
use crate::driver::{Nvim, assert_has, done, project, trusting};
use crate::typing::{contested_file, race};

fn open(project: &Project) -> Nvim<'_> {
    let config = "vim.api.nvim_create_autocmd('BufReadPost', { callback = function()
        vim.lsp.start({
          name = 'tandem',
          cmd = { 'tandem', 'lsp' },
          root_dir = vim.fn.getcwd(),
          -- Neovim 0.11's own handler waits for Enter after every message.
          handlers = { ['window/showMessage'] = function(_, shown) vim.notify(shown.message) end },
        })
    end })";
    let nvim = Nvim::without_plugin(project, config, &["a.txt"]);
    nvim.server();
    nvim
}

fn prompt(nvim: &Nvim) {
    nvim.lua(
        "vim.lsp.get_clients()[1]:exec_cmd({ command = 'tandem.prompt', arguments = { 'go' } })",
    );
}

#[test]
fn an_edit_is_approved_by_code_action_and_the_persons_save_lets_the_command_run() {
    let project = project(&[("a.txt", "one\ntwo\n")]);
    project.model.script([
        Reply::read("a.txt"),
        Reply::edit("a.txt", "two", "TWO"),
        Reply::bash("tee copy <a.txt"),
        done(),
    ]);
    let nvim = open(&project);
    prompt(&nvim);
    nvim.until("#vim.diagnostic.get(0)", 1);
    nvim.code_action("Agent: Allow");
    nvim.until_text("a.txt", "TWO");
    nvim.until(
        "(vim.tbl_get(vim.diagnostic.get(0), 1, 'message') or ''):find('tee copy') ~= nil",
        true,
    );
    assert_eq!(project.read("a.txt"), "one\ntwo\n");
    nvim.code_action("Agent: Allow: Run once I have saved");
    nvim.command("write");
    assert_has(project.model.last_request().result().ok(), "TWO");
}

#[test]
fn a_turn_that_a_report_starts_has_its_own_place_in_the_chat_file() {
    let project = trusting(&[("a.txt", "one\n")]);
    let gate = project.model.gate();
    project.model.agent("Be ash.", [Reply::text("Made.").held(&gate)]);
    project.model.script([agent("ash", true), Reply::text("Started."), Reply::text("It is back.")]);
    let nvim = open(&project);
    nvim.lua("vim.lsp.get_clients()[1]:exec_cmd({ command = 'tandem.chat' })");
    nvim.until("vim.fn.expand('%:t')", "chat.md");
    prompt(&nvim);
    nvim.until_text("chat.md", "Started.");
    gate.open();
    let chat = nvim.until_text("chat.md", "It is back.");
    let places = ["> > Made.", "It is back.", "## You"].map(|part| chat.find(part).expect(&chat));
    assert!(places.is_sorted(), "{chat}");
}

#[test]
fn no_keystroke_is_lost_or_moved_while_edits_arrive() {
    let project = trusting(&[("a.txt", &contested_file())]);
    let nvim = open(&project);
    race(&project, &nvim, || prompt(&nvim));
}

#[test]
fn typing_after_a_last_line_with_no_newline_is_seen_as_it_is() {
    let project = trusting(&[("a.txt", "one")]);
    project.model.script([Reply::read("a.txt"), Reply::edit("a.txt", "three", "THREE"), done()]);
    let nvim = open(&project);
    nvim.keys("otwo<CR>three<Esc>yyp0Cfour<Esc>");
    nvim.until_text("a.txt", "four");
    prompt(&nvim);
    project.model.last_request().result().ok();
    assert_eq!(nvim.text("a.txt"), "one\ntwo\nTHREE\nfour");
}

#[test]
fn the_person_is_told_to_reload_before_the_agent_edits_a_stale_buffer() {
    let project = trusting(&[("a.txt", "one\n")]);
    project.model.script([
        Reply::bash("echo shell > a.txt"),
        Reply::read("a.txt"),
        Reply::edit("a.txt", "shell", "x"),
        done(),
    ]);
    let nvim = open(&project);
    prompt(&nvim);
    assert_has(project.model.request(2).result().ok(), "shell");
    assert_has(project.model.last_request().result().error(), "reload");
    nvim.until("vim.fn.execute('messages'):find('Reload it') ~= nil", true);
    assert_eq!((nvim.text("a.txt"), project.read("a.txt")), ("one".into(), "shell\n".into()));
}
