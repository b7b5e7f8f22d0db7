//! Starts Neovim in a terminal, presses its keys and looks inside it.
//!
//! `TANDEM_TEST_NVIM` names the Neovim. The default is `nvim` on PATH.

use std::cell::RefCell;
use std::env;
use std::fmt::Debug;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::{PATIENCE, Project, Reply, Request, Terminal, eventually};

/// The last words of a scripted turn.
const DONE: &str = "All done.";

pub fn plugin() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../nvim-plugin").canonicalize().unwrap()
}

pub fn done() -> Reply {
    Reply::text(DONE)
}

pub struct Nvim<'p> {
    pub terminal: Terminal<'p>,
    project: &'p Project,
    remote: RefCell<BufReader<UnixStream>>,
    has_exited: bool,
}

impl<'p> Nvim<'p> {
    /// With the plugin on 'runtimepath' and no other configuration.
    pub fn open(project: &'p Project, files: &[&str]) -> Self {
        Self::configured(project, "", files)
    }

    /// With the plugin, and `config` as the rest of init.lua.
    pub fn configured(project: &'p Project, config: &str, files: &[&str]) -> Self {
        // Not `vim.opt`, whose first use would be counted as the plugin's in the benchmark.
        let config = format!("vim.o.rtp = {:?} .. ',' .. vim.o.rtp\n{config}", plugin());
        Self::without_plugin(project, &config, files)
    }

    pub fn without_plugin(project: &'p Project, config: &str, files: &[&str]) -> Self {
        let program = env::var_os("TANDEM_TEST_NVIM").unwrap_or_else(|| "nvim".into());
        let runs = Command::new(&program).arg("--version").output().is_ok();
        assert!(runs, "cannot run {program:?}: tests/run installs Neovim");

        let init = format!("do\n{}end\n{config}\n", include_str!("remote.lua"));
        project.write("../home/.config/nvim/init.lua", init);
        let _ = std::fs::remove_file(project.home().join("remote"));
        let listener = UnixListener::bind(project.home().join("remote")).unwrap();
        listener.set_nonblocking(true).unwrap();
        let terminal = Terminal::start(project, program, files);
        let (stream, _) = eventually("Neovim to start", || listener.accept().ok());
        stream.set_nonblocking(false).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { terminal, project, remote: RefCell::new(BufReader::new(stream)), has_exited: false }
    }

    /// Runs an expression or a block. Fails if a prompt is holding Neovim up.
    #[track_caller]
    pub fn lua(&self, code: &str) -> Value {
        let (mut remote, mut line) = (self.remote.borrow_mut(), String::new());
        remote.get_mut().write_all(format!("{}\n", json!(code)).as_bytes()).unwrap();
        remote.read_line(&mut line).expect("Neovim does not answer. Is it showing a prompt?");
        let mut answer: Value = serde_json::from_str(&line).expect("Neovim has exited");
        assert_eq!(answer["ok"], true, "{code}: {}", answer["value"]);
        answer["value"].take()
    }

    #[track_caller]
    fn string(&self, code: &str) -> String {
        self.lua(code).as_str().unwrap_or_default().to_owned()
    }

    /// Waits until the expression has this value.
    #[track_caller]
    pub fn until(&self, code: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        wait(code, || self.lua(code), |value| *value == expected);
    }

    /// Types keys, in the notation of mappings. Any later call sees their effect.
    #[track_caller]
    pub fn keys(&self, keys: &str) {
        self.lua(&format!("vim.api.nvim_input([==[{keys}]==])"));
    }

    /// Types a command line.
    #[track_caller]
    pub fn command(&self, line: &str) {
        self.keys(&format!(":{}<CR>", line.replace('<', "<lt>")));
    }

    /// Scripts a turn that makes these calls, and starts it.
    #[track_caller]
    pub fn begin(&self, replies: impl IntoIterator<Item = Reply>) {
        self.project.model.script(replies.into_iter().chain([done()]));
        self.command("Agent go");
    }

    /// Waits for the end of the script and of the turn, and returns the model's last request.
    #[track_caller]
    pub fn finish(&self) -> Request {
        self.until_chat(DONE);
        let request = self.project.model.last_request();
        self.until_idle();
        request
    }

    #[track_caller]
    pub fn turn(&self, replies: impl IntoIterator<Item = Reply>) -> Request {
        self.begin(replies);
        self.finish()
    }

    #[track_caller]
    pub fn until_idle(&self) {
        self.until("require('tandem').status().state", "idle");
    }

    #[track_caller]
    pub fn until_unreviewed(&self, hunks: u32) {
        self.until("require('tandem').status().unreviewed", hunks);
    }

    /// The hunks of the layer `proposal` or `changes` in a buffer, as hunks.lua words them.
    #[track_caller]
    pub fn hunks(&self, name: &str, layer: &str) -> String {
        self.string(&format!(
            "(function(...) {}\nend)({name:?}, {layer:?})",
            include_str!("hunks.lua")
        ))
    }

