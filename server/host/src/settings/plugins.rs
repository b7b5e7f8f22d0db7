//! The installed plugins, as a source of settings that ranks below the user's own.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use tandem_agent::ports::mcp::Transport;
use tandem_agent::skills::{Plugin, Variables, with_variables};
use tandem_policy::{Rank, Source};

use super::origin::{Chosen, Origin};
use super::parsed::Parsed;
use crate::plugins::parse_index;

/// `text` is that of the index.
pub(super) fn parse(origin: &Origin, text: &str) -> Result<Parsed, String> {
    let index =
        parse_index(text.as_bytes()).map_err(|error| format!("{}: {error}", origin.name()))?;
    let (file, root) = (origin.file().unwrap_or(&origin.root), &origin.root);
    let mut all = one(json!({}), &Variables::new(), root, root)?;
    for (name, installed) in index {
        let ((folder, data), contents) = (installed.folders(file, &name), installed.contents);
        let plugin = Plugin {
            skills: contents.skills.into_iter().map(|(n, file)| (n, folder.join(file))).collect(),
            agents: contents.agents.iter().map(|file| folder.join(file)).collect(),
            name,
            folder,
            data,
        };
        let variables = plugin.variables();
        let mut own = one(contents.settings, &variables, &plugin.folder, root)?;
        for config in own.mcp_servers.iter_mut().filter_map(|server| server.config.as_mut()) {
            if let Transport::Stdio { env, .. } = &mut config.transport {
                env.extend(variables.clone());
            }
        }
        let hooks = own.hooks.into_iter();
        all.hooks.extend(hooks.map(|(hook, written)| (hook.with_variables(&variables), written)));
        all.mcp_servers.extend(own.mcp_servers);
        all.layer.lsp_servers.extend(own.layer.lsp_servers);
        all.warnings.extend(own.warnings.iter().map(|text| format!("The {} {text}", plugin.name)));
        all.plugins.push(Arc::new(plugin));
    }
    Ok(all)
}

/// What a plugin's settings would run, a line for each, and what is wrong in them.
pub(crate) fn describe(settings: &Value) -> Result<(Vec<String>, Vec<String>), String> {
    // The real folder differs with each revision, which is no change in what runs.
    let (folder, data) = ("<plugin>".into(), "<data>".into());
    let anywhere =
        Plugin { name: String::new(), folder, data, skills: Vec::new(), agents: Vec::new() };
    let variables = anywhere.variables();
    let parsed = one(settings.clone(), &variables, &anywhere.folder, "<project>".as_ref())?;
    let hooks =
        parsed.hooks.iter().map(|(hook, _)| with_variables(&format!("hook {hook}"), &variables));
    let mcp_servers = parsed.mcp_servers.iter().map(|server| server.shown.clone());
    let language_servers = (parsed.layer.lsp_servers.iter())
        .map(|(name, server)| format!("language server {name}: {}", server.command.join(" ")));
    Ok((hooks.chain(mcp_servers).chain(language_servers).collect(), parsed.warnings))
}

fn one(
    mut values: Value,
    variables: &Variables,
    folder: &Path,
    root: &Path,
) -> Result<Parsed, String> {
    // Hooks get the variables from their environment, where a shell cannot misread a path.
    for key in ["mcpServers", "lspServers"] {
        values.get_mut(key).into_iter().for_each(|servers| fill(servers, variables));
    }
    let origin = Origin {
        source: Source { rank: Rank::User, file: Some(folder.into()), anchor: root.into() },
        chosen: Some(Chosen { source: "plugin", values }),
        is_foreign: false,
        root: root.into(),
    };
    Parsed::read(&origin)?.ok_or_else(|| "the plugin has no settings".to_owned())
}

fn fill(value: &mut Value, variables: &Variables) {
    match value {
        Value::String(text) => *text = with_variables(text, variables),
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, variables)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill(field, variables)),
        _ => {}
    }
}
