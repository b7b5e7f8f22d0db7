//! Makes sure that no process group outlives Tandem, however Tandem ends.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use process_wrap::tokio::ChildWrapper;
use tandem_agent::lock;
use tandem_model::key_variables;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::platform::{End, Family, Undertaker};

/// The start of a script that runs only once it is sent [`GO`], when its group is known. Until then
/// nothing would end it if Tandem were killed. The file in `BASH_ENV` runs first, and may have read it.
pub const AWAIT_GO: &str = r#"read -r _ || [ "$BASH_ENV" ] || exit; "#;
pub const GO: &str = "\n";

const EXIT_GRACE: Duration = Duration::from_millis(300);

type Pipes = (ChildStdin, ChildStdout, ChildStderr);
type Service = (ChildStdin, ChildStdout, ChildStderr, DropGuard);
type Exited = oneshot::Receiver<io::Result<ExitStatus>>;

#[derive(Default)]
pub struct Processes(Mutex<State>);

#[derive(Default)]
struct State {
    /// By the number of their `Group`.
    families: BTreeMap<u64, Family>,
    started: u64,
    undertaker: Undertaker,
    cleanups: Vec<Box<dyn FnOnce() + Send>>,
}

pub(super) struct Group {
    number: u64,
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
        withhold_keys(&mut command).envs(passed);
        let (mut child, group, (input, output, errors)) = self.spawn_on_pipes(command)?;
        let unwanted = CancellationToken::new();
        let guard = unwanted.clone().drop_guard();
        tokio::spawn(async move {
            unwanted.run_until_cancelled(child.inner_mut().wait()).await;
            group.stop(&mut *child).await;
            group.until_empty(&mut *child).await;
        });
        Ok((input, output, errors, guard))
    }

    /// Starts a program that is to run to its end, without the providers' keys. Dropping the
    /// receiver before then ends it. What it leaves running stays until Tandem exits.
    pub(crate) fn start_task(
        self: &Arc<Self>,
        mut command: tokio::process::Command,
    ) -> io::Result<(ChildStdin, ChildStdout, ChildStderr, Exited)> {
        withhold_keys(&mut command);
        let (mut child, group, (input, output, errors)) = self.spawn_on_pipes(command)?;
        let (mut sender, exited) = oneshot::channel();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = sender.closed() => group.stop(&mut *child).await,
                status = child.inner_mut().wait() => drop(sender.send(status)),
            }
            group.until_empty(&mut *child).await;
        });
        Ok((input, output, errors, exited))
    }

    pub(crate) fn has_started_any(&self) -> bool {
        lock(&self.0).started > 0
    }

    /// For when every process has been ended.
    pub(crate) fn at_end(&self, cleanup: impl FnOnce() + Send + 'static) {
        lock(&self.0).cleanups.push(Box::new(cleanup));
    }

    /// Without the providers' keys.
    pub(super) fn spawn_shell(
        self: &Arc<Self>,
        mut command: tokio::process::Command,
    ) -> io::Result<(Box<dyn ChildWrapper>, Group)> {
        withhold_keys(&mut command);
        Ok(self.adopt(Family::spawn_quickly(command)?))
    }

    fn spawn_on_pipes(
        self: &Arc<Self>,
        mut command: tokio::process::Command,
    ) -> io::Result<(Box<dyn ChildWrapper>, Group, Pipes)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, group) = self.adopt(Family::spawn(command)?);
        match (child.stdin().take(), child.stdout().take(), child.stderr().take()) {
            (Some(input), Some(output), Some(errors)) => {
                Ok((child, group, (input, output, errors)))
            }
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    fn adopt<Child>(self: &Arc<Self>, (child, family): (Child, Family)) -> (Child, Group) {
        let State { families, started, undertaker, .. } = &mut *lock(&self.0);
        *started += 1;
        families.insert(*started, family);
        undertaker.tell(families.values());
        (child, Group { number: *started, processes: self.clone() })
    }

    /// Asks every group to end, and kills those that do not.
    pub async fn end_all(&self) {
        let families: Vec<_> = lock(&self.0).families.values().cloned().collect();
        let end_all = |how| families.iter().for_each(|family| family.end(how));
        end_all(End::Ask);
        let gone = async {
            while families.iter().any(Family::lingers) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        if tokio::time::timeout(EXIT_GRACE, gone).await.is_err() {
            end_all(End::Kill);
        }
        let mut state = lock(&self.0);
        state.families.clear();
        state.undertaker.dismiss();
        state.cleanups.drain(..).for_each(|cleanup| cleanup());
    }
}

fn withhold_keys(command: &mut tokio::process::Command) -> &mut tokio::process::Command {
    key_variables().iter().fold(command, |command, key| command.env_remove(key))
}

impl Group {
    /// Does nothing once the group has been empty, since the system may then reuse its id.
    pub fn end(&self, how: End) {
        if let Some(family) = lock(&self.processes.0).families.get(&self.number) {
            family.end(how);
        }
    }

    async fn stop(&self, leader: &mut dyn ChildWrapper) {
        for how in [End::Ask, End::Kill] {
            self.end(how);
            let _ = tokio::time::timeout(EXIT_GRACE, leader.inner_mut().wait()).await;
        }
    }

    pub async fn until_empty(&self, leader: &mut dyn ChildWrapper) {
        let Some(family) = lock(&self.processes.0).families.get(&self.number).cloned() else {
            return;
        };
        family.until_empty(leader).await;
        let State { families, undertaker, .. } = &mut *lock(&self.processes.0);
        families.remove(&self.number);
        undertaker.tell(families.values());
    }
}
