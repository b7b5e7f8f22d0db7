//! The list of tools, their schemas, and the way from a call to a tool.

use std::sync::LazyLock;

use futures::future::BoxFuture;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value};
use tandem_model::{ToolCall, ToolSpec};

use super::{
    Action, Context, Tool, agent, ask, bash, board, call_tool, catalog, cron, edit, glob, grep,
    lsp, mcp, notebook_edit, plan_mode, read, skill, task, team, todo, web, worktree, write,
};
use crate::ports::mcp::PREFIX;

/// Many times what a model can write in one reply.
const LARGEST_ARGUMENTS: usize = 8 << 20;

static TOOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<read::Read>(),
        Entry::of::<edit::Edit>(),
        Entry::of::<write::Write>(),
        Entry::of::<notebook_edit::NotebookEdit>(),
        Entry::of::<glob::Glob>(),
        Entry::of::<grep::Grep>(),
        Entry::of::<lsp::Lsp>(),
        Entry::of::<bash::Bash>(),
        Entry::of::<task::TaskOutput>(),
        Entry::of::<task::TaskStop>(),
        Entry::of::<web::WebFetch>(),
        Entry::of::<web::WebSearch>(),
        Entry::of::<todo::TodoWrite>(),
        Entry::of::<ask::AskUserQuestion>(),
        Entry::of::<plan_mode::EnterPlanMode>(),
        Entry::of::<plan_mode::ExitPlanMode>(),
        Entry::of::<catalog::ToolSearch>(),
        Entry::of::<skill::Skill>(),
        Entry::of::<call_tool::CallTool>(),
        Entry::of::<mcp::ListMcpResources>(),
        Entry::of::<mcp::ReadMcpResource>(),
        Entry::of::<agent::Agent>(),
        Entry::of::<agent::SendMessage>(),
        Entry::of::<team::TeamCreate>(),
        Entry::of::<team::TeamDelete>(),
        Entry::of::<team::SendPlan>(),
        Entry::of::<board::TaskCreate>(),
        Entry::of::<board::TaskGet>(),
        Entry::of::<board::TaskList>(),
        Entry::of::<board::TaskUpdate>(),
        Entry::of::<worktree::EnterWorktree>(),
        Entry::of::<worktree::ExitWorktree>(),
        Entry::of::<worktree::ApplyWorktree>(),
        Entry::of::<cron::CronCreate>(),
        Entry::of::<cron::CronList>(),
        Entry::of::<cron::CronDelete>(),
    ]
});

type Planned = BoxFuture<'static, Result<Action, String>>;

struct Entry {
    spec: ToolSpec,
    is_everyday: bool,
    is_read_only: fn(Value) -> bool,
    plan: fn(Value, Context) -> Result<Planned, String>,
}

impl Entry {
    fn of<T: Tool>() -> Self {
        let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
        let settings = settings.with(|s| (s.inline_subschemas, s.meta_schema) = (true, None));
        let mut schema = settings.into_generator().into_root_schema_for::<T>();
        // Some providers refuse an object without them.
        schema.ensure_object().entry("properties").or_insert_with(|| Map::new().into());
        let description = schema.remove("description").and_then(|d| Some(d.as_str()?.to_owned()));
        Self {
            spec: ToolSpec {
                name: T::NAME.to_owned(),
                description: description.unwrap_or_default(),
                schema: schema.to_value(),
            },
            is_everyday: T::IS_EVERYDAY,
            is_read_only: |arguments| {
                T::deserialize(arguments).is_ok_and(|tool| tool.is_read_only())
            },
            plan: |arguments, cx| {
                let tool: T =
                    serde_path_to_error::deserialize(arguments).map_err(|e| e.to_string())?;
                Ok(Box::pin(tool.plan(cx)))
            },
        }
    }

    fn arguments(&self) -> impl Iterator<Item = &String> {
        self.spec.schema["properties"].as_object().into_iter().flat_map(Map::keys)
    }

