use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_policy::{Command, Confinement, Effect};

use super::{Action, Context, Outcome, Tool, Work, noise};
use crate::ports::{Exit, ExitStatus, Job};
use crate::{Event, count, hooks, lock};

const LIVE_INTERVAL: Duration = Duration::from_millis(40);
pub const LONGEST_WAIT: Duration = Duration::from_secs(600);

#[derive(Deserialize, JsonSchema)]
pub struct Bash {
    command: String,
    timeout: Option<u64>,
    #[serde(default)]
    run_in_background: bool,
    #[serde(default, rename = "dangerouslyDisableSandbox")]
    leaves_sandbox: bool,
}

pub enum Waited {
    Exited(Exit),
    OutOfTime,
    Cancelled,
}

impl Tool for Bash {
    const NAME: &str = "Bash";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        if self.command.trim().is_empty() {
            return Err("command is empty.".to_owned());
        }
        let (text, folder) = (self.command.clone(), cx.turn.session.folder(&cx.turn.services));
        let command = Command { text: text.clone(), folder, leaves_sandbox: self.leaves_sandbox };
        let run =
            Box::new(|confinement| Box::pin(async move { self.run(&cx, confinement).await }) as _);
        Ok(Action { effects: vec![Effect::Run(command)], work: Work::Command { text, run } })
    }
}

impl Bash {
    async fn run(&self, cx: &Context, confinement: Option<Confinement>) -> Result<Outcome, String> {
        let (services, session) = (&cx.turn.services, &cx.turn.session);
        if self.run_in_background {
            session.tasks.check_room()?;
        }
        let environment = services.ports.disk.read(&hooks::environment_file(session)).await;
        let environment =
            String::from_utf8_lossy(&environment.ok().flatten().unwrap_or_default()).into_owned();
        let job = self.start(cx, &environment, confinement.as_ref())?;
        let timeout =
            self.timeout.filter(|ms| *ms > 0).map(|ms| Duration::from_millis(ms).min(LONGEST_WAIT));
        if self.run_in_background {
            let id = session.tasks.adopt(&cx.turn, &self.command, job, timeout);
            return Ok(Outcome::success(
                format!("Running in the background as {id}."),
                format!("running as {id}"),
            ));
        }
        let limit = timeout.unwrap_or(services.settings().command_timeout.min(LONGEST_WAIT));
        let seconds = limit.as_secs_f32();
        let why_killed = match watch(cx, job.as_ref(), limit).await {
            Waited::Exited(exit) => {
                let mut outcome = finished(cx, job.as_ref(), exit);
                if !noise::is_wanted_whole(&self.command) {
                    outcome.content = noise::fold_progress(&outcome.content);
                    // Elsewhere, a short path would seem to start in the working directory.
                    if lock(&session.shell_folder).is_none() {
                        outcome.content = noise::shorten_places(&outcome.content, &cx.home());
                    }
                }
                outcome
                    .content
                    .extend(confinement.iter().flat_map(|c| sandbox_note(cx, c, outcome.ok)));
                return Ok(outcome);
            }
            Waited::OutOfTime if timeout.is_none() => {
                let id = session.tasks.adopt(&cx.turn, &self.command, job.clone(), None);
                let status =
                    format!("still running after {seconds} s, so moved to the background as {id}");
                return Ok(report(job.as_ref(), &status, true));
            }
            Waited::OutOfTime => format!("timed out after {seconds} s, and was killed"),
            Waited::Cancelled => "cancelled by the person, and was killed".to_owned(),
        };
        job.stop().await;
        Ok(report(job.as_ref(), &why_killed, false))
    }

    fn start(
        &self,
        cx: &Context,
        environment: &str,
        confinement: Option<&Confinement>,
    ) -> Result<Arc<dyn Job>, String> {
        let session = &cx.turn.session;
        let number = session.commands_run.fetch_add(1, Ordering::Relaxed) + 1;
        let overflow = session.log.output_folder().join(format!("{number}.txt"));
        let folder = session.folder(&cx.turn.services);
        let mut moved_to = lock(&session.shell_folder);
        let script =
            [environment, &self.command].join(if environment.is_empty() { "" } else { "\n" });
        cx.turn.services.ports.shell.start(&script, &folder, confinement, overflow).map_err(|error| {
            match moved_to.take_if(|_| error.kind() == ErrorKind::NotFound) {
                Some(gone) => format!(
                    "Not run: the working directory {} is gone. The next command starts in the project.",
                    gone.display()
                ),
                None => format!("The command could not start: {error}."),
            }
        })
    }
}

/// Waits for the end of a job, and shows its output meanwhile.
pub async fn watch(cx: &Context, job: &dyn Job, limit: Duration) -> Waited {
    let show = || {
        let delta = job.take_live_output();
        if !delta.is_empty() {
            cx.turn.session.events.send(Event::ToolOutput { id: cx.call_id.clone(), delta });
        }
    };
    let keep_showing = async {
        loop {
            job.output_grows().await;
            tokio::time::sleep(LIVE_INTERVAL).await;
            show();
        }
    };
    let waited = tokio::select! {
        biased;
        exit = job.wait() => Waited::Exited(exit),
        () = cx.turn.cancel.cancelled() => Waited::Cancelled,
        () = tokio::time::sleep(limit) => Waited::OutOfTime,
        never = keep_showing => never,
    };
    show();
    waited
}

fn sandbox_note(cx: &Context, confinement: &Confinement, ok: bool) -> Option<String> {
    let only_reads = confinement.writable.is_empty();
    if only_reads && let [first, ..] = &confinement.hidden[..] {
        let (all, first) =
            (count(confinement.hidden.len(), "secret or denied file"), cx.workspace().label(first));
        return Some(format!(
            "\n(The sandbox hid {all}, such as {first}. Errors about them, and an exit code of 2, come from that.)"
        ));
    }
    let note = "\n(It ran in the sandbox: no network, no secrets, and writes only in the project and $TMPDIR.)";
    (!ok && !only_reads).then(|| note.to_owned())
}

fn finished(cx: &Context, job: &dyn Job, exit: Exit) -> Outcome {
    let mut outcome = match exit.status {
        ExitStatus::Code(0) => match job.take_output() {
            output if output.is_empty() => Outcome::success("(no output)", "done"),
            output => Outcome::success(output, "done"),
        },
        status => report(job, &status.to_string(), false),
    };
    let (root, mut current) = (cx.home(), lock(&cx.turn.session.shell_folder));
    if let Some(folder) = exit.folder.filter(|folder| folder != current.as_ref().unwrap_or(&root)) {
        if cx.turn.services.ports.disk.stamp(&folder).is_none() {
            let stays = current.as_ref().unwrap_or(&root).display();
            outcome.content += &format!("\n(The next command starts in {stays} again.)");
            return outcome;
        }
        outcome.content += &format!("\n(The working directory is now {}.)", folder.display());
        *current = (folder != root).then_some(folder);
    }
    outcome
}

/// The output not yet given to the model, and then `status`.
pub fn report(job: &dyn Job, status: &str, ok: bool) -> Outcome {
    let content = format!("{}\n({status})", job.take_output());
    Outcome { ok, ..Outcome::success(content.trim_start_matches('\n'), status) }
}
