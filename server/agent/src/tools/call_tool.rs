//! The way to the tools that are not declared. A call by their own name works too, but a
//! server that holds its model to a grammar lets it name only what is declared.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tandem_model::ToolCall;

use super::{Action, Context, Outcome, Tool, arguments, catalog};

#[derive(Deserialize, JsonSchema)]
pub struct CallTool {
    name: String,
    #[expect(dead_code, reason = "a call that has them is unwrapped before it gets here")]
    arguments: Option<Map<String, Value>>,
}

/// The call that is meant, so that rules and hooks see the real tool.
pub fn unwrapped(call: &ToolCall) -> ToolCall {
    let inner = || {
        let outer = arguments(call).ok()?;
        let (name, inner) = (outer.get("name")?.as_str()?, outer.get("arguments")?);
        // Small models write them as a string.
        let arguments = inner.as_str().map_or_else(|| inner.to_string(), str::to_owned);
        Some(ToolCall { name: name.to_owned(), arguments, ..call.clone() })
    };
    (call.name == CallTool::NAME).then(inner).flatten().unwrap_or_else(|| call.clone())
}

impl Tool for CallTool {
    const NAME: &str = "CallTool";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        crate::mcp::settled(&cx.turn).await;
        let (all, name) = (catalog::all(&cx.turn), self.name);
        let spec = all.iter().find(|spec| spec.name == name);
        let spec =
            spec.ok_or(format!("There is no tool called {name}. ToolSearch finds tools."))?;
        let manual =
            format!("{}\nIt has not run. Call again with arguments.", catalog::manual(spec));
        Ok(Action::run(
            [],
            async move { Ok(Outcome::success(manual, format!("looked up {name}"))) },
        ))
    }
}