    /// Such as `file_path (string, required), limit (integer)`.
    fn signature(&self) -> String {
        let schema = &self.spec.schema;
        let describe = |name: &String| {
            let kind = schema["properties"][name]["type"].as_str().unwrap_or("value");
            let required =
                schema["required"].as_array().is_some_and(|all| all.iter().any(|n| n == name));
            format!("{name} ({kind}{})", if required { ", required" } else { "" })
        };
        self.arguments().map(describe).collect::<Vec<_>>().join(", ")
    }
}

/// Schemas are sent with every request, and some providers refuse keywords that they do not know.
fn simplify(schema: &mut Schema) {
    for keyword in ["title", "format", "default", "minimum", "additionalProperties"] {
        schema.remove(keyword);
    }
    if let Some(Value::Array(kinds)) = schema.get("type") {
        schema.insert("type".to_owned(), kinds[0].clone());
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
}

fn find(name: &str) -> Option<&'static Entry> {
    TOOLS.iter().find(|entry| entry.spec.name == name)
}

pub fn exists(name: &str) -> bool {
    find(name).is_some()
}

pub(super) fn is_everyday(name: &str) -> bool {
    find(name).is_some_and(|entry| entry.is_everyday)
}

/// Without their words.
pub fn bare_specs() -> impl Iterator<Item = &'static ToolSpec> {
    TOOLS.iter().map(|entry| &entry.spec)
}

pub fn is_read_only(call: &ToolCall) -> bool {
    let judge = |entry: &Entry| {
        arguments(call).is_ok_and(|arguments| (entry.is_read_only)(arguments.into()))
    };
    find(&call.name).is_some_and(judge)
}

pub fn is_edit(call: &ToolCall) -> bool {
    [edit::Edit::NAME, write::Write::NAME, notebook_edit::NotebookEdit::NAME]
        .contains(&call.name.as_str())
}

pub async fn plan(call: &ToolCall, cx: Context) -> Result<Action, String> {
    let name = &call.name;
    let has = |name: &str| cx.turn.session.has_tool(name);
    if name.starts_with(PREFIX) && has(name) {
        return mcp::plan(call, cx).await;
    }
    let entry = find(name).filter(|_| has(name)).ok_or_else(|| {
        let (all, policy) = (TOOLS.iter().map(|entry| entry.spec.name.as_str()), cx.turn.policy());
        let names: Vec<_> = all.filter(|name| has(name) && policy.offers(name)).collect();
        format!("There is no tool called {name}. The tools are: {}.", names.join(", "))
    })?;
    let planned = arguments(call).and_then(|arguments| (entry.plan)(arguments.into(), cx));
    let advise = |cause| {
        format!(
            "Invalid arguments: {cause}. {name} takes a JSON object with: {}.",
            entry.signature()
        )
    };
    planned.map_err(advise)?.await
}

pub fn arguments(call: &ToolCall) -> Result<Map<String, Value>, String> {
    if call.arguments.trim().is_empty() {
        return Ok(Map::new());
    }
    if call.arguments.len() > LARGEST_ARGUMENTS {
        return Err(format!("they are larger than {} MiB", LARGEST_ARGUMENTS >> 20));
    }
    let mut arguments: Map<_, _> =
        serde_json::from_str(&call.arguments).map_err(|e| e.to_string())?;
    // Some models fill every optional argument with null.
    arguments.retain(|_, value| !value.is_null());
    Ok(arguments)
}

/// Arguments that had no effect, which the model may be counting on.
pub fn unknown_arguments(call: &ToolCall) -> Option<String> {
    let entry = find(&call.name)?;
    let is_harmless = |name: &str| matches!(name, "description" | "prompt" | "-n" | "-A" | "-B");
    let is_unknown =
        |name: &String| !is_harmless(name) && entry.arguments().all(|known| known != name);
    let unknown: Vec<_> =
        arguments(call).ok()?.into_iter().map(|(name, _)| name).filter(is_unknown).collect();
    (!unknown.is_empty()).then(|| unknown.join(", "))
}
