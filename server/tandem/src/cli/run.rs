//! `tandem run`: one prompt, with no editor.

use std::io::{ErrorKind, IsTerminal, Write};
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use futures::FutureExt;
use serde_json::json;
use tandem_agent::{Agent, Answer, AnswerSchema, Event, Level, Limits, Prompt, Reason};
use tokio::sync::mpsc::UnboundedReceiver;

use super::ask::{self, Terminal};
use super::display::Display;
use super::json::print_json;
use super::options::{Format, Options};
use super::summary::Summary;
use super::{BAD_USAGE, INTERRUPTED};
use crate::wiring::{self, Parts, Started};

const HOW_TO_ALLOW: &str =
    "There is no terminal to ask on. --allow RULE or --mode acceptEdits lets more run unasked.";

pub async fn run(options: Options) -> anyhow::Result<ExitCode> {
    let prompt = match options.prompt.as_deref() {
        None if std::io::stdin().is_terminal() => String::new(),
        None | Some("-") => super::read_text(std::io::stdin()).context("standard input")?,
        Some(prompt) => prompt.to_owned(),
    };
    let prompt = prompt.trim();
    if prompt.is_empty() {
        anstream::eprintln!("tandem: give a prompt, as an argument or on standard input.");
        return Ok(BAD_USAGE.into());
    }

    let permissions =
        json!({"defaultMode": options.mode, "allow": options.allow, "deny": options.deny});
    let mut values = json!({"model": options.model, "permissions": permissions});
    options.system_prompt.add_to(&mut values);
    let limits = Limits { replies: options.max_turns, budget_usd: options.max_budget_usd };
    let starts_at_once =
        !(options.continues || options.resume.is_some() || prompt.starts_with('/'));
    let parts = Parts { limits, starts_at_once, ..super::parts(values, options.trust)? };
    let processes = parts.processes.clone();
    let started = wiring::start(parts);
    let Started { agent, mut events, is_broken } = started.map_err(|cause| anyhow!(cause))?;
    let mut run = Run::new(options.output, options.json_schema.clone());
    let stop = crate::stop_signal()?;
    match run.prepare(&agent, &mut events, options) {
        Ok(()) if is_broken => {}
        Ok(()) => agent.submit(Prompt::new(prompt)),
        Err(text) => run.show(&agent, &Event::Notice { level: Level::Error, text }),
    }
    run.follow(&agent, &mut events, stop).await;
    processes.end_all().await;
    Ok(run.finish())
}

struct Run {
    format: Format,
    display: Display,
    /// `None` if there is no one to ask.
    terminal: Option<Terminal>,
    summary: Summary,
    schema: Option<Arc<AnswerSchema>>,
    has_advised: bool,
}

impl Run {
    fn new(format: Format, schema: Option<Arc<AnswerSchema>>) -> Self {
        let (mut display, terminal) = (Display::new(), Terminal::open());
        if format == Format::Json {
            // Before a turn, a notice would go to standard output as the answer to a command.
            let _ = display.show(&Event::TurnStarted);
        }
        Self { format, display, terminal, summary: Summary::default(), schema, has_advised: false }
    }

    /// Makes the agent what the options ask for.
    fn prepare(
        &mut self,
        agent: &Agent,
        events: &mut UnboundedReceiver<Event>,
        options: Options,
    ) -> Result<(), String> {
        options.json_schema.into_iter().for_each(|schema| agent.answer_in(schema));
        if options.continues || options.resume.is_some() {
            agent.resume(options.resume.as_deref())?;
            while let Ok(earlier) = events.try_recv() {
                match earlier {
                    Event::Notice { .. } => self.show(agent, &earlier),
                    _ => self.summary.note_earlier(&earlier),
                }
            }
            // A mode that the settings forbid has been warned of.
            let _ = options.mode.map(|mode| agent.set_mode(mode));
        }
        let agents = options.agents.unwrap_or_default();
        agent.define_agents(agents).map_err(|cause| format!("--agents: {cause}"))?;
        options.agent.into_iter().for_each(|name| agent.talk_to(name));
        if options.init {
            agent.set_up();
        }
        Ok(())
    }

    async fn follow(
        &mut self,
        agent: &Agent,
        events: &mut UnboundedReceiver<Event>,
        stop: impl Future<Output = ()>,
    ) {
        let (mut stop, mut settled) = (pin!(stop.fuse()), pin!(agent.finished()));
        loop {
            tokio::select! {
                biased;
                () = &mut stop => {
                    agent.stop();
                    self.summary.end_with(Reason::Cancelled.into());
                }
                Some(event) = events.recv() => self.show(agent, &event),
                (id, answer) = ask::answer(&mut self.terminal, agent) => drop(agent.answer(id, answer)),
                () = &mut settled => break,
            }
        }
        // The end of the reply is shown before the SessionEnd hooks are waited for.
        self.show_all(agent, events);
        agent.close().await;
        self.show_all(agent, events);
    }

    fn show_all(&mut self, agent: &Agent, events: &mut UnboundedReceiver<Event>) {
        while let Ok(event) = events.try_recv() {
            self.show(agent, &event);
        }
    }

    fn show(&mut self, agent: &Agent, event: &Event) {
        self.summary.note(event);
        // A limit is for the whole run, so no agent or loop may start another turn.
        if let Event::TurnEnded(ending) = event
            && matches!(ending.reason, Reason::TurnCap | Reason::Budget)
        {
            self.summary.end_with(ending.clone());
            agent.stop();
        }
        self.display.is_paused = self.terminal.as_mut().is_some_and(|it| it.is_asking(agent));
        let written = match self.format {
            // Standard output is for the validated value alone.
            Format::Text if self.schema.is_some() && matches!(event, Event::Text { .. }) => Ok(()),
            Format::Text => self.display.show(event),
            Format::Json if matches!(event, Event::Notice { .. }) => self.display.show(event),
            Format::Json => Ok(()),
            Format::StreamJson => event.with_history().try_for_each(print_json),
        };
        if let Err(error) = written {
            // A reader that has seen enough is no failure, but a full disk is.
            if error.kind() != ErrorKind::BrokenPipe {
                self.summary.end_with(Reason::Failed.because(lost(&error)));
            }
            agent.stop();
        }
        if let (Event::Approval(approval), None) = (event, &self.terminal) {
            let _ = agent.answer(approval.id, Answer::Unattended);
            if self.format == Format::Text && !std::mem::replace(&mut self.has_advised, true) {
                let text = HOW_TO_ALLOW.to_owned();
                let _ = self.display.show(&Event::Notice { level: Level::Warning, text });
            }
        }
    }

    fn finish(mut self) -> ExitCode {
        let answer = self.schema.and_then(|schema| self.summary.read_answer(&schema));
        let written = match self.format {
            Format::Text => answer.iter().try_for_each(print_json),
            _ => print_json(&self.summary),
        };
        if let Err(error) = written {
            lost(&error);
            return ExitCode::FAILURE;
        }
        match self.summary.reason() {
            Reason::Done => ExitCode::SUCCESS,
            Reason::Cancelled => INTERRUPTED.into(),
            _ => ExitCode::FAILURE,
        }
    }
}

/// Says so where that is still possible, and returns the words.
fn lost(error: &std::io::Error) -> String {
    let text = format!("The output cannot be written: {error}");
    let _ = writeln!(std::io::stderr(), "tandem: {text}");
    text
}
