//! The options of `tandem run`.

use std::sync::Arc;

use anyhow::anyhow;
use clap::ValueHint::FilePath;
use clap::builder::{
    NonEmptyStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser,
};
use clap::{Args, ValueEnum};
use serde_json::{Map, Value};
use tandem_agent::{AnswerSchema, Limits};
use tandem_policy::{Mode, Rank, Rule, Source, Verdict};

use super::system_prompt::SystemPrompt;

const EXAMPLES: &str = "\
Examples:
  tandem run \"fix the failing test\"
  tandem run --continue \"now update the changelog\"
  tandem run /help

Exit status: 0 done, 1 failed or at a limit, 2 bad usage, 130 interrupted.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// What to do, or a slash command. Read from standard input if absent or "-"
    pub prompt: Option<String>,
    /// The model, such as sonnet, openai/gpt-6.2-sol or local/FILE.gguf. `tandem models` lists more
    #[arg(long, value_name = "PROVIDER/ID", value_parser = NonEmptyStringValueParser::new())]
    pub model: Option<String>,
    /// What runs without asking
    #[arg(long, value_parser = modes())]
    pub mode: Option<Mode>,
    /// Let what this rule matches run unasked, such as 'Bash(npm test *)'. Can be repeated
    #[arg(long, value_name = "RULE", value_parser = |text: &str| rule(text, Verdict::Allow))]
    pub allow: Vec<String>,
    /// Refuse what this rule matches, such as 'Read(secrets/**)'. Can be repeated
    #[arg(long, value_name = "RULE", value_parser = |text: &str| rule(text, Verdict::Deny))]
    pub deny: Vec<String>,
    /// Trust this folder for this run: its hooks, allow rules and servers
    #[arg(long)]
    pub trust: bool,
    #[command(flatten)]
    pub system_prompt: SystemPrompt,
    /// Talk to this kind of agent, such as coordinator. /agents lists them
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// More kinds of agent: {"NAME": {"description": "…", "prompt": "…"}}
    #[arg(long, value_name = "JSON", value_parser = object)]
    pub agents: Option<Map<String, Value>>,
    /// Run the Setup hooks before the prompt
    #[arg(long)]
    pub init: bool,
    /// Go on with this folder's latest conversation
    #[arg(long = "continue", conflicts_with = "resume")]
    pub continues: bool,
    /// Go on with this conversation
    #[arg(long, value_name = "ID")]
    pub resume: Option<String>,
    /// Stop after this many model replies
    #[arg(long, value_name = "N", default_value_t = Limits::default().replies)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub max_turns: u32,
    /// Send no further request once this many dollars are spent
    #[arg(long, value_name = "N", value_parser = dollars)]
    pub max_budget_usd: Option<f64>,
    /// Answer with JSON that fits the JSON Schema in this file
    #[arg(long, value_name = "FILE", value_hint = FilePath, value_parser = answer_schema)]
    pub json_schema: Option<Arc<AnswerSchema>>,
    /// What to print
    #[arg(long, value_name = "FORMAT", value_enum, default_value = "text")]
    pub output: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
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

fn object(text: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(text)
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount: &f64| *amount > 0.0).ok_or("expected a number above 0")
}

fn answer_schema(path: &str) -> anyhow::Result<Arc<AnswerSchema>> {
    AnswerSchema::parse(&super::read_text(std::fs::File::open(path)?)?)
        .map(Arc::new)
        .map_err(|cause| anyhow!("not a JSON Schema. {cause}"))
}
