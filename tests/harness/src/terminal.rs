//! A real terminal, by way of a private tmux server.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::project::Project;
use crate::wait::eventually;

/// One program on a screen of 100 by 40 cells. The screen stays after the program ends.
pub struct Terminal<'p> {
    project: &'p Project,
    socket: PathBuf,
}

impl<'p> Terminal<'p> {
    pub fn start(project: &'p Project, program: impl AsRef<OsStr>, args: &[&str]) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let socket = project.path(&format!("../tmux{}", STARTED.fetch_add(1, Ordering::Relaxed)));
        project.write("../tmux.conf", "set -g remain-on-exit on\nset -s escape-time 0\n");
        let terminal = Self { project, socket };
        let config = project.path("../tmux.conf");
        let config = config.to_str().expect("a UTF-8 path");
        let program = program.as_ref().to_str().expect("a UTF-8 path");
        let status = terminal.status_file();
        // tmux sometimes misses the exit status of a pane, so a shell writes it down.
        let record = r#"trap : INT; "$@"; echo $? > "$0""#;
        let shell = ["sh", "-c", record, status.to_str().expect("a UTF-8 path"), program];
        let session = ["-f", config, "new-session", "-d", "-x", "100", "-y", "40"];
        terminal.tmux(&[&session[..], &shell, args].concat());
        terminal
    }

    /// The screen and what has scrolled off it, with wrapped lines joined.
    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-S", "-"])
    }

    /// Waits until the screen shows `text`, and returns the screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        eventually(&format!("{text:?} on the screen"), || {
            self.project.faults.check();
            Some(self.screen()).filter(|screen| screen.contains(text))
        })
    }

    /// Presses keys by their tmux names, such as `Enter` or `C-c`.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    pub fn type_text(&self, text: &str) {
        self.press(&["-l", "--", text]);
    }

    pub fn type_line(&self, text: &str) {
        self.type_text(text);
        self.press(&["Enter"]);
    }

    /// Waits for the program to exit by itself.
    #[track_caller]
    pub fn exit_code(&self) -> i32 {
        eventually("the program to exit", || {
            fs::read_to_string(self.status_file()).ok()?.strip_suffix('\n')?.parse().ok()
        })
    }

    fn status_file(&self) -> PathBuf {
        self.socket.with_extension("status")
    }

    fn command(&self) -> std::process::Command {
        let mut tmux = self.project.command("tmux");
        tmux.args(["-u", "-S"]).arg(&self.socket);
        tmux
    }

    fn tmux(&self, args: &[&str]) -> String {
        let output = self.command().args(args).output().expect("the tests need tmux");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "tmux {args:?}: {complaint}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Ok(output) = self.command().args(["capture-pane", "-p"]).output()
        {
            eprintln!("the screen:\n{}", String::from_utf8_lossy(&output.stdout).trim_end());
        }
        let _ = self.command().arg("kill-server").output();
    }
}
