//! One source of settings, understood on its own.

use std::io::ErrorKind;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tandem_agent::hooks::{Hook, HookConfig, HookEvent};
use tandem_agent::skills::Plugin;
use tandem_policy::{Mode, Rule, Source, Verdict};
use tandem_text::Stored;

use super::document::Document;
use super::format::{Layer, SHARED_KEYS};
use super::mcp;
use super::origin::Origin;
use crate::disk;

const STAYS_INSIDE: &str = "Bash(dangerouslyDisableSandbox:true)";

pub struct Parsed {
    pub document: Document,
    pub layer: Layer,
    pub rules: Vec<Rule>,
    /// Each with its definition, in one form however it was written.
    pub hooks: Vec<(Hook, String)>,
    pub mcp_servers: Vec<mcp::Server>,
    pub plugins: Vec<Arc<Plugin>>,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of hooks")]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Value>,
}

impl Parsed {
    /// `None` if there is no such file. Whatever may have lost a restriction is an error.
    pub fn read(origin: &Origin) -> Result<Option<Self>, String> {
        if let Some(chosen) = &origin.chosen {
            return Self::new(origin, Document::of_values(chosen.source, chosen.values.clone()))
                .map(Some);
        }
        let named = |cause: String| format!("{}: {cause}", origin.name());
        let bytes = match origin.file().map(disk::read) {
            Some(Ok(Some(bytes))) => bytes,
            Some(Err(error)) if error.kind() != ErrorKind::NotADirectory => {
                return Err(named(error.to_string()));
            }
            _ => return Ok(None),
        };
        let stored = Stored::decode(bytes).map_err(|e| named(e.to_string()))?;
        Self::from_text(origin, stored.text()).map(Some)
    }

    pub fn from_text(origin: &Origin, text: &str) -> Result<Self, String> {
        if origin.is_plugin_index() {
            return super::plugins::parse(origin, text);
        }
        Self::new(origin, Document::parse(&origin.name(), text)?)
    }

    fn new(origin: &Origin, mut document: Document) -> Result<Self, String> {
        let values = &mut document.values;
        if is_nothing(values) {
            *values = json!({});
        }
        for section in ["/sandbox/filesystem", "/sandbox", "/permissions", ""] {
            if let Some(Value::Object(section)) = values.pointer_mut(section) {
                section.retain(|_, value| !is_nothing(value));
            }
        }
        if let (true, Value::Object(values)) = (origin.is_mcp_file(), &mut *values) {
            let other = values.keys().find(|key| *key != "$schema").cloned();
            values.retain(|key, _| key == mcp::KEY);
            if let Some(key) = other.filter(|_| values.is_empty()) {
                return Err(document.problem(&key, "servers must be listed under mcpServers"));
            }
        } else if let (true, Value::Object(values)) = (origin.is_foreign, values) {
            values.retain(|key, _| SHARED_KEYS.contains(&key.as_str()));
            // That tool may have modes that Tandem lacks.
            if let Some(Value::Object(permissions)) = values.get_mut("permissions") {
                permissions
                    .retain(|key, mode| key != "defaultMode" || Mode::deserialize(&*mode).is_ok());
            }
        }
        let layer: Layer = serde_path_to_error::deserialize(&document.values)
            .map_err(|error| document.problem(&error.path().to_string(), error.inner()))?;
        let mut parsed = Self {
            document,
            layer,
            rules: Vec::new(),
            hooks: Vec::new(),
            mcp_servers: Vec::new(),
            plugins: Vec::new(),
            warnings: Vec::new(),
        };
        parsed.check_keys(origin)?;
        parsed.read_rules(&origin.source)?;
        parsed.read_hooks(origin);
        parsed.read_mcp_servers(origin);
        Ok(parsed)
    }

    fn check_keys(&mut self, origin: &Origin) -> Result<(), String> {
        for key in &self.document.repeated {
            let problem = self.document.problem(key, "it is given twice, and only one would count");
            match key.split('.').next() {
                Some("permissions" | "sandbox") => return Err(problem),
                section if origin.is_foreign && !matches!(section, Some("hooks" | mcp::KEY)) => {}
                _ => self.warnings.push(problem),
            }
        }
        for key in self
            .layer
            .unknown_keys()
            .filter(|key| !origin.is_foreign || key.starts_with("sandbox."))
        {
            self.warnings
                .push(self.document.problem(&key, "it is not a setting, and has no effect"));
        }
        Ok(())
    }

