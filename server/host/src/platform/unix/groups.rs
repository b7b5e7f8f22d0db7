//! A child with all that it starts: a process group.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::End;

/// Keeps the last list of groups that it is sent, and kills them when its input closes.
const UNDERTAKER: &str =
    r#"while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups"#;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Family(Pid);

impl Family {
    /// In a session, not just a group, so that it cannot reach the person's terminal.
    pub fn spawn(command: tokio::process::Command) -> io::Result<(Box<dyn ChildWrapper>, Self)> {
        Self::led_by(CommandWrap::from(command).wrap(ProcessSession).spawn()?)
    }

    /// A new session takes a `fork`, whose cost grows with Tandem's memory, so a group has to do
    /// where there is no terminal to keep the child from.
    pub fn spawn_quickly(
        mut command: tokio::process::Command,
    ) -> io::Result<(Box<dyn ChildWrapper>, Self)> {
        match may_have_terminal() {
            true => Self::spawn(command),
            false => Self::led_by(Box::new(command.process_group(0).spawn()?)),
        }
    }

    fn led_by(child: Box<dyn ChildWrapper>) -> io::Result<(Box<dyn ChildWrapper>, Self)> {
        let id = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok((child, Self(id.ok_or(io::ErrorKind::NotFound)?)))
    }

    pub fn end(&self, how: End) {
        let signal = match how {
            End::Ask => Signal::TERM,
            End::Kill => Signal::KILL,
        };
        let _ = kill_process_group(self.0, signal);
    }

    /// Whether any of it is still there after it was asked to end.
    pub fn lingers(&self) -> bool {
        test_kill_process_group(self.0).is_ok()
    }

    pub async fn until_empty(&self, _leader: &mut dyn ChildWrapper) {
        while self.lingers() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

fn may_have_terminal() -> bool {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    rustix::fs::open("/dev/tty", flags, Mode::empty()).err() != Some(Errno::NXIO)
}

/// For code that may block. Killing the child kills all that it has started.
pub fn spawn_whole(command: Command) -> io::Result<Box<dyn process_wrap::std::ChildWrapper>> {
    use process_wrap::std::{CommandWrap, ProcessGroup};
    CommandWrap::from(command).wrap(ProcessGroup::leader()).spawn()
}

/// Kills the families that it was last told of when Tandem ends, even if Tandem is killed.
#[derive(Default)]
pub struct Undertaker(Option<Child>);

impl Undertaker {
    pub fn tell<'a>(&mut self, families: impl Iterator<Item = &'a Family>) {
        let line: String = families.map(|family| format!("-{} ", family.0.as_raw_pid())).collect();
        if self.0.is_none() && !line.is_empty() {
            let mut sh = Command::new("/bin/sh");
            sh.args(["-c", UNDERTAKER]).env_clear().current_dir("/").process_group(0);
            sh.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            self.0 = sh.spawn().inspect_err(|error| tracing::warn!("no /bin/sh: {error}")).ok();
        }
        if let Some(input) = self.0.as_mut().and_then(|child| child.stdin.as_mut()) {
            let _ = input.write_all((line + "\n").as_bytes());
        }
    }

    pub fn dismiss(&mut self) {
        if let Some(mut sh) = self.0.take() {
            let _ = sh.kill().and_then(|()| sh.wait());
        }
    }
}
