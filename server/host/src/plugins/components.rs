//! A plugin's hooks, MCP servers and language servers, put as a settings file would have them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tandem_agent::hooks::HookEvent;

use super::files;
use crate::settings::document::Document;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct LanguageServer {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    extension_to_language: BTreeMap<String, String>,
    #[serde(default)]
    initialization_options: Value,
    #[serde(default)]
    settings: Value,
}

/// With warnings. Servers are named after the `plugin`, so that they take no one else's place.
pub fn settings(
    folder: &Path,
    manifest: &Value,
    plugin: &str,
) -> Result<(Value, Vec<String>), String> {
    let (mut hooks, mut warnings) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (event, groups) in entries(folder, manifest, "hooks", "hooks/hooks.json")? {
        match HookEvent::deserialize(json!(event)) {
            Ok(_) => hooks.entry(event).or_default().extend_from_slice(one_or_many(&groups)),
            Err(_) => {
                warnings.push(format!("Tandem has no event {event}. Its hooks are left out."))
            }
        }
    }
    let mut mcp_servers = Map::new();
    for (name, server) in entries(folder, manifest, "mcpServers", ".mcp.json")? {
        mcp_servers.insert(format!("plugin_{plugin}_{name}"), server);
    }
    let mut language_servers = Map::new();
    for (name, server) in entries(folder, manifest, "lspServers", ".lsp.json")? {
        let server = LanguageServer::deserialize(server);
        let server = server.map_err(|error| format!("the language server {name}: {error}."))?;
        language_servers.insert(format!("{plugin}:{name}"), server.into_setting());
    }
    let all = json!({"hooks": hooks, "mcpServers": mcp_servers, "lspServers": language_servers});
    Ok((all, warnings))
}

/// From the usual file, and from what the manifest has under `key`: paths, objects, or both.
fn entries(
    folder: &Path,
    manifest: &Value,
    key: &str,
    usual: &str,
) -> Result<Vec<(String, Value)>, String> {
    let mut documents = Vec::from_iter(json(folder, usual.as_ref())?);
    let mut read = vec![PathBuf::from(usual)];
    for item in one_or_many(&manifest[key]) {
        match item.as_str().map(|path| files::inside(path.as_ref())).transpose()? {
            Some(file) if read.contains(&file) => {}
            Some(file) => {
                let missing = || format!("plugin.json: {key}: {} does not exist.", file.display());
                documents.push(json(folder, &file)?.ok_or_else(missing)?);
                read.push(file);
            }
            None => documents.push(item.clone()),
        }
    }
    let mut entries = Vec::new();
    for document in documents.iter().filter(|document| !document.is_null()) {
        let object = document.get(key).unwrap_or(document).as_object();
        entries.extend(object.ok_or_else(|| format!("{key}: expected an object."))?.clone());
    }
    Ok(entries)
}

/// `None` if there is no such file.
pub fn json(folder: &Path, file: &Path) -> Result<Option<Value>, String> {
    let parse = |text: String| Ok(Document::parse(&file.to_string_lossy(), &text)?.values);
    files::text(folder, file)?.map(parse).transpose()
}

pub fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(many) => many,
        one => std::slice::from_ref(one),
    }
}

impl LanguageServer {
    fn into_setting(self) -> Value {
        let mut command = Vec::from_iter((!self.env.is_empty()).then(|| "env".to_owned()));
        command.extend(self.env.iter().map(|(name, value)| format!("{name}={value}")));
        command.extend([self.command].into_iter().chain(self.args));
        json!({
            "command": command,
            "extensions": Vec::from_iter(self.extension_to_language.into_keys()),
            "initializationOptions": self.initialization_options,
            "settings": self.settings,
        })
    }
}
