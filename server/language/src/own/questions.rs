//! Puts a query to one server, in as many requests as it takes.

use std::slice;
use std::sync::Arc;

use serde_json::{Value, json};
use tandem_agent::ports::language::{Query, Source};
use tokio::time::{sleep, timeout};

use super::connection::Failure;
use super::launch::Launcher;
use super::pull::RETRY_DELAY;
use super::reports::Standing;
use super::server::{Server, Session, State};
use crate::protocol::{self, list};

/// Of the problems on a line, and of the actions for each.
const MOST_FOLLOWED: usize = 20;

/// `None` if the server does not offer it.
pub async fn ask(
    server: &Arc<Server>,
    launcher: &Launcher,
    source: &Source,
    query: &Query,
) -> Result<Option<Value>, String> {
    server.start(launcher);
    server.sync(vec![source.clone()], &[]);
    server.update(|state| state.documents.touch(&source.path));
    let name = &server.entry.name;
    let ready = |state: &State| match &state.failure {
        Some(failure) => Some(Err(failure.clone())),
        None => state.session.clone().filter(|_| !state.reports.is_loading).map(Ok),
    };
    let answer = async {
        loop {
            let session = server.until(ready).await?;
            match attempt(server, &session, launcher, source, query).await {
                Ok(result) => return Ok(Some(result)),
                Err(Failure::Unsupported) => return Ok(None),
                Err(Failure::Refused(reason)) => return Err(format!("{name} says: {reason}")),
                Err(Failure::Interrupted | Failure::Closed) => sleep(RETRY_DELAY).await,
            }
        }
    };
    let late = |_| format!("{name} did not answer in time. Try again later, or use Grep.");
    timeout(launcher.time_limit, answer).await.map_err(late)?
}

async fn attempt(
    server: &Server,
    session: &Session,
    launcher: &Launcher,
    source: &Source,
    query: &Query,
) -> Result<Value, Failure> {
    let (connection, limit) = (&session.connection, launcher.time_limit);
    let (method, mut params) = protocol::request(source, query);
    let mut results = Vec::new();
    match query {
        Query::Callers(_) | Query::Callees(_) => {
            let items = connection.request("textDocument/prepareCallHierarchy", &params).await?;
            for item in list(&items) {
                let calls = connection.request(method, &json!({"item": item})).await?;
                results.extend_from_slice(list(&calls));
            }
        }
        Query::QuickFixes(line) => {
            server.await_reports(slice::from_ref(&source.path), limit, limit).await;
            let diagnostics =
                server.update(|state| match state.reports.standing(&source.path, limit) {
                    Standing::Current(diagnostics) => Ok(diagnostics.to_vec()),
                    Standing::Failed(reason) => Err(Failure::Refused(reason.to_owned())),
                    _ => Err(Failure::Interrupted),
                })?;
            let is_on_line = |diagnostic: &&Value| {
                let range = protocol::range(&diagnostic["range"]);
                range.is_some_and(|range| (range.start.line..=range.end.line).contains(line))
            };
            // One at a time, since some servers go by the range and not by the diagnostics.
            for diagnostic in diagnostics.iter().filter(is_on_line).take(MOST_FOLLOWED) {
                params["range"] = diagnostic["range"].clone();
                params["context"]["diagnostics"] = json!([diagnostic]);
                let actions = connection.request(method, &params).await?;
                for action in list(&actions).iter().take(MOST_FOLLOWED) {
                    results.push(resolved(session, action).await);
                }
            }
        }
        _ => return connection.request(method, &params).await,
    }
    Ok(results.into())
}

async fn resolved(session: &Session, action: &Value) -> Value {
    if action["edit"].is_null()
        && !action["data"].is_null()
        && let Ok(resolved) = session.connection.request("codeAction/resolve", action).await
    {
        return resolved;
    }
    action.clone()
}
