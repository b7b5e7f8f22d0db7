//! What we tell a server of ourselves, and how we answer its requests.

use std::path::Path;

use serde_json::{Value, json};

use super::catalog::Entry;
use super::connection::METHOD_NOT_FOUND;
use crate::protocol::{list, uri};

pub fn initialize(entry: &Entry, root: &Path) -> Value {
    let markup = ["markdown", "plaintext"];
    json!({
        "processId": std::process::id(),
        "clientInfo": {"name": "tandem", "version": env!("CARGO_PKG_VERSION")},
        "rootUri": uri(root),
        "workspaceFolders": folders(root),
        "initializationOptions": entry.config.initialization_options,
        "capabilities": {
            "general": {"positionEncodings": ["utf-16"]},
            "window": {"workDoneProgress": true},
            "workspace": {
                "configuration": true,
                "workspaceFolders": true,
                "symbol": {},
                "diagnostics": {"refreshSupport": true},
                "didChangeWatchedFiles": {"dynamicRegistration": true, "relativePatternSupport": true},
                // A server that may not mention these operations could leave them out silently.
                "workspaceEdit": {
                    "documentChanges": true,
                    "resourceOperations": ["create", "rename", "delete"],
                },
            },
            "textDocument": {
                "synchronization": {"didSave": true},
                // Related information keeps positions out of the message itself.
                "publishDiagnostics": {"versionSupport": true, "relatedInformation": true, "dataSupport": true},
                "diagnostic": {"dynamicRegistration": true, "relatedInformation": true, "dataSupport": true},
                "definition": {"linkSupport": true},
                "references": {},
                "hover": {"contentFormat": markup},
                "callHierarchy": {},
                "rename": {},
                "codeAction": {
                    "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
                    "dataSupport": true,
                    "resolveSupport": {"properties": ["edit"]},
                },
            },
            "experimental": {"serverStatusNotification": true},
        },
    })
}

pub fn respond(request: &Value, entry: &Entry, root: &Path) -> Value {
    let result = match request["method"].as_str().unwrap_or_default() {
        "workspace/configuration" => {
            let items = list(&request["params"]["items"]).iter();
            items.map(|item| section(&entry.config.settings, &item["section"])).collect()
        }
        "workspace/workspaceFolders" => folders(root),
        "workspace/applyEdit" => {
            json!({"applied": false, "failureReason": "Tandem applies only edits that it asked for"})
        }
        "window/showDocument" => json!({"success": false}),
        "client/registerCapability"
        | "client/unregisterCapability"
        | "window/workDoneProgress/create"
        | "window/showMessageRequest" => Value::Null,
        method if method.ends_with("/refresh") => Value::Null,
        _ => {
            let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
            return json!({"id": request["id"], "error": error});
        }
    };
    json!({"id": request["id"], "result": result})
}

fn folders(root: &Path) -> Value {
    json!([{"uri": uri(root), "name": root.file_name().unwrap_or_default().to_string_lossy()}])
}

/// The part of `settings` with a dotted name such as `python.analysis`.
fn section(settings: &Value, name: &Value) -> Value {
    let name = name.as_str().unwrap_or_default();
    let nested = || name.split_terminator('.').fold(settings, |value, key| &value[key]);
    settings.get(name).unwrap_or_else(nested).clone()
}
