//! Calls to MCP servers' tools, and the two tools for their resources.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tandem_model::{ToolCall, ToolSpec};
use tandem_policy::Effect;
use tandem_text::{first_line, printable};

use super::{Action, Context, Outcome, Tool};
use crate::count;
use crate::mcp::{self, Asker, Shown};
use crate::pipeline::{self, CANCELLED};
use crate::ports::mcp::{Part, Reply, Request, Server};
use crate::turn::Turn;

const STOPPED: &str = "Cancelled by the person. The server was told, but the call may have run.";

/// With no server these are never mentioned. With one, its note names them.
pub const RESOURCE_TOOLS: [&str; 2] = [ListMcpResources::NAME, ReadMcpResource::NAME];

pub async fn plan(call: &ToolCall, cx: Context) -> Result<Action, String> {
    let (server, tool) = mcp::tool(&cx.turn, &call.name).await?;
    let arguments = arguments(call, &tool.spec).map_err(|cause| {
        format!("Invalid arguments: {cause}. {} takes: {}", call.name, tool.spec.schema)
    })?;
    Ok(Action::run([Effect::Unknown], async move {
        let work =
            send(&cx, &server, Request::Call { tool: &tool.own_name, arguments: &arguments });
        if !server.is_local {
            return work.await;
        }
        // Like a command, it reads the disk and may change it.
        cx.turn.services.workspace.save_own_edits(&cx.turn.cancel).await;
        match tool.is_read_only {
            true => work.await,
            false => pipeline::tracked(&cx.turn, "", work).await.ok_or(CANCELLED)?,
        }
    }))
}

/// The server checks the rest. A call that is sure to fail should not cost an approval.
fn arguments(call: &ToolCall, spec: &ToolSpec) -> Result<Map<String, Value>, String> {
    let mut arguments = super::arguments(call)?;
    let given: Map<_, _> = serde_json::from_str(&call.arguments).unwrap_or_default();
    let takes_null =
        |name: &String| spec.schema["properties"][name].to_string().contains("\"null\"");
    arguments.extend(given.into_iter().filter(|(name, value)| value.is_null() && takes_null(name)));
    let mut required =
        spec.schema["required"].as_array().into_iter().flatten().flat_map(Value::as_str);
    match required.find(|name| !arguments.contains_key(*name)) {
        Some(name) => Err(format!("{name} is missing")),
        None => Ok(arguments),
    }
}

async fn send(cx: &Context, server: &Server, request: Request<'_>) -> Result<Outcome, String> {
    let Turn { services, session, cancel, .. } = &cx.turn;
    let asker = Asker { services, session, server: &server.name, call_id: Some(&cx.call_id) };
    let client = mcp::client(&cx.turn, &server.prefix);
    let reply = client.request(&server.name, request, &asker);
    Ok(outcome(&cx.turn, cancel.run_until_cancelled(reply).await.ok_or(STOPPED)??).await)
}

async fn outcome(turn: &Turn, reply: Reply) -> Outcome {
    let ok = !reply.is_error;
    let Shown { text, images } =
        Shown::of(&turn.services, &turn.session, reply, turn.largest_result()).await;
    let text = match images.len() {
        _ if !text.trim().is_empty() => text,
        0 => "(no output)".to_owned(),
        images => format!("({})", count(images, "image")),
    };
    let summary = printable(&first_line(&text, 200));
    Outcome { ok, images, ..Outcome::success(text, summary) }
}

#[derive(Deserialize, JsonSchema)]
pub struct ListMcpResources {
    server: Option<String>,
}

impl Tool for ListMcpResources {
    const NAME: &str = "ListMcpResourcesTool";
    const IS_EVERYDAY: bool = false;

    fn is_read_only(&self) -> bool {
        true
    }

    async fn plan(self, cx: Context) -> Result<Action, String> {
        mcp::settled(&cx.turn).await;
        let servers = match &self.server {
            Some(name) => vec![server(&cx, name)?],
            None => mcp::offered_to(&cx.turn),
        };
        let mut parts = Vec::new();
        for Server { name, offer, .. } in servers {
            parts.extend(offer.resources.iter().map(|resource| {
                let kind = if resource.is_template { " (template)" } else { "" };
                Part::Text(format!("{name} {}{kind}  {}", resource.uri, resource.description))
            }));
        }
        Ok(Action::run([], async move {
            let summary = count(parts.len(), "resource");
            Ok(Outcome { summary, ..outcome(&cx.turn, Reply { parts, is_error: false }).await })
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ReadMcpResource {
    server: String,
    uri: String,
}

impl Tool for ReadMcpResource {
    const NAME: &str = "ReadMcpResourceTool";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let is_listed = |server: &Server| server.offer.resources.iter().any(|r| r.uri == self.uri);
        let mut server = server(&cx, &self.server)?;
        if !is_listed(&server) {
            server = mcp::client(&cx.turn, &server.prefix).refresh(&server.name).await?;
        }
        // A URI of the model's own making can carry anything out, or name any file.
        let effect = (!is_listed(&server)).then_some(Effect::Unknown);
        Ok(Action::run(effect, async move {
            send(&cx, &server, Request::Read { uri: &self.uri }).await
        }))
    }
}

fn server(cx: &Context, name: &str) -> Result<Server, String> {
    mcp::resources::among(mcp::offered_to(&cx.turn), name).ok_or_else(|| {
        let all: Vec<_> = mcp::offered_to(&cx.turn).into_iter().map(|s| s.name).collect();
        format!("There is no MCP server called {name}. The servers are: {}.", all.join(", "))
    })
}