    #[track_caller]
    pub fn until_hunks(&self, name: &str, layer: &str, expected: &str) {
        wait(expected, || self.hunks(name, layer), |hunks| hunks == expected);
    }

    /// Waits until the current buffer shows this line of a proposal.
    #[track_caller]
    pub fn until_proposed(&self, line: &str) {
        wait(line, || self.hunks("%", "proposal"), |hunks| hunks.contains(line));
    }

    /// The lines of a buffer, joined by LF.
    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        self.string(&format!("table.concat(vim.fn.getbufline({name:?}, 1, '$'), '\\n')"))
    }

    #[track_caller]
    pub fn until_text(&self, name: &str, part: &str) -> String {
        wait(&format!("{part:?} in {name}"), || self.text(name), |text| text.contains(part))
    }

    #[track_caller]
    pub fn chat(&self) -> String {
        self.text("tandem://chat")
    }

    #[track_caller]
    pub fn until_chat(&self, part: &str) -> String {
        self.until_text("tandem://chat", part)
    }

    #[track_caller]
    pub fn until_diff(&self, part: &str) -> String {
        self.until_text("tandem://diff", part)
    }

    #[track_caller]
    pub fn is_modified(&self, name: &str) -> bool {
        self.lua(&format!("vim.bo[vim.fn.bufnr({name:?})].modified")) == true
    }

    #[track_caller]
    pub fn window_count(&self) -> Value {
        self.lua("#vim.api.nvim_list_wins()")
    }

    /// The current buffer's name, the mode, and the cursor's line and byte column.
    #[track_caller]
    pub fn focus(&self) -> String {
        self.string(
            "('%s %s %d:%d'):format(vim.fn.expand('%:.'), vim.fn.mode(), vim.fn.line('.'), \
             vim.fn.col('.'))",
        )
    }

    /// Presses `gra` and picks an action from the list on the screen.
    #[track_caller]
    pub fn code_action(&self, title: &str) {
        self.terminal.type_text("gra");
        self.pick(|item| item == title);
    }

    /// Waits for Neovim's own list to offer a fitting item, and picks and returns it.
    #[track_caller]
    pub fn pick(&self, fits: impl Fn(&str) -> bool) -> String {
        let find = |is_asking: fn(&str) -> bool| {
            let screen = self.terminal.screen();
            let (list, _) =
                screen.trim_end().rsplit_once("Type number").filter(|(_, end)| is_asking(end))?;
            let items = list.lines().rev().filter_map(|line| line.trim().split_once(": "));
            let mut items = items.take_while(|(number, _)| number.parse::<u32>().is_ok());
            items.find(|(_, item)| fits(item)).map(|(n, item)| (n.to_owned(), item.to_owned()))
        };
        let (number, item) = eventually("the item in a list", || find(|end| end.ends_with(':')));
        self.terminal.type_line(&number);
        // Keys sent by `keys` could otherwise overtake these, and land in the list's prompt.
        let is_open = || find(|end| !end.contains('\n')).is_some_and(|(_, shown)| shown == item);
        eventually("the list to close", || (!is_open()).then_some(()));
        item
    }

    /// Starts the server, if no file has, and waits for it.
    #[track_caller]
    pub fn server_is_ready(&self) {
        assert_eq!(self.lua("require('tandem.server').ready() ~= nil"), true);
    }

    /// Waits for the server, and returns its process id.
    #[track_caller]
    pub fn server(&self) -> u32 {
        self.until("#vim.lsp.get_clients({ name = 'tandem' })", 1);
        let children = self.lua("vim.api.nvim_get_proc_children(vim.fn.getpid())");
        let [pid] = &children.as_array().unwrap()[..] else { panic!("children: {children}") };
        pid.as_u64().unwrap().try_into().unwrap()
    }

    /// Types a command that exits.
    #[track_caller]
    pub fn exit(mut self, command: &str) {
        self.terminal.type_line(command);
        assert_eq!(self.terminal.exit_code(), 0);
        self.has_exited = true;
    }
}

/// No test may leave a Lua error or a prompt behind.
impl Drop for Nvim<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() && !self.has_exited {
            let messages = self.string("vim.fn.execute('messages')");
            assert!(!messages.contains("stack traceback"), "{messages}");
            assert!(!messages.contains("_ERROR"), "{messages}");
        }
    }
}

/// Like [`eventually`], but a failure shows what was there instead.
#[track_caller]
fn wait<T: Debug>(what: &str, mut look: impl FnMut() -> T, is_right: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + PATIENCE.mul_f32(0.9);
    eventually(what, || {
        let found = look();
        assert!(Instant::now() < deadline, "gave up waiting for {what}, with {found:?}");
        is_right(&found).then_some(found)
    })
}
