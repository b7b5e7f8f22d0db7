//! Asks for diagnostics, of the servers that can be asked.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::connection::Failure;
use super::documents::identify;
use super::reports::Standing;
use super::server::{Server, Session, State};
use crate::protocol::{list, uri};

pub const METHOD: &str = "textDocument/diagnostic";
/// typescript-language-server pushes in stages, with no version, and not at all if nothing is new.
/// This command reaches the compiler behind it, which answers exactly.
const TSSERVER: &str = "typescript.tsserverRequest";
const MODULE_NOT_FOUND: u64 = 2307;
pub const RETRY_DELAY: Duration = Duration::from_millis(100);

pub fn is_offered(session: &Session) -> bool {
    session.about["capabilities"]["diagnosticProvider"].is_object() || has_tsserver(session)
}

fn has_tsserver(session: &Session) -> bool {
    let commands = &session.about["capabilities"]["executeCommandProvider"]["commands"];
    list(commands).iter().any(|command| command == TSSERVER)
}

/// Waits until a document lacks a current report, and gets it. The last used goes first.
pub async fn next(server: &Server, session: &Session, limit: Duration) {
    let stale = |State { documents, reports, .. }: &State| {
        let mut paths = documents.paths().filter(|_| reports.are_pulled && !reports.is_loading);
        let path = paths.find(|path| matches!(reports.standing(path, limit), Standing::Awaited))?;
        Some((path.clone(), reports.revision()))
    };
    let (path, revision) = server.until(stale).await;
    let name = &server.entry.name;
    let diagnostics = match timeout(limit * 4, pull(session, &path)).await {
        Ok(Ok(found)) if has_tsserver(session) && misses_new_file(server, &found) => {
            let arguments = json!(["reloadProjects", {}, {"expectsResult": false}]);
            let params = json!({"command": TSSERVER, "arguments": arguments});
            let _ = timeout(limit, session.connection.request("workspace/executeCommand", &params))
                .await;
            return server.update(|state| state.reports.unsettle());
        }
        Ok(Ok(diagnostics)) => Ok(diagnostics),
        Ok(Err(Failure::Interrupted | Failure::Closed)) => return sleep(RETRY_DELAY).await,
        Ok(Err(Failure::Refused(reason))) => Err(format!("{name} could not check it: {reason}")),
        Ok(Err(Failure::Unsupported)) | Err(_) => Err(format!("{name} gave no report")),
    };
    server.update(|state| state.reports.pulled(&path, revision, diagnostics));
}

/// The compiler watches the disk itself, and notices a new file late or never. This is true at most
/// once for each file, since the remedy is slow.
fn misses_new_file(server: &Server, diagnostics: &[Value]) -> bool {
    let missing = diagnostics.iter().filter(|diagnostic| diagnostic["code"] == MODULE_NOT_FOUND);
    let messages: String =
        missing.filter_map(|diagnostic| diagnostic["message"].as_str()).collect();
    let is_missed = |path: &PathBuf| {
        let module = match path.file_prefix() {
            Some(name) if name == "index" => path.parent().and_then(Path::file_name),
            name => name,
        };
        module.is_some_and(|name| messages.contains(&format!("/{}", name.display())))
    };
    !messages.is_empty()
        && server.update(|State { documents, .. }| {
            let is_any_missed = documents.maybe_new.iter().any(is_missed);
            documents.maybe_new.retain(|_| !is_any_missed);
            is_any_missed
        })
}

async fn pull(session: &Session, path: &Path) -> Result<Vec<Value>, Failure> {
    let items = |list: &Value| list.as_array().cloned().ok_or(Failure::Unsupported);
    if !has_tsserver(session) {
        return items(&session.connection.request(METHOD, &identify(path)).await?["items"]);
    }
    let mut diagnostics = Vec::new();
    for kind in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
        let params = json!({"command": TSSERVER, "arguments": [kind, {"file": uri(path)}]});
        let response = session.connection.request("workspace/executeCommand", &params).await?;
        diagnostics.extend(items(&response["body"])?.iter().map(from_tsserver));
    }
    Ok(diagnostics)
}

fn from_tsserver(diagnostic: &Value) -> Value {
    let position = |end: &str| {
        let from_zero = |name: &str| diagnostic[end][name].as_u64().unwrap_or(1).saturating_sub(1);
        json!({"line": from_zero("line"), "character": from_zero("offset")})
    };
    let severity = match diagnostic["category"].as_str() {
        Some("error") => 1,
        Some("warning") => 2,
        _ => 4,
    };
    json!({
        "range": {"start": position("start"), "end": position("end")},
        "severity": severity,
        "code": diagnostic["code"],
        "source": "typescript",
        "message": diagnostic["text"],
    })
}
