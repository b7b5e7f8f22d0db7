//! The agent's terms to and from LSP's, for the editor's servers and our own alike.
//!
//! Servers bend the protocol, so results are read field by field and not into strict types.

mod fixes;
mod found;

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tandem_agent::ports::language::{Problem, Query, Source};
use tandem_text::{Coordinates, LineBreaks, Position, Rope, Unit};
use url::Url;

use crate::one_line;
pub use found::found;

const MESSAGE_LENGTH: usize = 500;
const UTF16: Coordinates = Coordinates { unit: Unit::Utf16, breaks: LineBreaks::Any };

/// The method and parameters that ask `query`. Those for calls hold a position, not yet an item.
pub fn request(source: &Source, query: &Query) -> (&'static str, Value) {
    let text = Rope::from_str(&source.text);
    let position = |offset| {
        let Position { line, column } = UTF16.position(&text, offset);
        json!({"line": line, "character": column})
    };
    let at = |offset: &usize| json!({"position": position(*offset)});
    let (method, mut params) = match query {
        Query::WorkspaceSymbols(name) => return ("workspace/symbol", json!({"query": name})),
        Query::Definition(offset) => ("textDocument/definition", at(offset)),
        Query::Hover(offset) => ("textDocument/hover", at(offset)),
        Query::Callers(offset) => ("callHierarchy/incomingCalls", at(offset)),
        Query::Callees(offset) => ("callHierarchy/outgoingCalls", at(offset)),
        Query::References(offset) => (
            "textDocument/references",
            json!({"position": position(*offset), "context": {"includeDeclaration": true}}),
        ),
        Query::Rename(offset, name) => {
            ("textDocument/rename", json!({"position": position(*offset), "newName": name}))
        }
        &Query::QuickFixes(line) => {
            let at = |column| position(UTF16.offset(&text, Position { line, column }));
            let range = json!({"start": at(0), "end": at(usize::MAX)});
            let context = json!({"diagnostics": [], "only": ["quickfix"]});
            ("textDocument/codeAction", json!({"range": range, "context": context}))
        }
    };
    params["textDocument"] = json!({"uri": uri(&source.path)});
    (method, params)
}

/// The errors and warnings among `diagnostics`. `checker` stands in for a missing source.
pub fn problems(diagnostics: &[Value], checker: &str) -> Vec<Problem> {
    let problem = |diagnostic: &Value| {
        let severity = diagnostic["severity"].as_u64().unwrap_or(1);
        let checker = diagnostic["source"].as_str().unwrap_or(checker).to_lowercase();
        // Our own diagnostics are approvals and marks for review.
        (severity <= 2 && checker != "tandem").then(|| Problem {
            line: range(&diagnostic["range"]).map_or(0, |range| range.start.line),
            is_error: severity < 2,
            message: one_line(prose(&diagnostic["message"]), MESSAGE_LENGTH),
            checker,
        })
    };
    let mut problems: Vec<_> = diagnostics.iter().filter_map(problem).collect();
    problems.sort();
    problems
}

pub fn uri(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

/// Resolved, as the agent's paths are. `None` for what is not a file, such as a class in a jar.
pub fn path(uri: &str) -> Option<PathBuf> {
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
    tandem_host::resolve(Path::new("/"), &url.to_file_path().ok()?).ok()
}

/// Reads what may be a list, one item or null.
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        item => std::slice::from_ref(item),
    }
}

pub fn range(range: &Value) -> Option<Range<Position>> {
    let position = |end: &str| {
        let number = |name: &str| usize::try_from(range[end][name].as_u64()?).ok();
        Some(Position { line: number("line")?, column: number("character")? })
    };
    Some(position("start")?..position("end")?)
}

/// Reads what may be a string or markup.
fn prose(value: &Value) -> &str {
    value.as_str().or(value["value"].as_str()).unwrap_or_default()
}
