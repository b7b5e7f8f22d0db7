//! Hooks as people write them, in settings and in the front matter of skills and agents.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tandem_policy::{Rule, Source, Verdict};

use crate::skills::Variables;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum HookEvent {
    SessionStart,
    SessionEnd,
    Setup,
    UserPromptSubmit,
    Stop,
    StopFailure,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PermissionRequest,
    PermissionDenied,
    Notification,
    PreCompact,
    PostCompact,
    SubagentStart,
    SubagentStop,
    TeammateIdle,
    TaskCreated,
    TaskCompleted,
    Elicitation,
    ElicitationResult,
    ConfigChange,
    CwdChanged,
    FileChanged,
    InstructionsLoaded,
    WorktreeCreate,
    WorktreeRemove,
}

/// An entry in an event's list.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct HookGroup {
    /// Names separated by `|` or `,`, or a regular expression. Empty or `*` matches all.
    pub matcher: Option<String>,
    pub hooks: Vec<HookConfig>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HookConfig {
    #[serde(flatten)]
    pub handler: Handler,
    /// A permission rule that the tool call must match.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// In seconds.
    pub timeout: Option<f64>,
    /// Nothing waits for it. What it has to say reaches the model's next step.
    #[serde(default, rename = "async")]
    pub is_async: bool,
    /// The same, and exit code 2 wakes an idle agent.
    #[serde(default)]
    pub async_rewake: bool,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Handler {
    Command {
        command: String,
        /// With these, `command` is a program and no shell runs.
        args: Option<Vec<String>>,
        #[serde(skip)]
        variables: Variables,
    },
    Http {
        url: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
        #[serde(default)]
        allowed_env_vars: Vec<String>,
    },
    /// A small model answers. `$ARGUMENTS` stands for the event's JSON.
    Prompt { prompt: String, model: Option<String> },
    /// The same, but the model can read and search the project first.
    Agent { prompt: String, model: Option<String> },
    McpTool {
        server: String,
        tool: String,
        #[serde(default)]
        input: serde_json::Value,
    },
}

#[derive(Debug, Clone)]
pub struct Hook {
    pub event: HookEvent,
    pub source: Source,
    pub config: HookConfig,
    pub(super) matcher: Matcher,
    pub(super) condition: Option<Rule>,
    /// Not when its `if` only perhaps matches the call.
    pub(super) may_allow: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Matcher {
    pub text: String,
    pattern: Option<regress::Regex>,
}

impl Hook {
    /// The error names the cause, without the source.
    pub fn new(
        event: HookEvent,
        matcher: Option<&str>,
        config: HookConfig,
        source: Source,
    ) -> Result<Self, String> {
        let rule = |text: &String| {
            Rule::parse(text, Verdict::Deny, source.clone()).map_err(|cause| format!("if: {cause}"))
        };
        if config.timeout.is_some_and(|s| s <= 0.0 || Duration::try_from_secs_f64(s).is_err()) {
            return Err("timeout must be a number of seconds above 0".to_owned());
        }
        Ok(Self {
            condition: config.condition.as_ref().map(rule).transpose()?,
            matcher: Matcher::new(matcher.unwrap_or_default().trim(), event)?,
            may_allow: true,
            event,
            source,
            config,
        })
    }

    /// For its program, from the skill or the plugin that it belongs to.
    pub fn with_variables(mut self, own: &Variables) -> Self {
        if let Handler::Command { variables, .. } = &mut self.config.handler {
            variables.clone_from(own);
        }
        self
    }

    pub(super) fn is_awaited(&self) -> bool {
        !(self.config.is_async || self.config.async_rewake)
    }

    /// Of two that run the same, the one with more can block whatever the other can.
    pub(super) fn force(&self) -> (bool, Duration) {
        (self.is_awaited(), self.time_limit())
    }

    pub(super) fn time_limit(&self) -> Duration {
        let usual = match (self.event, &self.config.handler) {
            (HookEvent::SessionEnd, _) => 1.5,
            (_, Handler::Prompt { .. }) | (HookEvent::UserPromptSubmit, _) => 30.0,
            (_, Handler::Agent { .. }) => 60.0,
            _ => 600.0,
        };
        Duration::from_secs_f64(self.config.timeout.unwrap_or(usual))
    }
}

/// The event, the matcher and what it runs, on one line.
impl std::fmt::Display for Hook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", self.event)?;
        let filters = [Some(&self.matcher.text), self.config.condition.as_ref()];
        for filter in filters.into_iter().flatten().filter(|filter| !filter.is_empty()) {
            write!(f, " [{filter}]")?;
        }
        let what = match &self.config.handler {
            Handler::Command { command, args, .. } => {
                [command].into_iter().chain(args.iter().flatten()).cloned().collect()
            }
            Handler::Http { url, .. } => vec![format!("POST {url}")],
            Handler::Prompt { prompt, .. } => vec![format!("prompt \"{prompt}\"")],
            Handler::Agent { prompt, .. } => vec![format!("agent \"{prompt}\"")],
            Handler::McpTool { server, tool, .. } => vec![format!("mcp__{server}__{tool}")],
        };
        write!(f, ": {}", what.join(" ").replace('\n', " ⏎ "))
    }
}

impl Matcher {
    fn new(text: &str, event: HookEvent) -> Result<Self, String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-|, ".contains(c);
        // There it lists the files to watch.
        let is_names = text == "*" || event == HookEvent::FileChanged || text.chars().all(is_plain);
        let pattern = (!is_names).then(|| regress::Regex::new(text)).transpose();
        let pattern =
            pattern.map_err(|cause| format!("the matcher is not a regular expression: {cause}"))?;
        Ok(Self { text: text.to_owned(), pattern })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.text.split(['|', ',']).map(str::trim).filter(|name| !matches!(*name, "" | "*"))
    }

    pub fn matches(&self, subject: &str) -> bool {
        match &self.pattern {
            Some(pattern) => pattern.find(subject).is_some(),
            None => self.names().next().is_none() || self.names().any(|name| name == subject),
        }
    }
}
