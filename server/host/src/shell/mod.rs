//! Runs commands in bash, each in a process group of its own.

mod output;
mod processes;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use process_wrap::tokio::ChildWrapper;
use tandem_agent::lock;
use tandem_agent::ports::{Exit, ExitStatus, Job, Shell};
use tandem_policy::Confinement;
use tokio::io::AsyncReadExt;
use tokio::process::ChildStdout;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use crate::platform::{self, End, PRINT_FOLDER};
use crate::sandbox::{Props, Sandbox};
use bstr::ByteSlice;
use output::Output;
use processes::Group;
pub use processes::{AWAIT_GO, GO, Processes};

/// Nothing can answer a prompt or page through output.
const UNATTENDED: [(&str, &str); 5] = [
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
];
/// How long to wait for output after the shell has exited, if a child still holds the pipe.
const DRAIN_TIME: Duration = Duration::from_millis(150);
/// Between asking a command to end and killing it.
const GRACE_TIME: Duration = Duration::from_millis(300);

pub struct Bash {
    pub settings: Arc<crate::settings::SettingsFiles>,
    pub processes: Arc<Processes>,
    pub sandbox: Arc<Sandbox>,
}

struct Command {
    group: Arc<Group>,
    captured: Arc<Captured>,
    exit: watch::Receiver<Option<Exit>>,
}

struct Captured {
    output: Mutex<Output>,
    grew: Notify,
}

impl Shell for Bash {
    fn start(
        &self,
        command: &str,
        folder: &Path,
        confinement: Option<&Confinement>,
        overflow: PathBuf,
    ) -> io::Result<Arc<dyn Job>> {
        let ((output, output_end), (report, report_end)) = (io::pipe()?, io::pipe()?);
        let (go_end, mut go) = io::pipe()?;
        let (mut bash, props) = match confinement {
            None => (tokio::process::Command::new(platform::bash()?), None),
            Some(confinement) => {
                let (mut wrapper, props) = self.sandbox.wrap(confinement, folder)?;
                wrapper.arg("bash");
                (wrapper, Some(props))
            }
        };
        bash.envs(&self.settings.current().env);
        bash.args(["-c", &script(), "bash", command]).current_dir(folder).envs(UNATTENDED);

        bash.stdin(go_end).stdout(report_end).stderr(output_end);
        let (child, group) = self.processes.spawn_shell(bash)?;
        let group = Arc::new(group);
        // If it has ended already, its output says why.
        let _ = go.write_all(GO.as_bytes());

        let captured =
            Arc::new(Captured { output: Mutex::new(Output::new(overflow)), grew: Notify::new() });
        let (output, report) = (platform::read_async(output)?, platform::read_async(report)?);
        let (exited, exit) = watch::channel(None);
        tokio::spawn(supervise(
            child,
            group.clone(),
            output,
            report,
            captured.clone(),
            props,
            exited,
        ));
        Ok(Arc::new(Command { group, captured, exit }))
    }
}

/// Standard output is at first the way back for the working directory. The script moves it aside,
/// leaves the command no input, and clears its own argument.
fn script() -> String {
    let report = format!(r#"trap '{{ printf "\0"; {PRINT_FOLDER}; }} 2>/dev/null >&219' EXIT"#);
    format!(r#"{AWAIT_GO}exec 219>&1 >&2 </dev/null; {report}; eval "set --;$1""#)
}

/// Lives as long as anything in the group does: what a command leaves running may still write.
async fn supervise(
    mut child: Box<dyn ChildWrapper>,
    group: Arc<Group>,
    mut output: ChildStdout,
    mut report: ChildStdout,
    captured: Arc<Captured>,
    props: Option<Arc<Props>>,
    exited: watch::Sender<Option<Exit>>,
) {
    let drained = Notify::new();
    let capture = async {
        let mut buffer = Vec::with_capacity(32 * 1024);
        while let Ok(1..) = output.read_buf(&mut buffer).await {
            lock(&captured.output).push(&buffer);
            captured.grew.notify_one();
            buffer.clear();
        }
        lock(&captured.output).flush();
        // The first process in a sandbox holds the pipe until all others there have ended.
        drop(props);
        drained.notify_one();
    };
    let wait = async {
        // The wrapper's own `wait` is for the whole group.
        let status = child.inner_mut().wait().await.ok();
        let _ = timeout(DRAIN_TIME, drained.notified()).await;
        lock(&captured.output).flush();
        let status = match status.and_then(platform::fatal_signal) {
            Some(signal) => ExitStatus::Signal(signal),
            None => ExitStatus::Code(status.and_then(|status| status.code()).unwrap_or(-1)),
        };
        exited.send_replace(Some(Exit { status, folder: reported_folder(&mut report).await }));
        group.until_empty(&mut *child).await;
    };
    tokio::join!(capture, wait);
}

/// A shell that was killed or replaced reports none, and its children may keep the pipe open.
async fn reported_folder(report: &mut ChildStdout) -> Option<PathBuf> {
    let mut line = [0; 8192];
    let length = timeout(DRAIN_TIME, report.read(&mut line)).await.ok()?.ok()?;
    // What comes first was printed by the file in `BASH_ENV`.
    let (_, folder) = line[..length].rsplit_once_str(b"\0")?;
    Some(folder.strip_suffix(b"\n")?.to_path_lossy().into())
}

#[async_trait]
impl Job for Command {
    async fn wait(&self) -> Exit {
        let exit = self.exit.clone().wait_for(Option::is_some).await.map(|exit| exit.clone());
        exit.ok().flatten().unwrap_or(Exit { status: ExitStatus::Code(-1), folder: None })
    }

    fn exit(&self) -> Option<Exit> {
        self.exit.borrow().clone()
    }

    async fn stop(&self) {
        for how in [End::Ask, End::Kill] {
            self.group.end(how);
            let _ = timeout(GRACE_TIME, self.wait()).await;
        }
    }

    fn take_output(&self) -> String {
        lock(&self.captured.output).take()
    }

    async fn output_grows(&self) {
        self.captured.grew.notified().await;
    }

    fn take_live_output(&self) -> String {
        lock(&self.captured.output).take_live()
    }
}

impl Drop for Command {
    /// What a finished command left running, such as a server, stays until Tandem exits.
    fn drop(&mut self) {
        if self.exit().is_none() {
            self.group.end(End::Kill);
        }
    }
}
