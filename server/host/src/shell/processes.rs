//! Makes sure that no process group outlives Tandem, however Tandem ends.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tandem_agent::lock;
use tandem_model::key_variables;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

/// Keeps the last list of groups that it is sent, and kills them when its input closes. That
/// happens even if Tandem is killed.
const UNDERTAKER: &str =
    r#"while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups"#;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const EXIT_GRACE: Duration = Duration::from_millis(300);

type Service = (ChildStdin, ChildStdout, ChildStderr, DropGuard);
type Exited = oneshot::Receiver<io::Result<ExitStatus>>;

#[derive(Default)]
pub struct Processes(Mutex<State>);

#[derive(Default)]
struct State {
    groups: BTreeSet<i32>,
    undertaker: Option<Child>,
    cleanups: Vec<Box<dyn FnOnce() + Send>>,
}

pub(super) struct Group {
    id: Pid,
    processes: Arc<Processes>,
}

impl Processes {
    /// Starts a program that serves Tandem over pipes, without the providers' keys. It ends, with
    /// all that it has started, when the guard is dropped.
    pub fn start_service(
        self: &Arc<Self>,
        command: tokio::process::Command,
    ) -> io::Result<Service> {
        self.start_service_with(command, std::iter::empty::<(&str, &str)>())
    }

    /// The same, with variables that it gets even if they hold a key.
    pub fn start_service_with(
        self: &Arc<Self>,
        mut command: tokio::process::Command,
        passed: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> io::Result<Service> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        withhold_keys(&mut command).envs(passed);
        let (mut child, group) = self.spawn(command)?;
        let (input, output, errors) = take_pipes(&mut *child)?;
        let unwanted = CancellationToken::new();
        let guard = unwanted.clone().drop_guard();
        tokio::spawn(async move {
            unwanted.run_until_cancelled(child.inner_mut().wait()).await;
            group.end(&mut *child).await;
            group.until_empty().await;
        });
        Ok((input, output, errors, guard))
    }

    /// Starts a program that is to run to its end, without the providers' keys. Dropping the
    /// receiver before then ends it. What it leaves running stays until Tandem exits.
    pub(crate) fn start_task(
        self: &Arc<Self>,
        mut command: tokio::process::Command,
    ) -> io::Result<(ChildStdin, ChildStdout, ChildStderr, Exited)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        withhold_keys(&mut command);
        let (mut child, group) = self.spawn(command)?;
        let (input, output, errors) = take_pipes(&mut *child)?;
        let (mut sender, exited) = oneshot::channel();
        tokio::spawn(async move {
            tokio::select! {
                status = child.inner_mut().wait() => drop(sender.send(status)),
                () = sender.closed() => group.end(&mut *child).await,
            }
            group.until_empty().await;
        });
        Ok((input, output, errors, exited))
    }

    /// For when every process has been ended.
    pub(crate) fn at_end(&self, cleanup: impl FnOnce() + Send + 'static) {
        lock(&self.0).cleanups.push(Box::new(cleanup));
    }

    /// Without the providers' keys. A new session takes a `fork`, whose cost grows with Tandem's
    /// memory, so a group has to do where there is no terminal to keep the shell from.
    pub(super) fn spawn_shell(
        self: &Arc<Self>,
        mut command: tokio::process::Command,
    ) -> io::Result<(Box<dyn ChildWrapper>, Group)> {
        withhold_keys(&mut command);
        if may_have_terminal() {
            return self.spawn(command);
        }
        let child = command.process_group(0).spawn()?;
        let group = self.adopt(child.id())?;
        Ok((Box::new(child), group))
    }

    /// In a session, not just a group, so that it cannot reach the person's terminal.
    fn spawn(
        self: &Arc<Self>,
        command: tokio::process::Command,
    ) -> io::Result<(Box<dyn ChildWrapper>, Group)> {
        let child = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
        let group = self.adopt(child.id())?;
        Ok((child, group))
    }

    pub(super) fn adopt(self: &Arc<Self>, leader: Option<u32>) -> io::Result<Group> {
        let id =
            leader.and_then(|id| Pid::from_raw(id.cast_signed())).ok_or(io::ErrorKind::NotFound)?;
        let mut state = lock(&self.0);
        state.groups.insert(id.as_raw_pid());
        state.announce();
        Ok(Group { id, processes: self.clone() })
    }

    /// Asks every group to end, and kills those that do not.
    pub async fn end_all(&self) {
        let groups: Vec<_> =
            lock(&self.0).groups.iter().filter_map(|&id| Pid::from_raw(id)).collect();
        let signal_all = |signal| groups.iter().for_each(|&id| _ = kill_process_group(id, signal));
        signal_all(Signal::TERM);
        let gone = async {
            while groups.iter().any(|&id| test_kill_process_group(id).is_ok()) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        if tokio::time::timeout(EXIT_GRACE, gone).await.is_err() {
            signal_all(Signal::KILL);
        }
        let mut state = lock(&self.0);
        state.groups.clear();
        if let Some(mut undertaker) = state.undertaker.take() {
            let _ = undertaker.kill().and_then(|()| undertaker.wait());
        }
        state.cleanups.drain(..).for_each(|cleanup| cleanup());
    }
}

fn may_have_terminal() -> bool {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    rustix::fs::open("/dev/tty", flags, Mode::empty()).err() != Some(Errno::NXIO)
}

fn withhold_keys(command: &mut tokio::process::Command) -> &mut tokio::process::Command {
    key_variables().iter().fold(command, |command, key| command.env_remove(key))
}

fn take_pipes(child: &mut dyn ChildWrapper) -> io::Result<(ChildStdin, ChildStdout, ChildStderr)> {
    match (child.stdin().take(), child.stdout().take(), child.stderr().take()) {
        (Some(input), Some(output), Some(errors)) => Ok((input, output, errors)),
        _ => Err(io::ErrorKind::BrokenPipe.into()),
    }
}

impl State {
    fn announce(&mut self) {
        if self.undertaker.is_none() && !self.groups.is_empty() {
            let mut sh = Command::new("/bin/sh");
            sh.args(["-c", UNDERTAKER]).env_clear().current_dir("/").process_group(0);
            sh.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            self.undertaker =
                sh.spawn().inspect_err(|error| tracing::warn!("no /bin/sh: {error}")).ok();
        }
        if let Some(input) = self.undertaker.as_mut().and_then(|child| child.stdin.as_mut()) {
            let line: String = self.groups.iter().map(|id| format!("-{id} ")).collect();
            let _ = input.write_all((line + "\n").as_bytes());
        }
    }
}

impl Group {
    /// Does nothing once the group has been empty, since its id may then be reused.
    pub fn signal(&self, signal: Signal) {
        if lock(&self.processes.0).groups.contains(&self.id.as_raw_pid()) {
            let _ = kill_process_group(self.id, signal);
        }
    }

    async fn end(&self, leader: &mut dyn ChildWrapper) {
        for signal in [Signal::TERM, Signal::KILL] {
            self.signal(signal);
            let _ = tokio::time::timeout(EXIT_GRACE, leader.inner_mut().wait()).await;
        }
    }

    pub async fn until_empty(&self) {
        while test_kill_process_group(self.id).is_ok() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        let mut state = lock(&self.processes.0);
        state.groups.remove(&self.id.as_raw_pid());
        state.announce();
    }
}
