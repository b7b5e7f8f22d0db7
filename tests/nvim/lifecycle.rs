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
fn no_timer_runs_once_a_turn_is_over() {
    let project = trusting(&[("a.txt", "one\n")]);
    let config = "Timers = {}
        local new_timer = vim.uv.new_timer
        vim.uv.new_timer = function()
          table.insert(Timers, new_timer())
          return Timers[#Timers]
        end";
    let nvim = Nvim::configured(&project, config, &["a.txt"]);
    nvim.turn([Reply::edit("a.txt", "one", "two"), Reply::bash("echo hello")]);
    assert_eq!(nvim.lua("#Timers > 0"), true);
    nvim.until("vim.iter(Timers):any(vim.uv.is_active)", false);
}

#[test]
fn a_missing_binary_is_silent_until_it_is_needed() {
    let project = project(&[("a.txt", "a\n")]);
    let config = "require('tandem').setup({ cmd = { 'no-such-tandem', 'lsp' } })";
    let nvim = Nvim::configured(&project, config, &["a.txt"]);
    nvim.until("package.loaded['tandem.server'] ~= nil", true);
    assert_eq!(nvim.lua("vim.fn.execute('messages')"), "");
    nvim.command("Agent hello");
    nvim.terminal.wait_for("Cannot find `no-such-tandem` on PATH. See :help tandem-setup");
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

/// Kills the server, and waits until it is gone.
fn crash(nvim: &Nvim) {
    let server = nvim.server();
    nvim.lua(&format!("vim.uv.kill({server}, 'sigkill')"));
    nvim.until(
        &format!("vim.list_contains(vim.api.nvim_get_proc_children(vim.fn.getpid()), {server})"),
        false,
    );
}

#[test]
fn after_a_crash_the_conversation_goes_on_and_nothing_typed_is_lost() {
    let project = project(&[("a.txt", "a\n")]);
    project.model.script([
        Reply::read("a.txt"),
        Reply::edit("a.txt", "a", "b"),
        Reply::bash("touch x"),
    ]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("Agent mode acceptEdits");
    nvim.command("Agent /effort low");
    nvim.command("Agent remember xyzzy");
    nvim.until_chat(":Agent accept");
    nvim.until_unreviewed(1);
    nvim.command("Agent! held back");
    nvim.until_chat("queued");
    nvim.keys("obefore");
    crash(&nvim);
    nvim.keys(" between");
    let chat = nvim.until_chat("Resumed conversation");
    assert_has(&chat, "> remember xyzzy");
    assert_has(&chat, "✗ Bash touch x");
    assert_has(&chat, "The server crashed");
    assert_eq!(nvim.focus(), "a.txt i 2:15");
    assert_eq!(nvim.text("tandem://prompt"), "held back");
    nvim.until("require('tandem').status().mode", "acceptEdits");
    nvim.until("require('tandem').status().effort", "low");
    nvim.until_hunks("a.txt", "changes", "-a 1+b");

    project.model.script([Reply::read("a.txt"), done()]);
    nvim.keys(" after<Esc>:Agent send<CR>");
    let request = nvim.finish();
    assert!(request.mentions("remember xyzzy") && request.mentions("held back"));
    assert_has(request.result().ok(), "before between after");
}

#[test]
fn restarts_end_after_three_crashes_and_the_next_prompt_still_resumes() {
    let project = project(&[("a.txt", "a\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.turn([]);
    for _ in 0..3 {
        nvim.until_idle();
        crash(&nvim);
    }
    nvim.until_chat("keeps crashing");
    nvim.until("#vim.lsp.get_clients({ _uninitialized = true })", 0);
    project.model.script([Reply::text("Back again.")]);
    nvim.command("Agent once more");
    nvim.until_chat("Back again.");
    assert!(project.model.request(1).mentions("All done."));
}

#[test]
fn a_prompt_for_a_server_that_never_starts_is_given_back() {
    let project = project(&[]);
    let nvim = Nvim::configured(&project, "require('tandem').setup({ cmd = { 'false' } })", &[]);
    nvim.command("Agent my long thought");
    nvim.until_chat("keeps crashing");
    assert_eq!(nvim.text("tandem://prompt"), "my long thought");
}

#[test]
fn checkhealth_names_the_model_or_what_is_missing() {
    let project = project(&[]);
    let nvim = Nvim::open(&project, &[]);
    nvim.command("silent checkhealth tandem");
    assert!(!nvim.until_text("health://", "The model is anthropic/").contains("ERROR"));
    nvim.lua("require('tandem').setup({ cmd = { 'no-such-tandem' } })");
    nvim.command("silent checkhealth tandem");
    nvim.until_text("health://", "Cannot find `no-such-tandem`");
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

#[test]
fn a_new_server_does_not_save_a_buffer_over_a_file_that_changed_before_it_started() {
    let project = project(&[("a.txt", "a\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("Agent mode bypassPermissions");
    nvim.turn([Reply::read("a.txt")]);
    nvim.keys("Atyped<Esc>");
    project.write("a.txt", "newer on disk\n");
    crash(&nvim);
    nvim.until_chat("Resumed conversation");
    nvim.begin([Reply::read("a.txt"), Reply::bash("true")]);
    nvim.until_chat("Save and run");
    nvim.command("Agent accept");
    assert_has(nvim.finish().result().error(), "changed on disk since the buffer read it");
    assert_eq!(project.read("a.txt"), "newer on disk\n");
}
