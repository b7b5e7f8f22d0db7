//! `tandem run`: one prompt, with no editor.

mod ask;
mod display;
pub mod mcp;
pub mod plugin;
mod summary;
mod system_prompt;

use std::io::{IsTerminal, Write};
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use futures::FutureExt;
use serde::Serialize;
use serde_json::{Map, Value, json};
use tandem_agent::{Agent, Answer, AnswerSchema, Event, Limits, Prompt, Reason};
use tandem_host::settings::Chosen;
use tandem_host::{Places, Processes, Stance};
use tandem_policy::{Mode, Rank, Rule, Source, Verdict};
use tandem_text::Stored;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::wiring::{self, Parts, Started};
use ask::Terminal;
use display::Display;
use summary::Summary;

const BAD_USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

#[derive(Args)]
pub struct Options {
    /// What to do, or a slash command. Read from standard input if absent or "-"
    prompt: Option<String>,
    /// Such as sonnet, openai/gpt-6.2-sol or local/FILE.gguf. `tandem models` lists more
    #[arg(long, value_name = "PROVIDER/ID")]
    model: Option<String>,
    /// What runs without asking
    #[arg(long, value_parser = modes())]
    mode: Option<Mode>,
    /// Let what this rule matches run unasked, such as 'Bash(npm test *)'. Can be repeated
    #[arg(long, value_name = "RULE", value_parser = |text: &str| rule(text, Verdict::Allow))]
    allow: Vec<String>,
    /// Refuse what this rule matches, such as 'Read(secrets/**)'. Can be repeated
    #[arg(long, value_name = "RULE", value_parser = |text: &str| rule(text, Verdict::Deny))]
    deny: Vec<String>,
    /// Trust this folder for this run: its hooks, allow rules and servers
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    system_prompt: system_prompt::SystemPrompt,
    /// Talk to this kind of agent, such as coordinator. /agents lists them
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// More kinds of agent: {"NAME": {"description": "…", "prompt": "…"}}
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Map<String, Value>>(text))]
    agents: Option<Map<String, Value>>,
    /// Run the Setup hooks before the prompt
    #[arg(long)]
    init: bool,
    /// Go on with this folder's latest conversation
    #[arg(long = "continue", conflicts_with = "resume")]
    continues: bool,
    /// Go on with this conversation
    #[arg(long, value_name = "ID")]
    resume: Option<String>,
    /// Stop after this many model replies
    #[arg(long, value_name = "N", default_value_t = Limits::default().replies)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_turns: u32,
    /// Send no further request once this many dollars are spent
    #[arg(long, value_name = "N", value_parser = dollars)]
    max_budget_usd: Option<f64>,
    /// Answer with JSON that fits the JSON Schema in this file
    #[arg(long, value_name = "FILE", value_parser = answer_schema)]
    json_schema: Option<Arc<AnswerSchema>>,
    #[arg(long, value_enum, default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// The reply on standard output, progress on standard error
    Text,
    /// One object at the end
    Json,
    /// An event a line, then that object
    StreamJson,
}

fn modes() -> impl TypedValueParser<Value = Mode> {
    let value = |mode: Mode| {
        let alias = (mode == Mode::Default).then_some("manual");
        PossibleValue::new(mode.name()).aliases(alias).help(mode.purpose())
    };
    PossibleValuesParser::new(Mode::ALL.map(value)).map(|name| name.parse().unwrap_or_default())
}

fn rule(text: &str, verdict: Verdict) -> Result<String, String> {
    let source = Source { rank: Rank::CommandLine, file: None, anchor: "/".into() };
    Rule::parse(text, verdict, source).map(|_| text.to_owned())
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount: &f64| *amount > 0.0).ok_or("expected a number above 0")
}

fn answer_schema(path: &str) -> anyhow::Result<Arc<AnswerSchema>> {
    let file = Stored::decode(std::fs::read(path)?)?;
    AnswerSchema::parse(file.text())
        .map(Arc::new)
        .map_err(|cause| anyhow!("not a JSON Schema. {cause}"))
}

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

    let (places, root) =
        (Places::find()?, std::env::current_dir().context("the working directory")?);
    let permissions =
        json!({"defaultMode": options.mode, "allow": options.allow, "deny": options.deny});
    let mut values = json!({"model": options.model, "permissions": permissions});
    options.system_prompt.add_to(&mut values);
    let processes = Arc::new(Processes::default());
    let started = wiring::start(Parts {
        places,
        roots: vec![root],
        chosen: Chosen { source: "command line", values },
        limits: Limits { replies: options.max_turns, budget_usd: options.max_budget_usd },
        stance: if options.trust { Stance::TrustsRun } else { Stance::Neutral },
        processes: processes.clone(),
        editor: None,
        plugin: None,
    });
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
