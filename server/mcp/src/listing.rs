//! A server's tools, prompts and resources, read page by page. A bad entry costs only itself.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};
use tandem_agent::ports::mcp::{Argument, Offer, Prompt, Resource, Tool};
use tandem_model::ToolSpec;
use tandem_text::{first_line, printable};
use tokio::time::timeout;

use crate::connection::Connection;
use crate::failure::Failure;
use crate::names;

/// In characters.
const LONGEST_DESCRIPTION: usize = 2048;
const LONGEST_LINE: usize = 200;
const MOST_PAGES: usize = 1000;
const MOST_ENTRIES: usize = 10_000;
const PAGE_LIMIT: Duration = Duration::from_secs(30);
/// The tools are of use even if these lists do not come.
const EXTRAS_LIMIT: Duration = Duration::from_secs(10);

struct List {
    capability: &'static str,
    method: &'static str,
    key: &'static str,
    /// The field that tells entries apart.
    id: &'static str,
}

#[derive(Default)]
struct Listed {
    entries: Vec<Value>,
    is_cut: bool,
}

const TOOLS: List = List { capability: "tools", method: "tools/list", key: "tools", id: "name" };
const PROMPTS: List =
    List { capability: "prompts", method: "prompts/list", key: "prompts", id: "name" };
const RESOURCES: List =
    List { capability: "resources", method: "resources/list", key: "resources", id: "uri" };
const TEMPLATES: List = List {
    capability: "resources",
    method: "resources/templates/list",
    key: "resourceTemplates",
    id: "uriTemplate",
};

pub async fn offer(connection: &Connection, prefix: &str) -> Result<Offer, Failure> {
    let extra = async |list: List| {
        let entries = timeout(EXTRAS_LIMIT, list.read(connection)).await;
        entries.ok().and_then(Result::ok).unwrap_or_default()
    };
    let (tools, prompts, resources, templates) =
        tokio::join!(TOOLS.read(connection), extra(PROMPTS), extra(RESOURCES), extra(TEMPLATES));
    let (info, lists) = (connection.info(), [tools?, prompts, resources, templates]);
    let is_cut = lists.iter().any(|list| list.is_cut);
    let [mut tools, prompts, resources, templates] = lists.map(|list| list.entries);
    // Tandem does not offer tasks, so every call would fail.
    tools.retain(|tool| tool["execution"]["taskSupport"] != "required");
    Ok(Offer {
        revision: line(&info["protocolVersion"]),
        instructions: description(&info["instructions"]),
        tools: named(prefix, &tools, tool),
        prompts: named(prefix, &prompts, prompt),
        resources: resources.iter().chain(&templates).map(resource).collect(),
        is_cut,
    })
}

pub fn cut_warning(name: &str) -> String {
    format!(
        "The MCP server {name} lists more than {MOST_ENTRIES} entries or {MOST_PAGES} pages. \
         The rest are left out."
    )
}

impl List {
    async fn read(&self, connection: &Connection) -> Result<Listed, Failure> {
        let mut entries = Vec::new();
        if connection.info()["capabilities"][self.capability].is_null() {
            return Ok(Listed::default());
        }
        let (mut params, mut cursors, mut ids) = (json!({}), HashSet::new(), HashSet::new());
        let is_cut = loop {
            if cursors.len() >= MOST_PAGES || entries.len() >= MOST_ENTRIES {
                break true;
            }
            let page = match connection.exchange(self.method, &params, None, PAGE_LIMIT).await {
                // An empty cursor may be a real one, but some servers mean "no more" by it.
                Err(Failure::Refused(_)) if params["cursor"] == "" => break false,
                page => page?,
            };
            let is_new = |entry: &&Value| {
                entry[self.id].as_str().is_some_and(|id| ids.insert(id.to_owned()))
            };
            entries.extend(page[self.key].as_array().into_iter().flatten().filter(is_new).cloned());
            match page["nextCursor"].as_str() {
                Some(cursor) if cursors.insert(cursor.to_owned()) => {
                    params["cursor"] = cursor.into()
                }
                _ => break false,
            }
        };
        Ok(Listed { entries, is_cut })
    }
}

fn named<T>(prefix: &str, entries: &[Value], make: fn(&Value, String) -> T) -> Vec<T> {
    let own: Vec<_> = entries.iter().map(|entry| text(&entry["name"])).collect();
    entries.iter().zip(names::within(prefix, &own)).map(|(entry, name)| make(entry, name)).collect()
}

fn tool(entry: &Value, name: String) -> Tool {
    let mut schema = entry["inputSchema"].as_object().cloned().unwrap_or_default();
    schema.shift_remove("$schema");
    schema.insert("type".to_owned(), "object".into());
    schema.entry("properties").or_insert_with(|| json!({}));
    Tool {
        spec: ToolSpec {
            name,
            description: description(&entry["description"]),
            schema: schema.into(),
        },
        own_name: text(&entry["name"]).to_owned(),
        is_read_only: entry["annotations"]["readOnlyHint"] == true,
    }
}

fn prompt(entry: &Value, command: String) -> Prompt {
    let argument = |argument: &Value| Argument {
        name: line(&argument["name"]),
        is_required: argument["required"] == true,
    };
    Prompt {
        command,
        own_name: text(&entry["name"]).to_owned(),
        description: line(&entry["description"]),
        arguments: entry["arguments"].as_array().into_iter().flatten().map(argument).collect(),
    }
}

fn resource(entry: &Value) -> Resource {
    let template = entry.get("uriTemplate");
    Resource {
        uri: printable(text(template.unwrap_or(&entry["uri"]))),
        is_template: template.is_some(),
        description: line(entry.get("description").unwrap_or(&entry["name"])),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn line(value: &Value) -> String {
    first_line(&printable(text(value)), LONGEST_LINE)
}

fn description(value: &Value) -> String {
    let whole = printable(text(value).trim());
    match whole.chars().count() > LONGEST_DESCRIPTION {
        true => whole.chars().take(LONGEST_DESCRIPTION - 1).chain(['…']).collect(),
        false => whole,
    }
}
