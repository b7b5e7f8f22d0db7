//! Adds and removes MCP servers in Tandem's own files, and changes nothing else in them.

use std::io;
use std::path::PathBuf;

use jsonc_parser::cst::{CstInputValue, CstObject};
use serde_json::Value;
use tandem_agent::lock;
use tandem_policy::Rank;

use super::{KEY, heading};
use crate::settings::{SettingsFiles, save, warn_if_lost};

impl SettingsFiles {
    /// Returns the file. The person wrote this entry, so it needs no trust from them.
    pub fn add_server(&self, rank: Rank, name: &str, entry: &Value) -> Result<PathBuf, String> {
        let add = |servers: CstObject| {
            servers.get(name).is_none().then(|| _ = servers.append(name, input(entry)))
        };
        let taken = || format!("The {rank} settings have a server called {name}. Remove it first.");
        let file = self.change_servers(rank, add)?.ok_or_else(taken)?;
        let state = &mut *lock(&self.state);
        state.load(|path| path == Some(&file));
        let mut entries = state.seen.entries.clone();
        entries.retain(|entry| entry.file == file && entry.what.starts_with(&heading(name)));
        if !entries.is_empty() {
            warn_if_lost(state.ledger.record(&entries));
        }
        Ok(file)
    }

    /// Returns the file, if it had this server.
    pub fn remove_server(&self, rank: Rank, name: &str) -> Result<Option<PathBuf>, String> {
        self.change_servers(rank, |servers| servers.get(name).map(|server| server.remove()))
    }

    /// Nothing is written if `change` returns `None`.
    fn change_servers(
        &self,
        rank: Rank,
        change: impl FnOnce(CstObject) -> Option<()>,
    ) -> Result<Option<PathBuf>, String> {
        save::change(&lock(&self.state), rank, &self.journal, |all| {
            let servers = all.object_value_or_create(KEY);
            let servers = servers.ok_or_else(|| io::Error::other("mcpServers is not an object"))?;
            Ok(change(servers).is_some())
        })
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
