//! The plugin as a plugin manager installs it, and beside a server of another version.

use tandem_harness::{Project, Reply};

use crate::driver::{Nvim, assert_has, plugin, project};

const SETUP: &str = "require('tandem').setup({ settings = { attachActiveFile = false } })";

/// Commits what Neovim reads of the checkout to a repository of its own, and returns its URL.
fn publish(project: &Project) -> String {
    project.git(&["init", "--quiet", "../tandem"]);
    let mut copy = project.command("cp");
    copy.current_dir(plugin().join("..")).args(["-R", "lua", "plugin", "nvim-plugin"]);
    assert!(copy.arg(project.path("../tandem")).status().unwrap().success());
    project.git(&["-C", "../tandem", "add", "."]);
    project.git(&["-C", "../tandem", "commit", "--quiet", "--message", "Tandem"]);
    project.uri("../tandem")
}

/// Has an edit approved, and opens the help. Returns the prompt as the model got it.
fn use_plugin(project: &Project, config: &str) -> String {
    let nvim = Nvim::without_plugin(project, config, &["a.txt"]);
    nvim.keys("Ounsaved<Esc>");
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", "one", "two")]);
    nvim.until_proposed("two");
    nvim.command("Agent accept");
    nvim.finish();
    assert_eq!(nvim.text("a.txt"), "unsaved\ntwo");

    nvim.command("help tandem");
    let help = nvim.lua("vim.api.nvim_buf_get_name(0)");
    assert_has(help.as_str().unwrap(), project.home().to_str().unwrap());
    assert_has(help.as_str().unwrap(), "doc/tandem.txt");
    nvim.command("silent checkhealth tandem");
    let health = nvim.until_text("health://", "The model is");
    assert!(!health.contains("WARNING") && !health.contains("ERROR"), "{health}");
    project.model.request(0).user_text()
}

#[test]
fn a_clone_works_as_lazy_nvim_loads_it() {
    let project = project(&[("a.txt", "one\n")]);
    let clone = project.home().join("lazy/tandem");
    project.git(&["clone", "--quiet", &publish(&project), clone.to_str().unwrap()]);
    let config = format!(
        "vim.loader.enable()
         vim.go.loadplugins = false
         vim.opt.runtimepath:append({clone:?})
         vim.cmd.source({clone:?} .. '/plugin/tandem.lua')"
    );
    assert_has(&use_plugin(&project, &config), "a.txt");
}

/// Neovim 0.11 has no `vim.pack`, and gets the package that it would have made.
#[test]
fn it_works_as_a_package_with_options_given_at_once() {
    let project = project(&[("a.txt", "one\n")]);
    let url = publish(&project);
    let config = format!(
        "if vim.fn.has('nvim-0.12') == 1 then
           vim.pack.add({{ {url:?} }}, {{ confirm = false }})
         else
           local folder = vim.fn.stdpath('data') .. '/site/pack/core/opt/tandem'
           vim.fn.system({{ 'git', 'clone', {url:?}, folder }})
           vim.cmd('packadd! tandem')
         end
         vim.cmd('redraw')
         {SETUP}"
    );
    assert!(!use_plugin(&project, &config).contains("a.txt"));
}

#[test]
fn another_version_is_named_once_and_in_checkhealth_and_still_works() {
    let project = project(&[("a.txt", "one\n")]);
    let config = "require('tandem.version').PLUGIN = '0.0.1'";
    let nvim = Nvim::configured(&project, config, &["a.txt"]);
    let words = format!("The plugin is 0.0.1 and the server {}.", env!("CARGO_PKG_VERSION"));
    nvim.terminal.wait_for(&words);
    // Starts another server.
    nvim.lua(SETUP);
    assert!(!nvim.turn([]).user_text().contains("a.txt"));
    assert_eq!(nvim.lua("vim.fn.count(vim.fn.execute('messages'), 'The plugin is')"), 1);
    nvim.command("silent checkhealth tandem");
    nvim.until_text("health://", &format!("WARNING {words}"));
}

#[test]
fn a_server_of_another_protocol_says_so_and_the_prompt_is_kept() {
    let project = project(&[]);
    let nvim = Nvim::configured(&project, "require('tandem.protocol').VERSION = 99", &[]);
    nvim.command("Agent my long thought");
    let chat = nvim.until_chat("The plugin speaks protocol 99");
    assert!(!chat.contains("crash"), "{chat}");
    assert_eq!(nvim.text("tandem://prompt"), "my long thought");
    nvim.until("#vim.lsp.get_clients({ _uninitialized = true })", 0);
    nvim.command("silent checkhealth tandem");
    nvim.until_text("health://", "The plugin speaks protocol 99");
}
