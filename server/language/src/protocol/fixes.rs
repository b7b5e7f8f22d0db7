//! Workspace edits as fixes. An edit is taken whole or not at all.

use serde_json::Value;
use tandem_agent::ports::language::Fix;
use tandem_text::Unit;

use super::{list, path, range};

/// Leaves out actions that only run a command. Fails if all the others had to be refused.
pub fn quick_fixes(results: &[(Value, Unit)]) -> Result<Vec<Fix>, String> {
    let (mut fixes, mut refusal) = (Vec::new(), None);
    for (actions, unit) in results {
        for action in list(actions).iter().filter(|action| action["disabled"].is_null()) {
            match fix(action["title"].as_str().unwrap_or("Fix"), &action["edit"], *unit) {
                Ok(fix) if fix.edits.is_empty() || fixes.contains(&fix) => {}
                Ok(fix) => fixes.push(fix),
                Err(advice) => refusal = Some(advice),
            }
        }
    }
    refusal.filter(|_| fixes.is_empty()).map_or(Ok(fixes), Err)
}

/// By the first server that has one: two would make each change twice.
pub fn rename(name: &str, results: &[(Value, Unit)]) -> Result<Fix, String> {
    let title = format!("Rename to {name}");
    let mut fixes = results.iter().map(|(edit, unit)| fix(&title, edit, *unit));
    fixes.find(|fix| !fix.as_ref().is_ok_and(|fix| fix.edits.is_empty())).unwrap_or_else(|| {
        Err("The language server cannot rename this. It may be defined outside the project.".into())
    })
}

fn fix(title: &str, edit: &Value, unit: Unit) -> Result<Fix, String> {
    let mut files = Vec::new();
    for change in list(&edit["documentChanges"]) {
        if let Some(operation) = change["kind"].as_str() {
            let uri = change["uri"].as_str().or(change["oldUri"].as_str());
            let file =
                uri.and_then(path).map_or("a file".into(), |path| path.display().to_string());
            return Err(format!(
                "\"{title}\" would {operation} {file}, which this tool does not do, so nothing was \
                 changed. Do that with Bash or Write, then find the references and edit them."
            ));
        }
        files.push((change["textDocument"]["uri"].as_str().unwrap_or_default(), &change["edits"]));
    }
    if files.is_empty() {
        let changes = edit["changes"].as_object().into_iter().flatten();
        files.extend(changes.map(|(uri, edits)| (uri.as_str(), edits)));
    }

    let unusable = || format!("The language server's edit for \"{title}\" is malformed. Use Edit.");
    let mut fix = Fix { title: title.to_owned(), unit, edits: Default::default() };
    for (uri, edits) in files {
        let path = path(uri).ok_or_else(unusable)?;
        for edit in list(edits) {
            let range = range(&edit["range"]).filter(|range| range.start <= range.end);
            let (range, text) = range.zip(edit["newText"].as_str()).ok_or_else(unusable)?;
            let edits = fix.edits.entry(path.clone()).or_default();
            // A file that the server knows under two names has each replacement listed twice.
            if range.is_empty() || !edits.iter().any(|(at, new)| *at == range && new == text) {
                edits.push((range, text.to_owned()));
            }
        }
    }
    Ok(fix)
}
