//! `tandem run`: one prompt, with no editor.

use std::io::{IsTerminal, Write};
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use futures::FutureExt;
use serde::Serialize;
use serde_json::json;
use tandem_agent::{Agent, Answer, AnswerSchema, Event, Limits, Prompt, Reason};
use tokio::sync::mpsc::UnboundedReceiver;

use super::ask::{self, Terminal};
use super::display::Display;
use super::options::{Format, Options};
use super::summary::Summary;
use super::{BAD_USAGE, INTERRUPTED};
use crate::wiring::{self, Parts, Started};

pub async fn run(options: Options) -> anyhow::Result<ExitCode> {
    let prompt = match options.prompt.as_deref() {
        None if std::io::stdin().is_terminal() => String::new(),
        None | Some("-") => std::io::read_to_string(std::io::stdin()).context("standard input")?,
        Some(prompt) => prompt.to_owned(),
    };
    let prompt = prompt.trim_start_matches('\u{feff}').trim();
    if prompt.is_empty() {
        anstream::eprintln!("tandem: give a prompt, as an argument or on standard input.");
        return Ok(BAD_USAGE.into());
    }

    let permissions =
        json!({"defaultMode": options.mode, "allow": options.allow, "deny": options.deny});
    let mut values = json!({"model": options.model, "permissions": permissions});
    options.system_prompt.add_to(&mut values);
    let limits = Limits { replies: options.max_turns, budget_usd: options.max_budget_usd };
    let parts = Parts { limits, ..super::parts(values, options.trust)? };
    let processes = parts.processes.clone();
    let started = wiring::start(parts);
    let Started { agent, mut events, is_broken } = started.map_err(|cause| anyhow!(cause))?;
    let mut run = Run::new(options.output, options.json_schema.clone());
    options.json_schema.into_iter().for_each(|schema| agent.answer_in(schema));
    if options.continues || options.resume.is_some() {
        agent.resume(options.resume.as_deref()).map_err(|cause| anyhow!(cause))?;
        while let Ok(earlier) = events.try_recv() {
            match earlier {
                Event::Notice { .. } => run.show(&agent, &earlier),
                _ => run.summary.note_earlier(&earlier),
            }
        }
        // A mode that the settings forbid has been warned of.
        let _ = options.mode.map(|mode| agent.set_mode(mode));
    }
    agent
        .define_agents(options.agents.unwrap_or_default())
        .map_err(|cause| anyhow!("--agents: {cause}"))?;
    options.agent.into_iter().for_each(|name| agent.talk_to(name));
    if options.init {
        agent.set_up();
    }
    let stop = crate::stop_signal()?;
    if !is_broken {
        agent.submit(Prompt::new(prompt));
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
}

impl Run {
    fn new(format: Format, schema: Option<Arc<AnswerSchema>>) -> Self {
        let (display, terminal) = (Display::new(), Terminal::open());
        Self { format, display, terminal, summary: Summary::default(), schema }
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
        let written = match self.format {
            // Standard output is for the validated value alone.
            Format::Text if self.schema.is_some() && matches!(event, Event::Text { .. }) => Ok(()),
            Format::Text => self.display.show(event),
            Format::Json if matches!(event, Event::Notice { .. }) => self.display.show(event),
            Format::Json => Ok(()),
            Format::StreamJson => event.with_history().try_for_each(print_json),
        };
        if written.is_err() {
            // No one is reading any more.
            agent.stop();
        }
        if let (Event::Approval(approval), None) = (event, &self.terminal) {
            let _ = agent.answer(approval.id, Answer::Unattended);
        }
    }

    fn finish(mut self) -> ExitCode {
        let answer = self.schema.and_then(|schema| self.summary.read_answer(&schema));
        let written = match self.format {
            Format::Text => answer.iter().try_for_each(print_json),
            _ => print_json(&self.summary),
        };
        if written.is_err() {
            return ExitCode::FAILURE;
        }
        match self.summary.reason() {
            Reason::Done => ExitCode::SUCCESS,
            Reason::Cancelled => INTERRUPTED.into(),
            _ => ExitCode::FAILURE,
        }
    }
}

fn print_json(value: &impl Serialize) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{}", serde_json::to_string(value)?)
}
