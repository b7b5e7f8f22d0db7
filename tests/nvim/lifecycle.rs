//! Starting, attaching and ending.

use std::fs;

use serde_json::json;
use tandem_harness::{Project, Reply, eventually, is_alive};

use crate::driver::{Nvim, assert_has, done, plugin, project, trusting};

/// Starts a command that never ends, and returns its process id.
fn run_forever(project: &Project, nvim: &Nvim) -> u32 {
    project.model.script([Reply::bash("sleep 600 & echo $! > pid; wait")]);
    nvim.command("Agent go");
    eventually("the command", || fs::read_to_string(project.path("pid")).ok()?.trim().parse().ok())
}

#[track_caller]
fn assert_ends(pid: u32) {
    eventually("the process to end", || (!is_alive(pid)).then_some(()));
}

#[test]
fn nothing_loads_during_start_up_and_no_server_starts_without_a_file() {
    let project = project(&[("a.txt", "a\n")]);
    let config = "vim.api.nvim_create_autocmd('VimEnter', { callback = function()
        Early = package.loaded.tandem or package.loaded['vim.lsp'] or false
    end })";
    let nvim = Nvim::configured(&project, config, &[]);
    assert_eq!(nvim.lua("Early"), false);
    assert_eq!(nvim.lua("#vim.lsp.get_clients({ _uninitialized = true })"), 0);
    nvim.command("edit a.txt");
    nvim.until("#vim.lsp.get_clients({ bufnr = 0 })", 1);
}

#[test]
fn a_missing_binary_is_silent_until_it_is_needed() {
    let project = project(&[("a.txt", "a\n")]);
    let config = "require('tandem').setup({ cmd = { 'no-such-tandem', 'lsp' } })";
    let nvim = Nvim::configured(&project, config, &["a.txt"]);
    nvim.until("package.loaded['tandem.server'] ~= nil", true);
    assert_eq!(nvim.lua("vim.fn.execute('messages')"), "");
    nvim.command("Agent hello");
    nvim.terminal.wait_for("Cannot find `no-such-tandem`. Put it on PATH");
    assert_eq!(nvim.window_count(), 1);
}

#[test]
fn a_late_setup_passes_its_settings() {
    let project = project(&[("a.txt", "a\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    let first = nvim.server();
    nvim.lua("require('tandem').setup({ settings = { attachActiveFile = false } })");
    assert!(!nvim.turn([]).user_text().contains("a.txt"));
    assert_ends(first);
}

#[test]
fn the_project_is_the_repository_around_the_working_directory() {
    let project = project(&[("inner/top.txt", "at the top\n"), ("inner/src/a.txt", "a\n")]);
    project.git(&["init", "--quiet", "inner"]);
    let nvim = Nvim::open(&project, &["inner/src/a.txt"]);
    nvim.server();
    nvim.command("cd inner/src");
    assert_has(nvim.turn([Reply::read("top.txt")]).result().ok(), "at the top");
}

#[test]
fn every_file_buffer_is_seen_however_it_came_by_its_name() {
    let project = project(&[("before.py", "x\n"), ("after", "x\n"), ("quiet.txt", "x\n")]);
    let nvim = Nvim::open(&project, &["before.py"]);
    nvim.server();
    nvim.keys("Ityped 0<Esc>");
    nvim.keys(":edit after<CR>Ityped 1<Esc>");
    nvim.keys(":noautocmd edit quiet.txt<CR>Ityped 2<Esc>");
    nvim.keys(":enew<CR>:silent write written<CR>Ityped 3<Esc>");
    nvim.keys(":edit old1<CR>:silent saveas saved<CR>Ityped 4<Esc>");
    nvim.keys(":edit old2<CR>Ityped 5<Esc>:silent file named<CR>");
    let names = ["before.py", "after", "quiet.txt", "written", "saved", "named", "old2"];
    let reads = names.into_iter().fold(Reply::empty(), |reply, name| reply.and(Reply::read(name)));
    let results = nvim.turn([reads]).results();
    for (index, result) in results[..6].iter().enumerate() {
        assert_has(result.ok(), &format!("typed {index}"));
    }
    results[6].error();
    assert_eq!(nvim.lua("#vim.lsp.get_clients()"), 1);
}

#[test]
fn a_deleted_buffer_gives_way_to_the_disk() {
    let project = project(&[("a.txt", "on disk\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.server();
    nvim.keys("ccdiscarded<Esc>:bdelete!<CR>");
    assert_has(nvim.turn([Reply::read("a.txt")]).result().ok(), "on disk");
}

#[test]
fn quitting_the_last_file_exits_and_leaves_no_process() {
    let project = trusting(&[("a.txt", "a\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    let (server, command) = (nvim.server(), run_forever(&project, &nvim));
    nvim.exit(":q");
    assert_ends(server);
    assert_ends(command);
}

#[test]
fn quitting_with_a_diff_open_applies_nothing() {
    let project = project(&[("a.txt", "a\n")]);
    project.model.script([Reply::write("n.txt", "new\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    let server = nvim.server();
    nvim.command("Agent go");
    nvim.until_diff("+new");
    nvim.exit(":q");
    assert_ends(server);
    assert!(!project.exists("n.txt"));
}

#[test]
fn cancel_ends_a_running_command() {
    let project = trusting(&[]);
    let nvim = Nvim::open(&project, &[]);
    let command = run_forever(&project, &nvim);
    nvim.command("Agent cancel");
    assert_ends(command);
    nvim.until_chat("Cancelled");
}

#[test]
fn after_a_crash_the_next_server_sees_all_typing() {
    let project = project(&[("a.txt", "a\n")]);
    project.model.script([Reply::write("n.txt", "new\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    let server = nvim.server();
    nvim.command("Agent go");
    nvim.until_diff("+new");
    nvim.lua(&format!("vim.uv.kill({server}, 'sigkill')"));
    // Neovim's own report of the crash is long enough to wait for a key.
    nvim.terminal.wait_for("Press ENTER");
    nvim.terminal.press(&["Enter"]);
    nvim.until_chat("The server has stopped");
    assert_eq!(nvim.window_count(), 2);

    nvim.keys("A between<Esc>");
    let gate = project.model.gate();
    project.model.script([Reply::read("a.txt").held(&gate).fresh_prefix(), done()]);
    nvim.command("Agent again");
    gate.reached();
    nvim.keys("A after<Esc>");
    assert_eq!(nvim.text("a.txt"), "a between after");
    gate.open();
    assert_has(nvim.finish().result().ok(), "a between after");
}

#[test]
fn help_opens_and_its_tags_are_current() {
    let project = project(&[]);
    let doc = plugin().join("doc");
    project.write("doc/tandem.txt", fs::read(doc.join("tandem.txt")).unwrap());
    let nvim = Nvim::open(&project, &[]);
    nvim.command("helptags doc | help agent");
    assert_eq!(nvim.lua("{ vim.fn.expand('%:t'), vim.bo.buftype }"), json!(["tandem.txt", "help"]));
    assert_eq!(project.read("doc/tags"), fs::read_to_string(doc.join("tags")).unwrap());
}
