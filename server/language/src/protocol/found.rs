//! What servers answer, as the agent wants it.

use std::collections::BTreeSet;

use serde_json::Value;
use tandem_agent::ports::language::{Found, Place, Query};
use tandem_text::Unit;

use super::{fixes, list, path, prose, range};

/// Joins the results of all the servers that offer `query`.
pub fn found(query: &Query, results: &[(Value, Unit)]) -> Result<Found, String> {
    if results.is_empty() {
        return Err("No language server offers this for this file. Use Grep and Edit.".into());
    }
    let items = results.iter().flat_map(|(result, _)| list(result));
    Ok(match query {
        Query::Definition(_) | Query::References(_) => places(items.filter_map(location)),
        Query::Callers(_) => places(items.flat_map(call_sites)),
        Query::Callees(_) => places(items.filter_map(|call| item(&call["to"]))),
        Query::WorkspaceSymbols(_) => places(items.filter_map(symbol)),
        Query::Hover(_) => {
            let parts = items.flat_map(|hover| list(&hover["contents"]));
            let parts = parts.map(|part| prose(part).trim()).filter(|part| !part.is_empty());
            Found::Text(distinct(parts).join("\n\n"))
        }
        Query::QuickFixes(_) => Found::Fixes(fixes::quick_fixes(results)?),
        Query::Rename(_, name) => Found::Fixes(vec![fixes::rename(name, results)?]),
    })
}

fn places(places: impl Iterator<Item = Place>) -> Found {
    Found::Places(distinct(places))
}

/// Keeps the order, since servers put the best match first.
fn distinct<T: Ord + Clone>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}

fn place(uri: &Value, within: &Value, name: &Value) -> Option<Place> {
    Some(Place {
        path: path(uri.as_str()?)?,
        // A workspace symbol may come without a range.
        line: range(within).map_or(0, |range| range.start.line),
        name: name.as_str().map(str::to_owned),
    })
}

fn location(location: &Value) -> Option<Place> {
    place(&location["uri"], &location["range"], &Value::Null)
        .or_else(|| place(&location["targetUri"], &location["targetSelectionRange"], &Value::Null))
}

fn symbol(symbol: &Value) -> Option<Place> {
    place(&symbol["location"]["uri"], &symbol["location"]["range"], &symbol["name"])
}

fn item(item: &Value) -> Option<Place> {
    place(&item["uri"], &item["selectionRange"], &item["name"])
}

fn call_sites(call: &Value) -> Vec<Place> {
    let from = &call["from"];
    match list(&call["fromRanges"]) {
        [] => item(from).into_iter().collect(),
        sites => sites.iter().filter_map(|site| place(&from["uri"], site, &from["name"])).collect(),
    }
}