    fn read_rules(&mut self, source: &Source) -> Result<(), String> {
        let Layer { permissions, sandbox, .. } = &self.layer;
        let paths = |tool: &str, paths: &[String]| -> Vec<_> {
            paths.iter().map(|path| format!("{tool}({})", as_pattern(path))).collect()
        };
        let asks =
            sandbox.enabled == Some(true) && sandbox.auto_allow_bash_if_sandboxed == Some(false);
        let (filesystem, stays) =
            (&sandbox.filesystem, sandbox.allow_unsandboxed_commands == Some(false));
        for (key, verdict, texts) in [
            ("permissions.deny", Verdict::Deny, permissions.deny.clone()),
            ("permissions.ask", Verdict::Ask, permissions.ask.clone()),
            ("sandbox.filesystem.denyRead", Verdict::Deny, paths("Read", &filesystem.deny_read)),
            ("sandbox.filesystem.denyWrite", Verdict::Deny, paths("Edit", &filesystem.deny_write)),
            (
                "sandbox",
                Verdict::Deny,
                stays.then(|| STAYS_INSIDE.to_owned()).into_iter().collect(),
            ),
            ("sandbox", Verdict::Ask, asks.then(|| "Bash".to_owned()).into_iter().collect()),
        ] {
            for (at, text) in texts.iter().enumerate() {
                let rule = Rule::parse(text, verdict, source.clone());
                self.rules
                    .push(rule.map_err(|e| self.document.problem(&format!("{key}[{at}]"), e))?);
            }
        }
        for (at, value) in permissions.allow.iter().enumerate() {
            let text = value.as_str().ok_or_else(|| format!("{value} is not a string"));
            match text.and_then(|text| Rule::parse(text, Verdict::Allow, source.clone())) {
                Ok(rule) => self.rules.push(rule),
                Err(cause) => self.warnings.push(ignored(
                    &self.document,
                    &format!("permissions.allow[{at}]"),
                    cause,
                )),
            }
        }
        Ok(())
    }

    fn read_mcp_servers(&mut self, origin: &Origin) {
        for (name, value) in &self.layer.mcp_servers {
            let key = format!("{}.{name}", mcp::KEY);
            match mcp::Server::read(name, value, origin) {
                Ok(server) => {
                    let unset =
                        |name| self.document.problem(&key, format!("${{{name}}} is not set"));
                    self.warnings.extend(server.unset.iter().map(unset));
                    self.mcp_servers.push(server);
                }
                Err((inner, cause)) => {
                    let key = format!("{key}.{inner}");
                    self.warnings.push(ignored(&self.document, key.trim_end_matches('.'), cause));
                }
            }
        }
    }

    fn read_hooks(&mut self, origin: &Origin) {
        let mut warn = |key: &str, cause| self.warnings.push(ignored(&self.document, key, cause));
        for (name, groups) in &self.layer.hooks {
            let key = format!("hooks.{name}");
            let Ok(event) = HookEvent::deserialize(json!(name)) else {
                if !origin.is_foreign {
                    warn(&key, "there is no such event".to_owned());
                }
                continue;
            };
            let Some(groups) = groups.as_array() else {
                warn(&key, "expected a list".to_owned());
                continue;
            };
            for (at, group) in groups.iter().enumerate() {
                let key = format!("{key}[{at}]");
                let group = Group::deserialize(group).map_err(|e| warn(&key, e.to_string()));
                let Ok(Group { matcher, hooks }) = group else { continue };
                for (at, mut value) in hooks.into_iter().enumerate() {
                    value.sort_all_objects();
                    let config = HookConfig::deserialize(&value).map_err(|e| e.to_string());
                    let hook = |config| {
                        Hook::new(event, matcher.as_deref(), config, origin.source.clone())
                    };
                    match config.and_then(hook) {
                        Ok(hook) => self.hooks.push((hook, value.to_string())),
                        Err(cause) => warn(&format!("{key}.hooks[{at}]"), cause),
                    }
                }
            }
        }
    }
}

fn ignored(document: &Document, key: &str, cause: String) -> String {
    document.problem(key, format!("{}. It is ignored.", cause.trim_end_matches('.')))
}

/// Lua has one value for an empty list and an empty table.
pub fn is_nothing(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

/// In the sandbox's lists `/p` is absolute, and `p` starts where a rule's `/p` does.
fn as_pattern(path: &str) -> String {
    match path.strip_prefix('/') {
        Some(absolute) => format!("//{}", absolute.trim_start_matches('/')),
        None if path.starts_with('~') => path.to_owned(),
        None => format!("/{}", path.trim_start_matches("./")),
    }
}
